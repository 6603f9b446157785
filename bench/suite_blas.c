/* Level-1 arithmetic against the fastest BLAS on the same arrays, and against plain loops where
   BLAS has no such routine. */
#include "bare.h"
#include "blas_peers.h"

#include "api/routines.h"
#include "support/random.h"

#include <stdio.h>
#include <stdlib.h>

enum { KI = 1024, MI = KI * KI };

static const int types[] = {FERRY_F32, FERRY_F64, FERRY_C32, FERRY_C64};

/* By routine and type; null where another routine's row covers it. */
static const char *const names[ROUTINES][4] = {
    [AXPY] = {"saxpy", "daxpy", "caxpy", "zaxpy"},
    [AXPBY] = {"saxpby", "daxpby", "caxpby", "zaxpby"},
    [SCAL] = {"sscal", "dscal", "cscal", "zscal"},
    [SCAL_REAL] = {NULL, NULL, "csscal", "zdscal"},
    [SWAP] = {"sswap", "dswap", "cswap", "zswap"},
    [DOTU] = {"sdot", "ddot", "cdotu", "zdotu"},
    [DOTC] = {NULL, NULL, "cdotc", "zdotc"},
    [NRM2] = {"snrm2", "dnrm2", "scnrm2", "dznrm2"},
    [ASUM] = {"sasum", "dasum", "scasum", "dzasum"},
    [IAMAX] = {"isamax", "idamax", "icamax", "izamax"},
};

/* The bytes read and written, in vectors. */
static const int passes[ROUTINES] = {
    [AXPY] = 3, [AXPBY] = 3, [SCAL] = 2, [SCAL_REAL] = 2, [SWAP] = 4,
    [DOTU] = 2, [DOTC] = 2,  [NRM2] = 1, [ASUM] = 1,      [IAMAX] = 1};

struct work {
    int device;
    enum routine routine;
    struct call call;
    double result[2];
    char name[64];
};

static void *random_vector(int device, int type, int64_t n)
{
    static union {
        float floats[16 * KI];
        double doubles[8 * KI];
    } pattern;
    struct rng rng = {(uint64_t)n};
    const bool single = type == FERRY_F32 || type == FERRY_C32;
    for (int i = 0; i < (single ? 16 : 8) * KI; i++)
        if (single)
            pattern.floats[i] = (float)rng_real(&rng);
        else
            pattern.doubles[i] = rng_real(&rng);
    const size_t bytes = (size_t)n * ferry_type_size(type);
    char *const vector = bench_alloc(device, bytes);
    for (size_t at = 0; at < bytes; at += sizeof pattern)
        CHECK(ferry_memcpy(vector + at, device, &pattern, FERRY_HOST,
                           bytes - at < sizeof pattern ? bytes - at : sizeof pattern, FERRY_NOW));
    return vector;
}

/* Names the case and, if it is to run, gives it two vectors. */
static bool begin(struct work *work, const char *name, int device, int type, int n, int increment)
{
    *work = (struct work){device, .call = {type, n, increment, increment, .result = work->result}};
    const int unit = n % MI == 0 ? MI : 1;
    snprintf(work->name, sizeof work->name, "%s %d%s%s", name, n / unit, unit == MI ? " Mi" : "",
             increment == 1 ? "" : ", increments 2");
    if ((options.quick && n > 64 * KI) || !bench_begin(work->name))
        return false;
    work->call.x = random_vector(device, type, (int64_t)n * increment);
    work->call.y = random_vector(device, type, (int64_t)n * increment);
    return true;
}

static void end(const struct work *work)
{
    CHECK(ferry_free(work->call.x));
    CHECK(ferry_free(work->call.y));
}

static double vector_bytes(const struct work *work)
{
    return (double)work->call.n * (double)ferry_type_size(work->call.type);
}

static ferry_view view_of(const struct work *work, void *data, int type)
{
    ferry_view view;
    CHECK(ferry_view_init(&view, data, work->device, type, 1, &(int64_t){work->call.n}, NULL));
    return view;
}

