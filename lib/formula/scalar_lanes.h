/* The operators on single numbers, on any device. */
#ifndef FERRY_FORMULA_SCALAR_LANES_H
#define FERRY_FORMULA_SCALAR_LANES_H

#include "formula/operators.h"

#include <math.h>
#include <stdint.h>

/* The plain builtin may call libm to set errno, and a GPU may have no libm. */
#ifdef __has_builtin
#if __has_builtin(__builtin_elementwise_sqrt)
#define SQUARE_ROOT __builtin_elementwise_sqrt
#endif
#endif
#ifndef SQUARE_ROOT
#define SQUARE_ROOT(x) _Generic((x), float: __builtin_sqrtf, double: __builtin_sqrt)(x)
#endif

/* These are libm's in vectors too. Those of libmvec use up to 4 units in the last place, which
   leaves none for a complex function that combines them. */
#define close_exp  exp
#define close_expf expf
#define close_log  log
#define close_logf logf
#define close_sin  sin
#define close_sinf sinf
#define close_cos  cos
#define close_cosf cosf

/* copysign. GCC 12 would make that an instruction of the host's, and then crash on it for AMD. */
INLINE double with_sign(double size, double sign)
{
    union {
        double value;
        uint64_t bits;
    } result = {size}, from = {sign};
    result.bits = (result.bits & INT64_MAX) | (from.bits >> 63 << 63);
    return result.value;
}

INLINE float with_signf(float size, float sign)
{
    return (float)with_sign(size, sign);
}

/* Compilers are told to fuse nothing, so that a kernel and an interpreter round alike. FUSED is one
   operation where that is known to be quick: on GPUs, on Arm, and in the CPU shape's wider code. */
#if !defined(LANES_FUSE) &&                                                                        \
    (defined(__aarch64__) || (defined(CPU_ISA) && defined(__AVX2__) && defined(__FMA__)))
#define LANES_FUSE 1
#endif
#define FUSED_EXACTLY(x, y, z) _Generic((z), float: __builtin_fmaf, double: __builtin_fma)(x, y, z)

#include "formula/scalar_lanes.inc"

#define SCALAR_CASE(name, spellings, inputs, rule, value)                                          \
    case OP_##name:                                                                                \
        return (value);

/* `op` is one of ARITHMETIC. With a constant there, these are that one operator. */
#define DEFINE_OPERATE(name, real)                                                                 \
    INLINE real name(enum opcode op, real a, real b, real c)                                       \
    {                                                                                              \
        typedef real lane;                                                                         \
        switch (op) {                                                                              \
            ARITHMETIC(SCALAR_CASE)                                                                \
        default:                                                                                   \
            __builtin_unreachable();                                                               \
        }                                                                                          \
    }

/* `op` is one of FUNCTIONS. These are long, so all their callers share one copy. */
#define DEFINE_FUNCTIONS(name, real)                                                               \
    static __attribute__((noinline, unused)) real name(enum opcode op, real a, real b)             \
    {                                                                                              \
        typedef real lane __attribute__((unused));                                                 \
        switch (op) {                                                                              \
            FUNCTIONS(SCALAR_CASE)                                                                 \
        default:                                                                                   \
            __builtin_unreachable();                                                               \
        }                                                                                          \
    }

// NOLINTBEGIN(bugprone-branch-clone,misc-redundant-expression)
DEFINE_FUNCTIONS(function_of_floats, float)
DEFINE_FUNCTIONS(function_of_doubles, double)
DEFINE_OPERATE(operate_float, float)
DEFINE_OPERATE(operate_double, double)
// NOLINTEND(bugprone-branch-clone,misc-redundant-expression)

/* Any of OPERATORS, for the compiler's constants. */
static inline double operate_on_constants(enum opcode op, double a, double b, double c)
{
    return is_function(op) ? function_of_doubles(op, a, b) : operate_double(op, a, b, c);
}

#undef NUMBER
#undef CHOOSE
#undef MAGNITUDE
#undef ROOT
#undef TO_SINGLE
#undef FUSED

#endif
