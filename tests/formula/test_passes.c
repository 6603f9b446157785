/* What a formula costs: its passes, launches, allocations and uploads, and the cache behind them.
 */
#include "formula/cases.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif
#ifdef _OPENMP
#include <omp.h>
#endif

enum { N = 3000 };

static bool has_plain_shape(int device)
{
    int64_t shape = 0;
    assert_ok(ferry_device_get(device, FERRY_DEVICE_SHAPE, &shape));
    return shape == FERRY_SHAPE_PLAIN;
}

/* Of the passes, `reducing` reduce; the plain shape may take a second launch for each of those. */
static void check_passes(int device, int passes, int reducing, const char *formula, int count,
                         const ferry_operand *operands)
{
    int64_t kind = 0; /* a build for both makes of GPU launches once to learn it */
    assert_ok(ferry_device_get(device, FERRY_DEVICE_KIND, &kind));
    const int64_t before = counter(device, FERRY_COUNT_LAUNCHES);
    const int explained = count_passes(formula, count, operands);
    if (explained != passes)
        fail_msg("%s has %d passes, not %d", formula, explained, passes);
    assert_int_equal(counter(device, FERRY_COUNT_LAUNCHES), before);
    assert_ok(ferry_eval(formula, count, operands, FERRY_NOW));
    if (device == FERRY_HOST)
        return;
    const int64_t launches = counter(device, FERRY_COUNT_LAUNCHES) - before;
    if (launches < passes || launches > passes + (has_plain_shape(device) ? reducing : 0))
        fail_msg("%s took %d launches for %d passes", formula, (int)launches, passes);
}

#define assert_passes(passes, reducing, formula, ...)                                              \
    check_passes(device, passes, reducing, formula, OPERANDS(__VA_ARGS__))

CASE_ON_BOTH(neighbours_over_the_same_extents_share_a_pass)
{
    const ferry_view *const x = ARRAY(device, FERRY_F64, N), *const y = ARRAY(device, FERRY_F32, N);
    const ferry_view *const p = ARRAY(device, FERRY_C64, N), *const q = ARRAY(device, FERRY_C64, N);
    const ferry_view *const s = SINGLE(device, FERRY_F64), *const t = SINGLE(FERRY_HOST, FERRY_F64);
    assert_passes(1, 0, "q = a*x + b*y", q, 2, x, 3 * I, y);
    assert_passes(1, 0, "x = 2*y; y = x + 1; p = q*x - y", x, y, p, q);
    assert_passes(1, 0, "x(i) = 2*y(i); p(j) = x(j); q = p", x, y, p, q);
    assert_passes(1, 1, "x += a*y; p -= a*q; rr = sum(abs2(p))", x, 2, y, p, q, s);
    assert_passes(1, 1, "s = sum(x); t = maxval(y); x = 0", s, x, t, y);
    assert_passes(1, 1, "s = sum(x*y)/sqrt(sum(x*x)*sum(y*y))", s, x, y);

    const ferry_view *const a = ARRAY(device, FERRY_F64, N, 40), *const b = ARRAY(device, FERRY_F64,
                                                                                  40, N);
    const ferry_view *const e = ARRAY(device, FERRY_F64, 40);
    assert_passes(1, 0, "b(j,i) = u*a(i,j) + v*b(j,i)", b, 2, a, 3);
    assert_passes(1, 1, "a(i,j) *= x(i); e(j) = sum(a(i,j)**2)", a, x, e);
    assert_passes(1, 1, "x(i) -= sum(a(i,j)*e(j))", x, a, e);
    assert_passes(1, 1, "x(i) = sum(a(i,j)); y(i) = minval(a(i,j))", x, a, y);
}

CASE_ON_BOTH(a_reduction_an_overlap_or_other_extents_end_a_pass)
{
    const ferry_view *const x = ARRAY(device, FERRY_F64, N), *const y = ARRAY(device, FERRY_F64, N);
    const ferry_view *const a = ARRAY(device, FERRY_F64, N, 40), *const e =
                                                                     ARRAY(device, FERRY_F64, 40);
    const ferry_view *const s = SINGLE(device, FERRY_F64);
    ferry_scalar ratio;
    assert_ok(ferry_scalar_ratio(&ratio, 1, NULL, s));
    assert_passes(2, 1, "s = sum(x); x /= s", s, x);
    assert_passes(2, 1, "s = sum(x); y *= a", s, x, y, &ratio);
    assert_passes(2, 0, "x = 1; e = 2", x, e);
    assert_passes(2, 2, "x(i) = sum(a(i,j)); e(j) = sum(a(i,j))", x, a, e);
    assert_passes(3, 1, "x = 2*y; s = sum(x); y = x/s; x = 0; e = s", x, y, s, e);
    /* One text, planned anew for each overlap. */
    assert_passes(1, 0, "x = 1; y = z", x, y, x);
    assert_passes(2, 0, "x = 1; y = z", x, y, SLICE(x, N - 1, N, -1));
    assert_passes(1, 0, "x = 1; y = z", x, y, SLICE(y, 0, N, 1));
}

