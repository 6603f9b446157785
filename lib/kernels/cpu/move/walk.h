/* Goes through the blocks of a tiling, and tabulates where their rows are. */
#ifndef FERRY_KERNELS_CPU_MOVE_WALK_H
#define FERRY_KERNELS_CPU_MOVE_WALK_H

#include "kernels/cpu/move/schedule.h"

/* One side of a block: `count` cells of a run, and where each lies in the other array. */
struct side {
    int64_t index; /* of the block along the run, or -1 */
    int64_t start, count;
    int64_t other_base; /* added to each of `other` */
    int64_t *other;
};

struct tile_block {
    char *dst;
    const char *src;
    const struct side *read, *write;
};

/* Each run keeps two sides: this block's and the next one's. */
struct walk {
    const struct tiling *tiling;
    int64_t read_index, write_index, band_start;
    struct cursor outer;
    struct side reads[2], writes[2];
};

static inline int64_t walk_table_entries(const struct tiling *tiling)
{
    return 2 * (tiling->read.block + tiling->write.block + tiling->write.overlap);
}

void walk_start(struct walk *walk, const struct tiling *tiling, int64_t unit, int64_t *tables);

/* The previous block, which is all zero at the start, stays valid. */
struct tile_block walk_next(struct walk *walk, const struct tile_block *previous);

#endif
