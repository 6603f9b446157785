/* Putting work on streams, in order with the default stream. */
#include "core/cancel.h"
#include "core/counters.h"
#include "core/entry.h"
#include "core/settings.h"
#include "core/trace.h"
#include "runtime/device.h"
#include "runtime/threads.h"
#include "runtime/worker.h"
#include "stream/internal.h"

QUICK_THREAD_LOCAL volatile bool is_submitting;

/* The user's constructs are ordered only against those of the same task. */
ferry_status stream_check_level(const struct stream *stream)
{
    if (parallel_level() > stream->level)
        return FAIL(FERRY_ERR_THREAD,
                    "stream is a task stream from outside this parallel region, where its token "
                    "orders nothing; create it inside, or with FERRY_STREAM_SHARED");
    return FERRY_OK;
}

static ferry_status check_creator(const struct stream *stream)
{
    if (stream->creator != caller.id || inside_stream_work())
        return FAIL(FERRY_ERR_THREAD,
                    "stream is a task stream, which only the thread that created it may use, and "
                    "not from a callback; create it with FERRY_STREAM_SHARED");
    return stream->token_is_public ? stream_check_level(stream) : FERRY_OK;
}

ferry_status stream_use(const ferry_stream *handle, int device, struct stream **stream)
{
    *stream = NULL;
    if (handle == FERRY_NOW)
        return FERRY_OK;
    TRY(stream_find(handle, stream));
    if (!(*stream)->is_shared)
        TRY(check_creator(*stream));
    /* A sync of the work's own device would not wait for it. */
    if (device != FERRY_HOST && device != (*stream)->device)
        return FAIL(FERRY_ERR_DEVICE, "stream is on device %d, but the work is on device %d",
                    (*stream)->device, device);
    return FERRY_OK;
}

ferry_status stream_check(const ferry_stream *stream, int device)
{
    struct stream *found = NULL;
    return stream_use(stream, device, &found);
}

int stream_device(const ferry_stream *stream)
{
    const struct stream *const found = stream_of(stream);
    return found ? found->device : FERRY_HOST;
}

ferry_status run_wait(const void *op)
{
    const struct position *const position = op;
    progress_wait(&position->stream->queue.completed, position->ticket);
    return FERRY_OK;
}

/* One call's pushes on a stream, with its submit lock held. */
struct submission {
    struct stream *stream;
    bool on_worker;
    struct worker *new_worker; /* to start once the lock is free */
};

static ferry_status promise_to_worker(struct submission *submission, uint64_t ticket)
{
    struct stream *const stream = submission->stream;
    if (atomic_exchange(&stream->worker_due, ticket))
        return FERRY_OK;
    const ferry_status status = worker_reserve(&submission->new_worker);
    if (status != FERRY_OK)
        stream->worker_due = 0;
    stream->worker_after = ticket - 1;
    return status;
}

static ferry_status push(struct submission *submission, const struct operation *operation)
{
    struct stream *const stream = submission->stream;
    const uint64_t ticket = stream->queue.back.ticket + 1;
    TRY(queue_write(&stream->queue, operation));
    if (submission->on_worker) {
        const ferry_status status = promise_to_worker(submission, ticket);
        if (status != FERRY_OK) {
            queue_withdraw(&stream->queue);
            return status;
        }
    } else {
        stream->last_task = ticket;
    }
    if (operation->run == run_wait)
        stream->last_wait = ticket;
    stream_note_busy(stream);
    queue_publish(&stream->queue);
    return FERRY_OK;
}

/* A wait is always for work that was submitted before it, so waits form no cycle. */
static ferry_status push_wait(struct submission *submission, struct position position)
{
    if (position_reached(position))
        return FERRY_OK;
    return push(submission, &(struct operation){run_wait, &position, sizeof position, "wait", 0});
}

static ferry_status follow_ordered_streams(struct submission *submission, struct link *unfollowed)
{
    while (unfollowed->next != unfollowed) {
        struct stream *const other = RECORD_OF(unfollowed->next, struct stream, in_unfollowed);
        TRY(push_wait(submission, stream_end(other)));
        link_remove(&other->in_unfollowed);
    }
    return FERRY_OK;
}

static ferry_status push_implicit_waits(struct submission *submission)
{
    struct stream *const stream = submission->stream;
    struct device_order *const order = order_of(stream->device);
    struct stream *const default_stream = order->default_stream;
    if (stream == default_stream)
        return follow_ordered_streams(submission, &order->unfollowed);
    if (!stream->in_unfollowed.next)
        link_after(&order->unfollowed, &stream->in_unfollowed);
    const struct position end = default_stream ? stream_end(default_stream) : (struct position){0};
    if (end.ticket > stream->follows_default) {
        TRY(push_wait(submission, end));
        stream->follows_default = end.ticket;
    }
    return FERRY_OK;
}

