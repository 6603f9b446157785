/* Exit and cancellation while streams are busy. Each case has a process of its own. */
#include "support/child.h"
#include "support/streams.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { N = 100000, PATIENCE_SECONDS = 120 };

static int device;
static int *there;
static ferry_stream *stream;
static atomic_int gate, ran, started;

static void prepare(void)
{
    alarm(PATIENCE_SECONDS);
    device = test_device();
    there = device_alloc(device, sizeof(int[N]));
}

static pthread_t start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, function, argument), 0);
    return thread;
}

static unsigned kind_of_child(void)
{
    return getenv("TASKS") ? FERRY_STREAM_TASKS : FERRY_STREAM_SHARED;
}

#define CONTINUE_WITH_EACH_KIND()                                                                  \
    do {                                                                                           \
        if (!is_child())                                                                           \
            RUN_CHILD("TASKS=1");                                                                  \
        CONTINUE_IN_CHILD(NULL);                                                                   \
        prepare();                                                                                 \
    } while (0)

static int exit_at_gate(void *unused)
{
    (void)unused;
    exit(!await(&gate, 1));
}

static void exit_in_a_callback_ends_the_process_though_other_streams_are_busy(void **state)
{
    (void)state;
    CONTINUE_WITH_EACH_KIND();
    const unsigned kind = kind_of_child();
    ferry_stream *const busy = new_stream(device, kind), *const follower = new_stream(device, kind);
    ferry_event *const never = new_event();
    stream = new_stream(device, kind);
    gate = kind == FERRY_STREAM_TASKS && !task_streams_are_deferred();
    assert_ok(ferry_stream_call(exit_at_gate, NULL, 0, stream));
    assert_ok(ferry_event_record(never, stream));
    assert_ok(ferry_stream_wait(follower, never));
    for (int i = 0; i < 300; i++)
        assert_ok(FERRY_FILL(there, device, N, i, busy));
    gate = 1;
    ferry_stream_sync(follower);
    _exit(3);
}

static void exit_with_success(int number)
{
    (void)number;
    exit(0); // NOLINT(bugprone-signal-handler,cert-msc54-cpp,cert-sig30-c): as many programs do
}

/* A fault is a signal that arrives at a known place. */
static void *unreadable_page(void)
{
    void *const page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(page != MAP_FAILED);
    assert_true(signal(SIGSEGV, exit_with_success) != SIG_ERR);
    assert_true(signal(SIGBUS, exit_with_success) != SIG_ERR);
    return page;
}

static void a_signal_handler_may_exit_during_a_submission(void **state)
{
    (void)state;
    CONTINUE_WITH_EACH_KIND();
    stream = new_stream(device, kind_of_child());
    assert_ok(FERRY_FILL(there, device, N, 1, stream));
    ferry_stream_call(exit_at_gate, unreadable_page(), 1, stream);
    _exit(3);
}

static void a_signal_handler_may_exit_during_an_operation_of_its_own_thread(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD("LIBOMP_NUM_HIDDEN_HELPER_THREADS=0");
    prepare();
    char byte;
    stream = new_stream(FERRY_HOST, FERRY_STREAM_TASKS);
    assert_ok(ferry_stream_token(stream, &(char *){NULL}));
    ferry_memcpy(&byte, FERRY_HOST, unreadable_page(), FERRY_HOST, 1, stream);
    _exit(3);
}

static int count(void *unused)
{
    (void)unused;
    ran++;
    return 0;
}

static void *submit_for_ever(void *unused)
{
    (void)unused;
    ferry_stream *own;
    if (ferry_stream_create(device, kind_of_child(), &own))
        _exit(4);
    while (!gate) {
        if (FERRY_FILL(there, device, 100, 1, own) || ferry_stream_call(count, NULL, 0, own))
            _exit(5);
        started++;
    }
    if (ferry_stream_destroy(own))
        _exit(6);
    return NULL;
}

static int started_before_exit;

static void note_start_of_exit(void)
{
    started_before_exit = started;
}

/* A thread that is held back gets one call through each second. */
static void check_what_ran(void)
{
    if (ran < started_before_exit || ran > started_before_exit + 2 * 4096)
        _exit(7);
}

