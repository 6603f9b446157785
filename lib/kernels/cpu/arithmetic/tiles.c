/* Memory is quick only in long runs, so the work goes tile by tile, and the next tile is prefetched
   meanwhile. The move kernels transpose a strip of the tile into a small buffer, from which its
   rows are swept as dense ones. */
#include "kernels/cpu/arithmetic/tiles.h"

#include "core/arithmetic.h"
#include "core/error.h"
#include "kernels/cpu/arithmetic/room.h"
#include "kernels/cpu/arithmetic/sweep.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/move/kernels.h"

enum {
    LEAST_SIDE = 8,          /* a shorter one fills no square of registers */
    CACHED_BYTES = 32 << 10, /* a smaller array is as quick to read in any order */
    TILE_WIDTH = 512, /* along axis 0: enough to repay a call of the interpreter for each row */
    ROWS_AHEAD = 2,   /* a row takes about as long as memory does to answer */
    STRIP_ROWS = 16,  /* the most that the move kernels turn in registers */
};

struct tiled_map {
    const struct pass *pass;
    int axis;       /* along which the transposed ports are dense */
    uint32_t ports; /* a bit for each of them */
    int64_t height, strip_rows, across, down, tiles;
    struct room room;
    char *scratch;
    int64_t scratch_bytes; /* a thread's */
};

struct tile {
    int64_t width, height;
    char *corner[MAX_PORTS];
};

/* A transposed port's part of a thread's scratch. */
struct turntable {
    int64_t strip_row[STRIP_ROWS]; /* offsets in `strip`, by rising address in the array */
    int64_t column[TILE_WIDTH];    /* offsets in the array */
    char strip[];
};

static struct tiled_map find_transposed(const struct pass *pass)
{
    struct tiled_map map = {pass, .axis = 0};
    for (int p = 0; p < pass->ports && pass_axis(pass, 0)->extent >= LEAST_SIDE; p++) {
        const int axis = pass_transposed_axis(pass, p);
        if (axis && (!map.axis || axis == map.axis) &&
            pass_axis(pass, axis)->extent >= LEAST_SIDE) {
            map.axis = axis;
            map.ports |= 1U << p;
        }
    }
    return map;
}

bool tiles_are_worthwhile(const struct pass *pass)
{
    return pass_port_bytes(pass, 0) > CACHED_BYTES && find_transposed(pass).ports != 0;
}

static int64_t width_of(const struct tiled_map *map, int port)
{
    return type_width(map->pass->program->port[port].type);
}

/* The extra line keeps a strip's rows out of each other's cache sets. */
static int64_t strip_pitch(const struct tiled_map *map, int port)
{
    return TILE_WIDTH * width_of(map, port) + LINE_BYTES;
}

static int64_t turntable_bytes(const struct tiled_map *map, int port)
{
    return (int64_t)sizeof(struct turntable) + map->strip_rows * strip_pitch(map, port);
}

/* Tiles go along axis 0 first, then along the other axis, then through the rest of the nest. */
static void find_tile(struct tile *tile, const struct tiled_map *map,
                      const struct pass_thread *thread, int64_t number)
{
    const struct pass *const pass = map->pass;
    const struct pass_axis *const inner = pass_axis(pass, 0), *const other =
                                                                  pass_axis(pass, map->axis);
    const int64_t column = number % map->across * TILE_WIDTH;
    const int64_t row = number / map->across % map->down * map->height;
    struct space rest;
    struct pass_cursor cursor;
    space_of(&rest, pass, ~(1U | 1U << map->axis));
    cursor_seek(&cursor, &rest, thread->origin, number / map->across / map->down);
    tile->width = min64(TILE_WIDTH, inner->extent - column);
    tile->height = min64(map->height, other->extent - row);
    for (int p = 0; p < pass->ports; p++)
        tile->corner[p] = (char *)((uintptr_t)cursor.at[p] +
                                   (uintptr_t)(column * inner->stride[p] + row * other->stride[p]));
}

