#define PRAGMA(...)   _Pragma(#__VA_ARGS__)
#define EXPANDED(...) PRAGMA(__VA_ARGS__)
// NOLINTBEGIN(bugprone-macro-parentheses): they are clauses
#define LOOP(clauses)         EXPANDED(omp parallel for clauses)
#define ARRAYS(...)           firstprivate(__VA_ARGS__)
#define TOTAL(operator, name) reduction(operator: name)
// NOLINTEND(bugprone-macro-parentheses)
#define LOOPS_TABLE native_loops

#include "fused_loops.inc"

void native_operator_alone(const struct loop_operands *operands)
{
    double *restrict const w = operands->array[0];
    const double *restrict const p = operands->array[1];
    const double *restrict const kx = operands->array[2], *restrict const ky = operands->array[3];
    const int64_t n = operands->n, row = n + 2;
    LOOP(ARRAYS(w, p, kx, ky) firstprivate(n, row))
    for (int64_t j = 1; j <= n; j++) {
#pragma omp simd
        for (int64_t i = j * row + 1; i <= j * row + n; i++)
            w[i] = OPERATOR_AT(i);
    }
}
