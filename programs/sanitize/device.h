/* What the strict device does whatever the runtime: counts, faults, delays and its cap. A device is
   the number of an arena. */
#ifndef FERRY_SANITIZE_DEVICE_H
#define FERRY_SANITIZE_DEVICE_H

#include "sanitize/arena.h"
#include "sanitize/state.h"

/* Whether a test has asked for this call to fail. */
bool must_fail(enum strict_fault fault);

/* Aborts if the address is in the arena of another device. */
void check_owner(const char *call, const void *address, int device);

/* For omp_target_alloc: it is counted in STRICT_DEVICE_ALLOCS, and a test can make it fail. */
void *device_alloc_on_request(int device, size_t bytes);

/* For a `map` clause, which would abort on a failure: only the cap refuses it. */
void *device_alloc(int device, size_t bytes);
void device_free(void *block);

/* Whether the program `requires unified_shared_memory`, and has it. The runtime's file tells. */
bool devices_share_host_memory(void);

/* Before a copy that the runtime makes. The first says whether the program's `omp_target_memcpy`
   or Ferry's has asked for it, and not a construct. Its arenas stay open until the second. */
void begin_copy(void *dst, const void *src, size_t bytes, bool by_routine);
void end_copy(const void *dst, const void *src);

/* These count, and may sleep. The second is for omp_target_memcpy, which a test can make fail. */
void begin_launch(void);
bool may_copy(const void *dst, int dst_device, const void *src, int src_device, size_t bytes,
              bool by_ferry);

#endif
