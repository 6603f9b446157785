/* On AMD, this kernel links only with ROCm's device libraries. */
#include <complex.h>
#include <ferry.h>
#include <math.h>

int main(void)
{
    double real = ferry_default_device();
    double complex z = real + I;
#pragma omp target map(real, z)
    {
        real = exp(real);
        z *= z;
    }
    return real < 0 || z == 0;
}
