/* What is refused, with which column and cause; each limit at and past its edge. */
#include "formula/cases.h"

#include <stdio.h>
#include <string.h>

enum { MAX_TEXT = 16384 };

/* Operands by letter: x, y and w are real vectors of 3, l is one of 4 and z a complex one of 3; m
   is 3 by 4; s is one element; i holds integers and h short ones; a and c are a real and a complex
   scalar. */
struct stock {
    ferry_operand by_letter['z' + 1];
};

static struct stock new_stock(int device)
{
    static const ferry_scalar real = {.real = 2}, imaginary = {.imag = 1};
    static ferry_view shorts;
    struct stock stock = {{
        ['x'] = {ARRAY(device, FERRY_F64, 3), NULL},
        ['y'] = {ARRAY(device, FERRY_F64, 3), NULL},
        ['w'] = {ARRAY(device, FERRY_F32, 3), NULL},
        ['l'] = {ARRAY(device, FERRY_F64, 4), NULL},
        ['z'] = {ARRAY(device, FERRY_C64, 3), NULL},
        ['m'] = {ARRAY(device, FERRY_F64, 3, 4), NULL},
        ['s'] = {SINGLE(device, FERRY_F64), NULL},
        ['i'] = {ARRAY(device, FERRY_I32, 3), NULL},
        ['h'] = {&shorts, NULL},
        ['a'] = {NULL, &real},
        ['c'] = {NULL, &imaginary},
    }};
    shorts = *stock.by_letter['i'].view;
    shorts.type = FERRY_I16;
    return stock;
}

struct refusal {
    const char *text, *operands;
    int column; /* or 0, if the fault has no one place */
    const char *cause;
};

static void check_message(const struct refusal *r, ferry_status status)
{
    char column[32];
    snprintf(column, sizeof column, "column %d:", r->column);
    const char *const message = ferry_last_error();
    if (status != FERRY_ERR_ARGUMENT || (r->column && !strstr(message, column)) ||
        !strstr(message, r->cause))
        fail_msg("\"%.80s\" gave %d, \"%s\"; expected %s %s", r->text, status,
                 status ? message : "", column, r->cause);
}

/* The second refusal may come from the cache. */
static void check_refusals(int device, const struct refusal *refusals, size_t count)
{
    const struct stock stock = new_stock(device);
    for (const struct refusal *r = refusals; r < refusals + count; r++) {
        ferry_operand operands[16];
        int given = 0;
        for (; r->operands[given]; given++)
            operands[given] = stock.by_letter[(int)r->operands[given]];
        char text[64];
        check_message(r, ferry_eval(r->text, given, operands, FERRY_NOW));
        check_message(r, ferry_eval_explain(r->text, given, operands, text, sizeof text));
    }
    assert_nothing_written();
}

