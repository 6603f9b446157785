/**
 * @file
 * Pools: allocation in stream order, from blocks that are kept for reuse.
 *
 * Each device, and the host, has one pool of #FERRY_MEM_DEVICE and one of #FERRY_MEM_PINNED. A
 * freed block is *in flight* until its stream has done the work that was queued before the free.
 *
 * Ferry takes its own temporary buffers from the pools too, and they count against the limits. It
 * does not wait for room for those, so an operation that finds none fails its stream with
 * #FERRY_ERR_MEMORY.
 *
 * A block may be larger than was asked for, and the limits and statistics count all of it. A new
 * block is rounded up to a multiple of 64 bytes. Above 1 KiB it may be an eighth larger, and above
 * 1 MiB a 64th, if there is room. A reused block may be an eighth larger, or in a pool with no
 * limit twice as large.
 *
 * A pool releases cached blocks by itself, so that it holds at most twice what the program has
 * needed at one time, plus 8 MiB.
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
 * The call waits only if there is no room, and blocks that are in flight would make some.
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
 * You need not order `stream` after the work of the block's previous user. The pool does that.
 */
FERRY_API ferry_status ferry_pool_free(void *ptr, ferry_stream *stream);

/**
 * Releases idle cached blocks, largest first, until at most `keep` bytes are cached.
 *
 * Blocks that are still in flight stay.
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
