#include "memory/helpers.h"
#include "support/child.h"

#include <sys/syscall.h>
#include <unistd.h>

#if FERRY_OFFLOAD
#include <omp.h>
#endif

enum { N = 1000 };

static int numbers[N];

static int *count_up(void)
{
    for (int i = 0; i < N; i++)
        numbers[i] = i;
    return numbers;
}

static int offload_device(void)
{
    require_own_memory();
    if (test_device() == FERRY_HOST)
        skip_because("on the host an array is its own copy");
    return test_device();
}

static bool is_mapped(const int *host, size_t count)
{
    int mapped = -1;
    assert_ok(ferry_is_mapped(test_device(), host, count * sizeof *host, &mapped));
    return mapped;
}

/* The user's own loop, which finds its array in the present table. */
static void negate_on_device(int *a)
{
#if FERRY_OFFLOAD && defined(__clang__)
#pragma omp target teams distribute parallel for device(0) map(present, alloc : a[0 : N])
#elif FERRY_OFFLOAD /* GCC 12 has no `present` */
    assert_true(omp_target_is_present(a, 0));
#pragma omp target teams distribute parallel for device(0) map(alloc : a[0 : N])
#endif
    for (int i = 0; i < N; i++)
        a[i] = -a[i];
}

static void the_users_loop_finds_what_ferry_mapped(void **state)
{
    (void)state;
    require_own_memory();
    const int device = test_device();
    int *const a = count_up();
    assert_ok(ferry_map(device, a, sizeof numbers, FERRY_TO_DEVICE));
    assert_true(is_mapped(a, N) && is_mapped(a + 10, 5));
    negate_on_device(a);
    assert_int_equal(a[7], device == FERRY_HOST ? -7 : 7);
    void *copy;
    assert_ok(ferry_mapped_address(device, &a[9], &copy));
    assert_device_equal(device, copy, &(int){-9}, sizeof(int));
    assert_int_equal(GET(ferry_pointer_get, a, FERRY_POINTER_HOLDER), FERRY_HOST);
    assert_int_equal(GET(ferry_pointer_get, copy, FERRY_POINTER_HOLDER),
                     copy == &a[9] ? FERRY_HOST : device);
    assert_int_equal(GET(ferry_pointer_get, a, FERRY_POINTER_ANY_KIND), 0);
    assert_int_equal(GET(ferry_pointer_get, copy, FERRY_POINTER_ANY_KIND),
                     copy == &a[9] ? 0 : FERRY_MEM_DEVICE);
    assert_int_equal(GET(ferry_pointer_get, &a[9], FERRY_POINTER_MAPPED_ON),
                     copy == &a[9] ? FERRY_HOST : device);
    assert_int_equal(GET(ferry_pointer_get, &copy, FERRY_POINTER_MAPPED_ON), FERRY_HOST);
    assert_ok(ferry_unmap(device, a, sizeof numbers, FERRY_TO_HOST));
    for (int i = 0; i < N; i++)
        assert_int_equal(a[i], -i);
    assert_int_equal(is_mapped(a, 1), device == FERRY_HOST);
    assert_nothing_is_held();
}

static void updates_move_only_their_section(void **state)
{
    (void)state;
    const int device = offload_device();
    ferry_stream *const streams[] = {FERRY_NOW, new_stream(device, FERRY_STREAM_TASKS),
                                     new_stream(device, FERRY_STREAM_SHARED)};
    strict_delay(300);
    for (size_t s = 0; s < COUNT_OF(streams); s++) {
        int *const a = count_up();
        assert_ok(ferry_map(device, a, sizeof numbers, FERRY_TO_DEVICE));
        ferry_view all, odd_backwards, copy;
        assert_ok(ferry_view_init(&all, a, FERRY_HOST, FERRY_I32, 1, &(int64_t){N}, NULL));
        assert_ok(ferry_view_slice(&odd_backwards, &all, 0, N - 1, N / 2, -2));
        assert_ok(ferry_mapped_view(&copy, device, &odd_backwards));
        assert_ok(ferry_fill(&copy, &(int){-1}, streams[s]));
        a[1] = a[2] = a[3] = 77;
        assert_ok(ferry_update(device, &a[1], 2 * sizeof *a, FERRY_TO_DEVICE, streams[s]));
        assert_ok(ferry_stream_sync(streams[s]));
        a[1] = a[2] = a[4] = 88;
        assert_ok(ferry_update_view(device, &odd_backwards, FERRY_TO_HOST, streams[s]));
        assert_ok(ferry_stream_sync(streams[s]));
        assert_memory_equal(a, ((int[]){0, 77, 88, -1, 88, -1, 6}), 7 * sizeof *a);

        a[5] = a[6] = 99;
        assert_ok(ferry_update_view(device, &odd_backwards, FERRY_TO_DEVICE, streams[s]));
        assert_ok(ferry_unmap(device, a, sizeof numbers, FERRY_TO_HOST));
        assert_memory_equal(a, ((int[]){0, 77, 77, -1, 4, 99, 6}), 7 * sizeof *a);
        assert_ok(ferry_stream_destroy(streams[s]));
    }
    assert_nothing_is_held();
}

