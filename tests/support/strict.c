#include "support/strict.h"

#include <dlfcn.h>

#include "sanitize/state.h"
#include "support/support.h"

static struct strict_state absent;
static struct strict_state *state = &absent;

__attribute__((constructor)) static void find_strict_device(void)
{
    struct strict_state *preloaded = dlsym(RTLD_DEFAULT, "strict_state");
    if (preloaded)
        state = preloaded;
}

bool strict_present(void)
{
    return state != &absent;
}

void strict_reset(void)
{
    strict_cap(0);
    strict_delay(0);
    for (int fault = 0; fault < STRICT_FAULTS; fault++)
        strict_fail(fault, 0);
    for (int counter = 0; counter < STRICT_PEAK_BYTES; counter++)
        state->count[counter] = 0;
    state->count[STRICT_PEAK_BYTES] = state->count[STRICT_LIVE_BYTES];
}

void strict_cap(size_t bytes)
{
    state->cap = bytes;
}

void strict_fail(enum strict_fault fault, int64_t nth)
{
    state->fault_happened[fault] = false;
    state->calls_until_fault[fault] = nth;
}

bool strict_failed(enum strict_fault fault)
{
    return state->fault_happened[fault];
}

void strict_delay(int64_t max_microseconds)
{
    state->delay_seed += test_seed();
    state->max_delay_us = max_microseconds;
}

int64_t strict_count(enum strict_counter counter)
{
    require_strict();
    return state->count[counter];
}

void strict_allow(enum finding_kind kind)
{
    state->allowed |= 1U << kind;
}

void strict_allow_none(void)
{
    state->allowed = 0;
}

int64_t strict_findings(enum finding_kind kind)
{
    return state->findings[kind];
}
