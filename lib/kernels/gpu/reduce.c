/* One launch reduces the chunks. For a result on the host, one transfer then fetches theirs; for
   one on the device, a second launch joins them. */
#include "kernels/gpu/team.h"
#include "runtime/transfer.h"

enum { PACKS = 4 }; /* that a thread loads before it uses any */

struct outputs {
    int chunks;
    struct partial *partials;
    void *result; /* set if there is one chunk, whose kernel can finish the job */
};

static void *result_at_once(const struct job *job, int chunks)
{
    return chunks == 1 && !job->result_on_host ? job->result : NULL;
}

INLINE bool updates(const struct gpu_work *work, enum job_kind kind)
{
    return kind == JOB_AXPY_SQNORM && term_of(work->alpha, kind) != TERM_ABSENT;
}

/* A lane's positions ascend, so it keeps the first of equals, and its first NaN. */
INLINE struct partial with_magnitude(struct partial best, double magnitude, int64_t position)
{
    const bool beats = !(magnitude <= best.first) && !__builtin_isnan(best.first);
    return (struct partial){.first = beats ? magnitude : best.first,
                            .position = beats ? position : best.position};
}

INLINE struct partial with_square(struct partial sum, double value)
{
    const bool large = value * value > NORM_LARGE, small = value * value < NORM_SMALL;
    const double scaled = value * (large ? 1 / NORM_SCALE : small ? NORM_SCALE : 1);
    sum.first += large || small ? 0 : scaled * scaled;
    sum.second += large ? scaled * scaled : 0;
    sum.third += small ? scaled * scaled : 0;
    return sum;
}

#define REAL float
#include "kernels/gpu/reduce.inc"

#define REAL double
#include "kernels/gpu/reduce.inc" // NOLINT(readability-duplicate-include)

static void join_on_device(const struct job *job, const struct partial *partials, int chunks)
{
    const struct gpu_grid grid FOR_CLAUSES = gpu_launch_grid(job->device, 1, gpu_team_size(LANES));
    const enum job_kind kind = job->kind;
    const int type = job->result_type;
    void *const result = job->result;
#pragma omp target teams GPU_GRID(job->device, grid) is_device_ptr(partials, result)
    {
        struct partial lanes[LANES];
        GPU_TEAM_SHARED(lanes)
#pragma omp parallel default(firstprivate) GPU_SHARES(lanes)
        {
            const struct gpu_thread self = gpu_this_thread();
            for (uint32_t lane = self.thread; lane < LANES; lane += self.threads)
                lanes[lane] = join_every(kind, partials, (int)lane, chunks, LANES);
            const struct partial total = join_lanes(kind, lanes, self);
            if (self.thread == 0)
                store_result(result, type, kind, total);
        }
    }
}

ferry_status gpu_join_on_host(int device, enum job_kind kind, const struct partial *partials,
                              int chunks, struct partial *total)
{
    struct partial lanes[MAX_CHUNKS];
    const ferry_status status =
        raw_transfer(lanes, FERRY_HOST, partials, device, (size_t)chunks * sizeof *partials);
    if (status != FERRY_OK)
        return status;
    for (int lane = 0; lane < LANES; lane++)
        lanes[lane] = join_every(kind, lanes, lane, chunks, LANES);
    for (int group = 0; group < GROUPS; group++)
        lanes[group] = join_every(kind, lanes, group, LANES, GROUPS);
    *total = join_every(kind, lanes, 0, GROUPS, 1);
    return FERRY_OK;
}

ferry_status gpu_reduce(const struct job *job, void *scratch)
{
    const bool single = type_is_single(job->type);
    const int chunks =
        job_is_contiguous(job)
            ? (single ? reduce_contiguous_float : reduce_contiguous_double)(job, scratch)
            : (single ? reduce_strided_float : reduce_strided_double)(job, scratch);
    if (!job->result_on_host) {
        if (!result_at_once(job, chunks))
            join_on_device(job, scratch, chunks);
        return FERRY_OK;
    }
    struct partial total;
    const ferry_status status = gpu_join_on_host(job->device, job->kind, scratch, chunks, &total);
    if (status == FERRY_OK)
        store_result(job->result, job->result_type, job->kind, total);
    return status;
}
