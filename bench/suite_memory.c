/* Pools against malloc, and managed arrays under the steps of examples/coherence. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

enum {
    PAGE = FERRY_MANAGED_PAGE,
    PAGES = 32,
    VECTOR_BYTES = PAGES * PAGE,
    ELEMENT_BYTES = 16,
    ACTIVE = 32,
};

static int64_t counter(int device, int key)
{
    int64_t value;
    CHECK(ferry_counter_get(device, key, &value));
    return value;
}

struct pool_case {
    int device, kind;
    size_t bytes;
    ferry_stream *stream;
};

static void run_pool(void *context, int64_t repeats)
{
    const struct pool_case c = *(struct pool_case *)context;
    for (int64_t i = 0; i < repeats; i++) {
        void *block;
        CHECK(ferry_pool_alloc(c.device, c.kind, c.bytes, &block, c.stream));
        CHECK(ferry_pool_free(block, c.stream));
    }
}

static void run_malloc(void *context, int64_t repeats)
{
    const size_t bytes = ((struct pool_case *)context)->bytes;
    for (int64_t i = 0; i < repeats; i++) {
        void *volatile block = malloc(bytes); /* or the compiler removes both calls */
        free(block);
    }
}

static void bench_pool(struct pool_case c, const char *stream_name)
{
    char name[80];
    snprintf(name, sizeof name, "%s pool, %zu B, %s",
             c.kind == FERRY_MEM_PINNED ? "pinned" : "device", c.bytes, stream_name);
    if (!bench_begin(name))
        return;
    struct contender contenders[] = {{.run = run_pool, .context = &c},
                                     {.run = run_malloc, .context = &c}};
    bench_in_turns(contenders, 2);
    bench_report_cost(name, c.device, "malloc and free", contenders[0].seconds,
                      contenders[1].seconds, 5);
}

/* The pool's own misses, as the counters leave the host out. */
static int64_t runtime_calls(int device)
{
    int64_t misses;
    CHECK(ferry_pool_get(device, FERRY_MEM_DEVICE, FERRY_POOL_MISSES, &misses));
    return device == FERRY_HOST ? misses : counter(device, FERRY_COUNT_ALLOCATIONS);
}

static void bench_warm_pool(int device, ferry_stream *stream)
{
    enum { SIZES = 20, ROUNDS = 1000 };
    const char *const name = "warm pool, calls to the runtime";
    if (!bench_begin(name))
        return;
    int64_t cold = 0;
    for (int round = 0; round <= ROUNDS; round++) {
        void *blocks[SIZES];
        for (int i = 0; i < SIZES; i++)
            CHECK(ferry_pool_alloc(device, FERRY_MEM_DEVICE, (size_t)3 << i, &blocks[i], stream));
        for (int i = 0; i < SIZES; i++)
            CHECK(ferry_pool_free(blocks[i], stream));
        cold = round == 0 ? runtime_calls(device) : cold;
    }
    bench_report((struct row){name, device, "no pool", "calls",
                              (double)(runtime_calls(device) - cold), SIZES * ROUNDS, AT_MOST, 0});
}

static void bench_pools(int device)
{
    ferry_stream *tasks, *shared;
    CHECK(ferry_stream_create(device, FERRY_STREAM_TASKS, &tasks));
    CHECK(ferry_stream_create(device, FERRY_STREAM_SHARED, &shared));
    /* glibc serves the first from a cache of the thread's own, its fastest path. */
    const size_t sizes[] = {256, 1 << 20};
    for (size_t i = 0; i < 2; i++) {
        bench_pool((struct pool_case){device, FERRY_MEM_DEVICE, sizes[i], FERRY_NOW}, "now");
        bench_pool((struct pool_case){device, FERRY_MEM_DEVICE, sizes[i], tasks}, "task stream");
        bench_pool((struct pool_case){device, FERRY_MEM_PINNED, sizes[i], shared}, "shared stream");
    }
    bench_warm_pool(device, shared);
    CHECK(ferry_stream_destroy(tasks));
    CHECK(ferry_stream_destroy(shared));
    CHECK(ferry_pool_trim(device, FERRY_MEM_DEVICE, 0));
    CHECK(ferry_pool_trim(device, FERRY_MEM_PINNED, 0));
}

