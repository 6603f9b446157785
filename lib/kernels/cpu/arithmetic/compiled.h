/* Compiled loops for the named calls, on runs of adjacent elements. Each is here because the
   benchmark shows that it beats the interpreter. */
#ifndef FERRY_KERNELS_CPU_ARITHMETIC_COMPILED_H
#define FERRY_KERNELS_CPU_ARITHMETIC_COMPILED_H

#include "formula/named.h"
#include "formula/partial.h"
#include "kernels/cpu/launch.h"

#include <ferry/elementwise.h>

enum { LEAD, SECOND, THIRD, COMPILED_PORTS };

/* nrm2 and iamax may read a run of this size again, from the cache. */
enum { REREAD_BYTES = 16 << 10 };

/* A call's factors as they are when it runs. */
struct factors {
    struct number alpha, beta;
    uint32_t flags;
    bool prefetches; /* the rows come from memory, and this processor gains by it */
};

/* How an operand enters a linear combination. A real factor never mixes an element's two parts,
   and an absent operand is not read, so neither turns an infinity into a NaN. */
enum term { TERM_ABSENT, TERM_REAL, TERM_COMPLEX };

INLINE enum term term_of(struct number factor)
{
    return factor.im != 0 ? TERM_COMPLEX : factor.re != 0 ? TERM_REAL : TERM_ABSENT;
}

/* `reals` counts the real numbers of the lead. A reduction sets `*partial`: a sum its real and
   imaginary parts, and iamax only its magnitude. Which numbers it adds in which order does not
   depend on their addresses. */
typedef void row_kernel(const struct factors *factors, void *lead, void *second, const void *third,
                        int64_t reals, struct partial *partial);

/* AXPY, or the dot product that it returns, on `count` elements with the strides of y and of x. */
typedef struct partial strided_kernel(const struct factors *factors, char *y, const char *x,
                                      const int64_t *stride, int64_t count);

struct row_kernels {
    row_kernel *combine[3][3];            /* by the terms of x and of y */
    row_kernel *axpy[3], *axpy_sqnorm[3]; /* by the term of x */
    row_kernel *multiply[2];              /* real, complex */
    row_kernel *dot[2], *sum[2];          /* likewise */
    row_kernel *largest[2];               /* likewise */
    row_kernel *swap, *weight, *convert, *asum, *nrm2;
    strided_kernel *strided_axpy[2], *strided_dot[2]; /* real, complex */
};

extern const struct row_kernels ISA_ALL(float_compiled), ISA_ALL(double_compiled);

INLINE const struct row_kernels *row_kernels_for(int type, enum cpu_isa isa)
{
    return type_is_single(type) ? ISA_PICK_FOR(float_compiled, isa)
                                : ISA_PICK_FOR(double_compiled, isa);
}

/* Null for NAMED_NONE. Scaling has its factor in `beta`, and AXPY a `beta` of 1. `weighs` says that
   a product's y is real. */
INLINE row_kernel *row_kernel_for(const struct row_kernels *kernels, enum named name, int type,
                                  const struct factors *factors, bool weighs)
{
    const bool is_complex = type_is_complex(type);
    const enum term x_term = name == NAMED_SCAL ? TERM_ABSENT : term_of(factors->alpha);
    switch (name) {
    case NAMED_AXPY:
    case NAMED_AXPBY:
    case NAMED_SCAL:
        if (factors->beta.re == 1 && factors->beta.im == 0 && !(factors->flags & FERRY_CONJ_Y))
            return kernels->axpy[x_term];
        if (name == NAMED_SCAL && term_of(factors->beta) == TERM_ABSENT)
            return kernels->combine[x_term][TERM_REAL];
        return kernels->combine[x_term][term_of(factors->beta)];
    case NAMED_SWAP:
        return kernels->swap;
    case NAMED_MULTIPLY:
        return weighs ? kernels->weight : kernels->multiply[is_complex];
    case NAMED_CONVERT:
        return kernels->convert;
    case NAMED_AXPY_SQNORM:
        return kernels->axpy_sqnorm[x_term];
    case NAMED_DOT:
        return kernels->dot[is_complex];
    case NAMED_SUM:
        return kernels->sum[is_complex];
    case NAMED_ASUM:
        return kernels->asum;
    case NAMED_NRM2:
        return kernels->nrm2;
    case NAMED_IAMAX:
        return kernels->largest[is_complex];
    case NAMED_NONE:
    case NAMED_CALLS:
        break;
    }
    return NULL;
}

/* All that a thread needs for dense arrays. It is small because each cache line that another thread
   must fetch from the caller costs as much as thousands of elements. */
struct compiled {
    row_kernel *kernel; /* null if the pass has none */
    strided_kernel *strided;
    struct factors factors;
    char *data[COMPILED_PORTS];
    uint8_t width[COMPILED_PORTS];
    uint8_t name;
    bool is_complex, dense;
};

/* It reads the pass's ratios, which only a kernel may do on a device. */
void compiled_for_pass(struct compiled *compiled, const struct pass *pass);

/* As that, but with no kernel unless the arrays are dense, and the caller may read the scalars. */
void compiled_before_launch(struct compiled *compiled, const struct pass *pass);

static inline int64_t compiled_longest_run(const struct compiled *compiled)
{
    const bool rereads = compiled->name == NAMED_NRM2 || compiled->name == NAMED_IAMAX;
    return rereads ? REREAD_BYTES >> __builtin_ctz(compiled->width[LEAD]) : INT64_MAX;
}

/* A compiled sum uses all three fields as a norm does. The position that iamax gets is the start of
   the run that holds the element. */
INLINE struct partial compiled_join(const struct compiled *compiled, struct partial a,
                                    struct partial b)
{
    return partial_join(compiled->name == NAMED_IAMAX ? REDUCE_LARGEST : REDUCE_NORM, a, b);
}

INLINE struct partial compiled_start(const struct compiled *compiled, int64_t position)
{
    return (struct partial){0, compiled->name == NAMED_IAMAX ? (double)position : 0, 0};
}

struct partial sum_in_doubles(enum named name, bool is_complex, uint32_t flags, const float *lead,
                              const float *second, int64_t reals);

/* A sum of floats can overflow on the way to a result that is in range. It is then done again. */
INLINE bool needs_doubles(enum named name, bool single, struct partial sum)
{
    return single && name != NAMED_NRM2 && name != NAMED_IAMAX &&
           !(__builtin_isfinite(sum.first) && __builtin_isfinite(sum.second));
}

INLINE struct partial compiled_run(const struct compiled *compiled, struct partial total,
                                   char *const *at, int64_t position, int64_t count)
{
    struct partial part = {0};
    compiled->kernel(&compiled->factors, at[LEAD], at[SECOND], at[THIRD],
                     count << compiled->is_complex, &part);
    if (needs_doubles(compiled->name, compiled->width[LEAD] >> compiled->is_complex == 4, part))
        part = sum_in_doubles(compiled->name, compiled->is_complex, compiled->factors.flags,
                              (const float *)at[LEAD], (const float *)at[SECOND],
                              count << compiled->is_complex);
    if (compiled->name == NAMED_IAMAX)
        part.second = (double)position;
    return compiled_join(compiled, total, part);
}

/* Elements `first` to `end` - 1 of dense arrays. */
struct partial compiled_dense(const struct compiled *compiled, int64_t first, int64_t end);

#endif
