#include "kernels/gpu/launch.h"

#include "core/arithmetic.h"
#include "runtime/context.h"
#include "runtime/device.h"

#include <stdlib.h>

enum {
    /* HSA counts a grid's threads in 32 bits. This many teams fill any GPU many times over. */
    MAX_TEAMS = (1 << 22) - 1,
    MAX_CPU_THREADS = 16,
};

/* libomp prints a warning when all teams together ask for more threads than this. */
static int cpu_thread_budget(void)
{
    const char *const raised = getenv("KMP_TEAMS_THREAD_LIMIT");
    const int64_t limit = raised ? strtol(raised, NULL, 10) : omp_get_num_procs();
    return (int)max64(1, min64(min64(limit, omp_get_thread_limit()), MAX_CPU_THREADS));
}

/* This shape runs on the CPU device to be tested, so it should have several teams of several
   threads. With too few processors for both, the wanted grid's parity picks one. */
static struct gpu_grid shrink_for_cpu(struct gpu_grid wanted)
{
    const int budget = cpu_thread_budget();
    int64_t threads = budget >= 4 ? max64(2, budget / wanted.teams) : wanted.teams % 2 ? budget : 1;
    if (settings.gpu_threads)
        threads = budget;
    threads = min64(threads, wanted.threads);
    return (struct gpu_grid){(int)min64(wanted.teams, budget / threads), (int)threads};
}

struct gpu_grid gpu_launch_grid(int device, int64_t teams, int threads)
{
    const int64_t most = settings.gpu_teams ? min64(settings.gpu_teams, MAX_TEAMS) : MAX_TEAMS;
    const struct gpu_grid grid = {(int)max64(1, min64(teams, most)),
                                  (int)max64(1, min64(threads, GPU_MAX_THREADS))};
    count_launch(device);
    context_enter(device);
    return device_is_gpu(device) ? grid : shrink_for_cpu(grid);
}
