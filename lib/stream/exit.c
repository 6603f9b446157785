/* The runtimes crash if they are torn down under running work. So exit finishes the work that was
   queued before it began, and holds back the threads that would queue more. */
#include "core/cancel.h"
#include "core/clock.h"
#include "core/entry.h"
#include "runtime/threads.h"
#include "runtime/worker.h"
#include "stream/internal.h"

#include <stdlib.h>
#include <unistd.h>

/* How long exit waits for what it need not, and how long a thread is held back: it may be one that
   an exit handler or a callback is waiting for. */
enum { GRACE_MILLISECONDS = 1000 };

/* How much longer once the libraries' destructors have begun. The runtimes' may take seconds, and
   another library's may still join the thread. */
enum { TEARDOWN_MILLISECONDS = 10000 };

_Atomic enum exit_phase exit_phase;
static _Thread_local bool is_exiting;
static atomic_bool libraries_are_ending;

static int64_t time_after(int64_t milliseconds)
{
    return clock_nanoseconds() + milliseconds * 1000000;
}

static int64_t end_of_grace(void)
{
    return time_after(GRACE_MILLISECONDS);
}

static void note_end(struct stream *stream, void *unused)
{
    (void)unused;
    pthread_mutex_lock(stream->submit_lock);
    stream->exit_ticket = stream->queue.back.ticket;
    pthread_mutex_unlock(stream->submit_lock);
}

/* A thread in a parallel region may be one of a callback's, which cannot end before it does. */
static ferry_status finish_earlier_work(struct stream *stream, void *unused)
{
    (void)unused;
    /* When the last thread's end begins the exit, it has left OpenMP, and has finished its tasks.
     */
    if (!(stream->creator_ended && main_thread_ended()))
        stream_drain_token(stream);
    struct progress *const completed = &stream->queue.completed;
    for (uint64_t seen = completed->count;
         !progress_wait_for(completed, stream->exit_ticket, GRACE_MILLISECONDS);
         seen = completed->count)
        if (completed->count == seen && stream->activity != IN_OPERATION && parallel_level() > 0)
            return FERRY_ERR_BUSY;
    return FERRY_OK;
}

static ferry_status check_idle(struct stream *stream, void *unused)
{
    (void)unused;
    return position_reached(stream_end(stream)) ? FERRY_OK : FERRY_ERR_BUSY;
}

static void add_tickets(struct stream *stream, void *sum)
{
    *(uint64_t *)sum += stream->queue.submitted.count;
}

/* A callback may queue work on a stream that the walk has passed, and then end. */
static bool all_are_idle(void)
{
    uint64_t before = 0, after = 0;
    each_live_stream(add_tickets, &before);
    const bool idle = each_busy_stream(check_idle, NULL) == FERRY_OK;
    each_live_stream(add_tickets, &after);
    return idle && before == after;
}

/* What callbacks queue is often the rest of their work, but there may be no end to it. */
static bool finish_later_work(void)
{
    for (const int64_t deadline = end_of_grace(); !all_are_idle(); sleep_a_millisecond())
        if (clock_nanoseconds() > deadline)
            return false;
    return true;
}

static bool may_use_runtime(const struct stream *stream)
{
    const bool is_own = stream == running_stream;
    if (stream->tasks_ended < stream->tasks_started && (!is_own || stream->holds_helper))
        return true;
    return !is_own && stream->activity == IN_CALLBACK && !stream->callback_waits;
}

/* An operation of Ferry's ends by itself, unless exit has interrupted it; the user's code may not.
 */
static ferry_status let_come_to_rest(struct stream *stream, void *deadline)
{
    while ((stream->activity == IN_OPERATION && stream != running_stream) ||
           (may_use_runtime(stream) && clock_nanoseconds() < *(int64_t *)deadline))
        sleep_a_millisecond();
    return FERRY_OK;
}

static void stop_streams(void)
{
    exit_phase = EXIT_STOPPED;
    int64_t deadline = end_of_grace();
    (void)each_busy_stream(let_come_to_rest, &deadline);
}

static bool drain_streams(void)
{
    exit_phase = EXIT_DRAINING;
    each_live_stream(note_end, NULL);
    return each_busy_stream(finish_earlier_work, NULL) == FERRY_OK && finish_later_work();
}

static void finish_work_before_exit(void)
{
    if (process_was_forked())
        return;
    (void)cancel_hold();
    is_exiting = true;
    caller.call = "exit";
    if (!inside_stream_work() && !is_submitting && drain_streams())
        exit_phase = EXIT_DRAINED;
    else
        stop_streams();
    for (const int64_t deadline = end_of_grace();
         a_worker_is_starting() && clock_nanoseconds() < deadline;)
        sleep_a_millisecond();
}

/* It runs before the runtimes' destructors. */
__attribute__((destructor)) static void prepare_for_teardown(void)
{
    libraries_are_ending = is_exiting;
    if (is_exiting && exit_phase == NOT_EXITING)
        finish_work_before_exit();
}

/* At first use, not in a constructor: the handler must run before the runtime's own. */
ferry_status exit_prepare(void)
{
    if (atexit(finish_work_before_exit))
        return FAIL(FERRY_ERR_MEMORY, "no memory to register an exit handler");
    return FERRY_OK;
}

static ferry_status refuse(ferry_status status)
{
    return FAIL(status, "the process is exiting, and its streams have been stopped");
}

/* Each change of phase starts the time anew. */
static enum exit_phase hold_back(void)
{
    const int before = cancel_hold();
    enum exit_phase phase = exit_phase;
    for (int64_t deadline = end_of_grace(); phase != NOT_EXITING && clock_nanoseconds() < deadline;
         sleep_a_millisecond())
        if (phase != exit_phase) {
            phase = exit_phase;
            deadline = end_of_grace();
        }
    for (const int64_t deadline = time_after(TEARDOWN_MILLISECONDS);
         libraries_are_ending && clock_nanoseconds() < deadline;)
        sleep_a_millisecond();
    cancel_restore(before);
    return phase;
}

ferry_status exit_admit(void)
{
    enum exit_phase phase = is_exiting || inside_stream_work() ? exit_phase : hold_back();
    if (phase == EXIT_STOPPED && inside_stream_work() && !is_exiting) {
        running_stream->activity = NO_WORK;
        for (;;)
            pause();
    }
    if (phase == EXIT_STOPPED)
        return refuse(FERRY_ERR_BUSY);
    /* A later handler is at work. One that is registered now runs when that has returned. */
    if (phase == EXIT_DRAINED && atomic_compare_exchange_strong(&exit_phase, &phase, NOT_EXITING))
        return exit_prepare();
    return FERRY_OK;
}

ferry_status exit_check_wait(void)
{
    return exit_phase == EXIT_STOPPED && is_exiting ? refuse(FERRY_ERR_DEADLOCK) : FERRY_OK;
}
