/* ferry-sanitize's verdict on random programs, against a search of their graphs, and its memory. */
#include "api/property.h"
#include "support/support.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 48, EVENTS = 3, MAX_CALLS = 14, MAX_NODES = 2 * MAX_CALLS };

/* The host is the last timeline. */
enum { DEFAULT, ORDERED, ALSO_ORDERED, INDEPENDENT, TASKS, STREAMS, HOST = STREAMS, NONE = -1 };

/* Every call adds a node to a timeline, with an edge from each node that it directly follows. */
struct graph {
    int count;
    bool follows[MAX_NODES][MAX_NODES];
    uint64_t reads[MAX_NODES], writes[MAX_NODES]; /* a bit for each cell */
    int last[STREAMS + 1], recorded[EVENTS];
};

struct world {
    int device;
    double *cells;
    ferry_stream *stream[STREAMS + 1];
    ferry_event *event[EVENTS];
    struct rng rng;
    struct graph graph;
};

static void add_edge(struct graph *graph, int node, int earlier)
{
    if (earlier != NONE)
        graph->follows[node][earlier] = true;
}

static int add_node(struct graph *graph, int line)
{
    const int node = graph->count++;
    add_edge(graph, node, graph->last[line]);
    add_edge(graph, node, graph->last[HOST]);
    for (int other = ORDERED; other <= ALSO_ORDERED; other++)
        if (line == DEFAULT || line == other)
            add_edge(graph, node, graph->last[line == DEFAULT ? other : DEFAULT]);
    return graph->last[line] = node;
}

static bool has_race(struct graph *graph)
{
    for (int via = 0; via < graph->count; via++)
        for (int late = 0; late < graph->count; late++)
            for (int early = 0; early < graph->count; early++)
                graph->follows[late][early] |=
                    graph->follows[late][via] && graph->follows[via][early];
    for (int late = 0; late < graph->count; late++)
        for (int early = 0; early < late; early++)
            if (!graph->follows[late][early] &&
                (graph->writes[late] & (graph->reads[early] | graph->writes[early]) ||
                 graph->reads[late] & graph->writes[early]))
                return true;
    return false;
}

static int pick(struct world *world, int count)
{
    return (int)rng_between(&world->rng, 0, count - 1);
}

/* Two columns, either way round, of `rows` cells. */
static uint64_t random_section(struct world *world, int rows, ferry_view *view)
{
    const int step = 1 + pick(world, 3), pitch = rows * step + pick(world, 6);
    const int start = pick(world, CELLS - pitch - (rows - 1) * step),
              sign = pick(world, 2) ? 1 : -1;
    const int64_t extent[] = {rows, 2}, stride[] = {INT64_C(8) * step, INT64_C(8) * sign * pitch};
    assert_ok(ferry_view_init(view, world->cells + start + (sign < 0 ? pitch : 0), world->device,
                              FERRY_F64, 2, extent, stride));
    uint64_t cells = 0;
    for (int i = 0; i < 2 * rows; i++)
        cells |= UINT64_C(1) << (start + i / 2 * step + i % 2 * pitch);
    return cells;
}

static void random_operation(struct world *world, int line)
{
    ferry_view dst, src;
    ferry_stream *const stream = world->stream[line];
    const int rows = 1 + pick(world, 3), node = add_node(&world->graph, line);
    const uint64_t written = random_section(world, rows, &dst);
    const uint64_t read = random_section(world, rows, &src);
    const int kind = read & written ? 0 : pick(world, 4);
    const ferry_operand operands[] = {{.view = &dst}, {.view = &src}};
    assert_ok(kind == 0   ? ferry_fill(&dst, &(double){1}, stream)
              : kind == 1 ? ferry_copy(&dst, &src, stream)
              : kind == 2 ? ferry_eval("y = min(x, 1)", 2, operands, stream)
                          : ferry_swap(&dst, &src, 0, stream));
    world->graph.writes[node] = written | (kind == 3 ? read : 0);
    world->graph.reads[node] = kind == 0 ? 0 : read;
}

