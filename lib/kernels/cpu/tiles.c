/* The move kernels transpose a tile of each such array into a buffer, from which the tile's rows
   are swept as dense ones. Memory is quick only in long runs, so meanwhile the next tile is
   prefetched. */
#include "kernels/cpu/tiles.h"

#include "core/arithmetic.h"
#include "core/error.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/sweep.h"

enum {
    LEAST_SIDE = 8,
    TILE_WIDTH = 128, /* along axis 0: whole blocks of the machine */
    BUFFER_BYTES =
        128 << 10, /* a thread's; with the next tile it stays in the second-level cache */
    LINE = 64,
    ROWS_AHEAD = 4,
};

struct tiling {
    const struct pass *pass;
    int axis;       /* along which the transposed ports are dense */
    uint32_t ports; /* a bit for each of them */
    int64_t height, across, down, tiles;
    char *buffers;
};

static struct tiling find_transposed(const struct pass *pass)
{
    struct tiling tiling = {pass, .axis = 0};
    for (int p = 0; p < pass->ports && pass_axis(pass, 0)->extent >= LEAST_SIDE; p++) {
        const int axis = pass_transposed_axis(pass, p);
        if (axis && (!tiling.axis || axis == tiling.axis) &&
            pass_axis(pass, axis)->extent >= LEAST_SIDE) {
            tiling.axis = axis;
            tiling.ports |= 1U << p;
        }
    }
    return tiling;
}

bool tiles_are_worthwhile(const struct pass *pass)
{
    return find_transposed(pass).ports != 0;
}

struct tile {
    int64_t width, height;
    char *corner[MAX_PORTS];
};

/* Tiles go along axis 0 first, then along the other axis, then through the rest of the nest. */
static void find_tile(struct tile *tile, const struct tiling *tiling,
                      const struct workshop *workshop, int64_t number)
{
    const struct pass *const pass = tiling->pass;
    const struct pass_axis *const inner = pass_axis(pass, 0), *const other =
                                                                  pass_axis(pass, tiling->axis);
    const int64_t column = number % tiling->across * TILE_WIDTH;
    const int64_t row = number / tiling->across % tiling->down * tiling->height;
    struct space rest;
    struct spot spot;
    space_of(&rest, pass, ~(1U | 1U << tiling->axis));
    spot_seek(&spot, &rest, workshop->origin, number / tiling->across / tiling->down);
    tile->width = min64(TILE_WIDTH, inner->extent - column);
    tile->height = min64(tiling->height, other->extent - row);
    for (int p = 0; p < pass->ports; p++)
        tile->corner[p] = spot.at[p] + column * inner->stride[p] + row * other->stride[p];
}

static void transpose(const struct tiling *tiling, const struct tile *tile, int port, char *buffer,
                      int buffer_side)
{
    const int32_t width = type_width(tiling->pass->program->port[port].type);
    struct move move = {.width = width, .nest.rank = 2};
    move.nest.data[buffer_side] = buffer;
    move.nest.data[!buffer_side] = tile->corner[port];
    move.nest.axis[0].extent = tile->width;
    move.nest.axis[0].stride[buffer_side] = width;
    move.nest.axis[0].stride[!buffer_side] = pass_axis(tiling->pass, 0)->stride[port];
    move.nest.axis[1].extent = tile->height;
    move.nest.axis[1].stride[buffer_side] = (int64_t)TILE_WIDTH * width;
    move.nest.axis[1].stride[!buffer_side] = pass_axis(tiling->pass, tiling->axis)->stride[port];
    move_simplify(&move);
    cpu_move_here(&move);
}

static void prefetch_run(const char *start, int64_t stride, int64_t count)
{
    const uintptr_t low = (uintptr_t)start + (uintptr_t)min64(stride * (count - 1), 0);
    for (uintptr_t line = low / LINE * LINE; line < low + (uintptr_t)(abs64(stride) * count);
         line += LINE)
        __builtin_prefetch((const void *)line, 0, 2);
}

/* While row `row` is swept: a share of the next tile of each transposed port, and a later row of
   the other dense ones. */
