#include "memory/helpers.h"

#include <pthread.h>

static void *take(size_t bytes, ferry_stream *stream)
{
    void *block;
    assert_ok(ferry_pool_alloc(test_device(), FERRY_MEM_DEVICE, bytes, &block, stream));
    return block;
}

static int64_t statistic(int key)
{
    return GET(ferry_pool_get, test_device(), FERRY_MEM_DEVICE, key);
}

static void set_limit(size_t bytes)
{
    assert_ok(ferry_pool_set_limit(test_device(), FERRY_MEM_DEVICE, bytes));
}

static void statistics_follow_each_call(void **state)
{
    (void)state;
    const int device = test_device();
    for (int kind = FERRY_MEM_DEVICE; kind <= FERRY_MEM_PINNED; kind++) {
        void *a, *b, *again;
        assert_ok(ferry_pool_alloc(device, kind, 1000, &a, FERRY_NOW));
        assert_ok(ferry_pool_alloc(device, kind, 4096, &b, FERRY_NOW));
        assert_ok(ferry_pool_free(a, FERRY_NOW));
        assert_ok(ferry_free(b));
        assert_ok(ferry_pool_alloc(device, kind, 990, &again, FERRY_NOW));
        assert_ptr_equal(again, a);
        assert_int_equal(GET(ferry_pointer_get, again, FERRY_POINTER_BYTES), 990);
        assert_int_equal(GET(ferry_pointer_get, again, FERRY_POINTER_KIND), kind);
        const int64_t expected[] = {
            [FERRY_POOL_IN_USE] = 1024, [FERRY_POOL_CACHED] = 4096, [FERRY_POOL_PEAK] = 5120,
            [FERRY_POOL_HITS] = 1,      [FERRY_POOL_MISSES] = 2,    [FERRY_POOL_LIMIT] = INT64_MAX};
        for (int key = FERRY_POOL_IN_USE; key <= FERRY_POOL_LIMIT; key++)
            assert_int_equal(GET(ferry_pool_get, device, kind, key), expected[key]);
        assert_ok(ferry_pool_free(again, FERRY_NOW));
        assert_ok(ferry_pool_trim(device, kind, 2000));
        assert_int_equal(GET(ferry_pool_get, device, kind, FERRY_POOL_CACHED), 1024);
    }
    assert_nothing_is_held();
}

static void sizes_grow_by_at_most_an_eighth(void **state)
{
    (void)state;
    for (size_t bytes = 1; bytes < 1024 * KIB; bytes += 1 + bytes / 23) {
        char *const block = take(bytes, FERRY_NOW);
        assert_int_equal((uintptr_t)block % 64, 0);
        assert_in_range(statistic(FERRY_POOL_IN_USE), bytes, (bytes + 63) / 64 * 72);
        upload(test_device(), block + bytes - 1, "x", 1);
        assert_ok(ferry_pool_free(block, FERRY_NOW));
    }
    assert_nothing_is_held();
}

static void a_warm_pool_never_reaches_the_runtime(void **state)
{
    (void)state;
    require_strict();
    ferry_stream *const stream = new_stream(0, FERRY_STREAM_TASKS);
    for (int round = 0; round < 100; round++) {
        if (round == 1)
            strict_reset();
        void *const a = take(100, stream), *const b = take(100 * KIB, FERRY_NOW);
        assert_ok(ferry_pool_free(a, stream));
        assert_ok(ferry_pool_free(b, FERRY_NOW));
    }
    assert_int_equal(strict_count(STRICT_DEVICE_ALLOCS) + strict_count(STRICT_HOST_ALLOCS), 0);
    assert_ok(ferry_stream_destroy(stream));
    assert_nothing_is_held();
}

