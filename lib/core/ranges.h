/* The ranges that a thread has open. They are counted with no trace too, so that a trace changes no
   call's result. */
#ifndef FERRY_CORE_RANGES_H
#define FERRY_CORE_RANGES_H

#include "core/entry.h"

/* Of the running callback, or else of the thread. */
extern QUICK_THREAD_LOCAL int64_t open_ranges;

void ranges_end_all(void);

/* A callback has ranges of its own, which end with it: they lie within its slice. */
static inline int64_t ranges_enter_callback(void)
{
    const int64_t outer = open_ranges;
    open_ranges = 0;
    return outer;
}

static inline void ranges_leave_callback(int64_t outer)
{
    if (open_ranges)
        ranges_end_all();
    open_ranges = outer;
}

#endif
