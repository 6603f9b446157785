/**
 * @file
 * Reductions of views of the four floating types. Operands are as in elementwise.h.
 *
 * `result` is a view of one element, on the host or on the operands' device. It must not
 * overlap them. It is written in stream order: sync before reading it on the host, or leave it on
 * the device for a #ferry_scalar. It is real or complex as the value is, and may have either
 * precision. The result for empty views is 0.
 *
 * A sum of floats does not overflow or underflow on the way, as its terms and partial sums have the
 * range of doubles. That holds in GEMV and formulas too. Its error is under 1e-6 of the sum of the
 * terms' magnitudes, even if the result is a double.
 *
 * Sums and dot products of doubles are plain sums, as in BLAS: a product or a partial sum can
 * overflow where the result would not. ferry_nrm2() has no such limit. A NaN among the elements
 * gives NaN.
 *
 * A call gives the same bits on every run with the same build, device, settings and layout,
 * whatever the number of threads or teams, the other streams, and the place of the result. On a GPU
 * the operands' addresses modulo 16 bytes are part of the layout. The bits may differ between the
 * host and a GPU, between vector widths, and between layouts of the same numbers.
 */
#ifndef FERRY_REDUCE_H
#define FERRY_REDUCE_H

#include "elementwise.h"

/** The sum of x y. */
FERRY_API ferry_status ferry_dot(const ferry_view *x, const ferry_view *y, const ferry_view *result,
                                 ferry_stream *stream);

/** The sum of conj(x) y. */
FERRY_API ferry_status ferry_dotc(const ferry_view *x, const ferry_view *y,
                                  const ferry_view *result, ferry_stream *stream);

/** The sum of the elements. */
FERRY_API ferry_status ferry_sum(const ferry_view *x, const ferry_view *result,
                                 ferry_stream *stream);

/** The sum of |re x| + |im x|, which is real. */
FERRY_API ferry_status ferry_asum(const ferry_view *x, const ferry_view *result,
                                  ferry_stream *stream);

/** The Euclidean norm, which is real. It overflows or underflows only if the result itself does. */
FERRY_API ferry_status ferry_nrm2(const ferry_view *x, const ferry_view *result,
                                  ferry_stream *stream);

/**
 * The position of the first element with the largest |re x| + |im x|, or of the first NaN.
 *
 * Positions count from 0, with axis 0 fastest. `result` is a #FERRY_I64. The answer is right
 * even if that sum overflows. It reads in that order, so it is slow if axis 0 has the long stride.
 */
FERRY_API ferry_status ferry_iamax(const ferry_view *x, const ferry_view *result,
                                   ferry_stream *stream);

/**
 * ferry_axpy(), and in the same pass the sum of |y|² over the new `y`, which is real.
 *
 * `result` may be the numerator or the denominator of `alpha`.
 */
FERRY_API ferry_status ferry_axpy_sqnorm(const ferry_scalar *alpha, const ferry_view *x,
                                         const ferry_view *y, unsigned flags,
                                         const ferry_view *result, ferry_stream *stream);

#endif
