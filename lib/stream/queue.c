#include "stream/queue.h"

#include "core/error.h"

#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_BYTES = 32 << 10,
    MAX_PENDING = 4096,
    MAX_HELD_BYTES = 4 << 20,
    LINE_BYTES = 64,
};

/* Records lie end to end; one with no `run` says to go on in the next chunk. */
struct chunk {
    struct chunk *next;
    size_t capacity;
    _Alignas(LINE_BYTES) char records[];
};

/* Whole cache lines, so that the two ends never share one. */
static size_t record_bytes(const struct record *record)
{
    return (sizeof *record + record->size + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
}

static struct record *record_at(struct chunk *chunk, size_t offset)
{
    return (struct record *)(chunk->records + offset);
}

static struct chunk *take_chunk(struct queue *queue, size_t least)
{
    const size_t capacity = least > CHUNK_BYTES ? least : CHUNK_BYTES;
    struct chunk *chunk = capacity == CHUNK_BYTES ? atomic_exchange(&queue->spare, NULL) : NULL;
    if (!chunk)
        chunk = aligned_alloc(LINE_BYTES, sizeof *chunk + capacity);
    if (chunk) {
        chunk->capacity = capacity;
        queue->held_bytes += capacity;
    }
    return chunk;
}

static void give_back_chunk(struct queue *queue, struct chunk *chunk)
{
    queue->held_bytes -= chunk->capacity;
    free(chunk->capacity == CHUNK_BYTES ? atomic_exchange(&queue->spare, chunk) : chunk);
}

ferry_status queue_init(struct queue *queue)
{
    *queue = (struct queue){
        .submitted = PROGRESS_INITIALIZER,
        .completed = PROGRESS_INITIALIZER,
    };
    queue->back.chunk = queue->front.chunk = take_chunk(queue, 0);
    return queue->back.chunk ? FERRY_OK : FAIL(FERRY_ERR_MEMORY, "no host memory for a queue");
}

void queue_discard(struct queue *queue)
{
    free(queue->back.chunk);
}

ferry_status queue_push(struct queue *queue, const struct record *record, const void *op)
{
    const size_t bytes = record_bytes(record);
    const size_t with_end_mark = bytes + LINE_BYTES;
    if (queue->back.offset + with_end_mark > queue->back.chunk->capacity) {
        struct chunk *const next = take_chunk(queue, with_end_mark);
        if (!next)
            return FAIL(FERRY_ERR_MEMORY, "no host memory to queue %zu bytes of arguments",
                        record->size);
        record_at(queue->back.chunk, queue->back.offset)->run = NULL;
        queue->back.chunk->next = next;
        queue->back.chunk = next;
        queue->back.offset = 0;
    }
    struct record *const slot = record_at(queue->back.chunk, queue->back.offset);
    *slot = *record;
    if (record->size)
        memcpy(slot + 1, op, record->size);
    queue->back.offset += bytes;
    progress_raise(&queue->submitted, ++queue->back.ticket);
    return FERRY_OK;
}

uint64_t queue_room_at(struct queue *queue)
{
    const uint64_t ticket = queue->back.ticket;
    const bool heavy =
        atomic_load_explicit(&queue->held_bytes, memory_order_relaxed) > MAX_HELD_BYTES;
    if (!heavy && ticket - queue->back.other_seen <= MAX_PENDING)
        return 0;
    const uint64_t completed = queue->back.other_seen = queue->completed.count;
    const uint64_t pending = ticket - completed;
    /* Waiting for half wakes the producer seldom, and never leaves the stream idle. */
    return heavy || pending > MAX_PENDING ? completed + pending / 2 : 0;
}

const struct record *queue_front(struct queue *queue)
{
    if (queue->front.ticket == queue->front.other_seen) {
        progress_wait(&queue->submitted, queue->front.ticket + 1);
        queue->front.other_seen = queue->submitted.count;
    }
    if (!record_at(queue->front.chunk, queue->front.offset)->run) {
        struct chunk *const finished = queue->front.chunk;
        queue->front.chunk = finished->next;
        queue->front.offset = 0;
        give_back_chunk(queue, finished);
    }
    const struct record *const record = record_at(queue->front.chunk, queue->front.offset);
    queue->front.offset += record_bytes(record);
    /* The next record is in the producer's cache; fetch it while this one runs. */
    if (queue->front.other_seen - queue->front.ticket > 1) {
        const char *const next = queue->front.chunk->records + queue->front.offset;
        __builtin_prefetch(next);
        __builtin_prefetch(next + LINE_BYTES);
    }
    return record;
}

void queue_complete(struct queue *queue)
{
    progress_raise(&queue->completed, ++queue->front.ticket);
}
