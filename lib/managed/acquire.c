/* Acquire, release and prefetch. */
#include "core/entry.h"
#include "managed/state.h"
#include "runtime/device.h"

#include <inttypes.h>
#include <stdlib.h>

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

/* Neighbours that share only an edge or a halo both stay, and so does a copy around `pages`. */
static bool engulfs(struct pages pages, struct pages other)
{
    const struct pages shared = pages_shared(pages, other);
    return pages_cover(pages, other) || (!pages_cover(other, pages) &&
                                         2 * (shared.end - shared.first) > other.end - other.first);
}

/* A copy on the same device that no one uses, and that lies mostly inside `copy`. */
static struct copy *find_engulfed(const struct copy *copy)
{
    for (struct copy *other = copy->array->home->next; other; other = other->next)
        if (other->device == copy->device && other->users == 0 && !other->leaving &&
            engulfs(copy->pages, other->pages))
            return other;
    return NULL;
}

static ferry_status fetch(const struct arrival *arrival)
{
    accesses_prune(arrival->copy->array);
    for (struct copy *engulfed; (engulfed = find_engulfed(arrival->copy));)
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
    ferry_managed *const array = arrival->copy->array;
    managed_lock();
    moving_begin(array);
    const ferry_status status = fetch(arrival);
    take_ownership(arrival, status == FERRY_OK);
    moving_end(array);
    managed_unlock();
    return status;
}

static bool conflict(const struct access *a, const struct access *b)
{
    return (a->writes || b->writes) && pages_meet(a->pages, b->pages);
}

