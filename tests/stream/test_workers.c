/* The threads that run queued work: their state, their number, and what they keep. */
#include "support/child.h"
#include "support/streams.h"

#include <fenv.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef _OPENMP
#include <omp.h>
#endif

enum { N = 1 << 19 }; /* enough for a kernel to want a team */

static long status_field(const char *format)
{
    FILE *const file = fopen("/proc/self/status", "r");
    long value = -1;
    for (char line[256]; file && value < 0 && fgets(line, sizeof line, file);)
        (void)sscanf(line, format, &value);
    if (file)
        fclose(file);
    if (value < 0)
        skip_because("it needs /proc");
    return value;
}

static long thread_count(void)
{
    return status_field("Threads: %ld");
}

static void fill_on_each_kind(void)
{
    const int device = test_device();
    int *const there = device_alloc(device, sizeof(int[N]));
    FOR_EACH_KIND (kind) {
        ferry_stream *const stream = new_stream(device, kind);
        atomic_int ran = 0;
        assert_ok(FERRY_FILL(there, device, N, kind, stream));
        queue_increment(stream, &ran);
        assert_ok(ferry_stream_destroy(stream));
        assert_int_equal(ran, 1);
        assert_device_equal(device, there + N - 1, &kind, sizeof(int));
    }
    assert_ok(ferry_free(there));
}

static void streams_work_under_any_openmp_setting(void **state)
{
    (void)state;
    static const char *const settings[] = {
        "OMP_DYNAMIC=true",   "OMP_THREAD_LIMIT=4", "OMP_MAX_ACTIVE_LEVELS=0",
        "OMP_STACKSIZE=64K",
#if FERRY_LIBOMP
        "OMP_THREAD_LIMIT=8", "KMP_LIBRARY=serial", "KMP_DEVICE_THREAD_LIMIT=8",
        "KMP_ALL_THREADS=4",  "KMP_TASKING=0",      "KMP_AFFINITY=disabled",
#endif
    };
    if (is_child()) {
        alarm(120);
        fill_on_each_kind();
        return;
    }
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        RUN_CHILD(settings[i]);
}

/* As when Python changes its environment after it has loaded OpenMP. */
static void streams_work_under_settings_that_the_environment_does_not_show(void **state)
{
    (void)state;
#ifdef _OPENMP
    if (!is_child()) {
        RUN_CHILD("OMP_DYNAMIC=true");
        RUN_CHILD("OMP_THREAD_LIMIT=4");
        RUN_CHILD("KMP_LIBRARY=serial");
        return;
    }
    omp_set_dynamic(0);
    assert_int_equal(unsetenv("OMP_DYNAMIC") | unsetenv("OMP_THREAD_LIMIT"), 0);
    assert_int_equal(unsetenv("KMP_LIBRARY"), 0);
    alarm(120);
    fill_on_each_kind();
#else
    skip_because("it needs OpenMP");
#endif
}

enum { CROWD = 20 }; /* more than libomp has helpers */

static int sync_event(void *event)
{
    return ferry_event_sync(event);
}

static void callbacks_on_many_task_streams_leave_a_thread_for_other_work(void **state)
{
    (void)state;
    if (!task_streams_are_deferred())
        skip_because("task streams work during the call");
    ferry_stream *const producer = new_stream(test_device(), FERRY_STREAM_TASKS), *crowd[CROWD];
    ferry_event *const event = new_event();
    atomic_int gate = 0, ran = 0, turns[CROWD] = {0};
    for (int i = 0; i < CROWD; i++) {
        queue_turn(crowd[i] = new_stream(test_device(), FERRY_STREAM_TASKS), &turns[i], 0);
        queue_gate(crowd[i], &gate);
        queue_turn(crowd[i], &turns[i], 1);
    }
    settle();
    queue_increment(producer, &ran);
    assert_ok(ferry_stream_sync(producer));
    gate = 1;
    assert_ok(ferry_device_sync(test_device()));

    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < 20; i++)
            queue_increment(producer, &ran);
        assert_ok(ferry_event_record(event, producer));
        for (int i = 0; i < CROWD; i++) {
            assert_ok(ferry_stream_call(sync_event, event, 0, crowd[i]));
            queue_turn(crowd[i], &turns[i], 2 + round);
        }
        assert_ok(ferry_device_sync(test_device()));
    }
    for (int i = 0; i < CROWD; i++)
        assert_ok(ferry_stream_destroy(crowd[i]));
    assert_ok(ferry_stream_destroy(producer));
    assert_ok(ferry_event_destroy(event));
}