static void a_block_in_flight_is_reused_only_by_its_own_stream(void **state)
{
    (void)state;
    enum { BYTES = 4096 };
    const int device = test_device();
    ferry_stream *const busy = new_stream(device, FERRY_STREAM_SHARED);
    ferry_stream *const other = new_stream(device, FERRY_STREAM_SHARED);
    static atomic_int open;
    static char result[BYTES];
    void *const block = take(BYTES, busy);
    fill_bytes(block, device, BYTES, 1, FERRY_NOW);
    close_gate(busy, &open);
    assert_ok(ferry_memcpy(result, FERRY_HOST, block, device, BYTES, busy));
    assert_ok(ferry_pool_free(block, busy));

    assert_ok(ferry_pool_trim(device, FERRY_MEM_DEVICE, 0));
    void *const second = take(BYTES, other), *const third = take(BYTES, FERRY_NOW);
    fill_bytes(second, device, BYTES, 2, other);
    fill_bytes(third, device, BYTES, 3, FERRY_NOW);
    assert_ok(ferry_stream_sync(other));
    void *const reused = take(BYTES, busy);
    fill_bytes(reused, device, BYTES, 4, busy);
    assert_ok(ferry_pool_free(reused, busy));
    open = true;
    assert_ok(ferry_stream_destroy(busy));
    assert_all_bytes(result, BYTES, 1);
    assert_ptr_equal(reused, block);

    assert_ptr_equal(take(BYTES, other), block);
    assert_ok(ferry_stream_destroy(other));
    assert_ok(ferry_free(block));
    assert_ok(ferry_free(second));
    assert_ok(ferry_free(third));
    assert_nothing_is_held();
}

static void the_limit_counts_cached_blocks_and_is_hard(void **state)
{
    (void)state;
    ferry_stream *const stream = new_stream(test_device(), FERRY_STREAM_SHARED);
    set_limit(8 * KIB);
    assert_int_equal(statistic(FERRY_POOL_LIMIT), 8 * KIB);
    void *block = take(6 * KIB, stream), *refused;
    assert_fails(ferry_pool_alloc(test_device(), FERRY_MEM_DEVICE, 4 * KIB, &refused, FERRY_NOW),
                 FERRY_ERR_MEMORY, "limit of 8192");
    assert_null(refused);
    assert_fails(ferry_pool_set_limit(test_device(), FERRY_MEM_DEVICE, KIB), FERRY_ERR_BUSY,
                 "6144 are in use");
    keep_busy(stream);
    assert_ok(ferry_pool_free(block, stream));
    block = take(8 * KIB, FERRY_NOW);
    int done;
    assert_ok(ferry_stream_query(stream, &done));
    assert_true(done);
    assert_int_equal(statistic(FERRY_POOL_CACHED), 0);

    keep_busy(stream);
    assert_ok(ferry_pool_free(block, stream));
    set_limit(0);
    assert_int_equal(statistic(FERRY_POOL_CACHED), 0);
    set_limit(SIZE_MAX);
    assert_int_equal(statistic(FERRY_POOL_LIMIT), INT64_MAX);
    assert_ok(ferry_stream_destroy(stream));
    assert_nothing_is_held();
}

static void a_full_device_takes_back_cached_blocks(void **state)
{
    (void)state;
    require_strict();
    ferry_stream *const stream = new_stream(0, FERRY_STREAM_SHARED);
    strict_cap(100 * KIB);
    void *const idle = take(40 * KIB, FERRY_NOW), *const in_flight = take(48 * KIB, stream);
    keep_busy(stream);
    fill_bytes(in_flight, 0, 48 * KIB, 1, stream);
    assert_ok(ferry_pool_free(idle, FERRY_NOW));
    assert_ok(ferry_pool_free(in_flight, stream));
    void *const large = device_alloc(0, 99 * KIB), *refused;
    assert_int_equal(statistic(FERRY_POOL_CACHED), 0);
    assert_fails(ferry_pool_alloc(0, FERRY_MEM_DEVICE, 2 * KIB, &refused, stream), FERRY_ERR_MEMORY,
                 "out of memory");
    assert_int_equal(statistic(FERRY_POOL_IN_USE), 0);
    assert_ok(ferry_free(large));
    assert_ok(ferry_stream_destroy(stream));
    assert_nothing_is_held();
}

/* The block is freed behind the copy that wants its room, so a wait for it would never end. */
static void staging_comes_from_the_pool_and_waits_for_no_stream(void **state)
{
    (void)state;
    require_strict();
    enum { SIDE = 256 };
    static float host[2 * SIDE * SIDE];
    static atomic_int open;
    ferry_stream *const stream = new_stream(0, FERRY_STREAM_SHARED);
    void *const data = device_alloc(0, sizeof host);
    ferry_view dense, sparse;
    const int64_t count = (int64_t)SIDE * SIDE;
    assert_ok(ferry_view_init(&dense, host, FERRY_HOST, FERRY_F32, 1, &count, NULL));
    assert_ok(ferry_view_init(&sparse, data, 0, FERRY_F32, 1, &count, &(int64_t){8}));
    assert_ok(ferry_copy(&sparse, &dense, FERRY_NOW));
    assert_true(statistic(FERRY_POOL_CACHED) > 0);
    assert_ok(ferry_pool_trim(0, FERRY_MEM_DEVICE, 0));

    void *const block = take(4 * sizeof host, stream);
    strict_cap((size_t)strict_count(STRICT_LIVE_BYTES));
    close_gate(stream, &open);
    assert_ok(ferry_copy(&sparse, &dense, stream));
    assert_ok(ferry_pool_free(block, stream));
    open = true;
    assert_fails(ferry_stream_destroy(stream), FERRY_ERR_MEMORY, "out of memory");
    assert_ok(ferry_copy(&sparse, &dense, FERRY_NOW));
    assert_ok(ferry_free(data));
    assert_nothing_is_held();
}

