/* Which CPU kernel a move gets, and how it is cut into blocks. */
#ifndef FERRY_KERNELS_CPU_MOVE_SCHEDULE_H
#define FERRY_KERNELS_CPU_MOVE_SCHEDULE_H

#include "kernels/cpu/streaming.h"
#include "layout/move.h"

enum {
    MAX_BLOCK_SIDE = 1024, /* in cells, as their tables are on the stack */
    STRIP_BYTES =
        24 << 10, /* where rows are put together: it fits any first cache, and small stacks */
    LONG_CELL_BYTES = 1024, /* a cell that is worth streaming by itself, however it is aligned */
};

enum cpu_path { PATH_CONTIGUOUS, PATH_ROWS, PATH_ELEMENTS, PATH_TILED };

/* Axes that follow one another in one array's memory, counted as a single long one. */
struct run {
    struct nest axes;
    int64_t cells;
    int64_t step;    /* bytes from cell to cell in that array */
    int64_t block;   /* cells a block */
    int64_t skew;    /* cells missing from the first block, so that the others start on a line */
    int64_t overlap; /* cells before its own that each later block takes too */
    int64_t least;   /* a last block of fewer cells steps back */
    int64_t blocks;
    bool packed; /* it is one block, and the other run's cells follow on with no gap */
};

/* A tiled move is a matrix transpose, repeated over the outer axes. Joining short axes into runs
   gives it long reads and long writes whatever the extents are. */
struct tiling {
    int64_t cell;      /* bytes: an element, or a short row */
    bool dense;        /* both runs are without gaps */
    bool rows_align;   /* all rows of a block start at the same place in a line of dst */
    bool shifts;       /* they do not, and the registers shift them into whole lines */
    bool rows_collide; /* in one set of the first-level cache, which cannot hold a square of them */
    struct run read, write;
    int64_t band; /* blocks along the write run that are visited together */
    struct nest outer;
};

/* The side of the largest square that is transposed in registers. */
static inline int64_t tiling_lanes(const struct tiling *tiling)
{
    return tiling->cell <= 4 ? 16 : tiling->cell <= 16 ? LINE_BYTES / tiling->cell : 1;
}

struct cpu_schedule {
    const struct move *move;
    enum cpu_path path;
    bool streaming; /* whole lines go straight to memory, without being read first */
    int64_t units;  /* what threads share: blocks if tiled, or else elements */
    struct tiling tiling;
};

void cpu_schedule_move(struct cpu_schedule *schedule, const struct move *move, bool exceeds_cache);

int cpu_schedule_variants(const struct cpu_schedule *schedule);
void cpu_schedule_describe(const struct cpu_schedule *schedule, char *text, size_t capacity);

#endif
