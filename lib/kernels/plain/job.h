/* What the host works out for a compiled loop. */
#ifndef FERRY_KERNELS_PLAIN_JOB_H
#define FERRY_KERNELS_PLAIN_JOB_H

#include "kernels/finish.h"
#include "kernels/plain/blocks.h"

_Static_assert(BLOCK_PORTS - STEP_MAX_PORTS >= 0, "blocks have room for any step");

enum {
    JOIN_FAN = 32,                                /* totals that one thread joins at a time */
    PLAIN_COUNTERS = ENOUGH_BLOCKS * SHARERS / 2, /* of arrivals, for one launch */
};

/* Those of one result that has `width` totals, at all levels of its joining. */
INLINE int64_t join_counters(int64_t width)
{
    int64_t counters = 0;
    for (; width > 1; counters += width)
        width = divide_up(width, JOIN_FAN);
    return counters;
}

struct job {
    int32_t device, step;
    struct blocks blocks;
    struct factor factor[STEP_MAX_SCALARS];

    /* Of a reduction. Each result's terms are cut into chunks by the extents alone, so the bits do
       not depend on the threads. */
    int64_t results, chunks;
    int64_t terms, chunk_terms; /* of a result, and of a chunk; along a row, they count blocks */
    uint8_t kind;               /* an enum reduction */
    uint8_t parts;              /* doubles in a total */
    int32_t counters;           /* their row */
    double *totals;             /* a plane for each of their parts */
    int64_t plane;              /* its doubles */
    struct finish finish;
    char *result;
    int64_t result_stride;
};

void plain_map_steps(const struct job *job);

/* In the first and the last, lanes go along the terms; in the second, along the results. Only
   steps for matrices have that. */
void plain_sum_steps(const struct job *job);
void plain_sum_steps_across(const struct job *job);
void plain_search_steps(const struct job *job);

#endif
