#include "runtime/task.h"

#include "runtime/helper.h"

#include <stddef.h>
#include <stdint.h>

#ifdef _OPENMP
#include <omp.h>
#endif

#if HAS_HELPERS
typedef void helper_entry(uintptr_t run, uintptr_t argument);

static void run_on_helper(uintptr_t run, uintptr_t argument)
{
    on_helper = true;
    ((void (*)(void *))run)((void *)argument);
    on_helper = false;
}

/* The region stays on the host, where it issues the operation's synchronous constructs. Thus a
   staged copy is one task, and a failed transfer keeps the status that the `_async` calls lose.
   OpenMP leaves a construct inside a target region unspecified; libomp runs this one's body as an
   ordinary task on a hidden helper thread. Addresses go as integers, which are not mapped, and
   which keep the functions from being compiled for the devices. */
void task_defer(char *token, void (*run)(void *), void *argument)
{
    const uintptr_t entry = (uintptr_t)run_on_helper;
    const uintptr_t run_address = (uintptr_t)run;
    const uintptr_t argument_address = (uintptr_t)argument;
#pragma omp target nowait depend(inout : token[0]) if (target : 0)
    ((helper_entry *)entry)(run_address, argument_address);
}
#else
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
    const bool guarded = registration_begin();
    const int level = omp_get_level();
    registration_end(guarded);
    return level;
#else
    return 0;
#endif
}

static void do_nothing(void *unused)
{
    (void)unused;
}

static void run_first_task(void)
{
    static char token;
    task_defer(&token, do_nothing, NULL);
    task_wait(&token);
}

void tasks_prepare(void)
{
    helpers_start(run_first_task);
}
