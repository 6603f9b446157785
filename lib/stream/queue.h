/* A FIFO of operations, numbered from 1 by ticket. One thread at a time pushes, and one at a time
   takes; any may wait. */
#ifndef FERRY_STREAM_QUEUE_H
#define FERRY_STREAM_QUEUE_H

#include "core/progress.h"
#include "stream/stream.h"

/* The operation's arguments follow it. */
struct record {
    _Alignas(16) work_function *run;
    const char *call;
    int64_t bytes;
    size_t size;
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

ferry_status queue_init(struct queue *queue);

/* Only for a queue that was never used. */
void queue_discard(struct queue *queue);

/* The new ticket is queue->back.ticket. */
ferry_status queue_push(struct queue *queue, const struct record *record, const void *op);

/* After a push: the ticket to wait for until there is room for more, or 0 if there is. */
uint64_t queue_room_at(struct queue *queue);

/* Waits for the next record. It stays valid until queue_complete. */
const struct record *queue_front(struct queue *queue);
void queue_complete(struct queue *queue);

#endif
