/* Numbers at the ends of the range, and callers with traps, another rounding or a small stack. */
#include "api/arrays.h"

#include <fenv.h>
#include <float.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MANY = 1 << 17 }; /* enough for a team of threads */

static ferry_view vector(void *data, int device, int type, int64_t count, int64_t step)
{
    return (ferry_view){data,
                        device,
                        type,
                        1,
                        .extent = {count},
                        .stride = {step * (int64_t)ferry_type_size(type)}};
}

static ferry_view at(const struct array *array, int64_t position)
{
    return vector((char *)array->view.data + position * array->view.stride[0], array->view.device,
                  array->view.type, 1, 1);
}

static struct array filled(int device, int type, int64_t count, exact value)
{
    struct rng rng = rng_seeded(13);
    struct array array = dense_array(&rng, device, type, count, 0);
    array_fill(&array, value);
    array_upload(&array);
    return array;
}

/* Of any size that the type has, and as often as not within a few powers of two of an end. */
static exact anywhere(struct rng *rng, int type)
{
    const bool single = real_type(type) == FERRY_F32;
    const int least = single ? -149 : -1074, most = single ? 127 : 1023;
    const int64_t kind = rng_between(rng, 0, 3);
    const int power = (int)(kind == 0   ? rng_between(rng, least, least + 30)
                            : kind == 1 ? rng_between(rng, most - 2, most)
                                        : rng_between(rng, least, most));
    const int other = (int)(rng_between(rng, 0, 3) ? power - rng_between(rng, 0, 2)
                                                   : rng_between(rng, least, power));
    const long double a = ldexpl(1 + (long double)rng_between(rng, 0, 998) / 1000, power);
    const long double b = ldexpl((long double)rng_between(rng, -1998, 1998) / 1000, other);
    return rounded(type, !is_complex(type) ? a : rng_between(rng, 0, 1) ? pair(a, b) : pair(b, -a));
}

/* Gives 1 if the value is in range, and so was checked. */
static int check_if_in_range(const struct array *array, int64_t position, exact right)
{
    const bool single = real_type(array->view.type) == FERRY_F32;
    if (cabsl(right) > (single ? FLT_MAX : DBL_MAX) / 2)
        return 0;
    assert_near(array_get(array, position), right,
                16 * epsilon(array->view.type) * cabsl(right) +
                    4 * (single ? 0x1p-149 : 0x1p-1074));
    return 1;
}

static void require_wide_reference(void)
{
    if (LDBL_MAX_EXP < 4 * DBL_MAX_EXP)
        skip_because("the reference needs a long double with a wider range");
}

static void ratios(int device)
{
    enum { TRIES = 300 };
    require_wide_reference();
    struct rng rng = rng_seeded(13);
    for (int type = FERRY_F64; type <= FERRY_C64; type += FERRY_C64 - FERRY_F64) {
        struct array parts = filled(device, type, 2 * (int64_t)TRIES, 1);
        struct array results = filled(device, type, TRIES, 1);
        for (int64_t i = 0; i < parts.count; i++)
            array_set(&parts, i, anywhere(&rng, type));
        array_upload(&parts);
        exact right[TRIES];
        for (int64_t i = 0; i < TRIES; i++) {
            const exact factor = i % 3 ? anywhere(&rng, type) : -1;
            const ferry_view top = at(&parts, 2 * i), bottom = at(&parts, 2 * i + 1);
            const ferry_view result = at(&results, i);
            ferry_scalar ratio;
            assert_ok(ferry_scalar_ratio(&ratio, (double)creall(factor), &top, &bottom));
            ratio.imag = (double)cimagl(factor);
            assert_ok(ferry_scal(&ratio, &result, 0, FERRY_NOW));
            right[i] = factor * array_get(&parts, 2 * i) / array_get(&parts, 2 * i + 1);
        }
        array_download(&results);
        int checked = 0;
        for (int i = 0; i < TRIES; i++)
            checked += check_if_in_range(&results, i, right[i]);
        assert_true(checked > TRIES / 3);
        array_free(&parts);
        array_free(&results);
    }
}
ON_BOTH(a_ratio_is_right_wherever_its_value_is_in_range, ratios)

