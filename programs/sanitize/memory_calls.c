/* The public calls that make and end blocks and mappings. */
#include <ferry/device.h>
#include <ferry/map.h>
#include <ferry/pool.h>

#include <inttypes.h>

#include "sanitize/calls.h"
#include "sanitize/guards.h"
#include "sanitize/poison.h"

/* --fail-alloc and --device-memory */

/* An arena has the cap itself, and counts what Ferry holds too. */
static bool passes_cap(int device, int kind, size_t bytes)
{
    if (FERRY_OFFLOAD_CPU || !options.device_memory || kind != FERRY_MEM_DEVICE)
        return false;
    LOCKED;
    size_t held = 0;
    const struct block *block = NULL;
    for (char *from = NULL; (block = next_block(&from));)
        if (!block->is_freed && block->device == device && block->kind == FERRY_MEM_DEVICE)
            held += (size_t)block->range.bytes;
    return bytes > options.device_memory || held + bytes > options.device_memory;
}

static THREAD_LOCAL bool was_failed; /* this thread's latest allocation, by --fail-alloc */

static bool must_refuse(const char *call, int device, int kind, size_t bytes)
{
    static _Atomic int64_t allocations;
    was_failed = false;
    if (bytes == 0)
        return false;
    if (!options.fail_alloc || ++allocations != options.fail_alloc)
        return passes_cap(device, kind, bytes);
    report_note("note: failing allocation %" PRId64 ", a %s of %zu bytes", options.fail_alloc, call,
                bytes);
    return was_failed = true;
}

/* Ferry refuses this size as out of memory, whatever its pool holds or its device has. */
#define TOO_MANY_BYTES SIZE_MAX

/* Blocks */

/* An arena has poisoned a new block already. Earlier work may be using a pool's. */
enum contents { NEW, COPIED, IDLE_IN_POOL, BUSY_IN_POOL };

static void start_checks(struct block *block, enum contents contents)
{
    if (!CHECKS_CONTENTS || block->kind != FERRY_MEM_DEVICE)
        return;
    const int arena = arena_of(block->range.start);
    arena_enter(arena);
    if (contents == IDLE_IN_POOL || (contents == NEW && arena == NO_ARENA)) {
        arena_open(block->range, true);
        poison(block->range);
    }
    block->is_fenced =
        arena != NO_ARENA && contents != BUSY_IN_POOL && !arena_fence(block->range, true);
    arena_leave(arena);
    if (contents != COPIED && !kind_is_skipped(FINDING_UNWRITTEN))
        shadow_start(&block->shadow, block->range.bytes,
                     contents != BUSY_IN_POOL && poison_fills(block->range.bytes));
}

EXPORT ferry_status ferry_alloc(int device, int kind, size_t bytes, void **out)
{
    /* ferry::buffer marks its second attempt so. Unless that fails too, the program sees none. */
    const bool is_retry = was_failed && out && *out == (void *)out;
    const bool refuses = is_retry || must_refuse(__func__, device, kind, bytes);
    refusing_memory = refuses;
    const ferry_status status =
        FERRY(ferry_alloc)(device, kind, refuses && !CHECKS_CONTENTS ? TOO_MANY_BYTES : bytes, out);
    refusing_memory = false;
    if (succeeded(status) && out && *out) {
        const struct site site = site_here();
        LOCKED;
        start_checks(block_add((struct span){*out, (int64_t)bytes}, device, kind, &site), NEW);
    }
    return status;
}

static struct block *hold_live_block(const void *start)
{
    struct block *const block = block_at(start);
    return block && block->range.start == start && !block->is_freed && !block->is_foreign &&
                   !block->mapped
               ? block_hold(block)
               : NULL;
}

/* A GPU's driver, or the program's own allocator, may give the address to anybody, unseen. */
static void end_block(struct block *block, const struct site *site)
{
    block_mark_freed(block, site);
    const bool stays_known = CHECKS_CONTENTS
                                 ? heap_is_plain || arena_of(block->range.start) != NO_ARENA
                                 : block->freeing && block->kind == FERRY_MEM_DEVICE;
    if (!stays_known && block_at(block->range.start) == block)
        blocks_forget(block->range);
}

