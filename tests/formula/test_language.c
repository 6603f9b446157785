/* Each rule of ferry/formula.h, on numbers for which there is one right answer. */
#include "formula/cases.h"

#include <float.h>
#include <locale.h>
#include <stdio.h>

struct example {
    const char *text;
    exact value;
};

/* Each is the right side of a statement, in which x is 2, y is 3 and z is 3 + 4i. They are vectors,
   so that nothing is worked out beforehand; a first statement fixes their order. */
static void check_examples(int device, const struct example *examples, size_t count)
{
    const ferry_view *const r = ARRAY(device, FERRY_C64, 2), *const unused =
                                                                 ARRAY(device, FERRY_C64, 2);
    const ferry_view *const x = VECTOR(device, FERRY_F64, 2, 2);
    const ferry_view *const y = VECTOR(device, FERRY_F64, 3, 3);
    const ferry_view *const z = VECTOR(device, FERRY_C64, 3 + 4 * I, 3 + 4 * I);
    for (size_t i = 0; i < count; i++) {
        char text[200];
        snprintf(text, sizeof text, "unused = x + y + z; r = %s", examples[i].text);
        RUN(text, unused, x, y, z, r);
        fetch(r);
        if (at(r, 0) != examples[i].value || at(r, 1) != examples[i].value)
            fail_msg("%s is (%.17Lg, %.17Lg)", examples[i].text, creall(at(r, 0)),
                     cimagl(at(r, 0)));
    }
}

CASE_ON_BOTH(operators_have_fortrans_precedence)
{
    const struct example examples[] = {
        {"x + y*x", 8},
        {"(x + y)*x", 10},
        {"x - y - x", -3},
        {"x - (y - x)", 1},
        {"y/x/x", 0.75},
        {"y/x*x", 3},
        {"y/(x*x)", 0.75},
        {"-x**2", -4},
        {"(-x)**2", 4},
        {"-x + y", 1},
        {"+x", 2},
        {"x*y**2", 18},
        {"x**3**2", 512},
        {"(x**3)**2", 64},
        {"x**-2", 0.25},
        {"x**(-1)*y", 1.5},
        {"x**(1 + 2)", 8},
        {"x**2.0", 4},
        {"x**0", 1},
        {"x**1", 2},
        {"x**40", 0x1p40},
        {"x * -y", -6},
        {"x - -y", 5},
        {"x*-y**2", -18},
        {"1/2", 0.5},
        {"2**3**2", 512},
        {"-2**2", -4},
        {"x + 1 == y", 1},
        {"x < y - 2", 0},
        {"x < -y", 0},
        {"(x < y) + 1", 2},
        {"(x < y) == (y > x)", 1},
        {"(x - 1)**2147483647", 1},
        {"(x - y)**-2147483647", -1},
    };
    check_examples(device, examples, COUNT_OF(examples));
}

CASE_ON_BOTH(comparisons_give_zero_or_one)
{
    const ferry_view *const r = ARRAY(device, FERRY_F32, 4);
    const ferry_view *const x = VECTOR(device, FERRY_F32, 1, 2, 3, NAN);
    RUN("r = x < 2", r, x);
    assert_values(r, 1, 0, 0, 0);
    RUN("r = x <= 2", r, x);
    assert_values(r, 1, 1, 0, 0);
    RUN("r = x > 2", r, x);
    assert_values(r, 0, 0, 1, 0);
    RUN("r = x >= 2", r, x);
    assert_values(r, 0, 1, 1, 0);
    RUN("r = x == 2", r, x);
    assert_values(r, 0, 1, 0, 0);
    RUN("r = x != 2", r, x);
    assert_values(r, 1, 0, 1, 1);
    RUN("r = x/=2", r, x);
    assert_values(r, 1, 0, 1, 1);
    RUN("r = x == x", r, x);
    assert_values(r, 1, 1, 1, 0);
}

CASE_ON_BOTH(functions_and_complex_numbers_have_their_values)
{
    const struct example examples[] = {
        {"abs(-x)", 2},
        {"abs(z)", 5},
        {"abs2(-y)", 9},
        {"abs2(z)", 25},
        {"sqrt(8*x)", 4},
        {"conj(z)", 3 - 4 * I},
        {"CONJG(z)", 3 - 4 * I},
        {"conj(x)", 2},
        {"real(z)", 3},
        {"Dble(z)", 3},
        {"imag(z)", 4},
        {"aimag (z)", 4},
        {"imag(x)", 0},
        {"cmplx(x, y)", 2 + 3 * I},
        {"min(x, y)", 2},
        {"max(x, y)", 3},
        {"min(y, x, 1, 7)", 1},
        {"max(x, 7, y)", 7},
        {"z*z", -7 + 24 * I},
        {"z**2", -7 + 24 * I},
        {"z**3", -117 + 44 * I},
        {"z**0", 1},
        {"x*z", 6 + 8 * I},
        {"z/x", 1.5 + 2 * I},
        {"x - z", -1 - 4 * I},
        {"z/cmplx(0, x)", 2 - 1.5 * I},
        {"x/cmplx(1, 1)", 1 - I},
        {"cmplx(0, x)**-2", -0.25},
        {"z == y", 0},
        {"z == cmplx(y, 4)", 1},
        {"z != conj(z)", 1},
        {"z /= z", 0},
        {"where(x, z, y)", 3 + 4 * I},
        {"where(x > y, z, y)", 3},
    };
    check_examples(device, examples, COUNT_OF(examples));
}

