#include "runtime/raw_memory.h"

#include "core/observer.h"
#include "core/trace.h"
#include "runtime/extensions.h"
#include "runtime/standard.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Allocations share a device's lock, and raw_memory_yield takes it alone. */
static struct {
    _Alignas(64) pthread_rwlock_t lock;
} rooms[MAX_DEVICES];

static void prepare_rooms(void)
{
    for (int device = 0; device < MAX_DEVICES; device++)
        pthread_rwlock_init(&rooms[device].lock, NULL);
}

static pthread_rwlock_t *room_lock(int device)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_rooms);
    return &rooms[device].lock;
}

void raw_memory_yield(int device, struct raw_memory room)
{
    pthread_rwlock_wrlock(room_lock(device));
    standard_free(device, room.base);
}

void raw_memory_resume(int device)
{
    pthread_rwlock_unlock(room_lock(device));
}

static void *runtime_alloc(int device, int kind, size_t bytes)
{
    count_allocation(device);
    if (kind != FERRY_MEM_DEVICE)
        return extensions.alloc_host_visible(device, kind, bytes);
    pthread_rwlock_t *const lock = room_lock(device);
    pthread_rwlock_rdlock(lock);
    void *const base = standard_alloc(device, bytes);
    pthread_rwlock_unlock(lock);
    return base;
}

static void runtime_free(int device, int kind, void *base)
{
    if (device_is_lost(device))
        return;
    if (kind == FERRY_MEM_DEVICE)
        standard_free(device, base);
    else
        extensions.free_host_visible(device, kind, base);
}

/* A CPU device aligns as malloc does. GPU drivers align to 256 bytes or more, and there padding
   would push a block of a round size into one more large page. */
enum {
    PADDING = FERRY_OFFLOAD_CPU      ? MEMORY_ALIGNMENT - _Alignof(max_align_t)
              : FERRY_OFFLOAD_CUSTOM ? MEMORY_ALIGNMENT
                                     : 0
};

static char *allocate(int device, int kind, size_t bytes, struct raw_memory *raw)
{
    if (device != FERRY_HOST && kind != FERRY_MEM_DEVICE && !extensions.alloc_host_visible) {
        if (kind == FERRY_MEM_UNIFIED && !device_is_cpu(device))
            return NULL;
        count_allocation(device);
    } else if (device != FERRY_HOST) {
        char *const base = runtime_alloc(device, kind, bytes + PADDING);
        *raw = (struct raw_memory){.base = base};
        if (base)
            return PADDING != 0 ? base + -(uintptr_t)base % MEMORY_ALIGNMENT : base;
        /* The system may refuse to lock pages that it would still give. */
        if (kind != FERRY_MEM_PINNED || !raw_memory_is_pinned(device))
            return NULL;
    }
    raw->from_libc = true;
    return posix_memalign(&raw->base, MEMORY_ALIGNMENT, bytes) == 0 ? raw->base : NULL;
}

/* A large transpose touches more small pages than the processor's TLB holds. It is only advice, so
   a refusal does not matter. */
static void ask_for_huge_pages(char *data, size_t bytes)
{
#ifdef MADV_HUGEPAGE
    enum { LARGE_BLOCK = 4 << 20 };
    if (bytes < LARGE_BLOCK)
        return;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), skipped = -(uintptr_t)data % page;
    (void)madvise(data + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
#else
    (void)data, (void)bytes;
#endif
}

void raw_memory_advise(int device, char *data, size_t bytes)
{
    if (device_is_cpu(device))
        ask_for_huge_pages(data, bytes);
}

/* ferry-sanitize protects a block's pages, so nothing else may lie in them. */
static char *allocate_whole_pages(int device, int kind, size_t bytes, struct raw_memory *raw)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *const data = allocate(device, kind, bytes + -bytes % page + page, raw);
    return data ? data + -(uintptr_t)data % page : NULL;
}

void *raw_memory_alloc(int device, int kind, size_t bytes, struct raw_memory *raw)
{
    const int64_t start = trace_start();
    const bool guarded = is_observed() && kind != FERRY_MEM_DEVICE;
    char *const data = (guarded ? allocate_whole_pages : allocate)(device, kind, bytes, raw);
    if (data)
        raw_memory_advise(device, data, bytes);
    trace_allocated(start, device, kind, bytes, data ? (uintptr_t)raw->base : 0);
    return data;
}

void raw_memory_free(int device, int kind, struct raw_memory raw)
{
    const int64_t start = trace_start();
    const uintptr_t block = (uintptr_t)raw.base;
    if (raw.from_libc)
        free(raw.base);
    else
        runtime_free(device, kind, raw.base);
    trace_freed(start, device, kind, block);
}

/* A CPU device's pinned memory is malloc's. */
bool raw_memory_is_pinned(int device)
{
    return device_is_gpu(device) && extensions.alloc_host_visible;
}

bool raw_memory_pinned_is_visible(int device)
{
    return device != FERRY_HOST && !FERRY_OFFLOAD_CUSTOM && extensions.alloc_host_visible;
}

bool raw_memory_has_unified(int device)
{
    /* No routine says, so try. A refusal is not remembered, as the device may only be full. */
    static _Atomic bool seen[MAX_DEVICES];
    if (device_is_cpu(device) || seen[device])
        return true;
    if (!extensions.alloc_host_visible)
        return false;
    void *const probe = runtime_alloc(device, FERRY_MEM_UNIFIED, MEMORY_ALIGNMENT);
    if (!probe)
        return false;
    runtime_free(device, FERRY_MEM_UNIFIED, probe);
    seen[device] = true;
    return true;
}
