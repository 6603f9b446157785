/* The GPU's skeleton for a formula that reduces. It has the interpreter's tiles, totals and joins,
   so the bits are the same. But the elements go straight from memory to registers, and a thread
   keeps its totals there until its chunk is done. */
#include "kernels/compile/elements.inc"

// NOLINTBEGIN(bugprone-macro-parentheses): they are names and types
#define OBJECT DEVICE_OBJECT

/* The message has axis 0, then the other kept axes, and then the other reduced ones. */
#define ALL_PORTS       ((uint32_t)sizeof KERNEL_LEADERS - 1)
#define TERM_AXES       __builtin_popcount(KERNEL_REDUCED >> 1)
#define KEPT_AXES       (KERNEL_RANK - 1 - TERM_AXES)
#define REDUCES_COLUMNS (KERNEL_REDUCED & 1)
#define AXIS_ENTRY(axis, i)                                                                        \
    ENTRY(int64_t, team, team->schedule.strides_at,                                                \
          ALL_PORTS + (uint32_t)(axis) * (AXIS_STRIDES + ALL_PORTS) + (uint32_t)(i))

#define READ_SCALAR(k, re, im)                                                                     \
    const double scalar_##re = constant_at(team, FIRST_SCALAR + (re));                             \
    const double scalar_##im = constant_at(team, FIRST_SCALAR + (im));
#define OPEN_STAGE(bytes)                                                                          \
    typedef LANE_TYPE(bytes) lane;                                                                 \
    const double one = team->schedule.chunks > 0;                                                  \
    KERNEL_SCALARS(READ_SCALAR)                                                                    \
    KERNEL_TOTALS(NAME_KIND)

/* As row_offset, with the first axis's stride at hand. */
INLINE int64_t SCOPED(offset)(const struct team *team, int port, int first_axis, int axes,
                              int64_t stride, uint64_t position)
{
    int64_t offset = 0;
    GPU_UNROLL
    for (int i = first_axis; i < first_axis + axes; i++) {
        const uint64_t extent = (uint64_t)AXIS_ENTRY(i, AXIS_EXTENT);
        const uint64_t rest =
            i + 1 < first_axis + axes
                ? gpu_divide64(position, extent, (uint64_t)AXIS_ENTRY(i, AXIS_RECIPROCAL))
                : 0;
        offset += (int64_t)(position - rest * extent) *
                  (i == first_axis ? stride : AXIS_ENTRY(i, AXIS_STRIDES + port));
        position = rest;
    }
    return offset;
}

/* Ports that step alike read their leader's strides, so the compiler finds one offset for all. */
#define OPEN_PORT(p, ...)                                                                          \
    const uintptr_t at_##p = ENTRY(uintptr_t, team, SCHEDULE_ENTRIES, p);                          \
    const int64_t step_##p = column_stride(team, LEADER(p));                                       \
    const int64_t kept_step_##p = KEPT_AXES ? AXIS_ENTRY(0, AXIS_STRIDES + LEADER(p)) : 0;         \
    const int64_t term_step_##p = TERM_AXES ? AXIS_ENTRY(KEPT_AXES, AXIS_STRIDES + LEADER(p)) : 0;
