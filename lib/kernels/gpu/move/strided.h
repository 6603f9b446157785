/* The body of the kernel for rows and for single elements. Neighbouring threads take neighbouring
 * units of the destination, across the ends of rows, so short rows waste no threads. */
#ifndef FERRY_KERNELS_GPU_MOVE_STRIDED_H
#define FERRY_KERNELS_GPU_MOVE_STRIDED_H

#include "kernels/gpu/access.h"

enum { MAX_REPEATS = GPU_THREAD_BYTES / 4 };

/* Or the optimiser would keep every multiple of it in registers. */
INLINE int64_t opaque_step(int64_t step)
{
    return (int64_t)((uint64_t)opaque((uint32_t)((uint64_t)step >> 32)) << 32 |
                     opaque((uint32_t)step));
}

INLINE void move_repeats(const struct gpu_operands *operands, const struct gpu_strided *strided,
                         const struct gpu_offsets *at, uint32_t position, int unit)
{
    const word pattern = pattern_at(operands, position * unit);
    word values[MAX_REPEATS] = {{0}};
    bool inside[MAX_REPEATS] = {false};
    const int64_t index_step = opaque_step(strided->index_step);
    const int64_t src_step = opaque_step(strided->src_step);
    int64_t index = at->of[GPU_REPEAT_INDEX];
    uintptr_t from = operands->src + at->of[SRC];
    uintptr_t to = operands->dst + at->of[DST];
    GPU_UNROLL
    for (int k = 0; k < gpu_repeats(unit); k++) {
        inside[k] = k == 0 || index < strided->extent;
        if (inside[k] && operands->src)
            values[k] = load(from, unit);
        index += index_step;
        from += src_step;
    }
    const int64_t dst_step = opaque_step(strided->dst_step);
    GPU_UNROLL
    for (int k = 0; k < gpu_repeats(unit); k++) {
        if (inside[k])
            store(to, unit, values[k] ^ pattern);
        to += dst_step;
    }
}

INLINE void run_strided(const struct gpu_operands *operands, const struct gpu_strided *strided,
                        const struct gpu_nest *nest, struct gpu_thread self)
{
    for (uint64_t position = (uint64_t)self.team * self.threads + self.thread;
         position < strided->positions; position += (uint64_t)self.teams * self.threads) {
        const struct gpu_offsets at = gpu_locate(nest, position);
        if (operands->unit == 16)
            move_repeats(operands, strided, &at, (uint32_t)position, 16);
        else if (operands->unit == 8)
            move_repeats(operands, strided, &at, (uint32_t)position, 8);
        else if (operands->unit == 4)
            move_repeats(operands, strided, &at, (uint32_t)position, 4);
        else if (operands->unit == 2)
            move_repeats(operands, strided, &at, (uint32_t)position, 2);
        else
            move_repeats(operands, strided, &at, (uint32_t)position, 1);
    }
}

#endif
