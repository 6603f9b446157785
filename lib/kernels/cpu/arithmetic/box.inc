/* The CPU's skeleton for a formula: the loops of one box, in vectors of VECTOR_BYTES. */
#if STEP_BYTES == 4
typedef float real;
#define REAL_BYTES 4
#define REAL_TYPE  FERRY_F32
#else
typedef double real;
#define REAL_BYTES 8
#define REAL_TYPE  FERRY_F64
#endif

#include "kernels/cpu/arithmetic/vector.inc"

#include "kernels/cpu/arithmetic/ports.inc"
#include "kernels/cpu/arithmetic/strands.inc"
#include "kernels/cpu/arithmetic/vector_lanes.inc"

typedef vector lane;

// NOLINTBEGIN(bugprone-macro-parentheses): they are names, types or terms

/* Ports that step alike share their leader's offsets from the start of the box. */
#define WIDTH(type, parts) ((parts) * (int64_t)sizeof(type))
#define RECORD(p)          (KERNEL_RECORDS[p] - FIRST_LEADER)
#define COMPONENT(p)       (KERNEL_COMPONENTS[p] - '0')
#define IN_RECORD(p)       (KERNEL_COMPONENTS[p] != NO_COMPONENT)
#define OPEN_PORT(p, type, parts, ...)                                                             \
    const uintptr_t base_##p =                                                                     \
        (uintptr_t)box->at[RECORD(p)] + (IN_RECORD(p) ? COMPONENT(p) * WIDTH(type, parts) : 0);    \
    const int64_t stride_##p = box->stride[COLUMNS][LEADER(p)];                                    \
    const int64_t down_##p = box->stride[ROWS][p];
#define OPEN_SCALAR(k, re, im)                                                                     \
    const vector scalar_##re = splat(box->scalar[re]), scalar_##im = splat(box->scalar[im]);
#define OPEN_BOX                                                                                   \
    STEP_PORTS(OPEN_PORT)                                                                          \
    KERNEL_SCALARS(OPEN_SCALAR)                                                                    \
    KERNEL_TOTALS(NAME_KIND)                                                                       \
    const int64_t columns = box->extent[COLUMNS], rows = box->extent[ROWS];                        \
    const int64_t planes = box->extent[PLANES], pitch = box->pitch;                                \
    const bool prefetches = box->ahead;                                                            \
    int64_t row_offset[sizeof KERNEL_LEADERS], offset[sizeof KERNEL_LEADERS];                      \
    double *totals = box->totals

/* Left to itself, a compiler would keep a pointer for each port, and run out of registers. */
#define SET_OFFSET(p, variable, value)                                                             \
    if (LEADER(p) == (p)) {                                                                        \
        variable[p] = (value);                                                                     \
        if (!IS_FIXED(p))                                                                          \
            __asm__("" : "+r"(variable[p]));                                                       \
    }
#define IS_FIXED(p) (KERNEL_FIXED >> (p) & 1)
#define START_PLANE(p, ...)                                                                        \
    SET_OFFSET(p, row_offset, IS_FIXED(p) ? 0 : plane * box->stride[PLANES][p])
#define NEXT_ROW(p, ...)       SET_OFFSET(p, row_offset, IS_FIXED(p) ? 0 : row_offset[p] + down_##p)
#define STRIDE(p, type, parts) STRIDE_OF(STEPPING(p), stride_##p, WIDTH(type, parts))
#define ADVANCE(p, type, parts, ...)                                                               \
    if (STEPPING(p) != IS_STILL)                                                                   \
    SET_OFFSET(p, offset, offset[p] + count * STRIDE(p, type, parts))
#define ADDRESS(p) (base_##p + (uintptr_t)offset[LEADER(p)])

