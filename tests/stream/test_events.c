#include "support/streams.h"

/* So that only events order it. */
static ferry_stream *lone_stream(int device, unsigned kind)
{
    return new_stream(device, kind | FERRY_STREAM_INDEPENDENT);
}

static void an_event_never_recorded_is_complete(void **state)
{
    (void)state;
    ferry_event *const event = new_event();
    assert_true(event_is_done(event));
    assert_ok(ferry_event_sync(event));
    FOR_EACH_KIND (kind) {
        ferry_stream *const stream = new_stream(test_device(), kind);
        assert_ok(ferry_stream_wait(stream, event));
        assert_ok(ferry_stream_destroy(stream));
    }
    assert_ok(ferry_event_destroy(event));
}

static void an_event_marks_earlier_work_and_not_later(void **state)
{
    (void)state;
    FOR_EACH_DEFERRED_KIND (kind) {
        ferry_stream *const stream = new_stream(test_device(), kind);
        ferry_event *const event = new_event();
        atomic_int before = 0, after = 0, ran = 0;
        queue_gate(stream, &before);
        queue_sleep(stream, 5);
        queue_increment(stream, &ran);
        assert_ok(ferry_event_record(event, stream));
        queue_gate(stream, &after);
        assert_false(event_is_done(event));

        before = 1;
        assert_ok(ferry_event_sync(event));
        assert_int_equal(ran, 1);
        assert_true(event_is_done(event));
        after = 1;
        assert_ok(ferry_stream_destroy(stream));
        assert_ok(ferry_event_destroy(event));
    }
}

static void wait_across(int from_device, int to_device)
{
    FOR_EACH_KIND (from_kind)
        FOR_EACH_KIND (to_kind) {
            ferry_stream *const from = lone_stream(from_device, from_kind);
            ferry_stream *const to = lone_stream(to_device, to_kind);
            ferry_event *const event = new_event();
            atomic_int turn = 0;
            queue_sleep(from, 10);
            queue_turn(from, &turn, 0);
            assert_ok(ferry_event_record(event, from));
            assert_ok(ferry_stream_wait(to, event));
            assert_ok(ferry_event_destroy(event)); /* with its record and wait still queued */
            queue_turn(to, &turn, 1);
            assert_ok(ferry_stream_destroy(to));
            assert_ok(ferry_stream_destroy(from));
        }
}

static void a_stream_waits_for_either_kind(void **state)
{
    (void)state;
    wait_across(test_device(), test_device());
    wait_across(FERRY_HOST, test_device());
}

static void a_stream_waits_for_another_device(void **state)
{
    (void)state;
    wait_across(second_test_device(), test_device());
}

static void a_wait_binds_to_the_latest_record_at_the_time_of_the_call(void **state)
{
    (void)state;
    const int device = test_device();
    FOR_EACH_DEFERRED_KIND (kind) {
        ferry_stream *const first = lone_stream(device, kind), *const second =
                                                                   lone_stream(device, kind);
        ferry_stream *const waiter = lone_stream(device, kind);
        ferry_event *const event = new_event();
        atomic_int first_gate = 0, second_gate = 0, ran = 0;
        queue_gate(first, &first_gate);
        queue_gate(second, &second_gate);
        assert_ok(ferry_event_record(event, first));
        assert_ok(ferry_stream_wait(waiter, event));
        queue_increment(waiter, &ran);

        assert_ok(ferry_event_record(event, FERRY_NOW)); /* does not release the waiter */
        assert_true(event_is_done(event));
        settle();
        assert_int_equal(ran, 0);

        assert_ok(ferry_event_record(event, second)); /* does not hold it back */
        first_gate = 1;
        assert_ok(ferry_stream_destroy(waiter));
        assert_int_equal(ran, 1);
        assert_false(event_is_done(event));
        second_gate = 1;
        assert_ok(ferry_stream_destroy(first));
        assert_ok(ferry_stream_destroy(second));
        assert_ok(ferry_event_destroy(event));
    }
}

