/* Threads that end, exit and fork. Each case has a process of its own. */
#include "support/child.h"
#include "support/streams.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 100000 };

/* Queues a kernel, a slow callback and a transfer, which leave `value` in `*seen`. */
static bool queue_round_trip(int device, ferry_stream *stream, int value, int *seen)
{
    int *there; /* the process is short, and a free would wait */
    if (ferry_alloc(device, FERRY_MEM_DEVICE, sizeof(int[N]), (void **)&there) != FERRY_OK)
        return false;
    queue_sleep(stream, 20);
    return FERRY_FILL(there, device, N, value, stream) == FERRY_OK &&
           FERRY_COPY(seen, FERRY_HOST, there + N - 1, device, 1, stream) == FERRY_OK;
}

static void assert_both_kinds_work(void)
{
    FOR_EACH_KIND (kind) {
        ferry_stream *const stream = new_stream(test_device(), kind);
        int seen = 0;
        assert_true(queue_round_trip(test_device(), stream, 6, &seen));
        assert_ok(ferry_stream_destroy(stream));
        assert_int_equal(seen, 6);
    }
}

struct visit {
    int device, seen;
    ferry_stream *stream;
};

static void *use_a_kernel(void *argument)
{
    struct visit *const visit = argument;
    queue_round_trip(visit->device, FERRY_NOW, 8, &visit->seen);
    return NULL;
}

static void *abandon_a_task_stream(void *argument)
{
    struct visit *const visit = argument;
    if (ferry_stream_create(visit->device, FERRY_STREAM_TASKS, &visit->stream) == FERRY_OK)
        queue_round_trip(visit->device, visit->stream, 8, &visit->seen);
    return NULL;
}

static struct visit run_on_a_short_lived_thread(void *(*function)(void *))
{
    struct visit visit = {.device = test_device()};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, function, &visit), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(visit.seen, 8);
    return visit;
}

static void task_streams_work_after_a_thread_has_ended(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    assert_both_kinds_work(); /* which starts libomp's helper threads */
    run_on_a_short_lived_thread(use_a_kernel);
    assert_both_kinds_work();
    run_on_a_short_lived_thread(use_a_kernel);
    assert_both_kinds_work();
    assert_int_equal(task_streams_are_deferred(), !FERRY_RUNTIME_LLVM);
}

static void pending_tasks_survive_the_end_of_another_thread(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    ferry_stream *const stream = new_stream(test_device(), FERRY_STREAM_TASKS);
    int seen[5] = {0};
    for (int i = 0; i < 4; i++)
        assert_true(queue_round_trip(test_device(), stream, i + 1, &seen[i]));
    run_on_a_short_lived_thread(use_a_kernel);
    assert_true(queue_round_trip(test_device(), stream, 5, &seen[4]));
    assert_ok(ferry_stream_destroy(stream));
    assert_memory_equal(seen, ((int[]){1, 2, 3, 4, 5}), sizeof seen);
}

static void a_thread_finishes_its_tasks_as_it_ends_and_anyone_may_destroy_them(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    for (int i = 0; i < 2; i++) {
        ferry_stream *const orphan = run_on_a_short_lived_thread(abandon_a_task_stream).stream;
        assert_fails(ferry_stream_sync(orphan), FERRY_ERR_THREAD, "FERRY_STREAM_SHARED");
        assert_ok(ferry_stream_destroy(orphan));
    }
    assert_both_kinds_work();
}

static void streams_work_however_libomps_helpers_are_set(void **state)
{
    (void)state;
    if (is_child()) {
        assert_both_kinds_work();
        return;
    }
    RUN_CHILD("LIBOMP_NUM_HIDDEN_HELPER_THREADS=0");
    RUN_CHILD("LIBOMP_NUM_HIDDEN_HELPER_THREADS=1");
    RUN_CHILD("LIBOMP_NUM_HIDDEN_HELPER_THREADS=2");
    RUN_CHILD("LIBOMP_USE_HIDDEN_HELPER_TASK=0");
    RUN_CHILD("OMP_NUM_THREADS=1");
}

/* libomp aborts if a thread joins OpenMP while it is starting its helper threads. */
static void the_first_task_may_start_while_new_workers_do(void **state)
{
    (void)state;
    if (!is_child()) {
        for (int i = 0; i < 3; i++)
            RUN_CHILD(NULL);
        return;
    }
    const int device = test_device();
    int *const there = device_alloc(device, sizeof(int[5][N]));
    for (size_t i = 0; i < 5; i++)
        assert_ok(FERRY_FILL(there + i * N, device, N, 9,
                             new_stream(device, i < 4 ? FERRY_STREAM_SHARED : FERRY_STREAM_TASKS)));
    assert_ok(ferry_device_sync(device));
    for (size_t i = 0; i < 5; i++)
        assert_device_equal(device, there + i * N, &(int){9}, sizeof(int));
}

