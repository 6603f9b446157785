#include "core/entry.h"

#include "core/cancel.h"
#include "core/settings.h"
#include "core/trace.h"

#include <pthread.h>
#include <stdatomic.h>

#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>
#endif

QUICK_THREAD_LOCAL struct caller caller;

static struct failure start_failure;
static bool forked;
static atomic_bool caller_ended, main_ended;
static void (*_Atomic end_hook)(void), (*_Atomic main_end_hook)(void);

static void caller_ends(void *unused)
{
    (void)unused;
    caller_ended = true;
    caller.call = "thread exit";
    void (*const hook)(void) = end_hook;
    const int before = cancel_hold();
    if (hook && !forked)
        hook();
    cancel_restore(before);
}

#ifdef __linux__
static void main_ends(void *unused)
{
    caller_ends(unused);
    main_ended = true;
    void (*const hook)(void) = main_end_hook;
    if (hook && !forked)
        hook();
}

/* pthread_exit in main runs only the destructors of keys, and main need never call Ferry. */
__attribute__((constructor)) static void watch_main_thread(void)
{
    static pthread_key_t key;
    if (syscall(SYS_gettid) == getpid() && pthread_key_create(&key, main_ends) == 0)
        (void)pthread_setspecific(key, &key);
}
#endif

#ifdef HAVE___CXA_THREAD_ATEXIT_IMPL
/* These destructors run before those of pthread keys, which is where OpenMP sees a thread end. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *library);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static bool watch_for_end(void)
{
    return __cxa_thread_atexit_impl(caller_ends, NULL, &forked) == 0;
}
#else
static pthread_key_t end_key;
static bool have_end_key;

static void create_end_key(void)
{
    have_end_key = pthread_key_create(&end_key, caller_ends) == 0;
}

static bool watch_for_end(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_end_key);
    return have_end_key && pthread_setspecific(end_key, &caller) == 0;
}
#endif

/* The child has this thread alone; each of its calls takes the slow path. */
static void mark_forked(void)
{
    forked = true;
    caller.id = 0;
    caller.ready = false;
}

static ferry_status start(void)
{
    if (pthread_atfork(NULL, NULL, mark_forked))
        return FAIL(FERRY_ERR_MEMORY, "no memory to register a fork handler");
    TRY(settings_read());
    return settings.trace_path ? trace_open(settings.trace_path) : FERRY_OK;
}

static void start_once(void)
{
    failure_keep_first(&start_failure, start());
}

static ferry_status enter_first_time(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Atomic uint64_t last_id;

    if (forked)
        return FAIL(FERRY_ERR_FORKED, "this process was forked after Ferry's first call, and has "
                                      "neither its threads nor its devices; fork earlier, or exec");
    pthread_once(&once, start_once);
    TRY(failure_raise(&start_failure));
    if (!watch_for_end())
        return FAIL(FERRY_ERR_MEMORY, "no memory to register this thread");
    caller.id = ++last_id;
    return FERRY_OK;
}

ferry_status enter_slowly(void)
{
    if (caller.id) {
        pthread_testcancel();
    } else {
        const int before = cancel_hold();
        const ferry_status status = enter_first_time();
        cancel_restore(before);
        TRY(status);
    }
    caller.ready = true;
    return FERRY_OK;
}

bool process_was_forked(void)
{
    return forked;
}

bool some_caller_ended(void)
{
    return caller_ended;
}

void on_caller_end(void (*hook)(void))
{
    end_hook = hook;
}

bool main_thread_ended(void)
{
    return main_ended;
}

void on_main_thread_end(void (*hook)(void))
{
    main_end_hook = hook;
}
