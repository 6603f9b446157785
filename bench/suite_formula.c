/* Formulas against fused loops, GEMV against BLAS, and the named calls against formulas. */
#include "blas_peers.h"

#include "api/gemv.h"
#include "fused_loops.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KI = 1024, MI = KI * KI, PERIOD = 65521 /* a prime, so that no two columns are alike */ };

#define COUNT_OF(array) (int)(sizeof(array) / sizeof *(array))

static const int types[] = {FERRY_F32, FERRY_F64, FERRY_C32, FERRY_C64};
static const char *const type_names[] = {"f32", "f64", "c32", "c64"};

static bool is_single(int type)
{
    return type == FERRY_F32 || type == FERRY_C32;
}

static int parts_of(int type)
{
    return type == FERRY_C32 || type == FERRY_C64 ? 2 : 1;
}

static int64_t count_of(const ferry_view *view)
{
    int64_t count = 0;
    CHECK(ferry_view_count(view, &count));
    return count;
}

static size_t bytes_of(const ferry_view *view)
{
    return (size_t)count_of(view) * ferry_type_size(view->type);
}

/* The real numbers of a new array: eighths from 0.5 to 1.375, of either sign. */
static double first_value(int seed, int64_t position)
{
    const uint32_t mixed =
        (uint32_t)(position % PERIOD + 1) * 2654435761U + (uint32_t)seed * 40503U;
    const uint32_t bits = (mixed ^ mixed >> 15) * 2246822519U >> 28;
    return (bits & 8 ? -0.125 : 0.125) * (4 + (bits & 7));
}

/* Dense, and a vector if it has 0 columns. Arrays of one seed start equal. */
static ferry_view new_array(int device, int type, int64_t rows, int64_t columns, int seed)
{
    static union {
        float floats[PERIOD];
        double doubles[PERIOD];
    } pattern;
    for (int i = 0; i < PERIOD; i++)
        if (is_single(type))
            pattern.floats[i] = (float)first_value(seed, i);
        else
            pattern.doubles[i] = first_value(seed, i);
    const size_t period = is_single(type) ? sizeof pattern.floats : sizeof pattern.doubles;
    const size_t bytes = (size_t)(rows * (columns ? columns : 1)) * ferry_type_size(type);
    char *const data = bench_alloc(device, bytes);
    for (size_t at = 0; at < bytes; at += period)
        CHECK(ferry_memcpy(data + at, device, &pattern, FERRY_HOST,
                           bytes - at < period ? bytes - at : period, FERRY_NOW));
    ferry_view view;
    CHECK(ferry_view_init(&view, data, device, type, columns ? 2 : 1, (int64_t[]){rows, columns},
                          NULL));
    return view;
}

static double real_number(const ferry_view *view, int64_t position)
{
    union {
        float single;
        double wide;
    } number;
    const size_t size = is_single(view->type) ? sizeof number.single : sizeof number.wide;
    CHECK(ferry_memcpy(&number, FERRY_HOST, (char *)view->data + (size_t)position * size,
                       view->device, size, FERRY_NOW));
    return is_single(view->type) ? number.single : number.wide;
}

static void verify_number(const char *name, const ferry_view *view, int64_t position,
                          double expected)
{
    const double got = real_number(view, position);
    if (!(fabs(got - expected) <= (is_single(view->type) ? 1e-5 : 1e-9) * (1 + fabs(expected))))
        bench_fail("%s gave %.17g for %.17g", name, got, expected);
}

/* The last real number, and some hundreds of others. */
static void verify(const char *name, const ferry_view *got, const ferry_view *expected)
{
    const int64_t count = count_of(got) * parts_of(got->type);
    for (int64_t i = count - 1; i >= 0; i -= count / 300 | 1)
        verify_number(name, got, i, real_number(expected, i));
}

static void name_with_size(char *name, size_t capacity, const char *what, int64_t n)
{
    snprintf(name, capacity, "%s %d%s", what, (int)(n % MI ? n : n / MI), n % MI ? "" : " Mi");
}

/* A formula and its operands. Those with no data are scalars. */
struct evaluation {
    const char *text;
    int count;
    ferry_view view[LOOP_OPERANDS];
    ferry_scalar scalar[LOOP_OPERANDS];
};

