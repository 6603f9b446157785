/* A tree under a sequence lock, behind a table of hints that makes a repeated lookup one step. */
#include "memory/registry.h"

#include <pthread.h>
#include <stdlib.h>

_Atomic uint64_t registry_version;
block_link registry_hints[1 << HINT_BITS];

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct tree blocks;
static struct block *spare_records;

/* Describes the gap below the lowest block. It is not in the tree. */
static struct block bottom = {.next_start = UINTPTR_MAX};

static struct block *block_at(const struct tree_node *place)
{
    return RECORD_OF(place, struct block, by_address);
}

static struct block *or_bottom(const struct tree_node *place)
{
    return place ? block_at(place) : &bottom;
}

/* The last record that starts at or below the address, unless the version has changed. */
static struct block *walk_to(uintptr_t address, uint64_t seen_version)
{
    return or_bottom(tree_floor(&blocks, address_key(address), &registry_version, seen_version));
}

static bool holds(const struct block *block, uintptr_t address)
{
    return address - LOAD(block->start) < (uint64_t)LOAD(block->capacity);
}

struct finding registry_search(const void *pointer)
{
    const uintptr_t address = (uintptr_t)pointer;
    uint64_t seen = LOAD(registry_version);
    struct block *below = seen % 2 ? NULL : walk_to(address, seen);
    bool inside = below && holds(below, address);
    uintptr_t above = below ? LOAD(below->next_start) : 0;
    if (!below || LOAD(registry_version) != seen) {
        /* Spinning would be long if the writer had lost its core. */
        pthread_mutex_lock(&mutex);
        below = walk_to(address, LOAD(registry_version));
        inside = holds(below, address);
        above = LOAD(below->next_start);
        pthread_mutex_unlock(&mutex);
    }
    STORE(*hint_for(address), below);
    return (struct finding){inside ? below : NULL, above};
}

/* Brackets a change. */
static void step_version(void)
{
    STORE(registry_version, LOAD(registry_version) + 1);
}

static void insert(struct block *block)
{
    tree_add(&blocks, &block->by_address, address_key(LOAD(block->start)), 0);
    struct block *const below = or_bottom(tree_before(&block->by_address));
    STORE(block->next_start, LOAD(below->next_start));
    STORE(below->next_start, LOAD(block->start));
}

static void take_out(struct block *block)
{
    STORE(or_bottom(tree_before(&block->by_address))->next_start, LOAD(block->next_start));
    STORE(block->next_start, 0); /* so no hint to it matches */
    tree_drop(&blocks, &block->by_address);
}

struct block *registry_add(void *start, int64_t bytes, int device, int kind, enum block_use use,
                           struct raw_memory raw)
{
    pthread_mutex_lock(&mutex);
    struct block *const block = spare_records ? spare_records : calloc(1, sizeof *block);
    if (block) {
        spare_records = block->next;
        block->raw = raw;
        block->freed = (struct stream_point){0};
        step_version();
        STORE(block->start, (uintptr_t)start);
        STORE(block->bytes, use == BLOCK_SCRATCH || use == BLOCK_CONSTANT ? 0 : bytes);
        STORE(block->capacity, bytes);
        STORE(block->device, (int16_t)device);
        STORE(block->kind, (uint8_t)kind);
        STORE(block->use, (uint8_t)use);
        insert(block);
        step_version();
        STORE(*hint_for((uintptr_t)start), block);
    }
    pthread_mutex_unlock(&mutex);
    return block;
}

void registry_remove(struct block *block)
{
    pthread_mutex_lock(&mutex);
    step_version();
    take_out(block);
    STORE(block->use, BLOCK_NONE);
    block_end_life(block);
    step_version();
    free(LOAD(block->label));
    STORE(block->label, NULL);
    block->next = spare_records;
    spare_records = block;
    pthread_mutex_unlock(&mutex);
}

void registry_set_label(struct block *block, char *label)
{
    pthread_mutex_lock(&mutex);
    free(LOAD(block->label));
    STORE(block->label, label);
    pthread_mutex_unlock(&mutex);
}

void registry_visit(void (*visit)(struct block *block, void *context), void *context)
{
    pthread_mutex_lock(&mutex);
    for (const struct tree_node *place = tree_from(&blocks, INT64_MIN, 0); place;
         place = tree_after(place))
        visit(block_at(place), context);
    pthread_mutex_unlock(&mutex);
}
