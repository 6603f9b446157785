/* The user's own work on a stream: callbacks, and target tasks on a token. */
#include "support/streams.h"

#include <stdalign.h>
#include <string.h>

static int check_pattern(void *args)
{
    const unsigned char *const bytes = args;
    size_t size;
    memcpy(&size, args, sizeof size);
    for (size_t i = sizeof size; i < size; i++)
        if (bytes[i] != (unsigned char)(i + size))
            return 1;
    return (uintptr_t)args % alignof(max_align_t) ? 2 : 0;
}

static void a_callback_gets_an_aligned_copy_of_its_arguments(void **state)
{
    (void)state;
    static unsigned char buffer[1 + (5 << 20)];
    const size_t sizes[] = {8, 9, 255, 256, 257, 32700, 32768, 100001, 5 << 20, 24};
    FOR_EACH_KIND (kind) {
        ferry_stream *const stream = new_stream(test_device(), kind);
        queue_sleep(stream, 10);
        for (size_t s = 0; s < COUNT_OF(sizes); s++) {
            unsigned char *const args = buffer + 1;
            for (size_t i = 0; i < sizes[s]; i++)
                args[i] = (unsigned char)(i + sizes[s]);
            memcpy(args, &sizes[s], sizeof(size_t));
            assert_ok(ferry_stream_call(check_pattern, args, sizes[s], stream));
        }
        assert_fails(ferry_stream_call(check_pattern, NULL, 8, stream), FERRY_ERR_ARGUMENT, "args");
        assert_fails(ferry_stream_call(check_pattern, buffer, SIZE_MAX, stream), FERRY_ERR_ARGUMENT,
                     "bytes");
        assert_ok(ferry_stream_destroy(stream));
    }
}

enum { N = 1000, ROUNDS = 20 };

struct vector {
    int device;
    int *data;
};

static int double_and_add_one(void *args)
{
    const struct vector *const vector = args;
    int *const x = vector->data;
#pragma omp target teams distribute parallel for is_device_ptr(x)                                  \
    device(vector->device) if (target : vector->device != FERRY_HOST)
    for (int i = 0; i < N; i++)
        x[i] = 2 * x[i] + 1;
    return 0;
}

static void queue_as_callback(struct vector vector, ferry_stream *stream)
{
    assert_ok(ferry_stream_call(double_and_add_one, &vector, sizeof vector, stream));
}

static void queue_on_token(struct vector vector, ferry_stream *stream)
{
    char *token;
    assert_ok(ferry_stream_token(stream, &token));
    int *const x = vector.data;
    const int device = vector.device;
    (void)device; /* unused without OpenMP */
/* No teams: on the CPU device, libomp can lose a task while another one has a team. */
#pragma omp target nowait depend(inout : token[0]) is_device_ptr(x)                                \
    device(device) if (target : device != FERRY_HOST)
    for (int i = 0; i < N; i++)
        x[i] = 2 * x[i] + 1;
}

static void run_between_operations(unsigned kind, void (*queue)(struct vector, ferry_stream *))
{
    const int device = test_device();
    const struct vector vector = {device, device_alloc(device, sizeof(int[N]))};
    ferry_stream *const stream = new_stream(device, kind);
    int seen[ROUNDS];
    strict_delay(300);
    for (int i = 0; i < ROUNDS; i++) {
        assert_ok(FERRY_FILL(vector.data, device, N, i, stream));
        queue(vector, stream);
        assert_ok(FERRY_COPY(&seen[i], FERRY_HOST, vector.data + N - 1, device, 1, stream));
    }
    assert_ok(ferry_stream_destroy(stream));
    for (int i = 0; i < ROUNDS; i++)
        assert_int_equal(seen[i], 2 * i + 1);
    assert_ok(ferry_free(vector.data));
}

static void a_kernel_in_a_callback_runs_in_stream_order(void **state)
{
    (void)state;
    FOR_EACH_KIND (kind)
        run_between_operations(kind, queue_as_callback);
}

static void a_target_task_on_the_token_runs_in_stream_order(void **state)
{
    (void)state;
    run_between_operations(FERRY_STREAM_TASKS, queue_on_token);
}

