/* Who runs a task stream's operations. Each is a task, but the runtime has few helper threads for
   tasks, and a callback or a wait holds one for any length of time. One helper is kept clear of
   those for the work that they may be waiting for. A runtime that defers no task leaves them all to
   a worker, for as long as nothing of the user's can be ordered by the token. */
#include "core/cancel.h"
#include "core/entry.h"
#include "runtime/task.h"
#include "runtime/worker.h"
#include "stream/internal.h"

#include <unistd.h>

enum { SLICE_MILLISECONDS = 50, PATIENCE_MILLISECONDS = 200 };

static pthread_mutex_t holders_lock = PTHREAD_MUTEX_INITIALIZER;
static struct stream *holders[MAX_HELPERS];

/* Helpers whose work is waiting for another stream's. */
static atomic_int helpers_waiting;

static struct position hold_end(struct stream *stream)
{
    return (struct position){stream, stream ? stream->last_holder : 0};
}

/* Reserves a helper until the stream has run that ticket. If there is none, `*other` is where
   some other stream will give one up. */
static bool reserve_helper(struct stream *stream, uint64_t ticket, struct position *other)
{
    pthread_mutex_lock(&holders_lock);
    struct stream **place = NULL;
    for (int i = 0; i < tasks_at_once() - 1; i++)
        if (holders[i] == stream || (!place && position_reached(hold_end(holders[i]))))
            place = &holders[i];
    if (place) {
        *place = stream;
        stream->last_holder = ticket;
    }
    *other = hold_end(holders[0]);
    pthread_mutex_unlock(&holders_lock);
    return place != NULL;
}

bool stream_avoids_tasks(const struct stream *stream)
{
    return !tasks_can_be_deferred() && !stream->token_is_public;
}

ferry_status tasks_choose(struct stream *stream, struct position *awaited, bool is_callback,
                          bool *on_worker)
{
    const bool holding = stream->queue.completed.count < stream->last_holder;
    /* Tasks that are not siblings would each hold a helper, behind the one that is held up. */
    *on_worker = stream->worker_due || stream_avoids_tasks(stream) ||
                 (holding && stream->parents_differ && !stream->token_is_public);
    if (*on_worker || (!awaited->stream && !is_callback))
        return FERRY_OK;

    const uint64_t ticket = stream->queue.back.ticket + 1;
    struct position other = {0};
    if (tasks_are_deferred()) {
        if (reserve_helper(stream, ticket, &other))
            return FERRY_OK;
        /* Nothing of the user's is ordered by a token that they do not have. */
        *on_worker = !stream->token_is_public;
    }
    if (*on_worker)
        return FERRY_OK;
    if (awaited->stream) {
        const int before = cancel_hold();
        const ferry_status status = position_wait(*awaited);
        cancel_restore(before);
        awaited->stream = NULL;
        return status;
    }
    /* The callbacks in the way may be waiting for this very thread, so it does not insist. */
    while (other.stream && !holding &&
           progress_wait_for(&other.stream->queue.completed, other.ticket, PATIENCE_MILLISECONDS))
        if (reserve_helper(stream, ticket, &other))
            return FERRY_OK;
    stream->last_holder = ticket;
    return FERRY_OK;
}

ferry_status wait_holding_helper(struct position position)
{
    struct progress *const completed = &position.stream->queue.completed;
    bool starved = false;
    helpers_waiting++;
    for (uint64_t seen = completed->count;
         !starved && !progress_wait_for(completed, position.ticket, PATIENCE_MILLISECONDS);
         seen = completed->count)
        starved = helpers_waiting >= tasks_at_once() && completed->count == seen &&
                  position.stream->last_task > seen;
    helpers_waiting--;
    if (starved)
        return FAIL(FERRY_ERR_DEADLOCK,
                    "all %d of OpenMP's helper threads are held by task streams that wait, so the "
                    "awaited task stream cannot run; use FERRY_STREAM_SHARED for some",
                    tasks_at_once());
    return FERRY_OK;
}

/* The runtime's teardown waits for its helpers, so they give up when exit stops the streams. */
static bool helper_waits_for(struct position position)
{
    while (
        !progress_wait_for(&position.stream->queue.completed, position.ticket, SLICE_MILLISECONDS))
        if (exit_phase == EXIT_STOPPED)
            return false;
    return true;
}