EXPORT ferry_status ferry_free(void *ptr)
{
    if (!ptr || !checks_are_on())
        return FERRY(ferry_free)(ptr);
    const struct site site = site_here();
    tool_lock();
    struct block *const block = hold_live_block(ptr);
    tool_unlock();
    if (block)
        learn_all_streams();
    else
        blocks_report_refusal(__func__, ptr);

    const ferry_status status = FERRY(ferry_free)(ptr);
    if (status == FERRY_OK)
        learn_all_streams();
    LOCKED;
    if (status == FERRY_OK && block)
        end_block(block, &site);
    block_release(block);
    return status;
}

AFTER(succeeded(status), ferry_pointer_set_label, (const void *ptr, const char *label), ptr, label)
{
    struct block *const block = block_at(ptr);
    if (block)
        replace_text(&block->label, label);
}

/* Pools */

/* Its last owner's work may be queued yet on the stream that takes it again. */
static void add_pool_block(struct span range, int device, int kind, const struct lane *lane,
                           const struct site *site)
{
    struct block *const old = block_hold(block_at(range.start));
    struct step *const freeing = old ? old->freeing : NULL;
    const bool is_inherited = lane && freeing && freeing->lane == lane;
    struct block *const block = block_add(range, device, kind, site);
    block->may_be_shared = lane && lane->has_token;
    /* With no record of its last owner, nothing tells whether that one's work is done. */
    const bool is_idle =
        !lane || (freeing && !is_inherited) ||
        (!lane->has_token && !awaits_step(freeing ? &freeing->clock : &lane->clock, false));
    start_checks(block, is_idle ? IDLE_IN_POOL : BUSY_IN_POOL);
    if (is_inherited && !clock_has(callers_clock(), freeing)) {
        history_add(&block->history, freeing, freeing->accesses);
        if (old->was_guarded && !this_callback)
            guards_add(freeing, freeing->accesses, block);
    }
    block_release(old);
}

EXPORT ferry_status ferry_pool_alloc(int device, int kind, size_t bytes, void **out,
                                     ferry_stream *stream)
{
    const bool refuses = must_refuse(__func__, device, kind, bytes);
    const ferry_status status =
        FERRY(ferry_pool_alloc)(device, kind, refuses ? TOO_MANY_BYTES : bytes, out, stream);
    if (succeeded(status) && *out) {
        const struct site site = site_here();
        LOCKED;
        add_pool_block((struct span){*out, (int64_t)bytes}, device, kind, lane_of(stream), &site);
    }
    return status;
}

static void return_to_pool(struct block *block, struct lane *lane, const struct site *site)
{
    block->freeing = check_free(block, lane, "ferry_pool_free", site);
    end_block(block, site);
    /* Another thread may have had it from the pool already, and earlier work may use it yet. */
    if (CHECKS_CONTENTS && block->kind == FERRY_MEM_PINNED && !kind_is_skipped(FINDING_POINTER) &&
        block_at(block->range.start) == block && !(lane && lane->has_token) &&
        !awaits_step(&block->freeing->clock, false))
        block_set_sealed(block, true);
}

EXPORT ferry_status ferry_pool_free(void *ptr, ferry_stream *stream)
{
    if (!ptr || !checks_are_on())
        return FERRY(ferry_pool_free)(ptr, stream);
    const struct site site = site_here();
    tool_lock();
    const struct lane *const lane = lane_of(stream);
    if (lane)
        finish_callbacks(&lane->clock);
    struct block *const block = hold_live_block(ptr);
    /* Ferry may stage a copy in it at once. */
    if (block)
        block->was_guarded = guards_drop_in(block->range);
    tool_unlock();
    if (!block)
        blocks_report_refusal(__func__, ptr);

    const ferry_status status = FERRY(ferry_pool_free)(ptr, stream);
    LOCKED;
    if (status == FERRY_OK && block)
        return_to_pool(block, lane_of(stream), &site);
    block_release(block);
    return status;
}

