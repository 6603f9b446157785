/* The part of the GPU scheduler that cuts transposes into tiles. */
#ifndef FERRY_KERNELS_GPU_MOVE_TILING_H
#define FERRY_KERNELS_GPU_MOVE_TILING_H

#include "kernels/gpu/move/schedule.h"

enum gpu_tiling {
    TILING_DEFAULT,
    TILING_SMALL,
    TILING_WIDE,
    TILING_TALL,
    TILING_NONE, /* the strided kernel */
    TILING_UNPACKED,
    TILINGS
};

/* The axis along which source elements are closest, if that is not axis 0 and they are close
   enough to share sectors; otherwise 0. */
int gpu_crossing_axis(const struct move *move);

/* Completes a schedule whose operands are set, or returns false if tiles do not suit the move. */
bool gpu_plan_tiles(struct gpu_schedule *schedule, const struct move *move, enum gpu_tiling tiling);

#endif
