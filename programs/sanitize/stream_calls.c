/* The public calls that order work. What each promises is taken from the manual, and not from what
   the library happens to wait for, so that no verdict depends on timing. */
#include <ferry/device.h>
#include <ferry/event.h>
#include <ferry/trace.h>

#include <stdlib.h>
#include <string.h>

#include "sanitize/calls.h"
#include "sanitize/guards.h"
#include "sanitize/kernels.h"

/* Whether the call has waited. It may return the failure of queued work all the same. */
static bool has_waited(ferry_status status)
{
    return status != FERRY_ERR_DEADLOCK && status != FERRY_ERR_THREAD &&
           status != FERRY_ERR_FORKED && checks_are_on();
}

void learn_all_streams(void)
{
    if (!checks_are_on() || this_callback)
        return;
    LOCKED;
    for (struct lane *lane = NULL; (lane = next_busy_lane(lane));)
        caller_learns(&lane->clock);
}

/* Streams */

/* The frame of main is gone by now, so a change to queued data tells nothing. */
static void learn_at_exit(void)
{
    if (holds_tool_lock || !checks_are_on())
        return;
    LOCKED;
    guards_abandon(true);
    learn_all_streams();
    resume_callbacks();
}

/* Ferry waits for all work in a handler that its first stream registers. The program's earlier
   handlers and its destructors come after both. */
static void prepare_for_exit(void)
{
    static atomic_flag prepared = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&prepared))
        (void)atexit(learn_at_exit);
}

AFTER(succeeded(status), ferry_stream_create, (int device, unsigned flags, ferry_stream **out),
      device, flags, out)
{
    lane_take_for_stream(*out, device, flags, false);
    prepare_for_exit();
}

AFTER(succeeded(status), ferry_stream_default, (int device, ferry_stream **out), device, out)
{
    if (!lane_of(*out))
        lane_take_for_stream(*out, device, FERRY_STREAM_SHARED, true);
    prepare_for_exit();
}

AFTER(has_waited(status), ferry_stream_destroy, (ferry_stream * stream), stream)
{
    struct lane *const lane = lane_of(stream);
    if (lane && !lane->is_default) {
        caller_learns(&lane->clock);
        lane_give_back(lane);
    }
}

AFTER(succeeded(status), ferry_stream_set_name, (ferry_stream * stream, const char *name), stream,
      name)
{
    struct lane *const lane = lane_of(stream);
    if (lane)
        replace_text(&lane->name, name);
}

AFTER(succeeded(status), ferry_stream_token, (ferry_stream * stream, UNUSED char **token), stream,
      token)
{
    struct lane *const lane = lane_of(stream);
    if (lane) {
        lane->has_token = true;
        stream_follows(lane, NULL);
    }
}

AFTER(has_waited(status), ferry_stream_sync, (ferry_stream * stream), stream)
{
    struct lane *const lane = lane_of(stream);
    if (lane && lane->is_default)
        stream_follows(lane, NULL);
    if (lane)
        caller_learns(&lane->clock);
}

AFTER(has_waited(status), ferry_device_sync, (int device), device)
{
    for (struct lane *lane = NULL; (lane = next_busy_lane(lane));)
        if (lane->device == device &&
            (lane->flags & FERRY_STREAM_SHARED || pthread_equal(lane->creator, pthread_self())))
            caller_learns(&lane->clock);
}

/* Events */

struct event {
    struct tree_node node;
    struct clock clock; /* of its latest record */
};

static struct tree events;

/* No handle is given out twice, so this may come after the call. */
AFTER(succeeded(status), ferry_event_destroy, (ferry_event * event), event)
{
    struct event *const known = handle_find(&events, event);
    if (known) {
        tree_drop(&events, &known->node);
        free(known->clock.tick);
        free(known);
    }
}

AFTER(succeeded(status), ferry_event_record, (ferry_event * event, ferry_stream *stream), event,
      stream)
{
    struct event *known = handle_find(&events, event);
    if (!known) {
        known = tool_alloc(sizeof *known);
        tree_add_bytes(&events, &known->node, event, 1);
    }
    struct lane *const lane = lane_of(stream);
    if (lane)
        stream_follows(lane, NULL);
    clock_assign(&known->clock, lane ? &lane->clock : callers_clock());
}

void follow(const ferry_stream *stream, const struct clock *clock)
{
    struct lane *const lane = lane_of(stream);
    if (lane)
        stream_follows(lane, clock);
    else
        caller_learns(clock);
}

static void follow_event(const ferry_stream *stream, const ferry_event *event)
{
    const struct event *const known = handle_find(&events, event);
    if (known)
        follow(stream, &known->clock);
}

