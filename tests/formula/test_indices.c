/* Indices as numbers, indirect subscripts and long statements, by exact examples. */
#include "formula/cases.h"

#include <stdio.h>
#include <string.h>

#define REALS(...)    VECTOR(device, FERRY_F64, __VA_ARGS__)
#define INTEGERS(...) VECTOR(device, FERRY_I32, __VA_ARGS__)
#define assert_refused(status, words, ...)                                                         \
    assert_fails(FERRY_EVAL(FERRY_NOW, __VA_ARGS__), status, words)

CASE_ON_BOTH(an_index_is_its_position)
{
    const ferry_view *const x = REALS(0, 0, 0, 0), *const s = REALS(0);
    RUN("x(i) = h*(i + 0.5)", x, 2);
    assert_values(x, 1, 3, 5, 7);
    RUN("s = sum(i*x(i))", s, x);
    assert_values(s, 34);
    RUN("i = -1:0; x(1-2*i) = i - 1", x);
    assert_values(x, 1, -1, 5, -2);
    RUN("z := 10*k; x(k) = z + k", SLICE(x, 3, 4, -1));
    assert_values(x, 33, 22, 11, 0);
    RUN("i = 1:n; s = sum(i*i)", 1000, s);
    assert_values(s, 333833500);
    RUN("j = 1:3; x(i) = i + sum(j*i) + sum(1)", x);
    assert_values(x, 3, 10, 17, 24);
    RUN("i = 1:0; s = sum(i)", s);
    assert_values(s, 0);
    /* A float could not hold this position. */
    const ferry_view *const f = VECTOR(device, FERRY_F32, 0, 0);
    RUN("with f, n; i = n:n+1; f(i-n) = i - n", f, 1e9);
    assert_values(f, 0, 1);
}

CASE_ON_BOTH(positions_are_right_in_short_rows_and_in_tiles)
{
    static const int64_t sides[][2] = {{3, 700}, {130, 70}};
    for (size_t k = 0; k < COUNT_OF(sides); k++) {
        const int64_t m = sides[k][0], n = sides[k][1];
        const ferry_view *const a = ARRAY(device, FERRY_F64, m, n);
        const ferry_view *const b = ARRAY(device, FERRY_F64, n, m);
        RUN("a(i,j) = b(j,i) + 10*i + 10000*j", a, b);
        fetch(a);
        for (int64_t j = 0; j < n; j++)
            for (int64_t i = 0; i < m; i++)
                assert_near(at(a, i + j * m), at(b, j + i * n) + 10 * i + 10000 * j, 0);
    }
}

CASE_ON_BOTH(an_indirect_subscript_looks_its_element_up)
{
    const ferry_view *const x = REALS(10, 20, 30), *const y = REALS(0, 0, 0, 0),
                            *const s = REALS(0);
    const ferry_view *const c = INTEGERS(2, 0, 2, 1), *const d =
                                                          VECTOR(device, FERRY_I64, 3, 3, 0, 1);
    RUN("y(i) = x(c(i))", y, x, c);
    assert_values(y, 30, 10, 30, 20);
    RUN("y(i) = x(c(d(i))) + x(c(0))", y, SLICE(x, 2, 3, -1), c, d);
    assert_values(y, 30, 30, 20, 40);
    RUN("i = 1:3; m := c(i-1); y(i) = x(m) + m", c, y, x);
    assert_values(y, 30, 32, 10, 32);
    RUN("s = x(c(3)) + sum(x(c(i))*i)", s, x, c);
    assert_values(s, 150);
    const ferry_view *const z = VECTOR(device, FERRY_C32, I, 2, 3 - I);
    const ferry_view *const w = VECTOR(device, FERRY_C32, 0, 0, 0, 0);
    RUN("w(i) = 2*z(c(i))", w, z, c);
    assert_values(w, 6 - 2 * I, 2 * I, 6 - 2 * I, 4);

    /* What it may read cannot be written in the same pass. */
    assert_refused(FERRY_ERR_OVERLAP, "second array", "y(i) = y(c(i))", y, c);
    const ferry_view *const t = REALS(0, 0, 0, 0);
    RUN("y(i) = i; t(i) = y(d(i)); y(i) = -1", y, t, d);
    assert_values(t, 3, 3, 0, 1);
}

CASE_ON_BOTH(a_sparse_product_is_one_pass)
{
    enum { ROWS = 1003, WIDTH = 7 };
    const ferry_view *const a = ARRAY(device, FERRY_F32, WIDTH, ROWS);
    const ferry_view *const c = ARRAY(device, FERRY_I32, WIDTH, ROWS);
    const ferry_view *const x = ARRAY(device, FERRY_F64, 10, 2), *const y = ARRAY(device, FERRY_F64,
                                                                                  ROWS, 2);
    const char *const text = "y(i,b) = sum(a(k,i)*x(c(k,i),b))";
    assert_int_equal(PASSES(text, y, a, x, c), 1);
    RUN(text, y, a, x, c);
    fetch(y);
    for (int64_t i = 0; i < 2 * ROWS; i++) {
        exact sum = 0;
        for (int64_t k = i % ROWS * WIDTH; k < (i % ROWS + 1) * WIDTH; k++)
            sum += at(a, k) * at(x, (int64_t)creall(at(c, k)) + i / ROWS * 10);
        assert_near(at(y, i), sum, 0);
    }
}

