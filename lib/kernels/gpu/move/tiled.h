/* The body of the kernel for transposes; struct gpu_tiled has the terms. A team locates each row
 * and column of its tile once, reads the tile into shared memory, and writes it out the other way.
 */
#ifndef FERRY_KERNELS_GPU_MOVE_TILED_H
#define FERRY_KERNELS_GPU_MOVE_TILED_H

#include "kernels/gpu/access.h"

enum { MAX_PACK = 4, MAX_LOADS = GPU_THREAD_BYTES / GPU_BANK_BYTES };

/* In team-shared memory. */
struct tile {
    word cells[(GPU_TILE_BYTES + GPU_TILE_BYTES / 8) / GPU_WORD]; /* at most 1 in 8 is spare */
    uintptr_t row_src[GPU_TILE_SIDE];
    uintptr_t row_dst[GPU_TILE_SIDE];
    uintptr_t column_dst[GPU_TILE_SIDE]; /* from the start of a row */
};

/* A column and a row in a tile, or the size of the part that lies inside the matrix. */
struct tile_cursor {
    uint32_t column, row;
};

INLINE struct tile_cursor cursor_along_rows(const struct gpu_tiled *tiled, uint32_t slot)
{
    const uint32_t row = slot * tiled->per_column >> GPU_TILE_SCALE;
    return (struct tile_cursor){slot - row * tiled->tile_columns, row};
}

INLINE struct tile_cursor cursor_along_columns(const struct gpu_tiled *tiled, uint32_t slot)
{
    const uint32_t column = slot * tiled->per_row >> GPU_TILE_SCALE;
    return (struct tile_cursor){column, slot - column * tiled->tile_rows};
}

/* A slot past the end of the tile fails too, even where its product has wrapped. */
INLINE bool is_inside(struct tile_cursor cursor, struct tile_cursor size)
{
    return (cursor.column < size.column) & (cursor.row < size.row);
}

INLINE void *cell_at(struct tile *tile, const struct gpu_tiled *tiled, struct tile_cursor cursor,
                     int line, int unit)
{
    const uint32_t cell = cursor.column * tiled->column_pitch + cursor.row * tiled->row_pitch +
                          (cursor.column >> tiled->column_skew) + (cursor.row >> tiled->row_skew) +
                          line * tiled->plane;
    const uint32_t offset = cell * gpu_cell_bytes(unit);
    return (char *)tile->cells + offset;
}

INLINE void cell_put(void *cell, int unit, word value)
{
    if (unit == 16)
        *(word *)cell = value;
    else if (unit == 8)
        *(half_word *)cell = (half_word){value[0], value[1]};
    else
        *(uint32_t *)cell = value[0];
}

INLINE word cell_get(const void *cell, int unit)
{
    if (unit == 16)
        return *(const word *)cell;
    if (unit == 8) {
        const half_word half = *(const half_word *)cell;
        return (word){half[0], half[1]};
    }
    return (word){*(const uint32_t *)cell};
}

/* Element `i` of each of a block's lines. */
INLINE word transposed_line(const word *lines, int i, int unit, int pack)
{
    if (pack == 1)
        return lines[0];
    if (pack == 2)
        return (word){lines[0][2 * i], lines[0][2 * i + 1], lines[1][2 * i], lines[1][2 * i + 1]};
    if (unit == 16)
        return (word){lines[0][i], lines[1][i], lines[2][i], lines[3][i]};
    const int bits = unit / pack * 8;
    word result = {0};
    GPU_UNROLL
    for (int j = 0; j < MAX_PACK; j++)
        result[j * bits / 32] |= (lines[j][i * bits / 32] >> i * bits % 32 & ((1U << bits) - 1))
                                 << j * bits % 32;
    return result;
}

/* Fills the tables for tile `number`, and returns its size. */
INLINE struct tile_cursor locate_tile(struct tile *tile, const struct gpu_operands *operands,
                                      const struct gpu_tiled *tiled, const struct gpu_nest *nest,
                                      uint64_t number, struct gpu_thread self)
{
    const uint64_t down = gpu_divide64(number, tiled->across, tiled->across_reciprocal);
    const uint64_t column = (number - down * tiled->across) * tiled->tile_columns;
    const uint64_t row = down * tiled->tile_rows;
    const uint64_t columns = tiled->columns - column;
    const uint64_t rows = tiled->rows - row;
    const struct tile_cursor size = {columns < tiled->tile_columns ? (uint32_t)columns
                                                                   : tiled->tile_columns,
                                     rows < tiled->tile_rows ? (uint32_t)rows : tiled->tile_rows};

    for (uint32_t i = self.thread; i < size.row + size.column; i += self.threads) {
        const bool is_row = i < size.row;
        const struct gpu_offsets at =
            gpu_locate(nest, is_row ? (row + i) * tiled->columns : column + i - size.row);
        if (is_row) {
            tile->row_src[i] = operands->src + at.of[SRC] + column * tiled->src_step;
            tile->row_dst[i] = operands->dst + at.of[DST];
        } else {
            tile->column_dst[i - size.row] = (uintptr_t)at.of[DST];
        }
    }
    return size;
}

