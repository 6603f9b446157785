/* standard.c for a build without offload, where its routines do not link. There is no device, so
   only the count and a copy within the host are ever asked for. */
#include "runtime/standard.h"

#include <string.h>

int standard_device_count(void)
{
    return 0;
}

int standard_host_device(void)
{
    return 0;
}

int standard_default_device(void)
{
    return 0;
}

void standard_set_default_device(int device)
{
    (void)device;
}

void *standard_alloc(int device, size_t bytes)
{
    (void)device, (void)bytes;
    return NULL;
}

void standard_free(int device, void *base)
{
    (void)device, (void)base;
}

bool standard_copy(void *dst, int dst_device, const void *src, int src_device, size_t bytes)
{
    (void)dst_device, (void)src_device;
    memcpy(dst, src, bytes);
    return true;
}

char *standard_mapped_address(int device, const char *host)
{
    (void)device, (void)host;
    return NULL;
}

char *standard_try_association(int device, const char *host, size_t bytes, const char *memory)
{
    (void)device, (void)host, (void)bytes, (void)memory;
    return NULL;
}

void standard_enter_data(int device, const char *host, size_t bytes)
{
    (void)device, (void)host, (void)bytes;
}

void standard_release_data(int device, const char *host, size_t bytes)
{
    (void)device, (void)host, (void)bytes;
}

void standard_delete_data(int device, const char *host, size_t bytes)
{
    (void)device, (void)host, (void)bytes;
}

void standard_update(int device, char *host, size_t bytes, bool to_device)
{
    (void)device, (void)host, (void)bytes, (void)to_device;
}

void standard_update_nowait(char *token, int device, char *host, size_t bytes, bool to_device)
{
    (void)token, (void)device, (void)host, (void)bytes, (void)to_device;
}
