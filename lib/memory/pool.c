/* Pools: their limits, their statistics, and how much they keep. */
#include "memory/pool.h"

#include "core/arithmetic.h"
#include "core/entry.h"
#include "core/inline.h"
#include "memory/block_cache.h"
#include "memory/constant.h"
#include "memory/mapping.h"
#include "memory/memory.h"
#include "memory/pointer.h"
#include "runtime/device.h"

#include <ferry/pool.h>

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>

/* A pool holds at most twice what was needed at once, and this much more. */
enum { SPARE_BYTES = 8 << 20 };

/* Above this, new blocks are rounded eight times more finely than their classes: what a live block
   wastes cannot be taken back when the device is full. */
enum { LARGE_BYTES = 1 << 20 };

struct pool {
    /* A spin lock: it is held for a few instructions, and a mutex would double a hit's cost. */
    _Atomic bool locked;
    _Atomic bool has_surplus; /* which was in flight when it should have been released */
    bool limited;
    int64_t limit, in_use, peak, hits, misses;
    int64_t promised;              /* to threads that are asking the runtime */
    int64_t needed;                /* the most at once, but no more than it has held ever since */
    int64_t passed_over;           /* in flight, by requests since the last one of a new size */
    struct stream_point last_trim; /* just after the latest one that was queued */
    struct block_cache cache;
};

static struct pool pools[1 + MAX_DEVICES][2];

static struct pool *pool_of(int device, int kind)
{
    return &pools[1 + device][kind == FERRY_MEM_PINNED];
}

static void lock(struct pool *pool)
{
    while (atomic_exchange_explicit(&pool->locked, true, memory_order_acquire))
        sched_yield();
}

static void unlock(struct pool *pool)
{
    STORE(pool->locked, false);
}

static void count_in_use(struct pool *pool, int64_t bytes)
{
    pool->in_use += bytes;
    pool->peak = max64(pool->peak, pool->in_use);
}

static int64_t held_bytes(const struct pool *pool)
{
    return pool->in_use + pool->promised + pool->cache.bytes;
}

static int64_t surplus_of(const struct pool *pool)
{
    return held_bytes(pool) - 2 * (pool->needed + pool->passed_over) - SPARE_BYTES;
}

/* Says whether it released any. `*pending` gets the point of a block that is still in flight. */
static bool release_idle(struct pool *pool, int64_t bytes, enum release_order order,
                         struct stream_point *pending)
{
    /* So that a thread that finds nothing left knows that the runtime has it back. */
    static pthread_mutex_t releasing = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&releasing);
    lock(pool);
    struct block *idle = cache_take_idle(&pool->cache, bytes, order);
    *pending = waitlist_first(&pool->cache.waiting);
    pool->needed = min64(pool->needed, held_bytes(pool));
    pool->passed_over = min64(pool->passed_over, held_bytes(pool) - pool->needed);
    STORE(pool->has_surplus, surplus_of(pool) > 0);
    unlock(pool);
    const bool released = idle != NULL;
    for (struct block *next; idle; idle = next) {
        next = idle->next;
        block_destroy(idle);
    }
    pthread_mutex_unlock(&releasing);
    return released;
}

bool pool_release(int device, int kind, int64_t bytes, enum patience patience)
{
    struct stream_point pending;
    return release_idle(pool_of(device, kind), bytes, LARGEST_FIRST, &pending) ||
           (patience == MAY_WAIT && pending.stream && point_wait(pending) == FERRY_OK);
}

static void release_surplus(struct pool *pool)
{
    lock(pool);
    const int64_t surplus = surplus_of(pool);
    STORE(pool->has_surplus, surplus > 0);
    unlock(pool);
    struct stream_point pending;
    if (surplus > 0)
        (void)release_idle(pool, surplus, SPARE_FIRST, &pending);
}

static ferry_status run_trim(const void *op)
{
    release_surplus(*(struct pool *const *)op);
    return FERRY_OK;
}

static bool follows_last_trim(const struct pool *pool, struct stream_point point)
{
    return point.stream && pool->last_trim.stream == point.stream &&
           pool->last_trim.ticket == point.ticket;
}

