/* A factor as a kernel's scalar arguments. SPLIT declares them, and VALUE works it out. */
#ifndef FERRY_KERNELS_GPU_ARITHMETIC_FACTOR_H
#define FERRY_KERNELS_GPU_ARITHMETIC_FACTOR_H

#include "formula/factor.h"
#include "formula/steps.h"

#define FACTOR_SPLIT(name)                                                                         \
    const double name##_real = (name).real, name##_imag = (name).imag;                             \
    const uintptr_t name##_top = (uintptr_t)(name).numerator;                                      \
    const uintptr_t name##_bottom = (uintptr_t)(name).denominator;                                 \
    const int32_t name##_types = (name).numerator_type << 8 | (name).denominator_type
#define FACTOR_VALUE(name)                                                                         \
    factor_value((struct factor){name##_real, name##_imag, (const void *)name##_top,               \
                                 (const void *)name##_bottom, name##_types >> 8,                   \
                                 name##_types & 0xFF})

/* The same for the scalars of a step. JOIN declares their parts, scalar_0 to scalar_3. */
_Static_assert(STEP_MAX_SCALARS == 2, "they are spelled out here");
#define SCALARS_SPLIT(factors)                                                                     \
    const struct factor alpha = (factors)[0], beta = (factors)[1];                                 \
    FACTOR_SPLIT(alpha);                                                                           \
    FACTOR_SPLIT(beta)
#define SCALARS_JOIN                                                                               \
    const struct number alpha_value = FACTOR_VALUE(alpha);                                         \
    const struct number beta_value = FACTOR_VALUE(beta);                                           \
    __attribute__((unused)) const double scalar_0 = alpha_value.re, scalar_1 = alpha_value.im,     \
                                         scalar_2 = beta_value.re, scalar_3 = beta_value.im

#endif
