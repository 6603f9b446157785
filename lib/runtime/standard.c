#include "runtime/standard.h"

#include "runtime/loading.h"

#include <omp.h>

int standard_device_count(void)
{
    return omp_get_num_devices();
}

int standard_host_device(void)
{
    return omp_get_initial_device();
}

int standard_default_device(void)
{
    return omp_get_default_device();
}

void standard_set_default_device(int device)
{
    omp_set_default_device(device);
}

void *standard_alloc(int device, size_t bytes)
{
    IN_CONSTRUCT;
    return omp_target_alloc(bytes, device);
}

void standard_free(int device, void *base)
{
    IN_CONSTRUCT;
    omp_target_free(base, device);
}

bool standard_copy(void *dst, int dst_device, const void *src, int src_device, size_t bytes)
{
    IN_CONSTRUCT;
    return omp_target_memcpy(dst, src, bytes, 0, 0, dst_device, src_device) == 0;
}

char *standard_mapped_address(int device, const char *host)
{
    IN_CONSTRUCT;
    char *copy = NULL;
    if (omp_target_is_present(host, device)) {
#pragma omp target data use_device_ptr(host) device(device)
        copy = (char *)host;
    }
    return copy;
}

char *standard_try_association(int device, const char *host, size_t bytes, const char *memory)
{
    IN_CONSTRUCT;
    if (omp_target_associate_ptr(host, memory, bytes, 0, device) != 0)
        return NULL;
    char *const last = standard_mapped_address(device, host + bytes - 1);
    (void)omp_target_disassociate_ptr(host, device);
    return last;
}

/* GCC 12 takes a pointer that only these constructs name for unused, hence the casts. */
void standard_enter_data(int device, const char *host, size_t bytes)
{
    IN_CONSTRUCT;
    (void)host;
#pragma omp target enter data map(alloc : host[0 : bytes]) device(device)
}

void standard_release_data(int device, const char *host, size_t bytes)
{
    IN_CONSTRUCT;
    (void)host;
#pragma omp target exit data map(release : host[0 : bytes]) device(device)
}

void standard_delete_data(int device, const char *host, size_t bytes)
{
    IN_CONSTRUCT;
    (void)host;
#pragma omp target exit data map(delete : host[0 : bytes]) device(device)
}

void standard_update(int device, char *host, size_t bytes, bool to_device)
{
    IN_CONSTRUCT;
    (void)host;
    if (to_device) { // NOLINT(bugprone-branch-clone): the clauses differ
#pragma omp target update to(host[0 : bytes]) device(device)
    } else {
#pragma omp target update from(host[0 : bytes]) device(device)
    }
}

void standard_update_nowait(char *token, int device, char *host, size_t bytes, bool to_device)
{
    IN_CONSTRUCT;
    loading_forbid();
    (void)token, (void)host;
    if (to_device) { // NOLINT(bugprone-branch-clone): the clauses differ
#pragma omp target update to(host[0 : bytes]) device(device) nowait depend(inout : token[0])
    } else {
#pragma omp target update from(host[0 : bytes]) device(device) nowait depend(inout : token[0])
    }
}
