/* How a step's terms join their totals. A reduction first tries the quick way, which nearly always
   serves. If its result shows that it did not, it goes over the elements again. */

enum way {
    QUICK,    /* sums in the lanes' own precision; of keys, the largest in each lane */
    IN_RANGE, /* sums in doubles, and squares of doubles after scaling */
    FINDING,  /* the first element that has the wanted key */
    ONE_BY_ONE,
};

struct terms {
    vector quick[STEP_MAX_REDUCTIONS];
    doubles wide[STEP_MAX_REDUCTIONS][8 / REAL_BYTES]; /* each half of the lanes */
    struct partial best;
};

/* Where a step works, and how. All but the addresses and numbers are constants after inlining. */
struct row {
    char *at[STEP_MAX_PORTS];
    vector scalar[2 * STEP_MAX_SCALARS];
    vector given; /* a norm's scale, or the wanted key */
    enum way way;
    bool streams, others_are_still;
};

INLINE void take_key(const struct row *row, struct terms *terms, vector key, bits element,
                     int64_t first, int64_t count)
{
    if (row->way == QUICK) {
        terms->quick[0] = (vector)larger((bits)terms->quick[0], (bits)key);
    } else if (row->way == FINDING) {
        const bits found = (bits)key == (bits)row->given;
        terms->quick[0] =
            (vector)larger((bits)terms->quick[0], found & ~(element + (real_bits)first));
    } else {
        for (int i = 0; i < lanes; i++)
            if (element[i] < count)
                terms->best = partial_take(REDUCE_LARGEST, terms->best, key[i], first + element[i]);
    }
}

/* The term is a, or a b. */
INLINE void take(const struct row *row, struct terms *terms, enum reduction kind, int r, vector a,
                 vector b, bool is_product, bits element, int64_t first, int64_t count)
{
    if (count < lanes) {
        const bits inside = element < (real_bits)count;
        a = (vector)((bits)a & inside);
        b = (vector)((bits)b & inside);
    }
    if (kind == REDUCE_LARGEST) {
        take_key(row, terms, a, element, first, count);
        return;
    }
    if (kind == REDUCE_NORM)
        a = b = row->way == IN_RANGE && REAL_BYTES == 8 ? a * row->given : a;
    is_product |= kind == REDUCE_NORM;
    if (row->way == QUICK) {
        terms->quick[r] = is_product ? multiply_add(a, b, terms->quick[r]) : terms->quick[r] + a;
        return;
    }
    for (int half = 0; half < 8 / REAL_BYTES; half++)
        terms->wide[r][half] =
            is_product ? multiply_add_doubles(half_widened(a, half), half_widened(b, half),
                                              terms->wide[r][half])
                       : terms->wide[r][half] + half_widened(a, half);
}

/* A lane adds at most this many terms in its own precision before they join a sum of doubles. That
   bounds the relative error of floats by 1e-6 at any length. Doubles have digits to spare, and
   longer runs are quicker. */
enum { RUN_DEPTH = REAL_BYTES == 4 ? 12 : 256 };

INLINE double sum_of_lanes(doubles v)
{
    const struct number halves = add_pairs(v);
    return halves.re + halves.im;
}

INLINE unsigned_real_bits largest_lane(bits v)
{
    unsigned_real_bits best = 0;
    for (int i = 0; i < lanes; i++)
        best = (unsigned_real_bits)v[i] > best ? (unsigned_real_bits)v[i] : best;
    return best;
}

/* Of one reduction, from 1 or 4 sets of terms. */
INLINE doubles sum_of_terms(const struct row *row, const struct terms *terms, int sets, int64_t r)
{
    if (row->way == QUICK)
        return widen(sets == 1 ? terms[0].quick[r]
                               : (terms[0].quick[r] + terms[1].quick[r]) +
                                     (terms[2].quick[r] + terms[3].quick[r]));
    doubles sum = {0};
    EACH_OF (i, sets)
        EACH_OF (half, 8 / REAL_BYTES)
            sum += terms[i].wide[r][half];
    return sum;
}

/* Adds two sets of terms to a total for each lane, unless they are floats that did not hold. Only
   the second try takes less than a whole vector. */
INLINE bool add_across(const struct row *row, const struct terms *terms, int reductions,
                       bool shuffled, double *totals, int64_t pitch, int64_t count)
{
    if (row->way != QUICK) {
        const bits element = elements_of_lanes(shuffled);
        for (int r = 0; r < reductions; r++)
            for (int i = 0; i < lanes; i++)
                if (element[i] < count)
                    totals[r * pitch + element[i]] +=
                        terms->wide[r][i / (VECTOR_BYTES / 8)][i % (VECTOR_BYTES / 8)];
        return true;
    }
    vector sum[STEP_MAX_REDUCTIONS], size = {0};
    EACH_OF (r, reductions) {
        sum[r] = terms[0].quick[r] + terms[1].quick[r];
        size = r ? size + absolute(sum[r]) : absolute(sum[r]);
    }
    if (REAL_BYTES == 4 && !all_lanes((size >= (real)LEAST_FLOAT_SUM) & (size <= __FLT_MAX__)))
        return false;
    EACH_OF (r, reductions)
        EACH_OF (half, 8 / REAL_BYTES) {
            double *const at = totals + r * pitch + half * lanes / 2;
            doubles total;
            memcpy(&total, at, sizeof total);
            total += half_widened(shuffled ? SHUFFLE(sum[r], UNSHUFFLED) : sum[r], (int)half);
            memcpy(at, &total, sizeof total);
        }
    return true;
}