static void run_formula(void *context, int64_t repeats)
{
    const struct evaluation *const e = context;
    ferry_operand operands[LOOP_OPERANDS];
    for (int i = 0; i < e->count; i++)
        operands[i] = e->view[i].data ? (ferry_operand){&e->view[i], NULL}
                                      : (ferry_operand){NULL, &e->scalar[i]};
    for (; repeats > 0; repeats--)
        CHECK(ferry_eval(e->text, e->count, operands, FERRY_NOW));
}

static void verify_and_free_twin(const char *name, const struct evaluation *e,
                                 const struct evaluation *twin)
{
    for (int i = 0; i < e->count; i++)
        if (e->view[i].data) {
            verify(name, &e->view[i], &twin->view[i]);
            CHECK(ferry_free(twin->view[i].data));
        }
}

static void free_arrays(const struct evaluation *e)
{
    for (int i = 0; i < e->count; i++)
        CHECK(ferry_free(e->view[i].data));
}

/* A letter for each operand: `x` is a vector of doubles and `Z` a double complex matrix, each of n
   elements; `r` and `b` have a double for each of its rows and bands; `1` is one double; `s` is a
   scalar, so small that no number of repeats overflows. */
static const struct fused_case {
    const char *name, *text, *operands;
    int bytes_each;
    fused_loop *loop;
} fused_cases[] = {
    {"copy", "c = a", "xx", 16, loop_copy},
    {"mul", "b = s*c", "xsx", 16, loop_mul},
    {"add", "c = a + b", "xxx", 24, loop_add},
    {"triad", "a = b + s*c", "xxsx", 24, loop_triad},
    {"dot", "r = sum(a*b)", "1xx", 16, loop_dot},
    {"bands: density", "rho(i) += sum(abs2(psi(i,b)))", "rZ", 16, loop_density},
    {"bands: kinetic term", "h(i,b) += t(i)*psi(i,b)", "ZrZ", 48, loop_kinetic},
    {"bands: energies", "e(b) = sum(real(conj(psi(i,b))*h(i,b)))", "bZZ", 32, loop_energies},
    {"bands: step", "psi(i,b) -= s*(h(i,b) - e(b)*psi(i,b))/d(i)", "ZsZbr", 48, loop_step},
    {"vector: linear sum", "z = a*x + b*y", "xsxsx", 24, loop_linear_sum},
    {"vector: masked norm", "r = sqrt(sum(where(id > 0, (x*w)**2, 0))/n)", "1xxxs", 24,
     loop_masked_norm},
    {"vector: inverse test", "z = where(x != 0, 1/x, z); any = maxval(x == 0)", "xx1", 24,
     loop_inverse_test},
};

static struct evaluation fused_evaluation(const struct fused_case *c, int device, int64_t n)
{
    struct evaluation e = {c->text, .count = (int)strlen(c->operands)};
    for (int i = 0; i < e.count; i++) {
        const char kind = c->operands[i];
        const int64_t rows = kind == 'x' ? n : kind == '1' ? 1 : kind == 'b' ? BANDS : n / BANDS;
        if (kind == 's')
            e.scalar[i].real = 1e-6 * i;
        else
            e.view[i] = new_array(device, kind == 'Z' ? FERRY_C64 : FERRY_F64, rows,
                                  kind == 'Z' ? BANDS : 0, i);
    }
    return e;
}

struct loop_call {
    fused_loop *loop;
    struct loop_operands operands;
};

static struct loop_call loop_call_of(fused_loop *loop, const struct evaluation *e, int64_t n)
{
    struct loop_call call = {loop, {.n = n}};
    for (int i = 0; i < e->count; i++) {
        call.operands.array[i] = e->view[i].data;
        call.operands.scalar[i] = e->scalar[i].real;
    }
    return call;
}

static void run_loop(void *context, int64_t repeats)
{
    const struct loop_call *const call = context;
    for (; repeats > 0; repeats--)
        call->loop(&call->operands);
}

#define LOOP_NAME (HAVE_NATIVE ? "native fused loop" : "fused loop")

