/* Whose code an address is in, and whose a thread is. None of it needs a lock. */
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
    THIS_LIBRARY, /* of the rest, a report leaves out the frames, and no more is asked */
    LIBRARIES = THIS_LIBRARY + 10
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

/* Whether a loaded file has asked for stacks that are executable. */
extern _Atomic bool stacks_hold_code;

/* False where the program has an allocator of its own, or a sanitizer. Its frees are then not seen,
   or its freed memory is not ours to protect. */
extern _Atomic bool heap_is_plain;

enum library library_of(const void *address);

/* Looks again, for those that were opened since. It takes the loader's lock. */
void find_libraries(void);

/* The definition that this library hides, of that version unless it is null. It is found in a
   library that was opened privately too. */
void *find_hidden(enum library library, const char *name, const char *version);

/* It may serve parallel regions, on the host or in a kernel. */
bool this_thread_is_openmps(void);

/* It may be OpenMP's, or a callback started it. */
bool this_thread_may_be_helper(void);

#endif
