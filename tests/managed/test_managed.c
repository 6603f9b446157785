#include "memory/helpers.h"

#include <pthread.h>

#define PAGE ((int64_t)FERRY_MANAGED_PAGE)

/* All arrays here are of bytes, so that ranges read as addresses. */
static ferry_managed *new_array(int64_t bytes)
{
    ferry_managed *array;
    assert_ok(ferry_managed_create(FERRY_I8, bytes, &array));
    return array;
}

static ferry_view acquire(ferry_managed *array, int64_t first, int64_t bytes, int device, int mode,
                          ferry_stream *stream)
{
    ferry_view view;
    assert_ok(ferry_managed_acquire_range(array, first, bytes, device, mode, &view, stream));
    return view;
}

static void write_range(ferry_managed *array, int64_t first, int64_t bytes, int device, char value,
                        ferry_stream *stream)
{
    const ferry_view view = acquire(array, first, bytes, device, FERRY_DISCARD, stream);
    assert_ok(ferry_fill(&view, &value, stream));
    assert_ok(ferry_managed_release(array, &view, stream));
}

static void expect_range(ferry_managed *array, int64_t first, int64_t bytes, int device, char value)
{
    const ferry_view view = acquire(array, first, bytes, device, FERRY_READ, FERRY_NOW);
    char *const found = test_malloc((size_t)bytes);
    download(device, found, view.data, (size_t)bytes);
    assert_all_bytes(found, (size_t)bytes, value);
    test_free(found);
    assert_ok(ferry_managed_release(array, &view, FERRY_NOW));
}

static void touch(ferry_managed *array, int64_t first, int64_t bytes, int device, int mode)
{
    const ferry_view view = acquire(array, first, bytes, device, mode, FERRY_NOW);
    assert_ok(ferry_managed_release(array, &view, FERRY_NOW));
}

/* Since the last call, or the last strict_reset. */
#define assert_moved(transfers, bytes)                                                             \
    do {                                                                                           \
        assert_int_equal(strict_count(STRICT_TRANSFERS), transfers);                               \
        assert_int_equal(strict_count(STRICT_TRANSFER_BYTES), bytes);                              \
        strict_reset();                                                                            \
    } while (0)

static int64_t resident(const ferry_managed *array)
{
    return GET(ferry_managed_get, array, FERRY_MANAGED_RESIDENT);
}

static void finish(ferry_managed **arrays, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_ok(ferry_managed_destroy(arrays[i]));
    assert_int_equal(GET(ferry_budget_get, test_device(), FERRY_BUDGET_RESIDENT), 0);
    assert_int_equal(GET(ferry_budget_get, test_device(), FERRY_BUDGET_ACQUIRED), 0);
    assert_ok(ferry_budget_set(test_device(), SIZE_MAX));
    assert_nothing_is_held();
}

static void a_new_array_is_zero_and_its_views_describe_the_range(void **state)
{
    (void)state;
    const int device = test_device();
    ferry_managed *array;
    assert_ok(ferry_managed_create(FERRY_C64, 1000, &array));
    assert_int_equal(GET(ferry_managed_get, array, FERRY_MANAGED_TYPE), FERRY_C64);
    assert_int_equal(GET(ferry_managed_get, array, FERRY_MANAGED_COUNT), 1000);
    ferry_view all, part = acquire(array, 300, 7, device, FERRY_READ, FERRY_NOW), expected;
    assert_ok(ferry_view_init(&expected, part.data, device, FERRY_C64, 1, &(int64_t){7}, NULL));
    assert_memory_equal(&part, &expected, sizeof part);
    assert_ok(ferry_managed_acquire(array, device, FERRY_READ, &all, FERRY_NOW));
    assert_int_equal((uintptr_t)all.data % 64, 0);
    assert_int_equal(all.extent[0], 1000);
    assert_device_equal(device, all.data, (char[16000]){0}, 16000);
    assert_int_equal(GET(ferry_managed_get, array, FERRY_MANAGED_ACQUIRED), 2);
    assert_ok(ferry_managed_set_label(array, "psi"));
    assert_non_null(strstr(memory_report(), "managed array: 16000 bytes"));
    assert_non_null(strstr(memory_report(), "\"psi\"\n"));
    assert_ok(ferry_managed_release(array, &part, FERRY_NOW));
    assert_ok(ferry_managed_release(array, &all, FERRY_NOW));
    finish(&array, 1);
}