static void bad_calls_change_nothing(void **state)
{
    (void)state;
    const int device = test_device();
    void *out;
    int64_t value;
    assert_null(take(0, FERRY_NOW));
    assert_ok(ferry_pool_free(NULL, FERRY_NOW));
    assert_fails(ferry_pool_alloc(device, FERRY_MEM_UNIFIED, 8, &out, FERRY_NOW),
                 FERRY_ERR_ARGUMENT, "kind is 3");
    assert_fails(ferry_pool_alloc(99, FERRY_MEM_DEVICE, 8, &out, FERRY_NOW), FERRY_ERR_DEVICE,
                 "99");
    assert_fails(ferry_pool_alloc(device, FERRY_MEM_DEVICE, SIZE_MAX, &out, FERRY_NOW),
                 FERRY_ERR_MEMORY, "bytes is");
    assert_fails(ferry_pool_alloc(device, FERRY_MEM_DEVICE, (size_t)1 << 60, &out, FERRY_NOW),
                 FERRY_ERR_MEMORY, "out of memory");
    assert_fails(ferry_pool_alloc(device, FERRY_MEM_DEVICE, 8, NULL, FERRY_NOW), FERRY_ERR_ARGUMENT,
                 "out");
    assert_fails(ferry_pool_get(device, FERRY_MEM_DEVICE, 7, &value), FERRY_ERR_ARGUMENT, "key");
    assert_fails(ferry_pool_trim(device, 0, 0), FERRY_ERR_ARGUMENT, "kind");
    assert_fails(ferry_pool_free(&value, FERRY_NOW), FERRY_ERR_ARGUMENT, "no live block");

    char *block = take(100, FERRY_NOW), host[128] = {0};
    assert_fails(ferry_memcpy(block, device, host, FERRY_HOST, 101, FERRY_NOW), FERRY_ERR_ARGUMENT,
                 "past the end");
    assert_fails(ferry_pool_free(block + 1, FERRY_NOW), FERRY_ERR_ARGUMENT, "not its start");
    assert_ok(ferry_pointer_set_label(block, "first use"));
    assert_non_null(strstr(memory_report(), "device pool block: 100 bytes"));
    assert_ok(ferry_pool_free(block, FERRY_NOW));
    assert_fails(ferry_pool_free(block, FERRY_NOW), FERRY_ERR_ARGUMENT, "freed already");
    assert_fails(ferry_free(block), FERRY_ERR_ARGUMENT, "freed already");
    block = take(100, FERRY_NOW);
    assert_null(strstr(memory_report(), "first use"));
    assert_ok(ferry_pool_free(block, FERRY_NOW));
    assert_nothing_is_held();
}

enum { THREADS = 3, ROUNDS = 300 };

struct user {
    int device, number;
    ferry_stream *stream;
    ferry_status status;
    int32_t seen[ROUNDS];
};

/* Writes a value to a block, reads it back and frees the block, all without a wait. */
static void *use_blocks(void *argument)
{
    struct user *const user = argument;
    struct rng rng = rng_seeded((uint64_t)user->number);
    for (int32_t round = 0; round < ROUNDS && user->status == FERRY_OK; round++) {
        const int32_t value = round * THREADS + user->number;
        const int64_t count = 256 << rng_between(&rng, 0, 2);
        int32_t *block;
        ferry_view view;
        user->status = ferry_pool_alloc(user->device, FERRY_MEM_DEVICE, (size_t)count * 4,
                                        (void **)&block, user->stream) ||
                       ferry_view_init(&view, block, user->device, FERRY_I32, 1, &count, NULL) ||
                       ferry_fill(&view, &value, user->stream) ||
                       ferry_memcpy(&user->seen[round], FERRY_HOST, block + count - 1, user->device,
                                    4, user->stream) ||
                       ferry_pool_free(block, user->stream);
    }
    return NULL;
}

