/* Arithmetic on streams: its order, its costs, and its independence of other streams. */
#include "arrays.h"

enum { LENGTH = 20000, STREAMS = 4, ROUNDS = 20 };

static const unsigned kinds[] = {FERRY_STREAM_TASKS, FERRY_STREAM_SHARED};

/* Each step needs the scalar that the step before left on the device. */
static void chains_on(int device)
{
    struct rng rng = rng_seeded(1);
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        struct array x = dense_array(&rng, device, FERRY_F64, 4096, 0);
        struct array number = dense_array(&rng, device, FERRY_F64, 1, 0);
        ferry_stream *stream;
        assert_ok(ferry_stream_create(device, kinds[k], &stream));
        array_fill(&x, 3);
        strict_delay(200);
        double sums[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            ferry_scalar factor; /* the call must copy it */
            assert_ok(ferry_scalar_ratio(&factor, round + 1, NULL, &number.view));
            assert_ok(ferry_nrm2(&x.view, &number.view, stream));
            assert_ok(ferry_scal(&factor, &x.view, 0, stream));
            assert_ok(ferry_sum(&x.view, FERRY_ARRAY(&sums[round], FERRY_HOST, 1), stream));
        }
        assert_ok(ferry_stream_destroy(stream));
        strict_delay(0);
        for (int round = 0; round < ROUNDS; round++)
            assert_near(sums[round], 64 * (round + 1), 1e-10);
        array_free(&x);
        array_free(&number);
    }
}

static void concurrent_streams_on(int device)
{
    struct rng rng = rng_seeded(2);
    struct array x[STREAMS];
    ferry_stream *streams[STREAMS];
    float alone[STREAMS], together[STREAMS][ROUNDS];
    for (int s = 0; s < STREAMS; s++) {
        x[s] = dense_array(&rng, device, FERRY_F32, LENGTH + s, 0);
        assert_ok(ferry_stream_create(device, kinds[s % 2], &streams[s]));
        assert_ok(ferry_sum(&x[s].view, FERRY_ARRAY(&alone[s], FERRY_HOST, 1), FERRY_NOW));
    }
    strict_delay(100);
    for (int round = 0; round < ROUNDS; round++)
        for (int s = 0; s < STREAMS; s++)
            assert_ok(
                ferry_sum(&x[s].view, FERRY_ARRAY(&together[s][round], FERRY_HOST, 1), streams[s]));
    for (int s = 0; s < STREAMS; s++) {
        assert_ok(ferry_stream_destroy(streams[s]));
        for (int round = 0; round < ROUNDS; round++)
            assert_near(together[s][round], alone[s], 0);
        array_free(&x[s]);
    }
}

static void iterate(const struct array *x, const struct array *y, const struct array *number)
{
    ferry_scalar alpha;
    assert_ok(ferry_scalar_ratio(&alpha, -1, NULL, &number->view));
    assert_ok(ferry_dot(&x->view, &x->view, &number->view, FERRY_NOW));
    assert_ok(ferry_axpy_sqnorm(&alpha, &x->view, &y->view, 0, &number->view, FERRY_NOW));
    assert_ok(ferry_axpby(&alpha, &x->view, &alpha, &y->view, 0, FERRY_NOW));
}

