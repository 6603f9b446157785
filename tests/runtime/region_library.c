/* A shared library with a target region, for loads_kernels.c. */
#include <omp.h>

/* Gives 0 on the host. */
int double_on_device(int x)
{
#pragma omp target map(x)
    x = omp_is_initial_device() ? 0 : 2 * x;
    return x;
}
