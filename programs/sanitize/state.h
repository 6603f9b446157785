/* What the preloaded library shares with the controls that are linked into a test. */
#ifndef FERRY_SANITIZE_STATE_H
#define FERRY_SANITIZE_STATE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every aligned word of new and of freed memory: a NaN in each floating type, negative in each
   integer, and nothing that a program would write. */
#define STRICT_POISON 0xFFFDA5C3U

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

enum finding_kind {
    FINDING_HOST_ACCESS,
    FINDING_POINTER,
    FINDING_BOUNDS,
    FINDING_REFUSED,
    FINDING_RACE,
    FINDING_EARLY,
    FINDING_UNWRITTEN,
    FINDING_REGION,
    FINDING_LEAK,
    FINDING_KINDS
};

enum { ALL_FINDINGS = (1 << FINDING_KINDS) - 1 };

struct strict_state {
    _Atomic int64_t count[STRICT_COUNTERS];
    _Atomic int64_t calls_until_fault[STRICT_FAULTS];
    atomic_bool fault_happened[STRICT_FAULTS];
    atomic_size_t cap;
    _Atomic int64_t max_delay_us;
    _Atomic uint64_t delay_seed;
    _Atomic int64_t findings[FINDING_KINDS];
    _Atomic unsigned allowed; /* a bit for each kind that a test commits on purpose */
};

extern struct strict_state strict_state;

#endif
