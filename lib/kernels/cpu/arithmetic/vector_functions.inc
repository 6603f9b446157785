/* vector_exp and the other FUNCTIONS, on vectors of `real`. They are glibc's, from libmvec, or else
   libm's on each lane in turn. No lane's result depends on its neighbours. */
#include <math.h>

/* A file of formulas' kernels has these functions many times, under names of their own. */
#ifndef SCOPED
#define SCOPED(name) name
#endif

#if REAL_BYTES == 4
#define IN_LIBM(name) name##f
#else
#define IN_LIBM(name) name
#endif

/* A name of the vector ABI has the instruction set, the lanes, and a v for each argument. */
#if VECTOR_BYTES == 64 && REAL_BYTES == 4
#define IN_LIBMVEC(name) _ZGVeN16##name##f
#elif VECTOR_BYTES == 64
#define IN_LIBMVEC(name) _ZGVeN8##name
#elif VECTOR_BYTES == 32 && REAL_BYTES == 4
#define IN_LIBMVEC(name) _ZGVdN8##name##f
#elif VECTOR_BYTES == 32
#define IN_LIBMVEC(name) _ZGVdN4##name
#elif REAL_BYTES == 4
#define IN_LIBMVEC(name) _ZGVbN4##name##f
#else
#define IN_LIBMVEC(name) _ZGVbN2##name
#endif

#define LANE_BY_LANE(name)                                                                         \
    INLINE vector SCOPED(vector_##name)(vector x)                                                  \
    {                                                                                              \
        for (int i = 0; i < lanes; i++)                                                            \
            x[i] = IN_LIBM(name)(x[i]);                                                            \
        return x;                                                                                  \
    }
#define LANE_BY_LANE2(name)                                                                        \
    INLINE vector SCOPED(vector_##name)(vector x, vector y)                                        \
    {                                                                                              \
        for (int i = 0; i < lanes; i++)                                                            \
            x[i] = IN_LIBM(name)(x[i], y[i]);                                                      \
        return x;                                                                                  \
    }
#define AT_ONCE(name)                                                                              \
    __attribute__((const)) vector IN_LIBMVEC(v_##name)(vector);                                    \
    INLINE vector SCOPED(vector_##name)(vector x)                                                  \
    {                                                                                              \
        return IN_LIBMVEC(v_##name)(x);                                                            \
    }
#define AT_ONCE2(name)                                                                             \
    __attribute__((const)) vector IN_LIBMVEC(vv_##name)(vector, vector);                           \
    INLINE vector SCOPED(vector_##name)(vector x, vector y)                                        \
    {                                                                                              \
        return IN_LIBMVEC(vv_##name)(x, y);                                                        \
    }

#if FERRY_VECTOR_MATHS >= 1
#define FROM_2_22  AT_ONCE
#define FROM_2_22B AT_ONCE2
#else
#define FROM_2_22  LANE_BY_LANE
#define FROM_2_22B LANE_BY_LANE2
#endif
#if FERRY_VECTOR_MATHS >= 2
#define FROM_2_35  AT_ONCE
#define FROM_2_35B AT_ONCE2
#else
#define FROM_2_35  LANE_BY_LANE
#define FROM_2_35B LANE_BY_LANE2
#endif

/* By the glibc that first had each in libmvec. B is for those of two arguments. */
// clang-format off
FROM_2_22(exp) FROM_2_22(log) FROM_2_22(sin) FROM_2_22(cos)
FROM_2_35(log10) FROM_2_35(log1p) FROM_2_35(tan) FROM_2_35(asin) FROM_2_35(acos) FROM_2_35(atan)
FROM_2_35(sinh) FROM_2_35(cosh) FROM_2_35(tanh) FROM_2_35(erf) FROM_2_35(erfc)
FROM_2_35B(atan2) FROM_2_35B(hypot)
LANE_BY_LANE2(fmod)
LANE_BY_LANE(close_exp) LANE_BY_LANE(close_log) LANE_BY_LANE(close_sin) LANE_BY_LANE(close_cos)
#if VECTOR_BYTES == 64 && REAL_BYTES == 8 && FERRY_VECTOR_MATHS >= 1
__attribute__((const)) vector IN_LIBMVEC(vv_pow)(vector, vector);
#include "kernels/cpu/arithmetic/power.inc"
#else
FROM_2_22B(pow)
#endif
// clang-format on

INLINE vector SCOPED(vector_with_sign)(vector x, vector y)
{
    return (vector)(((bits)x & MAGNITUDE_BITS) | ((bits)y & ~MAGNITUDE_BITS));
}

#if VECTOR_BYTES == 16
LANE_BY_LANE(floor)
LANE_BY_LANE(ceil)
#else
#if VECTOR_BYTES == 64
#define WHOLE(x, direction) INTRINSIC(_mm512_roundscale)(x, (direction) | _MM_FROUND_NO_EXC)
#else
#define WHOLE(x, direction) INTRINSIC(_mm256_round)(x, (direction) | _MM_FROUND_NO_EXC)
#endif

INLINE vector SCOPED(vector_floor)(vector x)
{
    return WHOLE(x, _MM_FROUND_TO_NEG_INF);
}

INLINE vector SCOPED(vector_ceil)(vector x)
{
    return WHOLE(x, _MM_FROUND_TO_POS_INF);
}
#endif
