#include "core/clock.h"
#include "core/entry.h"
#include "stream/internal.h"

#include <ferry/event.h>

#include <stdlib.h>

/* One record. The event and each queued operation hold a reference, so that a later record, or
   destroying the event, disturbs nobody who has bound to this one. */
struct mark {
    atomic_int references;
    struct position position;
    int64_t time; /* the rest is valid once the position is reached */
    struct failure failure;
    uint64_t failures_returned; /* by its stream, before that one */
};

/* The lock is not in the event, so that a call can look its handle up while it holds it. */
struct event {
    struct mark *latest;
};

enum { LOCKS = 64 };

static struct {
    _Alignas(64) pthread_mutex_t mutex;
} locks[LOCKS] = {[0 ... LOCKS - 1] = {PTHREAD_MUTEX_INITIALIZER}};

static pthread_mutex_t *lock_of(const ferry_event *event)
{
    return &locks[(uintptr_t)event % LOCKS].mutex;
}

static ferry_status refuse(const char *name, const ferry_event *event)
{
    if (!event)
        return FAIL(FERRY_ERR_ARGUMENT, "%s is null", name);
    return FAIL(FERRY_ERR_ARGUMENT, "%s %p was destroyed, or is no event", name,
                (const void *)event);
}

static void release(struct mark *mark)
{
    if (mark && --mark->references == 0)
        free(mark);
}

/* Gives a reference to the latest record, or null if there is none. */
static ferry_status bind(const char *name, const ferry_event *event, struct mark **mark)
{
    pthread_mutex_lock(lock_of(event));
    const struct event *const found = handle_object(HANDLE_EVENT, event);
    *mark = found ? found->latest : NULL;
    if (*mark)
        (*mark)->references++;
    pthread_mutex_unlock(lock_of(event));
    return found ? FERRY_OK : refuse(name, event);
}

ferry_status ferry_event_create(unsigned flags, ferry_event **out)
{
    TRY(enter(__func__));
    NEED(out);
    *out = NULL;
    if (flags)
        return FAIL(FERRY_ERR_ARGUMENT, "flags is %#x, but events have no flags", flags);
    struct event *const event = calloc(1, sizeof *event);
    if (!event)
        return FAIL(FERRY_ERR_MEMORY, "no host memory for an event");
    void *handle = NULL;
    const ferry_status status = handle_open(HANDLE_EVENT, event, &handle);
    if (status != FERRY_OK)
        free(event);
    *out = handle;
    return status;
}

ferry_status ferry_event_destroy(ferry_event *event)
{
    TRY(enter(__func__));
    if (!event)
        return FERRY_OK;
    pthread_mutex_lock(lock_of(event));
    struct event *const found = handle_close(HANDLE_EVENT, event);
    pthread_mutex_unlock(lock_of(event));
    if (!found)
        return refuse("event", event);
    release(found->latest);
    free(found);
    return FERRY_OK;
}

static ferry_status run_record(const void *op)
{
    struct mark *const mark = *(struct mark *const *)op;
    mark->time = clock_nanoseconds();
    mark->failures_returned = stream_peek_failure(running_stream, &mark->failure);
    release(mark);
    return FERRY_OK;
}

/* Queues `run`, which releases the reference that is taken for it here. */
static ferry_status enqueue_with(struct mark *mark, struct stream *stream, work_function *run,
                                 struct position awaited, struct position *end)
{
    const struct operation operation = {run, (const void *)&mark, sizeof(struct mark *),
                                        caller.call, 0};
    mark->references++;
    const ferry_status status = stream_enqueue(stream, awaited, &operation, end);
    if (status != FERRY_OK)
        mark->references--;
    return status;
}

