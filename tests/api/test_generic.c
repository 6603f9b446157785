/* The one-line forms of generic.h. */
#include "support/support.h"

#include <complex.h>

static void types_come_from_the_pointer(void **state)
{
    (void)state;
    assert_int_equal(FERRY_TYPE_OF((char *)0), FERRY_I8);
    assert_int_equal(FERRY_TYPE_OF((uint8_t *)0), FERRY_U8);
    assert_int_equal(FERRY_TYPE_OF((int16_t *)0), FERRY_I16);
    assert_int_equal(FERRY_TYPE_OF((uint32_t *)0), FERRY_U32);
    assert_int_equal(FERRY_TYPE_OF((int64_t *)0), FERRY_I64);
    assert_int_equal(FERRY_TYPE_OF((unsigned long long *)0), FERRY_U64);
    assert_int_equal(FERRY_TYPE_OF((const float *)0), FERRY_F32);
    assert_int_equal(FERRY_TYPE_OF((double *)0), FERRY_F64);
    assert_int_equal(FERRY_TYPE_OF((float complex *)0), FERRY_C32);
    assert_int_equal(FERRY_TYPE_OF((const double complex *)0), FERRY_C64);
}

static void an_array_is_row_major_and_evaluates_its_arguments_once(void **state)
{
    (void)state;
    double a[2][3][4] = {0}, *next = &a[0][0][0];
    int rows = 3;
    /* NOLINTNEXTLINE(bugprone-macro-repeated-side-effects) */
    const ferry_view *const view = FERRY_ARRAY(next++, FERRY_HOST, 2, rows++, 4);
    assert_int_equal(rows, 4);
    assert_ptr_equal(next, &a[0][0][1]);
    assert_ptr_equal(view->data, a);
    assert_int_equal(view->rank, 3);
    assert_memory_equal(view->extent, ((int64_t[]){2, 3, 4}), sizeof(int64_t[3]));
    assert_memory_equal(view->stride, ((int64_t[]){96, 32, 8}), sizeof(int64_t[3]));
}

#define assert_fills(type, value, expected)                                                        \
    do {                                                                                           \
        const type zeros[3] = {0}, wanted[3] = {expected, expected};                               \
        __typeof__(type) *const data = device_clone(device, zeros, sizeof zeros);                  \
        assert_ok(FERRY_FILL(data, device, 2, value, FERRY_NOW));                                  \
        assert_device_equal(device, data, wanted, sizeof wanted);                                  \
        assert_ok(ferry_free(data));                                                               \
    } while (0)

static void a_fill_converts_its_value(void **state)
{
    (void)state;
    const int device = test_device();
    assert_fills(unsigned char, 200, 200);
    assert_fills(unsigned char, 200.0, 200);
    assert_fills(short, -3, -3);
    assert_fills(int, 2.75, 2);
    assert_fills(unsigned, 3e9, 3000000000U);
    assert_fills(uint64_t, UINT64_MAX, UINT64_MAX);
    assert_fills(uint64_t, 1e19, UINT64_C(10000000000000000000));
    assert_fills(float, 3, 3.0F);
    assert_fills(double, 0.5F, 0.5);
    assert_fills(float complex, 2, 2.0F);
    assert_fills(double complex, 1 + 2 * I, 1 + 2 * I);
}

static void a_copy_needs_one_type_and_a_valid_shape(void **state)
{
    (void)state;
    const int device = test_device();
    const float in[] = {1, 2, 3};
    float *const out = device_alloc(device, sizeof in);
    assert_ok(FERRY_COPY(out, device, in, FERRY_HOST, 3, FERRY_NOW));
    assert_fails(FERRY_COPY((int *)out, device, in + 1, FERRY_HOST, 2, FERRY_NOW),
                 FERRY_ERR_ARGUMENT, "type");
    assert_fails(FERRY_FILL(out, device, -1, 0, FERRY_NOW), FERRY_ERR_ARGUMENT, "extent");
    assert_fails(FERRY_FILL(out, device, INT64_MAX, 0, FERRY_NOW), FERRY_ERR_ARGUMENT, "overflow");
    assert_fails(FERRY_FILL(out, 99, 3, 0, FERRY_NOW), FERRY_ERR_DEVICE, "99");
    assert_fails(ferry_fill(FERRY_ARRAY(out, device, 1, 1, 1, 1, 1, 1, 1, 1, 1), &in[2], FERRY_NOW),
                 FERRY_ERR_ARGUMENT, "rank");
    assert_device_equal(device, out, in, sizeof in);
    assert_ok(ferry_free(out));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_come_from_the_pointer),
        cmocka_unit_test(an_array_is_row_major_and_evaluates_its_arguments_once),
        cmocka_unit_test(a_fill_converts_its_value),
        cmocka_unit_test(a_copy_needs_one_type_and_a_valid_shape),
    };
    return RUN_TESTS(tests);
}
