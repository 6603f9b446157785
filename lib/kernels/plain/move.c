/* Copies, conjugation and fill: dst = src XOR pattern. */
#include "core/count.h"
#include "kernels/plain/blocks.h"

#include <string.h>

/* A transpose's lane reads so many neighbours, and the lanes together write as many rows. */
enum { TILE_ROWS = 8, TILE_COLUMNS = 128 };

/* The kinds of element that have loops: X(number, unit, units). Wide ones come first. */
#define EACH_KIND(X)                                                                               \
    X(0, uint64_t, 1)                                                                              \
    X(1, uint64_t, 2) X(2, uint32_t, 1) X(3, uint32_t, 2) X(4, uint16_t, 1) X(5, uint8_t, 1)

struct move_job {
    int32_t device, kind;
    struct blocks blocks;
    struct block_axis tile; /* of a transpose: the axis along which the source is dense */
    uint64_t pattern[2];    /* of an element's first unit and its last */
};

/* One element of `unit`s, of which it has 1 or 2. */
#define ELEMENT(at, offset) ((unit *)((at) + (offset)))
#define GET_FROM(k, offset)                                                                        \
    const unit first_##k = ELEMENT(at_1, offset)[0], last_##k = ELEMENT(at_1, offset)[last];
#define PUT_TO(offset, one, other)                                                                 \
    ELEMENT(at_0, offset)[last] = (other), ELEMENT(at_0, offset)[0] = (one);
#define MOVE_TO(k, offset) PUT_TO(offset, first_##k ^ first_pattern, last_##k ^ last_pattern)

/* A CPU vectorises only what it knows to be dense. */
#define ROW_OFFSET(k, step)                                                                        \
    ((i + (k) * distance) * (PLAIN_FOR_GPU ? (step) : (last + 1) * (int64_t)sizeof(unit)))
#define GET_FROM_ROW(k) GET_FROM(k, ROW_OFFSET(k, step_1))
#define MOVE_TO_ROW(k)  MOVE_TO(k, ROW_OFFSET(k, step_0))
#define FILL_ROW(k)     PUT_TO(ROW_OFFSET(k, step_0), first_pattern, last_pattern)
#define GET_FROM_TILE(k)                                                                           \
    GET_FROM(k, LANE_OFFSET(i, step_1) + (k) * (last + 1) * (int64_t)sizeof(unit))
#define MOVE_TO_TILE(k) MOVE_TO(k, LANE_OFFSET(i, step_0) + (k) * pitch)

// NOLINTBEGIN(bugprone-macro-parentheses): it is a type
/* Opens a case of each loop's switch. */
#define KIND_CASE(number, type, units)                                                             \
    case number: {                                                                                 \
        typedef type __attribute__((may_alias)) unit;                                              \
        const int64_t last = (units) - 1;                                                          \
        const type first_pattern = (type)here->pattern[0], last_pattern = (type)here->pattern[1];

// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
#define COPY_BLOCK(...) \
    KIND_CASE(__VA_ARGS__) \
        FOR_LANES (i, 0, distance) { \
            EACH_IN_FLIGHT(GET_FROM_ROW) \
            EACH_IN_FLIGHT(MOVE_TO_ROW) \
        } \
        FOR_ANY_LANES (i, IN_FLIGHT * distance, count) { \
            GET_FROM(0, LANE_OFFSET(i, step_1)) \
            MOVE_TO(0, LANE_OFFSET(i, step_0)) \
        } \
    } break;

#define FILL_BLOCK(...) \
    KIND_CASE(__VA_ARGS__) \
        FOR_LANES (i, 0, distance) { \
            EACH_IN_FLIGHT(FILL_ROW) \
        } \
        FOR_ANY_LANES (i, IN_FLIGHT * distance, count) { \
            PUT_TO(LANE_OFFSET(i, step_0), first_pattern, last_pattern) \
        } \
    } break;

#define TRANSPOSE_BLOCK(...) \
    KIND_CASE(__VA_ARGS__) \
        FOR_ANY_LANES (i, 0, whole) { \
            EACH_OF_8(GET_FROM_TILE) \
            EACH_OF_8(MOVE_TO_TILE) \
        } \
        for (int64_t row = 0; !whole && row < rows; row++) \
            FOR_ANY_LANES (i, 0, count) { \
                GET_FROM_TILE(row) \
                MOVE_TO_TILE(row) \
            } \
    } break;
// clang-format on

static void plain_copy(const struct move_job *job)
{
    const int device = job->device;
    const int64_t threads = job->blocks.count * SHARERS;
    SEND(struct move_job, job, sizeof *job);
    PLAIN_LAUNCH(device);
#pragma omp target teams distribute parallel for PLAIN_CLAUSES(device) SENT
    for (int64_t thread = 0; thread < threads; thread++) {
        RECEIVE(struct move_job, here);
        FIND_BLOCK(thread / SHARERS);
        FIND_PORT(0);
        FIND_PORT(1);
        const int64_t distance = flight_distance(&here->blocks, count, IN_FLIGHT);
        switch (here->kind) {
            EACH_KIND(COPY_BLOCK)
        default:
            break;
        }
    }
}

