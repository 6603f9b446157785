/* Moving one patch of a tiled move, which lies in the cache. */
#ifndef FERRY_KERNELS_MOVE_CPU_PATCH_H
#define FERRY_KERNELS_MOVE_CPU_PATCH_H

#include "core/arithmetic.h"
#include "kernels/move/cpu_bytes.h"

/* Cell (i, j) goes from src + src_row[j] + i * src_step to dst + dst_row[i] + j * dst_step. */
struct patch {
    char *dst;
    const char *src;
    const int64_t *dst_row, *src_row;
    int64_t reads, writes; /* the counts of i and of j */
    int64_t dst_step, src_step, cell;
    const struct mask *mask;
};

#define UNROLL _Pragma("GCC unroll 16")

#if defined(__clang__) || __GNUC__ >= 12
#define SHUFFLE(type, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(type, a, b, ...) __builtin_shuffle(a, b, (type){__VA_ARGS__})
#endif

typedef uint8_t lane_1;
typedef uint16_t lane_2;
typedef uint32_t lane_4;
typedef uint64_t lane_8;
typedef uint64_t lane_16; /* in pairs */

#define ZIP_LOW_2        0, 2
#define ZIP_HIGH_2       1, 3
#define ZIP_LOW_4        0, 4, 1, 5
#define ZIP_HIGH_4       2, 6, 3, 7
#define ZIP_LOW_8        0, 8, 1, 9, 2, 10, 3, 11
#define ZIP_HIGH_8       4, 12, 5, 13, 6, 14, 7, 15
#define ZIP_LOW_16       0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define ZIP_HIGH_16      8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#define ZIP_LOW_PAIRS_2  0, 1, 4, 5
#define ZIP_HIGH_PAIRS_2 2, 3, 6, 7
#define ZIP_LOW_PAIRS_4  0, 1, 8, 9, 2, 3, 10, 11
#define ZIP_HIGH_PAIRS_4 4, 5, 12, 13, 6, 7, 14, 15

// NOLINTBEGIN(readability-duplicate-include)
#define WIDTH 1
#define LANES 16
#include "kernels/move/cpu_transpose.inc"
#define LANES 4
#include "kernels/move/cpu_transpose.inc"
#undef WIDTH

#define WIDTH 2
#define LANES 16
#include "kernels/move/cpu_transpose.inc"
#define LANES 8
#include "kernels/move/cpu_transpose.inc"
#define LANES 4
#include "kernels/move/cpu_transpose.inc"
#undef WIDTH

#define WIDTH 4
#define LANES 16
#include "kernels/move/cpu_transpose.inc"
#define LANES 8
#include "kernels/move/cpu_transpose.inc"
#define LANES 4
#include "kernels/move/cpu_transpose.inc"
#define LANES 2
#include "kernels/move/cpu_transpose.inc"
#undef WIDTH

#define WIDTH 8
#define LANES 8
#include "kernels/move/cpu_transpose.inc"
#define LANES 4
#include "kernels/move/cpu_transpose.inc"
#define LANES 2
#include "kernels/move/cpu_transpose.inc"
#undef WIDTH

#define WIDTH 16
#define LANES 4
#include "kernels/move/cpu_transpose.inc"
#define LANES 2
#include "kernels/move/cpu_transpose.inc"
#undef WIDTH

// NOLINTEND(readability-duplicate-include)

typedef void patch_kernel(const struct patch *patch);

/* The first that fits a patch applies. */
static const struct {
    int64_t width, lanes;
    patch_kernel *kernel;
} transposes[] = {
#if VECTOR_BYTES >= 64
    {4, 16, transpose4_16}, {8, 8, transpose8_8}, {16, 4, transpose16_4},
#endif
#if VECTOR_BYTES >= 32
    {4, 8, transpose4_8},   {8, 4, transpose8_4}, {16, 2, transpose16_2}, {2, 16, transpose2_16},
#endif
    {4, 4, transpose4_4},   {8, 2, transpose8_2}, {2, 8, transpose2_8},   {1, 16, transpose1_16},
    {4, 2, transpose4_2},   {2, 4, transpose2_4}, {1, 4, transpose1_4},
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

static void move_short_rows(const struct patch *patch)
{
    const struct patch at = *patch;
    for (int64_t i = 0; i < at.reads; i++) {
        char *const dst = at.dst + at.dst_row[i];
        const char *const src = at.src + i * at.src_step;
        for (int64_t j = 0; j < at.writes; j++)
            move_run(dst + j * at.dst_step, src + at.src_row[j], at.cell, at.mask, SOURCE_MASKED,
                     false);
    }
}

static void move_cells(const struct patch *patch)
{
    const struct patch at = *patch;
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
        move_short_rows(patch);
    }
}

static patch_kernel *patch_kernel_for(const struct tiling *tiling, int64_t reads, int64_t writes)
{
    for (size_t k = 0; tiling->dense && k < sizeof transposes / sizeof *transposes; k++)
        if (transposes[k].width == tiling->cell && transposes[k].lanes <= min64(reads, writes))
            return transposes[k].kernel;
    return move_cells;
}

#endif
