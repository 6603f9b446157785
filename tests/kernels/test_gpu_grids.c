/* Each GPU move kernel, alone and in a batch. grids.test runs this in several grids. */
#include "support/support.h"

#include <string.h>

enum { BYTES = 3 << 19, GUARD = 0xA5 };

/* Strides and offsets are in bytes, and the destination is dense. */
static const struct block {
    const char *kernel;
    int type;
    int64_t extent[2], src_stride[2], src_offset;
} blocks[] = {
    {"contiguous", FERRY_I8, {20011, 1}, {1, 0}, 3},
    {"contiguous", FERRY_F32, {4096, 1}, {4, 0}, 0},
    {"rows", FERRY_F32, {12, 700}, {4, 64}, 0},
    {"rows", FERRY_I16, {33, 155}, {2, 70}, 2},
    {"elements", FERRY_F64, {3, 1500}, {12000, 8}, 0},
    {"elements", FERRY_C64, {40, 40}, {640, 16}, 4},
    {"tiled", FERRY_I8, {260, 132}, {132, 1}, 0},
    {"tiled", FERRY_I16, {67, 155}, {310, 2}, 0},
    {"tiled", FERRY_F32, {200, 72}, {288, 4}, 0},
    {"tiled", FERRY_F32, {155, 99}, {396, 4}, 4},
    {"tiled", FERRY_F64, {70, 66}, {528, 8}, 0},
    {"tiled", FERRY_C64, {70, 33}, {528, 16}, 0},
};

static void blocks_arrive_alone_and_in_a_batch(void **state)
{
    (void)state;
    static unsigned char input[BYTES], expected[BYTES];
    const int device = test_device();
    int64_t shape = 0;
    assert_ok(ferry_device_get(device, FERRY_DEVICE_SHAPE, &shape));
    assert_int_equal(shape, FERRY_SHAPE_GPU);
    struct rng rng = rng_seeded(0);
    rng_fill(&rng, input, BYTES);
    memset(expected, GUARD, BYTES);
    char *const from = device_clone(device, input, BYTES);
    char *const alone = device_clone(device, expected, BYTES);
    char *const together = device_clone(device, expected, BYTES);

    ferry_view dst[COUNT_OF(blocks)], src[COUNT_OF(blocks)];
    for (size_t b = 0; b < COUNT_OF(blocks); b++) {
        const struct block *const block = &blocks[b];
        const size_t width = ferry_type_size(block->type);
        const size_t start = b * (BYTES / COUNT_OF(blocks));
        unsigned char *next = expected + start;
        for (int64_t j = 0; j < block->extent[1]; j++)
            for (int64_t i = 0; i < block->extent[0]; i++, next += width)
                memcpy(next,
                       input + block->src_offset + i * block->src_stride[0] +
                           j * block->src_stride[1],
                       width);

        char plan[512];
        assert_ok(ferry_view_init(&src[b], from + block->src_offset, device, block->type, 2,
                                  block->extent, block->src_stride));
        assert_ok(ferry_view_like(&dst[b], &src[b], alone + start, device));
        assert_ok(ferry_copy_explain(&dst[b], &src[b], plan, sizeof plan));
        assert_true(strstr(plan, block->kernel) && strstr(plan, "GPU shape"));
        assert_ok(ferry_copy(&dst[b], &src[b], FERRY_NOW));
        dst[b].data = together + start;
    }
    assert_ok(ferry_copy_batch(COUNT_OF(blocks), dst, src, FERRY_NOW));
    assert_device_equal(device, alone, expected, BYTES);
    assert_device_equal(device, together, expected, BYTES);
    assert_ok(ferry_free(from));
    assert_ok(ferry_free(alone));
    assert_ok(ferry_free(together));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(blocks_arrive_alone_and_in_a_batch)};
    return RUN_TESTS(tests);
}
