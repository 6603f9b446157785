/* The life of a managed array. */
#include "core/entry.h"
#include "managed/state.h"
#include "memory/memory.h"
#include "memory/range_set.h"

#include <inttypes.h>
#include <stdlib.h>

TAILQ_HEAD(array_list, ferry_managed);

static struct array_list arrays = TAILQ_HEAD_INITIALIZER(arrays);
static struct array_list spare_records = TAILQ_HEAD_INITIALIZER(spare_records);
static struct range_set adopted;

ferry_status array_check(const ferry_managed *array)
{
    NEED(array);
    if (!array->home)
        return FAIL(FERRY_ERR_ARGUMENT, "array %p was destroyed", (const void *)array);
    return FERRY_OK;
}

static bool is_adopted(const ferry_managed *array)
{
    return !array->allocation && array->host.bytes > 0;
}

static struct copy *copy_on(const ferry_managed *array, int device)
{
    struct copy *copy = array->home->next;
    while (copy && copy->device != device)
        copy = copy->next;
    return copy;
}

static struct access *access_on(const ferry_managed *array, int device)
{
    struct access *access = array->accesses;
    while (access && !(access->copy && access->copy->device == device))
        access = access->next;
    return access;
}

/* The acquires on the device end with it. */
static ferry_status leave_device(ferry_managed *array, int device)
{
    moving_begin(array);
    ferry_status status = FERRY_OK;
    for (struct access *access; (access = access_on(array, device));)
        access_remove(array, access);
    for (struct copy *copy; status == FERRY_OK && (copy = copy_on(array, device));)
        status = residency_retire(copy, array->home);
    moving_end(array);
    return status;
}

static ferry_status release_device(int device)
{
    if (device == FERRY_HOST)
        return FERRY_OK;
    ferry_status status = FERRY_OK;
    managed_lock();
    for (ferry_managed *array = TAILQ_FIRST(&arrays); array && status == FERRY_OK;) {
        /* The wait for an array that is being destroyed would lose the place in the list. */
        if (array->moving) {
            managed_await_change();
            array = TAILQ_FIRST(&arrays);
            continue;
        }
        status = leave_device(array, device);
        array = TAILQ_NEXT(array, link);
    }
    managed_unlock();
    return status;
}

static void report_arrays(struct report *report)
{
    managed_lock();
    for (const ferry_managed *array = TAILQ_FIRST(&arrays); array; array = TAILQ_NEXT(array, link))
        report_line(report, "managed array", FERRY_HOST, array->host.start, array->host.bytes,
                    array->label);
    managed_unlock();
}

static bool has_adopted(struct span range)
{
    managed_lock();
    const bool found = range_set_find(&adopted, range) != NULL;
    managed_unlock();
    return found;
}

static const struct reclaimer managed_arrays = {residency_evict, release_device, report_arrays,
                                                has_adopted};

static ferry_status out_of_records(void)
{
    return FAIL(FERRY_ERR_MEMORY, "out of memory on the host, for the records of an array");
}

static ferry_status add_array(struct span host, int type, void *allocation, ferry_managed **out)
{
    if (!allocation && host.bytes > 0 && range_set_find(&adopted, host))
        return FAIL(FERRY_ERR_BUSY, "host, at %p, overlaps a buffer that is adopted already",
                    (void *)host.start);
    if (TAILQ_EMPTY(&spare_records)) {
        ferry_managed *const record = calloc(1, sizeof *record);
        if (!record)
            return out_of_records();
        TAILQ_INSERT_TAIL(&spare_records, record, link);
    }
    ferry_managed *const array = TAILQ_FIRST(&spare_records);
    array->host = host;
    array->type = type;
    array->allocation = allocation;
    struct copy *const home = copy_new(array, FERRY_HOST, pages_of_bytes(0, host.bytes));
    if (!home || (is_adopted(array) && !range_set_add(&adopted, &array->host))) {
        free(home);
        return out_of_records();
    }
    home->data = host.start;
    copy_mark(home, home->pages, true);
    array->home = home;
    TAILQ_REMOVE(&spare_records, array, link);
    TAILQ_INSERT_TAIL(&arrays, array, link);
    STORE(reclaimer, &managed_arrays);
    *out = array;
    return FERRY_OK;
}

