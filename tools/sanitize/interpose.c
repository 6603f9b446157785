/* The functions that the strict device takes over from libomptarget and the C library. */
#undef _FORTIFY_SOURCE /* it would define memcpy in the header */

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "sanitize/arena.h"
#include "sanitize/state.h"
#include "support/random.h"

#define EXPORT __attribute__((visibility("default")))

/* The definition that this library hides, looked up at first use. Names of OpenMP need a version,
 * since a program built with GCC has libgomp's too. */
#define HIDDEN(name, lookup)                                                                       \
    __extension__({                                                                                \
        static void *_Atomic found;                                                                \
        if (!found)                                                                                \
            found = (lookup);                                                                      \
        (__typeof__(name) *)found;                                                                 \
    })
#define LIBC(name)         HIDDEN(name, dlsym(RTLD_NEXT, #name))
#define LIBOMP(name)       HIDDEN(name, dlvsym(RTLD_NEXT, #name, "VERSION"))
#define LIBOMPTARGET(name) HIDDEN(name, dlvsym(RTLD_NEXT, #name, "VERS1.0"))

#define CALLED_FROM(library) contains(&(library), __builtin_return_address(0))

int omp_get_default_device(void);
int omp_get_num_devices(void);

EXPORT struct strict_state strict_state;

static struct code_range {
    uintptr_t start, bytes;
} libferry, libomptarget;

static _Thread_local bool in_omp_target_memcpy __attribute__((tls_model("initial-exec")));

static bool contains(const struct code_range *range, const void *address)
{
    return (uintptr_t)address - range->start < range->bytes;
}

static int note_library(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct code_range *range = NULL;
    if (strstr(library->dlpi_name, "/libferry.so"))
        range = &libferry;
    else if (strstr(library->dlpi_name, "/libomptarget.so"))
        range = &libomptarget;
    for (int i = 0; range && i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
            *range = (struct code_range){library->dlpi_addr + segment->p_vaddr, segment->p_memsz};
    }
    return 0;
}

__attribute__((constructor)) static void start(void)
{
    dl_iterate_phdr(note_library, NULL);
    const char *delay = getenv("STRICT_DELAY_US");
    if (delay)
        strict_state.max_delay_us = strtol(delay, NULL, 10);
}

static bool must_fail(enum strict_fault fault)
{
    _Atomic int64_t *calls = &strict_state.calls_until_fault[fault];
    if (*calls <= 0 || atomic_fetch_sub(calls, 1) != 1)
        return false;
    strict_state.fault_happened[fault] = true;
    return true;
}

static void delay_at_random(void)
{
    const int64_t limit = strict_state.max_delay_us;
    if (limit <= 0)
        return;
    struct rng rng = {strict_state.delay_seed++};
    const int64_t us = rng_between(&rng, -limit, limit);
    if (us > 0)
        nanosleep(&(struct timespec){us / 1000000, us % 1000000 * 1000}, NULL);
}

/* NO_ARENA for the host, whose number follows the last device's. */
static int arena_of_device(int64_t device)
{
    const bool exists = device >= 0 && device < LIBOMPTARGET(omp_get_num_devices)();
    return exists && device < ARENA_DEVICES ? (int)device : NO_ARENA;
}

static void check_owner(const char *call, const void *address, int device)
{
    const int owner = arena_of(address);
    if (owner != NO_ARENA && owner != device)
        violation("%s has %p, which is on device %d, as on device %d", call, address, owner,
                  device);
}

/* Device memory */

/* Keeps the counts in step with the arenas, or a peak could count room that was freed and reused.
 */
static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER;

static void forget_counting(void)
{
    pthread_mutex_init(&counting, NULL);
}

/* A child does not have the thread that may have held the lock. */
__attribute__((constructor)) static void prepare_for_forks(void)
{
    pthread_atfork(NULL, NULL, forget_counting);
}

static void raise_peak(enum strict_counter counter, int64_t live)
{
    _Atomic int64_t *peak = &strict_state.count[counter];
    if (*peak < live)
        *peak = live;
}

static void count_live_bytes(int device, int64_t change)
{
    static int64_t on_device[ARENA_DEVICES];
    strict_state.count[STRICT_LIVE_BLOCKS] += change > 0 ? 1 : -1;
    raise_peak(STRICT_PEAK_BYTES, strict_state.count[STRICT_LIVE_BYTES] += change);
    const int64_t live = on_device[device] += change;
    if (change > 0)
        raise_peak(STRICT_DEVICE_PEAK_BYTES, live);
}

EXPORT void *omp_target_alloc(size_t bytes, int device)
{
    if (bytes == 0 || arena_of_device(device) == NO_ARENA)
        return LIBOMPTARGET(omp_target_alloc)(bytes, device);
    strict_state.count[STRICT_DEVICE_ALLOCS]++;
    if (must_fail(STRICT_DEVICE_ALLOC))
        return NULL;
    pthread_mutex_lock(&counting);
    void *block = arena_alloc(device, bytes, strict_state.cap);
    if (block)
        count_live_bytes(device, (int64_t)bytes);
    pthread_mutex_unlock(&counting);
    return block;
}

EXPORT void omp_target_free(void *pointer, int device)
{
    check_owner(__func__, pointer, device);
    if (arena_of(pointer) == NO_ARENA) {
        LIBOMPTARGET(omp_target_free)(pointer, device);
        return;
    }
    pthread_mutex_lock(&counting);
    count_live_bytes(device, -(int64_t)arena_free(pointer));
    pthread_mutex_unlock(&counting);
}

