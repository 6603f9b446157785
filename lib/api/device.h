#ifndef FERRY_API_DEVICE_H
#define FERRY_API_DEVICE_H

#include <stdint.h>

/* How often the device has been reset, for objects that hold its memory and outlive a reset. */
uint64_t device_resets(int device);

#endif
