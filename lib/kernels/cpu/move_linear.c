/* Moves in the destination's order: one run, rows, or single elements. */
#include "core/arithmetic.h"
#include "kernels/cpu/move_bytes.h"
#include "kernels/cpu/move_kernels.h"

/* `rows` rows of `count` elements, along axes 0 and 1. */
struct sheet {
    char *dst;
    const char *src;
    int64_t count, rows;
    struct axis along, across;
};

KERNEL_INLINE void move_rows(const struct sheet *sheet, int64_t width, const struct mask *mask,
                             enum source source, bool streaming)
{
    const struct sheet at = *sheet;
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

static void move_elements(const struct sheet *sheet, int32_t width, const struct mask *mask)
{
    const struct sheet at = *sheet;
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

KERNEL_INLINE void move_rows_from(const struct cpu_plan *plan, const struct sheet *sheet,
                                  const struct mask *mask, enum source source)
{
    if (plan->streaming)
        move_rows(sheet, plan->move->width, mask, source, true);
    else
        move_rows(sheet, plan->move->width, mask, source, false);
}

static void move_sheet(const struct cpu_plan *plan, const struct sheet *sheet,
                       const struct mask *mask)
{
    if (plan->path == PATH_ELEMENTS)
        move_elements(sheet, plan->move->width, mask);
    else if (move_is_fill(plan->move))
        move_rows_from(plan, sheet, mask, SOURCE_NONE);
    else if (move_has_pattern(plan->move))
        move_rows_from(plan, sheet, mask, SOURCE_MASKED);
    else
        move_rows_from(plan, sheet, mask, SOURCE_PLAIN);
}

void ISA_NAME(cpu_move_linear)(const struct cpu_plan *plan, int64_t first, int64_t end)
{
    /* A fill's source strides are all 0, so single elements read this, and XOR the value in. */
    static const uint64_t zero[2];
    const struct nest *const nest = &plan->move->nest;
    const char *const src = move_is_fill(plan->move) ? (const char *)zero : nest->data[SRC];
    struct mask mask;
    mask_init(&mask, plan->move);

    struct sheet sheet;
    sheet.along = nest->axis[0];
    sheet.across = nest->rank > 1 ? nest->axis[1] : (struct axis){.extent = 1};
    const int64_t length = sheet.along.extent;
    const int64_t first_row = first < length ? 0 : first / length;
    int64_t column = first - first_row * length;
    int64_t row = first_row < sheet.across.extent ? first_row : first_row % sheet.across.extent;
    struct cursor cursor;
    cursor_start(&cursor, nest, 2, nest->rank > 2 ? first_row / sheet.across.extent : 0);

    /* A share may begin and end in the middle of a row. */
    for (int64_t left = end - first; left > 0; left -= sheet.count * sheet.rows) {
        sheet.dst = nest->data[DST] + cursor.offset[DST] + row * sheet.across.stride[DST] +
                    column * sheet.along.stride[DST];
        sheet.src = src + cursor.offset[SRC] + row * sheet.across.stride[SRC] +
                    column * sheet.along.stride[SRC];
        sheet.count = min64(length - column, left);
        sheet.rows = sheet.across.extent - row;
        if (sheet.count < length)
            sheet.rows = 1;
        else if (sheet.rows * length > left)
            sheet.rows = left / length;
        move_sheet(plan, &sheet, &mask);
        column = 0;
        row += sheet.rows;
        if (row == sheet.across.extent) {
            row = 0;
            cursor_next(&cursor, nest, 2);
        }
    }
    if (plan->streaming)
        finish_streaming();
}
