/**
 * @file
 * Managed arrays: one array, kept coherent between the host and any devices, which it may outsize.
 *
 * A program acquires the array, or a range of it, on one side, uses the view that it gets, and
 * releases it. Ferry tracks each page of #FERRY_MANAGED_PAGE bytes, and moves only the stale ones.
 * Any thread may make any of these calls.
 *
 * Adjacent stale pages move in one transfer if one copy holds them all, from another device if that
 * is where they are. Pages that were written through many copies come back in a transfer for each.
 * If a queued transfer fails, the stream's sync reports it; the pages that did not arrive keep
 * their old values, and what later work wrote to them is dropped.
 *
 * The records of an array with one device copy take about 1 KiB on the host, and a bit for each
 * page of each copy. That is under 1% of an array of 128 KiB or more. The C library may also round
 * the home that ferry_managed_create() allocates up by a page; with that, the total is under 1%
 * from 512 KiB.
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
 * #FERRY_NOW, on return. Released work that conflicts, on any stream, comes first. An unreleased
 * acquire that shares a page, where either one writes, gives #FERRY_ERR_BUSY.
 *
 * The view is valid until its release, and the next acquire may give another address. On the host
 * it is the home itself. The stream of an acquire on a device must be on that device. A writer
 * makes all other copies of its pages stale. #FERRY_DISCARD fetches only the pages that the range
 * covers in part.
 *
 * When the budget or the device is full, the calling thread evicts the least recently released copy
 * that is not in flight, and writes back the pages that the home lacks. A copy is in flight until
 * the work before its release is done, and the call waits for one if it must. Acquired copies are
 * never evicted: if they leave no room, it gives #FERRY_ERR_MEMORY. After a failure no data is lost
 * and nothing is acquired.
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
 * It is refused where such an acquire would be, but does not make a writer fail: the writer waits
 * for this call to return, unless it is a callback.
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
 * An acquire always fits if the pages of all unreleased acquires, its own included, come to at most
 * 15/16 of the budget. Ranges that overlap in part count separately. A range that was acquired
 * inside a copy that another acquire held counts as that other acquire, until both are released.
 *
 * The last 16th is needed because a view must be contiguous, so a device copy covers one range of
 * pages, which may be larger than the range acquired:
 *
 * - A small range is widened to whole chunks, so that nearby acquires share its copy. A chunk is
 *   256 KiB or a 64th of the array, whichever is more, and at most a 32nd of the budget. Widening
 *   takes memory, and moves no data.
 * - An acquire uses an existing copy that covers its range, and keeps all of it on the device.
 * - When those extra pages would come to more than a 16th of the budget, a range gets a copy of
 *   exactly its own pages instead, filled from the larger copy if both fit.
 *
 * So if every range is a chunk or more, and none lies inside a larger copy, all of the budget is
 * usable. With or without a budget, a new copy takes over each idle one that lies more than half
 * inside it, and the rest of that one is written back. A sliding window thus leaves no trail once
 * its stream has caught up, while tiles that share only a halo all stay.
 */
FERRY_API ferry_status ferry_budget_set(int device, size_t bytes);

/** Reads the statistic that a `FERRY_BUDGET_` key names. */
FERRY_API ferry_status ferry_budget_get(int device, int key, int64_t *value);

#endif