static void only_stale_pages_move_and_neighbours_move_together(void **state)
{
    (void)state;
    require_strict();
    const int64_t bytes = 200 * PAGE + 100;
    ferry_managed *array = new_array(bytes);
    strict_reset();
    touch(array, 0, bytes, 0, FERRY_READ);
    assert_moved(1, bytes);
    touch(array, 0, bytes, FERRY_HOST, FERRY_READ);
    touch(array, 5, PAGE, 0, FERRY_READ);
    assert_moved(0, 0);

    touch(array, 3 * PAGE, 1, FERRY_HOST, FERRY_READ_WRITE);
    for (int64_t page = 60; page < 135; page++)
        touch(array, page * PAGE + 9, 1, FERRY_HOST, FERRY_READ_WRITE);
    touch(array, bytes - 1, 1, FERRY_HOST, FERRY_READ_WRITE);
    touch(array, 0, bytes, 0, FERRY_READ_WRITE);
    assert_moved(3, 76 * PAGE + 100);
    touch(array, PAGE - 1, 2, 1, FERRY_READ);
    const int hops = FERRY_LIBGOMP ? 2 : 1; /* libgomp copies between devices only by the host */
    assert_moved(hops, 2 * PAGE * hops);
    assert_ok(ferry_managed_destroy(array));
    assert_moved(0, 0);
}

static void discard_fetches_only_pages_that_it_partly_covers(void **state)
{
    (void)state;
    const int device = test_device();
    const int64_t bytes = 8 * PAGE + 10;
    ferry_managed *array = new_array(bytes);
    write_range(array, 0, bytes, FERRY_HOST, 1, FERRY_NOW);
    strict_reset();
    const int64_t before = GET(ferry_counter_get, device, FERRY_COUNT_BYTES);
    write_range(array, 6 * PAGE, 2 * PAGE + 10, device, 2, FERRY_NOW);
    assert_int_equal(GET(ferry_counter_get, device, FERRY_COUNT_BYTES), before);
    write_range(array, 100, 4 * PAGE, device, 3, FERRY_NOW);
    write_range(array, 5 * PAGE + 1, 2, device, 4, FERRY_NOW);
    assert_int_equal(GET(ferry_counter_get, device, FERRY_COUNT_BYTES) - before,
                     device == FERRY_HOST ? 0 : 3 * PAGE);
    if (strict_present())
        assert_moved(3, 3 * PAGE);
    expect_range(array, 0, 100, FERRY_HOST, 1);
    expect_range(array, 100, 4 * PAGE, FERRY_HOST, 3);
    expect_range(array, 4 * PAGE + 100, PAGE - 99, FERRY_HOST, 1);
    expect_range(array, 5 * PAGE + 1, 2, FERRY_HOST, 4);
    expect_range(array, 5 * PAGE + 3, PAGE - 3, FERRY_HOST, 1);
    expect_range(array, 6 * PAGE, 2 * PAGE + 10, FERRY_HOST, 2);
    finish(&array, 1);
}

static void a_wider_acquire_takes_over_narrower_copies_on_the_device(void **state)
{
    (void)state;
    require_strict();
    const int64_t bytes = 256 * PAGE;
    ferry_managed *array = new_array(bytes);
    write_range(array, 70 * PAGE, PAGE, 0, 9, FERRY_NOW);
    assert_true(resident(array) < bytes);
    strict_reset();
    touch(array, 0, bytes, 0, FERRY_READ);
    assert_int_equal(resident(array), bytes);
    assert_int_equal(strict_count(STRICT_DOWNLOADS), 0);
    assert_moved(3, bytes);
    expect_range(array, 70 * PAGE, PAGE, FERRY_HOST, 9);
    finish(&array, 1);
}

static void readers_share_and_conflicts_are_errors(void **state)
{
    (void)state;
    const int device = test_device();
    ferry_managed *array = new_array(4 * PAGE);
    ferry_view refused;
    const ferry_view readers[] = {acquire(array, 0, PAGE, device, FERRY_READ, FERRY_NOW),
                                  acquire(array, 0, PAGE, device, FERRY_READ, FERRY_NOW),
                                  acquire(array, 0, PAGE + 1, FERRY_HOST, FERRY_READ, FERRY_NOW)};
    const ferry_view writer = acquire(array, 2 * PAGE, 10, device, FERRY_READ_WRITE, FERRY_NOW);
    for (int mode = FERRY_READ; mode <= FERRY_DISCARD; mode++)
        assert_fails(ferry_managed_acquire_range(array, 3 * PAGE - 1, 1, FERRY_HOST, mode, &refused,
                                                 FERRY_NOW),
                     FERRY_ERR_BUSY, "for writing");
    assert_fails(ferry_managed_prefetch(array, 0, 4 * PAGE, device, FERRY_NOW), FERRY_ERR_BUSY,
                 "byte 8192 to 12287");
    assert_fails(ferry_managed_destroy(array), FERRY_ERR_BUSY, "still acquired");
    touch(array, 3 * PAGE, PAGE, FERRY_HOST, FERRY_READ_WRITE);
    assert_ok(ferry_managed_release(array, &writer, FERRY_NOW));
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        assert_fails(ferry_managed_acquire(array, device, FERRY_DISCARD, &refused, FERRY_NOW),
                     FERRY_ERR_BUSY, "for reading");
        assert_ok(ferry_managed_release(array, &readers[i], FERRY_NOW));
    }
    assert_fails(ferry_managed_release(array, &writer, FERRY_NOW), FERRY_ERR_ARGUMENT, "released");
    touch(array, 0, 4 * PAGE, device, FERRY_DISCARD);
    finish(&array, 1);
}

