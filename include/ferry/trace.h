/**
 * @file
 * Your own names and ranges on the timeline that `FERRY_TRACE` writes.
 *
 * A name is any text. It is copied, up to 127 bytes.
 */
#ifndef FERRY_TRACE_H
#define FERRY_TRACE_H

#include "stream.h"

/**
 * As ferry_stream_call(), but traces and messages call the work `name`.
 *
 * The first 65,536 different names are kept until exit. Work with any further one still runs, under
 * this function's own name.
 */
FERRY_API ferry_status ferry_stream_call_named(const char *name, ferry_callback function,
                                               const void *args, size_t bytes,
                                               ferry_stream *stream);

/**
 * Opens a range of the calling thread's time. Ranges nest, and wait for no stream.
 *
 * One that a callback opens is on its stream's track, and ends with the callback at the latest.
 */
FERRY_API ferry_status ferry_range_begin(const char *name);

/** Ends the latest open range of this thread, or of this callback. It fails if there is none. */
FERRY_API ferry_status ferry_range_end(void);

#endif