CASE_ON_BOTH(another_precision_or_other_indices_of_a_sum_end_a_pass)
{
    const ferry_view *const x = ARRAY(device, FERRY_F32, N), *const y = ARRAY(device, FERRY_F32, N);
    const ferry_view *const d = ARRAY(device, FERRY_F64, N), *const e =
                                                                 ARRAY(device, FERRY_F32, 40);
    const ferry_view *const s = SINGLE(device, FERRY_F32);
    ferry_scalar ratio;
    assert_ok(ferry_scalar_ratio(&ratio, 1, SINGLE(device, FERRY_F32), NULL));
    assert_passes(2, 0, "x = 2*y; d = x", x, y, d);
    assert_passes(1, 1, "x -= a*y*y; s = sqrt(sum(x*x))", x, 0.5, y, s);
    assert_passes(1, 1, "x += a*y; y -= a*x; s = sum(abs2(y))", x, &ratio, y, s);
    assert_passes(2, 2, "s = sum(x)*sum(e) + sum(y)*maxval(e)", s, x, e, y);
}

CASE_ON_BOTH(a_diagonal_and_a_column_meet_in_a_matrix_of_any_size)
{
    enum { SIDE = 2300 };
    float *const a = device_alloc(device, sizeof(float) * SIDE * SIDE);
    const ferry_view *const s = SINGLE(device, FERRY_F32);
    const ferry_view all = *FERRY_ARRAY(a, device, SIDE * SIDE);
    const ferry_view *const diagonal = SLICE(&all, 0, SIDE, SIDE + 1);
    for (int64_t k = 0; k < SIDE; k += SIDE / 10 - 1) {
        const ferry_view *const column = SLICE(&all, k, SIDE, SIDE);
        RUN("c = 0; d = 0", column, diagonal);
        RUN("d += 1; s = sum(c)", diagonal, s, column);
        assert_values(s, 1);
    }
    assert_ok(ferry_free(a));
}

CASE_ON_BOTH(an_explanation_runs_nothing_and_is_cut_to_fit)
{
    const ferry_view *const x = ARRAY(device, FERRY_F64, N);
    char text[12];
    memset(text, '#', sizeof text);
    assert_ok(ferry_eval_explain("x = 2*x", OPERANDS(x), text, 8));
    assert_memory_equal(text, "pass 1:\0####", sizeof text);
    assert_fails(ferry_eval_explain("x = 2*", OPERANDS(x), text, sizeof text), FERRY_ERR_ARGUMENT,
                 "column 7");
    assert_nothing_written();
}

CASE_ON_BOTH(components_are_written_out_unless_their_results_cross_to_the_host)
{
    const char *const formula = "y(l,i) = sum(a(k,l,i)*x(k,i))";
    const ferry_view *const a = ARRAY(device, FERRY_F64, 4, 3, 9);
    const ferry_view *const x = ARRAY(device, FERRY_F64, 4, 9);
    char text[512];
    assert_ok(ferry_eval_explain(formula, OPERANDS(ARRAY(device, FERRY_F64, 3, 9), a, x), text,
                                 sizeof text));
    assert_non_null(strstr(text, "map 9,"));
    assert_ok(ferry_eval_explain(formula, OPERANDS(ARRAY(FERRY_HOST, FERRY_F64, 3, 9), a, x), text,
                                 sizeof text));
    assert_non_null(strstr(text, device == FERRY_HOST ? "map 9," : "4 terms x 3 x 9,"));
}

static void set_threads(int threads)
{
#ifdef _OPENMP
    omp_set_num_threads(threads);
#else
    (void)threads;
#endif
}

CASE_ON_BOTH(reductions_have_the_same_bits_on_any_number_of_threads)
{
    const struct {
        const char *formula;
        int64_t rows, columns, results;
    } cases[] = {
        {"r = sum(a(i,j)/7)", 601, 233, 1},       {"r(j) = sum(a(i,j)/7)", 50021, 3, 3},
        {"r(j) = sum(a(i,j)/7)", 37, 4001, 4001}, {"r(i) = sum(a(i,j)/7)", 3, 50021, 3},
        {"r(i) = sum(a(i,j)/7)", 2003, 71, 2003},
    };
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        const int type = c % 2 ? FERRY_F32 : FERRY_F64;
        const ferry_view *const a = ARRAY(device, type, cases[c].rows, cases[c].columns);
        const ferry_view *const r = ARRAY(device, type, cases[c].results);
        set_threads(1);
        RUN(cases[c].formula, r, a);
        fetch(r);
        for (int threads = 2; threads <= 4; threads++) {
            set_threads(threads);
            RUN("r = 0", r);
            RUN(cases[c].formula, r, a);
            assert_unchanged((const struct array *)r);
        }
    }
    set_threads(2);
}

