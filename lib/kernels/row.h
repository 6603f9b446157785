/* A named call's kernel for one dense row on a CPU. The shortest calls run it with no pass. */
#ifndef FERRY_KERNELS_ROW_H
#define FERRY_KERNELS_ROW_H

#include "formula/partial.h"
#include "formula/steps.h"

/* What a kernel needs beside its arrays. */
struct step_inputs {
    double scalar[2 * STEP_MAX_SCALARS]; /* their parts */
    bool prefetches; /* the rows come from memory, and this processor gains by it */
    bool streams;    /* port 0 is too large for the cache, should it be only written */
};

/* Does `count` adjacent elements of each port. A reduction sets a partial for each of its totals,
   with positions from 0. Which terms it joins in which order does not depend on the addresses. */
typedef void row_kernel(const struct step_inputs *inputs, char *const *at, int64_t count,
                        struct partial *totals);

#endif
