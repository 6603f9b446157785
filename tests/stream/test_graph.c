/*
 * Random graphs of streams, events and threads, against a serial model.
 *
 * Operations read and write a few cells. Vector clocks follow the order that the manual promises,
 * and a wait is added only where two operations on a cell would otherwise race. So if Ferry keeps
 * less order than it promises, the strict device's delays give values that differ from the model's.
 */
#include "support/streams.h"

#include <stdio.h>
#include <string.h>

enum { GRAPHS = 25, STEPS = 120, STREAMS = 9, CELLS = 8, EVENTS = 3, MAIN_THREAD = OTHER_THREADS };

/* How many of each stream's operations are known to come first. */
struct clock {
    int tick[STREAMS];
};

static struct {
    struct rng rng;
    int devices[2];
    struct node {
        ferry_stream *stream;
        int side, owner; /* its index in `devices`; a task stream's thread */
        unsigned flags;
        struct clock last, next; /* of its last operation; what its next one will follow */
    } nodes[STREAMS];            /* the first two are the default streams */
    struct cell {
        float *data, value;
        struct clock written, used;
    } cells[CELLS]; /* cell i is on side i % 2 */
    ferry_event *events[EVENTS];
    struct clock event_clocks[EVENTS], host;
    float seen[STEPS], expected[STEPS];
} graph;

static int pick(int count)
{
    return (int)rng_between(&graph.rng, 0, count - 1);
}

static void join(struct clock *clock, const struct clock *other)
{
    for (int i = 0; i < STREAMS; i++)
        if (clock->tick[i] < other->tick[i])
            clock->tick[i] = other->tick[i];
}

/* What anything that is queued now on a stream will follow. */
static struct clock clock_at_end(int s)
{
    const struct node *const node = &graph.nodes[s];
    struct clock clock = node->next;
    join(&clock, &graph.host);
    for (int i = 0; i < STREAMS; i++) {
        const struct node *const other = &graph.nodes[i];
        if (node->flags == FERRY_STREAM_SHARED && other->flags == FERRY_STREAM_SHARED &&
            node->side == other->side && (s == node->side || i == node->side))
            join(&clock, &other->last);
    }
    return clock;
}

enum action { CREATE, DESTROY, RECORD, WAIT, SYNC, EVENT_SYNC, DEVICE_SYNC, FILL, ADD, COPY, READ };

struct call {
    enum action action;
    int stream, a, b;
};

static int make_call(void *argument)
{
    const struct call *const call = argument;
    struct node *const node = &graph.nodes[call->stream];
    ferry_stream *const s = node->stream;
    const int a = call->a, b = call->b, device = graph.devices[node->side];
    switch (call->action) {
    case CREATE:
        return ferry_stream_create(device, node->flags, &node->stream);
    case DESTROY:
        return ferry_stream_destroy(s);
    case RECORD:
        return ferry_event_record(graph.events[a], s);
    case WAIT:
        return ferry_stream_wait(s, graph.events[a]);
    case SYNC:
        return ferry_stream_sync(s);
    case EVENT_SYNC:
        return ferry_event_sync(graph.events[a]);
    case DEVICE_SYNC:
        return ferry_device_sync(device);
    case FILL:
        return FERRY_FILL(graph.cells[a].data, device, 1, b, s);
    case ADD:
        return ferry_saxpy(device, 1, -1, graph.cells[b].data, 1, graph.cells[a].data, 1, s);
    case COPY:
        return FERRY_COPY(graph.cells[a].data, device, graph.cells[b].data, graph.devices[b % 2], 1,
                          s);
    default:
        return FERRY_COPY(&graph.seen[b], FERRY_HOST, graph.cells[a].data, device, 1, s);
    }
}

/* From the stream's owner if it must be, and otherwise from any thread. */
static void perform(enum action action, int s, int a, int b)
{
    struct call call = {action, s, a, b};
    const bool owned = graph.nodes[s].flags == FERRY_STREAM_TASKS && action != EVENT_SYNC;
    const int thread = owned ? graph.nodes[s].owner : pick(MAIN_THREAD + 1);
    if (thread == MAIN_THREAD)
        assert_ok(make_call(&call));
    else if (on_thread(thread, make_call, &call) != FERRY_OK)
        fail_msg("%s", other_threads_error());
}

