/* The measures of a view. They need nothing else of the library, and ferry-sanitize links them. */
#include "core/arithmetic.h"
#include "layout/view.h"

int64_t view_count(const ferry_view *view)
{
    /* Unsigned, since the other extents of an empty view may have any product. */
    uint64_t count = 1;
    for (int i = 0; i < view->rank; i++)
        count *= (uint64_t)view->extent[i];
    return (int64_t)count;
}

struct span view_span(const ferry_view *view)
{
    if (view->rank == 1 && view->extent[0] > 0 && view->stride[0] >= 0)
        return (struct span){view->data,
                             (view->extent[0] - 1) * view->stride[0] + type_width(view->type)};
    if (view_count(view) == 0)
        return (struct span){view->data, 0};
    int64_t lowest = 0;
    int64_t bytes = type_width(view->type);
    for (int i = 0; i < view->rank; i++) {
        const int64_t reach = (view->extent[i] - 1) * view->stride[i];
        lowest += min64(reach, 0);
        bytes += abs64(reach);
    }
    return (struct span){(char *)((uintptr_t)view->data + (uintptr_t)lowest), bytes};
}
