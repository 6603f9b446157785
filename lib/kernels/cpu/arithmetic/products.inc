/* The kernels of products.h, for one type `real`. */
#include "kernels/cpu/arithmetic/products.h"

/* Floats take more rows, to repay their conversion to doubles. */
enum { PRODUCT_ROWS = MAX_PRODUCT_ROWS * 4 / REAL_BYTES };

INLINE void add_sums(const struct products *products, struct totals sums, double *totals)
{
    const double sum[PART_PRODUCTS] = {products->is_complex ? sums.direct.re
                                                            : sums.direct.re + sums.direct.im,
                                       sums.direct.im, sums.cross.re, sums.cross.im};
    for (int i = 0; i < products->takes; i++)
        totals[products->take[i].reduction * products->pitch] +=
            products->take[i].negative ? -sum[products->take[i].product]
                                       : sum[products->take[i].product];
}

#define EACH_ROW(k) _Pragma("GCC unroll 4") for (int64_t k = 0; (k) < PRODUCT_RESULTS; (k)++)

INLINE void add_vector_of_rows(struct terms *sum, const char *a, int64_t step, const real *b,
                               int64_t at, int64_t count, bool crosses)
{
    const vector y = load(b + at, count), swapped = SHUFFLE(y, SWAPPED);
    EACH_ROW (k) {
        const vector x = load((const real *)(a + k * step) + at, count);
        sum[k].direct = multiply_add(x, y, sum[k].direct);
        if (crosses)
            sum[k].cross = multiply_add(x, swapped, sum[k].cross);
    }
}

INLINE void sum_rows(const struct products *products, const char *a, int64_t step, const real *b,
                     int64_t reals, double *totals, bool crosses)
{
    doubles direct[PRODUCT_RESULTS] = {{0}}, cross[PRODUCT_RESULTS] = {{0}};
    for (int64_t at = 0; at < reals;) {
        struct terms sum[PRODUCT_RESULTS] = {{{0}, {0}}};
        const int64_t end = at + 4 * lanes * RUN_DEPTH < reals ? at + 4 * lanes * RUN_DEPTH : reals;
        for (; at + lanes <= end; at += lanes)
            add_vector_of_rows(sum, a, step, b, at, lanes, crosses);
        if (at < end)
            add_vector_of_rows(sum, a, step, b, at, end - at, crosses);
        at = end;
        EACH_ROW (k) {
            direct[k] += widen(sum[k].direct);
            cross[k] += widen(sum[k].cross);
        }
    }
    EACH_ROW (k)
        add_sums(products, (struct totals){add_pairs(direct[k]), add_pairs(cross[k])}, totals + k);
}

static void sum_along(const struct products *products, const char *a, const char *b,
                      const int64_t *step, int64_t rows, int64_t count, double *totals)
{
    const struct row row = {.lead = (real *)b, .second = (real *)a};
    const int64_t reals = count << products->is_complex;
    if (rows > 1 && products->crosses)
        sum_rows(products, a, step[0], row.lead, reals, totals, true);
    else if (rows > 1)
        sum_rows(products, a, step[0], row.lead, reals, totals, false);
    else if (products->crosses)
        add_sums(products, sum_row(&row, reals, sum_of_products), totals);
    else
        add_sums(products, (struct totals){.direct = sum_row(&row, reals, sum_of_products).direct},
                 totals);
}

struct strip {
    const char *a, *b;
    int64_t a_step, b_step, rows;
    vector still[PRODUCT_ROWS], still_swapped[PRODUCT_ROWS];
};

/* Of one vector of each row, of which `count` lanes are there. The others are zero in both factors.
 */
INLINE struct terms sum_down(const struct strip *strip, int64_t at, int64_t count, bool is_still,
                             bool crosses)
{
    struct terms sum = {{0}, {0}};
    const bits inside = (bits){EACH_PAIR(IN_ORDER)} < (real_bits)count;
#pragma GCC unroll 16
    for (int64_t k = 0; k < strip->rows; k++) {
        const vector a = load((const real *)(strip->a + k * strip->a_step) + at, count);
        const vector b = !is_still ? load((const real *)(strip->b + k * strip->b_step) + at, count)
                                   : (vector)((bits)strip->still[k] & inside);
        sum.direct = multiply_add(a, b, sum.direct);
        if (crosses)
            sum.cross = multiply_add(a,
                                     is_still ? (vector)((bits)strip->still_swapped[k] & inside)
                                              : SHUFFLE(b, SWAPPED),
                                     sum.cross);
    }
    return sum;
}

