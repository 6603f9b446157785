/* A staged copy is cut into chunks, which several threads, the lanes, each pack, transfer and
   unpack through buffers of their own. While one lane is on the bus the others pack. */
#include "transfer/crossing.h"

#include "core/arithmetic.h"
#include "core/entry.h"
#include "core/trace.h"
#include "kernels/cpu/launch.h"
#include "kernels/shape.h"
#include "runtime/transfer.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

enum { MIN_LANES = 2, MAX_LANES = 8 };

struct lane {
    struct scratch buffer[2];
    struct failure failure;
};

struct pipeline {
    struct route route;
    struct packing packing;
    struct chunking chunking;
    int lane_count;
    const char *call;
    _Atomic int64_t next_chunk;
    struct lane lanes[MAX_LANES];
};

/* The host's order, where there is a host: transposing is far cheaper on the device. */
void route_packing(struct packing *packing, struct route route, const struct move *move)
{
    packing_of_move(packing, move, route.device[SRC] == FERRY_HOST ? SRC : DST);
    if (route.device[SRC] != FERRY_HOST && route.device[DST] != FERRY_HOST &&
        !packing_is_side(packing, DST))
        packing_of_move(packing, move, SRC);
}

/* Half of the limit is for all lanes' two buffers, and the rest covers the smaller sizes, which
   the pools keep too. */
int64_t staging_buffer_bytes(void)
{
    const uint64_t most = (uint64_t)settings.staging_bytes / 2 / 2 / MAX_LANES;
    return (int64_t)1 << (63 - __builtin_clzll(most));
}

ferry_status route_take_buffer(struct route route, int side, int64_t bytes, struct scratch *buffer)
{
    /* Powers of two, so that the pools keep few sizes. */
    bytes = (int64_t)2 << (63 - __builtin_clzll((uint64_t)(bytes - 1) | 1U));
    if (route.device[side] == FERRY_HOST)
        return scratch_take(route.device[!side], FERRY_MEM_PINNED, (size_t)bytes, buffer);
    return scratch_take(route.device[side], FERRY_MEM_DEVICE, (size_t)bytes, buffer);
}

static void plan_pipeline(struct pipeline *pipeline, struct route route, const struct move *move)
{
    pipeline->route = route;
    route_packing(&pipeline->packing, route, move);
    const int64_t lanes = min64(max64(cpu_threads_available(), MIN_LANES), MAX_LANES);
    pipeline->chunking = packing_chunking(&pipeline->packing, staging_buffer_bytes());
    pipeline->lane_count = (int)min64(lanes, pipeline->chunking.count);
}

static bool needs_buffer(const struct pipeline *pipeline, int side)
{
    struct packing chunk;
    packing_chunk(&chunk, &pipeline->packing, &pipeline->chunking, 0);
    return !packing_is_side(&chunk, side);
}

static ferry_status cross_chunk(struct route route, const struct packing *chunk,
                                const struct scratch buffer[2])
{
    char *const from = buffer[SRC].data ? buffer[SRC].data : chunk->move.nest.data[SRC];
    char *const to = buffer[DST].data ? buffer[DST].data : chunk->move.nest.data[DST];
    struct move move;
    if (buffer[SRC].data) {
        packing_side_move(&move, chunk, SRC, from);
        move_launch(route.device[SRC], &move);
    }
    TRY(raw_transfer(to, route.device[DST], from, route.device[SRC],
                     (size_t)move_bytes(&chunk->move)));
    if (buffer[DST].data) {
        packing_side_move(&move, chunk, DST, to);
        move_launch(route.device[DST], &move);
    }
    return FERRY_OK;
}

