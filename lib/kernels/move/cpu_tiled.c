/* Moves whose two sides are fastest along different axes.

   Memory is quick only in long runs, so neither side is visited in the other's order. The next
   block's source is prefetched run by run. This block is transposed, a strip at a time, into a
   buffer in the first-level cache, and leaves that run by run in whole lines. */
#include "kernels/move/cpu_kernels.h"
#include "kernels/move/cpu_patch.h"

/* One side of a block: `count` cells of a run, and where each lies in the other array. */
struct side {
    int64_t index; /* of the block along the run, or -1 */
    int64_t start, count;
    int64_t other[MAX_BLOCK_SIDE];
};

struct block {
    char *dst;
    const char *src;
    const struct side *read, *write;
};

/* Each run keeps two sides: this block's and the next one's. */
struct walk {
    const struct tiling *tiling;
    int64_t read_index, write_index;
    struct cursor outer;
    struct side reads[2], writes[2];
};

static void fill_side(struct side *side, const struct run *run, int64_t index, int other)
{
    side->index = index;
    side->start = max64(index * run->block - run->skew, 0);
    side->count = min64((index + 1) * run->block - run->skew, run->cells) - side->start;

    const int64_t extent = run->axes.axis[0].extent;
    const int64_t stride = run->axes.axis[0].stride[other];
    struct cursor cursor;
    cursor_start(&cursor, &run->axes, 1, side->start / extent);
    int64_t from = side->start % extent;
    for (int64_t done = 0; done < side->count; from = 0) {
        const int64_t count = min64(extent - from, side->count - done);
        int64_t offset = cursor.offset[other] + from * stride;
        for (int64_t i = 0; i < count; i++, offset += stride)
            side->other[done + i] = offset;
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

static void walk_start(struct walk *walk, const struct tiling *tiling, int64_t unit)
{
    walk->tiling = tiling;
    walk->read_index = unit % tiling->read.blocks;
    unit /= tiling->read.blocks;
    walk->write_index = unit % tiling->write.blocks;
    cursor_start(&walk->outer, &tiling->outer, 0, unit / tiling->write.blocks);
    for (int i = 0; i < 2; i++)
        walk->reads[i].index = walk->writes[i].index = -1;
}

/* The previous block stays valid. */
static struct block walk_next(struct walk *walk, const struct block *previous)
{
    const struct tiling *const tiling = walk->tiling;
    struct block block = {
        .read = side_at(walk->reads, previous->read, &tiling->read, walk->read_index, DST),
        .write = side_at(walk->writes, previous->write, &tiling->write, walk->write_index, SRC),
    };
    block.dst =
        tiling->outer.data[DST] + walk->outer.offset[DST] + block.write->start * tiling->write.step;
    block.src =
        tiling->outer.data[SRC] + walk->outer.offset[SRC] + block.read->start * tiling->read.step;
    if (++walk->read_index == tiling->read.blocks) {
        walk->read_index = 0;
        if (++walk->write_index == tiling->write.blocks) {
            walk->write_index = 0;
            cursor_next(&walk->outer, &tiling->outer, 0);
        }
    }
    return block;
}

static struct patch patch_of(const struct tiling *tiling, const struct block *block,
                             const struct mask *mask)
{
    return (struct patch){
        .dst = block->dst,
        .src = block->src,
        .dst_row = block->read->other,
        .src_row = block->write->other,
        .reads = block->read->count,
        .writes = block->write->count,
        .dst_step = tiling->write.step,
        .src_step = tiling->read.step,
        .cell = tiling->cell,
        .mask = mask,
    };
}

/* Goes through a block's source, a few lines at a time. */
struct prefetcher {
    const char *src;
    const int64_t *row, *end_of_rows;
    int64_t row_bytes;
    uintptr_t line, end_of_row;
};

KERNEL_INLINE void prefetch_lines(struct prefetcher *ahead, int64_t lines)
{
    for (; lines > 0; lines--) {
        if (ahead->line >= ahead->end_of_row) {
            if (ahead->row == ahead->end_of_rows)
                return;
            const uintptr_t start = (uintptr_t)(ahead->src + *ahead->row++);
            ahead->line = start / LINE_BYTES * LINE_BYTES;
            ahead->end_of_row = start + (uintptr_t)ahead->row_bytes;
        }
        __builtin_prefetch((const void *)ahead->line, 0, 2);
        ahead->line += LINE_BYTES;
    }
}

static struct prefetcher prefetcher_of(const struct tiling *tiling, const struct block *block)
{
    if (!block || tiling->read.step != tiling->cell)
        return (struct prefetcher){0};
    return (struct prefetcher){
        .src = block->src,
        .row = block->write->other,
        .end_of_rows = block->write->other + block->write->count,
        .row_bytes = block->read->count * tiling->cell,
    };
}

enum { BURST_BYTES = 512 };

KERNEL_INLINE void stream_out(char *dst, const char *buffer, int64_t bytes,
                              struct prefetcher *ahead)
{
    for (int64_t at = 0; at < bytes;) {
        const int64_t burst = min64(bytes_to_line(dst + at) + BURST_BYTES, bytes - at);
        prefetch_lines(ahead, burst / LINE_BYTES + 1);
        move_run(dst + at, buffer + at, burst, NULL, SOURCE_PLAIN, true);
        at += burst;
    }
}

static void stream_block(const struct tiling *tiling, const struct block *block,
                         const struct block *next, const struct mask *mask)
{
    _Alignas(LINE_BYTES) char buffer[STRIP_BYTES];
    int64_t buffer_row[MAX_BLOCK_SIDE];
    struct prefetcher ahead = prefetcher_of(tiling, next);
    struct patch strip = patch_of(tiling, block, mask);
    const int64_t reads = strip.reads;
    const int64_t pitch = strip.writes * tiling->cell;
    const int64_t lanes = tiling->cell <= 16 ? min64(LINE_BYTES / tiling->cell, MAX_LANES) : 1;
    const int64_t height =
        min64(max64(4096 / pitch / lanes, 1) * lanes, min64(reads, STRIP_BYTES / pitch));
    for (int64_t i = 0; i < height; i++)
        buffer_row[i] = i * pitch;
    strip.dst = buffer;
    strip.dst_row = buffer_row;
    strip.reads = height;
    patch_kernel *const kernel = patch_kernel_for(tiling, height, strip.writes);

    for (int64_t done = 0; done < reads; done += height) {
        /* The last strip steps back to be whole, and skips the rows that have left already. */
        const int64_t top = min64(done, reads - height);
        const int64_t *const dst_row = block->read->other + top;
        /* Lines that a run only partly covers must be read before they are written. */
        for (int64_t i = done - top; i < height; i++) {
            const char *const start = block->dst + dst_row[i];
            if (bytes_to_line(start) && (i == 0 || dst_row[i] != dst_row[i - 1] + pitch))
                __builtin_prefetch(start, 1);
            if (bytes_to_line(start + pitch) &&
                (i + 1 == height || dst_row[i + 1] != dst_row[i] + pitch))
                __builtin_prefetch(start + pitch, 1);
        }
        strip.src = block->src + top * strip.src_step;
        kernel(&strip);
        for (int64_t i = done - top, end = 0; i < height; i = end) {
            for (end = i + 1; end < height && dst_row[end] == dst_row[end - 1] + pitch;)
                end++;
            stream_out(block->dst + dst_row[i], buffer + i * pitch, (end - i) * pitch, &ahead);
        }
    }
    prefetch_lines(&ahead, INT64_MAX);
}

void ISA_NAME(cpu_move_tiled)(const struct cpu_plan *plan, int64_t first, int64_t end)
{
    const struct tiling *const tiling = &plan->tiling;
    struct mask mask;
    mask_init(&mask, plan->move);
    struct walk walk;
    walk_start(&walk, tiling, first);

    struct block next = walk_next(&walk, &(struct block){0});
    for (int64_t unit = first; unit < end; unit++) {
        const struct block block = next;
        const bool more = unit + 1 < end;
        if (more)
            next = walk_next(&walk, &block);
        if (plan->streaming) {
            stream_block(tiling, &block, more ? &next : NULL, &mask);
        } else {
            const struct patch patch = patch_of(tiling, &block, &mask);
            patch_kernel_for(tiling, patch.reads, patch.writes)(&patch);
        }
    }
    if (plan->streaming)
        finish_streaming();
}