static void streams_are_ordered_by_their_acquires_without_blocking(void **state)
{
    (void)state;
    const int device = test_device();
    static atomic_int open;
    static char before[2 * PAGE], after[2 * PAGE];
    ferry_stream *streams[3];
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        streams[i] = new_stream(device, FERRY_STREAM_SHARED);
    ferry_managed *array = new_array(2 * PAGE);
    close_gate(streams[0], &open);
    write_range(array, 0, 2 * PAGE, device, 1, streams[0]);
    ferry_view view = acquire(array, 0, 2 * PAGE, FERRY_HOST, FERRY_READ, streams[1]);
    keep_busy(streams[1]);
    assert_ok(ferry_memcpy(before, FERRY_HOST, view.data, FERRY_HOST, sizeof before, streams[1]));
    assert_ok(ferry_managed_release(array, &view, streams[1]));
    write_range(array, 0, 2 * PAGE, FERRY_HOST, 2, streams[2]);
    /* Acquired on one stream, and released on none: its pages must still arrive in their turn. */
    view = acquire(array, 0, 2 * PAGE, device, FERRY_READ_WRITE, streams[1]);
    assert_ok(ferry_managed_release(array, &view, FERRY_NOW));
    view = acquire(array, 0, 2 * PAGE, device, FERRY_READ, streams[0]);
    assert_ok(ferry_memcpy(after, FERRY_HOST, view.data, device, sizeof after, streams[0]));
    assert_ok(ferry_managed_release(array, &view, streams[0]));
    open = true;
    finish(&array, 1);
    assert_all_bytes(before, sizeof before, 1);
    assert_all_bytes(after, sizeof after, 2);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        assert_ok(ferry_stream_destroy(streams[i]));
}

static int acquire_in_callback(void *array)
{
    ferry_view view;
    return ferry_managed_acquire(array, FERRY_HOST, FERRY_READ, &view, FERRY_NOW) !=
           FERRY_ERR_DEADLOCK;
}

static void a_callback_cannot_wait_for_work_behind_it(void **state)
{
    (void)state;
    static atomic_int open;
    ferry_stream *const stream = new_stream(test_device(), FERRY_STREAM_SHARED);
    ferry_managed *array = new_array(PAGE);
    close_gate(stream, &open);
    assert_ok(ferry_stream_call(acquire_in_callback, array, 0, stream));
    write_range(array, 0, PAGE, test_device(), 1, stream);
    open = true;
    assert_ok(ferry_stream_destroy(stream));
    finish(&array, 1);
}

static void a_prefetch_leaves_nothing_to_move(void **state)
{
    (void)state;
    require_strict();
    for (unsigned kind = FERRY_STREAM_TASKS; kind <= FERRY_STREAM_SHARED; kind++) {
        ferry_stream *const stream = new_stream(0, kind);
        ferry_managed *array = new_array(8 * PAGE);
        strict_reset();
        assert_ok(ferry_managed_prefetch(array, PAGE, 3 * PAGE, 0, stream));
        assert_int_equal(GET(ferry_managed_get, array, FERRY_MANAGED_ACQUIRED), 0);
        assert_ok(ferry_stream_destroy(stream));
        assert_moved(1, 3 * PAGE);
        touch(array, PAGE, 3 * PAGE, 0, FERRY_READ_WRITE);
        assert_moved(0, 0);
        finish(&array, 1);
    }
}