static int do_nothing(void *unused)
{
    (void)unused;
    return 0;
}

static void random_call(struct world *world)
{
    struct graph *const graph = &world->graph;
    const int line = pick(world, STREAMS + 1), event = pick(world, EVENTS), call = pick(world, 12);
    ferry_stream *const stream = world->stream[line];
    if (call < 5) {
        random_operation(world, line);
    } else if (call < 7) {
        assert_ok(ferry_event_record(world->event[event], stream));
        graph->recorded[event] = add_node(graph, line);
    } else if (call < 10 && graph->recorded[event] != NONE) {
        assert_ok(ferry_stream_wait(stream, world->event[event]));
        add_edge(graph, add_node(graph, line), graph->recorded[event]);
    } else if (call < 11 && !getenv("FERRY_SANITIZE")) {
        /* It may tell the host that it has run. With --overlap, when that is would be chance. */
        assert_ok(ferry_stream_call(do_nothing, NULL, 0, stream));
        const int callback = add_node(graph, line);
        add_edge(graph, add_node(graph, HOST), callback);
    } else {
        assert_ok(ferry_stream_sync(stream));
        const int end = line == DEFAULT ? add_node(graph, line) : graph->last[line];
        add_edge(graph, add_node(graph, HOST), end);
    }
}

static void open_world(struct world *world)
{
    static const unsigned flags[] = {[ORDERED] = FERRY_STREAM_SHARED,
                                     [ALSO_ORDERED] = FERRY_STREAM_SHARED,
                                     [INDEPENDENT] = FERRY_STREAM_SHARED | FERRY_STREAM_INDEPENDENT,
                                     [TASKS] = FERRY_STREAM_TASKS};
    *world = (struct world){.device = ferry_default_device(), .rng = rng_seeded(0)};
    assert_ok(ferry_stream_default(world->device, &world->stream[DEFAULT]));
    for (int line = ORDERED; line < STREAMS; line++)
        assert_ok(ferry_stream_create(world->device, flags[line], &world->stream[line]));
    for (int i = 0; i < EVENTS; i++)
        assert_ok(ferry_event_create(0, &world->event[i]));
    world->cells = device_alloc(world->device, CELLS * sizeof(double));
    assert_ok(FERRY_FILL(world->cells, world->device, CELLS, 0, FERRY_NOW));
}

static void close_world(struct world *world)
{
    for (int line = ORDERED; line < STREAMS; line++)
        assert_ok(ferry_stream_destroy(world->stream[line]));
    for (int i = 0; i < EVENTS; i++)
        assert_ok(ferry_event_destroy(world->event[i]));
    assert_ok(ferry_free(world->cells));
}

static void random_graphs_get_the_models_verdict(void **state)
{
    (void)state;
    struct world world;
    open_world(&world);
    strict_allow(FINDING_RACE);
    const int trials = scaled_trials(600);
    int racy = 0;
    for (int trial = 0; trial < trials; trial++) {
        world.graph = (struct graph){0};
        memset(world.graph.last, NONE, sizeof world.graph.last);
        memset(world.graph.recorded, NONE, sizeof world.graph.recorded);
        const int64_t before = strict_findings(FINDING_RACE);
        for (int calls = 2 + pick(&world, MAX_CALLS - 1); calls > 0; calls--)
            random_call(&world);
        assert_ok(ferry_device_sync(world.device));
        const bool expected = has_race(&world.graph);
        if ((strict_findings(FINDING_RACE) > before) != expected)
            fail_msg("trial %d: %s", trial, expected ? "a race was missed" : "a false alarm");
        racy += expected;
    }
    assert_in_range(racy, trials / 5, trials * 4 / 5);
    close_world(&world);
}

static size_t heap_bytes(void)
{
#if __GLIBC_PREREQ(2, 33)
    const struct mallinfo2 info = mallinfo2();
#else
    const struct mallinfo info = mallinfo();
#endif
    return (size_t)info.uordblks + (size_t)info.hblkhd;
}

