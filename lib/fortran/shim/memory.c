/* Ferry's blocks as Fortran pointers. */
#include <inttypes.h>

#include "fortran/shim/descriptor.h"
#include "fortran/shim/number.h"

/* `bytes` goes in as the size of an element. */
static ferry_status read_shape(const char *routine, int rank, const CFI_cdesc_t *extent,
                               const CFI_cdesc_t *lbound, struct new_block *block, int64_t *bytes)
{
    int64_t counts[FERRY_MAX_RANK], firsts[FERRY_MAX_RANK];
    TRY(read_integers(routine, "extent", extent, rank, counts));
    if (lbound)
        TRY(read_integers(routine, "lbound", lbound, rank, firsts));

    int64_t past_last;
    for (int axis = 0; axis < rank; axis++) {
        if (counts[axis] < 0)
            return shim_fail(routine, FERRY_ERR_ARGUMENT, "extent(%d) is %" PRId64 ", below 0",
                             axis + 1, counts[axis]);
        if (__builtin_mul_overflow(*bytes, counts[axis], bytes))
            return shim_fail(routine, FERRY_ERR_MEMORY,
                             "extent(%d) is %" PRId64 ", and the size in bytes overflows", axis + 1,
                             counts[axis]);
        block->extent[axis] = counts[axis];
        block->lower[axis] = lbound ? firsts[axis] : 1;
        if (__builtin_add_overflow(block->lower[axis], counts[axis], &past_last))
            return shim_fail(routine, FERRY_ERR_ARGUMENT, "lbound(%d) + extent(%d) overflows",
                             axis + 1, axis + 1);
    }
    *bytes = *bytes ? *bytes : 1; /* an empty array is still associated */
    return FERRY_OK;
}

void ferry_f_allocate_block(struct new_block *block, int rank, int bits, const CFI_cdesc_t *extent,
                            const int *device, const int *kind, const CFI_cdesc_t *lbound,
                            ferry_stream *const *stream, int *stat)
{
    const int memory = kind ? *kind : FERRY_MEM_DEVICE;
    int64_t bytes = bits / 8;
    *block = (struct new_block){0};
    ferry_status status = read_shape(stream ? "ferry_pool_alloc" : "ferry_alloc", rank, extent,
                                     lbound, block, &bytes);
    if (status == FERRY_OK)
        status = shim_library(
            stream ? ferry_pool_alloc(*device, memory, (size_t)bytes, &block->address, *stream)
                   : ferry_alloc(*device, memory, (size_t)bytes, &block->address));
    shim_finish(status, stat);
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

bool ferry_f_free_block(const CFI_cdesc_t *array, ferry_stream *const *stream, int *stat)
{
    ferry_status status = check_whole(stream ? "ferry_pool_free" : "ferry_free", array);
    if (status == FERRY_OK)
        status = shim_library(stream ? ferry_pool_free(array->base_addr, *stream)
                                     : ferry_free(array->base_addr));
    shim_finish(status, stat);
    return status == FERRY_OK;
}

/* Programs compiled with release 0.1 call these directly. */
#define POINTER_ENTRIES(suffix)                                                                    \
    EXPORTED void ferry_f_pool_free_##suffix(CFI_cdesc_t *array, ferry_stream *const *stream,      \
                                             int *stat)                                            \
    {                                                                                              \
        if (ferry_f_free_block(array, stream, stat))                                               \
            CFI_setpointer(array, NULL, NULL);                                                     \
    }                                                                                              \
    EXPORTED void ferry_f_free_##suffix(CFI_cdesc_t *array, int *stat)                             \
    {                                                                                              \
        ferry_f_pool_free_##suffix(array, NULL, stat);                                             \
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

static ferry_status resize_pool(const char *routine, ferry_status (*function)(int, int, size_t),
                                int device, int kind, const char *name, const CFI_cdesc_t *bytes)
{
    size_t count;
    TRY(read_bytes(routine, name, bytes, &count));
    return shim_library(function(device, kind, count));
}

EXPORTED void ferry_f_pool_trim(const int *device, const int *kind, const CFI_cdesc_t *keep,
                                int *stat)
{
    shim_finish(resize_pool("ferry_pool_trim", ferry_pool_trim, *device, *kind, "keep", keep),
                stat);
}

EXPORTED void ferry_f_pool_set_limit(const int *device, const int *kind, const CFI_cdesc_t *bytes,
                                     int *stat)
{
    shim_finish(
        resize_pool("ferry_pool_set_limit", ferry_pool_set_limit, *device, *kind, "bytes", bytes),
        stat);
}

EXPORTED void ferry_f_pool_get(const int *device, const int *kind, const int *key, int64_t *value,
                               int *stat)
{
    shim_finish(shim_library(ferry_pool_get(*device, *kind, *key, value)), stat);
}
