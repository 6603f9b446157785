/* A loop nest as GPU kernels index it: by position, with divisions done as multiplications. */
#ifndef FERRY_KERNELS_GPU_NEST_H
#define FERRY_KERNELS_GPU_NEST_H

#include "core/inline.h"
#include "kernels/gpu_code.h"
#include "layout/nest.h"

#include <stdbool.h>

/* Before a loop over a local array, which stays in registers only under constant indices. */
#if GPU_CODE
#define GPU_UNROLL _Pragma("unroll")
#else
#define GPU_UNROLL
#endif

/* Before a loop that would gain only registers from being unrolled. */
#define GPU_ROLLED _Pragma("nounroll")

/* A thread's place in its launch. */
struct gpu_thread {
    uint32_t team, teams;
    uint32_t thread, threads; /* in its team */
};

/* Of a divisor of at least 1. It serves dividends of both widths. */
static inline uint64_t gpu_reciprocal(uint64_t divisor)
{
    return UINT64_MAX / divisor;
}

/* Both give the exact quotient of any dividend: the estimate is right or one too small. */
INLINE uint32_t gpu_divide32(uint32_t n, uint32_t divisor, uint64_t reciprocal)
{
    const uint32_t estimate = (uint32_t)((uint64_t)n * (uint32_t)(reciprocal >> 32) >> 32);
    return estimate + (n - estimate * divisor >= divisor);
}

INLINE uint64_t gpu_divide64(uint64_t n, uint64_t divisor, uint64_t reciprocal)
{
    const uint64_t estimate = (uint64_t)((unsigned __int128)n * reciprocal >> 64);
    return estimate + (n - estimate * divisor >= divisor);
}

struct gpu_axis {
    uint64_t extent;
    uint64_t reciprocal;
    int64_t stride[NEST_OPERANDS];
};

/* Position p has index p % extent on axis 0, and so on outwards. Unused axes are all zero. */
struct gpu_nest {
    int32_t rank;
    int32_t wide; /* whether positions need more than 32 bits */
    struct gpu_axis axis[NEST_MAX_RANK];
};

static inline struct gpu_nest gpu_nest_of(const struct nest *nest)
{
    struct gpu_nest result = {.rank = nest->rank};
    uint64_t count = 1;
    for (int i = 0; i < nest->rank; i++) {
        struct gpu_axis *const axis = &result.axis[i];
        axis->extent = (uint64_t)nest->axis[i].extent;
        axis->reciprocal = gpu_reciprocal(axis->extent);
        for (int k = 0; k < NEST_OPERANDS; k++)
            axis->stride[k] = nest->axis[i].stride[k];
        count *= axis->extent;
    }
    result.wide = count > UINT32_MAX;
    return result;
}

/* In bytes, from the start of each operand. */
struct gpu_offsets {
    int64_t of[NEST_OPERANDS];
};

INLINE struct gpu_offsets gpu_locate_as(const struct gpu_nest *nest, uint64_t position, bool wide)
{
    struct gpu_offsets offsets = {{0}};
    bool done = false; /* in place of a break, which can keep the loop from being unrolled */
    GPU_UNROLL
    for (int i = 0; i < NEST_MAX_RANK; i++) {
        if (done)
            continue;
        const struct gpu_axis *const axis = &nest->axis[i];
        done = i + 1 == nest->rank;
        const uint64_t rest =
            wide ? gpu_divide64(position, axis->extent, axis->reciprocal)
                 : gpu_divide32((uint32_t)position, (uint32_t)axis->extent, axis->reciprocal);
        const uint64_t index = position - rest * axis->extent;
        GPU_UNROLL
        for (int k = 0; k < NEST_OPERANDS; k++)
            offsets.of[k] += (int64_t)(wide ? index : (uint32_t)index) * axis->stride[k];
        position = rest;
    }
    return offsets;
}

/* Of a position in the nest. About ten instructions an axis: call it for several elements. */
INLINE struct gpu_offsets gpu_locate(const struct gpu_nest *nest, uint64_t position)
{
    return nest->wide ? gpu_locate_as(nest, position, true) : gpu_locate_as(nest, position, false);
}

#endif
