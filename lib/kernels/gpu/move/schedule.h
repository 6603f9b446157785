/* Chooses the GPU kernel for a move, and all its parameters. Pure arithmetic. */
#ifndef FERRY_KERNELS_GPU_MOVE_SCHEDULE_H
#define FERRY_KERNELS_GPU_MOVE_SCHEDULE_H

#include "kernels/gpu/nest.h"
#include "layout/move.h"

enum {
    GPU_THREADS = 256,     /* a team, unless the schedule or a setting says otherwise */
    GPU_WORD = 16,         /* bytes in the widest access */
    GPU_THREAD_BYTES = 64, /* what a thread loads before it stores, to keep memory busy */
    GPU_TILE_BYTES = GPU_THREADS * GPU_THREAD_BYTES,
    GPU_TILE_SIDE = 256,  /* the most blocks along a tile's edge */
    GPU_TILE_SCALE = 20,  /* bits after the point in a tile's reciprocals */
    GPU_BANK_BYTES = 4,   /* shared memory has 32 banks of this width */
    GPU_REPEAT_INDEX = 2, /* the operand of a strided nest whose offset is an index */
};

enum gpu_kernel { GPU_CONTIGUOUS, GPU_ROWS, GPU_ELEMENTS, GPU_TILED };

/* Aligned words from dst and src on, with single bytes before and after them. */
struct gpu_contiguous {
    int64_t words;
    int32_t head, tail;
};

/* A thread locates one position, and moves several units that lie along one axis from there. */
struct gpu_strided {
    uint64_t positions;
    int64_t dst_step, src_step; /* from each of those units to the next */
    int64_t index_step,
        extent; /* the same step as an index of that axis, and where the axis ends */
};

/* The nest is seen as a matrix. Its leading axes, a run in the source, are the columns. The others,
 * in the destination's order, are the rows. Each entry is a block of pack x pack elements. A tile
 * is read along its rows, and written along its columns. */
struct gpu_tiled {
    uint64_t columns, rows, tiles;
    uint64_t across, across_reciprocal; /* tiles in a row of tiles */
    int64_t src_line, dst_line;         /* from one line of a block to the next */
    int32_t src_step;                   /* from one column to the next */
    int32_t pack;
    uint32_t tile_columns, tile_rows;
    uint32_t per_column, per_row; /* the reciprocals of those two */
    /* In shared memory an entry is in cell column * column_pitch + row * row_pitch, pushed on by
       (column >> column_skew) + (row >> row_skew) cells so that neither pass has bank conflicts. */
    uint32_t column_pitch, row_pitch, column_skew, row_skew;
    uint32_t plane; /* cells from one line of a block to the next */
};

/* What all kernels are told. A fill has no src. */
struct gpu_operands {
    uintptr_t dst, src;
    uint64_t pattern_low, pattern_high;
    int32_t unit; /* bytes in an access; all addresses are multiples of it */
};

struct gpu_schedule {
    int32_t kernel;
    int32_t threads;
    int64_t teams; /* that get one share of work each; fewer will loop */
    struct gpu_operands operands;
    union {
        struct gpu_contiguous contiguous;
        struct gpu_strided strided;
        struct gpu_tiled tiled;
    };
    struct gpu_nest nest;
};

/* `threads` is the size of a team, or 0 to let the scheduler choose. */
void gpu_schedule_move(struct gpu_schedule *schedule, const struct move *move, int threads);

int gpu_schedule_variants(const struct move *move);
void gpu_schedule_describe(const struct gpu_schedule *schedule, char *text, size_t capacity);

/* How many units a thread of the strided kernel moves for one position. */
INLINE int gpu_repeats(int unit)
{
    return unit >= 4 ? GPU_THREAD_BYTES / unit : 8;
}

/* A unit takes at least a whole bank in a tile. */
INLINE int gpu_cell_bytes(int unit)
{
    return unit < GPU_BANK_BYTES ? GPU_BANK_BYTES : unit;
}

/* How many blocks a thread of the tiled kernel loads before it stores. */
INLINE int gpu_blocks_in_flight(int unit, int pack)
{
    return GPU_THREAD_BYTES / (gpu_cell_bytes(unit) * pack);
}

/* The widest access, up to a word, that suits all the addresses and strides ORed into `bits`. */
static inline int32_t gpu_unit_of(uint64_t bits)
{
    return (int32_t)1 << __builtin_ctzll(bits | GPU_WORD);
}

#endif
