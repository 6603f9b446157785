/* Threads acquire random ranges of shared arrays, in random modes, on random sides and streams, and
   compare what they read with a shadow copy. An acquire is all that guards the shadow, too. */
#include "memory/helpers.h"

#include <pthread.h>
#include <stdio.h>

enum {
    PAGE = FERRY_MANAGED_PAGE,
    ROOM = 128 * PAGE,
    /* Every thread can hold the largest copy at once, so no acquire may fail for room. */
    THREADS = 3,
    SMALL_ARRAY = 40 * PAGE,
    LONGEST_RANGE = 12 * PAGE,
    MAX_ARRAYS = 200,
    SIDES = 3,
    LANES = 4, /* no stream, a task stream, and two shared ones */
    READS_IN_FLIGHT = 24,
};

struct array {
    ferry_managed *managed;
    int32_t *shadow, *adopted;
    int64_t count;
};

struct read {
    int32_t expected[SMALL_ARRAY / 4], found[SMALL_ARRAY / 4];
    size_t bytes;
};

static struct model {
    struct array arrays[MAX_ARRAYS];
    int array_count;
    int sides[SIDES];
    bool faulty; /* whether one allocation is going to fail */
    atomic_int out_of_memory, compared;
    atomic_bool failed;
} model;

static struct player {
    struct rng rng;
    int steps, read_count;
    ferry_stream *streams[SIDES][LANES];
    struct read reads[READS_IN_FLIGHT];
} players[THREADS];

/* cmocka's assertions are for the main thread. */
static void note_failure(const char *what, const char *why)
{
    if (!atomic_exchange(&model.failed, true))
        fprintf(stderr, "%s: %s\n", what, why);
}

static bool needs_retry(ferry_status status, const char *call)
{
    if (status == FERRY_ERR_MEMORY && model.faulty && model.out_of_memory++ == 0)
        return true;
    if (status != FERRY_OK)
        note_failure(call, ferry_last_error());
    return false;
}