struct workload {
    int device;
    bool whole; /* acquire all of a vector, which is what tracking whole buffers comes to */
    uint64_t random;
    ferry_managed **vectors;
};

static ferry_managed **create_vectors(int64_t count)
{
    ferry_managed **const vectors =
        bench_alloc(FERRY_HOST, (size_t)count * sizeof(ferry_managed *));
    for (int64_t i = 0; i < count; i++)
        CHECK(ferry_managed_create(FERRY_C64, VECTOR_BYTES / ELEMENT_BYTES, &vectors[i]));
    return vectors;
}

static void destroy_vectors(ferry_managed **vectors, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        CHECK(ferry_managed_destroy(vectors[i]));
    CHECK(ferry_free(vectors));
}

/* Ferry's part of each step; the program's own kernel would only hide it. */
static void run_steps(void *context, int64_t steps)
{
    struct workload *const w = context;
    for (int64_t i = 0; i < steps; i++) {
        w->random = w->random * 6364136223846793005U + 1442695040888963407U;
        const uint64_t bits = w->random >> 40;
        ferry_managed *const vector = w->vectors[(bits >> 2) % ACTIVE];
        const int64_t first = (int64_t)(bits >> 12) % PAGES * (PAGE / ELEMENT_BYTES);
        ferry_view view;
        CHECK(ferry_managed_acquire_range(
            vector, w->whole ? 0 : first, w->whole ? VECTOR_BYTES / ELEMENT_BYTES : 1,
            bits & 1 ? w->device : FERRY_HOST, bits & 2 ? FERRY_READ_WRITE : FERRY_READ, &view,
            FERRY_NOW));
        CHECK(ferry_managed_release(vector, &view, FERRY_NOW));
    }
}

static double kib_a_step(int device, bool whole, int64_t steps)
{
    struct workload w = {device, whole, 1, create_vectors(ACTIVE)};
    const int64_t before = counter(device, FERRY_COUNT_BYTES);
    run_steps(&w, steps);
    const int64_t moved = counter(device, FERRY_COUNT_BYTES) - before;
    destroy_vectors(w.vectors, ACTIVE);
    return (double)moved / 1024 / (double)steps;
}

static void bench_traffic(const char *name, int device, size_t budget)
{
    if (!bench_begin(name))
        return;
    const int64_t steps = options.quick ? 1000 : 100000;
    CHECK(ferry_budget_set(device, budget));
    const double by_page = kib_a_step(device, false, steps);
    const double by_buffer = kib_a_step(device, true, steps / 10);
    CHECK(ferry_budget_set(device, SIZE_MAX));
    bench_report((struct row){name, device, "two pages", "KiB/step", by_page, 8, AT_MOST, 1});
    bench_report((struct row){name, device, "Ferry, whole arrays", "KiB/step", by_page, by_buffer,
                              NO_GOAL, 0});
}

/* The other arrays, which the steps leave alone. Small ones can all be on the device. */
static void add_bystanders(ferry_managed **arrays, int64_t count, int device, bool resident)
{
    for (int64_t i = 0; i < count; i++) {
        CHECK(ferry_managed_create(FERRY_I8, resident ? 64 : VECTOR_BYTES, &arrays[i]));
        if (resident)
            CHECK(ferry_managed_prefetch(arrays[i], 0, 64, device, FERRY_NOW));
    }
}

static double step_seconds(struct workload *w)
{
    const int64_t steps = options.quick ? 100 : 50000;
    run_steps(w, steps / 5); /* making the other arrays emptied the caches */
    const double start = bench_now();
    run_steps(w, steps);
    return (bench_now() - start) / (double)steps;
}

