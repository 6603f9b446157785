/* The named calls on random views, against the plain shape. Small whole numbers make every result
   but a norm's exact, so the shapes must agree to the bit, the sign of a zero aside. */
#include "arrays.h"
#include "property.h"
#include "support/child.h"

// clang-format off
enum call { AXPY, AXPBY, SCAL, SWAP, MULTIPLY, CONVERT, GATHER, SCATTER_ADD,
            AXPY_SQNORM, DOT, DOTC, SUM, ASUM, NRM2, IAMAX, CALLS };
// clang-format on

static struct array whole_numbers(struct rng *rng, int device, int type, const struct shape *shape)
{
    struct array array = strided_array(rng, device, type, shape);
    for (int64_t i = 0; i < array.count; i++) {
        const long double re = rng_between(rng, -3, 3);
        array_set(&array, i, pair(re, rng_between(rng, -3, 3)));
    }
    array_upload(&array);
    return array;
}

static void compare_and_free(struct array *array, long double relative_tolerance)
{
    array_download(array);
    struct array plain = *array;
    plain.image = (char *)(uintptr_t)child_result(array->image, array->bytes);
    for (int64_t i = 0; i < array->count; i++) {
        const exact expected = array_get(&plain, i);
        assert_near(array_get(array, i), expected, relative_tolerance * magnitude(expected));
    }
    array_free(array);
}

static ferry_status run_indexed(struct rng *rng, enum call call, const ferry_view *dst,
                                const ferry_view *src, const ferry_scalar *alpha, unsigned flags)
{
    const int axis = (int)rng_between(rng, 0, dst->rank - 1);
    struct array index = dense_array(rng, dst->device, FERRY_I32, dst->extent[axis], 0);
    for (int64_t i = 0; i < index.count; i++)
        array_set(&index, i, rng_between(rng, 1, index.count));
    array_upload(&index);
    const ferry_status status = (call == GATHER ? ferry_gather : ferry_scatter_add)(
        dst, src, axis, &index.view, 1, alpha, flags, FERRY_NOW);
    array_free(&index);
    return status;
}

static ferry_status run(struct rng *rng, enum call call, const ferry_view *x, const ferry_view *y,
                        const ferry_view *result)
{
    const ferry_scalar alpha = {.real = 2, .imag = is_complex(x->type) && rng_next(rng) % 2};
    const unsigned flags = rng_next(rng) % 4, conj_x = flags & FERRY_CONJ_X;
    switch (call) {
    case AXPY:
        return ferry_axpy(&alpha, x, y, conj_x, FERRY_NOW);
    case AXPBY:
        return ferry_axpby(&alpha, x, FERRY_SCALAR(-3), y, flags, FERRY_NOW);
    case SCAL:
        return ferry_scal(&alpha, x, conj_x, FERRY_NOW);
    case SWAP:
        return ferry_swap(x, y, flags, FERRY_NOW);
    case MULTIPLY:
        return ferry_multiply(y, x, y, flags, FERRY_NOW);
    case CONVERT:
        return ferry_convert(y, x, FERRY_NOW);
    case GATHER:
    case SCATTER_ADD:
        return run_indexed(rng, call, y, x, &alpha, conj_x);
    case AXPY_SQNORM:
        return ferry_axpy_sqnorm(&alpha, x, y, conj_x, result, FERRY_NOW);
    case DOT:
    case DOTC:
        return (call == DOT ? ferry_dot : ferry_dotc)(x, y, result, FERRY_NOW);
    case SUM:
    case ASUM:
        return (call == SUM ? ferry_sum : ferry_asum)(x, result, FERRY_NOW);
    default:
        return (call == NRM2 ? ferry_nrm2 : ferry_iamax)(x, result, FERRY_NOW);
    }
}

static void trials_on(int device)
{
    struct rng rng = rng_seeded(1);
    for (int trial = 0; trial < scaled_trials(16 * CALLS); trial++) {
        const enum call call = trial % CALLS;
        struct shape shape = trial < CALLS ? (struct shape){1, {40001}} : random_shape(&rng);
        if (shape.rank == 0)
            shape = (struct shape){1, {1}};
        const int type = floating_types[rng_next(&rng) % 4];
        const int result_type = call == IAMAX                                    ? FERRY_I64
                                : is_complex(type) && call >= DOT && call <= SUM ? FERRY_C64
                                                                                 : FERRY_F64;
        struct array x = whole_numbers(&rng, device, type, &shape);
        struct array y =
            whole_numbers(&rng, device, call == CONVERT ? other_precision(type) : type, &shape);
        struct array result = dense_array(&rng, trial % 2 ? FERRY_HOST : device, result_type, 1, 0);
        assert_ok(run(&rng, call, &x.view, &y.view, &result.view));
        compare_and_free(&x, 0);
        compare_and_free(&y, 0);
        compare_and_free(&result, call == NRM2 ? 4 * epsilon(type) : 0);
    }
}

static void trials(void)
{
    on_host_and_device(trials_on);
}

static void named_calls_match_the_plain_shape(void **state)
{
    (void)state;
    AGAINST_PLAIN_SHAPE(trials);
}

int main(int argc, char **argv)
{
    (void)argc;
    child_program = argv[0];
    const struct CMUnitTest tests[] = {cmocka_unit_test(named_calls_match_the_plain_shape)};
    return RUN_TESTS(tests);
}
