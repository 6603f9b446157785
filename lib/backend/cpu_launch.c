#include "backend/cpu_launch.h"

#include "core/counters.h"

#ifdef _OPENMP
#include <omp.h>
#endif

struct launch {
    void (*start)(const struct launch *);
    cpu_kernel *kernel;
    const void *args;
    int threads;
};

static void run_shares(const struct launch *launch)
{
#ifdef _OPENMP
    if (launch->threads > 1) {
#pragma omp parallel num_threads(launch->threads)
        launch->kernel(launch->args, omp_get_thread_num(), omp_get_num_threads());
        return;
    }
#endif
    launch->kernel(launch->args, 0, 1);
}

void cpu_launch_in_runtime(int device, cpu_kernel *kernel, const void *args, int threads)
{
    const struct launch launch = {run_shares, kernel, args, threads};
#if FERRY_OFFLOAD_CPU
    if (device != FERRY_HOST) {
        /* LLVM's CPU device runs its image inside this process, so one region can enter any CPU
           shape by address, in the vector width chosen at run time, with no mapped argument. */
        const struct launch *const address = &launch;
        count_launch(device);
#pragma omp target device(device) is_device_ptr(address)
        address->start(address);
        return;
    }
#endif
    (void)device;
    run_shares(&launch);
}

int cpu_threads_available(void)
{
#ifdef _OPENMP
    return omp_get_active_level() < omp_get_max_active_levels() ? omp_get_max_threads() : 1;
#else
    return 1;
#endif
}

void cpu_keep_to_this_thread(void)
{
#ifdef _OPENMP
    omp_set_num_threads(1);
#endif
}
