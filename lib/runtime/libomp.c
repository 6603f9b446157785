#include "runtime/libomp.h"

#include "core/entry.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#if HAS_HELPERS
static int helpers;

/* No call tells, so read libomp's own settings as it does: a false value is 0, off, or any start of
   "false", "no" or "disabled"; of its 8 threads, or at most 16, the first runs no task. */
static void count_helpers(void)
{
    const char *const use = getenv("LIBOMP_USE_HIDDEN_HELPER_TASK");
    if (use && *use &&
        (strchr("0fFnNdD", *use) || !strncasecmp(use, "of", 2) || !strncasecmp(use, ".f", 2)))
        return;
    const char *const number = getenv("LIBOMP_NUM_HIDDEN_HELPER_THREADS");
    const long asked = number ? strtol(number, NULL, 10) : 8;
    const long threads = asked < 16 ? asked : 16;
    /* LLVM 19 waits for ever for helpers that this limit does not let it start. */
    const char *const limit = getenv("OMP_THREAD_LIMIT");
    const long allowed = limit ? strtol(limit, NULL, 10) : threads;
    if (threads > 1 && allowed >= threads)
        helpers = (int)threads - 1;
}

int helper_count(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, count_helpers);
    return helpers;
}

static pthread_rwlock_t starting = PTHREAD_RWLOCK_INITIALIZER;
static atomic_bool started;

bool registration_begin(void)
{
    return !started && pthread_rwlock_rdlock(&starting) == 0;
}

void registration_end(bool began)
{
    if (began)
        pthread_rwlock_unlock(&starting);
}

#ifdef __GLIBC__
static bool exiting;
static int exit_status;

static void note_exit(int status, void *unused)
{
    (void)unused;
    exiting = true;
    exit_status = status;
}

/* In a forked child, LLVM 19's destructor waits for ever for helpers that are not there. This one
   runs before it, and after the program's own handlers, so it can finish the exit in its place. */
__attribute__((destructor)) static void finish_exit_of_child(void)
{
    if (exiting && process_was_forked()) {
        (void)fflush(NULL);
        _exit(exit_status);
    }
}
#endif

void helpers_start(void (*first_task)(int device), int device)
{
    if (started)
        return;
#ifdef __GLIBC__
    (void)on_exit(note_exit, NULL);
#endif
    /* A callback may be waiting for the caller. One that has run for a second has most likely made
       its threads, so go on then. */
    struct timespec deadline;
    (void)clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    const bool locked = pthread_rwlock_timedwrlock(&starting, &deadline) == 0;
    first_task(device);
    started = true;
    registration_end(locked);
}
#else
int helper_count(void)
{
    return 0;
}

bool registration_begin(void)
{
    return false;
}

void registration_end(bool began)
{
    (void)began;
}

void helpers_start(void (*first_task)(int device), int device)
{
    (void)first_task, (void)device;
}
#endif
