/* Moves whose two sides are fastest along different axes.

   Memory is quick only in long runs, so a large move goes block by block: while one block is
   transposed out of the cache, the next one's source is prefetched in memory order. Only whole
   lines can be streamed. Where the registers do not make them, a strip of the block is put together
   in a small buffer first. So is one whose rows would push one another out of the cache. */
#include "kernels/cpu/move/kernels.h"
#include "kernels/cpu/move/tile.h"
#include "kernels/cpu/move/walk.h"

/* Short strips alternate reading and writing quickly, which keeps memory busy both ways. */
enum { LEAST_STRIP_BYTES = 4096 };

/* AMD's cores fetch the rows from their caches early enough with no prefetch. */
static int64_t pitch_of(const struct run *run, int other)
{
    return settings.is_amd && run->axes.rank == 1 ? run->axes.axis[0].stride[other] : 0;
}

static struct tile tile_of(const struct tiling *tiling, const struct tile_block *block,
                           const struct mask *mask)
{
    return (struct tile){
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
        .shifts = tiling->shifts,
        .dst_pitch = pitch_of(&tiling->read, DST),
        .src_pitch = pitch_of(&tiling->write, SRC),
        .opens = block->write->index == 0,
        .closes = block->write->index == tiling->write.blocks - 1,
    };
}

static struct prefetcher prefetcher_of(const struct tiling *tiling, const struct tile_block *block)
{
    if (tiling->read.step != tiling->cell)
        return (struct prefetcher){0};
    const int64_t rows = tiling->read.packed ? 1 : block->write->count;
    return (struct prefetcher){
        .src = block->src,
        .row = block->write->other,
        .end_of_rows = block->write->other + rows,
        .row_bytes =
            block->read->count * tiling->cell * (tiling->read.packed ? block->write->count : 1),
        .into_second = settings.spares_first_cache,
    };
}

/* Rows that follow one another in the destination leave as one run. */
static int64_t end_of_run(const struct tiling *tiling, const int64_t *row, int64_t first,
                          int64_t end, int64_t pitch)
{
    int64_t last = tiling->write.packed ? end - 1 : first;
    while (last + 1 < end && row[last + 1] == row[last] + pitch)
        last++;
    return last + 1;
}

INLINE void move_through_buffer(const struct tiling *tiling, const struct tile *whole,
                                bool streaming)
{
    const int64_t pitch = whole->writes * tiling->cell;
    const int64_t lanes = tiling_lanes(tiling);
    const int64_t wanted = streaming ? LEAST_STRIP_BYTES : STRIP_BYTES;
    int64_t height = min64(max64(wanted / pitch / lanes, 1) * lanes, whole->reads);
    /* A few rows are not worth a strip of their own. */
    if (whole->reads < height + lanes && whole->reads * pitch <= STRIP_BYTES)
        height = whole->reads;
    _Alignas(LINE_BYTES) char buffer[height * pitch];
    int64_t buffer_row[height]; // NOLINT(clang-analyzer-core.VLASize): a tile has a row
    for (int64_t i = 0; i < height; i++)
        buffer_row[i] = i * pitch;
    struct tile strip = *whole;
    strip.dst = buffer;
    strip.dst_row = buffer_row;
    strip.reads = height;
    strip.dst_pitch = 0; /* the loops that read the tables also prefetch, which pays here */
    tile_kernel *const kernel = method_for(tiling, height, strip.writes).run;

    for (int64_t done = 0; done < whole->reads; done += height) {
        /* The last strip steps back to be whole, and skips the rows that have left already. */
        const int64_t top = min64(done, whole->reads - height);
        const int64_t *const row = whole->dst_row + top;
        strip.src = whole->src + top * strip.src_step;
        if (!streaming) {
            kernel(&strip);
            for (int64_t i = done - top; i < height; i++)
                move_run(whole->dst + row[i], buffer + i * pitch, pitch, NULL, SOURCE_PLAIN, false,
                         0);
            continue;
        }
        const int64_t rows_ahead = min64(2 * height, whole->reads - top);
        for (int64_t i = done ? height : 0, end = 0; i < rows_ahead; i = end) {
            end = end_of_run(tiling, row, i, i < height ? height : rows_ahead, pitch);
            prefetch_ends(whole->dst + row[i], (end - i) * pitch);
        }
        const struct prefetcher before = *whole->ahead;
        kernel(&strip);
        /* The two phases share the prefetching, so that memory is busy in both. */
        struct prefetcher ahead = *whole->ahead;
        const bool half = ahead.line != before.line;
        for (int64_t i = done - top, end = 0; i < height; i = end) {
            end = end_of_run(tiling, row, i, height, pitch);
            stream_run(whole->dst + row[i], buffer + i * pitch, (end - i) * pitch, NULL,
                       SOURCE_PLAIN, &ahead, half);
        }
        *whole->ahead = ahead;
    }
}

static bool can_stream_directly(const struct tiling *tiling, const struct tile *tile)
{
    if (tiling->cell >= LONG_CELL_BYTES)
        return true;
    if (!tiling->rows_align || bytes_to_line(tile->dst) || tile->writes * tiling->cell % LINE_BYTES)
        return false;
    return tiling->cell % LINE_BYTES == 0 || (SQUARES_CAN_STREAM && tiling->dense &&
                                              tiling_lanes(tiling) * tiling->cell == LINE_BYTES &&
                                              tile->reads >= tiling_lanes(tiling));
}

void ISA_NAME(cpu_transpose_strip)(const struct strip_move *strip)
{
    static const struct mask none;
    const struct tile tile = {strip->dst,   strip->src,    strip->dst_row, strip->src_row,
                              strip->reads, strip->writes, strip->cell,    strip->cell,
                              strip->cell,  &none,         .ahead = NULL};
    square_method(strip->cell, strip->reads, strip->writes).run(&tile);
}

const char *ISA_NAME(cpu_tiled_method)(const struct tiling *tiling)
{
    return method_for(tiling, tiling->read.block, tiling->write.block).name;
}

void ISA_NAME(cpu_move_tiled)(const struct cpu_schedule *schedule, int64_t first, int64_t end)
{
    const struct tiling *const tiling = &schedule->tiling;
    struct mask mask;
    mask_init(&mask, schedule->move);
    struct walk walk;
    int64_t tables[walk_table_entries(tiling)]; /* no larger than needed: stacks can be small */
    walk_start(&walk, tiling, first, tables);

    struct tile_block next = walk_next(&walk, &(struct tile_block){0});
    for (int64_t unit = first; unit < end; unit++) {
        struct tile tile = tile_of(tiling, &next, &mask);
        struct prefetcher ahead = {0};
        if (unit + 1 < end) {
            next = walk_next(&walk, &next);
            ahead = prefetcher_of(tiling, &next);
        }
        tile.ahead = schedule->streaming ? &ahead : NULL;
        tile.streaming = schedule->streaming && can_stream_directly(tiling, &tile);
        if (tile.shifts)
            square_method(tile.cell, tile.reads, tile.writes).run(&tile);
        else if (schedule->streaming && !tile.streaming)
            move_through_buffer(tiling, &tile, true);
        else if (tiling->rows_collide)
            move_through_buffer(tiling, &tile, false);
        else
            method_for(tiling, tile.reads, tile.writes).run(&tile);
        if (schedule->streaming)
            prefetch_lines(&ahead, INT64_MAX);
    }
    if (schedule->streaming)
        finish_streaming();
}
