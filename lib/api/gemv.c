/* GEMV is a formula on views of BLAS's arguments. */
#include "api/formula.h"
#include "api/vectors.h"
#include "stream/stream.h"

#include <ferry/blas.h>

#include <inttypes.h>
#include <string.h>

struct gemv {
    int type, device;
    char trans;
    int64_t m, n;
    const void *alpha, *a;
    int64_t lda;
    struct vector x;
    const void *beta;
    struct vector y;
};

static ferry_status check_sizes(const struct gemv *call)
{
    if (!call->trans || !strchr("NnTtCc", call->trans))
        return FAIL(FERRY_ERR_ARGUMENT, "trans has the code %d, but must be 'N', 'T' or 'C'",
                    call->trans);
    if (call->m < 0 || call->n < 0)
        return FAIL(FERRY_ERR_ARGUMENT,
                    "m is %" PRId64 " and n is %" PRId64 ", but neither may be negative", call->m,
                    call->n);
    if (call->lda < call->m || call->lda < 1 || call->lda > VIEW_MAX_BYTES / 16)
        return FAIL(FERRY_ERR_ARGUMENT,
                    "lda is %" PRId64 ", but must be at least 1 and m, %" PRId64
                    ", and at most 2^56",
                    call->lda, call->m);
    if (!call->x.increment || !call->y.increment)
        return FAIL(FERRY_ERR_ARGUMENT, "inc%s is 0", call->x.increment ? "y" : "x");
    return FERRY_OK;
}

static ferry_status read_factor(const char *name, const void *address, int type, ferry_scalar *out)
{
    if (!address)
        return FAIL(FERRY_ERR_ARGUMENT, "%s is null", name);
    const struct number value = factor_at(address, type);
    *out = (ferry_scalar){.real = value.re, .imag = value.im};
    return FERRY_OK;
}

static ferry_status submit_gemv(const char *name, const struct gemv *call, ferry_stream *stream)
{
    TRY(enter(name));
    TRY(device_check("device", call->device));
    TRY(check_sizes(call));
    if (call->m == 0 || call->n == 0)
        return stream_check(stream, call->device);
    ferry_scalar alpha, beta;
    TRY(read_factor("alpha", call->alpha, call->type, &alpha));
    TRY(read_factor("beta", call->beta, call->type, &beta));
    const bool reads_y = beta.real != 0 || beta.imag != 0;
    const bool plain = call->trans == 'N' || call->trans == 'n';
    const bool conjugates = call->trans == 'C' || call->trans == 'c';

    ferry_view x, y;
    if (alpha.real == 0 && alpha.imag == 0 && beta.real == 1 && beta.imag == 0)
        return stream_check(stream, call->device);
    TRY(view_of_vector(&y, "y", call->y, plain ? call->m : call->n, call->device, call->type));
    if (alpha.real == 0 && alpha.imag == 0)
        return submit_formula(reads_y ? "y *= beta" : "y = 0", 1 + reads_y,
                              (const ferry_operand[]){{.view = &y}, {.scalar = &beta}}, stream);

    TRY(view_of_vector(&x, "x", call->x, plain ? call->n : call->m, call->device, call->type));
    if (!call->a)
        return FAIL(FERRY_ERR_ARGUMENT, "a is null");
    const int64_t width = type_width(call->type);
    ferry_view a = {(void *)call->a, call->device, call->type, .rank = 2};
    a.extent[!plain] = call->m;
    a.stride[!plain] = width;
    a.extent[plain] = call->n;
    a.stride[plain] = call->lda * width;
    /* A formula would let y be a matrix of one column. */
    TRY(check_input("a", &a));
    TRY(check_apart("y", &y, "a", &a));
    TRY(check_apart("y", &y, "x", &x));
    const ferry_operand operands[] = {
        {.view = &y}, {.scalar = &alpha}, {.view = &a}, {.view = &x}, {.scalar = &beta}};
    return submit_formula(gemv_text(conjugates, reads_y), 4 + reads_y, operands, stream);
}

#define SUBMIT(type, alpha, beta)                                                                  \
    submit_gemv(                                                                                   \
        __func__,                                                                                  \
        &(struct gemv){type, device, trans, m, n, alpha, a, lda, {x, incx}, beta, {y, incy}},      \
        stream)

ferry_status ferry_sgemv(int device, char trans, int64_t m, int64_t n, float alpha, const float *a,
                         int64_t lda, const float *x, int64_t incx, float beta, float *y,
                         int64_t incy, ferry_stream *stream)
{
    return SUBMIT(FERRY_F32, &alpha, &beta);
}

ferry_status ferry_dgemv(int device, char trans, int64_t m, int64_t n, double alpha,
                         const double *a, int64_t lda, const double *x, int64_t incx, double beta,
                         double *y, int64_t incy, ferry_stream *stream)
{
    return SUBMIT(FERRY_F64, &alpha, &beta);
}

ferry_status ferry_cgemv(int device, char trans, int64_t m, int64_t n, const void *alpha,
                         const void *a, int64_t lda, const void *x, int64_t incx, const void *beta,
                         void *y, int64_t incy, ferry_stream *stream)
{
    return SUBMIT(FERRY_C32, alpha, beta);
}

ferry_status ferry_zgemv(int device, char trans, int64_t m, int64_t n, const void *alpha,
                         const void *a, int64_t lda, const void *x, int64_t incx, const void *beta,
                         void *y, int64_t incy, ferry_stream *stream)
{
    return SUBMIT(FERRY_C64, alpha, beta);
}