CASE_ON_BOTH(bad_syntax_gets_its_column_and_cause)
{
    static const struct refusal refusals[] = {
        {"", "x", 0, "empty"},
        {" ;\n; ", "x", 0, "empty"},
        {"x", "x", 2, "="},
        {"x + y", "xy", 3, "after the target"},
        {"x == y", "xy", 3, "after the target"},
        {"x **= 2", "x", 3, "after the target"},
        {"2 = x", "x", 1, "target"},
        {"x =", "x", 4, "ends"},
        {"x = y +", "xy", 8, "ends"},
        {"x = y + * 2", "xy", 9, "'*'"},
        {"x = y = 2", "xy", 7, "'='"},
        {"x = 2y", "xy", 6, "operator"},
        {"x = y y", "xy", 7, "operator"},
        {"x = (y", "xy", 7, "')'"},
        {"x = y)", "xy", 6, "')'"},
        {"x = ()", "x", 6, "')'"},
        {"x = y^2", "xy", 6, "**"},
        {"x = 1,5", "x", 6, "','"},
        {"x = 1.5.2", "x", 8, "'.2'"},
        {"x = 1e", "x", 6, "'e'"},
        {"x = 1e999", "x", 5, "too large"},
        {"x = .", "x", 5, "'.'"},
        {"x = y[1]", "xy", 6, "'['"},
        {"x = 2 \xC3\x97 y", "xy", 7, "ASCII"},
        {"x = %s%n", "x", 5, "'%'"},
        {"s = $norm(x)", "sx", 5, "'$'"},
        {"x() = 2", "x", 3, "index"},
        {"x(i) = y(i+1)", "xy", 10, "needs a range"},
        {"x = y < w < 2", "xyw", 11, "chain"},
        {"x = sign(y)", "xy", 5, "2 arguments"},
        {"x = abs(y, w)", "xyw", 5, "1 argument"},
        {"x = min(y)", "xy", 5, "2 arguments"},
        {"x = where(y, w)", "xyw", 5, "3 arguments"},
        {"s = sum(x, 1)", "sx", 5, "1 argument"},
        {"s = sum(x*sum(y))", "sxy", 11, "nest"},
        {"x = exp2(y)", "xy", 5, "no function exp2"},
        {"x = sinc(2*y)", "xy", 5, "no function sinc"},
        {"s = sum(expf(x))", "sx", 9, "no function expf"},
        {"s = sum(log1p(x))", "sx", 9, "no function log1p"},
        {"s = maxval(fabsf(x))", "sx", 12, "no function fabsf"},
        {"s = sum(DABS(x))", "sx", 9, "no function DABS"},
        {"s = sum(arctan2(x, y))", "sm", 9, "no function arctan2"},
        {"s = sum(j0(x)*y0(x))", "sxy", 9, "no function j0"},
        {"x(i) = gamma(i)", "xy", 8, "another name"},
        {"s = sum(square(x)*w(x))", "sxy", 9, "no function square"},
        {"s = sum(sech(x)*w(x))", "sxy", 9, "no function sech"},
        {"s = sum(count_nonzero(x))", "sx", 9, "no function count_nonzero"},
        {"s = sum(int32(x))", "sx", 9, "no function int32"},
        {"s = sum(trailz(x))", "sx", 9, "no function trailz"},
        {"s = sum(ieee_rint(x))", "sx", 9, "no function ieee_rint"},
        {"s = sum(isnanf(x))", "sx", 9, "no function isnanf"},
        {"s = sum(fabsf128(x))", "sx", 9, "no function fabsf128"},
        {"s = sum(expintl(x))", "sx", 9, "no function expintl"},
        {"s = sum(inv(x))", "sx", 9, "no function inv"},
        {"x = ++y", "xy", 5, "no ++"},
        {"x = 2*--(y)", "xy", 7, "no --"},
        {"x = y++ + w", "xyw", 6, "no ++"},
        {"x = y-- - 1", "xy", 6, "no --"},
        {"x = y*1e-400", "xy", 7, "too small"},
        {"x = 0; y = 1 +; w = 2", "xyw", 15, "ends"},
        {"x = 0\ny = 1\n  w = ?", "xyw", 7, "line 3"},
    };
    check_refusals(device, refusals, COUNT_OF(refusals));
}

