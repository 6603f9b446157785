/* Ferry's mappings are made by `target enter data`, once it is sure not to abort. Each has one
   reference in OpenMP's table, and ferry_map's are counted here. */
#include "memory/mapping.h"

#include "core/arithmetic.h"
#include "core/counters.h"
#include "core/tree.h"
#include "memory/block.h"
#include "runtime/declared.h"
#include "runtime/device.h"
#include "runtime/present_table.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

enum { INNER_PROBES = 32, MAX_BLOCK_PROBES = 1024, MIN_BLOCK_STEP = 256, MAX_REFERENCES = 1 << 16 };

struct mapping {
    struct tree_node place;
    struct span host;
    char *copy;
    struct block *block; /* of the copy; null if the device shares the host's memory */
    int64_t references;
    bool in_block; /* counted in mappings_in_blocks */
};

_Atomic int64_t mappings_in_blocks;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct tree mappings[MAX_DEVICES];

/* Every host address is below this. */
static const struct span all_memory = {.bytes = INT64_MAX};

static struct mapping *first_meeting(int device, struct span host)
{
    return RECORD_OF(tree_find_bytes(&mappings[device], host.start, host.bytes), struct mapping,
                     place);
}

static void forget(int device, struct mapping *mapping)
{
    if (mapping->block)
        registry_remove(mapping->block);
    tree_drop(&mappings[device], &mapping->place);
    mappings_in_blocks -= mapping->in_block;
    free(mapping);
}

/* By the user's `exit data`. One that was made again at the same device address passes as ours. */
static bool was_ended(int device, const struct mapping *mapping)
{
    const int64_t last = mapping->host.bytes - 1;
    return present_user_can_end() && mapping->block &&
           (present_address(device, mapping->host.start) != mapping->copy ||
            present_address(device, mapping->host.start + last) != mapping->copy + last);
}

/* One of Ferry's that shares a byte with the range. */
static struct mapping *find_ours(int device, struct span host)
{
    struct mapping *mapping;
    while ((mapping = first_meeting(device, host)) && was_ended(device, mapping))
        forget(device, mapping);
    return mapping;
}

/* The first block of a copy that starts below `end` and ends above `*from`, which moves past it. */
static struct block *next_copy(uintptr_t *from, uintptr_t end)
{
    while (*from < end) {
        const struct finding found = registry_search((const void *)*from);
        *from = found.next_start;
        if (found.block && LOAD(found.block->use) == BLOCK_MAPPED)
            return found.block;
    }
    return NULL;
}

static bool forget_copies_locked(struct span range)
{
    bool any = false;
    uintptr_t from = (uintptr_t)range.start;
    const uintptr_t end = from + (uint64_t)range.bytes;
    for (const struct block *block; present_user_can_end() && (block = next_copy(&from, end));) {
        const int device = LOAD(block->device);
        if (was_ended(device, block->owner)) {
            forget(device, block->owner);
            any = true;
        }
    }
    return any;
}

bool mappings_forget_copies_in(struct span range)
{
    uintptr_t from = (uintptr_t)range.start;
    if (!present_user_can_end() || !next_copy(&from, from + (uint64_t)range.bytes))
        return false;
    pthread_mutex_lock(&mutex);
    const bool any = forget_copies_locked(range);
    pthread_mutex_unlock(&mutex);
    return any;
}

struct coverage {
    char *copy;           /* of the range's start, if all of it lies in one mapping */
    bool partly;          /* if not, whether some of it is known to be mapped */
    struct mapping *ours; /* null in a mapping of the user's */
};

/* OpenMP tells only where single bytes are. Two of the user's mappings can lie as far apart on the
   device as on the host, so the ends agreeing is not enough. */
