/* Inputs that have broken similar libraries. */
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

static ferry_view view_of(void *data, int device, int type, int64_t nx, int64_t ny, int64_t x_step,
                          int64_t y_step)
{
    const int64_t size = (int64_t)ferry_type_size(type);
    ferry_view view;
    assert_ok(ferry_view_init(&view, data, device, type, 2, (int64_t[]){nx, ny},
                              (int64_t[]){x_step * size, y_step * size}));
    return view;
}

/* Calls `test` for each pair of the host and the device. */
static void in_every_direction(void (*test)(int to, int from))
{
    const int device = test_device();
    for (int i = 0; i < (device == FERRY_HOST ? 1 : 4); i++)
        test(i & 1 ? device : FERRY_HOST, i & 2 ? device : FERRY_HOST);
}

static char *huge_block(int device, size_t bytes)
{
    void *memory;
    if (ferry_alloc(device, FERRY_MEM_DEVICE, bytes, &memory) == FERRY_ERR_MEMORY)
        skip_because("there is too little memory");
    return memory;
}

static void copy_rows_far_apart(int to, int from)
{
    const int64_t pitch = (INT64_C(1) << 32) + 16;
    char *const wide = huge_block(from, (size_t)pitch + 32), *const dense = device_alloc(to, 32);
    upload(from, wide, "first 8.", 8);
    upload(from, wide + 16, "a decoy.", 8); /* where a 32-bit pitch leads */
    upload(from, wide + pitch, "second 8", 8);

    const ferry_view rows = view_of(wide, from, FERRY_I8, 8, 2, 1, pitch);
    const ferry_view packed = view_of(dense, to, FERRY_I8, 8, 2, 1, 8);
    assert_ok(ferry_copy(&packed, &rows, FERRY_NOW));
    assert_device_equal(to, dense, "first 8.second 8", 16);

    const ferry_view columns = view_of(dense, to, FERRY_I8, 8, 2, 2, 1);
    assert_ok(ferry_copy(&rows, &columns, FERRY_NOW));
    assert_device_equal(from, wide + pitch, "is .eod8", 8);
    assert_ok(ferry_fill(&rows, "x", FERRY_NOW));
    assert_device_equal(from, wide + pitch, "xxxxxxxx", 8);
    assert_device_equal(from, wide + 16, "a decoy.", 8);
    assert_ok(ferry_free(wide));
    assert_ok(ferry_free(dense));
}

static void offsets_have_64_bits(void **state)
{
    (void)state;
    in_every_direction(copy_rows_far_apart);
}

static void counts_have_64_bits(void **state)
{
    (void)state;
    enum { PIECE = 1 << 20 };
    require_full_run();
    const int device = test_device();
    const int64_t n = (INT64_C(1) << 31) + 1001;
    char *const data = huge_block(device, (size_t)n + 1);
    static char fours[PIECE], piece[PIECE];
    memset(fours, 4, sizeof fours);
    upload(device, data + n, "!", 1);

    assert_ok(FERRY_FILL(data, device, n, 4, FERRY_NOW));
    for (int64_t done = 0; done < n; done += PIECE) {
        const size_t bytes = n - done < PIECE ? (size_t)(n - done) : PIECE;
        download(device, piece, data + done, bytes);
        assert_true(memcmp(piece, fours, bytes) == 0);
    }
    assert_device_equal(device, data + n, "!", 1);
    assert_ok(ferry_free(data));
}

/* Copies, or conjugates, host values through a view on each side, and compares all of `dst`. */
static void check_move(int to, ferry_view dst, int from, ferry_view src, size_t bytes,
                       bool conjugate, const void *expected)
{
    dst.data = device_clone(dst.device = to, dst.data, bytes);
    src.data = device_clone(src.device = from, src.data, bytes);
    assert_ok((conjugate ? ferry_conj : ferry_copy)(&dst, &src, FERRY_NOW));
    assert_device_equal(to, dst.data, expected, bytes);
    assert_ok(ferry_free(dst.data));
    assert_ok(ferry_free(src.data));
}

static void copy_between_layouts(int to, int from)
{
    int32_t in[] = {1, 2, 3, 4}, out[4] = {0};
    check_move(to, view_of(out, FERRY_HOST, FERRY_I32, 2, 2, 2, 1), from,
               view_of(in, FERRY_HOST, FERRY_I32, 2, 2, 1, 2), sizeof in, false,
               (int32_t[]){1, 3, 2, 4});
}

static void each_side_keeps_its_own_layout(void **state)
{
    (void)state;
    in_every_direction(copy_between_layouts);
}

static void copy_between_leading_dimensions(int to, int from)
{
    int32_t in[] = {1, 2, 3, 4, 5, 6, 7, 8}, out[8] = {0};
    check_move(to, view_of(out, FERRY_HOST, FERRY_I32, 2, 2, 1, 5), from,
               view_of(in, FERRY_HOST, FERRY_I32, 2, 2, 1, 3), sizeof in, false,
               (int32_t[]){1, 2, 0, 0, 0, 4, 5, 0});
}

static void each_side_keeps_its_own_leading_dimension(void **state)
{
    (void)state;
    in_every_direction(copy_between_leading_dimensions);
}

