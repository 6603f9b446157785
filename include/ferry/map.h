/**
 * @file
 * Device copies of existing host arrays, kept in OpenMP's present table.
 *
 * The user's own `target` loops find arrays that Ferry mapped, and Ferry finds arrays that the user
 * mapped. A range that is unmapped, partly mapped or spread over several mappings gives
 * #FERRY_ERR_NOT_MAPPED. A view needs everything from its lowest byte to its highest, and an empty
 * range counts as mapped. Unmap an array before freeing it.
 *
 * On #FERRY_HOST an array is its own device copy, so it always counts as mapped, and these calls
 * allocate and move nothing. The same holds on a device that shares the host's memory. That is any
 * device in a build with `--enable-unified-shared-memory`, and with the `llvm` runtime an MI300A
 * under `HSA_XNACK=1`. A variable that has a separate copy even there is updated as usual.
 *
 * Ferry's mappings and the user's work together, and `target update` works on both:
 *
 * - A `map` clause finds Ferry's mapping, and so copies only if it is marked `always`.
 * - The last ferry_unmap() ends Ferry's mapping, whatever references the user's clauses added.
 * - With the `llvm` runtime, no clause can end Ferry's mapping. With the others, `map(delete:)` or
 *   one `exit data` too many does, and Ferry then reports the array as not mapped.
 * - On a mapping of the user's, ferry_map() and ferry_unmap() add and drop OpenMP's references.
 *
 * OpenMP can be asked only about single bytes. So Ferry checks a range in the user's mappings at
 * its ends and at 31 points between, and can miss a small gap between two mappings.
 */
#ifndef FERRY_MAP_H
#define FERRY_MAP_H

#include "view.h"

#define FERRY_NO_COPY   0U /**< Direction: leave the data where it is. */
#define FERRY_TO_DEVICE 1U /**< Direction: copy from the host array to the device copy. */
#define FERRY_TO_HOST   2U /**< Direction: copy from the device copy to the host array. */

/**
 * Gives a host array a device copy. `direction` is #FERRY_TO_DEVICE or #FERRY_NO_COPY.
 *
 * Mappings nest: mapping what is mapped already, by Ferry or by the user, adds a reference, and
 * still copies if asked to. A range that is only partly mapped is refused.
 *
 * It gives #FERRY_ERR_UNSUPPORTED where the program's own loops would miss the copy:
 *
 * - The program, or a library that it has loaded, has `target` constructs that go to another OpenMP
 *   runtime than Ferry's. If that library comes later, updates and copies back are refused.
 * - On GCC's CPU devices, the array is a `declare target` variable, or such a variable points to
 *   it, as a module's allocatable array does.
 *
 * The copy is aligned as the user's own mappings are, which is to 16 bytes on LLVM's CPU device.
 * Operations check their arrays against it, as they do against a block. It counts once in
 * #FERRY_COUNT_ALLOCATIONS.
 *
 * Ferry makes room as ferry_alloc() does, and gives #FERRY_ERR_MEMORY if there is none. But if
 * other code or another process takes the device's last memory during the call, the runtime aborts.
 */
FERRY_API ferry_status ferry_map(int device, void *host, size_t bytes, unsigned direction);

/**
 * Waits for queued work and drops a reference to the mapping; the last one frees the device copy.
 *
 * `direction` is #FERRY_TO_HOST, which first copies the range back, or #FERRY_NO_COPY.
 */
FERRY_API ferry_status ferry_unmap(int device, void *host, size_t bytes, unsigned direction);

/**
 * Waits for queued work, and ends every mapping in a block, so that it can be freed.
 *
 * `ptr` is the start of a block from ferry_alloc() or a pool. Nothing is copied back. The user's
 * own mappings end too, as far as ferry_free() would find them.
 */
FERRY_API ferry_status ferry_unmap_block(void *ptr);

/** Sets `*mapped` to 1 if the whole range lies in one mapping, and to 0 if not. */
FERRY_API ferry_status ferry_is_mapped(int device, const void *host, size_t bytes, int *mapped);

/** Gives the device address of a mapped host address. */
FERRY_API ferry_status ferry_mapped_address(int device, const void *host, void **out);

/** Gives the view of the device copy that matches a view of a mapped host array. */
FERRY_API ferry_status ferry_mapped_view(ferry_view *out, int device, const ferry_view *host);

/**
 * Copies a range of a mapped array #FERRY_TO_DEVICE or #FERRY_TO_HOST.
 *
 * On a task stream it is a `target update nowait depend`, so the runtime ends the process if the
 * transfer itself fails. The same goes for ferry_update_view() of a contiguous section.
 */
FERRY_API ferry_status ferry_update(int device, void *host, size_t bytes, unsigned direction,
                                    ferry_stream *stream);

/** Copies any section of a mapped array #FERRY_TO_DEVICE or #FERRY_TO_HOST. */
FERRY_API ferry_status ferry_update_view(int device, const ferry_view *host, unsigned direction,
                                         ferry_stream *stream);

#endif
