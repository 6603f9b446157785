/* GEMV against plain loops and OpenBLAS. Small whole numbers make every result exact. */
#include "arrays.h"
#include "gemv.h"

#include <ctype.h>
#include <stdlib.h>

struct problem {
    struct gemv call;
    struct array a, x, y;
    int inputs, outputs;
};

static int64_t place_of(int i, int count, int increment)
{
    return (int64_t)(increment < 0 ? i + 1 - count : i) * increment;
}

static exact whole_number(struct rng *rng)
{
    const long double re = rng_between(rng, -4, 4);
    return pair(re, rng_between(rng, -4, 4));
}

/* NaNs lie between the elements. */
static struct array new_vector(struct rng *rng, int device, int type, int count, int increment)
{
    struct array vector = dense_array(rng, device, type, 1 + (int64_t)count * abs(increment), 0);
    array_fill(&vector, pair(NAN, NAN));
    for (int i = 0; i < count; i++)
        array_set(&vector, place_of(i, count, increment), whole_number(rng));
    array_upload(&vector);
    return vector;
}

static struct problem new_problem(struct rng *rng, int device, struct gemv call)
{
    const bool plain = toupper(call.trans) == 'N';
    struct problem p = {call, .inputs = plain ? call.n : call.m,
                        .outputs = plain ? call.m : call.n};
    p.a = dense_array(rng, device, call.type, 1 + (int64_t)call.lda * call.n,
                      (int)(rng_next(rng) % 2));
    for (int64_t i = 0; i < p.a.count; i++)
        array_set(&p.a, i, i % call.lda < call.m ? whole_number(rng) : pair(NAN, NAN));
    array_upload(&p.a);
    p.x = new_vector(rng, device, call.type, p.inputs, call.incx);
    p.y = new_vector(rng, device, call.type, p.outputs, call.incy);
    p.call.a = p.a.view.data;
    p.call.x = p.x.view.data;
    p.call.y = p.y.view.data;
    return p;
}

static void problem_free(struct problem *p)
{
    assert_unchanged(&p->a);
    assert_unchanged(&p->x);
    assert_unchanged(&p->y);
    array_free(&p->a);
    array_free(&p->x);
    array_free(&p->y);
}

static exact expected_element(const struct problem *p, int i)
{
    const struct gemv *const g = &p->call;
    const exact alpha = rounded(g->type, g->alpha), beta = rounded(g->type, g->beta);
    const int trans = toupper(g->trans);
    exact sum = 0;
    for (int j = 0; j < p->inputs && alpha != 0; j++) {
        const exact a =
            array_get(&p->a, trans == 'N' ? i + (int64_t)j * g->lda : j + (int64_t)i * g->lda);
        sum += (trans == 'C' ? conjl(a) : a) * array_get(&p->x, place_of(j, p->inputs, g->incx));
    }
    return alpha * sum +
           (beta == 0 ? 0 : beta * array_get(&p->y, place_of(i, p->outputs, g->incy)));
}

#if HAVE_OPENBLAS
static void *image_data(const struct array *array)
{
    return array->image + ((char *)array->view.data - array->block);
}
#endif

/* OpenBLAS works on the images, so it must be asked before they are fetched. */
static void check_openblas(const struct problem *p, const exact *expected)
{
#if HAVE_OPENBLAS
    struct gemv call = p->call;
    call.trans = (char)toupper(call.trans);
    call.a = image_data(&p->a);
    call.x = image_data(&p->x);
    call.y = image_data(&p->y);
    gemv_by_openblas(&call);
    for (int64_t i = 0; i < p->y.count; i++)
        assert_near(array_get(&p->y, i), expected[i], 0);
#else
    (void)p;
    (void)expected;
#endif
}

static void check_and_free(struct problem *p, int device, ferry_stream *stream, bool ask_openblas)
{
    exact *const expected = calloc((size_t)p->y.count, sizeof *expected);
    if (!expected)
        abort();
    for (int64_t i = 0; i < p->y.count; i++)
        expected[i] = array_get(&p->y, i);
    for (int i = 0; i < p->outputs; i++)
        expected[place_of(i, p->outputs, p->call.incy)] = expected_element(p, i);

    assert_ok(gemv_by_ferry(&p->call, device, stream));
    assert_ok(ferry_stream_sync(stream));
    if (ask_openblas)
        check_openblas(p, expected);
    array_download(&p->y);
    for (int64_t i = 0; i < p->y.count; i++)
        assert_near(array_get(&p->y, i), expected[i], 0);
    free(expected);
    problem_free(p);
}

static void random_calls_on(int device)
{
    static const double complex factors[] = {1, -1, 2 - I, 0.5 + 2 * I, 3};
    static const int increments[] = {1, 1, 1, -1, 2, -3};
    static const int large[][2] = {{301, 257}, {20011, 3}, {3, 20011}};
    struct rng rng = rng_seeded(1);
    ferry_stream *streams[3] = {FERRY_NOW};
    assert_ok(ferry_stream_create(device, FERRY_STREAM_TASKS, &streams[1]));
    assert_ok(ferry_stream_create(device, FERRY_STREAM_SHARED, &streams[2]));
    for (int trial = 0; trial < 240; trial++) {
        struct gemv call = {floating_types[trial % 4], .trans = "NTCntc"[trial / 4 % 6]};
        const int *const size = large[(trial + trial / 4) % 3];
        call.m = trial < 12 ? size[0] : (int)rng_between(&rng, 1, trial % 5 ? 70 : 2);
        call.n = trial < 12 ? size[1] : (int)rng_between(&rng, 1, trial % 7 ? 70 : 2);
        call.lda = call.m + (int)(rng_next(&rng) % 2 * (rng_next(&rng) % 6));
        call.incx = increments[rng_next(&rng) % COUNT_OF(increments)];
        call.incy = increments[rng_next(&rng) % COUNT_OF(increments)];
        call.alpha = factors[rng_next(&rng) % COUNT_OF(factors)];
        call.beta = rng_next(&rng) % 4 ? factors[rng_next(&rng) % COUNT_OF(factors)] : 0;
        struct problem p = new_problem(&rng, device, call);
        check_and_free(&p, device, streams[rng_next(&rng) % 3], true);
    }
    assert_ok(ferry_stream_destroy(streams[1]));
    assert_ok(ferry_stream_destroy(streams[2]));
}