static void unmap_waits_for_queued_work_in_every_build(void **state)
{
    (void)state;
    const int device = test_device();
    ferry_stream *const stream = new_stream(device, FERRY_STREAM_SHARED);
    assert_ok(ferry_map(device, count_up(), sizeof numbers, FERRY_NO_COPY));
    void *copy;
    assert_ok(ferry_mapped_address(device, numbers, &copy));
    keep_busy(stream);
    fill_bytes(copy, device, sizeof numbers, 6, stream);
    assert_ok(ferry_unmap(device, numbers, sizeof numbers, FERRY_TO_HOST));
    assert_all_bytes(numbers, sizeof numbers, 6);
    assert_ok(ferry_stream_destroy(stream));
}

static void mappings_nest(void **state)
{
    (void)state;
    const int device = offload_device();
    int *const a = count_up();
    assert_ok(ferry_map(device, a, sizeof numbers, FERRY_TO_DEVICE));
    a[5] = a[6] = -1;
    assert_ok(ferry_map(device, &a[5], sizeof *a, FERRY_TO_DEVICE));
    assert_non_null(strstr(memory_report(), "mapped array: 4000 bytes"));
    void *copy;
    assert_ok(ferry_mapped_address(device, a, &copy));
    assert_fails(ferry_free(copy), FERRY_ERR_ARGUMENT, "mapped array");
    /* The user's own references come and go without ending it. */
#pragma omp target enter data map(to : a[0 : N]) device(device)
#if FERRY_RUNTIME_LLVM
#pragma omp target exit data map(delete : a[0 : N]) device(device)
#else
#pragma omp target exit data map(release : a[0 : N]) device(device)
#endif
    assert_ok(ferry_unmap(device, a, sizeof numbers, FERRY_NO_COPY));
    assert_true(is_mapped(a, N));
    assert_ok(ferry_unmap(device, &a[5], 2 * sizeof *a, FERRY_TO_HOST));
    assert_true(a[5] == -1 && a[6] == 6);
    assert_false(is_mapped(a, 1));
    assert_nothing_is_held();
}

static void the_last_unmap_ends_a_mapping_whatever_the_user_added(void **state)
{
    (void)state;
    const int device = offload_device();
    assert_ok(ferry_map(device, numbers, sizeof numbers, FERRY_NO_COPY));
#pragma omp target enter data map(alloc : numbers) device(device)
    assert_ok(ferry_unmap(device, numbers, sizeof numbers, FERRY_NO_COPY));
    assert_false(is_mapped(numbers, 1));
    assert_nothing_is_held();
}

static void *map_and_let_the_user_delete(int device)
{
    void *copy;
    assert_ok(ferry_map(device, numbers, sizeof numbers, FERRY_NO_COPY));
    assert_ok(ferry_mapped_address(device, numbers, &copy));
#pragma omp target exit data map(delete : numbers) device(device)
    return copy;
}

static void a_mapping_that_the_user_ended_leaves_no_trace(void **state)
{
    (void)state;
    const int device = offload_device();
    if (FERRY_RUNTIME_LLVM)
        skip_because("with this runtime no clause can end it");
    map_and_let_the_user_delete(device);
    assert_fails(ferry_unmap(device, numbers, sizeof numbers, FERRY_TO_HOST), FERRY_ERR_NOT_MAPPED,
                 "not mapped");
    map_and_let_the_user_delete(device);
    assert_nothing_is_held();

    /* The copy's addresses may be anything now, such as the host's or a block's. */
    const ferry_view reused = bytes_view(map_and_let_the_user_delete(device), FERRY_HOST, 8);
    char text[200];
    assert_ok(ferry_copy_explain(&reused, &reused, text, sizeof text));
    map_and_let_the_user_delete(device);
    void *blocks[8];
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = device_alloc(device, sizeof numbers - 48);
    assert_false(is_mapped(numbers, 1));
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        assert_ok(ferry_free(blocks[i]));
    assert_nothing_is_held();
}

