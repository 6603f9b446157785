/* Acquire, release and prefetch. */
#include "core/count.h"
#include "core/entry.h"
#include "managed/state.h"
#include "runtime/device.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The half of an acquire that runs in stream order. */
struct arrival {
    struct copy *copy;
    struct pages pages;
    struct pages discarded; /* wholly overwritten, so not fetched; may be empty, at their start */
    bool writes;
};

static struct pages before_discarded(const struct arrival *arrival)
{
    return (struct pages){arrival->pages.first, arrival->discarded.first};
}

static struct pages after_discarded(const struct arrival *arrival)
{
    return (struct pages){arrival->discarded.end, arrival->pages.end};
}

static struct arrival plan_arrival(struct copy *copy, int64_t first_byte, int64_t end_byte,
                                   int mode)
{
    const struct pages pages = pages_of_bytes(first_byte, end_byte);
    struct pages whole = {divide_up(first_byte, PAGE),
                          end_byte == copy->array->host.bytes ? pages.end : end_byte / PAGE};
    if (mode != FERRY_DISCARD || whole.first >= whole.end)
        whole = (struct pages){pages.first, pages.first};
    return (struct arrival){copy, pages, whole, mode != FERRY_READ};
}

static ferry_status fetch(const struct arrival *arrival)
{
    accesses_prune(SHORT_SWEEP);
    for (struct copy *engulfed; (engulfed = residency_find_engulfed(arrival->copy));)
        TRY(residency_retire(engulfed, arrival->copy));
    TRY(copy_refresh(arrival->copy, before_discarded(arrival)));
    return copy_refresh(arrival->copy, after_discarded(arrival));
}

static void take_ownership(const struct arrival *arrival, bool fetched)
{
    if (!arrival->writes)
        return;
    if (fetched)
        copy_mark(arrival->copy, arrival->discarded, true);
    /* Even after a failure, since the work queued behind still runs, and writes to this copy. */
    copy_outdate_others(arrival->copy, arrival->pages);
}

static ferry_status run_arrival(const void *op)
{
    const struct arrival *const arrival = op;
    struct array *const array = arrival->copy->array;
    managed_lock();
    moving_begin(array);
    const ferry_status status = fetch(arrival);
    take_ownership(arrival, status == FERRY_OK);
    moving_end(array);
    managed_unlock();
    return status;
}

/* A prefetch is waited for, except by a callback, which it may itself be waiting for. */
static ferry_status refuse_conflicts(const struct array *array, const struct access *wanted)
{
    for (const struct access *other = NULL; (other = next_conflict(array->held, wanted, other));) {
        if (other->prefetch && !inside_stream_work())
            continue;
        const struct pages shared = pages_shared(wanted->pages, other->pages);
        return FAIL(
            FERRY_ERR_BUSY,
            "array is acquired for %s, and not yet released, in the pages from byte %" PRId64
            " to %" PRId64,
            other->writes ? "writing" : "reading", shared.first * PAGE,
            shared.first * PAGE + bytes_in(array, shared) - 1);
    }
    return FERRY_OK;
}

/* Any reader that a writer still meets is a prefetch. The writer is listed already, so no new one
   can come between. */
static void await_prefetches(const struct array *array, const struct access *access)
{
    if (!access->writes)
        return;
    while (array->held[false].root && tree_first_match(&array->held[false], meeting(access->pages)))
        managed_await_change();
}

/* Points to follow, which mostly fit in `few`. */
struct points {
    struct stream_point *at;
    size_t count, room;
    struct stream_point few[8];
};

static int latest_first(const void *first, const void *second)
{
    const struct stream_point *const a = first, *const b = second;
    if (a->stream != b->stream)
        return stream_key(a->stream) < stream_key(b->stream) ? -1 : 1;
    return (a->ticket < b->ticket) - (a->ticket > b->ticket);
}

static void points_free(const struct points *points)
{
    if (points->at != points->few)
        free(points->at);
}

/* Among the first few, a stream has one point: its latest. */
static ferry_status points_add(struct points *points, struct stream_point point)
{
    if (point_reached(point))
        return FERRY_OK;
    for (size_t i = 0; i < points->count && i < COUNT_OF(points->few); i++) {
        if (points->at[i].stream == point.stream) {
            points->at[i] = point.ticket > points->at[i].ticket ? point : points->at[i];
            return FERRY_OK;
        }
    }
    if (points->count == points->room) {
        // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): there is always room for a few
        struct stream_point *const more = malloc(2 * points->room * sizeof point);
        if (!more)
            return FAIL(FERRY_ERR_MEMORY, "out of memory on the host, for the streams to follow");
        memcpy(more, points->at, points->count * sizeof point);
        points_free(points);
        points->at = more;
        points->room *= 2;
    }
    points->at[points->count++] = point;
    return FERRY_OK;
}

