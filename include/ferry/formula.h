/**
 * @file
 * Formulas: arithmetic on views, written as text. Ferry runs a formula in as few passes over memory
 * as it can.
 *
 * @code
 * FERRY_EVAL(stream, "x += a*p; r -= a*q; rr = sum(abs2(r))", x, a, p, r, q, rr);
 * @endcode
 *
 * Read docs/formulas.md first. It teaches the language by examples, and lists the operators and
 * functions. This header has the exact rules, and uses these words:
 *
 * - An *operand* is an argument of the call, which a name in the text stands for. It is an *array*,
 *   given as a view, or a *scalar*, given as a number or a #ferry_scalar.
 * - A *single element* is an array of one element, such as the result of a sum.
 * - A *ratio* is a scalar with a numerator or a denominator that is read when the work runs.
 * - A *target* is an array that a statement assigns to.
 * - A *pass* is one loop over memory, which may run several statements.
 * - A *shape* is one of Ferry's three sets of kernels: CPU, GPU or plain. device.h names them.
 *
 * **Statements.** A statement is `target = expression`, or the same with `+=`, `-=`, `*=` or `/=`.
 * It ends at a `;` or at the end of its line, and blank statements are skipped. It continues on the
 * next line inside parentheses, after an operator or a comma, or after `&`. The result is as if
 * each statement finished before the next began.
 *
 * A statement may read an element that it writes only to compute that same element. So `x = x*x`
 * and `u(j,0) = u(j,1)` are allowed, but `a(i,j) = a(j,i)` and `u(i) = u(i-1)` over several
 * positions give #FERRY_ERR_OVERLAP. The rule is about memory, so it also holds for two names of
 * one array.
 *
 * **Operands.** The call gives the operands in the order in which their names first appear in the
 * text. A first statement such as `with y, x, n` sets the order instead. It must list every
 * operand, and may also list ones that the text does not use.
 *
 * **Names** have ASCII letters, digits and `_`. Their case matters in C and C++, but not in
 * Fortran. The case of a function's name never matters.
 *
 * **Numbers** are written `2`, `.5`, `1e-3` or `1.0d0`, in any locale. A number outside the range
 * of doubles is refused.
 *
 * **Functions.** A name is a function only if `(` follows it. In `sum(gamma(x))`, `gamma` could be
 * a function that Ferry lacks, or an array with the index `x`. These rules decide:
 *
 * - A name that `with` lists is always an array.
 * - A name that any statement assigns to is an array wherever subscripts follow it. If it is also a
 *   function's name, and you read it through an indirect subscript, you must list it in `with`.
 * - Any other name is refused if it is a maths function of C, Fortran or NumPy that Ferry lacks.
 * - A few such functions have names that arrays often have, such as `y0`, `mean` and `scale`. Ferry
 *   takes `scale(i)` for an array if another array of the statement also has the index `i`. Only
 *   the first index is compared.
 *
 * **Expressions.**
 *
 * - All arithmetic is in floating point, so `1/2` is 0.5.
 * - `**` groups from the right, and `-x**2` is `-(x**2)`.
 * - A sign may follow an operator, so `a--b` is `a - (-b)`. C's `++x` and `--x` are refused.
 * - A comparison gives 0 or 1. A chain such as `a < b < c` is refused. Complex numbers can be
 *   compared only for equality or inequality.
 * - `cmplx`, `min`, `max`, `minval`, `maxval` and the condition of `where` take only real values.
 * - `min` and `max` give NaN if an argument is NaN.
 * - The branch that `where` does not take has no effect on the value.
 * - `abs` and complex division do not overflow in their intermediate steps. Division by a complex
 *   zero gives NaN.
 * - A formula multiplies even by zero, so `0*x` is NaN where `x` is. ferry_axpy() differs in this.
 *
 * **Maths functions** are C's, and so are their values at infinities, zeros and NaNs. `mod` is
 * `fmod`, and `sign(a, b)` is `copysign`. A real argument gives a real value, so `sqrt(-1)` is NaN.
 *
 * Only `exp`, `log` and `sqrt` also take complex numbers, with C's branch cuts. They may give NaN
 * where C does not, if a part of the argument is NaN, or if that of `exp` has an infinite imaginary
 * part. A scalar counts as real whenever its imaginary part is zero. To get its complex root even
 * then, write `sqrt(cmplx(real(a), imag(a)))`.
 *
 * - A value is within 4 units in its last place. For a complex value, the unit is that of its
 *   modulus. One exception is known: glibc's `cos` and `tan` are up to 15 units off at 5.3e255, the
 *   double that is nearest to a multiple of π/2.
 * - `x**n` with a whole constant `n` from -3 to 6 is repeated multiplication, which is quick. If
 *   `x` is complex, or if the build has a device without a maths library, the same holds for any
 *   whole constant under 2^31 in size. The error then grows with `n`.
 * - A pass that has a maths function rounds to nearest, whatever the caller's mode.
 * - The last bits depend on the device, the shape, the width of vectors and the maths library.
 * - A device that has no maths library gives #FERRY_ERR_UNSUPPORTED. A whole constant power and the
 *   `sqrt` of a real number need no library.
 *
 * **Logic** gives 0 or 1. Any value but zero is true, even a NaN. Comparisons bind more tightly
 * than `&&`, and `&&` more tightly than `||`. As in C, `!a > b` is `(!a) > b`. As in Fortran,
 * `.not. a > b` is `.not. (a > b)`.
 *
 * **Indices** are the names in subscripts. An array takes one subscript for each axis, in the order
 * of its view. An index with no range runs over its whole axis, so all the axes that it names in a
 * statement must have the same extent. An operand repeats along the indices that it lacks.
 *
 * In a statement that has indices, a name without subscripts must be a scalar or a single element.
 * In a statement that has none, such as `y = a*x`, all arrays but single elements must have equal
 * extents.
 *
 * An index may also be used as a number, whose value is the position, as in `x(i) = h*i`. It must
 * then have a range, or be a whole subscript somewhere in the statement. An index may not have the
 * name of a scalar, of a view of integers, or of an operand that the text shows to be a single
 * element.
 *
 * **Ranges.** Positions count from 0, but in Fortran from 1 whatever the declared bounds. The
 * statement `i = first:last` gives `i` a range that includes both ends, and is empty if
 * `last < first`. It holds until `i` is given another range.
 *
 * A range that no subscript uses is refused. That catches `i = 1:n; y = x`, which would write all
 * of `y`. An unused range is allowed if a later statement uses another range, or has only constant
 * subscripts. So several formulas can start with the same line of ranges.
 *
 * **Subscripts** have the form `m*i + c` or `c`, in a target as in an input. Anything that reduces
 * to that form will do, such as `n - i`. `m`, `c` and the ends of ranges are made of constants and
 * of real scalars that are not ratios. Their values must be whole numbers. An index needs a range
 * unless it is the whole subscript.
 *
 * In `u(n)`, the name `n` could be an index or a scalar. It is a scalar if `with` lists it, or if
 * an earlier range or subscript has used it as one. Otherwise it is an index.
 *
 * A position outside its array gives #FERRY_ERR_ARGUMENT, unless an empty range leaves it unused.
 *
 * **Indirect subscripts.** In an input, a subscript may be an element of an integer array, as in
 * `x(p(i))`. It may also be a temporary that is just such an element. Its values are positions, so
 * they count from 0, or in Fortran from 1.
 *
 * If a value is outside its axis, nothing is read there, and the work fails with #FERRY_ERR_INDEX.
 * That holds even in a branch that `where` does not take. The formula's targets are then undefined.
 * When Ferry checks for overlap, it takes the statement to read the whole of that axis.
 *
 * **Temporaries.** `t := expression` names a value. It is not an operand, and takes no memory. It
 * has the indices of its expression, so you write it without subscripts. The expression may not
 * contain a reduction. The temporary keeps the value that it had at its own statement, until
 * another `:=` gives the name a new one.
 *
 * A temporary is computed again in each pass that uses it, in that pass's precision. Its arrays
 * count towards the limits of the statement that uses it. Its use is refused if one of its indices
 * has been given a new range, or if an earlier pass has since overwritten what it read.
 *
 * **Reductions** are `sum`, `minval` and `maxval`. A reduction runs over the indices that appear
 * inside it but not in the target. Such an index may not appear outside a reduction. reduce.h says
 * how accurate sums are, and when they repeat bit for bit.
 *
 * - A reduction whose arrays have only the target's indices is refused.
 * - In a statement without indices, the target is a single element. Each reduction then runs over
 *   all the elements of its own arrays, so two reductions may have different extents.
 * - A reduction with no array and no index, such as `sum(1)`, runs over all the statement's indices
 *   that the target lacks.
 * - Reductions do not nest.
 * - With no terms, `sum`, `minval` and `maxval` give 0, +∞ and −∞. A NaN among the terms gives NaN.
 *
 * **Types.** Arrays may be real or complex, in single or double precision, and may be mixed freely.
 * Inputs may also be signed or unsigned integers of 32 or 64 bits. A complex value is refused for a
 * real target. A scalar is complex if its imaginary part is not zero, or if its numerator or
 * denominator is complex. The numerator and denominator are read when their statement runs, so they
 * may be the results of earlier statements.
 *
 * **Precision** is chosen for each statement. A statement computes in doubles if either of these
 * holds:
 *
 * - One of its arrays holds doubles or integers, or it uses an index as a number.
 * - It has more arrays or scalars than one pass holds.
 *
 * It also does so wherever floats could spoil the result:
 *
 * - It has a ratio, whose size is not known beforehand.
 * - A number or a scalar, or a product of them, may lie outside the range of floats.
 * - It has a constant exponent over 2^24 in size.
 * - It adds, subtracts or compares two values that contain no array, as in `x*(1 - a)`, unless one
 *   of them is the literal 0.
 * - It takes a maths function of a value that contains no array, as in `x*sin(a)`.
 * - A reduction's term has a product, a quotient or a power of arrays, as in `sum(x*x*w)`.
 *
 * Two kinds of `sum` are exempt from the last rule. In one, the term is a single product, such as
 * `x*y` or `(x - y)**2`. In the other, it adds up to 16 real squares. In both, no factor may itself
 * have a product of arrays, or a scalar whose size is outside about 1e-6 to 1e6. Their terms have
 * the range of doubles, as every sum's total does.
 *
 * Any other statement computes in floats, and its numbers and scalars are rounded to floats. But
 * the arithmetic around a reduction, as in `sqrt(sum(x*x))/n`, is always in doubles. So in a
 * statement that reduces, the second list applies only inside the reductions. A later statement
 * sees the rounded value that an earlier one stored.
 *
 * **Devices.** All arrays must be on one device, except that the target of a statement that reduces
 * may be on the host. Such a target is written in stream order, and other statements may read it by
 * the same name. A statement whose arrays are all on the host runs there.
 *
 * **Passes.** Neighbouring statements over the same extents share one pass, unless:
 *
 * - one needs the result of the other's reduction;
 * - one writes elements that the other uses at another position, or in a ratio;
 * - together they have more arrays or scalars than a pass holds;
 * - their precisions differ;
 * - or both reduce, and their results have different axes.
 *
 * If one statement has reductions over different indices, each may take a pass. Their results then
 * wait in memory from the device's pool. On a device a pass is one launch, but in the plain shape a
 * pass that reduces may take more.
 *
 * An array that is transposed against the target is read in tiles, which keeps it fast. A pass
 * tiles only one such axis, and a pass that reduces tiles none. Other transposed arrays are slow to
 * read.
 *
 * A pass holds 16 scalars and 32 different array references, such as `a(i,j)` and `a(j,i)`. A
 * reference that is used both in and outside a reduction counts twice. An index that is used as a
 * number counts once, and a reference with indirect subscripts up to five times. A longer statement
 * takes a further pass for about every 24 references. Each such pass borrows an array of doubles
 * from the pool, with an element for each position of its indices.
 *
 * **Limits.** Going over one gives #FERRY_ERR_ARGUMENT.
 *
 * - The text has at most 16,384 bytes, and 32 operands.
 * - It has at most about 16,384 operations. A temporary counts in each statement that uses it.
 * - The numbers of ranges and subscripts are under 2^53 in size.
 * - Parentheses, calls and subscripts nest at most 32 deep, and so do powers.
 * - A statement has at most 16 indices, and those that run together have at most 2^56 positions.
 * - It has at most 32 reductions, of which a complex one counts as two.
 * - It has at most 128 different array references, counting the target. If those do not fit in one
 *   pass, it has at most 8 indices.
 * - A pass holds at most 128 real values at once, and has at most 65,535 real operations.
 */