AFTER(stream == FERRY_NOW ? has_waited(status) : succeeded(status), ferry_stream_wait,
      (ferry_stream * stream, ferry_event *event), stream, event)
{
    follow_event(stream, event);
}

AFTER(has_waited(status), ferry_event_sync, (ferry_event * event), event)
{
    follow_event(FERRY_NOW, event);
}

AFTER(succeeded(status), ferry_event_elapsed,
      (ferry_event * start, ferry_event *stop, UNUSED double *seconds), start, stop, seconds)
{
    follow_event(FERRY_NOW, start);
    follow_event(FERRY_NOW, stop);
}

/* Queries. One that gives the failure of queued work has answered too. */

static bool has_answered(ferry_status status, const int *done)
{
    resume_callbacks();
    return has_waited(status) && done && *done;
}

AFTER(has_answered(status, done), ferry_stream_query, (ferry_stream * stream, UNUSED int *done),
      stream, done)
{
    if (lane_of(stream))
        caller_learns(&lane_of(stream)->clock);
}

AFTER(has_answered(status, done), ferry_event_query, (ferry_event * event, UNUSED int *done), event,
      done)
{
    follow_event(FERRY_NOW, event);
}

/* Callbacks */

struct wrapped_call {
    struct step *step; /* null if it runs at once, or there are no checks */
    bool is_stand_in;
    int device;
    ferry_callback function;
    const void *uncopied;
    size_t bytes;
    _Alignas(16) char arguments[];
};

static int run_wrapped(void *argument)
{
    struct wrapped_call *const call = argument;
    struct kernel kernel = {call->device < ARENA_DEVICES ? call->device : NO_ARENA,
                            .is_users = true, .is_stand_in = true};
    if (call->step)
        step_begin(call->step);
    if (call->is_stand_in) {
        kernel.site = call->step ? call->step->site : site_here();
        kernel_begin(&kernel);
    }
    const int result = call->function(call->bytes ? call->arguments : (void *)call->uncopied);
    if (call->is_stand_in)
        kernel_end(&kernel);
    if (call->step)
        step_end(call->step);
    return result;
}

/* Null for a call that needs no wrapping, or that Ferry will refuse. */
static struct wrapped_call *wrap(const char *name, const int *stand_ins_device,
                                 ferry_callback function, const void *args, size_t bytes,
                                 ferry_stream *stream)
{
    enum { MAX_BYTES = (1 << 30) - sizeof(struct wrapped_call) };
    if (!function || (bytes && !args) || bytes > MAX_BYTES)
        return NULL;
    struct step *const step = stream == FERRY_NOW ? NULL : step_open(stream, name);
    if (!step && !stand_ins_device)
        return NULL;
    struct wrapped_call *const call = tool_resize(NULL, sizeof *call + bytes);
    *call = (struct wrapped_call){
        step, stand_ins_device != NULL, stand_ins_device ? *stand_ins_device : 0, function, args,
        bytes};
    if (bytes)
        memcpy(call->arguments, args, bytes);
    if (step) {
        step->is_callback = true;
        step_queue(step);
    }
    return call;
}

static ferry_status unwrap(struct wrapped_call *call, ferry_status status)
{
    if (call->step)
        step_submitted(call->step, status);
    free(call);
    return status;
}

EXPORT ferry_status ferry_stream_call(ferry_callback function, const void *args, size_t bytes,
                                      ferry_stream *stream)
{
    __typeof__(ferry_stream_call) *const queue = FERRY(ferry_stream_call);
    struct wrapped_call *const call = wrap(__func__, NULL, function, args, bytes, stream);
    return call ? unwrap(call, queue(run_wrapped, call, sizeof *call + bytes, stream))
                : queue(function, args, bytes, stream);
}

EXPORT ferry_status ferry_stream_call_named(const char *name, ferry_callback function,
                                            const void *args, size_t bytes, ferry_stream *stream)
{
    __typeof__(ferry_stream_call_named) *const queue = FERRY(ferry_stream_call_named);
    struct wrapped_call *const call = wrap(__func__, NULL, function, args, bytes, stream);
    return call ? unwrap(call, queue(name, run_wrapped, call, sizeof *call + bytes, stream))
                : queue(name, function, args, bytes, stream);
}

EXPORT ferry_status ferry_stand_in(int device, ferry_callback function, const void *args,
                                   size_t bytes, ferry_stream *stream)
{
    __typeof__(ferry_stand_in) *const queue = FERRY(ferry_stand_in);
    struct wrapped_call *const call = wrap(__func__, &device, function, args, bytes, stream);
    return call ? unwrap(call, queue(device, run_wrapped, call, sizeof *call + bytes, stream))
                : queue(device, function, args, bytes, stream);
}
