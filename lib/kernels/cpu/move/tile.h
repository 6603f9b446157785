/* Moving one tile of a tiled move, which lies in the cache. */
#ifndef FERRY_KERNELS_CPU_MOVE_TILE_H
#define FERRY_KERNELS_CPU_MOVE_TILE_H

#include "core/arithmetic.h"
#include "core/count.h"
#include "core/settings.h"
#include "kernels/cpu/move/prefetch.h"
#include "kernels/cpu/shuffle.h"

/* Cell (i, j) goes from src + src_row[j] + i * src_step to dst + dst_row[i] + j * dst_step. */
struct tile {
    char *dst;
    const char *src;
    const int64_t *dst_row, *src_row;
    int64_t reads, writes; /* the counts of i and of j */
    int64_t dst_step, src_step, cell;
    const struct mask *mask;
    struct prefetcher *ahead;     /* null if the source is in the cache already */
    bool streaming;               /* the rows of dst are whole lines, or long */
    bool shifts;                  /* or are made so, as struct tiling says */
    bool opens, closes;           /* the write run */
    int64_t dst_pitch, src_pitch; /* if not 0, row i is at i times this, whatever the table says */
};

/* Narrower vectors would need more squares for a line than there are registers. */
#define SQUARES_CAN_STREAM (VECTOR_BYTES >= 32)

/* Processors drop prefetches when they are busy, so a square asks again for what comes this soon.
 */
enum { SECOND_CHANCE_BYTES = 2 * LINE_BYTES };

/* The address of row `first` + `k`. A step from the one `before` is quicker than the table. */
INLINE const char *row_at(const char *base, const int64_t *row, int64_t pitch, int64_t first, int k,
                          const char *before)
{
    if (!pitch)
        return base + row[first + k];
    const char *at = k ? before + pitch : base + first * pitch;
    __asm__("" : "+r"(at)); /* or a compiler would keep all the offsets on the stack */
    return at;
}

#define UNROLL _Pragma("GCC unroll 16")

/* F(0, x), F(1, x), ...: the indices of a shuffle. */
#define EACH_2(F, x) F(0, x), F(1, x)
#define EACH_4(F, x) EACH_2(F, x), F(2, x), F(3, x)
#define EACH_8(F, x) EACH_4(F, x), F(4, x), F(5, x), F(6, x), F(7, x)
#define EACH_16(F, x)                                                                              \
    EACH_8(F, x), F(8, x), F(9, x), F(10, x), F(11, x), F(12, x), F(13, x), F(14, x), F(15, x)

typedef uint8_t scalar_1;
typedef uint16_t scalar_2;
typedef uint32_t scalar_4;
typedef uint64_t scalar_8;
typedef uint64_t scalar_16; /* two to a cell */

// NOLINTBEGIN(readability-duplicate-include)
#define WIDTH 1
#include "kernels/cpu/move/interleave.inc"
#define LANES 16
#include "kernels/cpu/move/transpose.inc"
#define LANES 4
#include "kernels/cpu/move/transpose.inc"
#undef WIDTH

#define WIDTH 2
#include "kernels/cpu/move/interleave.inc"
#define LANES 16
#include "kernels/cpu/move/transpose.inc"
#define LANES 8
#include "kernels/cpu/move/transpose.inc"
#define LANES 4
#include "kernels/cpu/move/transpose.inc"
#undef WIDTH

#define WIDTH 4
#include "kernels/cpu/move/interleave.inc"
#define LANES 16
#include "kernels/cpu/move/transpose.inc"
#define LANES 8
#include "kernels/cpu/move/transpose.inc"
#define LANES 4
#include "kernels/cpu/move/transpose.inc"
#define LANES 2
#include "kernels/cpu/move/transpose.inc"
#undef WIDTH

#define WIDTH 8
#include "kernels/cpu/move/interleave.inc"
#define LANES 8
#include "kernels/cpu/move/transpose.inc"
#define LANES 4
#include "kernels/cpu/move/transpose.inc"
#define LANES 2
#include "kernels/cpu/move/transpose.inc"
#undef WIDTH

