/* Device copies of the caller's own arrays. */
#include "fortran/shim/operand.h"
#include "fortran/shim/queued.h"

static ferry_status describe_host_array(const char *routine, const CFI_cdesc_t *array,
                                        ferry_view *view)
{
    TRY(describe_data(routine, "array", array, view));
    if (!is_empty(view) && owner_of(view->data).kind == FERRY_MEM_DEVICE)
        return shim_fail(routine, FERRY_ERR_ARGUMENT,
                         "array is in device memory, but only host arrays are mapped");
    return FERRY_OK;
}

typedef ferry_status range_function(int, void *, size_t, unsigned);

static ferry_status on_range(const char *routine, range_function *function,
                             const CFI_cdesc_t *array, int device, int direction)
{
    ferry_view view;
    TRY(describe_host_array(routine, array, &view));
    int64_t count;
    TRY(shim_library_as(routine, ferry_view_count(&view, &count)));
    if (count > 0 && !is_dense(array))
        return shim_fail(routine, FERRY_ERR_ARGUMENT,
                         "array is not contiguous; map the whole, and pass the section to "
                         "ferry_update");
    return shim_library(
        function(device, view.data, (size_t)count * array->elem_len, (unsigned)direction));
}

/* gfortran's own descriptor, since GCC 8. */
struct native_descriptor {
    void *data;
    ptrdiff_t offset;
    size_t element_bytes;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span;
    struct {
        ptrdiff_t stride, lower, upper;
    } axis[];
};

/* gfortran passes p%x, z%re and expressions as copies, whose addresses must not be kept. A
 * copy's bounds start at 0, where those of a variable are reset to 1. */
bool ferry_f_refuse_copy(const char *routine, const char *name,
                         const struct native_descriptor *array, int *stat)
{
    bool is_copy = array->rank > 0 && array->data;
    for (int i = 0; i < array->rank; i++)
        is_copy = is_copy && array->axis[i].lower == 0 && array->axis[i].upper >= 0;
    if (!is_copy || owner_of(array->data).kind != 0)
        return false;
    shim_finish(shim_fail(routine, FERRY_ERR_ARGUMENT,
                          "%s is not contiguous, or is an expression: gfortran has passed a "
                          "copy, as it does for p%%x and z%%re; give an array by its name",
                          name),
                stat);
    return true;
}

/* These two stay exported: programs compiled with release 0.1 call them directly. */
EXPORTED void ferry_f_map(const CFI_cdesc_t *array, const int *device, const int *direction,
                          int *stat)
{
    shim_finish(on_range("ferry_map", ferry_map, array, *device, *direction), stat);
}

EXPORTED void ferry_f_unmap(const CFI_cdesc_t *array, const int *device, const int *direction,
                            int *stat)
{
    shim_finish(on_range("ferry_unmap", ferry_unmap, array, *device, *direction), stat);
}

static ferry_status update(const CFI_cdesc_t *array, int device, int direction,
                           ferry_stream *const *stream)
{
    struct call call;
    ferry_view view;
    call_begin(&call, "ferry_update", stream);
    TRY(describe_host_array(call.routine, array, &view));
    /* A compiler may assume that a later sync leaves an ordinary array as it was. */
    call.must_wait = !is_empty(&view) && owner_of(view.data).kind == 0;
    TRY(call_end(&call, ferry_update_view(device, &view, (unsigned)direction, call.stream)));
    const bool is_queued = call.stream && !call.must_wait && !is_empty(&view);
    return is_queued && direction == FERRY_TO_HOST ? queued_note(&view, call.stream) : FERRY_OK;
}

void ferry_f_update(const CFI_cdesc_t *array, const int *device, const int *direction,
                    ferry_stream *const *stream, int *stat)
{
    shim_finish(update(array, *device, *direction, stream), stat);
}

static ferry_status map_view(const char *routine, const CFI_cdesc_t *array, int device,
                             ferry_view *view)
{
    TRY(describe_host_array(routine, array, view));
    return shim_library(ferry_mapped_view(view, device, view));
}

static ferry_status is_mapped(const CFI_cdesc_t *array, int device, bool *mapped)
{
    ferry_view view;
    TRY(describe_host_array("ferry_is_mapped", array, &view));
    const ferry_status status = ferry_mapped_view(&view, device, &view);
    *mapped = status == FERRY_OK;
    return status == FERRY_ERR_NOT_MAPPED ? FERRY_OK : shim_library(status);
}

bool ferry_f_is_mapped(const CFI_cdesc_t *array, const int *device, int *stat)
{
    bool mapped = false;
    shim_finish(is_mapped(array, *device, &mapped), stat);
    return mapped;
}

void ferry_f_mapped_address(const CFI_cdesc_t *array, const int *device, void **address, int *stat)
{
    ferry_view view;
    const ferry_status status = map_view("ferry_mapped_address", array, *device, &view);
    *address = status == FERRY_OK ? view.data : NULL;
    shim_finish(status, stat);
}
