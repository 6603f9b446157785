#include "api/vectors.h"

#include <inttypes.h>

static ferry_status describe(ferry_view *view, const char *name, struct vector vector, int64_t n,
                             const struct vectors *call)
{
    *view = (ferry_view){.device = call->device, .type = call->type, .rank = 1, .extent = {n}};
    if (n == 0)
        return FERRY_OK;
    if (!vector.data)
        return FAIL(FERRY_ERR_ARGUMENT, "%s is null", name);
    const int64_t width = type_width(call->type), most = VIEW_MAX_BYTES / 16;
    const int64_t increment = n == 1 ? 1 : vector.increment;
    int64_t reach;
    if (n > most || __builtin_mul_overflow(n - 1, increment, &reach) || reach > most ||
        reach < -most)
        return FAIL(FERRY_ERR_ARGUMENT,
                    "n is %" PRId64 " and inc%s is %" PRId64 ", so the size of %s overflows", n,
                    name, vector.increment, name);
    view->data = (char *)vector.data - (reach < 0 ? reach * width : 0);
    view->stride[0] = increment * width;
    return FERRY_OK;
}

/* The elements that BLAS would visit. */
static int64_t length_of(const struct vectors *call)
{
    const bool needs_positive_increment =
        call->kind == JOB_SCAL || call->kind == JOB_ASUM || call->kind == JOB_IAMAX;
    return call->n <= 0 || adds_nothing(call) ||
                   (needs_positive_increment && call->x.increment <= 0)
               ? 0
               : call->n;
}

ferry_status submit_as_views(const struct vectors *call, ferry_stream *stream)
{
    const int64_t n = length_of(call);
    ferry_view x, y, result;
    const ferry_scalar alpha = {.real = call->alpha.re, .imag = call->alpha.im};
    const ferry_scalar beta = {.real = call->beta.re, .imag = call->beta.im};
    struct request request = {call->kind, {{"x", &x}}, .flags = call->flags};

    TRY(describe(&x, "x", call->x, n, call));
    if (has_y(call->kind)) {
        TRY(describe(&y, "y", call->y, n, call));
        request.operand[SECOND] = request.operand[LEAD];
        request.operand[LEAD] = (struct operand){"y", &y};
        request.serial = (job_writes(call->kind, LEAD) && call->y.increment == 0) ||
                         (job_writes(call->kind, SECOND) && call->x.increment == 0);
    }
    if (call->kind == JOB_AXPBY || call->kind == JOB_SCAL)
        request.alpha = &alpha;
    if (call->kind == JOB_AXPBY)
        request.beta = &beta;
    if (job_reduces(call->kind)) {
        TRY(device_check("result_device", call->result_device));
        result = (ferry_view){
            .data = call->result, .device = call->result_device, .type = call->result_type};
        request.result = &result;
    }
    return submit_request(&request, stream);
}

QUICK_THREAD_LOCAL struct host_window latest_windows[2];

ferry_status submit_plain(const struct vectors *call, ferry_stream *stream)
{
    const int64_t width = type_width(call->type);
    const bool two = has_y(call->kind);
    TRY(memory_check_range("x", call->device, call->x.data, call->n * width));
    if (two)
        TRY(memory_check_range("y", call->device, call->y.data, call->n * width));
    if (runs_on_this_thread(call, stream)) {
        window_open(&latest_windows[0], call->x.data);
        if (two)
            window_open(&latest_windows[1], call->y.data);
        run_on_this_thread(call);
        return FERRY_OK;
    }

    struct job job;
    job_start(&job, call->kind, call->device, call->type, call->flags);
    if (job_reduces(call->kind)) {
        TRY(memory_check_range("result", call->result_device, call->result,
                               type_width(call->result_type)));
        job.result = call->result;
        job.result_type = call->result_type;
        job.result_on_host = call->result_device == FERRY_HOST;
    }
    *(call->kind == JOB_SCAL ? &job.beta : &job.alpha) =
        (struct factor){.real = call->alpha.re, .imag = call->alpha.im};
    if (call->kind == JOB_AXPBY)
        job.beta = (struct factor){.real = call->beta.re, .imag = call->beta.im};

    job.nest.data[LEAD] = (char *)(two ? call->y.data : call->x.data);
    job.nest.data[SECOND] = two ? (char *)call->x.data : NULL;
    job.nest.data[THIRD] = NULL;
    job.nest.rank = 1;
    job.nest.axis[0] = (struct axis){call->n, {width, two ? width : 0, 0}};
    return submit_job(&job, stream);
}
