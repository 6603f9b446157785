/**
 * @file
 * Managed arrays, which Ferry keeps coherent between the host and the devices. One may be larger
 * than a device's memory.
 *
 * The array's *home* is on the host, and devices hold copies of parts of it. A program acquires a
 * range on the host or a device, uses the view that it gets, and releases it. Ferry tracks each
 * page of #FERRY_MANAGED_PAGE bytes, and moves only the stale ones. Any thread may make any of
 * these calls.
 *
 * If a queued transfer fails, the stream's sync reports it. The pages that did not arrive keep
 * their old values, and what later work wrote to them is dropped.
 *
 * docs/managed.md has an example, and the costs in transfers and memory.
 */
#ifndef FERRY_MANAGED_H
#define FERRY_MANAGED_H

#include "view.h"

/** An array of one axis, with its home on the host and copies of its parts on devices. */
typedef struct ferry_managed ferry_managed;

/** The bytes in a page, counted from the start of the array: the unit of moves and conflicts. */
#define FERRY_MANAGED_PAGE 4096

#define FERRY_READ       1 /**< Mode: read only. Any number of readers may share a page. */
#define FERRY_READ_WRITE 2 /**< Mode: read and write. */
#define FERRY_DISCARD    3 /**< Mode: write every element; the old values are not fetched. */

#define FERRY_MANAGED_TYPE     1 /**< Key: the element type. */
#define FERRY_MANAGED_COUNT    2 /**< Key: the number of elements. */
#define FERRY_MANAGED_ACQUIRED 3 /**< Key: acquires that have not been released. */
#define FERRY_MANAGED_RESIDENT 4 /**< Key: bytes that it takes on all devices together. */

#define FERRY_BUDGET_LIMIT     1 /**< Key: the budget in bytes, or `INT64_MAX` if there is none. */
#define FERRY_BUDGET_RESIDENT  2 /**< Key: bytes that managed arrays take on the device. */
#define FERRY_BUDGET_ACQUIRED  3 /**< Key: those of them that unreleased acquires keep there. */
#define FERRY_BUDGET_PEAK      4 /**< Key: the most bytes resident since the budget was last set. */
#define FERRY_BUDGET_EVICTIONS 5 /**< Key: device copies that were evicted to make room. */

/** Creates an array of `count` elements of a type such as #FERRY_F64, all zero. */
FERRY_API ferry_status ferry_managed_create(int type, int64_t count, ferry_managed **out);

/**
 * Makes the caller's host buffer, with its contents, the home of a new array.
 *
 * The buffer must outlive the array, and until then be touched only while acquired on the host.
 * Pinned memory makes the transfers faster.
 */
FERRY_API ferry_status ferry_managed_adopt(void *host, int type, int64_t count,
                                           ferry_managed **out);

/**
 * Waits for the array's queued work and destroys it. An adopted buffer gets the latest values.
 *
 * An array that is still acquired is refused with #FERRY_ERR_BUSY. A null array is a no-op.
 */
FERRY_API ferry_status ferry_managed_destroy(ferry_managed *array);

/** Acquires the whole array, as ferry_managed_acquire_range() does. */
FERRY_API ferry_status ferry_managed_acquire(ferry_managed *array, int device, int mode,
                                             ferry_view *view, ferry_stream *stream);

/**
 * Acquires `count` elements from `first` on a device or the host, and describes them in `*view`.
 *
 * The view is dense, and its data is current for the work that follows on `stream`; with
 * #FERRY_NOW, on return. Two acquires conflict if they share a page and either one writes. If
 * the earlier one has been released, its work comes first, on whatever stream. If it has not, the
 * call gives #FERRY_ERR_BUSY.
 *
 * The view is valid until its release, and the next acquire may give another address. On the host
 * it is the home itself. The stream of an acquire on a device must be on that device. A writer
 * makes all other copies of its pages stale. #FERRY_DISCARD fetches only the pages that the range
 * covers in part.
 *
 * When the budget or the device is full, the call evicts the copy that was released longest ago,
 * and writes its changes back to the home. It passes over copies that queued work is still using,
 * and waits for one of those only if it must. Acquired copies are never evicted: if they leave no
 * room, it gives #FERRY_ERR_MEMORY. After a failure no data is lost and nothing is acquired.
 */
FERRY_API ferry_status ferry_managed_acquire_range(ferry_managed *array, int64_t first,
                                                   int64_t count, int device, int mode,
                                                   ferry_view *view, ferry_stream *stream);

/**
 * Ends an acquire after the work queued so far on `stream`, without waiting.
 *
 * `view` is as the acquire gave it. No other stream may still need the view; #FERRY_NOW says that
 * none does. The stream need not be the one that the acquire named.
 */
FERRY_API ferry_status ferry_managed_release(ferry_managed *array, const ferry_view *view,
                                             ferry_stream *stream);

/**
 * Brings a range to a device or the host ahead of its use: an acquire to read, and its release.
 *
 * It is refused where such an acquire would be. If another thread acquires the range for writing
 * meanwhile, that thread waits for this call to return. Only a callback gets #FERRY_ERR_BUSY
 * instead.
 */
FERRY_API ferry_status ferry_managed_prefetch(ferry_managed *array, int64_t first, int64_t count,
                                              int device, ferry_stream *stream);

/** Labels an array for ferry_memory_report(). The text is copied. */
FERRY_API ferry_status ferry_managed_set_label(ferry_managed *array, const char *label);

/** Reads the property that a `FERRY_MANAGED_` key names. */
FERRY_API ferry_status ferry_managed_get(const ferry_managed *array, int key, int64_t *value);

/**
 * Limits the bytes that managed arrays take on a device; `SIZE_MAX`, the default, is no limit.
 *
 * Copies are evicted to meet it. A budget below what is acquired is refused with #FERRY_ERR_BUSY.
 * The host holds no copies, so its budget limits nothing.
 *
 * An acquire always fits if its pages, with those of all unreleased acquires, come to at most 15/16
 * of the budget. In that sum, ranges that overlap only in part each count in full. A range that was
 * given part of another acquire's copy counts as that other acquire, until both are released.
 * docs/managed.md says what the last 16th is for.
 */
FERRY_API ferry_status ferry_budget_set(int device, size_t bytes);

/** Reads the statistic that a `FERRY_BUDGET_` key names. */
FERRY_API ferry_status ferry_budget_get(int device, int key, int64_t *value);

#endif
