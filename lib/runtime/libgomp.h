/* The ways round the faults of GCC's libgomp, which the standard runtime needs there too. */
#ifndef FERRY_RUNTIME_LIBGOMP_H
#define FERRY_RUNTIME_LIBGOMP_H

#include <stdbool.h>
#include <stddef.h>

/* libgomp looks for plugins once, at the first device routine or construct. Whether it did so
   without finding those of Ferry's CPU devices, in a build that has them. */
bool cpu_devices_were_missed(void);

/* In libgomp 12 to 16, omp_target_memcpy refuses to copy from one device to another. */
static inline bool copy_needs_relay(int dst_device, int src_device)
{
    return FERRY_LIBGOMP && dst_device >= 0 && src_device >= 0 && dst_device != src_device;
}

/* Copies between two devices by way of the host. */
bool relay_copy(char *dst, int dst_device, const char *src, int src_device, size_t bytes);

/* In a forked child, libgomp waits for ever for the team that the forking thread had. Whether the
   caller is that thread. */
bool team_was_lost(void);

#endif
