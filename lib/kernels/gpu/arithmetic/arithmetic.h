/* The GPU shape's arithmetic. struct shape says what each function does. */
#ifndef FERRY_KERNELS_GPU_ARITHMETIC_ARITHMETIC_H
#define FERRY_KERNELS_GPU_ARITHMETIC_ARITHMETIC_H

#include "kernels/shape.h"

enum skeleton gpu_skeleton_for(const struct pass *pass);
ferry_status gpu_map(const struct pass *pass, struct lender *lender);
ferry_status gpu_reduce(const struct pass *pass, struct lender *lender);

/* For what has no step. The second runs a formula's own kernel, if it has one. */
ferry_status gpu_interpret_map(const struct pass *pass, struct lender *lender);
ferry_status gpu_reduce_in_tiles(const struct pass *pass, struct lender *lender);

ferry_status gpu_find_bad_index(const struct indexed *op, struct lender *lender, int64_t *bad);
void gpu_indexed(const struct indexed *op);

#endif
