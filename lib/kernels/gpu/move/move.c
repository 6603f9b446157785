#include "kernels/gpu/move/move.h"

#include "kernels/gpu/move/contiguous.h"
#include "kernels/gpu/move/strided.h"
#include "kernels/gpu/move/tiled.h"

/* A schedule travels as scalars; gpu/launch.h says why. */
#define OPERANDS_SPLIT(operands)                                                                   \
    const uintptr_t dst = (operands).dst, src = (operands).src;                                    \
    const uint64_t pattern_low = (operands).pattern_low, pattern_high = (operands).pattern_high;   \
    const int32_t unit = (operands).unit
#define OPERANDS_JOIN ((struct gpu_operands){dst, src, pattern_low, pattern_high, unit})

static void move_contiguous(int device, const struct gpu_schedule *schedule)
{
    const struct gpu_grid grid = gpu_launch_grid(device, schedule->teams, schedule->threads);
    OPERANDS_SPLIT(schedule->operands);
    const int64_t words = schedule->contiguous.words;
    const int32_t head = schedule->contiguous.head, tail = schedule->contiguous.tail;

    IN_CONSTRUCT;
#pragma omp target teams GPU_GRID(device, grid)
#pragma omp parallel default(firstprivate)
    {
        const struct gpu_operands operands = OPERANDS_JOIN;
        const struct gpu_contiguous run = {words, head, tail};
        run_contiguous(&operands, &run, gpu_this_thread());
    }
}

static void move_strided(int device, const struct gpu_schedule *schedule)
{
    const struct gpu_grid grid = gpu_launch_grid(device, schedule->teams, schedule->threads);
    const struct gpu_nest *const nest = &schedule->nest;
    OPERANDS_SPLIT(schedule->operands);
    GPU_NEST_SPLIT(nest);
    const uint64_t positions = schedule->strided.positions;
    const int64_t dst_step = schedule->strided.dst_step, src_step = schedule->strided.src_step;
    const int64_t index_step = schedule->strided.index_step, extent = schedule->strided.extent;

    IN_CONSTRUCT;
#pragma omp target teams GPU_GRID(device, grid)
#pragma omp parallel default(firstprivate)
    {
        const struct gpu_operands operands = OPERANDS_JOIN;
        const struct gpu_nest here = GPU_NEST_JOIN(nest);
        const struct gpu_strided strided = {positions, dst_step, src_step, index_step, extent};
        run_strided(&operands, &strided, &here, gpu_this_thread());
    }
}

#define LAUNCH_TILED move_tiled_words
#define WORDS        true
#include "kernels/gpu/move/tiled.inc"

#define LAUNCH_TILED move_tiled_narrow
#define WORDS        false
#include "kernels/gpu/move/tiled.inc" /* NOLINT(readability-duplicate-include) */

void gpu_move(int device, const struct move *move)
{
    struct gpu_schedule schedule;
    gpu_schedule_move(&schedule, move, gpu_team_size(0));
    if (schedule.kernel == GPU_CONTIGUOUS)
        move_contiguous(device, &schedule);
    else if (schedule.kernel != GPU_TILED)
        move_strided(device, &schedule);
    else if (schedule.operands.unit == GPU_WORD)
        move_tiled_words(device, &schedule);
    else
        move_tiled_narrow(device, &schedule);
}

int gpu_move_variants(const struct move *move)
{
    return gpu_schedule_variants(move);
}

void gpu_move_describe(const struct move *move, char *text, size_t capacity)
{
    struct gpu_schedule schedule;
    gpu_schedule_move(&schedule, move, gpu_team_size(0));
    gpu_schedule_describe(&schedule, text, capacity);
}
