/* What operations cost in launches, transfers and staging memory, as the strict device sees it. */
#include "support/child.h"
#include "support/support.h"

#include <stdlib.h>

enum { MIB = 1 << 20 };

static int strict_device(void)
{
    require_strict();
    return test_device();
}

/* Only costs are looked at, so nothing need be written to it. */
static ferry_view new_cube(int device, int64_t n)
{
    strict_allow(FINDING_UNWRITTEN);
    ferry_view cube;
    assert_ok(ferry_view_init(&cube, device_alloc(device, (size_t)(n * n * n) * sizeof(double)),
                              device, FERRY_F64, 3, (int64_t[]){n, n, n}, NULL));
    return cube;
}

static void a_strided_face_crosses_in_at_most_4_transfers(void **state)
{
    (void)state;
    enum { N = 256 };
    static double sent[N * N], received[N * N];
    for (int i = 0; i < N * N; i++)
        sent[i] = i;
    const ferry_view cube = new_cube(strict_device(), N);
    ferry_view face;
    assert_ok(ferry_view_index(&face, &cube, 0, 0));

    for (int up = 1; up >= 0; up--) {
        const ferry_view *const host = FERRY_ARRAY(up ? sent : received, FERRY_HOST, N, N);
        strict_reset();
        assert_ok(ferry_copy(up ? &face : host, up ? host : &face, FERRY_NOW));
        assert_in_range(strict_count(STRICT_TRANSFERS), 1, 4);
        assert_int_equal(strict_count(STRICT_TRANSFER_BYTES), sizeof sent);
    }
    assert_memory_equal(received, sent, sizeof sent);
    assert_ok(ferry_free(cube.data));
}

/* The faces, edges and corners of a cube, and their places one after another in a buffer. */
static void halo_blocks(const ferry_view *cube, double *buffer, int device, ferry_view *blocks,
                        ferry_view *packed)
{
    const int64_t n = cube->extent[0], starts[] = {0, 2, n - 2}, counts[] = {2, n - 4, 2};
    for (int i = 0; i < 26; i++) {
        const int k = i + (i >= 13), x = k % 3, y = k / 3 % 3, z = k / 9;
        assert_ok(ferry_view_box(&blocks[i], cube, (int64_t[]){starts[x], starts[y], starts[z]},
                                 (int64_t[]){counts[x], counts[y], counts[z]}));
        assert_ok(ferry_view_like(&packed[i], &blocks[i], buffer, device));
        buffer += counts[x] * counts[y] * counts[z];
    }
}

static void a_batch_of_26_halo_blocks_is_one_launch(void **state)
{
    (void)state;
    const int device = strict_device();
    const ferry_view cube = new_cube(device, 64);
    for (int i = 0; i < 2; i++) {
        const ferry_view buffer = new_cube(i ? FERRY_HOST : device, 64);
        ferry_view blocks[26], packed[26];
        halo_blocks(&cube, buffer.data, buffer.device, blocks, packed);
        ferry_plan *unpack;
        assert_ok(ferry_plan_create(26, blocks, packed, 0, &unpack));

        strict_reset();
        assert_ok(ferry_copy_batch(26, packed, blocks, FERRY_NOW));
        assert_int_equal(strict_count(STRICT_LAUNCHES), 1);
        assert_in_range(strict_count(STRICT_TRANSFERS), 0, 4);
        strict_reset();
        assert_ok(ferry_plan_run(unpack, FERRY_NOW));
        assert_int_equal(strict_count(STRICT_LAUNCHES), 1);
        assert_in_range(strict_count(STRICT_TRANSFERS), 0, 4);
        assert_ok(ferry_plan_destroy(unpack));
        assert_ok(ferry_free(buffer.data));
    }
    assert_ok(ferry_free(cube.data));
}

#define assert_cost(call, launches, transfers)                                                     \
    do {                                                                                           \
        strict_reset();                                                                            \
        assert_ok(call);                                                                           \
        assert_int_equal(strict_count(STRICT_LAUNCHES), launches);                                 \
        assert_int_equal(strict_count(STRICT_TRANSFERS), transfers);                               \
        assert_int_equal(strict_count(STRICT_DEVICE_ALLOCS), 0);                                   \
    } while (0)

static void a_small_call_is_one_launch_or_one_transfer(void **state)
{
    (void)state;
    const int device = strict_device();
    const ferry_view a = new_cube(device, 5), b = new_cube(device, 5);
    const ferry_view host = new_cube(FERRY_HOST, 5), other_host = new_cube(FERRY_HOST, 5);
    ferry_view turned;
    assert_ok(ferry_view_permute(&turned, &b, (int[]){2, 0, 1}));
    ferry_view *const complex = FERRY_ARRAY((double _Complex *)a.data, device, 7);

    assert_cost(ferry_fill(&b, &(double){1}, FERRY_NOW), 1, 0);
    assert_cost(ferry_copy(&a, &b, FERRY_NOW), 1, 0);
    assert_cost(ferry_copy(&a, &turned, FERRY_NOW), 1, 0);
    assert_cost(ferry_conj(complex, complex, FERRY_NOW), 1, 0);
    assert_cost(ferry_copy(&a, &a, FERRY_NOW), 0, 0);
    assert_cost(ferry_copy(&host, &a, FERRY_NOW), 0, 1);
    assert_cost(ferry_memcpy(a.data, device, host.data, FERRY_HOST, 8, FERRY_NOW), 0, 1);
    assert_cost(ferry_copy(&other_host, &host, FERRY_NOW), 0, 0);
    void *const blocks[] = {a.data, b.data, host.data, other_host.data};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        assert_ok(ferry_free(blocks[i]));
}

