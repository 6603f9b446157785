#include "arrays.h"

#include <stdio.h>
#include <stdlib.h>

struct lookup_case {
    struct array dense, sparse, index;
    int axis;
    int64_t base;
};

/* The index is the start of a shuffle, so no entry repeats. */
static struct lookup_case new_case(struct rng *rng, int device, int type, struct shape shape)
{
    struct lookup_case c = {.axis = (int)rng_between(rng, 0, shape.rank - 1)};
    const int64_t count = shape.extent[c.axis], extent = count + rng_between(rng, 0, 9);
    c.base = rng_between(rng, -3, 1);
    c.dense = strided_array(rng, device, type, &shape);
    shape.extent[c.axis] = extent;
    c.sparse = strided_array(rng, device, type, &shape);
    c.index = strided_array(rng, device, rng_next(rng) % 2 ? FERRY_I32 : FERRY_I64,
                            &(struct shape){1, {count}});
    int64_t *const order = calloc((size_t)extent, sizeof *order);
    assert_non_null(order);
    for (int64_t i = 0; i < extent; i++) {
        const int64_t j = rng_between(rng, 0, i);
        order[i] = order[j];
        order[j] = i;
    }
    for (int64_t i = 0; i < count; i++)
        array_set(&c.index, i, (long double)(order[i] + c.base));
    array_upload(&c.index);
    free(order);
    return c;
}

static void case_free(struct lookup_case *c)
{
    array_free(&c->dense);
    array_free(&c->sparse);
    array_free(&c->index);
}

static int64_t looked_up(const struct lookup_case *c, int64_t position)
{
    int64_t inner = 1;
    for (int i = 0; i < c->axis; i++)
        inner *= c->dense.view.extent[i];
    const int64_t along = position / inner % c->index.count;
    const int64_t outer = position / inner / c->index.count;
    const int64_t entry = (int64_t)creall(array_get(&c->index, along)) - c->base;
    return position % inner + inner * (entry + c->sparse.view.extent[c->axis] * outer);
}

static ferry_status run(const struct lookup_case *c, bool gathers, const ferry_scalar *alpha,
                        unsigned flags, ferry_stream *stream)
{
    const ferry_view *const dense = &c->dense.view, *const sparse = &c->sparse.view;
    return gathers
               ? ferry_gather(dense, sparse, c->axis, &c->index.view, c->base, alpha, flags, stream)
               : ferry_scatter(sparse, dense, c->axis, &c->index.view, c->base, alpha, flags,
                               stream);
}

/* Small whole numbers keep the products exact, so whole blocks can be compared. */
static void fill_with_integers(struct rng *rng, struct array *array)
{
    for (int64_t i = 0; i < array->count; i++) {
        const int64_t re = 2 * rng_between(rng, -500, 500) + 1;
        array_set(array, i, pair((long double)re, (long double)rng_between(rng, 1, 999)));
    }
    array_upload(array);
}

static void random_cases_on(int device)
{
    static const int types[] = {FERRY_F32, FERRY_F64, FERRY_C32, FERRY_C64, FERRY_I32, FERRY_I64};
    struct rng rng = rng_seeded(1);
    for (int trial = 0; trial < 300; trial++) {
        const struct shape shape = trial < 12 ? (struct shape){1, {30011}} : random_shape(&rng);
        if (shape.rank == 0)
            continue;
        const int type = types[trial % 6];
        const bool gathers = trial / 6 % 2, scaled = trial % 6 < 4 && rng_next(&rng) % 2;
        const unsigned flags = rng_next(&rng) % 2;
        struct lookup_case c = new_case(&rng, device, type, shape);
        fill_with_integers(&rng, &c.dense);
        fill_with_integers(&rng, &c.sparse);
        const ferry_scalar alpha = {.real = 3, .imag = is_complex(type) && trial % 5 ? 0x1p-8 : 0};
        const exact factor = scaled ? pair(alpha.real, alpha.imag) : 1;

        const unsigned trust = trial / 12 % 2 ? FERRY_TRUST_INDEX : 0;
        assert_ok(run(&c, gathers, scaled ? &alpha : NULL, flags | trust, FERRY_NOW));
        for (int64_t i = 0; i < c.dense.count; i++) {
            const int64_t j = looked_up(&c, i);
            const exact value = gathers ? array_get(&c.sparse, j) : array_get(&c.dense, i);
            array_set(gathers ? &c.dense : &c.sparse, gathers ? i : j,
                      factor * (flags ? conjl(value) : value));
        }
        assert_unchanged(&c.dense);
        assert_unchanged(&c.sparse);
        assert_unchanged(&c.index);
        case_free(&c);
    }
}

