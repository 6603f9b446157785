#include "gomp-device/device.h"

#include <dlfcn.h>
#include <limits.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What GCC calls for a `teams` construct in a target region. */
bool GOMP_teams4(unsigned fewest_teams, unsigned most_teams, unsigned thread_limit, bool first);

/* libgomp opens plugins only by the names that it was built with, and a library that is already
   loaded answers to its name. So ours lie in a folder that the loader never searches, and stand in
   for the real ones only in a process that has loaded this library. */
__attribute__((constructor)) static void load_plugins(void)
{
    static const char *const makes[] = {"nvptx", "gcn"};
    Dl_info self;
    if (!dladdr(makes, &self))
        return;
    const char *const slash = strrchr(self.dli_fname, '/');
    const int folder_length = slash ? (int)(slash + 1 - self.dli_fname) : 0;
    for (size_t i = 0; i < sizeof makes / sizeof *makes; i++) {
        char path[PATH_MAX];
        const int length = snprintf(path, sizeof path, "%.*sferry/libgomp-plugin-%s.so.1",
                                    folder_length, self.dli_fname, makes[i]);
        if (length < PATH_MAX)
            (void)dlopen(path, RTLD_NOW);
    }
}

static atomic_bool offered;

int ferry_gomp_device_offer(void)
{
    return atomic_exchange(&offered, true) ? 0 : GOMP_DEVICES;
}

int ferry_gomp_device_count(void)
{
    return omp_get_num_devices() > 0 && offered ? GOMP_DEVICES : 0;
}

void *ferry_gomp_device_alloc(int device, size_t bytes)
{
    enum { CACHE_LINE = 64 };
    (void)device;
    void *block;
    return posix_memalign(&block, CACHE_LINE, bytes) == 0 ? block : NULL;
}

void ferry_gomp_device_free(int device, void *block)
{
    (void)device;
    free(block);
}

void ferry_gomp_device_copy(void *dst, int dst_device, const void *src, int src_device,
                            size_t bytes)
{
    (void)dst_device, (void)src_device;
    memmove(dst, src, bytes);
}

/* Every thread of a region must know its device, and threads inherit nothing but OpenMP's control
   variables. The default device is one that has no meaning inside a region, so it holds a mark. */
enum { FIRST_MARK = INT_MAX - GOMP_DEVICES };

struct launch {
    void (*region)(void *);
    void *variables;
    int device, thread_limit;
};

static void run_as_initial_task(const struct launch *launch)
{
    /* The task keeps the region's control variables from the caller. */
#pragma omp taskgroup
#pragma omp task if (0)
    {
        omp_set_default_device(FIRST_MARK + launch->device);
        GOMP_teams4(1, 1, (unsigned)launch->thread_limit, true);
        launch->region(launch->variables);
        GOMP_teams4(1, 1, 0, true); /* the count of teams is the thread's, and would stay */
    }
}

void ferry_gomp_device_run(int device, void (*region)(void *), void *variables, int thread_limit)
{
    const struct launch launch = {region, variables, device, thread_limit};
    if (omp_get_level() == 0 && omp_get_num_teams() == 1) {
        run_as_initial_task(&launch);
        return;
    }
    /* A region must not see the caller's team. libgomp's host fallback hides it, at the price of
       starting new threads for each parallel region. */
    const uintptr_t address = (uintptr_t)&launch;
#pragma omp target if (0)
    run_as_initial_task((const struct launch *)address);
}

/* libgomp's own routines give the host's answers in all host code. A program that links this
   library ahead of libgomp gets these, under C's names and Fortran's. */

static int current_device(void)
{
    const int mark = omp_get_default_device();
    return mark >= FIRST_MARK ? mark - FIRST_MARK : omp_get_initial_device();
}

int omp_get_device_num(void)
{
    return current_device();
}

int omp_is_initial_device(void)
{
    return omp_get_default_device() < FIRST_MARK;
}

int32_t omp_get_device_num_(void)
{
    return current_device();
}

int32_t omp_is_initial_device_(void)
{
    return omp_get_default_device() < FIRST_MARK;
}