static void a_copy_is_checked_and_guarded_as_a_block_is(void **state)
{
    (void)state;
    require_own_memory();
    require_strict();
    char *copy;
    assert_ok(ferry_map(0, numbers, sizeof numbers, FERRY_NO_COPY));
    assert_ok(ferry_mapped_address(0, numbers, (void **)&copy));
    assert_int_equal(strict_count(STRICT_LIVE_BLOCKS), 1);
    strict_allow(FINDING_UNWRITTEN);
    assert_device_equal(0, copy, &(uint32_t){STRICT_POISON}, sizeof(uint32_t));
    assert_fails(ferry_memcpy(numbers, FERRY_HOST, copy + 1, 0, sizeof numbers, FERRY_NOW),
                 FERRY_ERR_ARGUMENT, "past the end");
    assert_fails(ferry_memcpy(numbers, FERRY_HOST, copy, FERRY_HOST, 1, FERRY_NOW),
                 FERRY_ERR_DEVICE, "device 0");

    /* The system cannot read it either, and says so where a load would crash. */
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(syscall(SYS_write, ends[1], copy, 1), -1);
    assert_int_equal(close(ends[0]) | close(ends[1]), 0);
    assert_ok(ferry_unmap(0, numbers, sizeof numbers, FERRY_NO_COPY));
    assert_nothing_is_held();
}

static void a_map_takes_the_room_of_cached_blocks(void **state)
{
    (void)state;
    require_own_memory();
    require_strict();
    strict_cap(sizeof numbers + 200);
    void *block;
    assert_ok(ferry_pool_alloc(0, FERRY_MEM_DEVICE, 1000, &block, FERRY_NOW));
    assert_fails(ferry_map(0, numbers, sizeof numbers, FERRY_NO_COPY), FERRY_ERR_MEMORY,
                 "device 0");
    assert_ok(ferry_pool_free(block, FERRY_NOW));
    assert_ok(ferry_map(0, numbers, sizeof numbers, FERRY_NO_COPY));
    assert_ok(ferry_device_reset(0));
    assert_false(is_mapped(numbers, 1));
    assert_nothing_is_held();
}

/* The construct would abort if another thread took the room that was found for it. */
static void threads_that_compete_for_the_last_room_get_a_status(void **state)
{
    (void)state;
    require_own_memory();
    require_strict();
    strict_cap(sizeof numbers + 200);
    atomic_int surprises = 0;
#pragma omp parallel num_threads(3)
    for (int round = 0; round < 2000; round++) {
        int own[N];
        void *block = NULL;
        const bool maps = round % 3 == 0;
        ferry_status status = maps ? ferry_map(0, own, sizeof own, FERRY_NO_COPY)
                                   : ferry_alloc(0, FERRY_MEM_DEVICE, 1000, &block);
        if (status == FERRY_OK)
            status = maps ? ferry_unmap(0, own, sizeof own, FERRY_NO_COPY) : ferry_free(block);
        surprises += status != FERRY_OK && status != FERRY_ERR_MEMORY;
    }
    assert_int_equal(surprises, 0);
    assert_nothing_is_held();
}

double table[64];
#pragma omp declare target(table)

#if FERRY_GOMP_DEVICE
/* As the descriptor of a module's allocatable array is. */
struct {
    int64_t count;
    double *data;
} descriptor;
double linked[8];
#pragma omp declare target(descriptor)
#pragma omp declare target link(linked)
#endif

static void an_array_that_a_routine_would_miss_is_refused(void **state)
{
    (void)state;
#if FERRY_GOMP_DEVICE
    const int device = offload_device();
    double array[8] = {0};
    descriptor.data = array;
    assert_fails(ferry_map(device, array, sizeof array, FERRY_TO_DEVICE), FERRY_ERR_UNSUPPORTED,
                 "allocated to");
    assert_fails(ferry_map(device, linked, sizeof linked, FERRY_TO_DEVICE), FERRY_ERR_UNSUPPORTED,
                 "declare target");
    descriptor.data = NULL;
    assert_ok(ferry_map(device, array, sizeof array, FERRY_TO_DEVICE));
    assert_ok(ferry_unmap(device, array, sizeof array, FERRY_NO_COPY));
#else
    skip_because("only GCC's CPU devices run the host's routines");
#endif
}

