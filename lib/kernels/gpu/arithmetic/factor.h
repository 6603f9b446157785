/* A factor as a kernel's scalar arguments. SPLIT declares them, and VALUE works it out. */
#ifndef FERRY_KERNELS_GPU_ARITHMETIC_FACTOR_H
#define FERRY_KERNELS_GPU_ARITHMETIC_FACTOR_H

#include "formula/factor.h"

#define GPU_FACTOR_SPLIT(name)                                                                     \
    const double name##_real = (name).real, name##_imag = (name).imag;                             \
    const uintptr_t name##_top = (uintptr_t)(name).numerator;                                      \
    const uintptr_t name##_bottom = (uintptr_t)(name).denominator;                                 \
    const int32_t name##_types = (name).numerator_type << 8 | (name).denominator_type
#define GPU_FACTOR_VALUE(name, single)                                                             \
    factor_value((struct factor){name##_real, name##_imag, (const void *)name##_top,               \
                                 (const void *)name##_bottom, name##_types >> 8,                   \
                                 name##_types & 0xFF},                                             \
                 single)

#endif
