#include "api/arithmetic.h"
#include "api/check.h"
#include "api/run.h"
#include "layout/view.h"

#include <ferry/indexed.h>

#include <inttypes.h>

/* The lead is the side that is visited in order, and the second the one that is looked up. */
static ferry_status check_shapes(const struct request *request, int axis)
{
    const struct operand dense = request->operand[LEAD], sparse = request->operand[SECOND];
    const ferry_view *const index = request->operand[THIRD].view;
    if (index->type != FERRY_I32 && index->type != FERRY_I64)
        return FAIL(FERRY_ERR_ARGUMENT, "index has type %s, but must be FERRY_I32 or FERRY_I64",
                    type_name(index->type));
    if (index->rank != 1)
        return FAIL(FERRY_ERR_ARGUMENT, "index has rank %d, but must have rank 1", index->rank);
    if (axis < 0 || axis >= dense.view->rank)
        return FAIL(FERRY_ERR_ARGUMENT, "axis is %d, but %s has rank %d", axis, dense.name,
                    dense.view->rank);
    if (index->extent[0] != dense.view->extent[axis])
        return FAIL(FERRY_ERR_ARGUMENT,
                    "index has %" PRId64 " entries, but %s has extent %" PRId64 " on axis %d",
                    index->extent[0], dense.name, dense.view->extent[axis], axis);
    ferry_view matched = *sparse.view;
    matched.extent[axis] = dense.view->extent[axis];
    return view_check_same_extents(sparse.name, &matched, dense.name, dense.view);
}

static ferry_status check_indexed(const struct request *request, int axis, int64_t base)
{
    const struct operand *const operand = request->operand;
    const int type = operand[LEAD].view->type;
    TRY(view_check_same_type(operand[SECOND].name, operand[SECOND].view, operand[LEAD].name,
                             operand[LEAD].view));
    if (request->alpha || (type != FERRY_I32 && type != FERRY_I64))
        TRY(check_floating(operand[LEAD]));
    if (request->alpha)
        TRY(check_scalar("alpha", request->alpha, request));
    TRY(check_shapes(request, axis));
    if (base < -VIEW_MAX_BYTES || base > VIEW_MAX_BYTES)
        return FAIL(FERRY_ERR_ARGUMENT, "base is %" PRId64 ", but must be from -2^60 to 2^60",
                    base);
    const int dst = request->kind == JOB_GATHER ? LEAD : SECOND;
    for (int k = 0; k < NEST_OPERANDS; k++)
        if (k != dst)
            TRY(check_apart("dst", operand[dst].view, operand[k].name, operand[k].view));
    return FERRY_OK;
}

/* To the planner, the looked-up side stands still along the axis, and the index along the rest. */
static void plan_lookup(struct job *job, const struct request *request, int axis, int64_t base)
{
    const ferry_view *const dense = request->operand[LEAD].view;
    const ferry_view *const index = request->operand[THIRD].view;
    ferry_view sparse = *request->operand[SECOND].view, entries = *dense;
    job->lookup = (struct lookup){.index = index->data,
                                  .index_count = index->extent[0],
                                  .index_stride = index->stride[0],
                                  .index_width = type_width(index->type),
                                  .base = base,
                                  .extent = sparse.extent[axis],
                                  .pitch = sparse.extent[axis] > 1 ? sparse.stride[axis] : 0,
                                  .scaled = request->alpha || job->flags};
    sparse.extent[axis] = dense->extent[axis];
    sparse.stride[axis] = 0;
    entries.data = index->data;
    entries.type = index->type;
    for (int i = 0; i < entries.rank; i++)
        entries.stride[i] = i == axis ? index->stride[0] : 0;
    nest_of_views(&job->nest, dense, &sparse, &entries);
}

static ferry_status submit_indexed(const struct request *request, int axis, int64_t base,
                                   ferry_stream *stream)
{
    TRY(check_flags(request->flags, FERRY_CONJ_X));
    TRY(check_operands(request));
    TRY(check_indexed(request, axis, base));

    /* Integers are only moved, so floating types of their widths can stand in. */
    const ferry_view *const dense = request->operand[LEAD].view;
    const int type = dense->type == FERRY_I32   ? FERRY_F32
                     : dense->type == FERRY_I64 ? FERRY_F64
                                                : dense->type;
    struct job job;
    job_start(&job, request->kind, dense->device, type, request->flags);
    if (view_count(dense) == 0)
        return submit_empty_job(&job, stream);
    if (request->alpha)
        job.alpha = factor_of(request->alpha);
    plan_lookup(&job, request, axis, base);
    return submit_job(&job, stream);
}

ferry_status ferry_gather(const ferry_view *dst, const ferry_view *src, int axis,
                          const ferry_view *index, int64_t base, const ferry_scalar *alpha,
                          unsigned flags, ferry_stream *stream)
{
    TRY(enter(__func__));
    const struct request request = {
        JOB_GATHER, {{"dst", dst}, {"src", src}, {"index", index}}, flags, .alpha = alpha};
    return submit_indexed(&request, axis, base, stream);
}

ferry_status ferry_scatter(const ferry_view *dst, const ferry_view *src, int axis,
                           const ferry_view *index, int64_t base, const ferry_scalar *alpha,
                           unsigned flags, ferry_stream *stream)
{
    TRY(enter(__func__));
    const struct request request = {
        JOB_SCATTER, {{"src", src}, {"dst", dst}, {"index", index}}, flags, .alpha = alpha};
    return submit_indexed(&request, axis, base, stream);
}