/* After a free. A program that runs ahead of its stream may make no later call to the pool, so the
   stream itself releases the surplus. Frees with no work between them share one trim. */
__attribute__((noinline)) static void trim_after(struct pool *pool, ferry_stream *stream,
                                                 struct stream_point freed)
{
    if (!stream || point_reached(freed)) {
        release_surplus(pool);
        return;
    }
    struct stream_point end = {freed.stream, freed.ticket + 1};
    lock(pool);
    const bool queued = follows_last_trim(pool, end);
    unlock(pool);
    /* If this fails the free is still good, and the next one tries again. */
    if (queued ||
        stream_submit(stream, FERRY_HOST, run_trim, (const void *)&pool, sizeof(struct pool *),
                      0) != FERRY_OK ||
        stream_mark(stream, &end) != FERRY_OK)
        return;
    /* Otherwise the last operation may be another thread's. */
    if (end.stream != freed.stream || end.ticket != freed.ticket + 1)
        return;
    lock(pool);
    pool->last_trim = end;
    unlock(pool);
}

/* Counts `bytes` against the limit, and releases cached blocks if that takes it. */
static ferry_status promise(int device, int kind, int64_t bytes, enum patience patience)
{
    struct pool *const pool = pool_of(device, kind);
    int64_t served = 0;
    for (bool progress = true;;) {
        lock(pool);
        /* What was cached may have gone to another thread, and come back since. */
        progress |= served != pool->hits + pool->misses;
        served = pool->hits + pool->misses;
        const int64_t limit = pool->limit, taken = pool->in_use + pool->promised;
        const int64_t room = pool->limited ? limit - taken : INT64_MAX;
        const int64_t excess = pool->cache.bytes + bytes - room;
        if (excess <= 0)
            pool->promised += bytes;
        unlock(pool);
        if (excess <= 0)
            return FERRY_OK;
        if (bytes > room || !progress)
            return FAIL(FERRY_ERR_MEMORY,
                        "%" PRId64 " bytes would take the %s pool of %s over its limit of %" PRId64
                        ", of which %" PRId64 " are in use",
                        bytes, kind_name(kind), device_phrase(device).text, limit, taken);
        progress = pool_release(device, kind, excess, patience);
    }
}

static ferry_status take_new(int device, int kind, int64_t bytes, enum block_use use,
                             struct block **out)
{
    const enum patience patience = use == BLOCK_SCRATCH ? NEVER_WAIT : MAY_WAIT;
    struct pool *const pool = pool_of(device, kind);
    TRY(promise(device, kind, bytes, patience));
    lock(pool);
    const int64_t needed_before = pool->needed;
    pool->needed = max64(pool->needed, pool->in_use + pool->promised);
    unlock(pool);
    release_surplus(pool);
    const ferry_status status = block_create(device, kind, bytes, use, patience, out);
    lock(pool);
    pool->promised -= bytes;
    if (status == FERRY_OK) {
        pool->misses++;
        count_in_use(pool, bytes);
    } else {
        pool->needed = min64(needed_before, held_bytes(pool));
    }
    unlock(pool);
    return status;
}

static inline void count_hit(struct pool *pool, const struct block *block)
{
    pool->hits++;
    count_in_use(pool, LOAD(block->capacity));
}

static struct block *search_cache(struct pool *pool, int64_t bytes, const ferry_stream *stream)
{
    struct block_cache *const cache = &pool->cache;
    const int64_t most = size_class_of(bytes).bytes;
    struct block *const block = cache_take(cache, bytes, most, stream);
    if (block)
        return block;
    /* A loop that outruns its stream needs the blocks in flight too, in every round. */
    const bool awaited = cache_awaits(cache, bytes, most);
    if (awaited)
        pool->passed_over =
            max64(pool->passed_over, min64(pool->passed_over + most, cache->waiting_bytes));
    /* A larger block is better than to release one that the next round may want. Under a limit,
       its waste could fail a later request. */
    const bool full = !pool->limited && surplus_of(pool) + most > 0;
    struct block *const larger = full ? cache_take(cache, bytes, 2 * bytes, stream) : NULL;
    /* But a buffer that keeps growing will not come back for them. */
    if (!larger && !awaited)
        pool->passed_over = 0;
    return larger;
}

