#include "kernels/gpu/move/tiling.h"

#include "core/arithmetic.h"

enum {
    SECTOR_BYTES = 32,
    BURST_BYTES = 64,      /* what DRAM delivers at once */
    ALL_BANKS_BYTES = 128, /* what shared memory serves at once */
    LONG_RUN_BYTES = 1024, /* a run gains nothing by spanning more axes */
    WARP = 32,
    NO_SKEW = 31,
};

int gpu_crossing_axis(const struct move *move)
{
    const struct nest *const nest = &move->nest;
    int best = 0;
    for (int i = 1; i < nest->rank; i++) {
        const int64_t stride = abs64(nest->axis[i].stride[SRC]);
        if (stride != 0 && stride <= SECTOR_BYTES && stride < abs64(nest->axis[best].stride[SRC]))
            best = i;
    }
    return best;
}

/* The axis, not yet taken, that continues an operand's run of `count` elements; or 0. */
static int continuation(const struct nest *nest, const bool *taken, int operand, int first,
                        int64_t count)
{
    int64_t next;
    if (__builtin_mul_overflow(count, nest->axis[first].stride[operand], &next))
        return 0;
    for (int i = 1; i < nest->rank; i++)
        if (!taken[i] && nest->axis[i].stride[operand] == next)
            return i;
    return 0;
}

/* Orders the axes as columns, then rows, and returns how many are columns. Short axes are joined,
   so that both runs grow long. An axis that would continue both goes to the shorter. */
static int form_matrix(struct nest *matrix, const struct move *move, int crossing)
{
    const struct nest *const nest = &move->nest;
    const int64_t enough = LONG_RUN_BYTES / move->width;
    bool taken[NEST_MAX_RANK] = {false};
    bool is_column[NEST_MAX_RANK] = {false};
    int64_t src_run = nest->axis[crossing].extent;
    int64_t dst_run = nest->axis[0].extent;

    taken[crossing] = is_column[crossing] = true;
    matrix->axis[0] = nest->axis[crossing];
    matrix->rank = 1;
    while (src_run < enough) {
        const int for_src = continuation(nest, taken, SRC, crossing, src_run);
        const int for_dst = continuation(nest, taken, DST, 0, dst_run);
        if (!for_src)
            break;
        if (for_dst && dst_run < src_run) {
            taken[for_dst] = true;
            dst_run *= nest->axis[for_dst].extent;
        } else {
            taken[for_src] = is_column[for_src] = true;
            src_run *= nest->axis[for_src].extent;
            matrix->axis[matrix->rank++] = nest->axis[for_src];
        }
    }
    const int column_axes = matrix->rank;
    for (int i = 0; i < nest->rank; i++)
        if (!is_column[i])
            matrix->axis[matrix->rank++] = nest->axis[i];
    return column_axes;
}

/* The side of the blocks that a thread can load, transpose in registers and store as whole units.
   It is 0 if even single elements are not aligned. */
static int choose_pack(const struct move *move, int crossing, bool may_pack)
{
    const struct nest *const nest = &move->nest;
    const struct axis *const row = &nest->axis[0];
    const struct axis *const column = &nest->axis[crossing];
    uint64_t lines = (uintptr_t)nest->data[DST] | (uintptr_t)nest->data[SRC];
    for (int i = 0; i < nest->rank; i++) {
        lines |= i == 0 ? 0 : (uint64_t)nest->axis[i].stride[DST];
        lines |= i == crossing ? 0 : (uint64_t)nest->axis[i].stride[SRC];
    }
    if (gpu_unit_of(lines | (uint64_t)(row->stride[DST] | column->stride[SRC])) < move->width)
        return 0;

    const int pack = (int)min64(4, GPU_WORD / move->width);
    const bool fits = row->stride[DST] == move->width && column->stride[SRC] == move->width &&
                      row->extent % pack == 0 && column->extent % pack == 0 &&
                      gpu_unit_of(lines) >= pack * move->width;
    return may_pack && fits ? pack : 1;
}

static void pack_axis(struct axis *axis, int pack)
{
    axis->extent /= pack;
    axis->stride[DST] *= pack;
    axis->stride[SRC] *= pack;
}

/* One side is always a multiple of `lanes`, the cells that shared memory serves at once. The tile
   is stored densely along the other side, with one spare cell each time the banks would repeat. */
