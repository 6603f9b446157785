/**
 * @file
 * Views: descriptions of strided arrays, anywhere.
 *
 * These calls edit only the description, and touch no data. `out` may be `in`.
 */
#ifndef FERRY_VIEW_H
#define FERRY_VIEW_H

#include "base.h"

#define FERRY_MAX_RANK 8 /**< The most axes that a view has. */

#define FERRY_I8  1 /**< Type: 8-bit integer. */
#define FERRY_I16 2 /**< Type: 16-bit integer. */
#define FERRY_I32 3 /**< Type: 32-bit integer. */
#define FERRY_I64 4 /**< Type: 64-bit integer. */
#define FERRY_F32 5 /**< Type: `float`. */
#define FERRY_F64 6 /**< Type: `double`. */
#define FERRY_C32 7 /**< Type: complex, as two floats. */
#define FERRY_C64 8 /**< Type: complex, as two doubles. */

/* A copy between a signed and an unsigned type of one width keeps the bits. */
#define FERRY_U8  17 /**< Type: unsigned 8-bit integer. */
#define FERRY_U16 18 /**< Type: unsigned 16-bit integer. */
#define FERRY_U32 19 /**< Type: unsigned 32-bit integer. */
#define FERRY_U64 20 /**< Type: unsigned 64-bit integer. */

/**
 * A strided array. It owns nothing, and may be copied and edited freely.
 *
 * Element (i0, i1, ...) is at `(char *)data + i0 * stride[0] + i1 * stride[1] + ...`. Strides may
 * be negative, and in a source zero. A view of rank 0 is one element. Every call that takes a view
 * checks it.
 *
 * A view holds, and spans, at most 2^60 bytes. One with an extent of 0 is empty: operations on it
 * succeed and do nothing.
 */
typedef struct ferry_view {
    void *data;                     /**< Element (0, 0, ...); may be null if the view is empty. */
    int32_t device;                 /**< Where `data` is valid: a device, or #FERRY_HOST. */
    int32_t type;                   /**< The element type, such as #FERRY_F64. */
    int32_t rank;                   /**< The number of axes, 0 to #FERRY_MAX_RANK. */
    int32_t reserved32;             /**< Must be zero. */
    int64_t extent[FERRY_MAX_RANK]; /**< Elements along each axis. */
    int64_t stride[FERRY_MAX_RANK]; /**< Bytes between neighbours along each axis. */
    int64_t reserved[3];            /**< Must be zero. */
} ferry_view;

/** The bytes in one element of a type, or 0 if there is no such type. */
FERRY_API size_t ferry_type_size(int type);

/** Describes an array. Strides are in bytes; null means dense with axis 0 fastest, as in Fortran.
 */
FERRY_API ferry_status ferry_view_init(ferry_view *view, void *data, int device, int type, int rank,
                                       const int64_t *extent, const int64_t *stride);

/** Describes a dense array whose last axis is fastest, as `a[extent[0]][extent[1]]` is in C. */
FERRY_API ferry_status ferry_view_init_row_major(ferry_view *view, void *data, int device, int type,
                                                 int rank, const int64_t *extent);

/** Reorders the axes: axis `i` of `out` is axis `axes[i]` of `in`. */
FERRY_API ferry_status ferry_view_permute(ferry_view *out, const ferry_view *in, const int *axes);

/**
 * Keeps `count` indices of one axis: `start`, `start + step`, and so on.
 *
 * A negative step runs backwards. All the indices must exist; with a count of 0 there are none, so
 * any start will do.
 */
FERRY_API ferry_status ferry_view_slice(ferry_view *out, const ferry_view *in, int axis,
                                        int64_t start, int64_t count, int64_t step);

/** Keeps a box: `count[i]` indices from `start[i]` along each axis `i`. */
FERRY_API ferry_status ferry_view_box(ferry_view *out, const ferry_view *in, const int64_t *start,
                                      const int64_t *count);

/** Fixes one axis at an index, which lowers the rank by one. */
FERRY_API ferry_status ferry_view_index(ferry_view *out, const ferry_view *in, int axis,
                                        int64_t index);

/** Describes a dense array at `data`, axis 0 fastest, with the type and extents of `like`. */
FERRY_API ferry_status ferry_view_like(ferry_view *out, const ferry_view *like, void *data,
                                       int device);

/** Counts the elements of a view. */
FERRY_API ferry_status ferry_view_count(const ferry_view *view, int64_t *count);

#endif
