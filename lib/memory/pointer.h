#ifndef FERRY_MEMORY_POINTER_H
#define FERRY_MEMORY_POINTER_H

#include "memory/registry.h"

#include <ferry/memory.h>

static inline int64_t offset_in(const struct block *block, const void *address)
{
    return (int64_t)((uintptr_t)address - LOAD(block->start));
}

static inline bool usable_on(const struct block *block, int device)
{
    const int kind = LOAD(block->kind);
    return device == FERRY_HOST && kind != FERRY_MEM_DEVICE
               ? true
               : device == LOAD(block->device) && kind != FERRY_MEM_PINNED;
}

static inline bool range_fits(int device, const void *start, int64_t bytes, struct finding found)
{
    const struct block *const block = found.block;
    return block ? bytes <= LOAD(block->bytes) - offset_in(block, start) && usable_on(block, device)
                 : (uint64_t)bytes <= found.next_start - (uintptr_t)start;
}

/* True only if memory_check_range would pass; for the shortest calls, which cannot afford a call.
 */
__attribute__((always_inline)) static inline bool range_is_known_good(int device, const void *start,
                                                                      int64_t bytes)
{
    struct finding found;
    return registry_recall(start, &found) && range_fits(device, start, bytes, found);
}

/* Fails with the reason why the current call cannot free `ptr`. */
__attribute__((cold)) ferry_status pointer_refuse_to_free(const void *ptr);

#endif