static void plain_fill(const struct move_job *job)
{
    const int device = job->device;
    const int64_t threads = job->blocks.count * SHARERS;
    SEND(struct move_job, job, sizeof *job);
    PLAIN_LAUNCH(device);
#pragma omp target teams distribute parallel for PLAIN_CLAUSES(device) SENT
    for (int64_t thread = 0; thread < threads; thread++) {
        RECEIVE(struct move_job, here);
        FIND_BLOCK(thread / SHARERS);
        FIND_PORT(0);
        const int64_t distance = flight_distance(&here->blocks, count, IN_FLIGHT);
        switch (here->kind) {
            EACH_KIND(FILL_BLOCK)
        default:
            break;
        }
    }
}

/* A block's first digit says which TILE_ROWS rows of the destination it writes. */
static void plain_transpose(const struct move_job *job)
{
    const int device = job->device;
    const int64_t threads = job->blocks.count * SHARERS;
    SEND(struct move_job, job, sizeof *job);
    PLAIN_LAUNCH(device);
#pragma omp target teams distribute parallel for PLAIN_CLAUSES(device) SENT
    for (int64_t thread = 0; thread < threads; thread++) {
        RECEIVE(struct move_job, here);
        FIND_BLOCK(thread / SHARERS);
        FIND_PORT(0);
        FIND_PORT(1);
        const int64_t rows = min64(here->tile.extent - block.first * TILE_ROWS, TILE_ROWS);
        const int64_t pitch = here->tile.stride[DST];
        const int64_t whole = rows == TILE_ROWS && !GCC_FOR_AMD ? count : 0;
        switch (here->kind) {
            EACH_KIND(TRANSPOSE_BLOCK)
        default:
            break;
        }
    }
}

#define KIND_ROW(number, type, units) {(units) * sizeof(type), sizeof(type)},
static const struct kind {
    int32_t width, unit; /* in bytes */
} kinds[] = {EACH_KIND(KIND_ROW)};

/* Unit `index` of the pattern, as a number. */
static uint64_t unit_of(const uint64_t *pattern, int32_t bytes, int32_t index)
{
    uint64_t value = 0;
    const size_t low_end =
        __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : sizeof value - (size_t)bytes;
    memcpy((char *)&value + low_end, (const char *)pattern + (ptrdiff_t)index * bytes,
           (size_t)bytes);
    return value;
}

/* Dense rows may be taken for elements of any width at which the pattern repeats. */
static bool suits(const struct kind *kind, const struct move *move)
{
    const struct nest *const nest = &move->nest;
    const bool has_rows = move_has_rows(move);
    uintptr_t offsets = (uintptr_t)nest->data[DST] | (uintptr_t)nest->data[SRC];
    for (int i = has_rows; i < nest->rank; i++)
        offsets |= (uintptr_t)(nest->axis[i].stride[DST] | nest->axis[i].stride[SRC]);
    if (offsets & (uintptr_t)(kind->unit - 1))
        return false;
    const char *const pattern = (const char *)move->pattern;
    return !has_rows ? kind->width == move->width
                     : (nest->axis[0].extent * move->width & (kind->width - 1)) == 0 &&
                           memcmp(pattern, pattern + kind->width,
                                  sizeof move->pattern - (size_t)kind->width) == 0;
}

void plain_move(int device, const struct move *move)
{
    const struct nest *const nest = &move->nest;
    const struct kind *kind = kinds, *const end = kinds + COUNT_OF(kinds);
    while (kind < end && !suits(kind, move))
        kind++;
    if (kind == end || nest->rank > BLOCK_DIGITS) {
        plain_move_any(device, move);
        return;
    }

    struct move_job job = {
        device,
        (int32_t)(kind - kinds),
        {.data = {nest->data[DST], nest->data[SRC]}},
        .pattern = {unit_of(move->pattern, kind->unit, 0),
                    unit_of(move->pattern, kind->unit, kind->width > kind->unit)}};
    struct block_axis axes[BLOCK_DIGITS] = {{0}};
    int turned = 0;
    for (int i = 0; i < nest->rank; i++) {
        axes[i] = (struct block_axis){nest->axis[i].extent,
                                      {nest->axis[i].stride[DST], nest->axis[i].stride[SRC]}};
        turned = axes[i].stride[SRC] == move->width && axes[i].extent >= TILE_ROWS ? i : turned;
    }
    const int64_t length = plain_block_length(move_bytes(move) / kind->width);
    if (move_has_rows(move)) {
        axes[0] = (struct block_axis){axes[0].extent * move->width / kind->width,
                                      {kind->width, kind->width}};
    } else if (turned && axes[0].extent >= TILE_ROWS) {
        job.tile = axes[turned];
        memmove(&axes[1], &axes[0], (size_t)turned * sizeof *axes);
        axes[0] = (struct block_axis){
            divide_up(job.tile.extent, TILE_ROWS),
            {TILE_ROWS * job.tile.stride[DST], TILE_ROWS * job.tile.stride[SRC]}};
        blocks_cut(&job.blocks, axes, nest->rank, 1, TILE_COLUMNS);
        plain_transpose(&job);
        return;
    }
    const int along = has_short_rows(axes, nest->rank);
    blocks_cut(&job.blocks, axes, nest->rank, along, along ? SHORT_ROWS_TOGETHER : length);
    job.blocks.dense = move_has_rows(move) && !along;
    (move_is_fill(move) ? plain_fill : plain_copy)(&job);
}
