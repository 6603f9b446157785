/* The corners of the GPU shape's tiles and chunks, which small formulas do not reach. grids.test
 * runs this in several grids. The numbers are small integers, so every sum is exact. */
#include "support/support.h"

#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 300000 };

static const int real_types[] = {FERRY_F32, FERRY_F64};
static int device;

static double number(int64_t i)
{
    return (double)(i * 7919 % 23 - 11);
}

/* A vector of number(i) / divisor, as real numbers of the type's precision. */
static void *numbers(int type, int64_t count, double divisor)
{
    int64_t shape = 0;
    device = test_device();
    assert_ok(ferry_device_get(device, FERRY_DEVICE_SHAPE, &shape));
    assert_int_equal(shape, FERRY_SHAPE_GPU);
    const bool single = type == FERRY_F32 || type == FERRY_C32;
    void *const host = malloc((size_t)count * sizeof(double));
    assert_non_null(host);
    for (int64_t i = 0; i < count; i++) {
        if (single)
            ((float *)host)[i] = (float)(number(i) / divisor);
        else
            ((double *)host)[i] = number(i) / divisor;
    }
    void *const data = device_clone(device, host, (size_t)count * (single ? 4 : 8));
    free(host);
    return data;
}

/* Steps count elements. */
static ferry_view view(void *data, int type, int rank, const int64_t *extent, const int64_t *step)
{
    int64_t stride[FERRY_MAX_RANK];
    for (int i = 0; step && i < rank; i++)
        stride[i] = step[i] * (int64_t)ferry_type_size(type);
    ferry_view out;
    assert_ok(ferry_view_init(&out, data, device, type, rank, extent, step ? stride : NULL));
    return out;
}

static void assert_reals(const void *data, int type, const double *expected, int64_t count)
{
    static union {
        float floats[COUNT];
        double doubles[COUNT];
    } found;
    const bool single = type == FERRY_F32 || type == FERRY_C32;
    download(device, &found, data, (size_t)count * (single ? 4 : 8));
    for (int64_t i = 0; i < count; i++) {
        const double value = single ? found.floats[i] : found.doubles[i];
        if (value != expected[i])
            fail_msg("number %lld is %g, not %g", (long long)i, value, expected[i]);
    }
}

/* The matrix and the vector both start at number `first`. */
static void check_matrix_sums(int type, void *block, int first, int64_t rows, int64_t columns,
                              int64_t pitch)
{
    static double expected[COUNT];
    char *const data = (char *)block + (size_t)first * ferry_type_size(type);
    void *const out = device_alloc(device, COUNT * sizeof(double));
    const ferry_view a = view(data, type, 2, (int64_t[]){rows, columns}, (int64_t[]){1, pitch});
    for (int turned = 0; turned <= 1; turned++) {
        const int64_t results = turned ? columns : rows, terms = turned ? rows : columns;
        const ferry_view x = view(data, type, 1, &terms, NULL);
        const ferry_view y = view(out, type, 1, &results, NULL);
        assert_ok(FERRY_EVAL(FERRY_NOW,
                             turned ? "y(j) = sum(a(i,j) * x(i)) + maxval(a(i,j) - 20)"
                                    : "y(i) = sum(a(i,j) * x(j)) + maxval(a(i,j) - 20)",
                             &y, &a, &x));
        for (int64_t r = 0; r < results; r++) {
            double sum = 0, most = -100;
            for (int64_t t = 0; t < terms; t++) {
                const double element = number(first + (turned ? t + r * pitch : r + t * pitch));
                sum += element * number(first + t);
                most = element - 20 > most ? element - 20 : most;
            }
            expected[r] = sum + most;
        }
        assert_reals(out, type, expected, results);
    }
    assert_ok(ferry_free(out));
}

static void few_long_results_and_many_short_ones(void **state)
{
    (void)state;
    static const int64_t shapes[][3] = {
        {3, 4001, 3}, {20011, 2, 20012}, {130, 517, 132}, {64, 9, 64}};
    for (size_t t = 0; t < COUNT_OF(real_types); t++) {
        void *const data = numbers(real_types[t], COUNT, 1);
        for (size_t s = 0; s < COUNT_OF(shapes); s++)
            check_matrix_sums(real_types[t], data, 0, shapes[s][0], shapes[s][1], shapes[s][2]);
        assert_ok(ferry_free(data));
    }
}

