#ifndef FERRY_MEMORY_POINTER_H
#define FERRY_MEMORY_POINTER_H

#include "core/entry.h"
#include "memory/registry.h"

/* Addresses that the host may use, until a block is next added or removed. The shortest calls
   cannot afford memory_check_range, and mostly come back to the same arrays. */
struct host_window {
    uint64_t version;
    uintptr_t start, end;
};

static inline bool window_holds(const struct host_window *window, const void *start, int64_t bytes)
{
    return window->version == LOAD(registry_version) && (uintptr_t)start >= window->start &&
           (uintptr_t)start + (uint64_t)bytes <= window->end;
}

/* Sets the window to run from `start` as far as the host may go, if that is sure to last. */
void window_open(struct host_window *window, const void *start);

/* A block, for as long as it stays its present user's. */
struct block_ref {
    const struct block *block; /* null for foreign memory */
    uint32_t life;
};

struct block_ref block_ref_at(const void *address);

/* Of one that is not live, at that address: whether this is a callback that may still use it. */
bool block_ref_serves_callback(struct block_ref ref, const void *address);

static inline bool block_ref_is_live(struct block_ref ref)
{
    return LOAD(ref.block->life) == ref.life && LOAD(ref.block->bytes) > 0;
}

/* Fails with the reason why the current call cannot free `ptr`. */
__attribute__((cold)) ferry_status pointer_refuse_to_free(const void *ptr);

#endif
