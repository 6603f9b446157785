/* How the kernels use a GPU's memory, as the emulator counts it. */
#include "gpu/emulator/probe.h"
#include "support/support.h"

#include <dlfcn.h>

enum { HALF = 1 << 28, N = 1 << 20, NEEDED_IN_FLIGHT = 32 << 10 };

static struct probe *probe;
static int device;
static char *x, *y;

/* Counts afresh, in a few of the GPU shape's teams or in all of the plain shape's. */
static bool watch(void)
{
    int64_t shape;
    device = test_device();
    assert_ok(ferry_device_get(device, FERRY_DEVICE_SHAPE, &shape));
    probe = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "emulator_probe");
    x = x ? x : device_alloc(device, 2 * (size_t)HALF);
    y = x + HALF;
    *probe = (struct probe){.sampling = shape != FERRY_SHAPE_PLAIN,
                            .sample = 12,
                            .first = (uintptr_t)x,
                            .bytes = 2 * (size_t)HALF};
    return probe->sampling;
}

/* Axis i of y is axis axes[i] of x. */
static ferry_status permute(int type, int rank, const int *axes, const int64_t *extent)
{
    ferry_view input, src, dst;
    assert_ok(ferry_view_init(&input, x, device, type, rank, extent, NULL));
    assert_ok(ferry_view_permute(&src, &input, axes));
    assert_ok(ferry_view_init(&dst, y, device, type, rank, src.extent, NULL));
    return ferry_copy(&dst, &src, FERRY_NOW);
}

/* Under GCC, a loop that is not spread over the lanes does one element in all 32 of them. */
#define FEEDS(call)                                                                                \
    do {                                                                                           \
        const bool tuned = watch();                                                                \
        assert_ok(call);                                                                           \
        assert_in_range(probe->loads.addresses + probe->stores.addresses,                          \
                        30 * (probe->loads.requests + probe->stores.requests) + 1, INT32_MAX);     \
        if (tuned && probe->loads.requests)                                                        \
            assert_in_range(probe->in_flight, NEEDED_IN_FLIGHT, INT32_MAX);                        \
    } while (0)

static void common_calls_use_all_lanes_and_keep_enough_in_flight(void **state)
{
    (void)state;
    float sum;
    (void)watch();
    float *const a = (float *)x, *const b = (float *)y;
    FEEDS(FERRY_FILL(b, device, N, 1.0F, FERRY_NOW));
    FEEDS(FERRY_COPY(a, device, b, device, N, FERRY_NOW));
    FEEDS(permute(FERRY_F32, 2, (int[]){1, 0}, (int64_t[]){1024, 1024}));
    FEEDS(ferry_saxpy(device, N, 2, a, 1, b, 1, FERRY_NOW));
    FEEDS(ferry_sdot(device, N, a, 1, b, 1, &sum, FERRY_HOST, FERRY_NOW));
    FEEDS(FERRY_EVAL(FERRY_NOW, "w = max(p, q*w)", FERRY_ARRAY(b, device, N),
                     FERRY_ARRAY(a, device, N), FERRY_ARRAY(a + N, device, N)));
}

/* A warp's run that starts anywhere touches one more sector: 4 of 5 are used, or 2 of 3. */
static void permutations_use_their_sectors_and_all_banks(void **state)
{
    (void)state;
    static const struct {
        int percent, type, rank, axes[FERRY_MAX_RANK];
        int64_t extent[FERRY_MAX_RANK];
    } cases[] = {
        // clang-format off
        {100, FERRY_F32, 2, {1, 0}, {7264, 7264}}, {100, FERRY_C32, 2, {1, 0}, {4096, 4096}},
        {100, FERRY_C64, 2, {1, 0}, {4096, 2048}}, {100, FERRY_I8, 2, {1, 0}, {8192, 8192}},
        {100, FERRY_I16, 2, {1, 0}, {8192, 8192}}, {100, FERRY_F32, 3, {0, 2, 1}, {368, 384, 384}},
        {100, FERRY_F32, 3, {2, 1, 0}, {384, 355, 384}},
        {100, FERRY_F32, 4, {1, 0, 3, 2}, {96, 96, 75, 75}},
        {100, FERRY_F32, 6, {0, 3, 2, 5, 4, 1}, {16, 10, 15, 103, 15, 15}},
        {100, FERRY_F32, 6, {5, 4, 3, 2, 1, 0}, {32, 5, 15, 15, 15, 112}},
        {75, FERRY_F32, 3, {1, 2, 0}, {18, 33, 155}}, {75, FERRY_C32, 3, {2, 0, 1}, {18, 33, 155}},
        {75, FERRY_C64, 3, {2, 1, 0}, {18, 33, 155}}, {75, FERRY_F32, 2, {1, 0}, {5001, 4999}},
        {75, FERRY_C32, 2, {1, 0}, {5001, 4999}},
        {75, FERRY_F32, 6, {5, 4, 3, 2, 1, 0}, {15, 15, 15, 15, 15, 15}},
        // clang-format on
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (!watch())
            skip_because("it is for the GPU shape");
        assert_ok(permute(cases[i].type, cases[i].rank, cases[i].axes, cases[i].extent));
        assert_in_range(100 * probe->loads.bytes / (32 * probe->loads.sectors), cases[i].percent,
                        100);
        assert_in_range(100 * probe->stores.bytes / (32 * probe->stores.sectors), cases[i].percent,
                        100);
        /* The tile has none, but its tables of addresses can have a few. */
        assert_in_range(probe->bank_conflicts, 0, probe->loads.requests / 100);
    }
}

/* The sampled teams do the last element, and touch few pages of the destination. */
static void moves_of_over_four_billion_elements_reach_their_last(void **state)
{
    (void)state;
    static const struct {
        int64_t extent[2], stride[2];
    } cases[] = {{{65280, 65536}, {3, 1}},
                 {{65792, 65536}, {3, 1}},
                 {{65792, 65536}, {1, 3}},
                 {{65792, 65536}, {2, 3}},
                 {{65792, 65536}, {0, 0}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (!watch())
            skip_because("it is for the GPU shape");
        const int64_t *const extent = cases[i].extent, *const stride = cases[i].stride;
        const char mark = (char)(1 + i);
        char *const huge = device_alloc(device, (size_t)(extent[0] * extent[1]));
        ferry_view src, dst;
        upload(device, x + (extent[0] - 1) * stride[0] + (extent[1] - 1) * stride[1], &mark, 1);
        assert_ok(ferry_view_init(&src, x, device, FERRY_I8, 2, extent, stride));
        assert_ok(ferry_view_init(&dst, huge, device, FERRY_I8, 2, extent, NULL));
        assert_ok(ferry_copy(&dst, &src, FERRY_NOW));
        assert_device_equal(device, huge + extent[0] * extent[1] - 1, &mark, 1);
        assert_ok(ferry_free(huge));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(common_calls_use_all_lanes_and_keep_enough_in_flight),
        cmocka_unit_test(permutations_use_their_sectors_and_all_banks),
        cmocka_unit_test(moves_of_over_four_billion_elements_reach_their_last),
    };
    return RUN_TESTS(tests);
}
