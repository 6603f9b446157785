/* What a reduction knows of some of its terms, on any device. */
#ifndef FERRY_FORMULA_PARTIAL_H
#define FERRY_FORMULA_PARTIAL_H

#include "formula/scalar_lanes.h"

#include <stdbool.h>
#include <stdint.h>

/* fold:    `first` is the result so far, and the rest is unused.
   norm:    `first` sums moderate squares; `second` and `third` those of numbers that were first
            divided and multiplied by NORM_SCALE. This is Blue's method.
   largest: `first` is the largest term in key_beats's order, and `second` where it first occurs. */
struct partial {
    double first, second, third;
};

INLINE struct partial fold_term(double term, int64_t position)
{
    (void)position;
    return (struct partial){term, 0, 0};
}

INLINE struct partial fold_join(enum opcode op, struct partial a, struct partial b)
{
    return (struct partial){operate_double(op, a.first, b.first, 0), 0, 0};
}

INLINE double fold_result(struct partial total)
{
    return total.first;
}

/* Sums of squares between these two are far from overflow and from the subnormals. */
#define NORM_SMALL 0x1p-900
#define NORM_LARGE 0x1p900
#define NORM_SCALE 0x1p600

INLINE struct partial norm_term(double term, int64_t position)
{
    (void)position;
    const bool large = __builtin_fabs(term) > 0x1p450, small = __builtin_fabs(term) < 0x1p-450;
    const double scaled = term * (large ? 1 / NORM_SCALE : small ? NORM_SCALE : 1);
    const double square = scaled * scaled;
    return (struct partial){large || small ? 0 : square, large ? square : 0, small ? square : 0};
}

INLINE struct partial norm_join(enum opcode op, struct partial a, struct partial b)
{
    (void)op;
    return (struct partial){a.first + b.first, a.second + b.second, a.third + b.third};
}

INLINE double norm_result(struct partial squares)
{
    if (squares.second != 0)
        return SQUARE_ROOT(squares.second + squares.first / NORM_SCALE / NORM_SCALE) * NORM_SCALE;
    if (squares.first != 0)
        return SQUARE_ROOT(squares.first + squares.third / NORM_SCALE / NORM_SCALE);
    return SQUARE_ROOT(squares.third) / NORM_SCALE;
}

INLINE struct partial largest_term(double term, int64_t position)
{
    return (struct partial){term, (double)position, 0};
}

/* |re| + |im| in the element's precision. One that overflows is kept as its half, negated. */
INLINE double size_key(double re, double im, bool single)
{
    const double a = __builtin_fabs(re), b = __builtin_fabs(im);
    const double sum = single ? (float)a + (float)b : a + b;
    const double half = single ? (float)a / 2 + (float)b / 2 : a / 2 + b / 2;
    return sum == __builtin_inf() ? -half : sum;
}

/* For numbers. As unsigned integers, negative ones follow the others, in the order of their size.
 */
INLINE bool key_beats(double key, double other)
{
    const union {
        double key[2];
        uint64_t bits[2];
    } both = {{key, other}};
    return both.bits[0] > both.bits[1];
}

/* A NaN beats every number; among equals the earlier position wins. */
INLINE struct partial largest_join(enum opcode op, struct partial a, struct partial b)
{
    (void)op;
    const bool a_is_nan = __builtin_isnan(a.first), b_is_nan = __builtin_isnan(b.first);
    const bool take_b = a_is_nan != b_is_nan             ? b_is_nan
                        : a_is_nan || a.first == b.first ? b.second < a.second
                                                         : key_beats(b.first, a.first);
    return (struct partial){take_b ? b.first : a.first, take_b ? b.second : a.second, 0};
}

INLINE double largest_result(struct partial total)
{
    return total.second;
}

#define FOR_REDUCTION(kind, CASE)                                                                  \
    switch (kind) {                                                                                \
        REDUCTIONS(CASE)                                                                           \
    }                                                                                              \
    __builtin_unreachable()
#define EMPTY_CASE(name, spelling, empty, op, method)                                              \
    case REDUCE_##name:                                                                            \
        return (struct partial){empty, 0, 0};
#define TERM_CASE(name, spelling, empty, op, method)                                               \
    case REDUCE_##name:                                                                            \
        return method##_join(OP_##op, sofar, method##_term(term, position));
#define JOIN_CASE(name, spelling, empty, op, method)                                               \
    case REDUCE_##name:                                                                            \
        return method##_join(OP_##op, a, b);
#define RESULT_CASE(name, spelling, empty, op, method)                                             \
    case REDUCE_##name:                                                                            \
        return method##_result(total);
#define FOLDS_CASE(name, spelling, empty, op, method)                                              \
    case REDUCE_##name:                                                                            \
        return __builtin_strcmp(#method, "fold") == 0;

// NOLINTBEGIN(bugprone-branch-clone)
INLINE struct partial partial_empty(enum reduction kind)
{
    FOR_REDUCTION(kind, EMPTY_CASE);
}

/* `position` counts the terms of one result, in the order of the reduced axes. */
INLINE struct partial partial_take(enum reduction kind, struct partial sofar, double term,
                                   int64_t position)
{
    FOR_REDUCTION(kind, TERM_CASE);
}

INLINE struct partial partial_join(enum reduction kind, struct partial a, struct partial b)
{
    FOR_REDUCTION(kind, JOIN_CASE);
}

INLINE double partial_result(enum reduction kind, struct partial total)
{
    FOR_REDUCTION(kind, RESULT_CASE);
}

/* Whether `first` is all of its partial. */
INLINE bool reduction_folds(enum reduction kind)
{
    FOR_REDUCTION(kind, FOLDS_CASE);
}
// NOLINTEND(bugprone-branch-clone)

#endif
