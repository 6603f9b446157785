/* Order between streams: the default stream, independence, and a device's sync and reset. */
#include "support/streams.h"

/* Whether work on `later` waits for earlier work on `earlier`. Both are synced afterwards. */
static void assert_order(ferry_stream *earlier, ferry_stream *later, bool waits)
{
    atomic_int gate = 0, ran = 0;
    queue_gate(earlier, &gate);
    queue_increment(later, &ran);
    if (waits)
        settle();
    const bool overtook = waits ? ran : await(&ran, 1);
    gate = 1;
    assert_ok(ferry_stream_sync(later));
    assert_ok(ferry_stream_sync(earlier));
    assert_int_equal(overtook, !waits);
    assert_int_equal(ran, 1);
}

static void the_default_stream_waits_for_and_holds_back_shared_streams(void **state)
{
    (void)state;
    const int device = test_device();
    for (int round = 0; round < 2; round++) { /* the second reuses the streams of the first */
        ferry_stream *const a = new_stream(device, FERRY_STREAM_SHARED);
        ferry_stream *const b = new_stream(device, FERRY_STREAM_SHARED);
        assert_order(a, default_stream(device), true);
        assert_order(default_stream(device), b, true);
        assert_order(b, default_stream(device), true);
        assert_order(a, b, false);
        assert_order(a, FERRY_NOW, false);
        assert_order(default_stream(device), FERRY_NOW, false);
        assert_ok(ferry_stream_destroy(a));
        assert_ok(ferry_stream_destroy(b));
    }
}

static void order_passes_through_the_default_stream_to_a_new_stream(void **state)
{
    (void)state;
    const int device = test_device();
    atomic_int turn = 0;
    ferry_stream *const first = new_stream(device, FERRY_STREAM_SHARED);
    queue_sleep(first, 20);
    queue_turn(first, &turn, 0);
    queue_turn(default_stream(device), &turn, 1);
    ferry_stream *const last = new_stream(device, FERRY_STREAM_SHARED);
    queue_turn(last, &turn, 2);
    assert_ok(ferry_stream_destroy(last));
    assert_ok(ferry_stream_destroy(first));
    assert_ok(ferry_device_sync(device));
}

static void a_sync_of_the_default_stream_covers_the_streams_that_it_follows(void **state)
{
    (void)state;
    ferry_stream *const stream = new_stream(test_device(), FERRY_STREAM_SHARED);
    atomic_int ran = 0;
    queue_sleep(stream, 10);
    queue_increment(stream, &ran);
    assert_ok(ferry_stream_sync(default_stream(test_device())));
    assert_int_equal(ran, 1);
    assert_ok(ferry_stream_destroy(stream));
}

static void independent_and_task_streams_ignore_the_default_stream(void **state)
{
    (void)state;
    const int device = test_device();
    FOR_EACH_DEFERRED_KIND (kind) {
        ferry_stream *const stream = new_stream(
            device, kind == FERRY_STREAM_SHARED ? kind | FERRY_STREAM_INDEPENDENT : kind);
        assert_order(stream, default_stream(device), false);
        assert_order(default_stream(device), stream, false);
        assert_ok(ferry_stream_destroy(stream));
    }
}

static void devices_do_not_wait_for_each_other(void **state)
{
    (void)state;
    const int other = second_test_device(), device = test_device();
    ferry_stream *const stream = new_stream(other, FERRY_STREAM_SHARED);
    assert_order(default_stream(device), default_stream(other), false);
    assert_order(default_stream(device), stream, false);
    assert_order(stream, default_stream(FERRY_HOST), false);

    atomic_int gate = 0;
    queue_gate(stream, &gate);
    assert_ok(ferry_device_sync(device));
    gate = 1;
    assert_ok(ferry_stream_destroy(stream));
}

static const unsigned all_flags[] = {FERRY_STREAM_TASKS, FERRY_STREAM_SHARED,
                                     FERRY_STREAM_SHARED | FERRY_STREAM_INDEPENDENT};