static void the_least_recently_used_goes_and_only_its_changes_are_written_back(void **state)
{
    (void)state;
    require_strict();
    const int64_t bytes = 4 * PAGE, evictions = GET(ferry_budget_get, 0, FERRY_BUDGET_EVICTIONS);
    ferry_managed *arrays[4];
    for (int i = 0; i < 4; i++)
        arrays[i] = new_array(bytes);
    for (int i = 0; i < 3; i++)
        touch(arrays[i], 0, bytes, 0, FERRY_READ);
    write_range(arrays[1], PAGE, PAGE, 0, 7, FERRY_NOW);
    assert_ok(ferry_budget_set(0, (size_t)(3 * bytes)));
    touch(arrays[2], 0, bytes, 0, FERRY_READ);
    touch(arrays[0], 0, bytes, 0, FERRY_READ);
    strict_reset();
    touch(arrays[3], 0, bytes, 0, FERRY_DISCARD);
    assert_int_equal(strict_count(STRICT_DEVICE_ALLOCS), 0); /* it took the victim's memory */
    assert_moved(1, PAGE);
    for (int i = 0; i < 4; i++)
        assert_int_equal(resident(arrays[i]), i == 1 ? 0 : bytes);
    assert_int_equal(GET(ferry_budget_get, 0, FERRY_BUDGET_EVICTIONS), evictions + 1);
    assert_int_equal(GET(ferry_budget_get, 0, FERRY_BUDGET_PEAK), 3 * bytes);

    assert_ok(ferry_budget_set(0, (size_t)bytes));
    assert_moved(0, 0);
    assert_int_equal(resident(arrays[3]), bytes);
    expect_range(arrays[1], PAGE, PAGE, 0, 7);
    finish(arrays, 4);
}

static void acquired_data_is_never_evicted(void **state)
{
    (void)state;
    const int device = test_device();
    (void)second_test_device();
    ferry_managed *arrays[] = {new_array(4 * PAGE), new_array(2 * PAGE), new_array(3 * PAGE)};
    assert_ok(ferry_budget_set(device, 6 * PAGE));
    write_range(arrays[1], 0, 2 * PAGE, device, 2, FERRY_NOW);
    ferry_view held = acquire(arrays[0], 0, 4 * PAGE, device, FERRY_DISCARD, FERRY_NOW), refused;
    assert_ok(ferry_fill(&held, &(char){1}, FERRY_NOW));
    assert_fails(ferry_managed_acquire(arrays[2], device, FERRY_DISCARD, &refused, FERRY_NOW),
                 FERRY_ERR_MEMORY, "16384 acquired");
    assert_int_equal(resident(arrays[1]), 2 * PAGE); /* nothing went in vain */
    assert_fails(ferry_budget_set(device, 3 * PAGE), FERRY_ERR_BUSY, "16384 are acquired");
    assert_int_equal(GET(ferry_budget_get, device, FERRY_BUDGET_LIMIT), 6 * PAGE);
    assert_fails(ferry_free(held.data), FERRY_ERR_ARGUMENT, "managed array");
    assert_ok(ferry_managed_release(arrays[0], &held, FERRY_NOW));
    expect_range(arrays[2], 0, 3 * PAGE, device, 0);
    expect_range(arrays[1], 0, 2 * PAGE, FERRY_HOST, 2);
    expect_range(arrays[0], 0, 4 * PAGE, FERRY_HOST, 1);
    finish(arrays, 3);
}

static void data_in_flight_is_waited_for_and_idle_data_goes_first(void **state)
{
    (void)state;
    require_strict();
    static atomic_int open;
    ferry_stream *const stream = new_stream(0, FERRY_STREAM_SHARED);
    ferry_managed *arrays[] = {new_array(PAGE), new_array(PAGE), new_array(PAGE),
                               new_array(2 * PAGE)};
    assert_ok(ferry_budget_set(0, 2 * PAGE));
    close_gate(stream, &open);
    keep_busy(stream);
    write_range(arrays[0], 0, PAGE, 0, 1, stream);
    write_range(arrays[1], 0, PAGE, 0, 2, FERRY_NOW);
    write_range(arrays[2], 0, PAGE, 0, 3, FERRY_NOW);
    const int64_t in_flight = resident(arrays[0]);
    open = true;
    assert_int_equal(in_flight, PAGE);
    write_range(arrays[3], 0, 2 * PAGE, 0, 4, FERRY_NOW);
    for (int i = 0; i < 4; i++)
        expect_range(arrays[i], 0, PAGE, FERRY_HOST, (char)(i + 1));
    assert_ok(ferry_stream_destroy(stream));
    finish(arrays, 4);
}

