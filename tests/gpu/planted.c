/* Kernels that tools/check-kernels must reject, each for the fault in its name. They never run. */
#include <omp.h>
#include <stdlib.h>

/* The optimiser cannot tell whether all threads could run `prepare`. */
void generic(float *x, int n, void (*prepare)(float *))
{
#pragma omp target teams is_device_ptr(x) firstprivate(prepare)
    {
        prepare(x);
#pragma omp parallel for
        for (int i = 0; i < n; i++)
            x[i]++;
    }
}

void globalised(float *x, int n)
{
#pragma omp target teams is_device_ptr(x)
    {
        float scale = x[0];
#pragma omp parallel for shared(scale)
        for (int i = 1; i < n; i++)
            x[i] *= scale;
    }
}

void stack(float *x, int n)
{
#pragma omp target teams distribute parallel for is_device_ptr(x)
    for (int i = 0; i < n; i++) {
        volatile float table[64];
        for (int k = 0; k < 64; k++)
            table[k] = x[k];
        x[i] = table[n % 64];
    }
}

void heap(void **x, int n)
{
#pragma omp target teams distribute parallel for is_device_ptr(x)
    for (int i = 0; i < n; i++)
        x[i] = malloc(8);
}

void narrow_contiguous(float *x, int n)
{
#pragma omp target teams distribute parallel for is_device_ptr(x)
    for (int i = 0; i < n; i++)
        x[i]++;
}

void unshared_tiled(float *x, int n)
{
#pragma omp target teams distribute parallel for is_device_ptr(x)
    for (int i = 0; i < n; i++)
        x[i]++;
}

void spilling(volatile double *x)
{
#pragma omp target teams thread_limit(1024) is_device_ptr(x)
#pragma omp parallel
    {
        double held[80];
#pragma unroll
        for (int k = 0; k < 80; k++)
            held[k] = x[k];
#pragma unroll
        for (int k = 0; k < 80; k++)
            x[k] = held[79 - k];
    }
}

void idle(float *x, int n)
{
#pragma omp target teams distribute parallel for is_device_ptr(x)
    for (int i = 0; i < n; i++)
        (void)x[i];
}

/* The exception: this must pass. */
void sound(float *x, int n)
{
#pragma omp target teams distribute parallel for is_device_ptr(x)
    for (int i = 0; i < n; i++)
        x[i]++;
}
