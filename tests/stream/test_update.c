/* ferry_update on a task stream is a construct of its own, and must keep the stream's order. */
#include "support/child.h"
#include "support/streams.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { N = 500, ROUNDS = 30 };

static int numbers[N];
static int *copy;

static ferry_stream *map_and_make_stream(void)
{
    require_own_memory();
    if (test_device() == FERRY_HOST)
        skip_because("on the host an array is its own copy");
    memset(numbers, 0, sizeof numbers);
    assert_ok(ferry_map(0, numbers, sizeof numbers, FERRY_TO_DEVICE));
    assert_ok(ferry_mapped_address(0, numbers, (void **)&copy));
    return new_stream(0, FERRY_STREAM_TASKS);
}

static void finish(ferry_stream *stream, int last)
{
    assert_ok(ferry_stream_destroy(stream));
    assert_int_equal(numbers[N - 1], last);
    assert_ok(ferry_unmap(0, numbers, sizeof numbers, FERRY_NO_COPY));
}

static int add_one(void *unused)
{
    (void)unused;
    numbers[0]++;
    return 0;
}

/* Any step out of its turn loses a count in the last element. */
enum { STEPS = 4 };

static bool queue_step(int step, ferry_stream *stream)
{
    switch (step % STEPS) {
    case 0:
        return !ferry_stream_call(add_one, NULL, 0, stream);
    case 1:
        return !ferry_update(0, numbers, sizeof *numbers, FERRY_TO_DEVICE, stream);
    case 2:
        return !FERRY_COPY(copy + N - 1, 0, copy, 0, 1, stream);
    default:
        return !ferry_update(0, numbers, sizeof numbers, FERRY_TO_HOST, stream);
    }
}

static bool queue_steps(int first, int count, ferry_stream *stream)
{
    bool queued = true;
    for (int step = first; step < first + count; step++)
        queued &= queue_step(step, stream);
    return queued;
}

static int64_t counter(int key)
{
    int64_t value;
    assert_ok(ferry_counter_get(0, key, &value));
    return value;
}

static void updates_keep_their_turn_and_are_counted(void **state)
{
    (void)state;
    ferry_stream *const stream = map_and_make_stream();
    const int64_t in = counter(FERRY_COUNT_BYTES_IN), out = counter(FERRY_COUNT_BYTES_OUT);
    const int64_t transfers = counter(FERRY_COUNT_TRANSFERS);
    strict_delay(300);
    assert_true(queue_steps(0, ROUNDS * STEPS, stream));
    finish(stream, ROUNDS);
    assert_int_equal(counter(FERRY_COUNT_TRANSFERS) - transfers, 2 * ROUNDS);
    assert_int_equal(counter(FERRY_COUNT_BYTES_IN) - in, ROUNDS * sizeof *numbers);
    assert_int_equal(counter(FERRY_COUNT_BYTES_OUT) - out, ROUNDS * sizeof numbers);
}

/* Where the tasks are not siblings, the token orders nothing. */
static void updates_keep_their_turn_whichever_task_submits(void **state)
{
    (void)state;
    ferry_stream *const stream = map_and_make_stream();
    struct rng rng = rng_seeded(0);
    bool queued = true;
    strict_delay(300);
    for (int step = 0, count; step < 3 * ROUNDS * STEPS; step += count) {
        count = (int)rng_between(&rng, 1, 3);
        count = step + count < 3 * ROUNDS * STEPS ? count : 3 * ROUNDS * STEPS - step;
        const int64_t place = rng_between(&rng, 0, 2);
        if (place == 0) {
            queued &= queue_steps(step, count, stream);
        } else if (place == 1) {
#pragma omp parallel num_threads(2)
#pragma omp master
            queued &= queue_steps(step, count, stream);
        } else {
#pragma omp task if (0) shared(queued)
            queued &= queue_steps(step, count, stream);
        }
    }
    assert_true(queued);
    finish(stream, 3 * ROUNDS);
}

static int sync_event(void *event)
{
    return ferry_event_sync(event) == FERRY_OK ? numbers[N - 1] : -1;
}