static void exit_does_not_follow_a_thread_that_keeps_submitting(void **state)
{
    (void)state;
    CONTINUE_WITH_EACH_KIND();
    assert_int_equal(atexit(check_what_ran), 0);
    pthread_detach(start_thread(submit_for_ever, NULL));
    assert_true(await(&started, 100));
    assert_int_equal(atexit(note_start_of_exit), 0);
}

/* The C library flushes its files last of all, so this stands for a runtime's slow teardown. */
static ssize_t linger(void *unused, const char *text, size_t bytes)
{
    (void)unused, (void)text;
    sleep_ms(200);
    const int before = started;
    sleep_ms(1300);
    if (started != before)
        _exit(13);
    return (ssize_t)bytes;
}

static void no_thread_gets_through_while_the_libraries_end(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD("TASKS=1");
    prepare();
    FILE *const file = fopencookie(NULL, "w", (cookie_io_functions_t){.write = linger});
    assert_int_equal(fputc('x', file), 'x');
    pthread_detach(start_thread(submit_for_ever, NULL));
    assert_true(await(&started, 100));
}

static pthread_t producer;

static void join_producer(void)
{
    gate = 1;
    if (pthread_join(producer, NULL) || ran != started)
        _exit(8);
}

static void a_later_exit_handler_may_join_a_thread_that_submits(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    prepare();
    assert_int_equal(atexit(join_producer), 0);
    producer = start_thread(submit_for_ever, NULL);
    assert_true(await(&started, 100));
}

static void queue_in_handler(void)
{
    queue_sleep(stream, 20);
    queue_increment(stream, &ran);
}

static void check_one_ran(void)
{
    if (ran != 1)
        _exit(9);
}

static void work_that_a_later_exit_handler_queues_is_finished_too(void **state)
{
    (void)state;
    CONTINUE_WITH_EACH_KIND();
    assert_int_equal(atexit(check_one_ran) || atexit(queue_in_handler), 0);
    stream = new_stream(device, kind_of_child());
}

static int queue_itself(void *unused)
{
    sleep_ms(5);
    return ferry_stream_call(queue_itself, unused, 0, stream);
}

static void check_that_waits_are_refused(void)
{
    if (ferry_free(there) != FERRY_ERR_DEADLOCK || !strstr(ferry_last_error(), "exiting") ||
        ferry_stream_call(count, NULL, 0, stream) != FERRY_ERR_BUSY)
        _exit(10);
}

static void exit_stops_a_callback_that_queues_itself_for_ever(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    prepare();
    assert_int_equal(atexit(check_that_waits_are_refused), 0);
    stream = new_stream(device, FERRY_STREAM_SHARED);
    assert_ok(ferry_stream_call(queue_itself, NULL, 0, stream));
}

static void exit_in_a_parallel_region_finishes_a_long_callback(void **state)
{
    (void)state;
#if FERRY_RUNTIME_LLVM || (FERRY_RUNTIME_GNU && __GNUC__ >= 11)
    CONTINUE_IN_CHILD(NULL);
    prepare();
    assert_int_equal(atexit(check_one_ran), 0);
    stream = new_stream(device, FERRY_STREAM_SHARED);
    queue_sleep(stream, 2500);
    queue_increment(stream, &ran);
#pragma omp parallel num_threads(1)
    exit(0);
#else
    skip_because("it needs OpenMP 5.0's allocators");
#endif
}

#ifdef _OPENMP
static int exit_on_the_last_thread(void *unused)
{
    (void)unused;
#pragma omp parallel for num_threads(2) schedule(static)
    for (int i = 0; i < 2; i++)
        if (i == 1)
            exit(!await(&gate, 1));
    return 0;
}
#endif

static void exit_in_a_callbacks_parallel_region_ends_the_process(void **state)
{
    (void)state;
#ifdef _OPENMP
    CONTINUE_IN_CHILD(NULL);
    prepare();
    stream = new_stream(device, FERRY_STREAM_SHARED);
    assert_ok(ferry_stream_call(exit_on_the_last_thread, NULL, 0, stream));
    gate = 1;
    ferry_stream_sync(stream);
    _exit(3);
#else
    skip_because("it needs OpenMP");
#endif
}

