#include "arrays.h"

#include <float.h>

#ifdef _OPENMP
#include <omp.h>
#endif

enum reduction { DOT, DOTC, SUM, ASUM, NRM2, IAMAX, AXPY_SQNORM, REDUCTIONS };

static int result_type(enum reduction reduction, int type)
{
    return reduction == IAMAX ? FERRY_I64 : reduction <= SUM ? type : real_type(type);
}

/* The fused call computes y = y - x / 2, in which only the sum rounds. */
static ferry_status run(enum reduction reduction, const ferry_view *x, const ferry_view *y,
                        const ferry_view *result)
{
    static ferry_status (*const unary[])(const ferry_view *, const ferry_view *, ferry_stream *) = {
        [SUM] = ferry_sum, [ASUM] = ferry_asum, [NRM2] = ferry_nrm2, [IAMAX] = ferry_iamax};
    if (reduction == DOT || reduction == DOTC)
        return (reduction == DOT ? ferry_dot : ferry_dotc)(x, y, result, FERRY_NOW);
    if (reduction == AXPY_SQNORM)
        return ferry_axpy_sqnorm(FERRY_SCALAR(-0.5), x, y, 0, result, FERRY_NOW);
    return unary[reduction](x, result, FERRY_NOW);
}

static exact reduce_into(int device, int type, enum reduction reduction, const ferry_view *x,
                         const ferry_view *y)
{
    struct rng rng = rng_seeded(0);
    struct array result = dense_array(&rng, device, type, 1, 0);
    assert_ok(run(reduction, x, y, &result.view));
    array_download(&result);
    const exact value = array_get(&result, 0);
    array_free(&result);
    return value;
}

static exact reduce(enum reduction reduction, const ferry_view *x, const ferry_view *y)
{
    return reduce_into(x->device, result_type(reduction, x->type), reduction, x, y);
}

static long double square(exact value)
{
    return creall(value * conjl(value));
}

struct reference {
    exact value[REDUCTIONS];
    long double size[REDUCTIONS]; /* the sum of the terms' magnitudes */
};

static struct reference reference_of(const struct array *x, const struct array *y)
{
    struct reference sums = {{0}, {0}};
    long double largest = 0;
    for (int64_t i = 0; i < x->count; i++) {
        const exact a = array_get(x, i), b = array_get(y, i);
        const exact terms[] = {a * b,
                               conjl(a) * b,
                               a,
                               magnitude(a),
                               square(a),
                               0,
                               square(rounded(y->view.type, b - a / 2))};
        for (int r = 0; r < REDUCTIONS; r++) {
            sums.value[r] += terms[r];
            sums.size[r] += magnitude(terms[r]);
        }
        const long double here = creall(rounded(x->view.type, magnitude(a)));
        if (here > largest) {
            largest = here;
            sums.value[IAMAX] = (long double)i;
        }
    }
    sums.value[NRM2] = sums.size[NRM2] = sqrtl(sums.size[NRM2]);
    return sums;
}

/* Checks every reduction, into either place and precision, and frees the arrays. */
static void check_reductions(struct rng *rng, struct array x, struct array y)
{
    const struct reference expected = reference_of(&x, &y);
    const int type = x.view.type;
    for (enum reduction r = 0; r < REDUCTIONS; r++) {
        const int place = rng_next(rng) % 2 ? FERRY_HOST : x.view.device;
        const int natural = result_type(r, type);
        const int into = r != IAMAX && rng_next(rng) % 4 == 0 ? other_precision(natural) : natural;
        if (r == AXPY_SQNORM) {
            assert_unchanged(&y);
            for (int64_t i = 0; i < y.count; i++)
                array_set(&y, i,
                          real_type(type) == FERRY_F32
                              ? (exact)((float complex)array_get(&y, i) -
                                        (float complex)array_get(&x, i) / 2)
                              : (exact)((double complex)array_get(&y, i) -
                                        (double complex)array_get(&x, i) / 2));
        }
        assert_near(reduce_into(place, into, r, &x.view, &y.view), expected.value[r],
                    (8 * epsilon(type) + epsilon(into)) * expected.size[r]);
    }
    assert_unchanged(&x);
    assert_unchanged(&y);
    array_free(&x);
    array_free(&y);
}

