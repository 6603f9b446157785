#include "runtime/present_table.h"

#include "runtime/extensions.h"
#include "runtime/standard.h"

char *present_address(int device, const char *host)
{
    return extensions.mapped_address ? extensions.mapped_address(device, host)
                                     : standard_mapped_address(device, host);
}

bool present_confirms(int device, const char *host, size_t bytes, const char *copy)
{
    return extensions.has_entry && !device_is_lost(device) &&
           extensions.has_entry(device, host, bytes, copy);
}

/* LLVM 19 loads them at the next construct, and not at a routine. This one does nothing else. */
void present_load_images(int device)
{
    static char unmapped;
    standard_update(device, &unmapped, 1, true);
}

/* On an MI300A with HSA_XNACK=1, LLVM's runtime makes no copies, even when asked for one. No
   routine says so, but a byte that has been mapped is then not present. */
static bool refuses_copies(int device)
{
    enum { NOT_KNOWN, COPIES, REFUSES };
    static _Atomic char known[MAX_DEVICES];
    static const char byte;
    void *const room = known[device] == NOT_KNOWN ? standard_alloc(device, 1) : NULL;
    if (room) {
        standard_free(device, room); /* the construct would abort on a full device */
        const bool copied = extensions.hold_mapping(device, &byte, 1);
        if (copied)
            extensions.drop_hold(device, &byte, 1);
        known[device] = copied ? COPIES : REFUSES;
    }
    return known[device] == REFUSES;
}

bool present_everywhere(int device)
{
    return device != FERRY_HOST && !device_is_lost(device) &&
           (FERRY_UNIFIED_SHARED_MEMORY ||
            (device_is_gpu(device) && extensions.hold_mapping && refuses_copies(device)));
}

static bool has_copy(int device, const char *host)
{
    const char *const copy = present_address(device, host);
    return copy && copy != host;
}

const char *present_search(int device, const char *host, size_t bytes, size_t step)
{
    for (size_t offset = 0; offset < bytes; offset += step)
        if (has_copy(device, host + offset))
            return host + offset;
    return bytes && has_copy(device, host + bytes - 1) ? host + bytes - 1 : NULL;
}

/* OpenMP cannot ask about a range. But libgomp refuses to associate one that meets a mapping. LLVM
   accepts it, and looks an address up only in the last entry that starts at or below it, so any
   entry inside the range hides the range's last byte. */
static bool hides_mapping(int device, const char *host, size_t bytes, const char *room)
{
    return standard_try_association(device, host, bytes, room) != room + bytes - 1;
}

char *present_enter(int device, const char *host, size_t bytes, struct raw_memory room)
{
    bool clear = extensions.hold_mapping || !hides_mapping(device, host, bytes, room.base);
    raw_memory_yield(device, room);
    if (extensions.hold_mapping)
        clear = extensions.hold_mapping(device, host, bytes);
    if (clear)
        standard_enter_data(device, host, bytes);
    raw_memory_resume(device);
    if (!clear)
        return NULL;
    char *const copy = present_address(device, host);
    if (copy)
        raw_memory_advise(device, copy, bytes);
    return copy ? copy : (char *)host;
}

void present_exit(int device, const char *host, size_t bytes)
{
    if (device_is_lost(device))
        return;
    if (extensions.drop_hold)
        extensions.drop_hold(device, host, bytes);
    standard_delete_data(device, host, bytes);
}

bool present_user_can_end(void)
{
    return !extensions.hold_mapping;
}

/* One byte stands for the entry: a section that ran past its end would abort. */
void present_retain(int device, const char *host)
{
    standard_enter_data(device, host, 1);
}

void present_release(int device, const char *host)
{
    if (!device_is_lost(device))
        standard_release_data(device, host, 1);
}