/* Lengths whose trees of chunks have several levels, and a last chunk with and without siblings. */
static void chunks_join_at_every_level(void **state)
{
    (void)state;
    enum { ROWS = 64 };
    void *const data = numbers(FERRY_F64, COUNT, 1), *const out = numbers(FERRY_F64, ROWS, 1);
    const ferry_view y = view(out, FERRY_F64, 1, &(int64_t){ROWS}, NULL);
    for (int64_t columns = 272; columns <= 1100; columns += 272) {
        const ferry_view a = view(data, FERRY_F64, 2, (int64_t[]){ROWS, columns}, NULL);
        double expected[ROWS] = {0};
        for (int64_t i = 0; i < ROWS * columns; i++)
            expected[i % ROWS] += number(i) * number(i);
        assert_ok(FERRY_EVAL(FERRY_NOW, "y(i) = sum(a(i,j)**2)", &y, &a));
        assert_reals(out, FERRY_F64, expected, ROWS);
    }
    assert_ok(ferry_free(data));
    assert_ok(ferry_free(out));
}

static void transposes_cross_several_tiles(void **state)
{
    (void)state;
    static const int64_t shapes[][3] = {{68, 45, 2}, {5, 700, 1}, {700, 3, 1}};
    static double expected[COUNT];
    for (int type = FERRY_F32; type <= FERRY_C64; type++)
        for (size_t s = 0; s < COUNT_OF(shapes); s++) {
            const int64_t *const n = shapes[s], parts = type >= FERRY_C32 ? 2 : 1;
            const int64_t reals = n[0] * n[1] * n[2] * parts;
            void *const from = numbers(type, reals, 1), *const to = numbers(type, reals, 1);
            const ferry_view b = view(to, type, 3, n, NULL);
            const ferry_view a = view(from, type, 3, (int64_t[]){n[1], n[2], n[0]}, NULL);
            assert_ok(FERRY_EVAL(FERRY_NOW, "b(i,j,k) = 2*a(j,k,i) + 3*b(i,j,k)", &b, &a));
            for (int64_t at = 0; at < reals; at++) {
                const int64_t i = at / parts % n[0], jk = at / parts / n[0];
                expected[at] =
                    2 * number((jk + i * n[1] * n[2]) * parts + at % parts) + 3 * number(at);
            }
            assert_reals(to, type, expected, reals);
            assert_ok(ferry_free(from));
            assert_ok(ferry_free(to));
        }
}

/* Its terms are all live at once, and its cells outrun both the arguments and shared memory. */
static void a_long_program_has_small_tiles(void **state)
{
    (void)state;
    enum { LENGTH = 333, TERMS = 90 };
    char text[4096] = "y = 0";
    for (int round = 0; round < 2; round++)
        for (int t = 1; t <= TERMS; t++)
            (void)snprintf(text + strlen(text), sizeof text - strlen(text),
                           round ? "+min(x*%d,y)" : "+abs(x*%d)", t);
    double expected[LENGTH] = {0};
    for (int i = 0; i < LENGTH; i++)
        for (int t = 1; t <= TERMS; t++) {
            const double product = number(i + 1) * t;
            expected[i] +=
                (product < 0 ? -product : product) + (product < number(i) ? product : number(i));
        }
    for (size_t t = 0; t < COUNT_OF(real_types); t++) {
        const int type = real_types[t];
        char *const from = numbers(type, LENGTH + 1, 1), *const to = numbers(type, LENGTH, 1);
        const ferry_view x = view(from + ferry_type_size(type), type, 1, &(int64_t){LENGTH}, NULL);
        const ferry_view y = view(to, type, 1, &(int64_t){LENGTH}, NULL);
        assert_ok(FERRY_EVAL(FERRY_NOW, text, &y, &x));
        assert_reals(to, type, expected, LENGTH);
        assert_ok(ferry_free(from));
        assert_ok(ferry_free(to));
    }
}

static void the_most_reductions_share_a_tile(void **state)
{
    (void)state;
    enum { ROWS = 150, COLUMNS = 21, SUMS = 32 };
    char text[1024] = "y(i) = 0";
    for (int t = 1; t <= SUMS; t++)
        (void)snprintf(text + strlen(text), sizeof text - strlen(text), "+%d*sum(a(i,j)+%d)", t, t);
    double expected[ROWS] = {0};
    for (int i = 0; i < ROWS * COLUMNS; i++)
        for (int t = 1; t <= SUMS; t++)
            expected[i % ROWS] += t * (number(i) + t);
    for (size_t t = 0; t < COUNT_OF(real_types); t++) {
        const int type = real_types[t];
        void *const from = numbers(type, ROWS * COLUMNS, 1), *const to = numbers(type, ROWS, 1);
        const ferry_view a = view(from, type, 2, (int64_t[]){ROWS, COLUMNS}, NULL);
        const ferry_view y = view(to, type, 1, &(int64_t){ROWS}, NULL);
        assert_ok(FERRY_EVAL(FERRY_NOW, text, &y, &a));
        assert_reals(to, type, expected, ROWS);
        assert_ok(ferry_free(from));
        assert_ok(ferry_free(to));
    }
}

