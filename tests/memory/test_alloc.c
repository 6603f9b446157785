#include "memory/helpers.h"

#include <pthread.h>
#include <stdio.h>

static void every_kind_is_aligned_usable_and_described(void **state)
{
    (void)state;
    const int places[] = {test_device(), FERRY_HOST};
    for (size_t place = 0; place < COUNT_OF(places); place++) {
        for (int kind = FERRY_MEM_DEVICE; kind <= FERRY_MEM_UNIFIED; kind++) {
            for (size_t bytes = 1; bytes < 100000; bytes = bytes * 7 + 2) {
                const int device = places[place];
                char *block, last;
                assert_ok(ferry_alloc(device, kind, bytes, (void **)&block));
                assert_int_equal((uintptr_t)block % 64, 0);
                const int side = kind == FERRY_MEM_PINNED ? FERRY_HOST : device;
                fill_bytes(block, side, bytes, 5, FERRY_NOW);
                download(side, &last, block + bytes - 1, 1);
                assert_int_equal(last, 5);

                const char *const inside = block + bytes - 1;
                assert_int_equal(GET(ferry_pointer_get, inside, FERRY_POINTER_KIND), kind);
                assert_int_equal(GET(ferry_pointer_get, inside, FERRY_POINTER_DEVICE), device);
                assert_int_equal(GET(ferry_pointer_get, inside, FERRY_POINTER_BYTES), bytes);
                assert_int_equal(GET(ferry_pointer_get, inside, FERRY_POINTER_OFFSET), bytes - 1);
                assert_int_equal(GET(ferry_pointer_get, inside, FERRY_POINTER_PINNED),
                                 kind == FERRY_MEM_PINNED &&
                                     GET(ferry_device_get, device, FERRY_DEVICE_HAS_PINNED));
                assert_ok(ferry_free(block));
            }
        }
    }
    assert_nothing_is_held();
}

static void unified_memory_needs_no_transfer(void **state)
{
    (void)state;
    const int device = test_device();
    assert_int_equal(GET(ferry_device_get, device, FERRY_DEVICE_HAS_UNIFIED), 1);
    char *both;
    assert_ok(ferry_alloc(device, FERRY_MEM_UNIFIED, 200, (void **)&both));
    const int64_t transfers = GET(ferry_counter_get, device, FERRY_COUNT_TRANSFERS);
    memset(both, 3, 100);
    const ferry_view low = bytes_view(both, device, 100),
                     high = bytes_view(both + 100, device, 100);
    assert_ok(ferry_copy(&high, &low, FERRY_NOW));
    assert_all_bytes(both, 200, 3);
    assert_int_equal(GET(ferry_counter_get, device, FERRY_COUNT_TRANSFERS), transfers);
    assert_ok(ferry_free(both));
}

static void bad_requests_give_null_and_a_reason(void **state)
{
    (void)state;
    const int device = test_device();
    void *out = &out;
    assert_ok(ferry_alloc(device, FERRY_MEM_DEVICE, 0, &out));
    assert_null(out);
    assert_ok(ferry_free(NULL));
    out = &out;
    assert_fails(ferry_alloc(99, FERRY_MEM_DEVICE, 8, &out), FERRY_ERR_DEVICE, "device");
    assert_null(out);
    assert_fails(ferry_alloc(-2, FERRY_MEM_DEVICE, 0, &out), FERRY_ERR_DEVICE, "device");
    assert_fails(ferry_alloc(device, 0, 8, &out), FERRY_ERR_ARGUMENT, "kind is 0");
    assert_fails(ferry_alloc(device, 4, 8, &out), FERRY_ERR_ARGUMENT, "kind is 4");
    assert_fails(ferry_alloc(device, FERRY_MEM_DEVICE, 8, NULL), FERRY_ERR_ARGUMENT, "out");
    for (int kind = FERRY_MEM_DEVICE; kind <= FERRY_MEM_UNIFIED; kind++) {
        assert_fails(ferry_alloc(device, kind, SIZE_MAX, &out), FERRY_ERR_MEMORY, "bytes is");
        assert_fails(ferry_alloc(device, kind, SIZE_MAX - 47, &out), FERRY_ERR_MEMORY, "bytes is");
        out = &out;
        assert_fails(ferry_alloc(device, kind, (size_t)1 << 59, &out), FERRY_ERR_MEMORY,
                     "out of memory");
        assert_null(out);
    }
}

