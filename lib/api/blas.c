/* The BLAS names: each puts its arguments in order for submit_vectors. */
#include "api/vectors.h"

#include <ferry/blas.h>

/* BLAS does not read a factor when there are no elements. */
INLINE struct number complex_factor(const void *address, int type, int64_t n)
{
    return n > 0 ? factor_at(address, type) : (struct number){0, 0};
}

static ferry_status null_factor(const char *call, const char *name)
{
    TRY(enter(call));
    return FAIL(FERRY_ERR_ARGUMENT, "%s is null", name);
}

/* In a typed call, whose parameters have the usual names. */
#define SUBMIT(name, element_type, ...)                                                            \
    submit_vectors(                                                                                \
        __func__,                                                                                  \
        &(struct vectors){name, element_type, device, .n = n, .x = {x, incx}, __VA_ARGS__},        \
        stream)
#define WITH_Y       .y = {y, incy}
#define ONE          {1, 0}
#define RESULT(type) .result = result, .result_type = (type), .result_device = result_device

ferry_status ferry_saxpy(int device, int64_t n, float alpha, const float *x, int64_t incx, float *y,
                         int64_t incy, ferry_stream *stream)
{
    return SUBMIT(NAMED_AXPY, FERRY_F32, WITH_Y, .alpha = {alpha, 0}, .beta = ONE);
}

ferry_status ferry_daxpy(int device, int64_t n, double alpha, const double *x, int64_t incx,
                         double *y, int64_t incy, ferry_stream *stream)
{
    return SUBMIT(NAMED_AXPY, FERRY_F64, WITH_Y, .alpha = {alpha, 0}, .beta = ONE);
}

ferry_status ferry_caxpy(int device, int64_t n, const void *alpha, const void *x, int64_t incx,
                         void *y, int64_t incy, ferry_stream *stream)
{
    if (n > 0 && !alpha)
        return null_factor(__func__, "alpha");
    return SUBMIT(NAMED_AXPY, FERRY_C32, WITH_Y, .alpha = complex_factor(alpha, FERRY_C32, n),
                  .beta = ONE);
}

ferry_status ferry_zaxpy(int device, int64_t n, const void *alpha, const void *x, int64_t incx,
                         void *y, int64_t incy, ferry_stream *stream)
{
    if (n > 0 && !alpha)
        return null_factor(__func__, "alpha");
    return SUBMIT(NAMED_AXPY, FERRY_C64, WITH_Y, .alpha = complex_factor(alpha, FERRY_C64, n),
                  .beta = ONE);
}

ferry_status ferry_saxpby(int device, int64_t n, float alpha, const float *x, int64_t incx,
                          float beta, float *y, int64_t incy, ferry_stream *stream)
{
    return SUBMIT(NAMED_AXPBY, FERRY_F32, WITH_Y, .alpha = {alpha, 0}, .beta = {beta, 0});
}

ferry_status ferry_daxpby(int device, int64_t n, double alpha, const double *x, int64_t incx,
                          double beta, double *y, int64_t incy, ferry_stream *stream)
{
    return SUBMIT(NAMED_AXPBY, FERRY_F64, WITH_Y, .alpha = {alpha, 0}, .beta = {beta, 0});
}

ferry_status ferry_caxpby(int device, int64_t n, const void *alpha, const void *x, int64_t incx,
                          const void *beta, void *y, int64_t incy, ferry_stream *stream)
{
    if (n > 0 && (!alpha || !beta))
        return null_factor(__func__, alpha ? "beta" : "alpha");
    return SUBMIT(NAMED_AXPBY, FERRY_C32, WITH_Y, .alpha = complex_factor(alpha, FERRY_C32, n),
                  .beta = complex_factor(beta, FERRY_C32, n));
}

