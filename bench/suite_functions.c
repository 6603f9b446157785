/* The maths functions and indirect subscripts of formulas, on the host. */
#include "harness.h"

#include <math.h>
#include <stdio.h>

enum operation { EXP, SIN, POWER, LOG, TANH, GATHER, OPERATIONS };

static const struct {
    const char *name, *formula, *versus;
    double bytes_each, target;
} operations[] = {
    [EXP] = {"exp", "with z, x, y, c; z = exp(x)", "loop of libm", 16, 2},
    [SIN] = {"sin", "with z, x, y, c; z = sin(x)", "loop of libm", 16, 2},
    [POWER] = {"x**y", "with z, x, y, c; z = x**y", "loop of libm", 24, 2},
    [LOG] = {"log", "with z, x, y, c; z = log(x)", "loop of libm", 16, 0},
    [TANH] = {"tanh", "with z, x, y, c; z = tanh(x)", "loop of libm", 16, 0},
    [GATHER] = {"x(c(i))", "with z, x, y, c; z(i) = x(c(i))", "ferry_gather", 20, 0},
};

struct work {
    enum operation operation;
    int64_t n;
    double *x, *y, *z, *wanted;
    int32_t *c;
};

static void run_ferry(void *context, int64_t repeats)
{
    const struct work *const work = context;
    for (; repeats > 0; repeats--)
        CHECK(FERRY_EVAL(
            FERRY_NOW, operations[work->operation].formula,
            FERRY_ARRAY(work->z, FERRY_HOST, work->n), FERRY_ARRAY(work->x, FERRY_HOST, work->n),
            FERRY_ARRAY(work->y, FERRY_HOST, work->n), FERRY_ARRAY(work->c, FERRY_HOST, work->n)));
}

#define LOOP(value) _Pragma("omp parallel for") for (int64_t i = 0; i < n; i++) z[i] = (value)

// NOLINTBEGIN(bugprone-branch-clone): it does not look inside OpenMP's loops
static void run_peer(void *context, int64_t repeats)
{
    const struct work *const work = context;
    const int64_t n = work->n;
    const double *const x = work->x, *const y = work->y;
    double *const z = work->wanted;
    for (; repeats > 0; repeats--)
        if (work->operation == EXP) {
            LOOP(exp(x[i]));
        } else if (work->operation == SIN) {
            LOOP(sin(x[i]));
        } else if (work->operation == POWER) {
            LOOP(pow(x[i], y[i]));
        } else if (work->operation == LOG) {
            LOOP(log(x[i]));
        } else if (work->operation == TANH) {
            LOOP(tanh(x[i]));
        } else {
            CHECK(ferry_gather(FERRY_ARRAY(z, FERRY_HOST, n), FERRY_ARRAY(work->x, FERRY_HOST, n),
                               0, FERRY_ARRAY(work->c, FERRY_HOST, n), 0, NULL, 0, FERRY_NOW));
        }
}
// NOLINTEND(bugprone-branch-clone)

static void time_operation(struct work *work)
{
    char name[64];
    snprintf(name, sizeof name, "function %s %d", operations[work->operation].name, (int)work->n);
    if (!bench_begin(name))
        return;
    struct contender both[] = {{run_ferry, .context = work}, {run_peer, .context = work}};
    bench_compare(name, FERRY_HOST, both, operations[work->operation].versus,
                  operations[work->operation].bytes_each * (double)work->n,
                  operations[work->operation].target);
    for (int64_t i = 0; i < work->n; i++)
        if (!(fabs(work->z[i] - work->wanted[i]) <= 2e-15 * fabs(work->wanted[i])))
            bench_fail("%s: element %d is wrong", name, (int)i);
}

BENCH_SUITE(functions, 18)
{
    if (options.skip_host)
        return;
    struct work work = {.n = options.quick ? 1 << 14 : 1 << 20};
    double **const arrays[] = {&work.x, &work.y, &work.z, &work.wanted};
    for (int k = 0; k < 4; k++)
        *arrays[k] = bench_alloc(FERRY_HOST, (size_t)work.n * sizeof(double));
    work.c = bench_alloc(FERRY_HOST, (size_t)work.n * sizeof *work.c);
    /* The arguments rise smoothly, which is the best case for the branches of libm. */
    for (int64_t i = 0; i < work.n; i++) {
        work.x[i] = 0.1 + 10 * (double)i / (double)work.n;
        work.y[i] = 1.4 - (double)i / (double)work.n;
        work.c[i] = (int32_t)((i + i % 7 * 64) % work.n);
    }
    for (; work.operation < OPERATIONS; work.operation++)
        time_operation(&work);
    for (int k = 0; k < 4; k++)
        CHECK(ferry_free(*arrays[k]));
    CHECK(ferry_free(work.c));
}
