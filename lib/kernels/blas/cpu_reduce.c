/* The elements are cut into blocks by their count alone, and the blocks' results are joined in
   order, so the threads have no bearing on the bits. */
#include "core/arithmetic.h"
#include "kernels/blas/cpu_sweep.h"
#include "kernels/blas/shapes.h"

#include <stdatomic.h>

enum { MAX_BLOCKS = 512, MIN_BLOCK_BYTES = 32 << 10, BLOCK_UNIT = 1024 };

struct reduction {
    const struct job *job;
    int64_t count, block_length, blocks;
    struct partial *partials;
    atomic_int *finished_shares;
};

static double magnitude_at(const void *element, int type)
{
    const struct number value = number_at(element, type);
    const double sum = __builtin_fabs(value.re) + __builtin_fabs(value.im);
    return type_is_single(type) ? (float)sum : sum;
}

/* The sweep knows the largest magnitude, and the run that has it first. */
static int64_t find_largest(const struct job *job, struct partial run)
{
    const struct nest *const nest = &job->nest;
    struct cursor cursor = {{0}, {0}};
    cursor_start(&cursor, nest, 0, run.position);
    const int64_t last = nest_count(nest) - 1;
    int64_t position = run.position;
    for (; position < last; position++, cursor_next(&cursor, nest, 0)) {
        const double magnitude = magnitude_at(nest->data[LEAD] + cursor.offset[LEAD], job->type);
        if (magnitude == run.first || __builtin_isnan(magnitude))
            break;
    }
    return position;
}

/* The last share to finish stores the result, since only a kernel may write the device's memory. */
static void do_share(const void *args, int part, int parts)
{
    const struct reduction *const reduction = args;
    const struct job *const job = reduction->job;
    struct sweep sweep;
    sweep_prepare(&sweep, job);
    const int64_t end = share_start(reduction->blocks, part + 1, parts);
    for (int64_t block = share_start(reduction->blocks, part, parts); block < end; block++) {
        const int64_t start = block * reduction->block_length;
        reduction->partials[block] =
            sweep_range(&sweep, start, min64(reduction->count, start + reduction->block_length));
    }
    if (parts > 1 && atomic_fetch_add(reduction->finished_shares, 1) != parts - 1)
        return;

    struct partial total = {0};
    for (int64_t block = 0; block < reduction->blocks; block++)
        total = partial_join(job->kind, total, reduction->partials[block]);
    if (job->kind == JOB_IAMAX)
        total.position = find_largest(job, total);
    store_result(job->result, job->result_type, job->kind, total);
}

void cpu_reduce(const struct job *job)
{
    struct partial partials[MAX_BLOCKS];
    atomic_int finished_shares = 0;
    const int64_t count = nest_count(&job->nest);
    const int64_t length = max64(MIN_BLOCK_BYTES / job_width(job, LEAD),
                                 round_up(divide_up(count, MAX_BLOCKS), BLOCK_UNIT));
    const struct reduction reduction = {job,      count,           length, divide_up(count, length),
                                        partials, &finished_shares};
    cpu_launch(job->device, do_share, &reduction,
               cpu_threads_for(count * job_footprint(job), THREAD_BYTES));
}
