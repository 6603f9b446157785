/* The strict device must catch each fault that is planted here, and let correct code through. */
#include "support/support.h"

#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOST omp_get_initial_device()

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

void *llvm_omp_target_alloc_host(size_t bytes, int device);
void llvm_omp_target_free_host(void *pointer, int device);

static void store(int device, int *address, int value)
{
#pragma omp target device(device) is_device_ptr(address)
    *address = value;
}

static int fetch(const void *address)
{
    int value = 0;
    assert_int_equal(omp_target_memcpy(&value, address, sizeof value, 0, 0, HOST, 0), 0);
    return value;
}

/* Each of these gets one int on device 0, and all but one work on a plain CPU device. */
static void commit_fault(const char *fault, int *cell)
{
    int pair[2] = {0};
    store(0, cell, 1);
    if (!strcmp(fault, "host read")) {
        printf("%d\n", *cell);
    } else if (!strcmp(fault, "host memcpy")) {
        volatile size_t bytes = sizeof *cell;
        printf("%d\n", *(int *)memcpy(pair, cell, bytes));
    } else if (!strcmp(fault, "kernel on the host")) {
        store(HOST, cell, 2);
    } else if (!strcmp(fault, "kernel on another device")) {
        store(1, cell, 2);
    } else if (!strcmp(fault, "kernel overrun")) {
        store(0, cell + 1, 2);
    } else if (!strcmp(fault, "kernel far off")) {
        store(0, cell + (1 << 24), 2);
    } else if (!strcmp(fault, "transfer overrun")) {
        omp_target_memcpy(cell, pair, sizeof pair, 0, 0, 0, HOST);
    } else if (!strcmp(fault, "transfer from the wrong device")) {
        omp_target_memcpy(pair, cell, sizeof *cell, 0, 0, HOST, HOST);
    } else if (!strcmp(fault, "second free")) {
        omp_target_free(cell, 0);
    }
    omp_target_free(cell, 0);
}

