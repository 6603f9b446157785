/* Calls that give their operands as BLAS does: a count, pointers and increments. */
#ifndef FERRY_OPS_BLAS_VECTORS_H
#define FERRY_OPS_BLAS_VECTORS_H

#include "backend/device.h"
#include "kernels/blas/cpu_rows.h"
#include "layout/view.h"
#include "memory/memory.h"
#include "ops/blas/plan.h"
#include "ops/blas/run.h"

struct vector {
    const void *data;
    int64_t increment;
};

struct vectors {
    enum job_kind kind;
    int type, device;
    unsigned flags;
    int64_t n;
    struct vector x, y;
    struct number alpha, beta;
    void *result;
    int result_type, result_device;
};

/* Describes the vectors as views, which any other call's checks and planner then take. */
ferry_status submit_as_views(const struct vectors *call, ferry_stream *stream);

INLINE bool has_y(enum job_kind kind)
{
    return kind == JOB_AXPBY || kind == JOB_SWAP || kind == JOB_DOT;
}

/* Whether the vectors are dense, and nothing about them alone could be refused. */
INLINE bool is_plain(const struct vectors *call)
{
    const uint64_t width = (uint64_t)type_width(call->type), bytes = (uint64_t)call->n * width;
    const uintptr_t x = (uintptr_t)call->x.data, y = (uintptr_t)call->y.data;
    const uint64_t real_bytes = width >> type_is_complex(call->type);
    if (call->n <= 0 || call->n > VIEW_MAX_BYTES / 16 || call->x.increment != 1 || !x ||
        (x | y) % real_bytes != 0)
        return false;
    return !has_y(call->kind) ||
           (call->y.increment == 1 && y && (x == y || (x - y >= bytes && y - x >= bytes)));
}

/* Inlined into each typed call, so that short dense vectors are planned in a few instructions. */
INLINE ferry_status submit_vectors(const char *name, const struct vectors *call,
                                   ferry_stream *stream)
{
    TRY(enter(name));
    TRY(device_check("device", call->device));
    if (job_reduces(call->kind) || !is_plain(call))
        return submit_as_views(call, stream);

    const int64_t width = type_width(call->type);
    TRY(memory_check_range("x", call->device, call->x.data, call->n * width));
    if (has_y(call->kind))
        TRY(memory_check_range("y", call->device, call->y.data, call->n * width));

    struct job job;
    job_start(&job, call->kind, call->device, call->type, call->flags);
    *(call->kind == JOB_SCAL ? &job.beta : &job.alpha) =
        (struct factor){.real = call->alpha.re, .imag = call->alpha.im};
    if (call->kind == JOB_AXPBY)
        job.beta = (struct factor){.real = call->beta.re, .imag = call->beta.im};
    if (job_changes_nothing(&job))
        return submit_empty_job(&job, stream);
    job.nest.data[LEAD] = (char *)(has_y(call->kind) ? call->y.data : call->x.data);
    job.nest.data[SECOND] = has_y(call->kind) ? (char *)call->x.data : NULL;
    job.nest.data[THIRD] = NULL;
    job.nest.rank = 1;
    job.nest.axis[0] = (struct axis){call->n, {width, has_y(call->kind) ? width : 0, 0}};
    return submit_job(&job, stream);
}

#endif