/* Returns the ratio, or 0 if there is none. */
static double time_fused(const struct fused_case *c, int device, int64_t n, double target)
{
    char name[64];
    name_with_size(name, sizeof name, c->name, n);
    if (!bench_begin(name))
        return 0;
    struct evaluation e = fused_evaluation(c, device, n), twin = fused_evaluation(c, FERRY_HOST, n);
    struct loop_call call = loop_call_of(c->loop, &twin, n);
    /* A GPU's machine may not be the one for which the loops were built. */
    const bool has_peer = bench_shares_memory(device);
    run_formula(&e, 1);
    if (has_peer)
        run_loop(&call, 1);
    else
        run_formula(&twin, 1);
    verify_and_free_twin(name, &e, &twin);

    call = loop_call_of(c->loop, &e, n);
    struct contender both[] = {{run_formula, .context = &e},
                               {has_peer ? run_loop : NULL, .context = &call}};
    const double ratio = bench_compare(name, device, both, LOOP_NAME, (double)n * c->bytes_each,
                                       HAVE_NATIVE ? target : 0);
    free_arrays(&e);
    return ratio;
}

static void time_short_formulas(void)
{
    double product = 1;
    for (int i = 0; i < COUNT_OF(fused_cases); i++)
        product *= time_fused(&fused_cases[i], FERRY_HOST, 4 * KI, 0);
    if (product > 0)
        bench_report((struct row){"formulas of 4096: geometric mean", FERRY_HOST, LOOP_NAME,
                                  "ratio", pow(product, 1.0 / COUNT_OF(fused_cases)), 1,
                                  HAVE_NATIVE ? AT_LEAST : NO_GOAL, 0.5});
}

static void time_transposed(int device, int t, int64_t rows, int64_t columns)
{
    char name[64];
    snprintf(name, sizeof name, "transposed update %s %d x %d", type_names[t], (int)rows,
             (int)columns);
    if (!bench_begin(name))
        return;
    struct evaluation turned = {"b(j,i) = alpha*a(i,j) + beta*b(j,i)", 4,
                                .scalar = {[1].real = 0.75, [3].real = -0.5}};
    struct evaluation straight = turned;
    straight.text = "b(j,i) = alpha*a(j,i) + beta*b(j,i)";
    turned.view[0] = new_array(device, types[t], columns, rows, 0);
    turned.view[2] = new_array(device, types[t], rows, columns, 1);
    straight.view[0] = new_array(device, types[t], columns, rows, 0);
    straight.view[2] = new_array(device, types[t], columns, rows, 2);
    ferry_view transpose;
    CHECK(ferry_view_permute(&transpose, &turned.view[2], (int[]){1, 0}));
    CHECK(ferry_copy(&straight.view[2], &transpose, FERRY_NOW));
    run_formula(&turned, 1);
    run_formula(&straight, 1);
    verify(name, &turned.view[0], &straight.view[0]);

    struct contender both[] = {{run_formula, .context = &turned},
                               {run_formula, .context = &straight}};
    bench_compare(name, device, both, "not transposed", 3 * (double)bytes_of(&transpose), 0.6);
    free_arrays(&turned);
    free_arrays(&straight);
}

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

/* A special kernel earns its place while its ratio here is over 1. */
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

    struct contender both[] = {{run_named, .context = &call},
                               {run_formula, .context = &call.operands}};
    bench_compare(name, FERRY_HOST, both, "formula",
                  c->vectors_moved * (double)n * (double)ferry_type_size(types[t]), 0);
    free_arrays(&call.operands);
}

static void time_host_only(void)
{
    time_short_formulas();
    for (enum named named = AXPY; named <= ASUM; named++)
        for (int t = 0; t < 4; t++) {
            time_named(named, t, 4 * KI);
            time_named(named, t, 64 * KI);
        }
}

BENCH_SUITE(formula, 15)
{
    if (!HAVE_NATIVE)
        bench_note(
            "The fused loops were built without -march=native, so their rows have no target");
    const int side = options.quick ? 180 : 2896; /* of a square of about 8 Mi elements */
    int places[2];
    for (int p = 0, count = bench_places(places); p < count; p++) {
        const int device = places[p];
        for (int i = 0; i < COUNT_OF(fused_cases); i++)
            time_fused(&fused_cases[i], device, options.quick ? 32 * KI : 8 * MI, 0.9);
        for (int t = 0; t < 4; t++)
            time_transposed(device, t, side, side);
        time_transposed(device, 1, options.quick ? 256 : 4 * KI, options.quick ? 128 : 2 * KI);
        for (int t = 0; t < 4; t++) {
            time_gemv(device, t, 'N', side);
            time_gemv(device, t, 'T', side);
        }
        if (device == FERRY_HOST)
            time_host_only();
    }
}
