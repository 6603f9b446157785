#include "kernels/gpu/arithmetic/arithmetic.h"
#include "kernels/gpu/move/move.h"
#include "kernels/gpu/move/schedule.h"

static void move_batch(int device, const struct move_batch *batch)
{
    gpu_batch_launch(device, &(struct gpu_batch){batch->count, batch->units}, batch->table,
                     batch->shift[DST], batch->shift[SRC]);
}

static int64_t fill_table(void *table, const struct move *moves, int count)
{
    return gpu_batch_schedule(table, moves, count).units;
}

typedef ferry_status pass_kernel(const struct pass *pass, struct lender *lender);

/* For the calls that BLAS is measured by, and for reductions of one array, where the interpreter
   has too few bytes in flight. Each applies to one dense row, if leaving out some whole elements
   aligns port 0 to 16 bytes. */
static pass_kernel *const special_kernels[NAMED_CALLS] = {
    [NAMED_AXPY] = gpu_combine_contiguous, [NAMED_AXPBY] = gpu_combine_contiguous,
    [NAMED_SCAL] = gpu_combine_contiguous, [NAMED_DOT] = gpu_reduce_contiguous,
    [NAMED_SUM] = gpu_reduce_contiguous,   [NAMED_ASUM] = gpu_reduce_contiguous,
    [NAMED_NRM2] = gpu_reduce_contiguous,  [NAMED_IAMAX] = gpu_reduce_contiguous,
};

static bool is_one_dense_row(const struct pass *pass)
{
    const struct pass_axis *const row = pass_axis(pass, 0);
    bool is = pass->rank == 1 && row->extent > 0;
    for (int p = 0; p < pass->program->loop.ports; p++)
        is &= row->stride[p] == type_width(pass->program->port[p].type);
    return is && (uintptr_t)pass_address(pass, 0) % (uintptr_t)row->stride[0] == 0;
}

static pass_kernel *kernel_for(const struct pass *pass, pass_kernel *general)
{
    pass_kernel *const special = special_kernels[pass->program->named];
    return special && is_one_dense_row(pass) ? special : general;
}

static ferry_status map(const struct pass *pass, struct lender *lender)
{
    return kernel_for(pass, gpu_interpret_map)(pass, lender);
}

static ferry_status reduce(const struct pass *pass, struct lender *lender)
{
    return kernel_for(pass, gpu_interpret_reduce)(pass, lender);
}

const struct shape gpu_shape = {
    .name = "gpu",
    .move = gpu_move,
    .move_variants = gpu_move_variants,
    .move_describe = gpu_move_describe,
    .move_batch = move_batch,
    .table_bytes = gpu_batch_table_bytes,
    .fill_table = fill_table,
    .map = map,
    .reduce = reduce,
    .find_bad_index = gpu_find_bad_index,
    .indexed = gpu_indexed,
};
