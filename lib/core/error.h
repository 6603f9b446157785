/* Failures: a status, and a message that belongs to the calling thread. */
#ifndef FERRY_CORE_ERROR_H
#define FERRY_CORE_ERROR_H

#include <ferry/base.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const ferry_status tried = (call);                                                         \
        if (__builtin_expect(tried != FERRY_OK, 0))                                                \
            return tried;                                                                          \
    } while (0)

enum { ERROR_TEXT_BYTES = 512 };

/* Sets this thread's message to "<current call>: <text>". */
__attribute__((cold, format(printf, 1, 2))) void error_describe(const char *format, ...);

/* A macro, so that compilers and linters see which status comes back. */
#define FAIL(status, ...) (error_describe(__VA_ARGS__), (status))

#define NEED(pointer)                                                                              \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return FAIL(FERRY_ERR_ARGUMENT, "%s is null", #pointer);                               \
    } while (0)

/* A failure on its way to another thread, or to a later call. */
struct failure {
    ferry_status status;
    char text[ERROR_TEXT_BYTES];
};

/* Keeps `status` with this thread's message, unless it is FERRY_OK or a failure is kept already. */
void failure_keep_first(struct failure *failure, ferry_status status);

/* Returns the kept status, and makes its message this thread's. */
ferry_status failure_raise(const struct failure *failure);

#endif