static int wait_status_of(const char *fault)
{
    const pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        /* A sanitizer would otherwise turn the signal into an exit status. */
        setenv("ASAN_OPTIONS", "verify_asan_link_order=0:handle_segv=0:abort_on_error=1", 1);
        setenv("TSAN_OPTIONS", "ignore_noninstrumented_modules=1:handle_segv=0", 1);
        execl("/proc/self/exe", "test_strict", fault, (char *)NULL);
        _exit(127);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void planted_faults_kill_the_program(void **state)
{
    (void)state;
    static const struct {
        const char *fault;
        int signal;
    } planted[] = {
        {"host read", SIGSEGV},          {"host memcpy", SIGSEGV},
        {"kernel on the host", SIGSEGV}, {"kernel on another device", SIGSEGV},
        {"kernel overrun", SIGABRT},     {"kernel far off", SIGABRT},
        {"transfer overrun", SIGABRT},   {"transfer from the wrong device", SIGABRT},
        {"second free", SIGABRT},
    };
    assert_int_equal(wait_status_of("none"), 0);
    for (size_t i = 0; i < COUNT_OF(planted); i++) {
        const int status = wait_status_of(planted[i].fault);
        if (!WIFSIGNALED(status) || WTERMSIG(status) != planted[i].signal)
            fail_msg("\"%s\" ended with wait status %#x", planted[i].fault, status);
    }
}

/* Queues "store 1" and "store 2", and says whether they ran out of order in any of the rounds. */
static bool ever_out_of_order(bool with_dependence, int rounds)
{
    int *cell = omp_target_alloc(sizeof *cell, 0);
    char tokens[2];
    (void)tokens; /* GCC 12 takes no `depend` clause for a use */
    bool wrong = false;
    strict_delay(2000);
    for (int round = 0; round < rounds && !wrong; round++) {
#pragma omp target nowait depend(inout : tokens[0]) is_device_ptr(cell)
        *cell = 1;
#pragma omp target nowait depend(inout : tokens[with_dependence ? 0 : 1]) is_device_ptr(cell)
        *cell = 2;
#pragma omp taskwait
        wrong = fetch(cell) != 2;
    }
    omp_target_free(cell, 0);
    return wrong;
}

static void delays_expose_a_missing_dependence(void **state)
{
    (void)state;
    assert_false(ever_out_of_order(true, 30));
    if (FERRY_GOMP_DEVICE)
        skip_because("GCC's CPU devices run a `nowait` region at once");
#if !__has_feature(thread_sanitizer) /* which would report the planted race, and fail the test */
    assert_true(ever_out_of_order(false, 1000));
#endif
}

static void new_memory_is_poisoned(void **state)
{
    (void)state;
    for (int round = 0; round < 2; round++) {
        int *cell = omp_target_alloc(sizeof *cell, 0);
        assert_int_equal(fetch(cell), (int)STRICT_POISON);
        store(0, cell, 0);
        omp_target_free(cell, 0);
    }
#if FERRY_LIBOMP
    int *pinned = llvm_omp_target_alloc_host(sizeof *pinned, 0);
    assert_int_equal(*pinned, (int)STRICT_POISON);
    assert_int_equal(strict_count(STRICT_LIVE_HOST_BLOCKS), 1);
    llvm_omp_target_free_host(pinned, 0);
    assert_int_equal(strict_count(STRICT_LIVE_HOST_BLOCKS), 0);
#endif
}

static void the_cap_holds_for_each_device(void **state)
{
    (void)state;
    strict_cap(1000);
    void *first = omp_target_alloc(600, 0), *other = omp_target_alloc(1000, 1);
    assert_true(first && other);
    assert_null(omp_target_alloc(401, 0));
    omp_target_free(first, 0);
    omp_target_free(other, 1);
    assert_int_equal(strict_count(STRICT_PEAK_BYTES), 1600);
    assert_int_equal(strict_count(STRICT_LIVE_BYTES), 0);
}

static void the_nth_call_fails_once(void **state)
{
    (void)state;
    strict_fail(STRICT_DEVICE_ALLOC, 2);
    int *cell = omp_target_alloc(sizeof *cell, 0), value = 0;
    assert_false(strict_failed(STRICT_DEVICE_ALLOC));
    assert_null(omp_target_alloc(1, 0));
    assert_true(strict_failed(STRICT_DEVICE_ALLOC));

    strict_fail(STRICT_TRANSFER, 1);
    assert_int_not_equal(omp_target_memcpy(cell, &value, sizeof value, 0, 0, 0, HOST), 0);
    assert_int_equal(fetch(cell), (int)STRICT_POISON);
    omp_target_free(cell, 0);

    strict_fail(STRICT_HOST_ALLOC, 1);
    void *volatile not_ferrys = malloc(1);
    assert_false(strict_failed(STRICT_HOST_ALLOC));
    free(not_ferrys);
    ferry_stream *stream = NULL;
    assert_int_not_equal(ferry_stream_create(0, FERRY_STREAM_SHARED, &stream), FERRY_OK);
    assert_true(strict_failed(STRICT_HOST_ALLOC));
}

static void mapped_arrays_work_and_are_counted(void **state)
{
    (void)state;
    int array[4] = {1, 2, 3, 4}, sum = 0;
    int *mirror = omp_target_alloc(sizeof array, 0);
    assert_int_equal(omp_target_associate_ptr(array, mirror, sizeof array, 0, 0), 0);
#pragma omp target update to(array)
#pragma omp target map(array) map(tofrom : sum)
    for (int i = 0; i < 4; i++)
        sum += array[i] *= 2;
#pragma omp target update from(array[1 : 2])
    assert_int_equal(sum, 20);
    assert_memory_equal(array, ((int[]){1, 4, 6, 4}), sizeof array);
    assert_int_equal(omp_target_memcpy(mirror, mirror, 4, 0, 8, 0, 0), 0);

    assert_int_equal(strict_count(STRICT_LAUNCHES), 1);
    assert_int_equal(strict_count(STRICT_UPLOADS), 1);
    assert_int_equal(strict_count(STRICT_DOWNLOADS), 1);
    assert_int_equal(strict_count(STRICT_TRANSFERS), 3);
    assert_int_equal(strict_count(STRICT_TRANSFER_BYTES), 16 + 8 + 4);
    assert_int_equal(omp_target_disassociate_ptr(array, 0), 0);
    omp_target_free(mirror, 0);
}

static void a_block_may_pass_4_gib(void **state)
{
    (void)state;
    const size_t count = ((size_t)1 << 30) + 8;
    int *block = omp_target_alloc(count * sizeof *block, 0);
    assert_non_null(block);
    store(0, block + count - 1, 7);
    assert_int_equal(fetch(block + count - 1), 7);
    assert_int_equal(fetch(block + 7), (int)STRICT_POISON);
    omp_target_free(block, 0);
}

static void many_blocks_from_many_threads_stay_apart(void **state)
{
    (void)state;
    enum { BLOCKS = 20000 };
    static int *blocks[BLOCKS];
    int wrong = 0;
#pragma omp parallel num_threads(4)
    {
#pragma omp for
        for (int i = 0; i < BLOCKS; i++) {
            blocks[i] = omp_target_alloc(sizeof i * (size_t)(1 + i % 300), 0);
            omp_target_memcpy(blocks[i], &i, sizeof i, 0, 0, 0, HOST);
        }
#pragma omp for reduction(+ : wrong)
        for (int i = 0; i < BLOCKS; i++) {
            int value = -1;
            omp_target_memcpy(&value, blocks[i], sizeof value, 0, 0, HOST, 0);
            wrong += value != i;
            omp_target_free(blocks[i], 0);
        }
    }
    assert_int_equal(wrong, 0);
    assert_int_equal(strict_count(STRICT_DEVICE_ALLOCS), BLOCKS);
    assert_int_equal(strict_count(STRICT_LIVE_BLOCKS), 0);
}

int main(int argc, char **argv)
{
    if (!strict_present()) {
        fputs("the strict device is not loaded: run this through tests/run\n", stderr);
        return EXIT_FAILURE;
    }
    if (argc == 2) {
        commit_fault(argv[1], omp_target_alloc(sizeof(int), 0));
        return EXIT_SUCCESS;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planted_faults_kill_the_program),
        cmocka_unit_test(delays_expose_a_missing_dependence),
        cmocka_unit_test(new_memory_is_poisoned),
        cmocka_unit_test(the_cap_holds_for_each_device),
        cmocka_unit_test(mapped_arrays_work_and_are_counted),
        cmocka_unit_test(a_block_may_pass_4_gib),
        cmocka_unit_test(many_blocks_from_many_threads_stay_apart),
        cmocka_unit_test(the_nth_call_fails_once),
    };
    return RUN_TESTS(tests);
}
