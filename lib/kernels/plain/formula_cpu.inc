/* The plain skeleton's loops on a CPU: one thread's share of a round. */
/* A compiler would call libm for each lane in turn, and keep the rest of them in memory. */
#if KERNEL_FUNCTIONS
#define SIMD
#else
#define SIMD _Pragma("omp simd")
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): they are names
#if !STEP_REDUCTIONS

#define FIND_ROW(p, ...)                                                                           \
    const int64_t step_##p = STRIDE(0, p);                                                         \
    const uintptr_t at_##p =                                                                       \
        ADDRESS_AT(p, KEPT_AXES & ~3U, plane) + (uintptr_t)(row * STRIDE(1, p));
#define OFFSET(k, p, width) (i * STRIDE_OF(KERNEL_ALONG[p], step_##p, width))

static void SCOPED(kernel)(const void *arguments)
{
    const struct plain_call *const call = arguments;
    const struct sent_words *const here = call->message;
    const int64_t *const table = call->table;
    OPEN_STAGE(STEP_BYTES)
    const int64_t columns = EXTENT(0), rows = KERNEL_RANK > 1 ? EXTENT(1) : 1;
    int64_t first = call->first % columns, row = call->first / columns % rows;
    for (int64_t plane = call->first / columns / rows, left = call->end - call->first; left > 0;
         plane++, row = 0)
        for (; row < rows && left > 0; row++, first = 0) {
            const int64_t end = min64(columns, first + left);
            STEP_PORTS(FIND_ROW)
            SIMD for (int64_t i = first; i < end; i++){STEP_LOAD(0) STEP_WORK(0)} left -=
                end - first;
        }
}

#else

#define SUM(r)                sums_##r[own]
#define OPEN_SUMS(r, kind)    double sums_##r[SUMS];
#define CLEAR_SUM(r, kind)    SUM(r) = partial_empty(kind).first;
#define JOIN_SUM(r, kind)     total_##r = JOINED(kind, total_##r, SUM(r));
#define SUM_AS_TOTAL(r, kind) const double total_##r = SUM(r);
#define OFFSET(k, p, width)   ((i + own) * STRIDE_OF(KERNEL_ALONG[p], step_##p, width))

/* One item, whose strands are the lanes of a vector. */
INLINE void SCOPED(along)(MESSAGE, uintptr_t partials, struct round round, int64_t position)
{
    enum { SUMS = VECTOR_STRANDS };
    const struct partition partition = PARTITION;
    const struct item item = item_at(partition, round, position);
    const struct chunk chunk = chunk_of(partition, item);
    OPEN_STAGE(STEP_BYTES)
    KERNEL_TOTALS(OPEN_SUMS)
    for (int64_t own = 0; own < SUMS; own++) {
        KERNEL_TOTALS(CLEAR_SUM)
    }
    FOR_BLOCKS
    {
        FIND_TERMS_BLOCK
        int64_t i = 0;
        for (; i + SUMS <= block.count; i += SUMS)
            SIMD for (int64_t own = 0; own < SUMS; own++)
            {
                STEP_LOAD(0)
                STEP_WORK(0)
            }
        for (int64_t own = 0; i + own < block.count; own++) {
            STEP_LOAD(0)
            STEP_WORK(0)
        }
    }
    KERNEL_TOTALS(OPEN_TOTAL)
    for (int64_t own = 0; own < SUMS; own++) {
        KERNEL_TOTALS(JOIN_SUM)
    }
    SETTLE(item);
}

