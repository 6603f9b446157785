/* Ferry's blocks as Fortran pointers. */
#include <inttypes.h>

#include "fortran/descriptor.h"
#include "fortran/number.h"

struct shape {
    CFI_index_t extent[FERRY_MAX_RANK], lower[FERRY_MAX_RANK];
    size_t bytes;
};

static ferry_status read_shape(const char *routine, const CFI_cdesc_t *array,
                               const CFI_cdesc_t *extent, const CFI_cdesc_t *lbound,
                               struct shape *shape)
{
    const int rank = (unsigned char)array->rank;
    int64_t counts[FERRY_MAX_RANK], firsts[FERRY_MAX_RANK];
    TRY(read_integers(routine, "extent", extent, rank, counts));
    if (lbound)
        TRY(read_integers(routine, "lbound", lbound, rank, firsts));

    CFI_index_t bytes = (CFI_index_t)array->elem_len, past_last;
    for (int axis = 0; axis < rank; axis++) {
        if (counts[axis] < 0)
            return shim_fail(routine, FERRY_ERR_ARGUMENT, "extent(%d) is %" PRId64 ", below 0",
                             axis + 1, counts[axis]);
        if (__builtin_mul_overflow(bytes, counts[axis], &bytes))
            return shim_fail(routine, FERRY_ERR_MEMORY,
                             "extent(%d) is %" PRId64 ", and the size in bytes overflows", axis + 1,
                             counts[axis]);
        shape->extent[axis] = counts[axis];
        shape->lower[axis] = lbound ? firsts[axis] : 1;
        if (__builtin_add_overflow(shape->lower[axis], counts[axis], &past_last))
            return shim_fail(routine, FERRY_ERR_ARGUMENT, "lbound(%d) + extent(%d) overflows",
                             axis + 1, axis + 1);
    }
    shape->bytes = bytes ? (size_t)bytes : 1; /* an empty array is still associated */
    return FERRY_OK;
}

static ferry_status allocate(CFI_cdesc_t *array, const CFI_cdesc_t *extent, int device,
                             const int *kind, const CFI_cdesc_t *lbound,
                             ferry_stream *const *stream)
{
    const bool pooled = stream != NULL;
    const char *const routine = pooled ? "ferry_pool_alloc" : "ferry_alloc";
    const int memory = kind ? *kind : FERRY_MEM_DEVICE;
    struct shape shape = {0};
    void *block;
    TRY(read_shape(routine, array, extent, lbound, &shape));
    TRY(shim_library(pooled ? ferry_pool_alloc(device, memory, shape.bytes, &block, *stream)
                            : ferry_alloc(device, memory, shape.bytes, &block)));

    CFI_CDESC_T(FERRY_MAX_RANK) storage;
    CFI_cdesc_t *const target = (CFI_cdesc_t *)&storage;
    if (CFI_establish(target, block, CFI_attribute_pointer, array->type, array->elem_len,
                      array->rank, shape.extent) == CFI_SUCCESS &&
        CFI_setpointer(array, target, shape.lower) == CFI_SUCCESS)
        return FERRY_OK;
    ferry_free(block);
    return shim_fail(routine, FERRY_ERR_RUNTIME, "the Fortran runtime refused to associate array");
}

static ferry_status nullify_if(ferry_status freed, CFI_cdesc_t *array)
{
    if (freed == FERRY_OK)
        CFI_setpointer(array, NULL, NULL);
    return shim_library(freed);
}

/* As with DEALLOCATE: a section that only starts where the block does is not the block. */
static ferry_status check_whole(const char *routine, const CFI_cdesc_t *array)
{
    int64_t allocated = 0;
    if (!array->base_addr || ferry_pointer_get(array->base_addr, FERRY_POINTER_BYTES, &allocated))
        return FERRY_OK;
    int64_t bytes = (int64_t)array->elem_len;
    for (int axis = 0; axis < array->rank; axis++)
        bytes *= array->dim[axis].extent;
    if (bytes > 0 && bytes < allocated)
        return shim_fail(routine, FERRY_ERR_ARGUMENT,
                         "array is a section, of %" PRId64 " of its block's %" PRId64 " bytes",
                         bytes, allocated);
    return FERRY_OK;
}

