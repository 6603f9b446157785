#include "kernels/plain/partition.h"

enum {
    FEW_RESULTS = 16,
    ENOUGH_ITEMS = PLAIN_FOR_GPU ? 1 << 16 : 4096,
    LEAST_TERMS = PLAIN_FOR_GPU ? 16 : 256, /* of a strand */
    WARP_LANES = 32,
    LONG_ROW = 4 * VECTOR_STRANDS,
};

void partition_terms(struct partition *partition, const struct pass *pass)
{
    const int64_t terms = pass_positions(pass, pass->reduced), columns = columns_of_terms(pass);
    const int64_t results = pass_positions(pass, ~(unsigned)pass->reduced);
    const bool across = !pass_reduces_axis(pass, 0) && results >= FEW_RESULTS;
    const int64_t in_item = PLAIN_FOR_GPU || across || columns < LONG_ROW ? 1 : VECTOR_STRANDS;
    const int64_t most = min64(ENOUGH_ITEMS, MAX_PARTIALS / pass->program->reductions);
    const int64_t wanted = max64(min64(most / results, terms / LEAST_TERMS / in_item), 1);
    const int64_t strands =
        PLAIN_FOR_GPU && !across ? max64(min64(min64(wanted, columns), WARP_LANES), 1) : in_item;
    const int bits = 63 - __builtin_clzll((uint64_t)strands), item_bits = PLAIN_FOR_GPU ? bits : 0;
    const int64_t chunks = wanted >> item_bits;
    const int64_t length = round_up(max64(divide_up(terms, chunks), 1), 8 << bits);
    const int64_t pieces = max64(divide_up(columns, length), 1);
    const int64_t blocks = terms ? terms / columns * pieces : 0;
    const int64_t chunk_blocks = max64(divide_up(blocks, chunks), 1);
    *partition = (struct partition){results,
                                    across,
                                    length,
                                    pieces,
                                    blocks,
                                    chunk_blocks,
                                    max64(divide_up(blocks, chunk_blocks), 1) << item_bits,
                                    bits};
}
