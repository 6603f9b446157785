/* Many moves in one launch. The table holds a schedule for each, then where each one's teams end.
 */
#include "kernels/gpu/move/move.h"

#include "kernels/gpu/move/contiguous.h"
#include "kernels/gpu/move/strided.h"
#include "kernels/gpu/move/tiled.h"

size_t gpu_batch_table_bytes(int count)
{
    return (size_t)count * (sizeof(struct gpu_schedule) + sizeof(int64_t));
}

struct gpu_batch gpu_batch_schedule(void *table, const struct move *moves, int count)
{
    struct gpu_schedule *const schedules = table;
    int64_t *const ends = (int64_t *)(schedules + count);
    int64_t teams = 0;
    for (int i = 0; i < count; i++) {
        gpu_schedule_move(&schedules[i], &moves[i], gpu_team_size(GPU_THREADS));
        teams += schedules[i].teams;
        ends[i] = teams;
    }
    return (struct gpu_batch){.count = count, .units = teams};
}

/* The first block whose teams end after `team`. */
INLINE int32_t block_of(const int64_t *ends, int32_t count, int64_t team)
{
    int32_t low = 0;
    for (int32_t high = count - 1; low < high;) {
        const int32_t middle = low + (high - low) / 2;
        if (ends[middle] > team)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

void gpu_batch_launch(int device, const struct gpu_batch *batch, const void *table_on_device,
                      int64_t dst_shift, int64_t src_shift)
{
    const struct gpu_grid grid = gpu_launch_grid(device, batch->units, gpu_team_size(GPU_THREADS));
    const struct gpu_schedule *schedules = table_on_device;
    const int32_t count = batch->count;
    const int64_t teams = batch->units;

    IN_CONSTRUCT;
#pragma omp target teams GPU_GRID(device, grid) is_device_ptr(schedules)
    {
        struct tile tile;
        GPU_TEAM_SHARED(tile)
#pragma omp parallel default(firstprivate) GPU_SHARES(tile)
        {
            const int64_t *const ends = (const int64_t *)(schedules + count);
            const struct gpu_thread real = gpu_this_thread();
            for (int64_t team = real.team; team < teams; team += real.teams) {
                const int32_t block = block_of(ends, count, team);
                const struct gpu_schedule *const schedule = &schedules[block];
                /* The team acts as one of a launch for this block alone. */
                const struct gpu_thread self = {(uint32_t)(team - ends[block] + schedule->teams),
                                                (uint32_t)schedule->teams, real.thread,
                                                real.threads};
                struct gpu_operands operands = schedule->operands;
                operands.dst += (uintptr_t)dst_shift;
                operands.src += (uintptr_t)src_shift;

                if (schedule->kernel == GPU_CONTIGUOUS) {
                    const struct gpu_contiguous run = schedule->contiguous;
                    run_contiguous(&operands, &run, self);
                } else if (schedule->kernel == GPU_TILED) {
                    const struct gpu_tiled tiled = schedule->tiled;
                    run_tiled(&tile, &operands, &tiled, &schedule->nest, self,
                              operands.unit == GPU_WORD);
                } else {
                    const struct gpu_strided strided = schedule->strided;
                    run_strided(&operands, &strided, &schedule->nest, self);
                }
            }
        }
    }
}