static int seen_at_exit[3];

static void check_that_work_finished(void)
{
    if (memcmp(seen_at_exit, (int[]){1, 2, 3}, sizeof seen_at_exit) != 0)
        _exit(3);
}

static void leave_work_pending(void)
{
    /* Registered before Ferry's own handler, so it runs after. */
    assert_int_equal(atexit(check_that_work_finished), 0);
    const int device = test_device();
    assert_true(
        queue_round_trip(device, new_stream(device, FERRY_STREAM_SHARED), 1, &seen_at_exit[0]));
    assert_true(queue_round_trip(device, default_stream(device), 2, &seen_at_exit[1]));
    assert_true(
        queue_round_trip(device, new_stream(device, FERRY_STREAM_TASKS), 3, &seen_at_exit[2]));
}

static void exit_finishes_pending_work(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    leave_work_pending();
}

static int exit_now(void *unused)
{
    (void)unused;
    exit(EXIT_SUCCESS);
}

static void exit_from_another_thread_finishes_pending_work(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    leave_work_pending();
    on_thread(0, exit_now, NULL);
}

static void a_forked_child_gets_an_error_and_the_parent_goes_on(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    const int device = test_device();
    ferry_stream *streams[2];
    int seen[2] = {0};
    FOR_EACH_KIND (kind)
        assert_true(queue_round_trip(device, streams[kind - 1] = new_stream(device, kind), 4,
                                     &seen[kind - 1]));

    fflush(NULL);
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        alarm(60);
        const bool refused = ferry_stream_sync(streams[0]) == FERRY_ERR_FORKED &&
                             ferry_stream_sync(streams[1]) == FERRY_ERR_FORKED &&
                             ferry_device_sync(device) == FERRY_ERR_FORKED &&
                             FERRY_FILL(seen, FERRY_HOST, 1, 0, FERRY_NOW) == FERRY_ERR_FORKED &&
                             strstr(ferry_last_error(), "fork");
        exit(refused ? 42 : 1);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), 42);
    assert_ok(ferry_device_sync(device));
    assert_memory_equal(seen, ((int[]){4, 4}), sizeof seen);
    assert_both_kinds_work();
}

static void a_child_forked_before_the_first_call_has_a_working_library(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        alarm(60);
        assert_both_kinds_work();
        return; /* it reports and exits as its parent would */
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void *ask_for_the_default_device(void *argument)
{
    struct visit *const visit = argument;
    visit->seen = ferry_default_device() >= FERRY_HOST ? 8 : 0;
    return NULL;
}

static void a_thread_that_only_asked_for_the_default_device_is_seen_to_end(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    assert_both_kinds_work();
    run_on_a_short_lived_thread(ask_for_the_default_device);
    assert_both_kinds_work();
}

static ferry_stream *stream_at_exit;

static void use_the_stream_at_exit(void)
{
    int seen = 0;
    if (FERRY_FILL(&seen, FERRY_HOST, 1, 3, stream_at_exit) || ferry_stream_sync(stream_at_exit) ||
        seen != 3)
        _exit(1);
}

static void exit_handlers_may_use_the_main_threads_task_streams(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    stream_at_exit = new_stream(test_device(), FERRY_STREAM_TASKS);
    assert_int_equal(atexit(use_the_stream_at_exit), 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    child_program = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(task_streams_work_after_a_thread_has_ended),
        cmocka_unit_test(pending_tasks_survive_the_end_of_another_thread),
        cmocka_unit_test(a_thread_finishes_its_tasks_as_it_ends_and_anyone_may_destroy_them),
        cmocka_unit_test(streams_work_however_libomps_helpers_are_set),
        cmocka_unit_test(the_first_task_may_start_while_new_workers_do),
        cmocka_unit_test(a_thread_that_only_asked_for_the_default_device_is_seen_to_end),
        cmocka_unit_test(exit_handlers_may_use_the_main_threads_task_streams),
        cmocka_unit_test(exit_finishes_pending_work),
        cmocka_unit_test(exit_from_another_thread_finishes_pending_work),
        cmocka_unit_test(a_forked_child_gets_an_error_and_the_parent_goes_on),
        cmocka_unit_test(a_child_forked_before_the_first_call_has_a_working_library),
    };
    return RUN_TESTS(tests);
}