/* Launches */

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
EXPORT int __tgt_target_kernel(void *location, int64_t device, int32_t teams, int32_t threads,
                               void *kernel, void *arguments)
{
    const int arena = arena_of_device(device == -1 ? LIBOMP(omp_get_default_device)() : device);
    if (arena != NO_ARENA) {
        strict_state.count[STRICT_LAUNCHES]++;
        delay_at_random();
    }
    arena_open(arena);
    const int failure =
        LIBOMPTARGET(__tgt_target_kernel)(location, device, teams, threads, kernel, arguments);
    arena_close(arena);
    return failure;
}

/* Transfers */

static void begin_transfer(bool to_device, bool from_device, size_t bytes)
{
    strict_state.count[STRICT_TRANSFERS]++;
    strict_state.count[STRICT_TRANSFER_BYTES] += (int64_t)bytes;
    if (to_device != from_device)
        strict_state.count[to_device ? STRICT_UPLOADS : STRICT_DOWNLOADS]++;
    delay_at_random();
}

EXPORT int omp_target_memcpy(void *dst, const void *src, size_t bytes, size_t dst_offset,
                             size_t src_offset, int dst_device, int src_device)
{
    check_owner(__func__, dst, dst_device);
    check_owner(__func__, src, src_device);
    const bool to_device = arena_of_device(dst_device) != NO_ARENA;
    const bool from_device = arena_of_device(src_device) != NO_ARENA;
    if (to_device || from_device) {
        if (must_fail(STRICT_TRANSFER))
            return -1;
        begin_transfer(to_device, from_device, bytes);
    }
    in_omp_target_memcpy = true;
    const int failure = LIBOMPTARGET(omp_target_memcpy)(dst, src, bytes, dst_offset, src_offset,
                                                        dst_device, src_device);
    in_omp_target_memcpy = false;
    return failure;
}

/* Map clauses, `target update` and the _async calls bypass omp_target_memcpy, but all end here. */
EXPORT void *memcpy(void *restrict dst, const void *restrict src, size_t bytes)
{
    if (!CALLED_FROM(libomptarget))
        return LIBC(memcpy)(dst, src, bytes);
    const int to = arena_of(dst), from = arena_of(src);
    if (!in_omp_target_memcpy && (to != NO_ARENA || from != NO_ARENA))
        begin_transfer(to != NO_ARENA, from != NO_ARENA, bytes);
    arena_check_range(dst, bytes);
    arena_check_range(src, bytes);
    arena_open(to);
    arena_open(from);
    LIBC(memcpy)(dst, src, bytes);
    arena_close(from);
    arena_close(to);
    return dst;
}

/* Host memory */

static bool host_alloc_fails(void)
{
    strict_state.count[STRICT_HOST_ALLOCS]++;
    if (!must_fail(STRICT_HOST_ALLOC))
        return false;
    errno = ENOMEM;
    return true;
}

static void *new_host_block(void *(*allocate)(size_t, int), size_t bytes, int device)
{
    void *block = host_alloc_fails() ? NULL : allocate(bytes, device);
    if (block) {
        strict_state.count[STRICT_LIVE_HOST_BLOCKS]++;
        poison(block, bytes);
    }
    return block;
}

EXPORT void *llvm_omp_target_alloc_host(size_t bytes, int device)
{
    return new_host_block(LIBOMPTARGET(llvm_omp_target_alloc_host), bytes, device);
}

EXPORT void *llvm_omp_target_alloc_shared(size_t bytes, int device)
{
    return new_host_block(LIBOMPTARGET(llvm_omp_target_alloc_shared), bytes, device);
}

EXPORT void llvm_omp_target_free_host(void *pointer, int device)
{
    strict_state.count[STRICT_LIVE_HOST_BLOCKS] -= pointer != NULL;
    LIBOMPTARGET(llvm_omp_target_free_host)(pointer, device);
}

EXPORT void llvm_omp_target_free_shared(void *pointer, int device)
{
    strict_state.count[STRICT_LIVE_HOST_BLOCKS] -= pointer != NULL;
    LIBOMPTARGET(llvm_omp_target_free_shared)(pointer, device);
}

EXPORT void *malloc(size_t bytes)
{
    return CALLED_FROM(libferry) && host_alloc_fails() ? NULL : LIBC(malloc)(bytes);
}

EXPORT void *calloc(size_t count, size_t bytes)
{
    return CALLED_FROM(libferry) && host_alloc_fails() ? NULL : LIBC(calloc)(count, bytes);
}

EXPORT void *realloc(void *pointer, size_t bytes)
{
    return CALLED_FROM(libferry) && host_alloc_fails() ? NULL : LIBC(realloc)(pointer, bytes);
}

EXPORT void *aligned_alloc(size_t alignment, size_t bytes)
{
    if (CALLED_FROM(libferry) && host_alloc_fails())
        return NULL;
    return LIBC(aligned_alloc)(alignment, bytes);
}

EXPORT int posix_memalign(void **out, size_t alignment, size_t bytes)
{
    if (CALLED_FROM(libferry) && host_alloc_fails())
        return ENOMEM;
    return LIBC(posix_memalign)(out, alignment, bytes);
}

EXPORT char *strdup(const char *text)
{
    return CALLED_FROM(libferry) && host_alloc_fails() ? NULL : LIBC(strdup)(text);
}