static void edges_on(int device)
{
    struct rng rng = rng_seeded(1);
    const int64_t *lengths;
    const size_t count = edge_lengths(&lengths);
    for (size_t i = 0; i < count; i++)
        for (int t = 0; t < 4; t++) {
            const int skip = rng_next(&rng) % 3 ? 0 : (int)rng_between(&rng, 1, 15);
            const struct array x = dense_array(&rng, device, floating_types[t], lengths[i], skip);
            check_reductions(&rng, x, dense_array(&rng, device, floating_types[t], lengths[i], 0));
        }
}

static void layouts_on(int device)
{
    struct rng rng = rng_seeded(2);
    for (int trial = 0; trial < 120; trial++) {
        const int type = floating_types[trial % 4];
        const struct shape shape = trial < 4 ? (struct shape){2, {164, 301}} : random_shape(&rng);
        const struct array x = strided_array(&rng, device, type, &shape);
        check_reductions(&rng, x, strided_array(&rng, device, type, &shape));
    }
}

static void complex_sum_on(int device)
{
    struct rng rng = rng_seeded(3);
    for (int t = 2; t < 4; t++) {
        struct array z = dense_array(&rng, device, floating_types[t], 100, 0);
        for (int k = 0; k < 100; k++)
            array_set(&z, k, pair(k, -k));
        array_upload(&z);
        assert_near(reduce(SUM, &z.view, NULL), pair(4950, -4950), 0);
        array_free(&z);
    }
}

static void extreme_norms_on(int device)
{
    struct rng rng = rng_seeded(4);
    for (int t = 0; t < 4; t++) {
        const int type = floating_types[t];
        const bool single = real_type(type) == FERRY_F32;
        const int top = single ? FLT_MAX_EXP : DBL_MAX_EXP, bottom = single ? -149 : -1074;
        struct array x = dense_array(&rng, device, type, 8192, 0);

        /* 4,096 threes and then 4,096 fours have the norm 320. */
        for (int power = bottom; power <= top - 9; power += single ? 11 : 87) {
            for (int64_t i = 0; i < x.count; i++)
                array_set(&x, i, ldexpl(i < 4096 ? 3 : 4, power));
            array_upload(&x);
            assert_near(reduce(NRM2, &x.view, NULL), ldexpl(320, power), 0);
        }
        /* Neighbouring ranges must both count. */
        for (int sign = -1; sign <= 1; sign += 2) {
            const int power = sign * (single ? 46 : 450) - 8;
            for (int64_t i = 0; i < x.count; i++)
                array_set(&x, i, i < 4096 ? ldexpl(3, power) : 0);
            array_set(&x, 8000, ldexpl(7 * 8 * 36, power));
            array_upload(&x);
            const long double expected = ldexpl(hypotl(3 * 64, 7 * 8 * 36), power);
            assert_near(reduce(NRM2, &x.view, NULL), expected, epsilon(type) * expected);
        }
        const long double extremes[] = {0, ldexpl(1, bottom), single ? FLT_MAX : DBL_MAX, INFINITY};
        for (size_t i = 0; i < COUNT_OF(extremes); i++) {
            array_fill(&x, 0);
            array_set(&x, 5000, -extremes[i]);
            array_upload(&x);
            assert_near(reduce_into(FERRY_HOST, FERRY_F64, NRM2, &x.view, NULL), extremes[i],
                        epsilon(type) * extremes[i] / 2);
        }
        array_free(&x);
    }
}

