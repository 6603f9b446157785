/* A pool's freed blocks, each with the place in its stream at which it was freed. They are never
   split or merged. The pool's lock guards all of this.

   A freed block joins a list for its size class, whose newest block serves most requests. A request
   that it does not serve sorts the list into trees, so that no block is passed over twice. */
#ifndef FERRY_MEMORY_BLOCK_CACHE_H
#define FERRY_MEMORY_BLOCK_CACHE_H

#include "memory/registry.h"
#include "memory/waitlist.h"

enum {
    SMALLEST_STEP_BITS = 6,
    STEPS_BITS = 3, /* eight classes from each power of two to the next */
    CLASSES = (61 - SMALLEST_STEP_BITS) << STEPS_BITS,
};

struct block_cache {
    int64_t bytes;
    int64_t waiting_bytes; /* of the blocks in `waiting` */
    struct tree idle;      /* by capacity */
    struct tree in_flight; /* by capacity and stream */
    struct waitlist waiting;
    struct block *recent[CLASSES];
};

struct size_class {
    int index, step_bits;
    int64_t bytes; /* the most that it holds */
};

static inline struct size_class size_class_of(int64_t bytes)
{
    const uint64_t last = (uint64_t)bytes - 1;
    const int step_bits =
        63 - STEPS_BITS - __builtin_clzll(last | 1U << (SMALLEST_STEP_BITS + STEPS_BITS));
    const int steps = (int)(last >> step_bits);
    return (struct size_class){((step_bits - SMALLEST_STEP_BITS) << STEPS_BITS) + steps, step_bits,
                               (int64_t)(steps + 1) << step_bits};
}

/* Whether the work before its last free is done. */
static inline bool block_is_idle(const struct block *block)
{
    return !block->freed.stream || point_reached(block->freed);
}

static inline void cache_put(struct block_cache *cache, struct block *block)
{
    const int64_t capacity = LOAD(block->capacity);
    struct block **const list = &cache->recent[size_class_of(capacity).index];
    block->next = *list;
    *list = block;
    cache->bytes += capacity;
}

/* The newest block of the size's class, if `stream` may use it for that many bytes. */
static inline struct block *cache_take_newest(struct block_cache *cache, int64_t bytes,
                                              const void *stream)
{
    struct block **const list = &cache->recent[size_class_of(bytes).index];
    struct block *const block = *list;
    if (!block || LOAD(block->capacity) < bytes ||
        (block->freed.stream != stream && !block_is_idle(block)))
        return NULL;
    *list = block->next;
    cache->bytes -= LOAD(block->capacity);
    return block;
}

/* A block of `least` to `most` bytes that `stream` may use, or null. */
struct block *cache_take(struct block_cache *cache, int64_t least, int64_t most,
                         const void *stream);

/* After cache_take found none: whether there is such a block, in flight on another stream. */
bool cache_awaits(const struct block_cache *cache, int64_t least, int64_t most);

enum release_order {
    LARGEST_FIRST,
    SPARE_FIRST, /* first those that a kept block of at most twice their size can stand in for */
};

/* Idle blocks, of `bytes` together if there are as many, linked by `next`. */
struct block *cache_take_idle(struct block_cache *cache, int64_t bytes, enum release_order order);

#endif
