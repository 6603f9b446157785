#include "arrays.h"

#include <stdlib.h>

enum operation { AXPY, AXPBY, SCAL, SWAP, MULTIPLY, WEIGHT, CONVERT, OPERATIONS };

static ferry_scalar constant(exact value)
{
    return (ferry_scalar){.real = (double)creall(value), .imag = (double)cimagl(value)};
}

/* Zero, real and complex factors take different kernels. */
static exact random_factor(struct rng *rng, int type)
{
    const uint64_t sort = rng_next(rng) % 5;
    const double re = sort == 0 ? 0 : rng_real(rng);
    return rounded(type, pair(re, sort < 3 ? 0 : rng_real(rng)));
}

static int type_of_x(enum operation operation, int type)
{
    return operation == CONVERT ? other_precision(type) : type;
}

static int type_of_factor(enum operation operation, int type)
{
    return operation == WEIGHT ? real_type(type) : type;
}

static ferry_status run(enum operation operation, exact alpha, exact beta, unsigned flags,
                        const ferry_view *out, const ferry_view *x, const ferry_view *factor)
{
    const ferry_scalar a = constant(alpha), b = constant(beta);
    switch (operation) {
    case AXPY:
        return ferry_axpy(&a, x, out, flags, FERRY_NOW);
    case AXPBY:
        return ferry_axpby(&a, x, &b, out, flags, FERRY_NOW);
    case SCAL:
        return ferry_scal(&a, out, flags, FERRY_NOW);
    case SWAP:
        return ferry_swap(x, out, flags, FERRY_NOW);
    case CONVERT:
        return ferry_convert(out, x, FERRY_NOW);
    default:
        return ferry_multiply(out, x, factor, flags, FERRY_NOW);
    }
}

static exact conj_if(unsigned flag, exact value)
{
    return flag ? conjl(value) : value;
}

/* Runs the operation with random factors and flags, and frees the arrays. */
static void check_operation(struct rng *rng, enum operation operation, struct array out,
                            struct array x, struct array factor)
{
    const int type = out.view.type;
    const exact alpha = random_factor(rng, type);
    const exact beta = operation == AXPBY ? random_factor(rng, type) : 1;
    const unsigned flags = rng_next(rng) % (operation == CONVERT                     ? 1
                                            : operation == AXPY || operation == SCAL ? 2
                                                                                     : 4);
    const unsigned conj_x = flags & FERRY_CONJ_X, conj_y = flags & FERRY_CONJ_Y;
    exact *const before = malloc(2 * (size_t)out.count * sizeof *before);
    assert_non_null(before);
    for (int64_t i = 0; i < out.count; i++) {
        before[2 * i] = array_get(&x, i);
        before[2 * i + 1] = array_get(&out, i);
    }

    assert_ok(run(operation, alpha, beta, flags, &out.view, &x.view, &factor.view));
    array_download(&out);
    if (operation == SWAP)
        array_download(&x);
    assert_unchanged(&x);
    assert_unchanged(&factor);

    const long double tolerance = 8 * epsilon(type);
    for (int64_t i = 0; i < out.count; i++) {
        const exact old_x = conj_if(conj_x, before[2 * i]), old_y = before[2 * i + 1];
        const exact got = array_get(&out, i);
        if (operation == AXPY || operation == AXPBY)
            assert_near(got, alpha * old_x + beta * conj_if(conj_y, old_y), tolerance);
        else if (operation == SCAL)
            assert_near(got, alpha * conj_if(conj_x, old_y), tolerance);
        else if (operation == MULTIPLY || operation == WEIGHT)
            assert_near(got, old_x * conj_if(conj_y, array_get(&factor, i)), tolerance);
        else
            assert_near(got, rounded(type, old_x), 0);
        if (operation == SWAP)
            assert_near(array_get(&x, i), conj_if(conj_y, old_y), 0);
    }
    free(before);
    array_free(&out);
    array_free(&x);
    array_free(&factor);
}

static void edges_on(int device)
{
    struct rng rng = rng_seeded(1);
    const int64_t *lengths;
    const size_t count = edge_lengths(&lengths);
    for (size_t i = 0; i < count; i++)
        for (int t = 0; t < 4; t++)
            for (enum operation operation = 0; operation < OPERATIONS; operation++) {
                /* The loops' edges are the same for all, so long arrays take turns. */
                if (lengths[i] > 1100 && rng_next(&rng) % 4)
                    continue;
                const int type = floating_types[t], most = rng_next(&rng) % 2 ? 0 : 15;
                const int types[] = {type, type_of_x(operation, type),
                                     type_of_factor(operation, type)};
                struct array arrays[3];
                for (int k = 0; k < 3; k++)
                    arrays[k] = dense_array(&rng, device, types[k], lengths[i],
                                            (int)rng_between(&rng, 0, most));
                check_operation(&rng, operation, arrays[0], arrays[1], arrays[2]);
            }
}