static void a_record_on_the_default_stream_covers_the_other_streams(void **state)
{
    (void)state;
    ferry_stream *const stream = new_stream(test_device(), FERRY_STREAM_SHARED);
    ferry_event *const event = new_event();
    atomic_int gate = 0;
    queue_gate(stream, &gate);
    assert_ok(ferry_event_record(event, default_stream(test_device())));
    settle();
    assert_false(event_is_done(event));
    gate = 1;
    assert_ok(ferry_event_sync(event));
    assert_true(stream_is_done(stream));
    assert_ok(ferry_stream_destroy(stream));
    assert_ok(ferry_event_destroy(event));
}

static void a_failure_that_a_sync_has_returned_is_not_passed_on(void **state)
{
    (void)state;
    FOR_EACH_KIND (kind) {
        ferry_stream *const failing = lone_stream(test_device(), kind);
        ferry_stream *const waiter = lone_stream(test_device(), kind);
        ferry_event *const event = new_event();
        queue_failure(failing, 17);
        assert_ok(ferry_event_record(event, failing));
        assert_fails(ferry_stream_sync(failing), FERRY_ERR_CALLBACK, "17");

        assert_true(event_is_done(event));
        assert_ok(ferry_event_sync(event));
        assert_ok(ferry_stream_wait(waiter, event));
        assert_ok(ferry_stream_destroy(waiter));
        assert_ok(ferry_stream_destroy(failing));
        assert_ok(ferry_event_destroy(event));
    }
}

static void an_event_carries_its_streams_failure(void **state)
{
    (void)state;
    FOR_EACH_KIND (kind) {
        ferry_stream *const failing = lone_stream(test_device(), kind);
        ferry_stream *const waiter = lone_stream(test_device(), kind);
        ferry_event *const before = new_event(), *const after = new_event();
        assert_ok(ferry_event_record(before, failing));
        queue_failure(failing, 31);
        assert_ok(ferry_event_record(after, failing));
        assert_ok(ferry_stream_wait(waiter, after));

        assert_fails(ferry_event_sync(after), FERRY_ERR_CALLBACK, "31");
        assert_ok(ferry_event_sync(before));
        assert_fails(ferry_stream_destroy(waiter), FERRY_ERR_CALLBACK, "31");
        assert_fails(ferry_stream_destroy(failing), FERRY_ERR_CALLBACK, "31");
        assert_ok(ferry_event_destroy(before));
        assert_ok(ferry_event_destroy(after));
    }
}

static void elapsed_time_is_that_of_the_work(void **state)
{
    (void)state;
    FOR_EACH_DEFERRED_KIND (kind) {
        ferry_stream *const stream = new_stream(test_device(), kind);
        ferry_event *const start = new_event(), *const stop = new_event();
        atomic_int gate = 0;
        double seconds = 0;
        assert_fails(ferry_event_elapsed(start, stop, &seconds), FERRY_ERR_ARGUMENT, "start");
        queue_gate(stream, &gate);
        assert_ok(ferry_event_record(start, stream));
        queue_sleep(stream, 20);
        assert_ok(ferry_event_record(stop, stream));
        assert_fails(ferry_event_elapsed(start, stop, &seconds), FERRY_ERR_BUSY, "start");

        gate = 1;
        assert_ok(ferry_stream_destroy(stream));
        assert_ok(ferry_event_elapsed(start, stop, &seconds));
        assert_true(seconds >= 0.02 && seconds < 300);
        assert_ok(ferry_event_destroy(start));
        assert_ok(ferry_event_destroy(stop));
    }
}

