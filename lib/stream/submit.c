/* Putting work on streams, in order with the default stream. */
#include "core/entry.h"
#include "core/settings.h"
#include "core/trace.h"
#include "runtime/device.h"
#include "runtime/task.h"
#include "runtime/threads.h"
#include "stream/internal.h"

/* The user's constructs are ordered only against those of the same task. */
ferry_status stream_check_level(const ferry_stream *stream)
{
    if (parallel_level() > stream->level)
        return FAIL(FERRY_ERR_THREAD,
                    "stream is a task stream from outside this parallel region, where its token "
                    "orders nothing; create it inside, or with FERRY_STREAM_SHARED");
    return FERRY_OK;
}

static ferry_status check_creator(const ferry_stream *stream)
{
    if (stream->creator != caller.id || inside_stream_work())
        return FAIL(FERRY_ERR_THREAD,
                    "stream is a task stream, which only the thread that created it may use, and "
                    "not from a callback; create it with FERRY_STREAM_SHARED");
    return stream->token_is_public ? stream_check_level(stream) : FERRY_OK;
}

ferry_status stream_check(const ferry_stream *stream, int device)
{
    if (stream == FERRY_NOW)
        return FERRY_OK;
    TRY(stream_check_alive(stream));
    if (stream->flags & FERRY_STREAM_TASKS)
        TRY(check_creator(stream));
    /* A sync of the work's own device would not wait for it. */
    if (device != FERRY_HOST && device != stream->device)
        return FAIL(FERRY_ERR_DEVICE, "stream is on device %d, but the work is on device %d",
                    stream->device, device);
    return FERRY_OK;
}

int stream_device(const ferry_stream *stream)
{
    return stream->device;
}

static ferry_status run_wait(const void *op)
{
    const struct stream_point *const point = op;
    progress_wait(&point->stream->queue.completed, point->ticket);
    return FERRY_OK;
}

/* A wait is always for work that was submitted before it, so waits form no cycle. */
static ferry_status push_wait(ferry_stream *stream, struct stream_point point)
{
    if (point.stream == stream || point_reached(point))
        return FERRY_OK;
    const uint64_t earlier = atomic_exchange(&stream->last_wait, stream->queue.back.ticket + 1);
    const struct record record = {.run = run_wait, .call = "wait", .size = sizeof point};
    const ferry_status status = queue_push(&stream->queue, &record, &point);
    if (status != FERRY_OK)
        stream->last_wait = earlier;
    return status;
}

/* `followed` remembers how far `stream` has waited for `other`. */
static ferry_status catch_up(ferry_stream *stream, ferry_stream *other, _Atomic uint64_t *followed)
{
    const struct stream_point end = stream_end(other);
    if (end.ticket <= *followed)
        return FERRY_OK;
    TRY(push_wait(stream, end));
    *followed = end.ticket;
    return FERRY_OK;
}

static ferry_status push_implicit_waits(ferry_stream *stream)
{
    ferry_stream *const default_stream =
        stream_is_ordered(stream) ? existing_default_stream(stream->device) : NULL;
    if (stream != default_stream)
        return default_stream ? catch_up(stream, default_stream, &stream->follows_default)
                              : FERRY_OK;
    for (ferry_stream *other = first_stream(); other; other = other->next)
        if (other != stream && stream_is_ordered(other) && other->device == stream->device)
            TRY(catch_up(stream, other, &other->default_follows));
    return FERRY_OK;
}

/* A waiting task holds one of the runtime's few threads, and the awaited work may need one. */
static bool can_spare_thread(const ferry_stream *stream)
{
    int held = 1;
    for (const ferry_stream *other = first_stream(); other; other = other->next)
        held += other != stream && !other->has_worker && stream_has_waits(other);
    return tasks_are_deferred() && held < tasks_at_once();
}

static ferry_status push_task_wait(ferry_stream *stream, struct stream_point point)
{
    static pthread_mutex_t census = PTHREAD_MUTEX_INITIALIZER;
    if (point.stream == stream)
        return FERRY_OK;
    pthread_mutex_lock(&census);
    const bool in_background = can_spare_thread(stream);
    const ferry_status status = in_background ? push_wait(stream, point) : FERRY_OK;
    pthread_mutex_unlock(&census);
    return in_background ? status : point_wait(point);
}

static ferry_status push(ferry_stream *stream, const struct stream_point *awaited,
                         const struct record *record, const void *op)
{
    TRY(push_implicit_waits(stream));
    if (awaited)
        TRY(stream->has_worker ? push_wait(stream, *awaited) : push_task_wait(stream, *awaited));
    return record ? queue_push(&stream->queue, record, op) : FERRY_OK;
}

ferry_status stream_enqueue(ferry_stream *stream, const struct stream_point *awaited,
                            const struct record *record, const void *op, struct stream_point *point)
{
    struct queue *const queue = &stream->queue;
    /* A task stream has one producer, so it needs no lock. */
    if (stream->has_worker)
        pthread_mutex_lock(stream->submit_lock);
    else
        update_note_parent(stream);
    const uint64_t before = queue->back.ticket;
    const ferry_status status = push(stream, awaited, record, op);
    const uint64_t ticket = queue->back.ticket;
    const uint64_t room_at = queue_room_at(queue);
    if (stream->has_worker)
        pthread_mutex_unlock(stream->submit_lock);
    else if (status == FERRY_OK && record && record->run == finish_update)
        update_start(stream, op);
    for (uint64_t pushed = before; !stream->has_worker && pushed < ticket; pushed++)
        task_start(stream);

    /* A callback could be what the queue is waiting for. */
    if (room_at && !inside_stream_work()) {
        const int64_t start = trace_start();
        progress_wait(&queue->completed, room_at);
        trace_waited(start, "room in the queue");
    }
    if (point)
        *point = (struct stream_point){stream, ticket};
    return status;
}

ferry_status stream_submit(ferry_stream *stream, int device, work_function *run, const void *op,
                           size_t size, int64_t bytes)
{
    if (stream == FERRY_NOW)
        return settings.trace_path || kernels_open_teams() ? run_now(run, op, bytes) : run(op);
    TRY(stream_check(stream, device));
    const struct record record = {run, caller.call, bytes, size};
    return stream_enqueue(stream, NULL, &record, op, NULL);
}

static ferry_status run_nothing(const void *op)
{
    (void)op;
    return FERRY_OK;
}

ferry_status stream_mark(ferry_stream *stream, struct stream_point *point)
{
    *point = (struct stream_point){0};
    if (stream == FERRY_NOW)
        return FERRY_OK;
    TRY(stream_check(stream, FERRY_HOST));
    if (stream->token_is_public) {
        const struct record record = {.run = run_nothing, .call = caller.call};
        return stream_enqueue(stream, NULL, &record, NULL, point);
    }
    ferry_stream *const default_stream =
        stream_is_ordered(stream) ? existing_default_stream(stream->device) : NULL;
    if (default_stream &&
        (stream == default_stream || stream_end(default_stream).ticket > stream->follows_default))
        return stream_enqueue(stream, NULL, NULL, NULL, point);
    *point = stream_end(stream);
    return FERRY_OK;
}

ferry_status stream_follow(ferry_stream *stream, struct stream_point point)
{
    if (stream == FERRY_NOW)
        return point_wait(point);
    TRY(stream_check(stream, FERRY_HOST));
    if (point.stream == stream || point_reached(point))
        return FERRY_OK;
    return stream_enqueue(stream, &point, NULL, NULL, NULL);
}
