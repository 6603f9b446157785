/* The functions that the strict device takes over from GCC's libgomp, and from the CPU devices that
 * Ferry gives it. */
#include "gomp-device/device.h"
#include "sanitize/blocks.h"
#include "sanitize/device.h"
#include "sanitize/guards.h"
#include "sanitize/kernels.h"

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

static THREAD_LOCAL struct span regions_block;

/* A region's block holds its arguments, and goes with it. It is neither guarded nor counted. */
EXPORT void *ferry_gomp_device_alloc(int device, size_t bytes)
{
    if (current_call == TARGET_REGION || bytes == 0) {
        regions_block = (struct span){NEXT(ferry_gomp_device_alloc)(device, bytes), (int64_t)bytes};
        return regions_block.start;
    }
    return current_call == ROUTINE ? device_alloc_on_request(device, bytes)
                                   : device_alloc(device, bytes);
}

EXPORT void ferry_gomp_device_free(int device, void *block)
{
    if (block == regions_block.start)
        regions_block.bytes = 0;
    if (arena_of(block) == NO_ARENA)
        NEXT(ferry_gomp_device_free)(device, block);
    else
        device_free(block);
}

/* Launches */

/* It is 0 if the region was deferred. Unwinding the stack would cost more than a short kernel. */
static THREAD_LOCAL uintptr_t launch_address;

EXPORT void GOMP_target_ext(int device, void (*region)(void *), size_t count, void **addresses,
                            size_t *bytes, unsigned short *kinds, unsigned flags, void **depend,
                            void **clauses)
{
    enum { DEFAULT_DEVICE = -1 };
    const bool is_users = library_of(__builtin_return_address(0)) == USERS_CODE && !this_operation;
    const struct region users = {NULL, addresses, count};
    unseen_writes += is_users;
    if (is_users && !is_device(device == DEFAULT_DEVICE ? NEXT(omp_get_default_device)() : device))
        check_region_on_host(users);
    enum { FIRSTPRIVATE = 0xC }; /* as a floating number is passed, by its address */
    launch_address = (uintptr_t)__builtin_return_address(0) - 1;
    const struct site site = {.frame = {launch_address}};
    for (size_t i = 0; is_users && checks_are_on() && i < count; i++)
        if ((uint8_t)kinds[i] == FIRSTPRIVATE && addresses[i] && (bytes[i] == 4 || bytes[i] == 8))
            guards_check_value(addresses[i], (int)bytes[i], "a target region", &site);
    const enum call outer = enter(TARGET_REGION);
    NEXT(GOMP_target_ext)(device, region, count, addresses, bytes, kinds, flags, depend, clauses);
    current_call = outer;
    launch_address = 0;
    if (is_users)
        callback_goes_on();
}

EXPORT void ferry_gomp_device_run(int device, void (*region)(void *), void *variables,
                                  int thread_limit)
{
    begin_launch();
    struct kernel kernel = {
        device,
        .is_users = !is_in_library(LIBFERRY, (const void *)(uintptr_t)region) && !this_operation,
        .site = {.frame = {launch_address ? launch_address : (uintptr_t)region}}};
    kernel_begin(&kernel);
    NEXT(ferry_gomp_device_run)(device, region, variables, thread_limit);
    if (launch_address && span_covers(regions_block, (struct span){variables, 1}))
        kernel_returns((struct span){regions_block.start, regions_block.bytes / 4 * 4});
    kernel_end(&kernel);
}

/* Transfers */

EXPORT int omp_target_memcpy(void *dst, const void *src, size_t bytes, size_t dst_offset,
                             size_t src_offset, int dst_device, int src_device)
{
    if (!may_copy(dst, is_device(dst_device) ? dst_device : NO_ARENA, src,
                  is_device(src_device) ? src_device : NO_ARENA, bytes, CALLED_FROM(LIBFERRY)))
        return -1;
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
    begin_copy(dst, src, bytes, current_call == ROUTINE);
    NEXT(ferry_gomp_device_copy)(dst, dst_device, src, src_device, bytes);
    end_copy(dst, src);
}
