/* Per-device counts of launches, transfers, allocations and waits. The host is never counted. */
#ifndef FERRY_CORE_COUNTERS_H
#define FERRY_CORE_COUNTERS_H

#include <ferry/counters.h>

#include <stdbool.h>

enum { MAX_DEVICES = 64 };

void count_launch(int device);
void count_transfer(int dst_device, int src_device, size_t bytes);
void count_allocation(int device);

/* Before a thread blocks for a stream of the device. Gives the start for trace_waited(). */
int64_t count_wait(int device);

/* Whether anything has been counted on it. */
bool device_was_used(int device);

ferry_status counter_read(int device, int key, int64_t *value);

#endif
