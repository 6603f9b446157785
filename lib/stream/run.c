/* Running operations: at once, on a worker, or in a target task. */
#include "core/entry.h"
#include "core/settings.h"
#include "core/trace.h"
#include "runtime/device.h"
#include "runtime/task.h"
#include "runtime/threads.h"
#include "stream/internal.h"

#include <string.h>

_Thread_local ferry_stream *running_stream;

bool inside_stream_work(void)
{
    return running_stream != NULL;
}

static ferry_status run_traced(uint64_t track, work_function *run, const void *op, int64_t bytes)
{
    struct trace_slice slice;
    trace_operation_begin(&slice, track,
                          run == finish_update ? running_stream->update_began : trace_now());
    const ferry_status status = run(op);
    trace_operation_end(&slice, bytes, status);
    return status;
}

struct now {
    work_function *run;
    const void *op;
    int64_t bytes;
    ferry_status status;
};

static void run_here(void *argument)
{
    struct now *const now = argument;
    now->status = settings.trace_path
                      ? run_traced(trace_thread_track(), now->run, now->op, now->bytes)
                      : now->run(now->op);
}

ferry_status run_now(work_function *run, const void *op, int64_t bytes)
{
    struct now now = {run, op, bytes, FERRY_OK};
    if (run != run_callback && kernels_open_teams())
        run_parallel_work(run_here, &now);
    else
        run_here(&now);
    return now.status;
}

struct turn {
    ferry_stream *stream;
    const struct record *record;
};

static void run_turn(void *argument)
{
    const struct turn *const turn = argument;
    ferry_stream *const stream = turn->stream;
    const struct record *const record = turn->record;
    const char *const call = caller.call;
    caller.call = record->call;
    running_stream = stream;
    const ferry_status status =
        settings.trace_path ? run_traced(stream->track, record->run, record + 1, record->bytes)
                            : record->run(record + 1);
    running_stream = NULL;
    caller.call = call;
    if (status != FERRY_OK) {
        pthread_mutex_lock(&stream->failure_lock);
        failure_keep_first(&stream->failure, status);
        stream->failed = true;
        pthread_mutex_unlock(&stream->failure_lock);
    }
}

static void run_next(ferry_stream *stream)
{
    struct turn turn = {stream, queue_front(&stream->queue)};
    if (turn.record->run == run_callback || kernels_open_teams())
        run_parallel_work(run_turn, &turn);
    else
        run_turn(&turn);
    queue_complete(&stream->queue);
}

static uint64_t copy_failure(ferry_stream *stream, struct failure *failure, bool clear)
{
    if (!stream->failed)
        return stream->failures_returned;
    pthread_mutex_lock(&stream->failure_lock);
    if (failure->status == FERRY_OK)
        *failure = stream->failure;
    if (clear) {
        stream->failure.status = FERRY_OK;
        stream->failed = false;
        stream->failures_returned++;
    }
    const uint64_t returned = stream->failures_returned;
    pthread_mutex_unlock(&stream->failure_lock);
    return returned;
}

uint64_t stream_peek_failure(ferry_stream *stream, struct failure *failure)
{
    return copy_failure(stream, failure, false);
}

void stream_take_failure(ferry_stream *stream, struct failure *failure)
{
    (void)copy_failure(stream, failure, true);
}

static void *work_for_ever(void *stream)
{
    worker_register();
    for (;;)
        run_next(stream);
    return NULL;
}

ferry_status worker_start(ferry_stream *stream)
{
    pthread_t thread; // NOLINT(cppcoreguidelines-init-variables): opaque
    const int error = pthread_create(&thread, NULL, work_for_ever, stream);
    if (error)
        return FAIL(FERRY_ERR_RUNTIME, "cannot start the stream's thread: %s", strerror(error));
    pthread_detach(thread);
    return FERRY_OK;
}

/* Each task runs the oldest operation, not its own, so Ferry's work stays in order even when the
   creator submits from tasks that are not siblings. */
static void run_as_task(void *argument)
{
    ferry_stream *const stream = argument;
    pthread_mutex_lock(&stream->task_lock);
    run_next(stream);
    pthread_mutex_unlock(&stream->task_lock);
}

/* The operation is in the queue already. So a thread that ends now either is seen here, or sees the
   operation and waits for it. */
void task_start(ferry_stream *stream)
{
    task_run(&stream->token, run_as_task, stream);
}
