/* Bad input gets a status and a message that names the argument, with nothing written. */
#include "support/support.h"

#include <limits.h>
#include <string.h>

enum { N = 64 };

static int32_t original[N];
static ferry_view dst, src; /* 4 x 4 boxes of 8 x 8 arrays on the device */

static void make_views(void)
{
    const int device = test_device();
    for (int i = 0; i < N; i++)
        original[i] = i;
    const int64_t extent[] = {4, 4}, stride[] = {4, 32};
    assert_ok(ferry_view_init(&dst, device_clone(device, original, sizeof original), device,
                              FERRY_I32, 2, extent, stride));
    src = dst;
    src.data = device_alloc(device, sizeof original);
}

static void check_untouched_and_free(void)
{
    assert_ok(ferry_device_sync(dst.device));
    assert_device_equal(dst.device, dst.data, original, sizeof original);
    assert_ok(ferry_free(dst.data));
    assert_ok(ferry_free(src.data));
}

/* Every call that takes a pair of views refuses this pair, at once even if it would be queued. */
static void assert_pair_refused(const ferry_view *to, const ferry_view *from, ferry_status code,
                                const char *words)
{
    ferry_stream *stream;
    ferry_plan *plan;
    char text[512];
    assert_ok(ferry_stream_default(dst.device, &stream));
    assert_fails(ferry_copy(to, from, FERRY_NOW), code, words);
    assert_non_null(strstr(ferry_last_error(), "ferry_copy"));
    assert_fails(ferry_conj(to, from, stream), code, words);
    assert_non_null(strstr(ferry_last_error(), "ferry_conj"));
    assert_fails(ferry_copy_batch(1, to, from, stream), code, words);
    assert_fails(ferry_copy_explain(to, from, text, sizeof text), code, words);
    assert_fails(ferry_plan_create(1, to, from, FERRY_PLAN_MEASURE, &plan), code, words);
}

#define assert_edit_refused(edit, code, words)                                                     \
    do {                                                                                           \
        ferry_view to = dst, from = src;                                                           \
        to.edit;                                                                                   \
        from.edit;                                                                                 \
        assert_fails(ferry_fill(&to, original, FERRY_NOW), code, words);                           \
        assert_pair_refused(&to, &src, code, "dst");                                               \
        assert_pair_refused(&dst, &from, code, "src");                                             \
        assert_pair_refused(&to, &from, code, words);                                              \
    } while (0)

static void each_field_of_a_view_is_checked_where_it_is_used(void **state)
{
    (void)state;
    make_views();
    assert_edit_refused(data = NULL, FERRY_ERR_ARGUMENT, "data");
    assert_edit_refused(device = 99, FERRY_ERR_DEVICE, "99");
    assert_edit_refused(device = -2, FERRY_ERR_DEVICE, "-2");
    assert_edit_refused(type = 0, FERRY_ERR_ARGUMENT, "type");
    assert_edit_refused(type = FERRY_C64 + 1, FERRY_ERR_ARGUMENT, "type");
    assert_edit_refused(rank = 9, FERRY_ERR_ARGUMENT, "rank");
    assert_edit_refused(rank = -1, FERRY_ERR_ARGUMENT, "rank");
    assert_edit_refused(extent[1] = -4, FERRY_ERR_ARGUMENT, "extent");
    assert_edit_refused(extent[1] = INT64_MAX, FERRY_ERR_ARGUMENT, "overflow");
    assert_edit_refused(stride[1] = INT64_MAX / 2, FERRY_ERR_ARGUMENT, "overflow");
    assert_edit_refused(stride[1] = INT64_MIN, FERRY_ERR_ARGUMENT, "overflow");
    assert_edit_refused(reserved32 = 1, FERRY_ERR_ARGUMENT, "reserved");
    assert_edit_refused(reserved[2] = 1, FERRY_ERR_ARGUMENT, "reserved");
    assert_pair_refused(NULL, &src, FERRY_ERR_ARGUMENT, "dst");
    assert_pair_refused(&dst, NULL, FERRY_ERR_ARGUMENT, "src");
    assert_fails(ferry_fill(NULL, original, FERRY_NOW), FERRY_ERR_ARGUMENT, "dst");
    assert_fails(ferry_fill(&dst, NULL, FERRY_NOW), FERRY_ERR_ARGUMENT, "value");
    check_untouched_and_free();
}

