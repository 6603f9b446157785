#include "api/arithmetic.h"
#include "layout/view.h"

#define CONJ_BOTH (FERRY_CONJ_X | FERRY_CONJ_Y)

ferry_status ferry_axpy(const ferry_scalar *alpha, const ferry_view *x, const ferry_view *y,
                        unsigned flags, ferry_stream *stream)
{
    TRY(enter(__func__));
    NEED(alpha);
    TRY(check_flags(flags, FERRY_CONJ_X));
    const struct request request = {JOB_AXPBY, {{"y", y}, {"x", x}}, flags, .alpha = alpha};
    return submit_request(&request, stream);
}

ferry_status ferry_axpby(const ferry_scalar *alpha, const ferry_view *x, const ferry_scalar *beta,
                         const ferry_view *y, unsigned flags, ferry_stream *stream)
{
    TRY(enter(__func__));
    NEED(alpha);
    NEED(beta);
    TRY(check_flags(flags, CONJ_BOTH));
    const struct request request = {
        JOB_AXPBY, {{"y", y}, {"x", x}}, flags, .alpha = alpha, .beta = beta};
    return submit_request(&request, stream);
}

ferry_status ferry_scal(const ferry_scalar *alpha, const ferry_view *x, unsigned flags,
                        ferry_stream *stream)
{
    TRY(enter(__func__));
    NEED(alpha);
    TRY(check_flags(flags, FERRY_CONJ_X));
    /* To the kernels, the operand that is updated is always y. */
    const struct request request = {JOB_SCAL, {{"x", x}}, flags ? FERRY_CONJ_Y : 0, .alpha = alpha};
    return submit_request(&request, stream);
}

ferry_status ferry_swap(const ferry_view *x, const ferry_view *y, unsigned flags,
                        ferry_stream *stream)
{
    TRY(enter(__func__));
    TRY(check_flags(flags, CONJ_BOTH));
    const struct request request = {JOB_SWAP, {{"y", y}, {"x", x}}, .flags = flags};
    return submit_request(&request, stream);
}

ferry_status ferry_multiply(const ferry_view *dst, const ferry_view *x, const ferry_view *y,
                            unsigned flags, ferry_stream *stream)
{
    TRY(enter(__func__));
    NEED(dst);
    NEED(y);
    TRY(check_flags(flags, CONJ_BOTH));
    const bool weighs = (dst->type == FERRY_C32 && y->type == FERRY_F32) ||
                        (dst->type == FERRY_C64 && y->type == FERRY_F64);
    const struct request request = {weighs ? JOB_WEIGHT : JOB_MULTIPLY,
                                    {{"dst", dst}, {"x", x}, {"y", y}},
                                    .flags = weighs ? flags & FERRY_CONJ_X : flags};
    return submit_request(&request, stream);
}

ferry_status ferry_convert(const ferry_view *dst, const ferry_view *src, ferry_stream *stream)
{
    TRY(enter(__func__));
    TRY(view_check("dst", dst));
    TRY(view_check("src", src));
    if (dst->type == src->type)
        return ferry_copy(dst, src, stream);
    const struct request request = {JOB_CONVERT, .operand = {{"dst", dst}, {"src", src}}};
    TRY(check_floating(request.operand[SECOND]));
    if (type_is_complex(dst->type) != type_is_complex(src->type))
        return FAIL(FERRY_ERR_ARGUMENT,
                    "dst has type %s and src %s, but both must be real or both complex",
                    type_name(dst->type), type_name(src->type));
    return submit_request(&request, stream);
}
