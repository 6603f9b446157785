#include "kernels/arrivals.h"

#include "core/cancel.h"

#include <pthread.h>
#include <stdint.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t returned = PTHREAD_COND_INITIALIZER;
static uint32_t free_rows = (1U << COUNTER_ROWS) - 1;

int take_counters(void)
{
    pthread_mutex_lock(&lock);
    while (!free_rows)
        wait_uncancelled(&returned, &lock);
    const int row = __builtin_ctz(free_rows);
    free_rows &= ~(1U << row);
    pthread_mutex_unlock(&lock);
    return row;
}

void return_counters(int row)
{
    pthread_mutex_lock(&lock);
    free_rows |= 1U << row;
    pthread_cond_signal(&returned);
    pthread_mutex_unlock(&lock);
}
