/**
 * @file
 * Gather and scatter along one axis, by an array of indices.
 *
 * `dst`, `src` and `index` are on one device, and `dst` is disjoint from the others. `dst` and
 * `src` have the same floating type and rank, and the same extents except along `axis`.
 *
 * `index` has rank 1, and holds integers of 32 or 64 bits. `base` is the index of the first
 * element: 0 in C, 1 in Fortran. An unsigned `index` is refused if `base` is negative. A #FERRY_U32
 * one is also refused if the indexed axis reaches past index 2^31 - 1.
 *
 * A null `alpha` copies the elements as they are. They may then also be integers of 32 or 64 bits.
 * An `alpha` of zero multiplies, so a NaN stays. The flags are #FERRY_CONJ_X, which conjugates
 * `src`, and #FERRY_TRUST_INDEX.
 *
 * If any index is out of range, nothing is moved, and the work fails with #FERRY_ERR_INDEX: at the
 * next sync, or at once with #FERRY_NOW.
 */
#ifndef FERRY_INDEXED_H
#define FERRY_INDEXED_H

#include "elementwise.h"

/**
 * Flag: do not check the indices, which saves reading them twice, and on a GPU a launch and a wait.
 * An index that is out of range then reads or writes other memory, as in a plain loop.
 */
#define FERRY_TRUST_INDEX 4U

/** dst(i) = alpha src(index(i) - base) along `axis`, on which `dst` is as long as `index`. */
FERRY_API ferry_status ferry_gather(const ferry_view *dst, const ferry_view *src, int axis,
                                    const ferry_view *index, int64_t base,
                                    const ferry_scalar *alpha, unsigned flags,
                                    ferry_stream *stream);

/**
 * dst(index(i) - base) = alpha src(i) along `axis`, on which `src` is as long as `index`.
 *
 * Where an index repeats, each real number of that element comes from any one of its sources.
 */
FERRY_API ferry_status ferry_scatter(const ferry_view *dst, const ferry_view *src, int axis,
                                     const ferry_view *index, int64_t base,
                                     const ferry_scalar *alpha, unsigned flags,
                                     ferry_stream *stream);

/**
 * dst(index(i) - base) += alpha src(i), in the four floating types. A null `alpha` is 1.
 *
 * Where an index repeats, all its sources are added. The host and CPU devices add them in the order
 * of `i`. A GPU, and the plain shape, add them in any order, so the last bits may differ by run.
 */
FERRY_API ferry_status ferry_scatter_add(const ferry_view *dst, const ferry_view *src, int axis,
                                         const ferry_view *index, int64_t base,
                                         const ferry_scalar *alpha, unsigned flags,
                                         ferry_stream *stream);

#endif