/* What stands still is loaded here, as no compiler would move a load past the stores. */
#define START_ROW(p, type, parts, reads, writes)                                                   \
    offset[p] = row_offset[LEADER(p)];                                                             \
    const bool holds_##p = (reads) && STEPPING(p) == IS_STILL;                                     \
    const vector still_##p##_0 = splat(holds_##p ? real_at(ADDRESS(p), TYPE_CODE(type), 0) : 0);   \
    const vector still_##p##_1 =                                                                   \
        splat(holds_##p && (parts) == 2 ? real_at(ADDRESS(p), TYPE_CODE(type), 1) : 0);

/* A transposed port is dense once it has been through a tile. */
#define RUNS_DENSE(p, type, parts)                                                                 \
    (STEPPING(p) == IS_DENSE || (STEPPING(p) == IS_TRANSPOSED && stride_##p == WIDTH(type, parts)))

#define PORT_IS_COMPLEX(p, type, parts, ...) || (parts) == 2
#define PORT_IS_SIMPLE(p, ...)               &&(STEPPING(p) == IS_DENSE || STEPPING(p) == IS_STILL)
#define IS_SHUFFLED                                                                                \
    (!STEP_REDUCTIONS && (0 STEP_PORTS(PORT_IS_COMPLEX)) && (1 STEP_PORTS(PORT_IS_SIMPLE)))

/* The components of a record share their loads, and their stores if all are written. */
#define COMPONENTS(p) (STEPPING(p) - IS_STILL)
#define MOVES_RECORD(p, type, parts)                                                               \
    (HAS_PERMUTATIONS && IN_RECORD(p) && is_along && (parts) == 1 && IS_WHOLE(count))
#define WRITES_RECORD(p, type, parts)                                                              \
    (KERNEL_WRITTEN_RECORDS >> (p) & 1 && MOVES_RECORD(p, type, parts))
#define STORE_RECORD(p, type, parts, ...)                                                          \
    if (RECORD(p) == (p) && WRITES_RECORD(p, type, parts))                                         \
        EACH_OF (i, COMPONENTS(p))                                                                 \
            store_as((char *)ADDRESS(p), i, records[p][i], TYPE_CODE(type), false);

/* What emit.h asks for, of the next `count` elements. */
#define SCALAR(part) scalar_##part
#define LOAD(k, p, type, parts, part)                                                              \
    (holds_##p ? still_##p##_##part                                                                \
     : MOVES_RECORD(p, type, parts)                                                                \
         ? load_component(ADDRESS(p) - COMPONENT(p) * sizeof(type), TYPE_CODE(type),               \
                          COMPONENTS(p), COMPONENT(p), true)                                       \
     : RUNS_DENSE(p, type, parts)                                                                  \
         ? load_part((const char *)ADDRESS(p), TYPE_CODE(type), parts, part, count, is_shuffled)   \
         : load_strided(ADDRESS(p), STRIDE(p, type, parts), TYPE_CODE(type), parts, part, count))
#define STORE(k, p, type, parts, re, im)                                                           \
    if (WRITES_RECORD(p, type, parts))                                                             \
        set_component(records[RECORD(p)], COMPONENTS(p), COMPONENT(p), re);                        \
    else if (RUNS_DENSE(p, type, parts))                                                           \
        store_parts((char *)ADDRESS(p), TYPE_CODE(type), parts, re, im, count, is_shuffled,        \
                    streams_##p);                                                                  \
    else                                                                                           \
        store_strided(ADDRESS(p), STRIDE(p, type, parts), TYPE_CODE(type), parts, re, im, count)
#define POSITION(k, p) load_positions(ADDRESS(p), STRIDE(p, int64_t, 1))
#define FETCH(p, failure, type, part, place)                                                       \
    fetch_lanes(base_##p, place, type, part, base_##failure, count)
#define FETCH_LISTED(p, failure, type, part, place, list, list_type, value, origin, extent,        \
                     stride)                                                                       \
    (sizeof(list_type) == 4 && STEPPING(list) == IS_DENSE                                          \
         ? are_listed_inside(ADDRESS(list), origin, base_##extent, base_##failure, count)          \
         : are_inside(place, base_##failure, count))                                               \
        ? fetch_listed(base_##p - (origin) * (stride), stride, ADDRESS(list),                      \
                       STRIDE(list, list_type, 1), TYPE_CODE(list_type), type, part, count)        \
        : (vector){0}
#define TAKE(k, r, a)            total_##r = take_terms(kind_##r, total_##r, a, a, false, count)
#define TAKE_PRODUCT(k, r, a, b) total_##r = take_terms(kind_##r, total_##r, a, b, true, count)
#define ROUNDED(product)         (product)
/* A zero in an idle lane could send a function down its slow path. */
#define ARGUMENT(x) (is_shuffled ? (x) : first_lanes(x, count, splat(1)))

/* The address is not the load's plus some bytes, or the load's would take an instruction too. */
#define PREFETCH_PORT(p, type, parts, reads, writes)                                               \
    if ((reads) && STEPPING(p) >= IS_DENSE && STEPPING(p) < IS_STRIDED && RECORD(p) == (p)) {      \
        int64_t ahead = offset[LEADER(p)] + box->ahead[p];                                         \
        __asm__("" : "+r"(ahead));                                                                 \
        EACH_OF (line, divide_up(lanes * STRIDE(p, type, parts), 64))                              \
            __builtin_prefetch((const void *)(base_##p + (uintptr_t)(ahead + 64 * line)));         \
    }
/* Short rows do it for several vectors at once, as a test for each would cost too much. */
#define PREFETCH_ROWS(p, type, parts, reads, writes)                                               \
    for (int64_t line = 0;                                                                         \
         STEPPING(p) == IS_DENSE && (reads) && line < in_rows * WIDTH(type, parts); line += 64)    \
        __builtin_prefetch(                                                                        \
            (const void *)(base_##p + (uintptr_t)(row_offset[LEADER(p)] + box->ahead[p] + line)));
#define START_SHORT_ROWS(number)                                                                   \
    if (__builtin_expect(is_short && prefetches, 0)) {                                             \
        const int64_t in_rows = (number) * columns;                                                \
        STEP_PORTS(PREFETCH_ROWS)                                                                  \
    }
#define STEP(elements)                                                                             \
    {                                                                                              \
        const int64_t count = (elements);                                                          \
        if (__builtin_expect(!is_short && prefetches, 0)) {                                        \
            STEP_PORTS(PREFETCH_PORT)                                                              \
        }                                                                                          \
        vector records[KERNEL_WRITTEN_RECORDS ? sizeof KERNEL_LEADERS : 1][MOST_SPACING] = {       \
            {{0}}};                                                                                \
        STEP_LOAD(0)                                                                               \
        STEP_WORK(0)                                                                               \
        STEP_PORTS(STORE_RECORD)                                                                   \
        STEP_PORTS(ADVANCE)                                                                        \
    }

#define NAME_KIND(r, kind) const enum reduction kind_##r = kind;
#define HAS_MANY_RESULTS   (STEP_REDUCTIONS && KERNEL_REDUCED != (1U << KERNEL_RANK) - 1)

#define STEPPING(p) KERNEL_ALONG[p]

/* Rows that have totals of their own are closed a vector of them at a time. */
#define OPEN_TOTAL(r, kind) doubles all_##r = open_along(kind).first;
#define HOLD_ROWS(r, kind)  doubles ended_##r[VECTOR_BYTES / 8];
#define OPEN_ROW(r, kind)   struct strands total_##r = open_along(kind);
#define END_ROW(r, kind)                                                                           \
    ended_##r[ended] = is_tiny && REAL_BYTES == 8 ? total_##r.first : end_row(kind, total_##r);
#define JOIN_ROW(r, kind)   all_##r = join_doubles(kind, all_##r, end_row(kind, total_##r));
#define CLOSE_ROWS(r, kind) close_together(kind, ended_##r, totals + (r) * pitch);
#define CLOSE_ROW(r, kind)  totals[(r) * pitch + i] = close_lanes(kind, ended_##r[i]);
#define CLOSE_BOX(r, kind)  close_box(kind, all_##r, totals + (r) * pitch);

#define TURN(r, kind)        total_##r = in_turn(total_##r);
#define ROTATE(r, kind)      total_##r = rotated(total_##r, head);
#define ROTATE_BACK(r, kind) total_##r = rotated(total_##r, VECTOR_BYTES / 4 - head);

/* An access that straddles two cache lines costs double, so a long row starts with a head: the
   elements that bring its first port to a line. */
#define LONG_ROW ((STEP_REDUCTIONS ? 16 : 8) * lanes)
#define HEAD_OF(p, type, parts, reads, writes)                                                     \
    if ((p) == 0 && STEPPING(0) == IS_DENSE && is_long)                                            \
        head = (int64_t)(-ADDRESS(p) % VECTOR_BYTES) / WIDTH(type, parts) % lanes;
#define NEVER_STREAM(p, ...) const bool streams_##p = false;
/* A line that is streamed in parts goes to memory twice if they are far apart, or if a row ends in
   it. So vectors that are narrower than a line need a quick step and few rows. */
#define STREAMING_PAYS                                                                             \
    (VECTOR_BYTES == LINE_BYTES ||                                                                 \
     (KERNEL_OPERATIONS < 32 && !KERNEL_FUNCTIONS && columns >= 1024 * lanes))
#define MAY_STREAM(p, type, parts, reads, writes)                                                  \
    const bool streams_##p =                                                                       \
        (writes) && !(reads) && is_long && box->streams && STREAMING_PAYS &&                       \
        (ADDRESS(p) + (uintptr_t)(head * WIDTH(type, parts))) % VECTOR_BYTES == 0;

/* `limit` is a constant that the rows are shorter than. */
INLINE void SCOPED(along)(const struct box *box, int64_t limit)
{
    const bool is_along = true, is_short = limit <= LONG_ROW, is_tiny = limit <= lanes;
    OPEN_BOX;
    KERNEL_TOTALS(OPEN_TOTAL)
    KERNEL_TOTALS(HOLD_ROWS)
    const bool is_shuffled = IS_SHUFFLED, is_long = !is_short && columns >= LONG_ROW;
    const bool closes_rows = HAS_MANY_RESULTS && box->totalling == TOTAL_A_ROW;
    int64_t ended = 0;
    for (int64_t plane = 0; plane < planes; plane++) {
        STEP_PORTS(START_PLANE)
        int64_t row = 0;
        /* Rows of less than a vector stay in registers until they are closed. */
        for (; is_tiny && closes_rows && !ended && row + VECTOR_BYTES / 8 <= rows;
             row += VECTOR_BYTES / 8, totals += VECTOR_BYTES / 8) {
            KERNEL_TOTALS(HOLD_ROWS)
            START_SHORT_ROWS(VECTOR_BYTES / 8)
            EACH_OF (ended, VECTOR_BYTES / 8) {
                STEP_PORTS(START_ROW)
                STEP_PORTS(NEVER_STREAM)
                KERNEL_TOTALS(OPEN_ROW)
                STEP(columns & (lanes - 1))
                STEP_PORTS(NEXT_ROW)
                KERNEL_TOTALS(END_ROW)
            }
            KERNEL_TOTALS(CLOSE_ROWS)
        }
        for (; row < rows; row++) {
            START_SHORT_ROWS(1)
            STEP_PORTS(START_ROW)
            KERNEL_TOTALS(OPEN_ROW)
            int64_t head = 0;
            STEP_PORTS(HEAD_OF)
            STEP_PORTS(MAY_STREAM)
            int64_t part = head, left = columns - head;
#define WHOLE_VECTORS                                                                              \
    for (; !is_tiny && left >= lanes; left -= lanes) {                                             \
        STEP(lanes)                                                                                \
        KERNEL_TOTALS(TURN)                                                                        \
    }
            if (is_short) {
                WHOLE_VECTORS
                if (is_tiny || left)
                    STEP(columns & (lanes - 1))
            }
            /* The head and the tail share one copy of the step. */
            for (bool is_tail = false; !is_short; is_tail = true, part = left) {
                if (part)
                    STEP(part & (lanes - 1))
                if (is_tail)
                    break;
                if (head) {
                    KERNEL_TOTALS(ROTATE)
                }
                WHOLE_VECTORS
            }
            if (!is_tiny && (columns - head) & lanes) {
                KERNEL_TOTALS(TURN)
            }
            if (head) {
                KERNEL_TOTALS(ROTATE_BACK)
            }
            STEP_PORTS(NEXT_ROW)
            if (!__builtin_expect(closes_rows, 1)) {
                KERNEL_TOTALS(JOIN_ROW)
                continue;
            }
            KERNEL_TOTALS(END_ROW)
            if (__builtin_expect(++ended == VECTOR_BYTES / 8, 0)) {
                KERNEL_TOTALS(CLOSE_ROWS)
                totals += ended;
                ended = 0;
            }
        }
    }
    if (!closes_rows) {
        KERNEL_TOTALS(CLOSE_BOX)
    }
    for (int64_t i = 0; i < ended; i++) {
        KERNEL_TOTALS(CLOSE_ROW)
    }
}

static __attribute__((noinline)) void SCOPED(along_any)(const struct box *box)
{
    SCOPED(along)(box, INT64_MAX);
}

/* Beside a long step, a row costs too little to repay more copies. */
#if KERNEL_RANK > 1 && KERNEL_OPERATIONS < 32
#define HAS_SHORT_ROWS
static __attribute__((noinline)) void SCOPED(along_short)(const struct box *box)
{
    SCOPED(along)(box, LONG_ROW);
}

static __attribute__((noinline)) void SCOPED(along_tiny)(const struct box *box)
{
    SCOPED(along)(box, lanes);
}
#endif

#if HAS_MANY_RESULTS
#undef STEPPING
#define STEPPING(p) KERNEL_ACROSS[p]

#define LOAD_TOTALS(r, kind)  struct strands total_##r = load_across(totals + (r) * pitch + first);
#define STORE_TOTALS(r, kind) store_across(totals + (r) * pitch + first, total_##r);
#define START_STRIP(p, type, parts, ...)                                                           \
    SET_OFFSET(p, row_offset,                                                                      \
               IS_FIXED(p) ? 0 : plane * box->stride[PLANES][p] + first * STRIDE(p, type, parts))
#define STRIP(elements)                                                                            \
    {                                                                                              \
        KERNEL_TOTALS(LOAD_TOTALS)                                                                 \
        STEP_PORTS(START_STRIP)                                                                    \
        for (int64_t row = 0; row < rows; row++) {                                                 \
            STEP_PORTS(START_ROW)                                                                  \
            STEP(elements)                                                                         \
            STEP_PORTS(NEXT_ROW)                                                                   \
        }                                                                                          \
        KERNEL_TOTALS(STORE_TOTALS)                                                                \
    }

static __attribute__((noinline)) void SCOPED(across)(const struct box *box)
{
    const bool is_along = false, is_short = false;
    OPEN_BOX;
    STEP_PORTS(NEVER_STREAM)
    const bool is_shuffled = false;
    for (int64_t plane = 0; plane < planes; plane++, totals += columns) {
        int64_t first = 0;
        for (; first + lanes <= columns; first += lanes)
            STRIP(lanes)
        if (first < columns)
            STRIP(columns & (lanes - 1))
    }
}
#endif

// NOLINTEND(bugprone-macro-parentheses)

static void SCOPED(kernel)(const void *arguments)
{
    const struct box *const box = arguments;
#if HAS_MANY_RESULTS
    if (box->totalling == TOTAL_A_COLUMN) {
        SCOPED(across)(box);
        return;
    }
#endif
#ifdef HAS_SHORT_ROWS
    if (box->extent[COLUMNS] < LONG_ROW) {
        (box->extent[COLUMNS] < lanes ? SCOPED(along_tiny) : SCOPED(along_short))(box);
        return;
    }
#endif
    SCOPED(along_any)(box);
}
