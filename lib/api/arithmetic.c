#include "api/arithmetic.h"

#include "api/check.h"
#include "api/run.h"
#include "layout/view.h"

#include <inttypes.h>

ferry_status check_flags(unsigned flags, unsigned allowed)
{
    if (flags & ~allowed)
        return FAIL(FERRY_ERR_ARGUMENT, "flags is %#x, but this call takes only %s", flags,
                    allowed & FERRY_CONJ_Y ? "FERRY_CONJ_X and FERRY_CONJ_Y" : "FERRY_CONJ_X");
    return FERRY_OK;
}

ferry_status check_floating(struct operand operand)
{
    if (!type_is_floating(operand.view->type))
        return FAIL(FERRY_ERR_ARGUMENT, "%s has type %s, but arithmetic needs a floating type",
                    operand.name, type_name(operand.view->type));
    return FERRY_OK;
}

/* A GPU faults on a number that is not aligned to its size. */
static ferry_status check_aligned(const char *name, const ferry_view *view)
{
    const int32_t bytes = type_width(view->type) >> type_is_complex(view->type);
    uint64_t stride_bits = 0;
    for (int i = 0; i < view->rank; i++) {
        if (view->extent[i] == 0)
            return FERRY_OK;
        if (view->extent[i] > 1)
            stride_bits |= (uint64_t)view->stride[i];
    }
    if (((uintptr_t)view->data | stride_bits) & (uint64_t)(bytes - 1))
        return FAIL(FERRY_ERR_ARGUMENT,
                    "%s at %p is not aligned: its address and strides must be multiples of %d",
                    name, view->data, bytes);
    return FERRY_OK;
}

ferry_status check_operands(const struct request *request)
{
    const struct operand *const lead = &request->operand[LEAD];
    for (int k = 0; k < NEST_OPERANDS && request->operand[k].name; k++) {
        const struct operand *const operand = &request->operand[k];
        if (job_writes(request->kind, k) && !request->serial)
            TRY(check_output(operand->name, operand->view));
        else
            TRY(check_input(operand->name, operand->view));
        TRY(check_aligned(operand->name, operand->view));
        if (operand->view->device != lead->view->device)
            return FAIL(FERRY_ERR_DEVICE, "%s is on device %d, but %s is on device %d",
                        operand->name, operand->view->device, lead->name, lead->view->device);
    }
    return FERRY_OK;
}

/* Some threads would read the number after another had written it. */
static ferry_status check_scalar_part(const char *name, const char *part, const void *data,
                                      int type, const struct request *request)
{
    const struct operand *const lead = &request->operand[LEAD];
    if (!type_is_floating(type))
        return FAIL(FERRY_ERR_ARGUMENT, "the %s of %s has type code %d, which is no floating type",
                    part, name, type);
    if (type_is_complex(type) && !type_is_complex(lead->view->type))
        return FAIL(FERRY_ERR_ARGUMENT, "the %s of %s is complex, but %s is real", part, name,
                    lead->name);
    const ferry_view view = {.data = (void *)data, .device = lead->view->device, .type = type};
    TRY(check_input(name, &view));
    TRY(check_aligned(name, &view));
    for (int k = LEAD; k <= SECOND; k++)
        if (job_writes(request->kind, k))
            TRY(check_apart(request->operand[k].name, request->operand[k].view, name, &view));
    return FERRY_OK;
}

ferry_status check_scalar(const char *name, const ferry_scalar *scalar,
                          const struct request *request)
{
    const struct operand *const lead = &request->operand[LEAD];
    if (scalar->reserved32 || scalar->reserved[0] || scalar->reserved[1])
        return FAIL(FERRY_ERR_ARGUMENT, "%s has a reserved field that is not zero", name);
    if (scalar->imag != 0 && !type_is_complex(lead->view->type))
        return FAIL(FERRY_ERR_ARGUMENT, "%s has the imaginary part %g, but %s is real", name,
                    scalar->imag, lead->name);
    if ((scalar->numerator || scalar->denominator) && scalar->device != lead->view->device)
        return FAIL(FERRY_ERR_DEVICE, "%s is read from device %d, but %s is on device %d", name,
                    scalar->device, lead->name, lead->view->device);
    if (scalar->numerator)
        TRY(check_scalar_part(name, "numerator", scalar->numerator, scalar->numerator_type,
                              request));
    if (scalar->denominator)
        TRY(check_scalar_part(name, "denominator", scalar->denominator, scalar->denominator_type,
                              request));
    return FERRY_OK;
}

struct factor factor_of(const ferry_scalar *scalar)
{
    return (struct factor){scalar->real,        scalar->imag,           scalar->numerator,
                           scalar->denominator, scalar->numerator_type, scalar->denominator_type};
}