ferry_status ferry_zaxpby(int device, int64_t n, const void *alpha, const void *x, int64_t incx,
                          const void *beta, void *y, int64_t incy, ferry_stream *stream)
{
    if (n > 0 && (!alpha || !beta))
        return null_factor(__func__, alpha ? "beta" : "alpha");
    return SUBMIT(NAMED_AXPBY, FERRY_C64, WITH_Y, .alpha = complex_factor(alpha, FERRY_C64, n),
                  .beta = complex_factor(beta, FERRY_C64, n));
}

ferry_status ferry_sscal(int device, int64_t n, float alpha, float *x, int64_t incx,
                         ferry_stream *stream)
{
    return SUBMIT(NAMED_SCAL, FERRY_F32, .alpha = {alpha, 0});
}

ferry_status ferry_dscal(int device, int64_t n, double alpha, double *x, int64_t incx,
                         ferry_stream *stream)
{
    return SUBMIT(NAMED_SCAL, FERRY_F64, .alpha = {alpha, 0});
}

ferry_status ferry_cscal(int device, int64_t n, const void *alpha, void *x, int64_t incx,
                         ferry_stream *stream)
{
    if (n > 0 && !alpha)
        return null_factor(__func__, "alpha");
    return SUBMIT(NAMED_SCAL, FERRY_C32, .alpha = complex_factor(alpha, FERRY_C32, n));
}

ferry_status ferry_zscal(int device, int64_t n, const void *alpha, void *x, int64_t incx,
                         ferry_stream *stream)
{
    if (n > 0 && !alpha)
        return null_factor(__func__, "alpha");
    return SUBMIT(NAMED_SCAL, FERRY_C64, .alpha = complex_factor(alpha, FERRY_C64, n));
}

ferry_status ferry_csscal(int device, int64_t n, float alpha, void *x, int64_t incx,
                          ferry_stream *stream)
{
    return SUBMIT(NAMED_SCAL, FERRY_C32, .alpha = {alpha, 0});
}

ferry_status ferry_zdscal(int device, int64_t n, double alpha, void *x, int64_t incx,
                          ferry_stream *stream)
{
    return SUBMIT(NAMED_SCAL, FERRY_C64, .alpha = {alpha, 0});
}

ferry_status ferry_sswap(int device, int64_t n, float *x, int64_t incx, float *y, int64_t incy,
                         ferry_stream *stream)
{
    return SUBMIT(NAMED_SWAP, FERRY_F32, WITH_Y);
}

ferry_status ferry_dswap(int device, int64_t n, double *x, int64_t incx, double *y, int64_t incy,
                         ferry_stream *stream)
{
    return SUBMIT(NAMED_SWAP, FERRY_F64, WITH_Y);
}

ferry_status ferry_cswap(int device, int64_t n, void *x, int64_t incx, void *y, int64_t incy,
                         ferry_stream *stream)
{
    return SUBMIT(NAMED_SWAP, FERRY_C32, WITH_Y);
}

ferry_status ferry_zswap(int device, int64_t n, void *x, int64_t incx, void *y, int64_t incy,
                         ferry_stream *stream)
{
    return SUBMIT(NAMED_SWAP, FERRY_C64, WITH_Y);
}

ferry_status ferry_sdot(int device, int64_t n, const float *x, int64_t incx, const float *y,
                        int64_t incy, float *result, int result_device, ferry_stream *stream)
{
    return SUBMIT(NAMED_DOT, FERRY_F32, WITH_Y, RESULT(FERRY_F32));
}

ferry_status ferry_ddot(int device, int64_t n, const double *x, int64_t incx, const double *y,
                        int64_t incy, double *result, int result_device, ferry_stream *stream)
{
    return SUBMIT(NAMED_DOT, FERRY_F64, WITH_Y, RESULT(FERRY_F64));
}

ferry_status ferry_cdotu(int device, int64_t n, const void *x, int64_t incx, const void *y,
                         int64_t incy, void *result, int result_device, ferry_stream *stream)
{
    return SUBMIT(NAMED_DOT, FERRY_C32, WITH_Y, RESULT(FERRY_C32));
}

