/* The allocation functions that the strict device takes over from the C library. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "sanitize/blocks.h"
#include "sanitize/device.h"
#include "sanitize/guards.h"

THREAD_LOCAL int (*divert_malloc)(size_t bytes);
THREAD_LOCAL bool refusing_memory;

bool host_alloc_fails(void)
{
    strict_state.count[STRICT_HOST_ALLOCS]++;
    if (!refusing_memory && !must_fail(STRICT_HOST_ALLOC))
        return false;
    errno = ENOMEM;
    return true;
}

#define FAILS() (CALLED_FROM(LIBFERRY) && host_alloc_fails())

static void (*libc_free(void))(void *)
{
    return LIBC(free);
}

__attribute__((noinline)) static void *malloc_for_runtime(size_t bytes)
{
    const int arena = divert_malloc ? divert_malloc(bytes) : NO_ARENA;
    if (arena != NO_ARENA)
        return device_alloc(arena, bytes);
    void *const memory = LIBC(malloc)(bytes);
    blocks_note_runtime_alloc((struct span){memory, (int64_t)bytes});
    return memory;
}

EXPORT void *malloc(size_t bytes)
{
    (void)libc_free(); /* looked up now: later, dlsym could have a message to free */
    if (FERRY_OFFLOAD_CPU && CALLED_FROM(LIBOMPTARGET))
        return malloc_for_runtime(bytes);
    /* A tail call, so that a sanitizer sees who asked. */
    return FAILS() ? NULL : LIBC(malloc)(bytes);
}

EXPORT void free(void *pointer)
{
    const bool by_runtime = CALLED_FROM(LIBOMPTARGET);
    if (arena_of(pointer) != NO_ARENA && by_runtime)
        device_free(pointer);
    else if (arena_of(pointer) != NO_ARENA)
        refuse_host_free(pointer);
    else if (!blocks_intercept_free(pointer, by_runtime || CALLED_FROM(LIBFERRY)))
        libc_free()(pointer);
}

EXPORT void *realloc(void *pointer, size_t bytes)
{
    if (pointer && guard_count && !CALLED_FROM(LIBFERRY))
        guards_check((struct span){pointer, (int64_t)malloc_usable_size(pointer)}, FREES);
    return FAILS() ? NULL : LIBC(realloc)(pointer, bytes);
}

#define MAY_FAIL(failure, type, name, parameters, ...)                                             \
    EXPORT type name parameters                                                                    \
    {                                                                                              \
        return FAILS() ? (failure) : LIBC(name)(__VA_ARGS__);                                      \
    }

MAY_FAIL(NULL, void *, calloc, (size_t count, size_t bytes), count, bytes)
MAY_FAIL(NULL, void *, aligned_alloc, (size_t align, size_t bytes), align, bytes)
MAY_FAIL(ENOMEM, int, posix_memalign, (void **out, size_t align, size_t bytes), out, align, bytes)
MAY_FAIL(NULL, char *, strdup, (const char *text), text)
