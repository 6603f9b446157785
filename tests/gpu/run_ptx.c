/* Runs the kernel `planted`, whose PTX is the argument, in 2 teams of 64 threads, on a block of 4
   KiB. Then prints the traffic. */
#include "emulator/probe.h"

#include <stdio.h>

typedef void *handle;
int cuInit(int), cuCtxCreate_v2(handle *, int, int), cuMemAlloc_v2(uint64_t *, size_t),
    cuLinkCreate_v2(int, void *, void *, handle *), cuLinkAddData_v2(handle, int, const char *),
    cuLinkComplete(handle, void **), cuModuleLoadDataEx(handle *, void *),
    cuModuleGetFunction(handle *, handle, const char *),
    cuLaunchKernel(handle, int, int, int, int, int, int, int, handle, void **, void **);

int main(int argc, char **argv)
{
    struct probe *const probe = &emulator_probe;
    handle context, link, image, module, kernel;
    void *extra[] = {(void *)1, &probe->first, (void *)2, &(size_t){sizeof probe->first}, NULL};
    probe->bytes = 4096;
    if (argc != 2 || cuInit(0) || cuCtxCreate_v2(&context, 0, 0) ||
        cuMemAlloc_v2(&probe->first, probe->bytes) || cuLinkCreate_v2(0, NULL, NULL, &link) ||
        cuLinkAddData_v2(link, 1, argv[1]) || cuLinkComplete(link, &image) ||
        cuModuleLoadDataEx(&module, image) || cuModuleGetFunction(&kernel, module, "planted") ||
        cuLaunchKernel(kernel, 2, 1, 1, 64, 1, 1, 0, NULL, NULL, extra))
        return 1;
    printf("loads: %d addresses, %d sectors, %d in flight; %d conflicts\n",
           (int)probe->loads.addresses, (int)probe->loads.sectors, (int)probe->in_flight,
           (int)probe->bank_conflicts);
}