static void conjugate_a_transposed_vector(int to, int from)
{
    double in[] = {1, 2, 3, 4}, out[4] = {0};
    float narrow_in[] = {1, 2, 3, 4}, narrow_out[4] = {0};
    check_move(to, view_of(out, FERRY_HOST, FERRY_C64, 1, 2, 1, 1), from,
               view_of(in, FERRY_HOST, FERRY_C64, 1, 2, 2, 1), sizeof in, true,
               (double[]){1, -2, 3, -4});
    check_move(to, view_of(narrow_out, FERRY_HOST, FERRY_C32, 1, 2, 1, 1), from,
               view_of(narrow_in, FERRY_HOST, FERRY_C32, 1, 2, 2, 1), sizeof narrow_in, true,
               (float[]){1, -2, 3, -4});
}

static void no_fast_path_forgets_to_conjugate(void **state)
{
    (void)state;
    in_every_direction(conjugate_a_transposed_vector);
}

static void move_nothing(int to, int from)
{
    const ferry_view dst = view_of(NULL, to, FERRY_C64, 5, 0, 1, 5);
    const ferry_view src = view_of(NULL, from, FERRY_C64, 5, 0, 3, 1);
    ferry_stream *streams[3] = {FERRY_NOW};
    const int device = to == FERRY_HOST ? from : to;
    assert_ok(ferry_stream_create(device, FERRY_STREAM_TASKS, &streams[1]));
    assert_ok(ferry_stream_create(device, FERRY_STREAM_SHARED, &streams[2]));
    ferry_plan *plan;
    assert_ok(ferry_plan_create(1, &dst, &src, FERRY_PLAN_MEASURE, &plan));
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        assert_ok(ferry_memcpy(NULL, to, NULL, from, 0, streams[i]));
        assert_ok(ferry_copy(&dst, &src, streams[i]));
        assert_ok(ferry_conj(&dst, &src, streams[i]));
        assert_ok(ferry_fill(to == device ? &dst : &src, (double[]){1, 2}, streams[i]));
        assert_ok(ferry_copy_batch(1, &dst, &src, streams[i]));
        assert_ok(ferry_copy_batch(0, NULL, NULL, streams[i]));
        assert_ok(ferry_plan_run(plan, streams[i]));
        assert_ok(ferry_plan_run_on(plan, &dst, &src, streams[i]));
        assert_ok(ferry_stream_destroy(streams[i]));
    }
    assert_ok(ferry_plan_destroy(plan));
}

static int64_t launches_and_transfers(void)
{
    int64_t launches = 0, transfers = 0;
    assert_ok(ferry_counter_get(test_device(), FERRY_COUNT_LAUNCHES, &launches));
    assert_ok(ferry_counter_get(test_device(), FERRY_COUNT_TRANSFERS, &transfers));
    return launches + transfers;
}

static void empty_work_succeeds_and_launches_nothing(void **state)
{
    (void)state;
    in_every_direction(move_nothing); /* the first use of a device may launch a probe */
    strict_reset();
    const int64_t before = launches_and_transfers();
    in_every_direction(move_nothing);
    assert_int_equal(launches_and_transfers(), before);
    if (strict_present())
        assert_int_equal(strict_count(STRICT_LAUNCHES) + strict_count(STRICT_TRANSFERS), 0);
}

static void free_behind_a_queued_copy(int to, int from)
{
    enum { N = 25600, PITCH = 9 };
    static float spread[N * PITCH], expected[N];
    for (size_t i = 0; i < N; i++)
        spread[i * PITCH] = expected[i] = (float)i;
    for (unsigned kind = FERRY_STREAM_TASKS; kind <= FERRY_STREAM_SHARED; kind++) {
        const ferry_view src =
            view_of(device_clone(from, spread, sizeof spread), from, FERRY_F32, 1, N, 1, PITCH);
        const ferry_view dst =
            view_of(device_alloc(to, sizeof expected), to, FERRY_F32, 1, N, 1, 1);
        ferry_stream *stream;
        assert_ok(ferry_stream_create(to == FERRY_HOST ? from : to, kind, &stream));
        assert_ok(ferry_copy(&dst, &src, stream));
        assert_ok(ferry_free(src.data));
        assert_ok(ferry_stream_destroy(stream));
        assert_device_equal(to, dst.data, expected, sizeof expected);
        assert_ok(ferry_free(dst.data));
    }
}

static void a_source_may_be_freed_as_soon_as_its_copy_is_queued(void **state)
{
    (void)state;
    strict_delay(3000);
    in_every_direction(free_behind_a_queued_copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offsets_have_64_bits),
        cmocka_unit_test(counts_have_64_bits),
        cmocka_unit_test(each_side_keeps_its_own_layout),
        cmocka_unit_test(each_side_keeps_its_own_leading_dimension),
        cmocka_unit_test(no_fast_path_forgets_to_conjugate),
        cmocka_unit_test(empty_work_succeeds_and_launches_nothing),
        cmocka_unit_test(a_source_may_be_freed_as_soon_as_its_copy_is_queued),
    };
    return RUN_TESTS(tests);
}
