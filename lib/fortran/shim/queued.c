#include "fortran/shim/queued.h"

enum { CAPACITY = 32 };

struct span {
    intptr_t first, last; /* bytes, both included */
    ferry_stream *stream;
};

static _Thread_local struct {
    int count;
    struct span spans[CAPACITY];
} noted;

static void forget(const ferry_stream *stream)
{
    for (int i = noted.count; i-- > 0;)
        if (noted.spans[i].stream == stream)
            noted.spans[i] = noted.spans[--noted.count];
}

ferry_status queued_sync(ferry_stream *stream)
{
    TRY(shim_library(ferry_stream_sync(stream)));
    forget(stream);
    return FERRY_OK;
}

/* A query fails only if the work is over, or the stream is gone. */
static bool is_idle(ferry_stream *stream)
{
    int done = 0;
    return ferry_stream_query(stream, &done) != FERRY_OK || done;
}

ferry_status queued_await(const void *address)
{
    for (int i = noted.count; i-- > 0;) {
        const struct span span = noted.spans[i];
        if ((intptr_t)address < span.first || (intptr_t)address > span.last)
            continue;
        if (is_idle(span.stream))
            forget(span.stream);
        else
            TRY(queued_sync(span.stream));
        i = noted.count;
    }
    return FERRY_OK;
}

static struct span span_of(const ferry_view *view, ferry_stream *stream)
{
    const intptr_t start = (intptr_t)view->data;
    struct span span = {start, start + (intptr_t)ferry_type_size(view->type) - 1, stream};
    for (int axis = 0; axis < view->rank; axis++)
        *(view->stride[axis] < 0 ? &span.first : &span.last) +=
            (view->extent[axis] - 1) * view->stride[axis];
    return span;
}

ferry_status queued_note(const ferry_view *view, ferry_stream *stream)
{
    const struct span fresh = span_of(view, stream);
    struct span *nearest = NULL;
    intptr_t least = INTPTR_MAX;
    for (struct span *each = noted.spans; each < noted.spans + noted.count; each++) {
        const intptr_t gap =
            each->first > fresh.last ? each->first - fresh.last : fresh.first - each->last;
        if (each->stream == stream && gap < least) {
            nearest = each;
            least = gap;
        }
    }
    /* With no room, the stream's nearest span grows, which can only cause a needless wait. */
    if (nearest && (least <= 1 || noted.count == CAPACITY)) {
        nearest->first = fresh.first < nearest->first ? fresh.first : nearest->first;
        nearest->last = fresh.last > nearest->last ? fresh.last : nearest->last;
        return FERRY_OK;
    }
    for (int i = 0; noted.count == CAPACITY && i < CAPACITY; i++)
        if (is_idle(noted.spans[i].stream))
            forget(noted.spans[i].stream);
    if (noted.count == CAPACITY)
        TRY(queued_sync(noted.spans[0].stream));
    noted.spans[noted.count++] = fresh;
    return FERRY_OK;
}
