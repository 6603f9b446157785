/* Submitting an operation so that ferry-sanitize, if it is there, knows what it touches. */
#ifndef FERRY_API_OBSERVED_H
#define FERRY_API_OBSERVED_H

#include "core/observer.h"
#include "formula/pass.h"
#include "layout/move.h"
#include "stream/stream.h"

/* Notes each array of the operation that `context` describes. */
typedef void note_function(struct step *step, const void *context);

void note_view(struct step *step, const ferry_view *view, bool reads, bool writes);
void note_factor(struct step *step, struct factor factor, int device);
void note_pass(struct step *step, const struct pass *pass);

/* The array is read along `axis` where `index` says, or anywhere if that is null. */
void note_lookup(struct step *step, const struct program *program, const ferry_view *array,
                 int axis, const ferry_view *index, int64_t base);

/* `device` and `shift`, in bytes, are for the destination and the source. */
void note_move(struct step *step, const struct move *move, const int *device, const int64_t *shift);

__attribute__((cold)) ferry_status submit_observed(ferry_stream *stream, int device,
                                                   work_function *run, const void *op, size_t size,
                                                   int64_t bytes, note_function *note,
                                                   const void *context);

/* As stream_submit. */
static inline ferry_status submit_operation(ferry_stream *stream, int device, work_function *run,
                                            const void *op, size_t size, int64_t bytes,
                                            note_function *note, const void *context)
{
    return is_observed() ? submit_observed(stream, device, run, op, size, bytes, note, context)
                         : stream_submit(stream, device, run, op, size, bytes);
}

static inline bool stream_is_watched(ferry_stream *stream)
{
    return is_observed() && OBSERVER->watches(stream);
}

#endif