static void quotients(int device)
{
    enum { COUNT = 4000 };
    require_wide_reference();
    struct rng rng = rng_seeded(13);
    for (int type = FERRY_C32; type <= FERRY_C64; type++) {
        struct array a = filled(device, type, COUNT, 0), b = filled(device, type, COUNT, 0);
        struct array q = filled(device, type, COUNT, 0), m = filled(device, type, COUNT, 0);
        for (int64_t i = 0; i < COUNT; i++) {
            array_set(&a, i, anywhere(&rng, type));
            array_set(&b, i, anywhere(&rng, type));
        }
        array_upload(&a);
        array_upload(&b);
        assert_ok(
            FERRY_EVAL(FERRY_NOW, "q = a / b; m = abs(a)", &q.view, &a.view, &b.view, &m.view));
        array_download(&q);
        array_download(&m);
        int checked = 0;
        for (int64_t i = 0; i < COUNT; i++)
            checked += check_if_in_range(&q, i, array_get(&a, i) / array_get(&b, i)) &
                       check_if_in_range(&m, i, cabsl(array_get(&a, i)));
        assert_true(checked > COUNT / 3);
        array_free(&a), array_free(&b), array_free(&q), array_free(&m);
    }
}
ON_BOTH(complex_quotients_and_magnitudes_are_right_at_both_ends, quotients)

static void largest(int device)
{
    for (int type = FERRY_C32; type <= FERRY_C64; type++)
        for (int64_t step = 1; step <= 2; step++) {
            const long double most = type == FERRY_C32 ? FLT_MAX : DBL_MAX;
            struct array x = filled(device, type, 6000, pair(most, 0));
            array_set(&x, 10, pair(0.6L * most, 0.6L * most));
            array_set(&x, 4000, pair(-0.9L * most, 0.8L * most));
            array_set(&x, 4002, pair(0.8L * most, 0.9L * most));
            const ferry_view view = vector(x.view.data, device, type, 6000 / step, step);
            const int64_t winner[] = {4000, 5000, 5500};
            for (int i = 0; i < 3; i++) {
                if (i)
                    array_set(&x, winner[i], pair(0, i == 1 ? INFINITY : NAN));
                array_upload(&x);
                int64_t found = -1;
                assert_ok(ferry_iamax(&view, FERRY_ARRAY(&found, FERRY_HOST, 1), FERRY_NOW));
                assert_int_equal(found, winner[i] / step);
            }
            array_free(&x);
        }
}
ON_BOTH(iamax_tells_apart_elements_whose_sizes_overflow, largest)

static void float_sums(int device)
{
    enum { COUNT = 512 };
    const exact huge = pair(0x1p127, 0x1p126);
    struct array x = filled(device, FERRY_C32, COUNT, huge),
                 y = filled(device, FERRY_C32, COUNT, 4);
    for (int64_t i = COUNT / 2 + 1; i < COUNT; i++)
        array_set(&x, i, -huge);
    array_upload(&x);
    double complex sum = 0;
    double real = 0;
    const ferry_view *const to_sum = FERRY_ARRAY(&sum, FERRY_HOST, 1);
    const ferry_view *const to_real = FERRY_ARRAY(&real, FERRY_HOST, 1);
    assert_ok(ferry_sum(&x.view, to_sum, FERRY_NOW));
    assert_near(sum, 2 * huge, 0);
    assert_ok(ferry_dot(&x.view, &y.view, to_sum, FERRY_NOW));
    assert_near(sum, 8 * huge, 0);
    assert_ok(ferry_dotc(&x.view, &y.view, to_sum, FERRY_NOW));
    assert_near(sum, 8 * conjl(huge), 0);
    assert_ok(ferry_asum(&x.view, to_real, FERRY_NOW));
    assert_near(real, COUNT * magnitude(huge), 0);
    assert_ok(ferry_axpy_sqnorm(FERRY_SCALAR(1), &y.view, &x.view, 0, to_real, FERRY_NOW));
    assert_near(real, COUNT * 0x5p252L, 0);

    array_fill(&y, pair(0x1p-1, 0));
    array_set(&x, COUNT / 2, 0);
    array_upload(&x);
    array_upload(&y);
    float typed = 0;
    assert_ok(ferry_sdot(device, 2 * (int64_t)COUNT, x.view.data, 1, y.view.data, 1, &typed,
                         FERRY_HOST, FERRY_NOW));
    assert_near(typed, 0x1p126, 0);
    array_free(&x), array_free(&y);
}
ON_BOTH(sums_of_floats_survive_an_overflow_on_the_way, float_sums)

