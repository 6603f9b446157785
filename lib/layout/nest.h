/* The simplest loop nest that visits matching elements of up to three views. */
#ifndef FERRY_LAYOUT_NEST_H
#define FERRY_LAYOUT_NEST_H

#include <ferry/view.h>

enum {
    NEST_OPERANDS = 3,
    NEST_MAX_RANK = FERRY_MAX_RANK + 1, /* a kernel may split elements along an axis of its own */
};

struct axis {
    int64_t extent;
    int64_t stride[NEST_OPERANDS]; /* in bytes; 0 for an absent operand */
};

/* Axis 0 is innermost. Operand 0 leads: its strides are not negative, and they ascend. */
struct nest {
    char *data[NEST_OPERANDS];
    int32_t rank; /* at least 1: a single element is one axis of extent 1 and strides 0 */
    struct axis axis[NEST_MAX_RANK];
};

/* From checked, non-empty views of equal extents; `second` and `third` may be null. */
void nest_of_views(struct nest *nest, const ferry_view *lead, const ferry_view *second,
                   const ferry_view *third);

/* Drops unit axes, turns and sorts the rest for the lead, and fuses neighbours. */
void nest_simplify(struct nest *nest);

/* The same for more operands. Each axis is a row of its extent and then the strides, and there is
   room for one. It adds to each operand's `offset` how far its start moves, and gives the new rank.
 */
enum { AXES_MAX_OPERANDS = 32 };

int axes_simplify(int64_t *axes, int rank, int operands, int64_t *offset);

/* Visits the same elements, from the other end of one of the nest's axes. */
void nest_reverse_axis(struct nest *nest, struct axis *axis);

int64_t nest_count(const struct nest *nest);

/* The bytes of the axes not in use. A queued operation that ends with its nest leaves them off. */
static inline size_t nest_unused_bytes(const struct nest *nest)
{
    return (size_t)(NEST_MAX_RANK - nest->rank) * sizeof(struct axis);
}

/* Walks the axes from `first_axis` outwards, with no division after the start. */
struct cursor {
    int64_t offset[NEST_OPERANDS];
    int64_t index[NEST_MAX_RANK];
};

static inline void cursor_start(struct cursor *cursor, const struct nest *nest, int first_axis,
                                int64_t position)
{
    for (int k = 0; k < NEST_OPERANDS; k++)
        cursor->offset[k] = 0;
    for (int i = first_axis; i < nest->rank; i++) {
        const struct axis *const axis = &nest->axis[i];
        const int64_t rest = position < axis->extent ? 0 : position / axis->extent;
        cursor->index[i] = position - rest * axis->extent;
        position = rest;
        for (int k = 0; k < NEST_OPERANDS; k++)
            cursor->offset[k] += cursor->index[i] * axis->stride[k];
    }
}

static inline void cursor_next(struct cursor *cursor, const struct nest *nest, int first_axis)
{
    for (int i = first_axis; i < nest->rank; i++) {
        const struct axis *const axis = &nest->axis[i];
        if (++cursor->index[i] < axis->extent) {
            for (int k = 0; k < NEST_OPERANDS; k++)
                cursor->offset[k] += axis->stride[k];
            return;
        }
        cursor->index[i] = 0;
        for (int k = 0; k < NEST_OPERANDS; k++)
            cursor->offset[k] -= (axis->extent - 1) * axis->stride[k];
    }
}

#endif
