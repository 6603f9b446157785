/* Runs a non-empty job in either shape. Each call blocks until it is done. A stray is the position
   of the first index that is out of range, or the length of the index array if none is. */
#ifndef FERRY_KERNELS_SHAPES_H
#define FERRY_KERNELS_SHAPES_H

#include "kernels/job.h"

/* Each is one launch. */
void cpu_elementwise(const struct job *job);
void cpu_reduce(const struct job *job);
void cpu_indexed(const struct job *job);
int64_t cpu_find_stray(const struct job *job);

/* Only in offload builds. `scratch` is GPU_SCRATCH_BYTES of the device's memory. */
enum { GPU_SCRATCH_BYTES = 24 << 10 };

void gpu_elementwise(const struct job *job);
ferry_status gpu_reduce(const struct job *job, void *scratch);
void gpu_indexed(const struct job *job);
ferry_status gpu_find_stray(const struct job *job, void *scratch, int64_t *stray);

#endif
