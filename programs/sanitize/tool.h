/* What all the checks share: the options, one lock, memory, and the functions that they hide. */
#ifndef FERRY_SANITIZE_TOOL_H
#define FERRY_SANITIZE_TOOL_H

#include <dlfcn.h>

#include "core/tree.h"
#include "sanitize/libraries.h"
#include "sanitize/options.h"

#define EXPORT __attribute__((visibility("default")))

/* Another model would allocate at a thread's first use, inside malloc. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

extern struct options options;

/* False if every kind is skipped, and in a forked child. The strict device works all the same. */
bool checks_are_on(void);

/* Every record of the checks needs this lock. A thread may take it again, unless it then waits. It
   is never held across a call of Ferry's. */
void tool_lock(void);
void tool_unlock(void);
extern THREAD_LOCAL volatile int holds_tool_lock;

/* Calls one function now, and the other at the end of the block. */
#define UNTIL_END(now, later)                                                                      \
    __attribute__((cleanup(call_at_end), unused)) void (*const ending)(void) = (now(), later)
#define LOCKED UNTIL_END(tool_lock, tool_unlock)

static inline void call_at_end(void (*const *function)(void))
{
    (*function)();
}

/* Lets the lock go until tool_announce(), or a time by clock_nanoseconds(), when it gives false. */
bool tool_await(int64_t deadline);
void tool_announce(void);

__attribute__((format(printf, 1, 2))) _Noreturn void violation(const char *format, ...);

/* As realloc, but they end the process if there is no memory. The first zeroes it. */
__attribute__((returns_nonnull)) void *tool_alloc(size_t bytes);
__attribute__((returns_nonnull)) void *tool_resize(void *memory, size_t bytes);

/* Makes room for one more element. The capacity is the count, rounded up to a power of two. */
#define GROW(array, count)                                                                         \
    do {                                                                                           \
        if (((count) & ((count) - 1)) == 0)                                                        \
            (array) = (__typeof__(array))tool_resize((void *)(array),                              \
                                                     ((count) ? 2 * (size_t)(count) : 1) *         \
                                                         sizeof(__typeof__(*(array))));            \
    } while (0)

/* In a tree of records that start with their nodes, each of which covers a byte at its handle. */
static inline void *handle_find(const struct tree *tree, const void *handle)
{
    return tree_find_bytes(tree, handle, 1);
}

/* Puts a copy of `text`, which may be null, in the place of the last. An empty one is null. */
void replace_text(char **place, const char *text);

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