static void layouts_on(int device)
{
    struct rng rng = rng_seeded(2);
    for (int trial = 0; trial < 500; trial++) {
        const enum operation operation = trial % OPERATIONS;
        const int type = floating_types[trial % 4];
        const struct shape shape = trial < 8 ? (struct shape){2, {164, 301}} : random_shape(&rng);
        const struct array out = strided_array(&rng, device, type, &shape);
        const struct array x = strided_array(&rng, device, type_of_x(operation, type), &shape);
        check_operation(&rng, operation, out, x,
                        strided_array(&rng, device, type_of_factor(operation, type), &shape));
    }
}

static void assert_all(struct array *array, exact expected)
{
    array_download(array);
    for (int64_t i = 0; i < array->count; i++)
        assert_near(array_get(array, i), rounded(array->view.type, expected), 0);
}

static void special_values_on(int device)
{
    struct rng rng = rng_seeded(3);
    const ferry_scalar zero = constant(0), two = constant(2);
    for (int t = 0; t < 8; t++) {
        struct array x = dense_array(&rng, device, floating_types[t % 4], 301, t / 4);
        struct array y = dense_array(&rng, device, floating_types[t % 4], 301, t / 4);

        array_fill(&x, pair(NAN, NAN));
        assert_ok(ferry_axpy(&zero, &x.view, &y.view, 0, FERRY_NOW));
        assert_unchanged(&y);
        array_fill(&y, pair(1, 3));
        assert_ok(ferry_axpby(&zero, &x.view, &two, &y.view, 0, FERRY_NOW));
        assert_all(&y, pair(2, 6));
        assert_ok(ferry_scal(&zero, &x.view, 0, FERRY_NOW));
        assert_all(&x, pair(NAN, NAN));
        assert_ok(ferry_axpby(&two, &y.view, &zero, &x.view, 0, FERRY_NOW));
        assert_all(&x, pair(4, 12));

        array_fill(&x, pair(NAN, NAN));
        assert_ok(ferry_axpy(&two, &x.view, &y.view, 0, FERRY_NOW));
        assert_all(&y, pair(NAN, NAN));
        assert_ok(ferry_axpby(&zero, &x.view, &zero, &y.view, 0, FERRY_NOW));
        assert_all(&y, 0);

        /* A real factor leaves the finite part finite. */
        array_fill(&x, pair(INFINITY, 1));
        assert_ok(ferry_scal(&two, &x.view, 0, FERRY_NOW));
        assert_ok(ferry_axpy(&two, &x.view, &y.view, FERRY_CONJ_X, FERRY_NOW));
        assert_all(&y, pair(INFINITY, -4));

        array_fill(&x, pair(-0.0, -0.0));
        assert_ok(ferry_scal(&two, &x.view, 0, FERRY_NOW));
        assert_unchanged(&x);
        array_free(&x);
        array_free(&y);
    }
}

static void shared_storage_on(int device)
{
    struct rng rng = rng_seeded(4);
    struct array z = dense_array(&rng, device, FERRY_C64, 600, 0);
    ferry_view even, odd;
    assert_ok(ferry_view_slice(&even, &z.view, 0, 0, 300, 2));
    assert_ok(ferry_view_slice(&odd, &z.view, 0, 1, 300, 2));

    array_fill(&z, pair(1, 2));
    assert_ok(ferry_axpy(FERRY_SCALAR(I), &z.view, &z.view, 0, FERRY_NOW));
    assert_all(&z, pair(-1, 3));
    assert_ok(ferry_multiply(&z.view, &z.view, &z.view, FERRY_CONJ_Y, FERRY_NOW));
    assert_all(&z, 10);
    assert_ok(ferry_swap(&z.view, &z.view, 0, FERRY_NOW));
    assert_all(&z, 10);

    ferry_view first = odd;
    first.stride[0] = 0;
    assert_ok(ferry_axpy(FERRY_SCALAR(3), &first, &even, 0, FERRY_NOW));
    assert_ok(ferry_swap(&even, &odd, 0, FERRY_NOW));
    array_download(&z);
    for (int64_t i = 0; i < z.count; i++)
        assert_near(array_get(&z, i), i % 2 ? 40 : 10, 0);
    array_free(&z);
}