static void every_wait_covers_a_last_target_task_on_the_token(void **state)
{
    (void)state;
    const int device = test_device();
    const struct vector vector = {device, device_alloc(device, sizeof(int[N]))};
    ferry_event *const event = new_event();
    strict_delay(3000);
    for (int way = 0; way < 20; way++) {
        ferry_stream *stream = new_stream(device, FERRY_STREAM_TASKS);
        assert_ok(FERRY_FILL(vector.data, device, N, 1, stream));
        queue_on_token(vector, stream);
        queue_on_token(vector, stream);
        if (way % 5 == 0) {
            assert_ok(ferry_stream_sync(stream));
        } else if (way % 5 == 1) {
            assert_ok(ferry_device_sync(device));
        } else if (way % 5 == 2) {
            assert_ok(ferry_event_record(event, stream));
            assert_ok(ferry_event_sync(event));
        } else if (way % 5 == 3) {
            assert_ok(ferry_free(device_alloc(device, 1)));
        } else {
            assert_ok(ferry_stream_destroy(stream));
            stream = NULL;
        }
        assert_device_equal(device, vector.data + N - 1, &(int){7}, sizeof(int));
        assert_ok(ferry_stream_destroy(stream));
    }
    assert_ok(ferry_event_destroy(event));
    assert_ok(ferry_free(vector.data));
}

struct own {
    ferry_stream *stream, *follower;
    ferry_event *later; /* recorded behind the callback */
    void *block;
    int device;
};

/* Returns the line of the first call that was not refused. */
static int wait_for_own_stream(void *args)
{
    const struct own *const own = args;
#define REFUSED(call)                                                                              \
    if ((call) != FERRY_ERR_DEADLOCK)                                                              \
    return __LINE__
    REFUSED(ferry_stream_sync(own->stream));
    REFUSED(ferry_stream_destroy(own->stream));
    REFUSED(ferry_device_sync(own->device));
    REFUSED(ferry_device_reset(own->device));
    REFUSED(ferry_free(own->block));
    if (own->later) {
        REFUSED(ferry_event_sync(own->later));
        REFUSED(ferry_stream_sync(own->follower));
    }
    return 0;
}

static void a_callback_that_waits_for_its_own_stream_gets_an_error(void **state)
{
    (void)state;
    const int device = test_device();
    FOR_EACH_KIND (kind) {
        const bool deferred = kind == FERRY_STREAM_SHARED || task_streams_are_deferred();
        const struct own own = {new_stream(device, kind), new_stream(device, FERRY_STREAM_SHARED),
                                deferred ? new_event() : NULL, device_alloc(device, 1), device};
        atomic_int gate = !deferred;
        queue_gate(own.stream, &gate);
        assert_ok(ferry_stream_call(wait_for_own_stream, &own, sizeof own, own.stream));
        if (deferred) {
            assert_ok(ferry_event_record(own.later, own.stream));
            assert_ok(ferry_stream_wait(own.follower, own.later));
        }
        gate = 1;
        assert_ok(ferry_stream_sync(own.stream));
        assert_ok(ferry_stream_destroy(own.stream));
        assert_ok(ferry_stream_destroy(own.follower));
        assert_ok(ferry_event_destroy(own.later));
        assert_ok(ferry_free(own.block));
    }
}

static atomic_int refusals;

static int sync_stream(void *stream)
{
    const ferry_status status = ferry_stream_sync(stream);
    refusals += status == FERRY_ERR_DEADLOCK;
    return status == FERRY_ERR_DEADLOCK ? 0 : status;
}

static void callbacks_that_wait_for_each_other_do_not_hang(void **state)
{
    (void)state;
    for (int size = 2; size <= 3; size++) {
        ferry_stream *ring[3];
        atomic_int gate = refusals = 0;
        for (int i = 0; i < size; i++)
            queue_gate(ring[i] = new_stream(test_device(), FERRY_STREAM_SHARED), &gate);
        for (int i = 0; i < size; i++)
            assert_ok(ferry_stream_call(sync_stream, ring[(i + 1) % size], 0, ring[i]));
        gate = 1;
        assert_ok(ferry_device_sync(test_device()));
        assert_true(refusals > 0);
        for (int i = 0; i < size; i++)
            assert_ok(ferry_stream_destroy(ring[i]));
    }
}

static void a_callback_may_wait_for_an_unrelated_stream(void **state)
{
    (void)state;
    FOR_EACH_KIND (kind) {
        ferry_stream *const stream = new_stream(test_device(), kind);
        ferry_stream *const other = new_stream(test_device(), FERRY_STREAM_SHARED);
        atomic_int turn = refusals = 0;
        queue_sleep(other, 10);
        queue_turn(other, &turn, 0);
        assert_ok(ferry_stream_call(sync_stream, other, 0, stream));
        queue_turn(stream, &turn, 1);
        assert_ok(ferry_stream_destroy(stream));
        assert_ok(ferry_stream_destroy(other));
        assert_int_equal(refusals, 0);
    }
}

struct flood {
    ferry_stream *stream;
    int *result;
};

static int queue_more_than_a_stream_holds(void *args)
{
    const struct flood *const flood = args;
    for (int i = 1; i <= 5000; i++)
        if (FERRY_FILL(flood->result, FERRY_HOST, 1, i, flood->stream) != FERRY_OK)
            return i;
    return 0;
}

