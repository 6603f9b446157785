/* What the C parts of ferry-devxlib share. Of libferry they call only the public API. */
#ifndef FERRY_FORTRAN_DEVXLIB_DEVXLIB_H
#define FERRY_FORTRAN_DEVXLIB_DEVXLIB_H

#include "fortran/shim/descriptor.h"

/* An ERROR STOP with "ROUTINE: message". deviceXlib's calls have no status. */
__attribute__((noreturn, format(printf, 2, 3))) void stop(const char *routine, const char *format,
                                                          ...);

static inline void require(const char *routine, ferry_status status)
{
    if (status != FERRY_OK)
        stop(routine, "%s", ferry_last_error());
}

enum { MOST_DEVICES = 64 };

/* OpenMP's default device, on which the caller's loops run too. */
int ferry_devxlib_device(void);

/* The stream of a number. Tell `stream_was_given_work` after queuing on it. */
struct numbered *numbered_stream(int64_t number);
ferry_stream *handle_of(const struct numbered *stream);
void stream_was_given_work(struct numbered *stream);

/* Waits for the copies of dev_memcpy_async, as work on CUDA's default stream would. */
void ferry_devxlib_wait(void);

bool ferry_devxlib_is_mapped(const CFI_cdesc_t *array);

#endif
