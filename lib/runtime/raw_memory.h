/* Memory straight from the runtime, or from the C library for the host. */
#ifndef FERRY_RUNTIME_RAW_MEMORY_H
#define FERRY_RUNTIME_RAW_MEMORY_H

#include <ferry/memory.h>

#include <stdbool.h>

enum { MEMORY_ALIGNMENT = 64 };

struct raw_memory {
    void *base; /* as its allocator gave it */
    bool from_libc;
};

/* Gives the aligned start of `bytes` of a FERRY_MEM_ kind, or null; it sets no message. */
void *raw_memory_alloc(int device, int kind, size_t bytes, struct raw_memory *raw);
void raw_memory_free(int device, int kind, struct raw_memory raw);

/* Frees device memory for a construct to take. Until the second call, Ferry's other threads wait
   before they allocate there. One thread at a time. */
void raw_memory_yield(int device, struct raw_memory room);
void raw_memory_resume(int device);

/* Tunes memory that a construct allocated, as raw_memory_alloc does its own. */
void raw_memory_advise(int device, char *data, size_t bytes);

/* Whether FERRY_MEM_PINNED is really page-locked there. */
bool raw_memory_is_pinned(int device);
/* Whether the device's kernels can use its FERRY_MEM_PINNED in place, unless that is `from_libc`.
 */
bool raw_memory_pinned_is_visible(int device);
bool raw_memory_has_unified(int device);

#endif
