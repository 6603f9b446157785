/* A program with no target region, which takes steps in the order of its arguments:
 *
 *   saxpy     a kernel of Ferry's
 *   start     a call that starts the device, without Ferry
 *   close     closes the library that was opened last
 *   FILE      opens a build of region_library.c, and runs its kernel */
#include <dlfcn.h>
#include <ferry.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

static int run_saxpy(void)
{
    float host[] = {1, 2, 3, 4};
    void *memory = NULL;
    if (ferry_alloc(0, FERRY_MEM_DEVICE, sizeof host, &memory) ||
        ferry_memcpy(memory, 0, host, FERRY_HOST, sizeof host, FERRY_NOW) ||
        ferry_saxpy(0, 2, 10, memory, 1, (float *)memory + 2, 1, FERRY_NOW) ||
        ferry_memcpy(host, FERRY_HOST, memory, 0, sizeof host, FERRY_NOW) || ferry_free(memory))
        return fprintf(stderr, "%s\n", ferry_last_error());
    return host[2] != 13 || host[3] != 24;
}

static int run_kernel_of(void *library)
{
    if (!library)
        return fprintf(stderr, "%s\n", dlerror());
    int (*const double_on_device)(int) = dlsym(library, "double_on_device");
    return double_on_device(21) != 42;
}

int main(int argc, char **argv)
{
    void *library = NULL;
    int failed = 0;
    for (int i = 1; !failed && i < argc; i++) {
        if (strcmp(argv[i], "saxpy") == 0) {
            failed = run_saxpy();
        } else if (strcmp(argv[i], "start") == 0) {
            omp_target_free(omp_target_alloc(1, 0), 0);
        } else if (strcmp(argv[i], "close") == 0) {
            failed = !library || dlclose(library);
        } else {
            library = dlopen(argv[i], RTLD_NOW);
            failed = run_kernel_of(library);
        }
    }
    return failed != 0;
}
