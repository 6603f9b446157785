/* Runs the GPU's move kernels, thread by thread, on memory that does not exist: a source byte is a
 * hash of its address. So arrays can have any size, and every access can be looked at.
 *
 * The running test fails on a misaligned access, an access outside the views or the tile, a wrong
 * value, or a byte that is written twice. */
#ifndef FERRY_TESTS_KERNELS_MODEL_H
#define FERRY_TESTS_KERNELS_MODEL_H

#include "kernels/gpu/move/schedule.h"

/* Sums over the requests that warps of 32 threads make. */
struct traffic {
    int64_t requests;
    int64_t bytes;   /* that threads asked for */
    int64_t sectors; /* of 32 bytes, that those requests touched */
};

struct tally {
    struct traffic loads, stores;
    int64_t tile_requests;
    int64_t bank_conflicts; /* further passes that those needed */
    int64_t bytes_written;
};

/* Runs about `sample` of the schedule's teams, the first and last among them, or all if it is 0.
   Each axis of the move's destination must step over all the axes before it. */
struct tally model_run(const struct move *move, const struct gpu_schedule *schedule,
                       int64_t sample);

#endif
