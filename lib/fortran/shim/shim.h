/* What every entry point of the Fortran module shares. The shim uses only Ferry's public API.
 *
 * Fortran passes an absent optional argument as a null pointer, and a handle as a pointer to a
 * struct that holds the C pointer. lib/fortran/module/ has the matching interfaces. */
#ifndef FERRY_FORTRAN_SHIM_SHIM_H
#define FERRY_FORTRAN_SHIM_SHIM_H

#include <stdbool.h>

#include "ferry.h"
#include "fortran/shim/binding.h"

/* Marks what programs call directly, and not through a procedure of the module. */
#define EXPORTED FERRY_VISIBLE

/* For steps of the shim, which have recorded their message. */
#define TRY(step)                                                                                  \
    do {                                                                                           \
        const ferry_status step_status = (step);                                                   \
        if (step_status != FERRY_OK)                                                               \
            return step_status;                                                                    \
    } while (0)

#define HANDLE(optional) ((optional) ? *(optional) : NULL)

/* Records "ROUTINE: message" as this thread's last failure, and returns the status. */
__attribute__((format(printf, 3, 4))) ferry_status shim_fail(const char *routine,
                                                             ferry_status status,
                                                             const char *format, ...);

/* Takes over the library's message if the status is a failure, and returns the status. The shim
 * keeps its own text since its look-ups in the library's registry fail as a matter of course. */
ferry_status shim_library(ferry_status status);

/* The same, for a call of the library that the user did not name: `routine` replaces its name. */
ferry_status shim_library_as(const char *routine, ferry_status status);

/* The device whose own memory Ferry knows the address to be in, or FERRY_HOST. */
static inline int holder_of(const void *address)
{
    int64_t device = FERRY_HOST;
    (void)ferry_pointer_get(address, FERRY_POINTER_HOLDER, &device);
    return (int)device;
}

/* The FERRY_MEM_ kind of the block or device copy that an address is in, or 0. */
static inline int memory_kind(const void *address)
{
    int64_t kind = 0;
    (void)ferry_pointer_get(address, FERRY_POINTER_ANY_KIND, &kind);
    return (int)kind;
}

/* The message that shim_fail() or shim_library() recorded. */
EXPORTED const char *ferry_f_last_error(void);

/* In the module: an ERROR STOP with this text. */
void ferry_f_error_stop(const char *text);

/* Ends a call: sets `stat` if it is present, and otherwise stops the program on a failure. */
void shim_finish(ferry_status status, int *stat);

#endif
