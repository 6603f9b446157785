/**
 * @file
 * Formulas: arithmetic on views, written as text, and run in as few passes over memory as it
 * allows.
 *
 * @code
 * FERRY_EVAL(stream, "x += a*p; r -= a*q; rr = sum(abs2(r))", x, a, p, r, q, rr);
 * @endcode
 *
 * docs/formulas.md introduces the language, and lists its operators and functions. Its rules
 * follow.
 *
 * **Statements.** A statement is `target = expression`, or has `+=`, `-=`, `*=` or `/=`. It ends
 * with `;`, a new line or the text, and blank ones are skipped. The result is as if each ran whole,
 * in turn. A statement may read its target, under any name, only at the element that it writes: so
 * `x = x*x` is allowed, and `a(i,j) = a(j,i)` gives #FERRY_ERR_OVERLAP.
 *
 * **Names** have ASCII letters, digits and `_`. Their case matters in C and C++, but not in
 * Fortran, and that of functions never does. Numbers are written `2`, `.5`, `1e-3` or `1.0d0`, in
 * any locale. One that is outside a double's range is refused.
 *
 * **Functions.** A name is a function only if `(` follows it. `sum(exp(x))` also reads as an array
 * with an index, so the names of the maths functions of C, Fortran and NumPy that Ferry lacks are
 * refused before `(`. Those that arrays often have, such as `y0`, `mean` and `scale`, are allowed
 * if another array has the same first index. A target of any statement may have any name.
 *
 * **Expressions.** All arithmetic is floating, so `1/2` is 0.5. `**` groups from the right, and its
 * exponent is a constant expression with a whole value. A sign may follow an operator, and `-x**2`
 * is `-(x**2)`. Comparisons give 0 or 1 and do not chain; only those of equality take complex
 * numbers. `sqrt`, `cmplx`, `min`, `max`, `minval`, `maxval` and the condition of `where` take
 * reals. In `min` and `max` a NaN gives NaN. The branch that `where` does not take has no effect on
 * the value. `abs` and complex division do not overflow early, and division by a complex zero gives
 * NaN. Unlike ferry_axpy(), a formula multiplies by a zero factor, so a NaN stays.
 *
 * **Indices** are names in parentheses, one for each axis of the view, in the view's order. They
 * are local to a statement, and all uses of one have the same extent. An operand repeats along the
 * indices that it lacks. In a statement with indices, a name without any is a scalar or a single
 * element. In one with none, the views have equal extents or a single element.
 *
 * **Reductions.** Each runs over the indices of its own arrays that the target lacks. Such an index
 * may not appear outside a reduction. One whose arrays have only the target's indices is refused.
 * In a statement without indices the target is a single element, and each reduction runs over all
 * the elements of its own arrays, whose extents need not be those of another's. One that has no
 * array, such as `sum(1)`, runs over all the statement's indices that the target lacks. They do not
 * nest. Of nothing, `sum`, `minval` and `maxval` give 0, +∞ and −∞. A NaN among the terms gives
 * NaN. reduce.h has their accuracy and repeatability.
 *
 * **Types.** Views have the four floating types, mixed freely. Inputs may also be signed or
 * unsigned integers of 32 or 64 bits. A complex value is refused for a real target. A scalar is
 * complex if its imaginary part is not zero, or if its numerator or denominator is complex. Those
 * two are read when their statement runs, so they may be the results of earlier statements.
 *
 * **Precision** belongs to each statement. It computes in doubles if any of these holds:
 *
 * - One of its views holds doubles or integers.
 * - It has a ratio, whose size is not known beforehand.
 * - A number or a scalar, or a product of them, is outside a float's range or may be so.
 *
 * Otherwise it computes in floats, to which its numbers and scalars are rounded. All that is
 * outside a reduction, in a statement that has one, is in doubles and does not count for the last
 * two rules. A sum has the range of doubles, and so has a term that is a product or a sum of up to
 * 16 squares. A later statement sees the rounded value that an earlier one stored.
 *
 * **Places.** The views are on one device, except that the target of a statement that reduces may
 * be on the host. It is written in stream order, and other statements may read it by that name. A
 * statement whose views are all on the host runs there.
 *
 * **Passes.** Neighbouring statements over the same extents share one pass over memory, unless one
 * needs the other's reduction, their overlap forbids it, their precisions differ, or both reduce
 * and keep different axes. Reductions of one statement over different indices may take a pass each,
 * and their results then wait in memory from the device's pool. On a device a pass is one launch;
 * in the plain shape, one that reduces may be two. An operand that is transposed against the target
 * is read in tiles. That holds for one transposed axis in a pass, and not in a pass that reduces,
 * where such an operand is slow.
 *
 * **Limits.** Going over one gives #FERRY_ERR_ARGUMENT.
 *
 * - The text has at most 4,096 bytes, and 16 operands.
 * - Parentheses and calls, or powers, nest 32 deep. An exponent's size is under 2^31.
 * - A statement has at most 16 indices, and those that run together have at most 2^56 positions.
 * - It has at most 32 reductions, of which a complex one counts as two.
 * - It has at most 32 different array references, such as `a(i,j)` and `a(j,i)`. The target counts,
 *   and one that is used both in and outside a reduction counts twice. A reduction over other
 *   indices than the last counts as one.
 * - A pass holds at most 128 real values at once, and has at most 65,535 real operations.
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
 * The call copies the text and the structs. If it refuses them, nothing is written, and
 * ferry_last_error() gives the column, counted from 1, and the line if the text has several.
 *
 * A formula is planned at its first call, and found again by its text and its operands' types,
 * devices, extents, strides and overlaps. With floats, the rough size of each scalar counts too, in
 * five steps, of which the first spans 1e-6 to 1e6. All threads share one cache of the last 1,024
 * plans, within 4 MiB. A warm call allocates and uploads nothing, even with other addresses and
 * other values of its scalars. The exceptions are a value that a device reads from the host, and a
 * pass with more addresses and scalars than its kernel has arguments. The GPU shape has 47, of
 * which an array takes 1, a number 2 and a ratio 5. The plain shape has 54, and any scalar takes 5.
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
