/* A word of memory as four floats or two doubles. Types and indices are constants after inlining,
   so a float that passes through these functions is never really widened. */
#ifndef FERRY_KERNELS_GPU_ARITHMETIC_REALS_H
#define FERRY_KERNELS_GPU_ARITHMETIC_REALS_H

#include "formula/scalar_lanes.h"
#include "kernels/gpu/access.h"

#include <ferry/view.h>

typedef float word_of_floats __attribute__((vector_size(GPU_WORD)));
typedef double word_of_doubles __attribute__((vector_size(GPU_WORD)));
typedef int64_t word_of_longs __attribute__((vector_size(GPU_WORD)));

INLINE int element_bytes(int type)
{
    return type == FERRY_C64 ? 16 : type == FERRY_F32 || type == FERRY_I32 ? 4 : 8;
}

INLINE int real_type(bool single)
{
    return single ? FERRY_F32 : FERRY_F64;
}

INLINE int real_bytes(bool single)
{
    return element_bytes(real_type(single));
}

INLINE int reals_in_word(bool single)
{
    return GPU_WORD / real_bytes(single);
}

INLINE double real_in(word from, int i, bool single)
{
    return single ? ((word_of_floats)from)[i] : ((word_of_doubles)from)[i];
}

/* The parts of complex numbers count one by one. */
INLINE double number_in(word from, int i, int type)
{
    return type == FERRY_I32   ? (int32_t)from[i]
           : type == FERRY_I64 ? (double)((word_of_longs)from)[i]
                               : real_in(from, i, type == FERRY_F32 || type == FERRY_C32);
}

INLINE word with_real(word to, int i, bool single, double value)
{
    word_of_floats floats = (word_of_floats)to;
    word_of_doubles doubles = (word_of_doubles)to;
    if (single)
        floats[i] = (float)value;
    else
        doubles[i] = value;
    return single ? (word)floats : (word)doubles;
}

INLINE word word_of(double value, bool single)
{
    const float narrow = (float)value;
    return single ? (word)(word_of_floats){narrow, narrow, narrow, narrow}
                  : (word)(word_of_doubles){value, value};
}

/* `op` is a constant too. */
INLINE word operate_word(enum opcode op, bool single, word a, word b, word c)
{
    word out = a;
    GPU_UNROLL
    for (int i = 0; i < reals_in_word(single); i++) {
        const double x = real_in(a, i, single), y = real_in(b, i, single),
                     z = real_in(c, i, single);
        out = with_real(out, i, single,
                        single ? operate_float(op, (float)x, (float)y, (float)z)
                               : operate_double(op, x, y, z));
    }
    return out;
}

#endif