static void an_array_may_be_larger_than_the_device(void **state)
{
    (void)state;
    require_strict();
    const int64_t tile = 100 * PAGE + 8, tiles = 12;
    ferry_stream *const stream = new_stream(0, FERRY_STREAM_TASKS);
    ferry_managed *array = new_array(tiles * tile);
    strict_cap((size_t)(3 * tile));
    for (int64_t i = 0; i < tiles; i++)
        write_range(array, i * tile, tile, 0, (char)(i + 1), stream);
    ferry_view refused;
    assert_fails(ferry_managed_acquire(array, 0, FERRY_READ, &refused, stream), FERRY_ERR_MEMORY,
                 "out of memory");
    for (int64_t i = 0; i < tiles; i++)
        expect_range(array, i * tile, tile, i % 2 ? 0 : FERRY_HOST, (char)(i + 1));
    assert_ok(ferry_stream_destroy(stream));
    finish(&array, 1);
}

static void every_allocation_on_a_full_device_evicts(void **state)
{
    (void)state;
    require_own_memory();
    require_strict();
    static char mapped[16 * PAGE];
    ferry_managed *array = new_array(sizeof mapped);
    strict_cap(20 * PAGE);
    for (char way = 1; way <= 3; way++) {
        write_range(array, 0, sizeof mapped, 0, way, FERRY_NOW);
        void *block = NULL;
        assert_ok(way == 1 ? ferry_alloc(0, FERRY_MEM_DEVICE, sizeof mapped, &block)
                  : way == 2
                      ? ferry_pool_alloc(0, FERRY_MEM_DEVICE, sizeof mapped, &block, FERRY_NOW)
                      : ferry_map(0, mapped, sizeof mapped, FERRY_NO_COPY));
        assert_int_equal(resident(array), 0);
        expect_range(array, 0, sizeof mapped, FERRY_HOST, way);
        assert_ok(block ? ferry_free(block) : ferry_unmap(0, mapped, 1, FERRY_NO_COPY));
    }
    finish(&array, 1);
}

static void a_failed_transfer_loses_nothing(void **state)
{
    (void)state;
    require_strict();
    static char host[3 * PAGE];
    ferry_stream *const stream = new_stream(0, FERRY_STREAM_SHARED);
    ferry_managed *arrays[] = {NULL, new_array(3 * PAGE)};
    ferry_view view;
    assert_ok(ferry_managed_adopt(host, FERRY_I8, sizeof host, &arrays[0]));
    assert_ok(ferry_budget_set(0, 3 * PAGE));
    write_range(arrays[0], 0, 3 * PAGE, 0, 5, FERRY_NOW);

    strict_fail(STRICT_TRANSFER, 1); /* in an eviction */
    assert_fails(ferry_managed_acquire(arrays[1], 0, FERRY_READ, &view, FERRY_NOW),
                 FERRY_ERR_RUNTIME, "transfer");
    strict_fail(STRICT_TRANSFER, 2); /* at the second edge of a discard */
    assert_fails(ferry_managed_acquire_range(arrays[0], 1, 2 * PAGE, FERRY_HOST, FERRY_DISCARD,
                                             &view, FERRY_NOW),
                 FERRY_ERR_RUNTIME, "transfer");
    strict_fail(STRICT_TRANSFER, 1); /* in queued work */
    view = acquire(arrays[0], 0, 3 * PAGE, FERRY_HOST, FERRY_READ_WRITE, stream);
    assert_ok(ferry_managed_release(arrays[0], &view, stream));
    assert_fails(ferry_stream_destroy(stream), FERRY_ERR_RUNTIME, "ferry_managed_acquire");
    strict_fail(STRICT_TRANSFER, 1);
    assert_fails(ferry_managed_destroy(arrays[0]), FERRY_ERR_RUNTIME, "transfer");
    finish(arrays, 2);
    assert_all_bytes(host, sizeof host, 5);
}

static void an_adopted_buffer_is_the_home_and_gets_the_result(void **state)
{
    (void)state;
    const int device = test_device();
    static char host[3 * PAGE];
    memset(host, 1, sizeof host);
    ferry_managed *array, *twin;
    assert_ok(ferry_managed_adopt(host + 3, FERRY_I8, 2 * PAGE, &array));
    assert_fails(ferry_managed_adopt(host, FERRY_I32, 1, &twin), FERRY_ERR_BUSY, "adopted already");
    ferry_view view = acquire(array, 10, 1, FERRY_HOST, FERRY_READ, FERRY_NOW);
    assert_ptr_equal(view.data, host + 13);
    assert_ok(ferry_managed_release(array, &view, FERRY_NOW));
    assert_int_equal(resident(array), 0);

    expect_range(array, 0, 2 * PAGE, device, 1);
    assert_int_equal(resident(array), device == FERRY_HOST ? 0 : 2 * PAGE);
    ferry_stream *const stream = new_stream(device, FERRY_STREAM_SHARED);
    keep_busy(stream);
    write_range(array, 0, 2 * PAGE, device, 2, stream);
    finish(&array, 1);
    assert_all_bytes(host, 3, 1);
    assert_all_bytes(host + 3, 2 * PAGE, 2);
    assert_all_bytes(host + 3 + 2 * PAGE, PAGE - 3, 1);
    assert_ok(ferry_stream_destroy(stream));
    assert_ok(ferry_managed_adopt(host, FERRY_I32, 1, &twin));
    finish(&twin, 1);
}

