/* What the registry can tell of a caller's pointer. */
#include "memory/pointer.h"

#include "core/entry.h"
#include "core/observer.h"
#include "memory/block.h"
#include "memory/mapping.h"
#include "memory/memory.h"
#include "memory/pool.h"
#include "runtime/present_table.h"

#include <inttypes.h>

static int64_t offset_in(const struct block *block, const void *address)
{
    return (int64_t)((uintptr_t)address - LOAD(block->start));
}

static inline bool usable_on(const struct block *block, int device)
{
    const int kind = LOAD(block->kind);
    return device == FERRY_HOST && kind != FERRY_MEM_DEVICE
               ? true
               : device == LOAD(block->device) && kind != FERRY_MEM_PINNED;
}

/* A callback runs in its stream's order, and so may come before a free or release that was queued
   behind it. */
static ferry_status check_alive(const char *name, const void *start, const struct block *block)
{
    const int use = LOAD(block->use);
    if (LOAD(block->bytes) > 0 ||
        (inside_stream_work() && use != BLOCK_SCRATCH && use != BLOCK_CONSTANT &&
         (use != BLOCK_CACHED || !pool_block_is_spent(block))))
        return FERRY_OK;
    return FAIL(FERRY_ERR_ARGUMENT, "%s is at %p, in %s", name, start,
                use == BLOCK_MANAGED ? "a managed array's copy whose acquires were all released"
                                     : "a block that was freed already");
}

__attribute__((cold, noinline)) static ferry_status check_doubtful(const char *name, int device,
                                                                   const void *start, int64_t bytes,
                                                                   const struct block *block)
{
    if (mappings_forget_copies_in((struct span){(char *)start, bytes}))
        block = registry_find(start);
    if (!block) {
        const struct block *const entered =
            registry_find((const void *)((uintptr_t)start + (uint64_t)bytes - 1));
        if (!entered)
            return FERRY_OK;
        return FAIL(FERRY_ERR_ARGUMENT, "%s reaches %" PRId64 " bytes below its block at %p", name,
                    -offset_in(entered, start), block_data(entered));
    }
    const ferry_status alive = check_alive(name, start, block);
    if (alive != FERRY_OK && is_observed())
        OBSERVER->refuses(caller.call, start);
    TRY(alive);
    const int kind = LOAD(block->kind), owner = LOAD(block->device);
    if (!usable_on(block, device) &&
        !(usable_on(block, FERRY_HOST) && present_everywhere(device))) {
        if (is_observed())
            OBSERVER->refuses_device(caller.call, start, device);
        if (kind == FERRY_MEM_PINNED)
            return FAIL(FERRY_ERR_DEVICE,
                        "%s is given as on device %d, but %p is pinned host memory, whose device "
                        "is FERRY_HOST",
                        name, device, start);
        return FAIL(FERRY_ERR_DEVICE, "%s is given as on %s, but %p is %s memory of %s", name,
                    device_phrase(device).text, start, kind_name(kind), device_phrase(owner).text);
    }
    /* A callback may use a pool's block that has since been freed, and taken for another size. */
    const int64_t size = inside_stream_work() ? LOAD(block->capacity) : LOAD(block->bytes);
    const int64_t excess = bytes - (size - offset_in(block, start));
    if (excess <= 0)
        return FERRY_OK;
    return FAIL(FERRY_ERR_ARGUMENT,
                "%s runs %" PRId64 " bytes past the end of its block of %" PRId64 " bytes at %p",
                name, excess, size, block_data(block));
}

static inline ferry_status check_found(const char *name, int device, const void *start,
                                       int64_t bytes, struct finding found)
{
    const struct block *const block = found.block;
    const bool clear =
        block ? bytes <= LOAD(block->bytes) - offset_in(block, start) && usable_on(block, device)
              : (uint64_t)bytes <= found.next_start - (uintptr_t)start;
    return clear ? FERRY_OK : check_doubtful(name, device, start, bytes, block);
}

__attribute__((noinline)) static ferry_status check_by_search(const char *name, int device,
                                                              const void *start, int64_t bytes)
{
    return check_found(name, device, start, bytes, registry_search(start));
}

ferry_status memory_check_range(const char *name, int device, const void *start, int64_t bytes)
{
    if (bytes <= 0)
        return FERRY_OK;
    struct finding found;
    return registry_recall(start, &found) ? check_found(name, device, start, bytes, found)
                                          : check_by_search(name, device, start, bytes);
}

void window_open(struct host_window *window, const void *start)
{
    const uint64_t version = LOAD(registry_version);
    struct finding found;
    if (version % 2 || !registry_recall(start, &found))
        return;
    const struct block *const block = found.block;
    /* A pool's block changes its size with no change to the registry. */
    if (block && (LOAD(block->use) != BLOCK_PLAIN || !usable_on(block, FERRY_HOST)))
        return;
    const uintptr_t end =
        block ? LOAD(block->start) + (uint64_t)LOAD(block->bytes) : found.next_start;
    *window = (struct host_window){version, (uintptr_t)start, end};
}

