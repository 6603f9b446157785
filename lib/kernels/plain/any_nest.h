/* For the loops that take any layout, in which each element finds its own place. */
#ifndef FERRY_KERNELS_PLAIN_ANY_NEST_H
#define FERRY_KERNELS_PLAIN_ANY_NEST_H

#include "kernels/plain/loop.h"

/* The threads for so many positions, and then the positions of one. */
enum { ANY_BLOCK = 256 };
#define THREADS_FOR(count) (divide_up(count, ANY_BLOCK) * SHARERS)
#define FOR_POSITIONS(i, count)                                                                    \
    const int64_t block_start = thread / SHARERS * ANY_BLOCK;                                      \
    const int64_t block_end = min64(block_start + ANY_BLOCK, count);                               \
    FOR_ANY_LANES (i, block_start, block_end)

/* The addresses of a nest's operands at a position. */
INLINE void locate(const struct nest *nest, int64_t position, char **at)
{
    for (int k = 0; k < NEST_OPERANDS; k++)
        at[k] = nest->data[k];
    /* With constant subscripts, a received nest needs no memory. */
#pragma GCC unroll 9
    for (int i = 0; i < NEST_MAX_RANK; i++) {
        if (i >= nest->rank)
            continue;
        const int64_t rest = i + 1 < nest->rank ? position / nest->axis[i].extent : 0;
        for (int k = 0; k < NEST_OPERANDS; k++)
            at[k] =
                (char *)((uintptr_t)at[k] + (uintptr_t)((position - rest * nest->axis[i].extent) *
                                                        nest->axis[i].stride[k]));
        position = rest;
    }
}

#endif
