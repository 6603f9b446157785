/* Part of compiled.inc: the reductions. */

/* Only the complex dot product uses `cross`. */
struct terms {
    vector direct, cross;
};

struct totals {
    struct number direct, cross; /* of the even lanes and of the odd */
};

/* Adds the terms of `count` lanes, from real number `at` on. */
typedef struct terms sum_step(const struct row *row, struct terms sum, int64_t at, int64_t count);

/* A lane adds at most this many terms in its own precision before they join a sum of doubles. That
   bounds the relative error of floats of one sign by 12 roundings, or 7.2e-7, at any length.
   Doubles have digits to spare, and longer runs are quicker. */
enum { RUN_DEPTH = REAL_BYTES == 4 ? 8 : 256 };

INLINE struct totals sum_row(const struct row *row, int64_t reals, sum_step *step)
{
    const struct terms none = {{0}, {0}};
    doubles direct = {0}, cross = {0};
    int64_t at = 0;
    while (at + 4 * lanes <= reals) {
        struct terms s0 = none, s1 = none, s2 = none, s3 = none;
        const int64_t run_end = at + 4 * lanes * RUN_DEPTH;
        for (const int64_t last = (run_end < reals ? run_end : reals) - 4 * lanes; at <= last;
             at += 4 * lanes) {
            if (row->prefetches)
                prefetch_ahead(row->lead + at);
            if (row->prefetches && row->second != row->lead)
                prefetch_ahead(row->second + at);
            s0 = step(row, s0, at, lanes);
            s1 = step(row, s1, at + lanes, lanes);
            s2 = step(row, s2, at + 2 * lanes, lanes);
            s3 = step(row, s3, at + 3 * lanes, lanes);
        }
        direct += widen((s0.direct + s1.direct) + (s2.direct + s3.direct));
        cross += widen((s0.cross + s1.cross) + (s2.cross + s3.cross));
    }
    struct terms rest = none;
    for (; at < reals; at += lanes)
        rest = step(row, rest, at, reals - at < lanes ? reals - at : lanes);
    return (struct totals){add_pairs(direct + widen(rest.direct)),
                           add_pairs(cross + widen(rest.cross))};
}

INLINE double sum_all(const struct row *row, int64_t reals, sum_step *step)
{
    const struct number halves = sum_row(row, reals, step).direct;
    return halves.re + halves.im;
}

INLINE struct terms sum_of_values(const struct row *row, struct terms sum, int64_t at,
                                  int64_t count)
{
    sum.direct += load(row->lead + at, count);
    return sum;
}

INLINE struct terms sum_of_magnitudes(const struct row *row, struct terms sum, int64_t at,
                                      int64_t count)
{
    sum.direct += absolute(load(row->lead + at, count));
    return sum;
}

INLINE struct terms plus_squares(struct terms sum, vector v)
{
    sum.direct = multiply_add(v, v, sum.direct);
    return sum;
}

INLINE struct terms sum_of_squares(const struct row *row, struct terms sum, int64_t at,
                                   int64_t count)
{
    return plus_squares(sum, load(row->lead + at, count));
}

INLINE struct terms sum_of_scaled_squares(const struct row *row, struct terms sum, int64_t at,
                                          int64_t count)
{
    return plus_squares(sum, row->beta.direct * load(row->lead + at, count));
}

INLINE struct terms sum_of_new_squares(const struct row *row, struct terms sum, int64_t at,
                                       int64_t count)
{
    const vector y = axpy_step(row, at, count);
    if (row->x_term != TERM_ABSENT)
        store(row->lead + at, y, count);
    /* Past the end, an infinite alpha has made NaNs. */
    return plus_squares(sum, count == lanes ? y : load(row->lead + at, count));
}

INLINE struct terms sum_of_products(const struct row *row, struct terms sum, int64_t at,
                                    int64_t count)
{
    const vector x = load(row->second + at, count), y = load(row->lead + at, count);
    return (struct terms){multiply_add(x, y, sum.direct),
                          multiply_add(x, SHUFFLE(y, SWAPPED), sum.cross)};
}

INLINE struct partial complex_sum(const struct row *row, int64_t reals)
{
    const struct number sum = sum_row(row, reals, sum_of_values).direct;
    return (struct partial){.first = sum.re, .second = sum.im};
}

