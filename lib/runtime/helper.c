#include "runtime/helper.h"

#include "core/entry.h"
#include "core/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#if FERRY_LIBOMP
#include <omp.h>
#endif

_Thread_local bool on_helper;

void worker_register(void)
{
#if FERRY_LIBOMP
    /* Its kernels' threads would spin for 200 ms after each. This affects no other thread's. */
    const bool guarded = registration_begin();
    kmp_set_blocktime(1);
    registration_end(guarded);
#endif
}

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
    const long threads = number ? strtol(number, NULL, 10) : 8;
    if (threads > 1)
        helpers = (int)(threads < 16 ? threads : 16) - 1;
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

/* In a forked child, libomp's destructor waits for ever for helpers that are not there. This one
   runs before it, and after the program's own handlers, so it can finish the exit in its place. */
__attribute__((destructor)) static void finish_exit_of_child(void)
{
    if (exiting && process_was_forked()) {
        (void)fflush(NULL);
        _exit(exit_status);
    }
}
#endif

void helpers_start(void (*first_task)(void))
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
    first_task();
    started = true;
    registration_end(locked);
}

/* Parked for ever, like a stream's worker, and for the same reason. */
struct stand_in {
    struct progress asked, done;
    void (*run)(void *);
    void *argument;
    struct stand_in *next_idle;
};

/* Latest first: its team of threads is still awake. */
static struct stand_in *idle;
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;

static void *stand_in_for_ever(void *argument)
{
    struct stand_in *const self = argument;
    worker_register();
    for (uint64_t turn = 1;; turn++) {
        progress_wait(&self->asked, turn);
        self->run(self->argument);
        progress_raise(&self->done, turn);
    }
    return NULL;
}

static struct stand_in *new_stand_in(void)
{
    struct stand_in *const made = aligned_alloc(_Alignof(struct stand_in), sizeof *made);
    if (!made)
        return NULL;
    *made = (struct stand_in){.asked = PROGRESS_INITIALIZER, .done = PROGRESS_INITIALIZER};
    pthread_t thread;
    if (pthread_create(&thread, NULL, stand_in_for_ever, made)) {
        free(made);
        return NULL;
    }
    pthread_detach(thread);
    return made;
}

/* False if there is no thread to be had; the work must run all the same. */
static bool run_by_stand_in(void (*run)(void *), void *argument)
{
    pthread_mutex_lock(&idle_lock);
    struct stand_in *mine = idle;
    idle = mine ? mine->next_idle : NULL;
    pthread_mutex_unlock(&idle_lock);
    mine = mine ? mine : new_stand_in();
    if (!mine)
        return false;
    const uint64_t turn = mine->asked.count + 1;
    mine->run = run;
    mine->argument = argument;
    progress_raise(&mine->asked, turn);
    progress_wait(&mine->done, turn);

    pthread_mutex_lock(&idle_lock);
    mine->next_idle = idle;
    idle = mine;
    pthread_mutex_unlock(&idle_lock);
    return true;
}

void run_parallel_work(void (*run)(void *), void *argument)
{
    if (on_helper && run_by_stand_in(run, argument))
        return;
    const bool guarded = registration_begin();
    run(argument);
    registration_end(guarded);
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

void helpers_start(void (*first_task)(void))
{
    (void)first_task;
}

void run_parallel_work(void (*run)(void *), void *argument)
{
    run(argument);
}
#endif
