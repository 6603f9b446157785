#include "kernels/cpu/launch.h"

#include "core/counters.h"
#include "runtime/helper.h"

#ifdef _OPENMP
#include <omp.h>
#endif

struct launch {
    void (*start)(const struct launch *);
    cpu_kernel *kernel;
    const void *args;
    int device, threads;
};

static void run_alone(const struct launch *launch)
{
    launch->kernel(launch->args, 0, 1);
}

static void run_in_team(const struct launch *launch)
{
#ifdef _OPENMP
    /* By value, which spares each thread a cache line of the caller's. */
    cpu_kernel *const kernel = launch->kernel;
    const void *const args = launch->args;
#pragma omp parallel num_threads(launch->threads) firstprivate(kernel, args)
    kernel(args, omp_get_thread_num(), omp_get_num_threads());
#else
    run_alone(launch);
#endif
}

static void start_on_device(void *argument)
{
    const struct launch *const launch = argument;
#if FERRY_OFFLOAD_CPU
    if (launch->device != FERRY_HOST) {
        /* LLVM's CPU device runs its image inside this process, so one region can enter any CPU
           shape by address, in the vector width chosen at run time, with no mapped argument. */
        count_launch(launch->device);
#pragma omp target device(launch->device) is_device_ptr(launch)
        launch->start(launch);
        return;
    }
#endif
    launch->start(launch);
}

void cpu_launch_in_runtime(int device, cpu_kernel *kernel, const void *args, int threads)
{
    struct launch launch = {threads > 1 ? run_in_team : run_alone, kernel, args, device, threads};
    if (threads > 1)
        run_parallel_work(start_on_device, &launch);
    else
        start_on_device(&launch);
}

int cpu_threads_available(void)
{
#ifdef _OPENMP
    const bool guarded = registration_begin();
    /* A helper is inside a parallel region, but its stand-in is not. */
    const bool can_fork = on_helper || omp_get_active_level() < omp_get_max_active_levels();
    const int threads = can_fork ? omp_get_max_threads() : 1;
    registration_end(guarded);
    return threads;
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