static void scalars_in_memory_on(int device)
{
    struct rng rng = rng_seeded(5);
    for (int trial = 0; trial < 96; trial++) {
        const int type = floating_types[trial % 4], choices = is_complex(type) ? 4 : 2;
        struct array top = dense_array(&rng, device, floating_types[trial / 4 % choices], 1, 0);
        struct array bottom = dense_array(&rng, device, floating_types[trial / 16 % choices], 1, 1);
        struct array x = dense_array(&rng, device, type, 37, 0);
        struct array y = dense_array(&rng, device, type, 37, trial % 3);
        array_fill(&y, pair(1, -1));
        ferry_scalar alpha, beta;
        assert_ok(ferry_scalar_ratio(&alpha, -3, &top.view, &bottom.view));
        assert_ok(ferry_scalar_ratio(&beta, 2, NULL, &top.view));
        const exact a = -3 * array_get(&top, 0) / array_get(&bottom, 0), b = 2 / array_get(&top, 0);

        assert_ok(ferry_axpby(&alpha, &x.view, &beta, &y.view, 0, FERRY_NOW));
        array_download(&y);
        for (int64_t i = 0; i < y.count; i++)
            assert_near(array_get(&y, i), a * array_get(&x, i) + b * rounded(type, pair(1, -1)),
                        8 * epsilon(type) * (magnitude(a) + magnitude(b)));

        array_fill(&top, 0);
        array_fill(&x, pair(NAN, NAN));
        assert_ok(ferry_axpy(&alpha, &x.view, &y.view, 0, FERRY_NOW));
        assert_unchanged(&y);
        array_free(&top);
        array_free(&bottom);
        array_free(&x);
        array_free(&y);
    }
}

static void one_line_forms_on(int device)
{
    const double complex parts[] = {1 + 2 * I, 10, 1e200 + 1e200 * I, 2e200 * I};
    double complex *const z = device_clone(device, parts, sizeof parts);
    assert_ok(FERRY_AXPY(device, 1, 2 * I, z, z + 1, FERRY_NOW));
    /* The divisor's square would overflow. */
    assert_ok(
        ferry_scal(FERRY_RATIO(-1, z + 3, z + 2, device), FERRY_ARRAY(z, device, 1), 0, FERRY_NOW));
    const double complex expected[] = {1 - 3 * I, 6 + 2 * I};
    assert_device_equal(device, z, expected, sizeof expected);
    assert_ok(ferry_free(z));
}

/* A CPU goes backwards where the result lies a little further into its page than the source. */
static void page_offsets_on(int device)
{
    enum { X = 3, PAGE = 4096 / sizeof(float complex), ALL = 3 * PAGE };
    static const int distances[] = {1, 2, 8, 32, 33, -1, -8};
    for (size_t d = 0; d < COUNT_OF(distances); d++)
        for (int count = 128; count < 400; count += 37) {
            const int y = X + PAGE + distances[d], z = y + PAGE + distances[d];
            float complex values[ALL];
            for (int i = 0; i < ALL; i++)
                values[i] = (float)i + (float)(i % 7) * I;
            float complex *const all = device_clone(device, values, sizeof values);
            assert_ok(FERRY_AXPY(device, count, 2 * I, all + X, all + y, FERRY_NOW));
            assert_ok(ferry_conj(FERRY_ARRAY(all + z, device, count),
                                 FERRY_ARRAY(all + y, device, count), FERRY_NOW));
            for (int i = 0; i < count; i++) {
                values[y + i] += 2 * I * values[X + i];
                values[z + i] = conjf(values[y + i]);
            }
            assert_device_equal(device, all, values, sizeof values);
            assert_ok(ferry_free(all));
        }
}

ON_BOTH(dense_arrays_match_the_reference_at_every_edge, edges_on)
ON_BOTH(random_layouts_match_the_reference, layouts_on)
ON_BOTH(zero_factors_skip_operands_and_nan_propagates, special_values_on)
ON_BOTH(operands_may_be_identical_or_interleaved, shared_storage_on)
ON_BOTH(rows_are_right_in_either_direction, page_offsets_on)
ON_BOTH(scalars_are_read_from_memory, scalars_in_memory_on)
ON_BOTH(the_one_line_forms_work, one_line_forms_on)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_arrays_match_the_reference_at_every_edge),
        cmocka_unit_test(random_layouts_match_the_reference),
        cmocka_unit_test(zero_factors_skip_operands_and_nan_propagates),
        cmocka_unit_test(operands_may_be_identical_or_interleaved),
        cmocka_unit_test(rows_are_right_in_either_direction),
        cmocka_unit_test(scalars_are_read_from_memory),
        cmocka_unit_test(the_one_line_forms_work),
    };
    return RUN_TESTS(tests);
}
