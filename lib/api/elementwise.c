#include "api/arithmetic.h"
#include "layout/view.h"

#define CONJ_BOTH (FERRY_CONJ_X | FERRY_CONJ_Y)

ferry_status ferry_axpy(const ferry_scalar *alpha, const ferry_view *x, const ferry_view *y,
                        unsigned flags, ferry_stream *stream)
{
    TRY(enter(__func__));
    NEED(alpha);
    TRY(check_flags(flags, FERRY_CONJ_X));
    const struct named_call call = {NAMED_AXPY, {{"y", y}, {"x", x}}, flags, .alpha = alpha};
    return submit_named(&call, stream);
}

ferry_status ferry_axpby(const ferry_scalar *alpha, const ferry_view *x, const ferry_scalar *beta,
                         const ferry_view *y, unsigned flags, ferry_stream *stream)
{
    TRY(enter(__func__));
    NEED(alpha);
    NEED(beta);
    TRY(check_flags(flags, CONJ_BOTH));
    const struct named_call call = {
        NAMED_AXPBY, {{"y", y}, {"x", x}}, flags, .alpha = alpha, .beta = beta};
    return submit_named(&call, stream);
}

ferry_status ferry_scal(const ferry_scalar *alpha, const ferry_view *x, unsigned flags,
                        ferry_stream *stream)
{
    TRY(enter(__func__));
    NEED(alpha);
    TRY(check_flags(flags, FERRY_CONJ_X));
    const struct named_call call = {NAMED_SCAL, {{"x", x}}, flags, .alpha = alpha};
    return submit_named(&call, stream);
}

ferry_status ferry_swap(const ferry_view *x, const ferry_view *y, unsigned flags,
                        ferry_stream *stream)
{
    TRY(enter(__func__));
    TRY(check_flags(flags, CONJ_BOTH));
    const struct named_call call = {NAMED_SWAP, {{"y", y}, {"x", x}}, .flags = flags};
    return submit_named(&call, stream);
}

ferry_status ferry_multiply(const ferry_view *dst, const ferry_view *x, const ferry_view *y,
                            unsigned flags, ferry_stream *stream)
{
    TRY(enter(__func__));
    NEED(dst);
    NEED(y);
    TRY(check_flags(flags, CONJ_BOTH));
    const struct named_call call = {
        NAMED_MULTIPLY, {{"dst", dst}, {"x", x}, {"y", y}}, .flags = flags};
    return submit_named(&call, stream);
}

ferry_status ferry_convert(const ferry_view *dst, const ferry_view *src, ferry_stream *stream)
{
    TRY(enter(__func__));
    TRY(view_check("dst", dst));
    TRY(view_check("src", src));
    if (type_as_signed(dst->type) == type_as_signed(src->type))
        return ferry_copy(dst, src, stream);
    const struct named_call call = {NAMED_CONVERT, .operand = {{"dst", dst}, {"src", src}}};
    TRY(check_floating(call.operand[1]));
    if (type_is_complex(dst->type) != type_is_complex(src->type))
        return FAIL(FERRY_ERR_ARGUMENT,
                    "dst has type %s and src %s, but both must be real or both complex",
                    type_name(dst->type), type_name(src->type));
    return submit_named(&call, stream);
}
