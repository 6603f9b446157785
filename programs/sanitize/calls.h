/* For the files that stand in front of Ferry's public calls. */
#ifndef FERRY_SANITIZE_CALLS_H
#define FERRY_SANITIZE_CALLS_H

#include "sanitize/blocks.h"

#define FERRY(name) HIDDEN(name, find_hidden(LIBFERRY, #name, NULL))

static inline bool succeeded(ferry_status status)
{
    return status == FERRY_OK && checks_are_on();
}

/* Defines one of Ferry's calls. The block that follows runs after the real one, under the lock, if
   `condition` holds of its status. */
#define AFTER(condition, name, parameters, ...)                                                    \
    static void after_##name parameters;                                                           \
    EXPORT ferry_status name parameters                                                            \
    {                                                                                              \
        const ferry_status status = FERRY(name)(__VA_ARGS__);                                      \
        if (condition) {                                                                           \
            LOCKED;                                                                                \
            after_##name(__VA_ARGS__);                                                             \
        }                                                                                          \
        return status;                                                                             \
    }                                                                                              \
    static void after_##name parameters
#define UNUSED __attribute__((unused))

/* Null if it is not mapped. It leaves ferry_last_error() alone, and must not have the lock. */
char *copy_of(int device, const void *host);

/* It needs the lock. The stream, or with FERRY_NOW the caller, waits for `clock`. */
void follow(const ferry_stream *stream, const struct clock *clock);

/* The caller has waited for every stream. It takes the lock. */
void learn_all_streams(void);

#endif
