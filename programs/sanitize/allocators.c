/* Memory that comes and goes outside Ferry's public calls. */
#include <malloc.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "sanitize/arena.h"
#include "sanitize/blocks.h"
#include "sanitize/faults.h"
#include "sanitize/guards.h"
#include "sanitize/report.h"

_Atomic unsigned devices_with_foreign_blocks;

static void *runtime_memory;

void blocks_note_arena_alloc(struct span range, int device)
{
    if (!checks_are_on())
        return;
    faults_prepare();
    const struct site site = this_operation ? (struct site){.through_ferry = true} : site_here();
    tool_lock();
    if (site.through_ferry) {
        blocks_forget(range);
    } else {
        struct block *const block = block_add(range, device, FERRY_MEM_DEVICE, &site);
        block->is_foreign = true;
        devices_with_foreign_blocks |= 1U << device;
        shadow_start(&block->shadow, range.bytes, arena_poisons_all((size_t)range.bytes));
    }
    tool_unlock();
}

void blocks_note_arena_free(void *start)
{
    if (!checks_are_on())
        return;
    tool_lock();
    const struct block *known = block_at(start);
    const bool is_live = known && !known->is_freed && (known->is_foreign || known->mapped);
    tool_unlock();
    if (!is_live)
        return;
    const struct site site = site_here();
    tool_lock();
    struct block *const block = block_at(start);
    if (block && !site.through_ferry)
        step_release(check_free(block, NULL, "OpenMP", &site));
    if (block)
        block_mark_freed(block, &site);
    tool_unlock();
}

bool is_runtime_memory(const void *address)
{
    return span_find(&runtime_memory, (struct span){(char *)address, 1}) != NULL;
}

static void forget_runtime_memory(struct span range)
{
    for (struct span *known; (known = span_find(&runtime_memory, range));) {
        tdelete(known, &runtime_memory, compare_spans);
        free(known);
    }
}

void blocks_note_runtime_alloc(struct span range)
{
    if (!range.start || range.bytes == 0 || holds_tool_lock || !checks_are_on())
        return;
    tool_lock();
    forget_runtime_memory(range);
    struct span *const known = tool_alloc(sizeof *known);
    *known = range;
    span_insert(&runtime_memory, known);
    tool_unlock();
}

enum { QUARANTINED_BLOCKS = 32, QUARANTINED_BYTES = 32 << 20 };

static struct {
    struct span memory[QUARANTINED_BLOCKS];
    int first, count;
    int64_t bytes;
} quarantine;

static void protect(struct span memory, int protection)
{
    const struct span pages = pages_within(memory);
    if (pages.bytes > 0)
        (void)mprotect(pages.start, (size_t)pages.bytes, protection);
}

static void end_oldest_quarantine(void)
{
    const struct span memory = quarantine.memory[quarantine.first];
    quarantine.first = (quarantine.first + 1) % QUARANTINED_BLOCKS;
    quarantine.count--;
    quarantine.bytes -= memory.bytes;
    protect(memory, PROT_READ | PROT_WRITE);
    blocks_forget(memory);
    free(memory.start);
}

static bool keep_in_quarantine(struct span memory)
{
    if (memory.bytes > QUARANTINED_BYTES || options.skipped >> FINDING_POINTER & 1) {
        blocks_forget(memory);
        return false;
    }
    while (quarantine.count == QUARANTINED_BLOCKS ||
           quarantine.bytes + memory.bytes > QUARANTINED_BYTES)
        end_oldest_quarantine();
    quarantine.memory[(quarantine.first + quarantine.count++) % QUARANTINED_BLOCKS] = memory;
    quarantine.bytes += memory.bytes;
    protect(memory, PROT_NONE);
    return true;
}

bool blocks_intercept_free(void *memory, bool may_be_block)
{
    if (!memory || holds_tool_lock || !(may_be_block || guard_count || this_callback) ||
        !checks_are_on())
        return false;
    const struct span range = {memory, (int64_t)malloc_usable_size(memory)};
    if (!may_be_block)
        guards_check_free(range);
    if (!may_be_block && !this_callback)
        return false;
    tool_lock();
    /* A callback may free a buffer behind its stream's work, which the host never waits for. */
    if (this_callback)
        history_forget_host(range);
    forget_runtime_memory(range);
    const bool is_block = block_in(range) != NULL;
    if (is_block)
        guards_drop_in(range);
    const bool kept = is_block && keep_in_quarantine(range);
    tool_unlock();
    return kept;
}
