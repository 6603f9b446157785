/* Two kernels whose machine code amd-code.test reads. */
#include "kernels/gpu/arithmetic/arrival.h"
#include "kernels/gpu/launch.h"

#ifdef ARRIVAL
struct flag {
    bool last;
};

/* The last team reads what the first wrote. The sleep marks that place. */
void read_after_arrival(int *values)
{
#pragma omp target teams is_device_ptr(values)
    {
        struct flag flag;
        GPU_TEAM_SHARED(flag)
#pragma omp parallel default(firstprivate) GPU_SHARES(flag)
        {
            const struct gpu_thread self = gpu_this_thread();
            values[self.team] = 1;
            if (arrives_last(0, 0, self.teams, &flag.last, self.thread)) {
#ifdef __AMDGCN__
                __builtin_amdgcn_s_sleep(77);
#endif
                values[self.teams + self.thread] = values[self.thread];
            }
        }
    }
}
#else
void add_atomically(double *sum)
{
#pragma omp target teams distribute parallel for is_device_ptr(sum)
    for (int i = 0; i < 1000; i++) {
#pragma omp atomic
        DEVICE_OBJECT(double, (uintptr_t)(sum + i % 7)) += 1;
    }
}
#endif
