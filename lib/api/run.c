#include "api/run.h"

#include "core/error.h"
#include "kernels/shapes.h"
#include "layout/view.h"
#include "memory/memory.h"
#include "runtime/device.h"
#include "runtime/transfer.h"
#include "stream/stream.h"

#include <inttypes.h>

static ferry_status fail_on_stray(const struct job *job, int64_t position)
{
    const struct lookup *const lookup = &job->lookup;
    union {
        int32_t narrow;
        int64_t wide;
    } entry;
    TRY(raw_transfer(&entry, FERRY_HOST, lookup->index + position * lookup->index_stride,
                     job->device, (size_t)lookup->index_width));
    return FAIL(FERRY_ERR_INDEX,
                "index[%" PRId64 "] is %" PRId64 ", but %s has only the indices %" PRId64
                " to %" PRId64 "; nothing was moved",
                position, lookup->index_width == 4 ? entry.narrow : entry.wide,
                job->kind == JOB_GATHER ? "src" : "dst", lookup->base,
                lookup->base + lookup->extent - 1);
}

static bool is_indexed(const struct job *job)
{
    return job->kind == JOB_GATHER || job->kind == JOB_SCATTER;
}

static ferry_status run_cpu_shape(const void *op)
{
    const struct job *const job = op;
    if (is_indexed(job)) {
        const int64_t stray = cpu_find_stray(job);
        if (stray < job->lookup.index_count)
            return fail_on_stray(job, stray);
        cpu_indexed(job);
    } else if (job_reduces(job->kind)) {
        cpu_reduce(job);
    } else {
        cpu_elementwise(job);
    }
    return FERRY_OK;
}

#if FERRY_OFFLOAD
static ferry_status run_with_scratch(const struct job *job, void *scratch)
{
    if (job_reduces(job->kind))
        return gpu_reduce(job, scratch);
    int64_t stray;
    TRY(gpu_find_stray(job, scratch, &stray));
    if (stray < job->lookup.index_count)
        return fail_on_stray(job, stray);
    gpu_indexed(job);
    return FERRY_OK;
}

static ferry_status run_gpu_shape(const void *op)
{
    const struct job *const job = op;
    if (!job_reduces(job->kind) && !is_indexed(job)) {
        gpu_elementwise(job);
        return FERRY_OK;
    }
    struct scratch scratch;
    TRY(scratch_take(job->device, FERRY_MEM_DEVICE, GPU_SCRATCH_BYTES, &scratch));
    const ferry_status status = run_with_scratch(job, scratch.data);
    scratch_give_back(&scratch);
    return status;
}
#else
#define run_gpu_shape NULL
#endif

/* The bytes that are read and written for each element, for the trace. */
static int64_t traffic(const struct job *job)
{
    if (job->kind == JOB_SWAP)
        return 2 * (int64_t)job_footprint(job);
    const bool updates =
        job->kind == JOB_AXPBY || job->kind == JOB_SCAL || job->kind == JOB_AXPY_SQNORM;
    return job_footprint(job) + (updates ? job_width(job, LEAD) : 0);
}

ferry_status submit_job(const struct job *job, ferry_stream *stream)
{
    return stream_submit(
        stream, job->device, device_uses_gpu_shape(job->device) ? run_gpu_shape : run_cpu_shape,
        job, sizeof *job - nest_unused_bytes(&job->nest), nest_count(&job->nest) * traffic(job));
}

struct zeroing {
    void *result;
    int32_t device, bytes;
};

static ferry_status run_zeroing(const void *op)
{
    static const double zeros[2];
    const struct zeroing *const zeroing = op;
    return raw_transfer(zeroing->result, zeroing->device, zeros, FERRY_HOST,
                        (size_t)zeroing->bytes);
}

ferry_status submit_empty_job(const struct job *job, ferry_stream *stream)
{
    if (!job->result)
        return stream_check(stream, job->device);
    const struct zeroing op = {job->result, job->result_on_host ? FERRY_HOST : job->device,
                               type_width(job->result_type)};
    return stream_submit(stream, job->device, run_zeroing, &op, sizeof op, op.bytes);
}
