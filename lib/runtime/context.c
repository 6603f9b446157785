#include "runtime/context.h"

#include "runtime/device.h"
#include "runtime/extensions.h"
#include "runtime/standard.h"

#include <stdatomic.h>

enum way { NOT_KNOWN, HAS_NONE, BY_INTEROP, BY_TRANSFER };

static struct {
    int *_Atomic word; /* of device memory, for ever */
    _Atomic int way;   /* to make its context current */
} contexts[MAX_DEVICES];

/* Null if the device is full. The attempt has then reached the driver, and set the context. */
static int *word_on(int device)
{
    int *word = contexts[device].word;
    if (word)
        return word;
    int *const made = standard_alloc(device, sizeof *word);
    if (!made || atomic_compare_exchange_strong(&contexts[device].word, &word, made))
        return made;
    standard_free(device, made);
    return word;
}

static bool read_word(int device, const int *word, int *value)
{
    return standard_copy(value, standard_host_device(), word, device, sizeof *word);
}

/* LLVM 19 to 21 give the driver OpenMP's number for an interop object's device. That is another
   GPU, or crashes, where they have left out one that has no image. */
static enum way find_way(int device)
{
    static _Atomic bool busy[MAX_DEVICES]; /* its word holds one thread's answer at a time */
    if (!extensions.store_cuda_number)
        return BY_TRANSFER;
    int *const word = word_on(device);
    if (!word || atomic_exchange(&busy[device], true))
        return NOT_KNOWN;
    enum way way = NOT_KNOWN;
    int number = device;
    /* The upload also gives the kernel its context. */
    if (standard_copy(word, device, &number, standard_host_device(), sizeof number)) {
        extensions.store_cuda_number(device, word);
        if (read_word(device, word, &number))
            way = number < 0                                    ? HAS_NONE
                  : number == device && extensions.open_interop ? BY_INTEROP
                                                                : BY_TRANSFER;
    }
    busy[device] = way != NOT_KNOWN;
    return way;
}

static enum way way_of(int device)
{
    const enum way known = (enum way)contexts[device].way;
    const enum way way = known == NOT_KNOWN ? find_way(device) : known;
    if (way != known)
        contexts[device].way = (int)way;
    return way;
}

void context_make_current(int device)
{
    /* With a single device, no construct can take its context away again. */
    static _Thread_local bool has_the_only_one;
    if (has_the_only_one)
        return;
    const enum way way = way_of(device);
    if (way == BY_INTEROP)
        extensions.open_interop(device);
    else if (way != HAS_NONE)
        (void)context_is_alive(device);
    has_the_only_one = way == BY_TRANSFER && device_count() == 1;
}

bool context_hides_failures(int device)
{
    return HAS_CONTEXTS && device != FERRY_HOST &&
           (!FERRY_OFFLOAD_AMD || way_of(device) != HAS_NONE);
}

void context_prepare(int device)
{
    (void)word_on(device);
}

bool context_is_alive(int device)
{
    const int *const word = word_on(device);
    int unused;
    if (!word || read_word(device, word, &unused))
        return true;
    device_lose(device);
    return false;
}
