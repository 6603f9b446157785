#include "sanitize/threads.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sanitize/arena.h"
#include "sanitize/step.h"

/* A thread that started in another way is UNKNOWN until it is asked, and then the program's. */
static THREAD_LOCAL enum owner { UNKNOWN, MAIN, PROGRAM, CALLBACK, OPENMP, FERRY } owner;

static _Atomic int programs_threads, waiting_threads;

bool this_thread_is_main(void)
{
    if (owner == UNKNOWN)
        owner = syscall(SYS_gettid) == getpid() ? MAIN : PROGRAM;
    return owner == MAIN;
}

bool this_thread_is_openmps(void)
{
    return owner == OPENMP;
}

bool this_thread_may_be_helper(void)
{
    return owner == OPENMP || owner == CALLBACK;
}

bool host_is_still(void)
{
    return options.overlap || !checks_are_on() ||
           (programs_threads == 0 && (waiting_threads > 0 || this_thread_is_main()));
}

void host_begins_waiting(void)
{
    waiting_threads += this_thread_is_main();
}

void host_ends_waiting(void)
{
    waiting_threads -= this_thread_is_main();
    arena_narrow();
}

struct start {
    void *(*function)(void *);
    void *argument;
    enum owner owner;
};

static bool is_programs(enum owner whose)
{
    return whose == PROGRAM || whose == CALLBACK;
}

/* A thread that ends waits for its task streams. */
static void end_thread(void *unused)
{
    (void)unused;
    programs_threads -= is_programs(owner);
    if (!checks_are_on())
        return;
    tool_lock();
    for (const struct lane *lane = NULL; (lane = next_stream_lane(lane));)
        if (lane->flags & FERRY_STREAM_TASKS && pthread_equal(lane->creator, pthread_self()))
            caller_learns(&lane->clock);
    tool_unlock();
}

static void *start_thread(void *argument)
{
    const struct start start = *(struct start *)argument;
    free(argument);
    owner = start.owner;
    void *result = NULL;
    pthread_cleanup_push(end_thread, NULL);
    result = start.function(start.argument);
    pthread_cleanup_pop(true);
    return result;
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*function)(void *), void *argument)
{
    if (!checks_are_on())
        return LIBC(pthread_create)(thread, attributes, function, argument);
    find_libraries();
    const enum library caller = library_of((const void *)(uintptr_t)function);
    const enum owner whose = caller == LIBFERRY                             ? FERRY
                             : caller == LIBOMP || caller == LIBGOMP        ? OPENMP
                             : this_callback || this_thread_may_be_helper() ? CALLBACK
                                                                            : PROGRAM;
    struct start *const start = tool_alloc(sizeof *start);
    *start = (struct start){function, argument, whose};
    programs_threads += is_programs(whose);
    if (is_programs(whose))
        arena_narrow();
    const int error = LIBC(pthread_create)(thread, attributes, start_thread, start);
    if (error) {
        programs_threads -= is_programs(whose);
        free(start);
    }
    return error;
}
