/* A wait for all streams visits only those that may have something to wait for. A stream joins the
   list when it gets work, and the first walk that finds it quiet takes it out. */
#include "stream/internal.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct link busy = EMPTY_LIST(busy);
static atomic_size_t length;

void stream_note_busy(struct stream *stream)
{
    if (stream->listed)
        return;
    pthread_mutex_lock(&lock);
    if (!stream->in_busy.next) {
        link_after(&busy, &stream->in_busy);
        length++;
    }
    stream->listed = true;
    pthread_mutex_unlock(&lock);
}

/* An operation notes its failure before it completes. */
static bool is_quiet(const struct stream *stream)
{
    const uint64_t completed = stream->queue.completed.count;
    return stream->worker_due <= completed && stream->last_task <= completed && !stream->failed &&
           !stream->token_is_public;
}

/* The flag goes down before the last look, and a submitter promises its work before it reads the
   flag. So one of them sees the other. */
static bool remove_if_quiet(struct stream *stream)
{
    if (stream->visitors || !is_quiet(stream))
        return false;
    stream->listed = false;
    if (!is_quiet(stream)) {
        stream->listed = true;
        return false;
    }
    link_remove(&stream->in_busy);
    length--;
    return true;
}

/* A stream keeps its place while it has a visitor. New ones join at the front, behind the walk. */
static struct stream *step_from(struct stream *last)
{
    pthread_mutex_lock(&lock);
    struct link *link = last ? last->in_busy.next : busy.next;
    if (last)
        last->visitors--;
    struct stream *next = NULL;
    while (!next && link != &busy) {
        struct stream *const stream = RECORD_OF(link, struct stream, in_busy);
        link = link->next;
        next = remove_if_quiet(stream) ? NULL : stream;
    }
    if (next)
        next->visitors++;
    pthread_mutex_unlock(&lock);
    return next;
}

static void leave(void *stream)
{
    pthread_mutex_lock(&lock);
    ((struct stream *)stream)->visitors--;
    pthread_mutex_unlock(&lock);
}

static ferry_status visit_one(ferry_status (*visit)(struct stream *, void *), struct stream *stream,
                              void *context)
{
    volatile ferry_status status = FERRY_OK;
    pthread_cleanup_push(leave, stream);
    status = visit(stream, context);
    pthread_cleanup_pop(status != FERRY_OK);
    return status;
}

ferry_status each_busy_stream(ferry_status (*visit)(struct stream *, void *), void *context)
{
    for (struct stream *stream = length ? step_from(NULL) : NULL; stream;
         stream = step_from(stream))
        TRY(visit_one(visit, stream, context));
    return FERRY_OK;
}
