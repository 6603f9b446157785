/* Waiting for streams from the host. */
#include "core/cancel.h"
#include "core/counters.h"
#include "core/entry.h"
#include "core/trace.h"
#include "runtime/device.h"
#include "runtime/task.h"
#include "stream/internal.h"

bool point_reached(struct stream_point point)
{
    return !point.stream || position_reached(position_of(point));
}

/* A stream that waits for no other cannot be waiting for this one. The flag goes up before the
   look, so of two callbacks that wait for each other at least one is refused. */
static ferry_status wait_in_callback(struct stream *self, struct position position)
{
    ferry_status status = FERRY_OK;
    self->callback_waits++;
    if (position.stream == self)
        status = FAIL(FERRY_ERR_DEADLOCK, "a callback cannot wait for its own stream");
    else if (position.stream->callback_waits || stream_has_waits(position.stream))
        status = FAIL(FERRY_ERR_DEADLOCK, "a callback cannot wait for a stream that is itself "
                                          "waiting, perhaps for the callback's own stream");
    else if (self->holds_helper && self == running_stream)
        status = wait_holding_helper(position);
    else
        progress_wait(&position.stream->queue.completed, position.ticket);
    self->callback_waits--;
    return status;
}

ferry_status position_wait(struct position position)
{
    if (position_reached(position))
        return FERRY_OK;
    TRY(exit_check_wait());
    const int64_t start = count_wait(position.stream->device);
    ferry_status status = FERRY_OK;
    struct stream *const self = stream_of_caller();
    if (self)
        status = wait_in_callback(self, position);
    else
        progress_wait_cancellably(&position.stream->queue.completed, position.ticket);
    trace_waited(start, "queued work");
    return status;
}

ferry_status point_wait(struct stream_point point)
{
    if (point_reached(point))
        return FERRY_OK;
    const int before = cancel_hold();
    const ferry_status status = position_wait(position_of(point));
    cancel_restore(before);
    cancel_at_next_entry();
    return status;
}

static bool is_callers_task_stream(const struct stream *stream)
{
    return !stream->is_shared && stream->creator == caller.id && !inside_stream_work();
}

/* A taskwait spins, and would take a core from the kernels. Only the user's constructs need one;
   with a private token, the queue's own count says as much and lets the caller sleep. */
void stream_drain_token(struct stream *stream)
{
    if (is_callers_task_stream(stream) && stream->token_is_public) {
        const int64_t start = count_wait(stream->device);
        task_wait(&stream->token);
        trace_waited(start, "target tasks");
    }
}

ferry_status stream_drain(struct stream *stream)
{
    stream_drain_token(stream);
    return position_wait(stream_end(stream));
}

static ferry_status refuse_in_callback(void)
{
    if (stream_of_caller())
        return FAIL(FERRY_ERR_DEADLOCK,
                    "a callback cannot make this call, which would wait for its own stream");
    return FERRY_OK;
}

static ferry_status drain_any(struct stream *stream, void *unused)
{
    (void)unused;
    return stream_drain(stream);
}

ferry_status streams_wait_all(void)
{
    TRY(refuse_in_callback());
    return each_busy_stream(drain_any, NULL);
}

ferry_status ferry_stream_sync(ferry_stream *stream)
{
    TRY(enter(__func__));
    if (stream == FERRY_NOW)
        return FERRY_OK;
    struct stream *found = NULL;
    TRY(stream_find(stream, &found));
    if (found != running_stream)
        TRY(stream_check(stream, FERRY_HOST));
    /* As in CUDA, syncing the default stream covers the streams that it is ordered against. */
    struct stream_point end;
    if (found == order_of(found->device)->default_stream && found != running_stream)
        TRY(stream_mark(stream, &end));
    TRY(stream_drain(found));

    struct failure failure;
    failure.status = FERRY_OK;
    stream_take_failure(found, &failure);
    return failure_raise(&failure);
}

ferry_status ferry_stream_query(ferry_stream *stream, int *done)
{
    TRY(enter(__func__));
    NEED(done);
    struct stream *found = NULL;
    TRY(stream_use(stream, FERRY_HOST, &found));
    *done = !found || position_reached(stream_end(found));
    struct failure failure;
    failure.status = FERRY_OK;
    if (found && *done)
        stream_peek_failure(found, &failure);
    return failure_raise(&failure);
}

struct device_sync {
    int device;
    struct failure failure;
};

static bool is_synced_with(const struct stream *stream, const struct device_sync *sync)
{
    return (stream->is_shared || is_callers_task_stream(stream)) && stream->device == sync->device;
}

static ferry_status drain_wholly(struct stream *stream, void *sync)
{
    if (!is_synced_with(stream, sync))
        return FERRY_OK;
    if (stream->token_is_public)
        TRY(stream_check_level(stream));
    return stream_drain(stream);
}

static ferry_status collect_failure(struct stream *stream, void *context)
{
    struct device_sync *const sync = context;
    if (is_synced_with(stream, sync))
        stream_take_failure(stream, &sync->failure);
    return FERRY_OK;
}

ferry_status ferry_device_sync(int device)
{
    TRY(enter(__func__));
    TRY(device_check("device", device));
    const struct stream *const own = stream_of_caller();
    if (own && own->device == device)
        return refuse_in_callback();
    struct device_sync sync;
    sync.device = device;
    sync.failure.status = FERRY_OK;
    TRY(each_busy_stream(drain_wholly, &sync));
    TRY(each_busy_stream(collect_failure, &sync));
    return failure_raise(&sync.failure);
}