static void shape_tile(struct gpu_tiled *tiled, int unit, enum gpu_tiling tiling)
{
    const int64_t lanes = ALL_BANKS_BYTES / gpu_cell_bytes(unit);
    const int64_t columns = (int64_t)tiled->columns;
    const int64_t rows = (int64_t)tiled->rows;
    const int64_t blocks =
        (int64_t)GPU_THREADS * gpu_blocks_in_flight(unit, tiled->pack) >> (tiling == TILING_SMALL);
    int64_t side = 1;
    while (side * side < blocks)
        side *= 2;
    side = tiling == TILING_WIDE ? side * 2 : tiling == TILING_TALL ? side / 2 : side;
    side = min64(side, blocks / lanes);

    /* Tiles of equal width, so that no team gets a sliver. */
    const int64_t even = divide_up(columns, divide_up(columns, side));
    int64_t wide = min64(columns, min64(side, round_up(even, BURST_BYTES / unit)));
    int64_t tall = min64(GPU_TILE_SIDE, blocks / wide / lanes * lanes);
    if (rows < tall && blocks / rows >= lanes) {
        tall = rows;
        wide = min64(GPU_TILE_SIDE, min64(blocks / tall / lanes * lanes, round_up(columns, lanes)));
    }
    const bool by_rows = tall % lanes == 0;
    const int64_t dense = by_rows ? wide : tall;
    const int skew = __builtin_ctzll((uint64_t)lanes) - __builtin_ctzll((uint64_t)(dense | lanes));

    tiled->tile_columns = (uint32_t)wide;
    tiled->tile_rows = (uint32_t)tall;
    tiled->per_column = (uint32_t)divide_up(1 << GPU_TILE_SCALE, wide);
    tiled->per_row = (uint32_t)divide_up(1 << GPU_TILE_SCALE, tall);
    tiled->column_pitch = by_rows ? 1 : (uint32_t)tall;
    tiled->row_pitch = by_rows ? (uint32_t)wide : 1;
    tiled->column_skew = by_rows ? NO_SKEW : (uint32_t)skew;
    tiled->row_skew = by_rows ? (uint32_t)skew : NO_SKEW;
    tiled->plane = (uint32_t)(wide * tall + ((by_rows ? tall : wide) >> skew));
    tiled->across = (uint64_t)divide_up(columns, wide);
    tiled->across_reciprocal = gpu_reciprocal(tiled->across);
    tiled->tiles = tiled->across * (uint64_t)divide_up(rows, tall);
}

bool gpu_plan_tiles(struct gpu_schedule *schedule, const struct move *move, enum gpu_tiling tiling)
{
    const int crossing = gpu_crossing_axis(move);
    const int pack = crossing ? choose_pack(move, crossing, tiling != TILING_UNPACKED) : 0;
    if (!pack || tiling == TILING_NONE)
        return false;

    struct nest matrix;
    const int column_axes = form_matrix(&matrix, move, crossing);
    int64_t columns = 1;
    for (int i = 0; i < column_axes; i++)
        columns *= matrix.axis[i].extent;
    const int64_t rows = nest_count(&matrix) / columns;
    /* A thread of the strided kernel takes a whole short side by itself. */
    if (min64(columns, rows) < gpu_repeats(move->width))
        return false;

    const int unit = move->width * pack;
    struct gpu_tiled *const tiled = &schedule->tiled;
    tiled->pack = pack;
    tiled->columns = (uint64_t)(columns / pack);
    tiled->rows = (uint64_t)(rows / pack);
    tiled->dst_line = matrix.axis[0].stride[DST];
    tiled->src_line = matrix.axis[column_axes].stride[SRC];
    pack_axis(&matrix.axis[0], pack);
    pack_axis(&matrix.axis[column_axes], pack);
    tiled->src_step = (int32_t)matrix.axis[0].stride[SRC];
    shape_tile(tiled, unit, tiling);

    const int64_t blocks = (int64_t)tiled->tile_columns * tiled->tile_rows;
    schedule->kernel = GPU_TILED;
    schedule->operands.unit = unit;
    schedule->nest = gpu_nest_of(&matrix);
    schedule->teams = (int64_t)tiled->tiles;
    if (!schedule->threads)
        schedule->threads =
            (int32_t)round_up(divide_up(blocks, gpu_blocks_in_flight(unit, pack)), WARP);
    return true;
}
