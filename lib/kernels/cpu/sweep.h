/* Takes a row kernel over any part of a job's nest. */
#ifndef FERRY_KERNELS_CPU_SWEEP_H
#define FERRY_KERNELS_CPU_SWEEP_H

#include "kernels/cpu/rows.h"

enum {
    THREAD_BYTES = 96 << 10,      /* a thread repays its start with this many bytes of operands */
    LEAD_BYTES = 16 << 10,        /* of one operand: what the caller does while the others start */
    FROM_MEMORY_BYTES = 16 << 20, /* larger operands are in no cache, and are prefetched */
    RUN_BYTES = 16 << 10, /* nrm2 and iamax may read a run of this size again, from the cache */
};

/* All that a thread needs for dense operands. It is small because each cache line that another
   thread must fetch from the caller costs as much as thousands of elements. */
struct sweep {
    row_kernel *kernel;
    struct factors factors;
    char *data[NEST_OPERANDS];
    int64_t count;
    const struct job *job;
    uint8_t width[NEST_OPERANDS];
    uint8_t kind;
    bool is_complex, dense, reads_lead, reads_second;
    bool resolved; /* the kernel and the factors are set; with no kernel there is nothing to do */
};

/* It resolves the sweep too, unless that would read a device's memory. */
void sweep_prepare(struct sweep *sweep, const struct job *job);

/* Gives a kernel the sweep if it is resolved, and otherwise a resolved copy in `storage`. */
const struct sweep *sweep_resolved(const struct sweep *sweep, struct sweep *storage);

/* Visits the elements from `start` up to `end`, in the nest's order. The position that iamax gets
   is the start of the run that holds the element. */
struct partial sweep_range(const struct sweep *sweep, int64_t start, int64_t end);

#endif
