/* What the plain skeleton of a formula is told. */
#ifndef FERRY_KERNELS_PLAIN_MESSAGE_H
#define FERRY_KERNELS_PLAIN_MESSAGE_H

#include "kernels/plain/partition.h"

/* How a GPU cuts a map. A block is part of a plane of the first two axes, so short rows fill a warp
   too. Its element i is in row (skip + i) * magic >> shift of the block, for a `skip` that the
   block's first column gives. Every member is one word. */
struct map_blocks {
    int64_t length, plane_length, plane_blocks;
    int64_t width; /* a row's columns, or `length` if that is less */
    int64_t magic, shift;
};

/* A message is words, at places that a kernel knows when it is compiled. They are the number 1, the
   ports' addresses, the scalars, a struct partition or map_blocks, and the axes. What changes from
   call to call thus comes first. A GPU gets SENT_WORDS as arguments, and the rest in a table. */
enum {
    PLAN_WORDS = sizeof(struct partition) / sizeof(int64_t),
    CONSTANT_WORDS = 2, /* a ratio has FACTOR_WORDS */
    MAX_MESSAGE_WORDS = 1 + MAX_PASS_WORDS + PLAN_WORDS,
};

INLINE int scalar_word(int ports, uint32_t ratios, int scalar)
{
    return 1 + ports + scalar * CONSTANT_WORDS +
           __builtin_popcount(ratios & ((1U << scalar) - 1)) * (FACTOR_WORDS - CONSTANT_WORDS);
}

/* The arguments of its kernel_code. On a CPU that does items, or a map's positions, `first` to
   `end` - 1. Elsewhere it launches them all. */
struct plain_call {
    const struct sent_words *message;
    const int64_t *table;
    struct partial *partials;
    struct round round;
    int64_t first, end; /* for a GPU's map, these count blocks */
    int32_t device;
    bool on_nvidia;
};

#endif
