/* The functions that the strict device takes over from LLVM's libomptarget. */
#undef _FORTIFY_SOURCE /* it would define memcpy in the header */

#include <stdlib.h>
#include <string.h>

#include "sanitize/blocks.h"
#include "sanitize/device.h"
#include "sanitize/guards.h"
#include "sanitize/kernels.h"
#include "sanitize/poison.h"

/* Names of OpenMP need a version, since a program built with GCC has libgomp's too. */
#define OMP(name)       HIDDEN(name, find_hidden(LIBOMP, #name, "VERSION"))
#define OMPTARGET(name) HIDDEN(name, find_hidden(LIBOMPTARGET, #name, "VERS1.0"))

int omp_get_default_device(void);
int omp_get_num_devices(void);

void *omp_get_mapped_ptr(const void *host, int device);

static THREAD_LOCAL bool in_omp_target_memcpy;

/* NO_ARENA for the host, whose number follows the last device's. */
static int arena_of_device(int64_t device)
{
    const bool exists = device >= 0 && device < OMPTARGET(omp_get_num_devices)();
    return exists && device < ARENA_DEVICES ? (int)device : NO_ARENA;
}

static int arena_of_clause(int64_t device)
{
    return arena_of_device(device == -1 ? OMP(omp_get_default_device)() : device);
}

/* Device memory */

EXPORT void *omp_target_alloc(size_t bytes, int device)
{
    if (bytes == 0 || arena_of_device(device) == NO_ARENA)
        return OMPTARGET(omp_target_alloc)(bytes, device);
    return device_alloc_on_request(device, bytes);
}

EXPORT void omp_target_free(void *pointer, int device)
{
    check_owner(__func__, pointer, device);
    if (arena_of(pointer) == NO_ARENA)
        OMPTARGET(omp_target_free)(pointer, device);
    else
        device_free(pointer);
}

/* Mappings. A data construct takes its copies from malloc, where they are known by their sizes. */

static THREAD_LOCAL struct {
    int arena, count;
    const int64_t *bytes;
} entering;