static void *work_after_main(void *main_thread)
{
    ferry_stream *own;
    if (pthread_join(*(pthread_t *)main_thread, NULL) ||
        ferry_stream_create(device, FERRY_STREAM_TASKS, &own) ||
        ferry_stream_token(own, &(char *){NULL}) || ferry_stream_call(count, NULL, 0, own))
        _exit(11);
    gate = 1;
    sleep_ms(getenv("OUTLIVE_WORKERS") ? 1000 : 0);
    return NULL;
}

static void check_three_ran(void)
{
    if (ran != 3)
        _exit(12);
}

static void the_process_ends_after_pthread_exit_in_main(void **state)
{
    (void)state;
#if !defined(__linux__) || defined(INSTRUMENTED)
    skip_because("it needs Linux, and no thread of a sanitizer's");
#endif
    if (!is_child())
        RUN_CHILD("OUTLIVE_WORKERS=1");
    CONTINUE_IN_CHILD(NULL);
    device = test_device();
    assert_int_equal(atexit(check_three_ran), 0);
    ferry_stream *const idle = new_stream(FERRY_HOST, FERRY_STREAM_SHARED);
    stream = new_stream(device, FERRY_STREAM_SHARED);
    queue_gate(stream, &gate);
    queue_increment(stream, &ran);
    queue_increment(idle, &ran);
    assert_ok(ferry_stream_destroy(idle));
    sleep_ms(600); /* until its worker sleeps for good */
    static pthread_t main_thread;
    main_thread = pthread_self();
    pthread_detach(start_thread(work_after_main, &main_thread));
    pthread_exit(NULL);
}

#if defined(__linux__) && !defined(INSTRUMENTED) && (!FERRY_LIBOMP || FERRY_RUNTIME_LLVM)
static void *open_teams(void *unused)
{
    enum { LONG = 1 << 21 };
    static double x[LONG];
    sleep_ms(200);
    ferry_stream *const own = new_stream(FERRY_HOST, kind_of_child());
    if (!FERRY_FILL(x, FERRY_HOST, LONG, 1.0, FERRY_NOW) &&
        !ferry_dscal(FERRY_HOST, LONG, 2, x, 1, own) && !ferry_stream_destroy(own))
        ran += x[LONG - 1] == 2;
    return unused;
}

static void *open_teams_twice(void *unused)
{
    return open_teams(open_teams(unused));
}
#endif

static void idle_teams_do_not_outlive_pthread_exit_in_main(void **state)
{
    (void)state;
#if defined(__linux__) && !defined(INSTRUMENTED) && (!FERRY_LIBOMP || FERRY_RUNTIME_LLVM)
    if (test_device() != FERRY_HOST && !FERRY_OFFLOAD_CPU)
        skip_because("a GPU's driver has threads of its own");
    CONTINUE_WITH_EACH_KIND();
    assert_int_equal(atexit(check_three_ran), 0);
    open_teams(NULL);
    pthread_detach(start_thread(open_teams_twice, NULL));
    pthread_exit(NULL);
#else
    skip_because("it needs Linux, no thread of a sanitizer's, and with libomp its extensions");
#endif
}

enum wait { SYNC, DEVICE_SYNC, EVENT_SYNC, FREE, DESTROY, RESET, ROOM, WAITS };

static ferry_event *event;

static void *wait_in(void *which)
{
    started++;
    switch (*(enum wait *)which) {
    case SYNC:
        ferry_stream_sync(stream);
        break;
    case DEVICE_SYNC:
        ferry_device_sync(device);
        break;
    case EVENT_SYNC:
        ferry_event_sync(event);
        break;
    case FREE:
        ferry_free(there);
        break;
    case DESTROY:
        ferry_stream_destroy(stream);
        break;
    case RESET:
        ferry_device_reset(device);
        break;
    default:
        while (ferry_stream_call(count, (char[5000]){0}, 5000, stream) == FERRY_OK)
            continue;
    }
    return NULL;
}

static void assert_cancelled(pthread_t thread)
{
    void *result = NULL;
    assert_int_equal(pthread_join(thread, &result), 0);
    assert_ptr_equal(result, PTHREAD_CANCELED);
}

