/* The operators on single numbers, on any device. */
#ifndef FERRY_FORMULA_SCALAR_LANES_H
#define FERRY_FORMULA_SCALAR_LANES_H

#include "formula/operators.h"

/* The plain builtin may call libm to set errno, and a GPU has no libm here. */
#ifdef __has_builtin
#if __has_builtin(__builtin_elementwise_sqrt)
#define SQUARE_ROOT __builtin_elementwise_sqrt
#endif
#endif
#ifndef SQUARE_ROOT
#define SQUARE_ROOT(x) _Generic((x), float: __builtin_sqrtf, double: __builtin_sqrt)(x)
#endif

#include "formula/scalar_lanes.inc"

#define SCALAR_CASE(name, spellings, inputs, rule, value)                                          \
    case OP_##name:                                                                                \
        return (value);

/* `op` is one of OPERATORS. With a constant there, these are that one operator. */
#define DEFINE_OPERATE(name, real)                                                                 \
    INLINE real name(enum opcode op, real a, real b, real c)                                       \
    {                                                                                              \
        typedef real lane;                                                                         \
        switch (op) {                                                                              \
            OPERATORS(SCALAR_CASE)                                                                 \
        default:                                                                                   \
            __builtin_unreachable();                                                               \
        }                                                                                          \
    }

// NOLINTBEGIN(bugprone-branch-clone,misc-redundant-expression)
DEFINE_OPERATE(operate_float, float)
DEFINE_OPERATE(operate_double, double)
// NOLINTEND(bugprone-branch-clone,misc-redundant-expression)

#undef NUMBER
#undef CHOOSE
#undef MAGNITUDE
#undef ROOT
#undef TO_SINGLE
#undef FUSED

#endif
