/* `with`, continued lines, logic, temporaries, ranges and subscripts, by exact examples. */
#include "formula/cases.h"

#include <stdio.h>
#include <string.h>

#define REALS(...) VECTOR(device, FERRY_F64, __VA_ARGS__)
#define assert_refused(status, words, ...)                                                         \
    assert_fails(FERRY_EVAL(FERRY_NOW, __VA_ARGS__), status, words)

CASE_ON_BOTH(with_gives_the_order_of_the_operands)
{
    const ferry_view *const x = REALS(1, 2), *const y = REALS(0, 0), *const s = REALS(0);
    RUN("with a, unused, x, y; y = a*x", 3, s, x, y);
    assert_values(y, 3, 6);
    RUN("\n WITH exp, max,\n y\n y(i) = exp(i) + max(i)", x, x, y);
    assert_values(y, 2, 4);
    RUN("with = x; with(i) += 1", y, x);
    assert_values(y, 2, 3);

    uint32_t targets = 0;
    assert_ok(ferry_eval_targets("with a, y, x, s; i = 9:a; y(i) = x(i); s = sum(y)", 4, &targets));
    assert_int_equal(targets, 2 | 8);
    assert_fails(ferry_eval_targets("x = y", 1, &targets), FERRY_ERR_ARGUMENT, "count is 1");
    assert_fails(ferry_eval_targets("x = y", 99, &targets), FERRY_ERR_ARGUMENT, "count is 99");
    assert_fails(ferry_eval_targets("x = y", 2, NULL), FERRY_ERR_ARGUMENT, "null");
}

CASE_ON_BOTH(a_statement_goes_on_past_the_end_of_a_line)
{
    const ferry_view *const x = REALS(1, 2), *const y = REALS(0, 0);
    RUN("y =\n x +\r\n\n max(x,\n 0\n) &\n + x & \n & * 2\n y += 1", y, x);
    assert_values(y, 5, 9);
    assert_refused(FERRY_ERR_ARGUMENT, "line 2, column 2", "y = x\n + x", y, x);
}

CASE_ON_BOTH(logic_gives_zero_or_one)
{
    const ferry_view *const a = REALS(0, 0, -2, NAN), *const b = REALS(0, 3, 0, 0.5);
    const ferry_view *const y = REALS(0, 0, 0, 0);
    RUN("y = (a && b) + 2*(a || b) + 4*!a + 8*!!b", y, a, b);
    assert_values(y, 4, 14, 2, 11);
    RUN("y = a .AND. b .or. .not. a .and. .not. b", y, a, b);
    assert_values(y, 1, 0, 0, 1);
    RUN("y = (1.lt.b) + 2*(b.ge..5) + 4*(0.eq.b) + 8*(3.e0.ne.b) + 16*(b.le.0.) + 32*(b.gt.1)", y,
        b);
    assert_values(y, 28, 35, 28, 10);
    RUN("y = !-b + 2*!-!+b", y, b);
    assert_values(y, 1, 2, 1, 2);
    /* Each negation binds as it does in its own language. */
    RUN("y = (!b < 2) + 2*(.not. b < 2)", y, b);
    assert_values(y, 1, 3, 1, 1);
    RUN("y = z && 1", y, VECTOR(device, FERRY_C32, 0, I, 1, 0));
    assert_values(y, 0, 1, 1, 0);
}

