/* The inside of a stream. Both kinds hold the same queue, and differ in who takes from it. */
#ifndef FERRY_STREAM_INTERNAL_H
#define FERRY_STREAM_INTERNAL_H

#include "core/error.h"
#include "stream/queue.h"

/* Never freed, only reused as the same kind: so a worker never exits, which some runtimes do not
   survive; tickets stay valid; and the list of streams is read with no lock. */
struct ferry_stream {
    struct queue queue;

    ferry_stream *next;
    _Atomic unsigned flags; /* 0 while it waits for reuse */
    bool has_worker;
    _Atomic int device;
    _Atomic uint64_t creator; /* a caller's id, for task streams */
    uint64_t track;
    pthread_mutex_t *submit_lock; /* its own, or its device's if it is ordered */

    /* Task streams */
    atomic_bool creator_ended;
    int level; /* the deepest in parallel regions at which its token orders anything */
    bool token_is_public;
    char token;
    int parent;           /* the task_parent() of its latest operation */
    bool parents_differ;  /* the tasks under way may not all be siblings */
    uint64_t last_update; /* the ticket of its latest `target update` */

    /* Written by those who submit */
    _Alignas(64) pthread_mutex_t own_submit_lock;
    _Atomic uint64_t last_wait;       /* the ticket of its latest wait for another stream */
    _Atomic uint64_t follows_default; /* the default stream's ticket that it last waited for */
    _Atomic uint64_t default_follows; /* its ticket that the default stream last waited for */

    /* Written by whoever runs it */
    _Alignas(64) pthread_mutex_t task_lock;
    int64_t update_began; /* for the trace */
    atomic_bool callback_waits;
    atomic_bool failed;
    _Atomic uint64_t failures_returned;
    pthread_mutex_t failure_lock;
    struct failure failure;
};

static inline struct stream_point stream_end(ferry_stream *stream)
{
    return (struct stream_point){stream, stream->queue.submitted.count};
}

/* Whether it and the default stream wait for each other; true of the default stream too. */
static inline bool stream_is_ordered(const ferry_stream *stream)
{
    return stream->flags == FERRY_STREAM_SHARED;
}

static inline bool stream_has_waits(const ferry_stream *stream)
{
    return stream->queue.completed.count < stream->last_wait;
}

/* lifetime.c */
ferry_stream *first_stream(void);
ferry_stream *existing_default_stream(int device);
ferry_status stream_check_alive(const ferry_stream *stream);

/* run.c */
extern _Thread_local ferry_stream *running_stream;
ferry_status run_now(work_function *run, const void *op, int64_t bytes);
ferry_status worker_start(ferry_stream *stream);
void task_start(ferry_stream *stream);
/* Returns the stream's failures_returned at that moment. */
uint64_t stream_peek_failure(ferry_stream *stream, struct failure *failure);
void stream_take_failure(ferry_stream *stream, struct failure *failure);

/* callback.c */
work_function run_callback;

/* update.c */
work_function finish_update;
/* Before each push on a task stream. */
void update_note_parent(ferry_stream *stream);
/* Between the push of a finish_update and the start of its task. */
void update_start(ferry_stream *stream, const struct update *update);

/* submit.c */
ferry_status stream_check_level(const ferry_stream *stream);

/* As stream_submit, for a checked stream that is not FERRY_NOW. With `awaited`, the work
   is preceded by a wait for that point. */
ferry_status stream_enqueue(ferry_stream *stream, const struct stream_point *awaited,
                            const struct record *record, const void *op,
                            struct stream_point *point);

/* wait.c: waits for a stream that the caller may use, and for the constructs on its token. */
ferry_status stream_drain(ferry_stream *stream);

#endif
