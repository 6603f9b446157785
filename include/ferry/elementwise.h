/**
 * @file
 * Elementwise arithmetic on views of the four floating types.
 *
 * The operands of a call are on one device, have equal extents and, unless stated, one type. Their
 * addresses and strides are multiples of the size of one real number of that type. An output may be
 * identical to an input, or disjoint from it. It must not contain the numerator or the denominator
 * of one of the call's scalars.
 *
 * Operands of different types must not overlap. A stride of 0 repeats an input along an axis.
 *
 * These rules of rounding hold for all of Ferry's arithmetic:
 *
 * - On a CPU, an operation rounds and flushes to zero as the thread that submitted it did,
 *   whichever threads compute it. The exception is a GPU build's plain shape on the host, where
 *   each thread keeps its own mode. A GPU always rounds to nearest, and so does a formula's pass
 *   that has a maths function.
 * - Kernels never trap and leave no exception flag raised, so `-ffpe-trap` does not fire in them,
 *   even on a real overflow. The exception is a call from blas.h on short, dense vectors, on the
 *   host and with #FERRY_NOW. That computes under the caller's traps, as a BLAS library would.
 */
#ifndef FERRY_ELEMENTWISE_H
#define FERRY_ELEMENTWISE_H

#include "scalar.h"

#define FERRY_CONJ_X 1U /**< Flag: read `x`, or `src`, conjugated. No effect on real types. */
#define FERRY_CONJ_Y 2U /**< Flag: read `y` conjugated. No effect on real types. */

/** y = alpha x + y. If alpha is zero, `x` is not read. Takes #FERRY_CONJ_X. */
FERRY_API ferry_status ferry_axpy(const ferry_scalar *alpha, const ferry_view *x,
                                  const ferry_view *y, unsigned flags, ferry_stream *stream);

/** y = alpha x + beta y. An operand whose factor is zero is not read. Takes both flags. */
FERRY_API ferry_status ferry_axpby(const ferry_scalar *alpha, const ferry_view *x,
                                   const ferry_scalar *beta, const ferry_view *y, unsigned flags,
                                   ferry_stream *stream);

/** x = alpha x. It multiplies even by zero, so a NaN stays. Takes #FERRY_CONJ_X. */
FERRY_API ferry_status ferry_scal(const ferry_scalar *alpha, const ferry_view *x, unsigned flags,
                                  ferry_stream *stream);

/** Exchanges the elements of `x` and `y`. Takes both flags. */
FERRY_API ferry_status ferry_swap(const ferry_view *x, const ferry_view *y, unsigned flags,
                                  ferry_stream *stream);

/**
 * dst = x y, element by element. Takes both flags.
 *
 * If `dst` and `x` are complex, `y` may also be real, of the same precision.
 */
FERRY_API ferry_status ferry_multiply(const ferry_view *dst, const ferry_view *x,
                                      const ferry_view *y, unsigned flags, ferry_stream *stream);

/**
 * dst = src, from single to double precision or back, rounding to nearest.
 *
 * Both are real or both complex. With equal types it is ferry_copy(); otherwise they are disjoint.
 */
FERRY_API ferry_status ferry_convert(const ferry_view *dst, const ferry_view *src,
                                     ferry_stream *stream);

#if !defined(__cplusplus) && defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L

/** y = alpha x + y on `n` adjacent elements, whose type is that of the pointers. */
#define FERRY_AXPY(device, n, alpha, x, y, stream)                                                 \
    ferry_axpy(FERRY_SCALAR(alpha), FERRY_ARRAY(x, device, n), FERRY_ARRAY(y, device, n), 0,       \
               (stream))

#endif
#endif