/* A prefetch is waited for, except by a callback, which it may itself be waiting for. */
static ferry_status refuse_conflicts(const ferry_managed *array, const struct access *wanted)
{
    for (const struct access *other = array->accesses; other; other = other->next) {
        if (other->released || !conflict(wanted, other) ||
            (other->prefetch && !inside_stream_work()))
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

/* `access` is listed already, so no new prefetch can come between. */
static void await_prefetches(const ferry_managed *array, const struct access *access)
{
    for (const struct access *other = array->accesses; other;) {
        if (other->prefetch && !other->released && conflict(access, other)) {
            managed_await_change();
            other = array->accesses;
        } else {
            other = other->next;
        }
    }
}

/* The last point that `access` must follow in the next stream after `after`, in order of address.
   Going by streams needs no list, and none of its own is added while the lock is let go. */
static struct stream_point next_to_follow(const ferry_managed *array, const struct access *access,
                                          const ferry_stream *after)
{
    struct stream_point next = {0};
    for (const struct access *other = array->accesses; other; other = other->next) {
        if (!other->released || !conflict(access, other))
            continue;
        const struct stream_point points[] = {other->ready, other->done};
        for (int i = 0; i < 2; i++) {
            const uintptr_t stream = (uintptr_t)points[i].stream;
            if (stream > (uintptr_t)after &&
                (!next.stream || stream < (uintptr_t)next.stream ||
                 (points[i].stream == next.stream && points[i].ticket > next.ticket)))
                next = points[i];
        }
    }
    return next;
}

/* `*in_flight` says whether any conflicting work may not be done yet. */
static ferry_status follow_conflicts(const ferry_managed *array, const struct access *access,
                                     ferry_stream *stream, bool *in_flight)
{
    *in_flight = false;
    struct stream_point point = {0};
    while ((point = next_to_follow(array, access, point.stream)).stream) {
        managed_unlock();
        const ferry_status status = stream_follow(stream, point);
        managed_lock();
        TRY(status);
        *in_flight |= !point_reached(point);
    }
    return FERRY_OK;
}

static ferry_status arrive(ferry_managed *array, struct access *access,
                           const struct arrival *arrival, ferry_stream *stream)
{
    bool in_flight;
    TRY(follow_conflicts(array, access, stream, &in_flight));
    const int64_t stale = copy_stale_bytes(arrival->copy, before_discarded(arrival)) +
                          copy_stale_bytes(arrival->copy, after_discarded(arrival));
    if (!in_flight && stale == 0 && !(arrival->writes && array->moving) &&
        !find_engulfed(arrival->copy)) {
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

static ferry_status check_acquisition(const ferry_managed *array,
                                      const struct acquisition *acquisition)
{
    TRY(array_check(array));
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
static ferry_status acquire_locked(ferry_managed *array, const struct acquisition *acquisition,
                                   struct access **out)
{
    *out = NULL;
    TRY(check_acquisition(array, acquisition));
    if (acquisition->count == 0)
        return FERRY_OK;
    const int64_t width = type_width(array->type), first_byte = acquisition->first * width;
    const int64_t end_byte = first_byte + acquisition->count * width;
    const struct access wanted = {.pages = pages_of_bytes(first_byte, end_byte),
                                  .count = acquisition->count,
                                  .writes = acquisition->mode != FERRY_READ,
                                  .prefetch = acquisition->prefetch};
    accesses_prune(array);
    TRY(refuse_conflicts(array, &wanted));

    struct access *const access = malloc(sizeof *access);
    if (!access)
        return FAIL(FERRY_ERR_MEMORY, "out of memory on the host, for the record of an acquire");
    *access = wanted;
    access->next = array->accesses;
    array->accesses = access;
    await_prefetches(array, access);

    struct copy *copy;
    ferry_status status = residency_hold(array, acquisition->device, wanted.pages, &copy);
    if (status == FERRY_OK) {
        access->copy = copy;
        const struct arrival arrival = plan_arrival(copy, first_byte, end_byte, acquisition->mode);
        status = arrive(array, access, &arrival, acquisition->stream);
    }
    if (status != FERRY_OK) {
        access_remove(array, access);
        return status;
    }
    access->data = copy->data + (first_byte - copy->pages.first * PAGE);
    *out = access;
    return FERRY_OK;
}

static ferry_status check_side(int device, const ferry_stream *stream)
{
    TRY(device_check("device", device));
    return stream_check(stream, device);
}

static ferry_status acquire(ferry_managed *array, const struct acquisition *acquisition,
                            ferry_view *view)
{
    NEED(view);
    TRY(check_side(acquisition->device, acquisition->stream));
    struct access *access;
    managed_lock();
    const ferry_status status = acquire_locked(array, acquisition, &access);
    if (status == FERRY_OK)
        *view = (ferry_view){.data = access ? (void *)access->data : NULL,
                             .device = acquisition->device,
                             .type = array->type,
                             .rank = 1,
                             .extent = {acquisition->count},
                             .stride = {type_width(array->type)}};
    managed_unlock();
    return status;
}

ferry_status ferry_managed_acquire(ferry_managed *array, int device, int mode, ferry_view *view,
                                   ferry_stream *stream)
{
    TRY(enter(__func__));
    NEED(array);
    const int64_t count = array->host.bytes / type_width(array->type);
    return acquire(array, &(struct acquisition){0, count, device, mode, stream, false}, view);
}

ferry_status ferry_managed_acquire_range(ferry_managed *array, int64_t first, int64_t count,
                                         int device, int mode, ferry_view *view,
                                         ferry_stream *stream)
{
    TRY(enter(__func__));
    return acquire(array, &(struct acquisition){first, count, device, mode, stream, false}, view);
}

ferry_status ferry_managed_prefetch(ferry_managed *array, int64_t first, int64_t count, int device,
                                    ferry_stream *stream)
{
    TRY(enter(__func__));
    TRY(check_side(device, stream));
    struct access *access;
    managed_lock();
    const ferry_status status = acquire_locked(
        array, &(struct acquisition){first, count, device, FERRY_READ, stream, true}, &access);
    if (access)
        access_release(array, access, access->ready);
    managed_announce_change();
    managed_unlock();
    return status;
}

static ferry_status release_locked(ferry_managed *array, const ferry_view *view,
                                   struct stream_point done)
{
    TRY(array_check(array));
    if (view->rank == 1 && view->extent[0] == 0)
        return FERRY_OK;
    /* Readers of one range are alike, so any of them will do. */
    for (struct access *access = array->accesses; access; access = access->next) {
        if (!access->released && access->data && access->data == view->data && view->rank == 1 &&
            access->count == view->extent[0] && access->copy->device == view->device) {
            access_release(array, access, done);
            return FERRY_OK;
        }
    }
    return FAIL(FERRY_ERR_ARGUMENT,
                "view, at %p, is of no unreleased acquire of array: it was released already, "
                "edited, or is another array's",
                view->data);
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
