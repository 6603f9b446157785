/* For the benchmark, and for the programs in peers/, which have no harness. */
#ifndef FERRY_BENCH_STOPWATCH_H
#define FERRY_BENCH_STOPWATCH_H

#include <stdlib.h>
#include <time.h>

static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    (void)clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline double bench_now(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

static inline int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* It sorts them. */
static inline double median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
    return values[count / 2];
}

#endif
