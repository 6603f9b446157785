/* The CPU shapes of moves, in each vector width. Each does units `first` to `end` - 1 of a
 * schedule. */
#ifndef FERRY_KERNELS_CPU_MOVE_KERNELS_H
#define FERRY_KERNELS_CPU_MOVE_KERNELS_H

#include "kernels/cpu/launch.h"
#include "kernels/cpu/move/schedule.h"

typedef void cpu_move_kernel(const struct cpu_schedule *schedule, int64_t first, int64_t end);

cpu_move_kernel ISA_ALL(cpu_move_linear);
cpu_move_kernel ISA_ALL(cpu_move_tiled);

/* A few rows of a matrix, for others than moves. Cell (i, j) goes from src + src_row[j] + i * cell
   to dst + dst_row[i] + j * cell. */
struct strip_move {
    char *dst;
    const char *src;
    const int64_t *dst_row, *src_row;
    int64_t reads, writes, cell; /* the counts of i and of j */
};

typedef void cpu_strip_kernel(const struct strip_move *strip);

cpu_strip_kernel ISA_ALL(cpu_transpose_strip);

/* How a whole block is moved, for explanations. */
typedef const char *cpu_method_name(const struct tiling *tiling);

cpu_method_name ISA_ALL(cpu_tiled_method);

#endif
