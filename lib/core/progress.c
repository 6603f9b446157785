#include "core/progress.h"

#include "core/clock.h"

#include <sched.h>
#include <stdbool.h>

enum {
    /* Waking a sleeper takes about 10 us, so a short wait is cheaper awake. */
    SPIN_NANOSECONDS = 50000,
    YIELD_AFTER_NANOSECONDS = 4000,
    POLLS_A_CLOCK_READ = 16,
};

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static bool spin_for(const struct progress *progress, uint64_t count)
{
    int64_t start = 0;
    for (;;) {
        for (int i = 0; i < POLLS_A_CLOCK_READ; i++) {
            if (progress->count >= count)
                return true;
            relax();
        }
        const int64_t now = clock_nanoseconds();
        start = start ? start : now;
        if (now - start > SPIN_NANOSECONDS)
            return false;
        /* The thread that we wait for may need this core. */
        if (now - start > YIELD_AFTER_NANOSECONDS)
            sched_yield();
    }
}

/* A sleeper sets wake_at and then reads the count; progress_raise does the reverse. Both are
   sequentially consistent, so one of them sees the other. */
void progress_wait(struct progress *progress, uint64_t count)
{
    if (spin_for(progress, count))
        return;
    pthread_mutex_lock(&progress->lock);
    for (;;) {
        if (!progress->wake_at || count < progress->wake_at)
            progress->wake_at = count;
        if (progress->count >= count)
            break;
        pthread_cond_wait(&progress->risen, &progress->lock);
    }
    pthread_mutex_unlock(&progress->lock);
}

void progress_raise(struct progress *progress, uint64_t count)
{
    progress->count = count;
    const uint64_t wake_at = progress->wake_at;
    if (!wake_at || count < wake_at)
        return;
    pthread_mutex_lock(&progress->lock);
    progress->wake_at = 0;
    pthread_mutex_unlock(&progress->lock);
    pthread_cond_broadcast(&progress->risen);
}
