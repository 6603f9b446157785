/* The timeline of FERRY_TRACE, in the Trace Event format. Call only if settings.trace_path is set.
 */
#ifndef FERRY_CORE_TRACE_H
#define FERRY_CORE_TRACE_H

#include <ferry/base.h>

enum { TRACK_NAME_BYTES = 127 };

ferry_status trace_open(const char *path);

uint64_t trace_new_track(const char *name);
void trace_name_track(uint64_t track, const char *name);

/* The track of this thread's FERRY_NOW operations. */
uint64_t trace_thread_track(void);

/* Records an operation that began at `start`, by clock_nanoseconds(), and has just ended. */
void trace_operation(uint64_t track, const char *call, int64_t start, int64_t bytes,
                     ferry_status status);

#endif
