/* A `map` clause aborts when the device is full, so Ferry allocates the copy itself and associates
   it. OpenMP counts no references to such an entry, and so they are counted here. */
#include "memory/mapping.h"

#include "core/arithmetic.h"
#include "core/counters.h"
#include "memory/block.h"
#include "memory/range_set.h"
#include "runtime/present_table.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

enum { INNER_PROBES = 32 };

struct mapping {
    struct span host;
    struct block *copy;
    int64_t references;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct range_set mappings[MAX_DEVICES];

struct coverage {
    char *copy;           /* of the range's start, if all of it lies in one mapping */
    bool partly;          /* if not, whether some of it is known to be mapped */
    struct mapping *ours; /* null in a mapping of the user's */
};

/* OpenMP tells only where single bytes are. Two of the user's mappings can lie as far apart on the
   device as on the host, so the ends agreeing is not enough. */
static struct coverage look_up_users(int device, struct span host)
{
    char *const first = present_address(device, host.start);
    const char *const last = present_address(device, host.start + host.bytes - 1);
    bool whole = first && (uintptr_t)last - (uintptr_t)first == (uint64_t)host.bytes - 1;
    const int64_t step = divide_up(host.bytes, INNER_PROBES);
    for (int64_t offset = step; whole && offset < host.bytes; offset += step)
        whole = present_address(device, host.start + offset) == first + offset;
    return (struct coverage){.copy = whole ? first : NULL, .partly = !whole && (first || last)};
}

static struct coverage look_up(int device, struct span host)
{
    struct mapping *const ours = range_set_find(&mappings[device], host);
    if (!ours)
        return look_up_users(device, host);
    const int64_t offset = (int64_t)((uintptr_t)host.start - (uintptr_t)ours->host.start);
    if (offset < 0 || host.bytes > ours->host.bytes - offset)
        return (struct coverage){.partly = true};
    return (struct coverage){.copy = (char *)block_data(ours->copy) + offset, .ours = ours};
}

static struct coverage lock_and_look_up(int device, struct span host)
{
    pthread_mutex_lock(&mutex);
    const struct coverage found = look_up(device, host);
    pthread_mutex_unlock(&mutex);
    return found;
}

static ferry_status refuse(int device, struct span host, bool partly)
{
    return FAIL(FERRY_ERR_NOT_MAPPED, "host, %" PRId64 " bytes at %p, is %s on device %d",
                host.bytes, (void *)host.start,
                partly ? "only partly mapped, or mapped in several pieces," : "not mapped", device);
}

char *mapping_find(int device, struct span host)
{
    return lock_and_look_up(device, host).copy;
}

ferry_status mapping_require(int device, struct span host, char **copy)
{
    const struct coverage found = lock_and_look_up(device, host);
    *copy = found.copy;
    return found.copy ? FERRY_OK : refuse(device, host, found.partly);
}

static ferry_status enter_mapping(int device, struct span host, struct block *copy)
{
    struct mapping *const mapping = malloc(sizeof *mapping);
    if (mapping)
        *mapping = (struct mapping){.host = host, .copy = copy, .references = 1};
    if (!mapping || !range_set_add(&mappings[device], &mapping->host)) {
        free(mapping);
        return FAIL(FERRY_ERR_MEMORY, "out of memory on the host, for the record of a mapping");
    }
    if (present_associate(device, host.start, (size_t)host.bytes, block_data(copy)))
        return FERRY_OK;
    range_set_remove(&mappings[device], &mapping->host);
    free(mapping);
    return refuse(device, host, true);
}

/* Leaves `*copy` null if a new mapping is needed and there is no `*spare` to make it from. */
static ferry_status retain_locked(int device, struct span host, struct block **spare, char **copy)
{
    const struct coverage found = look_up(device, host);
    *copy = found.copy;
    if (found.partly)
        return refuse(device, host, true);
    if (found.ours) {
        found.ours->references++;
    } else if (found.copy) {
        present_retain(device, host.start);
    } else if (*spare) {
        TRY(enter_mapping(device, host, *spare));
        *copy = block_data(*spare);
        *spare = NULL;
    }
    return FERRY_OK;
}

ferry_status mapping_retain(int device, struct span host, char **copy)
{
    for (struct block *spare = NULL;;) {
        pthread_mutex_lock(&mutex);
        const ferry_status status = retain_locked(device, host, &spare, copy);
        pthread_mutex_unlock(&mutex);
        if (spare)
            block_destroy(spare);
        if (status != FERRY_OK || *copy)
            return status;
        /* Not under the lock: making room can wait for a callback that looks up a mapping. */
        TRY(block_create(device, FERRY_MEM_DEVICE, host.bytes, BLOCK_MAPPED, MAY_WAIT, &spare));
    }
}

static void remove_mapping(int device, struct mapping *mapping)
{
    present_disassociate(device, mapping->host.start);
    range_set_remove(&mappings[device], &mapping->host);
    block_destroy(mapping->copy);
    free(mapping);
}

ferry_status mapping_release(int device, struct span host)
{
    pthread_mutex_lock(&mutex);
    const struct coverage found = look_up(device, host);
    if (found.ours && --found.ours->references == 0)
        remove_mapping(device, found.ours);
    else if (found.copy && !found.ours)
        present_release(device, host.start);
    pthread_mutex_unlock(&mutex);
    return found.copy ? FERRY_OK : refuse(device, host, found.partly);
}

/* Every host address is below this. */
static const struct span all_memory = {.bytes = INT64_MAX};

void mappings_release_device(int device)
{
    if (device == FERRY_HOST)
        return;
    pthread_mutex_lock(&mutex);
    for (struct mapping *mapping; (mapping = range_set_find(&mappings[device], all_memory));)
        remove_mapping(device, mapping);
    pthread_mutex_unlock(&mutex);
}

/* twalk would pass no context. */
static void report_between(struct report *report, int device, uintptr_t low, uintptr_t high)
{
    const struct span range = {.start = (char *)low, .bytes = (int64_t)(high - low)};
    const struct mapping *const mapping =
        low < high ? range_set_find(&mappings[device], range) : NULL;
    if (!mapping)
        return;
    const struct span host = mapping->host;
    report_between(report, device, low, (uintptr_t)host.start);
    report_line(report, "mapped array", device, host.start, host.bytes, NULL);
    report_between(report, device, (uintptr_t)host.start + (uint64_t)host.bytes, high);
}

void mappings_report(struct report *report)
{
    pthread_mutex_lock(&mutex);
    for (int device = 0; device < MAX_DEVICES; device++)
        report_between(report, device, 0, (uintptr_t)all_memory.bytes);
    pthread_mutex_unlock(&mutex);
}
