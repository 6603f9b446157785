/* How the time of each kind of object and queue grows with its count. */
#include "harness.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { FACTOR = 10, AT_MOST_TIMES = 15, TURNS = 9, PAGE = FERRY_MANAGED_PAGE, ROW = 8 };

/* What a case has ready. It gives back all that it takes. */
struct stage {
    int device;
    int64_t n;
    void **things;     /* room for 2 n */
    ferry_view *views; /* likewise */
    double *data;      /* 2 n rows, on the device */
    double *host;      /* likewise, on the host */
    ferry_stream *stream, *other;
};

/* Visits 0 to n - 1 in no simple order, since the step is a prime that divides no count. */
static int64_t shuffled(const struct stage *s, int64_t i)
{
    return i * 7919 % s->n;
}

static void fill_one(const struct stage *s, ferry_stream *stream)
{
    CHECK(FERRY_FILL(s->host, FERRY_HOST, 1, 1, stream));
}

static atomic_bool gate_is_open;

static int wait_at_gate(void *unused)
{
    (void)unused;
    while (!gate_is_open)
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    return 0;
}

/* Stands for a long kernel. */
static void close_gate(const struct stage *s)
{
    gate_is_open = false;
    CHECK(ferry_stream_call(wait_at_gate, NULL, 0, s->stream));
}

static void open_gate(const struct stage *s)
{
    gate_is_open = true;
    CHECK(ferry_stream_sync(s->stream));
}

static int do_nothing(void *unused)
{
    (void)unused;
    return 0;
}

static void use_streams(const struct stage *s, unsigned flags, bool with_work)
{
    for (int64_t i = 0; i < s->n; i++) {
        ferry_stream *stream;
        CHECK(ferry_stream_create(s->device, flags, &stream));
        if (with_work)
            CHECK(ferry_stream_call(do_nothing, NULL, 0, stream));
        s->things[i] = stream;
    }
    for (int64_t i = 0; i < s->n; i++)
        CHECK(ferry_stream_destroy(s->things[shuffled(s, i)]));
}

static void shared_streams(const struct stage *s)
{
    use_streams(s, FERRY_STREAM_SHARED, true);
}

static void task_streams(const struct stage *s)
{
    use_streams(s, FERRY_STREAM_TASKS, true);
}

static void destroyed_streams(const struct stage *s)
{
    use_streams(s, FERRY_STREAM_TASKS, false);
    for (int64_t i = 0; i < s->n; i++) {
        CHECK(ferry_alloc(s->device, FERRY_MEM_DEVICE, 64, s->things));
        CHECK(ferry_free(*s->things));
    }
}

static void events(const struct stage *s)
{
    for (int64_t i = 0; i < s->n; i++) {
        ferry_event *event;
        CHECK(ferry_event_create(0, &event));
        CHECK(ferry_event_record(event, s->stream));
        CHECK(ferry_stream_wait(s->other, event));
        s->things[i] = event;
    }
    CHECK(ferry_stream_sync(s->other));
    for (int64_t i = 0; i < s->n; i++)
        CHECK(ferry_event_destroy(s->things[shuffled(s, i)]));
}

static void queued_operations(const struct stage *s)
{
    close_gate(s);
    for (int64_t i = 0; i < s->n; i++)
        fill_one(s, s->stream);
    open_gate(s);
}

static void queued_callbacks(const struct stage *s)
{
    close_gate(s);
    for (int64_t i = 0; i < s->n; i++)
        CHECK(ferry_stream_call(do_nothing, &i, sizeof i, s->stream));
    open_gate(s);
}

static void report_leaks(void)
{
    size_t length;
    CHECK(ferry_memory_report(NULL, 0, &length));
}

static void blocks(const struct stage *s)
{
    for (int64_t i = 0; i < s->n; i++)
        CHECK(ferry_alloc(s->device, FERRY_MEM_DEVICE, 64, &s->things[i]));
    report_leaks();
    for (int64_t i = 0; i < s->n; i++)
        CHECK(ferry_free(s->things[shuffled(s, i)]));
}

static void take_blocks(const struct stage *s, ferry_stream *stream)
{
    for (int64_t i = 0; i < s->n; i++)
        CHECK(ferry_pool_alloc(s->device, FERRY_MEM_DEVICE, 64, &s->things[i], stream));
}

static void give_blocks_back(const struct stage *s, ferry_stream *stream)
{
    for (int64_t i = 0; i < s->n; i++)
        CHECK(ferry_pool_free(s->things[shuffled(s, i)], stream));
}

static void cached_blocks(const struct stage *s)
{
    for (int round = 0; round < 2; round++) {
        take_blocks(s, FERRY_NOW);
        give_blocks_back(s, FERRY_NOW);
    }
    CHECK(ferry_pool_trim(s->device, FERRY_MEM_DEVICE, 0));
}