/* These short calls are direct: the choice of a routine would be part of their time. */
static void short_ferry_axpy(void *context, int64_t repeats)
{
    const struct work work = *(struct work *)context;
    for (; repeats > 0; repeats--)
        CHECK(ferry_saxpy(work.device, work.call.n, 2, work.call.x, 1, work.call.y, 1, FERRY_NOW));
}

static void ferry_routine(void *context, int64_t repeats)
{
    const struct work *const work = context;
    for (; repeats > 0; repeats--)
        CHECK(call_ferry(work->routine, work->device, work->call));
}

static void ferry_fused(void *context, int64_t repeats)
{
    struct work *const work = context;
    const ferry_view x = view_of(work, work->call.x, work->call.type);
    const ferry_view y = view_of(work, work->call.y, work->call.type);
    /* The factors that call_openblas() gives to AXPY. */
    const ferry_scalar alpha =
        x.type == FERRY_C32   ? (ferry_scalar){.real = alpha_c[0], .imag = alpha_c[1]}
        : x.type == FERRY_C64 ? (ferry_scalar){.real = alpha_z[0], .imag = alpha_z[1]}
                              : (ferry_scalar){.real = 0.75};
    for (; repeats > 0; repeats--)
        CHECK(ferry_axpy_sqnorm(&alpha, &x, &y, 0, FERRY_ARRAY(work->result, FERRY_HOST, 1),
                                FERRY_NOW));
}

#if HAVE_OPENBLAS
static void short_openblas_axpy(void *context, int64_t repeats)
{
    const struct work work = *(struct work *)context;
    for (; repeats > 0; repeats--)
        CBLAS(saxpy)(work.call.n, 2, work.call.x, 1, work.call.y, 1);
}

static void openblas_routine(void *context, int64_t repeats)
{
    const struct work *const work = context;
    for (; repeats > 0; repeats--)
        call_openblas(work->routine, work->call);
}

static void openblas_axpy_nrm2(void *context, int64_t repeats)
{
    const struct work *const work = context;
    for (; repeats > 0; repeats--) {
        call_openblas(AXPY, work->call);
        call_openblas(NRM2, (struct call){work->call.type, work->call.n, 1, .x = work->call.y});
    }
}

static void openblas_axpy_dot(void *context, int64_t repeats)
{
    const struct work *const work = context;
    struct call y_with_y = work->call;
    y_with_y.x = y_with_y.y;
    for (; repeats > 0; repeats--) {
        call_openblas(AXPY, work->call);
        call_openblas(DOTC, y_with_y);
    }
}
#else
#define short_openblas_axpy NULL
#define openblas_routine    NULL
#define openblas_axpy_nrm2  NULL
#define openblas_axpy_dot   NULL
#endif

typedef void runner(void *context, int64_t repeats);

static void compare(struct work *work, runner *ours, runner *theirs, const char *calls,
                    double bytes, double target)
{
    blas_compare(work->name, work->device, (struct contender){ours, .context = work},
                 (struct contender){theirs, .context = work}, calls, bytes, target);
}

static void time_routine(int device, enum routine routine, int t, int n, int increment,
                         double target)
{
    struct work work;
    if (!names[routine][t] || !begin(&work, names[routine][t], device, types[t], n, increment))
        return;
    work.routine = routine;
    const bool is_short = routine == AXPY && types[t] == FERRY_F32 && n == 16;
    compare(&work, is_short ? short_ferry_axpy : ferry_routine,
            is_short ? short_openblas_axpy : openblas_routine, "",
            passes[routine] * vector_bytes(&work), target);
    end(&work);
}