static void threads_share_a_small_pool(void **state)
{
    (void)state;
    static struct user users[THREADS];
    pthread_t threads[THREADS];
    set_limit(THREADS * 4 * KIB);
    strict_delay(50);
    for (int i = 0; i < THREADS; i++) {
        users[i] = (struct user){test_device(), i, new_stream(test_device(), FERRY_STREAM_SHARED),
                                 .status = FERRY_OK};
        assert_int_equal(pthread_create(&threads[i], NULL, use_blocks, &users[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_true(statistic(FERRY_POOL_CACHED) <= (int64_t)(THREADS * 4 * KIB));
    set_limit(SIZE_MAX);
    for (int i = 0; i < THREADS; i++) {
        assert_ok(ferry_stream_destroy(users[i].stream));
        assert_int_equal(users[i].status, FERRY_OK);
        for (int round = 0; round < ROUNDS; round++)
            assert_int_equal(users[i].seen[round], round * THREADS + i);
    }
    assert_nothing_is_held();
}

static void a_reused_block_remembers_the_work_of_its_last_owner(void **state)
{
    (void)state;
    enum { BYTES = 4096 };
    const int device = test_device();
    static atomic_int open;
    static char result[BYTES];
    ferry_stream *const busy = new_stream(device, FERRY_STREAM_SHARED);
    ferry_stream *const other = new_stream(device, FERRY_STREAM_SHARED);
    enum { FREED_NOW, ON_AN_IDLE_STREAM, ON_A_BUSY_STREAM };
    for (int way = FREED_NOW; way <= ON_A_BUSY_STREAM; way++) {
        ferry_stream *const second = way == FREED_NOW ? FERRY_NOW : other;
        void *const block = take(BYTES, busy);
        fill_bytes(block, device, BYTES, 1, FERRY_NOW);
        close_gate(busy, &open);
        keep_busy(busy);
        keep_busy(busy);
        assert_ok(ferry_memcpy(result, FERRY_HOST, block, device, BYTES, busy));
        assert_ok(ferry_pool_free(block, busy));
        void *const unused = take(BYTES, busy);
        if (way == ON_A_BUSY_STREAM)
            keep_busy(other);
        assert_ok(ferry_pool_free(unused, second));
        void *const next = take(BYTES, second);
        fill_bytes(next, device, BYTES, 2, second);
        open = true;
        assert_ok(ferry_free(next));
        assert_ptr_equal(unused, block);
        assert_all_bytes(result, BYTES, 1);
    }
    assert_ok(ferry_stream_destroy(busy));
    assert_ok(ferry_stream_destroy(other));
    assert_nothing_is_held();
}

#define MIB (KIB * KIB)

static void use_buffer(size_t bytes, ferry_stream *stream)
{
    void *const block = take(bytes, stream);
    fill_bytes(block, test_device(), 1, 1, stream);
    assert_ok(ferry_pool_free(block, stream));
}

/* Its peak is 12 MiB, so the pool may keep twice that and 8 more. All its sizes come to 150. */
static void one_buffer_of_many_sizes_leaves_little_cached(void **state)
{
    (void)state;
    enum { SIZES = 24 };
    const size_t steps[] = {1, SIZES - 1, 7}; /* up, down, and to and fro */
    for (size_t order = 0; order < COUNT_OF(steps); order++) {
        for (size_t i = 0; i < SIZES; i++) {
            use_buffer(((i + (order > 0)) * steps[order] % SIZES + 1) * MIB / 2, FERRY_NOW);
            assert_in_range(statistic(FERRY_POOL_CACHED), 1, 32 * MIB);
        }
        assert_nothing_is_held();
    }

    static atomic_int open;
    ferry_stream *const stream = new_stream(test_device(), FERRY_STREAM_SHARED);
    close_gate(stream, &open);
    for (size_t mib = 1; mib <= 12; mib++)
        use_buffer(mib * MIB, stream);
    open = true;
    assert_ok(ferry_stream_destroy(stream));
    assert_in_range(statistic(FERRY_POOL_CACHED), 1, 32 * MIB);
    assert_nothing_is_held();
}

static void a_buffer_that_grows_ahead_of_its_streams_leaves_little_cached(void **state)
{
    (void)state;
    static atomic_int open;
    for (int count = 1; count <= 2; count++) {
        ferry_stream *streams[2];
        for (int i = 0; i < count; i++)
            close_gate(streams[i] = new_stream(test_device(), FERRY_STREAM_SHARED), &open);
        for (size_t step = 1; step <= 16; step++)
            for (int i = 0; i < count; i++)
                assert_ok(ferry_pool_free(take(step * MIB / 4, streams[i]), streams[i]));
        open = true;
        for (int i = 0; i < count; i++)
            assert_ok(ferry_stream_destroy(streams[i]));
        assert_in_range(statistic(FERRY_POOL_CACHED), 1, (8 + 2 * 4 * (size_t)count) * MIB);
        assert_nothing_is_held();
    }
}

static void a_loop_over_more_sizes_than_are_kept_becomes_warm(void **state)
{
    (void)state;
    int64_t misses = 0;
    for (int round = 0; round < 6; round++) {
        misses = statistic(FERRY_POOL_MISSES);
        for (size_t mib = 1; mib <= 12; mib++)
            use_buffer(mib * MIB, FERRY_NOW);
    }
    assert_int_equal(statistic(FERRY_POOL_MISSES), misses);
    assert_nothing_is_held();
}

static void a_loop_that_outruns_its_stream_keeps_its_blocks(void **state)
{
    (void)state;
    static atomic_int open;
    ferry_stream *const stream = new_stream(test_device(), FERRY_STREAM_SHARED);
    const int64_t before = statistic(FERRY_POOL_MISSES);
    for (int round = 0; round < 2; round++) {
        close_gate(stream, &open);
        for (int i = 0; i < 8; i++)
            assert_ok(ferry_pool_free(take(2 * MIB, FERRY_NOW), stream));
        open = true;
        assert_ok(ferry_stream_sync(stream));
    }
    assert_int_equal(statistic(FERRY_POOL_MISSES) - before, 8);
    assert_ok(ferry_stream_destroy(stream));
    assert_nothing_is_held();
}

static void take_both_twice(size_t first, size_t second)
{
    const int64_t before = statistic(FERRY_POOL_MISSES);
    for (int round = 0; round < 2; round++) {
        void *const a = take(first, FERRY_NOW), *const b = take(second, FERRY_NOW);
        assert_ok(ferry_pool_free(a, FERRY_NOW));
        assert_ok(ferry_pool_free(b, FERRY_NOW));
    }
    assert_int_equal(statistic(FERRY_POOL_MISSES) - before, 2);
}

static void the_exact_size_is_tried_under_a_limit(void **state)
{
    (void)state;
    set_limit(97 * KIB);
    take_both_twice(48 * KIB, 49 * KIB);
    set_limit(SIZE_MAX);
    /* That block is of the class of 52 KiB, and too small for it. */
    void *const block = take(52 * KIB, FERRY_NOW);
    assert_int_equal(statistic(FERRY_POOL_IN_USE), 52 * KIB);
    assert_ok(ferry_pool_free(block, FERRY_NOW));
    assert_nothing_is_held();
}

static void rounding_does_not_fill_a_device(void **state)
{
    (void)state;
    require_strict();
    strict_cap(96 * MIB);
    take_both_twice(45 * MIB, 49 * MIB);
    assert_nothing_is_held();
    strict_cap(50 * KIB);
    use_buffer(49 * KIB, FERRY_NOW);
    assert_nothing_is_held();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statistics_follow_each_call), /* first, while the counts are zero */
        cmocka_unit_test(sizes_grow_by_at_most_an_eighth),
        cmocka_unit_test(a_warm_pool_never_reaches_the_runtime),
        cmocka_unit_test(a_block_in_flight_is_reused_only_by_its_own_stream),
        cmocka_unit_test(the_limit_counts_cached_blocks_and_is_hard),
        cmocka_unit_test(a_full_device_takes_back_cached_blocks),
        cmocka_unit_test(staging_comes_from_the_pool_and_waits_for_no_stream),
        cmocka_unit_test(bad_calls_change_nothing),
        cmocka_unit_test(threads_share_a_small_pool),
        cmocka_unit_test(a_reused_block_remembers_the_work_of_its_last_owner),
        cmocka_unit_test(one_buffer_of_many_sizes_leaves_little_cached),
        cmocka_unit_test(a_buffer_that_grows_ahead_of_its_streams_leaves_little_cached),
        cmocka_unit_test(a_loop_over_more_sizes_than_are_kept_becomes_warm),
        cmocka_unit_test(a_loop_that_outruns_its_stream_keeps_its_blocks),
        cmocka_unit_test(the_exact_size_is_tried_under_a_limit),
        cmocka_unit_test(rounding_does_not_fill_a_device),
    };
    return RUN_TESTS(tests);
}