/* Each product of floats overflows, or vanishes, though its sum fits a double. */
static void float_products(int device)
{
    enum { ROWS = 83, COLUMNS = 45, COUNT = ROWS * COLUMNS };
    for (int i = 0; i < 4; i++) {
        const int type = i % 2 ? FERRY_C32 : FERRY_F32;
        const long double size = i / 2 ? 0x1p70L : 0x1p-80L, product = size * size;
        const float alpha[2] = {i / 2 ? 0x1p-100F : 0x1p100F}, zero[2] = {0};
        struct array a = filled(device, type, COUNT, size), y = filled(device, type, ROWS, NAN);
        double sum[2] = {0};
        const ferry_view result = vector(sum, FERRY_HOST, i % 2 ? FERRY_C64 : FERRY_F64, 1, 1);
        assert_ok(ferry_dotc(&a.view, &a.view, &result, FERRY_NOW));
        assert_near(sum[0], COUNT * product, 0);
        assert_ok(FERRY_EVAL(FERRY_NOW, "s = sqrt(sum(abs2(a)))", FERRY_ARRAY(sum, FERRY_HOST, 1),
                             &a.view));
        assert_near(sum[0] / size, sqrtl(COUNT), 1e-12);
        for (const char *trans = "NT"; *trans; trans++) {
            void *const data = a.view.data;
            assert_ok(i % 2 ? ferry_cgemv(device, *trans, ROWS, COLUMNS, alpha, data, ROWS, data, 1,
                                          zero, y.view.data, 1, FERRY_NOW)
                            : ferry_sgemv(device, *trans, ROWS, COLUMNS, *alpha, data, ROWS, data,
                                          1, 0, y.view.data, 1, FERRY_NOW));
            array_download(&y);
            for (int k = 0; k < (*trans == 'N' ? ROWS : COLUMNS); k++)
                assert_near(array_get(&y, k), (*trans == 'N' ? COLUMNS : ROWS) * product * *alpha,
                            0);
        }
        array_free(&a), array_free(&y);
    }
}
ON_BOTH(products_of_floats_have_the_range_of_doubles, float_products)

static void wide_factors(int device)
{
    enum { COUNT = 37 };
    int32_t order[COUNT];
    for (int i = 0; i < COUNT; i++)
        order[i] = i;
    int32_t *const index = device_clone(device, order, sizeof order);
    for (int i = 0; i < 8; i++) {
        const int type = i & 1 ? FERRY_C32 : FERRY_F32;
        const long double size = i & 2 ? 0x1p100L : 0x1p-100L, right = 1 / size;
        struct array x = filled(device, type, COUNT, size), y = filled(device, type, COUNT, 0);
        struct array top = filled(device, FERRY_F64, 1, right / size);
        ferry_scalar factor = {.real = (double)(right / size)};
        if (i & 4)
            assert_ok(ferry_scalar_ratio(&factor, 1, &top.view, NULL));
        assert_ok(ferry_gather(&y.view, &x.view, 0, FERRY_ARRAY(index, device, COUNT), 0, &factor,
                               0, FERRY_NOW));
        assert_ok(ferry_axpy(&factor, &x.view, &y.view, 0, FERRY_NOW));
        assert_ok(ferry_axpby(&factor, &x.view, FERRY_SCALAR(2), &y.view, 0, FERRY_NOW));
        assert_ok(ferry_scal(&factor, &x.view, 0, FERRY_NOW));
        array_download(&x), array_download(&y);
        for (int k = 0; k < COUNT; k++) {
            assert_near(array_get(&x, k), right, 0);
            assert_near(array_get(&y, k), 5 * right, 0);
        }
        array_free(&x), array_free(&y), array_free(&top);
    }
    assert_ok(ferry_free(index));
}
ON_BOTH(a_factor_of_floats_need_not_fit_a_float, wide_factors)