ferry_status ferry_event_record(ferry_event *event, ferry_stream *stream)
{
    TRY(enter(__func__));
    if (!handle_object(HANDLE_EVENT, event))
        return refuse("event", event);
    struct stream *on = NULL;
    TRY(stream_use(stream, FERRY_HOST, &on));
    struct mark *mark = malloc(sizeof *mark);
    if (!mark)
        return FAIL(FERRY_ERR_MEMORY, "no host memory to record an event");
    *mark = (struct mark){.references = 1, .time = clock_nanoseconds()};
    const ferry_status status =
        on ? enqueue_with(mark, on, run_record, (struct position){0}, &mark->position) : FERRY_OK;
    pthread_mutex_lock(lock_of(event));
    struct event *const found = handle_object(HANDLE_EVENT, event);
    if (found && status == FERRY_OK) {
        struct mark *const replaced = found->latest;
        found->latest = mark;
        mark = replaced;
    }
    pthread_mutex_unlock(lock_of(event));
    release(mark);
    return status; // NOLINT(clang-analyzer-unix.Malloc): it cannot follow the count
}

/* Of a mark that has been reached. Once a sync has returned the failure it is spent, or else
   streams that wait for each other in turn would pass it round for ever. */
static bool still_fails(const struct mark *mark)
{
    return mark->failure.status != FERRY_OK &&
           mark->failures_returned == mark->position.stream->failures_returned;
}

ferry_status ferry_event_query(ferry_event *event, int *done)
{
    TRY(enter(__func__));
    NEED(event);
    NEED(done);
    struct mark *mark = NULL;
    TRY(bind("event", event, &mark));
    *done = !mark || position_reached(mark->position);
    const ferry_status status =
        mark && *done && still_fails(mark) ? failure_raise(&mark->failure) : FERRY_OK;
    release(mark);
    return status;
}

static ferry_status run_inherit_failure(const void *op)
{
    struct mark *const mark = *(struct mark *const *)op;
    const ferry_status status = failure_raise(&mark->failure);
    release(mark);
    return status;
}

static void release_on_cancel(void *mark)
{
    release(mark);
}

static ferry_status wait_on_host(struct mark *mark)
{
    volatile ferry_status status = FERRY_OK;
    pthread_cleanup_push(release_on_cancel, mark);
    status = position_wait(mark->position);
    pthread_cleanup_pop(false);
    return status == FERRY_OK ? failure_raise(&mark->failure) : status;
}

static ferry_status wait_for(struct mark *mark, struct stream *stream)
{
    if (position_reached(mark->position) && !still_fails(mark))
        return FERRY_OK;
    return stream ? enqueue_with(mark, stream, run_inherit_failure, mark->position, NULL)
                  : wait_on_host(mark);
}

static ferry_status wait_for_latest(ferry_event *event, ferry_stream *stream)
{
    NEED(event);
    struct stream *waiter = NULL;
    TRY(stream_use(stream, FERRY_HOST, &waiter));
    struct mark *mark = NULL;
    TRY(bind("event", event, &mark));
    const ferry_status status = mark ? wait_for(mark, waiter) : FERRY_OK;
    release(mark);
    return status;
}

ferry_status ferry_event_sync(ferry_event *event)
{
    TRY(enter(__func__));
    return wait_for_latest(event, FERRY_NOW);
}

ferry_status ferry_stream_wait(ferry_stream *stream, ferry_event *event)
{
    TRY(enter(__func__));
    return wait_for_latest(event, stream);
}

static ferry_status time_of(const char *name, ferry_event *event, int64_t *time)
{
    struct mark *mark = NULL;
    TRY(bind(name, event, &mark));
    if (!mark)
        return FAIL(FERRY_ERR_ARGUMENT, "%s was never recorded", name);
    const bool complete = position_reached(mark->position);
    if (complete)
        *time = mark->time;
    release(mark);
    return complete ? FERRY_OK : FAIL(FERRY_ERR_BUSY, "%s is not complete yet", name);
}

ferry_status ferry_event_elapsed(ferry_event *start, ferry_event *stop, double *seconds)
{
    TRY(enter(__func__));
    NEED(start);
    NEED(stop);
    NEED(seconds);
    int64_t from = 0;
    int64_t to = 0;
    TRY(time_of("start", start, &from));
    TRY(time_of("stop", stop, &to));
    *seconds = (double)(to - from) * 1e-9;
    return FERRY_OK;
}