/* The lowest address of some rows of a transposed port, in the tile's first column. */
static char *lowest_of(const struct tiled_map *map, const struct tile *tile, int port, int64_t row,
                       int64_t rows)
{
    const int64_t stride = pass_axis(map->pass, map->axis)->stride[port];
    return tile->corner[port] + stride * (stride < 0 ? row + rows - 1 : row);
}

struct tiler {
    const struct tiled_map *map;
    struct turntable *table[MAX_PORTS]; /* or null */
    struct sweep sweep;
    bool prefetches;
};

static void turn_strip(struct tiler *tiler, const struct tile *tile, int64_t row, int64_t rows,
                       bool back)
{
    const struct tiled_map *const map = tiler->map;
    for (int p = 0; p < map->pass->ports; p++) {
        const struct port port = map->pass->program->port[p];
        struct turntable *const table = tiler->table[p];
        if (!table || !(back ? port.writes : port.reads))
            continue;
        const bool reversed = pass_axis(map->pass, map->axis)->stride[p] < 0;
        const int64_t *const strip_row = table->strip_row + (reversed ? map->strip_rows - rows : 0);
        char *const array = lowest_of(map, tile, p, row, rows);
        const struct strip_move move =
            back ? (struct strip_move){array,       table->strip, table->column,   strip_row,
                                       tile->width, rows,         width_of(map, p)}
                 : (struct strip_move){table->strip, array,       strip_row,       table->column,
                                       rows,         tile->width, width_of(map, p)};
        ISA_PICK(cpu_transpose_strip)(&move);
    }
}

/* Into the second-level cache, which leaves the first one's few buffers to the work in hand. */
static void prefetch_columns(const struct tiled_map *map, const struct tile *tile, int64_t first,
                             int64_t end)
{
    for (int p = 0; p < map->pass->ports; p++) {
        if (!(map->ports >> p & 1))
            continue;
        const char *const lowest = lowest_of(map, tile, p, 0, tile->height);
        const uintptr_t bytes = (uintptr_t)(tile->height * width_of(map, p));
        for (int64_t i = first; i < min64(end, tile->width); i++) {
            const uintptr_t start = (uintptr_t)(lowest + i * pass_axis(map->pass, 0)->stride[p]);
            for (uintptr_t line = start / LINE_BYTES * LINE_BYTES; line < start + bytes;
                 line += LINE_BYTES)
                __builtin_prefetch((const void *)line, 0, 1);
        }
    }
}

static void sweep_tile(struct tiler *tiler, const struct tile *tile, const struct tile *next)
{
    const struct tiled_map *const map = tiler->map;
    const int64_t columns_a_row = divide_up(next->width, tile->height);
    const int64_t *const down = pass_axis(map->pass, map->axis)->stride;
    for (int64_t top = 0; top < tile->height; top += map->strip_rows) {
        const int64_t rows = min64(map->strip_rows, tile->height - top);
        turn_strip(tiler, tile, top, rows, false);
        for (int64_t row = 0; row < rows; row++) {
            if (tiler->prefetches)
                prefetch_columns(map, next, (top + row) * columns_a_row,
                                 (top + row + 1) * columns_a_row);
            struct pass_cursor cursor;
            cursor.index[0] = 0;
            for (int p = 0; p < map->pass->ports; p++)
                cursor.at[p] =
                    tiler->table[p]
                        ? tiler->table[p]->strip + row * strip_pitch(map, p)
                        : (char *)((uintptr_t)tile->corner[p] + (uintptr_t)((top + row) * down[p]));
            sweep_map(&tiler->sweep, &cursor, tile->width);
        }
        turn_strip(tiler, tile, top, rows, true);
    }
}

