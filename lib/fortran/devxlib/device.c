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

#if FERRY_OFFLOAD
static struct {
    bool wanted;        /* OMP_DEFAULT_DEVICE has not chosen */
    struct ranks ranks; /* as they were before the program started */
    pthread_t loader;
    int at_start;       /* the default of a program that has chosen none */
    int device;         /* the default that it should have */
    char why_not[512];  /* if this rank could not be dealt one */
    _Atomic bool final; /* the program's default no longer needs changing */
} deal;

static void deal_device(void)
{
    int device;
    *deal.why_not = '\0';
    if (ferry_device_for_rank(&device) == FERRY_OK)
        deal.device = device;
    else
        snprintf(deal.why_not, sizeof deal.why_not, "%s", ferry_last_error());
}

/* No routine tells a program that chose device 0 from one that chose none. So the deal comes before
   the program starts, and whatever it chooses then wins. */
__attribute__((constructor)) static void deal_at_start(void)
{
    const char *const chosen = getenv("OMP_DEFAULT_DEVICE");
    deal.wanted = !chosen || !*chosen;
    deal.ranks = launcher_ranks();
    deal.loader = pthread_self();
    /* Outside a launcher, and on a node's first rank, the runtime can stay asleep. */
    const int rank = deal.ranks.local == NO_RANK ? deal.ranks.global : deal.ranks.local;
    if (!deal.wanted || (rank <= 0 && !deal.ranks.bad_variable) || ferry_default_device() != 0)
        return;
    deal_device();
    deal.at_start = deal.device;
    omp_set_default_device(deal.device);
}

/* A program may set FERRY_LOCAL_RANK itself, once MPI has told it the rank. */
static void deal_again_if_rank_changed(void)
{
    const struct ranks now = launcher_ranks();
    if (deal.wanted &&
        (now.local != deal.ranks.local || now.bad_variable != deal.ranks.bad_variable))
        deal_device();
    deal.final = deal.device == deal.at_start;
}

static void follow_new_rank(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, deal_again_if_rank_changed);
    if (deal.final)
        return;
    if (ferry_default_device() == deal.at_start)
        omp_set_default_device(deal.device);
    /* A default that is set in a parallel region, or on another thread, ends with it. */
    if (omp_get_level() == 0 && pthread_equal(pthread_self(), deal.loader))
        deal.final = true;
}
#endif

int ferry_devxlib_device(void)
{
#if FERRY_OFFLOAD
    if (!deal.final)
        follow_new_rank();
    if (*deal.why_not && ferry_default_device() == deal.at_start)
        stop(routine,
             "%s. A program that chose device %d looks like one that chose none, so it too needs a "
             "rank in FERRY_LOCAL_RANK, or OMP_DEFAULT_DEVICE set before it starts",
             deal.why_not, deal.at_start);
#endif
    return ferry_default_device();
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
    /* Ferry's own calls may have queued on a default stream that the layer has not met. */
    if (number == 0)
        (void)numbered_stream(0);
    /* The program may have changed its device since it queued. */
    for (struct numbered *entry = streams; entry; entry = entry->next)
        if (entry->number == number)
            wait_for("dev_stream_sync", entry);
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