static void a_blocks_mappings_can_be_ended_and_go_with_its_pool(void **state)
{
    (void)state;
    require_own_memory();
    const int device = offload_device();
    enum { BYTES = 4096 * sizeof(int) };
    for (int by_call = 0; by_call < 2; by_call++) {
        int *block;
        assert_ok(ferry_pool_alloc(device, FERRY_MEM_PINNED, BYTES, (void **)&block, FERRY_NOW));
        for (int references = 0; references < 2; references++) {
#pragma omp target enter data map(alloc : block[512 : 512]) device(device)
        }
        if (by_call) {
            assert_ok(ferry_map(device, block + 2001, sizeof(int), FERRY_NO_COPY));
            assert_fails(ferry_free(block), FERRY_ERR_BUSY, "unmap it first");
            assert_fails(ferry_unmap_block(block + 1), FERRY_ERR_ARGUMENT, "not its start");
            assert_ok(ferry_unmap_block(block));
            assert_false(is_mapped(block + 512, 1) || is_mapped(block + 2001, 1));
        }
        assert_ok(ferry_pool_free(block, FERRY_NOW));
        assert_ok(ferry_pool_trim(device, FERRY_MEM_PINNED, 0));
        assert_false(is_mapped(block + 512, 1));
        assert_nothing_is_held();
    }
}

static void a_declared_array_is_found_before_the_first_launch(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    const int device = offload_device();
    if (FERRY_GOMP_DEVICE) {
        static double undeclared[64];
        assert_fails(ferry_map(device, table, sizeof table, FERRY_TO_DEVICE), FERRY_ERR_UNSUPPORTED,
                     "declare target");
        assert_fails(ferry_map(device, &table[63], sizeof *table, FERRY_NO_COPY),
                     FERRY_ERR_UNSUPPORTED, "declare target");
        assert_ok(ferry_map(device, undeclared, sizeof undeclared, FERRY_TO_DEVICE));
        assert_ok(ferry_unmap(device, undeclared, sizeof undeclared, FERRY_NO_COPY));
        assert_nothing_is_held();
        return;
    }
    double seen = -1;
    table[63] = 7;
    assert_ok(ferry_map(device, table, sizeof table, FERRY_TO_DEVICE));
#pragma omp target map(tofrom : seen) device(device)
    seen = table[63];
    assert_true(seen == 7);
    assert_ok(ferry_unmap(device, table, sizeof table, FERRY_NO_COPY));
}

static void ferry_works_on_what_the_user_mapped(void **state)
{
    (void)state;
    const int device = offload_device();
    int *const a = count_up();
#pragma omp target enter data map(to : a[0 : N]) device(device)
    assert_true(is_mapped(a, N));
    negate_on_device(a);
    assert_ok(ferry_update(device, &a[3], sizeof *a, FERRY_TO_HOST, FERRY_NOW));
    assert_true(a[3] == -3 && a[4] == 4);

    assert_ok(ferry_map(device, &a[10], 10 * sizeof *a, FERRY_NO_COPY));
#pragma omp target exit data map(release : a[0 : N]) device(device)
    assert_true(is_mapped(a, N));
    assert_ok(ferry_unmap(device, a, sizeof numbers, FERRY_TO_HOST));
    assert_int_equal(a[N - 1], 1 - N);
    assert_false(is_mapped(a, 1));
}

static void assert_whole_array_is_refused(int device)
{
    const ferry_view all = bytes_view(numbers, FERRY_HOST, sizeof numbers);
    ferry_view copy;
    assert_false(is_mapped(numbers, N));
    assert_fails(ferry_map(device, numbers, sizeof numbers, FERRY_TO_DEVICE), FERRY_ERR_NOT_MAPPED,
                 "partly");
    assert_fails(ferry_unmap(device, numbers, sizeof numbers, FERRY_TO_HOST), FERRY_ERR_NOT_MAPPED,
                 "host");
    assert_fails(ferry_update(device, numbers, sizeof numbers, FERRY_TO_HOST, FERRY_NOW),
                 FERRY_ERR_NOT_MAPPED, "host");
    assert_fails(ferry_mapped_view(&copy, device, &all), FERRY_ERR_NOT_MAPPED, "host");
}