INLINE void add_to_totals(double *totals, vector sum)
{
    for (int half = 0; half < 8 / REAL_BYTES; half++) {
        doubles total;
        memcpy(&total, totals + half * lanes / 2, sizeof total);
        total += half_widened(sum, half);
        memcpy(totals + half * lanes / 2, &total, sizeof total);
    }
}

/* Results `first` to `first + count` - 1, which are a vector of them at most. */
INLINE void sum_strip(const struct products *products, const struct strip *strip, int64_t first,
                      int64_t count, double *totals, bool is_complex, bool is_still, bool crosses)
{
    if (!is_complex) {
        const vector sum = sum_down(strip, first, count, is_still, false).direct;
        for (int i = 0; i < products->takes; i++)
            add_to_totals(totals + products->take[i].reduction * products->pitch + first,
                          products->take[i].negative ? -sum : sum);
        return;
    }
    const struct terms low =
        sum_down(strip, 2 * first, 2 * count < lanes ? 2 * count : lanes, is_still, crosses);
    const struct terms high =
        2 * count > lanes ? sum_down(strip, 2 * first + lanes, 2 * count - lanes, is_still, crosses)
                          : (struct terms){{0}, {0}};
    const vector sum[PART_PRODUCTS] = {
        MERGE(low.direct, high.direct, EVEN_LANES), MERGE(low.direct, high.direct, ODD_LANES),
        MERGE(low.cross, high.cross, EVEN_LANES), MERGE(low.cross, high.cross, ODD_LANES)};
    for (int i = 0; i < products->takes; i++)
        add_to_totals(totals + products->take[i].reduction * products->pitch + first,
                      products->take[i].negative ? -sum[products->take[i].product]
                                                 : sum[products->take[i].product]);
}

INLINE void sum_strips(const struct products *products, struct strip *strip, int64_t count,
                       double *totals, bool is_complex, bool is_still, bool crosses)
{
    int64_t first = 0;
    if (strip->rows == PRODUCT_ROWS)
        for (; first + lanes <= count; first += lanes)
            sum_strip(products, strip, first, lanes, totals, is_complex, is_still, crosses);
    for (; first < count; first += lanes)
        sum_strip(products, strip, first, count - first < lanes ? count - first : lanes, totals,
                  is_complex, is_still, crosses);
}

static void sum_across(const struct products *shared, const char *a, const char *b,
                       const int64_t *step, int64_t rows, int64_t count, double *totals)
{
    const struct products own = *shared, *const products = &own;
    struct strip strip = {a, b, step[0], step[products->other], .rows = rows};
    for (int64_t k = 0; products->other_is_still && k < rows; k++) {
        const real *const parts = (const real *)(b + k * strip.b_step);
        for (int i = 0; i < lanes; i++)
            strip.still[k][i] = parts[i % 2 & products->is_complex];
        strip.still_swapped[k] = SHUFFLE(strip.still[k], SWAPPED);
    }
    if (!products->is_complex && products->other_is_still)
        sum_strips(products, &strip, count, totals, false, true, false);
    else if (!products->is_complex)
        sum_strips(products, &strip, count, totals, false, false, false);
    else if (products->other_is_still && products->crosses)
        sum_strips(products, &strip, count, totals, true, true, true);
    else if (products->other_is_still)
        sum_strips(products, &strip, count, totals, true, true, false);
    else if (products->crosses)
        sum_strips(products, &strip, count, totals, true, false, true);
    else
        sum_strips(products, &strip, count, totals, true, false, false);
}

const struct product_kernels ISA_NAME(PRODUCTS) = {sum_along, sum_across, PRODUCT_ROWS};
