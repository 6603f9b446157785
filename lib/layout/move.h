/* Copy, conjugation and fill are one operation: dst = src XOR pattern, where a fill has no src. */
#ifndef FERRY_LAYOUT_MOVE_H
#define FERRY_LAYOUT_MOVE_H

#include "layout/nest.h"

#include <stdbool.h>

enum { DST, SRC }; /* a move's operands in its nest */

struct move {
    /* One element's pattern, repeated to 16 bytes: zero, the imaginary sign bit, or the value. */
    uint64_t pattern[2];
    int32_t width;    /* 1, 2, 4, 8 or 16; addresses and strides need not be multiples of it */
    int32_t variant;  /* which candidate tiling to use; 0 is the planner's own choice */
    struct nest nest; /* data[SRC] is null in a fill, and may equal data[DST] in a conjugation */
};

/* From checked, non-empty views. Short contiguous runs become single, wider elements. */
void move_of_copy(struct move *move, const ferry_view *dst, const ferry_view *src, bool conjugate);
void move_of_fill(struct move *move, const ferry_view *dst, const void *value);

/* Simplifies and widens again, after the nest has been edited. */
void move_simplify(struct move *move);

static inline bool move_is_fill(const struct move *move)
{
    return !move->nest.data[SRC];
}

static inline bool move_has_pattern(const struct move *move)
{
    return (move->pattern[0] | move->pattern[1]) != 0;
}

/* Whether axis 0 is a run of adjacent elements on both sides; a single element is one. */
static inline bool move_has_rows(const struct move *move)
{
    const struct axis *const inner = &move->nest.axis[0];
    return inner->stride[DST] == move->width &&
           (move_is_fill(move) || inner->stride[SRC] == move->width);
}

static inline int64_t move_bytes(const struct move *move)
{
    return nest_count(&move->nest) * move->width;
}

/* The leading bytes that are in use: all that a queue copies, and all that may be read. */
static inline size_t move_size(const struct move *move)
{
    return sizeof *move - nest_unused_bytes(&move->nest);
}

#endif