struct block_ref block_ref_at(const void *address)
{
    const struct block *block = registry_find(address);
    if (block && LOAD(block->use) == BLOCK_MAPPED &&
        mappings_forget_copies_in((struct span){(char *)address, 1}))
        block = registry_find(address);
    return (struct block_ref){block, block ? LOAD(block->life) : 0};
}

bool block_ref_serves_callback(struct block_ref ref, const void *address)
{
    return inside_stream_work() && registry_find(address) == ref.block &&
           check_alive("", address, ref.block) == FERRY_OK;
}

static bool is_users(const struct block *block)
{
    return block && (LOAD(block->use) == BLOCK_PLAIN || LOAD(block->use) == BLOCK_POOLED);
}

static ferry_status refuse_stranger(const void *ptr, const struct block *block)
{
    const int use = block ? LOAD(block->use) : BLOCK_NONE;
    return FAIL(FERRY_ERR_ARGUMENT, "ptr is %p, which is %s", ptr,
                use == BLOCK_MAPPED    ? "the device copy of a mapped array"
                : use == BLOCK_MANAGED ? "a device copy of a managed array"
                                       : "in no live block: it was freed already, or is not "
                                         "from ferry_alloc or ferry_pool_alloc");
}

ferry_status pointer_refuse_to_free(const void *ptr)
{
    const struct block *const block = registry_find(ptr);
    if (!is_users(block))
        return refuse_stranger(ptr, block);
    if (block_data(block) != ptr)
        return FAIL(FERRY_ERR_ARGUMENT,
                    "ptr is %p, which is %" PRId64 " bytes into a block and not its start", ptr,
                    offset_in(block, ptr));
    return FAIL(FERRY_ERR_ARGUMENT, "ptr is %p, which is from ferry_alloc and not from a pool",
                ptr);
}

static ferry_status find_live(const void *ptr, struct block **out)
{
    NEED(ptr);
    *out = registry_find(ptr);
    if (!is_users(*out))
        return refuse_stranger(ptr, *out);
    return offset_in(*out, ptr) < LOAD((*out)->bytes) ? FERRY_OK : refuse_stranger(ptr, NULL);
}

/* The block or device copy in which the user may have this address, or null. */
static const struct block *given_out(const void *address)
{
    const struct block *const block = block_ref_at(address).block;
    const int use = block ? LOAD(block->use) : BLOCK_NONE;
    const bool is_given_out = use == BLOCK_MAPPED || use == BLOCK_MANAGED ||
                              (is_users(block) && offset_in(block, address) < LOAD(block->bytes));
    return is_given_out ? block : NULL;
}

ferry_status ferry_pointer_get(const void *ptr, int key, int64_t *value)
{
    TRY(enter(__func__));
    NEED(value);
    if (key == FERRY_POINTER_HOLDER || key == FERRY_POINTER_ANY_KIND) {
        const struct block *const block = given_out(ptr);
        const int kind = block ? LOAD(block->kind) : 0;
        const int holder = kind == FERRY_MEM_DEVICE ? LOAD(block->device) : FERRY_HOST;
        *value = key == FERRY_POINTER_HOLDER ? holder : kind;
        return FERRY_OK;
    }
    if (key == FERRY_POINTER_MAPPED_ON) {
        *value = mapping_first_device(ptr);
        return FERRY_OK;
    }
    if ((key < FERRY_POINTER_KIND || key > FERRY_POINTER_PINNED) && key != FERRY_POINTER_IDENTITY)
        return FAIL(FERRY_ERR_ARGUMENT, "key is %d, which is no FERRY_POINTER_ key", key);
    struct block *block;
    TRY(find_live(ptr, &block));
    const int kind = LOAD(block->kind), device = LOAD(block->device);
    const int64_t values[] = {
        [FERRY_POINTER_KIND] = kind,
        [FERRY_POINTER_DEVICE] = device,
        [FERRY_POINTER_BYTES] = LOAD(block->bytes),
        [FERRY_POINTER_OFFSET] = offset_in(block, ptr),
        [FERRY_POINTER_PINNED] =
            kind == FERRY_MEM_PINNED && raw_memory_is_pinned(device) && !block->raw.from_libc,
        /* Records are never freed, and each counts its lives. */
        [FERRY_POINTER_IDENTITY] =
            (int64_t)((uintptr_t)block / sizeof *block << 32 | LOAD(block->life)),
    };
    *value = values[key];
    return FERRY_OK;
}

ferry_status ferry_pointer_set_label(const void *ptr, const char *label)
{
    TRY(enter(__func__));
    struct block *block;
    TRY(find_live(ptr, &block));
    char *copy;
    TRY(label_copy(label, &copy));
    registry_set_label(block, copy);
    return FERRY_OK;
}