#define WIDTH 16
#define LANES 4
#include "kernels/cpu/move/transpose.inc"
#define LANES 2
#include "kernels/cpu/move/transpose.inc"
#undef WIDTH

// NOLINTEND(readability-duplicate-include)

typedef void tile_kernel(const struct tile *tile);

struct method {
    tile_kernel *run;
    const char *name;
};

/* The first that fits a tile applies. */
static const struct {
    int64_t width, lanes;
    struct method method;
} transposes[] = {
#if VECTOR_BYTES >= 64
    {4, 16, {transpose4_16, "squares of 16"}}, {8, 8, {transpose8_8, "squares of 8"}},
    {16, 4, {transpose16_4, "squares of 4"}},
#endif
#if VECTOR_BYTES >= 32
    {4, 8, {transpose4_8, "squares of 8"}},    {8, 4, {transpose8_4, "squares of 4"}},
    {16, 2, {transpose16_2, "squares of 2"}},  {2, 16, {transpose2_16, "squares of 16"}},
#endif
    {4, 4, {transpose4_4, "squares of 4"}},    {8, 2, {transpose8_2, "squares of 2"}},
    {2, 8, {transpose2_8, "squares of 8"}},    {1, 16, {transpose1_16, "squares of 16"}},
    {4, 2, {transpose4_2, "squares of 2"}},    {2, 4, {transpose2_4, "squares of 4"}},
    {1, 4, {transpose1_4, "squares of 4"}},
};

/* The longer side goes inside, where the loop's overhead is. */
#define MOVE_CELLS(type)                                                                           \
    do {                                                                                           \
        const type pattern = *(const type *)at.mask->bytes;                                        \
        if (at.writes >= at.reads)                                                                 \
            for (int64_t i = 0; i < at.reads; i++) {                                               \
                char *const dst = at.dst + at.dst_row[i];                                          \
                const char *const src = at.src + i * at.src_step;                                  \
                for (int64_t j = 0; j < at.writes; j++)                                            \
                    *(type *)(dst + j * at.dst_step) =                                             \
                        (type)(*(const type *)(src + at.src_row[j]) ^ pattern);                    \
            }                                                                                      \
        else                                                                                       \
            for (int64_t j = 0; j < at.writes; j++) {                                              \
                char *const dst = at.dst + j * at.dst_step;                                        \
                const char *const src = at.src + at.src_row[j];                                    \
                for (int64_t i = 0; i < at.reads; i++)                                             \
                    *(type *)(dst + at.dst_row[i]) =                                               \
                        (type)(*(const type *)(src + i * at.src_step) ^ pattern);                  \
            }                                                                                      \
    } while (0)

static void move_rows(const struct tile *tile)
{
    const struct tile at = *tile;
    struct prefetcher ahead = at.ahead ? *at.ahead : (struct prefetcher){0};
    for (int64_t i = 0; i < at.reads; i++) {
        char *const dst = at.dst + at.dst_row[i];
        const char *const src = at.src + i * at.src_step;
        if (at.streaming && at.cell >= LONG_CELL_BYTES && i + 2 < at.reads)
            for (int64_t j = 0; j < at.writes; j++)
                prefetch_ends(at.dst + at.dst_row[i + 2] + j * at.dst_step, at.cell);
        for (int64_t j = 0; j < at.writes; j++) {
            if (at.streaming) {
                stream_run(dst + j * at.dst_step, src + at.src_row[j], at.cell, at.mask,
                           SOURCE_MASKED, &ahead, false);
            } else {
                prefetch_lines(&ahead, at.cell / (2 * LINE_BYTES));
                move_run(dst + j * at.dst_step, src + at.src_row[j], at.cell, at.mask,
                         SOURCE_MASKED, false, 0);
            }
        }
    }
    if (at.ahead)
        *at.ahead = ahead;
}

/* Rows of less than two pieces of a type, each moved as two that overlap. Where more cells follow
   on both sides, one `wide` piece will do: the next cell overwrites what it takes too much. */
