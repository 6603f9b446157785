/* The timeline of FERRY_TRACE, in the Trace Event format. The inline functions test whether there
   is one; call the others only if settings.trace_path is set. */
#ifndef FERRY_CORE_TRACE_H
#define FERRY_CORE_TRACE_H

#include "core/settings.h"

enum { NAME_TEXT_BYTES = 127, FORMULA_TEXT_BYTES = 500, KERNEL_TEXT_BYTES = 200 };

ferry_status trace_open(const char *path);

uint64_t trace_new_track(const char *name);
void trace_name_track(uint64_t track, const char *name);

/* Where this thread's slices go: the track of the operation that it is running, or else its own. */
uint64_t trace_thread_track(void);

/* As clock_nanoseconds(), but it never gives one thread the same time twice, so slices nest. */
int64_t trace_now(void);

/* An operation that this thread is running. */
struct trace_slice {
    struct trace_slice *outer;
    uint64_t track;
    const char *call;
    int64_t start;
    int64_t launches, transfers, transferred; /* the last in bytes */
    int directions, dst_device, src_device;   /* none, one, or more */
    char formula[FORMULA_TEXT_BYTES + 5];     /* room to end a character, and to see a cut */
    char kernel[KERNEL_TEXT_BYTES + 1];
};

/* It is named after caller.call. */
void trace_operation_begin(struct trace_slice *slice, uint64_t track, int64_t start);
void trace_operation_end(struct trace_slice *slice, int64_t bytes, ferry_status status);

/* These add to the running operation's slice, if there is one. */
void trace_note_direction(int dst_device, int src_device);
void trace_note_formula(const char *text);
void trace_note_kernel(const char *text); /* how a pass runs; an interpreted one stays noted */

/* As the counters count them. Outside an operation each is an event of its own. */
void trace_note_launch(void);
void trace_note_transfer(int dst_device, int src_device, size_t bytes);

/* The traffic of the operations that this thread has run at once or queued, for its ranges. */
void trace_note_issued(int64_t bytes);
int64_t trace_issued(void);

static inline void trace_direction(int dst_device, int src_device)
{
    if (__builtin_expect(settings.trace_path != NULL, 0))
        trace_note_direction(dst_device, src_device);
}

/* For the slices below, which began at `start` and have just ended. It is 0 with no trace. */
static inline int64_t trace_start(void)
{
    return __builtin_expect(settings.trace_path != NULL, 0) ? trace_now() : 0;
}

void trace_range(int64_t start, const char *name, int64_t bytes);

/* These do nothing if `start` is 0. A block of 0 is a failure to allocate. */
void trace_waited(int64_t start, const char *awaited);
void trace_allocated(int64_t start, int device, int kind, size_t bytes, uintptr_t block);
void trace_freed(int64_t start, int device, int kind, uintptr_t block);

#endif
