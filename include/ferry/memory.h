/**
 * @file
 * Device, pinned and unified memory.
 *
 * A *block* is one allocation. Every operation checks its arrays against Ferry's own blocks. It
 * gives #FERRY_ERR_DEVICE for a block that comes with the wrong device, and #FERRY_ERR_ARGUMENT
 * for:
 *
 * - a view that runs past either end of its block;
 * - a block that is back in its pool;
 * - a managed array's device copy, after its release.
 *
 * A callback may still use a block if it was queued before the free or the release.
 *
 * Operations also accept pointers that Ferry did not allocate, and cannot check those. Nor can they
 * check memory that has gone back to the runtime, since anyone may have it now. The calls of this
 * header take only Ferry's own pointers, except where they say otherwise.
 */
#ifndef FERRY_MEMORY_H
#define FERRY_MEMORY_H

#include "base.h"

#define FERRY_MEM_DEVICE 1 /**< Memory of the device, which the host must not touch. */
#define FERRY_MEM_PINNED 2 /**< Host memory, page-locked for the device where that is possible. */
/**
 * One pointer for the host and the device. In a view, its device may be either.
 *
 * Sync a stream before the host touches what it uses. NVIDIA's driver migrates this memory. On AMD
 * it is pinned host memory, and never migrates. Where #FERRY_DEVICE_HAS_UNIFIED is 0, allocating it
 * gives #FERRY_ERR_UNSUPPORTED.
 */
#define FERRY_MEM_UNIFIED 3

#define FERRY_POINTER_KIND   1 /**< Key: its `FERRY_MEM_` kind. */
#define FERRY_POINTER_DEVICE 2 /**< Key: the device that it was allocated for. */
#define FERRY_POINTER_BYTES  3 /**< Key: the size of its block. */
#define FERRY_POINTER_OFFSET 4 /**< Key: its distance from the start of its block. */
#define FERRY_POINTER_PINNED 5 /**< Key: 1 if it is page-locked, 0 if it is pageable. */
/**
 * Key, for any address: the device whose memory it is, or #FERRY_HOST if Ferry knows of none.
 * Ferry knows #FERRY_MEM_DEVICE blocks, and the device copies of managed arrays and of ferry_map().
 */
#define FERRY_POINTER_HOLDER 16
/** Key: a number that tells its block from earlier and later ones at the same address. */
#define FERRY_POINTER_IDENTITY 17
/** Key, for any address: its `FERRY_MEM_` kind, or 0 if Ferry does not know the address. */
#define FERRY_POINTER_ANY_KIND 18
/**
 * Key, for any address: the first device with a separate mapped copy of it, or #FERRY_HOST.
 * Only the devices that Ferry has used are asked.
 */
#define FERRY_POINTER_MAPPED_ON 19

/**
 * Allocates uninitialised memory of a `FERRY_MEM_` kind, aligned to at least 64 bytes.
 *
 * Zero bytes give a null pointer and success. On failure `*out` is null. Pinned memory that cannot
 * be locked is ordinary host memory: #FERRY_POINTER_PINNED tells which it is. In views and copies,
 * the device of pinned memory is #FERRY_HOST.
 *
 * When a device is full, Ferry makes room by releasing the pool's cached blocks and evicting
 * managed arrays. It may wait for streams to do so. Only then does it give #FERRY_ERR_MEMORY.
 * LLVM's runtime may print a line for each attempt that its driver refuses. Nothing is evicted for
 * a request of 16 TiB or more, and one of over 2^60 bytes always fails.
 *
 * For #FERRY_HOST every kind is ordinary host memory. On the host and a CPU device, Ferry asks
 * Linux for huge pages under blocks of 4 MiB or more. Each block also takes about 250 bytes on the
 * host, which Ferry keeps for reuse after the free.
 */
FERRY_API ferry_status ferry_alloc(int device, int kind, size_t bytes, void **out);

/**
 * Waits for the work queued so far on every stream, then frees a block from ferry_alloc().
 *
 * A null pointer is a no-op. Any other pointer that is not a live block is an error. Failures of
 * the work stay on their streams. A block that a live managed array has adopted is refused with
 * #FERRY_ERR_BUSY, here and by ferry_pool_free(). So is a pinned or unified one that is mapped.
 *
 * A second free is refused, unless the address has been allocated again.
 *
 * End your own OpenMP mappings of a block before you free it. Ferry looks for them only on the
 * block's device, and may miss one that is under 256 bytes or 1/1024 of the block.
 * ferry_pool_free() does not look, as a queued construct may be about to end them. The pool ends
 * any that are left when it releases the block.
 */
FERRY_API ferry_status ferry_free(void *ptr);

/** Reads the property that a `FERRY_POINTER_` key names, for any address in a live block. */
FERRY_API ferry_status ferry_pointer_get(const void *ptr, int key, int64_t *value);

/** Labels a live block, from ferry_alloc() or a pool, for the report. The text is copied. */
FERRY_API ferry_status ferry_pointer_set_label(const void *ptr, const char *label);

/**
 * Writes a line for each live block, mapping and managed array, so an empty report means no leak.
 *
 * Cached blocks and Ferry's own scratch are left out. Labels are in quotes, with control characters
 * escaped. As with `snprintf`, the text is cut to `capacity` bytes and terminated, and `*length`,
 * unless `length` is null, is the length of the whole report. `text` may be null if `capacity` is
 * 0.
 */
FERRY_API ferry_status ferry_memory_report(char *text, size_t capacity, size_t *length);

#endif
