/* Random copies, conjugations and fills, against plain loops. Every byte of each array is compared,
 * so the bytes around and between a destination's elements are guards. */
#include "api/layouts.h"
#include "api/property.h"
#include "support/child.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum operation { COPY, CONJ, FILL, BATCH, PLAN, PLAN_ON_OTHER_ARRAYS };
enum { MAX_BLOCKS = 40, GUARD = 128, KIB = 1024 };

struct trial {
    enum operation operation;
    unsigned plan_flags;
    int blocks;
    struct layout to[MAX_BLOCKS], from[MAX_BLOCKS];
    struct array dst, src;
};

/* What ferry_copy_explain said of the copies that ran. */
static const char *const kernels[] = {"contiguous", "rows", "tiled", "elements"};
static int kernel_tally[2][COUNT_OF(kernels)][5]; /* on the host or a device; by log2 of width */
static int direct_tally, staged_tally;

static void tally(const ferry_view *dst, const ferry_view *src)
{
    char text[512];
    assert_ok(ferry_copy_explain(dst, src, text, sizeof text));
    if (dst->device != src->device) {
        direct_tally += strstr(text, "direct") != NULL;
        staged_tally += strstr(text, "staged") != NULL;
        return;
    }
    const long width = strtol(text + strcspn(text, "123456789"), NULL, 10);
    for (size_t k = 0; k < COUNT_OF(kernels); k++)
        for (int w = 0; w < 5; w++) {
            if (strncmp(text, kernels[k], strlen(kernels[k])) == 0 && width == 1 << w)
                kernel_tally[dst->device != FERRY_HOST][k][w]++;
        }
}

static int random_device(struct rng *rng)
{
    int count;
    assert_ok(ferry_device_count(&count));
    if (test_device() == FERRY_HOST || one_in(rng, 3))
        return FERRY_HOST;
    return count > 1 && one_in(rng, 5) ? 1 : 0;
}

static ferry_stream *random_stream(struct rng *rng, const struct trial *t)
{
    const bool either = t->operation != FILL && t->src.device != FERRY_HOST;
    const int device =
        either && (t->dst.device == FERRY_HOST || one_in(rng, 2)) ? t->src.device : t->dst.device;
    ferry_stream *stream = FERRY_NOW;
    if (one_in(rng, 2))
        assert_ok(ferry_stream_create(
            device, one_in(rng, 2) ? FERRY_STREAM_TASKS : FERRY_STREAM_SHARED, &stream));
    return stream;
}

static ferry_status run_plan(struct rng *rng, const struct trial *t, const ferry_view *dst,
                             const ferry_view *src, ferry_stream *stream)
{
    /* Planned on arrays of another alignment, which a plan must not rely on. */
    const bool elsewhere = t->operation == PLAN_ON_OTHER_ARRAYS;
    struct array decoy[2] = {t->dst, t->src};
    ferry_view planned[2][MAX_BLOCKS];
    for (int side = 0; side < 2; side++) {
        const int64_t shift = elsewhere && one_in(rng, 2) ? rng_between(rng, 1, 63) : 0;
        if (elsewhere)
            decoy[side] = array_new(rng, decoy[side].device, (int64_t)decoy[side].bytes + shift);
        for (int i = 0; i < t->blocks; i++) {
            planned[side][i] = view_in(&decoy[side], side ? &t->from[i] : &t->to[i]);
            planned[side][i].data = (char *)planned[side][i].data + shift;
        }
    }
    ferry_plan *plan;
    ferry_status status =
        ferry_plan_create(t->blocks, planned[0], planned[1], t->plan_flags, &plan);
    if (status != FERRY_OK)
        return status;
    for (int side = 0; elsewhere && side < 2; side++)
        array_free(&decoy[side]);
    upload(t->dst.device, t->dst.data, t->dst.model, t->dst.bytes); /* measuring wrote it */

    status = elsewhere ? ferry_plan_run_on(plan, dst, src, stream) : ferry_plan_run(plan, stream);
    assert_ok(ferry_plan_destroy(plan)); /* perhaps before it has run */
    return status;
}

static void assert_same_as_plain(const struct array *array)
{
    void *const found = test_malloc(array->bytes);
    download(array->device, found, array->data, array->bytes);
    const bool same = memcmp(found, child_result(found, array->bytes), array->bytes) == 0;
    test_free(found);
    assert_true(same);
}

