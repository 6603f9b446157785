/* Runs moves within one device, or the host, in the shape that suits it. */
#ifndef FERRY_KERNELS_CPU_MOVE_H
#define FERRY_KERNELS_CPU_MOVE_H

#include "layout/move.h"

/* One launch, which blocks until it is done. */
void move_launch(int device, const struct move *move);

/* Many moves in one launch of the CPU shape. The GPU shape needs a table; see gpu_move.h. */
void move_launch_cpu_batch(int device, const struct move *moves, int count);

/* How many values of move->variant are worth timing. */
int move_variants(int device, const struct move *move);

void move_describe(int device, const struct move *move, char *text, size_t capacity);

#endif