/* The one planted fault may fail a call, which must then work when it is made again. */
#define MUST(call)                                                                                 \
    do {                                                                                           \
    } while (needs_retry(call, #call))

static void check_reads(struct player *player)
{
    for (int side = 0; side < SIDES; side++)
        for (int lane = 0; lane < LANES; lane++)
            MUST(ferry_stream_sync(player->streams[side][lane]));
    for (int i = 0; i < player->read_count; i++, model.compared++)
        if (memcmp(player->reads[i].expected, player->reads[i].found, player->reads[i].bytes) != 0)
            note_failure("a read", "it differs from the shadow");
    player->read_count = 0;
}

static void queue_read(struct player *player, const ferry_view *view, const int32_t *shadow,
                       ferry_stream *stream)
{
    struct read *const read = &player->reads[player->read_count++];
    read->bytes = (size_t)view->extent[0] * sizeof *shadow;
    memcpy(read->expected, shadow, read->bytes);
    MUST(ferry_memcpy(read->found, FERRY_HOST, view->data, view->device, read->bytes, stream));
}

static void queue_write(struct player *player, const ferry_view *view, int32_t *shadow, int mode,
                        ferry_stream *stream)
{
    const int64_t all = view->extent[0];
    const int64_t count = mode == FERRY_DISCARD ? all : rng_between(&player->rng, 1, all);
    const int64_t first = rng_between(&player->rng, 0, all - count);
    const int32_t value = (int32_t)rng_between(&player->rng, 1, INT32_MAX);
    ferry_view part;
    MUST(ferry_view_slice(&part, view, 0, first, count, 1));
    MUST(ferry_fill(&part, &value, stream));
    for (int64_t i = first; i < first + count; i++)
        shadow[i] = value;
}

static ferry_status unless_busy(ferry_status status, bool *busy)
{
    *busy = status == FERRY_ERR_BUSY && !model.faulty; /* with faults there is one thread */
    return *busy ? FERRY_OK : status;
}

static void step(struct player *player)
{
    struct rng *const rng = &player->rng;
    const struct array *const array = &model.arrays[rng_between(rng, 0, model.array_count - 1)];
    const int64_t most = array->count < LONGEST_RANGE / 4 ? array->count : LONGEST_RANGE / 4;
    const bool whole = array->count <= SMALL_ARRAY / 4 && rng_between(rng, 0, 4) == 0;
    const int64_t count = whole ? array->count : rng_between(rng, 1, most);
    int64_t first = rng_between(rng, 0, array->count - count);
    first -= rng_between(rng, 0, 2) ? 0 : first % (PAGE / 4);
    const int side = (int)rng_between(rng, 0, SIDES - 1), device = model.sides[side];
    const int mode = (int)rng_between(rng, 0, FERRY_DISCARD); /* 0 is a prefetch */
    ferry_stream *const stream = player->streams[side][rng_between(rng, 0, LANES - 1)];
    /* What was acquired now may be used, and released, on a stream. */
    ferry_stream *const acquire_on = rng_between(rng, 0, 7) ? stream : FERRY_NOW;

    bool busy;
    ferry_view view;
    MUST(unless_busy(mode ? ferry_managed_acquire_range(array->managed, first, count, device, mode,
                                                        &view, acquire_on)
                          : ferry_managed_prefetch(array->managed, first, count, device, stream),
                     &busy));
    if (!mode || busy || model.failed)
        return;
    if (mode != FERRY_DISCARD)
        queue_read(player, &view, array->shadow + first, stream);
    if (mode != FERRY_READ)
        queue_write(player, &view, array->shadow + first, mode, stream);
    MUST(ferry_managed_release(array->managed, &view, stream));
    if (player->read_count == READS_IN_FLIGHT)
        check_reads(player);
}

static void play(struct player *player)
{
    for (int side = 0; side < SIDES; side++)
        for (int lane = 1; lane < LANES; lane++)
            MUST(ferry_stream_create(model.sides[side],
                                     lane == 1 ? FERRY_STREAM_TASKS : FERRY_STREAM_SHARED,
                                     &player->streams[side][lane]));
    for (int i = 0; i < player->steps && !model.failed; i++)
        step(player);
    check_reads(player);
    for (int side = 0; side < SIDES; side++)
        for (int lane = 1; lane < LANES; lane++)
            MUST(ferry_stream_destroy(player->streams[side][lane]));
}

/* pthread_barrier_t is an optional part of POSIX. */
static void meet_the_others(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t arrived = PTHREAD_COND_INITIALIZER;
    static atomic_int arrivals;
    pthread_mutex_lock(&mutex);
    const int all_here = (arrivals++ / THREADS + 1) * THREADS;
    pthread_cond_broadcast(&arrived);
    while (arrivals < all_here)
        pthread_cond_wait(&arrived, &mutex);
    pthread_mutex_unlock(&mutex);
}

/* The other players outlive all cases: once a thread ends, task streams are no longer deferred. */
static void *play_every_round(void *player)
{
    for (;;) {
        meet_the_others();
        play(player);
        meet_the_others();
    }
    return NULL;
}

static void play_together(void)
{
    static bool started;
    if (!started) {
        pthread_t thread;
        for (int i = 1; i < THREADS; i++)
            assert_int_equal(pthread_create(&thread, NULL, play_every_round, &players[i]), 0);
        started = true;
    }
    meet_the_others();
    play(&players[0]);
    meet_the_others();
}

static void add_array(struct rng *rng, int64_t bytes)
{
    struct array *const array = &model.arrays[model.array_count++];
    *array = (struct array){.count = bytes / 4, .shadow = test_calloc(1, (size_t)bytes)};
    if (rng_between(rng, 0, 1)) {
        MUST(ferry_managed_create(FERRY_I32, array->count, &array->managed));
    } else {
        rng_fill(rng, array->shadow, (size_t)bytes);
        array->adopted = memcpy(test_malloc((size_t)bytes), array->shadow, (size_t)bytes);
        MUST(ferry_managed_adopt(array->adopted, FERRY_I32, array->count, &array->managed));
    }
    MUST(ferry_managed_set_label(array->managed, "model"));
}

static void set_up(int64_t working_set, size_t budget, int steps)
{
    int devices;
    assert_ok(ferry_device_count(&devices));
    model = (struct model){.sides = {FERRY_HOST, test_device(), devices > 1 ? 1 : test_device()},
                           .faulty = model.faulty};
    for (int side = 0; side < SIDES; side++)
        assert_ok(ferry_budget_set(model.sides[side], budget));
    for (int i = 0; i < THREADS; i++) {
        players[i].rng = rng_seeded((uint64_t)working_set + budget + (uint64_t)i + 1);
        players[i].steps = steps;
    }
    struct rng rng = rng_seeded((uint64_t)working_set);
    int64_t total = working_set >= 2 * ROOM ? ROOM + 10 * PAGE : 0;
    if (total > 0)
        add_array(&rng, total);
    while (total < working_set) {
        int64_t bytes = 4 * rng_between(&rng, 1, SMALL_ARRAY / 4);
        bytes = bytes < working_set - total ? bytes : working_set - total;
        add_array(&rng, bytes);
        total += bytes;
    }
}

static void check_and_tear_down(size_t room)
{
    assert_false(model.failed);
    for (int i = 0; i < model.array_count; i++) {
        struct array *const array = &model.arrays[i];
        const size_t bytes = (size_t)array->count * 4;
        ferry_view view;
        if (!array->adopted) {
            MUST(ferry_managed_acquire(array->managed, FERRY_HOST, FERRY_READ, &view, FERRY_NOW));
            assert_true(memcmp(view.data, array->shadow, bytes) == 0);
            MUST(ferry_managed_release(array->managed, &view, FERRY_NOW));
        }
        MUST(ferry_managed_destroy(array->managed));
        if (array->adopted) {
            assert_true(memcmp(array->adopted, array->shadow, bytes) == 0);
            test_free(array->adopted);
        }
        test_free(array->shadow);
    }
    assert_false(model.failed);
    for (int side = 0; side < SIDES; side++) {
        assert_in_range(GET(ferry_budget_get, model.sides[side], FERRY_BUDGET_PEAK), 0, room);
        assert_int_equal(GET(ferry_budget_get, model.sides[side], FERRY_BUDGET_RESIDENT), 0);
    }
    /* The devices' own count, which includes each block's padding. */
    if (strict_present())
        assert_in_range(strict_count(STRICT_DEVICE_PEAK_BYTES), 1, room + room / 64);
    assert_nothing_is_held();
}

static void run_threads(int64_t working_set, size_t budget)
{
    enum { STEPS = 500 };
    const int64_t evictions = GET(ferry_budget_get, test_device(), FERRY_BUDGET_EVICTIONS);
    model.faulty = false;
    set_up(working_set, budget, STEPS);
    strict_delay(60);
    play_together();
    check_and_tear_down(ROOM);
    assert_true(model.compared > STEPS / 2);
    if (working_set > ROOM && test_device() != FERRY_HOST)
        assert_true(GET(ferry_budget_get, test_device(), FERRY_BUDGET_EVICTIONS) > evictions + 20);
}

static void half_the_budget(void **state)
{
    (void)state;
    run_threads(ROOM / 2, ROOM);
}

static void twice_the_budget(void **state)
{
    (void)state;
    run_threads(2 * ROOM, ROOM);
}

static void ten_times_the_budget(void **state)
{
    (void)state;
    run_threads(10 * ROOM, ROOM);
}

static void a_device_that_is_full_before_its_budget(void **state)
{
    (void)state;
    require_strict();
    strict_cap(ROOM);
    run_threads(4 * ROOM, 2 * ROOM);
}

/* A device allocation that fails once may also be cured by an eviction. */
static void fail_each_in_turn(enum strict_fault fault)
{
    require_strict();
    int errors = 0, n = 1;
    for (bool reached = true; reached; n++) {
        model.faulty = true;
        strict_fail(fault, n);
        set_up(ROOM, SMALL_ARRAY, 40);
        play(&players[0]);
        check_and_tear_down(SMALL_ARRAY);
        reached = strict_failed(fault);
        errors += model.out_of_memory;
    }
    print_message("%d allocations failed in turn, and %d calls reported it\n", n - 2, errors);
    assert_true(n > 10);
    assert_true(errors >= (fault == STRICT_HOST_ALLOC ? n * 3 / 4 : 1));
}

static void each_host_allocation_fails_in_turn(void **state)
{
    (void)state;
    fail_each_in_turn(STRICT_HOST_ALLOC);
}

static void each_device_allocation_fails_in_turn(void **state)
{
    (void)state;
    fail_each_in_turn(STRICT_DEVICE_ALLOC);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_host_allocation_fails_in_turn),
        cmocka_unit_test(each_device_allocation_fails_in_turn),
        cmocka_unit_test(half_the_budget),
        cmocka_unit_test(twice_the_budget),
        cmocka_unit_test(ten_times_the_budget),
        cmocka_unit_test(a_device_that_is_full_before_its_budget),
    };
    return RUN_TESTS(tests);
}