static void pending_blocks(const struct stage *s)
{
    close_gate(s);
    take_blocks(s, s->stream);
    give_blocks_back(s, s->stream);
    take_blocks(s, s->other);
    give_blocks_back(s, s->other);
    open_gate(s);
    CHECK(ferry_pool_trim(s->device, FERRY_MEM_DEVICE, 0));
}

/* The pools themselves are two for each device. This fills the device's and the host's, with
   blocks of many sizes. */
static void pools(const struct stage *s)
{
    for (int64_t i = 0; i < s->n; i++)
        CHECK(ferry_pool_alloc(i % 2 ? s->device : FERRY_HOST,
                               i / 2 % 2 ? FERRY_MEM_PINNED : FERRY_MEM_DEVICE,
                               (size_t)(1 + i / 4 % 8) * 64, &s->things[i], FERRY_NOW));
    give_blocks_back(s, FERRY_NOW);
    for (int kind = FERRY_MEM_DEVICE; kind <= FERRY_MEM_PINNED; kind++) {
        CHECK(ferry_pool_trim(s->device, kind, 0));
        CHECK(ferry_pool_trim(FERRY_HOST, kind, 0));
    }
}

static void mappings(const struct stage *s)
{
    const size_t bytes = ROW * sizeof *s->host;
    for (int64_t i = 0; i < s->n; i++)
        CHECK(ferry_map(s->device, s->host + i * ROW, bytes, FERRY_TO_DEVICE));
    report_leaks();
    for (int64_t i = 0; i < s->n; i++)
        CHECK(ferry_unmap(s->device, s->host + shuffled(s, i) * ROW, bytes, FERRY_TO_HOST));
}

/* Of two matrices: n destinations, then n sources. Columns interleave, and rows do not. */
static void describe_lines(const struct stage *s, bool columns)
{
    for (int64_t i = 0; i < 2 * s->n; i++) {
        double *const start = s->data + (columns ? i / s->n * s->n * ROW + i % s->n : i * ROW);
        const int64_t stride = (columns ? s->n : 1) * (int64_t)sizeof *start;
        CHECK(ferry_view_init(&s->views[i], start, s->device, FERRY_F64, 1, &(int64_t){ROW},
                              &stride));
    }
}

static void plans(const struct stage *s)
{
    describe_lines(s, false);
    for (int64_t i = 0; i < s->n; i++) {
        ferry_plan *plan;
        CHECK(ferry_plan_create(1, &s->views[i], &s->views[s->n + i], 0, &plan));
        CHECK(ferry_plan_run(plan, FERRY_NOW));
        s->things[i] = plan;
    }
    for (int64_t i = 0; i < s->n; i++)
        CHECK(ferry_plan_destroy(s->things[shuffled(s, i)]));
}

static void batch_entries(const struct stage *s)
{
    describe_lines(s, false);
    CHECK(ferry_copy_batch((int)s->n, s->views, s->views + s->n, FERRY_NOW));
}

static void interleaved_entries(const struct stage *s)
{
    describe_lines(s, true);
    ferry_plan *plan;
    CHECK(ferry_plan_create((int)s->n, s->views, s->views + s->n, 0, &plan));
    CHECK(ferry_plan_run(plan, FERRY_NOW));
    char text[64];
    for (int i = 0; i < s->n; i++)
        CHECK(ferry_plan_explain(plan, i, text, sizeof text));
    CHECK(ferry_plan_destroy(plan));
}

/* The first `in_flight` are released on the stream. */
static void read_arrays(const struct stage *s, int64_t in_flight)
{
    for (int64_t i = 0; i < s->n; i++) {
        ferry_managed *array;
        CHECK(ferry_managed_create(FERRY_F64, ROW, &array));
        CHECK(ferry_managed_acquire(array, s->device, FERRY_READ, s->views, FERRY_NOW));
        CHECK(ferry_managed_release(array, s->views, i < in_flight ? s->stream : FERRY_NOW));
        s->things[i] = array;
    }
}

static void destroy_arrays(const struct stage *s)
{
    for (int64_t i = 0; i < s->n; i++)
        CHECK(ferry_managed_destroy(s->things[shuffled(s, i)]));
}

static void managed_arrays(const struct stage *s)
{
    read_arrays(s, 0);
    report_leaks();
    destroy_arrays(s);
}

static void evictions(const struct stage *s)
{
    CHECK(ferry_budget_set(s->device, (size_t)(s->n / 2 + 1) * ROW * sizeof(double)));
    close_gate(s);
    read_arrays(s, s->n / 2);
    open_gate(s);
    destroy_arrays(s);
    CHECK(ferry_budget_set(s->device, SIZE_MAX));
}

