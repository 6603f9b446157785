/* The reduce skeleton, for a dense row with one result. */

/* Each has totals of its own, so that they do not wait for each other. */
#define BLOCK_STEPS 4
#define BLOCK       (BLOCK_STEPS * lanes)

/* Elements `first` to `end` - 1, a vector after another. */
INLINE void STEP_NAMED(take_all)(const struct row *row, struct terms *terms, int64_t first,
                                 int64_t end)
{
    for (; first + lanes <= end; first += lanes)
        STEP(row, terms, first, lanes);
    if (first < end)
        STEP(row, terms, first, (end - first) % lanes);
}

#if STEP_SEARCHES

/* For a row that has a NaN, an infinity or a size that overflows. */
__attribute__((cold, noinline)) static struct partial
STEP_NAMED(search)(const struct step_inputs *inputs, char *const *at, int64_t count)
{
    struct row row = STEP_NAMED(open)(inputs, at);
    struct terms terms = {0};
    row.way = ONE_BY_ONE;
    STEP_NAMED(take_all)(&row, &terms, 0, count);
    return terms.best;
}

/* The bits of keys are ordered as they are. Each lane remembers the block in which it met its
   largest, so only one block is read twice. */
static void STEP_NAMED(row)(const struct step_inputs *inputs, char *const *at, int64_t count,
                            struct partial *totals)
{
    const int64_t length = 4 * BLOCK;
    struct row row = STEP_NAMED(open)(inputs, at);
    bits best = {0}, where = {0};
    for (int64_t first = 0; first < count; first += length) {
        struct terms terms[2] = {0};
        if (first + length > count) {
            STEP_NAMED(take_all)(&row, terms, first, count);
        } else {
            if (inputs->prefetches)
                STEP_NAMED(prefetch)(&row, first, length);
            EACH_OF (i, length / lanes)
                STEP(&row, &terms[i % 2], first + i * lanes, lanes);
        }
        const bits next = larger(best, larger((bits)terms[0].quick[0], (bits)terms[1].quick[0]));
        const bits stays = next == best;
        where = (where & stays) | ((real_bits)(first / length) & ~stays);
        best = next;
    }
    row.given = (vector)((bits){0} + (real_bits)largest_lane(best));
    if (!__builtin_isfinite(row.given[0]) || __builtin_signbit(row.given[0])) {
        *totals = STEP_NAMED(search)(inputs, at, count);
        return;
    }
    const unsigned_real_bits block = ~largest_lane(~where & (best == (bits)row.given));
    const int64_t start = length * (int64_t)block;
    struct terms found = {0};
#define SKIP_TO_START(port, type, parts, reads, writes)                                            \
    row.at[port] += start * (int64_t)sizeof(type) * (parts);
    STEP_PORTS(SKIP_TO_START)
    row.way = FINDING;
    STEP_NAMED(take_all)(&row, &found, 0, min64(length, count - start));
    const unsigned_real_bits offset = ~largest_lane((bits)found.quick[0]);
    *totals = (struct partial){row.given[0], (double)(start + (int64_t)offset), 0};
}

#else

INLINE void STEP_NAMED(sum)(const struct row *row, bool prefetches, int64_t count,
                            struct partial *totals)
{
    const int64_t longest = BLOCK * (RUN_DEPTH >> HAS_PAIRS);
    doubles sums[STEP_REDUCTIONS] = {{0}};
    int64_t first = 0;
    while (first + BLOCK <= count) {
        struct terms terms[BLOCK_STEPS] = {0};
        const int64_t end = row->way == QUICK ? min64(first + longest, count) : count;
        for (; first + BLOCK <= end; first += BLOCK) {
            if (prefetches)
                STEP_NAMED(prefetch)(row, first, BLOCK);
            EACH_OF (i, BLOCK_STEPS)
                STEP(row, &terms[i], first + i * lanes, lanes);
        }
        EACH_OF (r, STEP_REDUCTIONS)
            sums[r] += sum_of_terms(row, terms, BLOCK_STEPS, r);
    }
    struct terms rest = {0};
    STEP_NAMED(take_all)(row, &rest, first, count);
    EACH_OF (r, STEP_REDUCTIONS)
        totals[r] =
            (struct partial){.first = sum_of_lanes(sums[r] + sum_of_terms(row, &rest, 1, r))};
}

/* The second try. `scale` is for the norm of doubles. */
__attribute__((noinline, unused)) static void
STEP_NAMED(sum_in_range)(const struct step_inputs *inputs, char *const *at, int64_t count,
                         struct partial *totals, double scale)
{
    struct row row = STEP_NAMED(open)(inputs, at);
    row.way = IN_RANGE;
    row.given = splat(scale);
    STEP_NAMED(sum)(&row, inputs->prefetches, count, totals);
}

static void STEP_NAMED(row)(const struct step_inputs *inputs, char *const *at, int64_t count,
                            struct partial *totals)
{
    if (REAL_BYTES == 4 && STEP_WRITES) { /* it cannot run twice */
        STEP_NAMED(sum_in_range)(inputs, at, count, totals, 1);
        return;
    }
    const struct row row = STEP_NAMED(open)(inputs, at);
    STEP_NAMED(sum)(&row, inputs->prefetches, count, totals);
    __attribute__((unused)) const double size =
        __builtin_fabs(totals[0].first) +
        (STEP_REDUCTIONS > 1 ? __builtin_fabs(totals[1].first) : 0);
    if (REAL_BYTES == 4 && !float_sum_holds(size)) {
        STEP_NAMED(sum_in_range)(inputs, at, count, totals, 1);
    } else if (REAL_BYTES == 8 && !reduction_folds(STEP_KIND) &&
               (size > NORM_LARGE || size < NORM_SMALL)) {
        STEP_NAMED(sum_in_range)(inputs, at, count, totals, size > 1 ? 1 / NORM_SCALE : NORM_SCALE);
        *totals = (struct partial){0, size > 1 ? totals->first : 0, size > 1 ? 0 : totals->first};
    }
}

#endif

#undef BLOCK_STEPS
#undef BLOCK