INLINE struct partial complex_dot(const struct row *row, int64_t reals, bool conjugate)
{
    const struct totals sums = sum_row(row, reals, sum_of_products);
    const double sign = conjugate ? -1 : 1;
    return (struct partial){.first = sums.direct.re - sign * sums.direct.im,
                            .second = sums.cross.re + sign * sums.cross.im};
}

static double scaled_squares(real *values, int64_t reals, double scale)
{
    return sum_all(&(struct row){.lead = values, .beta.direct = splat(scale)}, reals,
                   sum_of_scaled_squares);
}

/* The plain sum nearly always serves. If not, the row is still in the cache for a scaled one. */
INLINE struct partial safe_squares(const struct row *row, int64_t reals)
{
    const double plain = sum_all(row, reals, sum_of_squares);
#if REAL_BYTES == 4
    /* Doubles hold the square of any float, so the scale can be taken out at once. */
    const double scale = plain > 0x1p100 ? 0x1p-70 : plain < 0x1p-80 ? 0x1p90 : 1;
    return (struct partial){
        .first = scale == 1 ? plain : scaled_squares(row->lead, reals, scale) / (scale * scale)};
#else
    if (plain > NORM_LARGE)
        return (struct partial){.second = scaled_squares(row->lead, reals, 1 / NORM_SCALE)};
    if (plain < NORM_SMALL)
        return (struct partial){.third = scaled_squares(row->lead, reals, NORM_SCALE)};
    return (struct partial){.first = plain};
#endif
}

/* The bits of magnitudes are ordered as they are, with the NaNs above infinity. */
INLINE bits magnitudes(const real *from, int64_t count, bool is_complex)
{
    const vector v = absolute(load(from, count));
    return (bits)(is_complex ? absolute(v + SHUFFLE(v, SWAPPED)) : v);
}

INLINE double largest_magnitude(const struct row *row, int64_t reals, bool is_complex)
{
    const real *const values = row->lead;
    bits even = {0}, odd = {0};
    int64_t at = 0;
    for (; at + 4 * lanes <= reals; at += 4 * lanes) {
        if (row->prefetches)
            prefetch_ahead(values + at);
        even = larger(even, larger(magnitudes(values + at, lanes, is_complex),
                                   magnitudes(values + at + lanes, lanes, is_complex)));
        odd = larger(odd, larger(magnitudes(values + at + 2 * lanes, lanes, is_complex),
                                 magnitudes(values + at + 3 * lanes, lanes, is_complex)));
    }
    bits all = larger(even, odd);
    for (; at < reals; at += lanes)
        all = larger(all,
                     magnitudes(values + at, reals - at < lanes ? reals - at : lanes, is_complex));
    real_bits best = 0;
    for (int i = 0; i < lanes; i++)
        best = all[i] > best ? all[i] : best;
    real value;
    memcpy(&value, &best, sizeof value);
    return value;
}

#define REAL_RESULT(value) *partial = ((struct partial){.first = (value)})

ROW_KERNEL(axpy_sqnorm_0, TERM_ABSENT, TERM_REAL,
           REAL_RESULT(sum_all(row, reals, sum_of_new_squares)))
ROW_KERNEL(axpy_sqnorm_r, TERM_REAL, TERM_REAL,
           REAL_RESULT(sum_all(row, reals, sum_of_new_squares)))
ROW_KERNEL(axpy_sqnorm_c, TERM_COMPLEX, TERM_REAL,
           REAL_RESULT(sum_all(row, reals, sum_of_new_squares)))
PLAIN_KERNEL(dot_reals, REAL_RESULT(sum_all(row, reals, sum_of_products)))
PLAIN_KERNEL(dot_complex, *partial = complex_dot(row, reals, FERRY_CONJ_X & factors->flags))
PLAIN_KERNEL(sum_reals, REAL_RESULT(sum_all(row, reals, sum_of_values)))
PLAIN_KERNEL(sum_complex, *partial = complex_sum(row, reals))
PLAIN_KERNEL(asum, REAL_RESULT(sum_all(row, reals, sum_of_magnitudes)))
PLAIN_KERNEL(nrm2, *partial = safe_squares(row, reals))
PLAIN_KERNEL(largest_real, REAL_RESULT(largest_magnitude(row, reals, false)))
PLAIN_KERNEL(largest_complex, REAL_RESULT(largest_magnitude(row, reals, true)))
