#include "core/clock.h"
#include "core/entry.h"
#include "stream/internal.h"

#include <ferry/event.h>

#include <stdlib.h>

/* One record. The event and each queued operation hold a reference, so that a later record, or
   destroying the event, disturbs nobody who has bound to this one. */
struct mark {
    atomic_int references;
    struct stream_point point;
    int64_t time; /* the rest is valid once the point is reached */
    struct failure failure;
    uint64_t failures_returned; /* by its stream, before that one */
};

struct ferry_event {
    pthread_mutex_t lock;
    struct mark *latest;
};

static void release(struct mark *mark)
{
    if (mark && --mark->references == 0)
        free(mark);
}

static struct mark *bind(ferry_event *event)
{
    pthread_mutex_lock(&event->lock);
    struct mark *const mark = event->latest;
    if (mark)
        mark->references++;
    pthread_mutex_unlock(&event->lock);
    return mark;
}

ferry_status ferry_event_create(unsigned flags, ferry_event **out)
{
    TRY(enter(__func__));
    NEED(out);
    *out = NULL;
    if (flags)
        return FAIL(FERRY_ERR_ARGUMENT, "flags is %#x, but events have no flags", flags);
    *out = malloc(sizeof **out);
    if (!*out)
        return FAIL(FERRY_ERR_MEMORY, "no host memory for an event");
    **out = (ferry_event){.lock = PTHREAD_MUTEX_INITIALIZER};
    return FERRY_OK;
}

ferry_status ferry_event_destroy(ferry_event *event)
{
    TRY(enter(__func__));
    if (event) {
        release(event->latest);
        pthread_mutex_destroy(&event->lock);
        free(event);
    }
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
static ferry_status enqueue_with(struct mark *mark, ferry_stream *stream, work_function *run,
                                 const struct stream_point *awaited, struct stream_point *point)
{
    const struct record record = {.run = run, .call = caller.call, .size = sizeof(struct mark *)};
    mark->references++;
    const ferry_status status =
        stream_enqueue(stream, awaited, &record, (const void *)&mark, point);
    if (status != FERRY_OK)
        mark->references--;
    return status;
}

ferry_status ferry_event_record(ferry_event *event, ferry_stream *stream)
{
    TRY(enter(__func__));
    NEED(event);
    TRY(stream_check(stream, FERRY_HOST));
    struct mark *mark = malloc(sizeof *mark);
    if (!mark)
        return FAIL(FERRY_ERR_MEMORY, "no host memory to record an event");
    *mark = (struct mark){.references = 1, .time = clock_nanoseconds()};
    const ferry_status status =
        stream == FERRY_NOW ? FERRY_OK : enqueue_with(mark, stream, run_record, NULL, &mark->point);
    if (status == FERRY_OK) {
        pthread_mutex_lock(&event->lock);
        struct mark *const replaced = event->latest;
        event->latest = mark;
        mark = replaced;
        pthread_mutex_unlock(&event->lock);
    }
    release(mark);
    return status;
}

/* Of a mark that has been reached. Once a sync has returned the failure it is spent, or else
   streams that wait for each other in turn would pass it round for ever. */
static bool still_fails(const struct mark *mark)
{
    return mark->failure.status != FERRY_OK &&
           mark->failures_returned == mark->point.stream->failures_returned;
}

ferry_status ferry_event_query(ferry_event *event, int *done)
{
    TRY(enter(__func__));
    NEED(event);
    NEED(done);
    struct mark *const mark = bind(event);
    *done = !mark || point_reached(mark->point);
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

static ferry_status wait_for(struct mark *mark, ferry_stream *stream)
{
    if (point_reached(mark->point) && !still_fails(mark))
        return FERRY_OK;
    if (stream == FERRY_NOW) {
        TRY(point_wait(mark->point));
        return failure_raise(&mark->failure);
    }
    return enqueue_with(mark, stream, run_inherit_failure, &mark->point, NULL);
}

static ferry_status wait_for_latest(ferry_event *event, ferry_stream *stream)
{
    NEED(event);
    TRY(stream_check(stream, FERRY_HOST));
    struct mark *const mark = bind(event);
    const ferry_status status = mark ? wait_for(mark, stream) : FERRY_OK;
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
    struct mark *const mark = bind(event);
    if (!mark)
        return FAIL(FERRY_ERR_ARGUMENT, "%s was never recorded", name);
    const bool complete = point_reached(mark->point);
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
