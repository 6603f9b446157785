#include "kernels/gpu/move/schedule.h"

#include "core/arithmetic.h"
#include "kernels/gpu/move/tiling.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    LINE_BYTES = 128,
    WARP = 32,
    PAGE_RUN_BYTES = 2048, /* a run of this length uses a DRAM page well */
};

/* Stores start on a cache line. A source that is out of step with them is read as the two aligned
   words around each one, so the head and the tail grow to keep those inside it. */
static void schedule_contiguous(struct gpu_schedule *schedule, const struct move *move)
{
    struct gpu_operands *const operands = &schedule->operands;
    const int64_t bytes = move_bytes(move);
    const bool shifted = operands->src && (operands->src - operands->dst) % GPU_WORD != 0;
    int64_t head = (int64_t)(-operands->dst % LINE_BYTES);
    if (shifted && head < GPU_WORD)
        head += LINE_BYTES;
    head = min64(head, bytes);
    const int64_t words = max64(0, (bytes - head) / GPU_WORD - shifted);

    const uint64_t twice[] = {move->pattern[0], move->pattern[1], move->pattern[0],
                              move->pattern[1]};
    const char *const turned = (const char *)twice + head % GPU_WORD;
    memcpy(&operands->pattern_low, turned, sizeof(uint64_t));
    memcpy(&operands->pattern_high, turned + sizeof(uint64_t), sizeof(uint64_t));
    operands->dst += (uintptr_t)head;
    operands->src += operands->src ? (uintptr_t)head : 0;
    operands->unit = GPU_WORD;

    schedule->kernel = GPU_CONTIGUOUS;
    schedule->contiguous = (struct gpu_contiguous){
        .words = words, .head = (int32_t)head, .tail = (int32_t)(bytes - head - words * GPU_WORD)};
    schedule->teams =
        max64(1, divide_up(words * GPU_WORD, (int64_t)schedule->threads * GPU_THREAD_BYTES));
}

/* Recounts each row, or each element, in the widest units that are aligned everywhere. */
static int32_t split_into_units(struct nest *units, const struct move *move)
{
    const struct nest *const nest = &move->nest;
    const int first_outer = move_has_rows(move);
    const int64_t run = first_outer ? nest->axis[0].extent * move->width : move->width;
    uint64_t bits = (uint64_t)run | (uintptr_t)nest->data[DST] | (uintptr_t)nest->data[SRC];
    for (int i = first_outer; i < nest->rank; i++)
        bits |= (uint64_t)(nest->axis[i].stride[DST] | nest->axis[i].stride[SRC]);
    const int32_t unit = gpu_unit_of(bits);

    units->rank = 0;
    if (run > unit || first_outer >= nest->rank)
        units->axis[units->rank++] =
            (struct axis){run / unit, {unit, move_is_fill(move) ? 0 : unit}};
    for (int i = first_outer; i < nest->rank; i++) {
        const struct axis *const axis = &nest->axis[i];
        units->axis[units->rank++] =
            (struct axis){axis->extent, {axis->stride[DST], axis->stride[SRC]}};
    }
    return unit;
}

/* Once the leading axes give long writes, the others follow the source. Teams that run together
   then read neighbouring rows, too. Returns how many axes lead. */
static int order_for_locality(struct nest *units, int unit)
{
    int leading = 0;
    for (int64_t run = unit; leading < units->rank && run < PAGE_RUN_BYTES; leading++)
        run *= units->axis[leading].extent;
    for (int i = leading + 1; i < units->rank; i++) {
        const struct axis axis = units->axis[i];
        int j = i;
        for (; j > leading && abs64(units->axis[j - 1].stride[SRC]) > abs64(axis.stride[SRC]); j--)
            units->axis[j] = units->axis[j - 1];
        units->axis[j] = axis;
    }
    return leading;
}