static void run_trial(struct rng *rng, struct trial *t)
{
    ferry_view dst[MAX_BLOCKS] = {0}, src[MAX_BLOCKS] = {0};
    for (int i = 0; i < t->blocks; i++) {
        dst[i] = view_in(&t->dst, &t->to[i]);
        src[i] = view_in(&t->src, &t->from[i]);
    }
    unsigned char value[16] = {0}, passed[1 + sizeof value]; /* passed at an odd address */
    if (!one_in(rng, 8))
        rng_fill(rng, value, sizeof value);
    memcpy(passed + 1, value, sizeof value);

    ferry_stream *const stream = random_stream(rng, t);
    const ferry_status status = t->operation == COPY   ? ferry_copy(dst, src, stream)
                                : t->operation == CONJ ? ferry_conj(dst, src, stream)
                                : t->operation == FILL ? ferry_fill(dst, passed + 1, stream)
                                : t->operation == BATCH
                                    ? ferry_copy_batch(t->blocks, dst, src, stream)
                                    : run_plan(rng, t, dst, src, stream);
    if (status == FERRY_OK && t->operation == COPY)
        tally(dst, src);
    /* A queued call has its own copy of these. */
    memset(dst, 0xEE, sizeof dst);
    memset(src, 0xEE, sizeof src);
    memset(passed, 0xEE, sizeof passed);
    assert_ok(ferry_stream_destroy(stream));

    for (int i = 0; i < t->blocks; i++)
        if (t->operation == FILL)
            model_copy(&t->dst, &t->to[i], value, &(struct layout){.offset = 0}, false);
        else
            model_copy(&t->dst, &t->to[i], t->src.model, &t->from[i],
                       t->operation == CONJ || t->plan_flags & FERRY_PLAN_CONJ);
    const int64_t wrong_byte = array_first_difference(&t->dst);
    if (status != FERRY_OK || wrong_byte >= 0) {
        for (int i = 0; i < t->blocks; i++) {
            print_layout("dst", &t->dst, &t->to[i]);
            print_layout("src", &t->src, &t->from[i]);
        }
        assert_ok(status);
        fail_msg("operation %d, plan flags %u, %s: byte %" PRId64 " is wrong", t->operation,
                 t->plan_flags, stream ? "queued" : "now", wrong_byte);
    }
    assert_int_equal(array_first_difference(&t->src), -1);
    assert_same_as_plain(&t->dst);
}

static void run_trials(enum operation operation, int trials, int64_t min_bytes, int64_t max_bytes)
{
    struct rng rng = rng_seeded((uint64_t)max_bytes + operation);
    for (int n = 0; n < scaled_trials(trials); n++) {
        struct trial t = {operation, .blocks = 1};
        if (operation >= BATCH && !one_in(&rng, 4))
            t.blocks = (int)rng_between(&rng, 2, one_in(&rng, 3) ? MAX_BLOCKS : 6);
        if (operation >= PLAN)
            t.plan_flags = (one_in(&rng, 2) ? FERRY_PLAN_CONJ : 0) |
                           (one_in(&rng, 6) ? FERRY_PLAN_MEASURE : 0);

        int64_t dst_end = GUARD, src_end = 0;
        for (int i = 0; i < t.blocks; i++) {
            int64_t bytes = rng_between(&rng, min_bytes, max_bytes);
            bytes = (min_bytes ? bytes : bytes >> rng_between(&rng, 0, 8)) / (i ? t.blocks : 1);
            const ferry_view shape = random_shape(&rng, bytes, FERRY_MAX_RANK);
            t.to[i] = random_layout(&rng, &shape, false, &dst_end);
            t.from[i] = random_layout(&rng, &shape, true, &src_end);
        }
        const int device = random_device(&rng);
        t.dst = array_new(&rng, device, dst_end + GUARD);
        t.src = array_new(&rng, one_in(&rng, 3) ? device : random_device(&rng), src_end);
        run_trial(&rng, &t);
        array_free(&t.dst);
        array_free(&t.src);
    }
}

