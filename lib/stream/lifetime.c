/* Creating, reusing and destroying streams, and what happens to them when threads end. */
#include "core/cancel.h"
#include "core/entry.h"
#include "core/trace.h"
#include "runtime/device.h"
#include "runtime/task.h"
#include "runtime/threads.h"
#include "stream/internal.h"

#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t creation_lock = PTHREAD_MUTEX_INITIALIZER;
static struct link live = EMPTY_LIST(live);
static struct link spare[2] = {EMPTY_LIST(spare[0]), EMPTY_LIST(spare[1])}; /* by is_shared */
static struct device_order orders[MAX_DEVICES + 1];
static _Thread_local size_t own_task_streams;

struct device_order *order_of(int device)
{
    return &orders[device + 1];
}

ferry_status stream_find(const ferry_stream *handle, struct stream **stream)
{
    if (!handle)
        return FAIL(FERRY_ERR_ARGUMENT, "stream is null");
    *stream = stream_of(handle);
    if (!*stream)
        return FAIL(FERRY_ERR_ARGUMENT,
                    "stream %p was destroyed, or its device was reset, or it is no stream",
                    (const void *)handle);
    return FERRY_OK;
}

void each_live_stream(void (*visit)(struct stream *, void *), void *context)
{
    pthread_mutex_lock(&creation_lock);
    for (struct link *link = live.next, *next = NULL; link != &live; link = next) {
        next = link->next;
        visit(RECORD_OF(link, struct stream, in_roster), context);
    }
    pthread_mutex_unlock(&creation_lock);
}

/* Its own tasks end with it, and some runtimes would strand those of other threads too. */
static ferry_status finish_tasks(struct stream *stream, void *unused)
{
    (void)unused;
    const bool at_risk =
        stream->creator == caller.id || (tasks_need_all_threads() && !stream_avoids_tasks(stream));
    return !stream->is_shared && at_risk ? stream_drain(stream) : FERRY_OK;
}

static void disown(struct stream *stream, void *unused)
{
    (void)unused;
    if (stream->creator == caller.id)
        stream->creator_ended = true;
}

static void finish_tasks_before_thread_ends(void)
{
    if (inside_stream_work() || is_submitting)
        return;
    (void)each_busy_stream(finish_tasks, NULL);
    if (own_task_streams)
        each_live_stream(disown, NULL);
}

static ferry_status prepare_first_stream(void)
{
    static bool prepared;
    if (prepared)
        return FERRY_OK;
    TRY(exit_prepare());
    for (struct device_order *order = orders; order <= &orders[MAX_DEVICES]; order++) {
        pthread_mutex_init(&order->lock, NULL);
        order->unfollowed = (struct link)EMPTY_LIST(order->unfollowed);
    }
    on_caller_end(finish_tasks_before_thread_ends);
    prepared = true;
    return FERRY_OK;
}

