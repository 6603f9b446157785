/* Each array's list of acquires that are held or in flight. */
#include "managed/state.h"

#include <stdlib.h>

static void unlink_access(struct access **link)
{
    struct access *const access = *link;
    *link = access->next;
    if (access->copy) {
        if (!access->released)
            residency_let_go(access->copy);
        access->copy->users--;
    }
    free(access);
}

void access_remove(ferry_managed *array, struct access *access)
{
    struct access **link = &array->accesses;
    while (*link != access)
        link = &(*link)->next;
    unlink_access(link);
}

struct stream_point access_pending(const struct access *access)
{
    if (!point_reached(access->done))
        return access->done;
    return point_reached(access->ready) ? (struct stream_point){0} : access->ready;
}

void accesses_prune(ferry_managed *array)
{
    for (struct access **link = &array->accesses; *link;) {
        if ((*link)->released && !access_pending(*link).stream)
            unlink_access(link);
        else
            link = &(*link)->next;
    }
}

static bool comes_by(struct stream_point point, struct stream_point later)
{
    return (point.stream == later.stream && point.ticket <= later.ticket) || point_reached(point);
}

/* Whether all who would wait for `old` will wait for `access`, which ends no sooner. A writer was
   ordered after everything that it meets. */
static bool supersedes(const struct access *access, const struct access *old)
{
    return old->released && old->copy == access->copy && pages_cover(access->pages, old->pages) &&
           (access->writes || (!old->writes && comes_by(old->ready, access->done) &&
                               comes_by(old->done, access->done)));
}

void access_release(ferry_managed *array, struct access *access, struct stream_point done)
{
    access->done = done;
    /* This keeps the list short when a loop runs far ahead of its stream. */
    for (struct access **link = &array->accesses; *link;) {
        if (supersedes(access, *link))
            unlink_access(link);
        else
            link = &(*link)->next;
    }
    access->released = true;
    residency_let_go(access->copy);
    accesses_prune(array);
}
