/* The runtimes crash if they are torn down under running work. So exit finishes the work that was
   queued before it began, however long that takes. Whatever else it waits for may never end, and
   gets a second. Other threads' submissions are held back meanwhile. */
#include "core/cancel.h"
#include "core/clock.h"
#include "core/entry.h"
#include "runtime/threads.h"
#include "runtime/worker.h"
#include "stream/internal.h"

#include <stdlib.h>
#include <unistd.h>

enum { GRACE_MILLISECONDS = 1000 };

_Atomic enum exit_phase exit_phase;
static _Thread_local bool is_exiting;
static atomic_bool libraries_are_ending;

/* Says whether it came true in time. */
static bool comes_true(bool (*condition)(void), int graces)
{
    const int64_t deadline = clock_nanoseconds() + INT64_C(1000000) * GRACE_MILLISECONDS * graces;
    for (; !condition(); sleep_a_millisecond())
        if (clock_nanoseconds() > deadline)
            return false;
    return true;
}

static void note_end(struct stream *stream, void *unused)
{
    (void)unused;
    pthread_mutex_lock(stream->submit_lock);
    stream->exit_ticket = stream->queue.back.ticket;
    pthread_mutex_unlock(stream->submit_lock);
}

/* A callback cannot end before the threads of its parallel regions do. This asks OpenMP, which a
   thread may have left, so it is only for when some callback stands still. */
static bool may_be_in_a_callback(void)
{
    return stream_of_caller() || parallel_level() > team_mark_levels();
}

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
        if (completed->count == seen && stream->activity != IN_OPERATION && may_be_in_a_callback())
            return FERRY_ERR_BUSY;
    return FERRY_OK;
}

/* A callback may queue work on a stream that the walk has passed, and then end. So what each stream
   has been given is compared with what it had done before this walk. */
static void check_idle(struct stream *stream, void *idle)
{
    *(bool *)idle &= stream->queue.submitted.count == stream->exit_ticket;
    stream->exit_ticket = stream->queue.completed.count;
}

static bool all_are_idle(void)
{
    bool idle = true;
    each_live_stream(check_idle, &idle);
    return idle;
}

/* An operation of Ferry's ends by itself, unless exit has interrupted it. */
static ferry_status finish_operation(struct stream *stream, void *unused)
{
    (void)unused;
    while (stream->activity == IN_OPERATION && stream != running_stream)
        sleep_a_millisecond();
    return FERRY_OK;
}

static ferry_status check_at_rest(struct stream *stream, void *unused)
{
    (void)unused;
    const bool is_own = stream == running_stream;
    const bool has_task =
        stream->tasks_ended < stream->tasks_started && (!is_own || stream->holds_helper);
    const bool has_callback = !is_own && stream->activity == IN_CALLBACK && !stream->callback_waits;
    return has_task || has_callback ? FERRY_ERR_BUSY : FERRY_OK;
}

static bool all_are_at_rest(void)
{
    return each_busy_stream(check_at_rest, NULL) == FERRY_OK && !a_worker_is_starting();
}

/* What callbacks queue meanwhile is often the rest of their work, but there may be no end to it. */
static bool drain_streams(void)
{
    exit_phase = EXIT_DRAINING;
    each_live_stream(note_end, NULL);
    return each_busy_stream(finish_earlier_work, NULL) == FERRY_OK && comes_true(all_are_idle, 1);
}

static void finish_work_before_exit(void)
{
    if (process_was_forked())
        return;
    (void)cancel_hold();
    is_exiting = true;
    caller.call = "exit";
    const bool can_finish = !inside_stream_work() && !is_submitting;
    exit_phase = can_finish && drain_streams() ? EXIT_DRAINED : EXIT_STOPPED;
    (void)each_busy_stream(finish_operation, NULL);
    (void)comes_true(all_are_at_rest, 1);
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

static _Thread_local enum exit_phase phase_seen;

static bool exit_has_moved_on(void)
{
    return exit_phase != phase_seen;
}

static bool runtimes_are_whole(void)
{
    return !libraries_are_ending;
}

/* Keeps another thread out until the process ends. It is let in if exit stands still, as a handler
   or a callback may be waiting for it. So may another library's destructor, but the runtimes' own
   stand still for seconds, and a thread that is let in among them can crash. */
static enum exit_phase hold_back(void)
{
    enum { GRACES_OF_TEARDOWN = 10 };
    const int before = cancel_hold();
    do
        phase_seen = exit_phase;
    while (phase_seen != NOT_EXITING && comes_true(exit_has_moved_on, 1));
    (void)comes_true(runtimes_are_whole, GRACES_OF_TEARDOWN);
    cancel_restore(before);
    return phase_seen;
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
