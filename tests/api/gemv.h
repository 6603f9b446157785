/* GEMV by type, in Ferry and in OpenBLAS. The benchmark uses it too. */
#ifndef FERRY_TESTS_GEMV_H
#define FERRY_TESTS_GEMV_H

#include <ferry.h>

#include <complex.h>

#if HAVE_OPENBLAS
#include <cblas.h>
#endif
#ifndef CBLAS /* the benchmark chooses among several libraries */
#define CBLAS(name) cblas_##name
#endif

struct gemv {
    int type;
    char trans;
    int m, n, lda, incx, incy;
    double complex alpha, beta; /* real types take the real parts */
    void *a, *x, *y;
};

#define GEMV_ARGUMENTS(alpha, beta)                                                                \
    g->m, g->n, alpha, g->a, g->lda, g->x, g->incx, beta, g->y, g->incy

static inline ferry_status gemv_by_ferry(const struct gemv *g, int device, ferry_stream *stream)
{
    const float complex alpha = (float complex)g->alpha, beta = (float complex)g->beta;
    switch (g->type) {
    case FERRY_F32:
        return ferry_sgemv(device, g->trans, GEMV_ARGUMENTS(crealf(alpha), crealf(beta)), stream);
    case FERRY_F64:
        return ferry_dgemv(device, g->trans, GEMV_ARGUMENTS(creal(g->alpha), creal(g->beta)),
                           stream);
    case FERRY_C32:
        return ferry_cgemv(device, g->trans, GEMV_ARGUMENTS(&alpha, &beta), stream);
    default:
        return ferry_zgemv(device, g->trans, GEMV_ARGUMENTS(&g->alpha, &g->beta), stream);
    }
}

#if HAVE_OPENBLAS
/* `trans` is in upper case. */
static inline void gemv_by_openblas(const struct gemv *g)
{
    const float complex alpha = (float complex)g->alpha, beta = (float complex)g->beta;
    const enum CBLAS_TRANSPOSE op = g->trans == 'N'   ? CblasNoTrans
                                    : g->trans == 'T' ? CblasTrans
                                                      : CblasConjTrans;
    if (g->type == FERRY_F32)
        CBLAS(sgemv)(CblasColMajor, op, GEMV_ARGUMENTS(crealf(alpha), crealf(beta)));
    else if (g->type == FERRY_F64)
        CBLAS(dgemv)(CblasColMajor, op, GEMV_ARGUMENTS(creal(g->alpha), creal(g->beta)));
    else if (g->type == FERRY_C32)
        CBLAS(cgemv)(CblasColMajor, op, GEMV_ARGUMENTS(&alpha, &beta));
    else
        CBLAS(zgemv)(CblasColMajor, op, GEMV_ARGUMENTS(&g->alpha, &g->beta));
}
#endif

#endif
