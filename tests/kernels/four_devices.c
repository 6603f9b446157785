/* Linked with the stand-in driver in place of three of its functions. It makes four GPUs of the
 * one, and logs which of them each request is for. */
#include <stdint.h>
#include <stdio.h>

enum { DEVICES = 4 };

int cuDeviceGetCount(int *count)
{
    *count = DEVICES;
    return 0;
}

int cuDevicePrimaryCtxRetain(uintptr_t *context, int device)
{
    *context = (uintptr_t)device + 1;
    (void)fprintf(stderr, "context %d\n", device);
    return 0;
}

/* The runtime calls this before each allocation, transfer and launch. */
int cuCtxSetCurrent(uintptr_t context)
{
    (void)fprintf(stderr, "current %d\n", (int)context - 1);
    return 0;
}
