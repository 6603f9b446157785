/* GEMV against BLAS, and the named calls against formulas. */
#include "blas_peers.h"

#include "api/gemv.h"
#include "evaluation.h"

#include <stdio.h>
#include <string.h>

struct gemv_call {
    int device;
    struct gemv gemv;
};

static void run_gemv(void *context, int64_t repeats)
{
    const struct gemv_call *const call = context;
    for (; repeats > 0; repeats--)
        CHECK(gemv_by_ferry(&call->gemv, call->device, FERRY_NOW));
}

#if HAVE_OPENBLAS
static void run_openblas_gemv(void *context, int64_t repeats)
{
    const struct gemv_call *const call = context;
    for (; repeats > 0; repeats--)
        gemv_by_openblas(&call->gemv);
}
#else
#define run_openblas_gemv NULL
#endif

static double complex first_element(int type, int seed, int64_t position)
{
    return parts_of(type) == 1
               ? first_value(seed, position)
               : first_value(seed, 2 * position) + I * first_value(seed, 2 * position + 1);
}

/* After one call, on arrays of the seeds 0, 1 and 2. */
static void verify_gemv(const char *name, const struct gemv *g, const ferry_view *y)
{
    const int parts = parts_of(g->type);
    for (int64_t i = g->n - 1; i >= 0; i -= g->n / 20 + 1) {
        double complex sum = 0;
        for (int64_t j = 0; j < g->n; j++)
            sum += first_element(g->type, 0, g->trans == 'N' ? i + j * g->lda : j + i * g->lda) *
                   first_element(g->type, 1, j);
        const double complex expected = g->alpha * sum + g->beta * first_element(g->type, 2, i);
        for (int part = 0; part < parts; part++)
            verify_number(name, y, parts * i + part, part ? cimag(expected) : creal(expected));
    }
}

static void time_gemv(int device, int t, char trans, int n)
{
    char name[64];
    snprintf(name, sizeof name, "%cgemv %c %d x %d", "sdcz"[t], trans, n, n);
    if (!bench_begin(name))
        return;
    const int type = types[t];
    const ferry_view a = new_array(device, type, n, n, 0), x = new_array(device, type, n, 0, 1);
    const ferry_view y = new_array(device, type, n, 0, 2);
    const double complex alpha = parts_of(type) == 1 ? 0.75 : 0.75 - 0.5 * I;
    struct gemv_call call = {device,
                             {type, trans, n, n, n, 1, 1, alpha, -0.5, a.data, x.data, y.data}};
    run_gemv(&call, 1);
    verify_gemv(name, &call.gemv, &y);

    blas_compare(name, device, (struct contender){run_gemv, .context = &call},
                 (struct contender){run_openblas_gemv, .context = &call}, "", (double)bytes_of(&a),
                 0.9);
    CHECK(ferry_free(a.data));
    CHECK(ferry_free(x.data));
    CHECK(ferry_free(y.data));
}

enum named {
    AXPY,
    AXPBY,
    SCAL,
    SWAP,
    MULTIPLY,
    WEIGHT,
    CONVERT,
    AXPY_SQNORM,
    DOT,
    DOTC,
    SUM,
    ASUM
};

/* A letter for each operand: `x` is a vector of the row's type, `w` a real one and `o` one of the
   other precision; `1` is one number of the type and `r` a real one; `a` and `b` are scalars. */
static const struct named_case {
    const char *name, *text, *operands;
    double vectors_moved;
    bool complex_only;
} named_cases[] = {
    [AXPY] = {"axpy", "y += a*x", "xax", 3, false},
    [AXPBY] = {"axpby", "y = a*x + b*y", "xaxb", 3, false},
    [SCAL] = {"scal", "x *= a", "xa", 2, false},
    [SWAP] = {"swap", "t = x; x = y; y = t", "xxx", 4, false},
    [MULTIPLY] = {"multiply", "z = x*y", "xxx", 3, false},
    [WEIGHT] = {"weight", "z = x*w", "xxw", 2.5, true},
    [CONVERT] = {"convert", "z = x", "ox", 2, false},
    [AXPY_SQNORM] = {"axpy_sqnorm", "y += a*x; r = sum(abs2(y))", "xaxr", 3, false},
    [DOT] = {"dot", "r = sum(x*y)", "1xx", 2, false},
    [DOTC] = {"dotc", "r = sum(conj(x)*y)", "1xx", 2, true},
    [SUM] = {"sum", "r = sum(x)", "1x", 1, false},
    [ASUM] = {"asum", "r = sum(abs(real(x)) + abs(imag(x)))", "rx", 1, false},
};

