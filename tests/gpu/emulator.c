/* Linked with the stand-in driver, and with the library's NVIDIA kernels as the optimiser left
 * them, compiled for the host. A launch then runs its whole grid: one team at a time, and each
 * thread as a coroutine that yields at a barrier. */
#include "stand_in.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

enum { MAX_THREADS = 1024, STACK_BYTES = 64 << 10, WORDS = 72 };

/* Every argument of a kernel is a 64-bit word, and the caller may pass too many. */
#define EIGHT(i)                                                                                   \
    w[i], w[(i) + 1], w[(i) + 2], w[(i) + 3], w[(i) + 4], w[(i) + 5], w[(i) + 6], w[(i) + 7]
#define EIGHT_TYPES uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t
typedef void kernel(EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES,
                    EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES);

static struct {
    kernel *function;
    uint64_t words[WORDS];
    unsigned team, teams, thread, threads;
    unsigned finished; /* threads of this team */
    ucontext_t scheduler, contexts[MAX_THREADS];
    bool done[MAX_THREADS];
    char stacks[MAX_THREADS][STACK_BYTES];
} grid;

unsigned emulated_tid(void)
{
    return grid.thread;
}

unsigned emulated_ntid(void)
{
    return grid.threads;
}

unsigned emulated_ctaid(void)
{
    return grid.team;
}

unsigned emulated_nctaid(void)
{
    return grid.teams;
}

void emulated_barrier(void)
{
    (void)swapcontext(&grid.contexts[grid.thread], &grid.scheduler);
}

/* With one team at a time, memory is always in order. */
void emulated_fence(void)
{
}

static void run_thread(void)
{
    const uint64_t *const w = grid.words;
    grid.function(EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48),
                  EIGHT(56), EIGHT(64));
    grid.done[grid.thread] = true;
    grid.finished++;
}

/* Odd teams take their threads backwards, so that a missing barrier cannot hide behind one order.
 */
static void run_team(void)
{
    grid.finished = 0;
    for (unsigned i = 0; i < grid.threads; i++) {
        ucontext_t *const context = &grid.contexts[i];
        if (!context->uc_link)
            (void)getcontext(context);
        context->uc_stack = (stack_t){.ss_sp = grid.stacks[i], .ss_size = STACK_BYTES};
        context->uc_link = &grid.scheduler;
        makecontext(context, run_thread, 0);
        grid.done[i] = false;
    }
    while (grid.finished < grid.threads)
        for (unsigned i = 0; i < grid.threads; i++) {
            grid.thread = grid.team % 2 ? grid.threads - 1 - i : i;
            if (!grid.done[grid.thread])
                (void)swapcontext(&grid.scheduler, &grid.contexts[grid.thread]);
        }
}

void *emulator_variable(const char *name)
{
    return dlsym(dlopen("libcuda.so", RTLD_LAZY), name);
}

bool emulator_run(const char *name, unsigned teams, unsigned threads, const void *arguments,
                  size_t bytes)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    kernel *const function = (kernel *)emulator_variable(name);
    if (!function || threads > MAX_THREADS || bytes > sizeof grid.words)
        return false;
    pthread_mutex_lock(&lock);
    grid.function = function;
    grid.teams = teams;
    grid.threads = threads;
    memcpy(grid.words, arguments, bytes);
    for (grid.team = 0; grid.team < teams; grid.team++)
        run_team();
    pthread_mutex_unlock(&lock);
    return true;
}