static void views_must_match(void **state)
{
    (void)state;
    make_views();
    ferry_view other = src;
    other.type = FERRY_F32;
    assert_pair_refused(&dst, &other, FERRY_ERR_ARGUMENT, "type");
    other = src;
    other.rank = 1;
    assert_pair_refused(&dst, &other, FERRY_ERR_ARGUMENT, "rank");
    other = src;
    other.extent[0] = 8;
    other.extent[1] = 2;
    assert_pair_refused(&dst, &other, FERRY_ERR_ARGUMENT, "extent");
    other.extent[0] = 0;
    assert_pair_refused(&dst, &other, FERRY_ERR_ARGUMENT, "extent");
    check_untouched_and_free();
}

static void overlaps_are_refused(void **state)
{
    (void)state;
    make_views();
    assert_pair_refused(&(ferry_view){dst.data, dst.device, FERRY_I32, 2, .extent = {4, 4}}, &src,
                        FERRY_ERR_OVERLAP, "dst");
    const int64_t bad_pitches[] = {0, 2, 4, 12, 15, -12};
    for (size_t i = 0; i < COUNT_OF(bad_pitches); i++) {
        ferry_view folded = dst;
        folded.data = (char *)dst.data + 64;
        folded.stride[1] = bad_pitches[i];
        assert_pair_refused(&folded, &src, FERRY_ERR_OVERLAP, "dst");
        assert_fails(ferry_fill(&folded, original, FERRY_NOW), FERRY_ERR_OVERLAP, "dst");
    }
    const int shifts[] = {1, 4, 15, 32, 17 + 14, 96 + 12};
    for (size_t i = 0; i < COUNT_OF(shifts); i++) {
        ferry_view shifted = dst;
        shifted.data = (char *)dst.data + shifts[i];
        assert_pair_refused(&dst, &shifted, FERRY_ERR_OVERLAP, "src");
        assert_pair_refused(&shifted, &dst, FERRY_ERR_OVERLAP, "src");
    }
    ferry_view same_bytes;
    assert_ok(ferry_view_permute(&same_bytes, &dst, (int[]){1, 0}));
    assert_pair_refused(&dst, &same_bytes, FERRY_ERR_OVERLAP, "src");
    assert_ok(ferry_view_slice(&same_bytes, &dst, 0, 3, 4, -1));
    assert_pair_refused(&dst, &same_bytes, FERRY_ERR_OVERLAP, "src");
    assert_fails(ferry_memcpy(dst.data, dst.device, (char *)dst.data + 7, dst.device, 8, FERRY_NOW),
                 FERRY_ERR_OVERLAP, "src");
    check_untouched_and_free();
}

static void a_bad_block_stops_the_whole_batch(void **state)
{
    (void)state;
    make_views();
    int32_t *const out = dst.data, *const in = src.data;
    const int device = dst.device;
    ferry_view to[] = {*FERRY_ARRAY(out, device, 8), *FERRY_ARRAY(out + 7, device, 8)};
    ferry_view from[] = {*FERRY_ARRAY(in, device, 8), *FERRY_ARRAY(in, device, 8)};
    ferry_plan *plan;
    assert_fails(ferry_copy_batch(2, to, from, FERRY_NOW), FERRY_ERR_OVERLAP, "dst");
    to[1].data = in + 4; /* into the first block's source */
    from[1].data = in + 32;
    assert_fails(ferry_copy_batch(2, to, from, FERRY_NOW), FERRY_ERR_OVERLAP, "dst");
    to[1].data = out + 2;
    to[0].stride[0] = to[1].stride[0] = 8;
    assert_fails(ferry_plan_create(2, to, from, 0, &plan), FERRY_ERR_OVERLAP, "dst");

    to[1].data = out + 1;
    from[1].extent[0] = 7;
    assert_fails(ferry_copy_batch(2, to, from, FERRY_NOW), FERRY_ERR_ARGUMENT, "[1]");
    assert_fails(ferry_copy_batch(-1, to, from, FERRY_NOW), FERRY_ERR_ARGUMENT, "count");
    if (device != FERRY_HOST) {
        from[1] = *FERRY_ARRAY(original, FERRY_HOST, 8);
        assert_fails(ferry_copy_batch(2, to, from, FERRY_NOW), FERRY_ERR_DEVICE, "src[1]");
    }
    check_untouched_and_free();
}

