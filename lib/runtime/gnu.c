/* What GCC's libgomp adds to the standard. */
#include "runtime/extensions.h"

#if FERRY_OFFLOAD_CPU
/* The CPU device runs each region's host code, so one region can enter any function by address. */
static void run_host_code(int device, const struct host_code *code)
{
#pragma omp target device(device) is_device_ptr(code)
    code->run(code);
}
#endif

const struct extensions extensions = {
#if FERRY_OFFLOAD_CPU
    .run_host_code = run_host_code,
#endif
    .defer = NULL, /* libgomp runs a `nowait` task only when its creator waits */
};
