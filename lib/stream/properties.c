/* What a user can read from a stream, or set on it. */
#include "core/entry.h"
#include "core/settings.h"
#include "core/trace.h"
#include "runtime/task.h"
#include "runtime/threads.h"
#include "stream/internal.h"

ferry_status ferry_stream_token(ferry_stream *stream, char **token)
{
    TRY(enter(__func__));
    NEED(token);
    struct stream *found = NULL;
    TRY(stream_find(stream, &found));
    if (found->is_shared)
        return FAIL(FERRY_ERR_ARGUMENT, "stream is a shared stream, which has no token; use "
                                        "ferry_stream_call, or FERRY_STREAM_TASKS");
    TRY(stream_check(stream, FERRY_HOST));
    TRY(stream_check_level(found));
    /* Work that went to a worker is not in the token's order. */
    TRY(position_wait((struct position){found, found->worker_due}));
    found->level = parallel_level();
    found->token_is_public = true;
    stream_note_busy(found);
    *token = &found->token;
    return FERRY_OK;
}

ferry_status ferry_stream_get(const ferry_stream *stream, int key, int64_t *value)
{
    TRY(enter(__func__));
    NEED(value);
    struct stream *found = NULL;
    TRY(stream_find(stream, &found));
    switch (key) {
    case FERRY_STREAM_DEVICE:
        *value = found->device;
        return FERRY_OK;
    case FERRY_STREAM_FLAGS:
        *value = found->flags;
        return FERRY_OK;
    case FERRY_STREAM_DEFERRED:
        *value = found->is_shared || stream_avoids_tasks(found) || tasks_are_deferred();
        return FERRY_OK;
    default:
        return FAIL(FERRY_ERR_ARGUMENT, "key is %d, which is no FERRY_STREAM_ key", key);
    }
}

ferry_status ferry_stream_set_name(ferry_stream *stream, const char *name)
{
    TRY(enter(__func__));
    NEED(name);
    struct stream *found = NULL;
    TRY(stream_find(stream, &found));
    if (settings.trace_path)
        trace_name_track(found->track, name);
    return FERRY_OK;
}
