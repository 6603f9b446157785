/* What the host works out for a compiled kernel. The kernels take one row of elements, or a
   reduction of one axis with at most one axis of results. */
#ifndef FERRY_KERNELS_GPU_ARITHMETIC_JOB_H
#define FERRY_KERNELS_GPU_ARITHMETIC_JOB_H

#include "kernels/finish.h"
#include "kernels/gpu/launch.h"

enum {
    TEAM_LANE_BITS = 8,
    TEAM_LANES = 1 << TEAM_LANE_BITS,
    MOST_IN_FLIGHT = 4,
};

/* The groups or single elements that a thread loads before it uses any: 64 bytes of them, as far as
   its registers go. `bytes` are those of one, in all its arrays together. */
INLINE int items_in_flight(int64_t bytes)
{
    return bytes <= 16 ? MOST_IN_FLIGHT : bytes <= 48 ? 2 : 1;
}

struct gpu_job {
    int32_t device, step;
    struct gpu_grid grid;
    uintptr_t data[STEP_MAX_PORTS];
    int64_t stride[STEP_MAX_PORTS];
    struct factor factor[STEP_MAX_SCALARS];
    /* A row is a head of single elements, then groups, and then a tail of single ones. A group is
       the fewest elements that are whole, aligned words in every port. There may be none. */
    int64_t length, head, groups;
    int64_t flights; /* of one thread, that the row makes */

    /* A reduction's work is dealt to chunks of TEAM_LANES lanes, however many teams and threads
       stand in for them, so the grid has no bearing on the bits. A chunk has a block of results. */
    enum reduction kind;
    int32_t parts; /* doubles in a total */
    int64_t results, result_stride[STEP_MAX_PORTS];
    int32_t chunks, result_bits; /* for each block; the base-2 logarithm of a block's results */
    bool across;                 /* neighbouring lanes take neighbouring results, and not terms */
    uintptr_t partials;          /* scratch, if there is more than one chunk */
    int32_t counters;            /* their row of arrival counters */
    struct finish finish;
    uintptr_t result;
    int64_t result_pitch;
};

void gpu_map_words(const struct gpu_job *job);
void gpu_reduce_words(const struct gpu_job *job);

#endif