static void many_blocks_from_one_source_are_still_compared(void **state)
{
    (void)state;
    enum { BLOCKS = 2000 };
    static ferry_view to[BLOCKS], from[BLOCKS];
    static float memory[1 + BLOCKS];
    for (int i = 0; i < BLOCKS; i++) {
        to[i] = *FERRY_ARRAY(&memory[1 + i], FERRY_HOST, 1);
        from[i] = *FERRY_ARRAY(memory, FERRY_HOST, 1);
    }
    assert_ok(ferry_copy_batch(BLOCKS, to, from, FERRY_NOW));
    to[1] = to[0];
    assert_fails(ferry_copy_batch(BLOCKS, to, from, FERRY_NOW), FERRY_ERR_OVERLAP, "dst[1]");
}

static void plans_and_explanations_check_their_arguments(void **state)
{
    (void)state;
    make_views();
    ferry_plan *plan;
    char text[] = "untouched";
    assert_fails(ferry_plan_create(1, &dst, &src, 4, &plan), FERRY_ERR_ARGUMENT, "flags");
    assert_fails(ferry_plan_create(1, &dst, &src, 0, NULL), FERRY_ERR_ARGUMENT, "out");
    assert_fails(ferry_plan_run(NULL, FERRY_NOW), FERRY_ERR_ARGUMENT, "plan");
    assert_ok(ferry_plan_destroy(NULL));

    assert_ok(ferry_plan_create(1, &dst, &src, 0, &plan));
    assert_fails(ferry_plan_run_on(plan, NULL, &src, FERRY_NOW), FERRY_ERR_ARGUMENT, "dst");
    assert_fails(ferry_plan_run_on(plan, &dst, NULL, FERRY_NOW), FERRY_ERR_ARGUMENT, "src");
    ferry_view other = src;
    other.data = (char *)dst.data + 4;
    assert_fails(ferry_plan_run_on(plan, &dst, &other, FERRY_NOW), FERRY_ERR_OVERLAP, "dst");
    other = src;
    other.stride[0] = 0;
    assert_fails(ferry_plan_run_on(plan, &dst, &other, FERRY_NOW), FERRY_ERR_ARGUMENT, "strides");
    other = src;
    other.extent[0]--;
    assert_fails(ferry_plan_run_on(plan, &dst, &other, FERRY_NOW), FERRY_ERR_ARGUMENT, "extent");
    assert_fails(ferry_plan_explain(plan, 1, text, sizeof text), FERRY_ERR_ARGUMENT, "block");
    assert_fails(ferry_plan_explain(plan, -1, text, sizeof text), FERRY_ERR_ARGUMENT, "block");
    assert_fails(ferry_copy_explain(&dst, &src, NULL, 8), FERRY_ERR_ARGUMENT, "text");
    assert_ok(ferry_plan_explain(plan, 0, text, 4));
    assert_int_equal(strlen(text), 3);
    assert_string_equal(text + 4, "uched");
    assert_ok(ferry_plan_destroy(plan));
    check_untouched_and_free();
}

static void memcpy_checks_its_arguments(void **state)
{
    (void)state;
    make_views();
    const int device = dst.device;
    assert_fails(ferry_memcpy(NULL, device, src.data, device, 8, FERRY_NOW), FERRY_ERR_ARGUMENT,
                 "dst");
    assert_fails(ferry_memcpy(dst.data, device, NULL, device, 8, FERRY_NOW), FERRY_ERR_ARGUMENT,
                 "src");
    assert_fails(ferry_memcpy(dst.data, 99, src.data, device, 8, FERRY_NOW), FERRY_ERR_DEVICE,
                 "dst_device");
    assert_fails(ferry_memcpy(dst.data, device, src.data, -7, 8, FERRY_NOW), FERRY_ERR_DEVICE,
                 "src_device");
    assert_fails(ferry_memcpy(dst.data, device, src.data, device, SIZE_MAX, FERRY_NOW),
                 FERRY_ERR_ARGUMENT, "bytes");
    check_untouched_and_free();
}

static void a_stream_must_be_on_a_device_of_the_copy(void **state)
{
    (void)state;
    ferry_stream *elsewhere;
    assert_ok(ferry_stream_default(second_test_device(), &elsewhere));
    make_views();
    assert_fails(ferry_copy(&dst, &src, elsewhere), FERRY_ERR_DEVICE, "stream");
    assert_fails(ferry_fill(&dst, original, elsewhere), FERRY_ERR_DEVICE, "stream");
    assert_fails(ferry_copy_batch(1, &dst, &src, elsewhere), FERRY_ERR_DEVICE, "stream");
    assert_fails(ferry_memcpy(dst.data, dst.device, original + 1, FERRY_HOST, 4, elsewhere),
                 FERRY_ERR_DEVICE, "stream");
    assert_ok(ferry_stream_sync(elsewhere));
    check_untouched_and_free();
}

