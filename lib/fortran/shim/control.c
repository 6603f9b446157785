/* Devices, streams and events: the library's calls, with Fortran's way of failing. */
#include "fortran/shim/queued.h"

static void finish(ferry_status status, int *stat)
{
    shim_finish(shim_library(status), stat);
}

EXPORTED void ferry_f_device_count(int *count, int *stat)
{
    finish(ferry_device_count(count), stat);
}

EXPORTED void ferry_f_device_for_rank(int *device, int *stat)
{
    finish(ferry_device_for_rank(device), stat);
}

EXPORTED void ferry_f_device_get(const int *device, const int *key, int64_t *value, int *stat)
{
    finish(ferry_device_get(*device, *key, value), stat);
}

EXPORTED void ferry_f_counter_get(const int *device, const int *key, int64_t *value, int *stat)
{
    finish(ferry_counter_get(*device, *key, value), stat);
}

EXPORTED void ferry_f_device_sync(const int *device, int *stat)
{
    finish(ferry_device_sync(*device), stat);
}

EXPORTED void ferry_f_device_reset(const int *device, int *stat)
{
    finish(ferry_device_reset(*device), stat);
}

EXPORTED void ferry_f_stream_create(ferry_stream **stream, const int *device, const int *flags,
                                    int *stat)
{
    finish(ferry_stream_create(*device, (unsigned)*flags, stream), stat);
}

EXPORTED void ferry_f_stream_default(ferry_stream **stream, const int *device, int *stat)
{
    finish(ferry_stream_default(*device, stream), stat);
}

EXPORTED void ferry_f_stream_sync(ferry_stream *const *stream, int *stat)
{
    shim_finish(queued_sync(*stream), stat);
}

EXPORTED bool ferry_f_stream_query(ferry_stream *const *stream, int *stat)
{
    int done = 0;
    finish(ferry_stream_query(*stream, &done), stat);
    return done;
}

EXPORTED void ferry_f_stream_destroy(ferry_stream **stream, int *stat)
{
    const ferry_status status = ferry_stream_destroy(*stream);
    /* These refuse the call. Any other failure may be the work's, and then the stream is gone. */
    if (status != FERRY_ERR_THREAD && status != FERRY_ERR_DEADLOCK && status != FERRY_ERR_FORKED)
        *stream = FERRY_NOW;
    finish(status, stat);
}

EXPORTED void ferry_f_stream_get(ferry_stream *const *stream, const int *key, int64_t *value,
                                 int *stat)
{
    finish(ferry_stream_get(*stream, *key, value), stat);
}

void ferry_f_stream_set_name(ferry_stream *const *stream, const char *name, int *stat)
{
    finish(ferry_stream_set_name(*stream, name), stat);
}

EXPORTED void ferry_f_stream_call(ferry_callback callback, void *const *args, const size_t *bytes,
                                  ferry_stream *const *stream, int *stat)
{
    finish(ferry_stream_call(callback, HANDLE(args), bytes ? *bytes : 0, HANDLE(stream)), stat);
}

EXPORTED void ferry_f_stand_in(const int *device, ferry_callback callback, void *const *args,
                               const size_t *bytes, ferry_stream *const *stream, int *stat)
{
    finish(ferry_stand_in(*device, callback, HANDLE(args), bytes ? *bytes : 0, HANDLE(stream)),
           stat);
}

void ferry_f_stream_call_named(const char *name, ferry_callback callback, void *const *args,
                               const size_t *bytes, ferry_stream *const *stream, int *stat)
{
    finish(
        ferry_stream_call_named(name, callback, HANDLE(args), bytes ? *bytes : 0, HANDLE(stream)),
        stat);
}

void ferry_f_range_begin(const char *name, int *stat)
{
    finish(ferry_range_begin(name), stat);
}

EXPORTED void ferry_f_range_end(int *stat)
{
    finish(ferry_range_end(), stat);
}

EXPORTED void ferry_f_stream_wait(ferry_stream *const *stream, ferry_event *const *event, int *stat)
{
    finish(ferry_stream_wait(*stream, *event), stat);
}

EXPORTED void ferry_f_event_create(ferry_event **event, int *stat)
{
    finish(ferry_event_create(0, event), stat);
}

EXPORTED void ferry_f_event_destroy(ferry_event **event, int *stat)
{
    const ferry_status status = ferry_event_destroy(*event);
    if (status == FERRY_OK)
        *event = NULL;
    finish(status, stat);
}

EXPORTED void ferry_f_event_record(ferry_event *const *event, ferry_stream *const *stream,
                                   int *stat)
{
    finish(ferry_event_record(*event, *stream), stat);
}

EXPORTED bool ferry_f_event_query(ferry_event *const *event, int *stat)
{
    int done = 0;
    finish(ferry_event_query(*event, &done), stat);
    return done;
}

EXPORTED void ferry_f_event_sync(ferry_event *const *event, int *stat)
{
    finish(ferry_event_sync(*event), stat);
}

EXPORTED void ferry_f_event_elapsed(ferry_event *const *start, ferry_event *const *stop,
                                    double *seconds, int *stat)
{
    finish(ferry_event_elapsed(*start, *stop, seconds), stat);
}
