/* Threads that come and go make every kind of call at once. Each run has a process of its own,
 * since the first thread to end changes how task streams work. FERRY_TEST_REPEAT gives more runs.
 */
#include "support/child.h"
#include "support/streams.h"

#include <inttypes.h>
#include <stdio.h>

enum { RUNS = 4, THREADS = 4, GENERATIONS = 2, N = 3000 };

static int device;
static ferry_stream *common_stream, *by_default;
static ferry_event *common_event;
static atomic_int problems;

static void note(bool ok, int line)
{
    if (!ok && problems++ < 5)
        fprintf(stderr, "line %d failed; the last error is: %s\n", line, ferry_last_error());
}

#define EXPECT_OK(call) note((call) == FERRY_OK, __LINE__)

/* Data passes through three streams, chosen at random, with an event between each two. */
static void relay(struct rng *rng, ferry_stream *const *streams, int choices, ferry_event *event)
{
    const int value = (int)rng_between(rng, 1, 1000000);
    int *there = NULL, seen[N / 2] = {0};
    EXPECT_OK(ferry_alloc(device, FERRY_MEM_DEVICE, sizeof(int[2][N]), (void **)&there));
    ferry_view alternate;
    EXPECT_OK(ferry_view_slice(&alternate, FERRY_ARRAY(there + N, device, N), 0, 1, N / 2, 2));

    ferry_stream *stream = NULL;
    for (int stage = 0; stage < 3; stage++) {
        stream = streams[rng_between(rng, 0, choices - 1)];
        EXPECT_OK(ferry_stream_wait(stream, event));
        if (rng_between(rng, 0, 3) == 0)
            EXPECT_OK(ferry_stream_wait(stream, common_event));
        EXPECT_OK(stage == 0 ? FERRY_FILL(there, device, N, value, stream)
                  : stage == 1
                      ? FERRY_COPY(there + N, device, there, device, N, stream)
                      : ferry_copy(FERRY_ARRAY(seen, FERRY_HOST, N / 2), &alternate, stream));
        EXPECT_OK(ferry_event_record(event, stream));
    }
    EXPECT_OK(ferry_event_record(common_event, stream));

    const int64_t way = rng_between(rng, 0, 3);
    if (way < 3)
        EXPECT_OK(way == 0   ? ferry_stream_sync(stream)
                  : way == 1 ? ferry_event_sync(event)
                             : ferry_device_sync(device));
    else
        EXPECT_OK(ferry_free(there));
    note(seen[0] == value && seen[N / 2 - 1] == value, __LINE__);
    if (way < 3)
        EXPECT_OK(ferry_free(there));
}

static void *work(void *argument)
{
    struct rng *const rng = argument;
    ferry_event *event = NULL;
    EXPECT_OK(ferry_event_create(0, &event));
    for (int64_t rounds = rng_between(rng, 1, 6); rounds > 0; rounds--) {
        ferry_stream *streams[] = {NULL, NULL, NULL, common_stream, by_default, FERRY_NOW};
        EXPECT_OK(ferry_stream_create(device, FERRY_STREAM_TASKS, &streams[0]));
        EXPECT_OK(ferry_stream_create(device, FERRY_STREAM_SHARED, &streams[1]));
        EXPECT_OK(ferry_stream_create(device, FERRY_STREAM_SHARED | FERRY_STREAM_INDEPENDENT,
                                      &streams[2]));
        for (int i = 0; i < 6; i++)
            relay(rng, streams, COUNT_OF(streams), event);
        for (int i = 0; i < 3; i++)
            EXPECT_OK(ferry_stream_destroy(streams[i]));
    }
    EXPECT_OK(ferry_event_destroy(event));
    return NULL;
}

static void threads_neither_hang_nor_crash(void **state)
{
    (void)state;
    if (!is_child()) {
        for (int run = 0; run < scaled_trials(RUNS); run++) {
            char seed[48];
            snprintf(seed, sizeof seed, "FERRY_TEST_SEED=%" PRIu64, 1000 * test_seed() + run);
            RUN_CHILD(seed);
        }
        return;
    }
    device = test_device();
    common_stream = new_stream(device, FERRY_STREAM_SHARED);
    by_default = default_stream(device);
    common_event = new_event();
    strict_delay(test_seed() % 2 ? 100 : 0);
    for (int generation = 0; generation < GENERATIONS; generation++) {
        pthread_t threads[THREADS];
        struct rng rngs[THREADS + 1];
        for (int i = 0; i <= THREADS; i++)
            rngs[i] = rng_seeded(generation * 100 + i);
        for (int i = 0; i < THREADS; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, work, &rngs[i]), 0);
        work(&rngs[THREADS]);
        for (int i = 0; i < THREADS; i++)
            assert_int_equal(pthread_join(threads[i], NULL), 0);
    }
    assert_int_equal(problems, 0);
    assert_ok(ferry_stream_destroy(common_stream));
    assert_ok(ferry_event_destroy(common_event));
}

int main(int argc, char **argv)
{
    (void)argc;
    child_program = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_neither_hang_nor_crash),
    };
    return RUN_TESTS(tests);
}
