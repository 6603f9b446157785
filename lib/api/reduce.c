#include "api/arithmetic.h"

#include <ferry/reduce.h>

static ferry_status reduce_one(const char *function, enum named name, const ferry_view *x,
                               const ferry_view *result, ferry_stream *stream)
{
    TRY(enter(function));
    const struct named_call call = {name, {{"x", x}}, .result = result};
    return submit_named(&call, stream);
}

static ferry_status dot(const char *function, unsigned flags, const ferry_view *x,
                        const ferry_view *y, const ferry_view *result, ferry_stream *stream)
{
    TRY(enter(function));
    const struct named_call call = {NAMED_DOT, {{"x", x}, {"y", y}}, flags, .result = result};
    return submit_named(&call, stream);
}

ferry_status ferry_dot(const ferry_view *x, const ferry_view *y, const ferry_view *result,
                       ferry_stream *stream)
{
    return dot(__func__, 0, x, y, result, stream);
}

ferry_status ferry_dotc(const ferry_view *x, const ferry_view *y, const ferry_view *result,
                        ferry_stream *stream)
{
    return dot(__func__, FERRY_CONJ_X, x, y, result, stream);
}

ferry_status ferry_sum(const ferry_view *x, const ferry_view *result, ferry_stream *stream)
{
    return reduce_one(__func__, NAMED_SUM, x, result, stream);
}

ferry_status ferry_asum(const ferry_view *x, const ferry_view *result, ferry_stream *stream)
{
    return reduce_one(__func__, NAMED_ASUM, x, result, stream);
}

ferry_status ferry_nrm2(const ferry_view *x, const ferry_view *result, ferry_stream *stream)
{
    return reduce_one(__func__, NAMED_NRM2, x, result, stream);
}

ferry_status ferry_iamax(const ferry_view *x, const ferry_view *result, ferry_stream *stream)
{
    return reduce_one(__func__, NAMED_IAMAX, x, result, stream);
}

ferry_status ferry_axpy_sqnorm(const ferry_scalar *alpha, const ferry_view *x, const ferry_view *y,
                               unsigned flags, const ferry_view *result, ferry_stream *stream)
{
    TRY(enter(__func__));
    NEED(alpha);
    TRY(check_flags(flags, FERRY_CONJ_X));
    const struct named_call call = {
        NAMED_AXPY_SQNORM, {{"y", y}, {"x", x}}, flags, .alpha = alpha, .result = result};
    return submit_named(&call, stream);
}
