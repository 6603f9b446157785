/* An update of a mapped array as a construct of its own on a task stream's token. Its record in the
   queue only follows it, to count it and to complete its ticket. */
#include "core/clock.h"
#include "core/counters.h"
#include "core/entry.h"
#include "core/settings.h"
#include "runtime/task.h"
#include "stream/internal.h"

/* Other operations keep their order whichever task submits them, as each task runs the oldest. A
   construct has only its dependence, so no task but a sibling may be under way beside it. */
void update_note_parent(struct stream *stream)
{
    if (stream_avoids_tasks(stream) ||
        (!tasks_are_deferred() && position_reached(stream_end(stream)))) {
        stream->parents_differ = false;
        return;
    }
    const int parent = task_parent();
    if (parent != UNKNOWN_PARENT && parent == stream->parent && !stream->parents_differ)
        return;
    progress_wait(&stream->queue.completed, stream->last_update);
    stream->parent = parent;
    stream->parents_differ = !position_reached(stream_end(stream));
}

bool stream_takes_update(ferry_stream *stream)
{
    struct stream *const found = stream_of(stream);
    if (!found || found->is_shared || found->worker_due || stream_avoids_tasks(found))
        return false;
    update_note_parent(found);
    return !found->parents_differ && (found->parent != UNKNOWN_PARENT || !tasks_are_deferred());
}

ferry_status finish_update(const void *op)
{
    const struct update *const update = op;
    count_transfer(update->to_device ? update->device : FERRY_HOST,
                   update->to_device ? FERRY_HOST : update->device, update->bytes);
    return FERRY_OK;
}

static void note_time(void *stream)
{
    ((struct stream *)stream)->update_began = clock_nanoseconds();
}

void update_start(struct stream *stream, const struct update *update)
{
    stream->last_update = stream->queue.back.ticket;
    if (settings.trace_path)
        task_run(&stream->token, note_time, stream);
    task_update(&stream->token, update->device, update->host, update->bytes, update->to_device);
}

ferry_status stream_submit_update(ferry_stream *stream, const struct update *update)
{
    return stream_submit(stream, update->device, finish_update, update, sizeof *update,
                         (int64_t)update->bytes);
}
