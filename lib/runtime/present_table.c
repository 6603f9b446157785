#include "runtime/present_table.h"

#if FERRY_OFFLOAD
#include <omp.h>

char *present_address(int device, const char *host)
{
    return omp_get_mapped_ptr(host, device);
}

bool present_associate(int device, const char *host, size_t bytes, const void *copy)
{
    if (omp_target_associate_ptr(host, copy, bytes, 0, device) != 0)
        return false;
    /* The runtime accepts an overlap here, and OpenMP cannot ask about a range. But LLVM looks an
       address up only in the last entry that starts at or below it, so any entry inside the range
       hides the range's last byte. */
    if (present_address(device, host + bytes - 1) == (const char *)copy + bytes - 1)
        return true;
    present_disassociate(device, host);
    return false;
}

void present_disassociate(int device, const char *host)
{
    (void)omp_target_disassociate_ptr(host, device);
}

/* One byte stands for the entry: a section that ran past its end would abort. */
void present_retain(int device, const char *host)
{
#pragma omp target enter data map(alloc : host[0 : 1]) device(device)
}

void present_release(int device, const char *host)
{
#pragma omp target exit data map(release : host[0 : 1]) device(device)
}
#else
/* Without offload these routines do not link, and there is no device to have a table. */
char *present_address(int device, const char *host)
{
    (void)device, (void)host;
    return NULL;
}

bool present_associate(int device, const char *host, size_t bytes, const void *copy)
{
    (void)device, (void)host, (void)bytes, (void)copy;
    return false;
}

void present_disassociate(int device, const char *host)
{
    (void)device, (void)host;
}

void present_retain(int device, const char *host)
{
    (void)device, (void)host;
}

void present_release(int device, const char *host)
{
    (void)device, (void)host;
}
#endif
