/* What the user holds for an object. A handle is a slot's number and its generation, never an
   address, and no value is given out twice. So a dead handle stays dead, whatever becomes of the
   object's storage, and any value at all is safe to look up. */
#ifndef FERRY_CORE_HANDLE_H
#define FERRY_CORE_HANDLE_H

#include <ferry/base.h>

#include <stdatomic.h>

enum handle_kind { HANDLE_STREAM = 1, HANDLE_EVENT, HANDLE_PLAN, HANDLE_MANAGED };

/* From the lowest bit: the slot, the kind, the generation. */
enum { HANDLE_SLOT_BITS = 26, HANDLE_KIND_BITS = 3, HANDLE_PAGE_SLOTS = 1 << 12 };

struct handle_slot {
    _Atomic uintptr_t handle; /* with no kind while the slot is free */
    void *_Atomic object;
    struct handle_slot *next_free;
};

extern struct handle_slot *_Atomic handle_pages[(1 << HANDLE_SLOT_BITS) / HANDLE_PAGE_SLOTS];

/* Gives a new handle, which is not null. It fails only for lack of memory. */
ferry_status handle_open(enum handle_kind kind, void *object, void **handle);

/* Ends a handle and returns its object, or null as handle_object does. Of threads that close one
   handle at once, only one gets the object. */
void *handle_close(enum handle_kind kind, const void *handle);

/* The slot that a handle of this kind names, live or not; or null. */
static inline struct handle_slot *handle_slot(enum handle_kind kind, const void *handle)
{
    const uintptr_t bits = (uintptr_t)handle;
    const uintptr_t number = bits % (1U << HANDLE_SLOT_BITS);
    struct handle_slot *const page = handle_pages[number / HANDLE_PAGE_SLOTS];
    if (!page || (bits >> HANDLE_SLOT_BITS) % (1U << HANDLE_KIND_BITS) != kind)
        return NULL;
    return &page[number % HANDLE_PAGE_SLOTS];
}

/* Null if the handle is null, closed, of another kind or no handle. It takes no lock, and does not
   keep the object alive. */
static inline void *handle_object(enum handle_kind kind, const void *handle)
{
    const struct handle_slot *const slot = handle_slot(kind, handle);
    /* The object first: if it is a later handle's, the comparison fails. */
    void *const object = slot ? slot->object : NULL;
    return slot && slot->handle == (uintptr_t)handle ? object : NULL;
}

#endif
