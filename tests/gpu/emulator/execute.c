/* Makes a function of each row of instructions.def, with a loop over the lanes that vectorises. */
#include "machine.h"

#include <float.h>
#include <math.h>

#define CAST(to, from, x)                                                                          \
    (((union {                                                                                     \
         from in;                                                                                  \
         to out;                                                                                   \
     }){x})                                                                                        \
         .out) // NOLINT(*-parentheses)

static inline float flushed(float x)
{
    return fabsf(x) < FLT_MIN ? copysignf(0, x) : x;
}

static inline float float_of(const struct instruction *op, uint32_t bits)
{
    return IS(FLUSH) ? flushed(CAST(float, uint32_t, bits)) : CAST(float, uint32_t, bits);
}

static inline uint32_t float_bits(const struct instruction *op, float x)
{
    x = !IS(SATURATE) ? x : x > 1 ? 1 : x > 0 ? x : 0;
    return isnan(x) ? INT32_MAX : CAST(uint32_t, float, IS(FLUSH) ? flushed(x) : x);
}

#define double_of(op, bits) CAST(double, uint64_t, bits)
#define double_bits(op, x)  CAST(uint64_t, double, x)

static inline uint32_t upper_half(double x)
{
    return CAST(uint64_t, double, fabs(x) < DBL_MIN ? copysign(0, x) : x) >> 32;
}

static inline double from_upper_half(uint32_t bits)
{
    return CAST(double, uint64_t, (uint64_t)(bits & 0x7ff00000 ? bits : bits & 1U << 31) << 32);
}

static inline bool hard_to_divide(int above, int below)
{
    return above <= -103 || above >= 128 || below <= -126 || below >= 125 ||
           above - below <= -125 || above - below >= 127;
}

static inline uint64_t low_bits(uint64_t x, int bits, bool is_signed)
{
    const int spare = 64 - bits;
    return is_signed ? (uint64_t)((int64_t)(x << spare) >> spare) : x << spare >> spare;
}

#define extended(op, x, is_signed) low_bits(x, 8 * (op)->bytes, is_signed)

static inline uint64_t to_integer(const struct instruction *op, double x, bool nan_is_zero)
{
    const uint64_t sign = UINT64_C(1) << (8 * op->bytes - 1);
    const double whole = nearbyint(x), half = (double)sign;
    if (isnan(x))
        return nan_is_zero ? 0 : sign;
    if (IS(UNSIGNED))
        return whole >= 2 * half ? 2 * sign - 1 : whole > 0 ? (uint64_t)whole : 0;
    return whole >= half ? sign - 1 : whole > -half ? (uint64_t)(int64_t)whole : -sign;
}

/* An unsigned number that sorts as the word does. */
static inline uint32_t ranked(const struct instruction *op, uint32_t x)
{
    return x ^ (uint32_t)!IS(UNSIGNED) << 31;
}

static inline uint32_t extreme(const struct instruction *op, uint32_t a, uint32_t b, uint32_t least)
{
    return (ranked(op, a) < ranked(op, b)) == least ? a : b;
}

static inline uint32_t extreme_halves(const struct instruction *op, uint32_t a, uint32_t b,
                                      uint32_t least)
{
    return extreme(op, a, b, least) >> 16 << 16 | extreme(op, a << 16, b << 16, least) >> 16;
}

#define added_halves(a, b) ((((a) >> 16) + ((b) >> 16)) << 16 | (uint16_t)((a) + (b)))

static inline uint32_t joined(const struct instruction *op, uint32_t p, uint32_t q)
{
    return IS(OR) ? p | q : IS(XOR) ? p ^ q : p & q;
}

static inline uint32_t looked_up(uint32_t a, uint32_t b, uint32_t c, uint32_t table)
{
#define ROW(k) (((k) & 4 ? a : ~a) & ((k) & 2 ? b : ~b) & ((k) & 1 ? c : ~c) & -(table >> (k) & 1))
    return ROW(0) | ROW(1) | ROW(2) | ROW(3) | ROW(4) | ROW(5) | ROW(6) | ROW(7);
}

static inline uint32_t permuted(uint64_t bytes, uint32_t choice)
{
    uint32_t word = 0;
    for (int k = 0; k < 4; k++, choice >>= 4) {
        const uint32_t byte = bytes >> 8 * (choice & 7) & 255;
        word |= (choice & 8 ? 255 * (byte >> 7) : byte) << 8 * k;
    }
    return word;
}

static inline uint32_t reversed(uint32_t x)
{
    uint32_t word = 0;
    for (int k = 0; k < 32; k++)
        word |= (x >> k & 1) << (31 - k);
    return word;
}

static inline uint32_t with_predicates(const struct warp *warp, int first, uint32_t lane,
                                       uint32_t word, uint32_t chosen, int shift)
{
    for (int k = 0; k < 7; k++)
        if (chosen >> k & 1)
            word = (word & ~(1U << (k + shift))) | warp->r[first + k][lane] << (k + shift);
    return word;
}

/* A generic atomic that has a predicate says by it that the address is not global. */
#define ATOMICALLY(value)                                                                          \
    (cell = ACTIVE && !(op->target[2] != ZERO && WINDOWED) ? reach(warp, op, lane) : NULL,         \
     cell && memcpy(&old, cell, op->bytes) && memcpy(cell, &(uint64_t){value}, op->bytes) ? old    \
                                                                                          : 0)
/* These are for the rows, and use the names that EACH declares. */
#define ACTIVE      (mask >> lane & 1)
#define WINDOW_HERE (value_of(warp, &op->base, lane) >> 32)
#define WINDOWED    (WINDOW_HERE == SHARED_WINDOW || WINDOW_HERE == STACK_WINDOW)
#define HOLDS(a, b) IS((a) < (b) ? LESS : (a) == (b) ? EQUAL : (a) > (b) ? GREATER : UNORDERED)
#define FIRST_IS(least)                                                                            \
    (isnan(b) || (!isnan(a) && (a < b || (a == b && signbit(a))) == (bool)(least)))