static void copies_match_plain_loops_and_reach_every_kernel(void **state)
{
    (void)state;
    run_trials(COPY, 2000, 0, 32 * KIB);
    require_full_run(); /* fewer trials miss some kernel */
    const bool has_device = test_device() != FERRY_HOST;
    int64_t shape[2];
    assert_ok(ferry_device_get(FERRY_HOST, FERRY_DEVICE_SHAPE, &shape[0]));
    assert_ok(ferry_device_get(test_device(), FERRY_DEVICE_SHAPE, &shape[1]));
    int missed = 0;
    for (int side = 0; side <= has_device; side++)
        for (size_t k = 0; k < COUNT_OF(kernels); k++) {
            printf("%-6s %-10s", side ? "device" : "host", kernels[k]);
            for (int w = 0; w < 5; w++) {
                printf(" %5d", kernel_tally[side][k][w]);
                /* The GPU shape has one contiguous kernel, of the greatest width. The plain shape
                   has none of these. */
                const bool exists = shape[side] != FERRY_SHAPE_PLAIN &&
                                    !(shape[side] == FERRY_SHAPE_GPU && k == 0 && w < 4);
                missed += exists && kernel_tally[side][k][w] == 0;
            }
            putchar('\n');
        }
    printf("%d direct, %d staged\n", direct_tally, staged_tally);
    assert_int_equal(missed, 0);
    assert_true(!has_device || (direct_tally > 0 && staged_tally > 0));
}

static void conjugations_match_plain_loops(void **state)
{
    (void)state;
    run_trials(CONJ, 600, 0, 32 * KIB);
}

static void fills_match_plain_loops(void **state)
{
    (void)state;
    run_trials(FILL, 400, 0, 32 * KIB);
}

static void batches_match_plain_loops(void **state)
{
    (void)state;
    run_trials(BATCH, 200, 0, 64 * KIB);
}

static void plans_match_plain_loops(void **state)
{
    (void)state;
    run_trials(PLAN, 80, 0, 64 * KIB);
    run_trials(PLAN_ON_OTHER_ARRAYS, 120, 0, 64 * KIB);
}

static void large_arrays_match_plain_loops(void **state)
{
    (void)state;
    for (enum operation operation = COPY; operation <= PLAN; operation++) {
        run_trials(operation, 12, 100 * KIB, 500 * KIB);
        run_trials(operation, operation == COPY ? 4 : 1, 2048 * KIB, 4096 * KIB);
    }
}

static void trials_of_each_operation(void)
{
    for (enum operation operation = COPY; operation <= PLAN_ON_OTHER_ARRAYS; operation++) {
        run_trials(operation, operation == COPY ? 200 : 30, 0, 24 * KIB);
        run_trials(operation, 2, 200 * KIB, 400 * KIB);
    }
}

static void moves_match_the_plain_shape(void **state)
{
    (void)state;
    AGAINST_PLAIN_SHAPE(trials_of_each_operation);
}

/* One half of an array with an axis of two, wherever in memory that axis falls. */
static struct layout half_of(struct layout whole, int which)
{
    const int last = --whole.view.rank;
    whole.offset += which * whole.view.stride[last];
    return whole;
}

static void identical_and_interleaved_views_match_plain_loops(void **state)
{
    (void)state;
    struct rng rng = rng_seeded(0);
    for (int n = 0; n < scaled_trials(500); n++) {
        const int64_t bytes = (n % 50 ? 16 * KIB : 512 * KIB) >> rng_between(&rng, 0, 6);
        ferry_view shape = random_shape(&rng, bytes, FERRY_MAX_RANK - 1);
        shape.extent[shape.rank++] = 2;
        int64_t end = GUARD;
        const struct layout whole = random_layout(&rng, &shape, false, &end);
        struct trial t = {one_in(&rng, 2) ? CONJ : one_in(&rng, 2) ? COPY : BATCH, .blocks = 1};
        const bool identical = one_in(&rng, 3);
        t.to[0] = half_of(whole, 0);
        t.from[0] = half_of(whole, !identical);

        struct layout *const from = &t.from[0];
        if (!identical && from->view.rank > 0 && from->view.extent[0] > 0 && one_in(&rng, 2)) {
            from->offset += (from->view.extent[0] - 1) * from->view.stride[0];
            from->view.stride[0] *= -1;
        }
        t.dst = t.src = array_new(&rng, random_device(&rng), end + GUARD);
        run_trial(&rng, &t);
        array_free(&t.dst);
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    child_program = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_match_plain_loops_and_reach_every_kernel),
        cmocka_unit_test(conjugations_match_plain_loops),
        cmocka_unit_test(fills_match_plain_loops),
        cmocka_unit_test(batches_match_plain_loops),
        cmocka_unit_test(plans_match_plain_loops),
        cmocka_unit_test(large_arrays_match_plain_loops),
        cmocka_unit_test(identical_and_interleaved_views_match_plain_loops),
        cmocka_unit_test(moves_match_the_plain_shape),
    };
    return RUN_TESTS(tests);
}