/* The worst case: no sync, and no section twice. FERRY_TEST_REPEAT=50 makes a million operations.
 */
static void memory_stays_flat(void **state)
{
    (void)state;
    const int64_t rounds = scaled_trials(5000), warm = 2500;
    struct world world;
    open_world(&world);
    const int device = world.device;
    double *const x = device_alloc(device, 4 * (size_t)rounds * sizeof *x);
    double *const results = calloc((size_t)rounds, sizeof *results);
    size_t at_first = 0, most = 0;
    for (int64_t i = 0; i < rounds; i++) {
        ferry_stream *const stream = world.stream[ORDERED + i % 2];
        void *work = NULL;
        assert_ok(ferry_pool_alloc(device, FERRY_MEM_DEVICE, sizeof *x, &work, stream));
        assert_ok(FERRY_FILL((double *)work, device, 1, 2, stream));
        assert_ok(FERRY_COPY(x + 4 * i, device, (double *)work, device, 1, stream));
        assert_ok(ferry_pool_free(work, stream));
        assert_ok(ferry_dscal(device, 1, 2, x + 4 * i, 1, stream));
        assert_ok(FERRY_COPY(results + i, FERRY_HOST, x + 4 * i, device, 1, stream));
        assert_ok(ferry_event_record(world.event[0], stream));
        size_t *const peak = i < warm ? &at_first : &most;
        if (i % 50 == 0 && heap_bytes() > *peak)
            *peak = heap_bytes();
    }
    print_message("the heap's peak: %zu bytes at first, %zu by %d operations\n", at_first, most,
                  (int)(4 * rounds));
    /* A record that was kept for each would take over 4 MB. */
    assert_true(most < at_first + (512 << 10));
    assert_ok(ferry_free(x));
    assert_true(results[0] == 4 && results[rounds - 1] == 4);
    free(results);
    close_world(&world);
}

/* Each record has a clock, which would take 8 KB if it had room for every stream. */
static void idle_streams_take_no_room(void **state)
{
    (void)state;
    enum { IDLE = 1000, RECORDS = 1000 };
    static ferry_stream *idle[IDLE];
    struct world world;
    open_world(&world);
    double *const x = device_alloc(world.device, sizeof *x * 2 * RECORDS);
    for (int i = 0; i < IDLE; i++) {
        assert_ok(ferry_stream_create(world.device, FERRY_STREAM_SHARED, &idle[i]));
        assert_ok(FERRY_FILL(x, world.device, 1, 1, idle[i]));
        assert_ok(ferry_stream_sync(idle[i]));
    }
    const size_t before = heap_bytes();
    for (int64_t i = 0; i < RECORDS; i++)
        assert_ok(FERRY_FILL(x + 2 * i, world.device, 1, 1, world.stream[ORDERED]));
    assert_true(heap_bytes() < before + (size_t)RECORDS * 2048);
    for (int i = 0; i < IDLE; i++)
        assert_ok(ferry_stream_destroy(idle[i]));
    assert_ok(ferry_free(x));
    close_world(&world);
}

/* More accesses than a block's history holds, of which the very first races. */
static void a_long_loop_is_remembered(void **state)
{
    (void)state;
    enum { COUNT = 3000 };
    struct world world;
    open_world(&world);
    double *const x = device_alloc(world.device, COUNT * sizeof *x);
    for (int i = 0; i < COUNT; i++)
        assert_ok(FERRY_FILL(x + i, world.device, 1, 1, world.stream[ORDERED]));
    strict_allow(FINDING_RACE);
    const int64_t before = strict_findings(FINDING_RACE);
    assert_ok(FERRY_FILL(x, world.device, 1, 2, FERRY_NOW));
    assert_int_equal(strict_findings(FINDING_RACE), before + 1);
    assert_ok(ferry_free(x));
    close_world(&world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_get_the_models_verdict),
        cmocka_unit_test(memory_stays_flat),
        cmocka_unit_test(idle_streams_take_no_room),
        cmocka_unit_test(a_long_loop_is_remembered),
    };
    return RUN_TESTS(tests);
}
