/* A circular list whose links are members of its items. */
#ifndef FERRY_CORE_LIST_H
#define FERRY_CORE_LIST_H

#include <stddef.h>

/* An item's `next` is null while it is in no list. */
struct link {
    struct link *previous, *next;
};

#define EMPTY_LIST(head)             {&(head), &(head)}
#define LIST_ITEM(link, type, field) ((type *)((char *)(link) - offsetof(type, field)))

static inline void link_after(struct link *place, struct link *item)
{
    *item = (struct link){place, place->next};
    place->next->previous = item;
    place->next = item;
}

static inline void link_remove(struct link *item)
{
    item->previous->next = item->next;
    item->next->previous = item->previous;
    item->next = NULL;
}

#endif
