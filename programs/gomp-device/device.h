/* CPU devices for GCC's OpenMP runtime. Each has memory of its own, and runs a target region's host
 * code on the mapped copies, so a missing update shows as it would on a GPU.
 *
 * plugin.c speaks libgomp's protocol, and calls these. They are a library apart, so that a program
 * can link its omp_is_initial_device, and so that the strict device can stand in front of them. */
#ifndef FERRY_GOMP_DEVICE_H
#define FERRY_GOMP_DEVICE_H

#include <stddef.h>

/* As many as LLVM has. */
enum { GOMP_DEVICES = 4, GOMP_DEVICE_HOST = -1 };

/* Hands the devices to libgomp, and returns how many: all to the first caller, and none to others.
 */
int ferry_gomp_device_offer(void);

/* How many libgomp has taken. */
int ferry_gomp_device_count(void);

/* NULL if there is no room. */
void *ferry_gomp_device_alloc(int device, size_t bytes);
void ferry_gomp_device_free(int device, void *block);

/* Either side may be GOMP_DEVICE_HOST. */
void ferry_gomp_device_copy(void *dst, int dst_device, const void *src, int src_device,
                            size_t bytes);

/* A thread_limit of 0 is none. */
void ferry_gomp_device_run(int device, void (*region)(void *), void *variables, int thread_limit);

#endif