static void a_reset_writes_back_and_ends_acquires(void **state)
{
    (void)state;
    const int device = test_device(), other = second_test_device();
    ferry_managed *array = new_array(3 * PAGE);
    write_range(array, 0, PAGE, device, 1, new_stream(device, FERRY_STREAM_SHARED));
    write_range(array, PAGE, PAGE, other, 2, FERRY_NOW);
    const ferry_view held = acquire(array, 2 * PAGE, PAGE, device, FERRY_DISCARD, FERRY_NOW);
    assert_ok(ferry_fill(&held, &(char){3}, FERRY_NOW));
    assert_ok(ferry_device_reset(device));
    assert_int_equal(resident(array), 3 * PAGE);
    assert_fails(ferry_managed_release(array, &held, FERRY_NOW), FERRY_ERR_ARGUMENT, "view");
    for (int64_t page = 0; page < 3; page++)
        expect_range(array, page * PAGE, PAGE, device, (char)(page + 1));
    finish(&array, 1);
}

static void bad_calls_are_refused_and_empty_ones_pass(void **state)
{
    (void)state;
    const int device = test_device();
    ferry_managed *arrays[] = {new_array(10), new_array(0), NULL}, *array = arrays[0], *out;
    ferry_view view;
    int64_t value;
    assert_ok(ferry_managed_adopt(NULL, FERRY_F32, 0, &arrays[2]));
    for (int i = 0; i < 3; i++)
        touch(arrays[i], i ? 0 : 10, 0, device, FERRY_DISCARD);
    assert_int_equal(resident(array), 0);

    assert_fails(ferry_managed_create(9, 1, &out), FERRY_ERR_ARGUMENT, "type is 9");
    assert_null(out);
    assert_fails(ferry_managed_create(FERRY_F32, -1, &out), FERRY_ERR_ARGUMENT, "count is -1");
    assert_fails(ferry_managed_create(FERRY_C64, INT64_MAX / 8, &out), FERRY_ERR_ARGUMENT, "count");
    assert_fails(ferry_managed_create(FERRY_I8, INT64_C(1) << 59, &out), FERRY_ERR_MEMORY, "count");
    assert_fails(ferry_managed_create(FERRY_I8, 1, NULL), FERRY_ERR_ARGUMENT, "out");
    assert_fails(ferry_managed_adopt(NULL, FERRY_I8, 1, &out), FERRY_ERR_ARGUMENT, "host");
    const int64_t ranges[][2] = {{-1, 1}, {0, 11},        {11, 0},
                                 {5, -1}, {5, INT64_MAX}, {INT64_MIN, 1}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        assert_fails(ferry_managed_acquire_range(array, ranges[i][0], ranges[i][1], device,
                                                 FERRY_READ, &view, FERRY_NOW),
                     FERRY_ERR_ARGUMENT, "count is");
    assert_fails(ferry_managed_acquire(array, 99, FERRY_READ, &view, FERRY_NOW), FERRY_ERR_DEVICE,
                 "99");
    assert_fails(ferry_managed_acquire(array, device, 0, &view, FERRY_NOW), FERRY_ERR_ARGUMENT,
                 "mode is 0");
    assert_fails(ferry_managed_acquire(array, device, FERRY_READ, NULL, FERRY_NOW),
                 FERRY_ERR_ARGUMENT, "view");
    assert_fails(ferry_managed_prefetch(NULL, 0, 0, device, FERRY_NOW), FERRY_ERR_ARGUMENT,
                 "array");
    assert_fails(ferry_managed_get(array, 5, &value), FERRY_ERR_ARGUMENT, "key is 5");
    assert_fails(ferry_budget_get(device, 0, &value), FERRY_ERR_ARGUMENT, "key is 0");
    assert_fails(ferry_budget_set(99, 0), FERRY_ERR_DEVICE, "99");

    view = acquire(array, 0, 10, device, FERRY_READ, FERRY_NOW);
    assert_fails(ferry_managed_release(arrays[1], &view, FERRY_NOW), FERRY_ERR_ARGUMENT, "view");
    assert_ok(ferry_managed_release(array, &view, FERRY_NOW));
    finish(arrays, 3);
    assert_ok(ferry_managed_destroy(NULL));
    assert_fails(ferry_managed_destroy(array), FERRY_ERR_ARGUMENT, "destroyed");
    assert_fails(ferry_managed_acquire(array, device, FERRY_READ, &view, FERRY_NOW),
                 FERRY_ERR_ARGUMENT, "destroyed");
}

static void tiles_take_only_their_own_pages(void **state)
{
    (void)state;
    require_strict();
    const int64_t tile = 1000000, tiles = 8;
    ferry_managed *arrays[] = {new_array(tiles * tile), new_array(tiles * tile),
                               new_array(tiles * tile)};
    assert_ok(ferry_budget_set(0, 3 << 20));
    for (int64_t i = 0; i < tiles; i++) {
        ferry_view views[3];
        for (int a = 0; a < 3; a++)
            views[a] = acquire(arrays[a], i * tile, tile, 0, FERRY_DISCARD, FERRY_NOW);
        assert_in_range(GET(ferry_budget_get, 0, FERRY_BUDGET_ACQUIRED), 3 * tile,
                        3 * (tile + 2 * PAGE));
        for (int a = 0; a < 3; a++)
            assert_ok(ferry_managed_release(arrays[a], &views[a], FERRY_NOW));
    }
    finish(arrays, 3);
}

static void small_acquires_waste_at_most_a_sixteenth_of_the_budget(void **state)
{
    (void)state;
    require_strict();
    enum { HELD = 40 };
    const int64_t budget = 1024 * PAGE, rest = budget - budget / 16 - HELD * PAGE;
    ferry_managed *arrays[] = {new_array(budget), new_array(HELD * 64 * PAGE), new_array(rest)};
    assert_ok(ferry_budget_set(0, (size_t)budget));
    write_range(arrays[0], 0, budget, 0, 6, FERRY_NOW);
    ferry_view views[HELD];
    for (int64_t i = 0; i < HELD; i++)
        views[i] = acquire(arrays[i > 0], i * 64 * PAGE, 1, 0, FERRY_READ, FERRY_NOW);
    touch(arrays[2], 0, rest, 0, FERRY_DISCARD);
    assert_device_equal(0, views[0].data, "\6", 1);
    for (int i = 0; i < HELD; i++)
        assert_ok(ferry_managed_release(arrays[i > 0], &views[i], FERRY_NOW));
    expect_range(arrays[0], 0, budget, 0, 6);
    finish(arrays, 3);
}

static void a_sliding_window_leaves_no_trail(void **state)
{
    (void)state;
    require_strict();
    const int64_t window = 128 * PAGE, step = 8 * PAGE, steps = 16;
    ferry_stream *const streams[] = {FERRY_NOW, new_stream(0, FERRY_STREAM_SHARED)};
    for (size_t s = 0; s < COUNT_OF(streams); s++) {
        ferry_managed *array = new_array(2 * window);
        strict_reset();
        for (int64_t i = 0; i <= steps; i++)
            write_range(array, i * step, window, 0, (char)(i + 1), streams[s]);
        assert_ok(ferry_stream_sync(streams[s]));
        assert_int_equal(resident(array), window);
        assert_int_equal(strict_count(STRICT_DOWNLOADS), steps);
        for (int64_t i = 0; i <= steps; i++)
            expect_range(array, i * step, i < steps ? step : window, FERRY_HOST, (char)(i + 1));
        finish(&array, 1);
    }
    assert_ok(ferry_stream_destroy(streams[1]));
}

static void tiles_with_halos_stay_resident(void **state)
{
    (void)state;
    require_strict();
    const int64_t tile = 100 * PAGE, halo = 3 * PAGE;
    ferry_managed *array = new_array(4 * tile + halo);
    for (int sweep = 0; sweep < 2; sweep++) {
        strict_reset();
        for (int64_t i = 0; i < 4; i++)
            touch(array, i * tile, tile + halo, 0, FERRY_READ);
    }
    assert_moved(0, 0);
    finish(&array, 1);
}

static void an_adopted_block_cannot_be_freed(void **state)
{
    (void)state;
    const int device = test_device();
    for (int pooled = 0; pooled < 2; pooled++) {
        void *block, *bystander;
        assert_ok(pooled ? ferry_pool_alloc(device, FERRY_MEM_PINNED, 2 * PAGE, &block, FERRY_NOW)
                         : ferry_alloc(device, FERRY_MEM_UNIFIED, 2 * PAGE, &block));
        assert_ok(ferry_alloc(device, FERRY_MEM_PINNED, PAGE, &bystander));
        char *const home = (char *)block + PAGE;
        ferry_managed *array;
        assert_ok(ferry_managed_adopt(home, FERRY_I8, PAGE, &array));
        write_range(array, 0, PAGE, device, 4, FERRY_NOW);
        assert_fails(ferry_free(block), FERRY_ERR_BUSY, "adopted");
        if (pooled)
            assert_fails(ferry_pool_free(block, FERRY_NOW), FERRY_ERR_BUSY, "adopted");
        assert_fails(ferry_device_reset(device), FERRY_ERR_BUSY, "adopted");
        assert_int_equal(resident(array), device == FERRY_HOST ? 0 : PAGE);
        assert_ok(ferry_free(bystander));
        assert_ok(ferry_managed_destroy(array));
        assert_all_bytes(home, PAGE, 4);
        assert_ok(ferry_free(block));
    }
    assert_nothing_is_held();
}

static void *prefetch_now(void *array)
{
    return ferry_managed_prefetch(array, 0, PAGE, 0, FERRY_NOW) == FERRY_OK ? array : NULL;
}

static int open_later(void *open)
{
    sleep_ms(20);
    *(atomic_int *)open = true;
    return 0;
}

static void a_writer_waits_for_the_prefetch_of_another_thread(void **state)
{
    (void)state;
    require_strict();
    static atomic_int open;
    ferry_stream *const gated = new_stream(0, FERRY_STREAM_SHARED);
    ferry_stream *const opener = new_stream(0, FERRY_STREAM_SHARED);
    ferry_managed *array = new_array(PAGE);
    close_gate(gated, &open);
    write_range(array, 0, PAGE, 0, 1, gated);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, prefetch_now, array), 0);
    while (GET(ferry_managed_get, array, FERRY_MANAGED_ACQUIRED) == 0)
        sleep_ms(20);
    assert_ok(ferry_stream_call(open_later, &open, 0, opener));
    write_range(array, 0, PAGE, FERRY_HOST, 2, FERRY_NOW);
    void *prefetched;
    assert_int_equal(pthread_join(thread, &prefetched), 0);
    assert_non_null(prefetched);
    expect_range(array, 0, PAGE, 0, 2);
    assert_ok(ferry_stream_destroy(gated));
    assert_ok(ferry_stream_destroy(opener));
    finish(&array, 1);
}

