/* A ferry_scalar as kernels see it, on any device. Complex numbers are pairs of reals: AMD's device
   library has no complex arithmetic. */
#ifndef FERRY_FORMULA_FACTOR_H
#define FERRY_FORMULA_FACTOR_H

#include "formula/operators.h"
#include "layout/view.h"

#include <ferry/scalar.h>

struct number {
    double re, im;
};

struct factor {
    double real, imag;
    const void *numerator, *denominator;
    int32_t numerator_type, denominator_type;
};

static inline struct factor factor_of(const ferry_scalar *scalar)
{
    return (struct factor){scalar->real,        scalar->imag,           scalar->numerator,
                           scalar->denominator, scalar->numerator_type, scalar->denominator_type};
}

INLINE bool is_constant(const struct factor *factor)
{
    return !factor->numerator && !factor->denominator;
}

/* Of a floating type, or an integer of 32 or 64 bits. */
INLINE struct number number_at(const void *address, int type)
{
    if (type_is_single(type)) {
        const float *const parts = address;
        return (struct number){parts[0], type == FERRY_C32 ? parts[1] : 0};
    }
    if (type == FERRY_I32 || type == FERRY_I64)
        return (struct number){
            type == FERRY_I32 ? *(const int32_t *)address : (double)*(const int64_t *)address, 0};
    const double *const parts = address;
    return (struct number){parts[0], type == FERRY_C64 ? parts[1] : 0};
}

/* What OP_FETCH does. `place` counts bytes, or is NO_PLACE. */
INLINE double fetch_number(uintptr_t array, double place, int type, int part, uintptr_t failure)
{
    if (place != place) {
        *(volatile int32_t *)failure = 1;
        return 0;
    }
    const struct number number = number_at((const void *)(array + (uintptr_t)(int64_t)place), type);
    return part ? number.im : number.re;
}

/* The same from a subscript that may be outside its axis. */
INLINE double fetch_element(uintptr_t array, int64_t subscript, uint64_t extent, int64_t stride,
                            int type, int part, uintptr_t failure)
{
    if (__builtin_expect((uint64_t)subscript >= extent, 0))
        return fetch_number(array, __builtin_nan(""), type, part, failure);
    return fetch_number(array + (uintptr_t)(subscript * stride), 0, type, part, failure);
}

/* Of a floating type, or FERRY_I64. */
INLINE void number_store(void *address, int type, struct number value)
{
    if (type == FERRY_I64) {
        *(int64_t *)address = (int64_t)value.re;
    } else if (type_is_single(type)) {
        ((float *)address)[0] = (float)value.re;
        if (type == FERRY_C32)
            ((float *)address)[1] = (float)value.im;
    } else {
        ((double *)address)[0] = value.re;
        if (type == FERRY_C64)
            ((double *)address)[1] = value.im;
    }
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

INLINE bool is_infinite(struct number z)
{
    return __builtin_isinf(z.re) || __builtin_isinf(z.im);
}

/* For a power from -1022 to 1023. */
INLINE struct number times_two_to(struct number z, int32_t power)
{
    const union {
        uint64_t bits;
        double value;
    } scale = {(uint64_t)(power + 1023) << 52};
    return (struct number){z.re * scale.value, z.im * scale.value};
}

/* The power of two to take out of a number so that a product of three stays in range. It is 0 for
   a moderate one, whose smaller part then keeps all its digits. */
INLINE int32_t excess_of(struct number z)
{
    const union {
        struct number z;
        uint64_t bits[2];
    } parts = {z};
    const int32_t re = (int32_t)(parts.bits[0] >> 52 & 0x7ff);
    const int32_t im = (int32_t)(parts.bits[1] >> 52 & 0x7ff);
    const int32_t power = (re > im ? re : im) - 1023;
    return power > 1020 ? 1020 : power < -1020 ? -1020 : power > 300 || power < -300 ? power : 0;
}

/* factor * top / bottom, which leaves a double's range only if its value does. */
INLINE struct number number_ratio(struct number factor, struct number top, struct number bottom)
{
    /* A real division is one operation, and right as it is. */
    const bool compound = bottom.im != 0 || factor.im != 0 || __builtin_fabs(factor.re) != 1;
    const int32_t f = compound ? excess_of(factor) : 0, t = compound ? excess_of(top) : 0;
    const int32_t b = compound ? excess_of(bottom) : 0, all = f + t - b, third = all / 3;
    const struct number value = number_product(
        times_two_to(factor, -f), number_quotient(times_two_to(top, -t), times_two_to(bottom, -b)));
    return times_two_to(times_two_to(times_two_to(value, third), third), all - 2 * third);
}

/* Reads the device's memory, so only kernels call it. */
INLINE struct number factor_value(struct factor factor)
{
    const struct number one = {1, 0};
    struct number value = {factor.real, factor.imag};
    if (factor.numerator || factor.denominator)
        value = number_ratio(
            value, factor.numerator ? number_at(factor.numerator, factor.numerator_type) : one,
            factor.denominator ? number_at(factor.denominator, factor.denominator_type) : one);
    return value;
}

#endif