static void tiny_additions(int device)
{
    enum { COUNT = 1000 };
    static const int32_t zeros[COUNT];
    int32_t *const index = device_clone(device, zeros, sizeof zeros);
    struct array terms = filled(device, FERRY_F32, COUNT, 0x1p-149);
    struct array sum = filled(device, FERRY_F32, 1, 0x1p-140);
    assert_ok(ferry_scatter_add(&sum.view, &terms.view, 0, FERRY_ARRAY(index, device, COUNT), 0,
                                NULL, 0, FERRY_NOW));
    array_download(&sum);
    assert_near(array_get(&sum, 0), 0x1p-140 + COUNT * 0x1p-149, 0);
    assert_ok(ferry_free(index));
    array_free(&terms), array_free(&sum);
}
ON_BOTH(an_adding_scatter_keeps_subnormal_floats, tiny_additions)

static void constants_reach_the_subnormals(void **state)
{
    (void)state;
    double x = 1;
    assert_ok(FERRY_EVAL(FERRY_NOW, "x = 2**-1074", FERRY_ARRAY(&x, FERRY_HOST, 1)));
    assert_true(x == 0x1p-1074);
}

static int default_environment(void **state)
{
    (void)state;
    return fesetenv(FE_DFL_ENV);
}

/* The results are ordinary, so nothing may trap, and no flag may be left raised. */
static void discarded_numbers(int device, int64_t count, int traps)
{
    struct array big = filled(device, FERRY_F32, count, 1e20),
                 huge = filled(device, FERRY_F64, count, 1e200);
    struct array x = filled(device, FERRY_F64, count, 0), y = filled(device, FERRY_F64, count, 1);
    float single = 0;
    double wide = 0, least = 0;
    assert_int_equal(feclearexcept(FE_ALL_EXCEPT), 0);
#ifdef __GLIBC__
    (void)feenableexcept(traps); /* not every processor can */
    const int enabled = fegetexcept();
#endif
    assert_ok(ferry_snrm2(device, count, big.view.data, 1, &single, FERRY_HOST, FERRY_NOW));
    assert_ok(ferry_dnrm2(device, count, huge.view.data, 1, &wide, FERRY_HOST, FERRY_NOW));
    assert_ok(ferry_daxpy(device, count, INFINITY, y.view.data, 1, huge.view.data, 1, FERRY_NOW));
    assert_ok(FERRY_EVAL(
        FERRY_NOW, "y = where(x != 0, y/x, 2); r = minval(where(x > 0, sqrt(x - 1), 1/0) + y)",
        &y.view, &x.view, FERRY_ARRAY(&least, FERRY_HOST, 1)));
    assert_ok(ferry_axpy(FERRY_SCALAR(1e-300), &big.view, &big.view, 0, FERRY_NOW));
    assert_ok(ferry_scal(FERRY_SCALAR(1e300), &big.view, 0, FERRY_NOW));
    assert_fails(FERRY_EVAL(FERRY_NOW, "x = 1e999", &x.view), FERRY_ERR_ARGUMENT, "too large");
    assert_int_equal(fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW), 0);
#ifdef __GLIBC__
    assert_int_equal(fegetexcept(), enabled);
#else
    (void)traps;
#endif
    assert_int_equal(fesetenv(FE_DFL_ENV), 0);
    assert_near(single / sqrtl(count), 1e20, 1e15);
    assert_near(wide / sqrtl(count), 1e200, 1e188);
    assert_true(isinf(least));
    array_download(&y);
    assert_near(array_get(&y, count - 1), 2, 0);
    array_free(&big), array_free(&huge), array_free(&x), array_free(&y);
}