struct named_call {
    enum named named;
    struct evaluation operands;
};

static ferry_status call_named(enum named named, const ferry_view *v, const ferry_scalar *s)
{
    switch (named) {
    case AXPY:
        return ferry_axpy(&s[1], &v[2], &v[0], 0, FERRY_NOW);
    case AXPBY:
        return ferry_axpby(&s[1], &v[2], &s[3], &v[0], 0, FERRY_NOW);
    case SCAL:
        return ferry_scal(&s[1], &v[0], 0, FERRY_NOW);
    case SWAP:
        return ferry_swap(&v[1], &v[2], 0, FERRY_NOW);
    case MULTIPLY:
    case WEIGHT:
        return ferry_multiply(&v[0], &v[1], &v[2], 0, FERRY_NOW);
    case CONVERT:
        return ferry_convert(&v[0], &v[1], FERRY_NOW);
    case AXPY_SQNORM:
        return ferry_axpy_sqnorm(&s[1], &v[2], &v[0], 0, &v[3], FERRY_NOW);
    case DOT:
    case DOTC:
        return (named == DOT ? ferry_dot : ferry_dotc)(&v[1], &v[2], &v[0], FERRY_NOW);
    default:
        return (named == SUM ? ferry_sum : ferry_asum)(&v[1], &v[0], FERRY_NOW);
    }
}

static void run_named(void *context, int64_t repeats)
{
    const struct named_call *const call = context;
    for (; repeats > 0; repeats--)
        CHECK(call_named(call->named, call->operands.view, call->operands.scalar));
}

/* |a| is 1 and |b| is less, so the numbers neither overflow nor vanish. */
static struct evaluation named_evaluation(enum named named, int t, int64_t n)
{
    const struct named_case *const c = &named_cases[named];
    const bool is_real = parts_of(types[t]) == 1;
    struct evaluation e = {named == ASUM && is_real ? "r = sum(abs(x))" : c->text,
                           .count = (int)strlen(c->operands)};
    for (int i = 0; i < e.count; i++) {
        const char kind = c->operands[i];
        const int type = types[kind == 'o' ? t ^ 1 : kind == 'w' || kind == 'r' ? t % 2 : t];
        const int seed = named == SWAP && i == 0 ? 1 : i; /* the spare vector ends as x began */
        if (kind == 'a')
            e.scalar[i] = (ferry_scalar){.real = is_real ? -1 : 0, .imag = is_real ? 0 : -1};
        else if (kind == 'b')
            e.scalar[i] = (ferry_scalar){.real = -0.5, .imag = is_real ? 0 : 0.25};
        else
            e.view[i] = new_array(FERRY_HOST, type, kind == '1' || kind == 'r' ? 1 : n, 0, seed);
    }
    return e;
}

static void time_named(enum named named, int t, int64_t n)
{
    const struct named_case *const c = &named_cases[named];
    char name[64];
    snprintf(name, sizeof name, "named %s %s %d", c->name, type_names[t], (int)n);
    if ((c->complex_only && parts_of(types[t]) == 1) || !bench_begin(name))
        return;
    struct named_call call = {named, named_evaluation(named, t, n)};
    struct evaluation twin = named_evaluation(named, t, n);
    run_named(&call, 1);
    run_formula(&twin, 1);
    verify_and_free_twin(name, &call.operands, &twin);
    (void)warm_formula(&call.operands);

    struct contender both[] = {{run_named, .context = &call},
                               {run_formula, .context = &call.operands}};
    bench_compare(name, FERRY_HOST, both, "formula",
                  c->vectors_moved * (double)n * (double)ferry_type_size(types[t]), 0);
    free_arrays(&call.operands);
}

BENCH_SUITE(named, 16)
{
    const int side = options.quick ? 180 : 2896; /* of a square of about 8 Mi elements */
    int places[2];
    for (int p = 0, count = bench_places(places); p < count; p++)
        for (int t = 0; t < 4; t++) {
            time_gemv(places[p], t, 'N', side);
            time_gemv(places[p], t, 'T', side);
        }
    for (enum named named = AXPY; !options.skip_host && named <= ASUM; named++)
        for (int t = 0; t < 4; t++) {
            time_named(named, t, 4 * KI);
            time_named(named, t, 64 * KI);
        }
}
