/* Dead blocks and handles are refused, and what was theirs is given back. */
#include "memory/helpers.h"

enum { N = 100 };

static double *take_doubles(int device, int kind, ferry_stream *stream)
{
    void *block;
    assert_ok(ferry_pool_alloc(device, kind, N * sizeof(double), &block, stream));
    return block;
}

#define assert_refused(call) assert_fails(call, FERRY_ERR_ARGUMENT, words)

static void assert_no_call_takes(double *dead, int device, ferry_stream *stream, const char *words)
{
    double *const live = device_alloc(device, N * sizeof *live), sum;
    const ferry_view *const x = FERRY_ARRAY(dead, device, N), *const y =
                                                                  FERRY_ARRAY(live, device, N);
    ferry_plan *plan;
    assert_refused(FERRY_FILL(dead, device, N, 1, stream));
    assert_refused(FERRY_FILL(dead + N - 1, device, 1, 1, stream));
    assert_refused(ferry_copy(x, y, stream));
    assert_refused(ferry_copy(y, x, stream));
    assert_refused(ferry_memcpy(&sum, FERRY_HOST, dead, device, sizeof sum, stream));
    assert_refused(ferry_copy_batch(1, y, x, stream));
    assert_refused(ferry_plan_create(1, x, y, 0, &plan));
    assert_refused(ferry_daxpy(device, N, 2, dead, 1, live, 1, stream));
    assert_refused(ferry_daxpy(device, N / 2, 2, live, 2, dead, 2, stream));
    assert_refused(ferry_dasum(device, N, dead, 1, &sum, FERRY_HOST, stream));
    assert_refused(ferry_dasum(device, N, live, 1, dead, device, stream));
    assert_refused(FERRY_EVAL(stream, "y = 2*x", y, x));
    if (device == FERRY_HOST) {
        ferry_managed *array;
        assert_refused(ferry_managed_adopt(dead, FERRY_F64, N, &array));
        assert_refused(ferry_map(test_device(), dead, N * sizeof *dead, FERRY_TO_DEVICE));
        assert_refused(ferry_fill(y, dead, stream));
    }
    assert_ok(ferry_free(live));
}

static void no_call_takes_a_block_that_is_back_in_its_pool(void **state)
{
    (void)state;
    const int device = test_device();
    const struct {
        int device, kind, side;
    } pools[] = {{device, FERRY_MEM_DEVICE, device},
                 {device, FERRY_MEM_PINNED, FERRY_HOST},
                 {FERRY_HOST, FERRY_MEM_DEVICE, FERRY_HOST}};
    for (size_t i = 0; i < 2 * COUNT_OF(pools); i++) {
        const int side = pools[i / 2].side;
        double *const x = take_doubles(pools[i / 2].device, pools[i / 2].kind, FERRY_NOW);
        assert_ok(FERRY_FILL(x, side, N, 1, FERRY_NOW));
        assert_ok(ferry_daxpy(side, N, 2, x, 1, x, 1, FERRY_NOW)); /* which remembers its arrays */
        assert_ok(i % 2 ? ferry_free(x) : ferry_pool_free(x, FERRY_NOW));
        const char *const words = "freed already";
        assert_no_call_takes(x, side, FERRY_NOW, words);
        int64_t value;
        assert_refused(ferry_pointer_get(x, FERRY_POINTER_BYTES, &value));
        assert_refused(ferry_pointer_set_label(x, "x"));
        assert_refused(ferry_free(x));
        assert_refused(ferry_pool_free(x, FERRY_NOW));
    }
    assert_nothing_is_held();
}

struct late_use {
    double *x;
    int device;
    ferry_plan *plan;
    ferry_status *statuses;
};

static int use_late(void *args)
{
    const struct late_use *const use = args;
    use->statuses[0] = FERRY_FILL(use->x, use->device, N, 1, FERRY_NOW);
    use->statuses[1] = ferry_plan_run(use->plan, FERRY_NOW);
    return 0;
}

