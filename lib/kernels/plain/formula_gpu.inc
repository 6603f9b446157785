/* The plain skeleton's region on a GPU, in the form that loop.h explains. */

// NOLINTBEGIN(bugprone-macro-parentheses): they are names

/* GCC gives the lanes of a simd loop 128 bytes of stack. Its sine of a large angle needs 600. */
#if KERNEL_FUNCTIONS && !THREADS_ARE_LANES
#define FOR_OWN_LANES(i, first, end) for (int64_t i = (first); i < (end); i++)
#else
#define FOR_OWN_LANES FOR_LANES
#endif

#if STEP_REDUCTIONS

INLINE void SCOPED(block)(MESSAGE, uintptr_t partials, struct round round, int64_t items,
                          int64_t thread)
{
    const int64_t first = thread / SHARERS * LANES, end = min64(first + LANES, items);
    FOR_OWN_LANES(position, first, end)
    SCOPED(item)(here, table, partials, round, position);
}

#else

/* From the end of one row, `wrap` leads to the start of the next. */
#define FIND_START(p, ...)                                                                         \
    const int64_t step_##p = STRIDE(0, p), wrap_##p = STRIDE(1, p) - EXTENT(0) * step_##p;         \
    const uintptr_t at_##p = ADDRESS_AT(p, KEPT_AXES & ~3U, plane) +                               \
                             (uintptr_t)(column * step_##p + row * STRIDE(1, p));
#define ELEMENT(k) ((uint32_t)i + (k) * (uint32_t)distance)
#define OFFSET(k, p, width)                                                                        \
    (ELEMENT(k) * STRIDE_OF(KERNEL_ALONG[p], step_##p, width) +                                    \
     (KERNEL_RANK > 1 ? ((skip + ELEMENT(k)) * magic >> shift) * wrap_##p : 0))

INLINE void SCOPED(block)(MESSAGE, uintptr_t partials, struct round round, int64_t items,
                          int64_t thread)
{
    const struct map_blocks blocks = {PLAN_WORD(0), PLAN_WORD(1), PLAN_WORD(2),
                                      PLAN_WORD(3), PLAN_WORD(4), PLAN_WORD(5)};
    const uint64_t number = (uint64_t)thread / SHARERS;
    const int64_t plane = KERNEL_RANK > 2 ? (int64_t)(number / (uint64_t)blocks.plane_blocks) : 0;
    const int64_t start = ((int64_t)number - plane * blocks.plane_blocks) * blocks.length;
    const int64_t row = KERNEL_RANK > 1 ? (int64_t)((uint64_t)start / (uint64_t)EXTENT(0)) : 0;
    const int64_t column = start - row * EXTENT(0);
    const int64_t count = min64(blocks.length, blocks.plane_length - start);
    const uint32_t skip = (uint32_t)max64(column - (EXTENT(0) - blocks.width), 0);
    const uint32_t magic = (uint32_t)blocks.magic, shift = (uint32_t)blocks.shift;
    const int64_t distance =
        FLIGHT == 1 || GCC_FOR_AMD ? 0 : (int64_t)((uint64_t)count / (FLIGHT * LANES)) * LANES;
    OPEN_STAGE(STEP_BYTES)
    STEP_PORTS(FIND_START)
#if FLIGHT > 1
    FOR_OWN_LANES(i, 0, distance){EACH_FLYING(STEP_LOAD) EACH_FLYING(STEP_WORK)}
#endif
    FOR_OWN_LANES(i, FLIGHT * distance, count)
    {
        STEP_LOAD(0)
        STEP_WORK(0)
    }
}

#endif
// NOLINTEND(bugprone-macro-parentheses)

static void SCOPED(kernel)(const void *arguments)
{
    const struct plain_call *const call = arguments;
    const int device = call->device;
    const bool on_nvidia = call->on_nvidia;
    const uintptr_t later = (uintptr_t)call->table, partials = (uintptr_t)call->partials;
    const int32_t before = call->round.before, after = call->round.after;
    const int64_t items = call->end;
    const int64_t threads = (STEP_REDUCTIONS ? divide_up(items, LANES) : items) * SHARERS;
    SEND(struct sent_words, call->message, sizeof *call->message);
#pragma omp target teams distribute parallel for PLAIN_CLAUSES(device) SENT
    for (int64_t thread = 0; thread < threads; thread++) {
        RECEIVE(struct sent_words, here);
        SCOPED(block)(here, (const int64_t *)later, partials, (struct round){before, after}, items,
                      thread);
    }
}