/* A token's work must be tasks. If the machine is slow, a callback is refused, but none hangs. */
static void callbacks_on_many_tokens_do_not_hang(void **state)
{
    (void)state;
    ferry_stream *streams[CROWD];
    ferry_event *const event = new_event();
    atomic_int ran = 0;
    for (int i = 0; i < CROWD; i++)
        assert_ok(ferry_stream_token(streams[i] = new_stream(test_device(), FERRY_STREAM_TASKS),
                                     &(char *){NULL}));
    for (int i = 0; i < 10; i++)
        queue_sleep(streams[0], 1);
    assert_ok(ferry_event_record(event, streams[0]));
    for (int i = 1; i < CROWD; i++) {
        assert_ok(ferry_stream_call(sync_event, event, 0, streams[i]));
        queue_increment(streams[i], &ran);
    }
    for (int i = 0; i < CROWD; i++) {
        const ferry_status status = ferry_stream_destroy(streams[i]);
        assert_true(status == FERRY_OK || status == FERRY_ERR_CALLBACK);
    }
    assert_int_equal(ran, CROWD - 1);
    assert_ok(ferry_event_destroy(event));
}

static int note_mask(void *mask)
{
    return pthread_sigmask(SIG_BLOCK, NULL, mask);
}

static void signals_are_left_to_the_programs_threads(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    const int device = test_device();
    int *const there = device_alloc(device, sizeof(int[N]));
    sigset_t mask;
    sigemptyset(&mask);
    FOR_EACH_DEFERRED_KIND (kind) {
        ferry_stream *const stream = new_stream(device, kind);
        assert_ok(FERRY_FILL(there, device, N, 1, stream));
        assert_ok(ferry_stream_call(note_mask, &mask, 0, stream));
        assert_ok(ferry_stream_destroy(stream));
        assert_true(sigismember(&mask, SIGINT) && !sigismember(&mask, SIGSEGV));
    }
    note_mask(&mask);
    assert_false(sigismember(&mask, SIGTERM));
    if (device != FERRY_HOST && !FERRY_OFFLOAD_CPU)
        return; /* a GPU's driver has threads of its own */
    int taken = 0;
    sigemptyset(&mask);
    sigaddset(&mask, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &mask, NULL);
    kill(getpid(), SIGTERM);
    settle();
    assert_int_equal(sigwait(&mask, &taken), 0);
    assert_int_equal(taken, SIGTERM);
}

#if defined(HAVE_SCHED_SETAFFINITY) && defined(_OPENMP)
static int count_processors(void *count)
{
    cpu_set_t set;
    const int failed = sched_getaffinity(0, sizeof set, &set);
    *(int *)count = CPU_COUNT(&set);
    return failed;
}

static void workers_are_not_bound_to_the_callers_processor(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD("OMP_PROC_BIND=true", "OMP_PLACES=threads", "OMP_NUM_THREADS=2");
    const int device = test_device();
    int *const there = device_alloc(device, sizeof(int[N])), count = 0;
    assert_ok(FERRY_FILL(there, device, N, 1, FERRY_NOW));
    if (omp_get_num_places() < 2)
        skip_because("it needs two processors");
    FOR_EACH_DEFERRED_KIND (kind) {
        ferry_stream *const stream = new_stream(device, kind);
        assert_ok(FERRY_FILL(there, device, N, 2, stream));
        assert_ok(ferry_stream_call(count_processors, &count, 0, stream));
        assert_ok(ferry_stream_destroy(stream));
        assert_int_equal(count, omp_get_num_places());
    }
}
#else
static void workers_are_not_bound_to_the_callers_processor(void **state)
{
    (void)state;
    skip_because("nothing binds threads here");
}
#endif