static void prefetch_for_row(const struct tiling *tiling, const struct tile *tile,
                             const struct tile *next, int64_t row)
{
    const struct pass *const pass = tiling->pass;
    const struct pass_axis *const inner = pass_axis(pass, 0), *const other =
                                                                  pass_axis(pass, tiling->axis);
    for (int p = 0; p < pass->ports; p++) {
        if (tiling->ports >> p & 1) {
            for (int64_t i = row * next->width / tile->height;
                 i < (row + 1) * next->width / tile->height; i++)
                prefetch_run(next->corner[p] + i * inner->stride[p], other->stride[p],
                             next->height);
        } else if (inner->stride[p] == type_width(pass->program->port[p].type)) {
            const struct tile *const ahead = row + ROWS_AHEAD < tile->height ? tile : next;
            const int64_t later = row + ROWS_AHEAD - (ahead == tile ? 0 : tile->height);
            if (later < ahead->height)
                prefetch_run(ahead->corner[p] + later * other->stride[p], inner->stride[p],
                             ahead->width);
        }
    }
}

static void do_share(const void *args, int part, int parts)
{
    const struct tiling *const tiling = args;
    const struct pass *const pass = tiling->pass;
    const struct program *const program = pass->program;
    struct slot slots[workshop_slots(program)];
    struct workshop workshop;
    workshop_open(&workshop, pass, slots);

    int64_t row_axis[1 + MAX_PORTS] = {TILE_WIDTH}, row_step[MAX_PORTS];
    char *buffer[MAX_PORTS], *free_buffer = tiling->buffers + (ptrdiff_t)part * BUFFER_BYTES;
    for (int p = 0; p < pass->ports; p++) {
        const int64_t width = type_width(program->port[p].type);
        const bool tiled = tiling->ports >> p & 1;
        row_axis[1 + p] = tiled ? width : pass_axis(pass, 0)->stride[p];
        row_step[p] = tiled ? TILE_WIDTH * width : pass_axis(pass, tiling->axis)->stride[p];
        buffer[p] = tiled ? free_buffer : NULL;
        free_buffer += tiled ? row_step[p] * tiling->height : 0;
    }
    const struct space space = {1, pass->ports, {(const struct pass_axis *)row_axis}};
    struct sweep sweep;
    sweep_prepare(&sweep, &workshop, &program->loop, &space);

    const bool prefetches = pass_traffic(pass) >= FROM_MEMORY_BYTES / 4;
    const int64_t first = share_start(tiling->tiles, part, parts),
                  end = share_start(tiling->tiles, part + 1, parts);
    struct tile tile, next;
    find_tile(&next, tiling, &workshop, min64(first, tiling->tiles - 1));
    for (int64_t number = first; number < end; number++) {
        tile = next;
        find_tile(&next, tiling, &workshop, min64(number + 1, end - 1));
        for (int p = 0; p < pass->ports; p++)
            if (buffer[p] && program->port[p].reads)
                transpose(tiling, &tile, p, buffer[p], DST);
        for (int64_t row = 0; row < tile.height; row++) {
            if (prefetches)
                prefetch_for_row(tiling, &tile, &next, row);
            struct spot spot;
            spot.index[0] = 0;
            for (int p = 0; p < pass->ports; p++)
                spot.at[p] = (buffer[p] ? buffer[p] : tile.corner[p]) + row * row_step[p];
            sweep_map(&sweep, &spot, tile.width);
        }
        for (int p = 0; p < pass->ports; p++)
            if (buffer[p] && program->port[p].writes)
                transpose(tiling, &tile, p, buffer[p], SRC);
    }
}

ferry_status map_in_tiles(const struct pass *pass, int threads, struct lender *lender)
{
    struct tiling tiling = find_transposed(pass);
    int64_t row_bytes = 0;
    for (int p = 0; p < pass->ports; p++)
        row_bytes +=
            tiling.ports >> p & 1 ? TILE_WIDTH * type_width(pass->program->port[p].type) : 0;
    tiling.height = max64(BUFFER_BYTES / max64(row_bytes, 1), 1);
    tiling.across = divide_up(pass_axis(pass, 0)->extent, TILE_WIDTH);
    tiling.down = divide_up(pass_axis(pass, tiling.axis)->extent, tiling.height);
    tiling.tiles = tiling.across * tiling.down * pass_positions(pass, ~(1U | 1U << tiling.axis));
    threads = (int)min64(threads, tiling.tiles);
    TRY(lender->scratch(lender, FERRY_HOST, (size_t)threads * BUFFER_BYTES,
                        (void **)&tiling.buffers));
    cpu_launch(pass->device, do_share, &tiling, threads);
    return FERRY_OK;
}
