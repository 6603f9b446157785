/* The maths functions, against those of long double. */
#include "formula/cases.h"

#include <fenv.h>
#include <float.h>
#include <stdio.h>
#include <string.h>

enum { MOST_ULPS = 4 };

#define CASE_WITH_MATHS(name)                                                                      \
    static void name##_with_maths(int device);                                                     \
    CASE_ON_BOTH(name)                                                                             \
    {                                                                                              \
        if (has_maths(device))                                                                     \
            name##_with_maths(device);                                                             \
    }                                                                                              \
    static void name##_with_maths(int device)

/* No double is nearer to a multiple of pi/2. glibc's cosine and tangent of it are up to 15 units
 * off. */
#define HARDEST_ANGLE 0x1.6ac5b262ca1ffp849

static const double special[] = {
    0,       1,         0.5,     2,       3,        2.5,  INFINITY, NAN,  DBL_MAX,
    DBL_MIN, 0x1p-1074, FLT_MAX, FLT_MIN, 0x1p-149, M_PI, M_PI / 2, 1e22, 0x1p53 - 1,
    709.7,   710.4,     745,     88.7,    89.3,     103,  26.5,     9.5,  HARDEST_ANGLE,
};

enum { SPECIALS = 2 * COUNT_OF(special), SPECIAL_PAIRS = SPECIALS * SPECIALS };

static double special_number(int64_t i)
{
    return i % 2 ? -special[i % SPECIALS / 2] : special[i % SPECIALS / 2];
}

/* From the whole range of the type, from where most functions are worth calling, or from near 1. */
static double random_number(struct rng *rng, bool single)
{
    const int most = single ? FLT_MAX_EXP : DBL_MAX_EXP,
              digits = single ? FLT_MANT_DIG : DBL_MANT_DIG;
    switch (rng_next(rng) % 4) {
    case 0:
        return ldexp(rng_real(rng), (int)rng_between(rng, -most - digits, most));
    case 1:
        return 1 + ldexp(rng_real(rng), -(int)rng_between(rng, 0, digits));
    default:
        return ldexp(rng_real(rng), (int)rng_between(rng, -2, 10));
    }
}

/* Each pair of special numbers, and then random ones. `which` is 0 or 1, of the pair. */
static double argument(struct rng *rng, int type, int64_t i, int which)
{
    return i < SPECIAL_PAIRS ? special_number(which ? i / SPECIALS : i)
                             : random_number(rng, real_type(type) == FERRY_F32);
}

/* In units of the last place of `size`. Infinities and NaNs must be just those, and so must the
   sign of a zero that is exact. An infinity is otherwise the number after the largest. */
static long double ulps(int type, long double got, long double wanted, long double size)
{
    const bool single = real_type(type) == FERRY_F32;
    const long double beyond = ldexpl(1, single ? FLT_MAX_EXP : DBL_MAX_EXP);
    if (isnan(got) || isnan(wanted))
        return isnan(got) && isnan(wanted) ? 0 : INFINITY;
    if (isinf(wanted) || (got == 0 && wanted == 0))
        return got == wanted && !signbit(got) == !signbit(wanted) ? 0 : INFINITY;
    const int least = (single ? FLT_MIN_EXP : DBL_MIN_EXP) - 1;
    const int power = size > ldexpl(1, least) ? ilogbl(fminl(size, 0.75L * beyond)) : least;
    const long double error =
        fabsl(fmaxl(-beyond, fminl(got, beyond)) - fmaxl(-beyond, fminl(wanted, beyond)));
    return ldexpl(error, (single ? FLT_MANT_DIG : DBL_MANT_DIG) - 1 - power);
}

static const struct {
    const char *text;
    long double (*of_one)(long double), (*of_two)(long double, long double);
    int most_ulps;
} functions[] = {
    {"exp(x)", expl, NULL, MOST_ULPS},        {"log(x)", logl, NULL, MOST_ULPS},
    {"log10(x)", log10l, NULL, MOST_ULPS},    {"sin(x)", sinl, NULL, MOST_ULPS},
    {"cos(x)", cosl, NULL, MOST_ULPS},        {"tan(x)", tanl, NULL, MOST_ULPS},
    {"asin(x)", asinl, NULL, MOST_ULPS},      {"acos(x)", acosl, NULL, MOST_ULPS},
    {"atan(x)", atanl, NULL, MOST_ULPS},      {"sinh(x)", sinhl, NULL, MOST_ULPS},
    {"cosh(x)", coshl, NULL, MOST_ULPS},      {"tanh(x)", tanhl, NULL, MOST_ULPS},
    {"erf(x)", erfl, NULL, MOST_ULPS},        {"erfc(x)", erfcl, NULL, MOST_ULPS},
    {"atan2(x, y)", NULL, atan2l, MOST_ULPS}, {"hypot(x, y)", NULL, hypotl, MOST_ULPS},
    {"x**y", NULL, powl, MOST_ULPS},          {"floor(x)", floorl, NULL, 0},
    {"ceiling(x)", ceill, NULL, 0},           {"mod(x, y)", NULL, fmodl, 0},
    {"sign(x, y)", NULL, copysignl, 0},
};

