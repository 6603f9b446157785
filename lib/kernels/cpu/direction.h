/* Which way to go along a row that is read from one array and written to another. */
#ifndef FERRY_KERNELS_CPU_DIRECTION_H
#define FERRY_KERNELS_CPU_DIRECTION_H

#include "core/settings.h"

/* A processor makes a load wait for a recent store to the same place in any page. Going forwards,
   every load would meet one if `dst` lies a few lines further into its page than `src`, as it does
   in the next block of a heap. AMD's cores lose more than that by going backwards through their
   second cache. */
static inline bool is_quicker_backwards(const void *dst, const void *src, int64_t bytes)
{
    enum { PAGE = 4096, STORES_IN_FLIGHT_BYTES = 256 };
    return ((uintptr_t)dst - (uintptr_t)src - 1) % PAGE < STORES_IN_FLIGHT_BYTES &&
           !(settings.is_amd && 2 * bytes > settings.caches.first);
}

#endif