static void a_partly_mapped_array_is_not_mapped(void **state)
{
    (void)state;
    const int device = offload_device();
    const int elements[] = {0, 1, 517, 998, 999};
    for (size_t i = 0; i < COUNT_OF(elements); i++) {
        int *const one = &count_up()[elements[i]];
        assert_ok(ferry_map(device, one, sizeof *one, FERRY_TO_DEVICE));
        assert_whole_array_is_refused(device);
        assert_ok(ferry_unmap(device, one, sizeof *one, FERRY_NO_COPY));

#pragma omp target enter data map(to : one[0 : 1]) device(device)
        assert_whole_array_is_refused(device);
        *one = -1;
        assert_ok(ferry_unmap(device, one, sizeof *one, FERRY_TO_HOST));
        assert_int_equal(*one, elements[i]);
        assert_false(is_mapped(numbers, 1) || is_mapped(one, 1));
    }
    assert_nothing_is_held();
}

static void two_mappings_are_not_one(void **state)
{
    (void)state;
    const int device = offload_device();
    const size_t half = sizeof numbers / 2;
    assert_ok(ferry_map(device, numbers, half, FERRY_NO_COPY));
    assert_ok(ferry_map(device, numbers + N / 2, half, FERRY_NO_COPY));
    assert_whole_array_is_refused(device);
    assert_ok(ferry_unmap(device, numbers, half, FERRY_NO_COPY));
    assert_ok(ferry_unmap(device, numbers + N / 2, half, FERRY_NO_COPY));
#if FERRY_OFFLOAD
    /* The user's two pieces lie as far apart on the device as on the host. */
    void *const block = device_alloc(device, sizeof numbers);
    assert_int_equal(omp_target_associate_ptr(numbers, block, half - 200, 0, device), 0);
    assert_int_equal(omp_target_associate_ptr(numbers + N / 2, block, half, half, device), 0);
    assert_whole_array_is_refused(device);
    assert_int_equal(omp_target_disassociate_ptr(numbers, device), 0);
    assert_int_equal(omp_target_disassociate_ptr(numbers + N / 2, device), 0);
    assert_ok(ferry_free(block));
#endif
}

static void strangers_are_errors(void **state)
{
    (void)state;
    const int device = offload_device();
    const ferry_view all = bytes_view(numbers, FERRY_HOST, sizeof numbers);
    void *copy;
    assert_fails(ferry_unmap(device, numbers, 8, FERRY_TO_HOST), FERRY_ERR_NOT_MAPPED,
                 "not mapped");
    assert_fails(ferry_update(device, numbers, 8, FERRY_TO_DEVICE, FERRY_NOW), FERRY_ERR_NOT_MAPPED,
                 "not mapped");
    assert_fails(ferry_update_view(device, &all, FERRY_TO_HOST, FERRY_NOW), FERRY_ERR_NOT_MAPPED,
                 "not mapped");
    assert_fails(ferry_mapped_address(device, numbers, &copy), FERRY_ERR_NOT_MAPPED, "not mapped");

    void *const block = device_alloc(device, 8);
    const ferry_view on_device = bytes_view(block, device, 8);
    assert_fails(ferry_map(device, block, 8, FERRY_TO_DEVICE), FERRY_ERR_DEVICE, "host");
    assert_fails(ferry_update_view(device, &on_device, FERRY_TO_HOST, FERRY_NOW), FERRY_ERR_DEVICE,
                 "host");
    assert_ok(ferry_free(block));

    assert_ok(ferry_map(device, numbers, 8, FERRY_NO_COPY));
    assert_fails(ferry_mapped_address(second_test_device(), numbers, &copy), FERRY_ERR_NOT_MAPPED,
                 "device 1");
    assert_ok(ferry_unmap(device, numbers, 8, FERRY_NO_COPY));
}

