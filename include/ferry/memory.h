/**
 * @file
 * Device, pinned and unified memory.
 *
 * Pointers that Ferry did not allocate are accepted everywhere but in the calls of this header.
 */
#ifndef FERRY_MEMORY_H
#define FERRY_MEMORY_H

#include "base.h"

#define FERRY_MEM_DEVICE 1 /**< Memory of the device, which the host must not touch. */
#define FERRY_MEM_PINNED 2 /**< Host memory, page-locked for the device where that is possible. */
/** One pointer for the host and the device. On AMD it is host memory, and never migrates. */
#define FERRY_MEM_UNIFIED 3

#define FERRY_POINTER_KIND   1 /**< Key: its `FERRY_MEM_` kind. */
#define FERRY_POINTER_DEVICE 2 /**< Key: the device that it was allocated for. */
#define FERRY_POINTER_BYTES  3 /**< Key: the size of its block. */
#define FERRY_POINTER_OFFSET 4 /**< Key: its distance from the start of its block. */
#define FERRY_POINTER_PINNED 5 /**< Key: 1 if pinning took, 0 if the memory is pageable. */

/**
 * Allocates uninitialised memory of a `FERRY_MEM_` kind, aligned to at least 64 bytes.
 *
 * Zero bytes give a null pointer and success. On failure `*out` is null. Pinned memory that cannot
 * be locked is ordinary host memory: #FERRY_POINTER_PINNED tells which it is. In views and copies,
 * the device of pinned memory is #FERRY_HOST.
 */
FERRY_API ferry_status ferry_alloc(int device, int kind, size_t bytes, void **out);

/**
 * Waits for the work queued so far on every stream, then frees a block from ferry_alloc().
 *
 * A null pointer is a no-op. Any other pointer that is not a live block is an error. Failures of
 * the work stay on their streams. A block that a live managed array has adopted is refused with
 * #FERRY_ERR_BUSY, here and by ferry_pool_free(). So is a pinned or unified one that is mapped.
 */
FERRY_API ferry_status ferry_free(void *ptr);

/** Reads the property that a `FERRY_POINTER_` key names, for any address in a live block. */
FERRY_API ferry_status ferry_pointer_get(const void *ptr, int key, int64_t *value);

/** Labels a live block, from ferry_alloc() or a pool, for the report. The text is copied. */
FERRY_API ferry_status ferry_pointer_set_label(const void *ptr, const char *label);

/**
 * Writes a report of the live allocations and their labels, a line for each, to find leaks.
 *
 * As with `snprintf`, the text is cut to `capacity` bytes and terminated, and `*length`, unless
 * `length` is null, is the length of the whole report. `text` may be null if `capacity` is 0.
 */
FERRY_API ferry_status ferry_memory_report(char *text, size_t capacity, size_t *length);

#endif