/* On the host, where no page moves, so that the time is that of the records. */
static void use_tiles(const struct stage *s, bool hold_all)
{
    ferry_managed *array;
    CHECK(ferry_managed_create(FERRY_I8, s->n * PAGE, &array));
    close_gate(s);
    for (int64_t i = 0; i < s->n; i++) {
        CHECK(ferry_managed_acquire_range(array, i * PAGE, PAGE, FERRY_HOST, FERRY_READ_WRITE,
                                          &s->views[i], s->stream));
        if (!hold_all)
            CHECK(ferry_managed_release(array, &s->views[i], s->stream));
    }
    for (int64_t i = 0; i < s->n && hold_all; i++)
        CHECK(ferry_managed_release(array, &s->views[i], FERRY_NOW));
    open_gate(s);
    CHECK(ferry_managed_destroy(array));
}

static void tiles(const struct stage *s)
{
    use_tiles(s, false);
}

static void held_accesses(const struct stage *s)
{
    use_tiles(s, true);
}

static void formulas(const struct stage *s)
{
    static int number;
    for (int64_t i = 0; i < s->n; i++) {
        char text[32];
        snprintf(text, sizeof text, "x += %d", ++number);
        CHECK(FERRY_EVAL(FERRY_NOW, text, FERRY_ARRAY(s->data, s->device, ROW)));
    }
}

struct growth {
    const char *name;
    int64_t usual;
    void (*run)(const struct stage *stage);
    bool needs_device;
};

static double seconds_at(const struct growth *growth, struct stage stage, int64_t n)
{
    stage.n = n;
    const int turns = options.quick ? 1 : TURNS;
    double seconds[TURNS];
    growth->run(&stage);
    for (int turn = 0; turn < turns; turn++) {
        const double start = bench_now();
        growth->run(&stage);
        seconds[turn] = bench_now() - start;
    }
    return median(seconds, turns);
}

/* The small count goes first, and not in turns: what the large one leaves must not slow it. */
static void bench_growth(const struct growth *growth, int device)
{
    const int64_t usual = options.quick ? growth->usual / 10 : growth->usual;
    char name[64], versus[32];
    snprintf(name, sizeof name, "%d %s", (int)(FACTOR * usual), growth->name);
    snprintf(versus, sizeof versus, "%d of them", (int)usual);
    if ((growth->needs_device && device == FERRY_HOST) || !bench_begin(name))
        return;
    const size_t room = (size_t)usual * 2 * FACTOR;
    struct stage stage = {.device = device,
                          .things = bench_alloc(FERRY_HOST, room * sizeof(void *)),
                          .views = bench_alloc(FERRY_HOST, room * sizeof(ferry_view)),
                          .data = bench_alloc(device, room * ROW * sizeof(double)),
                          .host = bench_alloc(FERRY_HOST, room * ROW * sizeof(double))};
    CHECK(ferry_stream_create(device, FERRY_STREAM_SHARED, &stage.stream));
    CHECK(ferry_stream_create(device, FERRY_STREAM_SHARED, &stage.other));
    const double few = seconds_at(growth, stage, usual);
    const double many = seconds_at(growth, stage, FACTOR * usual);
    CHECK(ferry_stream_destroy(stage.stream));
    CHECK(ferry_stream_destroy(stage.other));
    void *const memory[] = {(void *)stage.things, stage.views, stage.data, stage.host};
    for (size_t i = 0; i < COUNT_OF(memory); i++)
        CHECK(ferry_free(memory[i]));
    bench_report(
        (struct row){name, device, versus, "ms", many * 1e3, few * 1e3, AT_MOST, AT_MOST_TIMES});
}

BENCH_SUITE(growth, 70)
{
    /* A gated stream holds 4,096 operations. */
    static const struct growth table[] = {
        {"destroyed streams, and frees after them", 200, destroyed_streams, false},
        {"events", 1000, events, false},
        {"queued operations", 400, queued_operations, false},
        {"queued callbacks", 400, queued_callbacks, false},
        {"blocks", 1000, blocks, false},
        {"cached pool blocks", 1000, cached_blocks, false},
        {"pending pool blocks", 1000, pending_blocks, false},
        {"blocks of 8 sizes, in all pools", 1000, pools, false},
        {"mappings", 500, mappings, true},
        {"plans", 1000, plans, false},
        {"batch entries", 1000, batch_entries, false},
        {"interleaved plan entries", 200, interleaved_entries, false},
        {"managed arrays", 1000, managed_arrays, false},
        {"tiles in flight", 1000, tiles, false},
        {"held accesses", 1000, held_accesses, false},
        {"arrays, evicting past those in flight", 1000, evictions, true},
        {"distinct formulas", 200, formulas, false},
        {"shared streams", 20, shared_streams, false},
        {"task streams", 20, task_streams, false},
    };
    for (size_t i = 0; i < COUNT_OF(table); i++)
        bench_growth(&table[i], options.device);
}
