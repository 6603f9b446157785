/* Who may use a stream, from plain threads and in parallel regions. No thread ends here. */
#include "support/streams.h"

#include <string.h>

static int number;

static int fill_number(void *stream)
{
    return FERRY_FILL(&number, FERRY_HOST, 1, 5, stream);
}

static int sync_stream(void *stream)
{
    return ferry_stream_sync(stream);
}

static int query_stream(void *stream)
{
    return ferry_stream_query(stream, &(int){0});
}

static int destroy_stream(void *stream)
{
    return ferry_stream_destroy(stream);
}

static int get_token(void *stream)
{
    return ferry_stream_token(stream, &(char *){NULL});
}

static int sync_event(void *event)
{
    return ferry_event_sync(event);
}

static void a_task_stream_refuses_other_threads_and_names_the_cure(void **state)
{
    (void)state;
    int (*const calls[])(void *) = {fill_number, sync_stream, query_stream, destroy_stream,
                                    get_token};
    ferry_stream *const stream = new_stream(test_device(), FERRY_STREAM_TASKS);
    number = 0;
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        assert_int_equal(on_thread(0, calls[i], stream), FERRY_ERR_THREAD);
        assert_non_null(strstr(other_threads_error(), "FERRY_STREAM_SHARED"));
    }
    assert_string_equal(ferry_last_error(), ""); /* each thread has its own */
    assert_ok(ferry_stream_destroy(stream));
    assert_int_equal(number, 0);
}

static void any_thread_may_use_a_shared_stream(void **state)
{
    (void)state;
    ferry_stream *const stream = new_stream(test_device(), FERRY_STREAM_SHARED);
    number = 0;
    queue_sleep(stream, 10);
    queue_failure(stream, 77);
    assert_ok(on_thread(0, fill_number, stream));
    assert_int_equal(on_thread(1, sync_stream, stream), FERRY_ERR_CALLBACK);
    assert_non_null(strstr(other_threads_error(), "77"));
    assert_int_equal(number, 5);
    assert_ok(on_thread(0, destroy_stream, stream));
}

static int free_block(void *block)
{
    return ferry_free(block);
}

static void any_thread_may_wait_for_a_task_stream_by_an_event_or_a_free(void **state)
{
    (void)state;
    ferry_stream *const stream = new_stream(test_device(), FERRY_STREAM_TASKS);
    ferry_event *const event = new_event();
    atomic_int ran = 0;
    queue_sleep(stream, 10);
    queue_increment(stream, &ran);
    assert_ok(ferry_event_record(event, stream));
    assert_ok(on_thread(0, sync_event, event));
    assert_int_equal(ran, 1);

    queue_sleep(stream, 10);
    queue_increment(stream, &ran);
    assert_ok(on_thread(0, free_block, device_alloc(test_device(), 1)));
    assert_int_equal(ran, 2);
    assert_ok(ferry_event_destroy(event));
    assert_ok(ferry_stream_destroy(stream));
}

/* Returns how many calls failed or results were wrong. */
static int round_trips(int device, ferry_stream *stream, int id)
{
    enum { N = 70000 }; /* enough for a kernel to want threads of its own */
    int *there, problems = ferry_alloc(device, FERRY_MEM_DEVICE, sizeof(int[N]), (void **)&there) !=
                           FERRY_OK;
    for (int i = 0; i < 5 && !problems; i++) {
        int seen = -1;
        problems += FERRY_FILL(there, device, N, 100 * id + i, stream) != FERRY_OK;
        problems += FERRY_COPY(&seen, FERRY_HOST, there + N - 1, device, 1, stream) != FERRY_OK;
        problems += ferry_stream_sync(stream) != FERRY_OK;
        problems += seen != 100 * id + i;
    }
    return problems + (ferry_free(there) != FERRY_OK);
}

static void every_kind_of_call_works_in_a_parallel_region(void **state)
{
    (void)state;
    const int device = test_device();
    ferry_stream *const shared = new_stream(device, FERRY_STREAM_SHARED);
    atomic_int problems = 0;
    strict_delay(100);
#pragma omp parallel for num_threads(4)
    for (int id = 0; id < 4; id++) {
        ferry_stream *own;
        problems += ferry_stream_create(device, FERRY_STREAM_TASKS, &own) != FERRY_OK;
        problems += round_trips(device, own, id);
        problems += round_trips(device, shared, id);
        problems += round_trips(device, FERRY_NOW, id);
        problems += round_trips(FERRY_HOST, FERRY_NOW, id);
        problems += ferry_stream_destroy(own) != FERRY_OK;
    }
    assert_int_equal(problems, 0);
    assert_ok(ferry_stream_destroy(shared));
}

