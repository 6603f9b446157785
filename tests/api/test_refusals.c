/* Bad arguments give a status and a message, and leave the data alone. */
#include "arrays.h"

#define BAD(call, words)     assert_fails(call, FERRY_ERR_ARGUMENT, words)
#define OVERLAP(call, words) assert_fails(call, FERRY_ERR_OVERLAP, words)

/* The data of the case that is running: 64 doubles, and views of parts of them. */
static struct array data;
static double *numbers;
static ferry_view x, y, one;

static ferry_view part(int64_t start, int64_t count, int type)
{
    ferry_view view;
    assert_ok(ferry_view_init(&view, numbers + start, data.view.device, type, 1, &count, NULL));
    return view;
}

static void start(int device)
{
    struct rng rng = rng_seeded(1);
    data = dense_array(&rng, device, FERRY_F64, 64, 0);
    numbers = data.view.data;
    x = part(0, 8, FERRY_F64);
    y = part(16, 8, FERRY_F64);
    one = part(63, 1, FERRY_F64);
}

static void finish(void)
{
    assert_unchanged(&data);
    array_free(&data);
}

static void typed_calls_on(int device)
{
    start(device);
    double *const p = numbers, *const q = numbers + 16;
    assert_fails(ferry_daxpy(99, 8, 1, p, 1, q, 1, FERRY_NOW), FERRY_ERR_DEVICE, "99");
    assert_fails(ferry_daxpy(-2, 0, 1, p, 1, q, 1, FERRY_NOW), FERRY_ERR_DEVICE, "-2");
    assert_fails(ferry_dasum(device, 8, p, 1, q, 99, FERRY_NOW), FERRY_ERR_DEVICE, "result_device");
    BAD(ferry_daxpy(device, 8, 1, NULL, 1, q, 1, FERRY_NOW), "ferry_daxpy: x is null");
    BAD(ferry_daxpy(device, 8, 1, p, 1, NULL, 1, FERRY_NOW), "y is null");
    BAD(ferry_zaxpy(device, 4, NULL, p, 1, q, 1, FERRY_NOW), "ferry_zaxpy: alpha is null");
    BAD(ferry_zaxpby(device, 4, (double[]){1, 1}, p, 1, NULL, q, 1, FERRY_NOW), "beta is null");
    BAD(ferry_ddot(device, 8, p, 1, q, 1, NULL, FERRY_HOST, FERRY_NOW), "result");
    BAD(ferry_daxpy(device, INT64_MAX, 1, p, 1, q, 1, FERRY_NOW), "overflows");
    BAD(ferry_daxpy(device, 3, 1, p, 1, q, INT64_MIN, FERRY_NOW), "incy");
    BAD(ferry_dscal(device, 1000, 2, p, 1, FERRY_NOW), "x");
    BAD(ferry_dscal(device, 8, 2, p, 100, FERRY_NOW), "x");
    BAD(ferry_zdscal(device, 2, 2, (char *)p + 4, 1, FERRY_NOW), "not aligned");
    OVERLAP(ferry_daxpy(device, 8, 1, p, 1, p + 7, 1, FERRY_NOW), "y");
    OVERLAP(ferry_daxpy(device, 8, 1, p + 7, 1, p, 1, FERRY_NOW), "y");
    OVERLAP(ferry_dswap(device, 8, p, -1, p, 1, FERRY_NOW), "y");
    OVERLAP(ferry_daxpy(device, 8, 1, p, 1, p + 3, 0, FERRY_NOW), "y");
    OVERLAP(ferry_dnrm2(device, 8, p, 1, p + 7, device, FERRY_NOW), "result");
    OVERLAP(ferry_ddot(device, 8, p, 1, q, 1, q, device, FERRY_NOW), "result");
    finish();
}

