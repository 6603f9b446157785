/* Disjoint ranges of host addresses, in a tsearch tree that its owner locks. A record starts with
   its span. */
#ifndef FERRY_MEMORY_RANGE_SET_H
#define FERRY_MEMORY_RANGE_SET_H

#include "layout/view.h"

#include <search.h>

struct range_set {
    void *root;
};

/* Spans that share a byte compare equal. */
static inline int range_order(const void *first, const void *second)
{
    const struct span *const a = first, *const b = second;
    const uintptr_t a_start = (uintptr_t)a->start, b_start = (uintptr_t)b->start;
    return (a_start >= b_start + (uint64_t)b->bytes) - (b_start >= a_start + (uint64_t)a->bytes);
}

/* Some record that shares a byte with the range, or null. */
static inline void *range_set_find(struct range_set *set, struct span range)
{
    void *const *const node = tfind(&range, &set->root, range_order);
    return node ? *node : NULL;
}

/* Of a range that meets no other. False if the host is out of memory. */
static inline bool range_set_add(struct range_set *set, struct span *record)
{
    return tsearch(record, &set->root, range_order) != NULL;
}

static inline void range_set_remove(struct range_set *set, const struct span *record)
{
    (void)tdelete(record, &set->root, range_order);
}

#endif
