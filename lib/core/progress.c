#include "core/progress.h"

#include "core/cancel.h"
#include "core/clock.h"
#include "core/entry.h"

#include <sched.h>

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

bool progress_spin(const struct progress *progress, uint64_t count)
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

struct sleeper {
    struct link link;
    struct progress *progress;
    uint64_t count;
    pthread_cond_t woken;
};

static struct sleeper *sleeper_at(struct link *link)
{
    return RECORD_OF(link, struct sleeper, link);
}

static void set_wake_at(struct progress *progress)
{
    struct link *const first = progress->sleepers.next;
    progress->wake_at = first == &progress->sleepers ? 0 : sleeper_at(first)->count;
}

static void lie_down(struct sleeper *self)
{
    struct link *const head = &self->progress->sleepers;
    pthread_mutex_lock(&self->progress->lock);
    if (!head->next)
        list_init(head);
    /* From the end, as later sleepers mostly want later counts. */
    struct link *place = head->previous;
    if (self->count < self->progress->wake_at)
        place = head;
    while (place != head && sleeper_at(place)->count > self->count)
        place = place->previous;
    link_after(place, &self->link);
    set_wake_at(self->progress);
}

static void get_up(void *sleeper)
{
    struct sleeper *const self = sleeper;
    if (self->link.next) {
        link_remove(&self->link);
        set_wake_at(self->progress);
    }
    pthread_mutex_unlock(&self->progress->lock);
    pthread_cond_destroy(&self->woken);
}

/* A sleeper sets wake_at and then reads the count; progress_raise does the reverse. Both are
   sequentially consistent, so one of them sees the other. */
static void sleep_until(struct progress *progress, uint64_t count, const struct timespec *deadline)
{
    struct sleeper self = {.progress = progress, .count = count, .woken = PTHREAD_COND_INITIALIZER};
    lie_down(&self);
    pthread_cleanup_push(get_up, &self);
    while (progress->count < count)
        if (deadline ? pthread_cond_timedwait(&self.woken, &progress->lock, deadline)
                     : pthread_cond_wait(&self.woken, &progress->lock))
            break;
    pthread_cleanup_pop(true);
}

static void sleep_uncancelled(struct progress *progress, uint64_t count,
                              const struct timespec *deadline)
{
    const int before = cancel_hold();
    sleep_until(progress, count, deadline);
    cancel_restore(before);
    cancel_at_next_entry();
}

void progress_wait(struct progress *progress, uint64_t count)
{
    if (!progress_spin(progress, count))
        sleep_uncancelled(progress, count, NULL);
}

void progress_wait_cancellably(struct progress *progress, uint64_t count)
{
    if (progress->count >= count)
        return;
    pthread_testcancel();
    if (!progress_spin(progress, count))
        sleep_until(progress, count, NULL);
}

bool progress_wait_for(struct progress *progress, uint64_t count, int milliseconds)
{
    if (progress_spin(progress, count))
        return true;
    const struct timespec deadline = deadline_after(milliseconds);
    sleep_uncancelled(progress, count, &deadline);
    return progress->count >= count;
}

void progress_raise(struct progress *progress, uint64_t count)
{
    progress->count = count;
    const uint64_t wake_at = progress->wake_at;
    if (!wake_at || count < wake_at)
        return;
    pthread_mutex_lock(&progress->lock);
    struct link *const head = &progress->sleepers;
    while (head->next != head && sleeper_at(head->next)->count <= count) {
        pthread_cond_signal(&sleeper_at(head->next)->woken);
        link_remove(head->next);
    }
    set_wake_at(progress);
    pthread_mutex_unlock(&progress->lock);
}