#define COLUMN_STEPPING(p) (REDUCES_COLUMNS ? KERNEL_ALONG : KERNEL_ACROSS)[p]
#define OFFSET(k, p, width)                                                                        \
    (column_##k * STRIDE_OF(COLUMN_STEPPING(p), step_##p, width) +                                 \
     SCOPED(offset)(team, LEADER(p), 0, KEPT_AXES, kept_step_##p, (uint64_t)kept_##k) +            \
     SCOPED(offset)(team, LEADER(p), KEPT_AXES, TERM_AXES, term_step_##p, (uint64_t)term_##k))

/* A thread has the four elements that are a quarter of a tile apart, or if `has_row` those of one
   row. One that is outside the pass stands on one that is inside, so that no branch parts the
   loads. */
#define PLACE_IN_TILE(k)                                                                           \
    const uint32_t element_##k = has_row ? 4 * strand + (k) : strand + (k) * quarter;              \
    const uint32_t across_##k = low_bits(element_##k, s->column_bits);                             \
    const uint32_t down_##k = low_bits(element_##k >> s->column_bits, s->kept_bits);               \
    const uint32_t deep_##k = element_##k >> s->column_bits >> s->kept_bits;
#define LOCATE(k)                                                                                  \
    const bool exists_##k =                                                                        \
        (across_##k < tile.columns) & (down_##k < tile.kepts) & (deep_##k < tile.terms);           \
    const int64_t column_##k = tile.column + (exists_##k ? across_##k : 0);                        \
    const int64_t kept_##k = tile.kept + (exists_##k ? down_##k : 0);                              \
    const int64_t term_##k = tile.term + (exists_##k ? deep_##k : 0);                              \
    STEP_LOAD(k)
/* Work that only reads is undone, not skipped: ptxas moves loads down into a branch. */
#define WORK(k)                                                                                    \
    if (exists_##k || !STEP_WRITES) {                                                              \
        int take = 0;                                                                              \
        STEP_WORK(k)                                                                               \
    }

/* The interpreter does each TAKE for all four elements before the next, so the terms wait here. The
   four are terms of one total if `shares`, and otherwise of one each. */
#define TAKE(k, r, a)            terms[take++][k] = (a)
#define TAKE_PRODUCT(k, r, a, b) TAKE(k, r, (double)(a) * (b))
#define OPEN_TAKE(take, r)       {0},
#define JOIN_TERM(take, r, k)                                                                      \
    {                                                                                              \
        const double term = exists_##k ? terms[take][k] : partial_empty(kind_##r).first;           \
        total_##r##_0 = shares || !(k) ? JOINED(kind_##r, total_##r##_0, term) : total_##r##_0;    \
        total_##r##_##k =                                                                          \
            shares || !(k) ? total_##r##_##k : JOINED(kind_##r, total_##r##_##k, term);            \
    }
#define JOIN_TERMS(take, r)                                                                        \
    JOIN_TERM(take, r, 0) JOIN_TERM(take, r, 1) JOIN_TERM(take, r, 2) JOIN_TERM(take, r, 3)
#define OPEN_TOTALS(r, kind)                                                                       \
    double total_##r##_0 = partial_empty(kind).first, total_##r##_1 = total_##r##_0,               \
           total_##r##_2 = total_##r##_0, total_##r##_3 = total_##r##_0;
#define LEAVE_TOTALS(r, kind)                                                                      \
    TOTAL_PART(team, r, 0, strand) = total_##r##_0;                                                \
    if (!shares) {                                                                                 \
        TOTAL_PART(team, r, 0, element_1) = total_##r##_1;                                         \
        TOTAL_PART(team, r, 0, element_2) = total_##r##_2;                                         \
        TOTAL_PART(team, r, 0, element_3) = total_##r##_3;                                         \
    }

/* As join_totals would. */
#define LEAVE_ROW(r, kind)                                                                         \
    TOTAL_PART(team, r, 0, element_0) = JOINED(kind, JOINED(kind, total_##r##_0, total_##r##_2),   \
                                               JOINED(kind, total_##r##_1, total_##r##_3));

INLINE void SCOPED(take_chunk)(const struct team *team, int64_t block, uint32_t chunk, bool shares,
                               bool has_row)
{
    const struct pass_schedule *const s = &team->schedule;
    const uint32_t quarter = 1U << (s->column_bits + row_bits(team) - 2);
    OPEN_STAGE(STEP_BYTES)
    STEP_PORTS(OPEN_PORT)
    FOR_SHARE (strand, team, quarter) {
        KERNEL_TOTALS(OPEN_TOTALS)
        PLACE_IN_TILE(0);
        PLACE_IN_TILE(1);
        PLACE_IN_TILE(2);
        PLACE_IN_TILE(3);
        GPU_ROLLED
        for (int64_t step = chunk; step < schedule_steps(s); step += s->chunks) {
            const struct pass_tile tile = tile_at(team, block, step);
            double terms[][4] = {KERNEL_TAKES(OPEN_TAKE)};
            // clang-format off
#if KERNEL_LOADS > 12 || KERNEL_FUNCTIONS
            LOCATE(0) WORK(0) LOCATE(1) WORK(1) LOCATE(2) WORK(2) LOCATE(3) WORK(3)
#elif KERNEL_LOADS > 4
            LOCATE(0) LOCATE(1) WORK(0) WORK(1) LOCATE(2) LOCATE(3) WORK(2) WORK(3)
#else
            LOCATE(0) LOCATE(1) LOCATE(2) LOCATE(3) WORK(0) WORK(1) WORK(2) WORK(3)
#endif
            KERNEL_TAKES(JOIN_TERMS)
            // clang-format on
        }
        if (has_row) {
            KERNEL_TOTALS(LEAVE_ROW)
        } else {
            KERNEL_TOTALS(LEAVE_TOTALS)
        }
    }
}

#undef OFFSET
#define OFFSET(k, p, width) 0
#define FIND_RESULT(p, ...)                                                                        \
    const uintptr_t at_##p = port_address(team, p, tile.column + column, kept);
#define READ_TOTAL(r, kind)                                                                        \
    const double total_##r = TOTAL_PART(team, r, 0, result << column_total_bits(s));

INLINE void SCOPED(finish)(const struct team *team, int64_t block)
{
    const struct pass_schedule *const s = &team->schedule;
    const struct pass_tile tile = tile_at(team, block, 0);
    const int column_bits = REDUCES_COLUMNS ? 0 : s->column_bits;
    OPEN_STAGE(8)
    FOR_SHARE (result, team, tile.kepts << column_bits) {
        const uint32_t column = low_bits(result, column_bits);
        if (!REDUCES_COLUMNS && column >= tile.columns)
            continue;
        const int64_t kept = tile.kept + (result >> column_bits);
        KERNEL_TOTALS(READ_TOTAL)
        FINISH_PORTS(FIND_RESULT)
        FINISH_LOAD(0)
        FINISH_WORK(0)
    }
}
// NOLINTEND(bugprone-macro-parentheses)

/* The team, with what the class says of it as constants. */
INLINE struct team SCOPED(known)(struct team team)
{
    team.single = STEP_BYTES == 4;
    team.reduces = true;
    team.schedule.reduces_columns = REDUCES_COLUMNS;
    team.schedule.serial = false;
    team.schedule.ports = ALL_PORTS;
    team.schedule.reductions = STEP_REDUCTIONS;
    team.schedule.parts = 1;
    team.schedule.kept_axes = KEPT_AXES;
    team.schedule.term_axes = TERM_AXES;
    return team;
}

INLINE void SCOPED(run)(const struct team *given, uint32_t number, uint32_t teams)
{
    const struct team team = SCOPED(known)(*given);
    const struct pass_schedule *const s = &team.schedule;
    const int64_t blocks = schedule_blocks(s);
    TEAM_BARRIER(); /* for the scalars */
    /* A thread finishes the result that it has joined, so it waits for no other. */
    if (REDUCES_COLUMNS && KEPT_AXES && !TERM_AXES && s->column_bits == LANE_ROW_BITS &&
        s->kept_bits && s->chunks == 1) {
        struct team narrow = team;
        narrow.schedule.column_bits = LANE_ROW_BITS;
        narrow.schedule.term_bits = narrow.schedule.head = 0;
        narrow.schedule.chunks = 1;
        GPU_ROLLED
        for (int64_t block = number; block < blocks; block += teams) {
            SCOPED(take_chunk)(&narrow, block, 0, false, true);
            SCOPED(finish)(&narrow, block);
        }
        return;
    }
    GPU_ROLLED
    for (int64_t share = number; share < blocks * s->chunks; share += teams) {
        const uint32_t chunk = s->chunks > 1 ? (uint32_t)share / (uint32_t)blocks : 0;
        const int64_t block = share - chunk * blocks;
        if (s->total_bits < s->column_bits + row_bits(&team))
            SCOPED(take_chunk)(&team, block, chunk, true, false);
        else
            SCOPED(take_chunk)(&team, block, chunk, false, false);
        const struct team now = SCOPED(known)(recalled(&team));
        if (join_chunks(&now, (uint32_t)block, chunk))
            SCOPED(finish)(&now, block);
        TEAM_BARRIER();
    }
}

#if FERRY_OFFLOAD_CPU

static void SCOPED(kernel)(const void *arguments)
{
    const struct team_call *const call = arguments;
    SCOPED(run)(call->team, call->number, call->teams);
}

#else

#define RUN_TEAM    SCOPED(run)
#define LAUNCH_PASS SCOPED(launch)
#define SINGLE      (STEP_BYTES == 4)
#define REDUCES     true
#define EXTENDED    false
#include "kernels/gpu/arithmetic/pass.inc"

static void SCOPED(kernel)(const void *arguments)
{
    const struct gpu_call *const call = arguments;
    SCOPED(launch)(call->device, call->grid, call->delivery);
}

#endif
