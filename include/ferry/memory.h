/**
 * @file
 * Device, pinned and unified memory.
 *
 * Every operation checks its arrays against Ferry's own blocks. It gives #FERRY_ERR_ARGUMENT for a
 * view that runs past either end of its block, for a block that is back in its pool, and for a
 * managed array's device copy after its release; and #FERRY_ERR_DEVICE for a block that is given
 * with the wrong device. A stream's callback may still use what was freed or released behind it.
 *
 * Pointers that Ferry did not allocate are accepted everywhere but in the calls of this header, and
 * are trusted. So is memory that went back to the runtime by a free, a trim or a reset, since
 * anyone may have it now.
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
#define FERRY_POINTER_PINNED 5 /**< Key: 1 if pinning took, 0 if the memory is pageable. */
/**
 * Key, for any address: the device that has it in a #FERRY_MEM_DEVICE block, or in its copy of a
 * managed array or of an array of ferry_map(). For every other address it is #FERRY_HOST.
 */
#define FERRY_POINTER_HOLDER 16
/** Key: a number that tells its block from earlier and later ones at the same address. */
#define FERRY_POINTER_IDENTITY 17
/** Key, for any address: its block's kind, #FERRY_MEM_DEVICE in a device's copy, or else 0. */
#define FERRY_POINTER_ANY_KIND 18
/**
 * Key, for any address: the first device with a separate mapped copy of it, or #FERRY_HOST.
 * Asking an idle device would initialise it, so only those that Ferry has used are asked.
 */
#define FERRY_POINTER_MAPPED_ON 19

/**
 * Allocates uninitialised memory of a `FERRY_MEM_` kind, aligned to at least 64 bytes.
 *
 * Zero bytes give a null pointer and success. On failure `*out` is null. Pinned memory that cannot
 * be locked is ordinary host memory: #FERRY_POINTER_PINNED tells which it is. In views and copies,
 * the device of pinned memory is #FERRY_HOST.
 *
 * When a device is full, Ferry releases the pool's cached blocks and evicts managed arrays: first
 * those that are idle and then, after a wait, those in flight. Only then does it give
 * #FERRY_ERR_MEMORY. LLVM's runtime may print a line for each attempt that its driver refuses. A
 * request of 16 TiB or more that is refused evicts nothing, and one over 2^60 bytes always fails.
 *
 * For #FERRY_HOST every kind is ordinary host memory. On the host and a CPU device, Ferry asks
 * Linux for huge pages under blocks of 4 MiB or more. A block's record takes about 230 bytes on the
 * host, and is kept for the next block.
 */
FERRY_API ferry_status ferry_alloc(int device, int kind, size_t bytes, void **out);

/**
 * Waits for the work queued so far on every stream, then frees a block from ferry_alloc().
 *
 * A null pointer is a no-op. Any other pointer that is not a live block is an error. Failures of
 * the work stay on their streams. A block that a live managed array has adopted is refused with
 * #FERRY_ERR_BUSY, here and by ferry_pool_free(). So is a pinned or unified one that is mapped.
 *
 * A second free is refused unless the address has been allocated again. The user's own mappings are
 * sought only on the block's device, and may go unseen if they are under 256 bytes or 1/1024 of the
 * block. ferry_pool_free() does not look for them, as a queued construct may be about to end them.
 * Those that are left end when the pool lets the block go.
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
