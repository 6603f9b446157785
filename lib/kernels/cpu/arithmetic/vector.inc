/* Vectors of `real`, as wide as this file is being compiled for. Complex numbers fill pairs of
   lanes. */
#include "core/arithmetic.h"
#include "formula/factor.h"
#include "formula/scalar_lanes.h"
#include "kernels/cpu/shuffle.h"
#include "kernels/cpu/streaming.h"

#include <string.h>

#ifdef VECTOR_BYTES /* a formula's kernel chooses its own */
#elif defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__) && defined(__FMA__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#if REAL_BYTES == 4
typedef int32_t real_bits;
typedef uint32_t unsigned_real_bits;
#define MAGNITUDE_BITS  INT32_MAX
#define INTRINSIC(name) name##_ps
#else
typedef int64_t real_bits;
typedef uint64_t unsigned_real_bits;
#define MAGNITUDE_BITS  INT64_MAX
#define INTRINSIC(name) name##_pd
#endif

typedef real vector __attribute__((vector_size(VECTOR_BYTES)));
typedef real_bits bits __attribute__((vector_size(VECTOR_BYTES)));
typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));

/* EACH_PAIR(f) is f(0), f(1), ... for the pairs of lanes. */
#if VECTOR_BYTES / REAL_BYTES == 2
#define EACH_PAIR(f) f(0)
#elif VECTOR_BYTES / REAL_BYTES == 4
#define EACH_PAIR(f) f(0), f(1)
#elif VECTOR_BYTES / REAL_BYTES == 8
#define EACH_PAIR(f) f(0), f(1), f(2), f(3)
#else
#define EACH_PAIR(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#endif
#define IN_ORDER(pair)   (2 * (pair)), (2 * (pair) + 1)
#define EVEN_LANES(pair) (4 * (pair)), (4 * (pair) + 2)
#define ODD_LANES(pair)  (4 * (pair) + 1), (4 * (pair) + 3)
#define LOW_JOINED(pair) (pair), ((pair) + VECTOR_BYTES / REAL_BYTES)
#define HIGH_JOINED(pair)                                                                          \
    ((pair) + VECTOR_BYTES / REAL_BYTES / 2), ((pair) + 3 * VECTOR_BYTES / REAL_BYTES / 2)
#define MERGE(a, b, f) PICK_LANES(bits, a, b, EACH_PAIR(f))
#define SHUFFLE(v, f)  MERGE(v, v, f)

static const int64_t lanes = VECTOR_BYTES / REAL_BYTES;

#define EACH_OF(i, count) _Pragma("GCC unroll 16") for (int64_t i = 0; (i) < (count); (i)++)

/* Whether to do without a mask. AVX-512's costs less than the test. */
#define IS_WHOLE(count) ((VECTOR_BYTES < 64 || __builtin_constant_p(count)) && (count) == lanes)