static ferry_status free_array(CFI_cdesc_t *array)
{
    TRY(check_whole("ferry_free", array));
    return nullify_if(ferry_free(array->base_addr), array);
}

static ferry_status free_to_pool(CFI_cdesc_t *array, ferry_stream *stream)
{
    TRY(check_whole("ferry_pool_free", array));
    return nullify_if(ferry_pool_free(array->base_addr, stream), array);
}

/* A pointer argument cannot be of assumed type, and two interfaces cannot share a C name. */
#define POINTER_ENTRIES(suffix)                                                                    \
    void ferry_f_alloc_##suffix(CFI_cdesc_t *array, const CFI_cdesc_t *extent, const int *device,  \
                                const int *kind, const CFI_cdesc_t *lbound,                        \
                                ferry_stream *const *stream, int *stat)                            \
    {                                                                                              \
        shim_finish(allocate(array, extent, *device, kind, lbound, stream), stat);                 \
    }                                                                                              \
    ENTRY void ferry_f_free_##suffix(CFI_cdesc_t *array, int *stat)                                \
    {                                                                                              \
        shim_finish(free_array(array), stat);                                                      \
    }                                                                                              \
    ENTRY void ferry_f_pool_free_##suffix(CFI_cdesc_t *array, ferry_stream *const *stream,         \
                                          int *stat)                                               \
    {                                                                                              \
        shim_finish(free_to_pool(array, *stream), stat);                                           \
    }

POINTER_ENTRIES(i8)
POINTER_ENTRIES(i16)
POINTER_ENTRIES(i32)
POINTER_ENTRIES(i64)
POINTER_ENTRIES(f32)
POINTER_ENTRIES(f64)
POINTER_ENTRIES(c32)
POINTER_ENTRIES(c64)

void ferry_f_pointer_get(const CFI_cdesc_t *array, const int *key, int64_t *value, int *stat)
{
    shim_finish(shim_library(ferry_pointer_get(array->base_addr, *key, value)), stat);
}

void ferry_f_pointer_set_label(const CFI_cdesc_t *array, const char *label, int *stat)
{
    shim_finish(shim_library(ferry_pointer_set_label(array->base_addr, label)), stat);
}

void ferry_f_memory_report(char *text, size_t *length, int *stat)
{
    const size_t capacity = *length;
    *length = 0;
    shim_finish(shim_library(ferry_memory_report(text, capacity, length)), stat);
}

/* A count of bytes is an integer of any kind. */
static ferry_status resize_pool(const char *routine, ferry_status (*function)(int, int, size_t),
                                int device, int kind, const char *name, const CFI_cdesc_t *bytes)
{
    union element count;
    TRY(read_number(routine, name, bytes, FERRY_I64, &count));
    if (count.i64 < 0)
        return shim_fail(routine, FERRY_ERR_ARGUMENT, "%s is %" PRId64 ", below 0", name,
                         count.i64);
    return shim_library(
        function(device, kind, count.i64 == INT64_MAX ? SIZE_MAX : (size_t)count.i64));
}

ENTRY void ferry_f_pool_trim(const int *device, const int *kind, const CFI_cdesc_t *keep, int *stat)
{
    shim_finish(resize_pool("ferry_pool_trim", ferry_pool_trim, *device, *kind, "keep", keep),
                stat);
}

ENTRY void ferry_f_pool_set_limit(const int *device, const int *kind, const CFI_cdesc_t *bytes,
                                  int *stat)
{
    shim_finish(
        resize_pool("ferry_pool_set_limit", ferry_pool_set_limit, *device, *kind, "bytes", bytes),
        stat);
}

ENTRY void ferry_f_pool_get(const int *device, const int *kind, const int *key, int64_t *value,
                            int *stat)
{
    shim_finish(shim_library(ferry_pool_get(*device, *kind, *key, value)), stat);
}
