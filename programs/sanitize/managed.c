/* An acquire is taken to follow every conflicting release of its array, whatever their ranges. */
#include <ferry/managed.h>

#include <stdlib.h>

#include "core/list.h"
#include "sanitize/calls.h"

struct array {
    struct tree_node node, home_node;
    const ferry_managed *handle;
    struct link link; /* the latest to be acquired is the first */
    struct span home; /* as far as the program has seen it */
    struct span copy; /* its latest view on a device */
    struct site born;
    char *label;
    int acquires;
    bool has_writer;            /* among its unreleased acquires */
    struct clock written, used; /* by those that are released */
};

static struct tree arrays, homes;
static struct link all = EMPTY_LIST(all);

bool is_managed_home(struct span range)
{
    return span_find(&homes, range) != NULL;
}

static void enlist(struct array *array)
{
    tree_add_bytes(&arrays, &array->node, array->handle, 1);
    link_after(&all, &array->link);
    if (array->home.bytes > 0)
        tree_add_bytes(&homes, &array->home_node, array->home.start, array->home.bytes);
}

static struct array *delist(struct array *array)
{
    if (!array)
        return NULL;
    tree_drop(&arrays, &array->node);
    link_remove(&array->link);
    if (array->home.bytes > 0)
        tree_drop(&homes, &array->home_node);
    return array;
}

static ferry_status add_array(ferry_status status, ferry_managed *const *out, void *host, int type,
                              int64_t count)
{
    if (!succeeded(status))
        return status;
    struct array *const array = tool_alloc(sizeof *array);
    *array = (struct array){
        .handle = *out, .home = {host, host ? count * type_width(type) : 0}, .born = site_here()};
    LOCKED;
    enlist(array);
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
    struct array *known = NULL;
    if (checks_are_on()) {
        LOCKED;
        known = delist(handle_find(&arrays, array));
    }
    const ferry_status status = FERRY(ferry_managed_destroy)(array);
    if (!known)
        return status;
    LOCKED;
    if (status != FERRY_OK) {
        enlist(known);
        return status;
    }
    caller_learns(&known->used);
    free(known->written.tick);
    free(known->used.tick);
    free(known->label);
    free(known);
    return status;
}

AFTER(succeeded(status), ferry_managed_set_label, (ferry_managed * array, const char *label), array,
      label)
{
    struct array *const known = handle_find(&arrays, array);
    if (known)
        replace_text(&known->label, label);
}

static void note_acquire(const ferry_managed *handle, int mode, const ferry_view *view,
                         const ferry_stream *stream)
{
    struct array *const array = delist(handle_find(&arrays, handle));
    if (!array)
        return;
    array->acquires++;
    array->has_writer |= mode != FERRY_READ;
    follow(stream, mode == FERRY_READ ? &array->written : &array->used);
    const struct span range = view ? view_span(view) : (struct span){0};
    if (range.bytes > 0 && view->device == FERRY_HOST) {
        array->home = array->home.bytes > 0 ? span_hull(array->home, range) : range;
    } else if (range.bytes > 0) {
        array->copy = range;
        if (!CHECKS_CONTENTS)
            blocks_forget(range);
    }
    enlist(array);
}

static void note_release(const ferry_managed *handle, const ferry_stream *stream)
{
    struct array *const array = handle_find(&arrays, handle);
    struct lane *const lane = lane_of(stream);
    if (lane)
        stream_follows(lane, NULL);
    if (!array)
        return;
    const struct clock *const clock = lane ? &lane->clock : callers_clock();
    clock_join(&array->used, clock);
    if (array->has_writer)
        clock_join(&array->written, clock);
    array->acquires -= array->acquires > 0;
    array->has_writer &= array->acquires > 0;
}

AFTER(succeeded(status), ferry_managed_acquire,
      (ferry_managed * array, UNUSED int device, int mode, ferry_view *view, ferry_stream *stream),
      array, device, mode, view, stream)
{
    note_acquire(array, mode, view, stream);
}

AFTER(succeeded(status), ferry_managed_acquire_range,
      (ferry_managed * array, UNUSED int64_t first, UNUSED int64_t count, UNUSED int device,
       int mode, ferry_view *view, ferry_stream *stream),
      array, first, count, device, mode, view, stream)
{
    note_acquire(array, mode, view, stream);
}

AFTER(succeeded(status), ferry_managed_release,
      (ferry_managed * array, UNUSED const ferry_view *view, ferry_stream *stream), array, view,
      stream)
{
    note_release(array, stream);
}

AFTER(succeeded(status), ferry_managed_prefetch,
      (ferry_managed * array, UNUSED int64_t first, UNUSED int64_t count, UNUSED int device,
       ferry_stream *stream),
      array, first, count, device, stream)
{
    note_acquire(array, FERRY_READ, NULL, stream);
    note_release(array, stream);
}

static const struct array *array_after(const struct array *array)
{
    return RECORD_OF(list_next(&all, array ? &array->link : &all), struct array, link);
}

const char *managed_copy_at(const void *address, const struct site **born)
{
    const struct array *array = array_after(NULL);
    while (array && !span_covers(array->copy, (struct span){(char *)address, 1}))
        array = array_after(array);
    *born = array ? &array->born : NULL;
    return array ? phrase("a copy of a managed array%s", quoted(array->label)) : NULL;
}

void managed_report_leaks(void)
{
    for (const struct array *array = NULL; (array = array_after(array));) {
        if (report(FINDING_LEAK, &array->born, NULL, "a managed array%s is still live at exit",
                   quoted(array->label))) {
            report_place("it was created", &array->born);
            report_end(NULL, NULL, "call ferry_managed_destroy");
        }
    }
}
