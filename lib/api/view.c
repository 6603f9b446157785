/* The public calls that make and edit views. Each writes its result only on success. */
#include "layout/view.h"
#include "core/entry.h"

#include <ferry/generic.h>

#include <inttypes.h>
#include <string.h>

size_t ferry_type_size(int type)
{
    return type_is_valid(type) ? (size_t)type_width(type) : 0;
}

/* Unchecked: a bad type, rank or size stays in the view, where view_check finds it. */
static ferry_view dense_view(void *data, int device, int type, int rank, const int64_t *extent,
                             bool row_major)
{
    ferry_view view = {.data = data, .device = device, .type = type, .rank = rank};
    uint64_t stride = ferry_type_size(type);
    for (int step = 0; step < rank && rank <= FERRY_MAX_RANK; step++) {
        const int i = row_major ? rank - 1 - step : step;
        view.extent[i] = extent[i];
        view.stride[i] = (int64_t)stride;
        stride *= (uint64_t)extent[i];
    }
    return view;
}

static ferry_status init(ferry_view *view, void *data, int device, int type, int rank,
                         const int64_t *extent, const int64_t *stride, bool row_major)
{
    NEED(view);
    const bool has_axes = rank > 0 && rank <= FERRY_MAX_RANK;
    if (has_axes)
        NEED(extent);
    if (device < FERRY_HOST)
        return FAIL(FERRY_ERR_DEVICE, "device is %d, which is no device", device);
    ferry_view made = dense_view(data, device, type, rank, extent, row_major);
    if (stride && has_axes)
        memcpy(made.stride, stride, (size_t)rank * sizeof *stride);
    TRY(view_check("the view", &made));
    *view = made;
    return FERRY_OK;
}

ferry_status ferry_view_init(ferry_view *view, void *data, int device, int type, int rank,
                             const int64_t *extent, const int64_t *stride)
{
    enter_pure(__func__);
    return init(view, data, device, type, rank, extent, stride, false);
}

ferry_status ferry_view_init_row_major(ferry_view *view, void *data, int device, int type, int rank,
                                       const int64_t *extent)
{
    enter_pure(__func__);
    return init(view, data, device, type, rank, extent, NULL, true);
}

ferry_view *ferry_view_of(ferry_view *storage, const void *data, int device, int type, int rank,
                          const int64_t *extent)
{
    if (!storage || (rank > 0 && !extent))
        return NULL;
    *storage = dense_view((void *)data, device, type, rank, extent, true);
    return storage;
}

ferry_status ferry_view_like(ferry_view *out, const ferry_view *like, void *data, int device)
{
    enter_pure(__func__);
    NEED(out);
    TRY(view_check("like", like));
    return init(out, data, device, like->type, like->rank, like->extent, NULL, false);
}

ferry_status ferry_view_count(const ferry_view *view, int64_t *count)
{
    enter_pure(__func__);
    TRY(view_check("view", view));
    NEED(count);
    *count = view_count(view);
    return FERRY_OK;
}

static ferry_status begin_edit(const char *call, const ferry_view *out, const ferry_view *in)
{
    enter_pure(call);
    NEED(out);
    return view_check("in", in);
}

ferry_status ferry_view_permute(ferry_view *out, const ferry_view *in, const int *axes)
{
    TRY(begin_edit(__func__, out, in));
    ferry_view made = *in;
    bool used[FERRY_MAX_RANK] = {false};
    for (int i = 0; i < in->rank; i++) {
        NEED(axes);
        const int axis = axes[i];
        if (axis < 0 || axis >= in->rank || used[axis])
            return FAIL(FERRY_ERR_ARGUMENT, "axes[%d] is %d; axes must hold each of 0 to %d once",
                        i, axis, in->rank - 1);
        used[axis] = true;
        made.extent[i] = in->extent[axis];
        made.stride[i] = in->stride[axis];
    }
    *out = made;
    return FERRY_OK;
}

/* `start_name` is what the caller calls the start. */
static ferry_status slice(ferry_view *view, int axis, const char *start_name, int64_t start,
                          int64_t count, int64_t step)
{
    if (axis < 0 || axis >= view->rank)
        return FAIL(FERRY_ERR_ARGUMENT, "axis is %d, but the view has rank %d", axis, view->rank);
    if (count < 0)
        return FAIL(FERRY_ERR_ARGUMENT, "count is %" PRId64 " on axis %d, which is negative", count,
                    axis);
    if (step == 0)
        return FAIL(FERRY_ERR_ARGUMENT, "step is 0");
    const int64_t extent = view->extent[axis];
    if (count > 0 && (start < 0 || start >= extent))
        return FAIL(FERRY_ERR_ARGUMENT, "%s is %" PRId64 ", but axis %d has extent %" PRId64,
                    start_name, start, axis, extent);
    int64_t reach = 0;
    if (count > 0 && (__builtin_mul_overflow(count - 1, step, &reach) || reach < -start ||
                      reach >= extent - start))
        return FAIL(FERRY_ERR_ARGUMENT,
                    "count is %" PRId64 ", which from start %" PRId64 " with step %" PRId64
                    " leaves axis %d of extent %" PRId64,
                    count, start, step, axis, extent);

    view->extent[axis] = count;
    if (view_count(view) > 0) {
        view->data = (char *)view->data + start * view->stride[axis];
        view->stride[axis] *= count > 1 ? step : 1;
    }
    return FERRY_OK;
}

ferry_status ferry_view_slice(ferry_view *out, const ferry_view *in, int axis, int64_t start,
                              int64_t count, int64_t step)
{
    TRY(begin_edit(__func__, out, in));
    ferry_view made = *in;
    TRY(slice(&made, axis, "start", start, count, step));
    *out = made;
    return FERRY_OK;
}

ferry_status ferry_view_box(ferry_view *out, const ferry_view *in, const int64_t *start,
                            const int64_t *count)
{
    TRY(begin_edit(__func__, out, in));
    ferry_view made = *in;
    for (int i = 0; i < in->rank; i++) {
        NEED(start);
        NEED(count);
        TRY(slice(&made, i, "start", start[i], count[i], 1));
    }
    *out = made;
    return FERRY_OK;
}

ferry_status ferry_view_index(ferry_view *out, const ferry_view *in, int axis, int64_t index)
{
    TRY(begin_edit(__func__, out, in));
    ferry_view made = *in;
    TRY(slice(&made, axis, "index", index, 1, 1));
    made.rank--;
    for (int i = axis; i < made.rank; i++) {
        made.extent[i] = made.extent[i + 1];
        made.stride[i] = made.stride[i + 1];
    }
    made.extent[made.rank] = made.stride[made.rank] = 0;
    *out = made;
    return FERRY_OK;
}