static void arguments_are_checked_and_empty_ranges_pass(void **state)
{
    (void)state;
    require_own_memory();
    const int device = test_device();
    const ferry_view empty = bytes_view(NULL, FERRY_HOST, 0);
    assert_ok(ferry_map(device, NULL, 0, FERRY_TO_DEVICE));
    assert_ok(ferry_update(device, NULL, 0, FERRY_TO_HOST, FERRY_NOW));
    assert_ok(ferry_update_view(device, &empty, FERRY_TO_HOST, FERRY_NOW));
    assert_ok(ferry_unmap(device, NULL, 0, FERRY_TO_HOST));
    assert_true(is_mapped(NULL, 0));

    assert_fails(ferry_map(99, numbers, 8, FERRY_NO_COPY), FERRY_ERR_DEVICE, "99");
    assert_fails(ferry_map(device, NULL, 8, FERRY_NO_COPY), FERRY_ERR_ARGUMENT, "host is null");
    assert_fails(ferry_map(device, numbers, SIZE_MAX, FERRY_NO_COPY), FERRY_ERR_ARGUMENT, "bytes");
    assert_fails(ferry_map(device, numbers, 8, FERRY_TO_HOST), FERRY_ERR_ARGUMENT, "direction");
    assert_fails(ferry_unmap(device, numbers, 8, FERRY_TO_DEVICE), FERRY_ERR_ARGUMENT, "direction");
    assert_fails(ferry_update(device, numbers, 8, 3, FERRY_NOW), FERRY_ERR_ARGUMENT, "direction");
    assert_fails(ferry_update_view(device, NULL, FERRY_TO_HOST, FERRY_NOW), FERRY_ERR_ARGUMENT,
                 "host");
    assert_fails(ferry_is_mapped(device, numbers, 8, NULL), FERRY_ERR_ARGUMENT, "mapped");
    assert_fails(ferry_mapped_address(device, numbers, NULL), FERRY_ERR_ARGUMENT, "out");
    assert_nothing_is_held();
}

static void a_failed_map_leaves_nothing_and_a_failed_unmap_keeps_the_data(void **state)
{
    (void)state;
    require_own_memory();
    require_strict();
    assert_nothing_is_held();
    int *const a = count_up();
    for (enum strict_fault fault = 0; fault < STRICT_FAULTS; fault++) {
        int n = 1;
        for (;; n++) {
            strict_fail(fault, n);
            const ferry_status status = ferry_map(0, a, sizeof numbers, FERRY_TO_DEVICE);
            if (!strict_failed(fault))
                break;
            assert_int_equal(status,
                             fault == STRICT_TRANSFER ? FERRY_ERR_RUNTIME : FERRY_ERR_MEMORY);
            assert_false(is_mapped(a, 1));
            assert_nothing_is_held();
        }
        assert_true(n > 1);
        strict_reset();
        strict_fail(STRICT_TRANSFER, 1);
        assert_fails(ferry_unmap(0, a, sizeof numbers, FERRY_TO_HOST), FERRY_ERR_RUNTIME,
                     "ferry_unmap");
        a[3] = 0;
        assert_ok(ferry_unmap(0, a, sizeof numbers, FERRY_TO_HOST));
        assert_int_equal(a[3], 3);
    }
    strict_cap(sizeof numbers - 1);
    assert_fails(ferry_map(0, a, sizeof numbers, FERRY_NO_COPY), FERRY_ERR_MEMORY, "out of memory");
}

int main(int argc, char **argv)
{
    (void)argc;
    child_program = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_users_loop_finds_what_ferry_mapped),
        cmocka_unit_test(updates_move_only_their_section),
        cmocka_unit_test(unmap_waits_for_queued_work_in_every_build),
        cmocka_unit_test(mappings_nest),
        cmocka_unit_test(the_last_unmap_ends_a_mapping_whatever_the_user_added),
        cmocka_unit_test(a_mapping_that_the_user_ended_leaves_no_trace),
        cmocka_unit_test(a_copy_is_checked_and_guarded_as_a_block_is),
        cmocka_unit_test(a_map_takes_the_room_of_cached_blocks),
        cmocka_unit_test(threads_that_compete_for_the_last_room_get_a_status),
        cmocka_unit_test(an_array_that_a_routine_would_miss_is_refused),
        cmocka_unit_test(a_blocks_mappings_can_be_ended_and_go_with_its_pool),
        cmocka_unit_test(a_declared_array_is_found_before_the_first_launch),
        cmocka_unit_test(ferry_works_on_what_the_user_mapped),
        cmocka_unit_test(a_partly_mapped_array_is_not_mapped),
        cmocka_unit_test(two_mappings_are_not_one),
        cmocka_unit_test(strangers_are_errors),
        cmocka_unit_test(arguments_are_checked_and_empty_ranges_pass),
        cmocka_unit_test(a_failed_map_leaves_nothing_and_a_failed_unmap_keeps_the_data),
    };
    return RUN_TESTS(tests);
}
