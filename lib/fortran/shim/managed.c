/* Managed arrays, whose views become Fortran pointers. */
#include <inttypes.h>

#include "fortran/shim/number.h"
#include "fortran/shim/operand.h"

static ferry_status create(ferry_managed **array, int type, const CFI_cdesc_t *count)
{
    union element elements;
    TRY(read_number("ferry_managed_create", "count", count, FERRY_I64, &elements));
    return shim_library(ferry_managed_create(type, elements.i64, array));
}

void ferry_f_managed_create(ferry_managed **array, const int *type, const CFI_cdesc_t *count,
                            int *stat)
{
    shim_finish(create(array, *type, count), stat);
}

static ferry_status adopt(ferry_managed **array, const CFI_cdesc_t *host)
{
    const char *const routine = "ferry_managed_adopt";
    ferry_view view;
    int64_t count;
    TRY(describe_data(routine, "host", host, &view));
    TRY(shim_library(ferry_view_count(&view, &count)));
    if (count > 0 && !is_dense(host))
        return shim_fail(routine, FERRY_ERR_ARGUMENT, "host is not contiguous");
    return shim_library(ferry_managed_adopt(view.data, view.type, count, array));
}

void ferry_f_managed_adopt(ferry_managed **array, const CFI_cdesc_t *host, int *stat)
{
    shim_finish(adopt(array, host), stat);
}

EXPORTED void ferry_f_managed_destroy(ferry_managed **array, int *stat)
{
    const ferry_status status = shim_library(ferry_managed_destroy(*array));
    if (status == FERRY_OK)
        *array = NULL;
    shim_finish(status, stat);
}

struct elements {
    int64_t first, count; /* from 0 */
};

static ferry_status read_range(const char *routine, const ferry_managed *array,
                               const CFI_cdesc_t *range, struct elements *out)
{
    int64_t size, ends[2];
    TRY(shim_library_as(routine, ferry_managed_get(array, FERRY_MANAGED_COUNT, &size)));
    *out = (struct elements){0, size};
    if (!range)
        return FERRY_OK;
    if (range->rank != 1 || range->dim[0].extent != 2)
        return shim_fail(routine, FERRY_ERR_ARGUMENT, "range must be a first and a last index");
    TRY(read_integers(routine, "range", range, 2, ends));
    if (ends[1] < ends[0])
        out->count = 0;
    else if (ends[0] >= 1 && ends[1] <= size)
        *out = (struct elements){ends[0] - 1, ends[1] - ends[0] + 1};
    else
        return shim_fail(routine, FERRY_ERR_ARGUMENT,
                         "range is %" PRId64 ":%" PRId64 ", outside the bounds 1:%" PRId64, ends[0],
                         ends[1], size);
    return FERRY_OK;
}

static ferry_status acquire(struct new_block *block, const CFI_cdesc_t *mold, ferry_managed *array,
                            int device, int mode, const CFI_cdesc_t *range, ferry_stream *stream)
{
    const char *const routine = "ferry_managed_acquire";
    static union element nothing; /* an empty pointer is still associated */
    struct elements part;
    ferry_view view;
    int64_t type;
    TRY(read_range(routine, array, range, &part));
    TRY(describe_data(routine, "part", mold, &view));
    TRY(shim_library_as(routine, ferry_managed_get(array, FERRY_MANAGED_TYPE, &type)));
    if (type != view.type)
        return shim_fail(routine, FERRY_ERR_ARGUMENT,
                         "the types differ: array is %s, and part is %s", type_text((int)type),
                         is_logical(mold) ? "a logical of another width" : type_text(view.type));
    /* It writes ordinary host memory, so it waits: first, as a failure must leave all as it was. */
    if (device == FERRY_HOST && stream) {
        TRY(shim_library(ferry_stream_sync(stream)));
        stream = FERRY_NOW;
    }
    TRY(shim_library_as(routine, ferry_managed_acquire_range(array, part.first, part.count, device,
                                                             mode, &view, stream)));
    *block = (struct new_block){part.count ? view.data : &nothing, {part.count}, {part.first + 1}};
    return FERRY_OK;
}

void ferry_f_managed_acquire(struct new_block *block, const CFI_cdesc_t *mold,
                             ferry_managed *const *array, const int *device, const int *mode,
                             const CFI_cdesc_t *range, ferry_stream *const *stream, int *stat)
{
    *block = (struct new_block){0};
    shim_finish(acquire(block, mold, *array, *device, *mode, range, HANDLE(stream)), stat);
}

static ferry_status release(ferry_managed *array, const CFI_cdesc_t *part, ferry_stream *stream)
{
    const char *const routine = "ferry_managed_release";
    ferry_view view;
    if (!part)
        return shim_fail(routine, FERRY_ERR_ARGUMENT, "part is not associated");
    TRY(describe_data(routine, "part", part, &view));
    view.device = holder_of(view.data);
    return shim_library(ferry_managed_release(array, &view, stream));
}

bool ferry_f_managed_release(ferry_managed *const *array, const CFI_cdesc_t *part,
                             ferry_stream *const *stream, int *stat)
{
    const ferry_status status = release(*array, part, *stream);
    shim_finish(status, stat);
    return status == FERRY_OK;
}

void ferry_f_managed_prefetch(ferry_managed *const *array, const int *device,
                              const CFI_cdesc_t *range, ferry_stream *const *stream, int *stat)
{
    struct elements part;
    ferry_status status = read_range("ferry_managed_prefetch", *array, range, &part);
    if (status == FERRY_OK)
        status = shim_library(
            ferry_managed_prefetch(*array, part.first, part.count, *device, HANDLE(stream)));
    shim_finish(status, stat);
}

void ferry_f_managed_set_label(ferry_managed *const *array, const char *label, int *stat)
{
    shim_finish(shim_library(ferry_managed_set_label(*array, label)), stat);
}

EXPORTED void ferry_f_managed_get(ferry_managed *const *array, const int *key, int64_t *value,
                                  int *stat)
{
    shim_finish(shim_library(ferry_managed_get(*array, *key, value)), stat);
}

void ferry_f_budget_set(const int *device, const CFI_cdesc_t *bytes, int *stat)
{
    size_t limit;
    const ferry_status status = read_bytes("ferry_budget_set", "bytes", bytes, &limit);
    shim_finish(status == FERRY_OK ? shim_library(ferry_budget_set(*device, limit)) : status, stat);
}

EXPORTED void ferry_f_budget_get(const int *device, const int *key, int64_t *value, int *stat)
{
    shim_finish(shim_library(ferry_budget_get(*device, *key, value)), stat);
}
