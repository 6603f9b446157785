/* Launches the GPU shape of a kernel. Only in offload builds. A launch has this form:
 *
 *     const int threads = gpu_team_size(256);
 *     const struct gpu_grid grid = gpu_launch_grid(device, divide_up(count, threads), threads);
 *     GPU_NEST_SPLIT(nest);
 *     IN_CONSTRUCT;
 *     #pragma omp target teams GPU_GRID(device, grid) is_device_ptr(x)
 *     #pragma omp parallel default(firstprivate)
 *     {
 *         const struct gpu_nest here = GPU_NEST_JOIN(nest);
 *         const struct gpu_thread self = gpu_this_thread();
 *         ...
 *     }
 *
 * - Use only scalars and device pointers from outside: a struct costs an allocation and a transfer.
 * - Use at most 64 of them, or the GPU runtime traps. A nest of three operands is 47.
 * - Threads share no local variable but those of GPU_TEAM_SHARED; kernels/gpu/local.mk says why.
 * - The grid can be smaller than was asked for, down to one thread: loop over it.
 */
#ifndef FERRY_KERNELS_GPU_LAUNCH_H
#define FERRY_KERNELS_GPU_LAUNCH_H

#include "core/settings.h"
#include "kernels/gpu/nest.h"
#include "runtime/loading.h"

#include <omp.h>

enum { GPU_MAX_THREADS = 1024 };

struct gpu_grid {
    int teams;
    int threads;
};

/* The kernel's own choice of threads a team, unless FERRY_GPU_THREADS overrides it. */
static inline int gpu_team_size(int preferred)
{
    return settings.gpu_threads ? (int)settings.gpu_threads : preferred;
}

/* Counts a launch, and returns as much of the wanted grid as the settings and the device allow. */
struct gpu_grid gpu_launch_grid(int device, int64_t teams, int threads);

/* Clang's analyser does not see these clauses read the grid, and would call it unused. */
#ifdef __clang_analyzer__
#define GPU_GRID(number, grid) device(number) firstprivate(grid)
#else
#define GPU_GRID(number, grid) device(number) num_teams((grid).teams) thread_limit((grid).threads)
#endif

INLINE struct gpu_thread gpu_this_thread(void)
{
    return (struct gpu_thread){.team = (uint32_t)omp_get_team_num(),
                               .teams = (uint32_t)omp_get_num_teams(),
                               .thread = (uint32_t)omp_get_thread_num(),
                               .threads = (uint32_t)omp_get_num_threads()};
}

#define GPU_PRAGMA(text) _Pragma(#text)

/* GPU_TEAM_SHARED follows the declaration of a variable in the teams region, and GPU_SHARES is the
   clause that names it on the parallel construct. On the CPU device the allocator would print a
   warning; on a GPU it makes the variable shared, and Clang allows no clause. It must be a struct:
   of a scalar, each thread would get a copy. */
#if GPU_CODE
#define GPU_TEAM_SHARED(name) GPU_PRAGMA(omp allocate(name) allocator(omp_pteam_mem_alloc))
#define GPU_SHARES(name)
#else
#define GPU_TEAM_SHARED(name)
#define GPU_SHARES(name) shared(name)
#endif

/* A GPU faults on an access that is not aligned to its size. This makes the CPU device do so. */
INLINE void *gpu_aligned(const void *address, size_t bytes)
{
    if (!GPU_CODE && (uintptr_t)address % bytes != 0)
        __builtin_trap();
    return (void *)address;
}

/* SPLIT declares a scalar for each field of a struct gpu_nest, given by the name of a pointer to
   it. JOIN rebuilds it in the kernel, where it stays in the constant memory that arguments arrive
   in. The _2 forms leave out the third operand. */
#define GPU_NEST_SPLIT(nest)                                                                       \
    GPU_EACH_AXIS(GPU_AXIS_SPLIT_THIRD, nest)                                                      \
    GPU_NEST_SPLIT_2(nest)
#define GPU_NEST_SPLIT_2(nest)                                                                     \
    GPU_EACH_AXIS(GPU_AXIS_SPLIT, nest)                                                            \
    const int32_t nest##_rank = (nest)->rank, nest##_wide = (nest)->wide
#define GPU_NEST_JOIN(nest)                                                                        \
    ((struct gpu_nest){nest##_rank, nest##_wide, {GPU_EACH_AXIS(GPU_AXIS_JOIN, nest)}})
#define GPU_NEST_JOIN_2(nest)                                                                      \
    ((struct gpu_nest){nest##_rank, nest##_wide, {GPU_EACH_AXIS(GPU_AXIS_JOIN_2, nest)}})

_Static_assert(NEST_MAX_RANK == 9 && NEST_OPERANDS == 3, "these macros spell out every field");
#define GPU_EACH_AXIS(F, n) F(n, 0) F(n, 1) F(n, 2) F(n, 3) F(n, 4) F(n, 5) F(n, 6) F(n, 7) F(n, 8)
#define GPU_AXIS_SPLIT(n, i)                                                                       \
    const uint64_t n##_extent##i = (n)->axis[i].extent, n##_inverse##i = (n)->axis[i].reciprocal;  \
    const int64_t n##_first##i = (n)->axis[i].stride[0], n##_second##i = (n)->axis[i].stride[1];
#define GPU_AXIS_SPLIT_THIRD(n, i) const int64_t n##_third##i = (n)->axis[i].stride[2];
#define GPU_AXIS_JOIN(n, i)                                                                        \
    {n##_extent##i, n##_inverse##i, {n##_first##i, n##_second##i, n##_third##i}},
#define GPU_AXIS_JOIN_2(n, i) {n##_extent##i, n##_inverse##i, {n##_first##i, n##_second##i, 0}},

#endif
