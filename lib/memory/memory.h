/* What the layers above ask of memory. */
#ifndef FERRY_MEMORY_MEMORY_H
#define FERRY_MEMORY_MEMORY_H

#include <ferry/memory.h>

/* Refuses a range that runs past the end of the block of Ferry's that it starts in, or that is in
   device memory of another device than `device`, or in host memory when that is a device. Foreign
   memory passes. Every small call pays for this, so it takes a few nanoseconds and no lock. */
ferry_status memory_check_range(const char *name, int device, const void *start, int64_t bytes);

/* Staging and scratch for work that is running now, from the device's pool of FERRY_MEM_DEVICE or
   FERRY_MEM_PINNED. Safe on any thread, inside stream work too; it never waits for a stream. */
struct scratch {
    void *data;
    void *block;
};

ferry_status scratch_take(int device, int kind, size_t bytes, struct scratch *scratch);

/* A zeroed scratch is a no-op. */
void scratch_give_back(struct scratch *scratch);

/* Refuses a reset that would free the home of a managed array. It changes nothing. */
ferry_status memory_check_release(int device);

/* Releases all that Ferry holds on the device, for a reset. No work is pending. */
ferry_status memory_release_device(int device);

#endif
