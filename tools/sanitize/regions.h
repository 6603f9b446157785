/* The program's own target regions: whose runtime they call, and where they run. */
#ifndef FERRY_SANITIZE_REGIONS_H
#define FERRY_SANITIZE_REGIONS_H

#include <stddef.h>

/* A region of the program's is about to run, and may write anything. */
void note_users_kernel(void);

/* Reports a region that ran on the host with one of these addresses in a mapped array. */
void check_region_on_host(void *const *addresses, size_t count);

#endif
