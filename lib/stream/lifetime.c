/* Creating, reusing and destroying streams, and what happens to them when threads end. */
#include "core/entry.h"
#include "core/trace.h"
#include "runtime/device.h"
#include "runtime/task.h"
#include "runtime/threads.h"
#include "stream/internal.h"

#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t creation_lock = PTHREAD_MUTEX_INITIALIZER;
static ferry_stream *_Atomic all_streams;

/* Indexed by device + 1. One lock for a device's ordered streams gives their work one order. */
static struct {
    _Alignas(64) pthread_mutex_t order;
    _Alignas(64) ferry_stream *_Atomic default_stream;
} devices[MAX_DEVICES + 1];

ferry_stream *first_stream(void)
{
    return all_streams;
}

ferry_stream *existing_default_stream(int device)
{
    return devices[device + 1].default_stream;
}

ferry_status stream_check_alive(const ferry_stream *stream)
{
    if (!stream)
        return FAIL(FERRY_ERR_ARGUMENT, "stream is null");
    if (!stream->flags)
        return FAIL(FERRY_ERR_ARGUMENT, "stream %p was destroyed, or its device was reset",
                    (const void *)stream);
    return FERRY_OK;
}

/* Its own tasks end with it, and some runtimes would strand those of other threads too. */
static void finish_tasks_before_thread_ends(void)
{
    if (inside_stream_work())
        return;
    for (ferry_stream *stream = first_stream(); stream; stream = stream->next) {
        const bool own = !stream->has_worker && stream->creator == caller.id;
        if (own || (!stream->has_worker && tasks_need_all_threads()))
            (void)stream_drain(stream);
        if (own)
            stream->creator_ended = true;
    }
}

enum { ANY_DEVICE = FERRY_HOST - 1 };

static bool is_idle(int device)
{
    for (ferry_stream *stream = first_stream(); stream; stream = stream->next)
        if ((device == ANY_DEVICE || stream->device == device) &&
            !point_reached(stream_end(stream)))
            return false;
    return true;
}

/* The runtime crashes if it is torn down under running work. Callbacks may queue more, but another
   thread that never stops submitting must not hold the exit up for ever. */
static void finish_work_before_exit(void)
{
    enum { MAX_ROUNDS = 64 };
    if (process_was_forked())
        return;
    for (int round = 0; round < MAX_ROUNDS; round++)
        if (streams_wait_all() != FERRY_OK || is_idle(ANY_DEVICE))
            return;
}

/* At first use, not in a constructor: the handler must run before the runtime's own. */
static ferry_status prepare_first_stream(void)
{
    static bool prepared;
    if (prepared)
        return FERRY_OK;
    if (atexit(finish_work_before_exit))
        return FAIL(FERRY_ERR_MEMORY, "no memory to register an exit handler");
    for (int i = 0; i <= MAX_DEVICES; i++)
        pthread_mutex_init(&devices[i].order, NULL);
    on_caller_end(finish_tasks_before_thread_ends);
    prepared = true;
    return FERRY_OK;
}

static ferry_status add_stream(bool has_worker, ferry_stream **out)
{
    TRY(prepare_first_stream());
    ferry_stream *const stream = aligned_alloc(_Alignof(ferry_stream), sizeof *stream);
    if (!stream)
        return FAIL(FERRY_ERR_MEMORY, "no host memory for a stream");
    *stream = (ferry_stream){
        .next = all_streams,
        .has_worker = has_worker,
        .own_submit_lock = PTHREAD_MUTEX_INITIALIZER,
        .task_lock = PTHREAD_MUTEX_INITIALIZER,
        .failure_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    ferry_status status = queue_init(&stream->queue);
    if (status == FERRY_OK && has_worker)
        status = worker_start(stream);
    if (status != FERRY_OK) {
        queue_discard(&stream->queue);
        free(stream);
        return status;
    }
    all_streams = *out = stream;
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
    const bool has_worker = flags & FERRY_STREAM_SHARED;
    if (!has_worker)
        tasks_prepare(device);
    ferry_stream *stream = first_stream();
    while (stream && (stream->flags || stream->has_worker != has_worker))
        stream = stream->next;
    if (!stream)
        TRY(add_stream(has_worker, &stream));

    stream->device = device;
    stream->track = new_track(kind, device);
    stream->submit_lock =
        flags == FERRY_STREAM_SHARED ? &devices[device + 1].order : &stream->own_submit_lock;
    stream->follows_default = 0;
    if (!has_worker) {
        stream->creator = caller.id;
        stream->creator_ended = false;
        stream->level = parallel_level();
        stream->token_is_public = false;
    }
    stream->flags = flags;
    *out = stream;
    return FERRY_OK;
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
    pthread_mutex_lock(&creation_lock);
    const ferry_status status =
        open_stream(device, flags, kind == FERRY_STREAM_TASKS ? "task" : "shared", out);
    pthread_mutex_unlock(&creation_lock);
    return status;
}

ferry_status ferry_stream_default(int device, ferry_stream **out)
{
    TRY(enter(__func__));
    NEED(out);
    *out = NULL;
    TRY(device_check("device", device));
    *out = existing_default_stream(device);
    if (*out)
        return FERRY_OK;
    pthread_mutex_lock(&creation_lock);
    *out = existing_default_stream(device);
    const ferry_status status =
        *out ? FERRY_OK : open_stream(device, FERRY_STREAM_SHARED, "default", out);
    devices[device + 1].default_stream = *out;
    pthread_mutex_unlock(&creation_lock);
    return status;
}

static void retire(ferry_stream *stream, struct failure *failure)
{
    stream_take_failure(stream, failure);
    if (stream != existing_default_stream(stream->device)) {
        stream->creator = 0;
        stream->flags = 0;
    }
}

ferry_status ferry_stream_destroy(ferry_stream *stream)
{
    TRY(enter(__func__));
    if (stream == FERRY_NOW)
        return FERRY_OK;
    TRY(stream_check_alive(stream));
    if (stream == existing_default_stream(stream->device))
        return FAIL(FERRY_ERR_ARGUMENT, "stream is a default stream, which is never destroyed");
    if (!stream->creator_ended && stream != running_stream)
        TRY(stream_check(stream, FERRY_HOST));
    /* Its callbacks may queue more on it. */
    do
        TRY(stream_drain(stream));
    while (!point_reached(stream_end(stream)));

    struct failure failure = {0};
    retire(stream, &failure);
    return failure_raise(&failure);
}

ferry_status streams_release_device(int device, struct failure *failure)
{
    do
        TRY(streams_wait_all());
    while (!is_idle(device));
    for (ferry_stream *stream = first_stream(); stream; stream = stream->next)
        if (stream->flags && stream->device == device)
            retire(stream, failure);
    return FERRY_OK;
}
