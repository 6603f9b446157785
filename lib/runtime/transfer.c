#include "runtime/transfer.h"

#include "core/counters.h"
#include "core/error.h"
#include "runtime/context.h"
#include "runtime/libgomp.h"
#include "runtime/standard.h"

#include <string.h>

struct transfer {
    void *dst;
    const void *src;
    int dst_device, src_device;
    size_t bytes;
};

static int runtime_number(int device)
{
    return device == FERRY_HOST ? standard_host_device() : device;
}

static bool copy(struct transfer t)
{
    return copy_needs_relay(t.dst_device, t.src_device)
               ? relay_copy(t.dst, t.dst_device, t.src, t.src_device, t.bytes)
               : standard_copy(t.dst, runtime_number(t.dst_device), t.src,
                               runtime_number(t.src_device), t.bytes);
}

/* A download shows that it ran to its end by writing over a mark there, and so needs no second
   wait. Beside a larger one than this, that wait is under a tenth, and is the better proof. */
enum { MAX_MARKED_BYTES = 16 << 20 };
static const char mark[] = {'\xa7', '\x3c', '\xf1', '\x5e', '\xd9', '\x82', '\xf6', '\xff'};

static bool can_mark(struct transfer t)
{
    const uintptr_t dst = (uintptr_t)t.dst, src = (uintptr_t)t.src;
    return t.dst_device == FERRY_HOST && t.bytes <= MAX_MARKED_BYTES &&
           (dst >= src + t.bytes || src >= dst + t.bytes);
}

/* `device` is the one whose queue the transfer goes to. */
static bool copy_and_confirm(struct transfer t, int device)
{
    context_prepare(device);
    const size_t marked = !can_mark(t) ? 0 : t.bytes < sizeof mark ? t.bytes : sizeof mark;
    char *const tail = marked ? (char *)t.dst + t.bytes - marked : NULL;
    char before[sizeof mark];
    if (tail) {
        memcpy(before, tail, marked);
        memcpy(tail, mark, marked);
    }
    const bool queued = copy(t);
    const bool still_marked = tail && memcmp(tail, mark, marked) == 0;
    if (queued && tail && !still_marked)
        return true;
    /* After a refusal too, which may be how an earlier failure shows. */
    if (context_is_alive(device) && queued)
        return true;
    if (still_marked)
        memcpy(tail, before, marked);
    return false;
}

static ferry_status conclude(struct transfer t, bool copied)
{
    if (!copied)
        return FAIL(FERRY_ERR_RUNTIME,
                    "the runtime could not transfer %zu bytes from %p on device %d to %p on device "
                    "%d",
                    t.bytes, t.src, t.src_device, t.dst, t.dst_device);
    count_transfer(t.dst_device, t.src_device, t.bytes);
    return FERRY_OK;
}

ferry_status raw_transfer(void *dst, int dst_device, const void *src, int src_device, size_t bytes)
{
    const struct transfer t = {dst, src, dst_device, src_device, bytes};
    if (HAS_CONTEXTS && context_hides_failures(src_device))
        return conclude(t, copy_and_confirm(t, src_device));
    if (HAS_CONTEXTS && context_hides_failures(dst_device))
        return conclude(t, copy_and_confirm(t, dst_device));
    return conclude(t, copy(t));
}

ferry_status raw_upload_for_kernel(void *dst, int device, const void *src, size_t bytes)
{
    const struct transfer t = {dst, src, device, FERRY_HOST, bytes};
    return conclude(t, copy(t));
}
