#include "kernels/cpu/launch.h"

#include "core/counters.h"
#include "core/fp_state.h"
#include "runtime/extensions.h"
#include "runtime/threads.h"

#ifdef _OPENMP
#include <omp.h>
#endif

struct launch {
    struct host_code code;
    cpu_kernel *kernel;
    const void *args;
    int device, threads;
    struct fp_state fp; /* the caller's, which a team's threads do not always inherit */
};

static void run_alone(const struct host_code *code)
{
    const struct launch *const launch = (const struct launch *)code;
    launch->kernel(launch->args, 0, 1);
}

static void run_in_team(const struct host_code *code)
{
#ifdef _OPENMP
    const struct launch *const launch = (const struct launch *)code;
    /* By value, which spares each thread a cache line of the caller's. */
    cpu_kernel *const kernel = launch->kernel;
    const void *const args = launch->args;
    const struct fp_state fp = launch->fp;
#pragma omp parallel num_threads(launch->threads) firstprivate(kernel, args, fp)
    {
        const struct fp_state own = fp_adopt(fp);
        kernel(args, omp_get_thread_num(), omp_get_num_threads());
        fp_restore(own);
    }
#else
    run_alone(code);
#endif
}

static void start_on_device(void *argument)
{
    const struct launch *const launch = argument;
    if (launch->device == FERRY_HOST) {
        launch->code.run(&launch->code);
        return;
    }
    count_launch(launch->device);
    extensions.run_host_code(launch->device, &launch->code);
}

void cpu_launch_in_runtime(int device, cpu_kernel *kernel, const void *args, int threads)
{
    struct launch launch = {{run_alone}, kernel, args, device, .threads = threads};
    if (threads <= 1) {
        start_on_device(&launch);
        return;
    }
    launch.code.run = run_in_team;
    launch.fp = fp_save();
    run_parallel_work(start_on_device, &launch);
}

int cpu_threads_available(void)
{
    return threads_available();
}

void cpu_keep_to_this_thread(void)
{
#ifdef _OPENMP
    omp_set_num_threads(1);
#endif
}
