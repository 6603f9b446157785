/* Which way to go along a row that is read from one array and written to another. */
#ifndef FERRY_KERNELS_CPU_DIRECTION_H
#define FERRY_KERNELS_CPU_DIRECTION_H

#include <stdbool.h>
#include <stdint.h>

/* A processor makes a load wait for a recent store to the same place in any page. Going forwards,
   every load would meet one if `dst` lies a few lines further into its page than `src`, as it does
   in the next block of a heap. */
static inline bool is_quicker_backwards(const void *dst, const void *src)
{
    enum { PAGE = 4096, STORES_IN_FLIGHT_BYTES = 256 };
    return ((uintptr_t)dst - (uintptr_t)src - 1) % PAGE < STORES_IN_FLIGHT_BYTES;
}

#endif
