/* Whether an array is mapped. Where it is its own device copy, as on the host, Ferry says that it
   always is; so those mappings are counted here. */
#include "devxlib.h"
#include "memory/range_set.h"

#include <pthread.h>
#include <stdlib.h>

struct mapping {
    struct span span;
    int64_t references;
};

static struct range_set mappings;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

bool ferry_devxlib_is_logical(const CFI_cdesc_t *array)
{
    return is_logical(array);
}

/* A last extent of -1 is that of an assumed size. */
bool ferry_devxlib_has_elements(const CFI_cdesc_t *array)
{
    bool any = array->base_addr != NULL;
    for (int axis = 0; any && axis < array->rank; axis++)
        any = array->dim[axis].extent > 0 ||
              (axis == array->rank - 1 && array->dim[axis].extent == -1);
    return any;
}

/* The device address of a host address, or null. */
static void *copy_of(const void *host)
{
    const int device = ferry_devxlib_device();
    int mapped = 0;
    void *copy = NULL;
    /* A call that fails takes long over its message. */
    if (ferry_is_mapped(device, host, 1, &mapped) == FERRY_OK && mapped)
        (void)ferry_mapped_address(device, host, &copy);
    return copy;
}

bool ferry_devxlib_is_mapped(const CFI_cdesc_t *array)
{
    char *const first = array->base_addr;
    if (!ferry_devxlib_has_elements(array) || memory_kind(first) == FERRY_MEM_DEVICE)
        return false;
    const void *const copy = copy_of(first);
    if (copy != first)
        return copy != NULL;
    pthread_mutex_lock(&mutex);
    const bool mapped = range_set_find(&mappings, (struct span){first, 1}) != NULL;
    pthread_mutex_unlock(&mutex);
    return mapped;
}

bool ferry_devxlib_is_on_device(const CFI_cdesc_t *array)
{
    const int kind = array->base_addr ? memory_kind(array->base_addr) : 0;
    return kind == FERRY_MEM_DEVICE || kind == FERRY_MEM_UNIFIED || ferry_devxlib_is_mapped(array);
}

/* After ferry_map, so the array is contiguous. */
void ferry_devxlib_note_map(const CFI_cdesc_t *array)
{
    struct span span = {array->base_addr, (int64_t)array->elem_len};
    for (int axis = 0; axis < array->rank; axis++)
        span.bytes *= array->dim[axis].extent;
    if (copy_of(span.start) != span.start)
        return;

    pthread_mutex_lock(&mutex);
    struct mapping *mapping = range_set_find(&mappings, span);
    if (!mapping) {
        mapping = malloc(sizeof *mapping);
        if (mapping)
            *mapping = (struct mapping){.span = span};
        if (!mapping || !range_set_add(&mappings, &mapping->span))
            stop("devxlib_map", "out of memory on the host, for the record of a mapping");
    }
    if (span.start < mapping->span.start ||
        span.start + span.bytes > mapping->span.start + mapping->span.bytes)
        stop("devxlib_map", "the array is only partly mapped: a part of it is, or an array that "
                            "was freed there was never unmapped");
    mapping->references++;
    pthread_mutex_unlock(&mutex);
}

void ferry_devxlib_note_unmap(const CFI_cdesc_t *array)
{
    pthread_mutex_lock(&mutex);
    struct mapping *const mapping = range_set_find(&mappings, (struct span){array->base_addr, 1});
    if (mapping && --mapping->references == 0) {
        range_set_remove(&mappings, &mapping->span);
        free(mapping);
    }
    pthread_mutex_unlock(&mutex);
}
