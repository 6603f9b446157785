/* The map skeleton, for a dense row. */

/* Four vectors of each array, so that loads and stores limit the loop, and not its branch. */
#define BLOCK_STEPS (HAS_PAIRS ? 2 : 4)
#define BLOCK       (BLOCK_STEPS * lanes)

INLINE void STEP_NAMED(block)(const struct row *row, int64_t first)
{
    EACH_OF (i, BLOCK_STEPS)
        STEP(row, NULL, first + i * lanes, lanes);
}

/* Does whole blocks from a start of its choice, and all before them. Gives their end. */
INLINE int64_t STEP_NAMED(blocks)(struct row *row, const struct step_inputs *inputs, int64_t count)
{
    /* A store that straddles two cache lines costs double. */
    const uintptr_t unit = (uintptr_t)min64(VECTOR_BYTES, lanes * LEAD_WIDTH);
    const int64_t start = (int64_t)(-(uintptr_t)row->at[0] % unit) / LEAD_WIDTH;
    const int64_t end = count - (count - start) % BLOCK;
    if (start > 0)
        STEP(row, NULL, 0, start % lanes);
    if (CAN_STREAM && inputs->streams && (uintptr_t)row->at[0] % LEAD_WIDTH == 0) {
        row->streams = true;
        for (int64_t first = start; first < end; first += BLOCK) {
            if (inputs->prefetches)
                STEP_NAMED(prefetch)(row, first, BLOCK);
            STEP_NAMED(block)(row, first);
        }
        row->streams = false;
    } else if (inputs->prefetches) {
        for (int64_t first = start; first < end; first += BLOCK) {
            STEP_NAMED(prefetch)(row, first, BLOCK);
            STEP_NAMED(block)(row, first);
        }
    } else if (PORTS > 1 && is_quicker_backwards(row->at[0], row->at[1], count * LEAD_WIDTH)) {
        for (int64_t last = end; last > start; last -= BLOCK)
            EACH_OF (i, BLOCK_STEPS)
                STEP(row, NULL, last - (i + 1) * lanes, lanes);
    } else {
        for (int64_t first = start; first < end; first += BLOCK)
            STEP_NAMED(block)(row, first);
    }
    return end;
}

static void STEP_NAMED(row)(const struct step_inputs *inputs, char *const *at, int64_t count,
                            struct partial *totals)
{
    (void)totals;
    struct row row = STEP_NAMED(open)(inputs, at);
    int64_t first = 0;
    if (__builtin_expect(count >= 4 * BLOCK, 0))
        first = STEP_NAMED(blocks)(&row, inputs, count);
    for (; first + lanes <= count; first += lanes)
        STEP(&row, NULL, first, lanes);
    if (first < count)
        STEP(&row, NULL, first, (count - first) % lanes);
}

#undef BLOCK_STEPS
#undef BLOCK
