#include "runtime/transfer.h"

#include "core/counters.h"
#include "core/error.h"
#include "runtime/libgomp.h"
#include "runtime/standard.h"

static int runtime_number(int device)
{
    return device == FERRY_HOST ? standard_host_device() : device;
}

ferry_status raw_transfer(void *dst, int dst_device, const void *src, int src_device, size_t bytes)
{
    const bool copied = copy_needs_relay(dst_device, src_device)
                            ? relay_copy(dst, dst_device, src, src_device, bytes)
                            : standard_copy(dst, runtime_number(dst_device), src,
                                            runtime_number(src_device), bytes);
    if (!copied)
        return FAIL(FERRY_ERR_RUNTIME,
                    "the runtime could not transfer %zu bytes from %p on device %d to %p on device "
                    "%d",
                    bytes, src, src_device, dst, dst_device);
    count_transfer(dst_device, src_device, bytes);
    return FERRY_OK;
}
