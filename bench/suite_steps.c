/* A whole step of each of the two examples that are all formulas, on the host. The ghost cells are
   left out on both sides. */
#include "blas_peers.h"

#include "fused_cases.h"

#include <stdio.h>

#if HAVE_OPENBLAS
#include <cblas.h>
#endif

enum { MAX_PASSES = 12 };

struct passes {
    int count;
    int64_t n;
    enum loop loop[MAX_PASSES];
    struct evaluation pass[MAX_PASSES];
};

/* `arrays` replace the pass's first operands. */
static void add_pass(struct passes *passes, enum loop loop, const ferry_view *arrays, int count)
{
    struct evaluation *const e = &passes->pass[passes->count];
    passes->loop[passes->count++] = loop;
    *e = fused_evaluation(loop, FERRY_HOST, 2);
    free_arrays(e);
    /* The numbers are no solution, so the factors are too small to make them drift. */
    for (int i = 0; i < e->count; i++)
        e->scalar[i].real = i < e->count - 1 ? 1e-30 : (double)passes->n;
    for (int i = 0; i < count; i++)
        e->view[i] = arrays[i];
    (void)warm_formula(e);
}

#define ADD_PASS(passes, loop, ...)                                                                \
    add_pass(passes, loop, (ferry_view[]){__VA_ARGS__}, COUNT_OF(((ferry_view[]){__VA_ARGS__})))

static void run_formulas(void *context, int64_t repeats)
{
    struct passes *const passes = context;
    for (int64_t i = 0; i < repeats * passes->count; i++)
        run_formula(&passes->pass[i % passes->count], 1);
}

static void run_loops(void *context, int64_t repeats)
{
    const struct passes *const passes = context;
    for (int64_t i = 0; i < repeats * passes->count; i++) {
        const int64_t own = i % passes->count;
        struct loop_call call =
            loop_call_of(native_loops[passes->loop[own]], &passes->pass[own], passes->n);
        run_loop(&call, 1);
    }
}

#if HAVE_OPENBLAS
/* BLAS takes each field whole, which it can if the ghost cells of w and r stay zero. */
static void run_with_blas(void *context, int64_t repeats)
{
    const struct passes *const passes = context;
    const ferry_view *const field = passes->pass[2].view;
    double *const u = field[0].data, *const p = field[1].data;
    double *const r = field[2].data, *const w = passes->pass[0].view[0].data;
    const int cells = (int)((passes->n + 2) * (passes->n + 2));
    const double small = 1e-30;
    struct loop_call stencil = loop_call_of(native_operator_alone, &passes->pass[0], passes->n);
    for (; repeats > 0; repeats--) {
        run_loop(&stencil, 1);
        (void)CBLAS(ddot)(cells, p, 1, w, 1);
        CBLAS(daxpy)(cells, small, p, 1, u, 1);
        CBLAS(daxpy)(cells, -small, w, 1, r, 1);
        (void)CBLAS(ddot)(cells, r, 1, r, 1);
        CBLAS(daxpby)(cells, 1, r, 1, small, p, 1);
    }
}
#else
#define run_with_blas NULL
#endif

static void free_all(const ferry_view *arrays, int count)
{
    for (int i = 0; i < count; i++)
        CHECK(ferry_free(arrays[i].data));
}

static void time_conduction(int64_t n)
{
    enum { U, R, P, W, KX, KY, SUM, ARRAYS };
    char name[64];
    snprintf(name, sizeof name, "conduction: an iteration on %d^2", (int)n);
    if (!bench_begin(name))
        return;
    ferry_view a[ARRAYS];
    for (int i = 0; i < ARRAYS; i++)
        a[i] = new_array(FERRY_HOST, FERRY_F64, i == SUM ? 1 : n + 2, i == SUM ? 0 : n + 2, i);
    static struct passes passes;
    passes = (struct passes){.n = n};
    ADD_PASS(&passes, LOOP_OPERATOR, a[W], a[P], a[KX], a[KY], a[SUM]);
    ADD_PASS(&passes, LOOP_UPDATE, a[R], a[W], a[SUM]);
    ADD_PASS(&passes, LOOP_DIRECTION, a[U], a[P], a[R]);
    blas_compare(name, FERRY_HOST, (struct contender){run_formulas, .context = &passes},
                 (struct contender){run_with_blas, .context = &passes}, " and a stencil loop",
                 96.0 * (double)(n * n), 1.5);
    free_all(a, ARRAYS);
}

static void time_bubble(int64_t n)
{
    enum { Q, Q1, Q2, FLUX, BACKGROUND, ARRAYS };
    char name[64];
    snprintf(name, sizeof name, "bubble: a step on %d x %d", (int)(2 * n), (int)n);
    if (!bench_begin(name))
        return;
    ferry_view a[ARRAYS];
    for (int i = 0; i < BACKGROUND; i++)
        a[i] = new_box(FERRY_HOST, 2 * n + 4, n + 4, 4, i);
    const ferry_view r = a[BACKGROUND] = new_array(FERRY_HOST, FERRY_F64, n + 4, 0, 0);
    CHECK(ferry_fill(&r, &(double){5}, FERRY_NOW));
    static struct passes passes;
    passes = (struct passes){.n = n};
    for (int stage = 0; stage < 6; stage++) {
        const ferry_view from = a[stage % 3], to = a[(stage + 1) % 3];
        if (stage < 3) {
            ADD_PASS(&passes, LOOP_FLUX_X, a[FLUX], from, r, r);
            ADD_PASS(&passes, LOOP_ADVANCE_X, to, a[Q], a[FLUX]);
        } else {
            ADD_PASS(&passes, LOOP_FLUX_Z, a[FLUX], from, r, r, r);
            ADD_PASS(&passes, LOOP_ADVANCE_Z, to, a[Q], a[FLUX], from);
        }
    }
    struct contender both[] = {{run_formulas, .context = &passes}, {run_loops, .context = &passes}};
    bench_compare(name, FERRY_HOST, both, "OpenMP loops", 1968.0 * (double)(n * n), 2);
    free_all(a, ARRAYS);
}

BENCH_SUITE(steps, 16)
{
    if (options.skip_host)
        return;
    time_conduction(options.quick ? 64 : 2 * KI);
    time_bubble(options.quick ? 16 : 400);
}