static void check_numbers(int device)
{
    const struct example examples[] = {
        {"2", 2},
        {".5", 0.5},
        {"5.", 5},
        {"0.1", 0.1},
        {"1e-3", 1e-3},
        {"1E+3", 1000},
        {"1.0d0", 1},
        {"2.5D-1", 0.25},
        {"1.e2", 100},
        {"007", 7},
        {"1e1-1", 9},
        {"min(1,5)", 1},
        {"1e300", 1e300},
        {"3.14159265358979323846264338327950288", 3.141592653589793},
        {"1.7976931348623157e308", DBL_MAX},
        {"2.2250738585072014d-308", DBL_MIN},
    };
    check_examples(device, examples, COUNT_OF(examples));
}

CASE_ON_BOTH(numbers_are_read_in_every_form)
{
    check_numbers(device);
}

/* locale.test provides one. */
static void numbers_ignore_the_locale(void **state)
{
    (void)state;
    if (!setlocale(LC_NUMERIC, "") || localeconv()->decimal_point[0] != ',')
        skip_because("it needs a locale with a decimal comma");
    const ferry_view *const r = SINGLE(FERRY_HOST, FERRY_F64);
    RUN("r = 1.25 + .5e1", r);
    assert_values(r, 6.25);
    check_numbers(FERRY_HOST);
    assert_int_equal(localeconv()->decimal_point[0], ',');
    free_arrays();
}

CASE_ON_BOTH(statements_run_in_turn)
{
    const ferry_view *const x = VECTOR(device, FERRY_F64, 1, 2), *const y = VECTOR(device,
                                                                                   FERRY_F64, 0, 0);
    RUN("x += 3; x *= 1 + 1\n x -= 4 - 2\r\n\n\t;; x /= 1 + 1; y = x; x = 0;\n", x, y);
    assert_values(y, 3, 4);
    assert_values(x, 0, 0);
    const ferry_view *const t = ARRAY(device, FERRY_F64, 2);
    RUN("t = x; x = y; y = t", t, x, y);
    assert_values(x, 3, 4);
    assert_values(y, 0, 0);
    const ferry_view *const s = SINGLE(device, FERRY_F64);
    RUN("s = sqrt(sum(x*x)); x = 10*x/s; s += maxval(x)", s, x);
    assert_values(x, 6, 8);
    assert_values(s, 13);
}

CASE_ON_BOTH(names_bind_in_order_and_keep_their_case)
{
    const ferry_view *const r = SINGLE(device, FERRY_F64);
    RUN("r = b_2 - a + 10*A - b_2/2", r, 8, 1, 3);
    assert_values(r, 33);
    const ferry_view *const v = VECTOR(device, FERRY_F64, 0, 0);
    RUN("sum = max + abs(real)", r, 1, -2);
    assert_values(r, 3);
    RUN("abs(i) = e + d", v, 1, 2);
    assert_values(v, 3, 3);
    RUN("i(i) = 4", v);
    assert_values(v, 4, 4);
}

CASE_ON_BOTH(operands_repeat_along_the_indices_that_they_lack)
{
    const ferry_view *const a = ARRAY(device, FERRY_F64, 2, 3), *const b =
                                                                    ARRAY(device, FERRY_F32, 3, 2);
    const ferry_view *const x = VECTOR(device, FERRY_F64, 1, 2), *const y = VECTOR(
                                                                     device, FERRY_I32, 10, 20, 30);
    const ferry_view *const one = VECTOR(device, FERRY_F32, 100);
    RUN("a(i,j) = x(i) + y(j) + c", a, x, y, one);
    assert_values(a, 111, 112, 121, 122, 131, 132);
    RUN("b(row, col) = a( col , row )", b, a);
    assert_values(b, 111, 121, 131, 112, 122, 132);
    RUN("a(i,j) = y(j); b(j,i) = y(j)", a, y, b);
    assert_values(a, 10, 10, 20, 20, 30, 30);
    assert_values(b, 10, 20, 30, 10, 20, 30);
    RUN("a = a + c", a, one);
    assert_values(a, 110, 110, 120, 120, 130, 130);

    const ferry_view *const square = ARRAY(device, FERRY_F64, 2, 2), *const s =
                                                                         SINGLE(device, FERRY_F64);
    RUN("m(i,j) = 10*x(i) + x(j); t = sum(m(i,i))", square, x, s);
    assert_values(square, 11, 21, 12, 22);
    assert_values(s, 33);
}

