#include "memory/mapping.h"
#include "api/check.h"
#include "api/copy.h"
#include "api/observed.h"
#include "core/entry.h"
#include "layout/view.h"
#include "memory/memory.h"
#include "runtime/device.h"
#include "runtime/other_runtime.h"
#include "stream/stream.h"

#include <ferry/map.h>

static ferry_status check_range(int device, const void *host, size_t bytes, struct span *range)
{
    TRY(device_check("device", device));
    if (bytes > (uint64_t)VIEW_MAX_BYTES)
        return FAIL(FERRY_ERR_ARGUMENT, "bytes is %zu, over the limit of 2^60", bytes);
    if (bytes > 0)
        NEED(host);
    if ((uintptr_t)host + bytes < bytes)
        return FAIL(FERRY_ERR_ARGUMENT, "host, %zu bytes at %p, passes the last address", bytes,
                    host);
    *range = (struct span){(char *)host, (int64_t)bytes};
    return memory_check_range("host", FERRY_HOST, host, range->bytes);
}

static ferry_status check_direction(unsigned direction, unsigned one, unsigned other)
{
    static const char *const names[] = {[FERRY_NO_COPY] = "FERRY_NO_COPY",
                                        [FERRY_TO_DEVICE] = "FERRY_TO_DEVICE",
                                        [FERRY_TO_HOST] = "FERRY_TO_HOST"};
    if (direction != one && direction != other)
        return FAIL(FERRY_ERR_ARGUMENT, "direction is %u; it takes %s or %s", direction, names[one],
                    names[other]);
    return FERRY_OK;
}

/* On the host an array is its own copy, and an empty range needs none. */
static bool has_copy(int device, struct span range)
{
    return device != FERRY_HOST && range.bytes > 0;
}

static ferry_status move(const ferry_view *host, const ferry_view *copy, unsigned direction,
                         ferry_stream *stream)
{
    return direction == FERRY_TO_DEVICE ? copy_views(copy, host, false, stream)
                                        : copy_views(host, copy, false, stream);
}

/* ferry-sanitize would not see when a construct runs. */
static bool goes_as_construct(ferry_stream *stream)
{
    return !stream_is_watched(stream) && stream_takes_update(stream);
}

static ferry_status submit_update(struct span range, int device, unsigned direction,
                                  ferry_stream *stream)
{
    const struct update update = {range.start, (size_t)range.bytes, device,
                                  direction == FERRY_TO_DEVICE};
    return stream_submit_update(stream, &update);
}

static ferry_status move_range(struct span range, int device, char *data, unsigned direction,
                               ferry_stream *stream)
{
    if (direction == FERRY_NO_COPY || data == range.start)
        return FERRY_OK;
    const ferry_view host = {.data = range.start,
                             .device = FERRY_HOST,
                             .type = FERRY_I8,
                             .rank = 1,
                             .extent = {range.bytes},
                             .stride = {1}};
    ferry_view copy = host;
    copy.data = data;
    copy.device = device;
    return move(&host, &copy, direction, stream);
}

ferry_status ferry_map(int device, void *host, size_t bytes, unsigned direction)
{
    TRY(enter(__func__));
    struct span range;
    TRY(check_range(device, host, bytes, &range));
    TRY(check_direction(direction, FERRY_TO_DEVICE, FERRY_NO_COPY));
    if (!has_copy(device, range))
        return FERRY_OK;
    TRY(other_runtime_check(device));
    char *copy;
    TRY(mapping_retain(device, range, &copy));
    const ferry_status status = move_range(range, device, copy, direction, FERRY_NOW);
    if (status != FERRY_OK)
        (void)mapping_release(device, range);
    return status;
}

ferry_status ferry_unmap(int device, void *host, size_t bytes, unsigned direction)
{
    TRY(enter(__func__));
    struct span range;
    TRY(check_range(device, host, bytes, &range));
    TRY(check_direction(direction, FERRY_TO_HOST, FERRY_NO_COPY));
    if (range.bytes == 0)
        return FERRY_OK;
    /* On the host too, where the queued work is on the array itself. And before the lookup, as the
       user's queued constructs may map and unmap. */
    TRY(streams_wait_all());
    if (device == FERRY_HOST)
        return FERRY_OK;
    if (direction == FERRY_TO_HOST)
        TRY(other_runtime_check(device));
    char *copy;
    TRY(mapping_require(device, range, &copy));
    TRY(move_range(range, device, copy, direction, FERRY_NOW));
    return mapping_release(device, range);
}

ferry_status ferry_is_mapped(int device, const void *host, size_t bytes, int *mapped)
{
    TRY(enter(__func__));
    struct span range;
    TRY(check_range(device, host, bytes, &range));
    NEED(mapped);
    *mapped = !has_copy(device, range) || mapping_find(device, range);
    return FERRY_OK;
}

ferry_status ferry_mapped_address(int device, const void *host, void **out)
{
    TRY(enter(__func__));
    struct span range;
    TRY(check_range(device, host, 1, &range));
    NEED(out);
    char *copy = range.start;
    if (has_copy(device, range))
        TRY(mapping_require(device, range, &copy));
    *out = copy;
    return FERRY_OK;
}

static ferry_status translate_view(ferry_view *out, int device, const ferry_view *host)
{
    TRY(device_check("device", device));
    TRY(check_input("host", host));
    if (host->device != FERRY_HOST)
        return FAIL(FERRY_ERR_DEVICE, "host is a view on device %d, and not on FERRY_HOST",
                    host->device);
    const struct span range = view_span(host);
    char *data = device == FERRY_HOST ? host->data : NULL;
    if (has_copy(device, range)) {
        TRY(mapping_require(device, range, &data));
        data += (char *)host->data - range.start;
    }
    *out = *host;
    out->data = data;
    out->device = device;
    return FERRY_OK;
}

ferry_status ferry_mapped_view(ferry_view *out, int device, const ferry_view *host)
{
    TRY(enter(__func__));
    NEED(out);
    return translate_view(out, device, host);
}

ferry_status ferry_update(int device, void *host, size_t bytes, unsigned direction,
                          ferry_stream *stream)
{
    TRY(enter(__func__));
    struct span range;
    TRY(check_range(device, host, bytes, &range));
    TRY(check_direction(direction, FERRY_TO_DEVICE, FERRY_TO_HOST));
    TRY(stream_check(stream, device));
    if (!has_copy(device, range))
        return FERRY_OK;
    TRY(other_runtime_check(device));
    char *copy;
    TRY(mapping_require(device, range, &copy));
    return copy != range.start && goes_as_construct(stream)
               ? submit_update(range, device, direction, stream)
               : move_range(range, device, copy, direction, stream);
}

ferry_status ferry_update_view(int device, const ferry_view *host, unsigned direction,
                               ferry_stream *stream)
{
    TRY(enter(__func__));
    TRY(check_direction(direction, FERRY_TO_DEVICE, FERRY_TO_HOST));
    TRY(check_output("host", host));
    TRY(device_check("device", device));
    if (has_copy(device, view_span(host)))
        TRY(other_runtime_check(device));
    ferry_view copy;
    TRY(translate_view(&copy, device, host));
    TRY(stream_check(stream, device));
    const struct span range = view_span(host);
    if (!has_copy(device, range) || copy.data == host->data)
        return FERRY_OK;
    /* No two of its elements overlap, so it fills its span if the sizes agree. */
    const bool contiguous = view_count(host) * type_width(host->type) == range.bytes;
    return contiguous && goes_as_construct(stream) ? submit_update(range, device, direction, stream)
                                                   : move(host, &copy, direction, stream);
}
