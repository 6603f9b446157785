/**
 * @file
 * Counts of what Ferry has asked of each device since the process began.
 *
 * Counts only grow: read one before and after, and subtract. The user's own OpenMP constructs
 * are not counted, and neither is work that involves only the host.
 */
#ifndef FERRY_COUNTERS_H
#define FERRY_COUNTERS_H

#include "base.h"

#define FERRY_COUNT_LAUNCHES    1 /**< Key: kernels launched. */
#define FERRY_COUNT_TRANSFERS   2 /**< Key: transfers to and from the device. */
#define FERRY_COUNT_BYTES       3 /**< Key: bytes in those transfers. */
#define FERRY_COUNT_BYTES_IN    4 /**< Key: bytes that went to the device. */
#define FERRY_COUNT_BYTES_OUT   5 /**< Key: bytes that came from the device. */
#define FERRY_COUNT_ALLOCATIONS 6 /**< Key: blocks requested from the runtime, of any kind. */
/** Key: times that a thread was blocked by one of the device's streams. */
#define FERRY_COUNT_WAITS 7

/** Reads the counter that a `FERRY_COUNT_` key names. */
FERRY_API ferry_status ferry_counter_get(int device, int key, int64_t *value);

#endif
