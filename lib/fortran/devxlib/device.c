/* The device, and its streams by number. */
#include "core/ranks.h"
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

/* Why this rank could not be dealt a device, if it could not. */
static char why_not_dealt[512];

/* No routine tells a program that chose device 0 from one that chose none. So the deal comes before
   the program starts, and whatever it chooses then wins. */
__attribute__((constructor)) static void deal_device(void)
{
#if FERRY_OFFLOAD
    /* Outside a launcher, and on a node's first rank, the runtime can stay asleep. */
    const struct ranks ranks = launcher_ranks();
    const int rank = ranks.local == NO_RANK ? ranks.global : ranks.local;
    if ((rank <= 0 && !ranks.bad_variable) || getenv("OMP_DEFAULT_DEVICE") ||
        ferry_default_device() != 0)
        return;
    int device;
    if (ferry_device_for_rank(&device) == FERRY_OK)
        omp_set_default_device(device);
    else
        snprintf(why_not_dealt, sizeof why_not_dealt, "%s", ferry_last_error());
#endif
}

int ferry_devxlib_device(void)
{
    const int device = ferry_default_device();
    if (device == 0 && *why_not_dealt)
        stop(routine, "%s", why_not_dealt);
    return device;
}

/* Counts of copies: those that were queued, and those of them that are known to be complete. */
struct progress {
    _Atomic uint64_t queued, complete;
};

struct numbered {
    int device;
    int64_t number;
    ferry_stream *stream;
    struct progress progress;
    struct numbered *next;
};

/* The list only grows, at its head, so it is read without the lock. */
static struct numbered *_Atomic streams;
static struct progress of_all;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

struct numbered *numbered_stream(int64_t number)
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
    return entry;
}

ferry_stream *handle_of(const struct numbered *stream)
{
    return stream->stream;
}

void stream_was_given_work(struct numbered *stream)
{
    stream->progress.queued++;
    of_all.queued++;
}

/* Of two threads that race here, the later may store the lower count. That costs only a sync. */
static void wait_for(const char *caller, struct numbered *entry)
{
    const uint64_t queued = entry->progress.queued;
    require(caller, ferry_stream_sync(entry->stream));
    entry->progress.complete = queued;
}

void ferry_devxlib_sync(int64_t number)
{
    wait_for("dev_stream_sync", numbered_stream(number));
}

void ferry_devxlib_wait(void)
{
    const uint64_t queued = of_all.queued;
    if (of_all.complete == queued)
        return;
    for (struct numbered *entry = streams; entry; entry = entry->next)
        if (entry->progress.complete != entry->progress.queued)
            wait_for("dev_memcpy_async", entry);
    of_all.complete = queued;
}