enum { MOST_REALS = 4200, MARGIN = 8 };

/* Two vectors that start so many real numbers past an aligned address. */
struct shifted {
    int type, real, parts, x_first, y_first;
    int64_t count;
    char *x_block, *y_block, *result;
    ferry_view x, y;
};

static void check_shifted_reductions(const struct shifted *s)
{
    double dot[2] = {0}, sum[2] = {0}, asum = 0, squares = 0, most = -1;
    int64_t place = 0, found = -1;
    for (int64_t i = 0; i < s->count; i++) {
        const int64_t x = s->x_first + i * s->parts, y = s->y_first + i * s->parts;
        const double a = number(x), b = s->parts == 2 ? number(x + 1) : 0;
        const double c = number(y), d = s->parts == 2 ? number(y + 1) : 0;
        dot[0] += a * c + b * d;
        dot[1] += a * d - b * c;
        sum[0] += c;
        sum[1] += d;
        asum += fabs(c) + fabs(d);
        squares += c * c + d * d;
        if (fabs(c) + fabs(d) > most) {
            most = fabs(c) + fabs(d);
            place = i;
        }
    }
    const ferry_view whole = view(s->result, s->type, 0, NULL, NULL);
    const ferry_view real = view(s->result, s->real, 0, NULL, NULL);
    assert_ok(ferry_dotc(&s->x, &s->y, &whole, FERRY_NOW));
    assert_reals(s->result, s->type, dot, s->parts);
    assert_ok(FERRY_EVAL(FERRY_NOW, "r = sum(2*conj(x)*y) / 2", &whole, &s->x, &s->y));
    assert_reals(s->result, s->type, dot, s->parts);
    if (s->x_first != s->y_first)
        return;
    assert_ok(ferry_sum(&s->y, &whole, FERRY_NOW));
    assert_reals(s->result, s->type, sum, s->parts);
    assert_ok(ferry_asum(&s->y, &real, FERRY_NOW));
    assert_reals(s->result, s->real, &asum, 1);
    assert_ok(ferry_nrm2(&s->y, &real, FERRY_NOW));
    const double norm = s->real == FERRY_F32 ? (float)sqrt(squares) : sqrt(squares);
    assert_reals(s->result, s->real, &norm, 1);
    assert_ok(ferry_iamax(&s->y, FERRY_ARRAY(&found, FERRY_HOST, 1), FERRY_NOW));
    assert_int_equal(found, place);
}

/* The formula undoes the named call, and neither touches its neighbours. */
static void check_shifted_updates(const struct shifted *s)
{
    double expected[MOST_REALS + MARGIN];
    const int64_t reals = s->count * s->parts;
    for (int undone = 0; undone <= 1; undone++) {
        assert_ok(undone
                      ? FERRY_EVAL(FERRY_NOW, "y = (y - 3*x) / 2", &s->y, &s->x)
                      : ferry_axpby(FERRY_SCALAR(3), &s->x, FERRY_SCALAR(2), &s->y, 0, FERRY_NOW));
        for (int64_t i = 0; i < reals + MARGIN; i++)
            expected[i] = undone || i < s->y_first || i >= s->y_first + reals
                              ? number(i)
                              : 2 * number(i) + 3 * number(i - s->y_first + s->x_first);
        assert_reals(s->y_block, s->type, expected, reals + MARGIN);
    }
}

