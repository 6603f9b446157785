#include "kernels/cpu/kernels.h"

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
    .find_bad_index = cpu_find_bad_index,
    .indexed = cpu_indexed,
};
