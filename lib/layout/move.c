#include "layout/move.h"

#include "layout/view.h"

#include <string.h>

enum { MAX_WIDTH = 16 };

static void widen(struct move *move)
{
    struct nest *const nest = &move->nest;
    struct axis *const inner = &nest->axis[0];
    if (inner->extent == 1) {
        inner->stride[DST] = move->width;
        inner->stride[SRC] = move_is_fill(move) ? 0 : move->width;
        return;
    }
    const int64_t run = inner->extent * move->width;
    if (nest->rank == 1 || run > MAX_WIDTH || (run & (run - 1)) || !move_has_rows(move))
        return;
    move->width = (int32_t)run;
    nest->rank--;
    memmove(inner, inner + 1, (size_t)nest->rank * sizeof *inner);
}

void move_simplify(struct move *move)
{
    nest_simplify(&move->nest);
    widen(move);
}

void move_of_copy(struct move *move, const ferry_view *dst, const ferry_view *src, bool conjugate)
{
    /* Flipping the sign bit is exact for zeros, infinities and NaNs too. */
    static const float negate_c32[] = {0.0F, -0.0F, 0.0F, -0.0F};
    static const double negate_c64[] = {0.0, -0.0};

    move->pattern[0] = move->pattern[1] = 0;
    if (conjugate && dst->type == FERRY_C32)
        memcpy(move->pattern, negate_c32, sizeof move->pattern);
    if (conjugate && dst->type == FERRY_C64)
        memcpy(move->pattern, negate_c64, sizeof move->pattern);
    move->width = type_width(dst->type);
    move->variant = 0;
    nest_of_views(&move->nest, dst, src, NULL);
    widen(move);
}

static uint64_t repeat_in_word(const void *value, int32_t width)
{
    uint16_t half = 0;
    uint32_t single = 0;
    uint64_t whole = 0;
    switch (width) {
    case 1:
        return *(const uint8_t *)value * UINT64_C(0x0101010101010101);
    case 2:
        memcpy(&half, value, sizeof half);
        return half * UINT64_C(0x0001000100010001);
    case 4:
        memcpy(&single, value, sizeof single);
        return single * UINT64_C(0x0000000100000001);
    default:
        memcpy(&whole, value, sizeof whole);
        return whole;
    }
}

void move_of_fill(struct move *move, const ferry_view *dst, const void *value)
{
    move->width = type_width(dst->type);
    move->variant = 0;
    move->pattern[0] = repeat_in_word(value, move->width);
    move->pattern[1] =
        move->width == MAX_WIDTH ? repeat_in_word((const char *)value + 8, 8) : move->pattern[0];
    nest_of_views(&move->nest, dst, NULL, NULL);
    widen(move);
}
