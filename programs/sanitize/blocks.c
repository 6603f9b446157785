#include "sanitize/blocks.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "sanitize/faults.h"
#include "sanitize/guards.h"

static struct tree blocks, mappings;

struct block *block_hold(struct block *block)
{
    if (block)
        block->references++;
    return block;
}

void block_release(struct block *block)
{
    if (!block || --block->references > 0)
        return;
    history_clear(&block->history);
    shadow_stop(&block->shadow);
    step_release(block->freeing);
    free(block->label);
    free(block);
}

struct block *block_in(struct span range)
{
    return span_find(&blocks, range);
}

struct block *block_at(const void *address)
{
    return block_in((struct span){(char *)address, 1});
}

struct block *mapping_at(const void *host)
{
    return RECORD_OF(tree_find_bytes(&mappings, host, 1), struct block, host_node);
}

void block_set_mapped(struct block *block, char *host)
{
    block->mapped = host;
    block->is_listed = true;
    tree_add_bytes(&mappings, &block->host_node, host, block->range.bytes);
}

static void end_mapping(struct block *block)
{
    if (block->is_listed)
        tree_drop(&mappings, &block->host_node);
    block->is_listed = false;
}

void block_set_sealed(struct block *block, bool sealed)
{
    const struct span pages =
        (block->kind == FERRY_MEM_DEVICE ? pages_within : pages_around)(block->range);
    pages_reopened += block->is_sealed && !sealed;
    if (block->is_sealed != sealed)
        (void)mprotect(pages.start, (size_t)pages.bytes,
                       sealed ? PROT_NONE : PROT_READ | PROT_WRITE);
    block->is_sealed = sealed;
}

void blocks_forget(struct span range)
{
    for (struct block *block; (block = block_in(range));) {
        end_mapping(block);
        block_set_sealed(block, false);
        tree_drop(&blocks, &block->node);
        block_release(block);
    }
}

struct block *block_add(struct span range, int device, int kind, const struct site *site)
{
    faults_prepare();
    blocks_forget(range);
    struct block *const block = tool_alloc(sizeof *block);
    *block = (struct block){.range = range,
                            .references = 1,
                            .device = device,
                            .kind = kind,
                            .born = *site,
                            .serial = this_callback ? 0 : latest_serial};
    tree_add_bytes(&blocks, &block->node, range.start, range.bytes);
    return block;
}

void block_mark_freed(struct block *block, const struct site *site)
{
    end_mapping(block);
    block->is_freed = true;
    block->died = *site;
    if (!block->freeing) {
        history_clear(&block->history);
        shadow_stop(&block->shadow);
    }
}

struct block *next_block(char **from)
{
    struct block *const first = block_in(span_between(*from, (char *)INTPTR_MAX));
    *from = first ? span_end(first->range) : *from;
    return first;
}
