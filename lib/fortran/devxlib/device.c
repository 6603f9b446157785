/* The device, and its streams by number. */
#include "devxlib.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#if FERRY_OFFLOAD
#include <omp.h>
#endif

static const char routine[] = "devxlib";

void stop(const char *failed, const char *format, ...)
{
    char message[1024];
    const int used = snprintf(message, sizeof message, "%s: ", failed);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + used, sizeof message - used, format, arguments);
    va_end(arguments);
    ferry_f_error_stop(message);
    __builtin_unreachable();
}

int ferry_devxlib_device(void)
{
    int device;
    require(routine, ferry_device_for_rank(&device));
#if FERRY_OFFLOAD
    /* The caller's loops name no device. On another they would work on the host's copies. */
    if (device != ferry_default_device())
        omp_set_default_device(device);
#endif
    return device;
}

struct numbered {
    int device;
    int64_t number;
    ferry_stream *stream;
    struct numbered *next;
};

/* The list only grows, at its head, so it is read without the lock. */
static struct numbered *_Atomic streams;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

ferry_stream *ferry_devxlib_stream(int64_t number)
{
    const int device = ferry_devxlib_device();
    pthread_mutex_lock(&mutex);
    struct numbered *entry = streams;
    while (entry && (entry->device != device || entry->number != number))
        entry = entry->next;
    if (!entry) {
        entry = malloc(sizeof *entry);
        if (!entry)
            stop(routine, "out of memory on the host, for the record of a stream");
        *entry = (struct numbered){.device = device, .number = number, .next = streams};
        require(routine, number ? ferry_stream_create(device, FERRY_STREAM_SHARED, &entry->stream)
                                : ferry_stream_default(device, &entry->stream));
        streams = entry;
    }
    pthread_mutex_unlock(&mutex);
    return entry->stream;
}

void ferry_devxlib_wait(void)
{
    for (const struct numbered *entry = streams; entry; entry = entry->next)
        require("dev_memcpy_async", ferry_stream_sync(entry->stream));
}