CASE_ON_BOTH(bad_lists_temporaries_and_subscripts_are_named)
{
    static const struct refusal refusals[] = {
        {"with x; x = y", "x", 13, "not among"},
        {"with x, x; x = 1", "xy", 9, "twice"},
        {"with x y; x = y", "xy", 8, "','"},
        {"with x,; x = 1", "x", 8, "operand"},
        {"x = 1; with x", "x", 8, "first statement"},
        {"with x", "x", 0, "empty"},
        {"with x, y; x = cbrt(y)", "xy", 16, "no function cbrt"},
        {"x = y & w", "xyw", 7, "'&'"},
        {"x = y | w", "xyw", 7, "'|'"},
        {"x = y .xor. w", "xyw", 7, "'.xor.'"},
        {"x = y &&", "xy", 9, "ends"},
        {"x = 1 + .not. y", "xy", 9, "'.not.'"},
        {"t := y; t = 1", "y", 9, "temporary"},
        {"x = 1; x := 2", "x", 8, "operand"},
        {"t := t + 1; x = t", "x", 1, "operand"},
        {"t := sum(y); x = t", "yx", 6, "reduction"},
        {"t := y(i); x(i) = t(i)", "yx", 19, "no subscripts"},
        {"t := y(j); x(i) = t", "yx", 6, "outside a reduction"},
        {"t := cbrt(y); s = sum(t)", "ys", 6, "no function cbrt"},
        {"i = 0:1; t := y(i); i = 1:2; x(i) = t", "yx", 17, "new range"},
        {"t := 1; x(t) = 1", "x", 11, "temporary"},
        {"x(i) := 1", "x", 6, "':='"},
        {"i = 0:2:1; x(i) = 1", "x", 8, "step"},
        {"i = 0:; x(i) = 1", "x", 7, "ends"},
        {"x = 1; x = 0:1", "x", 8, "only an index"},
        {"i = 0:1; j = 0:i; x(j) = 1", "x", 16, "cannot end a range"},
        {"i = 0:s; x(i) = 1", "sx", 7, "a view"},
        {"i = 0:c; x(i) = 1", "cx", 7, "complex"},
        {"x(0:1) = 1", "x", 4, "range"},
        {"x(:) = 1", "x", 3, "range"},
        {"x(3) = 1", "x", 3, "outside x"},
        {"x(0.5) = 1", "x", 3, "whole number"},
        {"x(0,0) = 1", "x", 1, "rank 1"},
        {"x = a(0)", "xa", 5, "scalar"},
        {"s = sum(x)/n; y(n) = s", "sxay", 17, "both an index and an operand"},
        {"x(n) = 0; y = w/n", "xywa", 3, "`with`"},
        {"x(n) = n", "xa", 0, "1 name: x"},
        {"n = sum(x > 0); y(n) = 1", "sxy", 19, "both an index"},
        {"x = k; y(k) = 0", "xiy", 10, "both an index"},
        {"i = 1:2; y = x", "yx", 1, "no subscript uses"},
        {"i = 1:2; y(I) = x(I)", "yx", 1, "no subscript uses"},
        {"i = 0:2; s = sum(1)", "s", 1, "no subscript uses"},
        {"i = 0:1; y = x; i = 1:2; y(i) = 0", "yx", 1, "no subscript uses"},
        {"y(i) = x(i); i = 1:2", "yx", 14, "no subscript uses"},
        {"x(i+1) = y(i)", "xy", 3, "needs a range"},
        {"x(n) = 0; x(n-1) = 1", "xa", 13, "`with`"},
        {"with x; x(i+1) = 1", "x", 11, "needs a range"},
        {"i = 0:1; x(i*i) = 1", "x", 13, "m*i + c"},
        {"i = 0:1; x(abs(i)) = 1", "x", 12, "m*i + c"},
        {"i = 0:1; x(i/2) = 1", "x", 12, "whole number"},
        {"i = 0:1; j = 0:1; x(i+j) = 1", "x", 23, "one index"},
        {"x(i) = asinh(y(i))", "xy", 8, "no function asinh"},
        {"x(i) = mean(y(i))", "xy", 8, "no function mean"},
        {"x = cosd(2)", "xy", 5, "no function cosd"},
        {"x(n(i)) = y(i)", "xiy", 3, "only an input"},
        {"x(i) = y(w(i))", "xyw", 10, "integer array"},
        {"x(i) = y(n(i) - 1)", "xyi", 15, "stands alone"},
        {"x(i) = y(1 + n(i))", "xyi", 14, "integer array alone"},
        {"x(i) = m(n(i))", "xmi", 8, "rank 2"},
        {"x(i) = a(n(i))", "xai", 8, "scalar"},
        {"x(i) = y(a(i))", "xya", 10, "scalar"},
        {"x(i) = m(n(i),4)", "xmi", 15, "outside m"},
        {"l(i) = y(n(i))", "lyi", 10, "extent"},
        {"x(i) = y(n(j))", "xyi", 10, "outside a reduction"},
        {"i = 0:n(0); x(i) = 1", "ix", 7, "only plain numbers"},
        {"t := 1 + n(i); x(i) = y(t)", "ixy", 25, "temporary"},
        {"j = 0:2; x(i) = j", "x", 17, "outside a reduction"},
        {"j = 0:2; j(0) = 1", "x", 10, "no array and no target"},
        {"with x; x(i) = 1; x(0) = i", "x", 26, "has no range"},
        {"t := 2*k; x(i) = t; y(k) = t", "xy", 8, "has no range"},
        {"i = 0:2\nx(i) = 1 +\n  y(i+1)", "xy", 5, "line 3"},
    };
    check_refusals(device, refusals, COUNT_OF(refusals));
}