#ifndef FERRY_FORMULA_H
#define FERRY_FORMULA_H

#include "scalar.h"

/** What a name in a formula stands for. Exactly one of the two is set. */
typedef struct ferry_operand {
    const ferry_view *view;     /**< Read or written in stream order. */
    const ferry_scalar *scalar; /**< A constant or a ratio; see scalar.h. */
} ferry_operand;

/**
 * Evaluates a formula. The operands are in the order of its `with`, or else of their first use.
 *
 * The call copies the text, the operands, and their views and scalars, but not the arrays. If it
 * refuses the formula, nothing is written. ferry_last_error() then gives the column of the mistake,
 * counted from 1, and its line if the text has several.
 *
 * Ferry parses and plans a formula at its first call. It keeps the last 1,024 plans, up to 4 MiB,
 * for all threads. A later call reuses a plan if these are the same:
 *
 * - the text;
 * - the operands' types, devices, extents, strides and overlaps;
 * - the scalars that ranges and subscripts use.
 *
 * Addresses and the other scalars may change. With floats, though, a scalar whose size is outside
 * about 1e-6 to 1e6 may need another plan.
 *
 * A call that reuses a plan allocates and uploads nothing, with two exceptions:
 *
 * - A device reads a value that is on the host.
 * - A pass's operands do not fit in its kernel's arguments. An array takes 1 word of those, a
 *   number 2 and a ratio 5. The GPU shape has room for 47 words. The plain shape has room for 54,
 *   of which a compiled kernel needs some for its axes.
 *
 * A formula that has run for a while is compiled in the background, which allocates host memory.
 * Its results do not change. docs/compiling.md has the settings.
 */