static void nan_on(int device)
{
    struct rng rng = rng_seeded(5);
    const int64_t places[] = {0, 17, 4100, 9000};
    for (int trial = 0; trial < 16; trial++) {
        const int type = floating_types[trial % 4];
        const int64_t place = places[trial / 4];
        struct array x = dense_array(&rng, device, type, 9002, 0);
        struct array y = dense_array(&rng, device, type, 9002, 0);
        array_set(&x, 1, INFINITY);
        array_set(&x, place, is_complex(type) && place % 2 ? pair(0, NAN) : pair(-NAN, 0));
        array_set(&x, 9001, nanl("0x7fffff"));
        array_upload(&x);
        for (enum reduction r = 0; r < REDUCTIONS; r++) {
            const exact value = reduce(r, &x.view, &y.view);
            assert_true(r == IAMAX ? value == place : isnan(magnitude(value)));
        }
        array_free(&x);
        array_free(&y);
    }
}

static void ties_on(int device)
{
    struct rng rng = rng_seeded(6);
    for (int trial = 0; trial < 40; trial++) {
        const struct shape shape = trial < 4 ? (struct shape){1, {60000}} : random_shape(&rng);
        struct array x = strided_array(&rng, device, floating_types[trial % 4], &shape);
        array_fill(&x, 0);
        assert_near(reduce(IAMAX, &x.view, NULL), 0, 0);
        const int64_t first = rng_between(&rng, 0, x.count - 1);
        for (int64_t i = first; i < x.count; i++)
            array_set(&x, i, i % 2 ? pair(2, 1) : pair(-2, -1));
        array_upload(&x);
        assert_near(reduce(IAMAX, &x.view, NULL), (long double)first, 0);
        array_free(&x);
    }
}

/* The array, `times` over, by a stride of zero. */
static ferry_view repeated(const struct array *array, int64_t times)
{
    ferry_view view = array->view;
    view.rank = 2;
    view.extent[1] = times;
    return view;
}

/* Equal terms are the hard case: their rounding errors do not cancel. */
static void long_sums_on(int device)
{
    require_full_run();
    struct rng rng = rng_seeded(7);
    struct array x = dense_array(&rng, device, FERRY_F32, 250000, 0);
    array_fill(&x, 0.1);
    const ferry_view all = repeated(&x, 400);
    const long double term = 0.1F;
    assert_near(reduce(SUM, &all, NULL), 1e8 * term, 1e-6 * 1e8 * term);
    assert_near(reduce(DOT, &all, &all), 1e8 * term * term, 1e-6 * 1e8 * term * term);
    if (device == FERRY_HOST) {
        assert_near(reduce(NRM2, &all, NULL), 1e4 * term, 1e-6 * 1e4 * term);
        const ferry_view over_31_bits = repeated(&x, 8600);
        assert_near(reduce(ASUM, &over_31_bits, NULL), 2.15e9 * term, 1e-6 * 2.15e9 * term);
    }
    array_free(&x);
}

/* The ends of the range that reduce.h gives for the terms, with totals beyond a float's. */
static void single_range_on(int device)
{
    struct rng rng = rng_seeded(10);
    struct array x = dense_array(&rng, device, FERRY_F32, 5000, 0);
    const long double ends[] = {1.2e-38L, 1e37L};
    const enum reduction reductions[] = {SUM, ASUM, DOT, AXPY_SQNORM};
    for (size_t e = 0; e < COUNT_OF(ends); e++)
        for (size_t i = 0; i < COUNT_OF(reductions); i++) {
            const enum reduction r = reductions[i];
            const long double root = sqrtl(ends[e]), total = 5000 * ends[e];
            array_fill(&x, r == DOT ? root : r == AXPY_SQNORM ? 2 * root : ends[e]);
            assert_near(reduce_into(device, FERRY_F64, r, &x.view, &x.view), total, 1e-6 * total);
        }
    array_free(&x);
}

static void set_threads(int threads)
{
#ifdef _OPENMP
    omp_set_num_threads(threads);
#else
    (void)threads;
#endif
}