CASE_ON_BOTH(bad_counts_types_and_extents_are_named)
{
    static const struct refusal refusals[] = {
        {"out = first + second", "xy", 0, "second"},
        {"out = first", "xyw", 0, "first"},
        {"x = X", "x", 0, "X"},
        {"x = 0; a = y", "xay", 8, "scalar"},
        {"x(i) = a(i)", "xa", 8, "scalar"},
        {"x = 0; n = y", "xiy", 8, "integer"},
        {"x = h", "xh", 0, "h has type FERRY_I16"},
        {"y = 0; x = z", "yxz", 0, "real("},
        {"x += c*y", "xcy", 0, "real("},
        {"s = sum(z)", "sz", 0, "real("},
        {"x = cmplx(y, 0)", "xy", 0, "real("},
        {"x = where(y, 1, z)", "xyz", 0, "real("},
        {"z = sin(z)", "z", 5, "complex"},
        {"z = z**0.5", "z", 6, "complex"},
        {"z = 2**z", "z", 6, "complex"},
        {"x = z < 1", "xz", 7, "complex"},
        {"z = max(z, 1)", "z", 5, "complex"},
        {"z = cmplx(z, 1)", "z", 5, "complex"},
        {"x = where(z, 1, 2)", "xz", 5, "complex"},
        {"s = minval(z)", "sz", 5, "complex"},
        {"y = 0; x = 1 + l", "yxl", 16, "4"},
        {"x = m", "xm", 5, ""},
        {"s = x", "sx", 5, ""},
        {"x(i) = l(i)", "xl", 8, "4"},
        {"s = sum(m(i,i))", "sm", 9, "4"},
        {"x(i) = m(i)", "xm", 8, "2"},
        {"x(i,j) = 1", "x", 1, "2"},
        {"x(i) = y", "xy", 8, "indices"},
        {"x = y(i)", "xy", 1, "indices"},
        {"x(i) = m(i,j)", "xm", 8, "reduction"},
        {"x(i) = l(j)*sum(m(i,j))", "xlm", 8, "reduction"},
        {"y = x/sum(x)", "yx", 7, ""},
        {"x(i) = sum(y(i))", "xy", 8, ""},
        {"x(i) = sum(m(i,j))/sum(y(i))", "xmy", 20, "no index to run over"},
        {"x(i) = sum(m(i,j)) + sum(l(k)) + y(k)", "xmly", 34, "extent"},
        {"x(i) = sum(m(i,j)) + sum(l(k)) + l(k)", "xml", 26, "outside a reduction"},
        {"s = sum(x(i)) + sum(l(i))", "sxl", 21, "extent"},
        {"s = sum(x*l) + sum(y)", "sxly", 11, "extent"},
        {"s = sum(x) + sum(l) + sum(1)", "sxl", 18, "extent"},
        {"x = sum(y) + sum(l)", "xyl", 0, "extent"},
        {"a = sum(y) + sum(l)", "ayl", 1, "scalar"},
    };
    check_refusals(device, refusals, COUNT_OF(refusals));
}

#define assert_refused(status, words, ...)                                                         \
    assert_fails(FERRY_EVAL(FERRY_NOW, __VA_ARGS__), status, words)