static struct coverage look_up_users(int device, struct span host)
{
    char *first = present_address(device, host.start);
    if (!first) {
        present_load_images(device);
        first = present_address(device, host.start);
    }
    const char *const last = present_address(device, host.start + host.bytes - 1);
    if (!first && !last && present_everywhere(device))
        return (struct coverage){.copy = host.start};
    bool whole = first && (uintptr_t)last - (uintptr_t)first == (uint64_t)host.bytes - 1;
    const int64_t step = divide_up(host.bytes, INNER_PROBES);
    for (int64_t offset = step; whole && offset < host.bytes; offset += step)
        whole = present_address(device, host.start + offset) == first + offset;
    return (struct coverage){.copy = whole ? first : NULL, .partly = !whole && (first || last)};
}

static struct coverage look_up(int device, struct span host)
{
    struct mapping *ours = first_meeting(device, host);
    if (ours && ours->block && present_user_can_end() &&
        !present_confirms(device, ours->host.start, (size_t)ours->host.bytes, ours->copy))
        ours = find_ours(device, host);
    if (!ours)
        return look_up_users(device, host);
    const int64_t offset = (int64_t)((uintptr_t)host.start - (uintptr_t)ours->host.start);
    if (offset < 0 || host.bytes > ours->host.bytes - offset)
        return (struct coverage){.partly = true};
    return (struct coverage){.copy = ours->copy + offset, .ours = ours};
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

int mapping_first_device(const char *host)
{
    static _Atomic bool has_images[MAX_DEVICES];
    const int count = host ? device_count() : 0;
    for (int device = 0; device < count; device++) {
        if (!device_was_used(device) || device_is_lost(device))
            continue;
        if (!has_images[device]) {
            present_load_images(device);
            has_images[device] = true;
        }
        const char *const copy = present_address(device, host);
        if (copy && copy != host)
            return device;
    }
    return FERRY_HOST;
}

static void remove_mapping(int device, struct mapping *mapping)
{
    const struct span host = mapping->host;
    /* The record goes first, as the runtime may give the address to another thread at once. */
    forget(device, mapping);
    present_exit(device, host.start, (size_t)host.bytes);
    block_note_room(device);
}

static bool is_mappable(const struct block *block)
{
    return block && LOAD(block->kind) != FERRY_MEM_DEVICE && LOAD(block->device) != FERRY_HOST;
}

/* False if the host is out of memory. */
static bool record_mapping(int device, struct span host, char *copy)
{
    const bool shared = copy == host.start;
    if (!shared)
        (void)forget_copies_locked((struct span){copy, host.bytes});
    struct mapping *const mapping = malloc(sizeof *mapping);
    if (!mapping)
        return false;
    *mapping = (struct mapping){.host = host, .copy = copy, .references = 1};
    tree_add_bytes(&mappings[device], &mapping->place, host.start, host.bytes);
    mapping->in_block = is_mappable(registry_find(host.start));
    mappings_in_blocks += mapping->in_block;
    if (shared)
        return true;
    mapping->block = registry_add(copy, host.bytes, device, FERRY_MEM_DEVICE, BLOCK_MAPPED,
                                  (struct raw_memory){0});
    if (!mapping->block) {
        forget(device, mapping);
        return false;
    }
    mapping->block->owner = mapping;
    return true;
}

static ferry_status enter_mapping(int device, struct span host, struct raw_memory room, char **copy)
{
    *copy = present_enter(device, host.start, (size_t)host.bytes, room);
    if (!*copy)
        return refuse(device, host, true);
    if (record_mapping(device, host, *copy))
        return FERRY_OK;
    present_exit(device, host.start, (size_t)host.bytes);
    return FAIL(FERRY_ERR_MEMORY, "out of memory on the host, for the record of a mapping");
}

/* Leaves `*copy` null if a new mapping is needed and there is no `*room` to give up for it. */
static ferry_status retain_locked(int device, struct span host, struct raw_memory *room,
                                  char **copy)
{
    const struct coverage found = look_up(device, host);
    *copy = found.copy;
    if (found.partly)
        return refuse(device, host, true);
    if (found.ours) {
        found.ours->references++;
    } else if (found.copy) {
        present_retain(device, host.start);
    } else if (room->base) {
        const struct raw_memory given = *room;
        room->base = NULL;
        return enter_mapping(device, host, given, copy);
    }
    return FERRY_OK;
}

ferry_status mapping_retain(int device, struct span host, char **copy)
{
    for (struct raw_memory room = {0};;) {
        pthread_mutex_lock(&mutex);
        const ferry_status status = retain_locked(device, host, &room, copy);
        pthread_mutex_unlock(&mutex);
        if (room.base) {
            raw_memory_free(device, FERRY_MEM_DEVICE, room);
            block_note_room(device);
        }
        if (status != FERRY_OK || *copy)
            return status;
        TRY(declared_check(host.start, (size_t)host.bytes));
        /* Not under the lock: making room can wait for a callback that looks up a mapping. */
        void *data;
        TRY(block_find_room(device, FERRY_MEM_DEVICE, host.bytes, MAY_WAIT, &room, &data));
    }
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

static const char *search_block(const struct block *block, const char *from)
{
    const int64_t bytes = LOAD(block->capacity);
    return present_search(LOAD(block->device), from,
                          (size_t)((const char *)block_data(block) + bytes - from),
                          (size_t)max64(MIN_BLOCK_STEP, bytes / MAX_BLOCK_PROBES));
}

static bool user_has_mapped(const struct block *block)
{
    for (const char *at = block_data(block); (at = search_block(block, at));) {
        const struct mapping *const ours =
            find_ours(LOAD(block->device), (struct span){(char *)at, 1});
        if (!ours)
            return true;
        at = ours->host.start + ours->host.bytes;
    }
    return false;
}

ferry_status mappings_check_free(const struct block *block, int ending)
{
    if (!is_mappable(block))
        return FERRY_OK;
    const struct span range = {block_data(block), LOAD(block->capacity)};
    int holder = FERRY_HOST;
    pthread_mutex_lock(&mutex);
    for (int device = 0; device < device_count() && holder == FERRY_HOST; device++)
        if (!device_is_lost(device) && ((device != ending && find_ours(device, range)) ||
                                        (device == LOAD(block->device) && user_has_mapped(block))))
            holder = device;
    pthread_mutex_unlock(&mutex);
    if (holder != FERRY_HOST)
        return FAIL(FERRY_ERR_BUSY, "the %s block at %p is mapped on device %d; unmap it first",
                    kind_name(LOAD(block->kind)), (void *)range.start, holder);
    return FERRY_OK;
}

/* OpenMP does not tell the count of references, and that of an association is infinite. */
bool mappings_end_users_in(const struct block *block)
{
    if (!is_mappable(block))
        return true;
    const int device = LOAD(block->device);
    int tries = 0;
    for (const char *at = block_data(block); (at = search_block(block, at));) {
        present_release(device, at);
        if (present_address(device, at) && ++tries == MAX_REFERENCES)
            return false;
    }
    return true;
}

void mappings_end_in(const struct block *block)
{
    if (!is_mappable(block))
        return;
    const struct span range = {block_data(block), LOAD(block->capacity)};
    pthread_mutex_lock(&mutex);
    for (int device = 0; device < device_count(); device++)
        for (struct mapping *mapping; (mapping = find_ours(device, range));)
            remove_mapping(device, mapping);
    pthread_mutex_unlock(&mutex);
    (void)mappings_end_users_in(block);
}

void mappings_release_device(int device)
{
    if (device == FERRY_HOST)
        return;
    pthread_mutex_lock(&mutex);
    for (struct mapping *mapping; (mapping = find_ours(device, all_memory));)
        remove_mapping(device, mapping);
    pthread_mutex_unlock(&mutex);
}

static void report_device(struct report *report, int device)
{
    struct span rest = all_memory;
    for (const struct mapping *mapping; (mapping = find_ours(device, rest));) {
        report_line(report, "mapped array", device, mapping->host.start, mapping->host.bytes, NULL);
        rest.start = mapping->host.start + mapping->host.bytes;
    }
}

void mappings_report(struct report *report)
{
    pthread_mutex_lock(&mutex);
    for (int device = 0; device < MAX_DEVICES; device++)
        report_device(report, device);
    pthread_mutex_unlock(&mutex);
}
