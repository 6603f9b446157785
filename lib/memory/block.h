/* Blocks from the runtime, for every owner: when there is no room, it is made. */
#ifndef FERRY_MEMORY_BLOCK_H
#define FERRY_MEMORY_BLOCK_H

#include "core/error.h"
#include "layout/view.h"
#include "memory/registry.h"
#include "memory/report.h"

/* Whether room may be made by waiting for streams. Stream work must not. */
enum patience { NEVER_WAIT, MAY_WAIT };

/* Refuses a size whose padding, rounding or end could overflow. */
static inline ferry_status block_check_size(size_t bytes)
{
    if (bytes > (uint64_t)VIEW_MAX_BYTES)
        return FAIL(FERRY_ERR_MEMORY, "bytes is %zu, over the limit of 2^60", bytes);
    return FERRY_OK;
}

/* For limits, where SIZE_MAX means none. */
static inline int64_t clamp_size(size_t bytes)
{
    return bytes > INT64_MAX ? INT64_MAX : (int64_t)bytes;
}

/* The caller holds no lock. */
ferry_status block_create(int device, int kind, int64_t bytes, enum block_use use,
                          enum patience patience, struct block **out);
void block_destroy(struct block *block);

/* The first half of block_create: the memory, with no record. */
ferry_status block_find_room(int device, int kind, int64_t bytes, enum patience patience,
                             struct raw_memory *raw, void **data);

/* After memory was freed in another way than by block_destroy. */
void block_note_room(int device);

const char *kind_name(int kind);

/* "device 2" or "the host". */
struct device_phrase {
    char text[24];
};

struct device_phrase device_phrase(int device);

/* How this layer reaches managed arrays, which are above it. */
struct reclaimer {
    /* Evicts about `bytes` if it can, and says whether trying again could help. */
    ferry_status (*evict)(int device, int64_t bytes, enum patience patience, bool *progress);
    ferry_status (*release_device)(int device);
    void (*report)(struct report *report);
    bool (*has_adopted)(struct span range); /* any byte of it */
};

/* Null until there is a managed array. */
extern const struct reclaimer *_Atomic reclaimer;

/* Live arrays that have adopted memory in a block. While there is none, a free looks for none. */
extern _Atomic int64_t homes_in_blocks;

ferry_status block_search_homes(const struct block *block);

/* Refuses to let go of a block that is the home of a managed array. */
static inline ferry_status block_check_not_adopted(const struct block *block)
{
    return LOAD(homes_in_blocks) == 0 ? FERRY_OK : block_search_homes(block);
}

#endif
