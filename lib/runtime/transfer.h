#ifndef FERRY_RUNTIME_TRANSFER_H
#define FERRY_RUNTIME_TRANSFER_H

#include <ferry/base.h>

/* One blocking, counted transfer. Either side may be FERRY_HOST. */
ferry_status raw_transfer(void *dst, int dst_device, const void *src, int src_device, size_t bytes);

#endif
