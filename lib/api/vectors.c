#include "api/vectors.h"

#include "core/observer.h"
#include "kernels/shape.h"

#include <inttypes.h>

ferry_status view_of_vector(ferry_view *view, const char *name, struct vector vector, int64_t n,
                            int device, int type)
{
    *view = (ferry_view){.device = device, .type = type, .rank = 1, .extent = {n}};
    if (n == 0)
        return FERRY_OK;
    if (!vector.data)
        return FAIL(FERRY_ERR_ARGUMENT, "%s is null", name);
    const int64_t width = type_width(type), most = VIEW_MAX_BYTES / 16;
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
        call->name == NAMED_SCAL || call->name == NAMED_ASUM || call->name == NAMED_IAMAX;
    return call->n <= 0 || adds_nothing(call) ||
                   (needs_positive_increment && call->x.increment <= 0)
               ? 0
               : call->n;
}

/* Describes the vectors as views, which any other call's checks and planner then take. */
static ferry_status submit_as_views(const struct vectors *call, ferry_stream *stream)
{
    const int64_t n = length_of(call);
    ferry_view x, y, result;
    const ferry_scalar alpha = {.real = call->alpha.re, .imag = call->alpha.im};
    const ferry_scalar beta = {.real = call->beta.re, .imag = call->beta.im};
    struct named_call named = {call->name, {{"x", &x}}, .flags = call->flags};

    TRY(view_of_vector(&x, "x", call->x, n, call->device, call->type));
    if (has_y(call->name)) {
        TRY(view_of_vector(&y, "y", call->y, n, call->device, call->type));
        named.operand[1] = named.operand[0];
        named.operand[call->name == NAMED_DOT] = (struct operand){"y", &y};
        named.serial = (named_writes(call->name, 0) && call->y.increment == 0) ||
                       (named_writes(call->name, 1) && call->x.increment == 0);
    }
    if (call->name <= NAMED_SCAL)
        named.alpha = &alpha;
    if (call->name == NAMED_AXPBY)
        named.beta = &beta;
    if (named_reduces(call->name)) {
        TRY(device_check("result_device", call->result_device));
        result = (ferry_view){
            .data = call->result, .device = call->result_device, .type = call->result_type};
        named.result = &result;
    }
    return submit_named(&named, stream);
}

QUICK_THREAD_LOCAL struct host_window latest_windows[2];
row_kernel *_Atomic short_kernels[NAMED_CALLS][4][2][KNOWLEDGES][KNOWLEDGES];
_Atomic int64_t short_bytes[2];

/* Leaves `kernel` null for a call that must be a pass, as all must under a trace or an observer. */
static ferry_status find_short_kernel(const struct vectors *call, const ferry_stream *stream,
                                      row_kernel **kernel)
{
    const struct shape *const shape = shape_of(FERRY_HOST);
    if (call->device != FERRY_HOST || stream != FERRY_NOW || !shape->short_row ||
        settings.trace_path || is_observed() || adds_nothing(call) || !is_dense(call))
        return FERRY_OK;
    const bool reduces = named_reduces(call->name);
    if (!atomic_load_explicit(&short_bytes[reduces], memory_order_relaxed))
        atomic_store_explicit(&short_bytes[reduces], shape->short_row_bytes(reduces),
                              memory_order_relaxed);
    if (!is_short(call, stream))
        return FERRY_OK;
    struct factor factors[2];
    struct named_variant variant = variant_of(call, factors);
    variant.type = named_treats_parts_alike(&variant) ? type_of_parts(call->type) : call->type;
    const struct program *program;
    TRY(named_program(&variant, &program));
    *short_kernel_of(call) = *kernel = shape->short_row(program);
    return FERRY_OK;
}

static ferry_status run_short(const struct vectors *call, row_kernel *kernel)
{
    const int64_t bytes = call->n * type_width(call->type);
    TRY(memory_check_range("x", FERRY_HOST, call->x.data, bytes));
    if (has_y(call->name))
        TRY(memory_check_range("y", FERRY_HOST, call->y.data, bytes));
    if (named_reduces(call->name))
        TRY(memory_check_range("result", FERRY_HOST, call->result, type_width(call->result_type)));
    window_open(&latest_windows[0], call->x.data);
    if (has_y(call->name))
        window_open(&latest_windows[1], call->y.data);
    run_on_this_thread(call, kernel);
    return FERRY_OK;
}

ferry_status submit_checked(const struct vectors *call, ferry_stream *stream)
{
    TRY(enter(caller.call));
    TRY(device_check("device", call->device));
    row_kernel *kernel = NULL;
    TRY(find_short_kernel(call, stream, &kernel));
    return kernel ? run_short(call, kernel) : submit_as_views(call, stream);
}
