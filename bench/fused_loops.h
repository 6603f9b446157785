/* The peers of formulas: the same work as one OpenMP loop each. The native ones are compiled for
   this very processor, and the textbook's are `target teams` loops for the device. */
#ifndef FERRY_BENCH_FUSED_LOOPS_H
#define FERRY_BENCH_FUSED_LOOPS_H

#include <stdint.h>

enum { BANDS = 64, SHORT_ROW = 7, SPARSE_ROW = 27, LOOP_OPERANDS = 8 };

/* The operands are in the order of the formula's names. A result of one number is on the host. */
struct loop_operands {
    int64_t n;
    int device;
    void *array[LOOP_OPERANDS];
    double scalar[LOOP_OPERANDS];
};

typedef void fused_loop(const struct loop_operands *operands);

enum loop {
    LOOP_COPY,
    LOOP_MUL,
    LOOP_ADD,
    LOOP_TRIAD,
    LOOP_DOT,
    LOOP_DENSITY,
    LOOP_KINETIC,
    LOOP_ENERGIES,
    LOOP_STEP,
    LOOP_LINEAR_SUM,
    LOOP_MASKED_NORM,
    LOOP_INVERSE_TEST,
    LOOP_DOZEN,
    LOOP_SHORT_ROWS,
    LOOP_SPARSE,
    LOOP_STENCIL,
    LOOP_OPERATOR,
    LOOP_UPDATE,
    LOOP_DIRECTION,
    LOOP_FLUX_X,
    LOOP_FLUX_Z,
    LOOP_ADVANCE_X,
    LOOP_ADVANCE_Z,
    LOOPS
};

extern fused_loop *const native_loops[LOOPS], *const textbook_loops[LOOPS];

/* The operator of `conduction` with no sum, for a code that has BLAS do the rest. */
fused_loop native_operator_alone;

#endif
