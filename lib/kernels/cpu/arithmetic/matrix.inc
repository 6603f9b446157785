/* The reduce skeleton's loops for sums with many results, such as a matrix times a vector. */

INLINE struct row STEP_NAMED(row_number)(struct row row, const int64_t *step, int64_t number,
                                         int ports)
{
    EACH_OF (p, ports)
        row.at[p] += number * step[p];
    return row;
}

static void STEP_NAMED(along)(const struct step_inputs *inputs, const struct matrix_rows *matrix)
{
    const struct row top = STEP_NAMED(open)(inputs, matrix->at);
    const int64_t count = matrix->count, longest = lanes * (RUN_DEPTH >> HAS_PAIRS);
    struct row row[MATRIX_RESULTS];
    doubles sums[MATRIX_RESULTS][STEP_REDUCTIONS] = {{{0}}};
    EACH_OF (k, MATRIX_RESULTS)
        row[k] = STEP_NAMED(row_number)(top, matrix->step, k, 1);
    for (int64_t first = 0, end; first < count; first = end) {
        struct terms terms[MATRIX_RESULTS] = {0};
        for (end = min64(first + longest, count); first + lanes <= end; first += lanes)
            EACH_OF (k, MATRIX_RESULTS)
                STEP(&row[k], &terms[k], first, lanes);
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

/* One vector of results, from all the rows. It fails, with nothing added, if floats do not hold
   the sums. */
INLINE bool STEP_NAMED(strip)(const struct row *top, const struct matrix_rows *matrix, int64_t rows,
                              int64_t first, int64_t count)
{
    struct terms terms[2] = {0};
#define TAKE_ROW(k, set)                                                                           \
    {                                                                                              \
        const struct row row = STEP_NAMED(row_number)(*top, matrix->step, k, PORTS);               \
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
                               bool others_are_still)
{
    const int64_t step[STEP_MAX_PORTS] = {shared->step[0], shared->step[PORTS > 1],
                                          shared->step[PORTS - 1]};
    struct matrix_rows matrix = *shared;
    struct row top = STEP_NAMED(open)(inputs, matrix.at);
    matrix.step = step;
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
    if (PORTS > 1 && matrix->others_are_still)
        STEP_NAMED(strips)(inputs, matrix, true);
    else
        STEP_NAMED(strips)(inputs, matrix, false);
}
