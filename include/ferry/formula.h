/**
 * @file
 * Formulas: arithmetic on views, written as text, and run in as few passes over memory as it
 * allows.
 *
 * @code
 * FERRY_EVAL(stream, "x += a*p; r -= a*q; rr = sum(abs2(r))", x, a, p, r, q, rr);
 * @endcode
 *
 * docs/formulas.md defines the language.
 */
#ifndef FERRY_FORMULA_H
#define FERRY_FORMULA_H

#include "scalar.h"

/** What a name in a formula stands for. Exactly one of the two is set. */
typedef struct ferry_operand {
    const ferry_view *view;     /**< Read or written in stream order. */
    const ferry_scalar *scalar; /**< As the factor of ferry_axpy(). */
} ferry_operand;

/**
 * Evaluates a formula. Its names bind to the operands in the order in which they first appear.
 *
 * The call copies the text and the structs. If it refuses them, nothing is written.
 */
FERRY_API ferry_status ferry_eval(const char *formula, int count, const ferry_operand *operands,
                                  ferry_stream *stream);

/**
 * Checks a formula as ferry_eval() does, runs nothing, and describes its passes, a line for each.
 *
 * The text is for people, is cut to fit `capacity`, and may change in any release.
 */
FERRY_API ferry_status ferry_eval_explain(const char *formula, int count,
                                          const ferry_operand *operands, char *text,
                                          size_t capacity);

#if !defined(__cplusplus) && defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L

/** @cond */
static inline ferry_operand ferry_view_operand(const ferry_view *view, ferry_scalar *unused)
{
    (void)unused;
    return (ferry_operand){view, NULL};
}

static inline ferry_operand ferry_scalar_operand(const ferry_scalar *scalar, ferry_scalar *unused)
{
    (void)unused;
    return (ferry_operand){NULL, scalar};
}

#ifdef __STDC_NO_COMPLEX__
static inline ferry_operand ferry_number_operand(double value, ferry_scalar *storage)
{
    storage->real = value;
    return (ferry_operand){NULL, storage};
}
#else
static inline ferry_operand ferry_number_operand(double _Complex value, ferry_scalar *storage)
{
    return (ferry_operand){NULL, ferry_scalar_of(storage, &value)};
}
#endif

// clang-format off
#define FERRY_OPERAND(x) \
    _Generic((x), ferry_view *: ferry_view_operand, const ferry_view *: ferry_view_operand, \
        ferry_scalar *: ferry_scalar_operand, const ferry_scalar *: ferry_scalar_operand, \
        default: ferry_number_operand)((x), &(ferry_scalar){.real = 0})
#define FERRY_OPERANDS_1(x)       FERRY_OPERAND(x)
#define FERRY_OPERANDS_2(x, ...)  FERRY_OPERAND(x), FERRY_OPERANDS_1(__VA_ARGS__)
#define FERRY_OPERANDS_3(x, ...)  FERRY_OPERAND(x), FERRY_OPERANDS_2(__VA_ARGS__)
#define FERRY_OPERANDS_4(x, ...)  FERRY_OPERAND(x), FERRY_OPERANDS_3(__VA_ARGS__)
#define FERRY_OPERANDS_5(x, ...)  FERRY_OPERAND(x), FERRY_OPERANDS_4(__VA_ARGS__)
#define FERRY_OPERANDS_6(x, ...)  FERRY_OPERAND(x), FERRY_OPERANDS_5(__VA_ARGS__)
#define FERRY_OPERANDS_7(x, ...)  FERRY_OPERAND(x), FERRY_OPERANDS_6(__VA_ARGS__)
#define FERRY_OPERANDS_8(x, ...)  FERRY_OPERAND(x), FERRY_OPERANDS_7(__VA_ARGS__)
#define FERRY_OPERANDS_9(x, ...)  FERRY_OPERAND(x), FERRY_OPERANDS_8(__VA_ARGS__)
#define FERRY_OPERANDS_10(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_9(__VA_ARGS__)
#define FERRY_OPERANDS_11(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_10(__VA_ARGS__)
#define FERRY_OPERANDS_12(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_11(__VA_ARGS__)
#define FERRY_OPERANDS_13(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_12(__VA_ARGS__)
#define FERRY_OPERANDS_14(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_13(__VA_ARGS__)
#define FERRY_OPERANDS_15(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_14(__VA_ARGS__)
#define FERRY_OPERANDS_16(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_15(__VA_ARGS__)
#define FERRY_17TH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, ...) q
#define FERRY_EVAL_COUNTED(count, stream, formula, ...) \
    FERRY_EVAL_PASTED(count, stream, formula, __VA_ARGS__)
#define FERRY_EVAL_PASTED(count, stream, formula, ...) \
    ferry_eval((formula), count, (const ferry_operand[]){FERRY_OPERANDS_##count(__VA_ARGS__)}, (stream))
/** @endcond */

/** ferry_eval() with 1 to 16 operands, each a pointer to a view or to a scalar, or a number. */
#define FERRY_EVAL(stream, formula, ...) \
    FERRY_EVAL_COUNTED(FERRY_17TH(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0), \
                       stream, formula, __VA_ARGS__)
// clang-format on

#endif
#endif
