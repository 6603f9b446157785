/* What a reduction knows of some of its terms, on any device. */
#ifndef FERRY_FORMULA_PARTIAL_H
#define FERRY_FORMULA_PARTIAL_H

#include "formula/scalar_lanes.h"

#include <stdbool.h>
#include <stdint.h>

/* fold:    `first` is the result so far, and the rest is unused.
   norm:    `first` sums moderate squares; `second` and `third` those of numbers that were first
            divided and multiplied by NORM_SCALE. This is Blue's method.
   largest: `first` is the largest term in rank_of_key's order, and `second` where it first occurs.
 */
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

/* A finite sum of floats of at least this size has neither overflowed nor lost a term that matters.
 */
#define LEAST_FLOAT_SUM 0x1p-80

INLINE bool float_sum_holds(double size)
{
    return __builtin_isfinite(size) && size >= LEAST_FLOAT_SUM;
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

/* The order of keys: negative ones follow the others, by their size, and then come all NaNs. */
INLINE uint64_t rank_of_key(double key)
{
    const union {
        double key;
        uint64_t bits;
    } both = {key};
    return __builtin_isnan(key) ? UINT64_MAX : both.bits;
}

INLINE double key_of_rank(uint64_t rank)
{
    const union {
        uint64_t bits;
        double key;
    } both = {rank};
    return both.key;
}

/* A NaN beats every number; among equals the earlier position wins. */
INLINE struct partial largest_join(enum opcode op, struct partial a, struct partial b)
{
    (void)op;
    const uint64_t a_rank = rank_of_key(a.first), b_rank = rank_of_key(b.first);
    const bool take_b = a_rank == b_rank ? b.second < a.second : b_rank > a_rank;
    return (struct partial){take_b ? b.first : a.first, take_b ? b.second : a.second, 0};
}

INLINE double largest_result(struct partial total)
{
    return total.second;
}

/* A partial of so many `parts`, each of which is kept in a plane of its own. */
INLINE struct partial partial_load(const double *at, int64_t plane, int parts)
{
    return (struct partial){at[0], parts > 1 ? at[plane] : 0, parts > 2 ? at[2 * plane] : 0};
}

INLINE void partial_store(double *at, int64_t plane, int parts, struct partial total)
{
    at[0] = total.first;
    if (parts > 1)
        at[plane] = total.second;
    if (parts > 2)
        at[2 * plane] = total.third;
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

/* The term is a b. Only a sum takes such terms. */
INLINE struct partial partial_take_product(struct partial sofar, double a, double b)
{
    return (struct partial){operate_double(OP_PLUS_PRODUCT, sofar.first, a, b), 0, 0};
}

/* Whether `first` is all of its partial. */
INLINE bool reduction_folds(enum reduction kind)
{
    FOR_REDUCTION(kind, FOLDS_CASE);
}
// NOLINTEND(bugprone-branch-clone)

#endif