static void only_the_start_of_a_live_block_can_be_freed(void **state)
{
    (void)state;
    char *const block = device_alloc(test_device(), 100);
    int64_t value = 7;
    assert_fails(ferry_free(&value), FERRY_ERR_ARGUMENT, "no live block");
    assert_fails(ferry_free(block + 8), FERRY_ERR_ARGUMENT, "8 bytes into a block");
    assert_fails(ferry_pool_free(block, FERRY_NOW), FERRY_ERR_ARGUMENT, "not from a pool");
    assert_fails(ferry_pointer_get(block + 100, FERRY_POINTER_KIND, &value), FERRY_ERR_ARGUMENT,
                 "ptr");
    assert_fails(ferry_pointer_get(block, 6, &value), FERRY_ERR_ARGUMENT, "key is 6");
    assert_fails(ferry_pointer_get(NULL, FERRY_POINTER_KIND, &value), FERRY_ERR_ARGUMENT, "ptr");
    assert_ok(ferry_free(block));
    assert_fails(ferry_free(block), FERRY_ERR_ARGUMENT, "freed already");
    assert_fails(ferry_pointer_set_label(block, "x"), FERRY_ERR_ARGUMENT, "freed already");
    assert_int_equal(value, 7);
}

static void a_range_must_stay_in_its_block(void **state)
{
    (void)state;
    const int device = test_device();
    char *const block = device_alloc(device, 100), host[200] = {0};
    assert_ok(ferry_memcpy(block + 50, device, host, FERRY_HOST, 50, FERRY_NOW));
    assert_fails(ferry_memcpy(block + 50, device, host, FERRY_HOST, 51, FERRY_NOW),
                 FERRY_ERR_ARGUMENT, "dst runs 1 bytes past the end");
    ferry_view backwards = bytes_view(block + 9, device, 11);
    backwards.stride[0] = -1;
    assert_fails(ferry_fill(&backwards, host, FERRY_NOW), FERRY_ERR_ARGUMENT, "1 bytes below");
    assert_ok(ferry_free(block));
}

static void memory_is_refused_on_the_wrong_side(void **state)
{
    (void)state;
    require_own_memory();
    const int device = test_device(), other = second_test_device();
    char host[8] = {0};
    void *const block = device_alloc(device, 8), *pinned, *unified;
    assert_ok(ferry_alloc(device, FERRY_MEM_PINNED, 8, &pinned));
    assert_ok(ferry_alloc(device, FERRY_MEM_UNIFIED, 8, &unified));
    const struct {
        void *data;
        int device;
        const char *words;
    } wrong[] = {{block, FERRY_HOST, "device memory of device 0"},
                 {block, other, "device memory of device 0"},
                 {pinned, device, "pinned host memory"},
                 {unified, other, "unified memory of device 0"}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_fails(ferry_memcpy(wrong[i].data, wrong[i].device, host, FERRY_HOST, 8, FERRY_NOW),
                     FERRY_ERR_DEVICE, wrong[i].words);
    assert_ok(ferry_free(block));
    assert_ok(ferry_free(pinned));
    assert_ok(ferry_free(unified));
}

static void free_waits_for_a_queued_copy(void **state)
{
    (void)state;
    enum { COUNT = 25600, PITCH = 9 };
    static float pitched[COUNT * PITCH], expected[COUNT];
    const int device = test_device();
    for (size_t i = 0; i < COUNT; i++)
        pitched[i * PITCH] = expected[i] = (float)i;
    for (unsigned kind = FERRY_STREAM_TASKS; kind <= FERRY_STREAM_SHARED; kind++) {
        ferry_stream *const stream = new_stream(device, kind);
        void *const src = device_clone(device, pitched, sizeof pitched);
        void *const dst = device_alloc(device, sizeof expected);
        ferry_view from, to;
        assert_ok(ferry_view_init(&from, src, device, FERRY_F32, 1, &(int64_t){COUNT},
                                  &(int64_t){PITCH * sizeof(float)}));
        assert_ok(ferry_view_like(&to, &from, dst, device));
        keep_busy(stream);
        assert_ok(ferry_copy(&to, &from, stream));
        assert_ok(ferry_free(src));
        assert_device_equal(device, dst, expected, sizeof expected);
        assert_ok(ferry_stream_destroy(stream));
        assert_ok(ferry_free(dst));
    }
}

static void each_allocation_can_fail(void **state)
{
    (void)state;
    require_strict();
    /* More blocks than there are spare records. */
    static void *blocks[3000];
    int failures = 0;
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        const enum strict_fault fault = i % 2 ? STRICT_HOST_ALLOC : STRICT_DEVICE_ALLOC;
        const int kind = FERRY_MEM_DEVICE + (int)(i % 3);
        for (int n = 1;; n++, failures++) {
            strict_fail(fault, n);
            const ferry_status status = ferry_alloc(0, kind, 10, &blocks[i]);
            assert_int_equal(status, strict_failed(fault) ? FERRY_ERR_MEMORY : FERRY_OK);
            if (status == FERRY_OK)
                break;
            assert_null(blocks[i]);
        }
        strict_fail(fault, 0);
    }
    assert_true(failures > 2000);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        assert_ok(ferry_free(blocks[i]));
    assert_nothing_is_held();
}

