#include "api/arithmetic.h"

#include "api/check.h"
#include "api/observed.h"
#include "core/settings.h"
#include "layout/nest.h"
#include "runtime/transfer.h"
#include "stream/stream.h"
#include "transfer/pass_run.h"

#include <inttypes.h>

/* In a product, y may be real where the others are complex. */
static bool weighs(const struct named_call *call)
{
    const int type = call->operand[0].view->type;
    return call->name == NAMED_MULTIPLY && type_is_complex(type) &&
           call->operand[2].view->type == (type == FERRY_C32 ? FERRY_F32 : FERRY_F64);
}

/* An operand other than the first, against the first. */
static ferry_status check_partner(const struct named_call *call, int k)
{
    const struct operand lead = call->operand[0], other = call->operand[k];
    const bool same_type = call->name != NAMED_CONVERT && !(k == 2 && weighs(call));
    if (same_type)
        TRY(view_check_same_type(other.name, other.view, lead.name, lead.view));
    TRY(view_check_same_extents(other.name, other.view, lead.name, lead.view));
    if (!named_writes(call->name, 0))
        return FERRY_OK;
    return (same_type ? check_identical_or_apart : check_apart)(lead.name, lead.view, other.name,
                                                                other.view);
}

static ferry_status check_result_type(const struct named_call *call)
{
    const int type = call->result->type;
    const bool is_complex = (call->name == NAMED_DOT || call->name == NAMED_SUM) &&
                            type_is_complex(call->operand[0].view->type);
    if (call->name == NAMED_IAMAX ? type == FERRY_I64
                                  : type_is_floating(type) && type_is_complex(type) == is_complex)
        return FERRY_OK;
    return FAIL(FERRY_ERR_ARGUMENT, "result has type %s, but must be %s", type_name(type),
                call->name == NAMED_IAMAX ? "FERRY_I64"
                : is_complex              ? "FERRY_C32 or FERRY_C64"
                                          : "FERRY_F32 or FERRY_F64");
}

static ferry_status check_result(const struct named_call *call)
{
    const ferry_view *const result = call->result;
    const int device = call->operand[0].view->device;
    TRY(check_output("result", result));
    if (view_count(result) != 1)
        return FAIL(FERRY_ERR_ARGUMENT, "result has %" PRId64 " elements, but must have one",
                    view_count(result));
    TRY(check_result_type(call));
    TRY(check_aligned("result", result));
    if (result->device != FERRY_HOST && result->device != device)
        return FAIL(FERRY_ERR_DEVICE,
                    "result is on device %d, but must be on the host or with x on device %d",
                    result->device, device);
    for (int k = 0; k < named_arrays(call->name); k++)
        TRY(check_apart("result", result, call->operand[k].name, call->operand[k].view));
    return FERRY_OK;
}

static ferry_status check_call(const struct named_call *call)
{
    const int arrays = named_arrays(call->name);
    const unsigned written = named_writes(call->name, 0) | (unsigned)named_writes(call->name, 1)
                                                               << 1;
    TRY(check_operands(call->operand, arrays, call->serial ? 0 : written));
    TRY(check_floating(call->operand[0]));
    for (int k = 1; k < arrays; k++)
        TRY(check_partner(call, k));
    if (call->alpha)
        TRY(check_scalar("alpha", call->alpha, call->operand, written));
    return call->beta ? check_scalar("beta", call->beta, call->operand, written) : FERRY_OK;
}

/* The normaliser visits its lead's elements in the order of their addresses. So for iamax a dense
   stand-in leads, in the result's place, which then stands still as it should. */
static void lay_out_in_index_order(struct pass *pass, const ferry_view *x)
{
    int64_t order = 1, offset[2] = {0};
    for (int i = 0; i < x->rank; order *= x->extent[i++]) {
        pass_axis(pass, i)->stride[0] = order;
        pass_axis(pass, i)->stride[1] = x->stride[i];
    }
    pass->rank = (uint16_t)axes_simplify(&pass_axis(pass, 0)->extent, x->rank, 2, offset);
    for (int i = 0; i < pass->rank; i++) {
        pass_axis(pass, i)->stride[0] = pass_axis(pass, i)->stride[1];
        pass_axis(pass, i)->stride[1] = 0;
    }
    pass->reduced = (uint16_t)((1U << pass->rank) - 1);
}

