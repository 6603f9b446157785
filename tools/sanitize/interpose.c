/* The allocation functions that the strict device takes over from the C library. */
#include "sanitize/interpose.h"

#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "sanitize/device.h"

struct code_range runtime_code;
THREAD_LOCAL int (*divert_malloc)(size_t bytes);

static struct code_range libferry;

struct search {
    const char *name;
    struct code_range found;
};

static int look_at_library(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    for (int i = 0; strstr(library->dlpi_name, search->name) && i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
            search->found =
                (struct code_range){library->dlpi_addr + segment->p_vaddr, segment->p_memsz};
    }
    return 0;
}

struct code_range find_code(const char *name)
{
    struct search search = {.name = name};
    dl_iterate_phdr(look_at_library, &search);
    return search.found;
}

__attribute__((constructor)) static void find_libferry(void)
{
    libferry = find_code("/libferry.so");
}

bool host_alloc_fails(void)
{
    strict_state.count[STRICT_HOST_ALLOCS]++;
    if (!must_fail(STRICT_HOST_ALLOC))
        return false;
    errno = ENOMEM;
    return true;
}

static void (*libc_free(void))(void *)
{
    return LIBC(free);
}

EXPORT void *malloc(size_t bytes)
{
    (void)libc_free(); /* looked up now: later, dlsym could have a message to free */
    const int arena = divert_malloc && CALLED_FROM(runtime_code) ? divert_malloc(bytes) : NO_ARENA;
    if (arena != NO_ARENA)
        return device_alloc(arena, bytes);
    /* A tail call, so that a sanitizer sees who asked. */
    return CALLED_FROM(libferry) && host_alloc_fails() ? NULL : LIBC(malloc)(bytes);
}

EXPORT void free(void *pointer)
{
    if (arena_of(pointer) == NO_ARENA)
        libc_free()(pointer);
    else if (CALLED_FROM(runtime_code))
        device_free(pointer);
    else
        violation("free has %p, which is device memory", pointer);
}

EXPORT void *calloc(size_t count, size_t bytes)
{
    return CALLED_FROM(libferry) && host_alloc_fails() ? NULL : LIBC(calloc)(count, bytes);
}

EXPORT void *realloc(void *pointer, size_t bytes)
{
    return CALLED_FROM(libferry) && host_alloc_fails() ? NULL : LIBC(realloc)(pointer, bytes);
}

EXPORT void *aligned_alloc(size_t alignment, size_t bytes)
{
    if (CALLED_FROM(libferry) && host_alloc_fails())
        return NULL;
    return LIBC(aligned_alloc)(alignment, bytes);
}

EXPORT int posix_memalign(void **out, size_t alignment, size_t bytes)
{
    if (CALLED_FROM(libferry) && host_alloc_fails())
        return ENOMEM;
    return LIBC(posix_memalign)(out, alignment, bytes);
}

EXPORT char *strdup(const char *text)
{
    return CALLED_FROM(libferry) && host_alloc_fails() ? NULL : LIBC(strdup)(text);
}
