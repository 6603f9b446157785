#include "kernels/plain/blocks.h"

void blocks_cut(struct blocks *blocks, const struct block_axis *axes, int rank, int along,
                int64_t length)
{
    blocks->row = axes[along];
    blocks->length = min64(length, blocks->row.extent);
    for (int p = 0; p < BLOCK_PORTS; p++)
        if (abs64(blocks->row.stride[p]) * (blocks->length - 1) > INT32_MAX)
            blocks->length = INT32_MAX / abs64(blocks->row.stride[p]) + 1;
    blocks->piece_digit = along;
    blocks->count = 1;
    for (int i = 0; i < BLOCK_DIGITS; i++) {
        struct block_axis *const digit = &blocks->digit[i];
        *digit = i < rank ? axes[i] : (struct block_axis){.extent = 1};
        if (i == along) {
            digit->extent = divide_up(digit->extent, blocks->length);
            for (int p = 0; p < BLOCK_PORTS; p++)
                digit->stride[p] *= blocks->length;
        }
        blocks->count *= digit->extent;
    }
}
