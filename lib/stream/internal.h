/* The inside of a stream. Both kinds hold the same queue, and differ in who takes from it. */
#ifndef FERRY_STREAM_INTERNAL_H
#define FERRY_STREAM_INTERNAL_H

#include "core/entry.h"
#include "core/error.h"
#include "core/handle.h"
#include "runtime/team_mark.h"
#include "stream/queue.h"

enum activity { NO_WORK, IN_OPERATION, IN_CALLBACK };

/* What a ferry_stream handle names. It is never freed, only reused as the same kind, and its
   tickets go on. So it is safe to look at with no lock, even while it is being destroyed. */
struct stream {
    struct queue queue;

    ferry_stream *_Atomic handle; /* null while it waits for reuse */
    struct link in_roster;        /* of live streams, or of those to reuse */
    _Atomic unsigned flags;
    bool is_shared;
    _Atomic int device;
    uint64_t track;
    pthread_mutex_t *_Atomic submit_lock; /* its own, or its device's if it is ordered */
    uint64_t exit_ticket;                 /* its end when exit began; later, how far it has run */

    /* busy.c */
    atomic_bool listed;
    struct link in_busy;
    int visitors;

    /* Task streams */
    _Atomic uint64_t creator; /* a caller's id */
    atomic_bool creator_ended;
    int level; /* the deepest in parallel regions at which its token orders anything */
    atomic_bool token_is_public;
    char token;
    int parent;           /* the task_parent() of its latest operation */
    bool parents_differ;  /* the tasks under way may not all be siblings */
    uint64_t last_update; /* the ticket of its latest `target update` */

    /* Written by those who submit */
    _Alignas(64) pthread_mutex_t own_submit_lock;
    _Atomic uint64_t worker_due;    /* the last ticket that its worker must run; 0 if it has none */
    _Atomic uint64_t worker_after;  /* the last ticket before that worker's first */
    _Atomic uint64_t last_task;     /* the ticket of its latest operation that is a task */
    _Atomic uint64_t tasks_started; /* how many those were */
    _Atomic uint64_t last_holder;   /* the ticket of its latest task that may hold a helper up */
    _Atomic uint64_t last_wait;     /* the ticket of its latest wait for another stream */
    _Atomic uint64_t follows_default; /* the default stream's ticket that it last waited for */
    struct link in_unfollowed;        /* while it has work that the default stream must wait for */

    /* Written by whoever runs it */
    _Alignas(64) pthread_mutex_t task_lock;
    _Atomic enum activity activity;
    _Atomic uint64_t tasks_ended;
    atomic_bool holds_helper;  /* a task is waiting for the operation that is running */
    int64_t update_began;      /* for the trace */
    atomic_int callback_waits; /* how many of its callback's threads do */
    struct team_mark mark;     /* of that callback's parallel regions */
    atomic_bool failed;
    _Atomic uint64_t failures_returned;
    pthread_mutex_t failure_lock;
    struct failure failure;
};

/* A stream_point, with no handle to look up. */
struct position {
    struct stream *stream;
    uint64_t ticket;
};

static inline struct stream *stream_of(const ferry_stream *handle)
{
    return handle_object(HANDLE_STREAM, handle);
}

/* All of a destroyed stream's points are reached. */
static inline struct position position_of(struct stream_point point)
{
    return (struct position){stream_of(point.stream), point.ticket};
}

static inline struct position stream_end(struct stream *stream)
{
    return (struct position){stream, stream->queue.submitted.count};
}

static inline bool position_reached(struct position position)
{
    return !position.stream || position.stream->queue.completed.count >= position.ticket;
}

/* Whether it and the default stream wait for each other; true of the default stream too. */
static inline bool stream_is_ordered(const struct stream *stream)
{
    return stream->flags == FERRY_STREAM_SHARED;
}

static inline bool stream_has_waits(const struct stream *stream)
{
    return stream->queue.completed.count < stream->last_wait;
}

/* lifetime.c */

