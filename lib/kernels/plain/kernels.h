/* The plain shape's entries in the table of shape.h. */
#ifndef FERRY_KERNELS_PLAIN_KERNELS_H
#define FERRY_KERNELS_PLAIN_KERNELS_H

#include "kernels/shape.h"

void plain_move(int device, const struct move *move);
void plain_move_any(int device, const struct move *move);
void plain_move_batch(int device, const struct move_batch *batch);
size_t plain_table_bytes(int count);
int64_t plain_fill_table(void *table, const struct move *moves, int count);

enum skeleton plain_skeleton_for(const struct pass *pass);
ferry_status plain_map(const struct pass *pass, struct lender *lender);
ferry_status plain_reduce(const struct pass *pass, struct lender *lender);

/* For what has no step: without a kernel of its own, and with one. */
ferry_status plain_interpret(const struct pass *pass, struct lender *lender);
ferry_status plain_run_kernel(const struct pass *pass, struct lender *lender);

ferry_status plain_find_bad_index(const struct indexed *op, struct lender *lender, int64_t *bad);
void plain_indexed(const struct indexed *op);

#endif
