#include "core/counters.h"
#include "core/trace.h"

#include "core/error.h"
#include "core/observer.h"

#include <stdatomic.h>

/* Each device has a cache line, so that threads on different devices do not contend. */
static struct {
    _Alignas(64) _Atomic int64_t launches;
    _Atomic int64_t transfers, bytes_in, bytes_out, allocations, waits;
} counts[MAX_DEVICES + 1];

static void add(_Atomic int64_t *count, int device, int64_t amount)
{
    if (device != FERRY_HOST)
        atomic_fetch_add_explicit(count, amount, memory_order_relaxed);
}

void count_launch(int device)
{
    if (settings.trace_path && device != FERRY_HOST)
        trace_note_launch();
    add(&counts[device + 1].launches, device, 1);
}

void count_transfer(int dst_device, int src_device, size_t bytes)
{
    if (settings.trace_path)
        trace_note_transfer(dst_device, src_device, bytes);
    add(&counts[dst_device + 1].transfers, dst_device, 1);
    add(&counts[dst_device + 1].bytes_in, dst_device, (int64_t)bytes);
    add(&counts[src_device + 1].transfers, src_device, 1);
    add(&counts[src_device + 1].bytes_out, src_device, (int64_t)bytes);
}

void count_allocation(int device)
{
    add(&counts[device + 1].allocations, device, 1);
}

int64_t count_wait(int device)
{
    add(&counts[device + 1].waits, device, 1);
    if (is_observed())
        OBSERVER->waits();
    return trace_start();
}

bool device_was_used(int device)
{
    const int slot = device + 1;
    return counts[slot].allocations > 0 || counts[slot].launches > 0 || counts[slot].transfers > 0;
}

ferry_status counter_read(int device, int key, int64_t *value)
{
    const int slot = device + 1;
    switch (key) {
    case FERRY_COUNT_LAUNCHES:
        *value = counts[slot].launches;
        return FERRY_OK;
    case FERRY_COUNT_TRANSFERS:
        *value = counts[slot].transfers;
        return FERRY_OK;
    case FERRY_COUNT_BYTES:
        *value = counts[slot].bytes_in + counts[slot].bytes_out;
        return FERRY_OK;
    case FERRY_COUNT_BYTES_IN:
        *value = counts[slot].bytes_in;
        return FERRY_OK;
    case FERRY_COUNT_BYTES_OUT:
        *value = counts[slot].bytes_out;
        return FERRY_OK;
    case FERRY_COUNT_ALLOCATIONS:
        *value = counts[slot].allocations;
        return FERRY_OK;
    case FERRY_COUNT_WAITS:
        *value = counts[slot].waits;
        return FERRY_OK;
    default:
        return FAIL(FERRY_ERR_ARGUMENT, "key is %d, which is no FERRY_COUNT_ key", key);
    }
}
