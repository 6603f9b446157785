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
};

struct map_work {
    struct dense_row row;
    int64_t count; /* of each field */
    int64_t fields;
    const struct pass *pass;
    int32_t lead; /* in units */
    bool streams; /* some port may */
    struct room room;
};

static int64_t share_edge(const struct map_work *work, int part, int parts)
{
    const int64_t units = divide_up(work->count, SHARE_UNIT);
    const int64_t lead = parts > 1 ? work->lead : 0;
    return min64(share_start_with_lead(units, min64(lead, units), part, parts) * SHARE_UNIT,
                 work->count);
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
    for (int64_t field = 0; field < work->fields; field++) {
        cursor_seek(&cursor, &space, thread.origin, field * work->count + first);
        sweep_map(&sweep, &cursor, end - first);
    }
}

static void do_share(const void *args, int part, int parts)
{
    const struct map_work *const work = args;
    const int64_t first = share_edge(work, part, parts), end = share_edge(work, part + 1, parts);
    if (work->row.kernel)
        dense_row_run(&work->row, first, end, NULL);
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
    const int threads =
        pass->serial ? 1 : cpu_threads_for(cpu_work(pass, work.count), thread_bytes());
    if (pass->rank > 1 && tiles_are_worthwhile(pass))
        return map_in_tiles(pass, threads, lender);
    work.fields = threads > 1 ? fields_of(pass) : 1;
    if (work.fields > 1)
        work.count /= work.fields;
    work.lead = threads > 1 ? LEAD_WORK / (int32_t)cpu_work(pass, SHARE_UNIT * work.fields) : 0;
    void *nothing;
    work.room.slots = pass->code ? 1 : pass_thread_slots(pass->program);
    TRY(room_borrow(&work.room, threads, lender, 0, &nothing));
    cpu_launch(pass->device, do_share, &work, threads);
    return FERRY_OK;
}
