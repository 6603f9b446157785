/* The public calls that make and end blocks and mappings. */
#include <ferry/device.h>
#include <ferry/map.h>
#include <ferry/pool.h>

#include <inttypes.h>

#include "sanitize/arena.h"
#include "sanitize/blocks.h"
#include "sanitize/calls.h"
#include "sanitize/faults.h"
#include "sanitize/guards.h"
#include "sanitize/report.h"

/* --fail-alloc and --device-memory */

struct holding {
    int device;
    int64_t bytes;
};

static void add_holding(struct block *block, void *context)
{
    struct holding *const holding = context;
    if (!block->is_freed && block->device == holding->device && block->kind == FERRY_MEM_DEVICE)
        holding->bytes += block->range.bytes;
}

/* An arena has the cap itself, and counts what Ferry holds too. */
static bool passes_cap(int device, int kind, size_t bytes)
{
    if (FERRY_OFFLOAD_CPU || !options.device_memory || kind != FERRY_MEM_DEVICE)
        return false;
    struct holding holding = {device, 0};
    tool_lock();
    blocks_visit(add_holding, &holding);
    tool_unlock();
    return bytes > options.device_memory || (size_t)holding.bytes + bytes > options.device_memory;
}

static bool must_refuse(const char *call, int device, int kind, size_t bytes)
{
    static _Atomic int64_t allocations;
    if (bytes == 0)
        return false;
    if (!options.fail_alloc || ++allocations != options.fail_alloc)
        return passes_cap(device, kind, bytes);
    report_note("note: failing allocation %" PRId64 ", a %s of %zu bytes", options.fail_alloc, call,
                bytes);
    return true;
}

/* Ferry refuses this size as out of memory, whatever its pool holds or its device has. */
#define TOO_MANY_BYTES SIZE_MAX

/* Blocks */

static void start_shadow(struct block *block, bool is_new, bool is_idle)
{
    if (!CHECKS_CONTENTS || block->kind != FERRY_MEM_DEVICE || kind_is_skipped(FINDING_UNWRITTEN))
        return;
    const struct span range = block->range;
    const int arena = arena_of(range.start);
    const bool poisons = is_idle && arena_poisons_all((size_t)range.bytes);
    if (poisons && (arena == NO_ARENA || !is_new)) {
        arena_inspect(arena);
        poison(range.start, (size_t)range.bytes);
        arena_close(arena);
    }
    shadow_start(&block->shadow, range.bytes, poisons);
}

