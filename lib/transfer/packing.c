#include "transfer/packing.h"

#include "core/arithmetic.h"

#include <string.h>

bool crosses_directly(const struct move *move)
{
    return move_has_rows(move) && !move_has_pattern(move) &&
           (move->nest.rank == 1 || move->nest.axis[0].extent * move->width >= DIRECT_ROW_BYTES);
}

static void swap_sides(struct nest *nest)
{
    char *const data = nest->data[DST];
    nest->data[DST] = nest->data[SRC];
    nest->data[SRC] = data;
    for (int i = 0; i < nest->rank; i++) {
        int64_t *const stride = nest->axis[i].stride;
        const int64_t of_dst = stride[DST];
        stride[DST] = stride[SRC];
        stride[SRC] = of_dst;
    }
}

void packing_of_move(struct packing *packing, const struct move *move, int lead)
{
    memcpy(&packing->move, move, move_size(move));
    packing->pattern_side = lead == DST ? SRC : DST;
    struct nest *const nest = &packing->move.nest;
    if (lead == SRC) {
        swap_sides(nest);
        nest_simplify(nest);
        swap_sides(nest);
    }
    int64_t stride = move->width;
    for (int i = 0; i < nest->rank; i++) {
        nest->axis[i].stride[PACKED] = stride;
        stride *= nest->axis[i].extent;
    }
}

bool packing_is_side(const struct packing *packing, int side)
{
    const struct nest *const nest = &packing->move.nest;
    for (int i = 0; i < nest->rank; i++)
        if (nest->axis[i].extent > 1 && nest->axis[i].stride[side] != nest->axis[i].stride[PACKED])
            return false;
    return side != packing->pattern_side || !move_has_pattern(&packing->move);
}

void packing_side_move(struct move *move, const struct packing *packing, int side, char *buffer)
{
    const int packed = side == DST ? SRC : DST;
    memcpy(move, &packing->move, move_size(&packing->move));
    move->variant = 0;
    if (side != packing->pattern_side)
        move->pattern[0] = move->pattern[1] = 0;
    move->nest.data[packed] = buffer;
    for (int i = 0; i < move->nest.rank; i++) {
        int64_t *const stride = move->nest.axis[i].stride;
        stride[packed] = stride[PACKED];
        stride[PACKED] = 0;
    }
    move_simplify(move);
}

struct chunking packing_chunking(const struct packing *packing, int64_t most_bytes)
{
    const struct nest *const nest = &packing->move.nest;
    struct chunking chunking = {.axis = nest->rank - 1, .count = 1};
    while (chunking.axis > 0 && nest->axis[chunking.axis].stride[PACKED] > most_bytes)
        chunking.count *= nest->axis[chunking.axis--].extent;

    const struct axis *const cut = &nest->axis[chunking.axis];
    chunking.part = min64(max64(most_bytes / cut->stride[PACKED], 1), cut->extent);
    chunking.parts = divide_up(cut->extent, chunking.part);
    chunking.count *= chunking.parts;
    chunking.bytes = chunking.part * cut->stride[PACKED];
    return chunking;
}

void packing_chunk(struct packing *chunk, const struct packing *packing,
                   const struct chunking *chunking, int64_t index)
{
    *chunk = *packing;
    struct nest *const nest = &chunk->move.nest;
    struct axis *const cut = &nest->axis[chunking->axis];
    const int64_t start = index % chunking->parts * chunking->part;
    struct cursor cursor;
    cursor_start(&cursor, nest, chunking->axis + 1, index / chunking->parts);
    for (int side = DST; side <= SRC; side++)
        nest->data[side] += cursor.offset[side] + start * cut->stride[side];
    cut->extent = min64(chunking->part, cut->extent - start);
    nest->rank = chunking->axis + 1;
}