/* More than a tile of any shape each way, with ragged edges. */
CASE_ON_BOTH(transposed_operands_are_read_and_written_across_tiles)
{
    enum { M = 531, N = 139 };
    for (int type = FERRY_F32; type <= FERRY_C64; type++) {
        const ferry_view *const a = ARRAY(device, type, M, N), *const b = ARRAY(device, type, N, M);
        const ferry_view *const c = ARRAY(device, type, N, M), *const d = ARRAY(device, type, M, N);
        const bool backwards = type == FERRY_F64 || type == FERRY_C32;
        ferry_view read = *b;
        if (backwards)
            assert_ok(ferry_view_slice(&read, b, 0, N - 1, N, -1));
        assert_int_equal(PASSES("d(i,j) = a(i,j) + 2*b(j,i); c(j,i) = d(i,j)", d, a, &read, c), 1);
        RUN("d(i,j) = a(i,j) + 2*b(j,i); c(j,i) = d(i,j)", d, a, &read, c);
        fetch(c);
        fetch(d);
        for (int64_t j = 0; j < N; j++)
            for (int64_t i = 0; i < M; i++) {
                const exact sum = at(a, i + j * M) + 2 * at(b, (backwards ? N - 1 - j : j) + i * N);
                assert_near(at(d, i + j * M), sum, 0);
                assert_near(at(c, j + i * N), sum, 0);
            }
        free_arrays();
    }
}

CASE_ON_BOTH(reductions_run_over_the_indices_that_the_target_lacks)
{
    const ferry_view *const a = ARRAY(device, FERRY_F64, 2, 3), *const s =
                                                                    SINGLE(device, FERRY_F64);
    const ferry_view *const x = VECTOR(device, FERRY_F64, 1, 2), *const y = VECTOR(
                                                                     device, FERRY_F64, 1, 3, 5);
    RUN("a(i,j) = x(i)*y(j)", a, x, y);
    RUN("s = sum(a)", s, a);
    assert_values(s, 27);
    RUN("s = sum(x(i)) + 100*sum(y(j))", s, x, y);
    assert_values(s, 3 + 100 * 9);
    RUN("s = sum(a)/sum(1) + maxval(a) - minval(-a)", s, a);
    assert_values(s, 24.5);
    RUN("y(j) -= sum(a(i,j)*x(i))", y, a, x);
    assert_values(y, -4, -12, -20);
    RUN("x(i) = x(i)*maxval(a(i,j)) + minval(a(i,j) + x(i))", x, a);
    assert_values(x, 7, 24);
    RUN("s = sum(c)", s, VECTOR(device, FERRY_F64, 7));
    assert_values(s, 7);
    const ferry_view *const z = VECTOR(device, FERRY_C32, 1 + 2 * I, 3 - I), *const c = VECTOR(
                                                                                 device, FERRY_C32,
                                                                                 0);
    RUN("c = sum(z)*sum(conj(z)) + sum(z*z)", c, z);
    assert_values(c, 22 - 2 * I);
}

CASE_ON_BOTH(each_reduction_runs_over_its_own_indices)
{
    const ferry_view *const a = ARRAY(device, FERRY_F32, 2, 3);
    const ferry_view *const x = VECTOR(device, FERRY_F32, 1, 3, 5);
    const ferry_view *const z = VECTOR(device, FERRY_C32, 10, 20 * I);
    const ferry_view *const y = VECTOR(device, FERRY_C64, 1, 2);
    const ferry_view *const one = VECTOR(device, FERRY_F32, 7);
    const ferry_view *const none = ARRAY(device, FERRY_F32, 0);
    const ferry_view *const s = SINGLE(FERRY_HOST, FERRY_F64);
    RUN("a(i,j) = real(y(i))*x(j)", a, y, x);
    RUN("y(i) += sum(a(i,j)*x(j)) + sum(y(i)*z(k))", y, a, x, z);
    assert_values(y, 46 + 20 * I, 92 + 40 * I);
    RUN("y(i) = sum(z(k)*a(i,j))/sum(x(j)) - maxval(abs(z(k))) + sum(c)", y, z, a, x, one);
    assert_values(y, -3 + 20 * I, 7 + 40 * I);
    RUN("s = sum(x) + sum(c)", s, x, one);
    assert_values(s, 16);
    RUN("s = sum(a)/sum(x) + sum(abs2(z)) + sum(e); x *= s", s, a, x, z, none);
    assert_values(s, 503);
    RUN("x /= 503; s = sum(e(k)) + minval(x(j))", x, s, none);
    assert_values(s, 1);
    /* One with no array runs over all of the statement's. */
    RUN("s = sum(x(j)) + 100*sum(1) + sum(abs(z(k)))", s, x, z);
    assert_values(s, 9 + 600 + 30);
    RUN("s = sum(w) + sum(x(j)*abs(z(k)))/sum(x(j))", s, 2, x, z);
    assert_values(s, 12 + 30);
    RUN("s = sum(c) + sum(1) + sum(c)", s, one);
    assert_values(s, 15);
    RUN("s = sum(1) + sum(c) + sum(x)", s, one, x);
    assert_values(s, 19);

    /* The work is that of each sum, and not of their indices together. */
    const ferry_view *const v = ARRAY(device, FERRY_F32, 20000);
    RUN("v = 1; s = sum(v(i)) + sum(v(j)) + sum(v(k)) + sum(v(l))", v, s);
    assert_values(s, 80000);
}

