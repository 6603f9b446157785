#include "core/ranges.h"

#include "core/trace.h"

#include <ferry/trace.h>

#include <stdio.h>
#include <stdlib.h>

struct range {
    struct range *outer;
    int64_t start, issued;
    char name[NAME_TEXT_BYTES + 4]; /* room to end a character */
};

QUICK_THREAD_LOCAL int64_t open_ranges;
static _Thread_local struct range *innermost;

ferry_status ferry_range_begin(const char *name)
{
    TRY(enter(__func__));
    NEED(name);
    if (settings.trace_path) {
        struct range *const range = malloc(sizeof *range);
        if (!range)
            return FAIL(FERRY_ERR_MEMORY, "no host memory for the range");
        (void)snprintf(range->name, sizeof range->name, "%s", name);
        range->outer = innermost;
        range->start = trace_now();
        range->issued = trace_issued();
        innermost = range;
    }
    open_ranges++;
    return FERRY_OK;
}

static void end_innermost(void)
{
    open_ranges--;
    if (!settings.trace_path)
        return;
    struct range *const range = innermost;
    innermost = range->outer;
    trace_range(range->start, range->name, trace_issued() - range->issued);
    free(range);
}

ferry_status ferry_range_end(void)
{
    TRY(enter(__func__));
    if (!open_ranges)
        return FAIL(FERRY_ERR_ARGUMENT, "no range is open; one must end on the thread, and in the "
                                        "callback, where it began");
    end_innermost();
    return FERRY_OK;
}

void ranges_end_all(void)
{
    while (open_ranges)
        end_innermost();
}
