/* The order in which a formula's terms are joined, interpreted or compiled. A row has two vectors
   of doubles, and its column c goes to their lane c, modulo the lanes of both. At the row's end the
   two are joined. If a box has one total, its rows' vectors are then joined in turn. */

struct strands {
    doubles first, second;
};

typedef int64_t double_bits __attribute__((vector_size(VECTOR_BYTES)));

INLINE doubles choose_doubles(double_bits truth, doubles yes, doubles no)
{
    return (doubles)(((double_bits)yes & truth) | ((double_bits)no & ~truth));
}

/* As partial_join. */
INLINE doubles join_doubles(enum reduction kind, doubles a, doubles b)
{
    if (kind == REDUCE_SUM)
        return a + b;
    /* Only the first choice waits for b, and it is one instruction. */
#if VECTOR_BYTES == 64
    const doubles better = kind == REDUCE_MINVAL ? _mm512_min_pd(a, b) : _mm512_max_pd(a, b);
#elif VECTOR_BYTES == 32
    const doubles better = kind == REDUCE_MINVAL ? _mm256_min_pd(a, b) : _mm256_max_pd(a, b);
#else
    const doubles better = choose_doubles(kind == REDUCE_MINVAL ? a < b : a > b, a, b);
#endif
    return choose_doubles(a != a, a, better); // NOLINT(misc-redundant-expression)
}

/* One half of the terms a, or a b, of which only the first `count` exist. */
INLINE doubles take_half(enum reduction kind, doubles total, vector a, vector b, bool is_product,
                         int half, int64_t count)
{
    const doubles more =
        is_product ? multiply_add_doubles(half_widened(a, half), half_widened(b, half), total)
                   : join_doubles(kind, half_widened(a, half), total);
    if (IS_WHOLE(count))
        return more;
    double_bits place;
    EACH_OF (i, VECTOR_BYTES / 8)
        place[i] = i + (int64_t)half * (VECTOR_BYTES / 8);
    return choose_doubles(place < count, more, total);
}

/* A vector of doubles goes to the first of the two. */
INLINE struct strands take_terms(enum reduction kind, struct strands totals, vector a, vector b,
                                 bool is_product, int64_t count)
{
    return (struct strands){take_half(kind, totals.first, a, b, is_product, 0, count),
                            REAL_BYTES == 4
                                ? take_half(kind, totals.second, a, b, is_product, 1, count)
                                : totals.second};
}

INLINE struct strands load_across(const double *totals)
{
    struct strands strands = {{0}, {0}};
    memcpy(&strands.first, totals, VECTOR_BYTES);
    if (REAL_BYTES == 4)
        memcpy(&strands.second, totals + VECTOR_BYTES / 8, VECTOR_BYTES);
    return strands;
}

INLINE void store_across(double *totals, struct strands strands)
{
    memcpy(totals, &strands.first, VECTOR_BYTES);
    if (REAL_BYTES == 4)
        memcpy(totals + VECTOR_BYTES / 8, &strands.second, VECTOR_BYTES);
}

INLINE struct strands open_along(enum reduction kind)
{
    const doubles nothing = partial_empty(kind).first - (doubles){0};
    return (struct strands){nothing, nothing};
}

/* For the next vector of a row. */
INLINE struct strands in_turn(struct strands strands)
{
    return REAL_BYTES == 4 ? strands : (struct strands){strands.second, strands.first};
}

/* For a row that goes on from column `shift`, which is at most the lanes of both. */
INLINE struct strands rotated(struct strands strands, int64_t shift)
{
#if VECTOR_BYTES == 64
    const __m512i from = (__m512i)((double_bits){0, 1, 2, 3, 4, 5, 6, 7} + shift);
    return (struct strands){(doubles)_mm512_permutex2var_pd(strands.first, from, strands.second),
                            (doubles)_mm512_permutex2var_pd(strands.second, from, strands.first)};
#else
    const struct strands twice[] = {strands, strands};
    memcpy(&strands, (const double *)twice + shift, sizeof strands);
    return strands;
#endif
}

INLINE doubles end_row(enum reduction kind, struct strands strands)
{
    return join_doubles(kind, strands.first, strands.second);
}

/* Joins the lanes by halves. */
INLINE double close_lanes(enum reduction kind, doubles v)
{
#if VECTOR_BYTES == 64
    v = join_doubles(kind, v, PICK_LANES(double_bits, v, v, 4, 5, 6, 7, 0, 1, 2, 3));
    v = join_doubles(kind, v, PICK_LANES(double_bits, v, v, 2, 3, 0, 1, 6, 7, 4, 5));
#elif VECTOR_BYTES == 32
    v = join_doubles(kind, v, PICK_LANES(double_bits, v, v, 2, 3, 0, 1));
#endif
    return join_doubles(kind, v, v[1] - (doubles){0})[0];
}

/* The same for as many vectors as one has lanes, and their adjacent totals. */
INLINE void close_together(enum reduction kind, const doubles *v, double *totals)
{
#define HALVED(a, b, low, high)                                                                    \
    join_doubles(kind, PICK_LANES(double_bits, a, b, LISTED low),                                  \
                 PICK_LANES(double_bits, a, b, LISTED high))
#define LISTED(...) __VA_ARGS__
#if VECTOR_BYTES == 64
#define BY_FOURS(a, b) HALVED(a, b, (0, 1, 2, 3, 8, 9, 10, 11), (4, 5, 6, 7, 12, 13, 14, 15))
#define BY_TWOS(a, b)  HALVED(a, b, (0, 1, 4, 5, 8, 9, 12, 13), (2, 3, 6, 7, 10, 11, 14, 15))
    const doubles a = BY_FOURS(v[0], v[2]), b = BY_FOURS(v[4], v[6]);
    const doubles c = BY_FOURS(v[1], v[3]), d = BY_FOURS(v[5], v[7]);
    const doubles even = BY_TWOS(a, b), odd = BY_TWOS(c, d);
    const doubles all = HALVED(even, odd, (0, 8, 2, 10, 4, 12, 6, 14), (1, 9, 3, 11, 5, 13, 7, 15));
#elif VECTOR_BYTES == 32
    const doubles even = HALVED(v[0], v[2], (0, 1, 4, 5), (2, 3, 6, 7));
    const doubles odd = HALVED(v[1], v[3], (0, 1, 4, 5), (2, 3, 6, 7));
    const doubles all = HALVED(even, odd, (0, 4, 2, 6), (1, 5, 3, 7));
#else
    const doubles all = HALVED(v[0], v[1], (0, 2), (1, 3));
#endif
    memcpy(totals, &all, sizeof all);
}

INLINE void close_box(enum reduction kind, doubles v, double *total)
{
    *total = join_doubles(kind, *total - (doubles){0}, close_lanes(kind, v) - (doubles){0})[0];
}
