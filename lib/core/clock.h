#ifndef FERRY_CORE_CLOCK_H
#define FERRY_CORE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline int64_t clock_nanoseconds(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* For POSIX's timed waits. */
static inline struct timespec deadline_after(int milliseconds)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_REALTIME, &now);
    const int64_t end = now.tv_nsec + (int64_t)milliseconds * 1000000;
    return (struct timespec){now.tv_sec + end / 1000000000, end % 1000000000};
}

static inline void sleep_a_millisecond(void)
{
    (void)nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

#endif