static void an_impossible_allocation_evicts_nothing(void **state)
{
    (void)state;
    require_strict();
    ferry_managed *array = new_array(PAGE);
    touch(array, 0, PAGE, 0, FERRY_READ);
    void *block;
    assert_fails(ferry_alloc(0, FERRY_MEM_DEVICE, (size_t)1 << 55, &block), FERRY_ERR_MEMORY,
                 "out of memory");
    assert_int_equal(resident(array), PAGE);
    finish(&array, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_array_is_zero_and_its_views_describe_the_range),
        cmocka_unit_test(only_stale_pages_move_and_neighbours_move_together),
        cmocka_unit_test(discard_fetches_only_pages_that_it_partly_covers),
        cmocka_unit_test(a_wider_acquire_takes_over_narrower_copies_on_the_device),
        cmocka_unit_test(readers_share_and_conflicts_are_errors),
        cmocka_unit_test(streams_are_ordered_by_their_acquires_without_blocking),
        cmocka_unit_test(a_callback_cannot_wait_for_work_behind_it),
        cmocka_unit_test(a_prefetch_leaves_nothing_to_move),
        cmocka_unit_test(the_least_recently_used_goes_and_only_its_changes_are_written_back),
        cmocka_unit_test(acquired_data_is_never_evicted),
        cmocka_unit_test(data_in_flight_is_waited_for_and_idle_data_goes_first),
        cmocka_unit_test(an_array_may_be_larger_than_the_device),
        cmocka_unit_test(every_allocation_on_a_full_device_evicts),
        cmocka_unit_test(a_failed_transfer_loses_nothing),
        cmocka_unit_test(an_adopted_buffer_is_the_home_and_gets_the_result),
        cmocka_unit_test(a_reset_writes_back_and_ends_acquires),
        cmocka_unit_test(bad_calls_are_refused_and_empty_ones_pass),
        cmocka_unit_test(tiles_take_only_their_own_pages),
        cmocka_unit_test(small_acquires_waste_at_most_a_sixteenth_of_the_budget),
        cmocka_unit_test(a_sliding_window_leaves_no_trail),
        cmocka_unit_test(tiles_with_halos_stay_resident),
        cmocka_unit_test(an_adopted_block_cannot_be_freed),
        cmocka_unit_test(a_writer_waits_for_the_prefetch_of_another_thread),
        cmocka_unit_test(an_impossible_allocation_evicts_nothing),
    };
    return RUN_TESTS(tests);
}
