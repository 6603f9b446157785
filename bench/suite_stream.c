/* What streams cost: for each operation, when idle, in kernel speed and in memory. */
#include "bare.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static const char *case_name(const char *kind, const char *what)
{
    static char name[80];
    snprintf(name, sizeof name, "%s stream: %s", kind, what);
    return name;
}

static void run_round_trips(void *pair, int64_t repeats)
{
    for (; repeats > 0; repeats--)
        run_ferry_copy(pair, 1);
}

static void run_saxpy(void *pair, int64_t repeats)
{
    const struct pair *const views = pair;
    for (; repeats > 0; repeats--)
        CHECK(ferry_saxpy(views->dst.device, views->dst.extent[0], 2, views->src.data, 1,
                          views->dst.data, 1, views->stream));
    CHECK(ferry_stream_sync(views->stream));
}

static void time_small(const char *kind, bool tasks, struct pair *pair)
{
    const struct {
        const char *what;
        void (*run)(void *, int64_t);
        double at_most;
    } cases[] = {
        {"queued copy of 16 floats", run_ferry_copy, 1.5},
        {"queued AXPY of 16 floats", run_saxpy, 1.5},
        {"submit and sync", run_round_trips, tasks ? 0 : 4},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *const name = case_name(kind, cases[i].what);
        if (!bench_begin(name))
            continue;
        struct contender contenders[] = {
            {.run = cases[i].run, .context = pair, .own_threads = true},
            {.run = tasks ? run_bare_nowait : run_bare_target, .context = pair}};
        bench_in_turns(contenders, 2);
        bench_report_cost(name, pair->dst.device, tasks ? "bare nowait depend" : "bare target",
                          contenders[0].seconds, contenders[1].seconds, cases[i].at_most);
    }
}

/* A transpose, since one core alone can nearly fill the memory bus with a plain copy. */
static void time_large(const char *kind, int device, ferry_stream *stream)
{
    const char *const name = case_name(kind, "transpose of 8192^2 floats");
    if (!bench_begin(name))
        return;
    const int64_t side = options.quick ? 256 : 8192;
    struct pair direct = pair_of_vectors(device, device, FERRY_F32, side * side);
    CHECK(ferry_view_init(&direct.src, direct.src.data, device, FERRY_F32, 2,
                          (int64_t[]){side, side}, (int64_t[]){4 * side, 4}));
    CHECK(ferry_view_like(&direct.dst, &direct.src, direct.dst.data, device));
    struct pair queued = direct;
    queued.stream = stream;
    struct contender contenders[] = {
        {.run = run_ferry_copy, .context = &queued, .own_threads = true},
        {.run = run_ferry_copy, .context = &direct}};
    bench_in_turns(contenders, 2);
    bench_report_speed(name, device, "FERRY_NOW", pair_bytes(&direct), contenders[0].seconds,
                       contenders[1].seconds, 0.95);
    pair_free(&direct);
}

static void time_idle(const char *kind, int device, ferry_stream *stream)
{
    const char *const name = case_name(kind, "CPU time from 20 ms after a kernel");
    if (!bench_begin(name))
        return;
    struct pair pair = pair_of_vectors(device, device, FERRY_F32, 1 << 20);
    pair.stream = stream;
    bench_rest();
    run_ferry_copy(&pair, 1);
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    const double start = bench_now();
    const double cpu = bench_cpu_seconds();
    nanosleep(&(struct timespec){.tv_nsec = options.quick ? 1000000 : 300000000}, NULL);
    bench_report((struct row){name, device, "time passed", "ms", (bench_cpu_seconds() - cpu) * 1e3,
                              (bench_now() - start) * 1e3, AT_MOST, 0.005});
    pair_free(&pair);
}

/* 0 where there is no /proc. */
static double resident_kibibytes(void)
{
    FILE *const file = fopen("/proc/self/statm", "r");
    if (!file)
        return 0;
    char line[128];
    char *second = NULL;
    const bool has_line = fgets(line, sizeof line, file) && strtod(line, &second) > 0;
    fclose(file);
    return has_line ? strtod(second, NULL) * (double)sysconf(_SC_PAGESIZE) / 1024 : 0;
}

static void measure_memory(const char *kind, struct pair *pair)
{
    const char *const name = case_name(kind, "growth over a million operations");
    const int64_t count = options.quick ? 1000 : 1000000;
    if (resident_kibibytes() == 0 || !bench_begin(name))
        return;
    run_ferry_copy(pair, count / 10);
    const double before = resident_kibibytes();
    for (int64_t i = 0; i < count; i++)
        CHECK(ferry_copy(&pair->dst, &pair->src, pair->stream));
    const double growth = resident_kibibytes() - before;
    CHECK(ferry_stream_sync(pair->stream));
    bench_report((struct row){name, pair->dst.device, "a byte an operation", "KiB",
                              growth > 0 ? growth : 0, (double)count / 1024, AT_MOST, 1});
}

static void time_kind(const char *kind, unsigned flags)
{
    const int device = options.device;
    struct pair small = pair_of_vectors(device, device, FERRY_F32, 16);
    CHECK(ferry_stream_create(device, flags, &small.stream));
    if (device != FERRY_HOST)
        time_small(kind, flags == FERRY_STREAM_TASKS, &small);
    time_large(kind, device, small.stream);
    time_idle(kind, device, small.stream);
    measure_memory(kind, &small);
    CHECK(ferry_stream_destroy(small.stream));
    pair_free(&small);
}

BENCH_SUITE(stream, 50)
{
    time_kind("shared", FERRY_STREAM_SHARED);
    time_kind("task", FERRY_STREAM_TASKS);
}
