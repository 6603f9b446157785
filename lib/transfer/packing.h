/* How a copy crosses between two memories: in long runs, or packed densely in chunks. */
#ifndef FERRY_TRANSFER_PACKING_H
#define FERRY_TRANSFER_PACKING_H

#include "layout/move.h"

enum { PACKED = 2 }; /* the third operand: the packed data, of which only the strides are used */

/* A copy with its axes in the order in which they cross. */
struct packing {
    struct move move;
    int pattern_side; /* DST or SRC: whose kernel conjugates */
};

/* A transfer's fixed cost on a GPU, about 10 us, is that of packing this much. */
enum { DIRECT_ROW_BYTES = 256 << 10 };

/* Whether the rows are few or long enough to go as one transfer each. */
bool crosses_directly(const struct move *move);

/* The packing takes the order of side `lead`, which then moves only whole rows, or nothing. */
void packing_of_move(struct packing *packing, const struct move *move, int lead);

/* Whether the side's memory is the packed data already, and needs no kernel and no buffer. */
bool packing_is_side(const struct packing *packing, int side);

/* The move that packs SRC into the buffer, or unpacks DST from it. */
void packing_side_move(struct move *move, const struct packing *packing, int side, char *buffer);

/* Chunks hold all of the axes below `axis`, and `part` indices of that one. */
struct chunking {
    int axis;
    int64_t part, parts, count, bytes;
};

struct chunking packing_chunking(const struct packing *packing, int64_t most_bytes);
void packing_chunk(struct packing *chunk, const struct packing *packing,
                   const struct chunking *chunking, int64_t index);

#endif
