/* The reference BLAS's rules for odd arguments. */
#include "arrays.h"

static int64_t launches(int device)
{
    int64_t count;
    assert_ok(ferry_counter_get(device, FERRY_COUNT_LAUNCHES, &count));
    return count;
}

static double *clone_numbers(int device)
{
    const double numbers[] = {1, 2, 3, 10, 20, 30};
    return device_clone(device, numbers, sizeof numbers);
}

#define assert_numbers_then_free(device, data, ...)                                                \
    do {                                                                                           \
        assert_device_equal(device, data, ((double[]){__VA_ARGS__}), 6 * sizeof(double));          \
        assert_ok(ferry_free(data));                                                               \
    } while (0)

static void empty_work_on(int device)
{
    double *const x = clone_numbers(device);
    const int64_t before = launches(device);
    for (int64_t n = 0; n >= -1; n--) {
        assert_ok(ferry_saxpy(device, n, 1, NULL, 1, NULL, 1, FERRY_NOW));
        assert_ok(ferry_zaxpy(device, n, NULL, NULL, 1, NULL, 1, FERRY_NOW));
        assert_ok(ferry_daxpby(device, n, 2, x, 1, 2, x + 3, 1, FERRY_NOW));
        assert_ok(ferry_cscal(device, n, NULL, NULL, 1, FERRY_NOW));
        assert_ok(ferry_dswap(device, n, NULL, 1, NULL, 0, FERRY_NOW));
        assert_ok(ferry_ddot(device, n, NULL, 1, NULL, 1, NULL, FERRY_HOST, FERRY_NOW));
    }
    const ferry_view *const none = FERRY_ARRAY((double *)NULL, device, 3, 0);
    const ferry_view *const no_index = FERRY_ARRAY((int32_t *)NULL, device, 0);
    assert_ok(ferry_axpy(FERRY_SCALAR(2), none, none, 0, FERRY_NOW));
    assert_ok(ferry_multiply(none, none, none, 0, FERRY_NOW));
    assert_ok(ferry_convert(FERRY_ARRAY((float *)NULL, device, 3, 0), none, FERRY_NOW));
    assert_ok(ferry_gather(none, FERRY_ARRAY(x, device, 3, 2), 1, no_index, 0, NULL, 0, FERRY_NOW));
    assert_ok(ferry_sum(none, NULL, FERRY_NOW));

    /* A result is still written. */
    double on_host = 7;
    int64_t position = 7;
    assert_ok(ferry_zdotc(device, 0, NULL, 1, NULL, 1, x, device, FERRY_NOW));
    assert_ok(ferry_nrm2(none, FERRY_ARRAY(x + 5, device, 1), FERRY_NOW));
    assert_ok(ferry_dasum(device, -4, NULL, 1, &on_host, FERRY_HOST, FERRY_NOW));
    assert_ok(ferry_idamax(device, 0, NULL, 1, &position, FERRY_HOST, FERRY_NOW));
    assert_true(on_host == 0 && position == 0);
    assert_int_equal(launches(device), before);
    assert_numbers_then_free(device, x, 0, 0, 3, 10, 20, 0);
}

static void zero_alpha_on(int device)
{
    double *const x = clone_numbers(device);
    const int64_t before = launches(device);
    assert_ok(ferry_daxpy(device, 3, 0, x, 1, x + 3, 1, FERRY_NOW));
    assert_ok(ferry_daxpy(device, 3, 0, NULL, 2, x, 2, FERRY_NOW));
    assert_ok(ferry_zaxpy(device, 3, (double[]){0, 0}, NULL, 1, x, 1, FERRY_NOW));
    assert_int_equal(launches(device), before);
    assert_ok(ferry_dscal(device, 2, 0, x, 1, FERRY_NOW));
    assert_numbers_then_free(device, x, 0, 0, 3, 10, 20, 30);
}

static void backwards_on(int device)
{
    double *const x = clone_numbers(device), norm = 0, sum = 7;
    int64_t position = 7;
    assert_ok(ferry_dnrm2(device, 2, x + 2, -1, &norm, FERRY_HOST, FERRY_NOW));
    assert_near(norm, sqrtl(109), 1e-14);
    for (int increment = 0; increment >= -1; increment--) {
        assert_ok(ferry_dscal(device, 3, 5, x, increment, FERRY_NOW));
        assert_ok(ferry_dasum(device, 3, x, increment, &sum, FERRY_HOST, FERRY_NOW));
        assert_ok(ferry_idamax(device, 3, x, increment, &position, FERRY_HOST, FERRY_NOW));
        assert_true(sum == 0 && position == 0);
    }
    assert_ok(ferry_daxpy(device, 3, 2, x, -1, x + 3, 1, FERRY_NOW));
    assert_numbers_then_free(device, x, 1, 2, 3, 16, 24, 32);
}