static ferry_status push_all(struct submission *submission, struct position awaited,
                             const struct operation *operation)
{
    if (!submission->stream->handle)
        return FAIL(FERRY_ERR_ARGUMENT, "stream was destroyed during this call");
    if (stream_is_ordered(submission->stream))
        TRY(push_implicit_waits(submission));
    TRY(push_wait(submission, awaited));
    return operation ? push(submission, operation) : FERRY_OK;
}

/* Exit takes each lock once after it has begun. So it sees this work, or is seen here. */
static ferry_status lock_for_submission(pthread_mutex_t *lock)
{
    pthread_mutex_lock(lock);
    if (exit_phase == NOT_EXITING)
        return FERRY_OK;
    pthread_mutex_unlock(lock);
    TRY(exit_admit());
    pthread_mutex_lock(lock);
    return FERRY_OK;
}

static void start_tasks(struct stream *stream, uint64_t count, const struct update *update)
{
    if (update) {
        const int before = cancel_hold();
        update_start(stream, update);
        cancel_restore(before);
    }
    for (uint64_t i = 0; i < count; i++)
        task_start(stream);
}

static void wait_for_room(struct stream *stream, uint64_t ticket, work_function *queued)
{
    struct queue *const queue = &stream->queue;
    const int64_t start = count_wait(stream->device);
    /* Other calls have more to do once their work is queued. */
    if (queued == run_callback)
        progress_wait_cancellably(&queue->completed, ticket);
    else
        progress_wait(&queue->completed, ticket);
    trace_waited(start, "room in the queue");
}

ferry_status stream_enqueue(struct stream *stream, struct position awaited,
                            const struct operation *operation, struct position *end)
{
    struct queue *const queue = &stream->queue;
    struct submission submission = {.stream = stream, .on_worker = true};
    work_function *const run = operation ? operation->run : NULL;
    if (awaited.stream == stream || position_reached(awaited))
        awaited.stream = NULL;
    if (!stream->is_shared) {
        update_note_parent(stream);
        TRY(tasks_choose(stream, &awaited, run == run_callback, &submission.on_worker));
    }

    pthread_mutex_t *const lock = stream->submit_lock;
    is_submitting = true;
    const ferry_status admitted = lock_for_submission(lock);
    is_submitting = admitted == FERRY_OK;
    TRY(admitted);
    const uint64_t before = queue->back.ticket;
    const ferry_status status = push_all(&submission, awaited, operation);
    const uint64_t ticket = queue->back.ticket;
    const uint64_t room_at = queue_room_at(queue);
    pthread_mutex_unlock(lock);

    if (submission.new_worker)
        worker_start(submission.new_worker, stream->is_shared ? serve_shared : serve_tasks, stream);
    if (!submission.on_worker)
        start_tasks(stream, ticket - before,
                    status == FERRY_OK && run == finish_update ? operation->op : NULL);
    is_submitting = false;
    if (end)
        *end = (struct position){stream, ticket};
    /* A callback could be what the queue is waiting for. */
    if (room_at && !stream_of_caller())
        wait_for_room(stream, room_at, run);
    return status;
}

ferry_status stream_submit(ferry_stream *stream, int device, work_function *run, const void *op,
                           size_t size, int64_t bytes)
{
    if (stream == FERRY_NOW)
        return settings.trace_path || kernels_open_teams() || device_is_gpu(device)
                   ? run_now(run, op, bytes)
                   : run(op);
    struct stream *found = NULL;
    TRY(stream_use(stream, device, &found));
    if (settings.trace_path)
        trace_note_issued(bytes);
    const struct operation operation = {run, op, size, caller.call, bytes};
    return stream_enqueue(found, (struct position){0}, &operation, NULL);
}

static ferry_status run_nothing(const void *op)
{
    (void)op;
    return FERRY_OK;
}

static ferry_status mark(struct stream *stream, struct position *end)
{
    const struct position none = {0};
    if (stream->token_is_public)
        return stream_enqueue(stream, none,
                              &(struct operation){.run = run_nothing, .call = caller.call}, end);
    struct stream *const default_stream =
        stream_is_ordered(stream) ? order_of(stream->device)->default_stream : NULL;
    if (default_stream &&
        (stream == default_stream || stream_end(default_stream).ticket > stream->follows_default))
        return stream_enqueue(stream, none, NULL, end);
    return FERRY_OK;
}

ferry_status stream_mark(ferry_stream *stream, struct stream_point *point)
{
    *point = (struct stream_point){0};
    struct stream *found = NULL;
    TRY(stream_use(stream, FERRY_HOST, &found));
    if (!found)
        return FERRY_OK;
    struct position end = stream_end(found);
    const ferry_status status = mark(found, &end);
    *point = (struct stream_point){stream, end.ticket};
    return status;
}

ferry_status stream_follow(ferry_stream *stream, struct stream_point point)
{
    struct stream *found = NULL;
    TRY(stream_use(stream, FERRY_HOST, &found));
    if (!found)
        return point_wait(point);
    if (point.stream == stream || point_reached(point))
        return FERRY_OK;
    return stream_enqueue(found, position_of(point), NULL, NULL);
}
