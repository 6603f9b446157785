/* Whether an array is mapped. Where it is its own device copy, as on the host, Ferry says that it
   always is; so those mappings are counted here. */
#include "core/tree.h"
#include "devxlib.h"

#include <pthread.h>
#include <stdlib.h>

struct mapping {
    struct tree_node place;
    const char *start, *end;
    int64_t references;
};

static struct tree mappings;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct mapping *find(const void *start, int64_t bytes)
{
    return RECORD_OF(tree_find_bytes(&mappings, start, bytes), struct mapping, place);
}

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
    const bool mapped = find(first, 1) != NULL;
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
    const char *const start = array->base_addr;
    int64_t bytes = (int64_t)array->elem_len;
    for (int axis = 0; axis < array->rank; axis++)
        bytes *= array->dim[axis].extent;
    if (copy_of(start) != start)
        return;

    pthread_mutex_lock(&mutex);
    struct mapping *mapping = find(start, bytes);
    if (!mapping) {
        mapping = malloc(sizeof *mapping);
        if (!mapping)
            stop("devxlib_map", "out of memory on the host, for the record of a mapping");
        *mapping = (struct mapping){.start = start, .end = start + bytes};
        tree_add_bytes(&mappings, &mapping->place, start, bytes);
    }
    if (start < mapping->start || start + bytes > mapping->end)
        stop("devxlib_map", "the array is only partly mapped: a part of it is, or an array that "
                            "was freed there was never unmapped");
    mapping->references++;
    pthread_mutex_unlock(&mutex);
}

void ferry_devxlib_note_unmap(const CFI_cdesc_t *array)
{
    pthread_mutex_lock(&mutex);
    struct mapping *const mapping = find(array->base_addr, 1);
    if (mapping && --mapping->references == 0) {
        tree_drop(&mappings, &mapping->place);
        free(mapping);
    }
    pthread_mutex_unlock(&mutex);
}
