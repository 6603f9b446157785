#include "kernels/cpu/kernels.h"

#include "core/arithmetic.h"
#include "kernels/cpu/move/kernels.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* In bytes of a contiguous copy. An element on its own costs about as much as a quarter line. */
static int64_t work_of(const struct move *move)
{
    const int64_t count = nest_count(&move->nest);
    return count * (move_has_rows(move) || count > INT32_MAX ? move->width : 16);
}

/* Each byte is read and written. */
static int threads_for(int64_t work)
{
    return cpu_threads_for(work, thread_bytes() / 2);
}

static void run_units(const struct cpu_schedule *schedule, int64_t first, int64_t end)
{
    if (first >= end)
        return;
    if (schedule->path == PATH_TILED)
        ISA_PICK(cpu_move_tiled)(schedule, first, end);
    else
        ISA_PICK_FOR(cpu_move_linear,
                     isa_for_work(schedule->units * schedule->move->width))(schedule, first, end);
}

static void run_share(const void *args, int part, int parts)
{
    const struct cpu_schedule *const schedule = args;
    run_units(schedule, share_start(schedule->units, part, parts),
              share_start(schedule->units, part + 1, parts));
}

/* A move from memory waits for its slowest thread, which may have started late or share its core.
 * So a thread takes its own share piece by piece, which keeps it near its pages, then helps the
 * others. A smaller one would lose what each core has in its cache. */
enum { PIECES_A_SHARE = 16, MAX_BALANCED_THREADS = 256 };

struct balanced {
    const struct cpu_schedule *schedule;
    atomic_int taken[MAX_BALANCED_THREADS];
};

static void run_balanced_share(const void *args, int part, int parts)
{
    struct balanced *const balanced = *(struct balanced *const *)args;
    for (int step = 0; step < parts; step++) {
        const int share = (part + step) % parts;
        atomic_int *const taken = &balanced->taken[share];
        for (int piece = (*taken)++; piece < PIECES_A_SHARE; piece = (*taken)++)
            run_share(balanced->schedule, share * PIECES_A_SHARE + piece, parts * PIECES_A_SHARE);
    }
}

static void launch_balanced(int device, const struct cpu_schedule *schedule, int threads)
{
    struct balanced balanced = {.schedule = schedule};
    struct balanced *const shared = &balanced;
    cpu_launch(device, run_balanced_share, (const void *)&shared, threads);
}

static void schedule_alone(struct cpu_schedule *schedule, const struct move *move)
{
    cpu_schedule_move(schedule, move, move_bytes(move) > settings.streaming_bytes);
}

void cpu_move(int device, const struct move *move)
{
    struct cpu_schedule schedule;
    schedule_alone(&schedule, move);
    const int64_t work = work_of(move);
    const int threads = threads_for(work);
    if (work >= from_memory_bytes() && threads > 1 && threads <= MAX_BALANCED_THREADS)
        launch_balanced(device, &schedule, threads);
    else
        cpu_launch(device, run_share, &schedule, threads);
}

struct cpu_batch {
    const struct move *moves;
    int count;
    int64_t work;
    bool exceeds_cache;
};

/* Threads on either side of a boundary must agree on it, so it depends on nothing else. */
static int64_t unit_at(const struct cpu_schedule *schedule, int64_t work_done, int64_t work)
{
    if (work_done <= 0 || work_done >= work)
        return work_done <= 0 ? 0 : schedule->units;
    return min64((int64_t)((double)work_done / (double)work * (double)schedule->units),
                 schedule->units);
}

/* The blocks lie end to end, and each thread takes an equal length of the whole. */
static void run_batch_share(const void *args, int part, int parts)
{
    const struct cpu_batch *const batch = args;
    int64_t first = share_start(batch->work, part, parts);
    int64_t end = share_start(batch->work, part + 1, parts);
    for (int i = 0; i < batch->count && end > 0; i++) {
        const int64_t work = work_of(&batch->moves[i]);
        if (first < work) {
            struct cpu_schedule schedule;
            cpu_schedule_move(&schedule, &batch->moves[i], batch->exceeds_cache);
            run_units(&schedule, unit_at(&schedule, first, work), unit_at(&schedule, end, work));
        }
        first -= work;
        end -= work;
    }
}

void cpu_move_batch(int device, const struct move_batch *all)
{
    const struct move *const moves = all->moves;
    const int count = all->count;
    struct cpu_batch batch = {.moves = moves, .count = count};
    int64_t bytes = 0;
    for (int i = 0; i < count; i++) {
        batch.work += work_of(&moves[i]);
        bytes += move_bytes(&moves[i]);
    }
    batch.exceeds_cache = bytes > settings.streaming_bytes;
    cpu_launch(device, run_batch_share, &batch, threads_for(batch.work));
}

int cpu_move_variants(const struct move *move)
{
    struct cpu_schedule schedule;
    schedule_alone(&schedule, move);
    return cpu_schedule_variants(&schedule);
}

void cpu_move_describe(const struct move *move, char *text, size_t capacity)
{
    struct cpu_schedule schedule;
    schedule_alone(&schedule, move);
    cpu_schedule_describe(&schedule, text, capacity);
    const size_t used = strlen(text);
    if (schedule.path == PATH_TILED)
        (void)snprintf(text + used, capacity - used, "; by %s",
                       ISA_PICK(cpu_tiled_method)(&schedule.tiling));
}