/* Other addresses and scalars in each step. */
static void solver_step(const ferry_view *const *v, int step, ferry_stream *stream)
{
    const int64_t n = N - 20;
    const ferry_view *const x = SLICE(v[step % 2], step, n, 1), *const y =
                                                                    SLICE(v[1 - step % 2], 0, n, 1);
    const ferry_view *const s = SLICE(v[2], step % 4, 1, 1);
    assert_ok(FERRY_EVAL(stream, "x = a*x + b*y; s = sum(x*y); y /= s", x, 0.5 + step,
                         1.0 / (2 + step), y, s));
    assert_ok(FERRY_EVAL(stream, "e(j) = sum(m(i,j)*x(i))", v[2], v[3], v[step % 2]));
    assert_ok(FERRY_EVAL(stream, "s = sum(x) + sum(m)", s, x, v[3]));
    assert_ok(ferry_stream_sync(stream));
}

CASE_ON_BOTH(a_warm_call_allocates_and_uploads_nothing)
{
    const ferry_view *const v[] = {ARRAY(device, FERRY_F64, N), ARRAY(device, FERRY_F64, N),
                                   ARRAY(device, FERRY_F64, 4), ARRAY(device, FERRY_F64, N, 4)};
    ferry_stream *streams[3] = {FERRY_NOW};
    assert_ok(ferry_stream_create(device, FERRY_STREAM_TASKS, &streams[1]));
    assert_ok(ferry_stream_create(device, FERRY_STREAM_SHARED, &streams[2]));
    for (int s = 0; s < 3; s++) {
        for (int warming = 0; warming < 4; warming++)
            solver_step(v, 0, streams[s]);
        strict_reset();
        const int64_t allocations = counter(device, FERRY_COUNT_ALLOCATIONS);
        const int64_t transfers = counter(device, FERRY_COUNT_TRANSFERS);
        for (int step = 1; step <= 20; step++)
            solver_step(v, step, streams[s]);
        assert_int_equal(counter(device, FERRY_COUNT_ALLOCATIONS), allocations);
        assert_int_equal(counter(device, FERRY_COUNT_TRANSFERS), transfers);
        if (strict_present()) {
            assert_int_equal(strict_count(STRICT_DEVICE_ALLOCS), 0);
            assert_int_equal(strict_count(STRICT_UPLOADS), 0);
            assert_int_equal(strict_count(STRICT_HOST_ALLOCS), 0);
        }
        assert_ok(ferry_stream_destroy(streams[s]));
    }
}

static int64_t heap_bytes(void)
{
#if defined(__GLIBC__) && 100 * __GLIBC__ + __GLIBC_MINOR__ >= 233
    return (int64_t)mallinfo2().uordblks;
#else
    return 0;
#endif
}

/* Adds `number`, by a text that no other number has. */
static ferry_status add_number(const ferry_view *x, int number, ferry_stream *stream)
{
    char text[32];
    snprintf(text, sizeof text, "x += %d", number);
    return FERRY_EVAL(stream, text, x);
}

/* More texts than the cache holds. Queued, they outlive their entries. */
CASE_ON_BOTH(the_cache_is_bounded)
{
    enum { ROUND = 1500, ROUNDS = 3 };
    const ferry_view *const x = VECTOR(device, FERRY_F64, 0, 1);
    ferry_stream *stream;
    assert_ok(ferry_stream_create(device, FERRY_STREAM_SHARED, &stream));
    for (int number = 1; number <= ROUND; number++)
        assert_ok(add_number(x, number, stream));
    assert_ok(ferry_stream_destroy(stream));
    const int64_t heap = heap_bytes();
    const int64_t on_device = strict_present() ? strict_count(STRICT_LIVE_BYTES) : 0;
    for (int number = ROUND + 1; number <= ROUNDS * ROUND; number++)
        assert_ok(add_number(x, number, FERRY_NOW));
    /* Any entry is larger than this. */
    assert_true(heap_bytes() - heap < 32 * (ROUNDS - 1) * ROUND);
    if (strict_present())
        assert_true(strict_count(STRICT_LIVE_BYTES) - on_device < 32 * (ROUNDS - 1) * ROUND);
    const double total = ROUNDS * ROUND * (ROUNDS * ROUND + 1.0) / 2;
    assert_values(x, total, total + 1);
}

enum { THREADS = 6, CALLS = 150 };

struct worker {
    pthread_t thread;
    const ferry_view *x, *total;
    int first_number, failures;
};