FERRY_API ferry_status ferry_eval(const char *formula, int count, const ferry_operand *operands,
                                  ferry_stream *stream);

/**
 * Checks a formula as ferry_eval() does, runs nothing, and describes its passes, a line for each.
 *
 * Each line says whether the pass runs compiled, and if not, why. `text` has room for `capacity`
 * bytes, and a longer description is cut to fit. Its wording may change in any release.
 */
FERRY_API ferry_status ferry_eval_explain(const char *formula, int count,
                                          const ferry_operand *operands, char *text,
                                          size_t capacity);

/**
 * Tells which operands a formula writes: bit k of `targets` is set if operand k is a target.
 *
 * It checks only the text and the count. Bindings for other languages use it to protect constants.
 */
FERRY_API ferry_status ferry_eval_targets(const char *formula, int count, uint32_t *targets);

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
        default: ferry_number_operand)(FERRY_NO_CHAR(x), &(ferry_scalar){.real = 0})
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
#define FERRY_OPERANDS_17(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_16(__VA_ARGS__)
#define FERRY_OPERANDS_18(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_17(__VA_ARGS__)
#define FERRY_OPERANDS_19(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_18(__VA_ARGS__)
#define FERRY_OPERANDS_20(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_19(__VA_ARGS__)
#define FERRY_OPERANDS_21(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_20(__VA_ARGS__)
#define FERRY_OPERANDS_22(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_21(__VA_ARGS__)
#define FERRY_OPERANDS_23(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_22(__VA_ARGS__)
#define FERRY_OPERANDS_24(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_23(__VA_ARGS__)
#define FERRY_OPERANDS_25(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_24(__VA_ARGS__)
#define FERRY_OPERANDS_26(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_25(__VA_ARGS__)
#define FERRY_OPERANDS_27(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_26(__VA_ARGS__)
#define FERRY_OPERANDS_28(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_27(__VA_ARGS__)
#define FERRY_OPERANDS_29(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_28(__VA_ARGS__)
#define FERRY_OPERANDS_30(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_29(__VA_ARGS__)
#define FERRY_OPERANDS_31(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_30(__VA_ARGS__)
#define FERRY_OPERANDS_32(x, ...) FERRY_OPERAND(x), FERRY_OPERANDS_31(__VA_ARGS__)
#define FERRY_33RD(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, \
                   A, B, C, D, E, F, G, H, J, K, L, M, N, O, P, Q, last, ...) last
#define FERRY_ARGUMENT_COUNT(...) \
    FERRY_33RD(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, \
               16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define FERRY_EVAL_COUNTED(count, stream, formula, ...) \
    FERRY_EVAL_PASTED(count, stream, formula, __VA_ARGS__)
#define FERRY_EVAL_PASTED(count, stream, formula, ...) \
    ferry_eval((formula), count, (const ferry_operand[]){FERRY_OPERANDS_##count(__VA_ARGS__)}, (stream))
/** @endcond */

/**
 * Calls ferry_eval() with 1 to 32 operands. Each is a number, or a pointer to a view or to a
 * scalar.
 *
 * An operand of type `char` does not compile, as it is most likely a mistake. A constant such as
 * `'N'` does compile, as it is an `int` in C.
 */
#define FERRY_EVAL(stream, formula, ...) \
    FERRY_EVAL_COUNTED(FERRY_ARGUMENT_COUNT(__VA_ARGS__), stream, formula, __VA_ARGS__)
// clang-format on

#endif
#endif