static void lay_out_tables(struct tiler *tiler, char *scratch)
{
    const struct tiled_map *const map = tiler->map;
    const struct pass_axis *const inner = pass_axis(map->pass, 0);
    for (int p = 0; p < map->pass->ports; p++) {
        struct turntable *const table = tiler->table[p] =
            map->ports >> p & 1 ? (void *)scratch : NULL;
        if (!table)
            continue;
        scratch += turntable_bytes(map, p);
        const bool reversed = pass_axis(map->pass, map->axis)->stride[p] < 0;
        for (int64_t i = 0; i < map->strip_rows; i++)
            table->strip_row[i] = (reversed ? map->strip_rows - 1 - i : i) * strip_pitch(map, p);
        for (int64_t i = 0; i < min64(TILE_WIDTH, inner->extent); i++)
            table->column[i] = i * inner->stride[p];
    }
}

static void do_share(const void *args, int part, int parts)
{
    const struct tiled_map *const map = args;
    const struct pass *const pass = map->pass;
    THREAD_SLOTS(slots, map->room, part);
    struct pass_thread thread;
    pass_thread_open(&thread, pass, slots);
    struct tiler tiler = {map, .prefetches = pass_traffic(pass) >= from_memory_bytes() / 4};
    lay_out_tables(&tiler, map->scratch + part * map->scratch_bytes);

    int64_t row_axis[1 + MAX_PORTS] = {TILE_WIDTH};
    for (int p = 0; p < pass->ports; p++)
        row_axis[1 + p] = tiler.table[p] ? width_of(map, p) : pass_axis(pass, 0)->stride[p];
    const struct space space = {1, pass->ports, {(const struct pass_axis *)row_axis}};
    sweep_prepare(&tiler.sweep, &thread, &pass->program->loop, &space, ONE_TOTAL);
    for (int p = 0; p < pass->ports; p++)
        tiler.sweep.ahead[p] =
            tiler.table[p] ? 0 : ROWS_AHEAD * pass_axis(pass, map->axis)->stride[p];
    tiler.sweep.box.ahead = tiler.prefetches ? tiler.sweep.ahead : NULL;

    const int64_t end = share_start(map->tiles, part + 1, parts);
    int64_t number = share_start(map->tiles, part, parts);
    struct tile tile, next;
    find_tile(&next, map, &thread, min64(number, map->tiles - 1));
    while (number++ < end) {
        tile = next;
        find_tile(&next, map, &thread, min64(number, end - 1));
        sweep_tile(&tiler, &tile, &next);
    }
}

ferry_status map_in_tiles(const struct pass *pass, int threads, struct lender *lender)
{
    struct tiled_map map = find_transposed(pass);
    int64_t narrowest = LINE_BYTES, together = 0;
    for (int p = 0; p < pass->ports; p++)
        if (map.ports >> p & 1) {
            narrowest = min64(narrowest, width_of(&map, p));
            together += width_of(&map, p);
        }
    map.strip_rows = LINE_BYTES / narrowest;
    for (int p = 0; p < pass->ports; p++)
        map.scratch_bytes += map.ports >> p & 1 ? turntable_bytes(&map, p) : 0;
    /* Two tiles stay in the second cache, beside the rows of the other arrays. A smaller one
       would read too little of each column, and a larger one gains nothing. */
    const int64_t tile_bytes = min64(max64(settings.caches.second / 4, 64 << 10), 256 << 10);
    map.height = round_up(divide_up(tile_bytes / TILE_WIDTH, max64(together, 1)), map.strip_rows);
    map.across = divide_up(pass_axis(pass, 0)->extent, TILE_WIDTH);
    map.down = divide_up(pass_axis(pass, map.axis)->extent, map.height);
    map.tiles = map.across * map.down * pass_positions(pass, ~(1U | 1U << map.axis));
    threads = (int)min64(threads, map.tiles);
    map.room.slots = pass_thread_slots(pass->program);
    TRY(room_borrow(&map.room, threads, lender, threads * map.scratch_bytes,
                    (void **)&map.scratch));
    cpu_launch(pass->device, do_share, &map, threads);
    return FERRY_OK;
}
