/* The elements are cut into blocks by their count alone, and the blocks' results are joined in
   order, so the threads have no bearing on the bits. */
#include "core/arithmetic.h"
#include "kernels/cpu/sweep.h"
#include "kernels/shapes.h"

#include <stdatomic.h>

enum { MAX_BLOCKS = 512, MIN_BLOCK_BYTES = 64 << 10, BLOCK_UNIT = 1024, SCALAR_SEARCH = 32 };

struct reduction {
    _Alignas(128) struct sweep sweep;
    int64_t block_length;
    int32_t blocks;
    bool ends_in_kernel; /* finishing touches a device's memory, so the last share does it */
    _Alignas(64) atomic_int finished_shares;
    _Alignas(64) struct partial partials[MAX_BLOCKS];
};

static double magnitude_at(const void *element, int type)
{
    const struct number value = number_at(element, type);
    const double sum = __builtin_fabs(value.re) + __builtin_fabs(value.im);
    return type_is_single(type) ? (float)sum : sum;
}

/* The sweep knows the largest magnitude, and the run that has it first. */
static int64_t find_largest(const struct sweep *sweep, struct partial run)
{
    int64_t start = run.position;
    /* Halving leaves most of the search to the vector code. */
    for (int64_t half = RUN_BYTES / sweep->width[LEAD] / 2; half >= SCALAR_SEARCH; half /= 2) {
        if (start + half >= sweep->count)
            continue;
        const double largest = sweep_range(sweep, start, start + half).first;
        if (largest != run.first && !__builtin_isnan(largest))
            start += half;
    }
    const struct job *const job = sweep->job;
    struct cursor cursor = {{0}, {0}};
    cursor_start(&cursor, &job->nest, 0, start);
    for (; start < sweep->count - 1; start++, cursor_next(&cursor, &job->nest, 0)) {
        const double magnitude = magnitude_at(sweep->data[LEAD] + cursor.offset[LEAD], job->type);
        if (magnitude == run.first || __builtin_isnan(magnitude))
            break;
    }
    return start;
}

static void finish(const struct reduction *reduction)
{
    const struct job *const job = reduction->sweep.job;
    struct partial total = {0};
    for (int block = 0; block < reduction->blocks; block++)
        total = partial_join(job->kind, total, reduction->partials[block]);
    if (job->kind == JOB_IAMAX)
        total.position = find_largest(&reduction->sweep, total);
    store_result(job->result, job->result_type, job->kind, total);
}

static void do_share(const void *args, int part, int parts)
{
    struct reduction *const reduction = (struct reduction *)args;
    struct sweep storage;
    const struct sweep *const sweep = sweep_resolved(&reduction->sweep, &storage);
    const int64_t end = share_start(reduction->blocks, part + 1, parts);
    for (int64_t block = share_start(reduction->blocks, part, parts); block < end; block++) {
        const int64_t start = block * reduction->block_length;
        reduction->partials[block] =
            sweep_range(sweep, start, min64(sweep->count, start + reduction->block_length));
    }
    if (reduction->ends_in_kernel && atomic_fetch_add(&reduction->finished_shares, 1) == parts - 1)
        finish(reduction);
}

void cpu_reduce(const struct job *job)
{
    struct reduction reduction;
    sweep_prepare(&reduction.sweep, job);
    const int64_t count = reduction.sweep.count;
    reduction.block_length = max64(MIN_BLOCK_BYTES >> __builtin_ctz(reduction.sweep.width[LEAD]),
                                   round_up(divide_up(count, MAX_BLOCKS), BLOCK_UNIT));
    reduction.blocks = (int32_t)divide_up(count, reduction.block_length);
    reduction.ends_in_kernel =
        job->device != FERRY_HOST && (!job->result_on_host || job->kind == JOB_IAMAX);
    if (reduction.ends_in_kernel)
        atomic_init(&reduction.finished_shares, 0);
    cpu_launch(job->device, do_share, &reduction,
               cpu_threads_for(count * job_footprint(job), THREAD_BYTES));
    if (!reduction.ends_in_kernel)
        finish(&reduction);
}
