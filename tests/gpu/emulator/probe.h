/* What a test can set and see in the emulator. It finds `emulator_probe` with dlsym. */
#ifndef FERRY_TESTS_GPU_EMULATOR_PROBE_H
#define FERRY_TESTS_GPU_EMULATOR_PROBE_H

#include <stdbool.h>
#include <stdint.h>

/* Sums over the requests of warps: distinct addresses, their bytes, and their 32-byte sectors. */
struct traffic {
    int64_t requests, addresses, bytes, sectors;
};

extern struct probe {
    bool spoil_next[8]; /* for each GPU: its next transfer stops half way, and the wait says so */
    bool sampling;      /* a launch then runs only `sample` teams, the last among them */
    uint32_t sample;
    uint64_t first, bytes; /* of the memory to watch; with none, nothing below is counted */
    struct traffic loads, stores;
    int64_t bank_conflicts; /* the further passes that requests to shared memory needed */
    int64_t in_flight; /* the most that a warp loaded before it waited, times the resident warps */
} emulator_probe;

#endif
