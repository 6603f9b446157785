/* For the files that take over functions of the C library, or of one OpenMP runtime. */
#ifndef FERRY_SANITIZE_INTERPOSE_H
#define FERRY_SANITIZE_INTERPOSE_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

/* Another model would allocate at a thread's first use, inside malloc. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* The definition that this library hides, looked up at first use. */
#define HIDDEN(name, lookup)                                                                       \
    __extension__({                                                                                \
        static void *_Atomic found;                                                                \
        if (!found)                                                                                \
            found = (lookup);                                                                      \
        (__typeof__(name) *)found;                                                                 \
    })
#define LIBC(name) HIDDEN(name, dlsym(RTLD_NEXT, #name))

struct code_range {
    uintptr_t start, bytes;
};

/* The code of the loaded library whose path holds `name`; empty if there is none. */
struct code_range find_code(const char *name);

static inline bool contains(const struct code_range *range, const void *address)
{
    return (uintptr_t)address - range->start < range->bytes;
}

#define CALLED_FROM(library) contains(&(library), __builtin_return_address(0))

/* For a runtime that takes device memory from malloc. Its part sets the first at the start, and
   the second while a thread may do so. That names the arena for a request of this size, or
   NO_ARENA. The runtime may pass such a block to free. */
extern struct code_range runtime_code;
extern THREAD_LOCAL int (*divert_malloc)(size_t bytes);

/* Counts an allocation of host memory, and says whether a test has asked for it to fail. */
bool host_alloc_fails(void);

#endif
