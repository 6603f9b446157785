/**
 * @file
 * Pools: allocation in stream order, from blocks that are kept for reuse.
 *
 * Each device, and the host, has one pool of #FERRY_MEM_DEVICE and one of #FERRY_MEM_PINNED.
 * Ferry's own staging and scratch come from them too, and count against their limits. They never
 * wait, so a queued operation that finds no room fails its stream with #FERRY_ERR_MEMORY.
 *
 * Sizes are rounded up to a multiple of 64 bytes: above 1 KiB by at most an eighth, and above 1 MiB
 * by at most a 64th. If that does not fit the device or the limit, the multiple of 64 is tried. A
 * cached block serves requests that are up to an eighth smaller. Limits and statistics count whole
 * blocks.
 *
 * A pool holds at most twice the most that was needed at once, and 8 MiB more. Blocks in flight
 * count as needed when a request had to pass one over, and a trim lowers the mark to what it
 * leaves. At that bound, a pool with no limit serves a request from a block of up to twice its
 * size. Failing that it releases cached blocks; those in flight go when their stream has caught up.
 */
#ifndef FERRY_POOL_H
#define FERRY_POOL_H

#include "memory.h"

#define FERRY_POOL_IN_USE 1 /**< Key: bytes that are allocated now. */
#define FERRY_POOL_CACHED 2 /**< Key: bytes that are kept for reuse. */
#define FERRY_POOL_PEAK   3 /**< Key: the most bytes that were ever in use at once. */
#define FERRY_POOL_HITS   4 /**< Key: allocations that reused a block. */
#define FERRY_POOL_MISSES 5 /**< Key: allocations that got a new block from the runtime. */
#define FERRY_POOL_LIMIT  6 /**< Key: the limit in bytes, or `INT64_MAX` if there is none. */

/**
 * Allocates as ferry_alloc() does, for work that follows on `stream`, which may be on any device.
 *
 * Earlier work on that stream may still be using the block, so the host and other streams must wait
 * for that work before they touch it. With #FERRY_NOW the block is free for any use at once.
 *
 * The call waits for a stream only when nothing but blocks in flight can make room for it.
 */
FERRY_API ferry_status ferry_pool_alloc(int device, int kind, size_t bytes, void **out,
                                        ferry_stream *stream);

/**
 * Gives a block back to its pool, after the work queued so far on `stream`, without waiting.
 *
 * That stream can reuse the block at once, and anything else when that work is done. No other
 * stream may still need it; #FERRY_NOW says that none does. A null pointer is a no-op. ferry_free()
 * takes these blocks too, and waits for every stream. From now on Ferry's calls refuse the block,
 * except in callbacks that come before the free.
 *
 * Work from before the block's allocation needs no care: the pool still waits for it, and `stream`,
 * if it is busy, is ordered after it.
 */
FERRY_API ferry_status ferry_pool_free(void *ptr, ferry_stream *stream);

/**
 * Releases idle cached blocks, largest first, until at most `keep` bytes are cached.
 *
 * Those still in flight stay.
 */
FERRY_API ferry_status ferry_pool_trim(int device, int kind, size_t keep);

/**
 * Limits the bytes in use and cached together; `SIZE_MAX`, the default, is no limit.
 *
 * Cached blocks are released to meet it, after a wait for their work if need be. A limit below the
 * bytes in use is refused with #FERRY_ERR_BUSY.
 */
FERRY_API ferry_status ferry_pool_set_limit(int device, int kind, size_t bytes);

/** Reads the statistic that a `FERRY_POOL_` key names. */
FERRY_API ferry_status ferry_pool_get(int device, int kind, int key, int64_t *value);

#endif