static void only_callbacks_before_a_queued_free_may_use_the_block(void **state)
{
    (void)state;
    const int device = test_device();
    static atomic_int open;
    static double host[N];
    static ferry_status before[2], after[2];
    ferry_stream *const stream = new_stream(device, FERRY_STREAM_SHARED);
    struct late_use use = {take_doubles(device, FERRY_MEM_DEVICE, stream), device, NULL, before};
    assert_ok(ferry_plan_create(1, FERRY_ARRAY(host, FERRY_HOST, N), FERRY_ARRAY(use.x, device, N),
                                0, &use.plan));
    close_gate(stream, &open);
    assert_ok(ferry_stream_call(use_late, &use, sizeof use, stream));
    assert_ok(ferry_pool_free(use.x, stream));
    use.statuses = after;
    assert_ok(ferry_stream_call(use_late, &use, sizeof use, stream));
    const ferry_status queued = FERRY_FILL(use.x, device, N, 1, stream);
    const ferry_status at_once = FERRY_FILL(use.x, device, N, 1, FERRY_NOW);
    open = true;
    assert_ok(ferry_stream_destroy(stream));
    assert_int_equal(queued, FERRY_ERR_ARGUMENT);
    assert_int_equal(at_once, FERRY_ERR_ARGUMENT);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(before[i], FERRY_OK);
        assert_int_equal(after[i], FERRY_ERR_ARGUMENT);
    }
    assert_true(host[N - 1] == 1);
    assert_ok(ferry_plan_destroy(use.plan));
    assert_nothing_is_held();
}

static void no_call_takes_a_released_view_of_a_device_copy(void **state)
{
    (void)state;
    const int device = test_device();
    if (device == FERRY_HOST)
        skip_because("the host has no copies");
    static double host[N];
    ferry_managed *array;
    ferry_view view;
    ferry_plan *plan;
    assert_ok(ferry_managed_create(FERRY_F64, N, &array));
    assert_ok(ferry_managed_acquire(array, device, FERRY_READ_WRITE, &view, FERRY_NOW));
    assert_ok(ferry_plan_create(1, &view, FERRY_ARRAY(host, FERRY_HOST, N), 0, &plan));
    assert_ok(ferry_managed_release(array, &view, FERRY_NOW));
    const char *const words = "released";
    assert_no_call_takes(view.data, device, FERRY_NOW, words);
    assert_refused(ferry_plan_run(plan, FERRY_NOW));
    assert_refused(ferry_managed_release(array, &view, FERRY_NOW));

    assert_ok(ferry_managed_acquire(array, device, FERRY_READ_WRITE, &view, FERRY_NOW));
    assert_ok(ferry_plan_run(plan, FERRY_NOW));
    assert_ok(ferry_managed_release(array, &view, FERRY_NOW));
    assert_ok(ferry_managed_destroy(array));
    assert_refused(ferry_plan_run(plan, FERRY_NOW));
    assert_ok(ferry_plan_destroy(plan));
    assert_nothing_is_held();
}

static void a_plan_does_not_run_on_memory_that_was_freed(void **state)
{
    (void)state;
    const int device = test_device();
    strict_allow(FINDING_UNWRITTEN);
    double *const kept = device_alloc(device, N * sizeof *kept);
    for (int way = 0; way < 4; way++) {
        const bool pooled = way % 2, source = way / 2;
        double *const x = pooled ? take_doubles(device, FERRY_MEM_DEVICE, FERRY_NOW)
                                 : device_alloc(device, N * sizeof *x);
        ferry_view sides[2] = {*FERRY_ARRAY(x, device, N), *FERRY_ARRAY(kept, device, N)};
        ferry_plan *plan;
        assert_ok(ferry_plan_create(1, &sides[source], &sides[!source], 0, &plan));
        assert_ok(ferry_plan_run(plan, FERRY_NOW));
        assert_ok(ferry_free(x));
        const char *const words = source ? "src[0] is in memory" : "dst[0] is in memory";
        assert_refused(ferry_plan_run(plan, FERRY_NOW));

        /* Its next user may well get the same address. */
        sides[0].data = pooled ? take_doubles(device, FERRY_MEM_DEVICE, FERRY_NOW)
                               : device_alloc(device, N * sizeof *x);
        assert_refused(ferry_plan_run(plan, FERRY_NOW));
        assert_ok(ferry_plan_run_on(plan, &sides[source], &sides[!source], FERRY_NOW));
        assert_ok(ferry_free(sides[0].data));
        assert_ok(ferry_plan_destroy(plan));
    }
    assert_ok(ferry_free(kept));
    assert_nothing_is_held();
}

