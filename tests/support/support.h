/* The one header that a test includes. See docs/contributing/testing.md. */
#ifndef FERRY_TESTS_SUPPORT_H
#define FERRY_TESTS_SUPPORT_H

#if !HAVE_CMOCKA
#error "The tests need cmocka: install libcmocka-dev, then run configure again."
#endif

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ferry.h>

#include "core/count.h"
#include "support/random.h"
#ifndef __cplusplus /* its atomics are C's */
#include "support/strict.h"
#endif

/* The exit status of a test program: `return RUN_TESTS(tests);`. */
#define RUN_TESTS(tests) run_test_table(__FILE__, tests, COUNT_OF(tests))
int run_test_table(const char *name, const struct CMUnitTest *tests, size_t count);

/* Like cmocka's own, these assertions and skips are for the thread that runs the test. */

/* Device 0, or FERRY_HOST in a host build. In a GPU build with no GPU it skips the test, and the
 * program is reported as skipped. */
int test_device(void);

/* Another device than test_device(); skips the test if there is none. */
int second_test_device(void);

void require_strict(void);
/* Skips the case in a build where devices share the host's memory, so that no mapping has a copy.
 */
#define require_own_memory()                                                                       \
    (FERRY_UNIFIED_SHARED_MEMORY ? skip_because("this build's devices share the host's memory")    \
                                 : (void)0)
/* Skips the case in a build that cannot load a kernel for its device while it runs. */
#define require_compiler()                                                                         \
    (FERRY_ONE_IMAGE ? skip_because("this build's GPUs hold only one image")                       \
     : FERRY_OFFLOAD_CPU && FERRY_RUNTIME_STANDARD                                                 \
         ? skip_because("with standard OpenMP alone, a CPU device runs no loaded kernel")          \
         : (void)0)
void skip_because(const char *reason);

#define assert_ok(call) check_status(call, FERRY_OK, NULL, #call, __FILE__, __LINE__)

/* The call must return this code, and ferry_last_error() must contain these words. */
#define assert_fails(call, code, words) check_status(call, code, words, #call, __FILE__, __LINE__)

void check_status(ferry_status status, ferry_status expected, const char *words, const char *call,
                  const char *file, int line);

/* New memory on the device, for ferry_free(). The second is a copy of the host's data. */
void *device_alloc(int device, size_t bytes);
void *device_clone(int device, const void *host, size_t bytes);

void upload(int device, void *dst, const void *host, size_t bytes);
void download(int device, void *host, const void *src, size_t bytes);

#define assert_device_equal(device, data, expected, bytes)                                         \
    check_device_equal(device, data, expected, bytes, __FILE__, __LINE__)

void check_device_equal(int device, const void *data, const void *expected, size_t bytes,
                        const char *file, int line);

#endif