static void unknown_devices_are_refused(void **state)
{
    (void)state;
    int count;
    assert_ok(ferry_device_count(&count));
    /* OpenMP's own number for the host is `count`. */
    const int unknown[] = {count, count + 1, -2, INT_MAX, INT_MIN};
    for (size_t i = 0; i < COUNT_OF(unknown); i++) {
        const int device = unknown[i];
        int64_t value = 7;
        ferry_stream *stream;
        void *memory;
        assert_fails(ferry_device_get(device, FERRY_DEVICE_KIND, &value), FERRY_ERR_DEVICE,
                     "device");
        assert_fails(ferry_counter_get(device, FERRY_COUNT_BYTES, &value), FERRY_ERR_DEVICE,
                     "device");
        assert_fails(ferry_device_sync(device), FERRY_ERR_DEVICE, "device");
        assert_fails(ferry_device_reset(device), FERRY_ERR_DEVICE, "device");
        assert_fails(ferry_stream_create(device, FERRY_STREAM_TASKS, &stream), FERRY_ERR_DEVICE,
                     "device");
        assert_fails(ferry_stream_default(device, &stream), FERRY_ERR_DEVICE, "device");
        assert_fails(ferry_alloc(device, FERRY_MEM_DEVICE, 8, &memory), FERRY_ERR_DEVICE, "device");
        assert_non_null(ferry_device_name(device));
        assert_int_equal(value, 7);
    }
    int64_t value;
    assert_fails(ferry_device_count(NULL), FERRY_ERR_ARGUMENT, "count");
    assert_fails(ferry_device_for_rank(NULL), FERRY_ERR_ARGUMENT, "device");
    assert_fails(ferry_device_get(FERRY_HOST, 0, &value), FERRY_ERR_ARGUMENT, "key");
    assert_fails(ferry_device_get(FERRY_HOST, FERRY_DEVICE_KIND, NULL), FERRY_ERR_ARGUMENT,
                 "value");
}

static void view_calls_check_their_arguments_and_leave_the_output_alone(void **state)
{
    (void)state;
    const int64_t extent[9] = {8, 8}, huge[] = {INT64_C(1) << 32, INT64_C(1) << 32};
    ferry_view in, out;
    assert_ok(ferry_view_init(&in, original, FERRY_HOST, FERRY_I32, 2, extent, NULL));
    out = in;
#define assert_refused(call, words) assert_fails(call, FERRY_ERR_ARGUMENT, words)
    assert_refused(ferry_view_init(NULL, original, FERRY_HOST, FERRY_I8, 2, extent, NULL), "view");
    assert_refused(ferry_view_init(&out, NULL, FERRY_HOST, FERRY_I8, 2, extent, NULL), "data");
    assert_refused(ferry_view_init(&out, original, FERRY_HOST, 0, 2, extent, NULL), "type");
    assert_refused(ferry_view_init(&out, original, FERRY_HOST, FERRY_I8, 9, extent, NULL), "rank");
    assert_refused(ferry_view_init(&out, original, FERRY_HOST, FERRY_I8, 2, NULL, NULL), "extent");
    assert_refused(ferry_view_init(&out, original, FERRY_HOST, FERRY_I8, 2, huge, NULL),
                   "overflow");
    assert_refused(ferry_view_init_row_major(&out, original, FERRY_HOST, FERRY_I8, 2, huge),
                   "overflow");
    assert_refused(ferry_view_init_row_major(&out, original, FERRY_HOST, FERRY_I8, 9, extent),
                   "rank");
    assert_refused(ferry_view_permute(&out, &in, (int[]){1, 1}), "axes");
    assert_refused(ferry_view_permute(&out, &in, (int[]){0, 2}), "axes");
    assert_refused(ferry_view_permute(&out, &in, (int[]){-1, 0}), "axes");
    assert_refused(ferry_view_permute(&out, &in, NULL), "axes");
    assert_refused(ferry_view_permute(&out, NULL, (int[]){1, 0}), "in");
    assert_refused(ferry_view_permute(NULL, &in, (int[]){1, 0}), "out");
    assert_refused(ferry_view_slice(&out, &in, 2, 0, 1, 1), "axis");
    assert_refused(ferry_view_slice(&out, &in, 0, 8, 1, 1), "start");
    assert_refused(ferry_view_slice(&out, &in, 0, -1, 1, 1), "start");
    assert_refused(ferry_view_slice(&out, &in, 0, 0, -1, 1), "count");
    assert_refused(ferry_view_slice(&out, &in, 0, 0, 5, 2), "count");
    assert_refused(ferry_view_slice(&out, &in, 0, 2, 4, -1), "count");
    assert_refused(ferry_view_slice(&out, &in, 0, 0, 3, INT64_MIN), "step");
    assert_refused(ferry_view_box(&out, &in, (int64_t[]){1, 1}, (int64_t[]){7, 8}), "count");
    assert_refused(ferry_view_box(&out, &in, NULL, extent), "start");
    assert_refused(ferry_view_index(&out, &in, 1, 8), "index");
    assert_refused(ferry_view_index(&out, &in, -1, 0), "axis");
    assert_refused(ferry_view_like(&out, &in, NULL, FERRY_HOST), "data");
    assert_refused(ferry_view_count(&in, NULL), "count");
    assert_memory_equal(&out, &in, sizeof in);
}

