#include "memory/constant.h"

#include "memory/block.h"
#include "runtime/transfer.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CONSTANTS = 512, MAX_CONSTANT_BYTES = 4 << 20 }; /* of all devices together */

struct constant {
    struct constant *older;
    struct block *block;
    int device, holders;
    size_t bytes;
    char data[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct constant *newest;

static struct constant *find_and_hold(int device, const void *data, size_t bytes)
{
    for (struct constant **link = &newest; *link; link = &(*link)->older) {
        struct constant *const found = *link;
        if (found->bytes != bytes || found->device != device ||
            memcmp(found->data, data, bytes) != 0)
            continue;
        found->holders++;
        *link = found->older;
        found->older = newest;
        return newest = found;
    }
    return NULL;
}

/* Frees all of a device's that it can, or with FERRY_HOST just those past the limits. */
static bool forget(int device)
{
    bool any = false;
    size_t count = 0, bytes = 0;
    for (struct constant **link = &newest; *link;) {
        struct constant *const constant = *link;
        count++;
        bytes += constant->bytes;
        if (constant->holders ||
            !(constant->device == device || count > MAX_CONSTANTS || bytes > MAX_CONSTANT_BYTES)) {
            link = &constant->older;
            continue;
        }
        *link = constant->older;
        block_destroy(constant->block);
        free(constant);
        any = true;
    }
    return any;
}

static ferry_status upload(int device, const void *data, size_t bytes, struct block **block)
{
    TRY(block_create(device, FERRY_MEM_DEVICE, (int64_t)bytes, BLOCK_CONSTANT, NEVER_WAIT, block));
    const ferry_status status = raw_transfer(block_data(*block), device, data, FERRY_HOST, bytes);
    if (status != FERRY_OK)
        block_destroy(*block);
    return status;
}

static ferry_status add_and_hold(int device, const void *data, size_t bytes, struct constant **out)
{
    struct constant *const made = malloc(sizeof *made + bytes);
    if (!made)
        return FAIL(FERRY_ERR_MEMORY, "no host memory to remember a kernel's table");
    *made = (struct constant){.device = device, .holders = 1, .bytes = bytes};
    memcpy(made->data, data, bytes);
    /* Not under the lock, since making room may forget others. */
    const ferry_status status = upload(device, data, bytes, &made->block);
    if (status != FERRY_OK) {
        free(made);
        return status;
    }
    pthread_mutex_lock(&lock);
    made->older = newest;
    *out = newest = made;
    (void)forget(FERRY_HOST);
    pthread_mutex_unlock(&lock);
    return FERRY_OK;
}

ferry_status constant_hold(int device, const void *data, size_t bytes, struct constant **out,
                           const void **address)
{
    pthread_mutex_lock(&lock);
    *out = find_and_hold(device, data, bytes);
    pthread_mutex_unlock(&lock);
    if (!*out)
        TRY(add_and_hold(device, data, bytes, out));
    *address = block_data((*out)->block);
    return FERRY_OK;
}

void constant_release(struct constant *constant)
{
    pthread_mutex_lock(&lock);
    constant->holders--;
    pthread_mutex_unlock(&lock);
}

bool constants_forget(int device)
{
    pthread_mutex_lock(&lock);
    const bool any = forget(device);
    pthread_mutex_unlock(&lock);
    return any;
}