/* libomp loses a task that is created while one of its helper threads runs a team. */
static void tasks_may_be_queued_while_threaded_kernels_run(void **state)
{
    (void)state;
    enum { STREAMS = 8, N = 100000, ROUNDS = 40 };
    const int device = test_device();
    int *const there = device_alloc(device, sizeof(int[STREAMS][N]));
    ferry_stream *streams[STREAMS];
    for (int s = 0; s < STREAMS; s++)
        streams[s] = new_stream(device, FERRY_STREAM_TASKS);
    for (int round = 1; round <= ROUNDS; round++) {
        for (size_t s = 0; s < STREAMS; s++)
            assert_ok(FERRY_FILL(there + s * N, device, N, round, streams[s]));
        assert_ok(ferry_stream_sync(streams[round % STREAMS]));
    }
    for (size_t s = 0; s < STREAMS; s++) {
        assert_ok(ferry_stream_destroy(streams[s]));
        assert_device_equal(device, there + s * N + N - 1, &(int){ROUNDS}, sizeof(int));
    }
    assert_ok(ferry_free(there));
}

static void a_task_stream_keeps_its_order_into_and_out_of_a_parallel_region(void **state)
{
    (void)state;
    ferry_stream *const stream = new_stream(test_device(), FERRY_STREAM_TASKS);
    int copy = 0;
    atomic_int accepted = 0;
    queue_sleep(stream, 20);
    assert_ok(FERRY_FILL(&number, FERRY_HOST, 1, 1, stream));
#pragma omp parallel num_threads(3)
    accepted += FERRY_COPY(&copy, FERRY_HOST, &number, FERRY_HOST, 1, stream) == FERRY_OK;
    assert_ok(FERRY_FILL(&number, FERRY_HOST, 1, 2, stream));
    assert_ok(ferry_stream_destroy(stream));
    assert_int_equal(accepted, 1); /* the creator's */
    assert_int_equal(copy, 1);
    assert_int_equal(number, 2);
}

static void a_token_is_refused_where_it_would_order_nothing(void **state)
{
    (void)state;
#ifndef _OPENMP
    skip_because("it needs OpenMP");
#endif
    ferry_stream *const stream = new_stream(test_device(), FERRY_STREAM_TASKS);
    atomic_int accepted = 0;
    assert_ok(get_token(stream));
#pragma omp parallel num_threads(2)
    accepted += (get_token(stream) != FERRY_ERR_THREAD) + (fill_number(stream) != FERRY_ERR_THREAD);
    assert_int_equal(accepted, 0);
    assert_ok(ferry_stream_destroy(stream));
}

static int count_new_thread(void *count)
{
    static _Thread_local bool seen;
    *(int *)count += !seen;
    seen = true;
    return 0;
}

static void workers_are_reused(void **state)
{
    (void)state;
    int threads = 0;
    for (int i = 0; i < 300; i++) {
        ferry_stream *const stream =
            new_stream(i % 2 ? FERRY_HOST : test_device(), FERRY_STREAM_SHARED);
        assert_ok(ferry_stream_call(count_new_thread, &threads, 0, stream));
        assert_ok(ferry_stream_destroy(stream));
    }
    assert_in_range(threads, 1, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_task_stream_refuses_other_threads_and_names_the_cure),
        cmocka_unit_test(any_thread_may_use_a_shared_stream),
        cmocka_unit_test(any_thread_may_wait_for_a_task_stream_by_an_event_or_a_free),
        cmocka_unit_test(every_kind_of_call_works_in_a_parallel_region),
        cmocka_unit_test(tasks_may_be_queued_while_threaded_kernels_run),
        cmocka_unit_test(a_task_stream_keeps_its_order_into_and_out_of_a_parallel_region),
        cmocka_unit_test(a_token_is_refused_where_it_would_order_nothing),
        cmocka_unit_test(workers_are_reused),
    };
    return RUN_TESTS(tests);
}
