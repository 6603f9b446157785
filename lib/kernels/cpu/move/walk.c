#include "kernels/cpu/move/walk.h"

#include "core/arithmetic.h"

/* Compilers leave a plain loop with a multiplication for each entry. */
static inline void tabulate(int64_t *table, int64_t count, int64_t first, int64_t stride)
{
    typedef int64_t two __attribute__((vector_size(16), aligned(8), may_alias));
    two entries = {first, first + stride};
    for (int64_t i = 0; i + 2 <= count; i += 2, entries += 2 * stride)
        *(two *)(table + i) = entries;
    if (count % 2)
        table[count - 1] = entries[0];
}

static void fill_side(struct side *side, const struct run *run, int64_t index, int other)
{
    const bool is_new = side->index < 0;
    side->index = index;
    side->start = max64(index * run->block - run->skew - run->overlap, 0);
    side->start = min64(side->start, run->cells - run->least);
    side->count = min64((index + 1) * run->block - run->skew, run->cells) - side->start;

    const int64_t extent = run->axes.axis[0].extent;
    const int64_t stride = run->axes.axis[0].stride[other];
    /* Along a single axis, one table serves every block. */
    side->other_base = run->axes.rank == 1 ? side->start * stride : 0;
    if (run->axes.rank == 1) {
        if (is_new)
            tabulate(side->other, run->block + run->overlap, 0, stride);
        return;
    }
    struct cursor cursor;
    cursor_start(&cursor, &run->axes, 1, side->start / extent);
    int64_t from = side->start % extent;
    for (int64_t done = 0; done < side->count; from = 0) {
        const int64_t count = min64(extent - from, side->count - done);
        tabulate(side->other + done, count, cursor.offset[other] + from * stride, stride);
        done += count;
        cursor_next(&cursor, &run->axes, 1);
    }
}

static const struct side *side_at(struct side sides[2], const struct side *in_use,
                                  const struct run *run, int64_t index, int other)
{
    if (sides[0].index == index || sides[1].index == index)
        return &sides[sides[1].index == index];
    struct side *const spare = &sides[in_use == &sides[0]];
    fill_side(spare, run, index, other);
    return spare;
}

void walk_start(struct walk *walk, const struct tiling *tiling, int64_t unit, int64_t *tables)
{
    walk->tiling = tiling;
    const int64_t matrix_blocks = tiling->read.blocks * tiling->write.blocks;
    cursor_start(&walk->outer, &tiling->outer, 0, unit / matrix_blocks);
    unit %= matrix_blocks;
    walk->band_start = unit / (tiling->band * tiling->read.blocks) * tiling->band;
    unit -= walk->band_start * tiling->read.blocks;
    const int64_t band = min64(tiling->band, tiling->write.blocks - walk->band_start);
    walk->read_index = unit / band;
    walk->write_index = walk->band_start + unit % band;
    for (int i = 0; i < 2; i++, tables += walk_table_entries(tiling) / 2) {
        walk->reads[i] = (struct side){.index = -1, .other = tables};
        walk->writes[i] = (struct side){.index = -1, .other = tables + tiling->read.block};
    }
}

static void walk_advance(struct walk *walk)
{
    const struct tiling *const tiling = walk->tiling;
    if (++walk->write_index < min64(walk->band_start + tiling->band, tiling->write.blocks))
        return;
    if (++walk->read_index == tiling->read.blocks) {
        walk->read_index = 0;
        walk->band_start += tiling->band;
        if (walk->band_start >= tiling->write.blocks) {
            walk->band_start = 0;
            cursor_next(&walk->outer, &tiling->outer, 0);
        }
    }
    walk->write_index = walk->band_start;
}

struct tile_block walk_next(struct walk *walk, const struct tile_block *previous)
{
    const struct tiling *const tiling = walk->tiling;
    struct tile_block block = {
        .read = side_at(walk->reads, previous->read, &tiling->read, walk->read_index, DST),
        .write = side_at(walk->writes, previous->write, &tiling->write, walk->write_index, SRC),
    };
    block.dst = tiling->outer.data[DST] + walk->outer.offset[DST] + block.read->other_base +
                block.write->start * tiling->write.step;
    block.src = tiling->outer.data[SRC] + walk->outer.offset[SRC] + block.write->other_base +
                block.read->start * tiling->read.step;
    walk_advance(walk);
    return block;
}
