/* With this requirement a `map` clause makes no copy, and Ferry's mappings must work all the same.
 */
#include "memory/helpers.h"

#pragma omp requires unified_shared_memory

enum { N = 100 };

static void a_mapping_works_where_clauses_make_no_copy(void **state)
{
    (void)state;
    int numbers[N];
    int *a = numbers, *copy;
    a[7] = 7;
    assert_ok(ferry_map(0, a, sizeof numbers, FERRY_TO_DEVICE));
    assert_ok(ferry_mapped_address(0, a, (void **)&copy));
    assert_int_equal(copy != a, FERRY_RUNTIME_LLVM && !FERRY_UNIFIED_SHARED_MEMORY);
#pragma omp target device(0) map(alloc : a[0 : N])
    a[7] *= 2;
    assert_ok(FERRY_FILL(copy + 8, 0, 1, 8, FERRY_NOW));
    ferry_stream *const stream = new_stream(0, FERRY_STREAM_TASKS);
    assert_ok(ferry_update(0, a + 7, sizeof *a, FERRY_TO_HOST, stream));
    assert_ok(ferry_stream_destroy(stream));
    assert_int_equal(a[7], 14);
    assert_ok(ferry_unmap(0, a, sizeof numbers, FERRY_TO_HOST));
    assert_int_equal(a[8], 8);
    if (!FERRY_UNIFIED_SHARED_MEMORY)
        assert_fails(ferry_unmap(0, a, sizeof numbers, FERRY_NO_COPY), FERRY_ERR_NOT_MAPPED,
                     "host");
    assert_nothing_is_held();
}

static void a_library_with_the_requirement_takes_every_array_for_mapped(void **state)
{
    (void)state;
    if (!FERRY_UNIFIED_SHARED_MEMORY)
        skip_because("it needs --enable-unified-shared-memory");
    int *a;
    assert_ok(ferry_alloc(0, FERRY_MEM_PINNED, N * sizeof *a, (void **)&a));
    const int64_t transfers = GET(ferry_counter_get, 1, FERRY_COUNT_TRANSFERS);
    const int64_t allocations = GET(ferry_counter_get, 1, FERRY_COUNT_ALLOCATIONS);
    ferry_view view;
    assert_ok(ferry_mapped_view(&view, 1, FERRY_ARRAY(a, FERRY_HOST, N)));
    assert_ok(ferry_fill(&view, &(int){3}, FERRY_NOW));
    assert_int_equal(a[N - 1], 3);
    assert_ok(ferry_map(1, a, N * sizeof *a, FERRY_TO_DEVICE));
    assert_ok(ferry_update_view(1, FERRY_ARRAY(a, FERRY_HOST, N), FERRY_TO_HOST, FERRY_NOW));
    assert_int_equal(GET(ferry_counter_get, 1, FERRY_COUNT_TRANSFERS), transfers);
    assert_int_equal(GET(ferry_counter_get, 1, FERRY_COUNT_ALLOCATIONS), allocations);
    assert_ok(ferry_free(a));
    assert_nothing_is_held();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mapping_works_where_clauses_make_no_copy),
        cmocka_unit_test(a_library_with_the_requirement_takes_every_array_for_mapped),
    };
    return RUN_TESTS(tests);
}