static void a_warm_iteration_neither_allocates_nor_transfers(void **state)
{
    (void)state;
    require_strict();
    struct rng rng = rng_seeded(3);
    const int device = test_device();
    struct array x = dense_array(&rng, device, FERRY_F64, LENGTH, 0);
    struct array y = dense_array(&rng, device, FERRY_F64, LENGTH, 0);
    struct array number = dense_array(&rng, device, FERRY_F64, 1, 0);
    int64_t shape;
    assert_ok(ferry_device_get(device, FERRY_DEVICE_SHAPE, &shape));

    iterate(&x, &y, &number);
    strict_reset();
    iterate(&x, &y, &number);
    assert_int_equal(strict_count(STRICT_DEVICE_ALLOCS), 0);
    assert_int_equal(strict_count(STRICT_HOST_ALLOCS), 0);
    assert_int_equal(strict_count(STRICT_TRANSFERS), 0);
    assert_int_equal(strict_count(STRICT_LAUNCHES), 3);

    double on_host;
    assert_ok(ferry_dnrm2(device, LENGTH, x.view.data, 1, &on_host, FERRY_HOST, FERRY_NOW));
    strict_reset();
    assert_ok(ferry_dnrm2(device, LENGTH, x.view.data, 1, &on_host, FERRY_HOST, FERRY_NOW));
    assert_int_equal(strict_count(STRICT_DEVICE_ALLOCS) + strict_count(STRICT_HOST_ALLOCS), 0);
    assert_int_equal(strict_count(STRICT_LAUNCHES), 1);
    /* With LLVM's runtime, the kernel writes to pinned memory. */
    assert_int_equal(strict_count(STRICT_TRANSFERS),
                     shape != FERRY_SHAPE_CPU && !FERRY_RUNTIME_LLVM);
    array_free(&x);
    array_free(&y);
    array_free(&number);
}

static void a_failed_download_leaves_the_result_alone(void **state)
{
    (void)state;
    require_strict();
    struct rng rng = rng_seeded(4);
    struct array x = dense_array(&rng, test_device(), FERRY_F64, 100, 0);
    double result = -1;
    strict_fail(STRICT_TRANSFER, 1);
    const ferry_status status = ferry_asum(&x.view, FERRY_ARRAY(&result, FERRY_HOST, 1), FERRY_NOW);
    const bool failed = strict_failed(STRICT_TRANSFER); /* one number may need no transfer */
    strict_reset();
    assert_int_equal(status, failed ? FERRY_ERR_RUNTIME : FERRY_OK);
    assert_true(failed ? result == -1 : result > 0);
    array_free(&x);
}

/* They are too many for kernels to write to pinned memory. */
static void many_results_arrive_whole_or_not_at_all(void **state)
{
    (void)state;
    require_strict();
    enum { RESULTS = 9000 };
    static double results[RESULTS];
    const int device = test_device();
    int64_t shape;
    assert_ok(ferry_device_get(device, FERRY_DEVICE_SHAPE, &shape));
    double *const x = device_clone(device, (double[]){1, 2}, 2 * sizeof *x);
    const ferry_view *const r = FERRY_ARRAY(results, FERRY_HOST, RESULTS);
    ferry_view rows;
    assert_ok(ferry_view_init(&rows, x, device, FERRY_F64, 2, (int64_t[]){2, RESULTS},
                              (int64_t[]){sizeof *x, 0}));
    const char *const formula = "r(j) += sum(a(i,j))";
    assert_ok(FERRY_EVAL(FERRY_NOW, formula, r, &rows));
    strict_fail(STRICT_TRANSFER, 2);
    const ferry_status status = FERRY_EVAL(FERRY_NOW, formula, r, &rows);
    strict_reset();
    assert_int_equal(status, shape == FERRY_SHAPE_CPU ? FERRY_OK : FERRY_ERR_RUNTIME);
    for (int j = 0; j < RESULTS; j++)
        assert_true(results[j] == (status == FERRY_OK ? 6 : 3));
    assert_ok(ferry_free(x));
}

ON_BOTH(scalars_pass_from_step_to_step_without_a_sync, chains_on)
ON_BOTH(concurrent_streams_get_their_own_results, concurrent_streams_on)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_pass_from_step_to_step_without_a_sync),
        cmocka_unit_test(concurrent_streams_get_their_own_results),
        cmocka_unit_test(a_warm_iteration_neither_allocates_nor_transfers),
        cmocka_unit_test(a_failed_download_leaves_the_result_alone),
        cmocka_unit_test(many_results_arrive_whole_or_not_at_all),
    };
    return RUN_TESTS(tests);
}
