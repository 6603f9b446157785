/* Copy, conjugation and fill of one block. */
#include "api/copy.h"

#include "api/check.h"
#include "api/observed.h"
#include "core/entry.h"
#include "kernels/shape.h"
#include "layout/overlap.h"
#include "layout/view.h"
#include "runtime/device.h"
#include "stream/stream.h"

#include <ferry/copy.h>

#include <stdio.h>

struct move_op {
    struct route route;
    struct move move;
};

ferry_status check_copy(const char *dst_name, const ferry_view *dst, const char *src_name,
                        const ferry_view *src)
{
    TRY(check_output(dst_name, dst));
    TRY(check_input(src_name, src));
    TRY(view_check_same_type(dst_name, dst, src_name, src));
    TRY(view_check_same_extents(dst_name, dst, src_name, src));
    return check_identical_or_apart(dst_name, dst, src_name, src);
}

bool plan_copy(struct move *move, const ferry_view *dst, const ferry_view *src, bool conjugate)
{
    if (view_count(dst) == 0)
        return false;
    move_of_copy(move, dst, src, conjugate);
    return move_has_pattern(move) || dst->device != src->device || !views_identical(dst, src);
}

int route_device_for(struct route route, const ferry_stream *stream)
{
    const bool on_source = route.device[DST] == FERRY_HOST ||
                           (route.device[SRC] != FERRY_HOST && stream != FERRY_NOW &&
                            stream_device(stream) == route.device[SRC]);
    return route.device[on_source ? SRC : DST];
}

static ferry_status run_move(const void *args)
{
    const struct move_op *const op = args;
    return route_run(op->route, &op->move);
}

static void note_move_op(struct step *step, const void *args)
{
    const struct move_op *const op = args;
    note_move(step, &op->move, op->route.device, NULL);
}

static ferry_status submit_move(const struct move_op *op, ferry_stream *stream)
{
    return submit_operation(stream, route_device_for(op->route, stream), run_move, op,
                            offsetof(struct move_op, move) + move_size(&op->move),
                            move_bytes(&op->move), note_move_op, op);
}

ferry_status copy_views(const ferry_view *dst, const ferry_view *src, bool conjugate,
                        ferry_stream *stream)
{
    TRY(check_copy("dst", dst, "src", src));
    struct move_op op;
    op.route = (struct route){{dst->device, src->device}};
    if (!plan_copy(&op.move, dst, src, conjugate))
        return stream_check(stream, route_device_for(op.route, stream));
    return submit_move(&op, stream);
}

ferry_status ferry_copy(const ferry_view *dst, const ferry_view *src, ferry_stream *stream)
{
    TRY(enter(__func__));
    return copy_views(dst, src, false, stream);
}

ferry_status ferry_conj(const ferry_view *dst, const ferry_view *src, ferry_stream *stream)
{
    TRY(enter(__func__));
    return copy_views(dst, src, true, stream);
}

static ferry_view view_of_bytes(const void *data, int device, size_t bytes)
{
    return (ferry_view){.data = (void *)data,
                        .device = device,
                        .type = FERRY_I8,
                        .rank = 1,
                        .extent = {(int64_t)bytes},
                        .stride = {1}};
}

ferry_status ferry_memcpy(void *dst, int dst_device, const void *src, int src_device, size_t bytes,
                          ferry_stream *stream)
{
    TRY(enter(__func__));
    TRY(device_check("dst_device", dst_device));
    TRY(device_check("src_device", src_device));
    if (bytes > (size_t)VIEW_MAX_BYTES)
        return FAIL(FERRY_ERR_ARGUMENT, "bytes is %zu, which overflows the limit of 2^60", bytes);
    const ferry_view to = view_of_bytes(dst, dst_device, bytes);
    const ferry_view from = view_of_bytes(src, src_device, bytes);
    return copy_views(&to, &from, false, stream);
}

ferry_status ferry_fill(const ferry_view *dst, const void *value, ferry_stream *stream)
{
    TRY(enter(__func__));
    TRY(check_output("dst", dst));
    if (view_count(dst) == 0)
        return stream_check(stream, dst->device);
    NEED(value);
    TRY(memory_check_range("value", FERRY_HOST, value, type_width(dst->type)));
    struct move_op op;
    op.route = (struct route){{dst->device, dst->device}};
    move_of_fill(&op.move, dst, value);
    return submit_move(&op, stream);
}

/* A null move is one with nothing to do. */
ferry_status route_describe(struct route route, const struct move *move, char *text,
                            size_t capacity)
{
    NEED(text);
    if (capacity == 0)
        return FAIL(FERRY_ERR_ARGUMENT, "capacity is 0");
    if (!move)
        (void)snprintf(text, capacity, "nothing to move");
    else if (route_crosses(route))
        cross_describe(route, move, text, capacity);
    else
        shape_of(route.device[DST])->move_describe(move, text, capacity);
    return FERRY_OK;
}

ferry_status ferry_copy_explain(const ferry_view *dst, const ferry_view *src, char *text,
                                size_t capacity)
{
    TRY(enter(__func__));
    TRY(check_copy("dst", dst, "src", src));
    struct move move;
    return route_describe((struct route){{dst->device, src->device}},
                          plan_copy(&move, dst, src, false) ? &move : NULL, text, capacity);
}
