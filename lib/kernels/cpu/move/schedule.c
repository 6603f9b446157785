#include "kernels/cpu/move/schedule.h"

#include "core/arithmetic.h"
#include "core/count.h"
#include "core/settings.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    PAGE_BYTES = 4096,
    SKEWED_RUN_BYTES = 512,    /* a shorter run would gain less than its extra block costs */
    LONG_ROW_BYTES = 32 << 10, /* longer rows are as quick in any order */
    STREAMED_ROW_BYTES = 512,  /* shorter ones are mostly lines in part */
    SHIFTED_RUN_BYTES = 1024,  /* shorter ones are mostly ends, which a buffer can join */
};

/* In bytes: a block's side along the write run, its whole size, and the width of a band. */
struct block_shape {
    int64_t write, area, band;
};

/* What a measured plan can time, after the rule's own choice. */
static const struct block_shape candidates[] = {
    {128, 64 << 10, 4096}, {256, 16 << 10, 4096},   {256, 128 << 10, 1024},
    {512, 64 << 10, 4096}, {1024, 128 << 10, 4096},
};

/* Scattered reads cost more than scattered writes, so blocks are long on the read side, and on the
   write side just long enough: a few lines if they are whole, and more if the ends are not. A band
   is as wide as a page, so that each page of dst is finished while its translation is at hand. */
static struct block_shape rule_for(const struct tiling *tiling, bool streaming, bool whole_lines)
{
    /* Larger blocks than these limits allow would be cut short by MAX_BLOCK_SIDE. */
    const int64_t first = min64(settings.caches.first, 64 << 10);
    if (tiling->rows_collide)
        return (struct block_shape){8L * LINE_BYTES, 16 << 10, PAGE_BYTES};
    if (!streaming)
        return (struct block_shape){16L * LINE_BYTES, first, PAGE_BYTES};
    /* The second cache holds this block and the next, in rows that fill its sets unevenly. */
    const int64_t area = min64(max64(settings.caches.second / 8, first), 128 << 10);
    /* Wide enough to repay the square that overlaps. */
    if (tiling->shifts)
        return (struct block_shape){6L * LINE_BYTES, area / 2, PAGE_BYTES};
    if (tiling->cell > 16)
        return (struct block_shape){(whole_lines ? 8L : 32L) * LINE_BYTES, area / 2,
                                    PAGE_BYTES / 2};
    return (struct block_shape){(whole_lines ? 2L : 6L) * LINE_BYTES, area, PAGE_BYTES};
}

static void take_axis(struct run *run, struct nest *rest, int i)
{
    run->axes.axis[run->axes.rank++] = rest->axis[i];
    run->cells *= rest->axis[i].extent;
    for (rest->rank--; i < rest->rank; i++)
        rest->axis[i] = rest->axis[i + 1];
}

static void start_run(struct run *run, struct nest *rest, int i, int side)
{
    run->axes.rank = 0;
    run->cells = 1;
    run->skew = run->overlap = run->least = 0;
    run->step = rest->axis[i].stride[side];
    take_axis(run, rest, i);
}

static bool extend_run(struct run *run, struct nest *rest, int side)
{
    for (int i = 0; i < rest->rank; i++) {
        if (rest->axis[i].stride[side] == run->cells * run->step) {
            take_axis(run, rest, i);
            return true;
        }
    }
    return false;
}

/* Both runs may want the same axis, so the shorter one chooses first. A write run gains nothing
   from being longer than a page. */
static void extend_runs(struct tiling *tiling)
{
    struct run *const read = &tiling->read;
    struct run *const write = &tiling->write;
    for (bool grew = true; grew;) {
        const bool write_is_short = write->cells * tiling->cell < PAGE_BYTES;
        if (write_is_short && write->cells <= read->cells)
            grew = extend_run(write, &tiling->outer, DST) || extend_run(read, &tiling->outer, SRC);
        else
            grew = extend_run(read, &tiling->outer, SRC) ||
                   (write_is_short && extend_run(write, &tiling->outer, DST));
    }
}

static void sort_by_source(struct nest *nest)
{
    for (int i = 1; i < nest->rank; i++) {
        const struct axis moved = nest->axis[i];
        int at = i;
        for (; at > 0 && abs64(nest->axis[at - 1].stride[SRC]) > abs64(moved.stride[SRC]); at--)
            nest->axis[at] = nest->axis[at - 1];
        nest->axis[at] = moved;
    }
}

/* Blocks of about `wanted` cells, as even as whole multiples of `grain` allow. */
static void cut_run(struct run *run, int64_t wanted, int64_t most, int64_t grain)
{
    wanted = max64(min64(wanted, most), 1);
    int64_t blocks = max64((run->cells + wanted / 2) / wanted, 1);
    if (blocks == 1 && run->cells <= most) {
        run->skew = 0;
        run->block = run->cells;
    } else {
        /* Shared among the same blocks, the skew would widen each of them by a whole grain. */
        if (run->skew)
            blocks = divide_up(run->cells + run->skew, round_up(wanted, grain));
        run->block = min64(round_up(divide_up(run->cells + run->skew, blocks), grain),
                           max64(most / grain * grain, 1));
    }
    run->blocks = divide_up(run->cells + run->skew, run->block);
}

