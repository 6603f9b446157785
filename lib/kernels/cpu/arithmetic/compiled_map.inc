/* Part of compiled.inc: the elementwise kernels. */

enum { MAP_UNROLL = 4 }; /* so that loads and stores limit the loop, and not its branch */

/* Gives `count` new lanes of the lead, from real number `at` on. */
typedef vector map_step(const struct row *row, int64_t at, int64_t count);

/* For a block of a dense operand. */
INLINE void prefetch_ahead(const real *block)
{
    enum { AHEAD_BYTES = 4096 }; /* the next page, which the hardware's prefetcher does not enter */
    for (uintptr_t line = 0; line < (uintptr_t)MAP_UNROLL * VECTOR_BYTES; line += 64)
        __builtin_prefetch((const void *)((uintptr_t)block + AHEAD_BYTES + line));
}

INLINE void map_block(const struct row *row, int64_t at, map_step *step)
{
#pragma GCC unroll 4
    for (int64_t i = 0; i < MAP_UNROLL; i++)
        store(row->lead + at + i * lanes, step(row, at + i * lanes, lanes), lanes);
}

/* All the whole blocks from `start` on. Gives their end. */
INLINE int64_t map_backwards(const struct row *row, int64_t start, int64_t reals, map_step *step)
{
    const int64_t end = reals - (reals - start) % (MAP_UNROLL * lanes);
    for (int64_t at = end; at > start; at -= MAP_UNROLL * lanes)
#pragma GCC unroll 4
        for (int64_t i = 1; i <= MAP_UNROLL; i++)
            store(row->lead + at - i * lanes, step(row, at - i * lanes, lanes), lanes);
    return end;
}

INLINE void map_row(const struct row *row, int64_t reals, map_step *step)
{
    real *const lead = row->lead;
    int64_t at = 0;
    if (__builtin_expect(reals >= 16 * lanes, 0)) {
        /* A store that straddles two cache lines costs double. Pairs stay whole. */
        at = (int64_t)(-(uintptr_t)lead % VECTOR_BYTES / REAL_BYTES) & ~(int64_t)1;
        if (at > 0)
            store(lead, step(row, 0, at), at);
        for (; row->prefetches && at + MAP_UNROLL * lanes <= reals; at += MAP_UNROLL * lanes) {
            prefetch_ahead(lead + at);
            if (row->x_term != TERM_ABSENT)
                prefetch_ahead(row->second + at);
            map_block(row, at, step);
        }
        if (is_quicker_backwards(lead, row->second))
            at = map_backwards(row, at, reals, step);
        for (; at + MAP_UNROLL * lanes <= reals; at += MAP_UNROLL * lanes)
            map_block(row, at, step);
    }
    for (; at + lanes <= reals; at += lanes)
        store(lead + at, step(row, at, lanes), lanes);
    if (at < reals)
        store(lead + at, step(row, at, (reals - at) % lanes), (reals - at) % lanes);
}

INLINE vector scaled(struct multiplier factor, enum term term, vector v)
{
    const vector direct = factor.direct * v;
    return term == TERM_REAL ? direct : multiply_add(factor.cross, SHUFFLE(v, SWAPPED), direct);
}

INLINE vector plus_alpha_x(const struct row *row, vector sum, int64_t at, int64_t count)
{
    if (row->x_term == TERM_ABSENT)
        return sum;
    const vector x = load(row->second + at, count);
    sum = multiply_add(row->alpha.direct, x, sum);
    return row->x_term == TERM_REAL ? sum
                                    : multiply_add(row->alpha.cross, SHUFFLE(x, SWAPPED), sum);
}

INLINE vector axpy_step(const struct row *row, int64_t at, int64_t count)
{
    return plus_alpha_x(row, load(row->lead + at, count), at, count);
}

INLINE vector combine_step(const struct row *row, int64_t at, int64_t count)
{
    if (row->y_term != TERM_ABSENT)
        return plus_alpha_x(row, scaled(row->beta, row->y_term, load(row->lead + at, count)), at,
                            count);
    if (row->x_term != TERM_ABSENT)
        return scaled(row->alpha, row->x_term, load(row->second + at, count));
    return (vector){0};
}

INLINE vector swap_step(const struct row *row, int64_t at, int64_t count)
{
    const vector x = load(row->second + at, count);
    store(row->second + at, flip(load(row->lead + at, count), row->y_signs), count);
    return flip(x, row->x_signs);
}

INLINE vector multiply_reals_step(const struct row *row, int64_t at, int64_t count)
{
    return load(row->second + at, count) * load(row->third + at, count);
}

INLINE vector multiply_complex_step(const struct row *row, int64_t at, int64_t count)
{
    const vector y = flip(load(row->third + at, count), row->y_signs);
    const struct multiplier factor = {SHUFFLE(y, REAL_TWICE),
                                      flip(SHUFFLE(y, IMAG_TWICE), (bits){EACH_PAIR(REAL_SIGN)})};
    return scaled(factor, TERM_COMPLEX, flip(load(row->second + at, count), row->x_signs));
}

INLINE vector weight_step(const struct row *row, int64_t at, int64_t count)
{
    const vector y = load(row->third + at / 2, count / 2);
    return flip(load(row->second + at, count), row->x_signs) * SHUFFLE(y, LANE_TWICE);
}

INLINE void convert_row(real *restrict dst, const other_real *restrict src, int64_t reals)
{
    for (int64_t i = 0; i < reals; i++)
        dst[i] = (real)src[i];
}

PLAIN_KERNEL(axpy_0, (void)row; (void)reals)
ROW_KERNEL(axpy_r, TERM_REAL, TERM_REAL, map_row(row, reals, axpy_step))
ROW_KERNEL(axpy_c, TERM_COMPLEX, TERM_REAL, map_row(row, reals, axpy_step))
ROW_KERNEL(combine_00, TERM_ABSENT, TERM_ABSENT, map_row(row, reals, combine_step))
ROW_KERNEL(combine_0r, TERM_ABSENT, TERM_REAL, map_row(row, reals, combine_step))
ROW_KERNEL(combine_0c, TERM_ABSENT, TERM_COMPLEX, map_row(row, reals, combine_step))
ROW_KERNEL(combine_r0, TERM_REAL, TERM_ABSENT, map_row(row, reals, combine_step))
ROW_KERNEL(combine_rr, TERM_REAL, TERM_REAL, map_row(row, reals, combine_step))
ROW_KERNEL(combine_rc, TERM_REAL, TERM_COMPLEX, map_row(row, reals, combine_step))
ROW_KERNEL(combine_c0, TERM_COMPLEX, TERM_ABSENT, map_row(row, reals, combine_step))
ROW_KERNEL(combine_cr, TERM_COMPLEX, TERM_REAL, map_row(row, reals, combine_step))
ROW_KERNEL(combine_cc, TERM_COMPLEX, TERM_COMPLEX, map_row(row, reals, combine_step))
PLAIN_KERNEL(swap, map_row(row, reals, swap_step))
PLAIN_KERNEL(multiply_reals, map_row(row, reals, multiply_reals_step))
PLAIN_KERNEL(multiply_complex, map_row(row, reals, multiply_complex_step))
PLAIN_KERNEL(weight, map_row(row, reals, weight_step))
PLAIN_KERNEL(convert, convert_row(row->lead, (const void *)row->second, reals))