#define MOVE_SHORT_ROWS(type, wide)                                                                \
    do {                                                                                           \
        const int64_t last = at.cell - (int64_t)sizeof(type);                                      \
        const type head = *(const type *)at.mask->bytes;                                           \
        const type tail = *(const type *)(at.mask->bytes + (last & 15));                           \
        const wide both = *(const wide *)at.mask->bytes;                                           \
        const bool can_spill =                                                                     \
            at.src_step == at.cell && at.dst_step == at.cell && at.cell <= (int64_t)sizeof(wide);  \
        for (int64_t i = 0; i < at.reads; i++) {                                                   \
            prefetch_lines(&ahead, at.writes *at.cell / (2 * LINE_BYTES));                         \
            char *dst = at.dst + at.dst_row[i];                                                    \
            const char *const column = at.src + i * at.src_step;                                   \
            const int64_t spilling = can_spill && i + 1 < at.reads ? at.writes - 1 : 0;            \
            int64_t j = 0;                                                                         \
            for (; j < spilling; j++, dst += at.dst_step)                                          \
                *(wide *)dst = *(const wide *)(column + at.src_row[j]) ^ both;                     \
            for (; j < at.writes; j++, dst += at.dst_step) {                                       \
                const char *const src = column + at.src_row[j];                                    \
                *(type *)dst = *(const type *)src ^ head;                                          \
                *(type *)(dst + last) = *(const type *)(src + last) ^ tail;                        \
            }                                                                                      \
        }                                                                                          \
    } while (0)

static void move_short_rows(const struct tile *tile)
{
    const struct tile at = *tile;
    struct prefetcher ahead = at.ahead ? *at.ahead : (struct prefetcher){0};
    if (at.cell > LINE_BYTES)
        MOVE_SHORT_ROWS(bytes64, bytes64);
    else if (at.cell >= 32)
        MOVE_SHORT_ROWS(bytes32, bytes32);
    else if (at.cell >= 16)
        MOVE_SHORT_ROWS(bytes16, bytes32);
    else if (at.cell >= 8)
        MOVE_SHORT_ROWS(bytes8, bytes16);
    else if (at.cell >= 4)
        MOVE_SHORT_ROWS(bytes4, bytes8);
    else
        MOVE_SHORT_ROWS(bytes2, bytes4);
    if (at.ahead)
        *at.ahead = ahead;
}

static void move_cells(const struct tile *tile)
{
    const struct tile at = *tile;
    switch (at.cell) {
    case 1:
        MOVE_CELLS(bytes1);
        break;
    case 2:
        MOVE_CELLS(bytes2);
        break;
    case 4:
        MOVE_CELLS(bytes4);
        break;
    case 8:
        MOVE_CELLS(bytes8);
        break;
    case 16:
        MOVE_CELLS(bytes16);
        break;
    default:
        (at.cell < 2L * LINE_BYTES && at.cell != LINE_BYTES ? move_short_rows : move_rows)(tile);
    }
}

/* For a tile that is dense on both sides. */
static struct method square_method(int64_t cell, int64_t reads, int64_t writes)
{
    for (size_t k = 0; k < COUNT_OF(transposes); k++)
        if (transposes[k].width == cell && transposes[k].lanes <= min64(reads, writes))
            return transposes[k].method;
    return (struct method){move_cells, "cells"};
}

static struct method method_for(const struct tiling *tiling, int64_t reads, int64_t writes)
{
    static tile_kernel *const splits[] = {[1] = split1, [2] = split2, [4] = split4, [8] = split8};
    static tile_kernel *const joins[] = {[1] = join1, [2] = join2, [4] = join4, [8] = join8};
    if (tiling->dense && tiling->cell <= 8 && splits[tiling->cell]) {
        if (tiling->read.packed && tiling->read.cells <= 3)
            return (struct method){splits[tiling->cell], "splitting"};
        if (tiling->write.packed && tiling->write.cells <= 3)
            return (struct method){joins[tiling->cell], "joining"};
    }
    return tiling->dense ? square_method(tiling->cell, reads, writes)
                         : (struct method){move_cells, "cells"};
}

#endif
