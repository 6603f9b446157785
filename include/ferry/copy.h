/**
 * @file
 * Moving data: copies in every direction and layout, conjugation and fill.
 *
 * A source and its destination have the same type and extents. They may be identical, or disjoint
 * parts of one array. A destination that overlaps itself or its source is refused. Bytes between a
 * destination's elements are never written, and no alignment is needed.
 *
 * A queued call copies its views and values; the data must live until the work is done. The stream
 * must be on an offload device that the call involves; if it involves none, any stream will do.
 *
 * Ferry decides overlap exactly for sections, diagonals and transposes. For views with many long
 * axes of unrelated strides it may give up, after some million steps, and then refuses the call.
 *
 * A strided copy between the host and a device may need buffers. They come from the pools, and take
 * at most `FERRY_STAGING_BYTES` for each running copy. docs/views.md says when.
 */
#ifndef FERRY_COPY_H
#define FERRY_COPY_H

#include "view.h"

/** Copies bytes between any two of the host and the devices, or within one. */
FERRY_API ferry_status ferry_memcpy(void *dst, int dst_device, const void *src, int src_device,
                                    size_t bytes, ferry_stream *stream);

/** Copies each element of `src` to the same index of `dst`, wherever the two are. */
FERRY_API ferry_status ferry_copy(const ferry_view *dst, const ferry_view *src,
                                  ferry_stream *stream);

/** As ferry_copy(), storing the complex conjugates. For other types it is a plain copy. */
FERRY_API ferry_status ferry_conj(const ferry_view *dst, const ferry_view *src,
                                  ferry_stream *stream);

/** Sets every element to `*value`, which is one element of the view's type in host memory. */
FERRY_API ferry_status ferry_fill(const ferry_view *dst, const void *value, ferry_stream *stream);

/**
 * Copies `src[i]` to `dst[i]` for `count` blocks, in any order; within a device, in one launch.
 *
 * There are at most 1,048,576 blocks. All destinations are on one device, and all sources on one.
 * Across the bus, blocks of up to 1 MiB share transfers, unless they are contiguous and long enough
 * to go directly.
 *
 * A destination that overlaps another block is refused. A plan makes that check only once.
 */
FERRY_API ferry_status ferry_copy_batch(int count, const ferry_view *dst, const ferry_view *src,
                                        ferry_stream *stream);

/**
 * Says how ferry_copy() would move `src` to `dst`, and moves nothing.
 *
 * The text is one line for people, cut to `capacity` bytes and terminated; 512 bytes hold any.
 */
FERRY_API ferry_status ferry_copy_explain(const ferry_view *dst, const ferry_view *src, char *text,
                                          size_t capacity);

/** A batch of copies that has been checked and planned once, to be run many times. */
typedef struct ferry_plan ferry_plan;

/**
 * Plan flag: time the candidate tilings and keep the best. This may overwrite `dst`.
 *
 * It changes nothing for a copy across the bus, or for a batch of several blocks on a GPU.
 */
#define FERRY_PLAN_MEASURE 1U
/** Plan flag: store the complex conjugates, as ferry_conj() does. */
#define FERRY_PLAN_CONJ 2U

/**
 * Plans what ferry_copy_batch() would do with these blocks; `count` is often 1.
 *
 * A plan spares each run the checks and, for a batch on a GPU, the upload of its table of blocks.
 * It does not own its arrays. After a reset of its device it can only be explained and destroyed.
 */
FERRY_API ferry_status ferry_plan_create(int count, const ferry_view *dst, const ferry_view *src,
                                         unsigned flags, ferry_plan **out);

/**
 * Runs a plan on the arrays that it was made for. Threads and streams may share a plan.
 *
 * The run is refused if one of those arrays was in a block or a mapping of Ferry's that has since
 * been freed, even if the address is in use again. Other memory is not checked.
 */
FERRY_API ferry_status ferry_plan_run(ferry_plan *plan, ferry_stream *stream);

/**
 * Runs a plan on other arrays of the same layout, on the same devices.
 *
 * `dst` and `src` hold as many blocks as the plan, which differ from its own only in `data`.
 *
 * The views are checked again, but not planned again. A batch on a GPU is quickest if all the
 * destinations have moved by one multiple of 16 bytes, and likewise all the sources.
 */
FERRY_API ferry_status ferry_plan_run_on(ferry_plan *plan, const ferry_view *dst,
                                         const ferry_view *src, ferry_stream *stream);

/** As ferry_copy_explain(), for one block of a plan. */
FERRY_API ferry_status ferry_plan_explain(const ferry_plan *plan, int block, char *text,
                                          size_t capacity);

/** Frees a plan once its queued runs are done, without waiting. A null plan is a no-op. */
FERRY_API ferry_status ferry_plan_destroy(ferry_plan *plan);

#endif