/* Each vector has 256 MiB, to be well beyond the caches. */
static void time_fused(int device, int t)
{
    char name[32];
    snprintf(name, sizeof name, "%s with norm", names[AXPY][t]);
    const int n = options.quick ? 64 * KI : 256 * MI / (int)ferry_type_size(types[t]);
    struct work work;
    if (!begin(&work, name, device, types[t], n, 1))
        return;
    const double bytes = 3 * vector_bytes(&work);
    compare(&work, ferry_fused, openblas_axpy_nrm2, " axpy, nrm2", bytes, 1.25);
    compare(&work, ferry_fused, openblas_axpy_dot, " axpy, dot", bytes, 1.25);
    end(&work);
}

static void time_small_call(int device)
{
    struct work work;
    if (!begin(&work, "small call: saxpy", device, FERRY_F32, 16, 1))
        return;
    struct pair pair = {view_of(&work, work.call.y, FERRY_F32),
                        view_of(&work, work.call.x, FERRY_F32), FERRY_NOW};
    struct contender both[] = {{short_ferry_axpy, .context = &work},
                               {run_bare_axpy, .context = &pair}};
    bench_in_turns(both, 2);
    bench_report_cost(work.name, device, "bare target region", both[0].seconds, both[1].seconds,
                      1.3);
    end(&work);
}

enum extra { SUM, MULTIPLY, CONVERT, GATHER, SCATTER, EXTRAS };

struct extra_work {
    struct work work; /* first, so that a pointer to it is a pointer to this */
    enum extra extra;
    int32_t *index;
};

static void ferry_extra(void *context, int64_t repeats)
{
    struct extra_work *const extra = context;
    struct work *const work = &extra->work;
    const ferry_view x = view_of(work, work->call.x, FERRY_F64);
    const ferry_view y =
        view_of(work, work->call.y, extra->extra == CONVERT ? FERRY_F32 : FERRY_F64);
    const ferry_view index = view_of(work, extra->index, FERRY_I32);
    for (; repeats > 0; repeats--)
        if (extra->extra == SUM)
            CHECK(ferry_sum(&x, FERRY_ARRAY(work->result, FERRY_HOST, 1), FERRY_NOW));
        else if (extra->extra == MULTIPLY)
            CHECK(ferry_multiply(&y, &x, &x, 0, FERRY_NOW));
        else if (extra->extra == CONVERT)
            CHECK(ferry_convert(&y, &x, FERRY_NOW));
        else
            CHECK((extra->extra == GATHER ? ferry_gather : ferry_scatter)(&y, &x, 0, &index, 0,
                                                                          NULL, 0, FERRY_NOW));
}

#define PLAIN_LOOP(clauses, statement) _Pragma(clauses) for (int i = 0; i < n; i++) statement

static void plain_extra(void *context, int64_t repeats)
{
    struct extra_work *const extra = context;
    const double *const x = extra->work.call.x;
    double *const y = extra->work.call.y, sum = 0;
    const int32_t *const index = extra->index;
    const int n = extra->work.call.n;
    for (; repeats > 0; repeats--) {
        // NOLINTBEGIN(bugprone-branch-clone): it does not look inside OpenMP's loops
        if (extra->extra == SUM) {
            PLAIN_LOOP("omp parallel for simd reduction(+ : sum)", sum += x[i]);
        } else if (extra->extra == MULTIPLY) {
            PLAIN_LOOP("omp parallel for simd", y[i] = x[i] * x[i]);
        } else if (extra->extra == CONVERT) {
            PLAIN_LOOP("omp parallel for simd", ((float *)y)[i] = (float)x[i]);
        } else if (extra->extra == GATHER) {
            PLAIN_LOOP("omp parallel for", y[i] = x[index[i]]);
        } else {
            PLAIN_LOOP("omp parallel for", y[index[i]] = x[i]);
        }
        // NOLINTEND(bugprone-branch-clone)
    }
    extra->work.result[0] = sum;
}