CASE_ON_BOTH(a_temporary_has_the_value_of_its_own_statement)
{
    const ferry_view *const x = REALS(1, 2), *const y = REALS(5, 7), *const s = REALS(0);
    RUN("t := x; x = y; y = t", x, y);
    assert_values(x, 5, 7);
    assert_values(y, 1, 2);
    RUN("t := x; x += 1; u := x*t; x = 0; t := t + u; y = t + x; s = sum(t)", x, y, s);
    assert_values(y, 35, 63);
    assert_values(s, 98);
    RUN("t := 2*y; alias = 1; x = t", y, y, x);
    assert_values(x, 70, 126);
    RUN("t := x/14; s = sum(t); y = t/s*28", x, s, y);
    assert_values(y, 10, 18);

    /* The sum ends a pass, and the old values with it. */
    assert_values(s, 14);
    assert_refused(FERRY_ERR_ARGUMENT, "column 9: this changes x",
                   "t := x; x = 1; s = sum(x); y = t*s", x, s, y);
    assert_refused(FERRY_ERR_ARGUMENT, "temporary", "t := s; s = sum(x); y = t", s, x, y);
    ferry_scalar ratio;
    assert_ok(ferry_scalar_ratio(&ratio, 1, s, NULL));
    assert_refused(FERRY_ERR_ARGUMENT, "temporary", "t := a; s = 2; y = t", &ratio, s, y);
    assert_refused(FERRY_ERR_OVERLAP, "", "i = 0:1; t := x(1-i); x(i) = t", x);
    assert_nothing_written();
}

CASE_ON_BOTH(temporaries_are_worked_out_once_in_a_statement)
{
    const ferry_view *const x = REALS(1, 2), *const y = REALS(0, 0);
    char text[4096], *end = stpcpy(text, "with x, y; a := x; b := x");
    for (int i = 0; i < 25; i++)
        end = stpcpy(end, "; a := a + b; b := a + b");
    strcpy(end, "; y = a");
    RUN(text, x, y);
    assert_values(y, 20365011074, 2 * 20365011074); /* Fibonacci's 51st */

    for (int i = 0; i < 500; i++)
        end = stpcpy(end, ";y=a");
    assert_refused(FERRY_ERR_ARGUMENT, "with its temporaries", text, x, y);
}

CASE_ON_BOTH(subscripts_shift_scale_and_stand_still)
{
    const ferry_view *const x = REALS(1, 2, 4, 8, 16, 32), *const y = REALS(0, 0, 0, 0, 0, 0);
    RUN("i = 1:4; y(i) = x(i+1) - x(i-1)", y, x);
    assert_values(y, 0, 3, 6, 12, 24, 0);
    RUN("i = 0:2; y(2*i) = x(5-i); y(1 + i*2) = x(-2*(i - 2))", y, x);
    assert_values(y, 32, 16, 16, 4, 8, 1);
    RUN("y = x(2); y(0) = x(5)", y, x);
    assert_values(y, 32, 4, 4, 4, 4, 4);
    RUN("with y, x, n, m; i = n/2:min(n, 9); y(i) = x(m*i + 1); i = 0:0; y(i) = x(n)", y, x, 4, 0);
    assert_values(y, 16, 4, 2, 2, 2, 4);
    RUN("i = 1:n; y(0) = sum(y(i)) + sum(x(k)); y(n+1) = y(n)", 3, y, x);
    assert_values(y, 71, 4, 2, 2, 2, 4);
    RUN("j = 0:9; i = 0:9; i = 1:2; y(i) = 5; y(0) = 0", y);
    assert_values(y, 0, 5, 5, 2, 2, 4);
    RUN("y(k) = n", y, 3);
    assert_values(y, 3, 3, 3, 3, 3, 3);
    RUN("i = 0:1; abs(i) = abs(-x(i)); abs(i+2) = abs(i); abs(5) = abs(1)", y, x);
    assert_values(y, 1, 2, 1, 2, 3, 2);
}