#define FROM_INTEGER(type)                                                                         \
    (IS(UNSIGNED) ? (type)extended(op, a >> op->shift, false)                                      \
                  : (type)(int64_t)extended(op, a >> op->shift, true))
#define PRODUCT                                                                                    \
    (IS(UNSIGNED) ? (uint64_t)(uint32_t)a * (uint32_t)b                                            \
                  : (uint64_t)((int64_t)(int32_t)a * (int32_t)b))
#define CARRY                                                                                      \
    (PRODUCT + c < c || (p && PRODUCT + c == UINT64_MAX) ||                                        \
     (op->source[2].flip & op->source[2].plus && !c))
#define PLACES  (IS(WRAP) ? b & (8U * op->bytes - 1) : MIN(b, UINT64_C(8) * op->bytes))
#define HALF(x) (IS(HIGH) ? (uint64_t)(x) >> 32 : (uint64_t)(x))
/* LEA negates its first source after the shift. */
#define FIRST warp->r[op->source->low][lane]
#define SCALED(high, places)                                                                       \
    ((((uint32_t)HALF(((uint64_t)(high) << 32 | FIRST) << (places))) ^ op->source->flip) +         \
     op->source->plus)
#define SHUFFLED(from, within)                                                                     \
    (P = (from)within((((int)lane & c >> 8) | (c & ~(c >> 8))) & 31),                              \
     word_of(warp, op->source, P ? (uint32_t)(from) : lane))

static inline void commit(struct warp *warp, int target, uint32_t mask, const uint32_t *words)
{
    if (target == ZERO)
        return;
    uint32_t *const to = warp->r[target];
    if (target >= UNIFORM && target < PREDICATE)
        for (uint32_t lane = 0, word = words[__builtin_ctz(mask)]; lane < LANES; lane++)
            to[lane] = word;
    else if (mask == UINT32_MAX)
        memcpy(to, words, sizeof *warp->r);
    else
        for (uint32_t lane = 0; lane < LANES; lane++)
            to[lane] ^= (to[lane] ^ words[lane]) & -ACTIVE;
}

static void set_predicates(struct warp *warp, const struct instruction *op, uint32_t mask)
{
    FOR_LANES (lane, mask)
        for (int k = 0; k < 7; k++)
            if (word_of(warp, &op->source[1], lane) >> k & 1)
                warp->r[PREDICATE + k][lane] =
                    word_of(warp, op->source, lane) >> (op->shift + k) & 1;
}

static void reduce(struct warp *warp, const struct instruction *op, uint32_t mask)
{
    int64_t total =
        (int64_t)extended(op, word_of(warp, op->source, __builtin_ctz(mask)), IS(SIGNED));
    FOR_LANES (lane, mask & (mask - 1)) {
        const int64_t x = (int64_t)extended(op, word_of(warp, op->source, lane), IS(SIGNED));
        total = !IS(LESS | GREATER) ? total + x : HOLDS(x, total) ? x : total;
    }
    commit(warp, op->target[0], 1, &(uint32_t){(uint32_t)total});
}

#define SOURCE(type, k)                                                                            \
    _Generic((type)0,                                                                              \
        float: float_of(op, word_of(warp, &op->source[k], lane)),                                  \
        double: double_of(op, value_of(warp, &op->source[k], lane)),                               \
        uint64_t: value_of(warp, &op->source[k], lane),                                            \
        default: (type)word_of(warp, &op->source[k], lane))
#define CONDITION(k) (warp->r[op->predicate[k].low][lane] ^ (uint32_t)op->predicate[k].flip)
#define BITS(x)                                                                                    \
    _Generic((x),                                                                                  \
        float: float_bits(op, (float)(x)),                                                         \
        double: double_bits(op, (double)(x)),                                                      \
        default: (uint64_t)(x))
#define NAMED(line) row_##line
#define NAME(line)  NAMED(line)

#define WARP(pattern, operands, function)
#define EACH(type, pattern, operands, value, ...)                                                  \
    static void NAME(__LINE__)(struct warp * warp, const struct instruction *op, uint32_t mask)    \
    {                                                                                              \
        uint32_t out[4][LANES];                                                                    \
        for (uint32_t lane = 0; lane < LANES; lane++) {                                            \
            __attribute__((unused)) const type a = SOURCE(type, 0), b = SOURCE(type, 1),           \
                                               c = SOURCE(type, 2), d = SOURCE(type, 3);           \
            __attribute__((unused)) uint32_t p = CONDITION(0), q = CONDITION(1), r = CONDITION(2); \
            __attribute__((unused)) uint64_t old = 0;                                              \
            __attribute__((unused)) char *cell;                                                    \
            uint32_t P = 0, Q = 0;                                                                 \
            const uint64_t result = BITS(value);                                                   \
            __VA_ARGS__;                                                                           \
            out[0][lane] = (uint32_t)result, out[1][lane] = (uint32_t)(result >> 32);              \
            out[2][lane] = P, out[3][lane] = Q;                                                    \
        }                                                                                          \
        for (int k = 0; k < 4; k++)                                                                \
            commit(warp, op->target[k], mask, out[k]);                                             \
    }
#include "instructions.def"
#undef WARP
#undef EACH

#define WARP(pattern, operands, function)  {pattern, operands, function},
#define EACH(type, pattern, operands, ...) {pattern, operands, NAME(__LINE__)},
const struct form forms[] = {
#include "instructions.def"
    {0}};