static void views_on(int device)
{
    start(device);
    const ferry_scalar *const two = FERRY_SCALAR(2);
    const ferry_view shorter = part(32, 7, FERRY_F64), floats = part(32, 8, FERRY_F32);
    const ferry_view integers = part(32, 8, FERRY_I64), complexes = part(32, 8, FERRY_C64);
    const ferry_view shifted = part(1, 8, FERRY_F64), inside = part(0, 8, FERRY_F32);
    ferry_view repeated = y, odd_stride = y;
    repeated.stride[0] = 0;
    odd_stride.stride[0] = 12;

    BAD(ferry_axpy(two, NULL, &y, 0, FERRY_NOW), "x is null");
    BAD(ferry_multiply(&y, NULL, &x, 0, FERRY_NOW), "x is null");
    BAD(ferry_convert(&y, NULL, FERRY_NOW), "src is null");
    BAD(ferry_axpy(two, &x, &y, FERRY_CONJ_Y, FERRY_NOW), "flags");
    BAD(ferry_swap(&x, &y, 4, FERRY_NOW), "flags");
    BAD(ferry_axpy(two, &shorter, &y, 0, FERRY_NOW), "extent");
    BAD(ferry_axpy(two, &floats, &y, 0, FERRY_NOW), "type");
    BAD(ferry_multiply(&y, &x, &floats, 0, FERRY_NOW), "type");
    BAD(ferry_scal(two, &integers, 0, FERRY_NOW), "floating");
    BAD(ferry_convert(&y, &integers, FERRY_NOW), "floating");
    BAD(ferry_convert(&integers, &y, FERRY_NOW), "floating");
    BAD(ferry_convert(&y, &complexes, FERRY_NOW), "both must be real or both complex");
    BAD(ferry_scal(two, &odd_stride, 0, FERRY_NOW), "not aligned");
    OVERLAP(ferry_axpy(two, &x, &repeated, 0, FERRY_NOW), "y");
    OVERLAP(ferry_swap(&repeated, &x, 0, FERRY_NOW), "x");
    OVERLAP(ferry_multiply(&x, &y, &shifted, 0, FERRY_NOW), "dst");
    OVERLAP(ferry_convert(&inside, &x, FERRY_NOW), "dst");

    const ferry_view position = part(63, 1, FERRY_I64), complex_one = part(60, 1, FERRY_C64);
    BAD(ferry_sum(&x, NULL, FERRY_NOW), "result is null");
    BAD(ferry_sum(&x, &y, FERRY_NOW), "result has 8 elements");
    BAD(ferry_sum(&x, &position, FERRY_NOW), "result has type");
    BAD(ferry_iamax(&x, &one, FERRY_NOW), "FERRY_I64");
    BAD(ferry_dotc(&complexes, &complexes, &one, FERRY_NOW), "FERRY_C64");
    BAD(ferry_nrm2(&complexes, &complex_one, FERRY_NOW), "FERRY_F64");
    BAD(ferry_axpy_sqnorm(two, &x, &y, 0, &position, FERRY_NOW), "result has type");
    finish();
}

static void scalars_on(int device)
{
    start(device);
    const ferry_view complex_one = part(60, 1, FERRY_C64), in_y = part(20, 1, FERRY_F64);
    const ferry_view integer = part(63, 1, FERRY_I64);
    ferry_scalar alpha;
    BAD(ferry_scalar_init(NULL, 1, 0), "scalar is null");
    BAD(ferry_scalar_ratio(&alpha, 1, &x, NULL), "numerator has 8 elements");
    BAD(ferry_scalar_ratio(&alpha, 1, &one, &integer), "denominator has type");
    BAD(ferry_axpy(NULL, &x, &y, 0, FERRY_NOW), "alpha is null");
    BAD(ferry_axpby(FERRY_SCALAR(1), &x, FERRY_SCALAR(I), &y, 0, FERRY_NOW), "beta has the imag");
    BAD(ferry_scal(&(ferry_scalar){.reserved = {0, 1}}, &x, 0, FERRY_NOW), "reserved");
    BAD(ferry_scal(&(ferry_scalar){.numerator = one.data, .device = device}, &x, 0, FERRY_NOW),
        "numerator of alpha");
    assert_ok(ferry_scalar_ratio(&alpha, 1, &one, &complex_one));
    BAD(ferry_axpy(&alpha, &x, &y, 0, FERRY_NOW), "denominator of alpha is complex");
    assert_ok(ferry_scalar_ratio(&alpha, 1, &in_y, NULL));
    OVERLAP(ferry_axpy(&alpha, &x, &y, 0, FERRY_NOW), "alpha");
    finish();
}

