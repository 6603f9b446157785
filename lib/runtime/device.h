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

/* Fails if there is no device, and the host must not silently stand in. */
ferry_status device_check_count(void);

/* Sets the calling task's default device, and returns the value that restores it. */
int device_swap_default(int device);

ferry_status device_check_offload(const char *name, int device);

/* The runtime aborts on a bad number, so none gets past here. `name` is the argument's name. */
static inline ferry_status device_check(const char *name, int device)
{
    return device == FERRY_HOST ? FERRY_OK : device_check_offload(name, device);
}

/* A GPU's driver takes no more work after some failures, and the runtime would abort at the next
   kernel or free. Such a device fails device_check. */
void device_lose(int device);
bool device_is_lost(int device);

/* Fails if a device that gave no memory may have another reason than being full. */
ferry_status device_check_refusal(int device);

/* A FERRY_KIND_ value. */
int device_kind(int device);

/* A FERRY_OPENMP_ value. */
int device_runtime(void);

/* A build's devices are CPUs, or GPUs, or of unknown make and so neither. The host is a CPU. */
static inline bool device_is_cpu(int device)
{
    return FERRY_OFFLOAD_CPU || device == FERRY_HOST;
}

static inline bool device_is_gpu(int device)
{
    return (FERRY_OFFLOAD_NVIDIA || FERRY_OFFLOAD_AMD) && device != FERRY_HOST;
}

enum shape_kind {
    SHAPE_PLAIN = FERRY_SHAPE_PLAIN,
    SHAPE_CPU = FERRY_SHAPE_CPU,
    SHAPE_GPU = FERRY_SHAPE_GPU,
};

/* The kernels that a device, or the host, runs. */
static inline enum shape_kind device_shape(int device)
{
    return (enum shape_kind)(device == FERRY_HOST ? settings.host_shape : settings.device_shape);
}

/* Whether kernels may start teams on the host's processors, unknown to run_parallel_work. The CPU
   shape calls that itself. The host has another shape only when the devices have too. */
static inline bool kernels_open_teams(void)
{
    return device_is_gpu(0) ? settings.host_shape != SHAPE_CPU : settings.device_shape != SHAPE_CPU;
}

/* The start of a function's arguments, for a device that has the CPU shape to call it with. */
struct host_code {
    void (*run)(const struct host_code *self);
};

#endif
