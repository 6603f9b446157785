/* What the rest of this layer asks of pools. */
#ifndef FERRY_MEMORY_POOL_H
#define FERRY_MEMORY_POOL_H

#include "memory/block.h"

/* Caches a block that no work needs. False if it no longer has that use: a second free. */
bool pool_put(struct block *block, enum block_use use);

/* Whether a block is cached, and all the work before its free is done. */
bool pool_block_is_spent(const struct block *block);

/* Destroys cached blocks, of `bytes` together if there are as many, and says whether trying to
   allocate again could help. */
bool pool_release(int device, int kind, int64_t bytes, enum patience patience);

#endif