static void check_real_functions(int device, int type)
{
    struct rng rng = rng_seeded((uint64_t)type);
    const int64_t count = SPECIAL_PAIRS + scaled_trials(3001);
    struct array x = dense_array(&rng, device, type, count, 0);
    struct array y = dense_array(&rng, device, type, count, 1);
    struct array result = dense_array(&rng, device, type, count, 0);
    for (int64_t i = 0; i < count; i++) {
        array_set(&x, i, argument(&rng, type, i, 0));
        array_set(&y, i, argument(&rng, type, i, 1));
    }
    array_upload(&x);
    array_upload(&y);
    int failures = 0;
    for (size_t f = 0; f < COUNT_OF(functions); f++) {
        char text[64];
        snprintf(text, sizeof text, "with r, x, y; r = %s", functions[f].text);
        RUN(text, &result.view, &x.view, &y.view);
        array_download(&result);
        long double worst = 0;
        for (int64_t i = 0; i < count; i++) {
            const long double a = creall(array_get(&x, i)), b = creall(array_get(&y, i));
            const long double got = creall(array_get(&result, i));
            const long double wanted =
                functions[f].of_one ? functions[f].of_one(a) : functions[f].of_two(a, b);
            const long double error = ulps(type, got, wanted, fabsl(wanted));
            const bool is_known_miss =
                (functions[f].of_one == cosl || functions[f].of_one == tanl) &&
                fabsl(a) == HARDEST_ANGLE;
            worst = is_known_miss || isnan(b) ? worst : fmaxl(worst, error);
            /* A NaN has no sign to take. */
            if (error <= (is_known_miss ? 15 : functions[f].most_ulps) ||
                (functions[f].of_two == copysignl && isnan(b)))
                continue;
            fprintf(stderr, "%s of %La, %La in type %d is %La, not %La: %.2Lf ulps\n",
                    functions[f].text, a, b, type, got, wanted, error);
            failures++;
            break;
        }
        printf("%s %.1Lf%s", functions[f].text, worst, f + 1 < COUNT_OF(functions) ? "; " : "\n");
    }
    array_free(&x);
    array_free(&y);
    array_free(&result);
    assert_int_equal(failures, 0);
}

CASE_WITH_MATHS(real_functions_are_within_4_ulps)
{
    check_real_functions(device, FERRY_F64);
    check_real_functions(device, FERRY_F32);
}

/* A large result magnifies the error of the base's logarithm, most of all for a base near 1. */
CASE_WITH_MATHS(powers_are_right_up_to_the_ends_of_the_range)
{
    struct rng rng = rng_seeded(1);
    const int64_t count = scaled_trials(3001);
    struct array x = dense_array(&rng, device, FERRY_F64, count, 0);
    struct array y = dense_array(&rng, device, FERRY_F64, count, 0);
    struct array result = dense_array(&rng, device, FERRY_F64, count, 0);
    for (int64_t i = 0; i < count; i++) {
        const double base = exp(ldexp(rng_real(&rng), (int)rng_between(&rng, -6, 2)));
        array_set(&x, i, base);
        array_set(&y, i, 750 * rng_real(&rng) / log(base));
    }
    array_upload(&x);
    array_upload(&y);
    RUN("r = x**y", &result.view, &x.view, &y.view);
    array_download(&result);
    long double worst = 0;
    for (int64_t i = 0; i < count; i++) {
        const long double wanted = powl(creall(array_get(&x, i)), creall(array_get(&y, i)));
        worst = fmaxl(worst, ulps(FERRY_F64, creall(array_get(&result, i)), wanted, wanted));
    }
    printf("%.2Lf ulps\n", worst);
    assert_true(worst <= MOST_ULPS);
    array_free(&x);
    array_free(&y);
    array_free(&result);

    /* A CPU's are exact where they can be. */
    const ferry_view *const base = VECTOR(FERRY_HOST, FERRY_F64, 10, 10, 9, 3, 7, 1024, 1, 625);
    RUN("x = x**y", base, VECTOR(FERRY_HOST, FERRY_F64, 2, 22, 0.5, 33, 1, -0.5, 1e300, 0.75));
    assert_values(base, 100, 1e22, 3, 5559060566555523, 7, 0.03125, 1, 125);
}

