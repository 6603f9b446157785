/* The loop of saxpy.F90, for a Fortran compiler that cannot share Ferry's OpenMP runtime. */
#include <ferry.h>
#include <omp.h>
#include <stdbool.h>

/* Fortran passes the host arrays. OpenMP finds them in its present table, so nothing is copied. */
void own_loop(int n, float a, const float *x, float *y, int device)
{
#pragma omp target teams distribute parallel for device(device) if (target : device != FERRY_HOST)
    for (int i = 0; i < n; i++)
        y[i] += a * x[i];
}

bool own_loops_reach(int device)
{
    bool reached = false;
#pragma omp target map(tofrom : reached) device(device)
    reached = !omp_is_initial_device();
    return reached;
}
