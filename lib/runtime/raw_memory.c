#include "runtime/raw_memory.h"

#include "runtime/device.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#if FERRY_OFFLOAD
#include <omp.h>

/* LLVM exports these and does not declare them. The standard's way, the `pinned` allocator trait,
   pins nothing on NVIDIA. */
void *llvm_omp_target_alloc_host(size_t bytes, int device);
void *llvm_omp_target_alloc_shared(size_t bytes, int device);
void llvm_omp_target_free_host(void *ptr, int device);
void llvm_omp_target_free_shared(void *ptr, int device);

static void *runtime_alloc(int device, int kind, size_t bytes)
{
    count_allocation(device);
    return kind == FERRY_MEM_DEVICE   ? omp_target_alloc(bytes, device)
           : kind == FERRY_MEM_PINNED ? llvm_omp_target_alloc_host(bytes, device)
                                      : llvm_omp_target_alloc_shared(bytes, device);
}

static void runtime_free(int device, int kind, void *base)
{
    if (kind == FERRY_MEM_DEVICE)
        omp_target_free(base, device);
    else if (kind == FERRY_MEM_PINNED)
        llvm_omp_target_free_host(base, device);
    else
        llvm_omp_target_free_shared(base, device);
}
#else
/* Without offload these routines do not link, and there is no device to ask for. */
static void *runtime_alloc(int device, int kind, size_t bytes)
{
    (void)device, (void)kind, (void)bytes;
    return NULL;
}

static void runtime_free(int device, int kind, void *base)
{
    (void)device, (void)kind, (void)base;
}
#endif

/* The CPU device aligns as malloc does. GPU drivers align to 256 bytes or more, and there padding
   would push a block of a round size into one more large page. */
enum { PADDING = FERRY_OFFLOAD_CPU ? MEMORY_ALIGNMENT - _Alignof(max_align_t) : 0 };

static char *allocate(int device, int kind, size_t bytes, struct raw_memory *raw)
{
    if (device != FERRY_HOST) {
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

void *raw_memory_alloc(int device, int kind, size_t bytes, struct raw_memory *raw)
{
    char *const data = allocate(device, kind, bytes, raw);
    if (data && !device_is_gpu(device))
        ask_for_huge_pages(data, bytes);
    return data;
}

void raw_memory_free(int device, int kind, struct raw_memory raw)
{
    if (raw.from_libc)
        free(raw.base);
    else
        runtime_free(device, kind, raw.base);
}

/* The CPU device's pinned memory is malloc's. */
bool raw_memory_is_pinned(int device)
{
    return device_is_gpu(device);
}

bool raw_memory_has_unified(int device)
{
    /* No routine says, so try. A refusal is not remembered, as the device may only be full. */
    static _Atomic bool seen[MAX_DEVICES];
    if (!device_is_gpu(device) || seen[device])
        return true;
    void *const probe = runtime_alloc(device, FERRY_MEM_UNIFIED, MEMORY_ALIGNMENT);
    if (!probe)
        return false;
    runtime_free(device, FERRY_MEM_UNIFIED, probe);
    seen[device] = true;
    return true;
}