/* Lengths that end within the head, and past it, and that take several tiles and chunks. */
static void vectors_start_anywhere_in_a_word(void **state)
{
    (void)state;
    static const int64_t reals[] = {2, 10, MOST_REALS - 2};
    for (int type = FERRY_F32; type <= FERRY_C64; type++) {
        const bool single = type == FERRY_F32 || type == FERRY_C32;
        struct shifted s = {.type = type,
                            .real = single ? FERRY_F32 : FERRY_F64,
                            .parts = type >= FERRY_C32 ? 2 : 1,
                            .x_block = numbers(type, MOST_REALS + MARGIN, 1),
                            .y_block = numbers(type, MOST_REALS + MARGIN, 1),
                            .result = numbers(type, 2, 1)};
        const int64_t bytes = single ? 4 : 8, starts = 16 / bytes;
        for (int pair = 0; pair < 2 * starts; pair++)
            for (size_t r = 0; r < COUNT_OF(reals); r++) {
                s.y_first = pair / 2;
                s.x_first = s.y_first + pair % 2;
                s.count = reals[r] / s.parts;
                s.x = view(s.x_block + s.x_first * bytes, type, 1, &s.count, NULL);
                s.y = view(s.y_block + s.y_first * bytes, type, 1, &s.count, NULL);
                check_shifted_reductions(&s);
                check_shifted_updates(&s);
            }
        assert_ok(ferry_free(s.x_block));
        assert_ok(ferry_free(s.y_block));
        assert_ok(ferry_free(s.result));
    }
}

/* Every column has the same head, whether it is reduced or kept. */
static void columns_start_anywhere_in_a_word(void **state)
{
    (void)state;
    enum { ROWS = 1030, COLUMNS = 3, PITCH = 1032 };
    float *const data = numbers(FERRY_F32, PITCH * COLUMNS + MARGIN, 1);
    for (int first = 1; first < 4; first++)
        check_matrix_sums(FERRY_F32, data, first, ROWS, COLUMNS, PITCH);
    assert_ok(ferry_free(data));
}

enum { SUMMED = 20000 };

struct adder {
    pthread_t thread;
    const double *data;
    int wrong;
};

static void *add_often(void *argument)
{
    struct adder *const adder = argument;
    const ferry_view *const x = FERRY_ARRAY(adder->data, device, SUMMED);
    double expected = 0;
    for (int i = 0; i < SUMMED; i++)
        expected += number(i) * number(i);
    for (int turn = 0; turn < 4; turn++) {
        double sum = 0;
        const ferry_view *const r = FERRY_ARRAY(&sum, FERRY_HOST, 1);
        const ferry_status status =
            turn % 2 ? ferry_dot(x, x, r, FERRY_NOW) : FERRY_EVAL(FERRY_NOW, "r = sum(x*x)", r, x);
        adder->wrong += status != FERRY_OK || sum != expected;
    }
    return NULL;
}

static void launches_at_once_count_their_own_teams(void **state)
{
    (void)state;
    void *const data = numbers(FERRY_F64, SUMMED, 1);
    struct adder adders[3];
    for (size_t i = 0; i < COUNT_OF(adders); i++) {
        adders[i] = (struct adder){.data = data};
        assert_int_equal(pthread_create(&adders[i].thread, NULL, add_often, &adders[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(adders); i++) {
        assert_int_equal(pthread_join(adders[i].thread, NULL), 0);
        assert_int_equal(adders[i].wrong, 0);
    }
    assert_ok(ferry_free(data));
}

/* grids.test compares what this prints. */
static void inexact_sums_repeat(void **state)
{
    (void)state;
    double *const data = numbers(FERRY_F64, 50000, 7), sums[2][3] = {{0}};
    const ferry_view *const x = FERRY_ARRAY(data, device, 50000);
    for (int turn = 0; turn < 2; turn++) {
        assert_ok(ferry_dot(x, x, FERRY_ARRAY(sums[turn], FERRY_HOST, 1), FERRY_NOW));
        assert_ok(FERRY_EVAL(FERRY_NOW, "r(j) = sum(a(i,j) / 3)",
                             FERRY_ARRAY(sums[turn] + 1, FERRY_HOST, 2),
                             FERRY_ARRAY(data, device, 25000, 2)));
    }
    assert_memory_equal(sums[0], sums[1], sizeof sums[0]);
    printf("bits: %a %a %a\n", sums[0][0], sums[0][1], sums[0][2]);
    assert_ok(ferry_free(data));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(few_long_results_and_many_short_ones),
        cmocka_unit_test(chunks_join_at_every_level),
        cmocka_unit_test(transposes_cross_several_tiles),
        cmocka_unit_test(a_long_program_has_small_tiles),
        cmocka_unit_test(the_most_reductions_share_a_tile),
        cmocka_unit_test(vectors_start_anywhere_in_a_word),
        cmocka_unit_test(columns_start_anywhere_in_a_word),
        cmocka_unit_test(launches_at_once_count_their_own_teams),
        cmocka_unit_test(inexact_sums_repeat),
    };
    return RUN_TESTS(tests);
}