CASE_ON_BOTH(a_target_is_an_array_whatever_its_name)
{
    const ferry_view *const x = VECTOR(device, FERRY_F64, 1, -2);
    const ferry_view *const y = ARRAY(device, FERRY_F64, 2), *const s = SINGLE(device, FERRY_F64);
    RUN("s = sum(gamma(i)); gamma(i) *= 2", s, x);
    assert_values(s, -1);
    RUN("abs(i) = x(i); abs(i) = abs(i) + abs(x(i)); sum = sum(x)", y, x, s);
    assert_values(y, 4, 0);
    assert_values(s, -2);
    /* Nor can these be functions. */
    RUN("y(i) = y0(i)*scale(i); s = sum(mean(i)*y(i))", y, x, x, s, x);
    assert_values(s, 8 - 64);
}

/* Few long results and many short ones, along each axis. */
CASE_ON_BOTH(reductions_miss_no_term_in_any_proportions)
{
    const int64_t extents[][3] = {{40003, 3, 1}, {3, 40003, 1}, {257, 2, 263}, {5, 131, 197}};
    const char *const formulas[] = {"r(i) = sum(a(i,j,k))", "r(j) = sum(a(i,j,k))",
                                    "r(k) = sum(a(i,j,k))"};
    for (size_t e = 0; e < COUNT_OF(extents); e++) {
        const int64_t *const n = extents[e];
        const ferry_view *const a = whole_numbers(device, floating_types[e], 3, n);
        for (int kept = 0; kept < 3; kept++) {
            const ferry_view *const r = ARRAY(device, a->type, n[kept]);
            RUN(formulas[kept], r, a);
            fetch(r);
            const int64_t step = kept == 0 ? 1 : kept == 1 ? n[0] : n[0] * n[1];
            const int64_t others = n[0] * n[1] * n[2] / n[kept];
            for (int64_t i = 0; i < n[kept]; i++) {
                exact sum = 0;
                for (int64_t other = 0; other < others; other++)
                    sum += at(a, other % step + step * (i + other / step * n[kept]));
                assert_near(at(r, i), sum, 0);
            }
        }
    }
}

CASE_ON_BOTH(reductions_of_nothing_give_their_identities)
{
    const ferry_view *const none = ARRAY(device, FERRY_F32, 0), *const flat =
                                                                    ARRAY(device, FERRY_F64, 2, 0);
    const ferry_view *const s = SINGLE(device, FERRY_F32), *const low =
                                                               SINGLE(FERRY_HOST, FERRY_F64);
    const ferry_view *const high = SINGLE(device, FERRY_F64), *const r =
                                                                  VECTOR(device, FERRY_F64, 1, 2);
    RUN("x = 2*x; s = sum(x); low = minval(x); high = maxval(x)", none, s, low, high);
    assert_values(s, 0);
    assert_values(low, INFINITY);
    assert_values(high, -INFINITY);
    RUN("r(i) = 3*r(i) + sum(a(i,j))", r, flat);
    assert_values(r, 3, 6);
    RUN("x(j) = sum(a(i,j))", none, flat);
    RUN("x = 1", FERRY_ARRAY((double *)NULL, device, 0));
    assert_nothing_written();
}

CASE_ON_BOTH(a_nan_anywhere_gives_nan)
{
    const int64_t places[] = {0, 1, 15, 16, 255, 1024, 4999, 5000};
    for (int t = 0; t < 2; t++) {
        const ferry_view *const x = ARRAY(device, floating_types[t], 5001);
        const ferry_view *const r = ARRAY(device, FERRY_F64, 3);
        for (size_t i = 0; i < COUNT_OF(places); i++) {
            set_element(x, places[i], NAN);
            RUN("a = sum(x); b = minval(x); c = maxval(x)", SLICE(r, 0, 1, 1), x, SLICE(r, 1, 1, 1),
                SLICE(r, 2, 1, 1));
            assert_values(r, NAN, NAN, NAN);
            set_element(x, places[i], 1);
        }
    }
    const ferry_view *const x = VECTOR(device, FERRY_F64, NAN, 1, INFINITY), *const y = VECTOR(
                                                                                 device, FERRY_F64,
                                                                                 1, NAN, 1);
    const ferry_view *const r = ARRAY(device, FERRY_F64, 3);
    RUN("r = min(x, y)", r, x, y);
    assert_values(r, NAN, NAN, 1);
    RUN("r = max(x, y)", r, x, y);
    assert_values(r, NAN, NAN, INFINITY);
    RUN("r = 0*x", r, x);
    assert_values(r, NAN, 0, NAN);
    RUN("r = a*x", r, 0, x);
    assert_values(r, NAN, 0, NAN);
    RUN("r = x - x", r, x);
    assert_values(r, NAN, 0, NAN);
    RUN("r = sqrt(-y)", r, y);
    assert_values(r, NAN, NAN, NAN);
}