static ferry_status check_shape(int type, int64_t count)
{
    if (type < FERRY_I8 || type > FERRY_C64)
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
    const int64_t bytes = count * type_width(type);
    /* calloc leaves large blocks untouched, so pages that stay on a device cost the host nothing.
     */
    char *const allocation = calloc(1, (size_t)bytes + MEMORY_ALIGNMENT);
    if (!allocation)
        return FAIL(FERRY_ERR_MEMORY, "out of memory: count needs %" PRId64 " bytes on the host",
                    bytes);
    const struct span host = {allocation + -(uintptr_t)allocation % MEMORY_ALIGNMENT, bytes};
    managed_lock();
    const ferry_status status = add_array(host, type, allocation, out);
    managed_unlock();
    if (status != FERRY_OK)
        free(allocation);
    return status;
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
    const struct span span = {host, count * type_width(type)};
    TRY(memory_check_range("host", FERRY_HOST, host, span.bytes));
    const bool in_block = count > 0 && registry_find(host);
    managed_lock();
    const ferry_status status = add_array(span, type, NULL, out);
    if (status == FERRY_OK && in_block) {
        (*out)->in_block = true;
        homes_in_blocks++;
    }
    managed_unlock();
    return status;
}

static int64_t count_held(const ferry_managed *array)
{
    int64_t held = 0;
    for (const struct access *access = array->accesses; access; access = access->next)
        held += !access->released;
    return held;
}

static ferry_status await_rest(ferry_managed *array)
{
    for (;;) {
        TRY(array_check(array));
        if (count_held(array) > 0)
            return FAIL(FERRY_ERR_BUSY, "array is still acquired, %" PRId64 " times",
                        count_held(array));
        accesses_prune(array);
        if (array->accesses)
            TRY(managed_await_point(access_pending(array->accesses)));
        else if (array->moving)
            managed_await_change();
        else
            return FERRY_OK;
    }
}

static ferry_status destroy_locked(ferry_managed *array)
{
    TRY(await_rest(array));
    struct copy *const home = array->home;
    moving_begin(array);
    ferry_status status = is_adopted(array) ? copy_refresh(home, home->pages) : FERRY_OK;
    while (status == FERRY_OK && home->next)
        status = residency_retire(home->next, NULL);
    moving_end(array);
    TRY(status);

    if (is_adopted(array))
        range_set_remove(&adopted, &array->host);
    homes_in_blocks -= array->in_block;
    array->in_block = false;
    free(array->label);
    free(home);
    array->label = NULL;
    array->home = NULL;
    TAILQ_REMOVE(&arrays, array, link);
    TAILQ_INSERT_TAIL(&spare_records, array, link);
    return FERRY_OK;
}

ferry_status ferry_managed_destroy(ferry_managed *array)
{
    TRY(enter(__func__));
    if (!array)
        return FERRY_OK;
    managed_lock();
    const ferry_status status = destroy_locked(array);
    void *const allocation = status == FERRY_OK ? array->allocation : NULL;
    managed_unlock();
    free(allocation);
    return status;
}

ferry_status ferry_managed_set_label(ferry_managed *array, const char *label)
{
    TRY(enter(__func__));
    char *unused;
    TRY(label_copy(label, &unused));
    managed_lock();
    const ferry_status status = array_check(array);
    if (status == FERRY_OK) {
        char *const old = array->label;
        array->label = unused;
        unused = old;
    }
    managed_unlock();
    free(unused);
    return status;
}

static ferry_status get_locked(const ferry_managed *array, int key, int64_t *value)
{
    TRY(array_check(array));
    int64_t resident = 0;
    for (const struct copy *copy = array->home->next; copy; copy = copy->next)
        resident += bytes_in(array, copy->pages);
    const int64_t values[] = {
        [FERRY_MANAGED_TYPE] = array->type,
        [FERRY_MANAGED_COUNT] = array->host.bytes / type_width(array->type),
        [FERRY_MANAGED_ACQUIRED] = count_held(array),
        [FERRY_MANAGED_RESIDENT] = resident,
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
