/* The functions that the strict device takes over from GCC's libgomp, and from the CPU devices that
 * Ferry gives it. */
#include "gomp-device/device.h"
#include "sanitize/blocks.h"
#include "sanitize/device.h"
#include "sanitize/regions.h"
#include "sanitize/unwritten.h"

#define NEXT(name) HIDDEN(name, find_hidden(LIBFERRY, #name, NULL))

int omp_get_default_device(void);
int omp_get_num_devices(void);

/* The call of libgomp's that this thread is in, which tells what it allocates and copies for. */
static THREAD_LOCAL enum call { DATA_CONSTRUCT, ROUTINE, TARGET_REGION } current_call;

static enum call enter(enum call call)
{
    const enum call outer = current_call;
    current_call = call;
    return outer;
}

static bool is_device(int device)
{
    return device >= 0 && device < NEXT(omp_get_num_devices)();
}

/* Device memory */

EXPORT void *omp_target_alloc(size_t bytes, int device)
{
    const enum call outer = enter(ROUTINE);
    void *const block = NEXT(omp_target_alloc)(bytes, device);
    current_call = outer;
    return block;
}

EXPORT void omp_target_free(void *pointer, int device)
{
    check_owner(__func__, pointer, device);
    NEXT(omp_target_free)(pointer, device);
}

/* A region's block holds its arguments, and goes with it. It is neither guarded nor counted. */
EXPORT void *ferry_gomp_device_alloc(int device, size_t bytes)
{
    if (current_call == TARGET_REGION || bytes == 0)
        return NEXT(ferry_gomp_device_alloc)(device, bytes);
    return current_call == ROUTINE ? device_alloc_on_request(device, bytes)
                                   : device_alloc(device, bytes);
}

EXPORT void ferry_gomp_device_free(int device, void *block)
{
    if (arena_of(block) == NO_ARENA)
        NEXT(ferry_gomp_device_free)(device, block);
    else
        device_free(block);
}

/* Launches */

EXPORT void GOMP_target_ext(int device, void (*region)(void *), size_t count, void **addresses,
                            size_t *bytes, unsigned short *kinds, unsigned flags, void **depend,
                            void **clauses)
{
    enum { DEFAULT_DEVICE = -1 };
    if (library_of(__builtin_return_address(0)) == USERS_CODE) {
        const struct region users = {NULL, addresses, count};
        note_users_kernel(users);
        if (!is_device(device == DEFAULT_DEVICE ? NEXT(omp_get_default_device)() : device))
            check_region_on_host(users);
    }
    const enum call outer = enter(TARGET_REGION);
    NEXT(GOMP_target_ext)(device, region, count, addresses, bytes, kinds, flags, depend, clauses);
    current_call = outer;
}

EXPORT void ferry_gomp_device_run(int device, void (*region)(void *), void *variables,
                                  int thread_limit)
{
    begin_launch();
    arena_open(device);
    NEXT(ferry_gomp_device_run)(device, region, variables, thread_limit);
    arena_close(device);
    unseen_writes += !is_in_library(LIBFERRY, (const void *)(uintptr_t)region);
}

/* Transfers */

EXPORT int omp_target_memcpy(void *dst, const void *src, size_t bytes, size_t dst_offset,
                             size_t src_offset, int dst_device, int src_device)
{
    check_owner(__func__, dst, dst_device);
    check_owner(__func__, src, src_device);
    if (is_device(dst_device) || is_device(src_device)) {
        if (must_fail(STRICT_TRANSFER))
            return -1;
        begin_transfer(is_device(dst_device), is_device(src_device), bytes);
    }
    unseen_writes += is_device(dst_device) && !CALLED_FROM(LIBFERRY);
    const enum call outer = enter(ROUTINE);
    const int failure =
        NEXT(omp_target_memcpy)(dst, src, bytes, dst_offset, src_offset, dst_device, src_device);
    current_call = outer;
    return failure;
}

EXPORT void ferry_gomp_device_copy(void *dst, int dst_device, const void *src, int src_device,
                                   size_t bytes)
{
    check_owner("a transfer", dst, dst_device);
    check_owner("a transfer", src, src_device);
    const int to = arena_of(dst), from = arena_of(src);
    if (current_call != ROUTINE && (to != NO_ARENA || from != NO_ARENA))
        begin_transfer(to != NO_ARENA, from != NO_ARENA, bytes);
    unseen_writes += current_call != ROUTINE && to != NO_ARENA;
    arena_check_range(dst, bytes);
    arena_check_range(src, bytes);
    blocks_note_transfer(dst, src, bytes, current_call == ROUTINE);
    arena_open(to);
    arena_open(from);
    NEXT(ferry_gomp_device_copy)(dst, dst_device, src, src_device, bytes);
    arena_close(from);
    arena_close(to);
}
