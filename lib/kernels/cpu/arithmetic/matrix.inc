/* The reduce skeleton's loops for sums with many results, such as a matrix times a vector. */

INLINE struct row STEP_NAMED(row_number)(struct row row, const int64_t *step, int64_t number,
                                         int ports)
{
    EACH_OF (p, ports)
        row.at[p] += number * step[p];
    return row;
}

/* Of one among so many rows. Past its end comes its match among the next call's. */
INLINE void STEP_NAMED(prefetch_row)(const char *row, const struct matrix_rows *matrix,
                                     int64_t rows, int64_t first)
{
    enum { ALL_AHEAD_BYTES = 8 << 10 };
    const int64_t row_bytes = matrix->count * LEAD_WIDTH;
    int64_t ahead = first * LEAD_WIDTH + ALL_AHEAD_BYTES / rows;
    ahead += ahead < row_bytes ? 0 : rows * matrix->step[0] - row_bytes;
    EACH_OF (line, divide_up(lanes * LEAD_WIDTH, 64))
        __builtin_prefetch((const void *)((uintptr_t)row + (uintptr_t)(ahead + 64 * line)));
}

INLINE void STEP_NAMED(results)(const struct step_inputs *inputs, const struct matrix_rows *matrix,
                                bool prefetches)
{
    const struct row top = STEP_NAMED(open)(inputs, matrix->at);
    const int64_t count = matrix->count, longest = lanes * (RUN_DEPTH >> HAS_PAIRS);
    struct row row[MATRIX_RESULTS];
    doubles sums[MATRIX_RESULTS][STEP_REDUCTIONS] = {{{0}}};
    EACH_OF (k, MATRIX_RESULTS)
        row[k] = STEP_NAMED(row_number)(top, matrix->step, k, 1);
    for (int64_t first = 0, end; first < count; first = end) {
        struct terms terms[MATRIX_RESULTS] = {0};
        for (end = min64(first + longest, count); first + lanes <= end; first += lanes) {
            if (prefetches)
                EACH_OF (k, MATRIX_RESULTS)
                    STEP_NAMED(prefetch_row)(row[k].at[0], matrix, MATRIX_RESULTS, first);
            EACH_OF (k, MATRIX_RESULTS)
                STEP(&row[k], &terms[k], first, lanes);
        }
        EACH_OF (k, MATRIX_RESULTS) {
            if (first < end)
                STEP(&row[k], &terms[k], first, (end - first) % lanes);
            EACH_OF (r, STEP_REDUCTIONS)
                sums[k][r] += widen(terms[k].quick[r]);
        }
    }
    EACH_OF (k, MATRIX_RESULTS) {
        struct partial totals[STEP_REDUCTIONS];
        double size = 0;
        EACH_OF (r, STEP_REDUCTIONS)
            size += __builtin_fabs(totals[r].first = sum_of_lanes(sums[k][r]));
        if (REAL_BYTES == 4 && !float_sum_holds(size))
            STEP_NAMED(sum_in_range)(inputs, (char *[]){row[k].at[0], top.at[1], top.at[2]}, count,
                                     totals, 1);
        EACH_OF (r, STEP_REDUCTIONS)
            matrix->totals[r * matrix->pitch + k] += totals[r].first;
    }
}

/* Here and across, doubles gain nothing by prefetches. */
static void STEP_NAMED(along)(const struct step_inputs *inputs, const struct matrix_rows *matrix)
{
    if (REAL_BYTES == 4 && matrix->prefetches)
        STEP_NAMED(results)(inputs, matrix, true);
    else
        STEP_NAMED(results)(inputs, matrix, false);
}

/* One vector of results, from all the rows. It fails, with nothing added, if floats do not hold
   the sums. */
INLINE bool STEP_NAMED(strip)(const struct row *top, const struct matrix_rows *matrix, int64_t rows,
                              int64_t first, int64_t count)
{
    struct terms terms[2] = {0};
#define TAKE_ROW(k, set)                                                                           \
    {                                                                                              \
        const struct row row = STEP_NAMED(row_number)(*top, matrix->step, k, PORTS);               \
        if (matrix->prefetches)                                                                    \
            STEP_NAMED(prefetch_row)(row.at[0], matrix, MAX_MATRIX_ROWS, first);                   \
        STEP(&row, &terms[set], first, count);                                                     \
    }
    /* With a load instruction of its own, each row is a stream that the processor can follow. */
    if (rows == matrix_rows_across(REAL_BYTES == 4))
        EACH_OF (k, matrix_rows_across(REAL_BYTES == 4))
            TAKE_ROW(k, k % 2)
    else
        for (int64_t k = 0; k < rows; k++)
            TAKE_ROW(k, 0)
    return add_across(top, terms, STEP_REDUCTIONS, HAS_PAIRS, matrix->totals + first, matrix->pitch,
                      count);
}

/* Any strip, in doubles. */
__attribute__((noinline)) static void STEP_NAMED(strip_in_range)(const struct step_inputs *inputs,
                                                                 const struct matrix_rows *matrix,
                                                                 int64_t first, int64_t count)
{
    struct row top = STEP_NAMED(open)(inputs, matrix->at);
    struct terms terms[2] = {0};
    top.way = IN_RANGE;
    top.others_are_still = matrix->others_are_still;
    for (int64_t k = 0; k < matrix->rows; k++) {
        const struct row row = STEP_NAMED(row_number)(top, matrix->step, k, PORTS);
        STEP(&row, terms, first, count);
    }
    (void)add_across(&top, terms, STEP_REDUCTIONS, HAS_PAIRS, matrix->totals + first, matrix->pitch,
                     count);
}

INLINE void STEP_NAMED(strips)(const struct step_inputs *inputs, const struct matrix_rows *shared,
                               bool others_are_still, bool prefetches)
{
    const int64_t step[STEP_MAX_PORTS] = {shared->step[0], shared->step[PORTS > 1],
                                          shared->step[PORTS - 1]};
    struct matrix_rows matrix = *shared;
    struct row top = STEP_NAMED(open)(inputs, matrix.at);
    matrix.step = step;
    matrix.prefetches = prefetches;
    top.others_are_still = others_are_still;
    int64_t first = 0;
    for (; first + lanes <= matrix.count; first += lanes)
        if (!STEP_NAMED(strip)(&top, &matrix, matrix.rows, first, lanes))
            STEP_NAMED(strip_in_range)(inputs, shared, first, lanes);
    if (first < matrix.count)
        STEP_NAMED(strip_in_range)(inputs, shared, first, matrix.count - first);
}

static void STEP_NAMED(across)(const struct step_inputs *inputs, const struct matrix_rows *matrix)
{
    if (PORTS > 1 && matrix->others_are_still && REAL_BYTES == 4 && matrix->prefetches)
        STEP_NAMED(strips)(inputs, matrix, true, true);
    else if (PORTS > 1 && matrix->others_are_still)
        STEP_NAMED(strips)(inputs, matrix, true, false);
    else
        STEP_NAMED(strips)(inputs, matrix, false, false);
}
