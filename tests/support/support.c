#include "support/support.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_SKIPPED = 77 }; /* Automake's convention */

static size_t skipped_tests;
static bool gpu_missing;

static int reset_strict_device(void **state)
{
    (void)state;
    strict_reset();
    strict_allow_none();
    return 0;
}

static struct sigaction first_segv_action;

/* cmocka would catch a crash on any thread and jump to the next test, with locks still held, and
 * the program would hang. Let it end the program, or reach a sanitizer's handler. */
static void run_without_catching_crashes(void **state)
{
    const struct CMUnitTest *test = *state;
    sigaction(SIGSEGV, &first_segv_action, NULL);
    *state = test->initial_state;
    test->test_func(state);
}

int run_test_table(const char *name, const struct CMUnitTest *tests, size_t count)
{
    const char *only = getenv("FERRY_TEST_ONLY");
    if (only)
        cmocka_set_test_filter(only);
    setvbuf(stdout, NULL, _IOLBF, 0); /* so that a crash loses no line, and a fork repeats none */
    printf("FERRY_TEST_SEED=%" PRIu64 "\n", test_seed());

    sigaction(SIGSEGV, NULL, &first_segv_action);
    struct CMUnitTest guarded[count];
    for (size_t i = 0; i < count; i++) {
        guarded[i] = tests[i];
        if (!tests[i].setup_func) {
            guarded[i].test_func = run_without_catching_crashes;
            guarded[i].initial_state = (void *)&tests[i];
        }
        /* A test that fails half way must not leave its faults to the next. */
        if (!tests[i].teardown_func)
            guarded[i].teardown_func = reset_strict_device;
    }
    if (_cmocka_run_group_tests(name, guarded, count, NULL, NULL))
        return EXIT_FAILURE;
    return gpu_missing || skipped_tests == count ? EXIT_SKIPPED : EXIT_SUCCESS;
}

void skip_because(const char *reason)
{
    print_message("skipped: %s\n", reason);
    skipped_tests++;
    skip();
}

static int device_count(void)
{
    int count = 0;
    return ferry_device_count(&count) == FERRY_OK ? count : 0;
}

int test_device(void)
{
    if (!FERRY_OFFLOAD)
        return FERRY_HOST;
    if (device_count() == 0) {
        if (FERRY_OFFLOAD_CPU)
            fail_msg("this is a cpu build, yet the runtime has no device");
        gpu_missing = true;
        skip_because("this is a GPU build, and there is no GPU");
    }
    return 0;
}

int second_test_device(void)
{
    if (test_device() == FERRY_HOST || device_count() < 2)
        skip_because("it needs two devices");
    return 1;
}

void require_strict(void)
{
    if (!strict_present())
        skip_because("it needs the strict device (a cpu build, run through tests/run)");
}

void check_status(ferry_status status, ferry_status expected, const char *words, const char *call,
                  const char *file, int line)
{
    const char *message = status == FERRY_OK ? "" : ferry_last_error();
    if (status != expected)
        print_error("%s returned %d, not %d: %s\n", call, status, expected, message);
    else if (words && !strstr(message, words))
        print_error("%s failed without saying \"%s\": %s\n", call, words, message);
    else
        return;
    _fail(file, line);
}

void *device_alloc(int device, size_t bytes)
{
    void *memory = NULL;
    assert_ok(ferry_alloc(device, FERRY_MEM_DEVICE, bytes, &memory));
    return memory;
}

void *device_clone(int device, const void *host, size_t bytes)
{
    void *memory = device_alloc(device, bytes);
    upload(device, memory, host, bytes);
    return memory;
}

void upload(int device, void *dst, const void *host, size_t bytes)
{
    assert_ok(ferry_memcpy(dst, device, host, FERRY_HOST, bytes, FERRY_NOW));
}

void download(int device, void *host, const void *src, size_t bytes)
{
    assert_ok(ferry_memcpy(host, FERRY_HOST, src, device, bytes, FERRY_NOW));
}

void check_device_equal(int device, const void *data, const void *expected, size_t bytes,
                        const char *file, int line)
{
    const unsigned char *wanted = expected;
    unsigned char *found = test_malloc(bytes);
    download(device, found, data, bytes);
    size_t same = 0;
    while (same < bytes && found[same] == wanted[same])
        same++;
    if (same < bytes)
        print_error("byte %zu of %zu is 0x%02x, not 0x%02x\n", same, bytes, found[same],
                    wanted[same]);
    test_free(found);
    if (same < bytes)
        _fail(file, line);
}
