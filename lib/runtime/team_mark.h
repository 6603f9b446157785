/* A mark that the threads of a parallel region inherit from the thread that opens it. */
#ifndef FERRY_RUNTIME_TEAM_MARK_H
#define FERRY_RUNTIME_TEAM_MARK_H

#include <stdbool.h>
#include <stdint.h>

/* It starts as zeros, is never freed, and is worn by one thread at a time. */
struct team_mark {
    uintptr_t allocator;
    struct team_mark *next;
};

/* False, with nothing done, if the runtime has no room for one. Otherwise team_mark_take_off must
   follow. */
bool team_mark_put_on(struct team_mark *mark);
void team_mark_take_off(void);

/* The mark that the caller has inherited, or null. With libomp, a region's first thread has none.
 */
struct team_mark *team_mark_worn(void);

/* How many levels of parallel regions show the marks that have been worn: 1, or 0 if none has. */
int team_mark_levels(void);

#endif
