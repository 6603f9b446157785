/**
 * @file
 * Level-1 BLAS and GEMV by their usual names. For level-1 operations on views, see elementwise.h
 * and reduce.h, which also have the rules for rounding and accuracy.
 *
 * Each call takes the device that holds its arrays, then the usual arguments, and last a stream.
 *
 * The rules are those of the reference BLAS:
 *
 * - With `n <= 0` no vector is read or written, and a result is 0.
 * - Increments count elements. With a negative one the vector runs backwards, and the pointer is
 *   still its lowest address.
 * - An increment of 0 repeats one element. If that is an output, it is updated `n` times in turn.
 * - `scal`, `asum` and `iamax` take `incx <= 0` as `n = 0`.
 * - With `alpha = 0`, `axpy` does nothing. `scal` still multiplies, so a NaN stays.
 *
 * `axpby` does not read a vector whose factor is zero. `iamax` gives the first of equal elements,
 * or the first NaN if there is one.
 *
 * An output vector must either be identical to an input, or share no byte with it. `result` must
 * not be an element of `x` or `y`. Any other overlap is refused, and nothing is written.
 *
 * As in CBLAS, complex vectors and factors are `void` pointers, and positions count from 0. Factors
 * are in host memory, and are copied by the call.
 *
 * `result_device` says where `result` points, and is #FERRY_HOST or `device`. The result is written
 * in stream order, so sync before you read it on the host.
 */
#ifndef FERRY_BLAS_H
#define FERRY_BLAS_H

#include "elementwise.h"
#include "indexed.h"
#include "reduce.h"

/** y = alpha x + y, in floats. */
FERRY_API ferry_status ferry_saxpy(int device, int64_t n, float alpha, const float *x, int64_t incx,
                                   float *y, int64_t incy, ferry_stream *stream);

/** y = alpha x + y, in doubles. */
FERRY_API ferry_status ferry_daxpy(int device, int64_t n, double alpha, const double *x,
                                   int64_t incx, double *y, int64_t incy, ferry_stream *stream);

/** y = alpha x + y, in single complex numbers. */
FERRY_API ferry_status ferry_caxpy(int device, int64_t n, const void *alpha, const void *x,
                                   int64_t incx, void *y, int64_t incy, ferry_stream *stream);

/** y = alpha x + y, in double complex numbers. */
FERRY_API ferry_status ferry_zaxpy(int device, int64_t n, const void *alpha, const void *x,
                                   int64_t incx, void *y, int64_t incy, ferry_stream *stream);

/** y = alpha x + beta y, in floats. */
FERRY_API ferry_status ferry_saxpby(int device, int64_t n, float alpha, const float *x,
                                    int64_t incx, float beta, float *y, int64_t incy,
                                    ferry_stream *stream);

/** y = alpha x + beta y, in doubles. */
FERRY_API ferry_status ferry_daxpby(int device, int64_t n, double alpha, const double *x,
                                    int64_t incx, double beta, double *y, int64_t incy,
                                    ferry_stream *stream);

/** y = alpha x + beta y, in single complex numbers. */
FERRY_API ferry_status ferry_caxpby(int device, int64_t n, const void *alpha, const void *x,
                                    int64_t incx, const void *beta, void *y, int64_t incy,
                                    ferry_stream *stream);

/** y = alpha x + beta y, in double complex numbers. */
FERRY_API ferry_status ferry_zaxpby(int device, int64_t n, const void *alpha, const void *x,
                                    int64_t incx, const void *beta, void *y, int64_t incy,
                                    ferry_stream *stream);

/** x = alpha x, in floats. */
FERRY_API ferry_status ferry_sscal(int device, int64_t n, float alpha, float *x, int64_t incx,
                                   ferry_stream *stream);

/** x = alpha x, in doubles. */
FERRY_API ferry_status ferry_dscal(int device, int64_t n, double alpha, double *x, int64_t incx,
                                   ferry_stream *stream);

/** x = alpha x, in single complex numbers. */
FERRY_API ferry_status ferry_cscal(int device, int64_t n, const void *alpha, void *x, int64_t incx,
                                   ferry_stream *stream);

/** x = alpha x, in double complex numbers. */
FERRY_API ferry_status ferry_zscal(int device, int64_t n, const void *alpha, void *x, int64_t incx,
                                   ferry_stream *stream);

/** x = alpha x, in single complex numbers with a real alpha. */
FERRY_API ferry_status ferry_csscal(int device, int64_t n, float alpha, void *x, int64_t incx,
                                    ferry_stream *stream);

/** x = alpha x, in double complex numbers with a real alpha. */
FERRY_API ferry_status ferry_zdscal(int device, int64_t n, double alpha, void *x, int64_t incx,
                                    ferry_stream *stream);

/** Exchanges two vectors of floats. */
FERRY_API ferry_status ferry_sswap(int device, int64_t n, float *x, int64_t incx, float *y,
                                   int64_t incy, ferry_stream *stream);

/** Exchanges two vectors of doubles. */
FERRY_API ferry_status ferry_dswap(int device, int64_t n, double *x, int64_t incx, double *y,
                                   int64_t incy, ferry_stream *stream);

/** Exchanges two vectors of single complex numbers. */
FERRY_API ferry_status ferry_cswap(int device, int64_t n, void *x, int64_t incx, void *y,
                                   int64_t incy, ferry_stream *stream);

/** Exchanges two vectors of double complex numbers. */
FERRY_API ferry_status ferry_zswap(int device, int64_t n, void *x, int64_t incx, void *y,
                                   int64_t incy, ferry_stream *stream);

/** The sum of x y, in floats. */
FERRY_API ferry_status ferry_sdot(int device, int64_t n, const float *x, int64_t incx,
                                  const float *y, int64_t incy, float *result, int result_device,
                                  ferry_stream *stream);