/* Texts that all threads use, between ones that are new and push the others out. */
static void *work(void *argument)
{
    struct worker *const w = argument;
    for (int call = 0; call < CALLS; call++) {
        w->failures += add_number(w->x, w->first_number + call, FERRY_NOW) != FERRY_OK;
        w->failures += FERRY_EVAL(FERRY_NOW, "x -= a; t += sum(x)", w->x, w->first_number + call,
                                  w->total) != FERRY_OK;
        w->failures += FERRY_EVAL(FERRY_NOW, "x = (", w->x) != FERRY_ERR_ARGUMENT;
    }
    return NULL;
}

CASE_ON_BOTH(threads_share_the_cache)
{
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.x = VECTOR(device, floating_types[i % 2], i, 1),
                                     .total = VECTOR(FERRY_HOST, FERRY_F64, 0),
                                     .first_number = 10000 + i / 2 * CALLS};
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(workers[i].failures, 0);
        assert_values(workers[i].x, i, 1);
        assert_values(workers[i].total, CALLS * (i + 1));
    }
}

/* Fails each allocation or transfer of a first call in turn. */
static void check_faults(int device, enum strict_fault fault, ferry_status expected)
{
    static int number = 20000;
    const ferry_view *const x = VECTOR(device, FERRY_F64, 1, 2), *const s =
                                                                     SINGLE(FERRY_HOST, FERRY_F64);
    for (int64_t nth = 1;; nth++) {
        char text[64];
        snprintf(text, sizeof text, "s = sum(x) + %d", ++number);
        set_element(s, 0, -1);
        strict_fail(fault, nth);
        const ferry_status status = FERRY_EVAL(FERRY_NOW, text, s, x);
        const bool failed = strict_failed(fault);
        strict_reset();
        if (status != FERRY_OK) {
            assert_true(failed);
            assert_int_equal(status, expected);
            assert_nothing_written();
            RUN(text, s, x);
        }
        assert_values(s, 3 + number);
        if (!failed) {
            assert_true(nth > 1 || fault != STRICT_HOST_ALLOC);
            return;
        }
    }
}

CASE_ON_BOTH(a_failed_allocation_writes_nothing_and_is_not_remembered)
{
    require_strict();
    check_faults(device, STRICT_HOST_ALLOC, FERRY_ERR_MEMORY);
    check_faults(device, STRICT_DEVICE_ALLOC, FERRY_ERR_MEMORY);
    check_faults(device, STRICT_TRANSFER, FERRY_ERR_RUNTIME);
}

static void formulas_survive_a_reset_of_their_device(void **state)
{
    (void)state;
    const int device = test_device();
    if (device == FERRY_HOST)
        skip_because("it needs a device");
    free_arrays();
    for (int round = 0; round < 2; round++) {
        const ferry_view *const x = VECTOR(device, FERRY_F64, 1, 2), *const s =
                                                                         SINGLE(device, FERRY_F64);
        RUN("x *= 3; s = sum(x)", x, s);
        assert_values(s, 9);
        free_arrays();
        assert_ok(ferry_device_reset(device));
    }
}

static void one_formula_runs_on_several_devices(void **state)
{
    (void)state;
    const int devices[] = {test_device(), second_test_device(), FERRY_HOST, test_device()};
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        const ferry_view *const x = VECTOR(devices[i], FERRY_F64, 1, 2);
        RUN("x = x*x + 1", x);
        assert_values(x, 2, 5);
    }
    free_arrays();
}

int main(void)
{
    /* A compilation allocates, and would start at a moment that no test chooses. */
    setenv("FERRY_COMPILE", "off", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neighbours_over_the_same_extents_share_a_pass),
        cmocka_unit_test(a_reduction_an_overlap_or_other_extents_end_a_pass),
        cmocka_unit_test(another_precision_or_other_indices_of_a_sum_end_a_pass),
        cmocka_unit_test(a_diagonal_and_a_column_meet_in_a_matrix_of_any_size),
        cmocka_unit_test(an_explanation_runs_nothing_and_is_cut_to_fit),
        cmocka_unit_test(components_are_written_out_unless_their_results_cross_to_the_host),
        cmocka_unit_test(reductions_have_the_same_bits_on_any_number_of_threads),
        cmocka_unit_test(a_warm_call_allocates_and_uploads_nothing),
        cmocka_unit_test(the_cache_is_bounded),
        cmocka_unit_test(threads_share_the_cache),
        cmocka_unit_test(a_failed_allocation_writes_nothing_and_is_not_remembered),
        cmocka_unit_test(formulas_survive_a_reset_of_their_device),
        cmocka_unit_test(one_formula_runs_on_several_devices),
    };
    return RUN_TESTS(tests);
}