CASE_ON_BOTH(a_target_overlaps_nothing_but_its_own_element)
{
    const ferry_view *const x = ARRAY(device, FERRY_F64, 8), *const y = ARRAY(device, FERRY_F64, 8);
    const ferry_view *const m = ARRAY(device, FERRY_F64, 8, 8);
    assert_refused(FERRY_ERR_OVERLAP, "right", "left = right", SLICE(x, 0, 7, 1),
                   SLICE(x, 1, 7, 1));
    assert_refused(FERRY_ERR_OVERLAP, "back", "y = 0; x += back", y, x, SLICE(x, 7, 8, -1));
    assert_refused(FERRY_ERR_OVERLAP, "first", "x /= first", x, SLICE(x, 0, 1, 1));
    assert_refused(FERRY_ERR_OVERLAP, "first", "first = sum(x)", SLICE(x, 0, 1, 1), x);
    assert_refused(FERRY_ERR_OVERLAP, "", "m(i,j) = m(j,i)", m);
    assert_refused(FERRY_ERR_OVERLAP, "", "m(i,j) /= m(i,i)", m);
    assert_refused(FERRY_ERR_OVERLAP, "", "x(i) = sum(m(i,j)*x(j))", x, m);
    ferry_view other = *x;
    other.stride[0] = 0;
    assert_refused(FERRY_ERR_OVERLAP, "itself", "x = y", &other, y);
    other = *x;
    other.type = FERRY_F32;
    other.stride[0] = sizeof(float);
    assert_refused(FERRY_ERR_OVERLAP, "", "x = y", x, &other);
    ferry_scalar ratio;
    assert_ok(ferry_scalar_ratio(&ratio, 1, NULL, SLICE(x, 5, 1, 1)));
    assert_refused(FERRY_ERR_OVERLAP, "", "x *= a", x, &ratio);
    assert_nothing_written();

    /* A text that has been planned is checked again. */
    RUN("u = v", SLICE(x, 0, 4, 1), SLICE(x, 4, 4, 1));
    fetch(x);
    assert_refused(FERRY_ERR_OVERLAP, "", "u = v", SLICE(x, 0, 4, 1), SLICE(x, 3, 4, 1));
    assert_refused(FERRY_ERR_ARGUMENT, "", "u = v", SLICE(x, 0, 4, 1), SLICE(x, 4, 3, 1));
    assert_nothing_written();
}

CASE_ON_BOTH(bad_arguments_are_refused)
{
    const ferry_view *const x = ARRAY(device, FERRY_F64, 8), *const y = ARRAY(device, FERRY_F64, 8);
    const ferry_operand neither[] = {{x, NULL}, {NULL, NULL}},
                        both[] = {{x, NULL}, {y, FERRY_SCALAR(1)}};
    assert_fails(ferry_eval(NULL, 1, both, FERRY_NOW), FERRY_ERR_ARGUMENT, "null");
    assert_fails(ferry_eval("x = 1", 1, NULL, FERRY_NOW), FERRY_ERR_ARGUMENT, "null");
    assert_fails(ferry_eval("x = 1", -1, both, FERRY_NOW), FERRY_ERR_ARGUMENT, "-1");
    assert_fails(ferry_eval("x = 1", 0, NULL, FERRY_NOW), FERRY_ERR_ARGUMENT, "");
    assert_fails(ferry_eval("x = y", 2, neither, FERRY_NOW), FERRY_ERR_ARGUMENT, "");
    assert_fails(ferry_eval("x = y", 2, both, FERRY_NOW), FERRY_ERR_ARGUMENT, "");
    assert_fails(ferry_eval_explain("x = 1", 1, both, NULL, 8), FERRY_ERR_ARGUMENT, "null");

    ferry_view bad = *y;
    bad.data = (char *)y->data + 4;
    assert_refused(FERRY_ERR_ARGUMENT, "", "x = y", x, &bad);
    bad.data = NULL;
    assert_refused(FERRY_ERR_ARGUMENT, "null", "x = y", x, &bad);
    bad = *y;
    bad.rank = FERRY_MAX_RANK + 1;
    assert_refused(FERRY_ERR_ARGUMENT, "rank", "x = y", x, &bad);
    bad = *y;
    bad.device = 99;
    assert_refused(FERRY_ERR_DEVICE, "99", "y = 1", &bad);
    assert_refused(FERRY_ERR_ARGUMENT, "reserved", "x = a", x, (&(ferry_scalar){.reserved32 = 1}));

    /* More positions than 64 bits can count. */
    bad = *y;
    bad.extent[0] = INT64_C(1) << 32;
    bad.stride[0] = 0;
    assert_refused(FERRY_ERR_ARGUMENT, "", "s = sum(y(i)*y(j))", SLICE(x, 0, 1, 1), &bad);
    assert_nothing_written();
}

