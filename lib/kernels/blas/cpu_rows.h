/* The innermost loops of the CPU shape: vector code for runs of adjacent elements. */
#ifndef FERRY_KERNELS_BLAS_CPU_ROWS_H
#define FERRY_KERNELS_BLAS_CPU_ROWS_H

#include "backend/cpu_launch.h"
#include "kernels/blas/number.h"

/* A job's factors as they are when it runs. */
struct factors {
    struct number alpha, beta;
    uint32_t flags;
};

/* `reals` counts the real numbers of the lead. A reduction sets `*partial`, iamax only its
   magnitude; which numbers it adds in which order does not depend on their addresses. */
typedef void row_kernel(const struct factors *factors, void *lead, void *second, const void *third,
                        int64_t reals, struct partial *partial);

struct row_kernels {
    row_kernel *combine[3][3];   /* by the terms of x and of y */
    row_kernel *axpy_sqnorm[3];  /* by the term of x */
    row_kernel *multiply[2];     /* real, complex */
    row_kernel *dot[2], *sum[2]; /* likewise */
    row_kernel *largest[2];      /* likewise */
    row_kernel *swap, *weight, *convert, *asum, *nrm2;
};

extern const struct row_kernels ISA_ALL(float_rows), ISA_ALL(double_rows);

static inline const struct row_kernels *row_kernels_for(int type)
{
    return type_is_single(type) ? ISA_PICK(float_rows) : ISA_PICK(double_rows);
}

#endif
