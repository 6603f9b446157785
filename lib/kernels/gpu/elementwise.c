#include "kernels/gpu/job.h"
#include "kernels/shapes.h"

enum { MAP_UNROLL = 2 }; /* packs of each input that a thread loads before it uses any */

INLINE bool reads_x(const struct gpu_work *work, enum job_kind kind)
{
    return kind == JOB_AXPBY ? term_of(work->alpha, kind) != TERM_ABSENT : kind != JOB_SCAL;
}

INLINE bool reads_lead(const struct gpu_work *work, enum job_kind kind)
{
    return kind == JOB_AXPBY ? term_of(work->beta, kind) != TERM_ABSENT
                             : kind == JOB_SCAL || kind == JOB_SWAP;
}

INLINE bool changes_nothing(const struct gpu_work *work)
{
    return !reads_x(work, work->mode.kind) && work->beta.re == 1 && work->beta.im == 0 &&
           !(work->mode.flags & FERRY_CONJ_Y);
}

#define REAL       float
#define OTHER_REAL double
#include "kernels/gpu/elementwise.inc"

#define REAL       double
#define OTHER_REAL float
#include "kernels/gpu/elementwise.inc" // NOLINT(readability-duplicate-include)

/* Four numbers are one pack of floats and two of doubles, so both sides move 16 bytes at once. */
INLINE void convert_four(char *floats, char *doubles, int reals, bool narrows)
{
    if (narrows) {
        const pack_double low = load_double(doubles, reals < 2 ? reals : 2, true);
        const pack_double high = load_double(doubles + PACK_BYTES, reals - 2, true);
        const pack_float all = {(float)low[0], (float)low[1], (float)high[0], (float)high[1]};
        store_float(floats, all, reals, true);
    } else {
        const pack_float all = load_float(floats, reals, true);
        store_double(doubles, (pack_double){all[0], all[1]}, reals < 2 ? reals : 2, true);
        store_double(doubles + PACK_BYTES, (pack_double){all[2], all[3]}, reals - 2, true);
    }
}

static void convert_contiguous(const struct job *job)
{
    const int narrows = type_is_single(job->type);
    const int64_t reals = job_reals(job);
    const struct gpu_grid grid FOR_CLAUSES = gpu_grid_over(job, divide_up(reals, 4), 1);
    char *const floats = job->nest.data[narrows ? LEAD : SECOND];
    char *const doubles = job->nest.data[narrows ? SECOND : LEAD];
#pragma omp target teams GPU_GRID(job->device, grid) is_device_ptr(floats, doubles)
#pragma omp parallel default(firstprivate)
    {
        const struct gpu_thread self = gpu_this_thread();
        for (int64_t at = 4 * ((int64_t)self.team * self.threads + self.thread); at < reals;
             at += 4 * (int64_t)self.teams * self.threads)
            convert_four(floats + 4 * at, doubles + 8 * at, (int)min64(4, reals - at), narrows);
    }
}

void gpu_elementwise(const struct job *job)
{
    const bool single = type_is_single(job->type);
    if (!job_is_contiguous(job))
        (single ? map_strided_float : map_strided_double)(job);
    else if (job->kind == JOB_CONVERT)
        convert_contiguous(job);
    else
        (single ? map_contiguous_float : map_contiguous_double)(job);
}