/* The first test, so that no staging buffer exists yet. */
static void staging_takes_at_most_64_mib_and_is_reused(void **state)
{
    (void)state;
    const int device = strict_device();
    const int64_t before = strict_count(STRICT_LIVE_BYTES), n = 224; /* 86 MiB */
    const ferry_view host = new_cube(FERRY_HOST, n);
    ferry_view there = new_cube(device, n);
    void *const block = there.data;
    const int64_t array_bytes = strict_count(STRICT_LIVE_BYTES) - before;
    assert_ok(ferry_view_slice(&there, &there, 0, n - 1, n - 1, -1));
    ferry_view here;
    assert_ok(ferry_view_slice(&here, &host, 0, 0, n - 1, 1));

    strict_reset();
    assert_ok(ferry_copy(&here, &there, FERRY_NOW));
    assert_in_range(strict_count(STRICT_TRANSFERS), 2, 200);
    /* Half is on the device, and its pinned twin on the host. */
    assert_in_range(strict_count(STRICT_PEAK_BYTES) - before - array_bytes, 1, 32 * MIB + 4096);
    const int64_t pinned_blocks = strict_count(STRICT_LIVE_HOST_BLOCKS);

    strict_reset();
    assert_ok(ferry_copy(&there, &here, FERRY_NOW));
    assert_int_equal(strict_count(STRICT_DEVICE_ALLOCS), 0);
    assert_int_equal(strict_count(STRICT_LIVE_HOST_BLOCKS), pinned_blocks);
    assert_ok(ferry_free(block));
    assert_ok(ferry_free(host.data));
}

static int64_t pooled_bytes(int device)
{
    int64_t total = 0;
    for (int kind = FERRY_MEM_DEVICE; kind <= FERRY_MEM_PINNED; kind++)
        for (int key = FERRY_POOL_IN_USE; key <= FERRY_POOL_CACHED; key++) {
            int64_t bytes;
            assert_ok(ferry_pool_get(device, kind, key, &bytes));
            total += bytes;
        }
    return total;
}

/* With the most lanes and a limit of 1 MiB, so that the arrays are many times the limit. */
static void staging_of_many_sizes_stays_within_its_limit(void **state)
{
    (void)state;
    const int device = strict_device();
    CONTINUE_IN_CHILD("FERRY_STAGING_BYTES=1M", "OMP_NUM_THREADS=12");
    const ferry_view host = new_cube(FERRY_HOST, 96), there = new_cube(device, 96);
    for (int64_t n = 2; n < 96; n += 1 + n / 8) {
        ferry_view to, from;
        assert_ok(ferry_view_box(&to, &there, (int64_t[]){0, 0, 0}, (int64_t[]){n, n, n}));
        assert_ok(ferry_view_box(&from, &host, (int64_t[]){1, 1, 1}, (int64_t[]){n, n, n}));
        assert_ok(ferry_copy(&to, &from, FERRY_NOW));
    }
    assert_in_range(pooled_bytes(device), MIB / 4, MIB);
    assert_ok(ferry_free(host.data));
    assert_ok(ferry_free(there.data));
}

static void long_contiguous_blocks_of_a_batch_cross_directly(void **state)
{
    (void)state;
    const int device = strict_device();
    const ferry_view host = new_cube(FERRY_HOST, 64), there = new_cube(device, 64);
    ferry_view to[4], from[4];
    for (int64_t i = 0; i < 4; i++) {
        assert_ok(ferry_view_slice(&to[i], &there, 2, 16 * i, 16, 1));
        assert_ok(ferry_view_slice(&from[i], &host, 2, 16 * i, 16, 1));
    }
    assert_cost(ferry_copy_batch(4, to, from, FERRY_NOW), 0, 4);
    assert_ok(ferry_free(host.data));
    assert_ok(ferry_free(there.data));
}

int main(int argc, char **argv)
{
    (void)argc;
    child_program = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(staging_takes_at_most_64_mib_and_is_reused),
        cmocka_unit_test(staging_of_many_sizes_stays_within_its_limit),
        cmocka_unit_test(long_contiguous_blocks_of_a_batch_cross_directly),
        cmocka_unit_test(a_strided_face_crosses_in_at_most_4_transfers),
        cmocka_unit_test(a_batch_of_26_halo_blocks_is_one_launch),
        cmocka_unit_test(a_small_call_is_one_launch_or_one_transfer),
    };
    return RUN_TESTS(tests);
}