__attribute__((noinline)) static ferry_status take_slowly(int device, int kind, int64_t bytes,
                                                          enum block_use use,
                                                          const ferry_stream *stream,
                                                          struct block **out)
{
    struct pool *const pool = pool_of(device, kind);
    lock(pool);
    *out = search_cache(pool, bytes, stream);
    if (*out)
        count_hit(pool, *out);
    unlock(pool);
    if (*out)
        return FERRY_OK;

    const struct size_class size = size_class_of(bytes);
    const int64_t exact = round_up(bytes, MEMORY_ALIGNMENT);
    const int64_t rounded = bytes > LARGE_BYTES
                                ? round_up(bytes, INT64_C(1) << (size.step_bits - STEPS_BITS))
                                : size.bytes;
    const ferry_status status = take_new(device, kind, rounded, use, out);
    return status == FERRY_ERR_MEMORY && exact < rounded ? take_new(device, kind, exact, use, out)
                                                         : status;
}

INLINE ferry_status take(int device, int kind, size_t bytes, enum block_use use,
                         const ferry_stream *stream, struct block **out)
{
    TRY(block_check_size(bytes));
    struct pool *const pool = pool_of(device, kind);
    lock(pool);
    struct block *block = cache_take_newest(&pool->cache, (int64_t)bytes, stream);
    if (block)
        count_hit(pool, block);
    unlock(pool);
    if (!block)
        TRY(take_slowly(device, kind, (int64_t)bytes, use, stream, &block));
    STORE(block->bytes, use == BLOCK_POOLED ? (int64_t)bytes : 0);
    STORE(block->use, (uint8_t)use);
    *out = block;
    return FERRY_OK;
}

/* `freed` is a point of `stream`, or if that is FERRY_NOW, of any. */
INLINE bool put(struct block *block, enum block_use use, ferry_stream *stream,
                struct stream_point freed)
{
    if (LOAD(block->label))
        registry_set_label(block, NULL);
    struct pool *const pool = pool_of(LOAD(block->device), LOAD(block->kind));
    lock(pool);
    const bool live = LOAD(block->use) == (int)use;
    if (live) {
        STORE(block->use, BLOCK_CACHED);
        block_end_life(block);
        /* That trim touches no block, and can release this one only if it need not wait. */
        freed.ticket -= follows_last_trim(pool, freed);
        block->freed = freed;
        cache_put(&pool->cache, block);
        pool->in_use -= LOAD(block->capacity);
    }
    unlock(pool);
    if (LOAD(pool->has_surplus))
        trim_after(pool, stream, freed);
    return live;
}

bool pool_put(struct block *block, enum block_use use)
{
    return put(block, use, FERRY_NOW, (struct stream_point){0});
}

bool pool_block_is_spent(const struct block *block)
{
    struct pool *const pool = pool_of(LOAD(block->device), LOAD(block->kind));
    lock(pool);
    const bool spent = LOAD(block->use) == BLOCK_CACHED && block_is_idle(block);
    unlock(pool);
    return spent;
}

ferry_status scratch_take(int device, int kind, size_t bytes, struct scratch *scratch)
{
    *scratch = (struct scratch){0};
    if (bytes == 0)
        return FERRY_OK;
    struct block *block;
    TRY(take(device, kind, bytes, BLOCK_SCRATCH, FERRY_NOW, &block));
    *scratch = (struct scratch){.data = block_data(block), .block = block};
    return FERRY_OK;
}

void scratch_give_back(struct scratch *scratch)
{
    if (scratch->block)
        pool_put(scratch->block, BLOCK_SCRATCH);
    *scratch = (struct scratch){0};
}

static inline ferry_status check_pool(int device, int kind)
{
    TRY(device_check("device", device));
    if (kind != FERRY_MEM_DEVICE && kind != FERRY_MEM_PINNED)
        return FAIL(FERRY_ERR_ARGUMENT,
                    "kind is %d; a pool holds FERRY_MEM_DEVICE or FERRY_MEM_PINNED", kind);
    return FERRY_OK;
}

