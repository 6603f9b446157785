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

typedef float four_floats __attribute__((vector_size(16)));

/* Its second loop has four loads, but each needs the one before. With its shared memory, a
   multiprocessor holds too few threads to make up for that. */
#define BATCHES(name, second_loop_waits)                                                           \
    void name(four_floats *x, int n)                                                               \
    {                                                                                              \
        _Pragma("omp target teams is_device_ptr(x)")                                               \
        {                                                                                          \
            float tile[10000];                                                                     \
            _Pragma("omp allocate(tile) allocator(omp_pteam_mem_alloc)")                           \
                _Pragma("omp parallel firstprivate(x, n)")                                         \
            {                                                                                      \
                tile[omp_get_thread_num()] = (float)n;                                             \
                add_batches(x, n, 0);                                                              \
                add_batches(x, n, second_loop_waits);                                              \
                x[0][0] = tile[n];                                                                 \
            }                                                                                      \
        }                                                                                          \
    }

static inline void add_batches(four_floats *x, int n, int waits)
{
#pragma nounroll
    for (int i = omp_get_thread_num(); i < n; i += omp_get_num_threads()) {
        four_floats loaded[4];
#pragma unroll
        for (int k = 0; k < 4; k++)
            loaded[k] = x[i + k * n + (waits && k ? (int)loaded[k - 1][0] : 0)];
#pragma unroll
        for (int k = 0; k < 4; k++)
            x[i + k * n] = loaded[3 - k];
    }
}

BATCHES(starved_words, 1)

/* The exceptions: these must pass. */
BATCHES(fed_words, 0)

void sound(float *x, int n)
{
#pragma omp target teams distribute parallel for is_device_ptr(x)
    for (int i = 0; i < n; i++)
        x[i]++;
}
