/* The CPU shape of gather and scatter. Their time goes on the scattered accesses, which vector
   instructions do not make faster, so one scalar build serves all processors. */
#include "core/arithmetic.h"
#include "kernels/cpu/sweep.h"
#include "kernels/shapes.h"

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

/* The fewer instructions an element takes, the more cache misses the processor can overlap. */
INLINE void move_elements(const struct job *job, struct mover row, int type, bool changed,
                          bool gathers, int32_t index_width)
{
    const struct axis inner = job->nest.axis[0];
    const int64_t base = job->lookup.base, pitch = job->lookup.pitch;
    const bool conjugate = job->flags & FERRY_CONJ_X;
    if (inner.stride[THIRD] == 0) {
        row.sparse += (int64_t)index_offset(row.index, index_width, base) * pitch;
        for (; row.count > 0; row.count--) {
            move_element(gathers ? row.dense : row.sparse, gathers ? row.sparse : row.dense, type,
                         changed, row.alpha, conjugate);
            row.dense += inner.stride[LEAD];
            row.sparse += inner.stride[SECOND];
        }
        return;
    }
    /* The row runs along the indexed axis, so the looked-up side has no stride of its own. */
    for (; row.count > 0; row.count--) {
        char *const sparse =
            row.sparse + (int64_t)index_offset(row.index, index_width, base) * pitch;
        move_element(gathers ? row.dense : sparse, gathers ? sparse : row.dense, type, changed,
                     row.alpha, conjugate);
        row.dense += inner.stride[LEAD];
        row.index += inner.stride[THIRD];
    }
}

INLINE void move_row_of(const struct job *job, struct mover row, int type, bool changed)
{
    const bool narrow = job->lookup.index_width == 4;
    if (job->kind == JOB_GATHER && narrow)
        move_elements(job, row, type, changed, true, 4);
    else if (job->kind == JOB_GATHER)
        move_elements(job, row, type, changed, true, 8);
    else if (narrow)
        move_elements(job, row, type, changed, false, 4);
    else
        move_elements(job, row, type, changed, false, 8);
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

enum { SEARCH_BLOCK = 256 };

/* With no early exit and a constant length, compilers vectorise this. */
static bool narrow_block_is_clean(const int32_t *entries, int64_t base, int64_t extent)
{
    if (base < INT32_MIN || base + extent > INT32_MAX)
        return false;
    const int32_t first = (int32_t)base, last = (int32_t)(base + extent - 1);
    int32_t strays = extent == 0;
    for (int i = 0; i < SEARCH_BLOCK; i++)
        strays |= (entries[i] < first) | (entries[i] > last);
    return !strays;
}

static void search_share(const void *args, int part, int parts)
{
    const struct search *const search = args;
    const struct lookup lookup = *search->lookup;
    const int64_t end = share_start(lookup.index_count, part + 1, parts);
    int64_t at = share_start(lookup.index_count, part, parts);
    if (lookup.index_width == 4 && lookup.index_stride == 4)
        while (at + SEARCH_BLOCK <= end && narrow_block_is_clean((const int32_t *)lookup.index + at,
                                                                 lookup.base, lookup.extent))
            at += SEARCH_BLOCK;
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
