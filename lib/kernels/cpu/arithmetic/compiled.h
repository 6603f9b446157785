/* The CPU's compiled kernels: each step of formula/steps.h, in the skeletons of this folder. */
#ifndef FERRY_KERNELS_CPU_ARITHMETIC_COMPILED_H
#define FERRY_KERNELS_CPU_ARITHMETIC_COMPILED_H

#include "emitted/steps.h"
#include "formula/pass.h"
#include "kernels/cpu/launch.h"
#include "kernels/row.h"

/* As a row_kernel, for elements that lie apart, one after another. Null but for maps and sums. */
typedef void strided_kernel(const struct step_inputs *inputs, char *const *at,
                            const int64_t *stride, int64_t count, struct partial *totals);

/* Rows that are read together. A core gets more from memory by several streams than by one. */
enum { MAX_MATRIX_ROWS = 16, MATRIX_RESULTS = 4 };

/* Some rows of a sum with many results. Port 0 is dense along them. */
struct matrix_rows {
    char *const *at;
    const int64_t *step; /* from row to row, for each port */
    int64_t rows, count;
    double *totals; /* it adds to those of reduction r, which start at totals[r * pitch] */
    int64_t pitch;
    bool others_are_still; /* the other ports, along a row; if not they are dense */
    bool prefetches;       /* the matrix comes from memory, and this processor gains by it */
};

typedef void matrix_kernel(const struct step_inputs *inputs, const struct matrix_rows *matrix);

struct step_kernels {
    row_kernel *row;
    /* A row is the terms of one result. There are MATRIX_RESULTS, which share the other ports. */
    matrix_kernel *along;
    /* A row is one term of each result. There are at most matrix_rows_across. */
    matrix_kernel *across;
};

extern const struct step_kernels float_steps_base[], float_steps_avx2[], float_steps_avx512[];
extern const struct step_kernels double_steps_base[], double_steps_avx2[], double_steps_avx512[];
extern strided_kernel *const strided_steps_base[], *const strided_steps_avx2[],
                                                       *const strided_steps_avx512[];

INLINE const struct step_kernels *step_kernels_of(const struct program *program, enum cpu_isa isa)
{
    return program->single ? &(*ISA_PICK_FOR(float_steps, isa))[program->step]
                           : &(*ISA_PICK_FOR(double_steps, isa))[program->step];
}

/* Floats take more rows, to repay their conversion to doubles. */
INLINE int matrix_rows_across(bool single)
{
    return single ? MAX_MATRIX_ROWS : MAX_MATRIX_ROWS / 2;
}

/* Joins a kernel's totals to totals[r * pitch]. A reduction that does not fold is alone in its
   program, and has a whole partial there. `position` is that of the kernel's first element. */
INLINE void join_totals(const struct program *program, double *totals, int64_t pitch,
                        struct partial *more, int64_t position)
{
    const enum reduction kind = (enum reduction)program->reduction[0];
    if (reduction_folds(kind)) {
        for (int r = 0; r < program->reductions; r++)
            totals[r * pitch] =
                partial_join(kind, (struct partial){.first = totals[r * pitch]}, more[r]).first;
        return;
    }
    more->second += kind == REDUCE_LARGEST ? (double)position : 0;
    *(struct partial *)totals = partial_join(kind, *(struct partial *)totals, *more);
}

enum {
    FEW_RESULTS = 16, /* the widest vector of floats */
    FEW_TERMS = 48,   /* too few for a call of their own */
};

/* Whether it runs as its step. A formula does so only on a layout that suits steps. */
bool cpu_uses_step(const struct pass *pass);

/* It reads the pass's ratios, which only a kernel may do on a device. */
void step_inputs_of(struct step_inputs *inputs, const struct pass *pass);

/* All that a thread needs for a pass that is one dense row. It is small because each cache line
   that another thread must fetch from the caller costs as much as thousands of elements. */
struct dense_row {
    row_kernel *kernel; /* null if the pass is not one, or its threads must read its scalars */
    struct step_inputs inputs;
    char *data[STEP_MAX_PORTS];
    uint8_t width[STEP_MAX_PORTS];
};

void dense_row_of(struct dense_row *row, const struct pass *pass);

/* Elements `first` to `end` - 1. */
static inline void dense_row_run(const struct dense_row *row, int64_t first, int64_t end,
                                 struct partial *totals)
{
    char *at[STEP_MAX_PORTS];
    for (int p = 0; p < STEP_MAX_PORTS; p++)
        at[p] = row->data[p] + first * row->width[p];
    row->kernel(&row->inputs, at, end - first, totals);
}

#endif
