#include "backend/task.h"

#ifdef _OPENMP
#include <omp.h>
#endif

#if FERRY_LIBOMP && defined(__clang__) && defined(__linux__)
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int helper_count;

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
        helper_count = (int)(threads < 16 ? threads : 16) - 1;
}

int task_helper_count(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, count_helpers);
    return helper_count;
}

/* A helper is already inside a parallel region, where a kernel would get one thread. Both settings
   belong to this task alone. */
static void run_on_helper(uintptr_t run, uintptr_t argument)
{
    if (omp_get_max_active_levels() <= omp_get_active_level())
        omp_set_max_active_levels(omp_get_active_level() + 1);
    worker_stop_spinning();
    ((void (*)(void *))run)((void *)argument); // NOLINT(performance-no-int-to-ptr)
}

/* The region stays on the host, where it issues the operation's synchronous constructs. Thus a
   staged copy is one task, and a failed transfer keeps the status that the `_async` calls lose.
   OpenMP leaves a construct inside a target region unspecified; libomp runs this one's body as an
   ordinary task on a hidden helper thread. Integers, unlike pointers, are not mapped. */
void task_defer(char *token, void (*run)(void *), void *argument)
{
    const uintptr_t run_address = (uintptr_t)run;
    const uintptr_t argument_address = (uintptr_t)argument;
#pragma omp target nowait depend(inout : token[0]) if (target : 0)
    run_on_helper(run_address, argument_address);
}
#else
int task_helper_count(void)
{
    return 0;
}

void task_defer(char *token, void (*run)(void *), void *argument)
{
    task_wait(token);
    run(argument);
}
#endif

void task_wait(char *token)
{
    (void)token;
#ifdef _OPENMP
#pragma omp taskwait depend(inout : token[0])
#endif
}

int task_level(void)
{
#ifdef _OPENMP
    return omp_get_level();
#else
    return 0;
#endif
}

void worker_stop_spinning(void)
{
#if FERRY_LIBOMP
    /* In milliseconds; the default is 200. It affects no other thread's teams. */
    if (kmp_get_blocktime() > 1)
        kmp_set_blocktime(1);
#endif
}