static void a_waiting_thread_can_be_cancelled_and_changes_nothing(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    prepare();
    stream = new_stream(device, FERRY_STREAM_SHARED);
    event = new_event();
    for (enum wait which = 0; which < WAITS; which++) {
        gate = started = 0;
        queue_gate(stream, &gate);
        assert_ok(ferry_event_record(event, stream));
        const pthread_t waiter = start_thread(wait_in, &which);
        assert_true(await(&started, 1));
        settle();
        pthread_cancel(waiter);
        assert_cancelled(waiter);
        gate = 1;
        assert_ok(ferry_event_sync(event));
        assert_ok(ferry_stream_sync(stream));
    }
    assert_ok(ferry_event_destroy(event));
    assert_ok(ferry_stream_destroy(stream));
    assert_ok(ferry_free(there));
}

static void *fill_for_ever(void *unused)
{
    (void)unused;
    while (FERRY_FILL(there, device, 1, 5, stream) == FERRY_OK)
        started++;
    return NULL;
}

static void a_call_that_cannot_be_cancelled_leaves_it_to_the_next(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    prepare();
    stream = new_stream(device, FERRY_STREAM_SHARED);
    queue_gate(stream, &gate);
    const pthread_t waiter = start_thread(fill_for_ever, NULL);
    assert_true(await(&started, 4095));
    pthread_cancel(waiter);
    settle();
    gate = 1;
    assert_cancelled(waiter);
    assert_ok(ferry_stream_destroy(stream));
    assert_device_equal(device, there, &(int){5}, sizeof(int));
}

static int end_thread(void *unused)
{
    pthread_exit(unused);
}

static void *end_in_a_callback(void *unused)
{
    if (ferry_stream_create(device, kind_of_child(), &stream) == FERRY_OK)
        for (int i = 0; i < 3; i++) {
            ferry_stream_call(count, NULL, 0, stream);
            started++;
            ferry_stream_call(end_thread, NULL, 0, stream);
        }
    return unused;
}

/* Where a task stream works during the call, the thread that ends is its creator. */
static void a_callback_that_ends_its_thread_fails_and_later_work_runs(void **state)
{
    (void)state;
    CONTINUE_WITH_EACH_KIND();
    assert_int_equal(pthread_join(start_thread(end_in_a_callback, NULL), NULL), 0);
    assert_fails(ferry_stream_destroy(stream), FERRY_ERR_CALLBACK, "pthread_exit");
    assert_int_equal(ran, started);
    FOR_EACH_KIND (kind) {
        stream = new_stream(device, kind);
        assert_ok(FERRY_FILL(there, device, N, kind, stream));
        assert_ok(ferry_stream_destroy(stream));
        assert_device_equal(device, there, &kind, sizeof(int));
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    child_program = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exit_in_a_callback_ends_the_process_though_other_streams_are_busy),
        cmocka_unit_test(a_signal_handler_may_exit_during_a_submission),
        cmocka_unit_test(a_signal_handler_may_exit_during_an_operation_of_its_own_thread),
        cmocka_unit_test(exit_does_not_follow_a_thread_that_keeps_submitting),
        cmocka_unit_test(no_thread_gets_through_while_the_libraries_end),
        cmocka_unit_test(a_later_exit_handler_may_join_a_thread_that_submits),
        cmocka_unit_test(work_that_a_later_exit_handler_queues_is_finished_too),
        cmocka_unit_test(exit_stops_a_callback_that_queues_itself_for_ever),
        cmocka_unit_test(exit_in_a_parallel_region_finishes_a_long_callback),
        cmocka_unit_test(exit_in_a_callbacks_parallel_region_ends_the_process),
        cmocka_unit_test(the_process_ends_after_pthread_exit_in_main),
        cmocka_unit_test(idle_teams_do_not_outlive_pthread_exit_in_main),
        cmocka_unit_test(a_waiting_thread_can_be_cancelled_and_changes_nothing),
        cmocka_unit_test(a_call_that_cannot_be_cancelled_leaves_it_to_the_next),
        cmocka_unit_test(a_callback_that_ends_its_thread_fails_and_later_work_runs),
    };
    return RUN_TESTS(tests);
}
