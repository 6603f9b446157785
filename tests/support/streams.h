/* Callbacks that let a test hold a stream up and see what has run, and threads to call from. */
#ifndef FERRY_TESTS_SUPPORT_STREAMS_H
#define FERRY_TESTS_SUPPORT_STREAMS_H

#include "support/support.h"

#include <pthread.h>
#include <stdatomic.h>

#define FOR_EACH_KIND(kind)                                                                        \
    for (unsigned(kind) = FERRY_STREAM_TASKS; (kind) <= FERRY_STREAM_SHARED; (kind)++)

/* The same, without task streams where they run their work during each call. */
#define FOR_EACH_DEFERRED_KIND(kind)                                                               \
    FOR_EACH_KIND(kind)                                                                            \
    if ((kind) == FERRY_STREAM_SHARED || task_streams_are_deferred())

bool stream_is_deferred(const ferry_stream *stream);
bool task_streams_are_deferred(void); /* while their tokens have not been taken */

ferry_stream *new_stream(int device, unsigned flags);
ferry_stream *default_stream(int device);
ferry_event *new_event(void);
bool stream_is_done(ferry_stream *stream);
bool event_is_done(ferry_event *event);

void sleep_ms(int64_t milliseconds);

/* Waits until the number is at least `value`; false if that takes absurdly long. */
bool await(const atomic_int *number, int value);

/* Long enough for work that is free to run to have run. Being too short fails no test. */
void settle(void);

/* Holds the stream up until `*gate` is nonzero. */
void queue_gate(ferry_stream *stream, atomic_int *gate);
void queue_sleep(ferry_stream *stream, int milliseconds);
void queue_increment(ferry_stream *stream, atomic_int *number);
void queue_failure(ferry_stream *stream, int code);

/* Fails the stream unless `*number` is `value` at that point, and then increments it. */
void queue_turn(ferry_stream *stream, atomic_int *number, int value);

/* Runs a function on one of a few threads that never end, and gives its result. */
enum { OTHER_THREADS = 2 };
int on_thread(int thread, int (*function)(void *), void *argument);

/* ferry_last_error() of the thread that on_thread() last used. */
const char *other_threads_error(void);

#endif
