/* A thread that pthread_cancel ends inside Ferry, or inside OpenMP, would leave locks held and work
   half done. So whatever may sleep or write there goes between these two calls. */
#ifndef FERRY_CORE_CANCEL_H
#define FERRY_CORE_CANCEL_H

#include <pthread.h>

static inline int cancel_hold(void)
{
    int before = PTHREAD_CANCEL_ENABLE;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    return before;
}

static inline void cancel_restore(int before)
{
    pthread_setcancelstate(before, &before);
}

static inline void wait_uncancelled(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    const int before = cancel_hold();
    pthread_cond_wait(condition, mutex);
    cancel_restore(before);
}

#endif