/* The same numbers at other addresses, on other numbers of threads, and into both places. */
static void same_bits_on(int device)
{
    for (int t = 0; t < 4; t += 3) {
        exact first[IAMAX];
        for (int run_number = 0; run_number < 4; run_number++) {
            struct rng rng = rng_seeded(8);
            struct array x = dense_array(&rng, device, floating_types[t], 140001, 4 * run_number);
            set_threads(4 - run_number);
            for (enum reduction r = 0; r < IAMAX; r++) {
                const int wide = result_type(r, is_complex(x.view.type) ? FERRY_C64 : FERRY_F64);
                const exact value =
                    reduce_into(run_number % 2 ? FERRY_HOST : device, wide, r, &x.view, &x.view);
                if (run_number == 0)
                    first[r] = value;
                assert_near(value, first[r], 0);
            }
            array_free(&x);
        }
    }
    set_threads(2);
}

static void fused_scalars_on(int device)
{
    struct rng rng = rng_seeded(9);
    for (int64_t n = 3; n < 100000; n = n * 170 + 1) {
        struct array x = dense_array(&rng, device, FERRY_C32, n, 0);
        struct array y = dense_array(&rng, device, FERRY_C32, n, 0);
        struct array number = dense_array(&rng, device, FERRY_F64, 1, 0);
        ferry_scalar alpha;
        assert_ok(ferry_scalar_ratio(&alpha, 0, &number.view, NULL));
        alpha.imag = 1;
        const struct {
            long double factor;
            exact x, y;
        } cases[] = {{2, pair(1, 2), pair(5, 3)}, {0, NAN, pair(1, 1)}};
        for (size_t c = 0; c < COUNT_OF(cases); c++) {
            array_fill(&x, cases[c].x);
            array_fill(&y, pair(1, 1));
            array_fill(&number, cases[c].factor);
            assert_ok(
                ferry_axpy_sqnorm(&alpha, &x.view, &y.view, FERRY_CONJ_X, &number.view, FERRY_NOW));
            array_download(&y);
            array_download(&number);
            assert_near(array_get(&y, n - 1), cases[c].y, 0);
            assert_near(array_get(&number, 0), n * square(cases[c].y), 0);
        }
        array_fill(&x, pair(1, 1));
        assert_ok(ferry_axpy_sqnorm(FERRY_SCALAR(INFINITY), &x.view, &y.view, 0, &number.view,
                                    FERRY_NOW));
        array_download(&number);
        assert_near(array_get(&number, 0), INFINITY, 0);
        array_free(&x);
        array_free(&y);
        array_free(&number);
    }
}

ON_BOTH(dense_arrays_match_the_reference_at_every_edge, edges_on)
ON_BOTH(random_layouts_match_the_reference, layouts_on)
ON_BOTH(a_complex_sum_has_both_parts, complex_sum_on)
ON_BOTH(nrm2_neither_overflows_nor_underflows, extreme_norms_on)
ON_BOTH(nan_propagates, nan_on)
ON_BOTH(iamax_takes_the_first_of_equals, ties_on)
ON_BOTH(single_precision_sums_stay_accurate, long_sums_on)
ON_BOTH(single_precision_terms_have_the_stated_range, single_range_on)
ON_BOTH(the_bits_are_always_the_same, same_bits_on)
ON_BOTH(the_fused_result_may_replace_its_own_scalar, fused_scalars_on)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_arrays_match_the_reference_at_every_edge),
        cmocka_unit_test(random_layouts_match_the_reference),
        cmocka_unit_test(a_complex_sum_has_both_parts),
        cmocka_unit_test(nrm2_neither_overflows_nor_underflows),
        cmocka_unit_test(nan_propagates),
        cmocka_unit_test(iamax_takes_the_first_of_equals),
        cmocka_unit_test(single_precision_sums_stay_accurate),
        cmocka_unit_test(single_precision_terms_have_the_stated_range),
        cmocka_unit_test(the_bits_are_always_the_same),
        cmocka_unit_test(the_fused_result_may_replace_its_own_scalar),
    };
    return RUN_TESTS(tests);
}
