/* An acquire is taken to follow every conflicting release of its array, whatever their ranges. */
#include "sanitize/managed.h"

#include <ferry/managed.h>

#include <search.h>
#include <stdlib.h>

#include "sanitize/blocks.h"
#include "sanitize/calls.h"
#include "sanitize/report.h"

struct array {
    const ferry_managed *handle;
    struct span home; /* as far as the program has seen it */
    struct span copy; /* its latest view on a device */
    uint64_t serial;  /* of that view, among those of all arrays */
    struct site born;
    char *label;
    int acquires;
    bool has_writer;            /* among its unreleased acquires */
    struct clock written, used; /* by those that are released */
};

static void *arrays, *homes;

static struct array *find_array(const ferry_managed *handle)
{
    struct array *const *const node =
        (struct array *const *)tfind((const void *)&handle, &arrays, compare_handles);
    return node ? *node : NULL;
}

bool is_managed_home(struct span range)
{
    return tfind(&range, &homes, compare_spans) != NULL;
}

static void forget_home(struct array *array)
{
    if (array->home.bytes > 0)
        tdelete(&array->home, &homes, compare_spans);
}

static void widen_home(struct array *array, struct span seen)
{
    const struct span home = array->home.bytes > 0 ? array->home : seen;
    if (seen.bytes <= 0 || span_covers(array->home, seen))
        return;
    forget_home(array);
    char *const start = home.start < seen.start ? home.start : seen.start;
    char *const end = span_end(home) > span_end(seen) ? span_end(home) : span_end(seen);
    array->home = (struct span){start, end - start};
    (void)tsearch(&array->home, &homes, compare_spans);
}

static ferry_status add_array(ferry_status status, ferry_managed *const *out, void *host, int type,
                              int64_t count)
{
    if (!is_checked(status))
        return status;
    struct array *const array = tool_alloc(sizeof *array);
    array->handle = *out;
    array->born = site_here();
    tool_lock();
    (void)tsearch(array, &arrays, compare_handles);
    widen_home(array, (struct span){host, host ? count * type_width(type) : 0});
    tool_unlock();
    return status;
}

EXPORT ferry_status ferry_managed_create(int type, int64_t count, ferry_managed **out)
{
    return add_array(FERRY(ferry_managed_create)(type, count, out), out, NULL, type, count);
}

EXPORT ferry_status ferry_managed_adopt(void *host, int type, int64_t count, ferry_managed **out)
{
    return add_array(FERRY(ferry_managed_adopt)(host, type, count, out), out, host, type, count);
}

/* The record leaves the trees first, as another thread may get the handle or the home at once. */
EXPORT ferry_status ferry_managed_destroy(ferry_managed *array)
{
    if (!checks_are_on())
        return FERRY(ferry_managed_destroy)(array);
    tool_lock();
    struct array *const known = find_array(array);
    if (known) {
        tdelete(known, &arrays, compare_handles);
        forget_home(known);
    }
    tool_unlock();
    const ferry_status status = FERRY(ferry_managed_destroy)(array);
    if (!known)
        return status;
    tool_lock();
    if (status == FERRY_OK) {
        caller_learns(&known->used);
        clock_free(&known->written);
        clock_free(&known->used);
        free(known->label);
        free(known);
    } else {
        (void)tsearch(known, &arrays, compare_handles);
        if (known->home.bytes > 0)
            (void)tsearch(&known->home, &homes, compare_spans);
    }
    tool_unlock();
    return status;
}

EXPORT ferry_status ferry_managed_set_label(ferry_managed *array, const char *label)
{
    const ferry_status status = FERRY(ferry_managed_set_label)(array, label);
    if (is_checked(status)) {
        tool_lock();
        struct array *const known = find_array(array);
        if (known)
            replace_text(&known->label, label && *label ? label : NULL);
        tool_unlock();
    }
    return status;
}

