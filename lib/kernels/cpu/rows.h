/* The innermost loops of the CPU shape: vector code for runs of adjacent elements. */
#ifndef FERRY_KERNELS_CPU_ROWS_H
#define FERRY_KERNELS_CPU_ROWS_H

#include "kernels/cpu/launch.h"
#include "kernels/number.h"

/* A job's factors as they are when it runs. */
struct factors {
    struct number alpha, beta;
    uint32_t flags;
    bool from_memory; /* so elementwise rows gain from being fetched ahead */
};

/* `reals` counts the real numbers of the lead. A reduction sets `*partial`, iamax only its
   magnitude; which numbers it adds in which order does not depend on their addresses. */
typedef void row_kernel(const struct factors *factors, void *lead, void *second, const void *third,
                        int64_t reals, struct partial *partial);

/* y = alpha x + y on `count` elements, with the strides of `axis`. */
typedef void strided_kernel(const struct factors *factors, char *y, const char *x,
                            const struct axis *axis, int64_t count);

struct row_kernels {
    row_kernel *combine[3][3];            /* by the terms of x and of y */
    row_kernel *axpy[3], *axpy_sqnorm[3]; /* by the term of x */
    row_kernel *multiply[2];              /* real, complex */
    row_kernel *dot[2], *sum[2];          /* likewise */
    row_kernel *largest[2];               /* likewise */
    row_kernel *swap, *weight, *convert, *asum, *nrm2;
    strided_kernel *strided_axpy[2]; /* real, complex */
};

extern const struct row_kernels ISA_ALL(float_rows), ISA_ALL(double_rows);

static inline const struct row_kernels *row_kernels_for(int type)
{
    return type_is_single(type) ? ISA_PICK(float_rows) : ISA_PICK(double_rows);
}

/* For JOB_AXPBY and JOB_SCAL. Null if y stays as it is. */
INLINE row_kernel *combining_kernel(int type, enum job_kind kind, const struct factors *factors)
{
    const struct row_kernels *const kernels = row_kernels_for(type);
    const enum term x_term = kind == JOB_SCAL ? TERM_ABSENT : term_of(factors->alpha, kind);
    if (factors->beta.re == 1 && factors->beta.im == 0 && !(factors->flags & FERRY_CONJ_Y))
        return kernels->axpy[x_term];
    return kernels->combine[x_term][term_of(factors->beta, kind)];
}

#endif