static void a_device_sync_waits_for_every_kind_and_clears_all_failures(void **state)
{
    (void)state;
    const int device = test_device();
    ferry_stream *streams[4] = {[3] = default_stream(device)};
    for (int i = 0; i < 3; i++)
        streams[i] = new_stream(device, all_flags[i]);
    for (int i = 0; i < 4; i++) {
        atomic_int ran = 0;
        queue_sleep(streams[i], 5);
        queue_increment(streams[i], &ran);
        assert_ok(ferry_device_sync(device));
        assert_int_equal(ran, 1);
    }
    for (int i = 0; i < 4; i++)
        queue_failure(streams[i], 17);
    assert_fails(ferry_device_sync(device), FERRY_ERR_CALLBACK, "17");
    assert_ok(ferry_device_sync(device));
    for (int i = 0; i < 3; i++)
        assert_ok(ferry_stream_destroy(streams[i]));
}

static void a_reset_waits_then_releases_streams_and_memory(void **state)
{
    (void)state;
    const int device = test_device();
    ferry_stream *streams[3], *const kept = default_stream(device);
    ferry_event *const event = new_event();
    int *const there = device_alloc(device, sizeof(int[3])), seen[3] = {0};
    for (int i = 0; i < 3; i++) {
        streams[i] = new_stream(device, all_flags[i]);
        queue_sleep(streams[i], 10);
        assert_ok(FERRY_FILL(there + i, device, 1, i + 1, streams[i]));
        assert_ok(FERRY_COPY(seen + i, FERRY_HOST, there + i, device, 1, streams[i]));
    }
    assert_ok(ferry_event_record(event, streams[0]));
    queue_failure(streams[2], 23);

    assert_fails(ferry_device_reset(device), FERRY_ERR_CALLBACK, "23");
    assert_memory_equal(seen, ((int[]){1, 2, 3}), sizeof seen);
    size_t report_length = 1;
    assert_ok(ferry_memory_report(NULL, 0, &report_length));
    assert_int_equal(report_length, 0);
    if (strict_present())
        assert_int_equal(strict_count(STRICT_LIVE_BLOCKS), 0);
    assert_fails(ferry_free(there), FERRY_ERR_ARGUMENT, "ptr");
    for (int i = 0; i < 3; i++)
        assert_fails(ferry_stream_sync(streams[i]), FERRY_ERR_ARGUMENT, "reset");
    assert_true(event_is_done(event));
    assert_ok(ferry_event_destroy(event));

    assert_ptr_equal(default_stream(device), kept);
    ferry_stream *const fresh = new_stream(device, FERRY_STREAM_SHARED);
    assert_order(fresh, kept, true);
    assert_ok(ferry_device_reset(device));
}

static void a_reset_leaves_other_devices_alone(void **state)
{
    (void)state;
    const int other = second_test_device();
    ferry_stream *const stream = new_stream(other, FERRY_STREAM_SHARED);
    int *const there = device_clone(other, &other, sizeof other);
    queue_failure(stream, 5);
    assert_ok(ferry_device_reset(test_device()));
    assert_device_equal(other, there, &other, sizeof other);
    assert_fails(ferry_stream_destroy(stream), FERRY_ERR_CALLBACK, "5");
    assert_ok(ferry_free(there));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_stream_waits_for_and_holds_back_shared_streams),
        cmocka_unit_test(order_passes_through_the_default_stream_to_a_new_stream),
        cmocka_unit_test(a_sync_of_the_default_stream_covers_the_streams_that_it_follows),
        cmocka_unit_test(independent_and_task_streams_ignore_the_default_stream),
        cmocka_unit_test(devices_do_not_wait_for_each_other),
        cmocka_unit_test(a_device_sync_waits_for_every_kind_and_clears_all_failures),
        cmocka_unit_test(a_reset_waits_then_releases_streams_and_memory),
        cmocka_unit_test(a_reset_leaves_other_devices_alone),
    };
    return RUN_TESTS(tests);
}
