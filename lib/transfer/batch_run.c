/* Running a batch: one launch within a device, and shared transfers across the bus. */
#include "api/batch.h"
#include "core/error.h"
#include "kernels/cpu/move.h"
#include "runtime/device.h"
#include "runtime/transfer.h"

#include <stdlib.h>

bool shares_transfer(const struct batch *batch, const struct move *move)
{
    const int64_t bytes = move_bytes(move);
    return batch->count > 1 && route_crosses(batch->route) && bytes <= staging_buffer_bytes() / 2 &&
           (bytes < DIRECT_ROW_BYTES || !crosses_directly(move));
}

bool batch_needs_table(struct route route, int count)
{
    return count > 1 && !route_crosses(route) && device_uses_gpu_shape(route.device[DST]);
}

#if FERRY_OFFLOAD
ferry_status table_upload(struct device_table *table, int device, const struct move *moves,
                          int count)
{
    const size_t bytes = gpu_batch_table_bytes(count);
    struct scratch on_host = {0};
    TRY(scratch_take(device, FERRY_MEM_DEVICE, bytes, &table->memory));
    TRY(scratch_take(device, FERRY_MEM_PINNED, bytes, &on_host));
    table->batch = gpu_batch_plan(on_host.data, moves, count);
    const ferry_status status =
        raw_transfer(table->memory.data, device, on_host.data, FERRY_HOST, bytes);
    scratch_give_back(&on_host);
    return status;
}

void table_launch(const struct device_table *table, int device, int64_t dst_shift,
                  int64_t src_shift)
{
    gpu_batch_launch(device, &table->batch, table->memory.data, dst_shift, src_shift);
}
#endif

static ferry_status run_within(int device, const struct move *moves, int count)
{
#if FERRY_OFFLOAD
    if (batch_needs_table((struct route){{device, device}}, count)) {
        struct device_table table = {0};
        const ferry_status status = table_upload(&table, device, moves, count);
        if (status == FERRY_OK)
            table_launch(&table, device, 0, 0);
        scratch_give_back(&table.memory);
        return status;
    }
#endif
    if (count == 1)
        move_launch(device, moves);
    else
        move_launch_cpu_batch(device, moves, count);
    return FERRY_OK;
}

/* Small blocks that cross end to end in one transfer. */
struct parcel {
    struct route route;
    int count;
    int64_t bytes;
    struct wire *wires;
    struct move *moves; /* room for packing or unpacking them */
    struct scratch buffer[2];
};

static ferry_status repack(struct parcel *parcel, int side)
{
    char *at = parcel->buffer[side].data;
    if (!at)
        return FERRY_OK;
    for (int i = 0; i < parcel->count; i++) {
        wire_side_move(&parcel->moves[i], &parcel->wires[i], side, at);
        at += move_bytes(&parcel->moves[i]);
    }
    return run_within(parcel->route.device[side], parcel->moves, parcel->count);
}

/* Even blocks that lie end to end go through a buffer: they may belong to different allocations,
   and a GPU refuses a transfer that spans two. */
static ferry_status cross_parcel(struct parcel *parcel)
{
    char *end[2];
    for (int side = DST; side <= SRC; side++) {
        end[side] = parcel->wires[0].move.nest.data[side];
        if (parcel->count > 1 || !wire_is_side(parcel->wires, side)) {
            TRY(route_take_buffer(parcel->route, side, parcel->bytes, &parcel->buffer[side]));
            end[side] = parcel->buffer[side].data;
        }
    }
    TRY(repack(parcel, SRC));
    TRY(raw_transfer(end[DST], parcel->route.device[DST], end[SRC], parcel->route.device[SRC],
                     (size_t)parcel->bytes));
    return repack(parcel, DST);
}

static ferry_status send(struct parcel *parcel)
{
    const ferry_status status = parcel->count ? cross_parcel(parcel) : FERRY_OK;
    for (int side = DST; side <= SRC; side++) {
        scratch_give_back(&parcel->buffer[side]);
        parcel->buffer[side] = (struct scratch){0};
    }
    parcel->count = 0;
    parcel->bytes = 0;
    return status;
}

static ferry_status cross_blocks(const struct batch *batch, struct parcel *parcel)
{
    for (const struct move *move = batch->moves; move < batch->moves + batch->count; move++) {
        const int64_t bytes = move_bytes(move);
        if (!shares_transfer(batch, move)) {
            TRY(cross(batch->route, move));
            continue;
        }
        if (parcel->bytes + bytes > staging_buffer_bytes())
            TRY(send(parcel));
        route_wire(&parcel->wires[parcel->count++], batch->route, move);
        parcel->bytes += bytes;
    }
    return send(parcel);
}

ferry_status batch_run(const struct batch *batch)
{
    if (batch->count == 1)
        return route_run(batch->route, batch->moves);
    if (!route_crosses(batch->route))
        return run_within(batch->route.device[DST], batch->moves, batch->count);

    struct parcel parcel = {
        .route = batch->route,
        .wires = malloc((size_t)batch->count * sizeof *parcel.wires),
        .moves = malloc((size_t)batch->count * sizeof *parcel.moves),
    };
    const ferry_status status =
        parcel.wires && parcel.moves
            ? cross_blocks(batch, &parcel)
            : FAIL(FERRY_ERR_MEMORY, "no host memory to stage %d blocks", batch->count);
    free(parcel.wires);
    free(parcel.moves);
    return status;
}
