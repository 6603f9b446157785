/* The containers that keep many objects cheap, and the calls that rest on them. Their times are in
   the benchmark's growth suite. */
#include "core/tree.h"
#include "memory/helpers.h"

enum { PAGE = FERRY_MANAGED_PAGE };

static int depth_of(const struct tree_node *node)
{
    int depth = 0;
    for (; node; node = node->parent)
        depth++;
    return depth;
}

static void a_tree_finds_what_a_scan_does(void **state)
{
    (void)state;
    enum { NODES = 100 };
    static struct tree_node nodes[NODES];
    bool listed[NODES] = {false};
    struct tree tree = {0};
    struct rng rng = rng_seeded(1);
    for (int step = 0; step < 3000; step++) {
        const int64_t i = rng_between(&rng, 0, NODES - 1), first = rng_between(&rng, 0, 60);
        if (listed[i])
            tree_drop(&tree, &nodes[i]);
        else
            tree_add(&tree, &nodes[i], first, first + rng_between(&rng, 1, 12));
        listed[i] = !listed[i];

        const struct tree_query query = {rng_between(&rng, 0, 70), rng_between(&rng, 0, 70)};
        int matches = 0, later = 0, all = 0;
        for (int k = 0; k < NODES; k++) {
            all += listed[k];
            later += listed[k] && nodes[k].first >= query.first_below;
            matches +=
                listed[k] && nodes[k].first < query.first_below && nodes[k].end > query.end_above;
        }
        FOR_EACH_MATCH (node, &tree, query) {
            assert_true(node->first < query.first_below && node->end > query.end_above);
            matches--;
        }
        for (const struct tree_node *node = tree_from(&tree, query.first_below, 0); node;
             node = tree_after(node))
            later--;
        for (const struct tree_node *node = tree_last(&tree); node; node = tree_before(node))
            all--;
        assert_true(matches == 0 && later == 0 && all == 0);
    }
}

static void a_tree_stays_shallow_in_any_order(void **state)
{
    (void)state;
    enum { BITS = 14, NODES = 1 << BITS };
    static struct tree_node nodes[NODES];
    for (int64_t slope = -1; slope <= 1; slope++) {
        struct tree tree = {0};
        for (int64_t i = 0; i < NODES; i++)
            tree_add(&tree, &nodes[i], slope * i, slope * i + 1);
        for (int i = 0; i < NODES; i += 2)
            tree_drop(&tree, &nodes[i]);
        int64_t steps = 0;
        for (int i = 1; i < NODES; i += 2)
            steps += depth_of(&nodes[i]);
        assert_in_range(steps, NODES / 2, NODES / 2 * 2 * BITS);
    }
}

static ferry_view box_of(const ferry_view *array, const int64_t *start, const int64_t *count)
{
    ferry_view box;
    assert_ok(ferry_view_box(&box, array, start, count));
    return box;
}

/* Pairs alone would run out of their budget long before the last blocks. */
static void a_tree_stays_shallow_with_nodes_that_left_root_first(void **state)
{
    (void)state;
    enum { NODES = 4096 };
    static struct tree_node nodes[NODES], *order[NODES];
    for (int i = 0; i < NODES; i++)
        order[i] = &nodes[i];
    for (int round = 0; round < 12; round++) {
        struct tree tree = {0};
        for (int i = 0; i < NODES; i++)
            tree_add(&tree, order[i], i, i + 1);
        for (int i = 0; i < NODES; i++)
            assert_in_range(depth_of(&nodes[i]), 1, 48);
        for (int i = 0; i < NODES; i++)
            tree_drop(&tree, order[i] = tree.root);
    }
}

static void an_overlap_is_found_among_thousands_of_interleaved_blocks(void **state)
{
    (void)state;
    enum { BLOCKS = 3000 };
    static char to[4 * BLOCKS], from[4 * BLOCKS];
    static ferry_view dst[BLOCKS], src[BLOCKS];
    for (int64_t i = 0; i < BLOCKS; i++) {
        const int64_t start[] = {i, 0, 0}, count[] = {1, 2, 2};
        dst[i] = box_of(FERRY_ARRAY(to, FERRY_HOST, BLOCKS, 2, 2), start, count);
        src[i] = box_of(FERRY_ARRAY(from, FERRY_HOST, BLOCKS, 2, 2), start, count);
    }
    ferry_plan *plan;
    src[1] = dst[1];
    assert_ok(ferry_plan_create(BLOCKS, dst, src, 0, &plan));
    for (int i = 0; i < BLOCKS; i++) {
        char text[64];
        assert_ok(ferry_plan_explain(plan, i, text, sizeof text));
        assert_int_equal(strcmp(text, "nothing to move") == 0, i == 1);
    }
    assert_ok(ferry_plan_destroy(plan));
    dst[BLOCKS - 1] = dst[BLOCKS - 2];
    assert_fails(ferry_plan_create(BLOCKS, dst, src, 0, &plan), FERRY_ERR_OVERLAP, "dst[2999]");
}