static ferry_status note_acquire(ferry_status status, const ferry_managed *handle, int mode,
                                 const ferry_view *view, const ferry_stream *stream)
{
    if (!is_checked(status))
        return status;
    static uint64_t views;
    tool_lock();
    struct array *const array = find_array(handle);
    if (array) {
        array->acquires++;
        array->has_writer |= mode != FERRY_READ;
        follow(stream, mode == FERRY_READ ? &array->written : &array->used);
    }
    const struct span range = view ? view_span(view) : (struct span){0};
    if (array && range.bytes > 0 && view->device != FERRY_HOST) {
        array->copy = range;
        array->serial = ++views;
    }
    if (array && range.bytes > 0 && view->device == FERRY_HOST)
        widen_home(array, range);
    else if (!CHECKS_CONTENTS && range.bytes > 0)
        blocks_forget(range);
    tool_unlock();
    return status;
}

static ferry_status note_release(ferry_status status, const ferry_managed *handle,
                                 const ferry_stream *stream)
{
    if (!is_checked(status))
        return status;
    tool_lock();
    struct array *const array = find_array(handle);
    struct lane *const lane = lane_of(stream);
    if (lane)
        stream_follows(lane, NULL);
    if (array) {
        const struct clock *const clock = lane ? &lane->clock : callers_clock();
        clock_join(&array->used, clock);
        if (array->has_writer)
            clock_join(&array->written, clock);
        array->acquires -= array->acquires > 0;
        array->has_writer &= array->acquires > 0;
    }
    tool_unlock();
    return status;
}

EXPORT ferry_status ferry_managed_acquire(ferry_managed *array, int device, int mode,
                                          ferry_view *view, ferry_stream *stream)
{
    return note_acquire(FERRY(ferry_managed_acquire)(array, device, mode, view, stream), array,
                        mode, view, stream);
}

EXPORT ferry_status ferry_managed_acquire_range(ferry_managed *array, int64_t first, int64_t count,
                                                int device, int mode, ferry_view *view,
                                                ferry_stream *stream)
{
    return note_acquire(
        FERRY(ferry_managed_acquire_range)(array, first, count, device, mode, view, stream), array,
        mode, view, stream);
}

EXPORT ferry_status ferry_managed_release(ferry_managed *array, const ferry_view *view,
                                          ferry_stream *stream)
{
    return note_release(FERRY(ferry_managed_release)(array, view, stream), array, stream);
}

EXPORT ferry_status ferry_managed_prefetch(ferry_managed *array, int64_t first, int64_t count,
                                           int device, ferry_stream *stream)
{
    const ferry_status status = FERRY(ferry_managed_prefetch)(array, first, count, device, stream);
    return note_release(note_acquire(status, array, FERRY_READ, NULL, stream), array, stream);
}

/* twalk passes no context. */
static struct span sought;
static const struct array *owner;

static void consider_owner(const void *node, VISIT visit, int depth)
{
    (void)visit, (void)depth;
    const struct array *const array = *(const struct array *const *)node;
    if (span_covers(array->copy, sought) && (!owner || owner->serial < array->serial))
        owner = array;
}

static const struct array *owner_of(const void *address)
{
    sought = (struct span){(char *)address, 1};
    owner = NULL;
    twalk(arrays, consider_owner);
    return owner;
}

bool managed_report_name(const void *address)
{
    const struct array *const array = owner_of(address);
    if (array) {
        report_text("a copy of a managed array");
        report_quoted(array->label);
    }
    return array != NULL;
}

void managed_report_origin(const void *address)
{
    const struct array *const array = owner_of(address);
    if (array)
        report_place("the array was created", &array->born);
}

static void report_leak(const void *node, VISIT visit, int depth)
{
    (void)depth;
    const struct array *const array = *(const struct array *const *)node;
    if ((visit != postorder && visit != leaf) || !report_begin(FINDING_LEAK, &array->born, NULL))
        return;
    report_text("a managed array");
    report_quoted(array->label);
    report_text(" is still live at exit");
    report_place("it was created", &array->born);
    report_end("call ferry_managed_destroy");
}

void managed_report_leaks(void)
{
    twalk(arrays, report_leak);
}
