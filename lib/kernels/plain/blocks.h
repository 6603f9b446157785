/* A loop nest, cut into blocks. A block is a piece of one row, and its number has four digits: one
   says which piece, and the others which row. So a thread divides once for a whole block. */
#ifndef FERRY_KERNELS_PLAIN_BLOCKS_H
#define FERRY_KERNELS_PLAIN_BLOCKS_H

#include "kernels/plain/kernels.h"
#include "kernels/plain/loop.h"

enum { BLOCK_PORTS = 3, BLOCK_DIGITS = 4 };

struct block_axis {
    int64_t extent;
    int64_t stride[BLOCK_PORTS];
};

struct blocks {
    char *data[BLOCK_PORTS];
    struct block_axis row;                 /* the one that lanes go along */
    struct block_axis digit[BLOCK_DIGITS]; /* the fastest first */
    int64_t length, count;                 /* of a block; of them all */
    int32_t piece_digit;                   /* 0 or 1 */
    bool dense;                            /* rows are, in every port */
};

/* Cuts axis `along`, which is 0 or 1, into blocks of `length`, or of what spans 2 GiB. There are at
   most BLOCK_DIGITS axes. The caller sets `data` and `dense`. */
void blocks_cut(struct blocks *blocks, const struct block_axis *axes, int rank, int along,
                int64_t length);

/* Rows so short that the lanes had better go along the next axis. A block then has a column of so
   many rows, which stay in the cache for the next column. */
enum { SHORT_ROWS_TOGETHER = 512 };

static inline bool has_short_rows(const struct block_axis *axes, int rank)
{
    return rank > 1 && axes[0].extent < 16 && axes[1].extent > axes[0].extent;
}

/* One block. */
struct block {
    int64_t first, second, third, fourth; /* its digits */
    int64_t start, count;                 /* its elements, in their row */
};

INLINE struct block find_block(const struct blocks *blocks, int64_t number)
{
    const struct block_axis *const digit = blocks->digit;
    const int64_t a = quotient(number, digit[0].extent), b = quotient(a, digit[1].extent);
    const int64_t c = quotient(b, digit[2].extent);
    const int64_t first = number - a * digit[0].extent, second = a - b * digit[1].extent;
    const int64_t start = (blocks->piece_digit ? second : first) * blocks->length;
    return (struct block){first, second, b - c * digit[2].extent,
                          c,     start,  min64(blocks->length, blocks->row.extent - start)};
}

INLINE char *find_port(const struct blocks *blocks, struct block block, int port)
{
    const struct block_axis *const digit = blocks->digit;
    return (char *)((uintptr_t)blocks->data[port] +
                    (uintptr_t)(block.first * digit[0].stride[port] +
                                block.second * digit[1].stride[port] +
                                block.third * digit[2].stride[port] +
                                block.fourth * digit[3].stride[port]));
}

/* Declare what the simd loops read: a block and its count; a port's address there, and its stride.
 */
#define FIND_BLOCK(number)                                                                         \
    const struct block block = find_block(&here->blocks, number);                                  \
    const int64_t count = block.count
#define FIND_PORT(p)                                                                               \
    __attribute__((unused)) char *const at_##p = find_port(&here->blocks, block, p);               \
    __attribute__((unused)) const int64_t step_##p = here->blocks.row.stride[p]

/* The bytes from a block's start to lane i. AMD's lanes gather by 32-bit offsets, and GCC uses
   those only if it cannot see a stride in them. Otherwise it loads 64 numbers one by one. */
#define LANE_OFFSET(i, step)                                                                       \
    (GCC_FOR_AMD ? (int64_t)(int32_t)((uint32_t)(i) * (uint32_t)(step)) : (i) * (step))

/* A block's elements in flight lie this many apart. The rest of it goes one by one. */
INLINE int64_t flight_distance(const struct blocks *blocks, int64_t count, int in_flight)
{
    if (PLAIN_FOR_GPU ? GCC_FOR_AMD : !blocks->dense)
        return 0;
    return (int64_t)((uint64_t)count / (uint64_t)(in_flight * LANES)) * LANES;
}

#endif
