/* The compiled kernels for one type `real`. Each is a step on one vector, given to one of two
   loops; all of it is inlined, so the steps' constant arguments cost nothing. */
#include "kernels/cpu/arithmetic/compiled.h"
#include "kernels/cpu/direction.h"

/* A complex factor f as two real ones: f v = direct v + cross (v with its parts swapped). */
struct multiplier {
    vector direct, cross;
};

struct row {
    real *lead, *second;
    const real *third;
    struct multiplier alpha, beta;
    bits x_signs, y_signs;
    enum term x_term, y_term;
    bool prefetches;
};

INLINE struct multiplier multiplier_of(struct number factor, bool conjugate_operand)
{
    const bits cross_signs = conjugate_operand ? (bits){0} : (bits){EACH_PAIR(REAL_SIGN)};
    return (struct multiplier){flip(splat(factor.re), conjugation(conjugate_operand)),
                               flip(splat(factor.im), cross_signs)};
}

INLINE struct row row_of(const struct factors *factors, void *lead, void *second, const void *third,
                         enum term x_term, enum term y_term)
{
    const bool conj_x = factors->flags & FERRY_CONJ_X, conj_y = factors->flags & FERRY_CONJ_Y;
    return (struct row){.lead = lead,
                        .second = second,
                        .third = third,
                        .alpha = multiplier_of(factors->alpha, conj_x),
                        .beta = multiplier_of(factors->beta, conj_y),
                        .x_signs = conjugation(conj_x),
                        .y_signs = conjugation(conj_y),
                        .x_term = x_term,
                        .y_term = y_term,
                        .prefetches = factors->prefetches};
}

/* Defines a row_kernel whose body sees `row`, `reals` and `partial`. */
#define ROW_KERNEL(name, x_term, y_term, body)                                                     \
    static void name(const struct factors *factors, void *lead, void *second, const void *third,   \
                     int64_t reals, struct partial *partial)                                       \
    {                                                                                              \
        const struct row operands = row_of(factors, lead, second, third, x_term, y_term);          \
        const struct row *const row = &operands;                                                   \
        (void)partial;                                                                             \
        body;                                                                                      \
    }
#define PLAIN_KERNEL(name, body) ROW_KERNEL(name, TERM_ABSENT, TERM_ABSENT, body)

#include "kernels/cpu/arithmetic/compiled_map.inc"
#include "kernels/cpu/arithmetic/compiled_reduce.inc"
#include "kernels/cpu/arithmetic/compiled_strided.inc"

const struct row_kernels ISA_NAME(COMPILED) = {
    .combine = {{combine_00, combine_0r, combine_0c},
                {combine_r0, combine_rr, combine_rc},
                {combine_c0, combine_cr, combine_cc}},
    .axpy = {axpy_0, axpy_r, axpy_c},
    .axpy_sqnorm = {axpy_sqnorm_0, axpy_sqnorm_r, axpy_sqnorm_c},
    .multiply = {multiply_reals, multiply_complex},
    .dot = {dot_reals, dot_complex},
    .sum = {sum_reals, sum_complex},
    .largest = {largest_real, largest_complex},
    .swap = swap,
    .weight = weight,
    .convert = convert,
    .asum = asum,
    .nrm2 = nrm2,
    .strided_axpy = {strided_axpy_reals, strided_axpy_complex},
    .strided_dot = {strided_dot_reals, strided_dot_complex},
};
