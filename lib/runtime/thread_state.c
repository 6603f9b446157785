#include "runtime/thread_state.h"

#include "core/count.h"

#include <ctype.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef _OPENMP
#include <omp.h>
#endif

enum { LEAST_STACK = 8 << 20, UNLIMITED_STACK = 256 << 20, STACK_UNIT = 64 << 10 };

/* OpenMP's syntax: a number, and B, K, M or G in either case; K if there is none. */
static size_t size_in(const char *variable)
{
    static const char units[] = "BKMG";
    const char *const text = getenv(variable);
    if (!text)
        return 0;
    char *end = NULL;
    const unsigned long long number = strtoull(text, &end, 10);
    while (isspace((unsigned char)*end))
        end++;
    const char *const unit = strchr(units, *end ? toupper((unsigned char)*end) : 'K');
    const int shift = unit ? 10 * (int)(unit - units) : 0;
    return unit && number < (SIZE_MAX / 2 >> shift) ? (size_t)number << shift : 0;
}

size_t openmp_stack_bytes(void)
{
    static const char *const variables[] = {
#if FERRY_LIBOMP
        "KMP_STACKSIZE", "GOMP_STACKSIZE", "OMP_STACKSIZE"
#else
        "OMP_STACKSIZE", "GOMP_STACKSIZE"
#endif
    };
    size_t bytes = 0;
    for (size_t i = 0; !bytes && i < COUNT_OF(variables); i++)
        bytes = size_in(variables[i]);
    return bytes;
}

/* What runs on the main thread, or on one of OpenMP's, should run in a callback. The C library's
   default is 2 MiB under `ulimit -s unlimited`, and less on musl and macOS. */
static size_t full_stack_bytes(void)
{
    struct rlimit limit = {0};
    (void)getrlimit(RLIMIT_STACK, &limit);
    const size_t of_main = limit.rlim_cur == RLIM_INFINITY ? UNLIMITED_STACK : limit.rlim_cur;
    const size_t of_openmp = openmp_stack_bytes();
    const size_t most = of_main > of_openmp ? of_main : of_openmp;
    return most > LEAST_STACK ? (most + STACK_UNIT - 1) / STACK_UNIT * STACK_UNIT : LEAST_STACK;
}

/* Where the system does not tell, it is taken to reach down to address 0. */
static uintptr_t find_stack_end(void)
{
    void *end = NULL;
#ifdef __linux__
    pthread_attr_t attributes;
    size_t bytes = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        (void)pthread_attr_getstack(&attributes, &end, &bytes);
        pthread_attr_destroy(&attributes);
    }
#endif
    return (uintptr_t)end;
}

bool stack_is_nearly_full(void)
{
    /* The largest frames are those of the GPU shape on a CPU device, with 32 KiB for a team. */
    enum { KERNEL_STACK = 64 << 10 };
    static _Thread_local struct {
        bool is_known;
        uintptr_t end;
    } stack;
    if (!stack.is_known) {
        stack.end = find_stack_end();
        stack.is_known = true;
    }
    return (uintptr_t)__builtin_frame_address(0) - stack.end < KERNEL_STACK;
}

static int create_with_stack(size_t bytes, void *(*function)(void *), void *argument)
{
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error)
        return error;
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread; // NOLINT(cppcoreguidelines-init-variables): opaque
    error = pthread_attr_setstacksize(&attributes, bytes);
    if (!error)
        error = pthread_create(&thread, &attributes, function, argument);
    pthread_attr_destroy(&attributes);
    return error;
}

int thread_create(void *(*function)(void *), void *argument)
{
    sigset_t before;
    signals_block(&before);
    int error = create_with_stack(full_stack_bytes(), function, argument);
    if (error) /* the address space may have a limit too */
        error = create_with_stack(LEAST_STACK, function, argument);
    signals_restore(&before);
    return error;
}

void signals_block(sigset_t *before)
{
    /* A thread's own faults, and the profilers' timers. */
    static const int kept[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,   SIGTRAP,
                               SIGSYS,  SIGABRT, SIGPROF, SIGVTALRM};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        sigdelset(&blocked, kept[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, before);
}

void signals_restore(const sigset_t *before)
{
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

#ifdef HAVE_SCHED_SETAFFINITY
enum { MAX_PROCESSORS = 8192 };

struct processors {
    cpu_set_t sets[MAX_PROCESSORS / CPU_SETSIZE];
};

static void add_places(struct processors *processors)
{
#ifdef _OPENMP
    if (omp_get_proc_bind() == omp_proc_bind_false)
        return;
    /* A runtime binds a thread once, by its first region at the latest. Get that over with. */
    volatile int places = 0;
#pragma omp parallel num_threads(1)
    places = omp_get_num_places();
    for (int place = 0; place < places; place++) {
        int numbers[MAX_PROCESSORS];
        const int count = omp_get_place_num_procs(place);
        if (count > MAX_PROCESSORS)
            continue;
        omp_get_place_proc_ids(place, numbers);
        for (int i = 0; i < count; i++)
            CPU_SET_S((size_t)numbers[i], sizeof *processors, processors->sets);
    }
#else
    (void)processors;
#endif
}

/* They are the main thread's and the creator's, and the places if OpenMP has bound those two. */
void thread_unbind(void)
{
    struct processors all, of_main;
    if (sched_getaffinity(0, sizeof all, all.sets))
        return;
    if (!sched_getaffinity(getpid(), sizeof of_main, of_main.sets))
        CPU_OR_S(sizeof all, all.sets, all.sets, of_main.sets);
    /* A runtime that starts on this thread takes its processors for the program's. */
    (void)sched_setaffinity(0, sizeof all, all.sets);
#ifdef _OPENMP
    (void)omp_get_max_threads();
#endif
    add_places(&all);
    (void)sched_setaffinity(0, sizeof all, all.sets);
}
#else
void thread_unbind(void)
{
}
#endif