static int arena_of_copy(size_t bytes)
{
    for (int i = 0; i < entering.count; i++)
        if (bytes > 0 && (size_t)entering.bytes[i] == bytes)
            return entering.arena;
    return NO_ARENA;
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */

/* The runtime would keep small copies for reuse, and reads this setting when it first runs. That is
   before this library's constructors. */
EXPORT void __tgt_register_lib(void *images)
{
    setenv("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "0", 1);
    OMPTARGET(__tgt_register_lib)(images);
}

EXPORT void __tgt_target_data_begin_mapper(void *location, int64_t device, int32_t count,
                                           void **bases, void **starts, int64_t *bytes,
                                           int64_t *flags, void **names, void **mappers)
{
    /* First with no array, which loads the device's image: that allocates too. */
    __typeof__(__tgt_target_data_begin_mapper) *const begin =
        OMPTARGET(__tgt_target_data_begin_mapper);
    entering.arena = arena_of_clause(device);
    entering.count = count;
    entering.bytes = bytes;
    if (entering.arena != NO_ARENA) {
        begin(location, device, 0, bases, starts, bytes, flags, names, mappers);
        divert_malloc = arena_of_copy;
    }
    begin(location, device, count, bases, starts, bytes, flags, names, mappers);
    divert_malloc = NULL;
}

__typeof__(__tgt_target_data_begin_mapper) __tgt_target_data_end_mapper;

/* No routine says, but then a mapping has no copy. */
bool devices_share_host_memory(void)
{
    static char probe;
    void *base = &probe, *start = &probe;
    int64_t bytes = 1, flags = 0;
    OMPTARGET(__tgt_target_data_begin_mapper)(NULL, 0, 1, &base, &start, &bytes, &flags, NULL,
                                              NULL);
    const void *const copy = OMPTARGET(omp_get_mapped_ptr)(&probe, 0);
    OMPTARGET(__tgt_target_data_end_mapper)(NULL, 0, 1, &base, &start, &bytes, &flags, NULL, NULL);
    return !copy || copy == &probe;
}

/* Launches */

/* How every version of a launch's arguments starts. */
struct launch {
    uint32_t version, count;
    void **bases, **starts;
    const int64_t *bytes, *flags;
};

/* Those of is_device_ptr and has_device_addr are passed by value, and are not marked implicit. */
static void check_arguments(struct region region, const struct site *site,
                            const struct launch *launch)
{
    enum { PARAMETER = 0x20, BY_VALUE = 0x100 };
    for (uint32_t i = 0; i < launch->count; i++) {
        if (launch->flags[i] & BY_VALUE && (launch->bytes[i] == 4 || launch->bytes[i] == 8))
            guards_check_value((const void *)&launch->starts[i], (int)launch->bytes[i],
                               "a target region", site);
        if (launch->flags[i] == (PARAMETER | BY_VALUE) && launch->bytes[i] == sizeof(void *))
            check_device_pointer(region, launch->starts[i]);
    }
}

EXPORT int __tgt_target_kernel(void *location, int64_t device, int32_t teams, int32_t threads,
                               void *kernel, void *arguments)
{
    const int arena = arena_of_clause(device);
    if (arena != NO_ARENA)
        begin_launch();
    const bool is_users = !CALLED_FROM(LIBFERRY) && !this_operation;
    const struct launch *const launch = arguments;
    const struct region region = {location, launch->starts, launch->count};
    struct kernel running = {arena, .is_users = is_users};
    if (is_users && arena != NO_ARENA && checks_are_on()) {
        running.site = (struct site){{(uintptr_t)__builtin_return_address(0) - 1},
                                     .region = source_of(region)};
        check_arguments(region, &running.site, launch);
    }
    kernel_begin(&running);
    const int failure =
        OMPTARGET(__tgt_target_kernel)(location, device, teams, threads, kernel, arguments);
    kernel_end(&running);
    /* The caller then runs the region's host version. */
    if (failure && is_users)
        check_region_on_host(region);
    else if (is_users)
        callback_goes_on();
    return failure;
}

/* NOLINTEND(bugprone-reserved-identifier) */

/* Transfers */

EXPORT int omp_target_memcpy(void *dst, const void *src, size_t bytes, size_t dst_offset,
                             size_t src_offset, int dst_device, int src_device)
{
    if (!may_copy(dst, arena_of_device(dst_device), src, arena_of_device(src_device), bytes,
                  CALLED_FROM(LIBFERRY)))
        return -1;
    in_omp_target_memcpy = true;
    const int failure = OMPTARGET(omp_target_memcpy)(dst, src, bytes, dst_offset, src_offset,
                                                     dst_device, src_device);
    in_omp_target_memcpy = false;
    return failure;
}

/* A sanitizer that is linked into the program takes the runtime's calls first. */
static bool is_runtimes_by_way_of_sanitizer(const void *dst, const void *src)
{
    return !heap_is_plain && (arena_of(dst) != NO_ARENA || arena_of(src) != NO_ARENA) &&
           !arena_is_entered(NO_ARENA) &&
           (in_omp_target_memcpy || site_here().through_libomptarget);
}

/* Map clauses, `target update` and the _async calls bypass omp_target_memcpy, but all end here. */
EXPORT void *memcpy(void *restrict dst, const void *restrict src, size_t bytes)
{
    if (!CALLED_FROM(LIBOMPTARGET) && !is_runtimes_by_way_of_sanitizer(dst, src))
        return LIBC(memcpy)(dst, src, bytes);
    if (arena_of(src) == NO_ARENA)
        kernel_returns((struct span){(char *)src, (int64_t)bytes});
    begin_copy(dst, src, bytes, in_omp_target_memcpy);
    LIBC(memcpy)(dst, src, bytes);
    end_copy(dst, src);
    return dst;
}

/* Host memory */

static void *new_host_block(void *(*allocate)(size_t, int), size_t bytes, int device)
{
    void *block = host_alloc_fails() ? NULL : allocate(bytes, device);
    if (block) {
        strict_state.count[STRICT_LIVE_HOST_BLOCKS]++;
        poison((struct span){block, (int64_t)bytes});
    }
    return block;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HOST_MEMORY(kind)                                                                          \
    EXPORT void *llvm_omp_target_alloc_##kind(size_t bytes, int device)                            \
    {                                                                                              \
        return new_host_block(OMPTARGET(llvm_omp_target_alloc_##kind), bytes, device);             \
    }                                                                                              \
    EXPORT void llvm_omp_target_free_##kind(void *pointer, int device)                             \
    {                                                                                              \
        strict_state.count[STRICT_LIVE_HOST_BLOCKS] -= pointer != NULL;                            \
        OMPTARGET(llvm_omp_target_free_##kind)(pointer, device);                                   \
    }
// NOLINTEND(bugprone-macro-parentheses)

HOST_MEMORY(host)
HOST_MEMORY(shared)