/* A GPU's driver gets them back. */
static void forget_freed_blocks(void)
{
    LOCKED;
    const struct block *block = NULL;
    for (char *from = NULL; !CHECKS_CONTENTS && (block = next_block(&from));)
        if (block->is_freed)
            blocks_forget(block->range);
}

EXPORT ferry_status ferry_pool_trim(int device, int kind, size_t keep)
{
    forget_freed_blocks();
    return FERRY(ferry_pool_trim)(device, kind, keep);
}

/* Mappings */

char *copy_of(int device, const void *host)
{
    int mapped = 0;
    void *copy = NULL;
    if (FERRY(ferry_is_mapped)(device, host, 1, &mapped) == FERRY_OK && mapped)
        (void)FERRY(ferry_mapped_address)(device, host, &copy);
    return copy;
}

static void add_mapping(int device, struct span host, char *copy, bool was_copied)
{
    const struct site site = site_here();
    LOCKED;
    const struct block *const known = block_at(copy);
    /* Outside the arenas it is a `declare target` variable's, which no call ends. */
    const bool is_lasting = FERRY_OFFLOAD_CPU && arena_of(copy) == NO_ARENA;
    if (copy != host.start && !is_lasting && (!known || known->is_freed)) {
        struct block *const block =
            block_add((struct span){copy, host.bytes}, device, FERRY_MEM_DEVICE, &site);
        block_set_mapped(block, host.start);
        start_checks(block, was_copied ? COPIED : NEW);
    }
}

EXPORT ferry_status ferry_map(int device, void *host, size_t bytes, unsigned direction)
{
    const bool has_copy = device != FERRY_HOST && host && bytes > 0;
    refusing_memory = FERRY_OFFLOAD_CPU && options.fail_alloc && has_copy &&
                      !copy_of(device, host) &&
                      must_refuse(__func__, device, FERRY_MEM_DEVICE, bytes);
    const ferry_status status = FERRY(ferry_map)(device, host, bytes, direction);
    refusing_memory = false;
    char *const copy = succeeded(status) && has_copy ? copy_of(device, host) : NULL;
    if (copy)
        add_mapping(device, (struct span){host, (int64_t)bytes}, copy, direction != FERRY_NO_COPY);
    return status;
}

EXPORT ferry_status ferry_unmap(int device, void *host, size_t bytes, unsigned direction)
{
    if (bytes == 0 || !checks_are_on())
        return FERRY(ferry_unmap)(device, host, bytes, direction);
    /* An arena tells of a copy's end itself. */
    char *const copy =
        !FERRY_OFFLOAD_CPU && host && device != FERRY_HOST ? copy_of(device, host) : NULL;
    /* Before the call too, as its copy follows its wait. */
    learn_all_streams();
    const ferry_status status = FERRY(ferry_unmap)(device, host, bytes, direction);
    learn_all_streams();
    if (status == FERRY_OK && copy && !copy_of(device, host)) {
        LOCKED;
        blocks_forget((struct span){copy, 1});
    }
    return status;
}

AFTER(succeeded(status), ferry_unmap_block, (UNUSED void *ptr), ptr)
{
    learn_all_streams();
}

EXPORT ferry_status ferry_device_reset(int device)
{
    if (!checks_are_on() || this_callback)
        return FERRY(ferry_device_reset)(device);
    const struct site site = site_here();
    learn_all_streams();
    const ferry_status status = FERRY(ferry_device_reset)(device);
    if (status == FERRY_ERR_BUSY)
        return status;
    learn_all_streams();
    LOCKED;
    forget_freed_blocks();
    struct block *block = NULL;
    for (char *from = NULL; (block = next_block(&from));)
        if (block->device == device && !block->is_foreign && !block->is_freed)
            end_block(block, &site);
    return status;
}
