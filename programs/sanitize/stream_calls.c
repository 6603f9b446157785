/* The public calls that order work. What each promises is taken from the manual, and not from what
   the library happens to wait for, so that no verdict depends on timing. */
#include <ferry/device.h>
#include <ferry/event.h>
#include <ferry/trace.h>

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "sanitize/arena.h"
#include "sanitize/calls.h"
#include "sanitize/guards.h"
#include "sanitize/regions.h"
#include "sanitize/unwritten.h"

/* Whether the call has waited. It may return the failure of queued work all the same. */
static bool has_waited(ferry_status status)
{
    return status != FERRY_ERR_DEADLOCK && status != FERRY_ERR_THREAD &&
           status != FERRY_ERR_FORKED && checks_are_on();
}

static void learn_stream(const ferry_stream *stream, bool with_default_rule)
{
    tool_lock();
    struct lane *const lane = lane_of(stream);
    if (lane && lane->is_default && with_default_rule)
        stream_follows(lane, NULL);
    if (lane)
        caller_learns(&lane->clock);
    tool_unlock();
}

void learn_all_streams(void)
{
    for (const struct lane *lane = NULL; !this_callback && (lane = next_stream_lane(lane));)
        caller_learns(&lane->clock);
}

/* Streams */

/* The frame of main is gone by now, so a change to queued data tells nothing. */
static void learn_at_exit(void)
{
    if (holds_tool_lock || !checks_are_on())
        return;
    tool_lock();
    guards_abandon(true);
    learn_all_streams();
    tool_unlock();
}

/* Ferry waits for all work in a handler that its first stream registers. The program's earlier
   handlers and its destructors come after both. */
static void prepare_for_exit(void)
{
    static atomic_flag prepared = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&prepared))
        (void)atexit(learn_at_exit);
}

EXPORT ferry_status ferry_stream_create(int device, unsigned flags, ferry_stream **out)
{
    const ferry_status status = FERRY(ferry_stream_create)(device, flags, out);
    if (is_checked(status)) {
        tool_lock();
        lane_take_for_stream(*out, device, flags);
        tool_unlock();
        prepare_for_exit();
    }
    return status;
}

EXPORT ferry_status ferry_stream_default(int device, ferry_stream **out)
{
    const ferry_status status = FERRY(ferry_stream_default)(device, out);
    if (is_checked(status)) {
        tool_lock();
        if (!lane_of(*out))
            lane_take_for_stream(*out, device, FERRY_STREAM_SHARED)->is_default = true;
        tool_unlock();
        prepare_for_exit();
    }
    return status;
}

EXPORT ferry_status ferry_stream_destroy(ferry_stream *stream)
{
    const bool checks = checks_are_on();
    struct lane *lane = NULL;
    if (checks) {
        tool_lock();
        lane = lane_of(stream);
        tool_unlock();
    }
    const ferry_status status = FERRY(ferry_stream_destroy)(stream);
    if (lane && !lane->is_default && has_waited(status)) {
        tool_lock();
        caller_learns(&lane->clock);
        lane_give_back(lane);
        tool_unlock();
    }
    return status;
}

EXPORT ferry_status ferry_stream_set_name(ferry_stream *stream, const char *name)
{
    const ferry_status status = FERRY(ferry_stream_set_name)(stream, name);
    if (is_checked(status)) {
        tool_lock();
        struct lane *const lane = lane_of(stream);
        if (lane)
            replace_text(&lane->name, name);
        tool_unlock();
    }
    return status;
}

EXPORT ferry_status ferry_stream_token(ferry_stream *stream, char **token)
{
    const ferry_status status = FERRY(ferry_stream_token)(stream, token);
    if (is_checked(status)) {
        tool_lock();
        struct lane *const lane = lane_of(stream);
        if (lane) {
            lane->has_token = true;
            stream_follows(lane, NULL);
        }
        tool_unlock();
    }
    return status;
}

EXPORT ferry_status ferry_stream_sync(ferry_stream *stream)
{
    const ferry_status status = FERRY(ferry_stream_sync)(stream);
    if (has_waited(status))
        learn_stream(stream, true);
    return status;
}

