/* How the threads of a reduction join their totals, in a fixed order, and finish the results. */
#ifndef FERRY_KERNELS_PLAIN_JOIN_H
#define FERRY_KERNELS_PLAIN_JOIN_H

#include "kernels/arrivals.h"
#include "kernels/plain/job.h"

#pragma omp declare target
static uint32_t arrivals[COUNTER_ROWS][PLAIN_COUNTERS];
#pragma omp end declare target

/* In the last of the `expected` threads it gives true, and what the others wrote beforehand can
   then be read. */
INLINE bool arrives_last(const struct job *job, int64_t counter, int64_t expected)
{
    uint32_t *const count = &arrivals[job->counters][counter];
    uint32_t before;
#pragma omp flush
#pragma omp atomic capture seq_cst
    before = (*count)++;
    if (before + 1 != expected)
        return false;
    *count = 0;
#pragma omp flush
    return true;
}

/* Of `count` doubles that are `pitch` apart. A GPU loads eight at once. */
INLINE double add_up(const double *at, int64_t pitch, int64_t count)
{
    double sum = 0;
    int64_t k = 0;
#define LOAD_TOTAL(n) const double total_##n = at[(k + (n)) * pitch];
#define ADD_TOTAL(n)  sum += total_##n;
    for (; k + 8 <= count; k += 8) {
        EACH_OF_8(LOAD_TOTAL)
        EACH_OF_8(ADD_TOTAL)
    }
    for (; k < count; k++)
        sum += at[k * pitch];
    return sum;
}

/* Of `count` totals, from number `first` on. */
INLINE struct partial join(const struct job *job, int64_t first, int64_t pitch, int64_t count)
{
    const double *const at = job->totals + first;
    struct partial total = {0, 0, 0};
    for (int64_t k = 0; job->kind == REDUCE_LARGEST && k < count; k++)
        total = partial_join(REDUCE_LARGEST, total, partial_load(at + k * pitch, job->plane, 2));
    for (int part = 0; job->kind != REDUCE_LARGEST && part < job->parts; part++) {
        const double sum = add_up(at + part * job->plane, pitch, count);
        total = (struct partial){part == 0 ? sum : total.first, part == 1 ? sum : total.second,
                                 part == 2 ? sum : 0};
    }
    return total;
}

INLINE void finish(const struct job *job, int64_t result, struct partial total)
{
    const struct finish own = job->finish; /* for AMD, Clang 19 can pass only a local by value */
    finish_result(own, job->kind == REDUCE_SUM ? job->parts : 1,
                  job->result + result * job->result_stride,
                  partial_result((enum reduction)job->kind, total), total.second);
}

/* Each of a result's threads calls this with its own total. The last of every JOIN_FAN
   neighbours joins theirs and goes on for them all, until one thread is left. */
INLINE void join_and_finish(const struct job *job, int64_t result, int64_t thread,
                            struct partial total)
{
    int64_t width = job->chunks * SHARERS;
    const int64_t first = result * width;
    int64_t own = thread - first;
    int64_t counter = result * join_counters(width);
    for (int64_t pitch = 1; width > 1; pitch *= JOIN_FAN) {
        const int64_t group = own / JOIN_FAN, members = min64(width - group * JOIN_FAN, JOIN_FAN);
        partial_store(job->totals + first + own * pitch, job->plane, job->parts, total);
        if (!arrives_last(job, counter + group, members))
            return;
        total = join(job, first + group * JOIN_FAN * pitch, pitch, members);
        width = divide_up(width, JOIN_FAN);
        counter += width;
        own = group;
    }
    finish(job, result, total);
}

INLINE void finish_across(const struct job *job, int64_t result)
{
    finish(job, result, join(job, result, job->results, job->chunks));
}

#endif
