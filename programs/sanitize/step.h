/* A step is an operation, a callback, a free, or a transfer of the program's own. It is judged when
   it begins to run, when all that comes before it has. Every function needs the tool's lock, unless
   it says otherwise. */
#ifndef FERRY_SANITIZE_STEP_H
#define FERRY_SANITIZE_STEP_H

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

    bool is_now, is_callback, is_free;
    bool from_callback;
    bool has_launched; /* a callback that has, is the user's kernel */
    bool is_submitted, is_running;
    _Atomic bool is_over;
    struct step *earlier, *later; /* among those that are not over */
    struct step *next_running;

    ferry_status (*run)(const void *op);
    void *op;
};

/* What this thread is running, or null. They need no lock. */
extern THREAD_LOCAL struct step *this_callback, *this_operation;

extern struct step *running_steps;
extern uint64_t latest_serial;

/* The steps up to each finished callback that launched nothing, and so may have signalled. */
extern struct clock signalled_clock;

static inline bool clock_has(const struct clock *clock, const struct step *step)
{
    return clock_at(clock, step->lane) >= step->tick;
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

/* Whether a step in `clock`, or any if that is null, is not over yet. */
bool awaits_step(const struct clock *clock, bool only_callbacks);

/* Whether it comes before every step that is yet to be judged. */
bool step_is_history(const struct step *step);

/* Whether this thread may be working for a callback, whose place in the order it then shares. */
bool may_serve_callback(void);

/* A step's life, in order. These take the lock. The first gives null if there are no checks, or the
   stream was made unseen. callback_queue does the first two for a callback. */
struct step *step_open(ferry_stream *stream, const char *call);
void step_queue(struct step *step);
struct step *callback_queue(ferry_stream *stream, const char *call);
void step_submitted(struct step *step, ferry_status status);
void step_begin(struct step *step);
void step_end(struct step *step);

#endif
