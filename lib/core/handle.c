#include "core/handle.h"

#include "core/error.h"

#include <pthread.h>
#include <stdlib.h>

_Static_assert(sizeof(uintptr_t) == 8, "a handle needs 64 bits");

#define KIND_MASK       ((((uintptr_t)1 << HANDLE_KIND_BITS) - 1) << HANDLE_SLOT_BITS)
#define NEXT_GENERATION ((uintptr_t)1 << (HANDLE_SLOT_BITS + HANDLE_KIND_BITS))

struct handle_slot *_Atomic handle_pages[(1 << HANDLE_SLOT_BITS) / HANDLE_PAGE_SLOTS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct handle_slot *first_free;
static uintptr_t slots_made;

static struct handle_slot *take_slot(void)
{
    struct handle_slot *slot = first_free;
    if (slot) {
        first_free = slot->next_free;
        return slot;
    }
    if (slots_made == 1U << HANDLE_SLOT_BITS)
        return NULL;
    struct handle_slot *_Atomic *const page = &handle_pages[slots_made / HANDLE_PAGE_SLOTS];
    if (!*page)
        *page = calloc(HANDLE_PAGE_SLOTS, sizeof *slot);
    if (!*page)
        return NULL;
    slot = *page + slots_made % HANDLE_PAGE_SLOTS;
    slot->handle = slots_made++;
    return slot;
}

ferry_status handle_open(enum handle_kind kind, void *object, void **handle)
{
    pthread_mutex_lock(&lock);
    struct handle_slot *const slot = take_slot();
    if (slot) {
        const uintptr_t bits = slot->handle | (uintptr_t)kind << HANDLE_SLOT_BITS;
        atomic_store_explicit(&slot->object, object, memory_order_release);
        atomic_store_explicit(&slot->handle, bits, memory_order_release);
        *handle = (void *)bits; // NOLINT(performance-no-int-to-ptr): never dereferenced
    }
    pthread_mutex_unlock(&lock);
    return slot ? FERRY_OK : FAIL(FERRY_ERR_MEMORY, "no host memory for another handle");
}

void *handle_close(enum handle_kind kind, const void *handle)
{
    pthread_mutex_lock(&lock);
    void *const object = handle_object(kind, handle);
    if (object) {
        struct handle_slot *const slot = handle_slot(kind, handle);
        const uintptr_t next = ((uintptr_t)handle & ~KIND_MASK) + NEXT_GENERATION;
        atomic_store_explicit(&slot->handle, next, memory_order_release);
        atomic_store_explicit(&slot->object, NULL, memory_order_release);
        /* A slot that has had all of its 2^35 generations is not used again. */
        if (next >= NEXT_GENERATION) {
            slot->next_free = first_free;
            first_free = slot;
        }
    }
    pthread_mutex_unlock(&lock);
    return object;
}
