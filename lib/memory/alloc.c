#include "core/entry.h"
#include "memory/constant.h"
#include "memory/mapping.h"
#include "memory/memory.h"
#include "memory/pointer.h"
#include "memory/pool.h"
#include "runtime/device.h"

#include <ferry/map.h>

ferry_status ferry_alloc(int device, int kind, size_t bytes, void **out)
{
    if (out)
        *out = NULL;
    TRY(enter(__func__));
    NEED(out);
    TRY(device_check("device", device));
    if (kind < FERRY_MEM_DEVICE || kind > FERRY_MEM_UNIFIED)
        return FAIL(FERRY_ERR_ARGUMENT, "kind is %d, which is no FERRY_MEM_ kind", kind);
    TRY(block_check_size(bytes));
    if (bytes == 0)
        return FERRY_OK;
    struct block *block;
    TRY(block_create(device, kind, (int64_t)bytes, BLOCK_PLAIN, MAY_WAIT, &block));
    *out = block_data(block);
    return FERRY_OK;
}

/* Of two threads that free one block, only one gets true. */
static bool free_block(struct block *block, uint8_t use)
{
    if (use == BLOCK_POOLED)
        return pool_put(block, BLOCK_POOLED);
    if (!atomic_compare_exchange_strong(&block->use, &use, BLOCK_NONE))
        return false;
    block_destroy(block);
    return true;
}

ferry_status ferry_free(void *ptr)
{
    TRY(enter(__func__));
    if (!ptr)
        return FERRY_OK;
    struct block *const block = registry_find(ptr);
    const uint8_t use = block && block_data(block) == ptr ? LOAD(block->use) : BLOCK_NONE;
    if (use != BLOCK_PLAIN && use != BLOCK_POOLED)
        return pointer_refuse_to_free(ptr);
    TRY(streams_wait_all());
    TRY(block_check_not_adopted(block));
    TRY(mappings_check_free(block, FERRY_HOST));
    return block_data(block) == ptr && free_block(block, use) ? FERRY_OK
                                                              : pointer_refuse_to_free(ptr);
}

ferry_status ferry_unmap_block(void *ptr)
{
    TRY(enter(__func__));
    NEED(ptr);
    const struct block *const block = registry_find(ptr);
    const uint8_t use = block && block_data(block) == ptr ? LOAD(block->use) : BLOCK_NONE;
    if (use != BLOCK_PLAIN && use != BLOCK_POOLED)
        return pointer_refuse_to_free(ptr);
    TRY(streams_wait_all());
    mappings_end_in(block);
    return mappings_check_free(block, FERRY_HOST);
}

struct harvest {
    int device;
    struct block *blocks;
};

static void harvest_users_block(struct block *block, void *context)
{
    struct harvest *const harvest = context;
    const int use = LOAD(block->use);
    if (LOAD(block->device) == harvest->device && (use == BLOCK_PLAIN || use == BLOCK_POOLED)) {
        block->next = harvest->blocks;
        harvest->blocks = block;
    }
}

static struct block *users_blocks(int device)
{
    struct harvest harvest = {.device = device};
    registry_visit(harvest_users_block, &harvest);
    return harvest.blocks;
}

ferry_status memory_check_release(int device)
{
    for (const struct block *block = users_blocks(device); block; block = block->next) {
        TRY(block_check_not_adopted(block));
        TRY(mappings_check_free(block, device));
    }
    return FERRY_OK;
}

ferry_status memory_release_device(int device)
{
    TRY(memory_check_release(device));
    const struct reclaimer *const managed = LOAD(reclaimer);
    if (managed)
        TRY(managed->release_device(device));
    mappings_release_device(device);
    (void)constants_forget(device);

    for (struct block *block = users_blocks(device), *next; block; block = next) {
        next = block->next;
        free_block(block, LOAD(block->use));
    }
    while (pool_release(device, FERRY_MEM_DEVICE, INT64_MAX, MAY_WAIT) ||
           pool_release(device, FERRY_MEM_PINNED, INT64_MAX, MAY_WAIT))
        ;
    return FERRY_OK;
}
