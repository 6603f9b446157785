/* A circular list whose links are members of its items. */
#ifndef FERRY_CORE_LIST_H
#define FERRY_CORE_LIST_H

#include <stddef.h>

/* An item's `next` is null while it is in no list. */
struct link {
    struct link *previous, *next;
};

#define EMPTY_LIST(head) {&(head), &(head)}

/* The record that a link, or any other member, is part of. Null gives null. */
#define RECORD_OF(part, type, member) ((type *)record_around(part, offsetof(type, member)))

static inline void *record_around(const void *part, size_t offset)
{
    return part ? (char *)part - offset : NULL;
}

static inline void list_init(struct link *list)
{
    *list = (struct link){list, list};
}

static inline void link_after(struct link *place, struct link *item)
{
    *item = (struct link){place, place->next};
    place->next->previous = item;
    place->next = item;
}

static inline void list_append(struct link *list, struct link *item)
{
    link_after(list->previous, item);
}

static inline void link_remove(struct link *item)
{
    item->previous->next = item->next;
    item->next->previous = item->previous;
    item->next = NULL;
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

#endif
