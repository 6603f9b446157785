/* The work goes tile by tile, and down each tile in strips. The move kernels transpose a piece of a
   strip into a small buffer, from which its rows are swept as dense ones. Meanwhile the piece below
   it is prefetched. */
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
    TILE_WIDTH = 256,  /* along axis 0: enough to repay a call of the interpreter for each row */
    TILE_STRIPS = 16,  /* so that a tile has a KiB of each column */
    NARROW_PIECE = 32, /* so few lines that memory is still busy with the last piece's prefetches */
    STRIP_ROWS = 16,   /* the most that the move kernels turn in registers */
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

struct tiler {
    const struct tiled_map *map;
    struct turntable *table[MAX_PORTS]; /* or null */
    int64_t axis[2][1 + MAX_PORTS];     /* of the piece in hand, once it is turned */
    int64_t piece_width;
    struct sweep sweep;
};

struct piece {
    const struct tile *tile;
    int64_t left, top, columns, rows;
};

/* A narrower tile may have no columns there. */
INLINE struct piece piece_at(const struct tiler *tiler, const struct tile *tile, int64_t left,
                             int64_t top)
{
    return (struct piece){tile, left, top, min64(tiler->piece_width, tile->width - left),
                          min64(tiler->map->strip_rows, tile->height - top)};
}

/* The address of a port in a row of the piece's first column. */
INLINE uintptr_t address_in(const struct tiled_map *map, struct piece piece, int port, int64_t row)
{
    return (uintptr_t)piece.tile->corner[port] +
           (uintptr_t)(piece.left * pass_axis(map->pass, 0)->stride[port] +
                       (piece.top + row) * pass_axis(map->pass, map->axis)->stride[port]);
}

INLINE void turn_piece(const struct tiler *tiler, struct piece piece, bool back)
{
    const struct tiled_map *const map = tiler->map;
    for (uint32_t ports = map->ports; ports; ports &= ports - 1) {
        const int p = __builtin_ctz(ports);
        const struct port port = map->pass->program->port[p];
        struct turntable *const table = tiler->table[p];
        if (!(back ? port.writes : port.reads))
            continue;
        const bool reversed = pass_axis(map->pass, map->axis)->stride[p] < 0;
        const int64_t *const strip_row =
            table->strip_row + (reversed ? map->strip_rows - piece.rows : 0);
        char *const array = (char *)address_in(map, piece, p, reversed ? piece.rows - 1 : 0);
        const struct strip_move move =
            back ? (struct strip_move){array,         table->strip, table->column,   strip_row,
                                       piece.columns, piece.rows,   width_of(map, p)}
                 : (struct strip_move){table->strip, array,         strip_row,       table->column,
                                       piece.rows,   piece.columns, width_of(map, p)};
        ISA_PICK(cpu_transpose_strip)(&move);
    }
}

/* Into the second-level cache, which leaves the first one's few buffers to the work in hand. */
static void prefetch_lines(uintptr_t first, int64_t step, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        __builtin_prefetch((const void *)(first + (uintptr_t)(i * step)), 0, 1);
}

/* A strip has about a line of each column, and shares the one that it starts in with the strip
   above. The dense rows that a formula's kernel or the interpreter reads, it prefetches itself. */
INLINE void prefetch_piece(struct tiler *tiler, struct piece later, struct piece now)
{
    const struct tiled_map *const map = tiler->map;
    for (int p = 0; p < map->pass->ports; p++) {
        const int64_t width = width_of(map, p), along = pass_axis(map->pass, 0)->stride[p];
        if (tiler->table[p])
            for (int64_t row = later.rows - 1; row >= 0;
                 row -= LINE_BYTES >> __builtin_ctzll((uint64_t)width))
                prefetch_lines(address_in(map, later, p, row), along, later.columns);
        else if (!tiler->sweep.row && map->pass->program->port[p].reads)
            tiler->sweep.ahead[p] =
                (int64_t)(address_in(map, later, p, 0) - address_in(map, now, p, 0));
        else if (along == width)
            for (int64_t row = 0; row < later.rows; row++)
                prefetch_lines(address_in(map, later, p, row) + LINE_BYTES - 1, LINE_BYTES,
                               later.columns * width / LINE_BYTES);
    }
}

static void sweep_tile(struct tiler *tiler, const struct tile *tile, const struct tile *next)
{
    const struct tiled_map *const map = tiler->map;
    /* Of few strips the last may be too low to hide the wait for a whole one. */
    const bool is_flat = tile->height < 4 * map->strip_rows;
    for (int64_t top = 0; top < tile->height; top += map->strip_rows)
        for (int64_t left = 0; left < tile->width; left += tiler->piece_width) {
            const struct piece piece = piece_at(tiler, tile, left, top);
            const int64_t below = top + piece.rows;
            if (tiler->sweep.box.ahead)
                prefetch_piece(tiler,
                               is_flat || below == tile->height
                                   ? piece_at(tiler, next, left, is_flat ? top : 0)
                                   : piece_at(tiler, tile, left, below),
                               piece);
            turn_piece(tiler, piece, false);
            struct pass_cursor cursor;
            cursor.index[0] = cursor.index[1] = 0;
            for (int p = 0; p < map->pass->ports; p++)
                cursor.at[p] =
                    tiler->table[p] ? tiler->table[p]->strip : (char *)address_in(map, piece, p, 0);
            tiler->axis[0][0] = piece.columns;
            tiler->axis[1][0] = piece.rows;
            sweep_map(&tiler->sweep, &cursor, piece.columns * piece.rows);
            turn_piece(tiler, piece, true);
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
    struct tiler tiler = {map, .axis = {{TILE_WIDTH}, {map->strip_rows}}};
    lay_out_tables(&tiler, map->scratch + part * map->scratch_bytes);

    for (int p = 0; p < pass->ports; p++) {
        tiler.axis[0][1 + p] = tiler.table[p] ? width_of(map, p) : pass_axis(pass, 0)->stride[p];
        tiler.axis[1][1 + p] =
            tiler.table[p] ? strip_pitch(map, p) : pass_axis(pass, map->axis)->stride[p];
    }
    const struct space space = {
        2,
        pass->ports,
        {(const struct pass_axis *)tiler.axis[0], (const struct pass_axis *)tiler.axis[1]}};
    sweep_prepare(&tiler.sweep, &thread, &pass->program->loop, &space, ONE_TOTAL);
    const bool from_memory = pass_traffic(pass) >= from_memory_bytes();
    const bool is_compiled = tiler.sweep.code || tiler.sweep.row;
    tiler.sweep.box.ahead = from_memory ? tiler.sweep.ahead : NULL;
    tiler.piece_width = from_memory && is_compiled ? NARROW_PIECE : TILE_WIDTH;

    const int64_t end = share_start(map->tiles, part + 1, parts);
    int64_t number = share_start(map->tiles, part, parts);
    struct tile tile, next = {0};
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
    int64_t narrowest = LINE_BYTES;
    for (int p = 0; p < pass->ports; p++)
        if (map.ports >> p & 1)
            narrowest = min64(narrowest, width_of(&map, p));
    map.strip_rows = LINE_BYTES / narrowest;
    map.height = TILE_STRIPS * map.strip_rows;
    for (int p = 0; p < pass->ports; p++)
        map.scratch_bytes += map.ports >> p & 1 ? turntable_bytes(&map, p) : 0;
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
