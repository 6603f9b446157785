/* Running operations: at once, or from a queue. */
#include "core/cancel.h"
#include "core/clock.h"
#include "core/entry.h"
#include "core/settings.h"
#include "core/trace.h"
#include "runtime/device.h"
#include "runtime/threads.h"
#include "runtime/worker.h"
#include "stream/internal.h"

#include <unistd.h>

_Thread_local struct stream *running_stream;

bool inside_stream_work(void)
{
    return running_stream != NULL;
}

static void end_abandoned_slice(void *slice)
{
    trace_operation_end(slice, 0, FERRY_ERR_CALLBACK);
}

static ferry_status run_traced(uint64_t track, work_function *run, const void *op, int64_t bytes)
{
    struct trace_slice slice;
    trace_operation_begin(&slice, track,
                          run == finish_update ? running_stream->update_began : trace_now());
    volatile ferry_status status = FERRY_OK;
    pthread_cleanup_push(end_abandoned_slice, &slice);
    status = run(op);
    pthread_cleanup_pop(false);
    trace_operation_end(&slice, bytes, status);
    return status;
}

struct now {
    work_function *run;
    const void *op;
    int64_t bytes;
    uint64_t track;
    struct failure failure;
};

static void run_here(void *argument)
{
    struct now *const now = argument;
    const ferry_status status = settings.trace_path
                                    ? run_traced(now->track, now->run, now->op, now->bytes)
                                    : now->run(now->op);
    if (status != FERRY_OK)
        failure_keep_first(&now->failure, status);
}

ferry_status run_now(work_function *run, const void *op, int64_t bytes)
{
    struct now now;
    now.run = run;
    now.op = op;
    now.bytes = bytes;
    now.track = settings.trace_path ? trace_thread_track() : 0;
    if (settings.trace_path)
        trace_note_issued(bytes);
    now.failure.status = FERRY_OK;
    if (run == run_callback) {
        run_here(&now);
    } else if (kernels_open_teams()) {
        run_parallel_work(run_here, &now);
    } else {
        const int before = cancel_hold();
        run_here(&now);
        cancel_restore(before);
    }
    return failure_raise(&now.failure);
}

static void keep_failure(struct stream *stream, ferry_status status)
{
    pthread_mutex_lock(&stream->failure_lock);
    failure_keep_first(&stream->failure, status);
    stream->failed = true;
    pthread_mutex_unlock(&stream->failure_lock);
}

struct turn {
    struct stream *stream;
    const struct record *record;
};

static void run_turn(void *argument)
{
    const struct turn *const turn = argument;
    struct stream *const stream = turn->stream;
    const struct record *const record = turn->record;
    const void *const op = record_arguments(record);
    const char *const call = caller.call;
    caller.call = record->call;
    running_stream = stream;
    const struct fp_state own = fp_adopt(record->fp);
    const ferry_status status =
        settings.trace_path ? run_traced(stream->track, record->run, op, (int64_t)record->bytes)
                            : record->run(op);
    fp_restore(own);
    running_stream = NULL;
    caller.call = call;
    if (status != FERRY_OK)
        keep_failure(stream, status);
}

/* The activity is set before the phase is read, and exit does the reverse. */
bool run_front(struct stream *stream)
{
    struct turn turn = {stream, queue_front(&stream->queue)};
    work_function *const run = turn.record->run;
    stream->activity = run == run_callback ? IN_CALLBACK : run == run_wait ? NO_WORK : IN_OPERATION;
    const bool goes_on = exit_phase != EXIT_STOPPED;
    if (goes_on && run == run_callback) {
        user_code_begin();
        run_turn(&turn);
        user_code_end();
    } else if (goes_on && run != run_wait && kernels_open_teams()) {
        run_parallel_work(run_turn, &turn);
    } else if (goes_on) {
        run_turn(&turn);
    }
    atomic_store_explicit(&stream->activity, NO_WORK, memory_order_release);
    return goes_on;
}

void abandon_front(struct stream *stream)
{
    user_code_end();
    running_stream = NULL;
    is_submitting = false; /* where task streams work during the call, that call never returns */
    caller.call = queue_front(&stream->queue)->call;
    keep_failure(stream, FAIL(FERRY_ERR_CALLBACK, "function did not return: its thread was "
                                                  "cancelled, or called pthread_exit"));
    stream->callback_waits = 0;
    stream->activity = NO_WORK;
}

void pass_job_on(void (*job)(void *), struct stream *stream)
{
    struct worker *heir = NULL;
    while (worker_reserve(&heir) != FERRY_OK)
        sleep_a_millisecond();
    worker_start(heir, job, stream);
}

static void abandon_shared(void *argument)
{
    struct stream *const stream = argument;
    abandon_front(stream);
    queue_complete(&stream->queue);
    pass_job_on(serve_shared, stream);
}

/* It fails if a submitter has promised more, and that one then counts on this worker. */
static bool let_go(void *argument)
{
    struct stream *const stream = argument;
    uint64_t last = stream->queue.front.ticket;
    return atomic_compare_exchange_strong(&stream->worker_due, &last, 0);
}

static void serve_until_empty(struct stream *stream)
{
    do
        while (queue_has_next(&stream->queue)) {
            while (!run_front(stream))
                pause();
            queue_complete(&stream->queue);
        }
    while (!worker_retire_if(let_go, stream));
}

void serve_shared(void *stream)
{
    pthread_cleanup_push(abandon_shared, stream);
    serve_until_empty(stream);
    pthread_cleanup_pop(false);
}

static uint64_t copy_failure(struct stream *stream, struct failure *failure, bool clear)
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

uint64_t stream_peek_failure(struct stream *stream, struct failure *failure)
{
    return copy_failure(stream, failure, false);
}

void stream_take_failure(struct stream *stream, struct failure *failure)
{
    (void)copy_failure(stream, failure, true);
}
