/* A loop nest, cut into blocks. A block is a piece of one row, and its number has four digits: one
   says which piece, and the others which row. So a thread divides once for a whole block. */
#ifndef FERRY_KERNELS_PLAIN_BLOCKS_H
#define FERRY_KERNELS_PLAIN_BLOCKS_H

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

/* Cuts axis `along`, which is 0 or 1, into blocks of `length`. There are at most BLOCK_DIGITS axes.
   The caller sets `data` and `dense`. */
void blocks_cut(struct blocks *blocks, const struct block_axis *axes, int rank, int along,
                int64_t length);

/* Rows so short that the lanes had better go along the next axis. A block then has a column of so
   many rows, which stay in the cache for the next column. */
enum { SHORT_ROWS_TOGETHER = 512 };

static inline bool has_short_rows(const struct block_axis *axes, int rank)
{
    return rank > 1 && axes[0].extent < 16 && axes[1].extent > axes[0].extent;
}

/* Before a region, these declare the scalars that it takes. */
#define SEND_BLOCKS(blocks)                                                                        \
    const int64_t row_length = (blocks)->row.extent, block_length = (blocks)->length;              \
    const int64_t extent_0 = (blocks)->digit[0].extent, extent_1 = (blocks)->digit[1].extent;      \
    const int64_t extent_2 = (blocks)->digit[2].extent;                                            \
    const int32_t piece_digit = (blocks)->piece_digit
#define SEND_PORT(blocks, p)                                                                       \
    const uintptr_t data_##p = (uintptr_t)(blocks)->data[p];                                       \
    __attribute__((unused)) const int64_t step_##p = (blocks)->row.stride[p];                      \
    const int64_t stride_0_##p = (blocks)->digit[0].stride[p];                                     \
    const int64_t stride_1_##p = (blocks)->digit[1].stride[p];                                     \
    const int64_t stride_2_##p = (blocks)->digit[2].stride[p];                                     \
    const int64_t stride_3_##p = (blocks)->digit[3].stride[p]

struct digits {
    int64_t first, second, third, fourth;
};

INLINE int64_t quotient(int64_t n, int64_t divisor)
{
    return n < divisor ? 0 : n / divisor;
}

INLINE struct digits digits_of(int64_t block, int64_t first, int64_t second, int64_t third)
{
    const int64_t a = quotient(block, first), b = quotient(a, second), c = quotient(b, third);
    return (struct digits){block - a * first, a - b * second, b - c * third, c};
}

/* In the region, these declare a block's `digits`, its `start` in its row and its `count` of
   elements; and a port's address there. */
#define FIND_BLOCK(block)                                                                          \
    const struct digits digits = digits_of(block, extent_0, extent_1, extent_2);                   \
    const int64_t start = (piece_digit ? digits.second : digits.first) * block_length;             \
    const int64_t count = min64(block_length, row_length - start)
#define FIND_PORT(p)                                                                               \
    __attribute__((unused)) char *const at_##p =                                                   \
        (char *)(data_##p +                                                                        \
                 (uintptr_t)(digits.first * stride_0_##p + digits.second * stride_1_##p +          \
                             digits.third * stride_2_##p + digits.fourth * stride_3_##p))

/* A block's elements in flight lie this many apart. The rest of it goes one by one. */
INLINE int64_t flight_distance(int64_t count, int in_flight)
{
    return (int64_t)((uint64_t)count / (uint64_t)(in_flight * LANES)) * LANES;
}

#endif