#undef OFFSET
#define OFFSET(k, p, width)                                                                        \
    (i * step_##p + own * STRIDE_OF(KERNEL_ACROSS[p], STRIDE(ACROSS_AXIS, p), width))

/* Some of the `most` items from `position` on, as far as their results are in one row. Gives how
   many. */
INLINE int64_t SCOPED(across)(MESSAGE, uintptr_t partials, struct round round, int64_t position,
                              int64_t most)
{
    enum { SUMS = 2048 / STEP_REDUCTIONS };
    const struct partition partition = PARTITION;
    const struct item item = item_at(partition, round, position);
    const struct chunk chunk = chunk_of(partition, item);
    const int64_t row = EXTENT(ACROSS_AXIS),
                  count = min64(min64(most, SUMS), row - item.result % row);
    OPEN_STAGE(STEP_BYTES)
    KERNEL_TOTALS(OPEN_SUMS)
    for (int64_t own = 0; own < count; own++) {
        KERNEL_TOTALS(CLEAR_SUM)
    }
    FOR_BLOCKS
    {
        FIND_TERMS_BLOCK
        for (int64_t i = 0; i < block.count; i++)
            SIMD for (int64_t own = 0; own < count; own++)
            {
                STEP_LOAD(0)
                STEP_WORK(0)
            }
    }
    for (int64_t own = 0; own < count; own++) {
        KERNEL_TOTALS(SUM_AS_TOTAL)
        SETTLE(((struct item){item.result + own, item.number}));
    }
    return count;
}

#undef OFFSET
#define OFFSET(k, p, width)                                                                        \
    (i * STRIDE_OF(KERNEL_ALONG[p], step_##p, width) +                                             \
     (first + own) * STRIDE_OF(KERNEL_ACROSS[p], across_##p, width))
#define FIND_ACROSS(p, ...) const int64_t across_##p = STRIDE(ACROSS_AXIS, p);
/* A processor cannot foresee the loads of rows that take turns. */
#define PREFETCH_ROWS(p, ...)                                                                      \
    for (int64_t line = 0; KERNEL_ALONG[p] == IS_DENSE && line < SUMS * block.count * step_##p;    \
         line += 64)                                                                               \
        __builtin_prefetch((const void *)(at_##p + (uintptr_t)(first * across_##p + line + 4096)));
#define EACH_SUM _Pragma("GCC unroll 4") for (int64_t own = 0; own < SUMS; own++)

/* The same for results that each have one short row of terms. A few rows share a loop. */
INLINE int64_t SCOPED(rows)(MESSAGE, uintptr_t partials, struct round round, int64_t position,
                            int64_t most)
{
    enum { SUMS = 4 };
    const struct item item = {position, 0};
    const struct terms_block block = {0, 0, TERM_COLUMNS};
    const int64_t count = min64(most, EXTENT(ACROSS_AXIS) - position % EXTENT(ACROSS_AXIS));
    OPEN_STAGE(STEP_BYTES)
    STEP_PORTS(FIND_TERMS)
    STEP_PORTS(FIND_ACROSS)
    int64_t first = 0;
    for (; first + SUMS <= count; first += SUMS) {
        if (block.count > 8) {
            STEP_PORTS(PREFETCH_ROWS)
        }
        KERNEL_TOTALS(OPEN_SUMS)
        EACH_SUM
        {
            KERNEL_TOTALS(CLEAR_SUM)
        }
        for (int64_t i = 0; i < block.count; i++)
            EACH_SUM{STEP_LOAD(0) STEP_WORK(0)} EACH_SUM
            {
                KERNEL_TOTALS(SUM_AS_TOTAL)
                SETTLE(((struct item){position + first + own, 0}));
            }
    }
    for (; first < count; first++)
        SCOPED(item)(here, table, partials, round, position + first);
    return count;
}

static void SCOPED(kernel)(const void *arguments)
{
    const struct plain_call *const call = arguments;
    const struct sent_words *const here = call->message;
    const int64_t *const table = call->table, end = call->end;
    const struct partition partition = PARTITION;
    const struct round round = call->round;
    const uintptr_t partials = (uintptr_t)call->partials;
    int64_t position = call->first;
    while (!(KERNEL_REDUCED & 1) && !round.before && partition.across && position < end)
        position += SCOPED(across)(here, table, partials, round, position, end - position);
    while (!round.before && partition.strand_bits && position < end)
        SCOPED(along)(here, table, partials, round, position++);
    while (KERNEL_REDUCED == 1 && KERNEL_RANK > 1 && !round.before && partition.blocks == 1 &&
           position < end)
        position +=
            SCOPED(rows)(here, table, partials, (struct round){0, 1}, position, end - position);
    while (position < end)
        SCOPED(item)(here, table, partials, round, position++);
}

#endif
// NOLINTEND(bugprone-macro-parentheses)
