/* Overlap against an element-by-element account, at sizes where no search of all cases could end.
 */
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

enum { SIDE = 2500, ELEMENTS = SIDE * SIDE };

/* Only checks are asked for, so the first is never touched. */
static int16_t matrix[ELEMENTS];
static bool marked[ELEMENTS];

/* Rows of `count[0]` elements, inside the matrix, with the steps of its rows and diagonals. */
static ferry_view random_lines(struct rng *rng, const int64_t *count)
{
    for (;;) {
        int64_t stride[2], below = 0, above = 0;
        for (int i = 0; i < 2; i++) {
            const int64_t step = SIDE * rng_between(rng, -2, 2) + rng_between(rng, -3, 3);
            stride[i] = step * (int64_t)sizeof *matrix;
            *(step < 0 ? &below : &above) += llabs(step) * (count[i] - 1);
        }
        if (below + above >= ELEMENTS)
            continue;
        ferry_view view;
        assert_ok(ferry_view_init(&view, matrix + rng_between(rng, below, ELEMENTS - 1 - above),
                                  FERRY_HOST, FERRY_I16, 2, count, stride));
        return view;
    }
}

enum action { LOOK, MARK, CLEAR };

/* Whether any element was marked when its turn came. */
static bool visit(const ferry_view *view, enum action action)
{
    bool met = false;
    for (int64_t j = 0; j < view->extent[1]; j++)
        for (int64_t i = 0; i < view->extent[0]; i++) {
            const int64_t bytes = i * view->stride[0] + j * view->stride[1];
            bool *const mark = &marked[(int16_t *)view->data - matrix + bytes / 2];
            met |= *mark;
            *mark = action == LOOK ? *mark : action == MARK;
        }
    return met;
}

static void long_lines_overlap_just_when_they_share_an_element(void **state)
{
    (void)state;
    struct rng rng = rng_seeded(1);
    enum { TRIALS = 1500 };
    int refused = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        const int64_t count[] = {rng_between(&rng, trial % 2 ? 2100 : 2, SIDE),
                                 rng_between(&rng, 1, 4)};
        const ferry_view dst = random_lines(&rng, count), src = random_lines(&rng, count);
        const bool overlaps = visit(&dst, MARK) || visit(&src, LOOK);
        visit(&dst, CLEAR);
        char text[8];
        if (overlaps)
            assert_fails(ferry_copy_explain(&dst, &src, text, sizeof text), FERRY_ERR_OVERLAP,
                         "overlaps");
        else
            assert_ok(ferry_copy_explain(&dst, &src, text, sizeof text));
        refused += overlaps;
    }
    assert_in_range(refused, TRIALS / 8, TRIALS - TRIALS / 8);
}

static ferry_view strided(void *data, int rank, const int64_t *extent, const int64_t *stride)
{
    ferry_view view;
    assert_ok(ferry_view_init(&view, data, FERRY_HOST, FERRY_I8, rank, extent, stride));
    return view;
}

/* The views are only described, so they need no memory. */
static void huge_sections_are_decided_and_tangles_are_refused(void **state)
{
    (void)state;
    char *const origin = (char *)((uintptr_t)1 << 61), text[8];
    const int64_t n = 100000000, side = 1001;
    const ferry_view diagonal = strided(origin, 1, &n, (int64_t[]){n + 1});
    const ferry_view column = strided(origin + n - 1, 1, &n, &n);
    const ferry_view beside = strided(origin + n, 1, &n, &n);
    assert_fails(ferry_copy_explain(&diagonal, &column, text, sizeof text), FERRY_ERR_OVERLAP,
                 "overlaps");
    assert_ok(ferry_copy_explain(&diagonal, &beside, text, sizeof text));

    /* They share planes and rows, but one has columns 0, 4, 8 and the other 1, 7, 13. */
    const int64_t extent[] = {side / 6, 100000, 100000}, plane = side * 1000003;
    const ferry_view even = strided(origin, 3, extent, (int64_t[]){4, 2 * side, 5 * plane});
    const ferry_view odd = strided(origin + 1, 3, extent, (int64_t[]){6, 3 * side, 7 * plane});
    assert_ok(ferry_copy_explain(&even, &odd, text, sizeof text));

    struct rng rng = rng_seeded(2);
    int64_t counts[8], strides[2][8];
    for (int i = 0; i < 8; i++) {
        counts[i] = 6;
        for (int k = 0; k < 2; k++)
            strides[k][i] = rng_between(&rng, INT64_C(1) << 52, INT64_C(1) << 53);
    }
    const ferry_view dst = strided(origin, 8, counts, strides[0]);
    const ferry_view src = strided(origin + 12345, 8, counts, strides[1]);
    assert_fails(ferry_copy_explain(&dst, &src, text, sizeof text), FERRY_ERR_OVERLAP,
                 "too tangled");
}

/* Pairs of elements at unlike distances, which only the map of bytes can part. */
static void any_two_blocks_of_a_batch_are_compared(void **state)
{
    (void)state;
    enum { BLOCKS = 3000, LAST = 2 * BLOCKS - 1 };
    static char to[2 * BLOCKS], from[2] = {1, 2};
    static ferry_view dst[BLOCKS], src[BLOCKS];
    const int64_t two = 2;
    for (int64_t i = 0; i < BLOCKS; i++) {
        dst[i] = strided(to + i, 1, &two, (int64_t[]){LAST - 2 * i});
        src[i] = strided(from, 1, &two, NULL);
    }
    ferry_plan *plan;
    assert_ok(ferry_copy_batch(BLOCKS, dst, src, FERRY_NOW));
    assert_true(to[BLOCKS - 1] == 1 && to[BLOCKS] == 2);
    assert_ok(ferry_plan_create(BLOCKS, dst, src, 0, &plan));
    assert_ok(ferry_plan_run_on(plan, dst, src, FERRY_NOW));

    memset(to, 0, sizeof to);
    dst[2900].data = to + 2901;
    assert_fails(ferry_copy_batch(BLOCKS, dst, src, FERRY_NOW), FERRY_ERR_OVERLAP, "dst[2900]");
    assert_fails(ferry_plan_run_on(plan, dst, src, FERRY_NOW), FERRY_ERR_OVERLAP, "dst[2900]");
    dst[2900].data = to + 2900;
    src[7].data = to + 2950;
    assert_fails(ferry_copy_batch(BLOCKS, dst, src, FERRY_NOW), FERRY_ERR_OVERLAP,
                 "dst[2950] overlaps src[7]");
    assert_ok(ferry_plan_destroy(plan));

    /* The sources move together, each onto the other block's destination. */
    for (int i = 0; i < 2; i++) {
        dst[i] = strided(to + i, 1, &two, &two);
        src[i] = strided(to + 9 - i, 1, &two, &two);
    }
    assert_ok(ferry_plan_create(2, dst, src, 0, &plan));
    src[0].data = to + 1, src[1].data = to;
    assert_fails(ferry_plan_run_on(plan, dst, src, FERRY_NOW), FERRY_ERR_OVERLAP, "overlaps");
    assert_ok(ferry_plan_destroy(plan));
    assert_null(memchr(to, 1, sizeof to));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_lines_overlap_just_when_they_share_an_element),
        cmocka_unit_test(huge_sections_are_decided_and_tangles_are_refused),
        cmocka_unit_test(any_two_blocks_of_a_batch_are_compared),
    };
    return RUN_TESTS(tests);
}