CASE_ON_BOTH(a_subscript_out_of_range_is_not_followed)
{
    const ferry_view *const x = REALS(10, 20, 30), *const y = REALS(0, 0), *const s = REALS(0);
    static const long double bad[] = {-1, 3, INT32_MAX, 0x1p61L, -0x1p63L};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        const ferry_view *const c = VECTOR(device, FERRY_I64, 1, bad[i]);
        assert_refused(FERRY_ERR_INDEX, "column 8: an indirect", "s = 0; y(i) = x(c(i))", s, y, x,
                       c);
        assert_refused(FERRY_ERR_INDEX, "outside", "s = sum(where(c(i) == 1, x(c(i)), 0))", s, c,
                       x);
        assert_refused(FERRY_ERR_INDEX, "outside", "s = x(c(1)) + sum(y)", s, x, c, y);
    }
    const ferry_view *const c = INTEGERS(0, 2), *const m = ARRAY(device, FERRY_F64, 2, 3);
    /* Each axis has its own bounds, though this element lies within the array. */
    assert_refused(FERRY_ERR_INDEX, "outside", "y(i) = m(c(i),c(0))", y, m, c);
    assert_refused(FERRY_ERR_INDEX, "outside", "y(i) = x(c(i))", y, SLICE(x, 0, 0, 1), c);
    ferry_view large = *INTEGERS(-1, -1);
    large.type = FERRY_U32;
    assert_refused(FERRY_ERR_INDEX, "outside", "y(i) = x(c(i))", y, x, &large);

    /* A stream reports it at the sync. Neither call spoils the next. */
    ferry_stream *stream;
    assert_ok(ferry_stream_create(device, FERRY_STREAM_SHARED, &stream));
    assert_ok(FERRY_EVAL(stream, "y(i) = x(c(i))", y, SLICE(x, 0, 2, 1), c));
    assert_int_equal(ferry_stream_sync(stream), FERRY_ERR_INDEX);
    assert_ok(ferry_stream_destroy(stream));
    RUN("y(i) = x(c(i))", y, x, c);
    assert_values(y, 10, 30);
    RUN("k = 1:0; s = sum(x(c(k)))", s, SLICE(x, 0, 0, 1), c);
    assert_values(s, 0);
}

/* On the strict device, a report of a race would fail this. */
CASE_ON_BOTH(a_look_up_may_run_beside_a_copy_to_elements_that_it_skips)
{
    const ferry_view *const x = REALS(10, 20, 30, 0), *const y = REALS(0, 0),
                            *const halo = REALS(7);
    const ferry_view *const c = INTEGERS(2, 0), *const v = REALS(0, 0);
    ferry_stream *stream;
    assert_ok(ferry_stream_create(device, FERRY_STREAM_SHARED, &stream));
    assert_ok(ferry_copy(SLICE(x, 3, 1, 1), halo, stream));
    RUN("y(i) = x(c(i)); j = 0:1; v(j) = x(j+1) - x(j)", y, x, c, v);
    assert_ok(ferry_stream_destroy(stream));
    assert_values(y, 30, 10);
    assert_values(v, 10, 10);
}

CASE_ON_BOTH(a_stencil_may_have_125_points)
{
    enum { N = 7, INNER = N - 4 };
    const ferry_view *const u = ARRAY(device, FERRY_F32, N, N, N);
    const ferry_view *const v = ARRAY(device, FERRY_F32, INNER, INNER, INNER);
    char terms[4096], text[4200], *end = terms;
    for (int p = 0; p < 125; p++)
        end += sprintf(end, "+%d*u(i+%d,j+%d,k+%d)", p, p % 5, p / 5 % 5, p / 25);
    snprintf(text, sizeof text, "i = 0:2; j = 0:2; k = 0:2; v(i,j,k) = %s", terms);
    RUN(text, v, u);
    fetch(v);
    exact total = 0;
    for (int q = 0; q < INNER * INNER * INNER; q++) {
        exact sum = 0;
        for (int p = 0; p < 125; p++)
            sum += p * at(u, q % INNER + p % 5 + N * (q / INNER % INNER + p / 5 % 5) +
                                 N * N * (q / INNER / INNER + p / 25));
        assert_near(at(v, q), sum, 0);
        total += sum;
    }

    const ferry_view *const s = SINGLE(FERRY_HOST, FERRY_F64);
    snprintf(text, sizeof text, "i = 0:2; j = 0:2; k = 0:2; t := %s; s = sum(t + t)", terms);
    RUN(text, u, s);
    assert_values(s, 2 * total);
    snprintf(text, sizeof text, "i = 0:2; j = 0:2; k = 0:2; u(i,j,k) = %s", terms);
    assert_refused(FERRY_ERR_OVERLAP, "second array", text, u);
}

CASE_ON_BOTH(a_long_statement_may_reduce_to_the_host)
{
    const ferry_view *const x = ARRAY(device, FERRY_C64, 100), *const y = REALS(1, 2, 3);
    const ferry_view *const s = SINGLE(FERRY_HOST, FERRY_C64);
    char text[2048], *end = stpcpy(text, "with s, x, y; s = sum(y(i)) + sum(x(j))");
    exact total = 6;
    for (int i = 0; i < 100; i++) {
        end += sprintf(end, " + x(%d)", i);
        total += 2 * at(x, i);
    }
    RUN(text, s, x, y);
    assert_values(s, total);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_index_is_its_position),
        cmocka_unit_test(positions_are_right_in_short_rows_and_in_tiles),
        cmocka_unit_test(an_indirect_subscript_looks_its_element_up),
        cmocka_unit_test(a_sparse_product_is_one_pass),
        cmocka_unit_test(a_subscript_out_of_range_is_not_followed),
        cmocka_unit_test(a_look_up_may_run_beside_a_copy_to_elements_that_it_skips),
        cmocka_unit_test(a_stencil_may_have_125_points),
        cmocka_unit_test(a_long_statement_may_reduce_to_the_host),
    };
    return RUN_TESTS(tests);
}
