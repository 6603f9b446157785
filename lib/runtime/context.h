/* CUDA's contexts, which LLVM's runtime handles with two faults. With another runtime, or for
   another make of device, these calls do nothing. */
#ifndef FERRY_RUNTIME_CONTEXT_H
#define FERRY_RUNTIME_CONTEXT_H

#include <ferry/base.h>

#include <stdbool.h>

#define HAS_CONTEXTS (FERRY_LIBOMP && FERRY_OFFLOAD_NVIDIA)

void context_make_current(int device);

/* Before each kernel, on its thread. A launch needs its device's context to be the thread's, and
   the runtime sets that only when it allocates or transfers. Any construct of the user's may have
   changed it since. */
static inline void context_enter(int device)
{
    if (HAS_CONTEXTS && device != FERRY_HOST)
        context_make_current(device);
}

/* Whether a transfer there can fail unseen: omp_target_memcpy drops the status of its wait. */
bool context_hides_failures(int device);

/* Before such a transfer: takes what the next call needs, which a failed device would not give. */
void context_prepare(int device);

/* Such a failure ends the context, and CUDA then refuses to queue anything. This costs a wait. If
   it gives false, the device is lost from then on. */
bool context_is_alive(int device);

#endif
