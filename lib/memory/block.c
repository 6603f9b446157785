#include "memory/block.h"

#include "core/counters.h"
#include "memory/constant.h"
#include "memory/mapping.h"
#include "memory/pool.h"
#include "runtime/device.h"

#include <inttypes.h>
#include <stdio.h>

const struct reclaimer *_Atomic reclaimer;
_Atomic int64_t homes_in_blocks;

/* OpenMP does not tell the size of a device, but none has this much, so no eviction could help. */
static const int64_t beyond_any_device = INT64_C(1) << 44;

static _Atomic uint64_t blocks_destroyed[1 + MAX_DEVICES];

const char *kind_name(int kind)
{
    return kind == FERRY_MEM_DEVICE ? "device" : kind == FERRY_MEM_PINNED ? "pinned" : "unified";
}

struct device_phrase device_phrase(int device)
{
    struct device_phrase name = {"the host"};
    if (device != FERRY_HOST)
        (void)snprintf(name.text, sizeof name.text, "device %d", device);
    return name;
}

ferry_status block_search_homes(const struct block *block)
{
    const bool host_can_use =
        LOAD(block->kind) != FERRY_MEM_DEVICE || LOAD(block->device) == FERRY_HOST;
    if (host_can_use &&
        LOAD(reclaimer)->has_adopted((struct span){block_data(block), LOAD(block->capacity)}))
        return FAIL(FERRY_ERR_BUSY,
                    "the block at %p is adopted by a managed array; destroy the array first",
                    block_data(block));
    return FERRY_OK;
}

/* Cached blocks go before managed arrays, which cost transfers. */
static ferry_status reclaim(int device, int kind, int64_t bytes, enum patience patience,
                            bool *progress)
{
    *progress =
        pool_release(device, kind == FERRY_MEM_PINNED ? kind : FERRY_MEM_DEVICE, bytes, patience);
    *progress = *progress || (kind == FERRY_MEM_DEVICE && constants_forget(device));
    const struct reclaimer *const managed = LOAD(reclaimer);
    if (*progress || !managed || kind != FERRY_MEM_DEVICE)
        return FERRY_OK;
    return managed->evict(device, bytes, patience, progress);
}

static ferry_status fail_to_allocate(int device, int kind, int64_t bytes)
{
    TRY(device_check_refusal(device));
    if (kind == FERRY_MEM_UNIFIED && !raw_memory_has_unified(device))
        return FAIL(FERRY_ERR_UNSUPPORTED,
                    "kind is FERRY_MEM_UNIFIED, and the runtime has none for device %d; "
                    "a managed array works without it",
                    device);
    return FAIL(FERRY_ERR_MEMORY, "out of memory: %" PRId64 " bytes of %s memory for %s", bytes,
                kind_name(kind), device_phrase(device).text);
}

ferry_status block_find_room(int device, int kind, int64_t bytes, enum patience patience,
                             struct raw_memory *raw, void **data)
{
    for (;;) {
        const uint64_t destroyed = LOAD(blocks_destroyed[1 + device]);
        *data = raw_memory_alloc(device, kind, (size_t)bytes, raw);
        if (*data)
            return FERRY_OK;
        if (bytes >= beyond_any_device)
            return fail_to_allocate(device, kind, bytes);
        bool progress;
        TRY(reclaim(device, kind, bytes, NEVER_WAIT, &progress));
        if (!progress && patience == MAY_WAIT)
            TRY(reclaim(device, kind, bytes, MAY_WAIT, &progress));
        /* Another thread may have made the room since the attempt. */
        if (!progress && LOAD(blocks_destroyed[1 + device]) == destroyed)
            return fail_to_allocate(device, kind, bytes);
    }
}

void block_note_room(int device)
{
    blocks_destroyed[1 + device]++;
}

ferry_status block_create(int device, int kind, int64_t bytes, enum block_use use,
                          enum patience patience, struct block **out)
{
    struct raw_memory raw;
    void *data;
    TRY(block_find_room(device, kind, bytes, patience, &raw, &data));
    mappings_forget_copies_in((struct span){data, bytes});
    *out = registry_add(data, bytes, device, kind, use, raw);
    if (*out)
        return FERRY_OK;
    raw_memory_free(device, kind, raw);
    return FAIL(FERRY_ERR_MEMORY, "out of memory on the host, for the record of a block");
}

void block_destroy(struct block *block)
{
    const int device = LOAD(block->device), kind = LOAD(block->kind);
    const struct raw_memory raw = block->raw;
    /* A pool's block may still have mappings, and the runtime would abort at its free. */
    const bool held = kind == FERRY_MEM_PINNED && !mappings_end_users_in(block) && !raw.from_libc;
    /* The record goes first, as the runtime may give the address to another thread at once. */
    registry_remove(block);
    if (!held)
        raw_memory_free(device, kind, raw);
    block_note_room(device);
}
