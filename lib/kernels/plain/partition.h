/* The order in which the plain shape joins a formula's terms, interpreted or compiled. It depends
   on the extents alone, so the threads have no bearing on the bits.

   The rows of a result's terms are cut into blocks, and a chunk is a run of blocks. A strand takes
   every so-manyth column of a chunk's blocks. A GPU has a lane for each strand. A CPU's thread has
   all of a chunk's, in a vector, and joins them. That is the first round, and each later one joins
   what the one before left. */
#ifndef FERRY_KERNELS_PLAIN_PARTITION_H
#define FERRY_KERNELS_PLAIN_PARTITION_H

#include "formula/partial.h"
#include "kernels/plain/loop.h"

enum {
    VECTOR_STRANDS = 16,
    JOINED_AT_ONCE = 256,
    MAX_PARTIALS = PLAIN_FOR_GPU ? 1 << 17 : 1 << 14
};

/* Every member is one word. */
struct partition {
    int64_t results;
    int64_t across;               /* 1 if neighbouring items are of neighbouring results */
    int64_t block_length, pieces; /* a row has so many blocks */
    int64_t blocks, chunk_blocks; /* of a result; of a chunk */
    int64_t width;                /* the items of a result in the first round */
    int64_t strand_bits;          /* a chunk has 2 to this power */
};

void partition_terms(struct partition *partition, const struct pass *pass);

/* A round has `after` items for each result. Each leaves a partial for each reduction, or finishes
   the result if it is the only one. */
struct round {
    int32_t before; /* those of the round before, or 0 */
    int32_t after;
};

INLINE struct round first_round(const struct partition *partition)
{
    return (struct round){0, (int32_t)partition->width};
}

INLINE struct round next_round(struct round round)
{
    return (struct round){round.after, round.after > JOINED_AT_ONCE ? JOINED_AT_ONCE : 1};
}

struct item {
    int64_t result, number;
};

INLINE struct item item_at(struct partition partition, struct round round, int64_t position)
{
    if (round.after == 1)
        return (struct item){position, 0};
    /* There are few, or each result would have one. */
    const uint32_t divisor = (uint32_t)(partition.across ? partition.results : round.after);
    const uint32_t high = (uint32_t)position / divisor, low = (uint32_t)position - high * divisor;
    return partition.across ? (struct item){low, high} : (struct item){high, low};
}

/* Where an item's partials start, in units of all the reductions' together. */
INLINE int64_t place_of_partials(struct partition partition, struct item item)
{
    return partition.across ? item.number * partition.results + item.result
                            : item.result * partition.width + item.number;
}

/* What an item of the first round takes. */
struct chunk {
    int64_t first_block, end_block;
    int64_t strand, strands;
};

INLINE struct chunk chunk_of(struct partition partition, struct item item)
{
    const int64_t strands = (int64_t)1 << partition.strand_bits;
    const int64_t first = (PLAIN_FOR_GPU ? item.number >> partition.strand_bits : item.number) *
                          partition.chunk_blocks;
    return (struct chunk){first, min64(first + partition.chunk_blocks, partition.blocks),
                          PLAIN_FOR_GPU ? item.number & (strands - 1) : 0, strands};
}

struct terms_block {
    int64_t row, first, count;
};

INLINE struct terms_block terms_block_at(struct partition partition, int64_t columns,
                                         int64_t number)
{
    const int64_t row = partition.pieces == 1 ? number : quotient(number, partition.pieces);
    const int64_t first = (number - row * partition.pieces) * partition.block_length;
    return (struct terms_block){row, first, min64(partition.block_length, columns - first)};
}

/* The extent of the first reduced axis. */
INLINE int64_t columns_of_terms(const struct pass *pass)
{
    return pass->reduced ? pass_axis(pass, __builtin_ctz(pass->reduced))->extent : 1;
}

#endif
