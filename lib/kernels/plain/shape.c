#include "kernels/plain/kernels.h"

#include <inttypes.h>
#include <stdio.h>

static int one_variant(const struct move *move)
{
    (void)move;
    return 1;
}

static void describe(const struct move *move, char *text, size_t capacity)
{
    (void)snprintf(text, capacity, "plain, width %d: %" PRId64 " elements on %d axes", move->width,
                   nest_count(&move->nest), move->nest.rank);
}

const struct shape plain_shape = {
    .name = "plain",
    .move = plain_move,
    .move_variants = one_variant,
    .move_describe = describe,
    .move_batch = plain_move_batch,
    .table_bytes = plain_table_bytes,
    .fill_table = plain_fill_table,
    .skeleton_for = plain_skeleton_for,
    .map = plain_map,
    .reduce = plain_reduce,
    .find_bad_index = plain_find_bad_index,
    .indexed = plain_indexed,
};
