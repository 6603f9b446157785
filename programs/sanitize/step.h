/* A step is an operation, a callback, a free, or a transfer or a kernel's touch of the program's
   own. It is judged when it begins to run, when all that comes before it has. Every function needs
   the tool's lock, unless it says otherwise.

   A callback may signal the host, or wait for it, by any means. So whenever its code runs, the host
   learns what has come before that, and the callback learns what the host knows. */
#ifndef FERRY_SANITIZE_STEP_H
#define FERRY_SANITIZE_STEP_H

#include "core/list.h"
#include "sanitize/access.h"
#include "sanitize/order.h"
#include "sanitize/site.h"
#include "sanitize/tool.h"

struct step {
    int references;
    const char *call;
    struct site site;

    struct lane *lane;
    uint64_t tick;
    struct clock clock;
    uint64_t serial; /* counts the host's calls; a callback's calls have the callback's */

    struct access *accesses;
    int access_count;

    bool is_now, is_callback, is_free, is_kernel;
    bool from_callback;
    bool is_unsure; /* it may or may not use bytes that nothing has written */
    bool is_running;
    bool is_awaited; /* `caller` stays in its call until it is over, or is paused */
    pthread_t caller;
    _Atomic bool is_paused, is_over;
    struct link link; /* among those that are not over */
    struct step *next_running;

    ferry_status (*run)(const void *op);
    void *op;
    int arena; /* that it is in until it ends, or NO_ARENA */
};

/* What this thread is running, or null. They need no lock. */
extern THREAD_LOCAL struct step *this_callback, *this_operation;

extern struct step *running_steps;
extern uint64_t latest_serial;

static inline bool clock_has(const struct clock *clock, const struct step *step)
{
    return step->tick <= step->lane->settled || step->tick <= clock_lists(clock, step->lane);
}

struct step *step_hold(struct step *step);
void step_release(struct step *step);

/* What comes before this thread's next call. */
const struct clock *callers_clock(void);

/* This thread has waited for the steps in `clock`. */
void caller_learns(const struct clock *clock);

/* A stream's later steps follow this thread's calls so far, and `clock` unless it is null. */
void stream_follows(struct lane *lane, const struct clock *clock);

/* A step that is over at once, at the end of a stream, or with a null lane where the caller is. */
struct step *step_mark(struct lane *lane, const char *call, const struct site *site);

/* The same within a callback, or with none on the host, where nothing can follow it. */
struct step *step_within(struct step *callback, const char *call, const struct site *site);

/* Its new access has the block, but does not hold it. */
struct access *step_add_range(struct step *step, struct block *block, struct span range,
                              bool writes);

/* Whether a step in `clock` is not over yet. */
bool awaits_step(const struct clock *clock, bool only_callbacks);

/* Whether this thread may be working for a callback, whose place in the order it then shares. */
bool may_serve_callback(void);

/* Lets the paused callbacks in `clock` run to their ends. It lets go of the lock meanwhile. */
void finish_callbacks(const struct clock *clock);

/* These take the lock. If this thread is in a callback, its code is about to go on after a kernel
   or an operation. And someone is about to wait, perhaps for a callback that is paused. */
void callback_goes_on(void);
void resume_callbacks(void);

/* A step's life, in order. These take the lock. The first gives null if there are no checks, or the
   stream was made unseen. */
struct step *step_open(ferry_stream *stream, const char *call);
void step_queue(struct step *step);
void step_submitted(struct step *step, ferry_status status);
void step_begin(struct step *step);
void step_end(struct step *step);

#endif
