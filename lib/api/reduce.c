#include "api/arithmetic.h"

#include <ferry/reduce.h>

static ferry_status reduce_one(const char *call, enum job_kind kind, const ferry_view *x,
                               const ferry_view *result, ferry_stream *stream)
{
    TRY(enter(call));
    const struct request request = {kind, {{"x", x}}, .result = result};
    return submit_request(&request, stream);
}

static ferry_status dot(const char *call, unsigned flags, const ferry_view *x, const ferry_view *y,
                        const ferry_view *result, ferry_stream *stream)
{
    TRY(enter(call));
    const struct request request = {JOB_DOT, {{"y", y}, {"x", x}}, flags, .result = result};
    return submit_request(&request, stream);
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
    return reduce_one(__func__, JOB_SUM, x, result, stream);
}

ferry_status ferry_asum(const ferry_view *x, const ferry_view *result, ferry_stream *stream)
{
    return reduce_one(__func__, JOB_ASUM, x, result, stream);
}

ferry_status ferry_nrm2(const ferry_view *x, const ferry_view *result, ferry_stream *stream)
{
    return reduce_one(__func__, JOB_NRM2, x, result, stream);
}

ferry_status ferry_iamax(const ferry_view *x, const ferry_view *result, ferry_stream *stream)
{
    return reduce_one(__func__, JOB_IAMAX, x, result, stream);
}

ferry_status ferry_axpy_sqnorm(const ferry_scalar *alpha, const ferry_view *x, const ferry_view *y,
                               unsigned flags, const ferry_view *result, ferry_stream *stream)
{
    TRY(enter(__func__));
    NEED(alpha);
    TRY(check_flags(flags, FERRY_CONJ_X));
    const struct request request = {
        JOB_AXPY_SQNORM, {{"y", y}, {"x", x}}, flags, .alpha = alpha, .result = result};
    return submit_request(&request, stream);
}
