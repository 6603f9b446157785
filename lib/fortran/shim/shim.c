#include "fortran/shim/shim.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[1024];

ferry_status shim_fail(const char *routine, ferry_status status, const char *format, ...)
{
    const int used = snprintf(message, sizeof message, "%s: ", routine);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + used, sizeof message - used, format, arguments);
    va_end(arguments);
    return status;
}

ferry_status shim_library(ferry_status status)
{
    if (status != FERRY_OK)
        snprintf(message, sizeof message, "%s", ferry_last_error());
    return status;
}

ferry_status shim_library_as(const char *routine, ferry_status status)
{
    if (status == FERRY_OK)
        return status;
    const char *const text = ferry_last_error(), *const colon = strstr(text, ": ");
    return shim_fail(routine, status, "%s", colon ? colon + 2 : text);
}

void shim_finish(ferry_status status, int *stat)
{
    if (stat)
        *stat = status;
    else if (status != FERRY_OK)
        ferry_f_error_stop(message);
}

const char *ferry_f_last_error(void)
{
    return message;
}