/** The sum of x y, in doubles. */
FERRY_API ferry_status ferry_ddot(int device, int64_t n, const double *x, int64_t incx,
                                  const double *y, int64_t incy, double *result, int result_device,
                                  ferry_stream *stream);

/** The sum of x y, in single complex numbers. */
FERRY_API ferry_status ferry_cdotu(int device, int64_t n, const void *x, int64_t incx,
                                   const void *y, int64_t incy, void *result, int result_device,
                                   ferry_stream *stream);

/** The sum of x y, in double complex numbers. */
FERRY_API ferry_status ferry_zdotu(int device, int64_t n, const void *x, int64_t incx,
                                   const void *y, int64_t incy, void *result, int result_device,
                                   ferry_stream *stream);

/** The sum of conj(x) y, in single complex numbers. */
FERRY_API ferry_status ferry_cdotc(int device, int64_t n, const void *x, int64_t incx,
                                   const void *y, int64_t incy, void *result, int result_device,
                                   ferry_stream *stream);

/** The sum of conj(x) y, in double complex numbers. */
FERRY_API ferry_status ferry_zdotc(int device, int64_t n, const void *x, int64_t incx,
                                   const void *y, int64_t incy, void *result, int result_device,
                                   ferry_stream *stream);

/** The Euclidean norm of floats. */
FERRY_API ferry_status ferry_snrm2(int device, int64_t n, const float *x, int64_t incx,
                                   float *result, int result_device, ferry_stream *stream);

/** The Euclidean norm of doubles. */
FERRY_API ferry_status ferry_dnrm2(int device, int64_t n, const double *x, int64_t incx,
                                   double *result, int result_device, ferry_stream *stream);

/** The Euclidean norm of single complex numbers. */
FERRY_API ferry_status ferry_scnrm2(int device, int64_t n, const void *x, int64_t incx,
                                    float *result, int result_device, ferry_stream *stream);

/** The Euclidean norm of double complex numbers. */
FERRY_API ferry_status ferry_dznrm2(int device, int64_t n, const void *x, int64_t incx,
                                    double *result, int result_device, ferry_stream *stream);

/** The sum of |x| over floats. */
FERRY_API ferry_status ferry_sasum(int device, int64_t n, const float *x, int64_t incx,
                                   float *result, int result_device, ferry_stream *stream);

/** The sum of |x| over doubles. */
FERRY_API ferry_status ferry_dasum(int device, int64_t n, const double *x, int64_t incx,
                                   double *result, int result_device, ferry_stream *stream);

/** The sum of |re x| + |im x| over single complex numbers. */
FERRY_API ferry_status ferry_scasum(int device, int64_t n, const void *x, int64_t incx,
                                    float *result, int result_device, ferry_stream *stream);

/** The sum of |re x| + |im x| over double complex numbers. */
FERRY_API ferry_status ferry_dzasum(int device, int64_t n, const void *x, int64_t incx,
                                    double *result, int result_device, ferry_stream *stream);

/** The position, from 0, of the largest |x| among floats. */
FERRY_API ferry_status ferry_isamax(int device, int64_t n, const float *x, int64_t incx,
                                    int64_t *result, int result_device, ferry_stream *stream);

/** The position, from 0, of the largest |x| among doubles. */
FERRY_API ferry_status ferry_idamax(int device, int64_t n, const double *x, int64_t incx,
                                    int64_t *result, int result_device, ferry_stream *stream);

/** The position, from 0, of the largest |re x| + |im x| among single complex numbers. */
FERRY_API ferry_status ferry_icamax(int device, int64_t n, const void *x, int64_t incx,
                                    int64_t *result, int result_device, ferry_stream *stream);

/** The position, from 0, of the largest |re x| + |im x| among double complex numbers. */
FERRY_API ferry_status ferry_izamax(int device, int64_t n, const void *x, int64_t incx,
                                    int64_t *result, int result_device, ferry_stream *stream);

/**
 * y = alpha op(A) x + beta y, in floats. A has `m` rows and `n` columns, and is stored by columns
 * that start `lda` elements apart.
 *
 * `trans` is 'N' for A, 'T' for its transpose or 'C' for its conjugate transpose, in upper or lower
 * case. `y` must share no byte with A or `x`. The other rules are those of the reference BLAS:
 *
 * - Nothing is done if `m` or `n` is 0.
 * - If `beta` is 0, `y` is not read. If `alpha` is 0, A and `x` are not read.
 * - A negative size, an `lda` under `m` and an increment of 0 are refused.
 */
FERRY_API ferry_status ferry_sgemv(int device, char trans, int64_t m, int64_t n, float alpha,
                                   const float *a, int64_t lda, const float *x, int64_t incx,
                                   float beta, float *y, int64_t incy, ferry_stream *stream);

/** ferry_sgemv(), in doubles. */
FERRY_API ferry_status ferry_dgemv(int device, char trans, int64_t m, int64_t n, double alpha,
                                   const double *a, int64_t lda, const double *x, int64_t incx,
                                   double beta, double *y, int64_t incy, ferry_stream *stream);

/** ferry_sgemv(), in single complex numbers. */
FERRY_API ferry_status ferry_cgemv(int device, char trans, int64_t m, int64_t n, const void *alpha,
                                   const void *a, int64_t lda, const void *x, int64_t incx,
                                   const void *beta, void *y, int64_t incy, ferry_stream *stream);

/** ferry_sgemv(), in double complex numbers. */
FERRY_API ferry_status ferry_zgemv(int device, char trans, int64_t m, int64_t n, const void *alpha,
                                   const void *a, int64_t lda, const void *x, int64_t incx,
                                   const void *beta, void *y, int64_t incy, ferry_stream *stream);

#endif