ferry_status ferry_zdotu(int device, int64_t n, const void *x, int64_t incx, const void *y,
                         int64_t incy, void *result, int result_device, ferry_stream *stream)
{
    return SUBMIT(NAMED_DOT, FERRY_C64, WITH_Y, RESULT(FERRY_C64));
}

ferry_status ferry_cdotc(int device, int64_t n, const void *x, int64_t incx, const void *y,
                         int64_t incy, void *result, int result_device, ferry_stream *stream)
{
    return SUBMIT(NAMED_DOT, FERRY_C32, WITH_Y, RESULT(FERRY_C32), .flags = FERRY_CONJ_X);
}

ferry_status ferry_zdotc(int device, int64_t n, const void *x, int64_t incx, const void *y,
                         int64_t incy, void *result, int result_device, ferry_stream *stream)
{
    return SUBMIT(NAMED_DOT, FERRY_C64, WITH_Y, RESULT(FERRY_C64), .flags = FERRY_CONJ_X);
}

ferry_status ferry_snrm2(int device, int64_t n, const float *x, int64_t incx, float *result,
                         int result_device, ferry_stream *stream)
{
    return SUBMIT(NAMED_NRM2, FERRY_F32, RESULT(FERRY_F32));
}

ferry_status ferry_dnrm2(int device, int64_t n, const double *x, int64_t incx, double *result,
                         int result_device, ferry_stream *stream)
{
    return SUBMIT(NAMED_NRM2, FERRY_F64, RESULT(FERRY_F64));
}

ferry_status ferry_scnrm2(int device, int64_t n, const void *x, int64_t incx, float *result,
                          int result_device, ferry_stream *stream)
{
    return SUBMIT(NAMED_NRM2, FERRY_C32, RESULT(FERRY_F32));
}

ferry_status ferry_dznrm2(int device, int64_t n, const void *x, int64_t incx, double *result,
                          int result_device, ferry_stream *stream)
{
    return SUBMIT(NAMED_NRM2, FERRY_C64, RESULT(FERRY_F64));
}

ferry_status ferry_sasum(int device, int64_t n, const float *x, int64_t incx, float *result,
                         int result_device, ferry_stream *stream)
{
    return SUBMIT(NAMED_ASUM, FERRY_F32, RESULT(FERRY_F32));
}

ferry_status ferry_dasum(int device, int64_t n, const double *x, int64_t incx, double *result,
                         int result_device, ferry_stream *stream)
{
    return SUBMIT(NAMED_ASUM, FERRY_F64, RESULT(FERRY_F64));
}

ferry_status ferry_scasum(int device, int64_t n, const void *x, int64_t incx, float *result,
                          int result_device, ferry_stream *stream)
{
    return SUBMIT(NAMED_ASUM, FERRY_C32, RESULT(FERRY_F32));
}

ferry_status ferry_dzasum(int device, int64_t n, const void *x, int64_t incx, double *result,
                          int result_device, ferry_stream *stream)
{
    return SUBMIT(NAMED_ASUM, FERRY_C64, RESULT(FERRY_F64));
}

ferry_status ferry_isamax(int device, int64_t n, const float *x, int64_t incx, int64_t *result,
                          int result_device, ferry_stream *stream)
{
    return SUBMIT(NAMED_IAMAX, FERRY_F32, RESULT(FERRY_I64));
}

ferry_status ferry_idamax(int device, int64_t n, const double *x, int64_t incx, int64_t *result,
                          int result_device, ferry_stream *stream)
{
    return SUBMIT(NAMED_IAMAX, FERRY_F64, RESULT(FERRY_I64));
}

ferry_status ferry_icamax(int device, int64_t n, const void *x, int64_t incx, int64_t *result,
                          int result_device, ferry_stream *stream)
{
    return SUBMIT(NAMED_IAMAX, FERRY_C32, RESULT(FERRY_I64));
}

ferry_status ferry_izamax(int device, int64_t n, const void *x, int64_t incx, int64_t *result,
                          int result_device, ferry_stream *stream)
{
    return SUBMIT(NAMED_IAMAX, FERRY_C64, RESULT(FERRY_I64));
}