INLINE void read_tile(struct tile *tile, const struct gpu_tiled *tiled, struct tile_cursor size,
                      struct gpu_thread self, int unit, int pack)
{
    const int blocks = gpu_blocks_in_flight(unit, pack);
    for (uint32_t slot = self.thread; slot < tiled->tile_columns * size.row;
         slot += self.threads * blocks) {
        word lines[MAX_LOADS] = {{0}};
        GPU_UNROLL
        for (int k = 0; k < blocks; k++) {
            const struct tile_cursor cursor =
                cursor_along_rows(tiled, opaque(slot) + k * self.threads);
            if (!is_inside(cursor, size))
                continue;
            const uintptr_t from =
                tile->row_src[cursor.row] + (int64_t)((int32_t)cursor.column * tiled->src_step);
            GPU_UNROLL
            for (int j = 0; j < pack; j++)
                lines[k * pack + j] = load(from + j * tiled->src_line, unit);
        }
        GPU_UNROLL
        for (int k = 0; k < blocks; k++) {
            const struct tile_cursor cursor =
                cursor_along_rows(tiled, opaque(slot) + k * self.threads);
            if (!is_inside(cursor, size))
                continue;
            GPU_UNROLL
            for (int i = 0; i < pack; i++)
                cell_put(cell_at(tile, tiled, cursor, i, unit), unit,
                         transposed_line(lines + (ptrdiff_t)k * pack, i, unit, pack));
        }
    }
}

INLINE void write_tile(struct tile *tile, const struct gpu_tiled *tiled, struct tile_cursor size,
                       struct gpu_thread self, word pattern, int unit, int pack)
{
    for (uint32_t slot = self.thread; slot < tiled->tile_rows * size.column; slot += self.threads) {
        const struct tile_cursor cursor = cursor_along_columns(tiled, opaque(slot));
        if (!is_inside(cursor, size))
            continue;
        const uintptr_t to = tile->row_dst[cursor.row] + tile->column_dst[cursor.column];
        GPU_UNROLL
        for (int i = 0; i < pack; i++)
            store(to + i * tiled->dst_line, unit,
                  cell_get(cell_at(tile, tiled, cursor, i, unit), unit) ^ pattern);
    }
}

INLINE void move_tile(struct tile *tile, const struct gpu_operands *operands,
                      const struct gpu_tiled *tiled, struct tile_cursor size,
                      struct gpu_thread self, int unit, int pack)
{
    read_tile(tile, tiled, size, self, unit, pack);
    TEAM_BARRIER();
    write_tile(tile, tiled, size, self, pattern_at(operands, 0), unit, pack);
}

/* Plans with whole words need fewer registers, so they get a kernel to themselves. */
INLINE void move_tile_of_words(struct tile *tile, const struct gpu_operands *operands,
                               const struct gpu_tiled *tiled, struct tile_cursor size,
                               struct gpu_thread self)
{
    if (tiled->pack == 4)
        move_tile(tile, operands, tiled, size, self, 16, 4);
    else if (tiled->pack == 2)
        move_tile(tile, operands, tiled, size, self, 16, 2);
    else
        move_tile(tile, operands, tiled, size, self, 16, 1);
}

INLINE void move_narrow_tile(struct tile *tile, const struct gpu_operands *operands,
                             const struct gpu_tiled *tiled, struct tile_cursor size,
                             struct gpu_thread self)
{
    if (tiled->pack == 4 && operands->unit == 8)
        move_tile(tile, operands, tiled, size, self, 8, 4);
    else if (tiled->pack == 4)
        move_tile(tile, operands, tiled, size, self, 4, 4);
    else if (operands->unit == 8)
        move_tile(tile, operands, tiled, size, self, 8, 1);
    else if (operands->unit == 4)
        move_tile(tile, operands, tiled, size, self, 4, 1);
    else if (operands->unit == 2)
        move_tile(tile, operands, tiled, size, self, 2, 1);
    else
        move_tile(tile, operands, tiled, size, self, 1, 1);
}

/* All threads of a team call this together. `words` says whether the unit is a whole word. */
INLINE void run_tiled(struct tile *tile, const struct gpu_operands *operands,
                      const struct gpu_tiled *tiled, const struct gpu_nest *nest,
                      struct gpu_thread self, bool words)
{
    for (uint64_t number = self.team; number < tiled->tiles; number += self.teams) {
        const struct tile_cursor size = locate_tile(tile, operands, tiled, nest, number, self);
        TEAM_BARRIER();
        if (words)
            move_tile_of_words(tile, operands, tiled, size, self);
        else
            move_narrow_tile(tile, operands, tiled, size, self);
        TEAM_BARRIER();
    }
}

#endif