/* A query that is refused leaves `*done` as it was, and so must this. */
#define QUERY(name, subject, done, answer)                                                         \
    __extension__({                                                                                \
        const ferry_status queried = FERRY(name)(subject, (done) ? &(answer) : NULL);              \
        if ((done) && (answer) >= 0)                                                               \
            *(done) = (answer);                                                                    \
        queried;                                                                                   \
    })

EXPORT ferry_status ferry_stream_query(ferry_stream *stream, int *done)
{
    int answer = -1;
    const ferry_status status = QUERY(ferry_stream_query, stream, done, answer);
    if (answer > 0 && checks_are_on())
        learn_stream(stream, false);
    return status;
}

EXPORT ferry_status ferry_device_sync(int device)
{
    const ferry_status status = FERRY(ferry_device_sync)(device);
    if (!has_waited(status))
        return status;
    tool_lock();
    for (const struct lane *lane = NULL; (lane = next_stream_lane(lane));)
        if (lane->device == device &&
            (lane->flags & FERRY_STREAM_SHARED || pthread_equal(lane->creator, pthread_self())))
            caller_learns(&lane->clock);
    tool_unlock();
    return status;
}

/* Events */

struct event {
    const ferry_event *handle;
    struct clock clock; /* of its latest record */
};

static void *events;

int compare_handles(const void *a, const void *b)
{
    const uintptr_t first = (uintptr_t)*(const void *const *)a;
    const uintptr_t second = (uintptr_t)*(const void *const *)b;
    return (first > second) - (first < second);
}

static struct event *find_event(const ferry_event *handle)
{
    struct event *const *const node =
        (struct event *const *)tfind((const void *)&handle, &events, compare_handles);
    return node ? *node : NULL;
}

EXPORT ferry_status ferry_event_destroy(ferry_event *event)
{
    if (checks_are_on()) {
        tool_lock();
        struct event *const known = find_event(event);
        if (known) {
            tdelete(known, &events, compare_handles);
            clock_free(&known->clock);
            free(known);
        }
        tool_unlock();
    }
    return FERRY(ferry_event_destroy)(event);
}

EXPORT ferry_status ferry_event_record(ferry_event *event, ferry_stream *stream)
{
    const ferry_status status = FERRY(ferry_event_record)(event, stream);
    if (!is_checked(status))
        return status;
    tool_lock();
    struct event *known = find_event(event);
    if (!known) {
        known = tool_alloc(sizeof *known);
        known->handle = event;
        (void)tsearch(known, &events, compare_handles);
    }
    struct lane *const lane = lane_of(stream);
    if (lane)
        stream_follows(lane, NULL);
    clock_assign(&known->clock, lane ? &lane->clock : callers_clock());
    tool_unlock();
    return status;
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
    tool_lock();
    const struct event *const known = find_event(event);
    if (known)
        follow(stream, &known->clock);
    tool_unlock();
}

EXPORT ferry_status ferry_stream_wait(ferry_stream *stream, ferry_event *event)
{
    const ferry_status status = FERRY(ferry_stream_wait)(stream, event);
    if (stream == FERRY_NOW ? has_waited(status) : is_checked(status))
        follow_event(stream, event);
    return status;
}

EXPORT ferry_status ferry_event_sync(ferry_event *event)
{
    const ferry_status status = FERRY(ferry_event_sync)(event);
    if (has_waited(status))
        follow_event(FERRY_NOW, event);
    return status;
}

EXPORT ferry_status ferry_event_query(ferry_event *event, int *done)
{
    int answer = -1;
    const ferry_status status = QUERY(ferry_event_query, event, done, answer);
    if (answer > 0 && checks_are_on())
        follow_event(FERRY_NOW, event);
    return status;
}

EXPORT ferry_status ferry_event_elapsed(ferry_event *start, ferry_event *stop, double *seconds)
{
    const ferry_status status = FERRY(ferry_event_elapsed)(start, stop, seconds);
    if (is_checked(status)) {
        follow_event(FERRY_NOW, start);
        follow_event(FERRY_NOW, stop);
    }
    return status;
}

