/* A program that another compiler than Ferry's builds, with a target region or without. */
#include <dlfcn.h>
#include <ferry.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    static int x[100];
#if WITH_REGION
#pragma omp target teams distribute parallel for if (x[0] < 0)
#else
#pragma omp parallel for
#endif
    for (int i = 0; i < 100; i++)
        x[i] = i;
    const char *const late = getenv("LATE_LIBRARY");
    if (ferry_map(0, x, sizeof x, FERRY_TO_DEVICE) || (late && !dlopen(late, RTLD_NOW)) ||
        ferry_unmap(0, x, sizeof x, FERRY_TO_HOST)) {
        puts(ferry_last_error());
        return 1;
    }
    puts("mapped");
    return 0;
}