EXPORT ferry_status ferry_alloc(int device, int kind, size_t bytes, void **out)
{
    const bool refuses = must_refuse(__func__, device, kind, bytes);
    refusing_memory = refuses;
    const ferry_status status =
        FERRY(ferry_alloc)(device, kind, refuses && !CHECKS_CONTENTS ? TOO_MANY_BYTES : bytes, out);
    refusing_memory = false;
    if (is_checked(status) && *out) {
        const struct site site = site_here();
        faults_prepare();
        tool_lock();
        start_shadow(block_add((struct span){*out, (int64_t)bytes}, device, kind, &site), true,
                     true);
        tool_unlock();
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

/* A GPU's driver may give the address to anybody, unseen. */
static void end_block(struct block *block, const struct site *site)
{
    block_mark_freed(block, site);
    if (!CHECKS_CONTENTS && block_at(block->range.start) == block &&
        (!block->freeing || block->kind != FERRY_MEM_DEVICE))
        blocks_forget(block->range);
}

EXPORT ferry_status ferry_free(void *ptr)
{
    if (!ptr || !checks_are_on())
        return FERRY(ferry_free)(ptr);
    const struct site site = site_of_free();
    tool_lock();
    struct block *const block = hold_live_block(ptr);
    if (block)
        learn_all_streams();
    tool_unlock();
    if (!block)
        blocks_report_refusal(__func__, ptr);

    const ferry_status status = FERRY(ferry_free)(ptr);
    tool_lock();
    if (status == FERRY_OK)
        learn_all_streams();
    if (status == FERRY_OK && block)
        end_block(block, &site);
    block_release(block);
    tool_unlock();
    return status;
}

EXPORT ferry_status ferry_pointer_set_label(const void *ptr, const char *label)
{
    const ferry_status status = FERRY(ferry_pointer_set_label)(ptr, label);
    if (is_checked(status)) {
        tool_lock();
        struct block *const block = block_at(ptr);
        if (block)
            replace_text(&block->label, label && *label ? label : NULL);
        tool_unlock();
    }
    return status;
}

/* Pools */

/* Its last owner's work may be queued yet on the stream that takes it again. */
static void add_pool_block(struct span range, int device, int kind, const struct lane *lane,
                           const struct site *site)
{
    struct block *const old = block_hold(block_at(range.start));
    struct step *const freeing = old ? old->freeing : NULL;
    const bool is_inherited = freeing && freeing->lane == lane;
    struct block *const block = block_add(range, device, kind, site);
    start_shadow(block, false,
                 !is_inherited || (!lane->has_token && !awaits_step(&freeing->clock, false)));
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
    if (is_checked(status) && *out) {
        const struct site site = site_here();
        faults_prepare();
        tool_lock();
        add_pool_block((struct span){*out, (int64_t)bytes}, device, kind, lane_of(stream), &site);
        tool_unlock();
    }
    return status;
}

static void return_to_pool(struct block *block, struct lane *lane, const struct site *site)
{
    block->freeing = check_free(block, lane, "ferry_pool_free", site);
    end_block(block, site);
    /* Another thread may have had it from the pool already. */
    if (CHECKS_CONTENTS && block->kind == FERRY_MEM_PINNED && !kind_is_skipped(FINDING_POINTER) &&
        block_at(block->range.start) == block)
        block_set_sealed(block, true);
}

EXPORT ferry_status ferry_pool_free(void *ptr, ferry_stream *stream)
{
    if (!ptr || !checks_are_on())
        return FERRY(ferry_pool_free)(ptr, stream);
    const struct site site = site_of_free();
    tool_lock();
    struct block *const block = hold_live_block(ptr);
    /* Ferry may stage a copy in it at once. */
    if (block)
        block->was_guarded = guards_drop_in(block->range);
    tool_unlock();
    if (!block)
        blocks_report_refusal(__func__, ptr);

    const ferry_status status = FERRY(ferry_pool_free)(ptr, stream);
    tool_lock();
    if (status == FERRY_OK && block)
        return_to_pool(block, lane_of(stream), &site);
    block_release(block);
    tool_unlock();
    return status;
}

static void forget_if_freed(struct block *block, void *unused)
{
    (void)unused;
    if (!CHECKS_CONTENTS && block->is_freed)
        blocks_forget(block->range);
}

EXPORT ferry_status ferry_pool_trim(int device, int kind, size_t keep)
{
    if (!CHECKS_CONTENTS && checks_are_on()) {
        tool_lock();
        blocks_visit(forget_if_freed, NULL);
        tool_unlock();
    }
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
    tool_lock();
    const struct block *const known = block_at(copy);
    /* Outside the arenas it is a `declare target` variable's, which no call ends. */
    const bool is_lasting = FERRY_OFFLOAD_CPU && arena_of(copy) == NO_ARENA;
    if (copy != host.start && !is_lasting && (!known || known->is_freed)) {
        struct block *const block =
            block_add((struct span){copy, host.bytes}, device, FERRY_MEM_DEVICE, &site);
        block_set_mapped(block, host.start);
        if (!was_copied && arena_of(copy) != NO_ARENA)
            start_shadow(block, true, true);
    }
    tool_unlock();
}

EXPORT ferry_status ferry_map(int device, void *host, size_t bytes, unsigned direction)
{
    const bool has_copy = device != FERRY_HOST && host && bytes > 0;
    refusing_memory = FERRY_OFFLOAD_CPU && options.fail_alloc && has_copy &&
                      !copy_of(device, host) &&
                      must_refuse(__func__, device, FERRY_MEM_DEVICE, bytes);
    const ferry_status status = FERRY(ferry_map)(device, host, bytes, direction);
    refusing_memory = false;
    char *const copy = is_checked(status) && has_copy ? copy_of(device, host) : NULL;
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
    tool_lock();
    learn_all_streams();
    tool_unlock();
    const ferry_status status = FERRY(ferry_unmap)(device, host, bytes, direction);
    const bool has_ended = status == FERRY_OK && copy && !copy_of(device, host);
    tool_lock();
    learn_all_streams();
    if (has_ended)
        blocks_forget((struct span){copy, 1});
    tool_unlock();
    return status;
}

struct reset {
    int device;
    struct site site;
};

static void end_by_reset(struct block *block, void *context)
{
    const struct reset *const reset = context;
    if (block->device == reset->device && !block->is_foreign && !block->is_freed)
        end_block(block, &reset->site);
    else
        forget_if_freed(block, NULL);
}

EXPORT ferry_status ferry_device_reset(int device)
{
    if (!checks_are_on() || this_callback)
        return FERRY(ferry_device_reset)(device);
    struct reset reset = {device, site_here()};
    tool_lock();
    learn_all_streams();
    tool_unlock();
    const ferry_status status = FERRY(ferry_device_reset)(device);
    if (status == FERRY_ERR_BUSY)
        return status;
    tool_lock();
    learn_all_streams();
    blocks_visit(end_by_reset, &reset);
    for (struct lane *lane = NULL; (lane = next_stream_lane(lane));)
        if (lane->device == device && !lane->is_default)
            lane_give_back(lane);
    tool_unlock();
    return status;
}
