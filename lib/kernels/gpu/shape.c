#include "kernels/gpu/arithmetic/arithmetic.h"
#include "kernels/gpu/move/move.h"
#include "kernels/gpu/move/schedule.h"

static void move_batch(int device, const struct move_batch *batch)
{
    gpu_batch_launch(device, &(struct gpu_batch){batch->count, batch->units}, batch->table,
                     batch->shift[DST], batch->shift[SRC]);
}

static int64_t fill_table(void *table, const struct move *moves, int count)
{
    return gpu_batch_schedule(table, moves, count).units;
}

const struct shape gpu_shape = {
    .name = "gpu",
    .move = gpu_move,
    .move_variants = gpu_move_variants,
    .move_describe = gpu_move_describe,
    .move_batch = move_batch,
    .table_bytes = gpu_batch_table_bytes,
    .fill_table = fill_table,
    .skeleton_for = gpu_skeleton_for,
    .map = gpu_map,
    .reduce = gpu_reduce,
    .find_bad_index = gpu_find_bad_index,
    .indexed = gpu_indexed,
};
