/* The yardstick for memory-bound work: the fastest plain copy that the machine does. */
#ifndef FERRY_BENCH_BEST_COPY_H
#define FERRY_BENCH_BEST_COPY_H

#include "harness.h"

struct best_copy {
    int device;
    void *dst;
    const void *src;
    size_t bytes;
    int method;
};

/* Tries each method, and returns the winner as a contender. On the host and the CPU device they are
   threaded memcpy and threaded loops of streaming stores; on a GPU, omp_target_memcpy. */
struct contender best_copy_of(struct best_copy *copy);

#endif