static void repeats_on(int device)
{
    const int32_t entries[] = {2, 0, 2, 2};
    const double numbers[] = {1, 2, 3, /* dst: */ 0, 0, 0, 0, /* a scalar: */ 4};
    int32_t *const index = device_clone(device, entries, sizeof entries);
    double *const data = device_clone(device, numbers, sizeof numbers);
    const ferry_view *const three = FERRY_ARRAY(data, device, 3);
    const ferry_view *const four = FERRY_ARRAY(data + 3, device, 4);
    ferry_scalar quarter;
    assert_ok(ferry_scalar_ratio(&quarter, 1, NULL, FERRY_ARRAY(data + 7, device, 1)));
    assert_ok(
        ferry_gather(four, three, 0, FERRY_ARRAY(index, device, 4), 0, &quarter, 0, FERRY_NOW));
    assert_ok(ferry_scatter(three, four, 0, FERRY_ARRAY(index, device, 4), 0, NULL, 0, FERRY_NOW));
    const double expected[] = {0.25, 2, 0.75, 0.75, 0.25, 0.75, 0.75, 4};
    assert_device_equal(device, data, expected, sizeof expected);
    assert_ok(ferry_free(index));
    assert_ok(ferry_free(data));
}

static ferry_status run_adding(const struct lookup_case *c, const ferry_scalar *alpha,
                               unsigned flags, ferry_stream *stream)
{
    return ferry_scatter_add(&c->sparse.view, &c->dense.view, c->axis, &c->index.view, c->base,
                             alpha, flags, stream);
}

/* The entries are all different, or random, or crowd on three elements. */
static void additions_on(int device)
{
    struct rng rng = rng_seeded(4);
    ferry_stream *streams[3] = {FERRY_NOW};
    assert_ok(ferry_stream_create(device, FERRY_STREAM_TASKS, &streams[1]));
    assert_ok(ferry_stream_create(device, FERRY_STREAM_SHARED, &streams[2]));
    for (int trial = 0; trial < 150; trial++) {
        const struct shape shape = trial < 6 ? (struct shape){1, {70001}} : random_shape(&rng);
        if (shape.rank == 0)
            continue;
        const int type = floating_types[trial % 4];
        struct lookup_case c = new_case(&rng, device, type, shape);
        const int64_t extent = c.sparse.view.extent[c.axis];
        const int64_t choices = trial % 3 == 1 || extent < 3 ? extent : 3;
        for (int64_t i = 0; i < c.index.count && trial % 3; i++)
            array_set(&c.index, i, c.base + rng_between(&rng, 0, choices - 1));
        array_upload(&c.index);
        for (int64_t i = 0; i < c.dense.count; i++)
            array_set(&c.dense, i, pair(rng_between(&rng, 1, 9), 1));
        array_upload(&c.dense);
        fill_with_integers(&rng, &c.sparse);
        const unsigned flags = rng_next(&rng) % 2;
        const bool scaled = rng_next(&rng) % 2;
        const ferry_scalar alpha = {.real = 3, .imag = is_complex(type) && trial % 5 ? 0.5 : 0};
        const exact factor = scaled ? pair(alpha.real, alpha.imag) : 1;

        ferry_stream *const stream = streams[rng_next(&rng) % 3];
        const unsigned trust = trial / 12 % 2 ? FERRY_TRUST_INDEX : 0;
        assert_ok(run_adding(&c, scaled ? &alpha : NULL, flags | trust, stream));
        assert_ok(ferry_stream_sync(stream));
        for (int64_t i = 0; i < c.dense.count; i++) {
            const int64_t j = looked_up(&c, i);
            const exact value = array_get(&c.dense, i);
            array_set(&c.sparse, j,
                      array_get(&c.sparse, j) + factor * (flags ? conjl(value) : value));
        }
        assert_unchanged(&c.sparse);
        assert_unchanged(&c.dense);
        case_free(&c);
    }
    assert_ok(ferry_stream_destroy(streams[1]));
    assert_ok(ferry_stream_destroy(streams[2]));
}

static void bad_additions_on(int device)
{
    struct rng rng = rng_seeded(5);
    struct lookup_case c = new_case(&rng, device, FERRY_F32, (struct shape){1, {500}});
    assert_fails(run_adding(&c, FERRY_SCALAR(I), 0, FERRY_NOW), FERRY_ERR_ARGUMENT, "alpha");
    assert_fails(run_adding(&c, NULL, FERRY_CONJ_Y, FERRY_NOW), FERRY_ERR_ARGUMENT, "flags");
    assert_fails(run_adding(&c, NULL, 8, FERRY_NOW), FERRY_ERR_ARGUMENT, "FERRY_TRUST_INDEX");
    struct lookup_case other = c;
    other.dense.view.type = other.sparse.view.type = FERRY_I32;
    assert_fails(run_adding(&other, NULL, 0, FERRY_NOW), FERRY_ERR_ARGUMENT, "");
    other = c;
    other.sparse = c.dense;
    assert_fails(run_adding(&other, NULL, 0, FERRY_NOW), FERRY_ERR_OVERLAP, "");
    array_set(&c.index, 499, c.base - 1);
    array_upload(&c.index);
    assert_fails(run_adding(&c, NULL, 0, FERRY_NOW), FERRY_ERR_INDEX, "index[499]");
    assert_unchanged(&c.sparse);
    assert_unchanged(&c.dense);
    case_free(&c);
}