/* An operand other than the lead, against the lead. */
static ferry_status check_partner(const struct request *request, int k)
{
    const struct operand lead = request->operand[LEAD], other = request->operand[k];
    const bool same_type =
        request->kind != JOB_CONVERT && !(request->kind == JOB_WEIGHT && k == THIRD);
    if (same_type)
        TRY(view_check_same_type(other.name, other.view, lead.name, lead.view));
    TRY(view_check_same_extents(other.name, other.view, lead.name, lead.view));
    if (!job_writes(request->kind, LEAD))
        return FERRY_OK;
    return (same_type ? check_identical_or_apart : check_apart)(lead.name, lead.view, other.name,
                                                                other.view);
}

static ferry_status check_result_type(const struct request *request)
{
    const int type = request->result->type;
    const bool is_complex = (request->kind == JOB_DOT || request->kind == JOB_SUM) &&
                            type_is_complex(request->operand[LEAD].view->type);
    if (request->kind == JOB_IAMAX ? type == FERRY_I64
                                   : type_is_floating(type) && type_is_complex(type) == is_complex)
        return FERRY_OK;
    return FAIL(FERRY_ERR_ARGUMENT, "result has type %s, but must be %s", type_name(type),
                request->kind == JOB_IAMAX ? "FERRY_I64"
                : is_complex               ? "FERRY_C32 or FERRY_C64"
                                           : "FERRY_F32 or FERRY_F64");
}

static ferry_status plan_result(struct job *job, const struct request *request)
{
    const ferry_view *const result = request->result;
    TRY(check_output("result", result));
    if (view_count(result) != 1)
        return FAIL(FERRY_ERR_ARGUMENT, "result has %" PRId64 " elements, but must have one",
                    view_count(result));
    TRY(check_result_type(request));
    TRY(check_aligned("result", result));
    if (result->device != FERRY_HOST && result->device != job->device)
        return FAIL(FERRY_ERR_DEVICE,
                    "result is on device %d, but must be on the host or with x on device %d",
                    result->device, job->device);
    for (int k = 0; k < NEST_OPERANDS && request->operand[k].name; k++)
        TRY(check_apart("result", result, request->operand[k].name, request->operand[k].view));
    job->result = result->data;
    job->result_type = result->type;
    job->result_on_host = result->device == FERRY_HOST;
    return FERRY_OK;
}

/* The planner visits its lead's elements in the order of their addresses, so a dense stand-in leads
   and is then dropped. */
static void plan_in_index_order(struct nest *nest, const ferry_view *x)
{
    ferry_view order = *x;
    int64_t stride = 1;
    for (int i = 0; i < x->rank; stride *= x->extent[i++])
        order.stride[i] = stride;
    nest_of_views(nest, &order, x, NULL);
    nest->data[LEAD] = nest->data[SECOND];
    nest->data[SECOND] = NULL;
    for (int i = 0; i < nest->rank; i++) {
        nest->axis[i].stride[LEAD] = nest->axis[i].stride[SECOND];
        nest->axis[i].stride[SECOND] = 0;
    }
}

/* The planner would turn the axis round if the lead ran backwards. */
static void plan_as_given(struct nest *nest, const ferry_view *y, const ferry_view *x)
{
    *nest = (struct nest){{y->data, x->data}, 1, {{y->extent[0], {y->stride[0], x->stride[0]}}}};
}

ferry_status submit_request(const struct request *request, ferry_stream *stream)
{
    const struct operand *const operand = request->operand;
    const ferry_view *const lead = operand[LEAD].view;
    TRY(check_operands(request));
    TRY(check_floating(operand[LEAD]));
    for (int k = SECOND; k < NEST_OPERANDS && operand[k].name; k++)
        TRY(check_partner(request, k));

    struct job job;
    job_start(&job, request->kind, lead->device, lead->type, request->flags);
    job.serial = request->serial;
    if (request->alpha) {
        TRY(check_scalar("alpha", request->alpha, request));
        *(job.kind == JOB_SCAL ? &job.beta : &job.alpha) = factor_of(request->alpha);
    }
    if (request->beta) {
        TRY(check_scalar("beta", request->beta, request));
        job.beta = factor_of(request->beta);
    }
    const bool empty = view_count(lead) == 0;
    if (job_reduces(job.kind) && (!empty || (request->result && request->result->data)))
        TRY(plan_result(&job, request));
    if (empty || job_changes_nothing(&job))
        return submit_empty_job(&job, stream);

    if (job.serial)
        plan_as_given(&job.nest, lead, operand[SECOND].view);
    else if (job.kind == JOB_IAMAX)
        plan_in_index_order(&job.nest, lead);
    else
        nest_of_views(&job.nest, lead, operand[SECOND].view, operand[THIRD].view);
    return submit_job(&job, stream);
}
