/* The skeleton of both kernels in steps.c: one lane's part of a row. */

_Static_assert(!STEP_REDUCTIONS || 0 STEP_PORTS(PORT_COUNTS) <= 2,
               "a reduction has two result strides");
enum { GROUP_ELEMENTS = GPU_WORD >> __builtin_ctz(0 STEP_PORTS(PORT_WIDTH)) };

/* Items `first`, `first + apart` and so on, as many as fly together, but only those before `end`.
 */
INLINE void STEP_NAMED(flight)(const struct row *row, bool in_words, int64_t first, int64_t apart,
                               int64_t end, struct partial *total)
{
    typedef LANE_TYPE(STEP_BYTES) lane;
    const int items = in_words ? GROUPS_IN_FLIGHT : ELEMENTS_IN_FLIGHT;
    const int elements = in_words ? GROUP_ELEMENTS : 1;
    STEP_PORTS(HOLD_PORT)
    GPU_UNROLL
    for (int u = 0; u < items; u++) {
        /* A load that is not needed repeats the first, so that no branch parts the loads. */
        const int64_t item = first + u * apart < end ? first + u * apart : first;
        const int64_t index = (in_words ? row->head : 0) + item * elements;
        STEP_PORTS(FETCH_PORT)
    }
    GPU_UNROLL
    for (int u = 0; u < items; u++) {
        /* Work that only reads is undone, not skipped: ptxas moves loads down into a branch. */
        const bool needed = !u || first + u * apart < end;
        if (!needed && STEP_WRITES)
            continue;
        __attribute__((unused)) const struct partial before = *total;
        __attribute__((unused)) const int64_t index =
            (in_words ? row->head : 0) + (first + u * apart) * elements;
        GPU_UNROLL
        for (ptrdiff_t e = 0; e < elements; e++) {
            STEP_LOAD(0)
            STEP_WORK(0)
        }
        STEP_PORTS(FLUSH_PORT)
        if (STEP_REDUCTIONS)
            *total = needed ? *total : before;
    }
}

INLINE void STEP_NAMED(lane)(const struct row *row, struct place place, struct partial *total)
{
    GPU_ROLLED
    for (int64_t turn = place.share;; turn += place.shares) {
        const int64_t apart = opaque(place.lanes),
                      first = turn * GROUPS_IN_FLIGHT * apart + place.lane;
        if (first >= row->groups)
            break;
        STEP_NAMED(flight)(row, true, first, apart, row->groups, total);
    }
    const int64_t tail = row->head + row->groups * GROUP_ELEMENTS;
    GPU_ROLLED
    for (int is_tail = 0; is_tail < 2; is_tail++) {
        const int64_t start = is_tail ? tail : 0, end = is_tail ? row->length : row->head;
        GPU_ROLLED
        for (int64_t turn = place.share;; turn += place.shares) {
            const int64_t apart = opaque(place.lanes),
                          first = start + turn * ELEMENTS_IN_FLIGHT * apart + place.lane;
            if (first >= end)
                break;
            STEP_NAMED(flight)(row, false, first, apart, end, total);
        }
    }
}
