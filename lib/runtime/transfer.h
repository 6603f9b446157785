#ifndef FERRY_RUNTIME_TRANSFER_H
#define FERRY_RUNTIME_TRANSFER_H

#include <ferry/base.h>

/* One blocking, counted transfer. Either side may be FERRY_HOST. */
ferry_status raw_transfer(void *dst, int dst_device, const void *src, int src_device, size_t bytes);

/* The same for a kernel's input, with one wait fewer on NVIDIA. It may miss a failure, which the
   kernel's launch then meets. */
ferry_status raw_upload_for_kernel(void *dst, int device, const void *src, size_t bytes);

#endif
