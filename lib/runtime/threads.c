#include "runtime/threads.h"

#include "core/cancel.h"
#include "core/entry.h"
#include "core/fp_state.h"
#include "runtime/libgomp.h"
#include "runtime/libomp.h"
#include "runtime/task.h"
#include "runtime/worker.h"

#ifdef _OPENMP
#include <omp.h>
#endif

struct parallel_work {
    void (*run)(void *);
    void *argument;
    const char *call;
    struct fp_state fp;
};

static void run_guarded(void (*run)(void *), void *argument)
{
    const bool guarded = registration_begin();
    run(argument);
    registration_end(guarded);
}

static void run_for_another(void *argument)
{
    struct parallel_work *const work = argument;
    const struct fp_state own = fp_adopt(work->fp);
    caller.call = work->call;
    run_guarded(work->run, work->argument);
    work->fp = fp_adopt(own);
}

static bool hand_over(void (*run)(void *), void *argument)
{
    struct parallel_work work = {run, argument, caller.call, fp_save()};
    const bool done = run_with_borrowed_team(run_for_another, &work);
    fp_restore(work.fp);
    return done;
}

/* LLVM 19 gives a new task the current team of some helper. If that one is inside a parallel
   region, even a serial one, the task is lost or crashes. */
void run_parallel_work(void (*run)(void *), void *argument)
{
    const int before = cancel_hold();
    const bool elsewhere = inside_deferred_task() || team_was_lost() || worker_must_borrow_team();
    /* With no thread to be had, the work must run all the same. */
    if (!elsewhere || !hand_over(run, argument))
        run_guarded(run, argument);
    cancel_restore(before);
}

static _Thread_local bool user_code_is_guarded;

void user_code_begin(void)
{
    user_code_is_guarded = registration_begin();
}

void user_code_end(void)
{
    registration_end(user_code_is_guarded);
    user_code_is_guarded = false;
}

#ifdef _OPENMP
int threads_available(void)
{
    const bool guarded = registration_begin();
    /* A deferred task is inside a parallel region, but the thread that it hands over to is not. */
    const bool can_fork =
        omp_get_active_level() < omp_get_max_active_levels() || inside_deferred_task();
    const int threads = can_fork ? omp_get_max_threads() : 1;
    registration_end(guarded);
    return threads;
}

int teams_side_by_side(void)
{
    return omp_get_num_procs() / omp_get_max_threads();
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

int teams_side_by_side(void)
{
    return 1 << 20; /* a team is then its one thread, and costs nothing */
}

int parallel_level(void)
{
    return 0;
}
#endif
