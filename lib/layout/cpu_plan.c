#include "layout/cpu_plan.h"

#include "core/arithmetic.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define TUNE(name, value)                                                                          \
    ({                                                                                             \
        static int64_t v = -1;                                                                     \
        if (v < 0)                                                                                 \
            v = getenv(name) ? atoll(getenv(name)) : (value);                                      \
        v;                                                                                         \
    })

enum {
    LONG_ROW_BYTES = 1024,
    STREAMED_ROW_BYTES = 512,
};

/* A block's sides in bytes. The first is the rule; a plan can time the others. */
static const struct block_shape {
    int64_t read, write;
} shapes[] = {{1024, 512}, {512, 1024}, {2048, 256}, {4096, 128}, {256, 256}, {1024, 1024}};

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
    run->skew = 0;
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

/* Both runs may want the same axis, so the one further from its block's side chooses first. */
static void extend_runs(struct tiling *tiling, struct block_shape shape)
{
    struct run *const read = &tiling->read;
    struct run *const write = &tiling->write;
    for (bool grew = true; grew;) {
        const bool write_is_short = write->cells * tiling->cell < TUNE("T_WMIN", 2) * shape.write;
        if (write_is_short &&
            write->cells * shape.read <= read->cells * shape.write * TUNE("T_BIAS", 2))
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
        run->block = min64(round_up(divide_up(run->cells + run->skew, blocks), grain),
                           max64(most / grain * grain, 1));
    }
    run->blocks = divide_up(run->cells + run->skew, run->block);
}

static void cut_blocks(struct tiling *tiling, struct block_shape shape, bool streaming)
{
    const int64_t cell = tiling->cell;
    const int64_t grain = LINE_BYTES / min64(cell & -cell, LINE_BYTES);
    const int64_t lanes = cell <= 16 ? min64(grain, MAX_LANES) : 1;
    const int64_t area =
        cell <= 16 ? shape.read * shape.write / 4 / cell : TUNE("T_AREA", 65536) / cell;
    const int64_t misalignment = (int64_t)((uintptr_t)tiling->outer.data[DST] % LINE_BYTES);
    if (streaming && LINE_BYTES % cell == 0)
        tiling->write.skew = misalignment / cell;

    const int64_t write_bytes = cell <= 16 ? shape.write : TUNE("T_ROWW", 4) * shape.write;
    const int64_t wanted = max64(write_bytes / cell, area / tiling->read.cells);
    cut_run(&tiling->write, wanted, min64(STRIP_BYTES / cell / lanes, MAX_BLOCK_SIDE), grain);
    cut_run(&tiling->read, area / tiling->write.block, MAX_BLOCK_SIDE, cell <= 16 ? grain : 1);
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

static void plan_tiles(struct cpu_plan *plan, int write_axis, int read_axis)
{
    const struct move *const move = plan->move;
    struct tiling *const tiling = &plan->tiling;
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

    struct block_shape shape = shapes[move->variant];
    shape.read = TUNE("T_READ", 0) ?: shape.read;
    shape.write = TUNE("T_WRITE", 0) ?: shape.write;
    extend_runs(tiling, shape);
    sort_by_source(outer);
    plan->streaming &= tiling->write.step == tiling->cell;
    cut_blocks(tiling, shape, plan->streaming);
    plan->path = PATH_TILED;
    plan->units = tiling->read.blocks * tiling->write.blocks * nest_count(outer);
}

void cpu_plan_move(struct cpu_plan *plan, const struct move *move, bool exceeds_cache)
{
    const struct nest *const nest = &move->nest;
    const bool has_rows = move_has_rows(move);
    const int64_t row_bytes = nest->axis[0].extent * move->width;
    plan->move = move;
    /* In place, each line has just been read, so streaming would save nothing. */
    plan->streaming = exceeds_cache && nest->data[DST] != nest->data[SRC];

    const int write_axis = has_rows ? 1 : 0;
    if (nest->rank > write_axis + 1 && !(has_rows && row_bytes >= TUNE("T_LONG", LONG_ROW_BYTES))) {
        const int read_axis = source_axis(nest, write_axis);
        if (read_axis != write_axis) {
            plan_tiles(plan, write_axis, read_axis);
            return;
        }
    }
    plan->path = !has_rows ? PATH_ELEMENTS : nest->rank > 1 ? PATH_ROWS : PATH_CONTIGUOUS;
    plan->streaming &= has_rows && row_bytes >= STREAMED_ROW_BYTES;
    plan->units = nest_count(nest);
}

int cpu_plan_variants(const struct cpu_plan *plan)
{
    return plan->path == PATH_TILED ? (int)(sizeof shapes / sizeof *shapes) : 1;
}

void cpu_plan_describe(const struct cpu_plan *plan, char *text, size_t capacity)
{
    static const char *const names[] = {"contiguous", "rows", "elements", "tiled"};
    const struct move *const move = plan->move;
    const struct tiling *const tiling = &plan->tiling;
    char detail[160];
    if (plan->path == PATH_TILED)
        (void)snprintf(detail, sizeof detail,
                       "%" PRId64 " blocks of %" PRId64 " x %" PRId64 " cells of %" PRId64
                       " bytes, from runs of %" PRId64 " to runs of %" PRId64 "%s",
                       plan->units, tiling->read.block, tiling->write.block, tiling->cell,
                       tiling->read.cells, tiling->write.cells, tiling->dense ? "" : ", with gaps");
    else
        (void)snprintf(detail, sizeof detail, "%" PRId64 " x %" PRId64, move->nest.axis[0].extent,
                       plan->units / move->nest.axis[0].extent);
    (void)snprintf(text, capacity, "%s, width %d: %s%s", names[plan->path], move->width, detail,
                   plan->streaming ? ", streaming" : "");
}
