#include "memory/block_cache.h"

#include "core/list.h"

static struct block *block_of(const struct tree_node *node)
{
    return RECORD_OF(node, struct block, by_size);
}

static void add_idle(struct block_cache *cache, struct block *block)
{
    block->freed = (struct stream_point){0};
    tree_add(&cache->idle, &block->by_size, LOAD(block->capacity), 0);
}

static void sort_class(struct block_cache *cache, int index)
{
    for (struct block *block; (block = cache->recent[index]);) {
        cache->recent[index] = block->next;
        if (block_is_idle(block)) {
            add_idle(cache, block);
            continue;
        }
        tree_add(&cache->in_flight, &block->by_size, LOAD(block->capacity),
                 stream_key(block->freed.stream));
        waitlist_add(&cache->waiting, &block->by_point, block->freed);
        cache->waiting_bytes += LOAD(block->capacity);
    }
}

static void drop_in_flight(struct block_cache *cache, struct block *block)
{
    tree_drop(&cache->in_flight, &block->by_size);
    cache->waiting_bytes -= LOAD(block->capacity);
}

__attribute__((nonnull)) static void become_idle(struct tree_node *node, void *cache)
{
    struct block *const block = RECORD_OF(node, struct block, by_point);
    drop_in_flight(cache, block);
    add_idle(cache, block);
}

static struct block *take(struct block_cache *cache, struct block *block)
{
    if (block->freed.stream) {
        drop_in_flight(cache, block);
        waitlist_drop(&cache->waiting, &block->by_point);
    } else {
        tree_drop(&cache->idle, &block->by_size);
    }
    cache->bytes -= LOAD(block->capacity);
    return block;
}

/* A step for each capacity, of which a class has few. */
static struct block *find_in_flight(const struct block_cache *cache, int64_t least, int64_t most,
                                    int64_t stream)
{
    const struct tree_node *node = tree_from(&cache->in_flight, least, stream);
    while (node && node->first <= most && node->end != stream)
        node = tree_from(&cache->in_flight, node->first + (node->end > stream), stream);
    return node && node->first <= most ? block_of(node) : NULL;
}

struct block *cache_take(struct block_cache *cache, int64_t least, int64_t most, const void *stream)
{
    const int last = size_class_of(most).index;
    for (int index = size_class_of(least).index; index <= last && index < CLASSES; index++)
        sort_class(cache, index);
    struct block *const own =
        stream ? find_in_flight(cache, least, most, stream_key(stream)) : NULL;
    if (own)
        return take(cache, own);
    waitlist_sweep(&cache->waiting, SHORT_SWEEP, become_idle, cache);
    const struct tree_node *const node = tree_from(&cache->idle, least, 0);
    return node && node->first <= most ? take(cache, block_of(node)) : NULL;
}

bool cache_awaits(const struct block_cache *cache, int64_t least, int64_t most)
{
    const struct tree_node *const node = tree_from(&cache->in_flight, least, INT64_MIN);
    return node && node->first <= most;
}

struct block *cache_take_idle(struct block_cache *cache, int64_t bytes, enum release_order order)
{
    for (int index = 0; index < CLASSES; index++)
        sort_class(cache, index);
    waitlist_sweep(&cache->waiting, FULL_SWEEP, become_idle, cache);

    struct block *taken = NULL;
    for (int only_spares = order == SPARE_FIRST; only_spares >= 0; only_spares--) {
        int64_t kept = INT64_MAX;
        for (const struct tree_node *node = tree_last(&cache->idle); node && bytes > 0;) {
            struct block *const block = block_of(node);
            const int64_t capacity = node->first;
            node = tree_before(node);
            if (only_spares && 2 * capacity < kept) {
                kept = capacity;
                continue;
            }
            take(cache, block)->next = taken;
            taken = block;
            bytes -= capacity;
        }
    }
    return taken;
}