/* `access` is held, so no conflicting one is added while the lock is let go. */
static ferry_status follow_conflicts(const struct array *array, const struct access *access,
                                     ferry_stream *stream, struct points *points)
{
    for (const struct access *other = NULL;
         (other = next_conflict(array->in_flight, access, other));) {
        TRY(points_add(points, other->ready));
        TRY(points_add(points, other->done));
    }
    if (points->count == 0)
        return FERRY_OK;
    managed_unlock();
    qsort(points->at, points->count, sizeof *points->at, latest_first);
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < points->count && status == FERRY_OK; i++)
        if (i == 0 || points->at[i].stream != points->at[i - 1].stream)
            status = stream_follow(stream, points->at[i]);
    managed_lock();
    return status;
}

/* `*in_flight` says whether any conflicting work may not be done yet. */
static ferry_status order_after_conflicts(const struct array *array, const struct access *access,
                                          ferry_stream *stream, bool *in_flight)
{
    struct points points;
    points.at = points.few;
    points.count = 0;
    points.room = COUNT_OF(points.few);
    const ferry_status status = follow_conflicts(array, access, stream, &points);
    *in_flight = false;
    for (size_t i = 0; i < points.count; i++)
        *in_flight |= !point_reached(points.at[i]);
    points_free(&points);
    return status;
}

static ferry_status arrive(struct array *array, struct access *access,
                           const struct arrival *arrival, ferry_stream *stream)
{
    bool in_flight;
    TRY(order_after_conflicts(array, access, stream, &in_flight));
    if (!in_flight)
        accesses_prune(SHORT_SWEEP); /* work that has just ended may leave a copy to engulf */
    const int64_t stale = copy_stale_bytes(arrival->copy, before_discarded(arrival)) +
                          copy_stale_bytes(arrival->copy, after_discarded(arrival));
    if (!in_flight && stale == 0 && !(arrival->writes && array->moving) &&
        !residency_find_engulfed(arrival->copy)) {
        take_ownership(arrival, true);
        return FERRY_OK;
    }
    struct stream_point ready = {0};
    managed_unlock();
    const ferry_status status =
        stream_submit(stream, arrival->copy->device, run_arrival, arrival, sizeof *arrival, stale);
    /* Even a mark that fails lies after Ferry's own work, and that is all that matters here. */
    if (status == FERRY_OK)
        (void)stream_mark(stream, &ready);
    managed_lock();
    access->ready = ready;
    return status;
}

struct acquisition {
    int64_t first, count;
    int device, mode;
    ferry_stream *stream;
    bool prefetch;
};

static ferry_status check_acquisition(const struct array *array,
                                      const struct acquisition *acquisition)
{
    const int64_t count = array->host.bytes / type_width(array->type);
    if (acquisition->count < 0)
        return FAIL(FERRY_ERR_ARGUMENT, "count is %" PRId64 ", which is negative",
                    acquisition->count);
    if (acquisition->first < 0 || acquisition->first > count ||
        acquisition->count > count - acquisition->first)
        return FAIL(FERRY_ERR_ARGUMENT,
                    "first is %" PRId64 " and count is %" PRId64 ", but array has %" PRId64
                    " elements",
                    acquisition->first, acquisition->count, count);
    if (acquisition->mode < FERRY_READ || acquisition->mode > FERRY_DISCARD)
        return FAIL(FERRY_ERR_ARGUMENT,
                    "mode is %d; it takes FERRY_READ, FERRY_READ_WRITE or FERRY_DISCARD",
                    acquisition->mode);
    return FERRY_OK;
}

/* `*out` is null for an empty range, which holds nothing. */
static ferry_status acquire_locked(struct array *array, const struct acquisition *acquisition,
                                   struct access **out)
{
    *out = NULL;
    TRY(check_acquisition(array, acquisition));
    if (acquisition->count == 0)
        return FERRY_OK;
    const int64_t width = type_width(array->type), first_byte = acquisition->first * width;
    const int64_t end_byte = first_byte + acquisition->count * width;
    struct access wanted;
    wanted.pages = pages_of_bytes(first_byte, end_byte);
    wanted.writes = acquisition->mode != FERRY_READ;
    wanted.prefetch = acquisition->prefetch;
    accesses_prune(SHORT_SWEEP);
    TRY(refuse_conflicts(array, &wanted));