static void run_lane(const void *args, int part, int parts)
{
    struct pipeline *const pipeline = *(struct pipeline *const *)args;
    struct lane *const lane = &pipeline->lanes[part];
    caller.call = pipeline->call;
    if (parts > 1)
        cpu_keep_to_this_thread();
    for (int64_t index = pipeline->next_chunk++;
         index < pipeline->chunking.count && lane->failure.status == FERRY_OK;
         index = pipeline->next_chunk++) {
        struct packing chunk;
        packing_chunk(&chunk, &pipeline->packing, &pipeline->chunking, index);
        failure_keep_first(&lane->failure, cross_chunk(pipeline->route, &chunk, lane->buffer));
    }
}

/* All buffers come first, so that running out of memory writes nothing. */
static ferry_status run_pipeline(struct pipeline *pipeline)
{
    for (int side = DST; side <= SRC; side++)
        for (int i = 0; i < pipeline->lane_count && needs_buffer(pipeline, side); i++)
            TRY(route_take_buffer(pipeline->route, side, pipeline->chunking.bytes,
                                  &pipeline->lanes[i].buffer[side]));
    cpu_launch(FERRY_HOST, run_lane, (const void *)&pipeline, pipeline->lane_count);
    for (int i = 0; i < pipeline->lane_count; i++)
        TRY(failure_raise(&pipeline->lanes[i].failure));
    return FERRY_OK;
}

static ferry_status cross_staged(struct route route, const struct move *move)
{
    struct pipeline pipeline = {.call = caller.call};
    plan_pipeline(&pipeline, route, move);
    const ferry_status status = run_pipeline(&pipeline);
    for (int i = 0; i < pipeline.lane_count; i++)
        for (int side = DST; side <= SRC; side++)
            scratch_give_back(&pipeline.lanes[i].buffer[side]);
    return status;
}

ferry_status cross(struct route route, const struct move *move)
{
    if (!crosses_directly(move))
        return cross_staged(route, move);
    const struct nest *const nest = &move->nest;
    const int64_t row_bytes = nest->axis[0].extent * move->width;
    struct cursor row;
    cursor_start(&row, nest, 1, 0);
    for (int64_t left = move_bytes(move); left > 0; left -= row_bytes) {
        TRY(raw_transfer(nest->data[DST] + row.offset[DST], route.device[DST],
                         nest->data[SRC] + row.offset[SRC], route.device[SRC], (size_t)row_bytes));
        cursor_next(&row, nest, 1);
    }
    return FERRY_OK;
}

ferry_status route_run(struct route route, const struct move *move)
{
    trace_direction(route.device[DST], route.device[SRC]);
    if (route_crosses(route))
        return cross(route, move);
    move_launch(route.device[DST], move);
    return FERRY_OK;
}

static void describe_side(const struct pipeline *pipeline, int side, char *text, size_t capacity)
{
    if (!needs_buffer(pipeline, side)) {
        (void)snprintf(text, capacity, "none");
        return;
    }
    struct packing chunk;
    struct move move;
    _Alignas(64) char buffer[1]; /* only its alignment matters */
    packing_chunk(&chunk, &pipeline->packing, &pipeline->chunking, 0);
    packing_side_move(&move, &chunk, side, buffer);
    shape_of(pipeline->route.device[side])->move_describe(&move, text, capacity);
}

void cross_describe(struct route route, const struct move *move, char *text, size_t capacity)
{
    if (crosses_directly(move)) {
        const int64_t row_bytes = move->nest.axis[0].extent * move->width;
        (void)snprintf(text, capacity, "direct: %" PRId64 " x %" PRId64 " bytes",
                       move_bytes(move) / row_bytes, row_bytes);
        return;
    }
    struct pipeline pipeline = {0};
    plan_pipeline(&pipeline, route, move);
    char sides[2][200];
    for (int side = DST; side <= SRC; side++)
        describe_side(&pipeline, side, sides[side], sizeof sides[side]);
    (void)snprintf(text, capacity,
                   "staged: %" PRId64 " x %" PRId64 " bytes, %d at once; pack: %s; unpack: %s",
                   pipeline.chunking.count, pipeline.chunking.bytes, pipeline.lane_count,
                   sides[SRC], sides[DST]);
}
