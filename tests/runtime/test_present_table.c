/* Entries of OpenMP's table that Ferry could overlook: those inside a block that is being freed,
   and those of an image that the device has yet to load. */
#include "memory/helpers.h"
#include "support/child.h"

#include <dlfcn.h>
#include <stdio.h>

enum { BYTES = 64 << 10, INSIDE = 5000, SECTION = 300 };

static char *new_block(int kind)
{
    void *block;
    assert_ok(ferry_alloc(0, kind, BYTES, &block));
    return block;
}

static void enter_section(const char *block)
{
    (void)block;
#pragma omp target enter data map(alloc : block[INSIDE : SECTION]) device(0)
}

static void exit_section(const char *block)
{
    (void)block;
#pragma omp target exit data map(delete : block[INSIDE : SECTION]) device(0)
}

static void a_mapped_block_is_not_freed(void **state)
{
    (void)state;
    require_own_memory();
    for (int kind = FERRY_MEM_PINNED; kind <= FERRY_MEM_UNIFIED; kind++) {
        char *const block = new_block(kind);
        for (int device = 0; device < 2; device++) {
            assert_ok(ferry_map(device, block + INSIDE, 1, FERRY_TO_DEVICE));
            assert_fails(ferry_free(block), FERRY_ERR_BUSY, device ? "on device 1" : "on device 0");
            assert_ok(ferry_unmap(device, block + INSIDE, 1, FERRY_TO_HOST));
        }
        enter_section(block);
        assert_fails(ferry_free(block), FERRY_ERR_BUSY, "unmap it first");
        exit_section(block);
        assert_ok(ferry_free(block));
    }
    assert_nothing_is_held();
}

static void a_mapped_block_does_not_go_back_to_its_pool(void **state)
{
    (void)state;
    require_own_memory();
    void *block;
    assert_ok(ferry_pool_alloc(0, FERRY_MEM_PINNED, BYTES, &block, FERRY_NOW));
    assert_ok(ferry_map(0, block, BYTES, FERRY_TO_DEVICE));
    assert_fails(ferry_pool_free(block, FERRY_NOW), FERRY_ERR_BUSY, "unmap it first");
    assert_ok(ferry_unmap(0, block, BYTES, FERRY_TO_HOST));
    assert_ok(ferry_pool_free(block, FERRY_NOW));
    assert_nothing_is_held();
}

/* A pool has no time to look for the user's own mappings. The block stays allocated. */
static void a_trim_survives_the_users_mapping(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    static void *block;
    assert_ok(ferry_pool_alloc(0, FERRY_MEM_PINNED, BYTES, &block, FERRY_NOW));
    enter_section(block);
    assert_ok(ferry_pool_free(block, FERRY_NOW));
    assert_ok(ferry_pool_trim(0, FERRY_MEM_PINNED, 0));
    assert_int_equal(GET(ferry_pool_get, 0, FERRY_MEM_PINNED, FERRY_POOL_CACHED), 0);
    exit_section(block);
}

static void a_reset_waits_for_the_mappings_that_it_would_not_end(void **state)
{
    (void)state;
    require_own_memory();
    char *const block = new_block(FERRY_MEM_PINNED);
    assert_ok(ferry_map(0, block, INSIDE, FERRY_NO_COPY));
    assert_ok(ferry_map(1, block, BYTES, FERRY_NO_COPY));
    assert_fails(ferry_device_reset(0), FERRY_ERR_BUSY, "on device 1");
    assert_ok(ferry_unmap(1, block, BYTES, FERRY_NO_COPY));
    enter_section(block);
    assert_fails(ferry_device_reset(0), FERRY_ERR_BUSY, "on device 0");
    exit_section(block);
    assert_ok(ferry_device_reset(0));
    assert_nothing_is_held();
}

static int *table;
static int (*exchange)(int device, int value);
enum { LAST = 63, TABLE_BYTES = 64 * sizeof(int) };

static void open_late_library(void)
{
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/tests/runtime/.libs/late_library.so",
                   getenv("top_builddir"));
    void *const library = dlopen(path, RTLD_NOW);
    if (!library)
        fail_msg("%s", dlerror());
    table = dlsym(library, "late_table");
    exchange = (int (*)(int, int))dlsym(library, "late_exchange");
    table[LAST] = 7;
}

static void require_declared_copies(void)
{
    if (!FERRY_LIBOMP)
        skip_because("GCC's CPU devices have no copy of a declared variable");
}

/* A device loads the image once, so each call is the first on its own device. */
static void each_query_finds_a_late_image(void **state)
{
    (void)state;
    require_own_memory();
    require_declared_copies();
    CONTINUE_IN_CHILD(NULL);
    open_late_library();
    int mapped = 0, *copy;
    assert_ok(ferry_is_mapped(0, table, TABLE_BYTES, &mapped));
    assert_true(mapped);

    assert_ok(ferry_mapped_address(1, &table[LAST], (void **)&copy));
    upload(1, copy, &table[LAST], sizeof *copy);
    assert_int_equal(exchange(1, 0), 7);

    ferry_view view;
    assert_ok(ferry_mapped_view(&view, 2, FERRY_ARRAY(table, FERRY_HOST, LAST + 1)));
    assert_ok(ferry_fill(&view, &(int){8}, FERRY_NOW));
    assert_int_equal(exchange(2, 0), 8);

    assert_ok(ferry_unmap(3, table, TABLE_BYTES, FERRY_TO_HOST));
    assert_int_equal(table[LAST], 0);
}

static void each_upload_finds_a_late_image_on_a_used_device(void **state)
{
    (void)state;
    require_declared_copies();
    CONTINUE_IN_CHILD(NULL);
    static int earlier[4];
    for (int device = 0; device < 4; device++) {
        assert_ok(ferry_map(device, earlier, sizeof earlier, FERRY_TO_DEVICE));
        assert_ok(ferry_device_reset(device));
    }
    open_late_library();
    ferry_stream *const stream = new_stream(3, FERRY_STREAM_TASKS);
    assert_ok(ferry_map(0, table, TABLE_BYTES, FERRY_TO_DEVICE));
    assert_ok(ferry_update(1, table, TABLE_BYTES, FERRY_TO_DEVICE, FERRY_NOW));
    assert_ok(
        ferry_update_view(2, FERRY_ARRAY(table, FERRY_HOST, LAST + 1), FERRY_TO_DEVICE, FERRY_NOW));
    assert_ok(ferry_update(3, table, TABLE_BYTES, FERRY_TO_DEVICE, stream));
    assert_ok(ferry_stream_destroy(stream));

    /* The copy is the image's, and outlives a reset. */
    for (int device = 0; device < 4; device++) {
        assert_ok(ferry_device_reset(device));
        assert_int_equal(exchange(device, 10 + device), 7);
        assert_ok(ferry_update(device, table, TABLE_BYTES, FERRY_TO_HOST, FERRY_NOW));
        assert_int_equal(table[LAST], 10 + device);
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    child_program = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mapped_block_is_not_freed),
        cmocka_unit_test(a_mapped_block_does_not_go_back_to_its_pool),
        cmocka_unit_test(a_trim_survives_the_users_mapping),
        cmocka_unit_test(a_reset_waits_for_the_mappings_that_it_would_not_end),
        cmocka_unit_test(each_query_finds_a_late_image),
        cmocka_unit_test(each_upload_finds_a_late_image_on_a_used_device),
    };
    return RUN_TESTS(tests);
}