CASE_ON_BOTH(the_other_branch_of_where_has_no_effect)
{
    const ferry_view *const x = VECTOR(device, FERRY_F32, 0, 4, -4), *const r =
                                                                         VECTOR(device, FERRY_F32,
                                                                                NAN, NAN, NAN);
    const ferry_view *const z = ARRAY(device, FERRY_C32, 3), *const s = SINGLE(device, FERRY_F32);
    RUN("r = where(x != 0, 1/x, 7)", r, x);
    assert_values(r, 7, 0.25, -0.25);
    RUN("r = where(x < 0, 1, sqrt(x))", r, x);
    assert_values(r, 0, 2, 1);
    RUN("z = where(x, cmplx(4, 8)/x, 3)", z, x);
    assert_values(z, 3, 1 + 2 * I, -1 - 2 * I);
    RUN("s = sum(where(x > 0, sqrt(x)/x, 0))", s, x);
    assert_values(s, 0.5);
}

CASE_ON_BOTH(abs_and_complex_division_do_not_overflow_early)
{
    const long double scales[] = {0x1p100L, 0x1p1000L, 0x1p-100L, 0x1p-1000L};
    for (int i = 0; i < 4; i++) {
        const int type = i % 2 ? FERRY_C64 : FERRY_C32;
        const long double scale = scales[i];
        const ferry_view *const z = VECTOR(device, type, scale * (3 + 4 * I), 0, pair(INFINITY, 1));
        const ferry_view *const w = VECTOR(device, type, scale * (1 + 2 * I));
        const ferry_view *const r = ARRAY(device, real_type(type), 3), *const q =
                                                                           SINGLE(device, type);
        RUN("r = abs(z); q = first/w", r, z, q, SLICE(z, 0, 1, 1), w);
        fetch(r);
        fetch(q);
        assert_near(at(r, 0), 5 * scale, 16 * epsilon(type) * scale);
        assert_near(at(r, 1), 0, 0);
        assert_near(at(r, 2), INFINITY, 0);
        assert_near(at(q, 0), pair(2.2L, -0.4L), 8 * epsilon(type));
    }
}

CASE_ON_BOTH(a_statement_computes_in_its_widest_precision)
{
    const ferry_view *const f = VECTOR(device, FERRY_F32, 1), *const g =
                                                                  VECTOR(device, FERRY_F32, 0);
    const ferry_view *const d = VECTOR(device, FERRY_F64, 0x1p-40), *const e = VECTOR(device,
                                                                                      FERRY_F64, 0);
    RUN("g = (f + d) - f", g, f, d);
    assert_values(g, 0x1p-40);
    RUN("e = f/3", e, f);
    assert_values(e, 1.0 / 3);
    RUN("e = 0.1*f", e, f);
    assert_values(e, 0.1);
    RUN("g = n - 16777216", g, VECTOR(device, FERRY_I32, 16777217));
    assert_values(g, 1);
    RUN("e = n/m", e, VECTOR(device, FERRY_I64, -0x1p52 - 1), VECTOR(device, FERRY_I32, 2));
    assert_values(e, -0x1p51 - 0.5);
    /* The second statement sees the float that the first stored, even in one pass. */
    RUN("g = f + d; e = g - f", g, f, d, e);
    assert_values(e, 0);
}

CASE_ON_BOTH(neighbours_do_not_change_a_statements_precision)
{
    const ferry_view *const x = VECTOR(device, FERRY_F32, 0.1F, 1);
    const ferry_view *const y = ARRAY(device, FERRY_F32, 2), *const w = ARRAY(device, FERRY_F32, 2);
    const ferry_view *const d = ARRAY(device, FERRY_F64, 2), *const s = SINGLE(device, FERRY_F32);
    RUN("y = x == 0.1; d = 1", y, x, d);
    assert_values(y, 1, 0);
    RUN("d = 2; y = (x + 1e-9) - x; s = sum(x == 0.1)", d, y, x, s);
    assert_values(y, 0, 0);
    assert_values(s, 1);
    RUN("w = x*1e-50; y = x == 0.1", w, x, y);
    assert_values(y, 1, 0);
    RUN("s = sum(x(i) == 0.1) + 2*sum(x(j) == 0.1)", s, x);
    assert_values(s, 3);
}

CASE_ON_BOTH(factors_need_not_fit_a_float)
{
    const ferry_view *const x = VECTOR(device, FERRY_F32, 0x1p-100, 0);
    const ferry_view *const y = ARRAY(device, FERRY_F32, 2), *const z = ARRAY(device, FERRY_C32, 2);
    const ferry_view *const s = SINGLE(device, FERRY_F32);
    RUN("y = x*1e40", y, x);
    assert_values(y, (float)(0x1p-100 * 1e40), 0);
    RUN("y = x/2**-200", y, x);
    assert_values(y, 0x1p100, 0);
    /* One text, whose factor changes. */
    const double factors[] = {1, 0x1p-20, 0x1.234568p-140, 0x1p-200, 3};
    for (size_t i = 0; i < COUNT_OF(factors); i++) {
        RUN("w = a*y; s = sum(y*a)", z, factors[i], y, s);
        assert_values(z, 0x1p100 * factors[i], 0);
        assert_values(s, 0x1p100 * factors[i]);
    }
    RUN("z = a*x", z, 0x1p200 * I, x);
    assert_values(z, 0x1p100 * I, 0);
    RUN("y = a*b*x", y, 0x1p80, 0x1p80, x);
    assert_values(y, 0x1p60, 0);
    RUN("y = x/h**5", y, x, 0x1p-40);
    assert_values(y, 0x1p100, 0);
    ferry_scalar ratio;
    assert_ok(ferry_scalar_ratio(&ratio, 1, VECTOR(device, FERRY_F32, 0x1p-90),
                                 VECTOR(device, FERRY_F32, 0x1p90)));
    RUN("y *= a; s = sum(y*y)/a", y, &ratio, s);
    assert_values(y, 0x1p-80, 0);
    assert_values(s, 0x1p20);
}