static void traps(int device)
{
    for (int64_t count = 101; count < 2 * (int64_t)MANY; count += MANY) {
        discarded_numbers(device, count, FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
        discarded_numbers(device, count, 0);
    }
}
ON_BOTH(discarded_numbers_neither_trap_nor_raise_flags, traps)

/* 1 + 2^-80 is 1 unless the rounding is upward, so each element shows its own thread's mode. */
static void rounding(int device)
{
    if (device != FERRY_HOST && !FERRY_OFFLOAD_CPU)
        return; /* a GPU has its own */
    struct array tiny = filled(device, FERRY_F64, MANY, 0x1p-80);
    struct array y = filled(device, FERRY_F64, MANY, 1);
    int32_t *const order = malloc(MANY * sizeof *order);
    for (int i = 0; i < MANY; i++)
        order[i] = i;
    int32_t *const index = device_clone(device, order, MANY * sizeof *order);
    const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_TONEAREST};
    for (int i = 0; i < 3; i++) {
        assert_ok(FERRY_FILL((double *)y.view.data, device, MANY, 1.0, FERRY_NOW));
        assert_int_equal(fesetround(modes[i]), 0);
        assert_ok(ferry_axpy(FERRY_SCALAR(1), &tiny.view, &y.view, 0, FERRY_NOW));
        assert_ok(FERRY_EVAL(FERRY_NOW, "y += t*(1 + 2**-80 - 1 == 0)", &y.view, &tiny.view));
        assert_ok(ferry_scatter_add(&y.view, &tiny.view, 0, FERRY_ARRAY(index, device, MANY), 0,
                                    NULL, 0, FERRY_NOW));
        assert_int_equal(fegetround(), modes[i]);
        assert_int_equal(fesetround(FE_TONEAREST), 0);
        array_download(&y);
        for (int64_t k = 0; k < MANY; k += 61)
            assert_near(array_get(&y, k), modes[i] == FE_UPWARD ? 1 + 3 * DBL_EPSILON : 1, 0);
    }
    assert_ok(ferry_free(index));
    free(order);
    array_free(&tiny), array_free(&y);
}
ON_BOTH(every_thread_rounds_as_the_caller_does, rounding)

struct hungry_calls {
    int device;
    char *memory;
    ferry_status status;
    const unsigned char *stack; /* filled with PAINT */
    ptrdiff_t stack_used;
};

enum { SIDE = 1024, MATRIX_BYTES = 8 * SIDE * SIDE, PAINT = 0xa5 };

static ferry_status hungry_moves(int device, char *memory)
{
    const int types[] = {FERRY_I8, FERRY_I16, FERRY_F32, FERRY_F64, FERRY_C64};
    const int64_t sides[] = {2, 5, 24, 1000};
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < 2 * COUNT_OF(sides) * COUNT_OF(types) && !status; i++) {
        const int type = types[i / 2 % COUNT_OF(types)];
        const int64_t width = (int64_t)ferry_type_size(type), side = sides[i / 2 / COUNT_OF(types)];
        const int64_t other = MATRIX_BYTES / 16 / width / side;
        const ferry_view views[] = {
            {memory, device, type, 2, .extent = {side, other}, {width, side * width}},
            {memory + MATRIX_BYTES,
             device,
             type,
             2,
             .extent = {side, other},
             {other * width, width}}};
        status = ferry_copy(&views[i % 2], &views[1 - i % 2], FERRY_NOW);
    }
    return status;
}

