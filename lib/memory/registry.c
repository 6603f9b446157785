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

static block_link *link_to(const struct block *block)
{
    struct block *const parent = block->parent;
    return parent ? &parent->child[LOAD(parent->child[1]) == block] : &root;
}

static void hang(block_link *link, struct block *parent, struct block *child)
{
    STORE(*link, child);
    if (child)
        child->parent = parent;
}

static void rotate_up(struct block *block)
{
    struct block *const parent = block->parent;
    const bool side = LOAD(parent->child[1]) == block;
    hang(link_to(parent), parent->parent, block);
    hang(&parent->child[side], parent, LOAD(block->child[!side]));
    hang(&block->child[!side], block, parent);
}

static void insert_above(struct block *below, struct block *block)
{
    struct block *const above = below->neighbour[1];
    block->neighbour[0] = below;
    block->neighbour[1] = above;
    below->neighbour[1] = block;
    if (above)
        above->neighbour[0] = block;
    STORE(block->next_start, LOAD(below->next_start));
    STORE(below->next_start, LOAD(block->start));

    /* Of two neighbours, one has no child on the other's side. */
    STORE(block->child[0], NULL);
    STORE(block->child[1], NULL);
    if (below != &bottom && !LOAD(below->child[1]))
        hang(&below->child[1], below, block);
    else
        hang(above ? &above->child[0] : &root, above, block);
    while (block->parent && priority(block) > priority(block->parent))
        rotate_up(block);
}

/* It takes no walk from the root, which among many blocks misses the cache at each step. */
static void take_out(struct block *block)
{
    struct block *const below = block->neighbour[0], *const above = block->neighbour[1];
    below->neighbour[1] = above;
    if (above)
        above->neighbour[0] = below;
    STORE(below->next_start, LOAD(block->next_start));
    STORE(block->next_start, 0); /* so no hint to it matches */

    for (;;) {
        struct block *const left = LOAD(block->child[0]), *const right = LOAD(block->child[1]);
        if (!left || !right) {
            hang(link_to(block), block->parent, left ? left : right);
            return;
        }
        rotate_up(priority(right) > priority(left) ? right : left);
    }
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
        insert_above(below, block);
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
    for (struct block *block = bottom.neighbour[1]; block; block = block->neighbour[1])
        visit(block, context);
    pthread_mutex_unlock(&mutex);
}
