#include "kernels/cpu/arithmetic/compiled.h"
#include "kernels/cpu/kernels.h"

static int64_t short_row_bytes(bool reduces)
{
    return reduces ? PIECE_BYTES : thread_bytes() - 1;
}

static row_kernel *short_row(const struct program *program)
{
    return step_kernels_of(program, settings.isa)->row;
}

const struct shape cpu_shape = {
    .name = "cpu",
    .reaches_host = true,
    .move = cpu_move,
    .move_variants = cpu_move_variants,
    .move_describe = cpu_move_describe,
    .move_batch = cpu_move_batch,
    .skeleton_for = cpu_skeleton_for,
    .map = cpu_map,
    .reduce = cpu_reduce,
    .short_row = short_row,
    .short_row_bytes = short_row_bytes,
    .find_bad_index = cpu_find_bad_index,
    .indexed = cpu_indexed,
};
