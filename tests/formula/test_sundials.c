/* Every operation that SUNDIALS asks of a vector, in one call and one pass each. */
#include "formula/cases.h"

#include <float.h>

enum { N = 1237 };

/* Whole numbers from -4 to 4, but that `w` is positive. */
struct vectors {
    const ferry_view *x, *y, *w, *z, *result;
};

static struct vectors new_vectors(int device)
{
    const struct vectors v = {ARRAY(device, FERRY_F64, N), ARRAY(device, FERRY_F64, N),
                              ARRAY(device, FERRY_F64, N), ARRAY(device, FERRY_F64, N),
                              SINGLE(FERRY_HOST, FERRY_F64)};
    RUN("x -= 5; y -= 5", v.x, v.y);
    fetch(v.x);
    fetch(v.y);
    return v;
}

static double value(const ferry_view *view, int64_t i)
{
    return (double)creall(at(view, i));
}

#define ONE_PASS(...)                                                                              \
    do {                                                                                           \
        assert_int_equal(PASSES(__VA_ARGS__), 1);                                                  \
        RUN(__VA_ARGS__);                                                                          \
    } while (0)

#define assert_each(view, expression)                                                              \
    do {                                                                                           \
        fetch(view);                                                                               \
        for (int i = 0; i < N; i++)                                                                \
            assert_near(at(view, i), expression, 0);                                               \
    } while (0)

#define X value(v.x, i)
#define Y value(v.y, i)
#define W value(v.w, i)

CASE_ON_BOTH(elementwise_operations)
{
    const struct vectors v = new_vectors(device);
    ONE_PASS("z = a*x + b*y", v.z, 2, v.x, -3, v.y);
    assert_each(v.z, 2 * X - 3 * Y);
    ONE_PASS("z = c", v.z, 1.5);
    assert_each(v.z, 1.5);
    ONE_PASS("z = x*y", v.z, v.x, v.y);
    assert_each(v.z, X * Y);
    ONE_PASS("z = x/y", v.z, v.x, v.w);
    assert_each(v.z, X / W);
    ONE_PASS("z = c*x", v.z, 0.25, v.x);
    assert_each(v.z, 0.25 * X);
    ONE_PASS("z = abs(x)", v.z, v.x);
    assert_each(v.z, fabs(X));
    ONE_PASS("z = 1/x", v.z, v.w);
    assert_each(v.z, 1 / W);
    ONE_PASS("z = x + b", v.z, v.x, 7);
    assert_each(v.z, X + 7);
    ONE_PASS("z = abs(x) >= c", v.z, v.x, 2);
    assert_each(v.z, fabs(X) >= 2);
}

CASE_ON_BOTH(reductions)
{
    const struct vectors v = new_vectors(device);
    double dot = 0, largest = 0, sizes = 0, least = INFINITY, squares = 0, masked = 0;
    double quotient = DBL_MAX;
    for (int i = 0; i < N; i++) {
        dot += X * Y;
        largest = fmax(largest, fabs(X));
        sizes += fabs(X);
        least = fmin(least, X);
        squares += X * W * X * W;
        masked += Y > 0 ? X * W * X * W : 0;
        quotient = Y != 0 ? fmin(quotient, X / Y) : quotient;
    }
    ONE_PASS("r = sum(x*y)", v.result, v.x, v.y);
    assert_values(v.result, dot);
    ONE_PASS("r = maxval(abs(x))", v.result, v.x);
    assert_values(v.result, largest);
    ONE_PASS("r = sum(abs(x))", v.result, v.x);
    assert_values(v.result, sizes);
    ONE_PASS("r = minval(x)", v.result, v.x);
    assert_values(v.result, least);
    ONE_PASS("r = sqrt(sum((x*w)**2)/n)", v.result, v.x, v.w, N);
    assert_values(v.result, sqrt(squares / N));
    ONE_PASS("r = sqrt(sum(where(id > 0, (x*w)**2, 0))/n)", v.result, v.y, v.x, v.w, N);
    assert_values(v.result, sqrt(masked / N));
    ONE_PASS("r = sqrt(sum((x*w)**2))", v.result, v.x, v.w);
    assert_values(v.result, sqrt(squares));
    ONE_PASS("r = minval(where(y != 0, x/y, big))", v.result, v.y, v.x, DBL_MAX);
    assert_values(v.result, quotient);
}

