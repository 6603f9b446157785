/* The life of a managed array. */
#include "core/entry.h"
#include "core/handle.h"
#include "core/tree.h"
#include "managed/state.h"
#include "memory/memory.h"

#include <inttypes.h>
#include <stdlib.h>

static struct link arrays = EMPTY_LIST(arrays);
static struct tree adopted;

ferry_status array_find(const ferry_managed *handle, struct array **out)
{
    if (!handle)
        return FAIL(FERRY_ERR_ARGUMENT, "array is null");
    *out = handle_object(HANDLE_MANAGED, handle);
    if (!*out || (*out)->dying)
        return FAIL(FERRY_ERR_ARGUMENT, "array %p was destroyed, or is no managed array",
                    (const void *)handle);
    return FERRY_OK;
}

static struct array *array_after(const struct link *link)
{
    return RECORD_OF(list_next(&arrays, link), struct array, link);
}

/* The first that does not start before the page. */
static struct copy *copy_on(const struct array *array, int device, int64_t page)
{
    const struct tree_node *node = tree_from(&array->copies, page, 0);
    while (node && copy_at(node)->device != device)
        node = tree_after(node);
    return copy_at(node);
}

/* The acquires on the device end with it. */
static ferry_status leave_device(struct array *array, int device)
{
    moving_begin(array);
    ferry_status status = FERRY_OK;
    int64_t page = 0;
    for (struct copy *copy; (copy = copy_on(array, device, page)) && status == FERRY_OK;) {
        page = copy->pages.first;
        while (!copy_is_idle(copy))
            access_remove(array, copy_oldest_user(copy));
        status = residency_retire(copy, array->home);
    }
    moving_end(array);
    return status;
}

static ferry_status release_device(int device)
{
    if (device == FERRY_HOST)
        return FERRY_OK;
    ferry_status status = FERRY_OK;
    managed_lock();
    for (struct array *array = array_after(&arrays); array && status == FERRY_OK;) {
        /* The wait for an array that is being destroyed would lose the place in the list. */
        if (array->moving) {
            managed_await_change();
            array = array_after(&arrays);
            continue;
        }
        status = leave_device(array, device);
        array = array_after(&array->link);
    }
    managed_unlock();
    return status;
}

static void report_arrays(struct report *report)
{
    managed_lock();
    for (const struct array *array = array_after(&arrays); array; array = array_after(&array->link))
        report_line(report, "managed array", FERRY_HOST, array->host.start, array->host.bytes,
                    array->label);
    managed_unlock();
}

static bool has_adopted(struct span range)
{
    managed_lock();
    const bool found = tree_find_bytes(&adopted, range.start, range.bytes) != NULL;
    managed_unlock();
    return found;
}

static const struct reclaimer managed_arrays = {residency_evict, release_device, report_arrays,
                                                has_adopted};

static ferry_status list_array(struct array *array, ferry_managed **out)
{
    const struct span host = array->host;
    if (array->adopted && tree_find_bytes(&adopted, host.start, host.bytes))
        return FAIL(FERRY_ERR_BUSY, "host, at %p, overlaps a buffer that is adopted already",
                    (void *)host.start);
    void *handle = NULL;
    if (handle_open(HANDLE_MANAGED, array, &handle) != FERRY_OK)
        return FAIL(FERRY_ERR_MEMORY, "out of memory on the host, for the records of an array");
    if (array->adopted)
        tree_add_bytes(&adopted, &array->place, host.start, host.bytes);
    array->in_block = array->adopted && registry_find(host.start);
    homes_in_blocks += array->in_block;
    list_append(&arrays, &array->link);
    STORE(reclaimer, &managed_arrays);
    *out = handle;
    return FERRY_OK;
}

/* With no `host`, it gets memory of its own. calloc leaves a block untouched if it maps one, so a
   large array's pages that stay on a device cost the host nothing. */
static ferry_status add_array(char *host, int64_t bytes, int type, ferry_managed **out)
{
    const struct pages pages = pages_of_bytes(0, bytes);
    const size_t records = sizeof(struct array) + copy_record_bytes(pages);
    struct array *const array = calloc(1, records + (host ? 0 : (size_t)bytes + MEMORY_ALIGNMENT));
    if (!array)
        return FAIL(FERRY_ERR_MEMORY, "out of memory: count needs %" PRId64 " bytes on the host",
                    host ? (int64_t)records : bytes);
    char *const own = (char *)array + records;
    array->host = (struct span){host ? host : own + -(uintptr_t)own % MEMORY_ALIGNMENT, bytes};
    array->type = type;
    array->adopted = host && bytes > 0;
    array->home = copy_init(array + 1, array, FERRY_HOST, pages);
    array->home->data = array->host.start;
    copy_mark(array->home, pages, true);
    managed_lock();
    const ferry_status status = list_array(array, out);
    managed_unlock();
    if (status != FERRY_OK)
        free(array);
    return status;
}

