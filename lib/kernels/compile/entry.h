/* How the library finds the code of a kernel that was compiled apart from it. */
#ifndef FERRY_KERNELS_COMPILE_ENTRY_H
#define FERRY_KERNELS_COMPILE_ENTRY_H

#include "formula/pass.h"

/* Any may be null. */
struct kernel_entry {
    uint64_t key[2];
    kernel_code *cpu[3]; /* for each enum cpu_isa */
    kernel_code *plain, *gpu;
    /* For a file with regions: launches one, and says whether it ran on the device. */
    bool (*reaches_device)(int device);
    struct kernel_entry *next;
};

/* A file that FERRY_RECORD wrote calls this for each kernel, before main. Any library may meet a
   file of any other version, so it reads `entry` only if `build` is its own. */
FERRY_API void ferry_private_add_kernel(uint32_t build, struct kernel_entry *entry);

#endif
