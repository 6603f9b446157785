/* Lists as queues, oldest first. */
#ifndef FERRY_MEMORY_LIST_H
#define FERRY_MEMORY_LIST_H

#include "core/list.h"

/* As LIST_ITEM, for a node too, and null for null. */
#define RECORD_OF(part, type, member) ((type *)record_around(part, offsetof(type, member)))

static inline void *record_around(const void *part, size_t offset)
{
    return part ? (char *)part - offset : NULL;
}

static inline void list_init(struct link *list)
{
    *list = (struct link){list, list};
}

/* Null at the end. */
static inline struct link *list_next(const struct link *list, const struct link *link)
{
    return link->next == list ? NULL : link->next;
}

static inline struct link *list_first(const struct link *list)
{
    return list_next(list, list);
}

static inline void list_append(struct link *list, struct link *link)
{
    link_after(list->previous, link);
}

#endif
