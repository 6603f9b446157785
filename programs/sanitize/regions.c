/* The program's own target regions: whose runtime they call, and where they run. */
#include <stdarg.h>
#include <sys/mman.h>

#include "sanitize/calls.h"
#include "sanitize/kernels.h"

/* A launch that falls back to the host is seen again by its teams. */
static THREAD_LOCAL bool launch_was_reported;

const char *source_of(struct region region)
{
    const struct {
        int32_t flags[4];
        const char *source;
    } *const location = region.location;
    return location ? location->source : NULL;
}

static struct site site_of_region(struct region region)
{
    struct site site = site_here();
    site.region = source_of(region);
    return site;
}

/* No count or seed is likely to be an address that is in use, if it is over 32 bits. */
static bool is_address(const void *value)
{
    unsigned char resident = 0;
    return (uintptr_t)value >> 32 && (intptr_t)value > 0 &&
           mincore(pages_around((struct span){(char *)value, 1}).start, 1, &resident) == 0;
}

void check_device_pointer(struct region region, const void *address)
{
    if (arena_of(address) != NO_ARENA || !checks_are_on() || !library_is_loaded(LIBFERRY) ||
        !is_address(address))
        return;
    const struct site site = site_of_region(region);
    LOCKED;
    /* It may point just past the end of a pinned or unified block. */
    const struct block *const block = block_in((struct span){(char *)address - 1, 2});
    if ((!block || block->device == FERRY_HOST) && is_host_memory(address) &&
        report(FINDING_POINTER, &site, NULL,
               "a target region is given host memory, at %p, as a device address", address)) {
        const struct block *const copy = mapping_at(address);
        report_place("the region is", &site);
        report_end(copy, NULL,
                   copy ? "that is the host's side of a mapped array, so leave it out of "
                          "is_device_ptr, or pass what ferry_mapped_address gives"
                        : "allocate it with ferry_alloc, or map it and leave it out of "
                          "is_device_ptr");
    }
}

/* The program's own data constructs are known only to OpenMP's table. */
static const char *users_copy(struct region region)
{
    for (int device = 0; device < ARENA_DEVICES; device++) {
        if (!(devices_with_foreign_blocks >> device & 1) || !library_is_loaded(LIBFERRY))
            continue;
        for (size_t i = 0; i < region.count; i++) {
            const void *const argument = region.arguments[i];
            const char *const copy = (intptr_t)argument > 0 ? copy_of(device, argument) : NULL;
            if (arena_of(copy) != NO_ARENA)
                return copy;
        }
    }
    return NULL;
}

void check_region_on_host(struct region region)
{
    if (!checks_are_on())
        return;
    const char *const users = users_copy(region);
    LOCKED;
    const struct block *copy = users ? block_at(users) : NULL;
    for (size_t i = 0; i < region.count && !copy; i++)
        copy = mapping_at(region.arguments[i]);
    launch_was_reported = copy != NULL;
    if (!copy)
        return;
    const struct site site = site_of_region(region);
    if (report(FINDING_REGION, &site, NULL,
               "a target region ran on the host, on the host's side of an array that is "
               "mapped to device %d",
               copy->device)) {
        report_place("the region is", &site);
        report_end(copy, NULL,
                   "compile and link it with the flags of `pkg-config ferry-offload`, and see that "
                   "its `if` and `device` clauses choose the array's device");
    }
}

#if FERRY_OFFLOAD
static void report_other_runtime(const char *compiler, const char *runtime, const char *choice)
{
    find_libraries();
    if (!library_is_loaded(LIBFERRY) || !checks_are_on())
        return;
    const struct site site = site_here();
    LOCKED;
    if (report(FINDING_REGION, &site, NULL,
               "a target region was built by %s, whose runtime (%s) is not Ferry's, and knows none "
               "of its devices, blocks or mappings",
               compiler, runtime)) {
        report_place("the region is", &site);
        report_end(NULL, NULL,
                   phrase("build it with Ferry's compiler and the flags of `pkg-config "
                          "ferry-offload`, or configure Ferry with %s",
                          choice));
    }
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */

#if FERRY_LIBOMP
EXPORT void GOMP_target_ext(int device, void (*region)(void *), size_t count, void **addresses,
                            size_t *bytes, unsigned short *kinds, unsigned flags, void **depend,
                            void **clauses)
{
    report_other_runtime("GCC", "libgomp", "CC=gcc FC=gfortran");
    HIDDEN(GOMP_target_ext, find_hidden(LIBGOMP, __func__, NULL))
    (device, region, count, addresses, bytes, kinds, flags, depend, clauses);
}
#else
EXPORT int __tgt_target_kernel(void *location, int64_t device, int32_t teams, int32_t threads,
                               void *kernel, void *arguments)
{
    /* A third compiler's library may make these calls itself. */
    if (!CALLED_FROM(LIBFERRY) && library_is_loaded(LIBGOMP))
        report_other_runtime("Clang", "libomptarget", "CC=clang");
    return HIDDEN(__tgt_target_kernel, find_hidden(LIBOMPTARGET, __func__, NULL))(
        location, device, teams, threads, kernel, arguments);
}
#endif

#if FERRY_OFFLOAD_CPU
/* With no offload flags, Clang makes of `target teams` only this call, with the variables that the
   region uses. Each is a value, or the address of one, which is then on this thread's stack. */
static void check_teams_on_host(const void *location, void **arguments, int count)
{
    enum { FRAME_BYTES = 4096 };
    void *addresses[2 * count + 1];
    size_t found = 0;
    for (int i = 0; i < count; i++) {
        addresses[found++] = arguments[i];
        const uintptr_t above = (uintptr_t)arguments[i] - (uintptr_t)__builtin_frame_address(0);
        if (above < FRAME_BYTES + 512 * sizeof(void *) && (uintptr_t)arguments[i] % 8 == 0)
            addresses[found++] = *(void **)arguments[i];
    }
    if (!launch_was_reported)
        check_region_on_host((struct region){location, addresses, found});
    launch_was_reported = false;
}

#define EIGHT(a) (a)[0], (a)[1], (a)[2], (a)[3], (a)[4], (a)[5], (a)[6], (a)[7]
#define SIXTY_FOUR(a)                                                                              \
    EIGHT(a), EIGHT((a) + 8), EIGHT((a) + 16), EIGHT((a) + 24), EIGHT((a) + 32), EIGHT((a) + 40),  \
        EIGHT((a) + 48), EIGHT((a) + 56)

/* C cannot pass on a list of unknown length, but the runtime reads only `count` of a longer one. */
EXPORT void __kmpc_fork_teams(void *location, int32_t count, void *body, ...)
{
    enum { MAX_VARIABLES = 256 };
    if (count > MAX_VARIABLES)
        violation("a teams region uses %d variables, over the limit of %d", count, MAX_VARIABLES);
    void *arguments[MAX_VARIABLES] = {0};
    va_list list;
    va_start(list, body);
    for (int i = 0; i < count; i++)
        arguments[i] = va_arg(list, void *);
    va_end(list);
    if (!arena_is_entered(NO_ARENA) && !CALLED_FROM(LIBFERRY))
        check_teams_on_host(location, arguments, count);
    HIDDEN(__kmpc_fork_teams, find_hidden(LIBOMP, __func__, NULL))
    (location, count, body, SIXTY_FOUR(arguments), SIXTY_FOUR(arguments + 64),
     SIXTY_FOUR(arguments + 128), SIXTY_FOUR(arguments + 192));
}
#endif

/* NOLINTEND(bugprone-reserved-identifier) */
#endif