static void random_boxes_overlap_when_they_share_an_element(void **state)
{
    (void)state;
    enum { SIDE = 12, BLOCKS = 24, TRIALS = 300 };
    static char to[SIDE * SIDE * SIDE], from[SIDE * SIDE * SIDE];
    struct rng rng = rng_seeded(2);
    int refused = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        ferry_view dst[BLOCKS], src[BLOCKS];
        int64_t start[BLOCKS][3], count[BLOCKS][3];
        bool overlap = false;
        for (int i = 0; i < BLOCKS; i++) {
            for (int axis = 0; axis < 3; axis++) {
                count[i][axis] = rng_between(&rng, 1, axis == trial % 3 ? 6 : 2);
                start[i][axis] = rng_between(&rng, 0, SIDE - count[i][axis]);
            }
            dst[i] = box_of(FERRY_ARRAY(to, FERRY_HOST, SIDE, SIDE, SIDE), start[i], count[i]);
            src[i] = box_of(FERRY_ARRAY(from, FERRY_HOST, SIDE, SIDE, SIDE), start[i], count[i]);
            bool meets = false;
            for (int k = 0; k < i; k++) {
                int axes = 0;
                for (int axis = 0; axis < 3; axis++)
                    axes += start[i][axis] < start[k][axis] + count[k][axis] &&
                            start[k][axis] < start[i][axis] + count[i][axis];
                meets |= axes == 3;
            }
            /* One overlap at most, so that each must be found. */
            if (meets && (overlap || trial % 2))
                i--;
            else
                overlap |= meets;
        }
        ferry_plan *plan;
        assert_int_equal(ferry_plan_create(BLOCKS, dst, src, 0, &plan),
                         overlap ? FERRY_ERR_OVERLAP : FERRY_OK);
        assert_ok(ferry_plan_destroy(plan));
        refused += overlap;
    }
    assert_in_range(refused, TRIALS / 8, TRIALS / 2);
}

enum { STREAMS = 40 }; /* more than one sweep looks at */

static void open_gated_streams(ferry_stream **streams, int count, atomic_int *open)
{
    for (int i = 0; i < count; i++) {
        streams[i] = new_stream(test_device(), FERRY_STREAM_SHARED);
        close_gate(streams[i], open);
    }
}

static void blocks_in_flight_on_many_streams_all_come_back(void **state)
{
    (void)state;
    enum { BLOCKS = 10 * STREAMS };
    const int device = test_device();
    static atomic_int open;
    ferry_stream *streams[STREAMS];
    void *blocks[BLOCKS], *other;
    for (int i = 0; i < BLOCKS; i++)
        assert_ok(ferry_pool_alloc(device, FERRY_MEM_DEVICE, 256, &blocks[i], FERRY_NOW));
    open_gated_streams(streams, STREAMS, &open);
    for (int i = 0; i < BLOCKS; i++)
        assert_ok(ferry_pool_free(blocks[i], streams[i % STREAMS]));
    assert_ok(ferry_pool_alloc(device, FERRY_MEM_DEVICE, 256, &other, FERRY_NOW));
    int strangers = 0;
    for (int s = 0; s < STREAMS; s++) {
        void *own;
        assert_ok(ferry_pool_alloc(device, FERRY_MEM_DEVICE, 256, &own, streams[s]));
        for (int i = 0; i < BLOCKS; i++)
            strangers += blocks[i] == other || (blocks[i] == own && i % STREAMS != s);
        assert_ok(ferry_pool_free(own, streams[s]));
    }
    const int64_t misses = GET(ferry_pool_get, device, FERRY_MEM_DEVICE, FERRY_POOL_MISSES);
    open = true;
    assert_int_equal(strangers, 0);
    for (int s = 0; s < STREAMS; s++)
        assert_ok(ferry_stream_destroy(streams[s]));
    for (int i = 0; i < BLOCKS; i++)
        assert_ok(ferry_pool_alloc(device, FERRY_MEM_DEVICE, 256, &blocks[i], FERRY_NOW));
    assert_int_equal(GET(ferry_pool_get, device, FERRY_MEM_DEVICE, FERRY_POOL_MISSES), misses);
    assert_int_equal(GET(ferry_pool_get, device, FERRY_MEM_DEVICE, FERRY_POOL_CACHED), 0);
    assert_ok(ferry_device_reset(device));
    assert_nothing_is_held();
}

