/**
 * @file
 * Events: marks in a stream that the host, or any other stream, can wait for.
 *
 * Each call binds to the latest record at the time of the call, and an event that was never
 * recorded is complete. An event carries the failure, if any, that its stream held at the mark:
 * whoever waits for it learns of that, until a sync of that stream has returned it.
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
 * A task stream's wait, or callback, occupies one of libomp's helper threads. By default six
 * streams may do so at once, which leaves a helper for the awaited work. A further stream's work
 * goes to a worker until it is idle, and ferry_stream_token() waits for that work. If its token has
 * been taken already, this call waits on the host instead, and a callback whose wait would starve
 * the awaited task stream gets #FERRY_ERR_DEADLOCK.
 */
FERRY_API ferry_status ferry_stream_wait(ferry_stream *stream, ferry_event *event);

/**
 * Gives the seconds from one mark to another, by the host's clock.
 *
 * Both must have been recorded; #FERRY_ERR_BUSY means that one is not complete yet.
 */
FERRY_API ferry_status ferry_event_elapsed(ferry_event *start, ferry_event *stop, double *seconds);

#endif