/* An infinite angle gives NaN, whatever the size. A subnormal one may give infinity for the small
   part too, where the other has overflowed twice over. */
static bool is_beyond_exp(int type, exact z)
{
    const long double least = type == FERRY_C32 ? FLT_MIN : DBL_MIN, angle = fabsl(cimagl(z));
    return isinf(angle) || (angle > 0 && angle < least && creall(z) > -2 * logl(least));
}

static void check_complex_function(int device, int type, const char *text, exact (*function)(exact))
{
    struct rng rng = rng_seeded((uint64_t)type);
    const int64_t count = SPECIAL_PAIRS + scaled_trials(3001);
    struct array z = dense_array(&rng, device, type, count, 0);
    struct array result = dense_array(&rng, device, type, count, 0);
    for (int64_t i = 0; i < count; i++) {
        const double re = argument(&rng, type, i, 0);
        array_set(&z, i, pair(re, argument(&rng, type, i, 1)));
    }
    array_upload(&z);
    RUN(text, &result.view, &z.view);
    array_download(&result);
    for (int64_t i = 0; i < count; i++) {
        const exact given = array_get(&z, i), got = array_get(&result, i), wanted = function(given);
        const long double size = cabsl(wanted);
        if (isnan(creall(given)) || isnan(cimagl(given)) ||
            (function == cexpl && is_beyond_exp(type, given)))
            continue;
        if (ulps(type, creall(got), creall(wanted), size) > MOST_ULPS ||
            ulps(type, cimagl(got), cimagl(wanted), size) > MOST_ULPS)
            fail_msg("%s of (%La, %La) in type %d is (%La, %La), not (%La, %La)", text,
                     creall(given), cimagl(given), type, creall(got), cimagl(got), creall(wanted),
                     cimagl(wanted));
    }
    array_free(&z);
    array_free(&result);
}

CASE_WITH_MATHS(complex_functions_are_within_4_ulps_of_their_modulus)
{
    for (int i = 0; i < 2; i++) {
        const int type = i ? FERRY_C32 : FERRY_C64;
        check_complex_function(device, type, "r = sqrt(z)", csqrtl);
        check_complex_function(device, type, "r = log(z)", clogl);
        check_complex_function(device, type, "r = exp(z)", cexpl);
    }
}

CASE_WITH_MATHS(functions_have_both_spellings_and_work_anywhere)
{
    const ferry_view *const x = VECTOR(device, FERRY_F64, -7.5, 4, 9);
    const ferry_view *const y = VECTOR(device, FERRY_F64, 0, 0, 0), *const s = VECTOR(device,
                                                                                      FERRY_F32, 0);
    RUN("y = CEIL(x) + 100*fmod(x, 2) + 1000*copysign(1, x)", y, x);
    assert_values(y, -1157, 1004, 1109);
    RUN("y = pow(x, 2) + (-2)**floor(x/4)", y, x);
    assert_values(y, 56.5, 14, 85);
    RUN("s = floor(sum(exp(0*x))/2) + mod(a, 4)", s, x, 7);
    assert_values(s, 4);
    RUN("i = 0:floor(n/2); y(i) = x(mod(n, 3)) + floor(4*atan(1))", 3, y, x);
    assert_values(y, -4.5, -4.5, 85);
    const ferry_view *const z = SINGLE(device, FERRY_C64);
    RUN("z = exp(cmplx(0, x(1)))", z, x);
    fetch(z);
    assert_near(at(z, 0), cexpl(pair(0, 4)), 2 * DBL_EPSILON);
    /* A target, and a name that is listed, are arrays. */
    RUN("cos(i) = cos(0*x(i)); s = sum(cos(i))", y, x, s);
    assert_values(s, 3);
}