CASE_ON_BOTH(a_stencil_and_its_sum_are_one_pass)
{
    enum { NX = 37, NY = 5, ROW = NY + 2 };
    const ferry_view *const p = ARRAY(device, FERRY_F64, NY + 2, NX + 2), *const s = REALS(0);
    const ferry_view *const w = ARRAY(device, FERRY_F64, NY + 2, NX + 2);
    const char *const text = "with w, p, s, nx, ny; j = 1:ny; i = 1:nx; c := p(j,i)\n"
                             "w(j,i) = 4*c - p(j,i-1) - p(j,i+1) - p(j-1,i) - p(j+1,i)\n"
                             "s = sum(c*w(j,i))";
    assert_int_equal(PASSES(text, w, p, s, NX, NY), 1);
    exact wanted[ROW * (NX + 2)], total = 0;
    for (int k = 0; k < ROW * (NX + 2); k++) {
        const bool inside = k % ROW >= 1 && k % ROW <= NY && k / ROW >= 1 && k / ROW <= NX;
        wanted[k] =
            !inside ? at(w, k)
                    : 4 * at(p, k) - at(p, k - 1) - at(p, k + 1) - at(p, k - ROW) - at(p, k + ROW);
        total += inside ? wanted[k] * at(p, k) : 0;
    }
    RUN(text, w, p, s, NX, NY);
    check_values(w, ROW * (NX + 2), wanted, __FILE__, __LINE__);
    assert_values(s, total);
}

CASE_ON_BOTH(a_position_outside_its_array_is_refused)
{
    const ferry_view *const x = REALS(1, 2, 3), *const y = REALS(0, 0, 0), *const s = REALS(9);
    const char *const text =
        "with y, x, first, last, shift; y = 1; i = first:last; y(i) = x(i+shift)";
    assert_refused(FERRY_ERR_ARGUMENT, "position 3, which is outside x", text, y, x, 0, 2, 1);
    assert_refused(FERRY_ERR_ARGUMENT, "position -1, which is outside x", text, y, x, 0, 2, -1);
    assert_refused(FERRY_ERR_ARGUMENT, "position 3, which is outside y", text, y, x, 1, 3, -1);
    assert_refused(FERRY_ERR_ARGUMENT, "whole number", text, y, x, 0, 1.5, 0);
    assert_refused(FERRY_ERR_ARGUMENT, "whole number", text, y, x, 0, NAN, 0);
    assert_refused(FERRY_ERR_ARGUMENT, "whole number", text, y, x, 0, 1, 1e300);
    assert_refused(FERRY_ERR_ARGUMENT, "outside any", "i = 0:2**52; s = sum(x(2**52*i))", s, x);
    assert_refused(FERRY_ERR_ARGUMENT, "2^56", "i = 0:2**52; j = 0:99; s = sum(m(0*i,0*j))", s,
                   ARRAY(device, FERRY_F64, 2, 2));
    assert_refused(FERRY_ERR_ARGUMENT, "outside x", "s = x(0)", s, SLICE(x, 0, 0, 1));
    /* This sum runs, though the target is empty. */
    assert_refused(FERRY_ERR_ARGUMENT, "outside x",
                   "i = 1:0; j = 0:1; k = 0:3; y(i) = sum(x(k)) + sum(x(i)*x(j))", y, x);

    /* An empty range touches nothing, wherever it is. */
    RUN("i = 7:-5; y(i) = x(i-99) + x(99)", y, x);
    assert_nothing_written();
    RUN("i = 7:6; s = 2 + sum(x(i)*x(-1))", s, x);
    assert_values(s, 2);
}

CASE_ON_BOTH(sections_overlap_only_if_they_share_an_element)
{
    const ferry_view *const u = REALS(1, 2, 3, 4, 5, 6), *const m = ARRAY(device, FERRY_F64, 2, 2);
    assert_refused(FERRY_ERR_OVERLAP, "", "i = 1:5; u(i) = u(i-1)", u);
    assert_refused(FERRY_ERR_OVERLAP, "", "i = 0:5; u(i) = u(5-i)", u);
    assert_refused(FERRY_ERR_OVERLAP, "", "u /= u(0)", u);
    assert_refused(FERRY_ERR_OVERLAP, "", "m(j,0) = m(1,j)", m);
    assert_refused(FERRY_ERR_OVERLAP, "itself", "i = 0:1; u(0*i) = 1", u);
    assert_nothing_written();
    const exact right[] = {at(m, 2), at(m, 3)};
    RUN("m(j,0) = m(j,1)", m);
    assert_values(m, right[0], right[1], right[0], right[1]);
    RUN("i = 0:1; u(2*i+1) = u(2*i) + u(2*i+2); u(2*i+2) = u(2*i+1)", u);
    assert_values(u, 1, 4, 4, 8, 8, 6);
    /* A later statement sees all of an earlier one. */
    const ferry_view *const v = REALS(0, 0, 0, 0, 0, 0);
    RUN("i = 1:5; u(i) += 1; v(i) = u(i-1)", u, v);
    assert_values(u, 1, 5, 5, 9, 9, 7);
    assert_values(v, 0, 1, 5, 5, 9, 9);
}

