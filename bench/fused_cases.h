/* The formulas that are timed against fused loops. */
#ifndef FERRY_BENCH_FUSED_CASES_H
#define FERRY_BENCH_FUSED_CASES_H

#include "evaluation.h"

struct fused_case {
    const char *name, *text;
    const char *operands; /* a letter for each, as fused_evaluation has them */
    int axes;             /* that have n elements */
    double bytes_each;    /* that must move, for n to the power of `axes` */
};

extern const struct fused_case fused_cases[LOOPS];

struct evaluation fused_evaluation(enum loop loop, int device, int64_t n);

#endif