static int use_stack(void *unused)
{
    (void)unused;
    volatile char array[20 << 20];
    for (long i = sizeof array - 1; i >= 0; i -= 4096)
        array[i] = 0;
    return array[sizeof array - 1];
}

static void a_callback_has_the_main_threads_stack_or_openmps(void **state)
{
    (void)state;
    if (!is_child())
        RUN_CHILD("OMP_STACKSIZE= 24 m");
    CONTINUE_IN_CHILD(NULL);
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_STACK, &limit), 0);
    limit.rlim_cur = RLIM_INFINITY;
    if (!getenv("OMP_STACKSIZE") && setrlimit(RLIMIT_STACK, &limit))
        skip_because("the stack has a hard limit");
    FOR_EACH_DEFERRED_KIND (kind) {
        ferry_stream *const stream = new_stream(test_device(), kind);
        assert_ok(ferry_stream_call(use_stack, NULL, 0, stream));
        assert_ok(ferry_stream_destroy(stream));
    }
}

static int swap_rounding(void *mode)
{
    *(int *)mode = fegetround();
    return fesetround(FE_TOWARDZERO);
}

static void queued_work_rounds_as_its_submitter_did(void **state)
{
    (void)state;
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST};
    static double x[COUNT_OF(modes)][N], tiny[N];
    FOR_EACH_KIND (kind) {
        ferry_stream *const stream = new_stream(FERRY_HOST, kind);
        int seen[COUNT_OF(modes)];
        assert_ok(FERRY_FILL(tiny, FERRY_HOST, N, 0x1p-60, stream));
        for (size_t i = 0; i < COUNT_OF(modes); i++) {
            assert_ok(FERRY_FILL(x[i], FERRY_HOST, N, 1.0, stream));
            fesetround(modes[i]);
            assert_ok(ferry_stream_call(swap_rounding, &seen[i], 0, stream));
            assert_ok(ferry_daxpy(FERRY_HOST, N, i ? -1 : 1, tiny, 1, x[i], 1, stream));
            assert_int_equal(fegetround(), modes[i]);
            fesetround(FE_TONEAREST);
        }
        assert_ok(ferry_stream_destroy(stream));
        assert_memory_equal(seen, modes, sizeof modes);
        assert_true(x[0][0] == 1 + 0x1p-52 && x[1][0] == 1 - 0x1p-53 && x[2][0] == 1);
        assert_true(x[0][N - 1] == x[0][0] && x[1][N - 1] == x[1][0] && x[2][N - 1] == 1);
    }
}

static void streams_share_a_few_teams(void **state)
{
    (void)state;
    enum { STREAMS = 12, TEAM = 8 };
    CONTINUE_IN_CHILD("OMP_NUM_THREADS=8");
    static int numbers[STREAMS][2 * N];
    const long before = thread_count();
    const long side_by_side = sysconf(_SC_NPROCESSORS_CONF) / TEAM;
    ferry_stream *streams[STREAMS];
    atomic_int gate = 0;
    for (int i = 0; i < STREAMS; i++) {
        queue_gate(streams[i] = new_stream(FERRY_HOST, FERRY_STREAM_SHARED), &gate);
        assert_ok(FERRY_FILL(numbers[i], FERRY_HOST, 2 * N, i, streams[i]));
    }
    gate = 1;
    for (int i = 0; i < STREAMS; i++) {
        assert_ok(ferry_stream_destroy(streams[i]));
        assert_int_equal(numbers[i][2 * N - 1], i);
    }
    assert_in_range(thread_count() - before, FERRY_LIBOMP ? STREAMS : 0,
                    STREAMS + 2 * TEAM * (side_by_side ? side_by_side : 1) + 1);
}

static void idle_streams_have_no_threads(void **state)
{
    (void)state;
    enum { STREAMS = 2000 };
    static ferry_stream *streams[STREAMS];
    const long before = thread_count();
    atomic_int ran = 0;
    for (int i = 0; i < STREAMS; i++) {
        streams[i] = new_stream(test_device(), FERRY_STREAM_SHARED);
        if (i % 20 == 0) {
            queue_increment(streams[i], &ran);
            assert_ok(ferry_stream_sync(streams[i]));
            sleep_ms(1);
        }
    }
    assert_true(thread_count() - before < STREAMS / 20);
    for (int i = 0; i < STREAMS; i++)
        assert_ok(ferry_stream_destroy(streams[i]));
    assert_int_equal(ran, STREAMS / 20);
}