static void a_reader_follows_the_tiles_of_many_streams(void **state)
{
    (void)state;
    enum { TILES = 5 * STREAMS };
    const int device = test_device();
    static atomic_int open;
    static char seen[TILES][PAGE];
    static ferry_view views[TILES];
    ferry_stream *streams[STREAMS], *const reader = new_stream(device, FERRY_STREAM_SHARED);
    ferry_managed *array;
    assert_ok(ferry_managed_create(FERRY_I8, sizeof seen, &array));
    open_gated_streams(streams, STREAMS, &open);
    for (int64_t i = 0; i < TILES; i++)
        assert_ok(ferry_managed_acquire_range(array, i * PAGE, PAGE, device, FERRY_DISCARD,
                                              &views[i], streams[i % STREAMS]));
    assert_int_equal(GET(ferry_managed_get, array, FERRY_MANAGED_ACQUIRED), TILES);
    for (int k = 0; k < TILES; k++) {
        const int i = k * 7 % TILES;
        assert_ok(ferry_fill(&views[i], &(char){(char)(i % 100 + 1)}, streams[i % STREAMS]));
        assert_ok(ferry_managed_release(array, &views[i], streams[i % STREAMS]));
    }
    assert_ok(ferry_managed_acquire(array, device, FERRY_READ, views, reader));
    assert_ok(ferry_memcpy(seen, FERRY_HOST, views->data, device, sizeof seen, reader));
    assert_ok(ferry_managed_release(array, views, reader));
    open = true;
    assert_ok(ferry_managed_destroy(array));
    for (int i = 0; i < TILES; i++)
        assert_all_bytes(seen[i], PAGE, (char)(i % 100 + 1));
    assert_ok(ferry_device_reset(device));
    assert_nothing_is_held();
}

static void copies_that_an_eviction_passed_go_first_once_idle(void **state)
{
    (void)state;
    enum { BUSY = 50, ARRAYS = 3 * BUSY };
    const int device = test_device();
    if (device == FERRY_HOST)
        skip_because("the host has no copies");
    static atomic_int open;
    ferry_stream *stream;
    ferry_managed *arrays[ARRAYS];
    const int64_t before = GET(ferry_budget_get, device, FERRY_BUDGET_EVICTIONS);
    assert_ok(ferry_budget_set(device, (size_t)(BUSY + 1) * PAGE));
    open_gated_streams(&stream, 1, &open);
    for (int i = 0; i < ARRAYS; i++) {
        if (i == 2 * BUSY) {
            open = true;
            assert_ok(ferry_stream_sync(stream));
        }
        ferry_view view;
        assert_ok(ferry_managed_create(FERRY_I8, PAGE, &arrays[i]));
        assert_ok(ferry_managed_acquire(arrays[i], device, FERRY_READ, &view, FERRY_NOW));
        assert_ok(ferry_managed_release(arrays[i], &view, i < BUSY ? stream : FERRY_NOW));
    }
    assert_int_equal(GET(ferry_budget_get, device, FERRY_BUDGET_EVICTIONS) - before, 2 * BUSY - 1);
    for (int i = 0; i < ARRAYS; i++) {
        assert_int_equal(GET(ferry_managed_get, arrays[i], FERRY_MANAGED_RESIDENT),
                         i >= 2 * BUSY - 1 ? PAGE : 0);
        assert_ok(ferry_managed_destroy(arrays[i]));
    }
    assert_ok(ferry_budget_set(device, SIZE_MAX));
    assert_ok(ferry_stream_destroy(stream));
    assert_nothing_is_held();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tree_finds_what_a_scan_does),
        cmocka_unit_test(a_tree_stays_shallow_in_any_order),
        cmocka_unit_test(a_tree_stays_shallow_with_nodes_that_left_root_first),
        cmocka_unit_test(an_overlap_is_found_among_thousands_of_interleaved_blocks),
        cmocka_unit_test(random_boxes_overlap_when_they_share_an_element),
        cmocka_unit_test(blocks_in_flight_on_many_streams_all_come_back),
        cmocka_unit_test(a_reader_follows_the_tiles_of_many_streams),
        cmocka_unit_test(copies_that_an_eviction_passed_go_first_once_idle),
    };
    return RUN_TESTS(tests);
}
