/* Records that wait for points in streams. A stream reaches its points in order, so only the first
   of each is looked at, however many wait behind it. */
#ifndef FERRY_MEMORY_WAITLIST_H
#define FERRY_MEMORY_WAITLIST_H

#include "core/tree.h"
#include "stream/stream.h"

#include <limits.h>

struct waitlist {
    struct tree points;
    int64_t resume_at; /* the stream that the next sweep starts with */
};

static inline int64_t stream_key(const void *stream)
{
    return (int64_t)(uintptr_t)stream;
}

static inline void waitlist_add(struct waitlist *list, struct tree_node *node,
                                struct stream_point point)
{
    tree_add(&list->points, node, stream_key(point.stream), (int64_t)point.ticket);
}

static inline void waitlist_drop(struct waitlist *list, struct tree_node *node)
{
    tree_drop(&list->points, node);
}

/* The earliest point of some stream, or a zero one if nothing waits. */
struct stream_point waitlist_first(const struct waitlist *list);

/* How many busy streams a sweep passes. Short sweeps take the streams in turn. */
enum sweep { SHORT_SWEEP = 32, FULL_SWEEP = INT_MAX };

/* Drops each node whose point is reached, and then calls `reached`, which may add it again. */
void waitlist_sweep(struct waitlist *list, enum sweep sweep,
                    void (*reached)(struct tree_node *node, void *context), void *context);

#endif
