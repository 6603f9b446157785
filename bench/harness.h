/* Times contenders in turns within one run, and prints their ratios beside the targets. */
#ifndef FERRY_BENCH_HARNESS_H
#define FERRY_BENCH_HARNESS_H

#include "core/count.h"
#include "stopwatch.h"

#include <ferry.h>

#include <stdbool.h>

enum { MAX_BLAS = 4 };

struct options {
    int device;        /* FERRY_HOST only in a host build, or if the user asked for it */
    bool quick;        /* small sizes and few turns: it shows that all runs, and judges nothing */
    bool skip_host;    /* leave out the rows of the host */
    const char *match; /* run only the cases whose names contain this, or null */
    const char *cases; /* a file of permutations, or null */
    const char *blas[MAX_BLAS]; /* the peers' files; with none, the usual ones are looked for */
};

extern struct options options;

/* The places to measure: the host, unless it is skipped, and then the device, if there is one. */
int bench_places(int places[2]);

/* Whether the host's own code can work on this device's memory, as on LLVM's CPU device. */
bool bench_shares_memory(int device);

/* Whether to run a case; if so, shows it as progress. */
bool bench_begin(const char *name);

struct contender {
    /* Does the work `repeats` times, and returns when it is complete. */
    void (*run)(void *context, int64_t repeats);
    void *context;
    bool own_threads; /* it has its own thread pool, so all pools must rest between turns */
    double seconds;   /* the result: the median over the turns of the time for one repeat */
};

void bench_in_turns(struct contender *contenders, int count);

enum goal { NO_GOAL, AT_LEAST, AT_MOST };

/* A line of output. Its ratio is ferry / peer. */
struct row {
    const char *name;
    int device;
    const char *versus;
    const char *unit;
    double ferry, peer;
    enum goal goal;
    double target;
};

void bench_report(struct row row);

/* Reports speeds in GB/s; a target of 0 is none. Returns the ratio. */
double bench_report_speed(const char *name, int device, const char *versus, double bytes,
                          double ferry_seconds, double peer_seconds, double at_least);

/* Times Ferry and its peer in turns, and reports that. A peer with no `run` is missing, or cannot
   reach the memory: Ferry's own speed is then only noted, and the ratio is 0. */
double bench_compare(const char *name, int device, struct contender both[2], const char *versus,
                     double bytes, double target);

/* Reports times in nanoseconds; a target of 0 is none. */
void bench_report_cost(const char *name, int device, const char *versus, double ferry_seconds,
                       double peer_seconds, double at_most);

/* A line for people, on stderr. */
__attribute__((format(printf, 1, 2))) void bench_note(const char *format, ...);

/* Ends the program, as a failed call or a wrong result must. */
__attribute__((noreturn, format(printf, 1, 2))) void bench_fail(const char *format, ...);

#define CHECK(call)                                                                                \
    do {                                                                                           \
        if ((call) != FERRY_OK)                                                                    \
            bench_fail("%s", ferry_last_error());                                                  \
    } while (0)

double bench_cpu_seconds(void);

/* Waits until no thread of the process is spinning. */
void bench_rest(void);

/* Zeroed memory of the device, with its pages touched, for ferry_free(). */
void *bench_alloc(int device, size_t bytes);

/* For main.c */
void bench_start_output(bool csv);
void bench_start_suite(const char *name);
int bench_finish_output(void);

/* Registers a suite. They run by ascending `order`. */
void bench_add_suite(const char *name, int order, void (*run)(void));

#define BENCH_SUITE(name, order)                                                                   \
    static void suite_##name(void);                                                                \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        bench_add_suite(#name, order, suite_##name);                                               \
    }                                                                                              \
    static void suite_##name(void)

#endif