/* Allocates and frees at random, and counts wrong answers about its own live blocks. */
static void *churn(void *seed)
{
    enum { SLOTS = 200 };
    struct rng rng = rng_seeded((uintptr_t)seed);
    char *blocks[SLOTS] = {0};
    int64_t sizes[SLOTS], value;
    uintptr_t wrong = 0;
    for (int step = 0; step < 20000; step++) {
        const int64_t i = rng_between(&rng, 0, SLOTS - 1);
        if (!blocks[i]) {
            sizes[i] = rng_between(&rng, 1, 3000);
            wrong += ferry_alloc(FERRY_HOST, FERRY_MEM_DEVICE, (size_t)sizes[i],
                                 (void **)&blocks[i]) != FERRY_OK;
        } else if (rng_between(&rng, 0, 3) == 0) {
            wrong += ferry_free(blocks[i]) != FERRY_OK;
            blocks[i] = NULL;
        } else {
            const int64_t offset = rng_between(&rng, 0, sizes[i] - 1);
            wrong += ferry_pointer_get(blocks[i] + offset, FERRY_POINTER_OFFSET, &value) ||
                     value != offset;
            wrong += ferry_pointer_get(&value, FERRY_POINTER_OFFSET, &value) == FERRY_OK;
        }
    }
    for (int i = 0; i < SLOTS; i++)
        wrong += ferry_free(blocks[i]) != FERRY_OK;
    return (void *)wrong;
}

static void lookups_are_right_while_other_threads_allocate(void **state)
{
    (void)state;
    pthread_t threads[4];
    void *wrong[COUNT_OF(threads)];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, (void *)i), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], &wrong[i]);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_null(wrong[i]);
    assert_nothing_is_held();
}

static void the_report_lists_live_blocks_with_labels_as_text(void **state)
{
    (void)state;
    void *block;
    assert_ok(ferry_alloc(FERRY_HOST, FERRY_MEM_PINNED, 24, &block));
    char label[] = "psi %s\n\"\\\x1b[2J ψ", expected[200];
    assert_ok(ferry_pointer_set_label(block, "replaced"));
    assert_ok(ferry_pointer_set_label((char *)block + 3, label));
    label[0] = '?';
    assert_fails(ferry_pointer_set_label(block, NULL), FERRY_ERR_ARGUMENT, "label");
    snprintf(expected, sizeof expected, "pinned memory: 24 bytes at %p for the host %s\n", block,
             "\"psi %s\\x0a\\\"\\\\\\x1b[2J ψ\"");
    assert_string_equal(memory_report(), expected);

    for (size_t capacity = 0; capacity <= strlen(expected) + 1; capacity++) {
        char *const text = capacity ? test_malloc(capacity) : NULL;
        size_t length = 0;
        assert_ok(ferry_memory_report(text, capacity, &length));
        assert_int_equal(length, strlen(expected));
        if (text) {
            assert_int_equal(strlen(text), capacity - 1);
            assert_memory_equal(text, expected, capacity - 1);
            test_free(text);
        }
    }
    assert_fails(ferry_memory_report(NULL, 1, NULL), FERRY_ERR_ARGUMENT, "text");
    assert_ok(ferry_free(block));
    assert_string_equal(memory_report(), "");
}