/* Whole blocks and short ones, along the terms and across the results. */
CASE_ON_BOTH(sums_of_floats_have_the_range_of_doubles)
{
    const double sizes[] = {0x1p70, 0x1p-80, 0x1p-140, 0x1p120};
    const int64_t roots[] = {2, 33};
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        const double size = sizes[i / 2];
        const int64_t root = roots[i % 2], n = root * root;
        const ferry_view *const x = ARRAY(device, FERRY_F32, n), *const y =
                                                                     ARRAY(device, FERRY_F32, n);
        const ferry_view *const z = ARRAY(device, FERRY_C32, n);
        const ferry_view *const m = ARRAY(device, FERRY_F32, 17, n), *const r = ARRAY(
                                                                         device, FERRY_F32, 17);
        const ferry_view *const s = SINGLE(device, FERRY_F32);
        RUN("x = 0; y = a; z = cmplx(0, a); m = a", x, y, size, z, m);
        RUN("y -= a*x*x; norm = sqrt(sum(y*y))", y, 0.5, x, s);
        assert_values(s, root * size);
        RUN("s = sqrt(sum(x*x + (y - x)**2))", s, x, y);
        assert_values(s, root * size);
        RUN("z = conj(z); s = sqrt(-real(sum(z*z)))", z, s);
        assert_values(s, root * size);
        RUN("r(i) = sqrt(sum((m(i,j) - x(j))**2))", r, m, x);
        fetch(r);
        assert_near(at(r, 16), root * size, 0);
        RUN("y = 3e38; s = sum(y + x)/sum(1)", y, s, x);
        fetch(s);
        assert_near(at(s, 0), 3e38F, 1e32);
        free_arrays();
    }
}

CASE_ON_BOTH(any_product_in_a_reduction_has_the_range_of_doubles)
{
    static const char *const norms[] = {
        "sqrt(sum(x*x*one))",        "sqrt(sum(abs(x*x)))",
        "sqrt(sum(x*x + x*w)/2)",    "sqrt(sum(where(x > 0, x*x, 0)))",
        "sqrt(sum(x*x*4))/2",        "sqrt(sum(2*x*x - w*w))",
        "2*sqrt(maxval(x*w))",       "sqrt(sqrt(4*sum(x**4)))",
        "sum(sqrt(x*x))/2",          "sqrt(sum(x/(one/w)))",
        "sqrt(sum(x*x + w**2)/2)",   "sqrt(real(sum(cmplx(x, 0)**2 + w*w))/2)",
        "sqrt(-sum(-(x*w)))",        "sqrt(sum(2**-70*x*x))*2**35",
        "sqrt(sum(2**70*x*x))/2**35"};
    const ferry_view *const s = SINGLE(device, FERRY_F32);
    const ferry_view *const one = VECTOR(device, FERRY_F32, 1, 1, 1, 1);
    for (int large = 0; large < 2; large++) {
        const double size = large ? 0x1p70 : 0x1p-90;
        const ferry_view *const x = VECTOR(device, FERRY_F32, size, size, size, size);
        for (size_t i = 0; i < COUNT_OF(norms); i++) {
            char text[96];
            snprintf(text, sizeof text, "with s, x, w, one; s = %s", norms[i]);
            RUN(text, s, x, x, one);
            assert_values(s, 2 * size);
        }
    }
    /* The fast forms stay in floats, so they share a pass with other floats. */
    const ferry_view *const y = ARRAY(device, FERRY_F32, 4);
    assert_int_equal(PASSES("y *= 2; s = sum(y*y + (y - x)**2) + sum(a*x*y)", y, s, one, 3), 1);
}

CASE_ON_BOTH(scalars_are_combined_before_they_are_rounded)
{
    const ferry_view *const x = VECTOR(device, FERRY_F32, 1, 0x1p-100);
    const ferry_view *const y = ARRAY(device, FERRY_F32, 2), *const s = SINGLE(device, FERRY_F32);
    RUN("y = x*(1 - a)", y, x, 1 - 0x1p-30);
    assert_values(y, 0x1p-30, 0x1p-130);
    RUN("y = x/(a - b)", y, x, 1 + 0x1p-30, 1);
    assert_values(y, 0x1p30, 0x1p-70);
    RUN("y = x*(a + a + a + a + a)", y, x, 0x1p126);
    assert_values(y, INFINITY, 0x5p26);
    RUN("y = a > b", y, 1 + 0x1p-30, 1);
    assert_values(y, 1, 1);
    RUN("t := 1 - a; s = sum(t*x)", 1 - 0x1p-30, s, x);
    assert_values(s, 0x1p-30);
}

