#include "runtime/task.h"

#include "core/cancel.h"
#include "core/entry.h"
#include "runtime/extensions.h"
#include "runtime/libomp.h"
#include "runtime/standard.h"
#include "runtime/thread_state.h"
#include "runtime/threads.h"

/* When a thread that used OpenMP ends, libomp 19 to 23 shuts down its helpers, and the next
   `nowait` crashes. */
static bool nowait_is_safe(void)
{
    return !HAS_HELPERS || (helper_count() > 0 && !some_caller_ended());
}

bool tasks_need_all_threads(void)
{
    return helper_count() > 0;
}

bool tasks_can_be_deferred(void)
{
    return extensions.defer != NULL;
}

bool tasks_are_deferred(void)
{
    return extensions.defer && helper_count() > 0 && nowait_is_safe();
}

int tasks_at_once(void)
{
    return helper_count();
}

bool inside_deferred_task(void)
{
    return extensions.in_deferred_task && extensions.in_deferred_task();
}

static bool stack_is_small;

bool helpers_have_stack(void)
{
    return !stack_is_small;
}

void task_run(char *token, void (*run)(void *), void *argument)
{
    if (tasks_are_deferred()) {
        const int before = cancel_hold();
        extensions.defer(token, run, argument);
        cancel_restore(before);
        return;
    }
    task_wait(token);
    run(argument);
}

/* An implicit task's children are complete when its region ends, so the level tells it apart. */
int task_parent(void)
{
    const int level = parallel_level();
    return extensions.in_explicit_task && !extensions.in_explicit_task() ? level : UNKNOWN_PARENT;
}

void task_update(char *token, int device, char *host, size_t bytes, bool to_device)
{
    if (nowait_is_safe()) {
        standard_update_nowait(token, device, host, bytes, to_device);
        return;
    }
    task_wait(token);
    standard_update(device, host, bytes, to_device);
}

void task_wait(char *token)
{
    (void)token;
    const int before = cancel_hold();
#if defined(_OPENMP) && !defined(__clang__) && __GNUC__ < 9
    /* What OpenMP 5.0 defines the other form to mean. */
#pragma omp task if (0) depend(inout : token[0])
    {
    }
#elif defined(_OPENMP)
#pragma omp taskwait depend(inout : token[0])
#endif
    cancel_restore(before);
}

static void do_nothing(void *unused)
{
    (void)unused;
}

static void run_first_task(int device)
{
    enum { ENOUGH_STACK = 512 << 10 };
    static char token, unmapped;
    stack_is_small = openmp_stack_bytes() && openmp_stack_bytes() < ENOUGH_STACK;
    if (extensions.defer)
        extensions.defer(&token, do_nothing, NULL);
    else
        standard_update_nowait(&token, device, &unmapped, 1, true);
    task_wait(&token);
}

void tasks_prepare(int device)
{
    if (helper_count() > 0 && nowait_is_safe() && (extensions.defer || device != FERRY_HOST))
        helpers_start(run_first_task, device);
}