static void idle_workers_end_unless_libomp_forbids_it(void **state)
{
    (void)state;
    if (FERRY_LIBOMP)
        skip_because("the end of a thread would take libomp's helpers with it");
    CONTINUE_IN_CHILD("OMP_NUM_THREADS=4");
    static int numbers[CROWD][N];
    const long before = thread_count();
    for (int round = 1; round <= 2; round++) {
        ferry_stream *streams[CROWD];
        atomic_int gate = 0;
        for (int i = 0; i < CROWD; i++) {
            queue_gate(streams[i] = new_stream(FERRY_HOST, FERRY_STREAM_SHARED), &gate);
            assert_ok(FERRY_FILL(numbers[i], FERRY_HOST, N, round, streams[i]));
        }
        assert_true(thread_count() >= before + CROWD);
        gate = 1;
        for (int i = 0; i < CROWD; i++) {
            assert_ok(ferry_stream_destroy(streams[i]));
            assert_int_equal(numbers[i][N - 1], round);
        }
        for (int tries = 0; tries < 6000 && thread_count() > before; tries++)
            sleep_ms(10);
        assert_int_equal(thread_count(), before);
    }
}

static int check_last_byte(void *arguments)
{
    return ((char *)arguments)[*(size_t *)arguments - 1] != 7;
}

static void large_arguments_are_freed_once_they_have_been_used(void **state)
{
    (void)state;
    enum { BYTES = 40 << 20 }; /* over what malloc keeps for itself */
    CONTINUE_IN_CHILD("ASAN_OPTIONS=quarantine_size_mb=0:verify_asan_link_order=0:detect_leaks=0");
    size_t *const arguments = calloc(1, BYTES);
    *arguments = BYTES;
    ((char *)arguments)[BYTES - 1] = 7;
    ferry_stream *const stream = new_stream(FERRY_HOST, FERRY_STREAM_SHARED);
    const long before = status_field("VmRSS: %ld");
    assert_ok(ferry_stream_call(check_last_byte, arguments, BYTES, stream));
    assert_ok(ferry_stream_sync(stream));
    assert_true(status_field("VmRSS: %ld") - before < BYTES / 1024 / 2);
    free(arguments);
}

static void a_child_works_though_its_parent_had_run_a_parallel_region(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD("OMP_NUM_THREADS=3");
    atomic_int threads = 0;
#pragma omp parallel
    threads++;
    assert_in_range(threads, 1, 3);
    fflush(NULL);
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        static int numbers[4 * N];
        alarm(120);
        _exit(FERRY_FILL(numbers, FERRY_HOST, 4 * N, 6, FERRY_NOW) || numbers[4 * N - 1] != 6);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    child_program = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streams_work_under_any_openmp_setting),
        cmocka_unit_test(streams_work_under_settings_that_the_environment_does_not_show),
        cmocka_unit_test(idle_streams_have_no_threads),
        cmocka_unit_test(callbacks_on_many_task_streams_leave_a_thread_for_other_work),
        cmocka_unit_test(callbacks_on_many_tokens_do_not_hang),
        cmocka_unit_test(signals_are_left_to_the_programs_threads),
        cmocka_unit_test(workers_are_not_bound_to_the_callers_processor),
        cmocka_unit_test(a_callback_has_the_main_threads_stack_or_openmps),
        cmocka_unit_test(queued_work_rounds_as_its_submitter_did),
        cmocka_unit_test(streams_share_a_few_teams),
        cmocka_unit_test(idle_workers_end_unless_libomp_forbids_it),
        cmocka_unit_test(large_arguments_are_freed_once_they_have_been_used),
        cmocka_unit_test(a_child_works_though_its_parent_had_run_a_parallel_region),
    };
    return RUN_TESTS(tests);
}
