/* The GPU shape of moves. Each launch blocks until it is done. Only in offload builds. */
#ifndef FERRY_KERNELS_GPU_MOVE_MOVE_H
#define FERRY_KERNELS_GPU_MOVE_MOVE_H

#include "layout/move.h"

/* One launch, with no allocation and no transfer. */
void gpu_move(int device, const struct move *move);

/* How many values of move->variant are worth timing; at least 1. */
int gpu_move_variants(const struct move *move);

/* Names the kernel and its parameters, starting "contiguous", "rows", "tiled" or "elements". */
void gpu_move_describe(const struct move *move, char *text, size_t capacity);

/* A batch of copies or conjugations is one launch that reads a table in device memory. */
struct gpu_batch {
    int32_t count;
    int64_t units; /* of work, in all blocks */
};

size_t gpu_batch_table_bytes(int count);

/* Writes the table in host memory, for the caller to upload. */
struct gpu_batch gpu_batch_schedule(void *table, const struct move *moves, int count);

/* Every destination and source address is displaced by its shift, a multiple of 16 bytes. */
void gpu_batch_launch(int device, const struct gpu_batch *batch, const void *table_on_device,
                      int64_t dst_shift, int64_t src_shift);

#endif