static void lay_out(struct pass *pass, const struct named_call *call)
{
    const ferry_view *const lead = call->operand[0].view;
    const int arrays = named_arrays(call->name);
    const bool reduces = named_reduces(call->name);
    *pass = (struct pass){.device = lead->device,
                          .rank = (uint16_t)lead->rank,
                          .ports = (uint16_t)(arrays + reduces),
                          .serial = call->serial};
    for (int p = 0; p < pass->ports; p++) {
        const ferry_view *const view = p < arrays ? call->operand[p].view : call->result;
        pass->word[p] = (int64_t)(uintptr_t)view->data;
        pass->host_ports |= (uint32_t)(view->device != lead->device) << p;
        for (int i = 0; i < pass->rank; i++) {
            pass_axis(pass, i)->extent = lead->extent[i];
            pass_axis(pass, i)->stride[p] = p == arrays ? 0 : view->stride[i];
        }
    }
    /* A serial pass stays as it is given: its axis would be turned round if the lead ran backwards.
     */
    if (call->name == NAMED_IAMAX)
        lay_out_in_index_order(pass, lead);
    else if (!call->serial)
        pass_simplify(pass, reduces ? arrays : -1);
}

static ferry_status run_pass(const void *op)
{
    return pass_run(op);
}

static void note_pass_op(struct step *step, const void *op)
{
    note_pass(step, op);
}

/* Dense rows of complex numbers become rows of twice as many reals. */
static bool split_into_parts(struct pass *pass, const struct named_variant *variant)
{
    struct pass_axis *const row = pass_axis(pass, 0);
    const int arrays = named_arrays(variant->name);
    for (int p = 0; p < arrays; p++)
        if (row->stride[p] != type_width(named_port_type(variant, p)))
            return false;
    row->extent *= 2;
    for (int p = 0; p < arrays; p++)
        row->stride[p] /= 2;
    return true;
}

/* The pass has all but its program and its scalars, which come from the variant. */
static ferry_status submit_variant(const struct named_variant *variant, struct pass *pass,
                                   ferry_stream *stream)
{
    struct named_variant chosen = *variant;
    if (named_treats_parts_alike(variant) && split_into_parts(pass, variant))
        chosen.type = type_of_parts(variant->type);
    TRY(named_program(&chosen, &pass->program));
    if (variant->alpha)
        pass_set_factor(pass, 0, *variant->alpha);
    if (variant->beta)
        pass_set_factor(pass, 1, *variant->beta);
    return submit_operation(stream, pass->device, run_pass, pass, pass_bytes(pass),
                            settings.trace_path ? pass_traffic(pass) : 0, note_pass_op, pass);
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

static void note_result(struct step *step, const void *result)
{
    note_view(step, result, false, true);
}

/* With no elements nothing is launched, but a result, if there is one, becomes 0. */
static ferry_status submit_empty(const struct named_call *call, ferry_stream *stream)
{
    const int device = call->operand[0].view->device;
    if (!call->result || !call->result->data)
        return stream_check(stream, device);
    TRY(check_result(call));
    const struct zeroing op = {call->result->data, call->result->device,
                               type_width(call->result->type)};
    return submit_operation(stream, device, run_zeroing, &op, sizeof op, op.bytes, note_result,
                            call->result);
}

static bool is_exactly(const struct factor *factor, double value)
{
    return is_constant(factor) && factor->real == value && factor->imag == 0;
}

ferry_status submit_named(const struct named_call *call, ferry_stream *stream)
{
    TRY(check_call(call));
    const ferry_view *const lead = call->operand[0].view;
    const bool reduces = named_reduces(call->name);
    if (view_count(lead) == 0)
        return submit_empty(call, stream);
    if (reduces)
        TRY(check_result(call));

    const struct factor one = {.real = 1};
    const struct factor alpha = call->alpha ? factor_of(call->alpha) : one;
    const struct factor beta = call->beta ? factor_of(call->beta) : one;
    const unsigned flags = !type_is_complex(lead->type) ? 0
                           : weighs(call)               ? call->flags & FERRY_CONJ_X
                                                        : call->flags;
    const bool adds = call->name == NAMED_AXPY || (call->name == NAMED_AXPBY &&
                                                   is_exactly(&beta, 1) && !(flags & FERRY_CONJ_Y));
    if (adds && is_exactly(&alpha, 0))
        return stream_check(stream, lead->device);

    const struct named_variant variant = {adds ? NAMED_AXPY : call->name,
                                          lead->type,
                                          flags,
                                          reduces ? type_is_single(call->result->type)
                                                  : weighs(call),
                                          call->alpha ? &alpha : NULL,
                                          call->beta && !adds ? &beta : NULL};
    union pass_storage storage;
    lay_out(&storage.pass, call);
    return submit_variant(&variant, &storage.pass, stream);
}
