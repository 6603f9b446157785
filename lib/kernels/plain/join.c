/* A reduction's second launch: it joins each result's totals in a fixed order, and finishes it.
   OpenMP's reduction clause would fix no order across teams, and allocates at each launch. */
#include "kernels/plain/fp.h"
#include "kernels/plain/job.h"

enum {
    FAN = 16,        /* totals that one lane joins at a time */
    FEW_TOTALS = 32, /* that the lane which finishes a result joins */
    GROUP = 256,     /* results that a team finishes together, if they have few totals */
};

/* A CPU has few totals, and one thread is quickest. */
#if PLAIN_FOR_GPU
#include <omp.h>
#define REGION(device)                                                                             \
    PLAIN_PRAGMA(omp target teams num_teams(teams) JOIN_THREADS PLAIN_DEVICE(device))              \
    PLAIN_PRAGMA(omp parallel)
#define TEAM  omp_get_team_num()
#define TEAMS omp_get_num_teams()
#if FERRY_LIBOMP
#define JOIN_THREADS thread_limit(device == FERRY_HOST ? 0 : 512)
#define SHARED_LOOP  PLAIN_PRAGMA(omp for schedule(static, 1))
#else
#define JOIN_THREADS thread_limit(on_nvidia ? GOMP_THREADS : 0)
#define SHARED_LOOP  PLAIN_PRAGMA(omp for simd)
#endif
#else
#define REGION(device) PLAIN_PRAGMA(omp target PLAIN_DEVICE(device))
#define TEAM           0
#define TEAMS          1
#define SHARED_LOOP
#endif

/* Of `count` totals that are `pitch` apart. Sums add their planes as a norm does. */
INLINE struct partial join(bool searches, const double *at, int64_t plane, int planes,
                           int64_t pitch, int64_t count)
{
    struct partial total = {0, 0, 0};
    if (searches) {
        for (int64_t k = 0; k < count; k++)
            total = partial_join(REDUCE_LARGEST, total, partial_load(at + k * pitch, plane, 2));
        return total;
    }
    for (int p = 0; p < planes; p++, at += plane) {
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
        total = (struct partial){p == 0 ? sum : total.first, p == 1 ? sum : total.second,
                                 p == 2 ? sum : 0};
    }
    return total;
}

/* Total `number` takes in every `next`th of the `width` totals. */
INLINE void narrow(bool searches, double *at, int64_t plane, int planes, int64_t pitch,
                   int64_t number, int64_t next, int64_t width)
{
    at += number * pitch;
    const struct partial total = join(searches, at, plane, planes, next * pitch,
                                      (int32_t)(width - number + next - 1) / (int32_t)next);
    partial_store(at, plane, planes, total);
}

INLINE void finish_from(enum reduction kind, int planes, struct partial total, struct finish finish,
                        char *result)
{
    finish_result(finish, kind == REDUCE_SUM ? planes : 1, result, partial_result(kind, total),
                  total.second);
}

void plain_join(const struct job *job, const struct joining *joining)
{
    const int device = job->device;
    const enum reduction kind = joining->kind;
    const uintptr_t totals = (uintptr_t)job->totals, result = (uintptr_t)joining->result;
    const int64_t results = job->results, plane = job->plane, all = joining->width;
    const int64_t pitch = joining->pitch, result_pitch = joining->result_pitch;
    const int64_t result_stride = joining->result_stride, group = all > FEW_TOTALS ? 1 : GROUP;
    const int32_t planes = job->parts;
    FINISH_SPLIT(joining->finish);
    __attribute__((unused)) const int teams =
        device == FERRY_HOST ? 1 : (int)min64(divide_up(results, group), GOMP_TEAMS);
    SEND_FP;
    PLAIN_LAUNCH(device);
    REGION(device)
    {
        ENTER_FP;
        for (int64_t first = TEAM * group; first < results; first += TEAMS * group) {
            int64_t width = all;
            while (width > FEW_TOTALS) {
                const int64_t next = divide_up(width, FAN);
                SHARED_LOOP
                for (int64_t i = 0; i < next; i++)
                    narrow(kind == REDUCE_LARGEST, (double *)totals + first * result_pitch, plane,
                           planes, pitch, i, next, width);
                width = next;
            }
            const int64_t end = min64(first + group, results);
            SHARED_LOOP
            for (int64_t i = first; i < end; i++)
                finish_from(kind, planes,
                            join(kind == REDUCE_LARGEST, (const double *)totals + i * result_pitch,
                                 plane, planes, pitch, width),
                            FINISH_JOIN, (char *)result + i * result_stride);
        }
        LEAVE_FP;
    }
}
