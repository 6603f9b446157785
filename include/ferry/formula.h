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
 * with `;`, a new line or the text, and blank ones are skipped. It goes on past the end of a line
 * inside parentheses, after an operator or a comma, or after `&`. The result is as if each ran
 * whole, in turn. A statement may read the elements that it writes, under any name, only where it
 * writes each. So `x = x*x` and `u(j,0) = u(j,1)` are allowed, but `a(i,j) = a(j,i)` and
 * `u(i) = u(i-1)` over several positions give #FERRY_ERR_OVERLAP.
 *
 * **Operands.** A first statement such as `with y, x, n` gives their order. A name that it lacks is
 * then refused, and one that the text does not use is allowed. Without it, the names bind in the
 * order in which they first appear.
 *
 * **Names** have ASCII letters, digits and `_`. Their case matters in C and C++, but not in
 * Fortran, and that of functions never does. Numbers are written `2`, `.5`, `1e-3` or `1.0d0`, in
 * any locale. One that is outside a double's range is refused.
 *
 * **Functions.** A name is a function only if `(` follows it. In `sum(gamma(x))`, `gamma` could be
 * a function that Ferry lacks, or an array with the index `x`. These rules decide:
 *
 * - A name that `with` lists is always an array.
 * - A name that any statement assigns to is an array wherever subscripts follow it. But to read it
 *   through an indirect subscript, list it in `with` if it is also a function's name.
 * - Any other name of a maths function of C, Fortran or NumPy that Ferry lacks is refused.
 * - Some of those are also common names of arrays, such as `y0`, `mean` and `scale`. Such a name is
 *   an array if another array of the statement uses its first index.
 *
 * **Expressions.** All arithmetic is floating, so `1/2` is 0.5. `**` groups from the right. A sign
 * may follow an operator, and `-x**2` is `-(x**2)`. Comparisons give 0 or 1 and do not chain; only
 * those of equality take complex numbers. `cmplx`, `min`, `max`, `minval`, `maxval` and the
 * condition of `where` take reals. In `min` and `max` a NaN gives NaN. The branch that `where` does
 * not take has no effect on the value. `abs` and complex division do not overflow early, and
 * division by a complex zero gives NaN. Unlike ferry_axpy(), a formula multiplies by a zero factor,
 * so a NaN stays. C's `++x` and `--x` are refused, but `a--b` is `a - (-b)`.
 *
 * **Maths functions** are C's, and so are their values at infinities, zeros and NaNs. `mod` is
 * `fmod`, and `sign(a, b)` is `copysign`. They take reals, but `exp`, `log` and `sqrt` also take
 * complex numbers, with C's branch cuts. Where a part is NaN, or `exp` has an infinite angle, the
 * value may be NaN where C's is not. A real argument gives a real value, so `sqrt(-1)` is NaN. A
 * scalar is real whenever its imaginary part is zero. For its complex root in every case, write
 * `sqrt(cmplx(real(a), imag(a)))`.
 *
 * - A value is within 4 units in its last place. For a complex value, the unit is that of its
 *   modulus. One exception is known: glibc's `cos` and `tan` are up to 15 units off at 5.3e255, the
 *   double that is nearest to a multiple of π/2.
 * - A power with a whole constant from -3 to 6 is repeated multiplication, which is quick. So is
 *   `x**n` with any whole constant under 2^31 in size, if `x` is complex, or if the build has a
 *   device without a maths library. Its error then grows with `n`.
 * - A pass that has a maths function rounds to nearest, whatever the caller's mode.
 * - The last bits depend on the device, the shape, the width of vectors and the maths library.
 * - A device that has no maths library gives #FERRY_ERR_UNSUPPORTED. A whole constant power and the
 *   `sqrt` of a real number need no library.
 *
 * **Logic** gives 0 or 1. All but zero is true, NaN included. `&&` is tighter than `||`, and both
 * are looser than comparisons. `!` is as tight as a sign, as in C, but `.not.` takes a whole
 * comparison, as in Fortran.
 *
 * **Indices** are names in subscripts. A view has a subscript for each axis, in the view's order.
 * An index with no range runs over its whole axis, and all its uses in a statement have the same
 * extent. An operand repeats along the indices that it lacks. In a statement with indices, a name
 * without subscripts is a scalar or a single element. In one with none, the views have equal
 * extents or a single element.
 *
 * An index may also be used as a number, whose value is the position, as in `x(i) = h*i`. It must
 * then have a range, or be a whole subscript somewhere in the statement. An index may not have the
 * name of a scalar, of a view of integers, or of an operand that the text shows to be a single
 * element.
 *
 * **Ranges.** Positions count from 0, but in Fortran from 1 whatever the declared bounds. The
 * statement `i = first:last` includes both ends, and holds until `i` is given another range. It is
 * empty if `last < first`. A range that no subscript uses is refused, which catches
 * `i = 1:n; y = x`. It is allowed if a later statement uses another range, or has only constant
 * subscripts. So several formulas can start with the same line of ranges.
 *
 * **Subscripts** are `m*i + c` in any spelling, or `c` alone, on either side of an assignment. The
 * index needs a range unless it is *bare*, that is, the whole subscript. `m`, `c` and the ends of
 * ranges are made of constants and of real scalars that are not ratios, and their values must be
 * whole. A bare name is such a scalar if `with` lists it, or if an earlier range or subscript has
 * used it as one; otherwise it is an index. A position outside its array gives #FERRY_ERR_ARGUMENT,
 * unless an empty range leaves it unused.
 *
 * **Indirect subscripts.** In an input, a subscript may instead be an element of an integer array,
 * or a temporary that is just such an element. Its values are positions, so they count from 0, or
 * in Fortran from 1. If one is outside its axis, nothing is read there and the work fails with
 * #FERRY_ERR_INDEX, even if `where` does not take that branch. The formula's targets are then
 * undefined. For the rule on overlap, the statement reads the whole of that axis.
 *
 * **Temporaries.** `t := expression` names a value, which is no operand and takes no memory. It has
 * the indices of its expression, so it takes no subscripts, and it holds no reduction. It keeps the
 * value that it had at its own statement, until another `:=` gives the name a new one.
 *
 * A temporary is computed again in each pass that uses it, in that pass's precision. Its arrays
 * count towards the limits of the statement that uses it. Its use is refused if one of its indices
 * has been given a new range, or if an earlier pass has since overwritten what it read.
 *
 * **Reductions.** A reduction runs over the indices that appear inside it but not in the target.
 * Such an index may not appear outside a reduction. reduce.h has the accuracy and repeatability.
 *
 * - A reduction whose arrays have only the target's indices is refused.
 * - In a statement without indices, the target is a single element. Each reduction then runs over
 *   all the elements of its own arrays, so two reductions may have different extents.
 * - A reduction with no array and no index, such as `sum(1)`, runs over all the statement's indices
 *   that the target lacks.
 * - Reductions do not nest.
 * - With no terms, `sum`, `minval` and `maxval` give 0, +∞ and −∞. A NaN among the terms gives NaN.
 *
 * **Types.** Views have the four floating types, mixed freely. Inputs may also be signed or
 * unsigned integers of 32 or 64 bits. A complex value is refused for a real target. A scalar is
 * complex if its imaginary part is not zero, or if its numerator or denominator is complex. Those
 * two are read when their statement runs, so they may be the results of earlier statements.
 *
 * **Precision** belongs to each statement. It computes in doubles if any of these holds:
 *
 * - One of its views holds doubles or integers, or it uses an index as a number.
 * - It has more arrays or scalars than a pass holds.
 * - It has a ratio, whose size is not known beforehand.
 * - A number or a scalar, or a product of them, is outside a float's range or may be so.
 * - It has a constant exponent over 2^24 in size.
 * - It adds, subtracts or compares two values that have no array, as in `x*(1 - a)`. A written 0
 *   does not count. Or it takes a maths function of such a value, as in `x*sin(a)`.
 * - A reduction's term has a product, a quotient or a power of arrays. There are two exceptions for
 *   `sum`: a single product, such as `x*y` or `(x - y)**2`, and a sum of up to 16 real squares.
 *   Their factors must have no product of arrays, and no scalar outside about 1e-6 to 1e6.
 *
 * Otherwise it computes in floats, to which its numbers and scalars are rounded. In a statement
 * that reduces, the arithmetic outside the reductions is always in doubles, so the last five rules
 * look only inside them. A sum has the range of doubles, and so have the terms of those two
 * exceptions. A later statement sees the rounded value that an earlier one stored.
 *
 * **Places.** The views are on one device, except that the target of a statement that reduces may
 * be on the host. It is written in stream order, and other statements may read it by that name. A
 * statement whose views are all on the host runs there.
 *
 * **Passes.** Neighbouring statements over the same extents share one pass over memory, unless one
 * needs the other's reduction, their overlap forbids it, their precisions differ, or both reduce
 * and keep different axes. Reductions of one statement over different indices may take a pass each,
 * and their results then wait in memory from the device's pool. On a device a pass is one launch;
 * in the plain shape, one that reduces may be more. An operand that is transposed against the
 * target is read in tiles. That holds for one transposed axis in a pass, and not in a pass that
 * reduces, where such an operand is slow.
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
 * - With its temporaries written out in each statement, it has about 16,384 operations at most.
 * - The numbers of ranges and subscripts are under 2^53 in size.
 * - Parentheses, calls and subscripts, or powers, nest 32 deep.
 * - A statement has at most 16 indices, and those that run together have at most 2^56 positions.
 * - It has at most 32 reductions, of which a complex one counts as two.
 * - It has at most 128 different array references, with the target. If they take several passes, it
 *   has at most 8 indices.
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
 * Evaluates a formula. The operands are in the order of its `with`, or else of their first use.
 *
 * The call copies the text and the structs. If it refuses them, nothing is written, and
 * ferry_last_error() gives the column, counted from 1, and the line if the text has several.
 *
 * A formula is planned at its first call. All threads share the last 1,024 plans, within 4 MiB. A
 * later call reuses a plan if these are the same:
 *
 * - the text;
 * - the operands' types, devices, extents, strides and overlaps;
 * - the scalars that ranges and subscripts use.
 *
 * Addresses and the other scalars may change. With floats, though, a scalar whose size is outside
 * about 1e-6 to 1e6 may need another plan.
 *
 * A call that reuses a plan allocates and uploads nothing, with two exceptions. One is a value that
 * a device reads from the host. The other is a pass whose operands do not fit in its kernel's
 * arguments. There are 47 of those in the GPU shape, where an array takes 1, a number 2 and a
 * ratio 5. The plain shape has 54, and there a compiled kernel needs some for its axes too.
 *
 * A formula that has run for a while is compiled in the background, which allocates host memory.
 * Its results do not change. docs/compiling.md has the settings.
 */
FERRY_API ferry_status ferry_eval(const char *formula, int count, const ferry_operand *operands,
                                  ferry_stream *stream);

/**
 * Checks a formula as ferry_eval() does, runs nothing, and describes its passes, a line for each.
 *
 * Each line says whether the pass runs compiled, and if not, why.
 * The text is for people, is cut to fit `capacity`, and may change in any release.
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
 * ferry_eval() with 1 to 32 operands, each a pointer to a view or to a scalar, or a number.
 *
 * A plain `char` does not compile. A constant such as `'N'` does, as it is an `int` in C.
 */
#define FERRY_EVAL(stream, formula, ...) \
    FERRY_EVAL_COUNTED(FERRY_ARGUMENT_COUNT(__VA_ARGS__), stream, formula, __VA_ARGS__)
// clang-format on

#endif
#endif
