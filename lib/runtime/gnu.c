/* What GCC's libgomp adds to the standard, and the ways round its faults. libgomp.c has the one
   that any runtime needs. tests/runtime/test_gnu_faults.c shows each. */
#include "runtime/extensions.h"

#if FERRY_OFFLOAD
#include <omp.h>
#endif

#if FERRY_OFFLOAD_CPU
#include "gomp-device/device.h"

/* The CPU device runs each region's host code, so one region can enter any function by address. */
static void run_host_code(int device, const struct host_code *code)
{
#pragma omp target device(device) is_device_ptr(code)
    code->run(code);
}
#elif FERRY_OFFLOAD
#include <openacc.h>

/* libgomp 12 to 16 counts GPUs for which the library has no image, and runs their regions on the
   host, with device pointers. Which numbers they have it does not say, so then none is used. */
static int count_usable_gpus(void)
{
    const int count = omp_get_num_devices();
    const int usable = (FERRY_OFFLOAD_NVIDIA ? acc_get_num_devices(acc_device_nvidia) : 0) +
                       (FERRY_OFFLOAD_AMD ? acc_get_num_devices(acc_device_radeon) : 0);
    return usable == count ? count : 0;
}

/* GCC preprocesses once for all devices, so a variant tells the images apart. These names
   may share an image with a program's. */
#pragma omp declare target
int ferry_kind_on_nvidia(void)
{
    return FERRY_KIND_NVIDIA;
}

int ferry_kind_on_amd(void)
{
    return FERRY_KIND_AMD;
}

#pragma omp declare variant(ferry_kind_on_nvidia)                                                  \
    match(construct = {target}, device = {arch("nvptx")})
#pragma omp declare variant(ferry_kind_on_amd) match(construct = {target}, device = {arch("gcn")})
int ferry_kind_here(void)
{
    return FERRY_KIND_UNKNOWN;
}
#pragma omp end declare target

static int ask_device_its_kind(int device)
{
    int kind = FERRY_KIND_UNKNOWN;
    count_launch(device);
#pragma omp target device(device) map(tofrom : kind)
    kind = ferry_kind_here();
    return kind;
}
#endif

#if FERRY_OFFLOAD
/* Over an entry, libgomp associates nothing. It gives 0 if that entry holds the range, and its copy
   starts at the given address. These three calls take a third of the time of two constructs. */
static bool has_entry(int device, const char *host, size_t bytes, const char *copy)
{
    return omp_target_is_present(host, device) &&
           omp_target_associate_ptr(host, copy, bytes, 0, device) == 0 &&
           omp_target_associate_ptr(host - 1, copy, bytes + 1, 0, device) != 0;
}
#endif

const struct extensions extensions = {
#if FERRY_OFFLOAD
    .has_entry = has_entry,
#endif
#if FERRY_OFFLOAD_CPU
    .device_count = ferry_gomp_device_count,
    .run_host_code = run_host_code,
#elif FERRY_OFFLOAD
    .device_count = count_usable_gpus,
    .device_kind = ask_device_its_kind,
#endif
    .defer = NULL, /* libgomp 12 to 16 runs a task outside a team only when its creator waits */
};