static void lookups_on(int device)
{
    start(device);
    const ferry_view index = part(32, 8, FERRY_I32), too_few = part(32, 7, FERRY_I32);
    const ferry_view in_y = part(16, 8, FERRY_I32), other = part(48, 8, FERRY_I32);
    const ferry_view shorts = part(40, 8, FERRY_I16), more_shorts = part(48, 8, FERRY_I16);
    const ferry_view *const matrix = FERRY_ARRAY(numbers, device, 8, 2);
    BAD(ferry_gather(&y, &x, 0, NULL, 0, NULL, 0, FERRY_NOW), "index is null");
    BAD(ferry_gather(&y, &x, 0, &x, 0, NULL, 0, FERRY_NOW), "index has type");
    BAD(ferry_gather(&y, &x, 1, &index, 0, NULL, 0, FERRY_NOW), "axis is 1");
    BAD(ferry_gather(&y, &x, -1, &index, 0, NULL, 0, FERRY_NOW), "axis is -1");
    BAD(ferry_scatter(&y, &x, 0, &too_few, 0, NULL, 0, FERRY_NOW), "index has 7 entries");
    BAD(ferry_gather(&y, matrix, 0, &index, 0, NULL, 0, FERRY_NOW), "src");
    BAD(ferry_gather(&y, &x, 0, &index, INT64_MAX, NULL, 0, FERRY_NOW), "base");
    BAD(ferry_gather(&y, &x, 0, &index, 0, NULL, FERRY_CONJ_Y, FERRY_NOW), "flags");
    BAD(ferry_gather(&other, &index, 0, &index, 0, FERRY_SCALAR(2), 0, FERRY_NOW), "floating");
    BAD(ferry_gather(&more_shorts, &shorts, 0, &index, 0, NULL, 0, FERRY_NOW), "floating");
    OVERLAP(ferry_gather(&x, &x, 0, &index, 0, NULL, 0, FERRY_NOW), "src");
    OVERLAP(ferry_scatter(&y, &x, 0, &in_y, 0, NULL, 0, FERRY_NOW), "index");
    finish();
}

static void operands_must_share_a_device(void **state)
{
    (void)state;
    const int other = second_test_device();
    start(test_device());
    double on_host[8] = {0};
    double *const elsewhere = device_alloc(other, sizeof on_host);
    ferry_stream *stream;
    assert_ok(ferry_stream_create(other, FERRY_STREAM_SHARED, &stream));
    const ferry_scalar *const two = FERRY_SCALAR(2);
    assert_fails(ferry_axpy(two, FERRY_ARRAY(on_host, FERRY_HOST, 8), &y, 0, FERRY_NOW),
                 FERRY_ERR_DEVICE, "x is on device -1");
    assert_fails(ferry_scal(FERRY_RATIO(1, on_host, on_host, FERRY_HOST), &y, 0, FERRY_NOW),
                 FERRY_ERR_DEVICE, "alpha is read from device -1");
    assert_fails(ferry_sum(&x, FERRY_ARRAY(elsewhere, other, 1), FERRY_NOW), FERRY_ERR_DEVICE,
                 "result is on device");
    assert_fails(ferry_dscal(FERRY_HOST, 8, 2, numbers, 1, FERRY_NOW), FERRY_ERR_DEVICE, "x");
    assert_fails(ferry_dasum(x.device, 8, numbers, 1, one.data, FERRY_HOST, FERRY_NOW),
                 FERRY_ERR_DEVICE, "result");
    assert_fails(ferry_scal(two, &y, 0, stream), FERRY_ERR_DEVICE, "stream");
    assert_ok(ferry_stream_destroy(stream));
    assert_ok(ferry_free(elsewhere));
    finish();
}

ON_BOTH(typed_calls_refuse_bad_vectors, typed_calls_on)
ON_BOTH(mismatched_views_are_refused, views_on)
ON_BOTH(bad_scalars_are_refused, scalars_on)
ON_BOTH(bad_lookups_are_refused, lookups_on)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(typed_calls_refuse_bad_vectors),
        cmocka_unit_test(mismatched_views_are_refused),
        cmocka_unit_test(bad_scalars_are_refused),
        cmocka_unit_test(bad_lookups_are_refused),
        cmocka_unit_test(operands_must_share_a_device),
    };
    return RUN_TESTS(tests);
}
