/* What the preloaded library shares with the controls that are linked into a test. */
#ifndef FERRY_TESTS_STRICT_STATE_H
#define FERRY_TESTS_STRICT_STATE_H

#include <stdatomic.h>

#include "support/strict.h"

struct strict_state {
    _Atomic int64_t count[STRICT_COUNTERS];
    _Atomic int64_t calls_until_fault[STRICT_FAULTS];
    atomic_bool fault_happened[STRICT_FAULTS];
    atomic_size_t cap;
    _Atomic int64_t max_delay_us;
    _Atomic uint64_t delay_seed;
};

extern struct strict_state strict_state;

#endif
