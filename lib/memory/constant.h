/* Device copies of the tables that kernels read, such as long programs, found again by their bytes.
 */
#ifndef FERRY_MEMORY_CONSTANT_H
#define FERRY_MEMORY_CONSTANT_H

#include <ferry/base.h>

#include <stdbool.h>

struct constant;

/* Safe inside stream work. The copy stays at `*address` until it is released. */
ferry_status constant_hold(int device, const void *data, size_t bytes, struct constant **out,
                           const void **address);
void constant_release(struct constant *constant);

/* Frees a device's copies that nobody holds, and says whether there were any. */
bool constants_forget(int device);

#endif
