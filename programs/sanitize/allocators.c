/* Memory that comes and goes outside Ferry's public calls. */
#include <malloc.h>
#include <stdlib.h>

#include "sanitize/blocks.h"
#include "sanitize/faults.h"
#include "sanitize/guards.h"
#include "sanitize/poison.h"

_Atomic unsigned devices_with_foreign_blocks;

static struct tree runtime_memory;

void blocks_note_arena_alloc(struct span range, int device)
{
    if (!checks_are_on())
        return;
    faults_prepare();
    const struct site site = this_operation ? (struct site){.through_ferry = true} : site_here();
    LOCKED;
    blocks_forget(arena_slot(range.start));
    if (!site.through_ferry) {
        struct block *const block = block_add(range, device, FERRY_MEM_DEVICE, &site);
        block->is_foreign = block->is_fenced = true;
        devices_with_foreign_blocks |= 1U << device;
        shadow_start(&block->shadow, range.bytes, poison_fills(range.bytes));
    }
}

void blocks_note_arena_free(void *start)
{
    if (!checks_are_on())
        return;
    const struct site site = this_operation ? (struct site){.through_ferry = true} : site_here();
    LOCKED;
    struct block *const block = block_at(start);
    if (!block || block->is_freed || !(block->is_foreign || block->mapped))
        return;
    if (!site.through_ferry)
        step_release(check_free(block, NULL, "OpenMP", &site));
    block_mark_freed(block, &site);
}

bool is_runtime_memory(const void *address)
{
    return span_find(&runtime_memory, (struct span){(char *)address, 1}) != NULL;
}

static void forget_runtime_memory(struct span range)
{
    for (struct tree_node *known; (known = span_find(&runtime_memory, range));) {
        tree_drop(&runtime_memory, known);
        free(known);
    }
}

void blocks_note_runtime_alloc(struct span range)
{
    if (!range.start || range.bytes == 0 || holds_tool_lock || !checks_are_on())
        return;
    LOCKED;
    forget_runtime_memory(range);
    tree_add_bytes(&runtime_memory, tool_alloc(sizeof(struct tree_node)), range.start, range.bytes);
}

static bool keep_in_quarantine(struct span memory)
{
    enum { MOST_BLOCKS = 32, MOST_BYTES = 32 << 20 };
    static struct span kept[MOST_BLOCKS];
    static int64_t first, end, bytes;
    if (memory.bytes > MOST_BYTES || !heap_is_plain || options.skipped >> FINDING_POINTER & 1) {
        blocks_forget(memory);
        return false;
    }
    for (bytes += memory.bytes; end - first == MOST_BLOCKS || bytes > MOST_BYTES;) {
        const struct span oldest = kept[first++ % MOST_BLOCKS];
        bytes -= oldest.bytes;
        blocks_forget(oldest);
        free(oldest.start);
    }
    kept[end++ % MOST_BLOCKS] = memory;
    block_set_sealed(block_in(memory), true);
    return true;
}

bool blocks_intercept_free(void *memory, bool may_be_block)
{
    if (!memory || holds_tool_lock || !(may_be_block || guard_count) || !checks_are_on())
        return false;
    const struct span range = {memory, (int64_t)malloc_usable_size(memory)};
    if (!may_be_block) {
        guards_check(range, FREES);
        return false;
    }
    LOCKED;
    forget_runtime_memory(range);
    if (!block_in(range))
        return false;
    guards_drop_in(range);
    return keep_in_quarantine(range);
}