static void a_callback_may_queue_on_its_own_shared_stream(void **state)
{
    (void)state;
    int result = 0;
    const struct flood flood = {new_stream(test_device(), FERRY_STREAM_SHARED), &result};
    assert_ok(
        ferry_stream_call(queue_more_than_a_stream_holds, &flood, sizeof flood, flood.stream));
    assert_ok(ferry_stream_destroy(flood.stream));
    assert_int_equal(result, 5000);
}

static int note_default_device(void *seen)
{
    *(int *)seen = ferry_default_device();
    return 0;
}

static void a_callbacks_default_device_is_its_streams(void **state)
{
    (void)state;
    int count;
    assert_ok(ferry_device_count(&count));
    if (count < 2)
        skip();
    const int outside = ferry_default_device();
    FOR_EACH_KIND (kind) {
        ferry_stream *const stream = new_stream(count - 1, kind);
        int seen = FERRY_HOST;
        assert_ok(ferry_stream_call(note_default_device, &seen, 0, stream));
        assert_ok(ferry_stream_destroy(stream));
        assert_int_equal(seen, count - 1);
        assert_int_equal(ferry_default_device(), outside);
    }
}

static void a_device_sync_that_cannot_cover_a_token_is_refused(void **state)
{
    (void)state;
#ifdef _OPENMP
    const int device = test_device();
    ferry_stream *const stream = new_stream(device, FERRY_STREAM_TASKS);
    char *token;
    assert_ok(ferry_stream_token(stream, &token));
    ferry_status status = FERRY_OK;
#pragma omp parallel num_threads(1)
    status = ferry_device_sync(device);
    assert_fails(status, FERRY_ERR_THREAD, "FERRY_STREAM_SHARED");
    assert_ok(ferry_stream_destroy(stream));
#else
    skip();
#endif
}

#if FERRY_RUNTIME_LLVM || (FERRY_RUNTIME_GNU && __GNUC__ >= 11)
struct team_trial {
    ferry_stream *own, *other;
    void *block;
};

static int wait_in_a_region(void *args)
{
    const struct team_trial *const trial = args;
    int wrong = 0;
#pragma omp parallel num_threads(3) reduction(+ : wrong)
    {
        wrong += ferry_free(trial->block) != FERRY_ERR_DEADLOCK;
        wrong += ferry_stream_sync(trial->own) != FERRY_ERR_DEADLOCK;
        wrong += ferry_device_sync(FERRY_HOST) != FERRY_ERR_DEADLOCK;
        wrong += ferry_stream_sync(trial->other) != FERRY_OK;
    }
    return wrong;
}
#endif

static void a_callbacks_region_is_refused_the_same_waits(void **state)
{
    (void)state;
#if FERRY_RUNTIME_LLVM || (FERRY_RUNTIME_GNU && __GNUC__ >= 11)
    const struct team_trial trial = {new_stream(FERRY_HOST, FERRY_STREAM_SHARED),
                                     new_stream(FERRY_HOST, FERRY_STREAM_SHARED),
                                     device_alloc(FERRY_HOST, 8)};
    queue_sleep(trial.other, 20);
    assert_ok(ferry_stream_call(wait_in_a_region, &trial, sizeof trial, trial.own));
    queue_sleep(trial.own, 20);
    int failures = 0;
#pragma omp parallel num_threads(3) reduction(+ : failures)
    failures += ferry_stream_sync(trial.own) != FERRY_OK;
    assert_int_equal(failures, 0);
    assert_ok(ferry_stream_destroy(trial.own));
    assert_ok(ferry_stream_destroy(trial.other));
    assert_ok(ferry_free(trial.block));
#else
    skip_because("it needs OpenMP 5.0's allocators");
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_callbacks_default_device_is_its_streams),
        cmocka_unit_test(a_device_sync_that_cannot_cover_a_token_is_refused),
        cmocka_unit_test(a_callback_gets_an_aligned_copy_of_its_arguments),
        cmocka_unit_test(a_kernel_in_a_callback_runs_in_stream_order),
        cmocka_unit_test(a_target_task_on_the_token_runs_in_stream_order),
        cmocka_unit_test(every_wait_covers_a_last_target_task_on_the_token),
        cmocka_unit_test(a_callback_that_waits_for_its_own_stream_gets_an_error),
        cmocka_unit_test(a_callbacks_region_is_refused_the_same_waits),
        cmocka_unit_test(callbacks_that_wait_for_each_other_do_not_hang),
        cmocka_unit_test(a_callback_may_wait_for_an_unrelated_stream),
        cmocka_unit_test(a_callback_may_queue_on_its_own_shared_stream),
    };
    return RUN_TESTS(tests);
}