static bool is_packed(const struct run *run, const struct run *other, int side, int64_t cell)
{
    return run->blocks == 1 && run->step == cell && other->axes.rank == 1 &&
           other->axes.axis[0].stride[side] == run->cells * cell;
}

/* AVX-512 joins two vectors at any multiple of four bytes. */
static bool can_shift(const struct tiling *tiling)
{
    const int64_t cell = tiling->cell;
    uint64_t bits = (uintptr_t)tiling->outer.data[DST];
    for (int i = 0; i < tiling->read.axes.rank; i++)
        bits |= (uint64_t)tiling->read.axes.axis[i].stride[DST];
    for (int i = 0; i < tiling->outer.rank; i++)
        bits |= (uint64_t)tiling->outer.axis[i].stride[DST];
    return settings.isa == ISA_AVX512 && tiling->dense && bits % 4 == 0 &&
           (cell == 4 || cell == 8 || cell == 16) && tiling->read.cells >= tiling_lanes(tiling) &&
           tiling->write.cells * cell >= SHIFTED_RUN_BYTES;
}

/* In the cache, a block keeps few long rows of dst open at once. More would push one another out
   where their distance is a power of two, and can lead the prefetcher into another thread's rows.
 */
static int64_t most_rows(const struct tiling *tiling, bool streaming, int64_t grain)
{
    const bool has_long_rows = tiling->write.block * tiling->cell >= 8L * LINE_BYTES;
    if (streaming || !tiling->dense || tiling->cell > 16 || !has_long_rows)
        return MAX_BLOCK_SIDE;
    const bool fills_two_sets =
        !tiling->rows_collide && tiling->read.axes.axis[0].stride[DST] % (PAGE_BYTES / 2) == 0;
    return fills_two_sets ? 2 * grain : max64(32, grain);
}

static void cut_blocks(struct tiling *tiling, int variant, bool streaming)
{
    const int64_t cell = tiling->cell;
    tiling->rows_align = true;
    for (int i = 0; i < tiling->read.axes.rank; i++)
        tiling->rows_align &= tiling->read.axes.axis[i].stride[DST] % LINE_BYTES == 0;

    /* A larger cache has more ways. They hold the rows of two sets, if each store fills its line.
     */
    const bool two_sets_serve = settings.caches.first > 32 << 10 && settings.isa == ISA_AVX512;
    tiling->rows_collide =
        !streaming && tiling->dense && cell <= 16 && tiling->read.cells >= 16 &&
        tiling->read.axes.axis[0].stride[DST] % (two_sets_serve ? PAGE_BYTES : PAGE_BYTES / 2) == 0;

    /* Blocks whose sides are multiples of this many cells start on lines, if the first does. */
    const int64_t grain = LINE_BYTES / min64(cell & -cell, LINE_BYTES);
    const int64_t misalignment = (int64_t)((uintptr_t)tiling->outer.data[DST] % LINE_BYTES);
    const bool can_skew = tiling->rows_align && LINE_BYTES % cell == 0 &&
                          misalignment % cell == 0 && tiling->write.cells * cell > SKEWED_RUN_BYTES;
    tiling->write.skew = can_skew ? misalignment / cell : 0;
    const bool whole_lines = tiling->rows_align && (can_skew || misalignment == 0);

    tiling->shifts = streaming && !whole_lines && can_shift(tiling);
    tiling->write.overlap = tiling->read.least = tiling->shifts ? grain : 0;

    const struct block_shape shape =
        variant ? candidates[variant - 1] : rule_for(tiling, streaming, whole_lines);
    const int64_t area = max64(shape.area / cell, 1);
    /* A short read run leaves room for more columns, but each is another stream to read. */
    const int64_t room = streaming && whole_lines && cell <= 16 ? area / 2 : area;
    const int64_t wanted = max64(divide_up(shape.write, cell), room / tiling->read.cells);
    /* A column of the strip shares the stack with its entries in the walk's two tables. */
    const int64_t column_bytes =
        cell * min64(tiling_lanes(tiling), tiling->read.cells) + 2 * (int64_t)sizeof(int64_t);
    const int64_t fits_buffer = max64(STRIP_BYTES / column_bytes, 1);
    const int64_t most = cell >= LONG_CELL_BYTES ? 1 : min64(fits_buffer, MAX_BLOCK_SIDE);
    cut_run(&tiling->write, wanted, most, (whole_lines || cell <= 16) && grain <= most ? grain : 1);
    cut_run(&tiling->read, area / tiling->write.block,
            variant ? MAX_BLOCK_SIDE : most_rows(tiling, streaming, grain), cell <= 16 ? grain : 1);
    tiling->read.packed = is_packed(&tiling->read, &tiling->write, SRC, cell);
    tiling->write.packed = is_packed(&tiling->write, &tiling->read, DST, cell);
    tiling->band = min64(max64(shape.band / (tiling->write.block * cell), 1), tiling->write.blocks);
}

