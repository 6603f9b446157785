/* What the examples share: error checks, a clock, options, and the choice of a device. */
#ifndef FERRY_EXAMPLES_COMMON_H
#define FERRY_EXAMPLES_COMMON_H

#include <ferry.h>

#include "options.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { EXIT_NO_GPU = 77 }; /* which test harnesses count as "skipped" */

/* Ends the program, with Ferry's message, if the call fails. */
#define CHECK(call) check_status(call, __FILE__, __LINE__)

static inline void check_status(ferry_status status, const char *file, int line)
{
    if (status == FERRY_OK)
        return;
    fprintf(stderr, "%s:%d: %s: %s\n", file, line, ferry_status_name(status), ferry_last_error());
    exit(EXIT_FAILURE);
}

static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* `count` elements of `size` bytes, for ferry_free(). */
static inline void *allocate(int device, int kind, int64_t count, size_t size)
{
    if ((uint64_t)count > SIZE_MAX / size)
        usage_error("%" PRId64 " elements of %zu bytes are too many", count, size);
    void *memory;
    CHECK(ferry_alloc(device, kind, (size_t)count * size, &memory));
    return memory;
}

/* Ends the program if the library was built for GPUs and finds none: the host is no substitute. */
static inline void require_a_device_in_gpu_builds(void)
{
    int count;
    CHECK(ferry_device_count(&count));
    const char *const targets = ferry_build_targets();
    if (count == 0 && (strstr(targets, "nvidia") || strstr(targets, "amd"))) {
        fprintf(stderr, "Ferry was built for %s, but finds no GPU; ferry-info says why.\n",
                targets);
        exit(EXIT_NO_GPU);
    }
}

static inline void print_device(int device)
{
    if (device == FERRY_HOST)
        printf("Running on the host");
    else
        printf("Running on device %d, %s", device, ferry_device_name(device));
    printf(" (Ferry was built for %s)\n", ferry_build_targets());
}

/* Gives OpenMP's default device, which OMP_DEFAULT_DEVICE sets, and says which it is. */
static inline int choose_device(void)
{
    require_a_device_in_gpu_builds();
    const int device = ferry_default_device();
    int64_t kind;
    CHECK(ferry_device_get(device, FERRY_DEVICE_KIND, &kind)); /* it may not exist */
    print_device(device);
    return device;
}

/* Prints the totals, and gives the program's exit status. */
static inline int report(int passed, int failed)
{
    printf("%d passed, %d failed\n", passed, failed);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif
