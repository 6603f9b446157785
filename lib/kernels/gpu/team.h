/* The order in which the GPU shape joins partial results. The work is dealt to chunks of LANES
   lanes, however many teams and threads stand in for them, so the grid has no bearing on the bits.
   OpenMP's reduction clause would fix no order, and allocates at each launch. */
#ifndef FERRY_KERNELS_GPU_TEAM_H
#define FERRY_KERNELS_GPU_TEAM_H

#include "kernels/gpu/job.h"
#include "kernels/shapes.h"

enum {
    LANES = 256,
    GROUPS = 16, /* lanes are joined in this many groups, and then the groups */
    MAX_CHUNKS = GPU_SCRATCH_BYTES / sizeof(struct partial),
};

static inline int chunks_for(int64_t positions, int unroll)
{
    return (int)min64(divide_up(positions, (int64_t)LANES * unroll), MAX_CHUNKS);
}

INLINE struct partial join_every(enum job_kind kind, const struct partial *partials, int first,
                                 int count, int step)
{
    struct partial total = {0};
    for (int i = first; i < count; i += step) {
        /* For AMD, Clang 19 passes a struct by a pointer that must be to the stack. */
        const struct partial next = partials[i];
        total = partial_join(kind, total, next);
    }
    return total;
}

/* All threads of a team call this once they have set their lanes. Thread 0 gets the total. */
INLINE struct partial join_lanes(enum job_kind kind, struct partial *lanes, struct gpu_thread self)
{
#pragma omp barrier
    for (uint32_t group = self.thread; group < GROUPS; group += self.threads)
        lanes[group] = join_every(kind, lanes, (int)group, LANES, GROUPS);
#pragma omp barrier
    const struct partial total = join_every(kind, lanes, 0, self.thread == 0 ? GROUPS : 0, 1);
#pragma omp barrier
    return total;
}

/* Downloads the chunks' results and joins them, in the order that a kernel would. */
ferry_status gpu_join_on_host(int device, enum job_kind kind, const struct partial *partials,
                              int chunks, struct partial *total);

#endif
