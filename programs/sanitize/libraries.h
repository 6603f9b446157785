/* Whose code an address is in. */
#ifndef FERRY_SANITIZE_LIBRARIES_H
#define FERRY_SANITIZE_LIBRARIES_H

#include <stdbool.h>
#include <stdint.h>

enum library {
    USERS_CODE,
    LIBFERRY,
    LIBOMPTARGET,
    LIBOMP,
    LIBGOMP,
    LIBFERRY_FORTRAN,
    FIRST_OTHER_LIBRARY, /* those whose frames a report leaves out, and no more is asked of */
    LIBRARIES = FIRST_OTHER_LIBRARY + 9
};

extern struct code_range {
    _Atomic uintptr_t start, bytes;
} library_code[LIBRARIES];

static inline bool is_in_library(enum library library, const void *address)
{
    const uintptr_t bytes = library_code[library].bytes;
    return (uintptr_t)address - library_code[library].start < bytes;
}

static inline bool library_is_loaded(enum library library)
{
    return library_code[library].bytes > 0;
}

#define CALLED_FROM(library) is_in_library(library, __builtin_return_address(0))

enum library library_of(const void *address);

/* Looks again, for those that were opened since. It takes the loader's lock. */
void find_libraries(void);

/* The definition that this library hides, of that version unless it is null. It is found in a
   library that was opened privately too. */
void *find_hidden(enum library library, const char *name, const char *version);

#endif
