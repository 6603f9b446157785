/* Whose each thread is. */
#include <stdlib.h>

#include "sanitize/faults.h"
#include "sanitize/step.h"

static THREAD_LOCAL enum owner { PROGRAM, CALLBACK, OPENMP } owner;

bool this_thread_is_openmps(void)
{
    return owner == OPENMP;
}

bool this_thread_may_be_helper(void)
{
    return owner == OPENMP || owner == CALLBACK;
}

struct start {
    void *(*function)(void *);
    void *argument;
    enum owner owner;
    bool believes_faults_blocked;
};

/* A thread that ends waits for its task streams. */
static void end_thread(void *unused)
{
    (void)unused;
    if (!checks_are_on())
        return;
    LOCKED;
    for (struct lane *lane = NULL; (lane = next_busy_lane(lane));)
        if (lane->flags & FERRY_STREAM_TASKS && pthread_equal(lane->creator, pthread_self()))
            caller_learns(&lane->clock);
}

static void *start_thread(void *argument)
{
    const struct start start = *(struct start *)argument;
    free(argument);
    owner = start.owner;
    believes_faults_blocked = start.believes_faults_blocked;
    faults_unblock();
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
    /* A sanitizer starts every thread in a function of its own. */
    const bool may_be_openmps = caller == LIBOMP || caller == LIBGOMP || !heap_is_plain;
    const enum owner whose = caller == LIBFERRY                             ? PROGRAM
                             : may_be_openmps                               ? OPENMP
                             : this_callback || this_thread_may_be_helper() ? CALLBACK
                                                                            : PROGRAM;
    struct start *const start = tool_alloc(sizeof *start);
    *start = (struct start){function, argument, whose, believes_faults_blocked};
    const int error = LIBC(pthread_create)(thread, attributes, start_thread, start);
    if (error)
        free(start);
    return error;
}
