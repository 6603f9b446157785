/* For the loops that take any layout, in which each element finds its own place. */
#ifndef FERRY_KERNELS_PLAIN_ANY_NEST_H
#define FERRY_KERNELS_PLAIN_ANY_NEST_H

#include "kernels/plain/kernels.h"
#include "kernels/plain/loop.h"

/* The threads for so many positions, and then the positions of one. */
enum { ANY_BLOCK = 256 };
#define THREADS_FOR(count) (divide_up(count, ANY_BLOCK) * SHARERS)
#define FOR_POSITIONS(i, count)                                                                    \
    const int64_t block_start = thread / SHARERS * ANY_BLOCK;                                      \
    const int64_t block_end = min64(block_start + ANY_BLOCK, count);                               \
    FOR_ANY_LANES (i, block_start, block_end)

/* The addresses of a nest's operands. They are no array, which GCC's lanes would share. */
struct addresses {
    uintptr_t first, second, third;
};

INLINE struct addresses locate(const struct nest *nest, int64_t position)
{
    struct addresses at = {(uintptr_t)nest->data[0], (uintptr_t)nest->data[1],
                           (uintptr_t)nest->data[2]};
    /* With constant subscripts, a received nest needs no memory. */
#pragma GCC unroll 9
    for (int i = 0; i < NEST_MAX_RANK; i++) {
        if (i >= nest->rank)
            continue;
        const struct axis *const axis = &nest->axis[i];
        const int64_t rest = i + 1 < nest->rank ? position / axis->extent : 0;
        const int64_t index = position - rest * axis->extent;
        at.first += (uintptr_t)(index * axis->stride[0]);
        at.second += (uintptr_t)(index * axis->stride[1]);
        at.third += (uintptr_t)(index * axis->stride[2]);
        position = rest;
    }
    return at;
}

#endif