static void a_statement_stays_on_one_device(void **state)
{
    (void)state;
    const int device = test_device(), other = second_test_device();
    const ferry_view *const x = ARRAY(device, FERRY_F64, 3), *const far =
                                                                 ARRAY(other, FERRY_F64, 3);
    const ferry_view *const near = ARRAY(FERRY_HOST, FERRY_F64, 3), *const s =
                                                                        SINGLE(other, FERRY_F64);
    assert_refused(FERRY_ERR_DEVICE, "", "x = y", x, far);
    assert_refused(FERRY_ERR_DEVICE, "", "x = y", x, near);
    assert_refused(FERRY_ERR_DEVICE, "", "y = x", near, x);
    assert_refused(FERRY_ERR_DEVICE, "", "s = sum(x)", s, x);
    ferry_scalar ratio;
    assert_ok(ferry_scalar_ratio(&ratio, 1, s, NULL));
    assert_refused(FERRY_ERR_DEVICE, "", "x = a", x, &ratio);
    ferry_stream *stream;
    assert_ok(ferry_stream_create(other, FERRY_STREAM_SHARED, &stream));
    assert_fails(FERRY_EVAL(stream, "x = 1", x), FERRY_ERR_DEVICE, "stream");
    assert_ok(ferry_stream_destroy(stream));
    assert_nothing_written();
    free_arrays();
}

/* `start`, then `open` so many times, `middle`, and `close` as often. */
static const char *repeated(const char *start, const char *open, int times, const char *middle,
                            const char *close)
{
    static char text[2 * MAX_TEXT];
    char *end = stpcpy(text, start);
    for (int i = 0; i < times; i++)
        end = stpcpy(end, open);
    end = stpcpy(end, middle);
    for (int i = 0; i < times; i++)
        end = stpcpy(end, close);
    return text;
}

CASE_ON_BOTH(the_text_has_at_most_16_kib)
{
    const ferry_view *const x = VECTOR(device, FERRY_F64, 0, 0), *const y = VECTOR(device,
                                                                                   FERRY_F64, 1, 2);
    assert_int_equal(strlen(repeated("x=", "y+", 8190, "y ", "")), MAX_TEXT);
    assert_refused(FERRY_ERR_ARGUMENT, "16384", repeated("x=", "y+", 8190, "y  ", ""), x, y);
    assert_nothing_written();
    RUN(repeated("x=", "y+", 8190, "y ", ""), x, y);
    assert_values(x, 8191, 16382);
    RUN(repeated("", "x+=y;", 3276, "", ""), x, y);
    assert_values(x, 8191 + 3276, 16382 + 2 * 3276);
    RUN(repeated("x=", "-+", 8190, "-y", ""), x, y);
    assert_values(x, -1, -2);
    RUN(repeated("x=0.", "0", 4000, "5e4001", ""), x);
    assert_values(x, 5, 5);
    RUN(repeated("", "n", 16382, "=1", ""), x);
    assert_values(x, 1, 1);
    /* As many passes as fit. */
    const ferry_view *const s = VECTOR(device, FERRY_F64, 0);
    RUN(repeated("", "x+=1;s+=1;", 1638, "", ""), x, s);
    assert_values(x, 1639, 1639);
    assert_values(s, 1638);
    /* A long program: each complex quotient is many instructions. */
    const ferry_view *const z = VECTOR(device, FERRY_C64, 3, 4), *const i = VECTOR(
                                                                     device, FERRY_C64, I, -1);
    RUN(repeated("z=z", "/i", 2046, "", ""), z, i);
    assert_values(z, -3, 4);
    assert_refused(FERRY_ERR_ARGUMENT, "split the formula", repeated("z=z", "/i", 8190, "", ""), z,
                   i);
}

