#include "stream/queue.h"

#include "core/error.h"

#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_BYTES = 32 << 10,
    LARGE_BYTES = 16 << 10,
    MAX_PENDING = 4096,
    MAX_HELD_BYTES = 4 << 20,
    LINE_BYTES = 64,
};

/* Records lie end to end; one with no `run` says to go on in the next chunk. */
struct chunk {
    struct chunk *next;
    _Alignas(LINE_BYTES) char records[CHUNK_BYTES];
};

/* Arguments in a block of their own, which is freed as soon as they have been used. */
struct large {
    void *arguments;
    size_t size;
};

/* Whole cache lines, so that the two ends never share one. */
static size_t record_bytes(size_t size)
{
    return (sizeof(struct record) + size + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
}

static struct record *record_at(struct chunk *chunk, size_t offset)
{
    return (struct record *)(chunk->records + offset);
}

static bool add_chunk(struct queue *queue)
{
    struct chunk *chunk = atomic_exchange(&queue->spare, NULL);
    if (!chunk)
        chunk = aligned_alloc(LINE_BYTES, sizeof *chunk);
    if (!chunk)
        return false;
    queue->held_bytes += CHUNK_BYTES;
    if (queue->back.chunk) {
        record_at(queue->back.chunk, queue->back.offset)->run = NULL;
        queue->back.chunk->next = chunk;
    } else {
        queue->front.chunk = chunk;
        queue->front.offset = 0;
    }
    chunk->next = NULL;
    queue->back.chunk = chunk;
    queue->back.offset = 0;
    return true;
}

void queue_shrink(struct queue *queue)
{
    for (struct chunk *chunk = queue->front.chunk, *next = NULL; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
    free(atomic_exchange(&queue->spare, NULL));
    queue->front.chunk = queue->back.chunk = NULL;
    queue->held_bytes = 0;
}

ferry_status queue_write(struct queue *queue, const struct operation *operation)
{
    const bool is_large = operation->size > LARGE_BYTES;
    const size_t size = is_large ? sizeof(struct large) : operation->size;
    const bool fits =
        queue->back.chunk && queue->back.offset + record_bytes(size) + LINE_BYTES <= CHUNK_BYTES;
    void *arguments = NULL;
    if (fits || add_chunk(queue))
        arguments = is_large ? malloc(operation->size)
                             : record_at(queue->back.chunk, queue->back.offset) + 1;
    if (!arguments)
        return FAIL(FERRY_ERR_MEMORY, "no host memory to queue %zu bytes of arguments",
                    operation->size);
    struct record *const record = record_at(queue->back.chunk, queue->back.offset);
    *record = (struct record){
        operation->run, operation->call, fp_save(), (uint64_t)operation->bytes, size, is_large};
    if (size)
        memcpy(arguments, operation->op, operation->size);
    if (is_large) {
        *(struct large *)(record + 1) = (struct large){arguments, operation->size};
        queue->held_bytes += operation->size;
    }
    return FERRY_OK;
}

void queue_publish(struct queue *queue)
{
    queue->back.offset += record_bytes(record_at(queue->back.chunk, queue->back.offset)->size);
    progress_raise(&queue->submitted, ++queue->back.ticket);
}

static void free_arguments(struct queue *queue, const struct record *record)
{
    if (record->is_large) {
        const struct large *const large = (const struct large *)(record + 1);
        queue->held_bytes -= large->size;
        free(large->arguments);
    }
}

void queue_withdraw(struct queue *queue)
{
    free_arguments(queue, record_at(queue->back.chunk, queue->back.offset));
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

bool queue_has_next(struct queue *queue)
{
    return queue->front.ticket != queue->front.other_seen ||
           progress_spin(&queue->submitted, queue->front.ticket + 1);
}

const struct record *queue_front(struct queue *queue)
{
    if (queue->front.ticket == queue->front.other_seen) {
        progress_wait(&queue->submitted, queue->front.ticket + 1);
        queue->front.other_seen = queue->submitted.count;
    }
    while (!record_at(queue->front.chunk, queue->front.offset)->run) {
        struct chunk *const finished = queue->front.chunk;
        queue->front.chunk = finished->next;
        queue->front.offset = 0;
        queue->held_bytes -= CHUNK_BYTES;
        free(atomic_exchange(&queue->spare, finished));
    }
    const struct record *const record = record_at(queue->front.chunk, queue->front.offset);
    /* The next record is in the producer's cache; fetch it while this one runs. */
    if (queue->front.other_seen - queue->front.ticket > 1) {
        const char *const next = (const char *)record + record_bytes(record->size);
        __builtin_prefetch(next);
        __builtin_prefetch(next + LINE_BYTES);
    }
    return record;
}

const void *record_arguments(const struct record *record)
{
    return record->is_large ? ((const struct large *)(record + 1))->arguments : record + 1;
}

void queue_complete(struct queue *queue)
{
    const struct record *const record = record_at(queue->front.chunk, queue->front.offset);
    queue->front.offset += record_bytes(record->size);
    free_arguments(queue, record);
    progress_raise(&queue->completed, ++queue->front.ticket);
}
