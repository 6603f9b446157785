/* Takes a row kernel over any part of a job's nest. */
#ifndef FERRY_KERNELS_BLAS_CPU_SWEEP_H
#define FERRY_KERNELS_BLAS_CPU_SWEEP_H

#include "kernels/blas/cpu_rows.h"

/* A thread repays its start once it has this many bytes of the operands to itself. */
enum { THREAD_BYTES = 96 << 10 };

struct sweep {
    const struct job *job;
    row_kernel *kernel; /* null if there is nothing to do */
    struct factors factors;
    bool reads_lead, reads_second;
};

/* Reads the scalars, so only a kernel may call it. */
void sweep_prepare(struct sweep *sweep, const struct job *job);

/* Visits the elements from `start` up to `end`, in the nest's order. The position that iamax gets
   is the start of a run of at most SWEEP_RUN_BYTES that holds the element. */
struct partial sweep_range(const struct sweep *sweep, int64_t start, int64_t end);

enum { SWEEP_RUN_BYTES = 16 << 10 };

#endif