static void zero_increments_on(int device)
{
    double *x = clone_numbers(device), result = 0;
    assert_ok(ferry_ddot(device, 3, x + 1, 0, x + 3, 1, &result, FERRY_HOST, FERRY_NOW));
    assert_near(result, 120, 0);
    assert_ok(ferry_dnrm2(device, 4, x + 2, 0, &result, FERRY_HOST, FERRY_NOW));
    assert_near(result, 6, 0);
    assert_ok(ferry_daxpy(device, 3, 2, x + 1, 0, x + 3, 1, FERRY_NOW));
    assert_ok(ferry_daxpy(device, 3, 2, x + 3, 1, x, 0, FERRY_NOW));
    assert_numbers_then_free(device, x, 145, 2, 3, 14, 24, 34);

    /* These depend on the order of the steps. */
    x = clone_numbers(device);
    assert_ok(ferry_daxpby(device, 3, 1, x, -1, 10, x + 3, 0, FERRY_NOW));
    assert_numbers_then_free(device, x, 1, 2, 3, 10321, 20, 30);
    x = clone_numbers(device);
    assert_ok(ferry_dswap(device, 3, x, 0, x + 3, -1, FERRY_NOW));
    assert_numbers_then_free(device, x, 10, 2, 3, 20, 30, 1);
    x = clone_numbers(device);
    assert_ok(ferry_daxpy(device, 100000, 1, x + 1, 0, x, 0, FERRY_NOW));
    assert_ok(ferry_daxpy(device, 3, 1, x + 2, 0, x + 2, 0, FERRY_NOW));
    assert_numbers_then_free(device, x, 200001, 2, 24, 10, 20, 30);
}

static void wide_offsets_on(int device)
{
    if (sizeof(size_t) < 8)
        skip_because("addresses have 32 bits");
    const int64_t increment = (INT64_C(1) << 29) + 2;
    double *const small = clone_numbers(device), result = 0;
    double *const wide = device_alloc(device, (size_t)(increment + 1) * sizeof *wide);
    assert_ok(ferry_daxpby(device, 2, 3, small, 1, 0, wide, increment, FERRY_NOW));
    assert_device_equal(device, wide + increment, &(double){6}, sizeof(double));
    assert_ok(
        ferry_ddot(device, 2, wide, -increment, small + 3, 1, &result, FERRY_HOST, FERRY_NOW));
    assert_near(result, 120, 0);

    int32_t *const index = device_clone(device, &(int32_t){(int32_t)increment}, sizeof *index);
    assert_ok(ferry_gather(FERRY_ARRAY(small, device, 1), FERRY_ARRAY(wide, device, increment + 1),
                           0, FERRY_ARRAY(index, device, 1), 0, NULL, 0, FERRY_NOW));
    assert_ok(ferry_free(index));
    assert_ok(ferry_free(wide));
    assert_numbers_then_free(device, small, 6, 2, 3, 10, 20, 30);
}

static void complex_macros_on(int device)
{
    double *const x = clone_numbers(device);
    double complex *const z = (double complex *)x;
    const double complex factors[] = {1 + 2 * I, 0}, *factor = factors;
    assert_ok(FERRY_FILL(z, device, 2, 3 - I, FERRY_NOW));
    assert_ok(FERRY_AXPY(device, 1, 2 * I, z, z + 1, FERRY_NOW));
    assert_ok(ferry_scal(FERRY_RATIO(*factor++, x + 5, x + 4, device), FERRY_ARRAY(z, device, 1), 0,
                         FERRY_NOW));
    assert_ptr_equal(factor, factors + 1);
    assert_numbers_then_free(device, x, 7.5, 7.5, 5, 5, 20, 30);
}

ON_BOTH(the_macros_keep_imaginary_parts, complex_macros_on)
ON_BOTH(empty_work_launches_nothing, empty_work_on)
ON_BOTH(an_alpha_of_zero_ends_axpy_at_once, zero_alpha_on)
ON_BOTH(negative_increments_run_backwards_or_do_nothing, backwards_on)
ON_BOTH(zero_increments_repeat_an_element, zero_increments_on)
ON_BOTH(offsets_have_64_bits, wide_offsets_on)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_work_launches_nothing),
        cmocka_unit_test(an_alpha_of_zero_ends_axpy_at_once),
        cmocka_unit_test(negative_increments_run_backwards_or_do_nothing),
        cmocka_unit_test(zero_increments_repeat_an_element),
        cmocka_unit_test(offsets_have_64_bits),
        cmocka_unit_test(the_macros_keep_imaginary_parts),
    };
    return RUN_TESTS(tests);
}
