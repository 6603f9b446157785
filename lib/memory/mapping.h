/* Mapped host arrays, Ferry's and the user's. Devices are never FERRY_HOST, ranges never empty. */
#ifndef FERRY_MEMORY_MAPPING_H
#define FERRY_MEMORY_MAPPING_H

#include "layout/view.h"
#include "memory/registry.h"
#include "memory/report.h"

/* The device address of the range's start, or null unless all of it lies in one mapping. */
char *mapping_find(int device, struct span host);

/* For FERRY_POINTER_MAPPED_ON. */
int mapping_first_device(const char *host);

/* As mapping_find, and fails where that gives null. */
ferry_status mapping_require(int device, struct span host, char **copy);

/* Adds a reference to the range's mapping, which is made if there is none. */
ferry_status mapping_retain(int device, struct span host, char **copy);
ferry_status mapping_release(int device, struct span host);

/* Drops the records of Ferry's mappings that the user's `exit data` has ended, if their copies were
   in the range, which may by now be other memory. True if there was one. */
bool mappings_forget_copies_in(struct span range);

/* Refuses to let go of a device's pinned or unified block while part of it is mapped: the mapping
   would outlive it, and LLVM's runtime aborts. It sees all of Ferry's mappings, except those on the
   device `ending`, which are about to end. On the block's device it samples for the user's. */
ferry_status mappings_check_free(const struct block *block, int ending);

/* Live mappings of Ferry's in such blocks. */
extern _Atomic int64_t mappings_in_blocks;

/* For a pool, which has no time to look for the user's. */
static inline ferry_status mappings_check_pool_free(const struct block *block)
{
    return LOAD(mappings_in_blocks) == 0 ? FERRY_OK : mappings_check_free(block, FERRY_HOST);
}

/* Ends the user's mappings in such a block, and says whether it could. It takes no lock. */
bool mappings_end_users_in(const struct block *block);

/* Ends Ferry's too, on every device. */
void mappings_end_in(const struct block *block);

/* These two concern only the mappings that Ferry made. */
void mappings_release_device(int device);
void mappings_report(struct report *report);

#endif