static void zero_factors_on(int device)
{
    struct rng rng = rng_seeded(2);
    for (int trial = 0; trial < 4 * 3 * 4; trial++) {
        static const double factors[][2] = {{0, 2}, {0, 1}, {0, 0}, {2, 0}};
        const double alpha = factors[trial / 12][0], beta = factors[trial / 12][1];
        struct problem p =
            new_problem(&rng, device,
                        (struct gemv){floating_types[trial % 4], "NTC"[trial / 4 % 3], 19, 23, 20,
                                      1, -2, .alpha = alpha, .beta = beta});
        if (alpha == 0) {
            array_fill(&p.a, NAN);
            array_fill(&p.x, NAN);
        }
        if (beta == 0)
            array_fill(&p.y, pair(NAN, NAN));
        check_and_free(&p, device, FERRY_NOW, false);
    }
}

static void refusals_on(int device)
{
    struct rng rng = rng_seeded(3);
    for (int t = 0; t < 4; t++) {
        struct problem p = new_problem(
            &rng, device,
            (struct gemv){floating_types[t], 'N', 5, 4, 6, 1, 1, .alpha = 2, .beta = 3});
#define assert_changed_call(member, value, status, words)                                          \
    do {                                                                                           \
        struct gemv changed = p.call;                                                              \
        changed.member = (value);                                                                  \
        assert_fails(gemv_by_ferry(&changed, device, FERRY_NOW), status, words);                   \
    } while (0)
        assert_changed_call(m, 0, FERRY_OK, "");
        assert_changed_call(n, 0, FERRY_OK, ""); /* y is not even scaled */
        assert_changed_call(trans, 'X', FERRY_ERR_ARGUMENT, "trans");
        assert_changed_call(trans, '\0', FERRY_ERR_ARGUMENT, "trans");
        assert_changed_call(m, -1, FERRY_ERR_ARGUMENT, "-1");
        assert_changed_call(n, -2, FERRY_ERR_ARGUMENT, "-2");
        assert_changed_call(lda, 4, FERRY_ERR_ARGUMENT, "lda");
        assert_changed_call(incx, 0, FERRY_ERR_ARGUMENT, "incx");
        assert_changed_call(incy, 0, FERRY_ERR_ARGUMENT, "incy");
        assert_changed_call(a, NULL, FERRY_ERR_ARGUMENT, "null");
        assert_changed_call(x, NULL, FERRY_ERR_ARGUMENT, "null");
        assert_changed_call(y, NULL, FERRY_ERR_ARGUMENT, "null");
        assert_changed_call(x, p.call.y, FERRY_ERR_OVERLAP, "");
        assert_changed_call(y, p.call.a, FERRY_ERR_OVERLAP, "");
        assert_fails(gemv_by_ferry(&p.call, 99, FERRY_NOW), FERRY_ERR_DEVICE, "99");
        problem_free(&p);
    }
}

static void huge_and_aliased_on(int device)
{
    struct rng rng = rng_seeded(4);
    struct array a = dense_array(&rng, device, FERRY_C64, 4, 0),
                 y = dense_array(&rng, device, FERRY_C64, 4, 0);
    void *const matrix = a.view.data, *const vector = y.view.data;
    assert_fails(ferry_dgemv(device, 'T', 2, 2, 1, matrix, 2, vector, 1, 1, vector, 1, FERRY_NOW),
                 FERRY_ERR_OVERLAP, "");
    assert_fails(
        ferry_dgemv(device, 'N', 2, 2, 1, matrix, INT64_MAX, matrix, 1, 1, vector, 1, FERRY_NOW),
        FERRY_ERR_ARGUMENT, "");
    assert_fails(
        ferry_dgemv(device, 'N', 2, 2, 1, matrix, 2, matrix, INT64_MIN, 1, vector, 1, FERRY_NOW),
        FERRY_ERR_ARGUMENT, "");
    assert_fails(
        ferry_zgemv(device, 'N', 2, 2, NULL, matrix, 2, matrix, 1, NULL, vector, 1, FERRY_NOW),
        FERRY_ERR_ARGUMENT, "null");
    assert_unchanged(&y);
    array_free(&a);
    array_free(&y);
}

ON_BOTH(every_form_matches_plain_loops_and_openblas, random_calls_on)
ON_BOTH(an_operand_whose_factor_is_zero_is_not_read, zero_factors_on)
ON_BOTH(empty_and_bad_calls_write_nothing, refusals_on)
ON_BOTH(overflows_and_aliases_are_refused, huge_and_aliased_on)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_matches_plain_loops_and_openblas),
        cmocka_unit_test(an_operand_whose_factor_is_zero_is_not_read),
        cmocka_unit_test(empty_and_bad_calls_write_nothing),
        cmocka_unit_test(overflows_and_aliases_are_refused),
    };
    return RUN_TESTS(tests);
}
