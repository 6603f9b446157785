#include "fortran/acquired.h"

#include "memory/tree.h"

#include <pthread.h>
#include <stdlib.h>

/* Views may overlap or repeat, as readers share an array. */
struct held {
    struct tree_node addresses;
    int device;
};

static struct tree views;
static _Atomic int count;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static int64_t start_of(const ferry_view *view)
{
    return (int64_t)(uintptr_t)view->data;
}

static int64_t end_of(const ferry_view *view)
{
    return start_of(view) + view->extent[0] * (int64_t)ferry_type_size(view->type);
}

bool acquired_add(const ferry_view *view)
{
    struct held *const held = malloc(sizeof *held);
    if (!held)
        return false;
    held->device = view->device;
    pthread_mutex_lock(&mutex);
    tree_add(&views, &held->addresses, start_of(view), end_of(view));
    count++;
    pthread_mutex_unlock(&mutex);
    return true;
}

static struct held *record_of(const ferry_view *view)
{
    const int64_t start = start_of(view), end = end_of(view);
    for (struct tree_node *node = tree_from(&views, start, end);
         node && node->first == start && node->end == end; node = tree_after(node))
        if (((struct held *)node)->device == view->device)
            return (struct held *)node;
    return NULL;
}

void acquired_remove(const ferry_view *view)
{
    pthread_mutex_lock(&mutex);
    struct held *const held = record_of(view);
    if (held) {
        tree_drop(&views, &held->addresses);
        count--;
    }
    pthread_mutex_unlock(&mutex);
    free(held);
}

int acquired_device(const void *address)
{
    if (count == 0)
        return FERRY_HOST;
    const int64_t at = (int64_t)(uintptr_t)address;
    pthread_mutex_lock(&mutex);
    const struct held *const held =
        (const struct held *)tree_first_match(&views, ranges_meeting(at, at + 1));
    const int device = held ? held->device : FERRY_HOST;
    pthread_mutex_unlock(&mutex);
    return device;
}