/* Callbacks */

struct wrapped_call {
    struct step *step;
    ferry_callback function;
    const void *uncopied;
    size_t bytes;
    _Alignas(16) char arguments[];
};

static int run_wrapped(void *argument)
{
    struct wrapped_call *const call = argument;
    step_begin(call->step);
    const int result = call->function(call->bytes ? call->arguments : (void *)call->uncopied);
    step_end(call->step);
    return result;
}

/* Null for a call that runs at once, or that Ferry will refuse. */
static struct wrapped_call *wrap(const char *name, ferry_callback function, const void *args,
                                 size_t bytes, ferry_stream *stream)
{
    enum { MAX_BYTES = (1 << 30) - sizeof(struct wrapped_call) };
    if (stream == FERRY_NOW || !function || (bytes && !args) || bytes > MAX_BYTES ||
        !checks_are_on())
        return NULL;
    struct wrapped_call *const call = tool_resize(NULL, sizeof *call + bytes);
    if (bytes)
        memcpy(call->arguments, args, bytes);
    *call = (struct wrapped_call){callback_queue(stream, name), function, args, bytes};
    if (call->step)
        return call;
    free(call);
    return NULL;
}

static ferry_status unwrap(struct wrapped_call *call, ferry_status status)
{
    step_submitted(call->step, status);
    free(call);
    return status;
}

EXPORT ferry_status ferry_stream_call(ferry_callback function, const void *args, size_t bytes,
                                      ferry_stream *stream)
{
    __typeof__(ferry_stream_call) *const queue = FERRY(ferry_stream_call);
    struct wrapped_call *const call = wrap(__func__, function, args, bytes, stream);
    return call ? unwrap(call, queue(run_wrapped, call, sizeof *call + bytes, stream))
                : queue(function, args, bytes, stream);
}

EXPORT ferry_status ferry_stream_call_named(const char *name, ferry_callback function,
                                            const void *args, size_t bytes, ferry_stream *stream)
{
    __typeof__(ferry_stream_call_named) *const queue = FERRY(ferry_stream_call_named);
    struct wrapped_call *const call = wrap(__func__, function, args, bytes, stream);
    return call ? unwrap(call, queue(name, run_wrapped, call, sizeof *call + bytes, stream))
                : queue(name, function, args, bytes, stream);
}

struct stand_in {
    int device;
    ferry_callback function;
    const void *uncopied;
    size_t bytes;
    _Alignas(16) char arguments[];
};

/* A library's own threads cannot be told from the program's, so all are let in. */
static int run_stand_in(void *argument)
{
    struct stand_in *const call = argument;
    const int arena = call->device < ARENA_DEVICES ? call->device : NO_ARENA;
    note_users_kernel((struct region){0});
    arena_open(arena);
    arena_lend(arena, 1);
    const int result = call->function(call->bytes ? call->arguments : (void *)call->uncopied);
    arena_lend(arena, -1);
    arena_close(arena);
    unseen_writes++;
    return result;
}

EXPORT ferry_status ferry_stand_in(int device, ferry_callback function, const void *args,
                                   size_t bytes, ferry_stream *stream)
{
    __typeof__(ferry_stand_in) *const queue = FERRY(ferry_stand_in);
    if (!function || (bytes && !args) || bytes > 1 << 30)
        return queue(device, function, args, bytes, stream);
    const size_t size = sizeof(struct stand_in) + bytes;
    struct stand_in *const inner = tool_resize(NULL, size);
    *inner = (struct stand_in){device, function, args, bytes};
    if (bytes)
        memcpy(inner->arguments, args, bytes);
    struct wrapped_call *const call = wrap(__func__, run_stand_in, inner, size, stream);
    const ferry_status status =
        call ? unwrap(call, queue(device, run_wrapped, call, sizeof *call + size, stream))
             : queue(device, run_stand_in, inner, size, stream);
    free(inner);
    return status;
}
