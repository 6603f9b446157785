/* The user's own functions, in stream order. */
#include "core/entry.h"
#include "core/names.h"
#include "core/ranges.h"
#include "runtime/context.h"
#include "runtime/device.h"
#include "stream/internal.h"

#include <ferry/trace.h>

#include <stdlib.h>
#include <string.h>

enum { SMALL_ARGUMENT_BYTES = 256, MAX_ARGUMENT_BYTES = 1 << 30 };

struct call_op {
    ferry_callback function;
    const void *uncopied;
    size_t bytes;
    _Alignas(16) char arguments[SMALL_ARGUMENT_BYTES]; /* runs on, if there are more */
};

struct stream *stream_of_caller(void)
{
    if (running_stream)
        return running_stream;
    struct team_mark *const mark = team_mark_worn();
    return mark ? RECORD_OF(mark, struct stream, mark) : NULL;
}

ferry_status run_callback(const void *op)
{
    const struct call_op *const call = op;
    const char *const name = caller.call;
    /* So that a region with no device clause runs where the stream is. */
    const int device = running_stream ? running_stream->device : FERRY_HOST;
    const int outer = device == FERRY_HOST ? device : device_swap_default(device);
    context_enter(device);
    const int64_t outer_ranges = ranges_enter_callback();
    const bool marked = running_stream && team_mark_put_on(&running_stream->mark);
    const int result = call->function((void *)(call->bytes ? call->arguments : call->uncopied));
    if (marked)
        team_mark_take_off();
    ranges_leave_callback(outer_ranges);
    if (device != FERRY_HOST)
        device_swap_default(outer);
    caller.call = name;
    if (result) /* ferry/error.hpp finds a lambda's exception by the number that ends this text */
        return FAIL(FERRY_ERR_CALLBACK, "function returned %d", result);
    return FERRY_OK;
}

static ferry_status submit_in(struct call_op *op, ferry_callback function, const void *args,
                              size_t bytes, ferry_stream *stream)
{
    const size_t header = offsetof(struct call_op, arguments);
    op->function = function;
    op->uncopied = args;
    op->bytes = bytes;
    if (bytes)
        memcpy((char *)op + header, args, bytes);
    return stream_submit(stream, FERRY_HOST, run_callback, op, header + bytes, 0);
}

static ferry_status submit_large_call(ferry_callback function, const void *args, size_t bytes,
                                      ferry_stream *stream)
{
    struct call_op *const large = malloc(offsetof(struct call_op, arguments) + bytes);
    if (!large)
        return FAIL(FERRY_ERR_MEMORY, "no host memory to copy args, of %zu bytes", bytes);
    volatile ferry_status status = FERRY_OK;
    pthread_cleanup_push(free, large);
    status = submit_in(large, function, args, bytes, stream);
    pthread_cleanup_pop(true);
    return status;
}

static ferry_status submit_call(ferry_callback function, const void *args, size_t bytes,
                                ferry_stream *stream)
{
    NEED(function);
    if (bytes)
        NEED(args);
    if (bytes > MAX_ARGUMENT_BYTES)
        return FAIL(FERRY_ERR_ARGUMENT, "bytes is %zu, over the limit of 1 GiB", bytes);

    if (bytes <= SMALL_ARGUMENT_BYTES) {
        struct call_op small;
        return submit_in(&small, function, args, bytes, stream);
    }
    return submit_large_call(function, args, bytes, stream);
}

ferry_status ferry_stream_call(ferry_callback function, const void *args, size_t bytes,
                               ferry_stream *stream)
{
    TRY(enter(__func__));
    return submit_call(function, args, bytes, stream);
}

ferry_status ferry_stand_in(int device, ferry_callback function, const void *args, size_t bytes,
                            ferry_stream *stream)
{
    TRY(enter(__func__));
    TRY(device_check("device", device));
    if (!device_is_cpu(device))
        return FAIL(FERRY_ERR_UNSUPPORTED,
                    "device %d is not known to be a CPU device, so host code cannot use its memory",
                    device);
    TRY(stream_check(stream, device));
    return submit_call(function, args, bytes, stream);
}

ferry_status ferry_stream_call_named(const char *name, ferry_callback function, const void *args,
                                     size_t bytes, ferry_stream *stream)
{
    TRY(enter(__func__));
    NEED(name);
    const char *const kept = *name ? name_keep(name) : NULL;
    if (kept)
        caller.call = kept;
    return submit_call(function, args, bytes, stream);
}
