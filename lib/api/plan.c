/* Batches that are checked, planned and perhaps timed once, and run many times. */
#include "api/plan.h"

#include "api/batch.h"
#include "api/observed.h"
#include "core/arithmetic.h"
#include "core/clock.h"
#include "core/counters.h"
#include "core/entry.h"
#include "core/handle.h"
#include "core/list.h"
#include "kernels/shape.h"
#include "layout/overlap.h"
#include "memory/pointer.h"
#include "stream/stream.h"

#include <ferry/copy.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A block of Ferry's that a plan copies to or from. */
struct plan_memory {
    struct block_ref ref;
    int view; /* the first that lies in it */
};

/* What a ferry_plan is the handle of. */
struct plan {
    atomic_int references; /* the user's, and one for each queued run */
    int count;
    bool conjugate;
    uint64_t resets; /* of its devices, when it was made */
    struct batch *batch;
    int *move_of; /* for each block, its index in the batch, or -1 if it has nothing to do */
    struct plan_memory *memory;
    int memory_count;
    struct device_table table;
    bool has_table;     /* or had one, before a reset */
    struct link link;   /* among those that hold a table */
    ferry_view views[]; /* the destinations, then the sources */
};

struct plan_op {
    struct plan *plan;
    int64_t shift[2];
};

static _Atomic uint64_t resets[MAX_DEVICES + 1];

static pthread_mutex_t tables_lock = PTHREAD_MUTEX_INITIALIZER;
static struct link with_tables = EMPTY_LIST(with_tables);

static uint64_t resets_on(struct route route)
{
    return resets[route.device[DST] + 1] + resets[route.device[SRC] + 1];
}

static void drop_table(struct plan *plan)
{
    scratch_give_back(&plan->table.memory);
    link_remove(&plan->link);
    list_init(&plan->link);
}

void plans_release_device(int device)
{
    resets[device + 1]++;
    pthread_mutex_lock(&tables_lock);
    for (const struct link *link = list_first(&with_tables); link;) {
        struct plan *const plan = RECORD_OF(link, struct plan, link);
        link = list_next(&with_tables, link);
        if (plan->batch->route.device[DST] == device)
            drop_table(plan);
    }
    pthread_mutex_unlock(&tables_lock);
}

static void discard(struct plan *plan)
{
    if (plan->has_table) {
        pthread_mutex_lock(&tables_lock);
        drop_table(plan);
        pthread_mutex_unlock(&tables_lock);
    }
    free(plan->move_of);
    free(plan->memory);
    free(plan->batch);
    free(plan);
}

static void release(struct plan *plan)
{
    if (--plan->references == 0)
        discard(plan);
}

static int64_t best_time(int device, const struct move *move)
{
    enum { MIN_RUNS = 2, MAX_RUNS = 20, ENOUGH_NANOSECONDS = 2000000 };
    int64_t best = INT64_MAX;
    int64_t total = 0;
    for (int run = 0; run < MIN_RUNS || (run < MAX_RUNS && total < ENOUGH_NANOSECONDS); run++) {
        const int64_t start = clock_nanoseconds();
        move_launch(device, move);
        const int64_t time = clock_nanoseconds() - start;
        best = min64(best, time);
        total += time;
    }
    return best;
}

static void choose_variant(int device, struct move *move)
{
    /* In place, a trial would change the source. */
    const int variants =
        move->nest.data[DST] == move->nest.data[SRC] ? 1 : shape_of(device)->move_variants(move);
    int chosen = 0;
    int64_t best = INT64_MAX;
    for (move->variant = 0; variants > 1 && move->variant < variants; move->variant++) {
        const int64_t time = best_time(device, move);
        if (time < best) {
            best = time;
            chosen = move->variant;
        }
    }
    move->variant = chosen;
}

static ferry_status out_of_memory(int count)
{
    return FAIL(FERRY_ERR_MEMORY, "no host memory for a plan of %d blocks", count);
}

