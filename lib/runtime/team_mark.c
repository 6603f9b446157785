/* Threads inherit only OpenMP's control variables. The mark is a default allocator that behaves as
   the usual one does, which needs OpenMP 5.0. */
#include "runtime/team_mark.h"

#include <stddef.h>

#if FERRY_RUNTIME_LLVM || (FERRY_RUNTIME_GNU && __GNUC__ >= 11)
#include "runtime/libomp.h"

#include <omp.h>
#include <stdatomic.h>

static struct team_mark *_Atomic marks;

bool team_mark_put_on(struct team_mark *mark)
{
    if (omp_get_default_allocator() != omp_default_mem_alloc)
        return false;
    if (!mark->allocator) {
        mark->allocator = (uintptr_t)omp_init_allocator(omp_default_mem_space, 0, NULL);
        if (!mark->allocator)
            return false;
        mark->next = marks;
        while (!atomic_compare_exchange_weak(&marks, &mark->next, mark))
            ;
    }
    omp_set_default_allocator((omp_allocator_handle_t)mark->allocator);
    return true;
}

void team_mark_take_off(void)
{
    omp_set_default_allocator(omp_default_mem_alloc);
}

struct team_mark *team_mark_worn(void)
{
    struct team_mark *mark = marks;
    /* The next call would make libomp adopt a stranger, whose end would then stop its helpers. */
    if (!mark || (HAS_HELPERS && omp_get_thread_num() == 0))
        return NULL;
    const uintptr_t allocator = (uintptr_t)omp_get_default_allocator();
    if (allocator == omp_default_mem_alloc)
        return NULL;
    while (mark && mark->allocator != allocator)
        mark = mark->next;
    return mark;
}

int team_mark_levels(void)
{
    return marks != NULL;
}
#else
bool team_mark_put_on(struct team_mark *mark)
{
    (void)mark;
    return false;
}

void team_mark_take_off(void)
{
}

struct team_mark *team_mark_worn(void)
{
    return NULL;
}

int team_mark_levels(void)
{
    return 0;
}
#endif
