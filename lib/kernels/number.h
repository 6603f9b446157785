/* Scalars and the partial results of reductions. Both shapes use this, on any device, so complex
   numbers are pairs of reals: AMD's device library has no complex arithmetic. */
#ifndef FERRY_KERNELS_NUMBER_H
#define FERRY_KERNELS_NUMBER_H

#include "kernels/job.h"

#define INLINE static inline __attribute__((always_inline))

struct number {
    double re, im;
};

INLINE struct number number_at(const void *address, int type)
{
    if (type_is_single(type)) {
        const float *const parts = address;
        return (struct number){parts[0], type == FERRY_C32 ? parts[1] : 0};
    }
    const double *const parts = address;
    return (struct number){parts[0], type == FERRY_C64 ? parts[1] : 0};
}

/* Here and in the quotient, real numbers give a real one even if it is not finite. */
INLINE struct number number_product(struct number a, struct number b)
{
    if (a.im == 0 && b.im == 0)
        return (struct number){a.re * b.re, 0};
    return (struct number){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* Smith's method, which does not square the divisor. */
INLINE struct number number_quotient(struct number a, struct number b)
{
    if (b.im == 0)
        return (struct number){a.re / b.re, a.im == 0 ? 0 : a.im / b.re};
    if (__builtin_fabs(b.re) < __builtin_fabs(b.im)) {
        a = (struct number){a.im, -a.re};
        b = (struct number){b.im, -b.re};
    }
    const double slope = b.im / b.re, divisor = b.re + b.im * slope;
    return (struct number){(a.re + a.im * slope) / divisor, (a.im - a.re * slope) / divisor};
}

/* Reads the device's memory, so only kernels call it. It is rounded to the precision of `type`. */
INLINE struct number factor_value(struct factor factor, int type)
{
    struct number value = {factor.real, factor.imag};
    if (factor.numerator || factor.denominator) {
        struct number ratio = {1, 0};
        if (factor.numerator)
            ratio = number_at(factor.numerator, factor.numerator_type);
        if (factor.denominator)
            ratio = number_quotient(ratio, number_at(factor.denominator, factor.denominator_type));
        value = number_product(value, ratio);
    }
    return type_is_single(type) ? (struct number){(float)value.re, (float)value.im} : value;
}

/* How an operand enters a linear combination. A real factor never mixes an element's two parts,
   and an absent operand is not read, so neither turns an infinity into a NaN. */
enum term { TERM_ABSENT, TERM_REAL, TERM_COMPLEX };

INLINE enum term term_of(struct number factor, enum job_kind kind)
{
    if (factor.im != 0)
        return TERM_COMPLEX;
    return factor.re != 0 || kind == JOB_SCAL ? TERM_REAL : TERM_ABSENT;
}

/* What a reduction knows of some of its elements. All zero is that of no elements.

   Sums:  `first` and `second` are the real and imaginary parts.
   nrm2:  `first` sums moderate squares; `second` and `third` those of numbers that were first
          divided and multiplied by NORM_SCALE. This is Blue's method.
   iamax: `first` is the largest magnitude, and `position` where it first occurs. */
struct partial {
    double first, second;
    union {
        double third;
        int64_t position;
    };
};

/* Sums of squares between these two are far from overflow and from the subnormals. */
#define NORM_SMALL 0x1p-900
#define NORM_LARGE 0x1p900
#define NORM_SCALE 0x1p600

/* A NaN beats every number; among equals the earlier position wins. */
INLINE bool magnitude_beats(struct partial a, struct partial b)
{
    const bool a_is_nan = __builtin_isnan(a.first), b_is_nan = __builtin_isnan(b.first);
    if (a_is_nan != b_is_nan)
        return a_is_nan;
    return a_is_nan || a.first == b.first ? a.position < b.position : a.first > b.first;
}

INLINE struct partial partial_join(enum job_kind kind, struct partial a, struct partial b)
{
    if (kind == JOB_IAMAX) {
        const bool take_b = magnitude_beats(b, a);
        return (struct partial){.first = take_b ? b.first : a.first,
                                .position = take_b ? b.position : a.position};
    }
    return (struct partial){a.first + b.first, a.second + b.second, {a.third + b.third}};
}

/* The plain builtin may call libm to set errno, and a GPU has no libm here. */
#if __has_builtin(__builtin_elementwise_sqrt)
#define SQUARE_ROOT __builtin_elementwise_sqrt
#else
#define SQUARE_ROOT __builtin_sqrt
#endif

INLINE double norm_of(struct partial squares)
{
    if (squares.second != 0)
        return SQUARE_ROOT(squares.second + squares.first / NORM_SCALE / NORM_SCALE) * NORM_SCALE;
    if (squares.first != 0)
        return SQUARE_ROOT(squares.first + squares.third / NORM_SCALE / NORM_SCALE);
    return SQUARE_ROOT(squares.third) / NORM_SCALE;
}

INLINE void store_result(void *result, int type, enum job_kind kind, struct partial total)
{
    const double re = kind == JOB_NRM2 ? norm_of(total) : total.first;
    if (kind == JOB_IAMAX) {
        *(int64_t *)result = total.position;
    } else if (type_is_single(type)) {
        ((float *)result)[0] = (float)re;
        if (type == FERRY_C32)
            ((float *)result)[1] = (float)total.second;
    } else {
        ((double *)result)[0] = re;
        if (type == FERRY_C64)
            ((double *)result)[1] = total.second;
    }
}

#endif