static void a_dead_handle_is_not_its_successor(void **state)
{
    (void)state;
    static double a[N], b[N];
    const ferry_view *const dst = FERRY_ARRAY(a, FERRY_HOST, N), *const src =
                                                                     FERRY_ARRAY(b, FERRY_HOST, N);
    const char *const words = "was destroyed";
    char text[64];
    ferry_plan *dead_plan, *plan;
    assert_ok(ferry_plan_create(1, dst, src, 0, &dead_plan));
    assert_ok(ferry_plan_destroy(dead_plan));
    assert_ok(ferry_plan_create(1, dst, src, 0, &plan));
    assert_refused(ferry_plan_run(dead_plan, FERRY_NOW));
    assert_refused(ferry_plan_run_on(dead_plan, dst, src, FERRY_NOW));
    assert_refused(ferry_plan_explain(dead_plan, 0, text, sizeof text));
    assert_refused(ferry_plan_destroy(dead_plan));

    ferry_managed *dead, *array;
    ferry_view view;
    int64_t value;
    assert_ok(ferry_managed_create(FERRY_F64, N, &dead));
    assert_ok(ferry_managed_destroy(dead));
    assert_ok(ferry_managed_create(FERRY_F64, N, &array));
    assert_refused(ferry_managed_destroy(dead));
    assert_ok(ferry_managed_acquire(array, FERRY_HOST, FERRY_READ, &view, FERRY_NOW));
    assert_refused(ferry_managed_release(dead, &view, FERRY_NOW));
    assert_ok(ferry_managed_release(array, &view, FERRY_NOW));
    assert_refused(ferry_managed_acquire(dead, FERRY_HOST, FERRY_READ, &view, FERRY_NOW));
    assert_refused(
        ferry_managed_acquire_range(dead, 0, 1, FERRY_HOST, FERRY_READ, &view, FERRY_NOW));
    assert_refused(ferry_managed_prefetch(dead, 0, 1, FERRY_HOST, FERRY_NOW));
    assert_refused(ferry_managed_set_label(dead, "x"));
    assert_refused(ferry_managed_get(dead, FERRY_MANAGED_COUNT, &value));

    assert_refused(ferry_managed_destroy((ferry_managed *)plan));
    assert_refused(ferry_plan_destroy((ferry_plan *)array));
    assert_ok(ferry_plan_run(plan, FERRY_NOW));
    assert_ok(ferry_plan_destroy(plan));
    assert_ok(ferry_managed_destroy(array));
}

/* Only the shapes that read a table from the device have one to give back. */
static void a_reset_takes_the_tables_of_plans(void **state)
{
    (void)state;
    const int device = test_device();
    double *const x = device_alloc(device, N * sizeof *x);
    ferry_view dst[N / 2], src[N / 2];
    for (int i = 0; i < N / 2; i++) {
        dst[i] = *FERRY_ARRAY(x + i, device, 1);
        src[i] = *FERRY_ARRAY(x + N - 1 - i, device, 1);
    }
    ferry_plan *plan;
    assert_ok(ferry_plan_create(N / 2, dst, src, 0, &plan));
    if (GET(ferry_device_get, device, FERRY_DEVICE_SHAPE) == FERRY_SHAPE_GPU)
        assert_true(GET(ferry_pool_get, device, FERRY_MEM_DEVICE, FERRY_POOL_IN_USE) > 0);
    assert_ok(ferry_device_reset(device));
    assert_nothing_is_held();
    assert_fails(ferry_plan_run(plan, FERRY_NOW), FERRY_ERR_ARGUMENT, "reset");
    assert_fails(ferry_free(x), FERRY_ERR_ARGUMENT, "no live block");
    assert_ok(ferry_plan_destroy(plan));
    assert_nothing_is_held();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_call_takes_a_block_that_is_back_in_its_pool),
        cmocka_unit_test(only_callbacks_before_a_queued_free_may_use_the_block),
        cmocka_unit_test(no_call_takes_a_released_view_of_a_device_copy),
        cmocka_unit_test(a_plan_does_not_run_on_memory_that_was_freed),
        cmocka_unit_test(a_dead_handle_is_not_its_successor),
        cmocka_unit_test(a_reset_takes_the_tables_of_plans),
    };
    return RUN_TESTS(tests);
}
