/* The CPU shape's driver for programs without reductions. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "kernels/cpu/arithmetic/room.h"
#include "kernels/cpu/arithmetic/sweep.h"
#include "kernels/cpu/arithmetic/tiles.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/streaming.h"

enum {
    SHARE_UNIT = 128,     /* shares are whole blocks, so each is aligned as the first is */
    LEAD_WORK = 32 << 10, /* what the caller does while the others start */
    MOST_FIELDS = 8,
    MOST_PIECES = 64,
};

struct map_work {
    struct dense_row row;
    int64_t count; /* of each field */
    int64_t fields;
    const struct pass *pass;
    int16_t lead;   /* in units */
    int16_t pieces; /* of a share. Each goes forwards, but the last goes first */
    bool streams;   /* some port may */
    struct room room;
};

static int64_t share_edge(const struct map_work *work, int part, int parts)
{
    const int64_t units = divide_up(work->count, SHARE_UNIT);
    const int64_t lead = parts > 1 ? work->lead : 0;
    return min64(share_start_with_lead(units, min64(lead, units), part, parts) * SHARE_UNIT,
                 work->count);
}

/* Where a piece starts. It ends where the next one starts. */
static int64_t piece_edge(const struct map_work *work, int64_t first, int64_t end, int piece)
{
    return min64(first + share_start(divide_up(end - first, SHARE_UNIT), piece, work->pieces) *
                             SHARE_UNIT,
                 end);
}

__attribute__((noinline)) static void sweep_share(const struct map_work *work, int part,
                                                  int64_t first, int64_t end)
{
    const struct pass *const pass = work->pass;
    THREAD_SLOTS(slots, work->room, part);
    struct pass_thread thread;
    pass_thread_open(&thread, pass, slots);
    struct space space;
    struct pass_cursor cursor;
    struct sweep sweep;
    space_of(&space, pass, ~0U);
    sweep_prepare(&sweep, &thread, &pass->program->loop, &space, ONE_TOTAL);
    sweep_expect_memory(&sweep);
    for (int piece = work->pieces; piece-- > 0;) {
        const int64_t start = piece_edge(work, first, end, piece);
        const int64_t count = piece_edge(work, first, end, piece + 1) - start;
        for (int64_t field = 0; field < work->fields; field++) {
            cursor_seek(&cursor, &space, thread.origin, field * work->count + start);
            sweep_map(&sweep, &cursor, count);
        }
    }
}

static void do_share(const void *args, int part, int parts)
{
    const struct map_work *const work = args;
    const int64_t first = share_edge(work, part, parts), end = share_edge(work, part + 1, parts);
    if (work->row.kernel)
        for (int piece = work->pieces; piece-- > 0;)
            dense_row_run(&work->row, piece_edge(work, first, end, piece),
                          piece_edge(work, first, end, piece + 1), NULL);
    else if (first < end)
        sweep_share(work, part, first, end);
    if (work->streams)
        finish_streaming();
}

/* A short last axis mostly counts a grid's fields, which other passes take together. If each thread
   has a part of every field, it finds the same cells in its cache in all those passes. */
static int64_t fields_of(const struct pass *pass)
{
    const int64_t last = pass->rank > 2 ? pass_axis(pass, pass->rank - 1)->extent : 1;
    return last > 0 && last <= MOST_FIELDS ? last : 1;
}

ferry_status cpu_map(const struct pass *pass, struct lender *lender)
{
    _Alignas(128) struct map_work work;
    work.pass = pass;
    work.count = pass_positions(pass, ~0U);
    work.streams = work.count > settings.streaming_bytes / 16 / pass->ports;
    dense_row_of(&work.row, pass);
    const int64_t all = pass->serial ? 0 : cpu_work(pass, work.count);
    const int threads = cpu_threads_for(all, thread_bytes());
    if (pass->rank > 1 && tiles_are_worthwhile(pass))
        return map_in_tiles(pass, threads, lender);
    work.fields = threads > 1 ? fields_of(pass) : 1;
    if (work.fields > 1)
        work.count /= work.fields;
    work.lead = (int16_t)(threads > 1 ? LEAD_WORK / cpu_work(pass, SHARE_UNIT * work.fields) : 0);
    work.pieces = 1;
    if (goes_backwards(all, threads)) {
        const int64_t bytes = work.count * type_width(pass->program->port[0].type);
        work.pieces =
            (int16_t)min64(divide_up(bytes, max64(threads, 1) * PIECE_BYTES), MOST_PIECES);
    }
    void *nothing;
    work.room.slots = pass->code ? 1 : pass_thread_slots(pass->program);
    TRY(room_borrow(&work.room, threads, lender, 0, &nothing));
    cpu_launch(pass->device, do_share, &work, threads);
    return FERRY_OK;
}
