#include "runtime/device.h"

#include "core/error.h"
#include "runtime/helper.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

bool offload_policy_is(const char *word)
{
    const char *const policy = getenv("OMP_TARGET_OFFLOAD");
    return policy && strcasecmp(policy, word) == 0;
}

#if FERRY_OFFLOAD
#include <omp.h>

int device_count(void)
{
    /* Asking takes a lock in the runtime, and every call checks its device. When offload is
       disabled LLVM 19 still counts its devices, but runs their regions on the host. */
    static atomic_int known = -1;
    int count = atomic_load_explicit(&known, memory_order_relaxed);
    if (count < 0) {
        count = offload_policy_is("disabled") ? 0 : omp_get_num_devices();
        count = count < MAX_DEVICES ? count : MAX_DEVICES;
        atomic_store_explicit(&known, count, memory_order_relaxed);
    }
    return count;
}

int device_default(void)
{
    if (device_count() == 0)
        return FERRY_HOST;
    const bool guarded = registration_begin();
    const int device = omp_get_default_device();
    registration_end(guarded);
    return device == omp_get_initial_device() ? FERRY_HOST : device;
}

int device_swap_default(int device)
{
    const int before = omp_get_default_device();
    omp_set_default_device(device);
    return before;
}
#else
int device_count(void)
{
    return 0;
}

int device_default(void)
{
    return FERRY_HOST;
}

int device_swap_default(int device)
{
    return device;
}
#endif

ferry_status device_check_offload(const char *name, int device)
{
    const int count = device_count();
    if (device >= 0 && device < count)
        return FERRY_OK;
    if (count == 0)
        return FAIL(FERRY_ERR_DEVICE,
                    "%s names device %d, but this build for \"%s\" sees no device (ferry-info says "
                    "why); the host is FERRY_HOST",
                    name, device, FERRY_TARGETS);
    return FAIL(FERRY_ERR_DEVICE,
                "%s names device %d, but the devices are 0 to %d; the host is FERRY_HOST", name,
                device, count - 1);
}

#if FERRY_OFFLOAD_NVIDIA && FERRY_OFFLOAD_AMD
/* No OpenMP call names a device, but the image that runs there knows what it was compiled for. */
static int offload_kind(int device)
{
    int kind = FERRY_KIND_NVIDIA;
    count_launch(device);
#pragma omp target device(device) map(tofrom : kind)
    {
#ifdef __AMDGCN__
        kind = FERRY_KIND_AMD;
#else
        kind = FERRY_KIND_NVIDIA;
#endif
    }
    return kind;
}
#else
static int offload_kind(int device)
{
    (void)device;
    return FERRY_OFFLOAD_NVIDIA ? FERRY_KIND_NVIDIA
           : FERRY_OFFLOAD_AMD  ? FERRY_KIND_AMD
                                : FERRY_KIND_CPU;
}
#endif

int device_kind(int device)
{
    return device == FERRY_HOST ? FERRY_KIND_HOST : offload_kind(device);
}
