/* The buffers that dev_buf and pin_buf have locked. */
#include "core/tree.h"
#include "devxlib.h"

#include <pthread.h>
#include <stdlib.h>
#if FERRY_OFFLOAD
#include <omp.h>
#endif

struct lock {
    struct tree_node place;
    char *start;
    int64_t bytes;
    int device;
};

struct locks {
    struct tree set;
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
    char *const start = lock->start;
    if (kind != FERRY_MEM_DEVICE || lock->device == FERRY_HOST)
        return;
    if (present)
        (void)omp_target_associate_ptr(start, start, (size_t)lock->bytes, 0, lock->device);
    else
        (void)omp_target_disassociate_ptr(start, lock->device);
#else
    (void)kind, (void)lock, (void)present;
#endif
}

static struct lock *find(int kind, const void *start, int64_t bytes)
{
    return RECORD_OF(tree_find_bytes(&by_kind[kind].set, start, bytes), struct lock, place);
}

void ferry_devxlib_note_lock(int kind, const CFI_cdesc_t *array)
{
    const char *const routine = "lock_buffer";
    int64_t bytes, device;
    require(routine, ferry_pointer_get(array->base_addr, FERRY_POINTER_BYTES, &bytes));
    require(routine, ferry_pointer_get(array->base_addr, FERRY_POINTER_DEVICE, &device));
    struct lock *const lock = malloc(sizeof *lock);
    if (!lock)
        stop(routine, "out of memory on the host, for the record of a buffer");
    *lock = (struct lock){.start = array->base_addr, .bytes = bytes, .device = (int)device};

    pthread_mutex_lock(&mutex);
    if (find(kind, lock->start, bytes))
        stop(routine, "a locked buffer was freed, and not by release_buffer");
    tree_add_bytes(&by_kind[kind].set, &lock->place, lock->start, bytes);
    by_kind[kind].count++;
    set_present(kind, lock, true);
    pthread_mutex_unlock(&mutex);
}

static void forget(int kind, struct lock *lock)
{
    set_present(kind, lock, false);
    tree_drop(&by_kind[kind].set, &lock->place);
    by_kind[kind].count--;
    free(lock);
}

bool ferry_devxlib_note_release(int kind, const CFI_cdesc_t *array)
{
    pthread_mutex_lock(&mutex);
    struct lock *const lock = find(kind, array->base_addr, 1);
    const bool found = lock && lock->start == array->base_addr;
    if (found)
        forget(kind, lock);
    pthread_mutex_unlock(&mutex);
    return found;
}

void ferry_devxlib_release_all(int kind)
{
    pthread_mutex_lock(&mutex);
    for (struct lock *lock; (lock = find(kind, NULL, INT64_MAX));) {
        void *const buffer = lock->start;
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