/* So many words of 4 bytes, and then zeros. */
INLINE vector load_words(const void *from, int64_t words)
{
#if VECTOR_BYTES == 64
    return (vector)_mm512_maskz_loadu_epi32((__mmask16)((1U << words) - 1), from);
#elif VECTOR_BYTES == 32
    const __m256i inside = _mm256_cmpgt_epi32(_mm256_set1_epi32((int)words),
                                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    return (vector)_mm256_maskload_epi32(from, inside);
#else
    int32_t word __attribute__((vector_size(VECTOR_BYTES))) = {0};
    for (int i = 0; i < 4; i++) {
        int32_t own = 0;
        if (i < words)
            memcpy(&own, (const int32_t *)from + i, sizeof own);
        word[i] = own;
    }
    return (vector)word;
#endif
}

/* The first `count` lanes, 1 to all; the rest read as zero, and their memory is not touched. */
INLINE vector load(const real *from, int64_t count)
{
    vector v = {0};
    if (IS_WHOLE(count)) {
        memcpy(&v, from, sizeof v);
        return v;
    }
#if VECTOR_BYTES == 64
    v = INTRINSIC(_mm512_maskz_loadu)((1U << count) - 1, from);
#elif VECTOR_BYTES == 32
    v = INTRINSIC(_mm256_maskload)(from, (__m256i)((bits){EACH_PAIR(IN_ORDER)} < (real_bits)count));
#else
    for (int i = 0; i < lanes - 1; i++)
        v[i] = i < count ? from[i] : 0;
#endif
    return v;
}

/* `streams` says that the lines on either side may have been streamed. */
INLINE void store(real *to, vector v, int64_t count, __attribute__((unused)) bool streams)
{
    if (IS_WHOLE(count)) {
        memcpy(to, &v, sizeof v);
        return;
    }
#if VECTOR_BYTES == 64
    /* Its idle lanes count too: they make a load wait, and bring a streamed line back from memory.
       So it ends at the last element, unless that takes it into such a line. */
    if (streams && (uintptr_t)to % VECTOR_BYTES == 0) {
        INTRINSIC(_mm512_mask_storeu)(to, (1U << count) - 1, v);
        return;
    }
    const bits from = (bits){EACH_PAIR(IN_ORDER)} + (real_bits)count;
    INTRINSIC(_mm512_mask_storeu)((void *)((uintptr_t)to + (uintptr_t)(count - lanes) * REAL_BYTES),
                                  ~0U << (lanes - count),
                                  INTRINSIC(_mm512_permutexvar)((__m512i)from, v));
#else
    /* AVX2's masked store is slower than this on AMD's processors. */
    for (int i = 0; i < lanes - 1; i++)
        if (i < count)
            to[i] = v[i];
#endif
}

/* Spelled out, so that all kernels round alike: none lets its compiler fuse. */
#if VECTOR_BYTES == 64
#define MULTIPLY_ADD(suffix, a, b, c) return _mm512_fmadd_##suffix(a, b, c)
#elif VECTOR_BYTES == 32
#define MULTIPLY_ADD(suffix, a, b, c) return _mm256_fmadd_##suffix(a, b, c)
#elif defined(__aarch64__)
#define MULTIPLY_ADD(suffix, a, b, c)                                                              \
    EACH_OF (i, (int64_t)(sizeof(c) / sizeof((c)[0])))                                             \
        (c)[i] = FUSED_EXACTLY((a)[i], (b)[i], (c)[i]);                                            \
    return c
#else
#define MULTIPLY_ADD(suffix, a, b, c) return (a) * (b) + (c)
#endif

INLINE vector multiply_add(vector a, vector b, vector c)
{
#if REAL_BYTES == 4
    MULTIPLY_ADD(ps, a, b, c);
#else
    MULTIPLY_ADD(pd, a, b, c);
#endif
}

INLINE doubles multiply_add_doubles(doubles a, doubles b, doubles c)
{
    MULTIPLY_ADD(pd, a, b, c);
}

INLINE vector splat(double value)
{
    return (real)value - (vector){0};
}

INLINE vector absolute(vector v)
{
    return (vector)((bits)v & MAGNITUDE_BITS);
}

/* As unsigned integers. */
INLINE bits larger(bits a, bits b)
{
#if VECTOR_BYTES == 64 && REAL_BYTES == 4
    return (bits)_mm512_max_epu32((__m512i)a, (__m512i)b);
#elif VECTOR_BYTES == 64
    return (bits)_mm512_max_epu64((__m512i)a, (__m512i)b);
#else
    typedef unsigned_real_bits unsigned_bits __attribute__((vector_size(VECTOR_BYTES)));
    const bits a_wins = (unsigned_bits)a > (unsigned_bits)b;
    return (a & a_wins) | (b & ~a_wins);
#endif
}

/* Of a comparison's result. */
INLINE bool all_lanes(bits truth)
{
#if VECTOR_BYTES == 64
    return _mm512_test_epi32_mask((__m512i)truth, (__m512i)truth) == 0xFFFF;
#elif VECTOR_BYTES == 32
    return _mm256_movemask_ps((__m256)truth) == 0xFF;
#else
    real_bits all = truth[0];
    for (int i = 1; i < lanes; i++)
        all &= truth[i];
    return all;
#endif
}

/* Of a vector of doubles, half 0 is all. */
INLINE doubles half_widened(vector v, int half)
{
#if REAL_BYTES == 8
    (void)half;
    return v;
#elif VECTOR_BYTES == 64
    return _mm512_cvtps_pd(half ? (__m256)_mm512_extractf64x4_pd((__m512d)v, 1)
                                : _mm512_castps512_ps256(v));
#elif VECTOR_BYTES == 32
    return _mm256_cvtps_pd(half ? _mm256_extractf128_ps(v, 1) : _mm256_castps256_ps128(v));
#else
    return (doubles){v[2 * half], v[2 * half + 1]};
#endif
}

/* For floats, the sum of the two halves; even lanes stay even. */
INLINE doubles widen(vector v)
{
    return REAL_BYTES == 8 ? half_widened(v, 0) : half_widened(v, 0) + half_widened(v, 1);
}

/* Whether the next is one instruction. */
#define HAS_PERMUTATIONS (VECTOR_BYTES == 64)

/* Each lane of `v` that is `chosen` becomes the one of `other` that `from` names. */
INLINE vector with_lanes_of(vector v, vector other, bits from, bits chosen)
{
#if HAS_PERMUTATIONS
    const bits both = ((from & (real_bits)(lanes - 1)) + (real_bits)lanes) & chosen;
    return INTRINSIC(_mm512_permutex2var)(
        v, (__m512i)(both | ((bits){EACH_PAIR(IN_ORDER)} & ~chosen)), other);
#else
    for (int i = 0; i < lanes; i++)
        v[i] = chosen[i] ? other[from[i]] : v[i];
    return v;
#endif
}

INLINE vector square_root(vector v)
{
#if VECTOR_BYTES == 64
    return INTRINSIC(_mm512_sqrt)(v);
#elif VECTOR_BYTES == 32
    return INTRINSIC(_mm256_sqrt)(v);
#else
    for (int i = 0; i < lanes; i++)
        v[i] = SQUARE_ROOT(v[i]);
    return v;
#endif
}

#define AS_MANY(type) type __attribute__((vector_size(VECTOR_BYTES / REAL_BYTES * sizeof(type))))
typedef AS_MANY(float) as_many_floats;
typedef AS_MANY(int32_t) as_many_int32s;
typedef AS_MANY(int64_t) as_many_int64s;

#if defined(__clang__) || __GNUC__ >= 9
#define CONVERT(v, type) __builtin_convertvector(v, type)
#else
#define CONVERT(v, type)                                                                           \
    ({                                                                                             \
        const __typeof__(v) from = (v);                                                            \
        type converted;                                                                            \
        for (int lane = 0; lane < lanes; lane++)                                                   \
            converted[lane] = from[lane];                                                          \
        converted;                                                                                 \
    })
#endif

INLINE vector to_single(vector v)
{
    return CONVERT(CONVERT(v, as_many_floats), vector);
}

#define LOAD_CONVERTED(type)                                                                       \
    do {                                                                                           \
        type raw;                                                                                  \
        memcpy(&raw, array + index * (int64_t)sizeof raw, sizeof raw);                             \
        return CONVERT(raw, vector);                                                               \
    } while (0)

/* Vector number `index` of an array of a real or an integer type, converted. */
INLINE vector load_as(const char *array, int64_t index, int type)
{
    if (type == REAL_TYPE)
        LOAD_CONVERTED(vector);
    if (type == FERRY_F32)
        LOAD_CONVERTED(as_many_floats);
    if (type == FERRY_I32)
        LOAD_CONVERTED(as_many_int32s);
    LOAD_CONVERTED(as_many_int64s);
}

/* The type is `real` or FERRY_F32. Only the first streams. */
INLINE void store_as(char *array, int64_t index, vector v, int type, bool streaming)
{
    if (type != REAL_TYPE) {
        const as_many_floats narrow = CONVERT(v, as_many_floats);
        memcpy(array + index * (int64_t)sizeof narrow, &narrow, sizeof narrow);
    } else if (streaming) {
        STREAMING_OF(VECTOR_BYTES)(array + index * VECTOR_BYTES, v);
    } else {
        memcpy(array + index * VECTOR_BYTES, &v, sizeof v);
    }
}

/* The sums of the even lanes and of the odd ones. */
INLINE struct number add_pairs(doubles v)
{
    struct number sum = {v[0], v[1]};
    for (size_t i = 2; i < sizeof v / sizeof v[0]; i += 2) {
        sum.re += v[i];
        sum.im += v[i + 1];
    }
    return sum;
}

#include "kernels/cpu/arithmetic/vector_functions.inc"
