/* Controls of the strict device, which is preloaded under every test in cpu builds. Without it
 * they do nothing, so a test that needs them starts with require_strict(). */
#ifndef FERRY_TESTS_STRICT_H
#define FERRY_TESTS_STRICT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every byte of new and of freed memory: a NaN in each floating type, -1 in each integer. */
#define STRICT_POISON 0xFF

enum strict_fault {
    STRICT_DEVICE_ALLOC, /* omp_target_alloc */
    STRICT_HOST_ALLOC,   /* malloc and its kin when libferry calls them; pinned; unified */
    STRICT_TRANSFER,     /* omp_target_memcpy, which then copies nothing */
    STRICT_FAULTS
};

enum strict_counter {
    /* Since the last strict_reset(): */
    STRICT_LAUNCHES,
    STRICT_TRANSFERS, /* in any direction; between two devices counts once */
    STRICT_TRANSFER_BYTES,
    STRICT_UPLOADS,
    STRICT_DOWNLOADS,
    STRICT_DEVICE_ALLOCS,
    STRICT_HOST_ALLOCS,
    STRICT_DEVICE_PEAK_BYTES, /* the most that one device has held after an allocation */
    STRICT_PEAK_BYTES,        /* the most that STRICT_LIVE_BYTES has been */
    /* Now: */
    STRICT_LIVE_BYTES,       /* device memory, all devices together */
    STRICT_LIVE_BLOCKS,      /* device memory */
    STRICT_LIVE_HOST_BLOCKS, /* pinned and unified memory */
    STRICT_COUNTERS
};

bool strict_present(void);

/* Lifts the cap, the delays and all faults, and starts the counts again. */
void strict_reset(void);

/* Lets each device hold at most this many bytes; 0 lifts the cap. */
void strict_cap(size_t bytes);

/* Fails the nth call of this kind from now (1 is the next), once; 0 cancels. */
void strict_fail(enum strict_fault fault, int64_t nth);

/* Whether the failure that the last strict_fail() of this kind asked for has happened. */
bool strict_failed(enum strict_fault fault);

/* Makes about half of all launches and transfers first sleep for up to this long; 0 stops it. */
void strict_delay(int64_t max_microseconds);

/* Without the strict device it skips the test, as an assertion on a count could not fail. */
int64_t strict_count(enum strict_counter counter);

#endif