/* The axis along which each thread moves several units. */
static int choose_repeat_axis(const struct nest *units, int leading, int repeats, bool crossing)
{
    /* In a transpose with a short side, one thread reads all of that side's sectors. */
    if (crossing && leading < units->rank && units->axis[leading].extent <= repeats &&
        abs64(units->axis[leading].stride[SRC]) < abs64(units->axis[leading - 1].stride[SRC]))
        return leading;
    int longest = units->rank - 1;
    for (int i = units->rank - 1; i > 0; i--) {
        if (units->axis[i].extent >= repeats)
            return i;
        if (units->axis[i].extent > units->axis[longest].extent)
            longest = i;
    }
    return units->axis[0].extent >= (int64_t)repeats * WARP ? 0 : longest;
}

static void schedule_strided(struct gpu_schedule *schedule, const struct move *move)
{
    struct nest units;
    const int32_t unit = split_into_units(&units, move);
    const int repeats = gpu_repeats(unit);
    const int leading = order_for_locality(&units, unit);
    const int repeated = choose_repeat_axis(&units, leading, repeats, gpu_crossing_axis(move) != 0);

    struct axis *const axis = &units.axis[repeated];
    const int64_t extent = axis->extent;
    /* Whole warps along axis 0, which also keeps a thread's units at one place in the pattern. */
    axis->extent = min64(extent, round_up(divide_up(extent, repeats), repeated == 0 ? WARP : 1));
    axis->stride[GPU_REPEAT_INDEX] = 1;

    schedule->kernel = move_has_rows(move) ? GPU_ROWS : GPU_ELEMENTS;
    schedule->operands.unit = unit;
    schedule->strided = (struct gpu_strided){.positions = (uint64_t)nest_count(&units),
                                             .dst_step = axis->extent * axis->stride[DST],
                                             .src_step = axis->extent * axis->stride[SRC],
                                             .index_step = axis->extent,
                                             .extent = extent};
    schedule->nest = gpu_nest_of(&units);
    schedule->teams = divide_up((int64_t)schedule->strided.positions, schedule->threads);
}

void gpu_schedule_move(struct gpu_schedule *schedule, const struct move *move, int threads)
{
    *schedule = (struct gpu_schedule){.threads = threads,
                                      .operands = {.dst = (uintptr_t)move->nest.data[DST],
                                                   .src = (uintptr_t)move->nest.data[SRC],
                                                   .pattern_low = move->pattern[0],
                                                   .pattern_high = move->pattern[1]}};
    if (!gpu_plan_tiles(schedule, move, (enum gpu_tiling)move->variant)) {
        schedule->threads = threads ? threads : GPU_THREADS;
        if (move->nest.rank == 1 && (move_has_rows(move) || move->nest.axis[0].extent == 1))
            schedule_contiguous(schedule, move);
        else
            schedule_strided(schedule, move);
    }
    schedule->teams = min64(schedule->teams, INT32_MAX);
}

int gpu_schedule_variants(const struct move *move)
{
    struct gpu_schedule schedule = {0};
    if (!gpu_plan_tiles(&schedule, move, TILING_DEFAULT))
        return 1;
    return schedule.tiled.pack > 1 ? TILINGS : TILING_UNPACKED;
}

void gpu_schedule_describe(const struct gpu_schedule *schedule, char *text, size_t capacity)
{
    static const char *const names[] = {"contiguous", "rows", "elements", "tiled"};
    char detail[96];
    if (schedule->kernel == GPU_CONTIGUOUS)
        (void)snprintf(detail, sizeof detail, "%d single bytes at the ends%s",
                       schedule->contiguous.head + schedule->contiguous.tail,
                       schedule->operands.src % GPU_WORD && schedule->contiguous.words ? ", shifted"
                                                                                       : "");
    else if (schedule->kernel == GPU_TILED)
        (void)snprintf(detail, sizeof detail, "tiles of %d x %d elements, %d-bit indices",
                       (int)schedule->tiled.tile_columns * schedule->tiled.pack,
                       (int)schedule->tiled.tile_rows * schedule->tiled.pack,
                       schedule->nest.wide ? 64 : 32);
    else
        (void)snprintf(detail, sizeof detail, "%d-bit indices", schedule->nest.wide ? 64 : 32);
    (void)snprintf(text, capacity,
                   "%s, GPU shape: %d-byte accesses, %s, %" PRId64 " teams of %d threads",
                   names[schedule->kernel], schedule->operands.unit, detail, schedule->teams,
                   schedule->threads);
}
