#include "api/check.h"
#include "api/observed.h"
#include "api/operands.h"
#include "core/arithmetic.h"
#include "core/entry.h"
#include "core/fp_state.h"
#include "memory/loan.h"
#include "runtime/transfer.h"
#include "stream/stream.h"

#include <ferry/indexed.h>

#include <inttypes.h>

struct indexed_call {
    enum indexed_kind kind;
    struct operand operand[NEST_OPERANDS]; /* as in the nest */
    int axis;
    int64_t base;
    const ferry_scalar *alpha;
    unsigned flags;
};

static ferry_status check_shapes(const struct indexed_call *call)
{
    const int axis = call->axis;
    const struct operand dense = call->operand[IN_ORDER], sparse = call->operand[LOOKED_UP];
    const ferry_view *const index = call->operand[INDEX].view;
    if (type_is_floating(index->type) || type_width(index->type) < 4)
        return FAIL(FERRY_ERR_ARGUMENT,
                    "index has type %s, but must be FERRY_I32 or FERRY_I64, or unsigned",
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

/* Kernels read entries as signed. That changes nothing if those with the top bit set are out of
   range either way. */
static ferry_status check_unsigned_index(const struct indexed_call *call)
{
    const int type = call->operand[INDEX].view->type;
    const int64_t last =
        call->base + min64(call->operand[LOOKED_UP].view->extent[call->axis], VIEW_MAX_BYTES) - 1;
    if (!type_is_unsigned(type) || (call->base >= 0 && (type == FERRY_U64 || last <= INT32_MAX)))
        return FERRY_OK;
    return FAIL(FERRY_ERR_ARGUMENT,
                "index has type %s, which cannot serve for the indices %" PRId64 " to %" PRId64
                "; use FERRY_I64",
                type_name(type), call->base, last);
}

static ferry_status check_indexed(const struct indexed_call *call)
{
    const struct operand *const operand = call->operand;
    const int dst = call->kind == GATHER ? IN_ORDER : LOOKED_UP;
    TRY(check_flags(call->flags, FERRY_CONJ_X | FERRY_TRUST_INDEX));
    TRY(check_operands(operand, NEST_OPERANDS, 1U << dst));
    const int type = type_as_signed(operand[IN_ORDER].view->type);
    TRY(view_check_same_type(operand[LOOKED_UP].name, operand[LOOKED_UP].view,
                             operand[IN_ORDER].name, operand[IN_ORDER].view));
    if (call->alpha || call->kind == SCATTER_ADD || (type != FERRY_I32 && type != FERRY_I64))
        TRY(check_floating(operand[IN_ORDER]));
    if (call->alpha)
        TRY(check_scalar("alpha", call->alpha, operand, 1U << dst));
    TRY(check_shapes(call));
    if (call->base < -VIEW_MAX_BYTES || call->base > VIEW_MAX_BYTES)
        return FAIL(FERRY_ERR_ARGUMENT, "base is %" PRId64 ", but must be from -2^60 to 2^60",
                    call->base);
    if (view_count(operand[IN_ORDER].view) > 0)
        TRY(check_unsigned_index(call));
    for (int k = 0; k < NEST_OPERANDS; k++)
        if (k != dst)
            TRY(check_apart("dst", operand[dst].view, operand[k].name, operand[k].view));
    return FERRY_OK;
}

static void plan_indexed(struct indexed *op, const struct indexed_call *call)
{
    const int axis = call->axis;
    const ferry_view *const dense = call->operand[IN_ORDER].view;
    const ferry_view *const index = call->operand[INDEX].view;
    ferry_view sparse = *call->operand[LOOKED_UP].view, entries = *dense;
    op->kind = call->kind;
    op->device = dense->device;
    const int type = type_as_signed(dense->type);
    op->type = type == FERRY_I32 ? FERRY_F32 : type == FERRY_I64 ? FERRY_F64 : type;
    op->conjugate = call->flags & FERRY_CONJ_X && type_is_complex(op->type);
    op->scaled = call->alpha || op->conjugate;
    op->alpha = call->alpha ? factor_of(call->alpha) : (struct factor){.real = 1};
    op->index = index->data;
    op->index_count = index->extent[0];
    op->index_stride = index->stride[0];
    op->index_width = type_width(index->type);
    op->base = call->base;
    op->extent = sparse.extent[axis];
    /* No index of an empty axis can be right. */
    op->trusted = call->flags & FERRY_TRUST_INDEX && op->extent > 0;
    op->pitch = sparse.extent[axis] > 1 ? sparse.stride[axis] : 0;

    sparse.extent[axis] = dense->extent[axis];
    sparse.stride[axis] = 0;
    entries.data = index->data;
    entries.type = index->type;
    for (int i = 0; i < entries.rank; i++)
        entries.stride[i] = i == axis ? index->stride[0] : 0;
    nest_of_views(&op->nest, dense, &sparse, &entries);
    /* Sums go in the order of the index, even where src runs backwards. */
    for (int i = 0; op->kind == SCATTER_ADD && i < op->nest.rank; i++)
        if (op->nest.axis[i].stride[INDEX] && op->nest.axis[i].stride[INDEX] == -op->index_stride)
            nest_reverse_axis(&op->nest, &op->nest.axis[i]);
}

static ferry_status fail_on_index(const struct indexed *op, int64_t position)
{
    union {
        int32_t narrow;
        int64_t wide;
    } entry;
    TRY(raw_transfer(&entry, FERRY_HOST, op->index + position * op->index_stride, op->device,
                     (size_t)op->index_width));
    return FAIL(FERRY_ERR_INDEX,
                "index[%" PRId64 "] is %" PRId64 ", but %s has only the indices %" PRId64
                " to %" PRId64 "; nothing was moved",
                position, op->index_width == 4 ? entry.narrow : entry.wide,
                op->kind == GATHER ? "src" : "dst", op->base, op->base + op->extent - 1);
}

static ferry_status check_entries(const struct shape *shape, const struct indexed *op)
{
    struct loan loan = new_loan;
    int64_t bad = 0;
    const ferry_status status = shape->find_bad_index(op, &loan.lender, &bad);
    loan_repay(&loan);
    TRY(status);
    return bad < op->index_count ? fail_on_index(op, bad) : FERRY_OK;
}

static ferry_status run_indexed(const void *args)
{
    const struct indexed *const op = args;
    const struct shape *const shape = shape_of(op->device);
    if (!op->trusted)
        TRY(check_entries(shape, op));
    const struct fp_state before = fp_hold(); /* as for a pass */
    shape->indexed(op);
    fp_restore(before);
    return FERRY_OK;
}

static void note_indexed(struct step *step, const void *context)
{
    const struct indexed_call *const call = context;
    const ferry_view *const index = call->operand[INDEX].view;
    const bool gathers = call->kind == GATHER;
    if (call->alpha)
        note_factor(step, factor_of(call->alpha), index->device);
    note_view(step, index, true, false);
    note_view(step, call->operand[IN_ORDER].view, !gathers, gathers);
    OBSERVER->note(step, &(struct access_note){call->operand[LOOKED_UP].view, call->kind != SCATTER,
                                               !gathers, index, call->axis, call->base,
                                               .unless_zero = NULL});
}

static ferry_status submit_indexed(const struct indexed_call *call, ferry_stream *stream)
{
    TRY(check_indexed(call));
    const ferry_view *const dense = call->operand[IN_ORDER].view;
    if (view_count(dense) == 0)
        return stream_check(stream, dense->device);
    struct indexed op;
    plan_indexed(&op, call);
    const int64_t bytes_each =
        (2 + (op.kind == SCATTER_ADD)) * type_width(op.type) + op.index_width;
    return submit_operation(stream, op.device, run_indexed, &op,
                            sizeof op - nest_unused_bytes(&op.nest), view_count(dense) * bytes_each,
                            note_indexed, call);
}

ferry_status ferry_gather(const ferry_view *dst, const ferry_view *src, int axis,
                          const ferry_view *index, int64_t base, const ferry_scalar *alpha,
                          unsigned flags, ferry_stream *stream)
{
    TRY(enter(__func__));
    const struct indexed_call call = {
        GATHER, {{"dst", dst}, {"src", src}, {"index", index}}, axis, base, alpha, flags};
    return submit_indexed(&call, stream);
}

ferry_status ferry_scatter(const ferry_view *dst, const ferry_view *src, int axis,
                           const ferry_view *index, int64_t base, const ferry_scalar *alpha,
                           unsigned flags, ferry_stream *stream)
{
    TRY(enter(__func__));
    const struct indexed_call call = {
        SCATTER, {{"src", src}, {"dst", dst}, {"index", index}}, axis, base, alpha, flags};
    return submit_indexed(&call, stream);
}

ferry_status ferry_scatter_add(const ferry_view *dst, const ferry_view *src, int axis,
                               const ferry_view *index, int64_t base, const ferry_scalar *alpha,
                               unsigned flags, ferry_stream *stream)
{
    TRY(enter(__func__));
    const struct indexed_call call = {
        SCATTER_ADD, {{"src", src}, {"dst", dst}, {"index", index}}, axis, base, alpha, flags};
    return submit_indexed(&call, stream);
}