/* Neighbouring views mostly lie in one block, which a run then checks once. */
static ferry_status note_memory(struct plan *plan)
{
    plan->memory = malloc((2 * (size_t)plan->count + 1) * sizeof *plan->memory);
    if (!plan->memory)
        return out_of_memory(plan->count);
    const struct block *last = NULL;
    for (int i = 0; i < 2 * plan->count; i++) {
        if (view_count(&plan->views[i]) == 0)
            continue;
        const struct block_ref ref = block_ref_at(plan->views[i].data);
        if (ref.block && ref.block != last)
            plan->memory[plan->memory_count++] = (struct plan_memory){ref, i};
        last = ref.block;
    }
    return FERRY_OK;
}

/* Most plans have a move for each block, and need no index. */
static ferry_status index_moves(struct plan *plan)
{
    if (plan->batch->count == plan->count)
        return FERRY_OK;
    plan->move_of = malloc((size_t)plan->count * sizeof *plan->move_of);
    if (!plan->move_of)
        return out_of_memory(plan->count);
    for (int i = 0, moves = 0; i < plan->count; i++) {
        struct move move;
        const bool has_work =
            plan_copy(&move, &plan->views[i], &plan->views[plan->count + i], plan->conjugate);
        plan->move_of[i] = has_work ? moves++ : -1;
    }
    return FERRY_OK;
}

static ferry_status make_table(struct plan *plan, int device)
{
    const ferry_status status =
        table_upload(&plan->table, device, plan->batch->moves, plan->batch->count);
    plan->has_table = true;
    pthread_mutex_lock(&tables_lock);
    list_append(&with_tables, &plan->link);
    pthread_mutex_unlock(&tables_lock);
    return status;
}

static ferry_status prepare(struct plan *plan, bool measure)
{
    struct batch *batch = NULL;
    TRY(batch_create(plan->count, plan->views, plan->views + plan->count, plan->conjugate, &batch));
    plan->batch = batch;
    TRY(note_memory(plan));
    TRY(index_moves(plan));
    const int device = batch->route.device[DST];
    plan->resets = resets_on(batch->route);
    if (batch_needs_table(batch->route, batch->count))
        return make_table(plan, device);
    for (int i = 0; measure && !route_crosses(batch->route) && i < batch->count; i++)
        choose_variant(device, &batch->moves[i]);
    return FERRY_OK;
}

ferry_status ferry_plan_create(int count, const ferry_view *dst, const ferry_view *src,
                               unsigned flags, ferry_plan **out)
{
    TRY(enter(__func__));
    NEED(out);
    *out = NULL;
    if (flags & ~(FERRY_PLAN_MEASURE | FERRY_PLAN_CONJ))
        return FAIL(FERRY_ERR_ARGUMENT, "flags is %#x, which has bits of no FERRY_PLAN_ flag",
                    flags);
    TRY(check_blocks(count, dst, src));
    TRY(check_blocks_apart(count, dst, src));

    struct plan *const plan = calloc(1, sizeof *plan + 2 * (size_t)count * sizeof *dst);
    if (!plan)
        return out_of_memory(count);
    plan->references = 1;
    plan->count = count;
    plan->conjugate = flags & FERRY_PLAN_CONJ;
    for (int i = 0; i < count; i++) {
        plan->views[i] = dst[i];
        plan->views[count + i] = src[i];
    }
    void *handle = NULL;
    ferry_status status = prepare(plan, flags & FERRY_PLAN_MEASURE);
    if (status == FERRY_OK)
        status = handle_open(HANDLE_PLAN, plan, &handle);
    if (status == FERRY_OK)
        *out = handle;
    else
        discard(plan);
    return status;
}

static ferry_status run_plan(const void *args)
{
    const struct plan_op *const op = args;
    struct plan *const plan = op->plan;
    ferry_status status = FERRY_OK;
    if (plan->table.memory.data)
        table_launch(&plan->table, plan->batch->route.device[DST], op->shift[DST], op->shift[SRC]);
    else
        status = batch_run(plan->batch);
    release(plan);
    return status;
}

