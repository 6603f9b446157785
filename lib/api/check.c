#include "api/check.h"

#include "core/error.h"
#include "layout/overlap.h"
#include "layout/view.h"
#include "memory/memory.h"
#include "runtime/device.h"

ferry_status check_input(const char *name, const ferry_view *view)
{
    TRY(view_check(name, view));
    TRY(device_check(name, view->device));
    const struct span span = view_span(view);
    return span.bytes ? memory_check_range(name, view->device, span.start, span.bytes) : FERRY_OK;
}

ferry_status check_output(const char *name, const ferry_view *view)
{
    TRY(check_input(name, view));
    const enum overlap overlap = view_overlaps_itself(view);
    if (overlap)
        return FAIL(FERRY_ERR_OVERLAP, "%s %s itself; no two of its elements may share bytes", name,
                    overlap_words(overlap));
    return FERRY_OK;
}

ferry_status check_apart(const char *out_name, const ferry_view *out, const char *in_name,
                         const ferry_view *in)
{
    const enum overlap overlap = views_overlap(out, in);
    if (overlap)
        return FAIL(FERRY_ERR_OVERLAP, "%s at %p %s %s at %p; go through a second array", out_name,
                    out->data, overlap_words(overlap), in_name, in->data);
    return FERRY_OK;
}

ferry_status check_identical_or_apart(const char *out_name, const ferry_view *out,
                                      const char *in_name, const ferry_view *in)
{
    return views_identical(out, in) ? FERRY_OK : check_apart(out_name, out, in_name, in);
}
