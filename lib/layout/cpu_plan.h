/* Which CPU kernel a move gets, and how it is cut into blocks. */
#ifndef FERRY_LAYOUT_CPU_PLAN_H
#define FERRY_LAYOUT_CPU_PLAN_H

#include "layout/move.h"

enum { LINE_BYTES = 64, MAX_BLOCK_SIDE = 1024, STRIP_BYTES = 16 << 10, MAX_LANES = 16 };

enum cpu_path { PATH_CONTIGUOUS, PATH_ROWS, PATH_ELEMENTS, PATH_TILED };

/* Axes that follow one another in one array's memory, counted as a single long one. */
struct run {
    struct nest axes;
    int64_t cells;
    int64_t step;  /* bytes from cell to cell in that array */
    int64_t block; /* cells a block */
    int64_t skew;  /* cells missing from the first block, so that the others start on a line */
    int64_t blocks;
};

/* A tiled move is a matrix transpose, repeated over the outer axes. Joining short axes into runs
   gives it long reads and long writes whatever the extents are. */
struct tiling {
    int64_t cell; /* bytes: an element, or a short row */
    bool dense;   /* both runs are without gaps */
    struct run read, write;
    struct nest outer;
};

struct cpu_plan {
    const struct move *move;
    enum cpu_path path;
    bool streaming; /* whole lines go straight to memory, without being read first */
    int64_t units;  /* what threads share: blocks if tiled, or else elements */
    struct tiling tiling;
};

void cpu_plan_move(struct cpu_plan *plan, const struct move *move, bool exceeds_cache);

int cpu_plan_variants(const struct cpu_plan *plan);
void cpu_plan_describe(const struct cpu_plan *plan, char *text, size_t capacity);

#endif
