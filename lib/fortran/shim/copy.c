/* Copy, conjugate, permute and fill. */
#include "fortran/shim/copy.h"

#include <inttypes.h>

#include "fortran/shim/factor.h"
#include "fortran/shim/number.h"

typedef ferry_status move_function(const ferry_view *, const ferry_view *, ferry_stream *);

static ferry_status move(const char *routine, move_function *function, const CFI_cdesc_t *dst,
                         const CFI_cdesc_t *src, const struct box *box, const struct place *dst_on,
                         const struct place *src_on, ferry_stream *const *stream)
{
    struct call call;
    ferry_view *to, *from;
    call_begin(&call, routine, stream);
    TRY(call_add_data(&call, "dst", dst, dst_on, box, &to));
    TRY(call_add_data(&call, "src", src, src_on, box, &from));
    TRY(call_same_type(&call, 2));
    TRY(call_conform(&call, 2));
    return call_end(&call, function(to, from, call.stream));
}

void ferry_f_copy(const CFI_cdesc_t *dst, const CFI_cdesc_t *src, BOX_PARAMETERS,
                  const struct place *dst_on, const struct place *src_on,
                  ferry_stream *const *stream, int *stat)
{
    shim_finish(move("ferry_copy", ferry_copy, dst, src, BOX, dst_on, src_on, stream), stat);
}

void ferry_f_conj_any(const CFI_cdesc_t *dst, const CFI_cdesc_t *src, BOX_PARAMETERS,
                      const struct place *dst_on, const struct place *src_on,
                      ferry_stream *const *stream, int *stat)
{
    /* The widest logical travels as a complex number. */
    move_function *const function = is_logical(dst) ? ferry_copy : ferry_conj;
    shim_finish(move("ferry_conj", function, dst, src, BOX, dst_on, src_on, stream), stat);
}

static ferry_status read_dims(const char *routine, const CFI_cdesc_t *dims, int rank, int *axes)
{
    int64_t listed[FERRY_MAX_RANK];
    bool taken[FERRY_MAX_RANK] = {false};
    TRY(read_integers(routine, "dims", dims, rank, listed));
    for (int i = 0; i < rank; i++) {
        if (listed[i] < 1 || listed[i] > rank || taken[listed[i] - 1])
            return shim_fail(routine, FERRY_ERR_ARGUMENT,
                             "dims(%d) is %" PRId64 ", but dims must hold each of 1 to %d once",
                             i + 1, listed[i], rank);
        axes[i] = (int)listed[i] - 1;
        taken[axes[i]] = true;
    }
    return FERRY_OK;
}

ferry_status call_add_pair(struct call *call, const CFI_cdesc_t *dst, const CFI_cdesc_t *src,
                           const CFI_cdesc_t *dims, const struct place *dst_on,
                           const struct place *src_on)
{
    ferry_view *to, *from;
    static const struct box whole;
    TRY(call_add_data(call, "dst", dst, dst_on, &whole, &to));
    TRY(call_add_data(call, "src", src, src_on, &whole, &from));
    TRY(call_same_type(call, 2));
    if (dims) {
        int axes[FERRY_MAX_RANK];
        TRY(read_dims(call->routine, dims, from->rank, axes));
        TRY(shim_library(ferry_view_permute(from, from, axes)));
        call->operands[1].name = "src, permuted,";
    }
    return call_conform(call, 2);
}

void ferry_f_permute(const CFI_cdesc_t *dst, const CFI_cdesc_t *src, const CFI_cdesc_t *dims,
                     const struct place *dst_on, const struct place *src_on,
                     ferry_stream *const *stream, int *stat)
{
    struct call call;
    call_begin(&call, "ferry_permute", stream);
    ferry_status status = call_add_pair(&call, dst, src, dims, dst_on, src_on);
    if (status == FERRY_OK)
        status = call_end(&call,
                          ferry_copy(&call.operands[0].view, &call.operands[1].view, call.stream));
    shim_finish(status, stat);
}

static ferry_status fill(const CFI_cdesc_t *dst, const CFI_cdesc_t *value, const struct box *box,
                         const struct place *on, ferry_stream *const *stream)
{
    struct call call;
    ferry_view *to;
    union element element;
    call_begin(&call, "ferry_fill", stream);
    TRY(call_add_data(&call, "dst", dst, on, box, &to));
    TRY(await_number(&call, "value", value, on));
    TRY((is_logical(dst) ? read_logical : read_number)(call.routine, "value", value, to->type,
                                                       &element));
    return call_end(&call, ferry_fill(to, &element, call.stream));
}

void ferry_f_fill(const CFI_cdesc_t *dst, const CFI_cdesc_t *value, BOX_PARAMETERS,
                  const struct place *on, ferry_stream *const *stream, int *stat)
{
    shim_finish(fill(dst, value, BOX, on, stream), stat);
}