static void unsigned_indices_serve_where_they_cannot_be_misread(void **state)
{
    (void)state;
    const unsigned from[] = {10, 4000000000U}, narrow[] = {1, 0}, wrapped[] = {0, UINT32_MAX};
    const size_t wide[] = {0, 0};
    int32_t to[2];
    const ferry_view *const dst = FERRY_ARRAY(to, FERRY_HOST, 2);
    ferry_view src = *FERRY_ARRAY(from, FERRY_HOST, 2);
#define GATHER(index, base)                                                                        \
    ferry_gather(dst, &src, 0, FERRY_ARRAY(index, FERRY_HOST, 2), base, NULL, 0, FERRY_NOW)
    assert_ok(GATHER(narrow, 0));
    assert_true((unsigned)to[0] == from[1] && to[1] == 10);
    assert_ok(GATHER(wide, 0));
    assert_int_equal(to[0], 10);
    assert_fails(GATHER(wrapped, 0), FERRY_ERR_INDEX, "index[1]");
    assert_fails(GATHER(wrapped, -1), FERRY_ERR_ARGUMENT, "FERRY_U32");
    assert_fails(GATHER(narrow, INT32_MAX), FERRY_ERR_ARGUMENT, "FERRY_U32");
#undef GATHER
}

static void strays_on(int device)
{
    struct rng rng = rng_seeded(2);
    ferry_stream *streams[3] = {FERRY_NOW};
    assert_ok(ferry_stream_create(device, FERRY_STREAM_TASKS, &streams[1]));
    assert_ok(ferry_stream_create(device, FERRY_STREAM_SHARED, &streams[2]));
    for (int trial = 0; trial < 60; trial++) {
        const struct shape shape = {1, {trial < 2 ? 70001 : rng_between(&rng, 1, 3000)}};
        struct lookup_case c = new_case(&rng, device, floating_types[trial % 4], shape);
        const bool wide = c.index.view.type == FERRY_I64;
        const int64_t strays[] = {c.base - 1, c.base + c.sparse.count, wide ? INT64_MIN : INT32_MIN,
                                  wide ? INT64_C(1) << 32 : INT32_MAX, -100};
        const int64_t stray = strays[trial % 5], at = rng_between(&rng, 0, c.index.count - 1);
        if (trial % 4 == 0) /* the first is reported */
            array_set(&c.index, c.index.count - 1, -9);
        array_set(&c.index, at, (long double)stray);
        array_upload(&c.index);
        char words[64];
        (void)snprintf(words, sizeof words, "index[%lld] is %lld,", (long long)at,
                       (long long)stray);

        ferry_stream *const stream = streams[trial % 3];
        if (stream) {
            assert_ok(run(&c, trial % 2, NULL, 0, stream));
            assert_fails(ferry_stream_sync(stream), FERRY_ERR_INDEX, words);
            assert_ok(ferry_stream_sync(stream));
        } else {
            assert_fails(run(&c, trial % 2, NULL, 0, stream), FERRY_ERR_INDEX, words);
        }
        assert_unchanged(&c.dense);
        assert_unchanged(&c.sparse);
        case_free(&c);
    }
    assert_ok(ferry_stream_destroy(streams[1]));
    assert_ok(ferry_stream_destroy(streams[2]));
}

static void empty_source_on(int device)
{
    struct rng rng = rng_seeded(3);
    struct lookup_case c = new_case(&rng, device, FERRY_F64, (struct shape){1, {5}});
    c.sparse.view.extent[0] = 0;
    c.sparse.view.data = NULL;
    assert_fails(run(&c, true, NULL, 0, FERRY_NOW), FERRY_ERR_INDEX, "index[0]");
    assert_fails(run(&c, true, NULL, FERRY_TRUST_INDEX, FERRY_NOW), FERRY_ERR_INDEX, "index[0]");
    case_free(&c);
}

ON_BOTH(random_layouts_match_the_formulas, random_cases_on)
ON_BOTH(indices_may_repeat, repeats_on)
ON_BOTH(an_adding_scatter_counts_every_source, additions_on)
ON_BOTH(a_bad_adding_scatter_adds_nothing, bad_additions_on)
ON_BOTH(a_stray_index_fails_the_sync_and_moves_nothing, strays_on)
ON_BOTH(every_index_of_an_empty_array_is_a_stray, empty_source_on)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unsigned_indices_serve_where_they_cannot_be_misread),
        cmocka_unit_test(random_layouts_match_the_formulas),
        cmocka_unit_test(indices_may_repeat),
        cmocka_unit_test(an_adding_scatter_counts_every_source),
        cmocka_unit_test(a_bad_adding_scatter_adds_nothing),
        cmocka_unit_test(a_stray_index_fails_the_sync_and_moves_nothing),
        cmocka_unit_test(every_index_of_an_empty_array_is_a_stray),
    };
    return RUN_TESTS(tests);
}
