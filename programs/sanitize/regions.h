/* The program's own target regions: whose runtime they call, and where they run. */
#ifndef FERRY_SANITIZE_REGIONS_H
#define FERRY_SANITIZE_REGIONS_H

#include <stddef.h>

struct region {
    const void *location; /* Clang's ident_t, or null */
    void *const *arguments;
    size_t count;
};

/* It is about to run, and may write anything. Reports an argument in a freed block. */
void note_users_kernel(struct region region);

/* It is given this as a device address, or as a `firstprivate` number, which looks the same. */
void check_device_pointer(struct region region, const void *address);

/* It runs on the host. Reports an argument in a mapped array. */
void check_region_on_host(struct region region);

#endif