CASE_ON_BOTH(positions_change_from_call_to_call)
{
    enum { COUNT = 1500 }; /* more than the cache has plans */
    const ferry_view *const x = ARRAY(device, FERRY_F64, COUNT);
    const char *const text = "with x, n; x(n) = n";
    RUN(text, x, 0);
    const int64_t allocations = counter(device, FERRY_COUNT_ALLOCATIONS);
    ferry_stream *stream;
    assert_ok(ferry_stream_create(device, FERRY_STREAM_SHARED, &stream));
    for (int n = 1; n < COUNT; n++)
        assert_ok(FERRY_EVAL(stream, text, x, n));
    assert_ok(ferry_stream_destroy(stream));
    assert_int_equal(counter(device, FERRY_COUNT_ALLOCATIONS), allocations);
    fetch(x);
    for (int n = 0; n < COUNT; n++)
        assert_near(at(x, n), n, 0);
}

CASE_ON_BOTH(subscripts_that_have_the_same_constants_may_differ)
{
    const ferry_view *const y = REALS(0), *const x = REALS(1, 2, 4);
    RUN("i = 0:0; y(i) = x(2 - 1 + (2 + 3)*i) - x(2 + (1 + 1 + 3)*i)", y, x);
    assert_values(y, -2);
}

CASE_ON_BOTH(formulas_may_share_a_line_of_ranges)
{
    const ferry_view *const y = REALS(0, 0), *const s = REALS(0);
    RUN("j = 1:1; i = 0:9; y(j) = 3; s = sum(y)", y, s);
    assert_values(s, 3);
}

/* Such a statement runs in parts, and those lack the index that is empty. */
CASE_ON_BOTH(a_long_statement_of_no_positions_reads_nothing)
{
    static const char *const starts[] = {"y(i) = e(i)*(0", "y = e*(0", "s = sum(e(i)*(0",
                                         "s = sum(e*(0"};
    const ferry_view *const empty = FERRY_ARRAY((double *)NULL, device, 0), *const s = REALS(1);
    for (size_t k = 0; k < COUNT_OF(starts); k++) {
        char text[1024];
        int used = sprintf(text, "with y, s, e, x; %s", starts[k]);
        for (int position = 0; position < 60; position++)
            used += sprintf(text + used, " + x(%d)", position);
        sprintf(text + used, "%s", starts[k][0] == 's' ? "))" : ")");
        RUN(text, empty, s, empty, empty);
    }
    assert_values(s, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_gives_the_order_of_the_operands),
        cmocka_unit_test(a_statement_goes_on_past_the_end_of_a_line),
        cmocka_unit_test(logic_gives_zero_or_one),
        cmocka_unit_test(a_temporary_has_the_value_of_its_own_statement),
        cmocka_unit_test(temporaries_are_worked_out_once_in_a_statement),
        cmocka_unit_test(subscripts_shift_scale_and_stand_still),
        cmocka_unit_test(a_stencil_and_its_sum_are_one_pass),
        cmocka_unit_test(a_position_outside_its_array_is_refused),
        cmocka_unit_test(sections_overlap_only_if_they_share_an_element),
        cmocka_unit_test(positions_change_from_call_to_call),
        cmocka_unit_test(subscripts_that_have_the_same_constants_may_differ),
        cmocka_unit_test(formulas_may_share_a_line_of_ranges),
        cmocka_unit_test(a_long_statement_of_no_positions_reads_nothing),
    };
    return RUN_TESTS(tests);
}
