/* The buffers that dev_buf and pin_buf have locked. */
#include "devxlib.h"
#include "memory/range_set.h"

#include <pthread.h>
#include <stdlib.h>
#if FERRY_OFFLOAD
#include <omp.h>
#endif

struct lock {
    struct span span;
    int device;
};

struct locks {
    struct range_set set;
    _Atomic int count;
    _Atomic bool drawn_on[1 + MOST_DEVICES]; /* the pools, from the host's on */
};

static struct locks by_kind[FERRY_MEM_PINNED + 1];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* The caller's loops name a buffer as they do a mapped array, so it is entered in the present table
   as its own device copy. Not in LLVM's, whose omp_target_disassociate_ptr uses an entry that it
   has freed. It fails only where the device shares the host's memory, and needs no entry. */
static void set_present(int kind, const struct lock *lock, bool present)
{
#if FERRY_OFFLOAD && FERRY_LIBGOMP
    char *const start = lock->span.start;
    if (kind != FERRY_MEM_DEVICE || lock->device == FERRY_HOST)
        return;
    if (present)
        (void)omp_target_associate_ptr(start, start, (size_t)lock->span.bytes, 0, lock->device);
    else
        (void)omp_target_disassociate_ptr(start, lock->device);
#else
    (void)kind, (void)lock, (void)present;
#endif
}

void ferry_devxlib_note_lock(int kind, const CFI_cdesc_t *array)
{
    const char *const routine = "lock_buffer";
    int64_t bytes, device;
    require(routine, ferry_pointer_get(array->base_addr, FERRY_POINTER_BYTES, &bytes));
    require(routine, ferry_pointer_get(array->base_addr, FERRY_POINTER_DEVICE, &device));
    struct lock *const lock = malloc(sizeof *lock);
    if (lock)
        *lock = (struct lock){{array->base_addr, bytes}, (int)device};

    pthread_mutex_lock(&mutex);
    if (lock && range_set_find(&by_kind[kind].set, lock->span))
        stop(routine, "a locked buffer was freed, and not by release_buffer");
    if (!lock || !range_set_add(&by_kind[kind].set, &lock->span))
        stop(routine, "out of memory on the host, for the record of a buffer");
    by_kind[kind].count++;
    set_present(kind, lock, true);
    pthread_mutex_unlock(&mutex);
}

static void forget(int kind, struct lock *lock)
{
    set_present(kind, lock, false);
    range_set_remove(&by_kind[kind].set, &lock->span);
    by_kind[kind].count--;
    free(lock);
}

bool ferry_devxlib_note_release(int kind, const CFI_cdesc_t *array)
{
    pthread_mutex_lock(&mutex);
    struct lock *const lock =
        range_set_find(&by_kind[kind].set, (struct span){array->base_addr, 1});
    const bool found = lock && lock->span.start == array->base_addr;
    if (found)
        forget(kind, lock);
    pthread_mutex_unlock(&mutex);
    return found;
}

void ferry_devxlib_release_all(int kind)
{
    const struct span all_memory = {.bytes = INT64_MAX};
    pthread_mutex_lock(&mutex);
    for (struct lock *lock; (lock = range_set_find(&by_kind[kind].set, all_memory));) {
        void *const buffer = lock->span.start;
        forget(kind, lock);
        require("dealloc", ferry_pool_free(buffer, FERRY_NOW));
    }
    pthread_mutex_unlock(&mutex);
}

int ferry_devxlib_pool_device(int kind)
{
    const int device = ferry_devxlib_device();
    if (device >= FERRY_HOST && device < MOST_DEVICES)
        by_kind[kind].drawn_on[1 + device] = true;
    return device;
}

/* It leaves alone the devices that gave no buffer, as they may be those of other ranks. */
void ferry_devxlib_trim_used(int kind)
{
    for (int device = FERRY_HOST; device < MOST_DEVICES; device++)
        if (by_kind[kind].drawn_on[1 + device])
            require("reinit", ferry_pool_trim(device, kind, 0));
}

int ferry_devxlib_locked(int kind)
{
    return by_kind[kind].count;
}
