/* Moves in the destination's order: one run, rows, or single elements. */
#include "core/arithmetic.h"
#include "kernels/cpu/move/bytes.h"
#include "kernels/cpu/move/kernels.h"

/* `rows` rows of `count` elements, along axes 0 and 1. */
struct plane {
    char *dst;
    const char *src;
    int64_t count, rows;
    struct axis along, across;
};

INLINE void move_rows(const struct plane *plane, int64_t width, const struct mask *mask,
                      enum source source, bool streaming)
{
    const struct plane at = *plane;
    const int64_t bytes = at.count * width;
    /* Short rows are fetched from some rows ahead, and long ones from further along. */
    const bool is_short = streaming && bytes < 4 * PREFETCH_BYTES;
    const int64_t rows_ahead = is_short ? divide_up(PREFETCH_BYTES, bytes) : 1;
    const int64_t lead = is_short ? rows_ahead * at.across.stride[SRC] : PREFETCH_BYTES;
    for (int64_t row = 0; row < at.rows; row++) {
        char *const dst = at.dst + row * at.across.stride[DST];
        if (streaming && row + rows_ahead < at.rows)
            prefetch_ends(dst + rows_ahead * at.across.stride[DST], bytes);
        move_run(dst, at.src + row * at.across.stride[SRC], bytes, mask, source, streaming, lead);
    }
}

#define MOVE_ELEMENTS(type)                                                                        \
    for (int64_t row = 0; row < at.rows; row++) {                                                  \
        char *const dst = at.dst + row * at.across.stride[DST];                                    \
        const char *const src = at.src + row * at.across.stride[SRC];                              \
        const type pattern = *(const type *)mask->bytes;                                           \
        for (int64_t i = 0; i < at.count; i++)                                                     \
            *(type *)(dst + i * at.along.stride[DST]) =                                            \
                (type)(*(const type *)(src + i * at.along.stride[SRC]) ^ pattern);                 \
    }

static void move_elements(const struct plane *plane, int32_t width, const struct mask *mask)
{
    const struct plane at = *plane;
    switch (width) {
    case 1:
        MOVE_ELEMENTS(bytes1)
        break;
    case 2:
        MOVE_ELEMENTS(bytes2)
        break;
    case 4:
        MOVE_ELEMENTS(bytes4)
        break;
    case 8:
        MOVE_ELEMENTS(bytes8)
        break;
    default:
        MOVE_ELEMENTS(bytes16)
    }
}

INLINE void move_rows_from(const struct cpu_schedule *schedule, const struct plane *plane,
                           const struct mask *mask, enum source source)
{
    if (schedule->streaming)
        move_rows(plane, schedule->move->width, mask, source, true);
    else
        move_rows(plane, schedule->move->width, mask, source, false);
}

static void move_plane(const struct cpu_schedule *schedule, const struct plane *plane,
                       const struct mask *mask)
{
    if (schedule->path == PATH_ELEMENTS)
        move_elements(plane, schedule->move->width, mask);
    else if (move_is_fill(schedule->move))
        move_rows_from(schedule, plane, mask, SOURCE_NONE);
    else if (move_has_pattern(schedule->move))
        move_rows_from(schedule, plane, mask, SOURCE_MASKED);
    else
        move_rows_from(schedule, plane, mask, SOURCE_PLAIN);
}

void ISA_NAME(cpu_move_linear)(const struct cpu_schedule *schedule, int64_t first, int64_t end)
{
    /* A fill's source strides are all 0, so single elements read this, and XOR the value in. */
    static const uint64_t zero[2];
    const struct nest *const nest = &schedule->move->nest;
    const char *const src = move_is_fill(schedule->move) ? (const char *)zero : nest->data[SRC];
    struct mask mask;
    mask_init(&mask, schedule->move);

    struct plane plane;
    plane.along = nest->axis[0];
    plane.across = nest->rank > 1 ? nest->axis[1] : (struct axis){.extent = 1};
    const int64_t length = plane.along.extent;
    const int64_t first_row = first < length ? 0 : first / length;
    int64_t column = first - first_row * length;
    int64_t row = first_row < plane.across.extent ? first_row : first_row % plane.across.extent;
    struct cursor cursor;
    cursor_start(&cursor, nest, 2, nest->rank > 2 ? first_row / plane.across.extent : 0);

    /* A share may begin and end in the middle of a row. */
    for (int64_t left = end - first; left > 0; left -= plane.count * plane.rows) {
        plane.dst = nest->data[DST] + cursor.offset[DST] + row * plane.across.stride[DST] +
                    column * plane.along.stride[DST];
        plane.src = src + cursor.offset[SRC] + row * plane.across.stride[SRC] +
                    column * plane.along.stride[SRC];
        plane.count = min64(length - column, left);
        plane.rows = plane.across.extent - row;
        if (plane.count < length)
            plane.rows = 1;
        else if (plane.rows * length > left)
            plane.rows = left / length;
        move_plane(schedule, &plane, &mask);
        column = 0;
        row += plane.rows;
        if (row == plane.across.extent) {
            row = 0;
            cursor_next(&cursor, nest, 2);
        }
    }
    if (schedule->streaming)
        finish_streaming();
}