    struct access *const access = access_add(array, &wanted);
    if (!access)
        return FAIL(FERRY_ERR_MEMORY, "out of memory on the host, for the record of an acquire");
    await_prefetches(array, access);

    ferry_status status = residency_hold(array, acquisition->device, access);
    if (status == FERRY_OK) {
        const struct arrival arrival =
            plan_arrival(access->copy, first_byte, end_byte, acquisition->mode);
        status = arrive(array, access, &arrival, acquisition->stream);
    }
    if (status == FERRY_OK)
        *out = access;
    else
        access_remove(array, access);
    return status;
}

static ferry_status check_side(int device, const ferry_stream *stream)
{
    TRY(device_check("device", device));
    return stream_check(stream, device);
}

static ferry_status acquire_view(const ferry_managed *handle, struct acquisition *acquisition,
                                 bool whole, ferry_view *view)
{
    struct array *array;
    TRY(array_find(handle, &array));
    const int64_t width = type_width(array->type);
    if (whole)
        acquisition->count = array->host.bytes / width;
    struct access *access;
    TRY(acquire_locked(array, acquisition, &access));
    *view = (ferry_view){.device = acquisition->device,
                         .type = array->type,
                         .rank = 1,
                         .extent = {acquisition->count},
                         .stride = {width}};
    if (access) {
        const struct copy *const copy = access->copy;
        view->data = copy->data + (acquisition->first * width - copy->pages.first * PAGE);
        access_note_view(array, access, view);
    }
    return FERRY_OK;
}

static ferry_status acquire(const ferry_managed *handle, struct acquisition *acquisition,
                            bool whole, ferry_view *view)
{
    NEED(view);
    TRY(check_side(acquisition->device, acquisition->stream));
    managed_lock();
    const ferry_status status = acquire_view(handle, acquisition, whole, view);
    managed_unlock();
    return status;
}

ferry_status ferry_managed_acquire(ferry_managed *array, int device, int mode, ferry_view *view,
                                   ferry_stream *stream)
{
    TRY(enter(__func__));
    NEED(array);
    return acquire(array, &(struct acquisition){0, 0, device, mode, stream, false}, true, view);
}

ferry_status ferry_managed_acquire_range(ferry_managed *array, int64_t first, int64_t count,
                                         int device, int mode, ferry_view *view,
                                         ferry_stream *stream)
{
    TRY(enter(__func__));
    return acquire(array, &(struct acquisition){first, count, device, mode, stream, false}, false,
                   view);
}

static ferry_status prefetch_locked(const ferry_managed *handle,
                                    const struct acquisition *acquisition)
{
    struct array *array;
    TRY(array_find(handle, &array));
    struct access *access;
    TRY(acquire_locked(array, acquisition, &access));
    if (access)
        access_release(array, access, access->ready);
    return FERRY_OK;
}

ferry_status ferry_managed_prefetch(ferry_managed *array, int64_t first, int64_t count, int device,
                                    ferry_stream *stream)
{
    TRY(enter(__func__));
    TRY(check_side(device, stream));
    managed_lock();
    const ferry_status status = prefetch_locked(
        array, &(struct acquisition){first, count, device, FERRY_READ, stream, true});
    managed_announce_change();
    managed_unlock();
    return status;
}

static ferry_status release_locked(const ferry_managed *handle, const ferry_view *view,
                                   struct stream_point done)
{
    struct array *array;
    TRY(array_find(handle, &array));
    if (view->rank == 1 && view->extent[0] == 0)
        return FERRY_OK;
    struct access *const access = access_of_view(array, view);
    if (!access)
        return FAIL(FERRY_ERR_ARGUMENT,
                    "view, at %p, is of no unreleased acquire of array: it was released already, "
                    "edited, or is another array's",
                    view->data);
    access_release(array, access, done);
    return FERRY_OK;
}

ferry_status ferry_managed_release(ferry_managed *array, const ferry_view *view,
                                   ferry_stream *stream)
{
    TRY(enter(__func__));
    NEED(view);
    struct stream_point done;
    TRY(stream_mark(stream, &done));
    managed_lock();
    const ferry_status status = release_locked(array, view, done);
    managed_unlock();
    return status;
}