static void note_plan(struct step *step, const void *args)
{
    const struct plan_op *const op = args;
    const struct batch *const batch = op->plan->batch;
    for (int i = 0; i < batch->count; i++)
        note_move(step, &batch->moves[i], batch->route.device, op->shift);
}

static ferry_status submit_plan(const struct plan_op *op, ferry_stream *stream)
{
    const struct batch *const batch = op->plan->batch;
    const int device = route_device_for(batch->route, stream);
    TRY(stream_check(stream, device));
    if (batch->count == 0)
        return FERRY_OK;
    op->plan->references++;
    const ferry_status status =
        submit_operation(stream, device, run_plan, op, sizeof *op, batch->bytes, note_plan, op);
    if (status != FERRY_OK && stream != FERRY_NOW)
        op->plan->references--;
    return status;
}

static ferry_status refuse_handle(const ferry_plan *plan)
{
    NEED(plan);
    return FAIL(FERRY_ERR_ARGUMENT, "plan %p was destroyed, or is no plan", (const void *)plan);
}

static ferry_status find_runnable(const ferry_plan *handle, struct plan **out)
{
    *out = handle_object(HANDLE_PLAN, handle);
    if (!*out)
        return refuse_handle(handle);
    if ((*out)->resets != resets_on((*out)->batch->route))
        return FAIL(FERRY_ERR_ARGUMENT, "plan was made before its device was reset");
    return FERRY_OK;
}

static ferry_status check_memory(const struct plan *plan)
{
    for (int i = 0; i < plan->memory_count; i++) {
        const struct plan_memory memory = plan->memory[i];
        if (block_ref_is_live(memory.ref) ||
            block_ref_serves_callback(memory.ref, plan->views[memory.view].data))
            continue;
        if (is_observed())
            OBSERVER->refuses(caller.call, plan->views[memory.view].data);
        return FAIL(FERRY_ERR_ARGUMENT,
                    "plan's %s[%d] is in memory that has since been freed, unmapped or released; "
                    "ferry_plan_run_on takes other arrays",
                    memory.view < plan->count ? "dst" : "src", memory.view % plan->count);
    }
    return FERRY_OK;
}

ferry_status ferry_plan_run(ferry_plan *plan, ferry_stream *stream)
{
    TRY(enter(__func__));
    struct plan_op op = {0};
    TRY(find_runnable(plan, &op.plan));
    TRY(check_memory(op.plan));
    return submit_plan(&op, stream);
}

/* Moves are cheap to make again, and on other arrays a block may gain or lose its work. */
static ferry_status submit_replanned(const struct plan *plan, const ferry_view *dst,
                                     const ferry_view *src, ferry_stream *stream)
{
    struct batch *batch = NULL;
    TRY(batch_create(plan->count, dst, src, plan->conjugate, &batch));
    for (int i = 0; batch->count == plan->batch->count && i < batch->count; i++) {
        const int variant = plan->batch->moves[i].variant;
        if (variant &&
            variant < shape_of(batch->route.device[DST])->move_variants(&batch->moves[i]))
            batch->moves[i].variant = variant;
    }
    const ferry_status status = batch_submit(batch, stream);
    free(batch);
    return status;
}

static ferry_status check_same_layouts(const char *name, int count, const ferry_view *views,
                                       const ferry_view *planned)
{
    for (int i = 0; i < count; i++) {
        const ferry_view *const view = &views[i];
        ferry_view moved = planned[i];
        moved.data = view->data;
        if (view->device != moved.device ||
            type_as_signed(view->type) != type_as_signed(moved.type) || view->rank != moved.rank ||
            memcmp(view->extent, moved.extent, (size_t)view->rank * sizeof *view->extent) != 0 ||
            !views_identical(view, &moved))
            return FAIL(
                FERRY_ERR_ARGUMENT,
                "%s[%d] differs from the planned block in its device, type, extents or strides",
                name, i);
    }
    return FERRY_OK;
}

