/* The devices that the OpenMP runtime offers. */
#ifndef FERRY_RUNTIME_DEVICE_H
#define FERRY_RUNTIME_DEVICE_H

#include "core/counters.h"
#include "core/settings.h"

#include <ferry/device.h>

/* Whether OMP_TARGET_OFFLOAD is that word. */
bool offload_policy_is(const char *word);

/* At most MAX_DEVICES. */
int device_count(void);
int device_default(void);

/* Sets the calling task's default device, and returns the value that restores it. */
int device_swap_default(int device);

ferry_status device_check_offload(const char *name, int device);

/* The runtime aborts on a bad number, so none gets past here. `name` is the argument's name. */
static inline ferry_status device_check(const char *name, int device)
{
    return device == FERRY_HOST ? FERRY_OK : device_check_offload(name, device);
}

/* A FERRY_KIND_ value. */
int device_kind(int device);

/* A build has either the CPU device or GPUs, never both. */
static inline bool device_is_gpu(int device)
{
    return (FERRY_OFFLOAD_NVIDIA || FERRY_OFFLOAD_AMD) && device != FERRY_HOST;
}

static inline bool device_uses_gpu_shape(int device)
{
    return FERRY_OFFLOAD && device != FERRY_HOST &&
           (device_is_gpu(device) || settings.gpu_shape_on_cpu);
}

#endif
