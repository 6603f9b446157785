/* One stream at a time: order, query, failures, lifetime and back-pressure. */
#include "support/streams.h"

#include <string.h>

static void operations_run_in_order(void **state)
{
    (void)state;
    enum { N = 100, ROUNDS = 30 };
    const int device = test_device();
    float *const x = device_alloc(device, sizeof(float[N])), *const y = device_alloc(
                                                                 device, sizeof(float[N]));
    strict_delay(100);
    FOR_EACH_KIND (kind) {
        ferry_stream *const stream = new_stream(device, kind);
        float seen[ROUNDS] = {0};
        for (int i = 0; i < ROUNDS; i++) {
            assert_ok(FERRY_FILL(x, device, N, i, stream));
            assert_ok(FERRY_COPY(y, device, x, device, N, stream));
            assert_ok(ferry_saxpy(device, N, 2, x, 1, y, 1, stream));
            assert_ok(ferry_memcpy(&seen[i], FERRY_HOST, y + N - 1, device, sizeof *y, stream));
        }
        assert_ok(ferry_stream_sync(stream));
        for (int i = 0; i < ROUNDS; i++)
            assert_true(seen[i] == 3.0F * (float)i);
        assert_ok(ferry_stream_destroy(stream));
    }
    assert_ok(ferry_free(x));
    assert_ok(ferry_free(y));
}

static void a_task_streams_copies_and_kernels_run_in_the_background(void **state)
{
    (void)state;
    enum { N = 100 };
    if (FERRY_RUNTIME_LLVM && !FERRY_OFFLOAD)
        skip_because("a host build need not have libomp's helpers");
    const int device = test_device();
    float *const x = device_alloc(device, sizeof(float[N])), seen = 0;
    ferry_stream *const stream = new_stream(device, FERRY_STREAM_TASKS);
    assert_true(stream_is_deferred(stream));
    atomic_int gate = 0;
    queue_gate(stream, &gate);
    assert_ok(FERRY_FILL(x, device, N, 3, stream));
    assert_ok(ferry_sscal(device, N, 2, x, 1, stream));
    assert_ok(ferry_memcpy(&seen, FERRY_HOST, x + N - 1, device, sizeof seen, stream));
    assert_false(stream_is_done(stream));
    gate = 1;
    while (!stream_is_done(stream)) /* with no wait to drive it */
        sleep_ms(1);
    assert_ok(ferry_stream_destroy(stream));
    assert_true(seen == 6);
    assert_ok(ferry_free(x));
}

static void only_the_llvm_runtime_defers_work_once_the_token_is_taken(void **state)
{
    (void)state;
    if (FERRY_RUNTIME_LLVM && !FERRY_OFFLOAD)
        skip_because("a host build need not have libomp's helpers");
    /* The second stream reuses the first. */
    for (int round = 0; round < 2; round++) {
        ferry_stream *const stream = new_stream(test_device(), FERRY_STREAM_TASKS);
        assert_true(stream_is_deferred(stream));
        atomic_int turn = 0;
        queue_sleep(stream, 20);
        queue_turn(stream, &turn, 0);
        char *token = NULL;
        assert_ok(ferry_stream_token(stream, &token));
        assert_int_equal(stream_is_deferred(stream), FERRY_RUNTIME_LLVM);
        assert_true(FERRY_RUNTIME_LLVM || turn == 1);
        queue_sleep(stream, 20);
        queue_turn(stream, &turn, 1);
        assert_true(FERRY_RUNTIME_LLVM || turn == 2);
        assert_ok(ferry_stream_destroy(stream));
        assert_int_equal(turn, 2);
    }
}

static void neither_a_call_nor_a_query_waits(void **state)
{
    (void)state;
    assert_true(stream_is_done(FERRY_NOW));
    FOR_EACH_DEFERRED_KIND (kind) {
        ferry_stream *const stream = new_stream(test_device(), kind);
        atomic_int gate = 0, ran = 0;
        assert_true(stream_is_done(stream));
        queue_gate(stream, &gate);
        queue_increment(stream, &ran);
        settle();
        assert_false(stream_is_done(stream));
        assert_int_equal(ran, 0);

        gate = 1;
        assert_true(await(&ran, 1)); /* with no call to drive it */
        while (!stream_is_done(stream))
            sleep_ms(1);
        assert_ok(ferry_stream_destroy(stream));
    }
}

static void the_first_failure_stays_until_a_sync_and_later_work_runs(void **state)
{
    (void)state;
    FOR_EACH_KIND (kind) {
        ferry_stream *const stream = new_stream(test_device(), kind);
        atomic_int ran = 0;
        queue_failure(stream, 41);
        queue_failure(stream, 42);
        queue_increment(stream, &ran);
        assert_ok(ferry_free(device_alloc(test_device(), 1))); /* waits, and leaves the failure */
        assert_int_equal(ran, 1);

        int done = 0;
        assert_fails(ferry_stream_query(stream, &done), FERRY_ERR_CALLBACK, "41");
        assert_true(done);
        assert_fails(ferry_stream_sync(stream), FERRY_ERR_CALLBACK, "41");
        assert_ok(ferry_stream_sync(stream));
        queue_failure(stream, 43);
        assert_fails(ferry_stream_destroy(stream), FERRY_ERR_CALLBACK, "43");
        assert_ok(ferry_stream_destroy(new_stream(test_device(), kind))); /* not inherited */
    }
}

