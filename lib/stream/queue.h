/* A FIFO of operations, numbered from 1 by ticket. One thread at a time pushes, and one at a time
   takes; any may wait. */
#ifndef FERRY_STREAM_QUEUE_H
#define FERRY_STREAM_QUEUE_H

#include "core/fp_state.h"
#include "core/progress.h"
#include "stream/stream.h"

struct operation {
    work_function *run;
    const void *op;
    size_t size; /* of `op` */
    const char *call;
    int64_t bytes;
};

/* An operation in the queue. Its arguments follow it. */
struct record {
    _Alignas(16) work_function *run;
    const char *call;
    struct fp_state fp; /* its submitter's */
    uint64_t bytes : 48;
    uint64_t size : 15;
    uint64_t is_large : 1; /* what follows it only points to the arguments */
};

struct chunk;

/* The two ends keep to their own cache lines, and look at the other's count only when they must. */
struct queue {
    struct progress submitted, completed;
    struct {
        _Alignas(64) struct chunk *chunk;
        size_t offset;
        uint64_t ticket, other_seen;
    } back, front;
    _Alignas(64) _Atomic size_t held_bytes;
    struct chunk *_Atomic spare;
};

#define QUEUE_INITIALIZER {.submitted = PROGRESS_INITIALIZER, .completed = PROGRESS_INITIALIZER}

/* Frees an empty queue's storage. It can be used again, and its tickets go on. */
void queue_shrink(struct queue *queue);

/* Copies an operation to the back, where the taker does not see it yet. One of the next two calls
   must follow. The new ticket is queue->back.ticket. */
ferry_status queue_write(struct queue *queue, const struct operation *operation);
void queue_publish(struct queue *queue);
void queue_withdraw(struct queue *queue);

/* After a push: the ticket to wait for until there is room for more, or 0 if there is. */
uint64_t queue_room_at(struct queue *queue);

/* Whether there is a record to take, or one comes in a moment. */
bool queue_has_next(struct queue *queue);

/* Waits for the oldest record. It stays the oldest, and valid, until queue_complete. */
const struct record *queue_front(struct queue *queue);
const void *record_arguments(const struct record *record);
void queue_complete(struct queue *queue);

#endif