static void a_reset_frees_its_own_device_only(void **state)
{
    (void)state;
    require_own_memory();
    const int device = test_device(), other = second_test_device();
    void *const kept = device_clone(other, "kept", 5), *blocks[5];
    static char mapped[100];
    for (int kind = FERRY_MEM_DEVICE; kind <= FERRY_MEM_UNIFIED; kind++)
        assert_ok(ferry_alloc(device, kind, 100, &blocks[kind - 1]));
    assert_ok(ferry_pool_alloc(device, FERRY_MEM_DEVICE, 100, &blocks[3], FERRY_NOW));
    assert_ok(ferry_pool_alloc(device, FERRY_MEM_PINNED, 100, &blocks[4], FERRY_NOW));
    assert_ok(ferry_pool_free(blocks[4], FERRY_NOW));
    assert_ok(ferry_map(device, mapped, sizeof mapped, FERRY_NO_COPY));
    assert_ok(ferry_map(device, mapped, sizeof mapped, FERRY_NO_COPY));

    assert_ok(ferry_device_reset(device));
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        assert_fails(ferry_free(blocks[i]), FERRY_ERR_ARGUMENT, "no live block");
    assert_fails(ferry_unmap(device, mapped, 1, FERRY_NO_COPY), FERRY_ERR_NOT_MAPPED, "host");
    assert_int_equal(GET(ferry_pool_get, device, FERRY_MEM_DEVICE, FERRY_POOL_IN_USE), 0);
    assert_int_equal(GET(ferry_pool_get, device, FERRY_MEM_PINNED, FERRY_POOL_CACHED), 0);
    assert_device_equal(other, kept, "kept", 5);
    assert_ok(ferry_free(kept));
    assert_nothing_is_held();
}

/* Short host calls remember the arrays that they have checked. */
static void a_short_call_is_checked_again_after_a_good_one(void **state)
{
    (void)state;
    float x[64] = {0}, *y;
    for (int64_t n = 32; n >= 24; n -= 8) {
        assert_ok(ferry_alloc(FERRY_HOST, FERRY_MEM_DEVICE, (size_t)n * sizeof *y, (void **)&y));
        assert_ok(FERRY_FILL(y, FERRY_HOST, n, 0, FERRY_NOW));
        for (int i = 0; i < 3; i++) {
            assert_fails(ferry_saxpy(FERRY_HOST, n + 1, 2, x, 1, y, 1, FERRY_NOW),
                         FERRY_ERR_ARGUMENT, "past the end");
            assert_ok(ferry_saxpy(FERRY_HOST, n, 2, x, 1, y, 1, FERRY_NOW));
        }
        assert_ok(ferry_free(y));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_call_is_checked_again_after_a_good_one),
        cmocka_unit_test(every_kind_is_aligned_usable_and_described),
        cmocka_unit_test(unified_memory_needs_no_transfer),
        cmocka_unit_test(bad_requests_give_null_and_a_reason),
        cmocka_unit_test(only_the_start_of_a_live_block_can_be_freed),
        cmocka_unit_test(a_range_must_stay_in_its_block),
        cmocka_unit_test(memory_is_refused_on_the_wrong_side),
        cmocka_unit_test(each_allocation_can_fail),
        cmocka_unit_test(free_waits_for_a_queued_copy),
        cmocka_unit_test(lookups_are_right_while_other_threads_allocate),
        cmocka_unit_test(the_report_lists_live_blocks_with_labels_as_text),
        cmocka_unit_test(a_reset_frees_its_own_device_only),
    };
    return RUN_TESTS(tests);
}
