/* For the files that take over functions of the C library, or of one OpenMP runtime. */
#ifndef FERRY_SANITIZE_INTERPOSE_H
#define FERRY_SANITIZE_INTERPOSE_H

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sanitize/libraries.h"

#define EXPORT __attribute__((visibility("default")))

/* Another model would allocate at a thread's first use, inside malloc. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* The definition that this library hides, looked up at first use. */
#define HIDDEN(name, lookup)                                                                       \
    __extension__({                                                                                \
        static void *_Atomic found;                                                                \
        if (!found)                                                                                \
            atomic_store(&found, lookup);                                                          \
        (__typeof__(name) *)found;                                                                 \
    })
#define LIBC(name) HIDDEN(name, dlsym(RTLD_NEXT, #name))

/* For LLVM's runtime, which takes device memory from malloc. It is set while a thread may do so,
   and names the arena for a request of this size, or NO_ARENA. The runtime may pass the block to
   free. */
extern THREAD_LOCAL int (*divert_malloc)(size_t bytes);

/* While it is set, all that Ferry allocates on this thread fails. */
extern THREAD_LOCAL bool refusing_memory;

/* Counts an allocation of host memory, and says whether a test has asked for it to fail. */
bool host_alloc_fails(void);

#endif
