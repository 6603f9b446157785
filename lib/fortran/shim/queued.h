/* The pinned and unified memory that this thread's queued calls use. A call copies its numbers at
 * once, so it must first wait for a stream that may write one. */
#ifndef FERRY_FORTRAN_SHIM_QUEUED_H
#define FERRY_FORTRAN_SHIM_QUEUED_H

#include "fortran/shim/shim.h"

/* The view is not empty. With too many streams at work, this syncs one. */
ferry_status queued_note(const ferry_view *view, ferry_stream *stream);

/* Syncs the busy streams that were noted for the address. */
ferry_status queued_await(const void *address);

/* Syncs a stream, and forgets what was noted for it. */
ferry_status queued_sync(ferry_stream *stream);

#endif