/* The axis from `first` on along which the source is closest together, broadcasts apart. */
static int source_axis(const struct nest *nest, int first)
{
    int best = first;
    for (int i = first + 1; i < nest->rank; i++) {
        const int64_t stride = abs64(nest->axis[i].stride[SRC]);
        if (stride && stride < abs64(nest->axis[best].stride[SRC]))
            best = i;
    }
    return best;
}

static void schedule_tiles(struct cpu_schedule *schedule, int write_axis, int read_axis)
{
    const struct move *const move = schedule->move;
    struct tiling *const tiling = &schedule->tiling;
    struct nest *const outer = &tiling->outer;
    tiling->cell = move->width * (write_axis ? move->nest.axis[0].extent : 1);

    /* Each run needs only its own side to ascend: the other side's offsets come from a table. */
    outer->data[DST] = move->nest.data[DST];
    outer->data[SRC] = move->nest.data[SRC];
    outer->rank = 0;
    for (int i = write_axis; i < move->nest.rank; i++) {
        struct axis *const axis = &outer->axis[outer->rank++];
        *axis = move->nest.axis[i];
        if (i == read_axis && axis->stride[SRC] < 0)
            nest_reverse_axis(outer, axis);
    }
    start_run(&tiling->read, outer, read_axis - write_axis, SRC);
    start_run(&tiling->write, outer, 0, DST);
    tiling->dense = tiling->read.step == tiling->cell && tiling->write.step == tiling->cell;

    extend_runs(tiling);
    sort_by_source(outer);
    schedule->streaming &= tiling->write.step == tiling->cell || tiling->cell >= LONG_CELL_BYTES;
    cut_blocks(tiling, move->variant, schedule->streaming);
    schedule->path = PATH_TILED;
    schedule->units = tiling->read.blocks * tiling->write.blocks * nest_count(outer);
}

void cpu_schedule_move(struct cpu_schedule *schedule, const struct move *move, bool exceeds_cache)
{
    const struct nest *const nest = &move->nest;
    const bool has_rows = move_has_rows(move);
    const int64_t row_bytes = nest->axis[0].extent * move->width;
    schedule->move = move;
    /* In place, each line has just been read, so streaming would save nothing. */
    schedule->streaming = exceeds_cache && nest->data[DST] != nest->data[SRC];

    const int write_axis = has_rows ? 1 : 0;
    if (nest->rank > write_axis + 1 && !(has_rows && row_bytes >= LONG_ROW_BYTES)) {
        const int read_axis = source_axis(nest, write_axis);
        if (read_axis != write_axis) {
            schedule_tiles(schedule, write_axis, read_axis);
            return;
        }
    }
    schedule->path = !has_rows ? PATH_ELEMENTS : nest->rank > 1 ? PATH_ROWS : PATH_CONTIGUOUS;
    schedule->streaming &= has_rows && row_bytes >= STREAMED_ROW_BYTES;
    schedule->units = nest_count(nest);
}

int cpu_schedule_variants(const struct cpu_schedule *schedule)
{
    return schedule->path == PATH_TILED ? 1 + (int)COUNT_OF(candidates) : 1;
}

void cpu_schedule_describe(const struct cpu_schedule *schedule, char *text, size_t capacity)
{
    static const char *const names[] = {"contiguous", "rows", "elements", "tiled"};
    const struct move *const move = schedule->move;
    const struct tiling *const tiling = &schedule->tiling;
    char detail[160];
    if (schedule->path == PATH_TILED)
        (void)snprintf(detail, sizeof detail,
                       "%" PRId64 " blocks of %" PRId64 " x %" PRId64 " cells of %" PRId64
                       " bytes, from runs of %" PRId64 " to runs of %" PRId64 "%s",
                       schedule->units, tiling->read.block, tiling->write.block, tiling->cell,
                       tiling->read.cells, tiling->write.cells, tiling->dense ? "" : ", with gaps");
    else
        (void)snprintf(detail, sizeof detail, "%" PRId64 " x %" PRId64, move->nest.axis[0].extent,
                       schedule->units / move->nest.axis[0].extent);
    (void)snprintf(text, capacity, "%s, width %d: %s%s", names[schedule->path], move->width, detail,
                   !schedule->streaming                             ? ""
                   : schedule->path == PATH_TILED && tiling->shifts ? ", streaming shifted rows"
                                                                    : ", streaming");
}