static void a_failed_transfer_is_reported_by_the_sync(void **state)
{
    (void)state;
    require_strict();
    const int device = test_device();
    int *const there = device_alloc(device, sizeof(int));
    FOR_EACH_KIND (kind) {
        ferry_stream *const stream = new_stream(device, kind);
        strict_fail(STRICT_TRANSFER, 1);
        assert_ok(ferry_memcpy(there, device, &device, FERRY_HOST, sizeof(int), stream));
        assert_fails(ferry_stream_destroy(stream), FERRY_ERR_RUNTIME, "ferry_memcpy");
    }
    assert_ok(ferry_free(there));
}

static void destroy_waits_and_a_destroyed_stream_is_refused(void **state)
{
    (void)state;
    FOR_EACH_KIND (kind) {
        ferry_stream *const stream = new_stream(test_device(), kind);
        atomic_int ran = 0;
        queue_sleep(stream, 10);
        queue_increment(stream, &ran);
        assert_ok(ferry_stream_destroy(stream));
        assert_int_equal(ran, 1);
        assert_fails(ferry_stream_destroy(stream), FERRY_ERR_ARGUMENT, "destroyed");
        assert_fails(FERRY_FILL(&kind, FERRY_HOST, 1, 9, stream), FERRY_ERR_ARGUMENT, "destroyed");
    }
    assert_ok(ferry_stream_destroy(NULL));
}

static void assert_no_stream(ferry_stream *dead, int *there)
{
    const int device = test_device();
    ferry_event *const event = new_event();
    const ferry_status results[] = {
        ferry_stream_destroy(dead),
        ferry_stream_sync(dead),
        ferry_stream_query(dead, &(int){0}),
        ferry_stream_get(dead, FERRY_STREAM_FLAGS, &(int64_t){0}),
        ferry_stream_token(dead, &(char *){NULL}),
        ferry_stream_set_name(dead, "name"),
        ferry_stream_wait(dead, event),
        ferry_event_record(event, dead),
        FERRY_FILL(there, device, 1, 9, dead),
        FERRY_FILL(there, device, 0, 9, dead),
        FERRY_COPY(there, device, &device, FERRY_HOST, 1, dead),
        ferry_update(FERRY_HOST, &(int){0}, sizeof(int), FERRY_TO_DEVICE, dead),
        ferry_pool_alloc(device, FERRY_MEM_DEVICE, 1, &(void *){NULL}, dead),
    };
    for (size_t i = 0; i < COUNT_OF(results); i++)
        assert_int_equal(results[i], FERRY_ERR_ARGUMENT);
    assert_ok(ferry_event_destroy(event));
}

static void a_dead_handle_is_never_taken_for_a_later_stream(void **state)
{
    (void)state;
    FOR_EACH_KIND (kind) {
        ferry_stream *const destroyed = new_stream(test_device(), kind);
        ferry_stream *const reset = new_stream(test_device(), kind);
        assert_ok(ferry_stream_destroy(destroyed));
        assert_ok(ferry_device_reset(test_device()));
        for (int i = 0; i < 70000; i++) { /* more reuses than 16 bits count */
            ferry_stream *const later = new_stream(test_device(), kind);
            assert_true(later != destroyed && later != reset);
            assert_ok(ferry_stream_destroy(later));
        }
        ferry_stream *const live[] = {new_stream(test_device(), kind),
                                      new_stream(test_device(), kind)};
        ferry_event *const event = new_event();
        int *const there = device_alloc(test_device(), sizeof(int));
        assert_no_stream(destroyed, there);
        assert_no_stream(reset, there);
        assert_no_stream((ferry_stream *)event, there);
        assert_no_stream((ferry_stream *)there, there);
        assert_ok(ferry_stream_destroy(live[0]));
        assert_ok(ferry_stream_destroy(live[1]));
        assert_ok(ferry_event_destroy(event));
        assert_ok(ferry_free(there));
    }
}

