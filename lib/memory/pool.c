/* Freed blocks wait in a list for each size class, newest first, each with the place in its stream
   at which it was freed. Blocks are never split or merged. */
#include "memory/pool.h"

#include "core/arithmetic.h"
#include "core/entry.h"
#include "memory/constant.h"
#include "memory/memory.h"
#include "memory/pointer.h"
#include "runtime/device.h"

#include <ferry/pool.h>

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>

enum {
    SMALLEST_STEP_BITS = 6,
    STEPS_BITS = 3, /* eight classes from each power of two to the next */
    CLASSES = (61 - SMALLEST_STEP_BITS) << STEPS_BITS,
};

struct pool {
    /* A spin lock: it is held for a few instructions, and a mutex would double a hit's cost. */
    _Atomic bool locked;
    bool limited;
    int64_t limit, in_use, cached, peak, hits, misses;
    int64_t promised; /* to threads that are asking the runtime */
    struct block *lists[CLASSES];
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

struct size_class {
    int index;
    int64_t bytes;
};

static struct size_class size_class_of(int64_t bytes)
{
    const uint64_t last = (uint64_t)bytes - 1;
    const int step_bits =
        63 - STEPS_BITS - __builtin_clzll(last | 1U << (SMALLEST_STEP_BITS + STEPS_BITS));
    const int steps = (int)(last >> step_bits);
    return (struct size_class){.index = ((step_bits - SMALLEST_STEP_BITS) << STEPS_BITS) + steps,
                               .bytes = (int64_t)(steps + 1) << step_bits};
}

static bool is_idle(const struct block *block)
{
    return !block->freed.stream || point_reached(block->freed);
}

static void count_in_use(struct pool *pool, int64_t bytes)
{
    pool->in_use += bytes;
    pool->peak = max64(pool->peak, pool->in_use);
}

/* Unlinks idle blocks, largest first, up to `bytes`. `*pending` gets the oldest point passed over
   in the last class looked at. */
static struct block *unlink_idle(struct pool *pool, int64_t bytes, struct stream_point *pending)
{
    struct block *idle = NULL;
    for (int i = CLASSES - 1; i >= 0; i--) {
        for (struct block **link = &pool->lists[i], *block; bytes > 0 && (block = *link);) {
            if (!is_idle(block)) {
                *pending = block->freed;
                link = &block->next;
                continue;
            }
            *link = block->next;
            block->next = idle;
            idle = block;
            bytes -= LOAD(block->capacity);
            pool->cached -= LOAD(block->capacity);
        }
    }
    return idle;
}

bool pool_release(int device, int kind, int64_t bytes, enum patience patience)
{
    /* So that a thread that finds nothing left knows that the runtime has it back. */
    static pthread_mutex_t releasing = PTHREAD_MUTEX_INITIALIZER;
    struct pool *const pool = pool_of(device, kind);
    struct stream_point pending = {0};

    pthread_mutex_lock(&releasing);
    lock(pool);
    struct block *idle = unlink_idle(pool, bytes, &pending);
    unlock(pool);
    const bool released = idle != NULL;
    for (struct block *next; idle; idle = next) {
        next = idle->next;
        block_destroy(idle);
    }
    pthread_mutex_unlock(&releasing);

    return released || (patience == MAY_WAIT && pending.stream && point_wait(pending) == FERRY_OK);
}

static inline struct block *take_cached(struct pool *pool, struct size_class size,
                                        const ferry_stream *stream)
{
    for (struct block **link = &pool->lists[size.index], *block; (block = *link);
         link = &block->next) {
        if (block->freed.stream == stream || is_idle(block)) {
            *link = block->next;
            pool->cached -= size.bytes;
            pool->hits++;
            count_in_use(pool, size.bytes);
            return block;
        }
    }
    return NULL;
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
        const int64_t excess = pool->cached + bytes - room;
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

__attribute__((noinline)) static ferry_status take_new(int device, int kind, int64_t bytes,
                                                       enum block_use use, struct block **out)
{
    const enum patience patience = use == BLOCK_SCRATCH ? NEVER_WAIT : MAY_WAIT;
    TRY(promise(device, kind, bytes, patience));
    const ferry_status status = block_create(device, kind, bytes, use, patience, out);
    struct pool *const pool = pool_of(device, kind);
    lock(pool);
    pool->promised -= bytes;
    if (status == FERRY_OK) {
        pool->misses++;
        count_in_use(pool, bytes);
    }
    unlock(pool);
    return status;
}

__attribute__((always_inline)) static inline ferry_status take(int device, int kind, size_t bytes,
                                                               enum block_use use,
                                                               const ferry_stream *stream,
                                                               struct block **out)
{
    TRY(block_check_size(bytes));
    const struct size_class size = size_class_of((int64_t)bytes);
    struct pool *const pool = pool_of(device, kind);
    lock(pool);
    struct block *block = take_cached(pool, size, stream);
    unlock(pool);
    if (!block)
        TRY(take_new(device, kind, size.bytes, use, &block));
    STORE(block->bytes, (int64_t)bytes);
    STORE(block->use, (uint8_t)use);
    *out = block;
    return FERRY_OK;
}

__attribute__((always_inline)) static inline bool put(struct block *block, enum block_use use,
                                                      struct stream_point freed)
{
    if (LOAD(block->label))
        registry_set_label(block, NULL);
    struct pool *const pool = pool_of(LOAD(block->device), LOAD(block->kind));
    const struct size_class size = size_class_of(LOAD(block->capacity));
    lock(pool);
    const bool live = LOAD(block->use) == (int)use;
    if (live) {
        STORE(block->use, BLOCK_CACHED);
        block->freed = freed;
        block->next = pool->lists[size.index];
        pool->lists[size.index] = block;
        pool->in_use -= size.bytes;
        pool->cached += size.bytes;
    }
    unlock(pool);
    return live;
}

bool pool_put(struct block *block, enum block_use use, struct stream_point freed)
{
    return put(block, use, freed);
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
        pool_put(scratch->block, BLOCK_SCRATCH, (struct stream_point){0});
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
    struct stream_point freed = {0};
    if (stream)
        TRY(stream_mark(stream, &freed));
    if (block->freed.stream != stream && !is_idle(block))
        TRY(cover_last_free(block, stream, &freed));
    return put(block, BLOCK_POOLED, freed) ? FERRY_OK : pointer_refuse_to_free(ptr);
}

ferry_status ferry_pool_trim(int device, int kind, size_t keep)
{
    TRY(enter(__func__));
    TRY(check_pool(device, kind));
    struct pool *const pool = pool_of(device, kind);
    lock(pool);
    const int64_t excess = pool->cached - clamp_size(keep);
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
        const int64_t taken = pool->in_use + pool->promised, excess = taken + pool->cached - limit;
        if (excess <= 0) {
            pool->limited = true;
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
        [FERRY_POOL_CACHED] = pool->cached,
        [FERRY_POOL_PEAK] = pool->peak,
        [FERRY_POOL_HITS] = pool->hits,
        [FERRY_POOL_MISSES] = pool->misses,
        [FERRY_POOL_LIMIT] = pool->limited ? pool->limit : INT64_MAX,
    };
    unlock(pool);
    *value = values[key];
    return FERRY_OK;
}