/* Arrays belong to the process, so the two counts take turns by making and destroying the rest. */
static void bench_many_arrays(const char *name, int device, size_t budget, bool resident)
{
    if (!bench_begin(name))
        return;
    const int64_t few = (options.quick ? 100 : 10000) - ACTIVE, more = 9 * (few + ACTIVE);
    struct workload w = {device, false, 1, create_vectors(ACTIVE)};
    ferry_managed **const others =
        bench_alloc(FERRY_HOST, (size_t)(few + more) * sizeof(ferry_managed *));
    CHECK(ferry_budget_set(device, budget));
    add_bystanders(others, few, device, resident);
    enum { TURNS = 7 };
    double with_few[TURNS], with_more[TURNS];
    for (int turn = 0; turn < TURNS; turn++) {
        with_few[turn] = step_seconds(&w);
        add_bystanders(others + few, more, device, resident);
        with_more[turn] = step_seconds(&w);
        for (int64_t i = few; i < few + more; i++)
            CHECK(ferry_managed_destroy(others[i]));
    }
    destroy_vectors(others, few);
    destroy_vectors(w.vectors, ACTIVE);
    CHECK(ferry_budget_set(device, SIZE_MAX));
    bench_report_cost(name, device, "10,000 arrays", median(with_more, TURNS),
                      median(with_few, TURNS), 1.3);
}

#if defined __GLIBC__ && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
static double heap_bytes(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return (double)heap.uordblks + (double)heap.hblkhd;
}

/* All that the heap grows by beyond the data, with every vector on the device. It comes first, as
   records that earlier cases left for reuse would not show. The vectors are adopted, since malloc
   rounds blocks of this size to whole pages, as it would for any program. */
static void bench_bookkeeping(int device)
{
    const char *const name = "managed, bookkeeping";
    if (!bench_begin(name))
        return;
    enum { COUNT = 500 };
    ferry_managed *vectors[COUNT];
    char *const host = bench_alloc(FERRY_HOST, (size_t)COUNT * VECTOR_BYTES);
    void *plain[COUNT];

    /* The CPU device's memory is in the heap too, so that is measured apart. */
    const double empty = heap_bytes();
    const bool in_heap = device != FERRY_HOST && bench_shares_memory(device);
    for (int i = 0; i < COUNT; i++)
        plain[i] = in_heap ? malloc(VECTOR_BYTES) : NULL;
    const double device_data = heap_bytes() - empty, before = heap_bytes();
    for (int64_t i = 0; i < COUNT; i++) {
        CHECK(ferry_managed_adopt(host + i * VECTOR_BYTES, FERRY_I8, VECTOR_BYTES, &vectors[i]));
        CHECK(ferry_managed_prefetch(vectors[i], 0, VECTOR_BYTES, device, FERRY_NOW));
    }
    const double overhead = heap_bytes() - before - device_data;
    for (int i = 0; i < COUNT; i++) {
        CHECK(ferry_managed_destroy(vectors[i]));
        free(plain[i]);
    }
    CHECK(ferry_free(host));
    bench_report((struct row){name, device, "the data", "B/vector", overhead / COUNT, VECTOR_BYTES,
                              AT_MOST, 0.01});
}
#else
static void bench_bookkeeping(int device)
{
    (void)device;
    bench_note("managed arrays' bookkeeping is not measured: that takes glibc's mallinfo2");
}
#endif

BENCH_SUITE(memory, 60)
{
    const int device = options.device;
    const size_t half = (size_t)ACTIVE * VECTOR_BYTES / 2;
    bench_bookkeeping(device);
    bench_pools(device);
    if (device != FERRY_HOST) {
        bench_traffic("managed, bytes moved", device, SIZE_MAX);
        bench_traffic("managed, bytes moved, budget of half", device, half);
        bench_many_arrays("step, 100,000 arrays, budget of half", device, half, false);
    }
    bench_many_arrays("step, 100,000 resident arrays", device, SIZE_MAX, true);
}
