/* Plain loops on the host, which take the vendor's place in a rehearsal and nowhere else. */
#include "cg.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const bool side_is_ferry = false;

const char *side_start(bool rehearsal)
{
    if (!rehearsal)
        bench_fail("this would time the host, and not a GPU");
    return "plain loops on the host";
}

float *side_alloc(int64_t count, bool pinned)
{
    (void)pinned;
    float *const memory = malloc((size_t)count * sizeof *memory);
    if (!memory)
        bench_fail("out of memory");
    return memory;
}

void side_prepare(const struct work *work)
{
    (void)work;
}

static void gather(float *to, const float *from, int64_t count, int64_t step)
{
    for (int64_t i = 0; i < count; i++)
        to[i] = from[i * step];
}

static double dot(const float *x, int64_t step, const float *y, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += (double)x[i * step] * y[i];
    return sum;
}

static void pack_box(float *y, const float *x, const struct box *box, int64_t pitch)
{
    for (int64_t k = 0; k < box->extent[2]; k++)
        for (int64_t j = 0; j < box->extent[1]; j++)
            gather(y + box->to + box->extent[0] * (j + box->extent[1] * k),
                   x + box->from + pitch * (j + pitch * k), box->extent[0], 1);
}

static double run_in_doubles(const struct work *work)
{
    if (work->kind == WORK_CG)
        return cg_on_host(work, cg_vectors_at(work->y, work->count));
    double *const y = (void *)work->y, sum = 0;
    const double *const x = (void *)work->x, *const other = work->kind == WORK_DOT ? y : x;
    for (int64_t i = 0; i < work->count; i++) {
        if (work->kind == WORK_AXPY)
            y[i] += work->scalar * x[i];
        else
            sum += x[i] * other[i];
    }
    return work->kind == WORK_NRM2 ? sqrt(sum) : sum;
}

double side_run(const struct work *work)
{
    if (work->doubles)
        return run_in_doubles(work);
    float *const y = work->y;
    const float *const x = work->x;
    const int64_t n = work->count;
    switch (work->kind) {
    case WORK_DOT:
        return dot(x, 1, y, n);
    case WORK_NRM2:
        return sqrt(dot(x, 1, x, n));
    case WORK_FILL:
        gather(y, &work->scalar, n, 0);
        break;
    case WORK_AXPY:
        for (int call = 0; call < work->calls; call++)
            for (int64_t i = 0; i < n; i++)
                y[i] += work->scalar * x[i];
        break;
    case WORK_PERMUTE:
        for (int64_t i = 0; i < work->extent[0]; i++)
            gather(y + i * work->extent[1], x + i, work->extent[1], work->extent[0]);
        break;
    case WORK_DOWNLOAD_ROWS:
        for (int64_t i = 0; i < n / work->row; i++)
            gather(work->host + i * work->row, x + i * work->pitch, work->row, 1);
        break;
    case WORK_GEMV:
    case WORK_GEMV_TURNED:
        for (int64_t i = 0; i < n; i++)
            y[i] = (float)(work->kind == WORK_GEMV ? dot(x + i, n, x, n) : dot(x + i * n, 1, x, n));
        break;
    case WORK_HALO:
        for (int b = 0; b < HALO_BLOCKS; b++)
            pack_box(y, x, &work->boxes[b], work->pitch);
        break;
    default:
        memcpy(work->kind == WORK_DOWNLOAD ? work->host : y,
               work->kind == WORK_UPLOAD ? work->host : x, (size_t)n * sizeof *x);
    }
    return 0;
}