CASE_ON_BOTH(signs_and_names_with_one_meaning_are_taken)
{
    const ferry_view *const x = VECTOR(device, FERRY_F64, 1, 2);
    const ferry_view *const y = ARRAY(device, FERRY_F64, 2);
    RUN("y = x--x - -x++x + - -x + --2", y, x);
    assert_values(y, 7, 12);
    RUN("y(b) = b(b)*inv(b)", y, x, x);
    assert_values(y, 1, 4);
    RUN("with y, x, n; y(n) = 0; y = y + x/n", y, x, 1);
    assert_values(y, 2, 2);
}

CASE_ON_BOTH(unsigned_inputs_keep_their_values)
{
    ferry_view narrow = *VECTOR(device, FERRY_I32, 5, -1, INT32_MIN);
    ferry_view wide = *VECTOR(device, FERRY_I64, 5, -0x1p11, -0x1p63);
    narrow.type = FERRY_TYPE_OF((uint32_t *)NULL);
    wide.type = FERRY_TYPE_OF((uint64_t *)NULL);
    const ferry_view *const y = ARRAY(device, FERRY_F64, 3), *const s = SINGLE(device, FERRY_F64);
    RUN("y = u", y, &narrow);
    assert_values(y, 5, UINT32_MAX, 0x1p31);
    RUN("y = u", y, &wide);
    assert_values(y, 5, 0x1p64 - 0x1p11, 0x1p63);
    RUN("s = sum(u) - last; y = last", s, &narrow, SLICE(&narrow, 2, 1, 1), y);
    assert_values(s, 5.0 + UINT32_MAX);
    assert_values(y, 0x1p31, 0x1p31, 0x1p31);
}

CASE_ON_BOTH(a_stored_product_is_not_fused_into_a_later_statement)
{
    /* The square is 1 + 2^-11 + 2^-24, of which a float drops the last. */
    const ferry_view *const x = VECTOR(device, FERRY_F32, 1 + 0x1p-12, 1 + 0x1p-12);
    const ferry_view *const t = ARRAY(device, FERRY_F32, 2), *const s = SINGLE(device, FERRY_F32);
    const ferry_view *const z = ARRAY(device, FERRY_C32, 2);
    RUN("t = x*x; s = sum(t) - 2", t, x, s);
    assert_values(s, 0x1p-10);
    RUN("t = -(x*x); s = sum(t) + 2", t, x, s);
    assert_values(s, -0x1p-10);
    RUN("z = cmplx(x, 0)*cmplx(x, 0); s = sum(real(z)) - 2", z, x, s);
    assert_values(s, 0x1p-10);
    RUN("t = x*x; t = 1 - t", t, x);
    assert_values(t, -0x1p-11, -0x1p-11);
    RUN("t = x*1e20; t *= t; s = sum(t)/1e20", t, x, s);
    assert_values(s, INFINITY);
}

CASE_ON_BOTH(scalars_are_constants_or_ratios)
{
    const ferry_view *const x = VECTOR(device, FERRY_F64, 1, 2), *const z =
                                                                     ARRAY(device, FERRY_C32, 2);
    const ferry_view *const top = VECTOR(device, FERRY_F32, 6), *const bottom = VECTOR(
                                                                    device, FERRY_C64, 2 * I);
    ferry_scalar ratio;
    assert_ok(ferry_scalar_ratio(&ratio, -1, top, bottom));
    RUN("z = a*x + b", z, &ratio, x, 1 + I);
    assert_values(z, 1 + 4 * I, 1 + 7 * I);
    /* One text, whose scalar is real in one call and complex in the next. */
    RUN("z = a*x", z, 2, x);
    assert_values(z, 2, 4);
    RUN("z = a*x", z, 2 * I, x);
    assert_values(z, 2 * I, 4 * I);
    RUN("x = a*x", x, 2 + 0 * I);
    assert_values(x, 2, 4);
}

CASE_ON_BOTH(ratios_are_read_as_if_each_statement_ran_in_turn)
{
    const ferry_view *const x = VECTOR(device, FERRY_F64, 1, 3), *const s =
                                                                     VECTOR(device, FERRY_F64, 2);
    ferry_scalar a;
    assert_ok(ferry_scalar_ratio(&a, 8, NULL, s));
    RUN("x *= a; s = sum(x); x *= a", x, &a, s);
    assert_values(s, 16);
    assert_values(x, 2, 6);
    RUN("s = sum(a*x)", s, &a, x);
    assert_values(s, 4);
    const ferry_view *const t = VECTOR(device, FERRY_F64, 0);
    RUN("s = 2*s; t = a", s, t, &a);
    assert_values(t, 1);
}