/* A transposing, staged batch and a plan of it, with each allocation and transfer failing in turn.
 */
static void a_failure_of_the_runtime_is_a_status(void **state)
{
    (void)state;
    require_strict();
    static const ferry_status codes[STRICT_FAULTS] = {FERRY_ERR_MEMORY, FERRY_ERR_MEMORY,
                                                      FERRY_ERR_RUNTIME};
    enum { SIDE = 64 };
    static int32_t host[2][SIDE * SIDE];
    const int device = test_device();
    for (enum strict_fault fault = 0; fault < STRICT_FAULTS; fault++) {
        bool failed = true;
        int n = 0;
        while (failed) {
            assert_ok(ferry_device_reset(device)); /* which drops the staging buffers */
            int32_t *const data = device_alloc(device, 2 * sizeof host);
            ferry_view to[2], from[2];
            for (int64_t i = 0; i < 2; i++) {
                to[i] = *FERRY_ARRAY(data + i, device, SIDE, 2 * SIDE);
                assert_ok(ferry_view_slice(&to[i], &to[i], 1, 0, SIDE, 2));
                from[i] = *FERRY_ARRAY(host[i], FERRY_HOST, SIDE, SIDE);
            }
            host[1][SIDE * SIDE - 1] = ++n;
            strict_fail(fault, n);
            ferry_plan *plan = NULL;
            ferry_status status = ferry_copy_batch(2, to, from, FERRY_NOW);
            if (status == FERRY_OK)
                status = ferry_plan_create(2, to, from, 0, &plan);
            if (status == FERRY_OK)
                status = ferry_plan_run(plan, FERRY_NOW);
            failed = strict_failed(fault);
            strict_reset();
            /* Memory that cannot be pinned is not an error. */
            if (status == FERRY_OK && (!failed || fault == STRICT_HOST_ALLOC))
                assert_device_equal(device, &data[2 * SIDE * SIDE - 1], &n, sizeof n);
            else
                assert_fails(status, codes[fault], "ferry_");
            assert_ok(ferry_plan_destroy(plan));
        }
        assert_true(n > 1);
    }
    assert_ok(ferry_device_reset(device));
    assert_int_equal(strict_count(STRICT_LIVE_BLOCKS), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_field_of_a_view_is_checked_where_it_is_used),
        cmocka_unit_test(views_must_match),
        cmocka_unit_test(overlaps_are_refused),
        cmocka_unit_test(a_bad_block_stops_the_whole_batch),
        cmocka_unit_test(many_blocks_from_one_source_are_still_compared),
        cmocka_unit_test(plans_and_explanations_check_their_arguments),
        cmocka_unit_test(memcpy_checks_its_arguments),
        cmocka_unit_test(a_stream_must_be_on_a_device_of_the_copy),
        cmocka_unit_test(unknown_devices_are_refused),
        cmocka_unit_test(view_calls_check_their_arguments_and_leave_the_output_alone),
        cmocka_unit_test(a_failure_of_the_runtime_is_a_status),
    };
    return RUN_TESTS(tests);
}