static void check_whole_powers(int device, int type, const char *start)
{
    static const int exponents[] = {-100, -7, -4, -3, -2, 3, 4, 5, 6, 7, 8, 12, 101};
    struct rng rng = rng_seeded((uint64_t)type);
    const int64_t count = scaled_trials(3001);
    struct array x = dense_array(&rng, device, type, count, 0);
    struct array y = dense_array(&rng, device, type, count, 0);
    for (int64_t i = 0; i < count; i++)
        array_set(&x, i, (i % 2 ? -1 : 1) * (1 + fabs(rng_real(&rng))));
    array_upload(&x);
    for (size_t e = 0; e < COUNT_OF(exponents); e++) {
        char text[64];
        snprintf(text, sizeof text, "y = %s%d)", start, exponents[e]);
        RUN(text, &y.view, &x.view);
        array_download(&y);
        for (int64_t i = 0; i < count; i++) {
            const long double wanted = powl(creall(array_get(&x, i)), exponents[e]);
            const long double error = ulps(type, creall(array_get(&y, i)), wanted, fabsl(wanted));
            if (error > MOST_ULPS)
                fail_msg("%s in type %d is %.2Lf ulps off", text, type, error);
        }
    }
    array_free(&x);
    array_free(&y);
}

CASE_WITH_MATHS(whole_powers_are_within_4_ulps)
{
    for (int type = FERRY_F32; type <= FERRY_F64; type++) {
        check_whole_powers(device, type, "pow(x, ");
        if (FERRY_DEVICE_MATHS)
            check_whole_powers(device, type, "x**(");
    }
    /* As a float, this exponent would be even. */
    const ferry_view *const x = VECTOR(device, FERRY_F32, -1);
    RUN("x = x**16777217", x);
    RUN("x += pow(x, 16777217)", x);
    assert_values(x, -2);
}

CASE_ON_BOTH(a_target_is_an_array_in_the_whole_text)
{
    const ferry_view *const x = VECTOR(device, FERRY_F64, 5, 7);
    const ferry_view *const y = VECTOR(device, FERRY_F64, 0, 0);
    RUN("y(i) = cos(i); cos(i) = 1 - i", y, x);
    assert_values(y, 5, 7);
    RUN("exp = 2*y; y(i) = exp(i) + exp(0)", x, y);
    assert_values(y, 20, 24);
    RUN("abs = abs(-y)", x, y);
    assert_values(x, 20, 24);

    const ferry_view *const c = VECTOR(device, FERRY_I32, 1, 0);
    assert_fails(FERRY_EVAL(FERRY_NOW, "log(i) = i; y(i) = log(c(i))", x, y, c), FERRY_ERR_ARGUMENT,
                 "look-up or a call");
    RUN("with log, y, c; log(i) = i; y(i) = log(c(i))", x, y, c);
    assert_values(y, 1, 0);
}

/* In floats, the angle would have no digit left. */
CASE_WITH_MATHS(a_function_of_scalars_is_worked_out_in_doubles)
{
    const ferry_view *const x = VECTOR(device, FERRY_F32, 1);
    RUN("x *= sin(a)", x, 123456789.25);
    fetch(x);
    assert_near(at(x, 0), sinl(123456789.25L), FLT_EPSILON);
}

CASE_WITH_MATHS(functions_are_right_whatever_the_caller_rounds_to)
{
    enum { COUNT = 200 };
    const ferry_view *const y = ARRAY(device, FERRY_F64, COUNT);
    assert_int_equal(fesetround(FE_UPWARD), 0);
    const ferry_status status = FERRY_EVAL(FERRY_NOW, "y(i) = sin(i/16)", y);
    const int after = fegetround();
    assert_int_equal(fesetround(FE_TONEAREST), 0);
    assert_ok(status);
    assert_int_equal(after, FE_UPWARD);
    fetch(y);
    for (int i = 0; i < COUNT; i++)
        assert_near(at(y, i), sinl(i / 16.0L), 2 * DBL_EPSILON);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_functions_are_within_4_ulps),
        cmocka_unit_test(complex_functions_are_within_4_ulps_of_their_modulus),
        cmocka_unit_test(functions_have_both_spellings_and_work_anywhere),
        cmocka_unit_test(functions_are_right_whatever_the_caller_rounds_to),
        cmocka_unit_test(powers_are_right_up_to_the_ends_of_the_range),
        cmocka_unit_test(whole_powers_are_within_4_ulps),
        cmocka_unit_test(a_target_is_an_array_in_the_whole_text),
        cmocka_unit_test(a_function_of_scalars_is_worked_out_in_doubles),
    };
    return RUN_TESTS(tests);
}