CASE_ON_BOTH(a_reductions_target_may_be_on_the_host)
{
    const ferry_view *const x = VECTOR(device, FERRY_F64, 3, 4), *const a =
                                                                     ARRAY(device, FERRY_F64, 3, 2);
    const ferry_view *const s = VECTOR(FERRY_HOST, FERRY_F32, 11), *const t = SINGLE(FERRY_HOST,
                                                                                     FERRY_F64);
    RUN("s += sum(x*x); t = sqrt(s); x *= sqrt(s)", s, x, t);
    assert_values(s, 36);
    assert_values(t, 6);
    assert_values(x, 18, 24);
    const ferry_view *const r = VECTOR(FERRY_HOST, FERRY_F64, 1, 2, 3, 4, 5);
    RUN("a(i,j) = x(j); r(i) += sum(a(i,j))", a, x, SLICE(r, 4, 3, -2));
    assert_values(r, 43, 2, 45, 4, 47);
}

CASE_ON_BOTH(a_target_may_be_read_where_it_is_written)
{
    const ferry_view *const x = VECTOR(device, FERRY_F64, 1, 2, 3, 4);
    RUN("x = y*y + x", x, x);
    assert_values(x, 2, 6, 12, 20);
    RUN("even += odd", SLICE(x, 0, 2, 2), SLICE(x, 1, 2, 2));
    assert_values(x, 8, 6, 32, 20);
    const ferry_view *const y = ARRAY(device, FERRY_F64, 4);
    RUN("x = x/2; y = reversed; x = y", x, y, SLICE(x, 3, 4, -1));
    assert_values(x, 10, 16, 3, 4);
    RUN("t = right; left = t", SLICE(y, 0, 3, 1), SLICE(x, 0, 3, 1), SLICE(x, 1, 3, 1));
    assert_values(x, 10, 10, 16, 3);
    RUN("x = x + 1; y = same; same = 2*x", x, y, x);
    assert_values(y, 11, 11, 17, 4);
    assert_values(x, 22, 22, 34, 8);
}

CASE_ON_BOTH(the_macro_takes_views_scalars_and_numbers)
{
    const ferry_view *const r = SINGLE(device, FERRY_C64);
    ferry_view changeable = *VECTOR(device, FERRY_F32, 64);
    const ferry_scalar fixed = {.real = 128};
    int evaluations = 0;
    RUN("r = a + b + c + d + e + f + g + h + k", r, 1, 2L, 4.0F, 8.0, 16 * I, FERRY_SCALAR(32),
        &changeable, &fixed, evaluations++);
    assert_values(r, 239 + 16 * I);
    assert_int_equal(evaluations, 1);
    RUN("r = a+b+c+d+e+f+g+h+i+j+k+l+m+n-o", r, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    assert_values(r, 90);
    RUN("r = 1", r);
    assert_values(r, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_have_fortrans_precedence),
        cmocka_unit_test(comparisons_give_zero_or_one),
        cmocka_unit_test(functions_and_complex_numbers_have_their_values),
        cmocka_unit_test(numbers_are_read_in_every_form),
        cmocka_unit_test(numbers_ignore_the_locale),
        cmocka_unit_test(statements_run_in_turn),
        cmocka_unit_test(names_bind_in_order_and_keep_their_case),
        cmocka_unit_test(operands_repeat_along_the_indices_that_they_lack),
        cmocka_unit_test(transposed_operands_are_read_and_written_across_tiles),
        cmocka_unit_test(reductions_run_over_the_indices_that_the_target_lacks),
        cmocka_unit_test(each_reduction_runs_over_its_own_indices),
        cmocka_unit_test(a_target_is_an_array_whatever_its_name),
        cmocka_unit_test(reductions_miss_no_term_in_any_proportions),
        cmocka_unit_test(reductions_of_nothing_give_their_identities),
        cmocka_unit_test(a_nan_anywhere_gives_nan),
        cmocka_unit_test(the_other_branch_of_where_has_no_effect),
        cmocka_unit_test(abs_and_complex_division_do_not_overflow_early),
        cmocka_unit_test(a_statement_computes_in_its_widest_precision),
        cmocka_unit_test(neighbours_do_not_change_a_statements_precision),
        cmocka_unit_test(factors_need_not_fit_a_float),
        cmocka_unit_test(sums_of_floats_have_the_range_of_doubles),
        cmocka_unit_test(any_product_in_a_reduction_has_the_range_of_doubles),
        cmocka_unit_test(scalars_are_combined_before_they_are_rounded),
        cmocka_unit_test(signs_and_names_with_one_meaning_are_taken),
        cmocka_unit_test(unsigned_inputs_keep_their_values),
        cmocka_unit_test(a_stored_product_is_not_fused_into_a_later_statement),
        cmocka_unit_test(scalars_are_constants_or_ratios),
        cmocka_unit_test(ratios_are_read_as_if_each_statement_ran_in_turn),
        cmocka_unit_test(a_reductions_target_may_be_on_the_host),
        cmocka_unit_test(a_target_may_be_read_where_it_is_written),
        cmocka_unit_test(the_macro_takes_views_scalars_and_numbers),
    };
    return RUN_TESTS(tests);
}
