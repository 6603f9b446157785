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

/* The FERRY_MEM_ kind of the block or device copy that an address is in, or 0. */
static inline int memory_kind(const void *address)
{
    int64_t kind;
    if (holder_of(address) != FERRY_HOST)
        return FERRY_MEM_DEVICE;
    return ferry_pointer_get(address, FERRY_POINTER_KIND, &kind) == FERRY_OK ? (int)kind : 0;
}

int ferry_devxlib_device(void);

/* Waits for the copies of dev_memcpy_async, as work on CUDA's default stream would. */
void ferry_devxlib_wait(void);

#endif
