#include "managed/state.h"

#include "core/cancel.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

void managed_lock(void)
{
    pthread_mutex_lock(&mutex);
}

void managed_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

void managed_await_change(void)
{
    wait_uncancelled(&changed, &mutex);
}

void managed_announce_change(void)
{
    pthread_cond_broadcast(&changed);
}

ferry_status managed_await_point(struct stream_point point)
{
    managed_unlock();
    const ferry_status status = point_wait(point);
    managed_lock();
    return status;
}

void moving_begin(struct array *array)
{
    while (array->moving)
        managed_await_change();
    array->moving = true;
}

void moving_end(struct array *array)
{
    array->moving = false;
    managed_announce_change();
}
