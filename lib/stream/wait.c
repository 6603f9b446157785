/* Waiting for streams from the host. */
#include "core/entry.h"
#include "core/trace.h"
#include "runtime/device.h"
#include "runtime/task.h"
#include "stream/internal.h"

bool point_reached(struct stream_point point)
{
    return !point.stream || point.stream->queue.completed.count >= point.ticket;
}

/* A stream that waits for no other cannot be waiting for this one. The flag goes up before the
   look, so of two callbacks that wait for each other at least one is refused. */
static ferry_status wait_in_callback(struct stream_point point)
{
    ferry_stream *const self = running_stream;
    self->callback_waits = true;
    const bool safe = !point.stream->callback_waits && !stream_has_waits(point.stream);
    if (safe)
        progress_wait(&point.stream->queue.completed, point.ticket);
    self->callback_waits = false;
    if (safe)
        return FERRY_OK;
    return FAIL(FERRY_ERR_DEADLOCK, point.stream == self
                                        ? "a callback cannot wait for its own stream"
                                        : "a callback cannot wait for a stream that is itself "
                                          "waiting, perhaps for the callback's own stream");
}

ferry_status point_wait(struct stream_point point)
{
    if (point_reached(point))
        return FERRY_OK;
    const int64_t start = trace_start();
    ferry_status status = FERRY_OK;
    if (inside_stream_work())
        status = wait_in_callback(point);
    else
        progress_wait(&point.stream->queue.completed, point.ticket);
    trace_waited(start, "queued work");
    return status;
}

static bool is_callers_task_stream(const ferry_stream *stream)
{
    return (stream->flags & FERRY_STREAM_TASKS) && stream->creator == caller.id &&
           !inside_stream_work();
}

ferry_status stream_drain(ferry_stream *stream)
{
    /* A taskwait spins, and would take a core from the kernels. Only the user's constructs need
       one; with a private token, the queue's own count says as much and lets the caller sleep. */
    if (is_callers_task_stream(stream) && stream->token_is_public) {
        const int64_t start = trace_start();
        task_wait(&stream->token);
        trace_waited(start, "target tasks");
    }
    return point_wait(stream_end(stream));
}

static ferry_status refuse_in_callback(void)
{
    if (inside_stream_work())
        return FAIL(FERRY_ERR_DEADLOCK,
                    "a callback cannot make this call, which would wait for its own stream");
    return FERRY_OK;
}

ferry_status streams_wait_all(void)
{
    TRY(refuse_in_callback());
    for (ferry_stream *stream = first_stream(); stream; stream = stream->next)
        TRY(stream_drain(stream));
    return FERRY_OK;
}

ferry_status ferry_stream_sync(ferry_stream *stream)
{
    TRY(enter(__func__));
    if (stream == FERRY_NOW)
        return FERRY_OK;
    if (stream != running_stream)
        TRY(stream_check(stream, FERRY_HOST));
    /* As in CUDA, syncing the default stream covers the streams that it is ordered against. */
    struct stream_point end;
    if (stream == existing_default_stream(stream->device) && stream != running_stream)
        TRY(stream_mark(stream, &end));
    TRY(stream_drain(stream));

    struct failure failure;
    failure.status = FERRY_OK;
    stream_take_failure(stream, &failure);
    return failure_raise(&failure);
}

ferry_status ferry_stream_query(ferry_stream *stream, int *done)
{
    TRY(enter(__func__));
    NEED(done);
    TRY(stream_check(stream, FERRY_HOST));
    *done = stream == FERRY_NOW || point_reached(stream_end(stream));
    struct failure failure;
    failure.status = FERRY_OK;
    if (stream != FERRY_NOW && *done)
        stream_peek_failure(stream, &failure);
    return failure_raise(&failure);
}

static bool is_synced_with(const ferry_stream *stream, int device)
{
    return ((stream->flags & FERRY_STREAM_SHARED) || is_callers_task_stream(stream)) &&
           stream->device == device;
}

static ferry_status drain_wholly(ferry_stream *stream)
{
    if (stream->token_is_public)
        TRY(stream_check_level(stream));
    return stream_drain(stream);
}

ferry_status ferry_device_sync(int device)
{
    TRY(enter(__func__));
    TRY(device_check("device", device));
    if (inside_stream_work() && running_stream->device == device)
        return refuse_in_callback();
    for (ferry_stream *stream = first_stream(); stream; stream = stream->next)
        if (is_synced_with(stream, device))
            TRY(drain_wholly(stream));

    struct failure failure;
    failure.status = FERRY_OK;
    for (ferry_stream *stream = first_stream(); stream; stream = stream->next)
        if (is_synced_with(stream, device))
            stream_take_failure(stream, &failure);
    return failure_raise(&failure);
}
