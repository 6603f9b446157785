#include "core/error.h"

#include "core/count.h"
#include "core/entry.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[ERROR_TEXT_BYTES];

void error_describe(const char *format, ...)
{
    /* An argument may be the previous message. */
    char text[ERROR_TEXT_BYTES];
    const int prefix = snprintf(text, sizeof text, "%.64s: ", caller.call ? caller.call : "ferry");
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text + prefix, sizeof text - (size_t)prefix, format, arguments);
    va_end(arguments);
    memcpy(message, text, sizeof message);
}

void failure_keep_first(struct failure *failure, ferry_status status)
{
    if (status == FERRY_OK || failure->status != FERRY_OK)
        return;
    failure->status = status;
    memcpy(failure->text, message, sizeof message);
}

ferry_status failure_raise(const struct failure *failure)
{
    if (failure->status != FERRY_OK)
        memcpy(message, failure->text, sizeof message);
    return failure->status;
}

const char *ferry_last_error(void)
{
    return message;
}

const char *ferry_status_name(ferry_status status)
{
#define NAME(code) [code] = #code
    static const char *const names[] = {
        NAME(FERRY_OK),          NAME(FERRY_ERR_ARGUMENT),   NAME(FERRY_ERR_DEVICE),
        NAME(FERRY_ERR_MEMORY),  NAME(FERRY_ERR_OVERLAP),    NAME(FERRY_ERR_UNSUPPORTED),
        NAME(FERRY_ERR_THREAD),  NAME(FERRY_ERR_NOT_MAPPED), NAME(FERRY_ERR_DEADLOCK),
        NAME(FERRY_ERR_RUNTIME), NAME(FERRY_ERR_CALLBACK),   NAME(FERRY_ERR_INDEX),
        NAME(FERRY_ERR_BUSY),    NAME(FERRY_ERR_SETTING),    NAME(FERRY_ERR_FORKED),
    };
#undef NAME
    const bool known = status >= 0 && (size_t)status < COUNT_OF(names);
    return known ? names[status] : "unknown status";
}