static void an_update_does_not_wait_and_events_cover_it(void **state)
{
    (void)state;
    if (!task_streams_are_deferred())
        skip_because("task streams work during the call");
    ferry_stream *const stream = map_and_make_stream();
    ferry_stream *const producer = new_stream(0, FERRY_STREAM_SHARED);
    ferry_event *const filled = new_event(), *const updated = new_event();
    atomic_int gate = 0;
    queue_gate(producer, &gate);
    assert_ok(FERRY_FILL(copy, 0, N, 7, producer));
    assert_ok(ferry_event_record(filled, producer));
    assert_ok(ferry_stream_wait(stream, filled));
    assert_ok(ferry_update(0, numbers, sizeof numbers, FERRY_TO_HOST, stream));
    assert_false(stream_is_done(stream));
    assert_ok(ferry_event_record(updated, stream));
    settle();
    assert_false(event_is_done(updated));

    strict_delay(20000);
    gate = 1;
    assert_int_equal(on_thread(0, sync_event, updated), 7);
    assert_ok(ferry_event_destroy(filled));
    assert_ok(ferry_event_destroy(updated));
    assert_ok(ferry_stream_destroy(producer));
    finish(stream, 7);
}

static void *use_ferry_and_end(void *unused)
{
    (void)ferry_default_device();
    return unused;
}

static void updates_work_after_a_thread_has_ended(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    ferry_stream *const stream = map_and_make_stream();
    assert_true(queue_steps(0, 5 * STEPS, stream));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, use_ferry_and_end, NULL), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_true(queue_steps(0, 5 * STEPS, stream));
    finish(stream, 10);
}

static void updates_work_however_the_runtimes_threads_are_set(void **state)
{
    (void)state;
    if (!is_child()) {
        RUN_CHILD("LIBOMP_NUM_HIDDEN_HELPER_THREADS=0");
        RUN_CHILD("LIBOMP_NUM_HIDDEN_HELPER_THREADS=1");
        RUN_CHILD("OMP_THREAD_LIMIT=1");
        RUN_CHILD("OMP_THREAD_LIMIT=7");
        return;
    }
    ferry_stream *const stream = map_and_make_stream();
    assert_true(queue_steps(0, 2 * STEPS, stream));
    finish(stream, 2);
}

static double field_of(const char *line, const char *name)
{
    const char *const at = strstr(line, name);
    assert_non_null(at);
    return strtod(at + strlen(name), NULL);
}

static void an_update_is_traced_in_its_turn(void **state)
{
    (void)state;
    if (is_child()) {
        ferry_stream *const stream = map_and_make_stream();
        queue_sleep(stream, 20);
        assert_ok(ferry_update(0, numbers, 1236, FERRY_TO_HOST, stream));
        finish(stream, 0);
        return;
    }
    char setting[64], line[1024], sleep[1024] = "", update[1024] = "";
    snprintf(setting, sizeof setting, "FERRY_TRACE=update-%d.json", (int)getpid());
    const char *const path = strchr(setting, '=') + 1;
    if (test_device() == FERRY_HOST)
        skip_because("on the host an array is its own copy");
    RUN_CHILD(setting);
    FILE *const trace = fopen(path, "r");
    while (trace && fgets(line, sizeof line, trace))
        if (strstr(line, "ferry_update") || strstr(line, "ferry_stream_call"))
            memcpy(strstr(line, "ferry_update") ? update : sleep, line, sizeof line);
    assert_true(trace && fclose(trace) == 0 && remove(path) == 0);
    assert_true(field_of(update, "\"bytes\":") == 1236);
    assert_true(field_of(update, "\"tid\":") == field_of(sleep, "\"tid\":"));
    assert_true(field_of(update, "\"ts\":") >= field_of(sleep, "\"ts\":") + 20000);
}

int main(int argc, char **argv)
{
    (void)argc;
    child_program = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(updates_keep_their_turn_and_are_counted),
        cmocka_unit_test(updates_keep_their_turn_whichever_task_submits),
        cmocka_unit_test(an_update_does_not_wait_and_events_cover_it),
        cmocka_unit_test(updates_work_after_a_thread_has_ended),
        cmocka_unit_test(updates_work_however_the_runtimes_threads_are_set),
        cmocka_unit_test(an_update_is_traced_in_its_turn),
    };
    return RUN_TESTS(tests);
}
