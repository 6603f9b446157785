/**
 * @file
 * Events: marks in a stream that the host, or any other stream, can wait for.
 *
 * An event can be recorded many times. A wait or a query means the latest record at the time of the
 * call. An event that was never recorded is complete.
 *
 * If work before the mark failed, whoever waits for the event gets that failure. This lasts until a
 * sync of the failed stream has returned it.
 */
#ifndef FERRY_EVENT_H
#define FERRY_EVENT_H

#include "base.h"

/** A mark in a stream. It belongs to no device and no thread. */
typedef struct ferry_event ferry_event;

/** Creates an event. `flags` must be 0. */
FERRY_API ferry_status ferry_event_create(unsigned flags, ferry_event **out);

/** Destroys an event without waiting; queued records and waits still work. Null is a no-op. */
FERRY_API ferry_status ferry_event_destroy(ferry_event *event);

/** Marks the work queued so far on the stream. With #FERRY_NOW the event is complete at once. */
FERRY_API ferry_status ferry_event_record(ferry_event *event, ferry_stream *stream);

/** Sets `*done` to whether the marked work has finished, without waiting. */
FERRY_API ferry_status ferry_event_query(ferry_event *event, int *done);

/** Waits on the host for the marked work. */
FERRY_API ferry_status ferry_event_sync(ferry_event *event);

/**
 * Holds back the stream's later work until the marked work, on any device, has finished.
 *
 * There is one limit, for task streams whose token has been taken, with the `llvm` runtime. If six
 * other task streams are already waiting or running callbacks, this call blocks until the event is
 * complete. The number six is two less than `LIBOMP_NUM_HIDDEN_HELPER_THREADS`.
 *
 * A task stream's callback holds one of those helper threads. If it waits for another task stream,
 * and all the helpers are held by such waits, it gets #FERRY_ERR_DEADLOCK.
 */
FERRY_API ferry_status ferry_stream_wait(ferry_stream *stream, ferry_event *event);

/**
 * Gives the seconds from one mark to another, by the host's clock.
 *
 * Both must have been recorded; #FERRY_ERR_BUSY means that one is not complete yet.
 */
FERRY_API ferry_status ferry_event_elapsed(ferry_event *start, ferry_event *stop, double *seconds);

#endif