CASE_ON_BOTH(elementwise_operations_with_a_reduction)
{
    const struct vectors v = new_vectors(device);
    const char *const inverse = "z = where(x != 0, 1/x, z); any = maxval(x == 0)";
    ONE_PASS(inverse, v.z, v.w, v.result);
    assert_each(v.z, 1 / W);
    assert_values(v.result, 0);
    ONE_PASS(inverse, v.z, v.x, v.result);
    assert_each(v.z, 1 / (X != 0 ? X : W));
    assert_values(v.result, 1);

    /* A constraint of 2 asks for x > 0, one of 1 for x >= 0, and their negatives for the reverse.
     */
    const char *const constraints =
        "m = where(abs(c) > 1.5, x*c <= 0, where(abs(c) > 0.5, x*c < 0, 0)); any = maxval(m)";
    ONE_PASS(constraints, v.z, v.y, v.x, v.result);
    assert_each(v.z, Y >= 2 ? X <= 0 : Y == 1 ? X < 0 : Y == -1 ? X > 0 : Y <= -2 && X >= 0);
    assert_values(v.result, 1);
    ONE_PASS(constraints, v.z, v.w, v.w, v.result);
    assert_each(v.z, 0);
    assert_values(v.result, 0);
}

/* In place, since eight vectors, eight factors and a target of its own would be 17 operands. */
CASE_ON_BOTH(a_combination_of_eight_vectors)
{
    const ferry_view *x[8];
    for (int k = 0; k < 8; k++)
        x[k] = ARRAY(device, FERRY_F64, N);
    double expected[N] = {0};
    for (int i = 0; i < N; i++)
        for (int k = 0; k < 8; k++)
            expected[i] += (k + 2) * value(x[k], i);
    ONE_PASS("x0 = c0*x0 + c1*x1 + c2*x2 + c3*x3 + c4*x4 + c5*x5 + c6*x6 + c7*x7", x[0], 2, 3, x[1],
             4, x[2], 5, x[3], 6, x[4], 7, x[5], 8, x[6], 9, x[7]);
    assert_each(x[0], expected[i]);
}

CASE_ON_BOTH(one_vector_dotted_with_several)
{
    const struct vectors v = new_vectors(device);
    const ferry_view *const dots = ARRAY(FERRY_HOST, FERRY_F64, 3);
    double expected[3] = {0};
    for (int i = 0; i < N; i++) {
        expected[0] += X * Y;
        expected[1] += X * W;
        expected[2] += X * value(v.z, i);
    }
    ONE_PASS("d0 = sum(x*y0); d1 = sum(x*y1); d2 = sum(x*y2)", SLICE(dots, 0, 1, 1), v.x, v.y,
             SLICE(dots, 1, 1, 1), v.w, SLICE(dots, 2, 1, 1), v.z);
    assert_values(dots, expected[0], expected[1], expected[2]);
}

/* With the vectors as the columns of one array, there may be any number of them. */
CASE_ON_BOTH(fused_operations_on_columns)
{
    const struct vectors v = new_vectors(device);
    const ferry_view *const columns = ARRAY(device, FERRY_F64, N, 8);
    const ferry_view *const c = ARRAY(device, FERRY_F64, 8), *const dots =
                                                                 ARRAY(FERRY_HOST, FERRY_F64, 8);
    double combination[N] = {0}, d[8] = {0};
    for (int k = 0; k < 8; k++)
        for (int i = 0; i < N; i++) {
            combination[i] += value(c, k) * value(columns, i + (int64_t)k * N);
            d[k] += X * value(columns, i + (int64_t)k * N);
        }
    ONE_PASS("z(i) = sum(c(k)*x(i,k))", v.z, c, columns);
    assert_each(v.z, combination[i]);
    ONE_PASS("d(k) = sum(x(i)*y(i,k))", dots, v.x, columns);
    assert_values(dots, d[0], d[1], d[2], d[3], d[4], d[5], d[6], d[7]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(elementwise_operations),
        cmocka_unit_test(reductions),
        cmocka_unit_test(elementwise_operations_with_a_reduction),
        cmocka_unit_test(a_combination_of_eight_vectors),
        cmocka_unit_test(one_vector_dotted_with_several),
        cmocka_unit_test(fused_operations_on_columns),
    };
    return RUN_TESTS(tests);
}