static ferry_status check_shape(int type, int64_t count)
{
    if (!type_is_valid(type))
        return FAIL(FERRY_ERR_ARGUMENT, "type is %d, which is no element type", type);
    if (count < 0)
        return FAIL(FERRY_ERR_ARGUMENT, "count is %" PRId64 ", which is negative", count);
    if (count > VIEW_MAX_BYTES / type_width(type))
        return FAIL(FERRY_ERR_ARGUMENT, "count is %" PRId64 ", which makes more than 2^60 bytes",
                    count);
    return FERRY_OK;
}

ferry_status ferry_managed_create(int type, int64_t count, ferry_managed **out)
{
    if (out)
        *out = NULL;
    TRY(enter(__func__));
    NEED(out);
    TRY(check_shape(type, count));
    return add_array(NULL, count * type_width(type), type, out);
}

ferry_status ferry_managed_adopt(void *host, int type, int64_t count, ferry_managed **out)
{
    if (out)
        *out = NULL;
    TRY(enter(__func__));
    NEED(out);
    TRY(check_shape(type, count));
    if (count > 0)
        NEED(host);
    const int64_t bytes = count * type_width(type);
    TRY(memory_check_range("host", FERRY_HOST, host, bytes));
    return add_array(host, bytes, type, out);
}

/* Another thread may destroy the array during each wait. */
static ferry_status await_rest(const ferry_managed *handle, struct array **out)
{
    for (;;) {
        TRY(array_find(handle, out));
        struct array *const array = *out;
        if (array->held_count > 0)
            return FAIL(FERRY_ERR_BUSY, "array is still acquired, %" PRId64 " times",
                        array->held_count);
        const struct tree_node *const node = array->in_flight[!array->in_flight[0].root].root;
        if (node) {
            struct access *const access = RECORD_OF(node, struct access, place);
            const struct stream_point pending = access_pending(access);
            if (pending.stream)
                TRY(managed_await_point(pending));
            else
                access_remove(array, access);
        } else if (array->moving) {
            managed_await_change();
        } else {
            return FERRY_OK;
        }
    }
}

/* The caller frees `*out`, which by then no one else can find. */
static ferry_status destroy_locked(const ferry_managed *handle, struct array **out)
{
    TRY(await_rest(handle, out));
    struct array *const array = *out;
    array->dying = true;
    moving_begin(array);
    ferry_status status = array->adopted ? copy_refresh(array->home, array->home->pages) : FERRY_OK;
    while (status == FERRY_OK && array->copies.root)
        status = residency_retire(copy_at(tree_last(&array->copies)), NULL);
    moving_end(array);
    array->dying = false;
    TRY(status);

    if (array->adopted)
        tree_drop(&adopted, &array->place);
    homes_in_blocks -= array->in_block;
    link_remove(&array->link);
    (void)handle_close(HANDLE_MANAGED, handle);
    return FERRY_OK;
}

ferry_status ferry_managed_destroy(ferry_managed *array)
{
    TRY(enter(__func__));
    if (!array)
        return FERRY_OK;
    struct array *record;
    managed_lock();
    const ferry_status status = destroy_locked(array, &record);
    managed_unlock();
    TRY(status);
    free(record->label);
    free(record);
    return FERRY_OK;
}

ferry_status ferry_managed_set_label(ferry_managed *array, const char *label)
{
    TRY(enter(__func__));
    char *unused;
    TRY(label_copy(label, &unused));
    struct array *record;
    managed_lock();
    const ferry_status status = array_find(array, &record);
    if (status == FERRY_OK) {
        char *const old = record->label;
        record->label = unused;
        unused = old;
    }
    managed_unlock();
    free(unused);
    return status;
}

static ferry_status get_locked(const ferry_managed *handle, int key, int64_t *value)
{
    struct array *array;
    TRY(array_find(handle, &array));
    const int64_t values[] = {
        [FERRY_MANAGED_TYPE] = array->type,
        [FERRY_MANAGED_COUNT] = array->host.bytes / type_width(array->type),
        [FERRY_MANAGED_ACQUIRED] = array->held_count,
        [FERRY_MANAGED_RESIDENT] = array->resident_bytes,
    };
    *value = values[key];
    return FERRY_OK;
}

ferry_status ferry_managed_get(const ferry_managed *array, int key, int64_t *value)
{
    TRY(enter(__func__));
    NEED(value);
    if (key < FERRY_MANAGED_TYPE || key > FERRY_MANAGED_RESIDENT)
        return FAIL(FERRY_ERR_ARGUMENT, "key is %d, which is no FERRY_MANAGED_ key", key);
    managed_lock();
    const ferry_status status = get_locked(array, key, value);
    managed_unlock();
    return status;
}