static bool moved_together(int count, const ferry_view *views, const ferry_view *planned,
                           int64_t *shift)
{
    *shift = (int64_t)((uintptr_t)views->data - (uintptr_t)planned->data);
    for (int i = 1; i < count; i++)
        if ((int64_t)((uintptr_t)views[i].data - (uintptr_t)planned[i].data) != *shift)
            return false;
    return true;
}

/* Whether all of one side's blocks lie below all of the other's. */
static bool sides_are_apart(int count, const ferry_view *dst, const ferry_view *src)
{
    uintptr_t start[] = {UINTPTR_MAX, UINTPTR_MAX}, end[] = {0, 0};
    for (int side = DST; side <= SRC; side++)
        for (int i = 0; i < count; i++) {
            const struct span span = view_span(side == DST ? &dst[i] : &src[i]);
            const uintptr_t low = (uintptr_t)span.start, high = low + (uintptr_t)span.bytes;
            start[side] = low < start[side] ? low : start[side];
            end[side] = high > end[side] ? high : end[side];
        }
    return end[DST] <= start[SRC] || end[SRC] <= start[DST];
}

static ferry_status run_on(struct plan *plan, const ferry_view *dst, const ferry_view *src,
                           ferry_stream *stream)
{
    const int count = plan->count;
    TRY(check_blocks(count, dst, src));
    TRY(check_same_layouts("dst", count, dst, plan->views));
    TRY(check_same_layouts("src", count, src, plan->views + count));
    struct plan_op op = {.plan = plan};
    const bool together = count > 0 && moved_together(count, dst, plan->views, &op.shift[DST]) &&
                          moved_together(count, src, plan->views + count, &op.shift[SRC]);
    /* The blocks of each side are then as far apart as when the plan was checked. */
    if (!together || !sides_are_apart(count, dst, src))
        TRY(check_blocks_apart(count, dst, src));
    const bool table_fits = plan->table.memory.data && plan->batch->count == count && together &&
                            op.shift[DST] % 16 == 0 && op.shift[SRC] % 16 == 0;
    return table_fits ? submit_plan(&op, stream) : submit_replanned(plan, dst, src, stream);
}

ferry_status ferry_plan_run_on(ferry_plan *plan, const ferry_view *dst, const ferry_view *src,
                               ferry_stream *stream)
{
    TRY(enter(__func__));
    struct plan *record;
    TRY(find_runnable(plan, &record));
    return run_on(record, dst, src, stream);
}

static ferry_status explain(const struct plan *plan, int block, char *text, size_t capacity)
{
    if (block < 0 || block >= plan->count)
        return FAIL(FERRY_ERR_ARGUMENT, "block is %d, but the plan has %d", block, plan->count);
    const int index = plan->move_of ? plan->move_of[block] : block;
    const struct move *const move = index >= 0 ? &plan->batch->moves[index] : NULL;
    TRY(route_describe(plan->batch->route, move, text, capacity));
    if (move && shares_transfer(plan->batch, move))
        (void)snprintf(text, capacity, "staged: %lld bytes, in a transfer shared with other blocks",
                       (long long)move_bytes(move));
    return FERRY_OK;
}

ferry_status ferry_plan_explain(const ferry_plan *plan, int block, char *text, size_t capacity)
{
    TRY(enter(__func__));
    const struct plan *const record = handle_object(HANDLE_PLAN, plan);
    return record ? explain(record, block, text, capacity) : refuse_handle(plan);
}

ferry_status ferry_plan_destroy(ferry_plan *plan)
{
    TRY(enter(__func__));
    if (!plan)
        return FERRY_OK;
    struct plan *const record = handle_close(HANDLE_PLAN, plan);
    if (!record)
        return refuse_handle(plan);
    release(record);
    return FERRY_OK;
}
