/* For the files that stand in front of Ferry's public calls. */
#ifndef FERRY_SANITIZE_CALLS_H
#define FERRY_SANITIZE_CALLS_H

#include "sanitize/order.h"
#include "sanitize/tool.h"

#define FERRY(name) HIDDEN(name, find_hidden(LIBFERRY, #name, NULL))

static inline bool is_checked(ferry_status status)
{
    return status == FERRY_OK && checks_are_on();
}

/* For tsearch, of records that start with a handle. */
int compare_handles(const void *a, const void *b);

/* Null if it is not mapped. It leaves ferry_last_error() alone, and must not have the lock. */
char *copy_of(int device, const void *host);

/* These need the tool's lock. The stream, or with FERRY_NOW the caller, waits for `clock`. */
void follow(const ferry_stream *stream, const struct clock *clock);
void learn_all_streams(void);

#endif
