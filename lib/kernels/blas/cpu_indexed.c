/* The CPU shape of gather and scatter. Their time goes on the scattered accesses, which vector
   instructions do not make faster, so one scalar build serves all processors. */
#include "core/arithmetic.h"
#include "kernels/blas/cpu_sweep.h"
#include "kernels/blas/shapes.h"

#include <stdatomic.h>
#include <string.h>

struct mover {
    char *dense, *sparse;
    const char *index;
    int64_t count;
    struct number alpha;
};

INLINE void move_element(char *to, const char *from, int type, bool changed, struct number alpha,
                         bool conjugate)
{
    if (!changed) {
        memcpy(to, from, (size_t)(type_is_single(type) ? 4 : 8) << type_is_complex(type));
        return;
    }
    struct number value = number_at(from, type);
    if (conjugate)
        value.im = -value.im;
    struct partial product = {.first = alpha.re * value.re, .second = alpha.re * value.im};
    if (type_is_complex(type) && alpha.im != 0) {
        product.first -= alpha.im * value.im;
        product.second += alpha.im * value.re;
    }
    store_result(to, type, JOB_SUM, product);
}

INLINE void move_row_of(const struct job *job, struct mover row, int type, bool changed)
{
    const struct axis inner = job->nest.axis[0];
    const struct lookup lookup = job->lookup;
    const bool gathers = job->kind == JOB_GATHER, conjugate = job->flags & FERRY_CONJ_X;
    for (int64_t i = 0; i < row.count; i++) {
        const uint64_t offset =
            index_offset(row.index + i * inner.stride[THIRD], lookup.index_width, lookup.base);
        char *const dense = row.dense + i * inner.stride[LEAD];
        char *const sparse = row.sparse + i * inner.stride[SECOND] + (int64_t)offset * lookup.pitch;
        if (gathers)
            move_element(dense, sparse, type, changed, row.alpha, conjugate);
        else
            move_element(sparse, dense, type, changed, row.alpha, conjugate);
    }
}

INLINE void move_row_as(const struct job *job, struct mover row, bool changed)
{
    if (job->type == FERRY_F32)
        move_row_of(job, row, FERRY_F32, changed);
    else if (job->type == FERRY_F64)
        move_row_of(job, row, FERRY_F64, changed);
    else if (job->type == FERRY_C32)
        move_row_of(job, row, FERRY_C32, changed);
    else
        move_row_of(job, row, FERRY_C64, changed);
}

static void move_share(const void *args, int part, int parts)
{
    const struct job *const job = args;
    const struct nest *const nest = &job->nest;
    const struct axis *const inner = &nest->axis[0];
    const struct number alpha = factor_value(job->alpha, job->type);
    const int64_t count = nest_count(nest), start = share_start(count, part, parts);
    int64_t left = share_start(count, part + 1, parts) - start;

    struct cursor cursor;
    cursor_start(&cursor, nest, 1, start / inner->extent);
    for (int64_t column = start % inner->extent; left > 0; column = 0) {
        char *at[NEST_OPERANDS];
        for (int k = 0; k < NEST_OPERANDS; k++)
            at[k] = nest->data[k] + cursor.offset[k] + column * inner->stride[k];
        const struct mover row = {at[LEAD], at[SECOND], at[THIRD],
                                  min64(left, inner->extent - column), alpha};
        if (job->lookup.scaled)
            move_row_as(job, row, true);
        else
            move_row_as(job, row, false);
        left -= row.count;
        cursor_next(&cursor, nest, 1);
    }
}

void cpu_indexed(const struct job *job)
{
    const int64_t bytes = nest_count(&job->nest) * job_footprint(job);
    cpu_launch(job->device, move_share, job, cpu_threads_for(bytes, THREAD_BYTES));
}

struct search {
    const struct lookup *lookup;
    _Atomic int64_t *first_stray;
};

static void search_share(const void *args, int part, int parts)
{
    const struct search *const search = args;
    const struct lookup lookup = *search->lookup;
    const int64_t end = share_start(lookup.index_count, part + 1, parts);
    int64_t at = share_start(lookup.index_count, part, parts);
#pragma GCC unroll 4
    for (; at < end; at++)
        if (index_offset(lookup.index + at * lookup.index_stride, lookup.index_width,
                         lookup.base) >= (uint64_t)lookup.extent)
            break;
    int64_t first = atomic_load(search->first_stray);
    while (at < end && at < first && !atomic_compare_exchange_weak(search->first_stray, &first, at))
        ;
}

int64_t cpu_find_stray(const struct job *job)
{
    const struct lookup *const lookup = &job->lookup;
    _Atomic int64_t first_stray = lookup->index_count;
    const struct search search = {lookup, &first_stray};
    cpu_launch(job->device, search_share, &search,
               cpu_threads_for(lookup->index_count * lookup->index_width, THREAD_BYTES));
    return first_stray;
}
