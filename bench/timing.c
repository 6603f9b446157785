#include "harness.h"

enum { TURNS = 7, QUICK_TURNS = 1, MAX_CONTENDERS = 12 };

double bench_cpu_seconds(void)
{
    return seconds_on(CLOCK_PROCESS_CPUTIME_ID);
}

void bench_rest(void)
{
    /* Longer than a scheduler tick, which is when other threads' time is added up. */
    const struct timespec nap = {.tv_nsec = 10000000};
    for (int naps = 0; naps < 60 && !options.quick; naps++) {
        const double before = bench_cpu_seconds();
        nanosleep(&nap, NULL);
        if (bench_cpu_seconds() - before < 1e-3)
            return;
    }
}

static double time_of(const struct contender *contender, int64_t repeats)
{
    const double start = bench_now();
    contender->run(contender->context, repeats);
    return bench_now() - start;
}

/* Wakes its threads, and leaves the caches as it has them. After a rest the kernel often puts two
   threads on one core, and takes some milliseconds to part them. */
static void warm_up(const struct contender *contender, int64_t repeats)
{
    const double end = bench_now() + (options.quick ? 0 : 8e-3);
    do
        contender->run(contender->context, repeats);
    while (bench_now() < end);
}

static int64_t repeats_for_a_turn(const struct contender *contender)
{
    const double turn_seconds = options.quick ? 1e-4 : 8e-3;
    warm_up(contender, 1);
    int64_t repeats = 1;
    double seconds = time_of(contender, repeats);
    while (seconds < turn_seconds / 4) {
        repeats *= 4;
        seconds = time_of(contender, repeats);
    }
    return (int64_t)((double)repeats * turn_seconds / seconds) + 1;
}

void bench_in_turns(struct contender *contenders, int count)
{
    if (count > MAX_CONTENDERS)
        bench_fail("%d contenders are more than %d", count, MAX_CONTENDERS);
    const int turns = options.quick ? QUICK_TURNS : TURNS;
    int64_t repeats[MAX_CONTENDERS];
    double seconds[MAX_CONTENDERS][TURNS];
    static bool other_pool_spins;
    for (int turn = 0; turn < turns; turn++) {
        for (int step = 0; step < count; step++) {
            /* Back and forth, so that none always follows the same other. */
            const int i = turn % 2 ? count - 1 - step : step;
            const struct contender *const contender = &contenders[i];
            if (contender->own_threads || other_pool_spins)
                bench_rest();
            other_pool_spins = contender->own_threads;
            if (turn == 0)
                repeats[i] = repeats_for_a_turn(contender);
            else
                warm_up(contender, repeats[i] / 2 + 1);
            seconds[i][turn] = time_of(contender, repeats[i]) / (double)repeats[i];
        }
    }
    for (int i = 0; i < count; i++)
        contenders[i].seconds = median(seconds[i], turns);
}
