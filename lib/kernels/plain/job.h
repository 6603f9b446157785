/* What the host works out for a compiled loop, and for the launch that joins a reduction's totals.
 */
#ifndef FERRY_KERNELS_PLAIN_JOB_H
#define FERRY_KERNELS_PLAIN_JOB_H

#include "kernels/finish.h"
#include "kernels/plain/blocks.h"

_Static_assert((int)STEP_MAX_PORTS <= BLOCK_PORTS, "blocks have room for any step");

struct job {
    int32_t device, step;
    struct blocks blocks;
    struct factor factor[STEP_MAX_SCALARS];

    /* Of a reduction. Each result's terms are cut into chunks by the extents alone, so the bits do
       not depend on the threads. */
    int32_t parts; /* doubles in a total */
    int64_t results, chunks;
    int64_t terms, chunk_terms; /* of a result, and of a chunk; along a row, they count blocks */
    double *totals;             /* a plane for each of their parts */
    int64_t plane;              /* its doubles */
};

void plain_map_steps(const struct job *job);

/* In the first and the last, lanes go along the terms; in the second, along the results. Only
   steps for matrices have that. */
void plain_sum_steps(const struct job *job);
void plain_sum_steps_across(const struct job *job);
void plain_search_steps(const struct job *job);

/* Total k of result i is at i * result_pitch + k * pitch in each plane. */
struct joining {
    enum reduction kind;
    int64_t width, pitch, result_pitch; /* the first is the totals of one result */
    struct finish finish;
    char *result;
    int64_t result_stride;
};

void plain_join(const struct job *job, const struct joining *joining);

#endif
