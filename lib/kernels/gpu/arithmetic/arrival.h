/* How a team counts its arrival: see kernels/arrivals.h. */
#ifndef FERRY_KERNELS_GPU_ARITHMETIC_ARRIVAL_H
#define FERRY_KERNELS_GPU_ARITHMETIC_ARRIVAL_H

#include "kernels/arrivals.h"
#include "kernels/gpu/access.h"

enum { MAX_ARRIVALS = 4096 }; /* counters for one launch */

#pragma omp begin declare target
static uint32_t arrivals[COUNTER_ROWS][MAX_ARRIVALS] __attribute__((unused));
#pragma omp end declare target

/* All threads of a team call this, with a `flag` that they share. In the last of the `expected`
   teams it gives true, and what the others wrote beforehand can then be read. */
INLINE bool arrives_last(int row, uint32_t counter, uint32_t expected, bool *flag, uint32_t thread)
{
#pragma omp flush
    TEAM_BARRIER();
    if (thread == 0) {
        uint32_t *const count = &arrivals[row][counter];
        uint32_t before;
#pragma omp atomic capture seq_cst
        before = (*count)++;
        *flag = before + 1 == expected;
        if (*flag)
            *count = 0;
    }
    TEAM_BARRIER();
#ifdef __AMDGCN__
    /* LLVM 19 drops a fence that follows a barrier, and a gfx1100 would then read the others' work
       from a stale cache. It keeps an acquiring load, which empties that cache too. */
    if (*flag)
        (void)__atomic_load_n(&arrivals[row][counter], __ATOMIC_ACQUIRE);
#endif
#pragma omp flush
    return *flag;
}

#endif
