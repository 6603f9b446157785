/* What all the checks share: the options, one lock, and memory for their records. */
#ifndef FERRY_SANITIZE_TOOL_H
#define FERRY_SANITIZE_TOOL_H

#include "sanitize/interpose.h"
#include "sanitize/options.h"

extern struct options options;

/* False if every kind is skipped, and in a forked child. The strict device works all the same. */
bool checks_are_on(void);

/* Every record of the checks needs this lock. It is never held across a call of Ferry's. */
void tool_lock(void);
void tool_unlock(void);
extern THREAD_LOCAL bool holds_tool_lock;

/* Lets the lock go until tool_announce(), or a time by clock_nanoseconds(). */
void tool_await(int64_t deadline);
void tool_announce(void);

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

/* Puts a copy of `text`, which may be null, in the place of the last. */
void replace_text(char **place, const char *text);

#endif
