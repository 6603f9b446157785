/* Running a batch: one launch within a device, and shared transfers across the bus. */
#include "transfer/batch_run.h"

#include "core/error.h"
#include "core/trace.h"
#include "memory/loan.h"
#include "runtime/transfer.h"

#include <stdlib.h>

/* Each unit of work reads some of the table. For more, that would take as long as a transfer. */
enum { MAX_UNITS_IN_PLACE = 1024 };

bool shares_transfer(const struct batch *batch, const struct move *move)
{
    const int64_t bytes = move_bytes(move);
    return batch->count > 1 && route_crosses(batch->route) && bytes <= staging_buffer_bytes() / 2 &&
           (bytes < DIRECT_ROW_BYTES || !crosses_directly(move));
}

bool batch_needs_table(struct route route, int count)
{
    return count > 1 && !route_crosses(route) && shape_of(route.device[DST])->table_bytes;
}

/* Writes the table at `on_host`, in pinned memory, and copies it to the device unless the kernel
   can read it there and is small. */
static ferry_status table_fill(struct device_table *table, int device, const struct move *moves,
                               int count, void *on_host, bool visible)
{
    const struct shape *const shape = shape_of(device);
    const size_t bytes = shape->table_bytes(count);
    table->batch = (struct move_batch){
        .count = count, .table = on_host, .units = shape->fill_table(on_host, moves, count)};
    if (visible && table->batch.units <= MAX_UNITS_IN_PLACE)
        return FERRY_OK;
    TRY(scratch_take(device, FERRY_MEM_DEVICE, bytes, &table->memory));
    table->batch.table = table->memory.data;
    return visible ? raw_upload_for_kernel(table->memory.data, device, on_host, bytes)
                   : raw_transfer(table->memory.data, device, on_host, FERRY_HOST, bytes);
}

ferry_status table_upload(struct device_table *table, int device, const struct move *moves,
                          int count)
{
    struct scratch on_host = {0};
    TRY(scratch_take(device, FERRY_MEM_PINNED, shape_of(device)->table_bytes(count), &on_host));
    const ferry_status status = table_fill(table, device, moves, count, on_host.data, false);
    scratch_give_back(&on_host);
    return status;
}

void table_launch(const struct device_table *table, int device, int64_t dst_shift,
                  int64_t src_shift)
{
    struct move_batch batch = table->batch;
    batch.shift[DST] = dst_shift;
    batch.shift[SRC] = src_shift;
    shape_of(device)->move_batch(device, &batch);
}

static ferry_status run_by_table(int device, const struct move *moves, int count)
{
    struct device_table table = {0};
    struct scratch visible;
    TRY(scratch_take_visible(device, shape_of(device)->table_bytes(count), &visible));
    const ferry_status status = visible.data
                                    ? table_fill(&table, device, moves, count, visible.data, true)
                                    : table_upload(&table, device, moves, count);
    if (status == FERRY_OK)
        table_launch(&table, device, 0, 0);
    scratch_give_back(&table.memory);
    scratch_give_back(&visible);
    return status;
}

static ferry_status run_within(int device, const struct move *moves, int count)
{
    if (batch_needs_table((struct route){{device, device}}, count))
        return run_by_table(device, moves, count);
    if (count == 1)
        move_launch(device, moves);
    else
        shape_of(device)->move_batch(device, &(struct move_batch){moves, .count = count});
    return FERRY_OK;
}

/* Small blocks that cross end to end in one transfer. */
struct bundle {
    struct route route;
    int count;
    int64_t bytes;
    struct packing *packings;
    struct move *moves; /* room for packing or unpacking them */
    struct scratch buffer[2];
};

static ferry_status repack(struct bundle *bundle, int side)
{
    char *at = bundle->buffer[side].data;
    if (!at)
        return FERRY_OK;
    for (int i = 0; i < bundle->count; i++) {
        packing_side_move(&bundle->moves[i], &bundle->packings[i], side, at);
        at += move_bytes(&bundle->moves[i]);
    }
    return run_within(bundle->route.device[side], bundle->moves, bundle->count);
}

/* Even blocks that lie end to end go through a buffer: they may belong to different allocations,
   and a GPU refuses a transfer that spans two. */
static ferry_status cross_bundle(struct bundle *bundle)
{
    char *end[2];
    for (int side = DST; side <= SRC; side++) {
        end[side] = bundle->packings[0].move.nest.data[side];
        if (bundle->count > 1 || !packing_is_side(bundle->packings, side)) {
            TRY(route_take_buffer(bundle->route, side, bundle->bytes, &bundle->buffer[side]));
            end[side] = bundle->buffer[side].data;
        }
    }
    TRY(repack(bundle, SRC));
    TRY(raw_transfer(end[DST], bundle->route.device[DST], end[SRC], bundle->route.device[SRC],
                     (size_t)bundle->bytes));
    return repack(bundle, DST);
}

static ferry_status send(struct bundle *bundle)
{
    const ferry_status status = bundle->count ? cross_bundle(bundle) : FERRY_OK;
    for (int side = DST; side <= SRC; side++) {
        scratch_give_back(&bundle->buffer[side]);
        bundle->buffer[side] = (struct scratch){0};
    }
    bundle->count = 0;
    bundle->bytes = 0;
    return status;
}

static ferry_status cross_blocks(const struct batch *batch, struct bundle *bundle)
{
    for (const struct move *move = batch->moves; move < batch->moves + batch->count; move++) {
        const int64_t bytes = move_bytes(move);
        if (!shares_transfer(batch, move)) {
            TRY(cross(batch->route, move));
            continue;
        }
        if (bundle->bytes + bytes > staging_buffer_bytes())
            TRY(send(bundle));
        route_packing(&bundle->packings[bundle->count++], batch->route, move);
        bundle->bytes += bytes;
    }
    return send(bundle);
}

ferry_status batch_run(const struct batch *batch)
{
    if (batch->count == 1)
        return route_run(batch->route, batch->moves);
    trace_direction(batch->route.device[DST], batch->route.device[SRC]);
    if (!route_crosses(batch->route))
        return run_within(batch->route.device[DST], batch->moves, batch->count);

    struct bundle bundle = {
        .route = batch->route,
        .packings = malloc((size_t)batch->count * sizeof *bundle.packings),
        .moves = malloc((size_t)batch->count * sizeof *bundle.moves),
    };
    const ferry_status status =
        bundle.packings && bundle.moves
            ? cross_blocks(batch, &bundle)
            : FAIL(FERRY_ERR_MEMORY, "no host memory to stage %d blocks", batch->count);
    free(bundle.packings);
    free(bundle.moves);
    return status;
}