static ferry_status add_spare(bool is_shared)
{
    TRY(prepare_first_stream());
    struct stream *const stream = aligned_alloc(_Alignof(struct stream), sizeof *stream);
    if (!stream)
        return FAIL(FERRY_ERR_MEMORY, "no host memory for a stream");
    *stream = (struct stream){
        .queue = QUEUE_INITIALIZER,
        .is_shared = is_shared,
        .own_submit_lock = PTHREAD_MUTEX_INITIALIZER,
        .task_lock = PTHREAD_MUTEX_INITIALIZER,
        .failure_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    link_after(&spare[is_shared], &stream->in_roster);
    return FERRY_OK;
}

static uint64_t new_track(const char *kind, int device)
{
    if (!settings.trace_path)
        return 0;
    char name[64];
    if (device == FERRY_HOST)
        (void)snprintf(name, sizeof name, "%s stream on the host", kind);
    else
        (void)snprintf(name, sizeof name, "%s stream on device %d", kind, device);
    return trace_new_track(name);
}

/* With creation_lock held. `kind` names its track. */
static ferry_status open_stream(int device, unsigned flags, const char *kind, ferry_stream **out)
{
    const bool is_shared = flags & FERRY_STREAM_SHARED;
    if (!is_shared)
        tasks_prepare(device);
    if (spare[is_shared].next == &spare[is_shared])
        TRY(add_spare(is_shared));
    struct stream *const stream = RECORD_OF(spare[is_shared].next, struct stream, in_roster);
    void *handle = NULL;
    TRY(handle_open(HANDLE_STREAM, stream, &handle));
    link_remove(&stream->in_roster);
    link_after(&live, &stream->in_roster);

    stream->device = device;
    stream->track = new_track(kind, device);
    stream->submit_lock =
        flags == FERRY_STREAM_SHARED ? &order_of(device)->lock : &stream->own_submit_lock;
    stream->follows_default = 0;
    if (!is_shared) {
        stream->creator = caller.id;
        stream->creator_ended = false;
        stream->level = parallel_level();
        own_task_streams++;
    }
    stream->flags = flags;
    stream->handle = *out = handle;
    return FERRY_OK;
}

static int lock_creation(void)
{
    pthread_mutex_lock(&creation_lock);
    return cancel_hold();
}

static void unlock_creation(int cancel_state)
{
    pthread_mutex_unlock(&creation_lock);
    cancel_restore(cancel_state);
}

ferry_status ferry_stream_create(int device, unsigned flags, ferry_stream **out)
{
    TRY(enter(__func__));
    NEED(out);
    *out = NULL;
    TRY(device_check("device", device));
    const unsigned kind = flags & ~FERRY_STREAM_INDEPENDENT;
    if (kind != FERRY_STREAM_TASKS && kind != FERRY_STREAM_SHARED)
        return FAIL(FERRY_ERR_ARGUMENT,
                    "flags is %#x; it takes one of FERRY_STREAM_TASKS and FERRY_STREAM_SHARED, and "
                    "may add FERRY_STREAM_INDEPENDENT",
                    flags);
    if (kind == FERRY_STREAM_TASKS && inside_stream_work())
        return FAIL(FERRY_ERR_THREAD, "a callback cannot have a task stream; create one with "
                                      "FERRY_STREAM_SHARED");
    const int cancel_state = lock_creation();
    const ferry_status status =
        open_stream(device, flags, kind == FERRY_STREAM_TASKS ? "task" : "shared", out);
    unlock_creation(cancel_state);
    return status;
}

ferry_status ferry_stream_default(int device, ferry_stream **out)
{
    TRY(enter(__func__));
    NEED(out);
    *out = NULL;
    TRY(device_check("device", device));
    struct device_order *const order = order_of(device);
    ferry_status status = FERRY_OK;
    if (!order->default_stream) {
        const int cancel_state = lock_creation();
        if (!order->default_stream) {
            status = open_stream(device, FERRY_STREAM_SHARED, "default", out);
            order->default_stream = stream_of(*out);
        }
        unlock_creation(cancel_state);
    }
    if (status == FERRY_OK)
        *out = order->default_stream->handle;
    return status;
}

static void close_stream(struct stream *stream)
{
    handle_close(HANDLE_STREAM, stream->handle);
    stream->handle = NULL;
    own_task_streams -= stream->creator == caller.id;
    stream->creator = 0;
    stream->token_is_public = false;
    if (stream->in_unfollowed.next)
        link_remove(&stream->in_unfollowed);
    link_remove(&stream->in_roster);
    link_after(&spare[stream->is_shared], &stream->in_roster);
}

/* With creation_lock held. False, with nothing done, if the stream has work. */
static bool retire(struct stream *stream, struct failure *failure)
{
    pthread_mutex_t *const lock = stream->submit_lock;
    pthread_mutex_lock(lock);
    const bool idle = position_reached(stream_end(stream));
    if (idle) {
        stream_take_failure(stream, failure);
        queue_shrink(&stream->queue);
        if (stream != order_of(stream->device)->default_stream)
            close_stream(stream);
    }
    pthread_mutex_unlock(lock);
    return idle;
}

ferry_status ferry_stream_destroy(ferry_stream *stream)
{
    TRY(enter(__func__));
    if (stream == FERRY_NOW)
        return FERRY_OK;
    struct failure failure = {0};
    /* Its callbacks may queue more on it, and another thread may destroy it first. */
    for (bool retired = false; !retired;) {
        struct stream *found = NULL;
        TRY(stream_find(stream, &found));
        if (found == order_of(found->device)->default_stream)
            return FAIL(FERRY_ERR_ARGUMENT, "stream is a default stream, which is never destroyed");
        if (!found->creator_ended && found != running_stream)
            TRY(stream_check(stream, FERRY_HOST));
        TRY(stream_drain(found));
        pthread_mutex_lock(&creation_lock);
        retired = found->handle == stream && retire(found, &failure);
        pthread_mutex_unlock(&creation_lock);
    }
    return failure_raise(&failure);
}

struct release {
    int device;
    bool done;
    struct failure *failure;
};

static ferry_status note_work(struct stream *stream, void *context)
{
    struct release *const release = context;
    release->done &= stream->device != release->device || position_reached(stream_end(stream));
    return FERRY_OK;
}

static void retire_from_device(struct stream *stream, void *context)
{
    struct release *const release = context;
    if (stream->device == release->device)
        release->done &= retire(stream, release->failure);
}

ferry_status streams_release_device(int device, struct failure *failure)
{
    struct release release = {device, false, failure};
    while (!release.done) {
        TRY(streams_wait_all());
        release.done = true;
        TRY(each_busy_stream(note_work, &release));
        if (release.done)
            each_live_stream(retire_from_device, &release);
    }
    return FERRY_OK;
}
