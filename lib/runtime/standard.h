/* All that Ferry asks of a device but kernels, in OpenMP 4.5 and nothing else. A build without
   offload has host_only.c instead. For lib/runtime alone: nothing here checks or counts. */
#ifndef FERRY_RUNTIME_STANDARD_H
#define FERRY_RUNTIME_STANDARD_H

#include <stdbool.h>
#include <stddef.h>

int standard_device_count(void);

/* As OpenMP numbers them. */
int standard_host_device(void);
int standard_default_device(void);
void standard_set_default_device(int device);

void *standard_alloc(int device, size_t bytes);
void standard_free(int device, void *base);
bool standard_copy(void *dst, int dst_device, const void *src, int src_device, size_t bytes);

/* The device address of one byte, or null. */
char *standard_mapped_address(int device, const char *host);

/* The device address that an association of the range with `memory` gives its last byte, or null if
   the runtime refuses the association. None is left. */
char *standard_try_association(int device, const char *host, size_t bytes, const char *memory);

/* These end the process if the device is full, or if the range is only partly mapped. */
void standard_enter_data(int device, const char *host, size_t bytes);
void standard_release_data(int device, const char *host, size_t bytes);
void standard_delete_data(int device, const char *host, size_t bytes);

/* These do nothing to a range that is not mapped. */
void standard_update(int device, char *host, size_t bytes, bool to_device);
void standard_update_nowait(char *token, int device, char *host, size_t bytes, bool to_device);

#endif