CASE_ON_BOTH(nesting_is_at_most_32_deep)
{
    const ferry_view *const x = VECTOR(device, FERRY_C64, 0, 0), *const y = VECTOR(device,
                                                                                   FERRY_C64, 1, I);
    RUN(repeated("x=", "(", 32, "y", ")"), x, y);
    assert_values(x, 1, I);
    RUN(repeated("x=", "y*y+y*conj(", 32, "y", ")"), x, y);
    assert_values(x, 33, -16 - 15 * I);
    RUN(repeated("x=", "where(y==1,y+1,", 32, "y", ")"), x, y);
    assert_values(x, 2, I);
    assert_refused(FERRY_ERR_ARGUMENT, "column 35", repeated("x=", "(", 33, "y", ")"), x, y);
    assert_refused(FERRY_ERR_ARGUMENT, "32", repeated("x=", "abs(", 33, "y", ")"), x, y);
    assert_refused(FERRY_ERR_ARGUMENT, "32", repeated("x=", "(", 4000, "y", ""), x, y);
    assert_refused(FERRY_ERR_ARGUMENT, "32", repeated("x(i)=", "y(", 4000, "i", ")"), x, y);
    assert_refused(FERRY_ERR_ARGUMENT, "32", repeated("x=y", "**1", 1300, "", ""), x, y);
    assert_nothing_written();
}

/* v0 = v1 + v2 + ..., with so many names. */
static const char *with_names(int names)
{
    static char text[512];
    char *end = stpcpy(text, "v0 = 0");
    for (int i = 1; i < names; i++)
        end += sprintf(end, " + v%d", i);
    return text;
}

CASE_ON_BOTH(a_formula_has_at_most_32_operands)
{
    ferry_operand operands[33];
    exact total = 0;
    for (int i = 0; i < 33; i++) {
        operands[i] = (ferry_operand){ARRAY(device, FERRY_C64, 70), NULL};
        total += i > 0 && i < 32 ? at(operands[i].view, 69) : 0;
    }
    assert_fails(ferry_eval(with_names(33), 33, operands, FERRY_NOW), FERRY_ERR_ARGUMENT, "32");
    assert_fails(ferry_eval(with_names(33), 32, operands, FERRY_NOW), FERRY_ERR_ARGUMENT, "32");
    assert_nothing_written();
    assert_ok(ferry_eval(with_names(32), 32, operands, FERRY_NOW));
    fetch(operands[0].view);
    assert_near(at(operands[0].view, 69), total, 0);
}

CASE_ON_BOTH(all_operands_but_one_may_be_scalars)
{
    const ferry_view *const x = VECTOR(device, FERRY_F64, 0, 0), *const s =
                                                                     SINGLE(FERRY_HOST, FERRY_F64);
    RUN(with_names(32), x, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20,
        21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31);
    assert_values(x, 496, 496);
    /* The last operand is a result on the host. */
    RUN("x = a+b+c+d+e+f+g+h+i+j+k+l+m+n+o+p; x += A+B+C+D+E+F+G+H+I+J+K+L+M;"
        "q = 0:N; s = sum(x(q)) + sum(x(r))",
        x, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,
        25, 26, 27, 28, 29, 0, s);
    assert_values(x, 435, 435);
    assert_values(s, 3 * 435);
}

CASE_ON_BOTH(a_statement_has_at_most_16_indices)
{
    const ferry_view *const s = SINGLE(device, FERRY_F64), *const x = ARRAY(device, FERRY_F64, 2, 2,
                                                                            2, 2, 2, 2, 2, 2);
    exact total = 0;
    for (int i = 0; i < 256; i++)
        total += at(x, i);
    RUN("s = sum(x(a,b,c,d,e,f,g,h)*x(p,o,n,m,l,k,j,i))", s, x);
    assert_values(s, total * total);
    assert_refused(FERRY_ERR_ARGUMENT, "16",
                   "s = sum(x(a,b,c,d,e,f,g,h)*x(i,j,k,l,m,n,o,p)*x(q,q,q,q,q,q,q,q))", s, x);
    assert_refused(FERRY_ERR_ARGUMENT, "8", "s = sum(x(a,b,c,d,e,f,g,h,i))", s, x);
    assert_nothing_written();
}

