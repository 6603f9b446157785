/* A treap under a sequence lock, behind a table of hints that makes a repeated lookup one step. */
#include "memory/registry.h"

#include <pthread.h>
#include <stdlib.h>

_Atomic uint64_t registry_version;
block_link registry_hints[1 << HINT_BITS];

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static block_link root;
static struct block *spare_records;

/* Describes the gap below the lowest block. It is not in the tree. */
static struct block bottom = {.next_start = UINTPTR_MAX};

static uint64_t priority(const struct block *block)
{
    const uint64_t bits = scatter_bits(LOAD(block->start));
    return scatter_bits(bits ^ (bits >> 29));
}

/* The last record that starts at or below the address; null if the tree changed under the walk. */
static struct block *walk_to(uintptr_t address, uint64_t seen_version)
{
    struct block *below = &bottom;
    for (struct block *node = LOAD(root); node;) {
        const bool right = LOAD(node->start) <= address;
        below = right ? node : below;
        node = LOAD(node->child[right]);
        if (LOAD(registry_version) != seen_version)
            return NULL;
    }
    return below;
}

static struct block *walk_locked(uintptr_t address)
{
    return walk_to(address, LOAD(registry_version));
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
        below = walk_locked(address);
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

static void tree_insert(struct block *block)
{
    const uintptr_t start = LOAD(block->start);
    block_link *link = &root;
    struct block *node;
    while ((node = LOAD(*link)) && priority(node) > priority(block))
        link = &node->child[LOAD(node->start) < start];
    STORE(*link, block);

    /* What hung there is split between the new node's sides. */
    block_link *side[2] = {&block->child[0], &block->child[1]};
    while (node) {
        const bool above = LOAD(node->start) > start;
        STORE(*side[above], node);
        side[above] = &node->child[!above];
        node = LOAD(*side[above]);
    }
    STORE(*side[0], NULL);
    STORE(*side[1], NULL);
}

static void tree_remove(const struct block *block)
{
    block_link *link = &root;
    for (struct block *node; (node = LOAD(*link)) != block;)
        link = &node->child[LOAD(node->start) < LOAD(block->start)];

    struct block *side[2] = {LOAD(block->child[0]), LOAD(block->child[1])};
    while (side[0] && side[1]) {
        const bool top = priority(side[1]) > priority(side[0]);
        STORE(*link, side[top]);
        link = &side[top]->child[!top];
        side[top] = LOAD(*link);
    }
    STORE(*link, side[0] ? side[0] : side[1]);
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
        struct block *const below = walk_locked((uintptr_t)start);
        step_version();
        STORE(block->start, (uintptr_t)start);
        STORE(block->bytes, use == BLOCK_SCRATCH || use == BLOCK_CONSTANT ? 0 : bytes);
        STORE(block->capacity, bytes);
        STORE(block->device, (int16_t)device);
        STORE(block->kind, (uint8_t)kind);
        STORE(block->use, (uint8_t)use);
        STORE(block->next_start, LOAD(below->next_start));
        STORE(below->next_start, (uintptr_t)start);
        tree_insert(block);
        step_version();
    }
    pthread_mutex_unlock(&mutex);
    return block;
}

void registry_remove(struct block *block)
{
    pthread_mutex_lock(&mutex);
    struct block *const below = walk_locked(LOAD(block->start) - 1);
    step_version();
    tree_remove(block);
    STORE(below->next_start, LOAD(block->next_start));
    STORE(block->next_start, 0); /* so no hint to it matches */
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
    for (struct block *block = &bottom; LOAD(block->next_start) != UINTPTR_MAX;) {
        block = walk_locked(LOAD(block->next_start));
        visit(block, context);
    }
    pthread_mutex_unlock(&mutex);
}
