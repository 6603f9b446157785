#include "runtime/device.h"

#include "core/error.h"
#include "runtime/context.h"
#include "runtime/extensions.h"
#include "runtime/libgomp.h"
#include "runtime/libomp.h"
#include "runtime/one_image.h"
#include "runtime/standard.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

bool offload_policy_is(const char *word)
{
    const char *const policy = getenv("OMP_TARGET_OFFLOAD");
    return policy && strcasecmp(policy, word) == 0;
}

/* Asking takes a lock in the runtime, and every call checks its device. */
static atomic_int known = -1;
static atomic_bool lost[MAX_DEVICES];
static atomic_bool missed;
static bool forked, gpus_are_parents;

#if FERRY_OFFLOAD && !FERRY_OFFLOAD_CPU
/* A GPU's driver does not work in the child of a process that has started it. LLVM's runtime does
   that as the library loads, and libgomp when it is first asked for devices. */
static void leave_gpus_to_parent(void)
{
    forked = true;
    if (device_is_gpu(0) && (FERRY_LIBOMP || known > 0)) {
        gpus_are_parents = true;
        known = 0;
    }
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    (void)pthread_atfork(NULL, NULL, leave_gpus_to_parent);
}
#endif

static ferry_status refuse_child(int device)
{
    return FAIL(FERRY_ERR_FORKED,
                "this process was forked after the OpenMP runtime had started, and a GPU such as "
                "device %d stays with the parent; have the child exec, or load the library itself",
                device);
}

void device_lose(int device)
{
    lost[device] = true;
}

bool device_is_lost(int device)
{
    return HAS_CONTEXTS && device != FERRY_HOST && lost[device];
}

static ferry_status check_not_lost(int device)
{
    if (device_is_lost(device))
        return FAIL(FERRY_ERR_RUNTIME,
                    "device %d has failed, and its driver takes no more work from this process",
                    device);
    return FERRY_OK;
}

ferry_status device_check_refusal(int device)
{
    if (forked && !device_is_cpu(device))
        return refuse_child(device);
    if (HAS_CONTEXTS && device != FERRY_HOST)
        (void)context_is_alive(device);
    return check_not_lost(device);
}

/* When offload is disabled LLVM 19 still counts its devices, but runs their regions on the host. */
int device_count(void)
{
    int count = atomic_load_explicit(&known, memory_order_acquire);
    if (count < 0) {
        const bool disabled = offload_policy_is("disabled");
        missed = !disabled && cpu_devices_were_missed();
        count = disabled || missed        ? 0
                : extensions.device_count ? extensions.device_count()
                                          : standard_device_count();
        count = count < MAX_DEVICES ? count : MAX_DEVICES;
        atomic_store_explicit(&known, count, memory_order_release);
    }
    return count;
}

ferry_status device_check_count(void)
{
    if (device_count() > 0)
        return FERRY_OK;
    if (missed)
        return FAIL(FERRY_ERR_DEVICE,
                    "libgomp looked for devices before Ferry was loaded, or its plugins are not in "
                    "ferry/ beside the library; link or preload Ferry, or open it before the first "
                    "target construct or device routine, such as omp_get_num_devices");
    if (offload_policy_is("mandatory"))
        return FAIL(FERRY_ERR_DEVICE,
                    "OMP_TARGET_OFFLOAD is mandatory, but this build for \"%s\" sees no device",
                    FERRY_TARGETS);
    return FERRY_OK;
}

int device_default(void)
{
    /* The first call that names a missed device then gives the cause. */
    if (device_count() == 0)
        return missed ? 0 : FERRY_HOST;
    const bool guarded = registration_begin();
    const int device = standard_default_device();
    registration_end(guarded);
    return device == standard_host_device() ? FERRY_HOST : device;
}

int device_swap_default(int device)
{
    const int before = standard_default_device();
    standard_set_default_device(device);
    return before;
}

ferry_status device_check_offload(const char *name, int device)
{
    const int count = device_count();
    if (device >= 0 && device < count) {
        TRY(one_image_check());
        return check_not_lost(device);
    }
    if (gpus_are_parents && device >= 0)
        return refuse_child(device);
    if (missed)
        return device_check_count();
    if (count == 0)
        return FAIL(FERRY_ERR_DEVICE,
                    "%s names device %d, but this build for \"%s\" sees no device (ferry-info says "
                    "why); the host is FERRY_HOST",
                    name, device, FERRY_TARGETS);
    return FAIL(FERRY_ERR_DEVICE,
                "%s names device %d, but the devices are 0 to %d; the host is FERRY_HOST", name,
                device, count - 1);
}

int device_kind(int device)
{
    if (device_is_cpu(device))
        return device == FERRY_HOST ? FERRY_KIND_HOST : FERRY_KIND_CPU;
    if (FERRY_OFFLOAD_NVIDIA + FERRY_OFFLOAD_AMD == 1)
        return FERRY_OFFLOAD_AMD ? FERRY_KIND_AMD : FERRY_KIND_NVIDIA;
    if (!extensions.device_kind)
        return FERRY_KIND_UNKNOWN;
    /* Asking takes a launch, and GCC's kernels need the answer for each of theirs. */
    static atomic_int answers[MAX_DEVICES];
    _Static_assert(FERRY_KIND_HOST == 0, "no GPU answers 0");
    if (!answers[device])
        answers[device] = extensions.device_kind(device);
    return answers[device];
}

int device_runtime(void)
{
    return FERRY_RUNTIME_LLVM  ? FERRY_OPENMP_LLVM
           : FERRY_RUNTIME_GNU ? FERRY_OPENMP_GNU
                               : FERRY_OPENMP_STANDARD;
}