static void properties_and_bad_arguments(void **state)
{
    (void)state;
    const int device = test_device();
    const unsigned bad_flags[] = {0, FERRY_STREAM_INDEPENDENT,
                                  FERRY_STREAM_TASKS | FERRY_STREAM_SHARED,
                                  FERRY_STREAM_SHARED | 8};
    ferry_stream *stream;
    for (size_t i = 0; i < COUNT_OF(bad_flags); i++)
        assert_fails(ferry_stream_create(device, bad_flags[i], &stream), FERRY_ERR_ARGUMENT,
                     "flags");
    assert_fails(ferry_stream_create(device, FERRY_STREAM_TASKS, NULL), FERRY_ERR_ARGUMENT, "out");

    stream = new_stream(device, FERRY_STREAM_SHARED | FERRY_STREAM_INDEPENDENT);
    int64_t value;
    char *token;
    assert_ok(ferry_stream_get(stream, FERRY_STREAM_DEVICE, &value));
    assert_int_equal(value, device);
    assert_ok(ferry_stream_get(stream, FERRY_STREAM_FLAGS, &value));
    assert_int_equal(value, FERRY_STREAM_SHARED | FERRY_STREAM_INDEPENDENT);
    assert_fails(ferry_stream_get(stream, 0, &value), FERRY_ERR_ARGUMENT, "key");
    assert_fails(ferry_stream_get(NULL, FERRY_STREAM_FLAGS, &value), FERRY_ERR_ARGUMENT, "stream");
    assert_fails(ferry_stream_token(stream, &token), FERRY_ERR_ARGUMENT, "FERRY_STREAM_TASKS");
    assert_fails(ferry_stream_query(stream, NULL), FERRY_ERR_ARGUMENT, "done");
    assert_fails(ferry_stream_set_name(stream, NULL), FERRY_ERR_ARGUMENT, "name");
    assert_fails(ferry_stream_call(NULL, NULL, 0, stream), FERRY_ERR_ARGUMENT, "function");
    assert_ok(ferry_stream_destroy(stream));

    assert_ptr_equal(default_stream(device), default_stream(device));
    assert_fails(ferry_stream_destroy(default_stream(device)), FERRY_ERR_ARGUMENT, "default");
}

static atomic_int queued, queued_at_stall, finished;

static int wait_until_the_producer_stalls(void *unused)
{
    (void)unused;
    do {
        queued_at_stall = queued;
        sleep_ms(30);
    } while (queued != queued_at_stall);
    return 0;
}

static int finish(void *unused)
{
    (void)unused;
    finished++;
    return 0;
}

static void outrun(unsigned kind, int calls, size_t bytes_each, int most_queued)
{
    static const char arguments[64 << 10];
    ferry_stream *const stream = new_stream(test_device(), kind);
    queued = finished = 0;
    assert_ok(ferry_stream_call(wait_until_the_producer_stalls, NULL, 0, stream));
    for (; queued < calls; queued++)
        assert_ok(ferry_stream_call(finish, arguments, bytes_each, stream));
    assert_ok(ferry_stream_destroy(stream));
    assert_in_range(queued_at_stall, 0, most_queued);
    assert_int_equal(finished, calls);
}

static void a_producer_waits_when_its_stream_is_full(void **state)
{
    (void)state;
    FOR_EACH_KIND (kind) {
        outrun(kind, 10000, 8, 4096);
        outrun(kind, 300, 64 << 10, 64);
    }
}

static void running_out_of_memory_loses_no_queued_work(void **state)
{
    (void)state;
    require_strict();
    static const char arguments[40000];
    FOR_EACH_KIND (kind) {
        for (int n = 1;; n++) {
            ferry_stream *stream;
            ferry_event *event = NULL;
            int accepted = finished = 0;
            strict_fail(STRICT_HOST_ALLOC, n);
            ferry_status status = ferry_stream_create(test_device(), kind, &stream);
            if (status == FERRY_OK)
                status = ferry_event_create(0, &event);
            for (int i = 0; i < 3 && status == FERRY_OK; i++) {
                status = ferry_stream_call(finish, arguments, sizeof arguments, stream);
                accepted += status == FERRY_OK;
                if (status == FERRY_OK)
                    status = ferry_event_record(event, stream);
            }
            const bool failed = strict_failed(STRICT_HOST_ALLOC);
            strict_reset();
            assert_int_equal(status, failed ? FERRY_ERR_MEMORY : FERRY_OK);
            assert_ok(ferry_stream_destroy(stream));
            assert_ok(ferry_event_destroy(event));
            assert_int_equal(finished, accepted);
            if (!failed)
                break;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operations_run_in_order),
        cmocka_unit_test(a_task_streams_copies_and_kernels_run_in_the_background),
        cmocka_unit_test(only_the_llvm_runtime_defers_work_once_the_token_is_taken),
        cmocka_unit_test(neither_a_call_nor_a_query_waits),
        cmocka_unit_test(the_first_failure_stays_until_a_sync_and_later_work_runs),
        cmocka_unit_test(a_failed_transfer_is_reported_by_the_sync),
        cmocka_unit_test(destroy_waits_and_a_destroyed_stream_is_refused),
        cmocka_unit_test(a_dead_handle_is_never_taken_for_a_later_stream),
        cmocka_unit_test(properties_and_bad_arguments),
        cmocka_unit_test(a_producer_waits_when_its_stream_is_full),
        cmocka_unit_test(running_out_of_memory_loses_no_queued_work),
    };
    return RUN_TESTS(tests);
}
