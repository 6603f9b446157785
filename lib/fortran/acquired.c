#include "fortran/acquired.h"

#include <pthread.h>
#include <stdlib.h>

/* A list, newest first, as views may overlap and few are held at once. */
struct held {
    uintptr_t start, bytes;
    int device;
    struct held *next;
};

static struct held *list;
static _Atomic int count;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static uintptr_t bytes_of(const ferry_view *view)
{
    return (uintptr_t)view->extent[0] * ferry_type_size(view->type);
}

bool acquired_add(const ferry_view *view)
{
    struct held *const held = malloc(sizeof *held);
    if (!held)
        return false;
    pthread_mutex_lock(&mutex);
    *held = (struct held){(uintptr_t)view->data, bytes_of(view), view->device, list};
    list = held;
    count++;
    pthread_mutex_unlock(&mutex);
    return true;
}

void acquired_remove(const ferry_view *view)
{
    pthread_mutex_lock(&mutex);
    struct held **link = &list;
    while (*link && ((*link)->start != (uintptr_t)view->data || (*link)->bytes != bytes_of(view) ||
                     (*link)->device != view->device))
        link = &(*link)->next;
    struct held *const held = *link;
    if (held) {
        *link = held->next;
        count--;
    }
    pthread_mutex_unlock(&mutex);
    free(held);
}

int acquired_device(const void *address)
{
    if (count == 0)
        return FERRY_HOST;
    pthread_mutex_lock(&mutex);
    const struct held *held = list;
    while (held && (uintptr_t)address - held->start >= held->bytes)
        held = held->next;
    const int device = held ? held->device : FERRY_HOST;
    pthread_mutex_unlock(&mutex);
    return device;
}
