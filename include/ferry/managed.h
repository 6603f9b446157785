/**
 * @file
 * Managed arrays: one array, kept coherent between the host and any devices, which it may outsize.
 *
 * A program acquires the array, or a range of it, on one side, uses the view that it gets, and
 * releases it. Ferry tracks each page of #FERRY_MANAGED_PAGE bytes, and moves only the stale ones.
 * Any thread may make any of these calls.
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
 * #FERRY_NOW, on return. Released work that conflicts, on any stream, comes first. An unreleased
 * acquire that shares a page, where either one writes, gives #FERRY_ERR_BUSY.
 *
 * To make room, the call evicts copies, and waits for released work if it must. If what is acquired
 * leaves no room, it gives #FERRY_ERR_MEMORY. After a failure no data is lost and nothing is
 * acquired.
 */
FERRY_API ferry_status ferry_managed_acquire_range(ferry_managed *array, int64_t first,
                                                   int64_t count, int device, int mode,
                                                   ferry_view *view, ferry_stream *stream);

/**
 * Ends an acquire after the work queued so far on `stream`, without waiting.
 *
 * `view` is as the acquire gave it. No other stream may still need the view; #FERRY_NOW says that
 * none does.
 */
FERRY_API ferry_status ferry_managed_release(ferry_managed *array, const ferry_view *view,
                                             ferry_stream *stream);

/** Brings a range to a device or the host ahead of its use: an acquire to read, and its release. */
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
 * Up to a 16th of it may go to pages that lie beside acquired ones in the same copy.
 * The host holds no copies, so its budget limits nothing.
 */
FERRY_API ferry_status ferry_budget_set(int device, size_t bytes);

/** Reads the statistic that a `FERRY_BUDGET_` key names. */
FERRY_API ferry_status ferry_budget_get(int device, int key, int64_t *value);

#endif
