/* The typed calls by routine and type, in Ferry and in OpenBLAS. The benchmark uses them too. */
#ifndef FERRY_TESTS_BLAS_ROUTINES_H
#define FERRY_TESTS_BLAS_ROUTINES_H

#include <ferry.h>

#include <complex.h>
#include <stdbool.h>

#if HAVE_OPENBLAS
#include <cblas.h>
#endif
#ifndef CBLAS /* the benchmark chooses among several libraries */
#define CBLAS(name) cblas_##name
#endif

enum routine { AXPY, AXPBY, SCAL, SCAL_REAL, SWAP, DOTU, DOTC, NRM2, ASUM, IAMAX, ROUTINES };

struct call {
    int type, n, incx, incy;
    void *x, *y, *result;
};

/* No factor makes the numbers overflow or vanish, however often a call is repeated. */
static const float alpha_c[] = {0, -1}, beta_c[] = {-0.25F, 0.5F};
static const double alpha_z[] = {0.6, -0.8}, beta_z[] = {-0.25, 0.5};

#define BY_TYPE(s, d, c, z)                                                                        \
    (type == FERRY_F32 ? (s) : type == FERRY_F64 ? (d) : type == FERRY_C32 ? (c) : (z))
#define X call.x, call.incx
#define Y call.y, call.incy

static inline ferry_status call_ferry(enum routine routine, int device, struct call call)
{
#define FERRY(name, ...)  ferry_##name(device, call.n, __VA_ARGS__, FERRY_NOW)
#define REDUCE(name, ...) FERRY(name, __VA_ARGS__, call.result, FERRY_HOST)
    const int type = call.type;
    switch (routine) {
    case AXPY:
        return BY_TYPE(FERRY(saxpy, 0.75F, X, Y), FERRY(daxpy, 0.75, X, Y),
                       FERRY(caxpy, alpha_c, X, Y), FERRY(zaxpy, alpha_z, X, Y));
    case AXPBY:
        return BY_TYPE(FERRY(saxpby, 0.75F, X, -0.5F, Y), FERRY(daxpby, 0.75, X, -0.5F, Y),
                       FERRY(caxpby, alpha_c, X, beta_c, Y), FERRY(zaxpby, alpha_z, X, beta_z, Y));
    case SCAL:
        return BY_TYPE(FERRY(sscal, -1, X), FERRY(dscal, -1, X), FERRY(cscal, alpha_c, X),
                       FERRY(zscal, alpha_z, X));
    case SCAL_REAL:
        return BY_TYPE(FERRY(sscal, -1, X), FERRY(dscal, -1, X), FERRY(csscal, -1, X),
                       FERRY(zdscal, -1, X));
    case SWAP:
        return BY_TYPE(FERRY(sswap, X, Y), FERRY(dswap, X, Y), FERRY(cswap, X, Y),
                       FERRY(zswap, X, Y));
    case DOTU:
        return BY_TYPE(REDUCE(sdot, X, Y), REDUCE(ddot, X, Y), REDUCE(cdotu, X, Y),
                       REDUCE(zdotu, X, Y));
    case DOTC:
        return BY_TYPE(REDUCE(sdot, Y, X), REDUCE(ddot, Y, X), REDUCE(cdotc, X, Y),
                       REDUCE(zdotc, X, Y));
    case NRM2:
        return BY_TYPE(REDUCE(snrm2, X), REDUCE(dnrm2, X), REDUCE(scnrm2, X), REDUCE(dznrm2, X));
    case ASUM:
        return BY_TYPE(REDUCE(sasum, X), REDUCE(dasum, X), REDUCE(scasum, X), REDUCE(dzasum, X));
    default:
        return BY_TYPE(REDUCE(isamax, X), REDUCE(idamax, X), REDUCE(icamax, X), REDUCE(izamax, X));
    }
}

#if HAVE_OPENBLAS
static inline double complex complex_dot(bool conjugate, struct call call)
{
    float complex c = 0;
    double complex z = 0;
    if (call.type == FERRY_C32)
        (conjugate ? CBLAS(cdotc_sub) : CBLAS(cdotu_sub))(call.n, X, Y, &c);
    else
        (conjugate ? CBLAS(zdotc_sub) : CBLAS(zdotu_sub))(call.n, X, Y, &z);
    return z + c;
}

/* Returns the result of a reduction, and otherwise 0. */
static inline double complex call_openblas(enum routine routine, struct call call)
{
#define BLAS(name, ...) CBLAS(name)(call.n, __VA_ARGS__)
    const int type = call.type;
    switch (routine) {
    case AXPY:
        BY_TYPE(BLAS(saxpy, 0.75F, X, Y), BLAS(daxpy, 0.75, X, Y), BLAS(caxpy, alpha_c, X, Y),
                BLAS(zaxpy, alpha_z, X, Y));
        return 0;
    case AXPBY:
        BY_TYPE(BLAS(saxpby, 0.75F, X, -0.5F, Y), BLAS(daxpby, 0.75, X, -0.5F, Y),
                BLAS(caxpby, alpha_c, X, beta_c, Y), BLAS(zaxpby, alpha_z, X, beta_z, Y));
        return 0;
    case SCAL:
        BY_TYPE(BLAS(sscal, -1, X), BLAS(dscal, -1, X), BLAS(cscal, alpha_c, X),
                BLAS(zscal, alpha_z, X));
        return 0;
    case SCAL_REAL:
        BY_TYPE(BLAS(sscal, -1, X), BLAS(dscal, -1, X), BLAS(csscal, -1, X), BLAS(zdscal, -1, X));
        return 0;
    case SWAP:
        BY_TYPE(BLAS(sswap, X, Y), BLAS(dswap, X, Y), BLAS(cswap, X, Y), BLAS(zswap, X, Y));
        return 0;
    case DOTU:
    case DOTC:
        if (type == FERRY_C32 || type == FERRY_C64)
            return complex_dot(routine == DOTC, call);
        return type == FERRY_F32 ? BLAS(sdot, X, Y) : BLAS(ddot, X, Y);
    case NRM2:
        return BY_TYPE(BLAS(snrm2, X), BLAS(dnrm2, X), BLAS(scnrm2, X), BLAS(dznrm2, X));
    case ASUM:
        return BY_TYPE(BLAS(sasum, X), BLAS(dasum, X), BLAS(scasum, X), BLAS(dzasum, X));
    default:
        return (double)BY_TYPE(BLAS(isamax, X), BLAS(idamax, X), BLAS(icamax, X), BLAS(izamax, X));
    }
}
#endif

#endif
