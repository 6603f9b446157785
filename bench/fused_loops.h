/* The peers of formulas: the same work as one OpenMP loop each, compiled for this very processor.
 */
#ifndef FERRY_BENCH_FUSED_LOOPS_H
#define FERRY_BENCH_FUSED_LOOPS_H

#include <stdint.h>

enum { BANDS = 64, LOOP_OPERANDS = 6 };

/* The operands are in the order of the formula's names. Matrices have BANDS columns. */
struct loop_operands {
    int64_t n;
    void *array[LOOP_OPERANDS];
    double scalar[LOOP_OPERANDS];
};

typedef void fused_loop(const struct loop_operands *operands);

fused_loop loop_copy, loop_mul, loop_add, loop_triad, loop_dot;
fused_loop loop_density, loop_kinetic, loop_energies, loop_step;
fused_loop loop_linear_sum, loop_masked_norm, loop_inverse_test;

#endif