/* Makes stream s follow the first `tick` operations of stream r, in one of the ways there are. */
static void order_after(int s, int r, int tick)
{
    const int way = pick(24), e = pick(EVENTS);
    if (way == 0) {
        perform(SYNC, r, 0, 0);
        join(&graph.host, &graph.nodes[r].last);
    } else if (way == 1) {
        perform(DEVICE_SYNC, r, 0, 0);
        for (int i = 0; i < STREAMS; i++)
            if (i == r || (graph.nodes[i].side == graph.nodes[r].side &&
                           graph.nodes[i].flags != FERRY_STREAM_TASKS))
                join(&graph.host, &graph.nodes[i].last);
    } else {
        if (graph.event_clocks[e].tick[r] < tick) { /* or else an old record will do */
            perform(RECORD, r, e, 0);
            graph.event_clocks[e] = clock_at_end(r);
        }
        perform(way == 2 ? EVENT_SYNC : WAIT, s, e, 0);
        join(way == 2 ? &graph.host : &graph.nodes[s].next, &graph.event_clocks[e]);
    }
}

static void add_operation(int step)
{
    const int s = pick(STREAMS), a = 2 * pick(CELLS / 2) + graph.nodes[s].side;
    const enum action action = pick(3) ? FILL + pick(3) : READ;
    /* The host's streams cannot take work that involves a device. */
    const bool same_side = action == ADD || graph.devices[a % 2] == FERRY_HOST;
    const int b = (a + (same_side ? 2 + 2 * pick(CELLS / 2 - 1) : 1 + pick(CELLS - 1))) % CELLS;
    struct cell *const target = &graph.cells[a];
    struct cell *const source = action == ADD || action == COPY ? &graph.cells[b] : NULL;

    struct clock needed = action == READ ? target->written : target->used;
    if (source)
        join(&needed, &source->written);
    for (int r = 0; r < STREAMS; r++)
        if (clock_at_end(s).tick[r] < needed.tick[r])
            order_after(s, r, needed.tick[r]);
    perform(action, s, a, source ? b : step);

    struct clock now = clock_at_end(s);
    target->used.tick[s] = ++now.tick[s];
    graph.nodes[s].last = graph.nodes[s].next = now;
    if (source)
        source->used.tick[s] = now.tick[s];
    if (action == READ) {
        graph.expected[step] = target->value;
        return;
    }
    target->written.tick[s] = now.tick[s];
    target->value = !source         ? (float)step
                    : action == ADD ? target->value - source->value
                                    : source->value;
}

static void run_graph(int number)
{
    static const unsigned flags[] = {FERRY_STREAM_TASKS, FERRY_STREAM_SHARED,
                                     FERRY_STREAM_SHARED | FERRY_STREAM_INDEPENDENT};
    int count;
    assert_ok(ferry_device_count(&count));
    memset(&graph, 0, sizeof graph);
    graph.rng = rng_seeded(number);
    graph.devices[0] = test_device();
    graph.devices[1] = count > 1 && pick(2) ? 1 : FERRY_HOST;
    for (int s = 0; s < STREAMS; s++) {
        struct node *const node = &graph.nodes[s];
        *node = (struct node){
            .side = s % 2, .owner = pick(MAIN_THREAD + 1), .flags = flags[s < 2 ? 1 : pick(3)]};
        if (s < 2)
            node->stream = default_stream(graph.devices[s]);
        else
            perform(CREATE, s, 0, 0);
    }
    for (int i = 0; i < CELLS; i++)
        graph.cells[i].data = device_clone(graph.devices[i % 2], &(float){0}, sizeof(float));
    for (int e = 0; e < EVENTS; e++)
        graph.events[e] = new_event();

    strict_delay(400);
    for (int step = 0; step < STEPS; step++)
        add_operation(step);
    for (int s = 0; s < STREAMS; s++)
        perform(s < 2 ? SYNC : DESTROY, s, 0, 0);
    strict_delay(0);

    for (int step = 0; step < STEPS; step++)
        if (graph.seen[step] != graph.expected[step])
            fail_msg("graph %d, step %d: read %g, not %g", number, step, graph.seen[step],
                     graph.expected[step]);
    for (int i = 0; i < CELLS; i++) {
        assert_device_equal(graph.devices[i % 2], graph.cells[i].data, &graph.cells[i].value,
                            sizeof(float));
        assert_ok(ferry_free(graph.cells[i].data));
    }
    for (int e = 0; e < EVENTS; e++)
        assert_ok(ferry_event_destroy(graph.events[e]));
}

static void random_graphs_match_a_serial_model(void **state)
{
    (void)state;
    for (int number = 0; number < scaled_trials(GRAPHS); number++)
        run_graph(number);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_match_a_serial_model),
    };
    return RUN_TESTS(tests);
}
