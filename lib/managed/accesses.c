/* The acquires that are held or in flight. */
#include "managed/state.h"

#include <stdlib.h>

static struct waitlist released;

static struct access *access_at(const struct tree_node *place)
{
    return RECORD_OF(place, struct access, place);
}

struct access *access_add(struct array *array, const struct access *wanted)
{
    struct access *const access = malloc(sizeof *access);
    if (!access)
        return NULL;
    access->copy = NULL;
    access->pages = wanted->pages;
    access->writes = wanted->writes;
    access->prefetch = wanted->prefetch;
    access->has_view = access->released = false;
    access->ready = access->done = (struct stream_point){0};
    tree_add(&array->held[access->writes], &access->place, access->pages.first, access->pages.end);
    array->held_count++;
    return access;
}

static void stop_holding(struct array *array, struct access *access)
{
    tree_drop(&array->held[access->writes], &access->place);
    array->held_count--;
    if (access->has_view)
        tree_drop(&array->views, &access->key);
    if (access->copy)
        residency_let_go(access->copy);
}

/* It is in no tree. */
static void discard(struct access *access)
{
    if (access->copy)
        residency_drop_user(access);
    free(access);
}

void access_remove(struct array *array, struct access *access)
{
    if (access->released) {
        tree_drop(&array->in_flight[access->writes], &access->place);
        waitlist_drop(&released, &access->key);
    } else {
        stop_holding(array, access);
    }
    discard(access);
}

void access_note_view(struct array *array, struct access *access, const ferry_view *view)
{
    access->has_view = true;
    tree_add(&array->views, &access->key, (int64_t)(uintptr_t)view->data, view->extent[0]);
}

/* Readers of one range are alike, so any of them will do. No two devices share an address. */
struct access *access_of_view(const struct array *array, const ferry_view *view)
{
    const int64_t address = (int64_t)(uintptr_t)view->data;
    const struct tree_node *const node = tree_from(&array->views, address, view->extent[0]);
    if (!node || view->rank != 1 || node->first != address || node->end != view->extent[0])
        return NULL;
    struct access *const access = RECORD_OF(node, struct access, key);
    return access->copy->device == view->device ? access : NULL;
}

const struct access *next_conflict(const struct tree accesses[2], const struct access *wanted,
                                   const struct access *after)
{
    const struct tree_query query = meeting(wanted->pages);
    const struct tree_node *node = NULL;
    if (after)
        node = tree_next_match(&after->place, query);
    else if (wanted->writes && accesses[false].root)
        node = tree_first_match(&accesses[false], query);
    if (!node && !(after && after->writes) && accesses[true].root)
        node = tree_first_match(&accesses[true], query);
    return access_at(node);
}

struct stream_point access_pending(const struct access *access)
{
    if (!point_reached(access->done))
        return access->done;
    return point_reached(access->ready) ? (struct stream_point){0} : access->ready;
}

static void pass_point(struct tree_node *node, void *context)
{
    (void)context;
    struct access *const access = RECORD_OF(node, struct access, key);
    const struct stream_point pending = access_pending(access);
    if (pending.stream) {
        waitlist_add(&released, node, pending);
        return;
    }
    tree_drop(&access->copy->array->in_flight[access->writes], &access->place);
    discard(access);
}

void accesses_prune(enum sweep sweep)
{
    if (released.points.root)
        waitlist_sweep(&released, sweep, pass_point, NULL);
}

static bool comes_by(struct stream_point point, struct stream_point later)
{
    return (point.stream == later.stream && point.ticket <= later.ticket) || point_reached(point);
}

/* Whether all who would wait for `old`, whose pages it covers, will wait for `access`, which ends
   no sooner. A writer was ordered after everything that it meets. */
static bool supersedes(const struct access *access, const struct access *old)
{
    return old->copy == access->copy && (access->writes || (comes_by(old->ready, access->done) &&
                                                            comes_by(old->done, access->done)));
}

/* This keeps few in flight when a loop runs far ahead of its stream. */
static void remove_superseded(struct array *array, const struct access *access,
                              const struct tree *others)
{
    const struct tree_node *node = tree_from(others, access->pages.first, 0);
    while (node && node->first < access->pages.end) {
        if (node->end > access->pages.end) {
            node = tree_from(others, node->first + 1, 0);
            continue;
        }
        struct access *const old = access_at(node);
        node = tree_after(node);
        if (supersedes(access, old))
            access_remove(array, old);
    }
}

void access_release(struct array *array, struct access *access, struct stream_point done)
{
    access->done = done;
    const struct stream_point pending = access_pending(access);
    if (!pending.stream) {
        access_remove(array, access);
        return;
    }
    for (int writers = 0; writers <= access->writes; writers++)
        remove_superseded(array, access, &array->in_flight[writers]);
    stop_holding(array, access);
    access->released = true;
    tree_add(&array->in_flight[access->writes], &access->place, access->pages.first,
             access->pages.end);
    waitlist_add(&released, &access->key, pending);
}