static void *call_hungrily(void *argument)
{
    struct hungry_calls *const calls = argument;
    const int device = calls->device;
    double *const a = (double *)calls->memory, *const x = a + MATRIX_BYTES / 8, *const y = x + SIDE;
    /* 32 reductions of 4 terms each, for 256 results: the most totals that a thread can have. */
    char text[1024] = "y(i) = 0";
    for (int k = 1; k <= 32; k++)
        (void)snprintf(text + strlen(text), 32, " + sum(a(i,j)*%d)", k);
    const ferry_view tall = {a, device, FERRY_F64, 2, .extent = {256, 4}, {8, 8 * (int64_t)SIDE}};
    const ferry_view turned = {
        a, device, FERRY_F64, 2, .extent = {128, 128}, {8 * (int64_t)SIDE, 8}};
    const ferry_view upright = {
        x, device, FERRY_F64, 2, .extent = {128, 128}, {8, 8 * (int64_t)SIDE}};
    calls->status = hungry_moves(device, calls->memory) ||
                    FERRY_EVAL(FERRY_NOW, text, FERRY_ARRAY(y, device, 256), &tall) ||
                    FERRY_EVAL(FERRY_NOW, "x += 2*a", &upright, &turned) ||
                    ferry_dgemv(device, 'N', SIDE, 64, 1, a, SIDE, x, 1, 0, y, 1, FERRY_NOW) ||
                    ferry_dgemv(device, 'T', SIDE, 64, 1, a, SIDE, x, 1, 0, y, 1, FERRY_NOW) ||
                    ferry_dnrm2(device, MANY, a, 2, y, device, FERRY_NOW);
    /* Here, since glibc 2.28 clears a thread's stack at its end. */
    const unsigned char *deepest = calls->stack;
    while (*deepest == PAINT)
        deepest++;
    calls->stack_used = (const unsigned char *)__builtin_frame_address(0) - deepest;
    return NULL;
}

/* The caller does a share of each kernel, so no thread of a team needs more than it does. */
static void stack_use(int device)
{
    enum { STACK_BYTES = 4 << 20 };
#if !defined(__OPTIMIZE__) || defined(INSTRUMENTED)
    skip_because("only optimised code with no sanitizer has small frames");
#endif
    unsigned char *const stack = memset(aligned_alloc(1 << 16, STACK_BYTES), PAINT, STACK_BYTES);
    struct hungry_calls calls = {
        .device = device, .memory = device_alloc(device, 2 * (size_t)MATRIX_BYTES), .stack = stack};
    assert_ok(FERRY_FILL(calls.memory, device, 2 * (int64_t)MATRIX_BYTES, (char)0, FERRY_NOW));
    pthread_attr_t attributes;
    pthread_t thread;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstack(&attributes, stack, STACK_BYTES), 0);
    assert_int_equal(pthread_create(&thread, &attributes, call_hungrily, &calls), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(calls.status, FERRY_OK);
    /* On a CPU, the GPU shape has on its stack what a GPU's team would share. */
    const char *const shape = getenv("FERRY_SHAPE");
    const bool emulates = shape && strcmp(shape, "gpu") == 0;
    assert_in_range(calls.stack_used, 1 << 10, (emulates ? 96 : 48) << 10);
    free(stack);
    assert_ok(ferry_free(calls.memory));
}
ON_BOTH(a_call_needs_at_most_48_kib_of_stack, stack_use)

int main(void)
{
    /* Small transposes then take the path of large ones, which needs the most stack. */
    setenv("FERRY_STREAMING_BYTES", "256K", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ratio_is_right_wherever_its_value_is_in_range),
        cmocka_unit_test(complex_quotients_and_magnitudes_are_right_at_both_ends),
        cmocka_unit_test(iamax_tells_apart_elements_whose_sizes_overflow),
        cmocka_unit_test(sums_of_floats_survive_an_overflow_on_the_way),
        cmocka_unit_test(products_of_floats_have_the_range_of_doubles),
        cmocka_unit_test(a_factor_of_floats_need_not_fit_a_float),
        cmocka_unit_test(an_adding_scatter_keeps_subnormal_floats),
        cmocka_unit_test(constants_reach_the_subnormals),
        cmocka_unit_test_teardown(discarded_numbers_neither_trap_nor_raise_flags,
                                  default_environment),
        cmocka_unit_test_teardown(every_thread_rounds_as_the_caller_does, default_environment),
        cmocka_unit_test(a_call_needs_at_most_48_kib_of_stack),
    };
    return RUN_TESTS(tests);
}
