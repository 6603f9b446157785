#include "runtime/transfer.h"

#include "core/counters.h"
#include "core/error.h"

#if FERRY_OFFLOAD
#include <omp.h>

static int runtime_number(int device)
{
    return device == FERRY_HOST ? omp_get_initial_device() : device;
}

ferry_status raw_transfer(void *dst, int dst_device, const void *src, int src_device, size_t bytes)
{
    if (omp_target_memcpy(dst, src, bytes, 0, 0, runtime_number(dst_device),
                          runtime_number(src_device)))
        return FAIL(FERRY_ERR_RUNTIME,
                    "the runtime could not transfer %zu bytes from %p on device %d to %p on device "
                    "%d",
                    bytes, src, src_device, dst, dst_device);
    count_transfer(dst_device, src_device, bytes);
    return FERRY_OK;
}
#else
#include <string.h>

ferry_status raw_transfer(void *dst, int dst_device, const void *src, int src_device, size_t bytes)
{
    (void)dst_device;
    (void)src_device;
    memcpy(dst, src, bytes);
    return FERRY_OK;
}
#endif