static void abandon_for_helper(void *argument)
{
    struct stream *const stream = argument;
    abandon_front(stream);
    queue_complete(&stream->queue);
}

static void run_for_helper(void *argument)
{
    struct stream *const stream = argument;
    pthread_cleanup_push(abandon_for_helper, stream);
    while (!run_front(stream))
        pause();
    pthread_cleanup_pop(false);
    worker_retire_if(NULL, NULL);
    queue_complete(&stream->queue);
}

static bool hand_to_worker(struct stream *stream)
{
    struct worker *worker = NULL;
    if (worker_reserve(&worker) != FERRY_OK)
        return false;
    const struct position end = {stream, stream->queue.front.ticket + 1};
    stream->holds_helper = true;
    worker_start(worker, run_for_helper, stream);
    if (helper_waits_for(end))
        stream->holds_helper = false;
    return true;
}

static void end_task(struct stream *stream)
{
    pthread_mutex_unlock(&stream->task_lock);
    stream->tasks_ended++;
}

static void abandon_task(void *argument)
{
    abandon_for_helper(argument);
    end_task(argument);
}

static void run_in_task(struct stream *stream)
{
    const struct record *const record = queue_front(&stream->queue);
    if (inside_deferred_task()) {
        if (record->run == run_wait) {
            helpers_waiting++;
            (void)helper_waits_for(*(const struct position *)record_arguments(record));
            helpers_waiting--;
        } else if ((record->run == run_callback || !helpers_have_stack()) &&
                   hand_to_worker(stream)) {
            return;
        }
    }
    /* On the creator's own thread, only the user's code may be cancelled. */
    const int before = cancel_hold();
    if (record->run == run_callback)
        cancel_restore(before);
    if (run_front(stream))
        queue_complete(&stream->queue);
    cancel_restore(before);
}

/* Each task runs the oldest operation, not its own, so Ferry's work stays in order even when the
   creator submits from tasks that are not siblings. */
static void run_as_task(void *argument)
{
    struct stream *const stream = argument;
    pthread_mutex_lock(&stream->task_lock);
    pthread_cleanup_push(abandon_task, stream);
    if (exit_phase != EXIT_STOPPED)
        run_in_task(stream);
    pthread_cleanup_pop(false);
    end_task(stream);
}

/* The operation is in the queue already. So a thread that ends now either is seen here, or sees the
   operation and waits for it. */
void task_start(struct stream *stream)
{
    stream->tasks_started++;
    task_run(&stream->token, run_as_task, stream);
}

/* It fails if a submitter has promised more than the operation that has just run. */
static bool let_go(void *argument)
{
    struct stream *const stream = argument;
    uint64_t ticket = stream->queue.front.ticket + 1;
    return atomic_compare_exchange_strong(&stream->worker_due, &ticket, 0);
}

/* Completes the worker's operation, and says whether it has another. It lets go of the stream
   first, so that an idle stream has no worker; the lock keeps the next task out meanwhile. */
static bool complete_for_worker(struct stream *stream, bool thread_goes_on)
{
    pthread_mutex_lock(&stream->task_lock);
    const bool is_last = stream->worker_due == stream->queue.front.ticket + 1 &&
                         (thread_goes_on ? worker_retire_if(let_go, stream) : let_go(stream));
    queue_complete(&stream->queue);
    pthread_mutex_unlock(&stream->task_lock);
    return !is_last;
}

static void abandon_tasks(void *stream)
{
    abandon_front(stream);
    if (complete_for_worker(stream, false))
        pass_job_on(serve_tasks, stream);
}

static void serve_after_tasks(struct stream *stream)
{
    progress_wait(&stream->queue.completed, stream->worker_after);
    /* The last task may still be winding up. */
    pthread_mutex_lock(&stream->task_lock);
    pthread_mutex_unlock(&stream->task_lock);
    do
        while (!run_front(stream))
            pause();
    while (complete_for_worker(stream, true));
}

void serve_tasks(void *stream)
{
    pthread_cleanup_push(abandon_tasks, stream);
    serve_after_tasks(stream);
    pthread_cleanup_pop(false);
}
