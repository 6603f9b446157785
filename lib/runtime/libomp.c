#include "runtime/libomp.h"

#include "core/clock.h"
#include "core/entry.h"
#include "runtime/task.h"
#include "runtime/thread_state.h"
#include "runtime/worker.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#if HAS_HELPERS
#include <omp.h>

static atomic_int helpers;

/* libomp's false values are 0, off, and any start of "false", "no" or "disabled". */
static bool is_false(const char *value)
{
    return *value && (strchr("0fFnNdD", *value) || !strncasecmp(value, "of", 2) ||
                      !strncasecmp(value, ".f", 2));
}

static long number_in(const char *variable, long otherwise)
{
    const char *const text = getenv(variable);
    char *end = NULL;
    const long number = text ? strtol(text, &end, 10) : 0;
    return text && end != text ? number : otherwise;
}

/* No call tells, so read libomp's own settings as it does. Of its 8 threads, or at most 16, the
   first runs no task. */
static void count_helpers(void)
{
    enum { TASKS_ARE_QUEUED = 2 };
    const char *const use = getenv("LIBOMP_USE_HIDDEN_HELPER_TASK");
    if ((use && is_false(use)) || number_in("KMP_TASKING", TASKS_ARE_QUEUED) < TASKS_ARE_QUEUED)
        return;
    /* LLVM 19 aborts while it places the helpers. */
    const char *const affinity = getenv("KMP_AFFINITY");
    if (affinity && strcasestr(affinity, "disabled"))
        return;
    /* A limit on all of the process's threads may be reached at any time. */
    if (getenv("KMP_DEVICE_THREAD_LIMIT") || getenv("KMP_ALL_THREADS") || getenv("KMP_MAX_THREADS"))
        return;
    const long asked = number_in("LIBOMP_NUM_HIDDEN_HELPER_THREADS", 8);
    const long threads = asked <= MAX_HELPERS ? asked : MAX_HELPERS + 1;
    if (threads > 1)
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

/* The helpers are a parallel region, and LLVM 19 waits for ever for any that it did not get. They
   have a new thread's settings, which neither the caller's nor the environment need show. */
static void check_whole_team(void *unused)
{
    (void)unused;
    int threads = 0;
    if (!omp_get_dynamic() && omp_get_thread_limit() > helpers) {
#pragma omp parallel num_threads(2) reduction(+ : threads)
        threads++;
    }
    if (threads < 2)
        helpers = 0;
}

void helpers_start(void (*first_task)(int device), int device)
{
    if (started)
        return;
    if (!run_with_borrowed_team(check_whole_team, NULL))
        helpers = 0;
    if (!helpers)
        return;
#ifdef __GLIBC__
    (void)on_exit(note_exit, NULL);
#endif
    /* A callback may be waiting for the caller. One that has run for a second has most likely made
       its threads, so go on then. */
    const struct timespec deadline = deadline_after(1000);
    const bool locked = pthread_rwlock_timedwrlock(&starting, &deadline) == 0;
    sigset_t mask;
    signals_block(&mask);
    first_task(device);
    signals_restore(&mask);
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
