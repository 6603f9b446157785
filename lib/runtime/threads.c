#include "runtime/threads.h"

#include "runtime/extensions.h"
#include "runtime/libomp.h"

#ifdef _OPENMP
#include <omp.h>
#endif

void worker_register(void)
{
    if (!extensions.start_worker)
        return;
    const bool guarded = registration_begin();
    extensions.start_worker();
    registration_end(guarded);
}

static bool must_hand_over(void)
{
    return extensions.in_deferred_task && extensions.in_deferred_task();
}

void run_parallel_work(void (*run)(void *), void *argument)
{
    /* With no thread to be had, the work must run all the same. */
    if (must_hand_over() && extensions.hand_over(run, argument))
        return;
    const bool guarded = registration_begin();
    run(argument);
    registration_end(guarded);
}

#ifdef _OPENMP
int threads_available(void)
{
    const bool guarded = registration_begin();
    /* A deferred task is inside a parallel region, but the thread that it hands over to is not. */
    const bool can_fork = omp_get_active_level() < omp_get_max_active_levels() || must_hand_over();
    const int threads = can_fork ? omp_get_max_threads() : 1;
    registration_end(guarded);
    return threads;
}

int parallel_level(void)
{
    const bool guarded = registration_begin();
    const int level = omp_get_level();
    registration_end(guarded);
    return level;
}
#else
int threads_available(void)
{
    return 1;
}

int parallel_level(void)
{
    return 0;
}
#endif