ferry_status ferry_pool_alloc(int device, int kind, size_t bytes, void **out, ferry_stream *stream)
{
    if (out)
        *out = NULL;
    TRY(enter(__func__));
    NEED(out);
    TRY(check_pool(device, kind));
    if (stream)
        TRY(stream_check(stream, FERRY_HOST));
    if (bytes == 0)
        return FERRY_OK;
    struct block *block;
    TRY(take(device, kind, bytes, BLOCK_POOLED, stream, &block));
    *out = block_data(block);
    return FERRY_OK;
}

/* The block was reused on a stream that has still not reached its last free, and is now freed on
   another. `*freed` must lie after both. */
__attribute__((noinline)) static ferry_status
cover_last_free(const struct block *block, ferry_stream *stream, struct stream_point *freed)
{
    if (point_reached(*freed)) {
        *freed = block->freed;
        return FERRY_OK;
    }
    TRY(stream_follow(stream, block->freed));
    return stream_mark(stream, freed);
}

ferry_status ferry_pool_free(void *ptr, ferry_stream *stream)
{
    TRY(enter(__func__));
    if (!ptr)
        return FERRY_OK;
    struct block *const block = registry_find(ptr);
    if (!block || block_data(block) != ptr || LOAD(block->use) != BLOCK_POOLED)
        return pointer_refuse_to_free(ptr);
    TRY(block_check_not_adopted(block));
    TRY(mappings_check_pool_free(block));
    struct stream_point freed = {0};
    if (stream)
        TRY(stream_mark(stream, &freed));
    if (block->freed.stream != stream && !block_is_idle(block))
        TRY(cover_last_free(block, stream, &freed));
    return put(block, BLOCK_POOLED, stream, freed) ? FERRY_OK : pointer_refuse_to_free(ptr);
}

ferry_status ferry_pool_trim(int device, int kind, size_t keep)
{
    TRY(enter(__func__));
    TRY(check_pool(device, kind));
    struct pool *const pool = pool_of(device, kind);
    lock(pool);
    const int64_t excess = pool->cache.bytes - clamp_size(keep);
    unlock(pool);
    pool_release(device, kind, excess, NEVER_WAIT);
    if (kind == FERRY_MEM_DEVICE && keep == 0)
        (void)constants_forget(device);
    return FERRY_OK;
}

ferry_status ferry_pool_set_limit(int device, int kind, size_t bytes)
{
    TRY(enter(__func__));
    TRY(check_pool(device, kind));
    struct pool *const pool = pool_of(device, kind);
    const int64_t limit = clamp_size(bytes);
    for (bool progress = true;;) {
        lock(pool);
        const int64_t taken = pool->in_use + pool->promised,
                      excess = taken + pool->cache.bytes - limit;
        if (excess <= 0) {
            pool->limited = limit < INT64_MAX;
            pool->limit = limit;
        }
        unlock(pool);
        if (excess <= 0)
            return FERRY_OK;
        if (taken > limit || !progress)
            return FAIL(FERRY_ERR_BUSY, "bytes is %zu, and %" PRId64 " are in use%s", bytes,
                        taken > limit ? taken : limit + excess,
                        taken > limit ? "" : " or in flight");
        progress = pool_release(device, kind, excess, MAY_WAIT);
    }
}

ferry_status ferry_pool_get(int device, int kind, int key, int64_t *value)
{
    TRY(enter(__func__));
    TRY(check_pool(device, kind));
    NEED(value);
    if (key < FERRY_POOL_IN_USE || key > FERRY_POOL_LIMIT)
        return FAIL(FERRY_ERR_ARGUMENT, "key is %d, which is no FERRY_POOL_ key", key);
    struct pool *const pool = pool_of(device, kind);
    lock(pool);
    const int64_t values[] = {
        [FERRY_POOL_IN_USE] = pool->in_use,
        [FERRY_POOL_CACHED] = pool->cache.bytes,
        [FERRY_POOL_PEAK] = pool->peak,
        [FERRY_POOL_HITS] = pool->hits,
        [FERRY_POOL_MISSES] = pool->misses,
        [FERRY_POOL_LIMIT] = pool->limited ? pool->limit : INT64_MAX,
    };
    unlock(pool);
    *value = values[key];
    return FERRY_OK;
}