/* The index runs in rows of 64 neighbours, as a sphere of plane waves does in its FFT box. */
static void time_extra(int device, enum extra which, int n)
{
    static const char *const extra_names[] = {"sum f64", "multiply f64", "convert f64 to f32",
                                              "gather f64", "scatter f64"};
    static const double bytes_each[] = {8, 16, 12, 20, 20};
    struct extra_work extra = {.extra = which};
    if (!begin(&extra.work, extra_names[which], device, FERRY_F64, n, 1))
        return;
    const size_t bytes = (size_t)n * sizeof *extra.index;
    int32_t *const index = bench_alloc(FERRY_HOST, bytes);
    for (int64_t i = 0; i < n; i++)
        index[i] = (int32_t)((i / 64 * 64 * 4099 + i % 64) % n);
    extra.index = bench_alloc(device, bytes);
    CHECK(ferry_memcpy(extra.index, device, index, FERRY_HOST, bytes, FERRY_NOW));
    struct contender both[] = {
        {ferry_extra, .context = &extra},
        {bench_shares_memory(device) ? plain_extra : NULL, .context = &extra}};
    bench_compare(extra.work.name, device, both, "plain OpenMP loop", bytes_each[which] * n, 0);
    CHECK(ferry_free(index));
    CHECK(ferry_free(extra.index));
    end(&extra.work);
}

static void empty_region(void *context, int64_t repeats)
{
    (void)context;
    for (; repeats > 0; repeats--) {
#pragma omp parallel num_threads(2)
        __asm__ volatile("");
    }
}

/* How much of a short threaded call is the OpenMP runtime's. */
static void time_fork_and_join(const char *name, enum routine routine, int type)
{
    struct work work;
    if (!begin(&work, name, FERRY_HOST, type, 64 * KI, 1))
        return;
    work.routine = routine;
    struct contender both[] = {{ferry_routine, .context = &work}, {.run = empty_region}};
    bench_in_turns(both, 2);
    bench_report_cost(work.name, FERRY_HOST, "empty region, 2 threads", both[0].seconds,
                      both[1].seconds, 0);
    end(&work);
}

static void time_host_only(void)
{
    for (int t = 0; t < 4; t++) {
        time_routine(FERRY_HOST, AXPY, t, 16, 1, t == 0 ? 0.8 : 0.25);
        time_routine(FERRY_HOST, AXPY, t, 4 * KI, 1, 0.95);
        time_routine(FERRY_HOST, AXPY, t, 16 * KI, 1, 0.95);
        time_routine(FERRY_HOST, DOTU, t, 4 * KI, 1, 0.95);
    }
    for (enum routine routine = 0; routine < ROUTINES; routine++)
        for (int t = 0; t < 4; t++) {
            time_routine(FERRY_HOST, routine, t, 64 * KI, 1, 0.95);
            time_routine(FERRY_HOST, routine, t, MI, 1, 0.95);
        }
    time_routine(FERRY_HOST, AXPY, 1, 64 * KI, 2, 0.95);
    time_routine(FERRY_HOST, DOTU, 1, 64 * KI, 2, 0.95);
    time_fork_and_join("fork and join: saxpy", AXPY, FERRY_F32);
    time_fork_and_join("fork and join: ddot", DOTU, FERRY_F64);
}

BENCH_SUITE(blas, 10)
{
    const int large = options.quick ? 32 * KI : 8 * MI;
    int places[2];
    for (int p = 0, count = bench_places(places); p < count; p++) {
        const int device = places[p];
        if (device == FERRY_HOST)
            time_host_only();
        else
            time_small_call(device);
        for (enum routine routine = 0; routine < ROUTINES; routine++)
            for (int t = 0; t < 4; t++)
                time_routine(device, routine, t, large, 1, 0.95);
        for (int t = 0; t < 2; t++)
            time_routine(device, AXPY, t, 64 * MI, 1, 0.95);
        for (int t = 0; t < 4; t++)
            time_fused(device, t);
        for (enum extra which = 0; which < EXTRAS; which++)
            time_extra(device, which, large);
    }
}
