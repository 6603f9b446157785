/* The memory accesses of the GPU's move kernels. `unit` is always a constant after inlining. */
#ifndef FERRY_KERNELS_GPU_ACCESS_H
#define FERRY_KERNELS_GPU_ACCESS_H

#include "kernels/gpu/launch.h"
#include "kernels/gpu/move/schedule.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a narrow unit is the low end of a word");

/* A unit of any width, in registers. */
typedef uint32_t word __attribute__((vector_size(GPU_WORD), may_alias));
typedef uint32_t half_word __attribute__((vector_size(GPU_WORD / 2), may_alias));

#define TEAM_BARRIER() _Pragma("omp barrier")

#define DEVICE_OBJECT(type, address)                                                               \
    (*(type IN_DEVICE_MEMORY *)(uintptr_t)gpu_aligned((const void *)(address), sizeof(type)))

INLINE word load(uintptr_t address, int unit)
{
    if (unit == 16)
        return DEVICE_OBJECT(word, address);
    if (unit == 8) {
        const half_word half = DEVICE_OBJECT(half_word, address);
        return (word){half[0], half[1]};
    }
    return (word){unit == 4   ? DEVICE_OBJECT(uint32_t, address)
                  : unit == 2 ? DEVICE_OBJECT(uint16_t, address)
                              : DEVICE_OBJECT(uint8_t, address)};
}

INLINE void store(uintptr_t address, int unit, word value)
{
    if (unit == 16)
        DEVICE_OBJECT(word, address) = value;
    else if (unit == 8)
        DEVICE_OBJECT(half_word, address) = (half_word){value[0], value[1]};
    else if (unit == 4)
        DEVICE_OBJECT(uint32_t, address) = value[0];
    else if (unit == 2)
        DEVICE_OBJECT(uint16_t, address) = (uint16_t)value[0];
    else
        DEVICE_OBJECT(uint8_t, address) = (uint8_t)value[0];
}

/* Hides a value from the optimiser. A team nearly always does one share of work, yet Clang prepares
   its loop over shares for many turns, and keeps what it could recompute: twice the registers. */
INLINE uint32_t opaque(uint32_t value)
{
#if defined(__NVPTX__)
    __asm__ volatile("" : "+r"(value));
#elif defined(__AMDGCN__)
    /* A shuffle in which each thread reads itself. With an asm, the optimiser would fear a nested
       parallel region, and every kernel would keep the runtime's state and its malloc. */
    value = (uint32_t)__builtin_amdgcn_mov_dpp((int)value, 0xE4, 0xF, 0xF, false);
#endif
    return value;
}

/* The pattern for a unit that lies `offset` bytes into it; the offset is a multiple of the unit. */
INLINE word pattern_at(const struct gpu_operands *operands, uint32_t offset)
{
    const uint64_t first = operands->pattern_low;
    const uint64_t high = operands->pattern_high;
    const uint64_t low = (offset & 8 ? high : first) >> (offset & 7) * 8;
    return (word){(uint32_t)low, (uint32_t)(low >> 32), (uint32_t)high, (uint32_t)(high >> 32)};
}

#endif
