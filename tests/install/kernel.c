/* A kernel for kernel_caller.f90 and kernel_caller.cpp. */
#include <omp.h>

/* Doubles a mapped array, and returns whether that ran on the host. */
int double_mapped(int n, float *x)
{
    int on_host = 0;
#pragma omp target teams distribute parallel for reduction(| : on_host)
    for (int i = 0; i < n; i++) {
        x[i] *= 2;
        on_host |= omp_is_initial_device();
    }
    return on_host;
}

/* It would be 1 if the threads and the routine came from different runtimes. */
int count_threads(void)
{
    int threads = 0;
#pragma omp parallel num_threads(2) reduction(max : threads)
    threads = omp_get_thread_num() + 1;
    return threads;
}