/* One lock for a device's ordered streams gives their work one order. */
struct device_order {
    _Alignas(64) pthread_mutex_t lock;
    struct link unfollowed;
    _Alignas(64) struct stream *_Atomic default_stream;
};

struct device_order *order_of(int device);

/* Refuses a null or dead handle. */
ferry_status stream_find(const ferry_stream *handle, struct stream **stream);

/* No stream is created or destroyed meanwhile, so `visit` must not wait for work. */
void each_live_stream(void (*visit)(struct stream *, void *), void *context);

/* busy.c: the streams that may have work, a failure, or the user's constructs on their token. */

/* Straight after one of those has been promised, by worker_due, last_task or token_is_public. */
void stream_note_busy(struct stream *stream);

/* Stops at the first failure. `visit` may wait, and be cancelled; it may meet a dead stream. */
ferry_status each_busy_stream(ferry_status (*visit)(struct stream *, void *), void *context);

/* run.c */
extern _Thread_local struct stream *running_stream;
ferry_status run_now(work_function *run, const void *op, int64_t bytes);

/* Runs the oldest operation, but does not complete it. False, with nothing done, once exit has
   stopped the streams. */
bool run_front(struct stream *stream);

/* In place of run_front's return, when the thread ends inside a callback. */
void abandon_front(struct stream *stream);

/* The job of a shared stream's worker. */
void serve_shared(void *stream);

/* Gives a worker's job to another thread, as its own is ending. */
void pass_job_on(void (*job)(void *), struct stream *stream);

/* Returns the stream's failures_returned at that moment. */
uint64_t stream_peek_failure(struct stream *stream, struct failure *failure);
void stream_take_failure(struct stream *stream, struct failure *failure);

/* tasks.c */

/* Whether all of a task stream's operations go to a worker for now. */
bool stream_avoids_tasks(const struct stream *stream);

/* Whether a task stream's next operations go to a worker, and not to tasks. It may first wait for
   `awaited` on the host, and then clears it. */
ferry_status tasks_choose(struct stream *stream, struct position *awaited, bool is_callback,
                          bool *on_worker);
void task_start(struct stream *stream);
void serve_tasks(void *stream);

/* The wait of a callback that holds a helper. It fails if no helper is left for the work. */
ferry_status wait_holding_helper(struct position position);

/* exit.c */
enum exit_phase { NOT_EXITING, EXIT_DRAINING, EXIT_DRAINED, EXIT_STOPPED };
extern _Atomic enum exit_phase exit_phase;

ferry_status exit_prepare(void);

/* Whether the caller may queue work, though the process is exiting. It may first be held back. */
ferry_status exit_admit(void);

/* Fails on the exiting thread, once queued work will never run. */
ferry_status exit_check_wait(void);

/* callback.c */
work_function run_callback;

/* The stream whose work the caller is doing, also as a thread of a callback's region; or null. */
struct stream *stream_of_caller(void);

/* update.c */
work_function finish_update;
/* Before each push on a task stream. */
void update_note_parent(struct stream *stream);
/* Between the push of a finish_update and the start of its task. */
void update_start(struct stream *stream, const struct update *update);

/* submit.c */

/* A signal handler that calls exit may find work half queued, which must not be waited for. */
extern QUICK_THREAD_LOCAL volatile bool is_submitting;

work_function run_wait; /* its argument is a position */
ferry_status stream_check_level(const struct stream *stream);

/* stream_check, which also gives the stream: null for FERRY_NOW. */
ferry_status stream_use(const ferry_stream *handle, int device, struct stream **stream);

/* As stream_submit, for a checked stream. The work, if any, is preceded by a wait for `awaited`.
   With `end` it gives the position after them. */
ferry_status stream_enqueue(struct stream *stream, struct position awaited,
                            const struct operation *operation, struct position *end);

/* wait.c. These waits are cancellation points. */
ferry_status position_wait(struct position position);

/* Waits for a stream that the caller may use, and for the constructs on its token. */
ferry_status stream_drain(struct stream *stream);

/* Only for the constructs, and only if they are the caller's. */
void stream_drain_token(struct stream *stream);

#endif
