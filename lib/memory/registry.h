/* Every block that Ferry holds, by address. Looking one up takes no lock. */
#ifndef FERRY_MEMORY_REGISTRY_H
#define FERRY_MEMORY_REGISTRY_H

#include "core/tree.h"
#include "runtime/raw_memory.h"
#include "stream/stream.h"

#include <stdatomic.h>

/* On x86 these are plain moves, where assignment to an atomic is not. */
#define LOAD(field)         atomic_load_explicit(&(field), memory_order_acquire)
#define STORE(field, value) atomic_store_explicit(&(field), value, memory_order_release)

enum block_use {
    BLOCK_NONE,     /* no block, or one on its way out */
    BLOCK_PLAIN,    /* from ferry_alloc */
    BLOCK_POOLED,   /* from ferry_pool_alloc */
    BLOCK_SCRATCH,  /* from scratch_take */
    BLOCK_CACHED,   /* waiting in its pool */
    BLOCK_MAPPED,   /* the device copy of a mapped array */
    BLOCK_CONSTANT, /* a table that kernels read */
    BLOCK_MANAGED,  /* a device copy of part of a managed array */
};

/* Records are reused and never freed, so a lookup that races with a change reads only stale
   values, and then tries again. */
struct block {
    _Atomic uintptr_t start;
    _Atomic uintptr_t next_start; /* of the block above, so that a record also describes a gap */
    _Atomic int64_t bytes;        /* that the user may touch now: 0 if it is not theirs */
    _Atomic int64_t capacity;
    _Atomic int16_t device;
    _Atomic uint8_t kind;
    _Atomic uint8_t use;
    _Atomic uint32_t life; /* changes whenever its memory ceases to be its user's */
    struct tree_node by_address;
    char *_Atomic label;
    union {
        struct raw_memory raw;
        struct mapping *owner; /* of BLOCK_MAPPED, whose memory is OpenMP's */
    };
    struct block *next;        /* in a list of its owner's */
    struct stream_point freed; /* while cached */
    struct tree_node by_size, by_point;
};

/* Only its one owner calls this. */
static inline void block_end_life(struct block *block)
{
    STORE(block->bytes, 0);
    STORE(block->life, LOAD(block->life) + 1);
}

static inline void *block_data(const struct block *block)
{
    return (void *)LOAD(block->start);
}

/* Null if the host is out of memory. */
struct block *registry_add(void *start, int64_t bytes, int device, int kind, enum block_use use,
                           struct raw_memory raw);
void registry_remove(struct block *block);

struct finding {
    struct block *block;  /* whose capacity holds the address, or null */
    uintptr_t next_start; /* of the first block above the address */
};

/* Walks the tree, and leaves a hint. */
struct finding registry_search(const void *pointer);

/* The hints are here so that the check that every small call makes can be a leaf function. */
enum { HINT_BITS = 15 };
typedef struct block *_Atomic block_link;
extern block_link registry_hints[1 << HINT_BITS];
extern _Atomic uint64_t registry_version; /* odd during a change */

static inline block_link *hint_for(uintptr_t address)
{
    const uint64_t scattered = (uint64_t)(address / MEMORY_ALIGNMENT) * 0x9E3779B97F4A7C15U;
    return &registry_hints[scattered >> (64 - HINT_BITS)];
}

/* False if the hint is of no use, and it takes a search. */
static inline bool registry_recall(const void *pointer, struct finding *finding)
{
    const uintptr_t address = (uintptr_t)pointer;
    const uint64_t seen = LOAD(registry_version);
    struct block *const below = LOAD(*hint_for(address));
    if (!below || seen % 2)
        return false;
    const uintptr_t start = LOAD(below->start), above = LOAD(below->next_start);
    if (address < start || address >= above)
        return false;
    *finding =
        (struct finding){address - start < (uint64_t)LOAD(below->capacity) ? below : NULL, above};
    return LOAD(registry_version) == seen;
}

/* The block whose capacity holds the address, or null. */
static inline struct block *registry_find(const void *pointer)
{
    struct finding finding;
    return registry_recall(pointer, &finding) ? finding.block : registry_search(pointer).block;
}

/* Takes over `label`, which is null or from malloc. */
void registry_set_label(struct block *block, char *label);

/* Visits each block in order of address, while none can be added, removed or labelled. */
void registry_visit(void (*visit)(struct block *block, void *context), void *context);

#endif