/* Waits that held all of libomp's 8 helper threads would leave none for the awaited work. */
static void more_task_streams_may_wait_than_there_are_helper_threads(void **state)
{
    (void)state;
    enum { STREAMS = 40 };
    for (int chained = 0; chained < 2; chained++) {
        ferry_stream *streams[STREAMS];
        ferry_event *const event = new_event();
        atomic_int turn = 0;
        for (int i = 0; i < STREAMS; i++)
            streams[i] = new_stream(test_device(), FERRY_STREAM_TASKS);
        for (int i = 0; i < 10; i++) /* each needs a helper anew */
            queue_sleep(streams[0], 2);
        queue_turn(streams[0], &turn, 0);
        assert_ok(ferry_event_record(event, streams[0]));
        for (int i = 1; i < STREAMS; i++) {
            assert_ok(ferry_stream_wait(streams[i], event));
            if (chained) {
                queue_turn(streams[i], &turn, i);
                assert_ok(ferry_event_record(event, streams[i]));
            } else {
                queue_increment(streams[i], &turn);
            }
        }
        for (int i = STREAMS - 1; i >= 0; i--)
            assert_ok(ferry_stream_destroy(streams[i]));
        assert_int_equal(turn, STREAMS);
        assert_ok(ferry_event_destroy(event));
    }
}

static void a_destroyed_event_is_never_taken_for_a_later_one(void **state)
{
    (void)state;
    ferry_event *const dead = new_event();
    assert_ok(ferry_event_destroy(dead));
    ferry_event *const live = new_event();
    assert_ok(ferry_event_record(live, FERRY_NOW));
    assert_fails(ferry_event_destroy(dead), FERRY_ERR_ARGUMENT, "destroyed");
    assert_fails(ferry_event_record(dead, FERRY_NOW), FERRY_ERR_ARGUMENT, "destroyed");
    assert_fails(ferry_event_query(dead, &(int){0}), FERRY_ERR_ARGUMENT, "destroyed");
    assert_fails(ferry_event_sync(dead), FERRY_ERR_ARGUMENT, "destroyed");
    assert_fails(ferry_stream_wait(FERRY_NOW, dead), FERRY_ERR_ARGUMENT, "destroyed");
    assert_fails(ferry_event_elapsed(live, dead, &(double){0}), FERRY_ERR_ARGUMENT, "stop");
    assert_ok(ferry_event_destroy(live));
}

static void bad_arguments_are_refused(void **state)
{
    (void)state;
    ferry_event *event;
    int done;
    assert_fails(ferry_event_create(1, &event), FERRY_ERR_ARGUMENT, "flags");
    assert_fails(ferry_event_create(0, NULL), FERRY_ERR_ARGUMENT, "out");
    assert_fails(ferry_event_record(NULL, FERRY_NOW), FERRY_ERR_ARGUMENT, "event");
    assert_fails(ferry_event_query(NULL, &done), FERRY_ERR_ARGUMENT, "event");
    assert_fails(ferry_event_sync(NULL), FERRY_ERR_ARGUMENT, "event");
    assert_fails(ferry_stream_wait(FERRY_NOW, NULL), FERRY_ERR_ARGUMENT, "event");
    assert_ok(ferry_event_destroy(NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_never_recorded_is_complete),
        cmocka_unit_test(an_event_marks_earlier_work_and_not_later),
        cmocka_unit_test(a_stream_waits_for_either_kind),
        cmocka_unit_test(a_stream_waits_for_another_device),
        cmocka_unit_test(a_wait_binds_to_the_latest_record_at_the_time_of_the_call),
        cmocka_unit_test(a_record_on_the_default_stream_covers_the_other_streams),
        cmocka_unit_test(a_failure_that_a_sync_has_returned_is_not_passed_on),
        cmocka_unit_test(an_event_carries_its_streams_failure),
        cmocka_unit_test(elapsed_time_is_that_of_the_work),
        cmocka_unit_test(more_task_streams_may_wait_than_there_are_helper_threads),
        cmocka_unit_test(a_destroyed_event_is_never_taken_for_a_later_one),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return RUN_TESTS(tests);
}