/* s = sum(m(a,a,a) + m(a,a,b) + ...), with so many terms. */
static const char *with_references(int terms)
{
    static char text[MAX_TEXT];
    char *end = stpcpy(text, "s = sum(0");
    for (int i = 0; i < terms; i++)
        end += sprintf(end, " + m(%c,%c,%c)", 'a' + i / 64, 'a' + i / 8 % 8, 'a' + i % 8);
    strcpy(end, ")");
    return text;
}

CASE_ON_BOTH(a_statement_has_at_most_128_array_references)
{
    const ferry_view *const m = ARRAY(device, FERRY_C64, 2, 2, 2);
    const ferry_view *const c = SINGLE(device, FERRY_C64);
    RUN("m = cmplx(1, 2)", m);
    fetch(m);
    RUN(with_references(31), c, m);
    assert_values(c, 31 * 256 * (1 + 2 * I));
    assert_int_equal(PASSES(with_references(31), c, m), 1);
    RUN(with_references(128), c, m);
    assert_values(c, 128 * 256 * (1 + 2 * I));
    assert_refused(FERRY_ERR_ARGUMENT, "128", with_references(129), c, m);
    assert_nothing_written();
}

/* s = sum(x*1) + sum(x*2) + ... */
static const char *with_reductions(int terms)
{
    static char text[MAX_TEXT];
    char *end = stpcpy(text, "s = 0");
    for (int i = 1; i <= terms; i++)
        end += sprintf(end, " + sum(x*%d)", i);
    return text;
}

CASE_ON_BOTH(a_statement_has_at_most_32_real_reductions)
{
    const ferry_view *const s = SINGLE(device, FERRY_C64), *const x =
                                                               VECTOR(device, FERRY_F64, 1, 2);
    const ferry_view *const z = VECTOR(device, FERRY_C64, 1, I);
    RUN(with_reductions(32), s, x);
    assert_values(s, 3 * 528);
    RUN(with_reductions(16), s, z);
    assert_values(s, 136 * (1 + I));
    assert_refused(FERRY_ERR_ARGUMENT, "32", with_reductions(33), s, x);
    assert_refused(FERRY_ERR_ARGUMENT, "32", with_reductions(17), s, z);
    assert_nothing_written();

    /* The limit is a statement's, so a formula may have more. */
    char twice[MAX_TEXT];
    snprintf(twice, sizeof twice, "%.1000s; t%.1000s", with_reductions(32),
             with_reductions(32) + 1);
    const ferry_view *const t = SINGLE(device, FERRY_F32);
    RUN(twice, s, x, t);
    assert_values(s, 3 * 528);
    assert_values(t, 3 * 528);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_syntax_gets_its_column_and_cause),
        cmocka_unit_test(bad_lists_temporaries_and_subscripts_are_named),
        cmocka_unit_test(bad_counts_types_and_extents_are_named),
        cmocka_unit_test(a_target_overlaps_nothing_but_its_own_element),
        cmocka_unit_test(bad_arguments_are_refused),
        cmocka_unit_test(a_statement_stays_on_one_device),
        cmocka_unit_test(the_text_has_at_most_16_kib),
        cmocka_unit_test(nesting_is_at_most_32_deep),
        cmocka_unit_test(a_formula_has_at_most_32_operands),
        cmocka_unit_test(all_operands_but_one_may_be_scalars),
        cmocka_unit_test(a_statement_has_at_most_16_indices),
        cmocka_unit_test(a_statement_has_at_most_128_array_references),
        cmocka_unit_test(a_statement_has_at_most_32_real_reductions),
    };
    return RUN_TESTS(tests);
}
