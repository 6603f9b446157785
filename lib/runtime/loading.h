/* When a file that has target regions may be loaded while the program runs. LLVM's runtime can hang
   or crash if any other thread is in a construct before the file's first launch. libgomp loads for
   NVIDIA under the device's lock, and holds only one image for AMD. */
#ifndef FERRY_RUNTIME_LOADING_H
#define FERRY_RUNTIME_LOADING_H

#include <stdbool.h>

/* Of each file that Ferry compiles. */
#define KERNEL_FILE "ferry-kernel.so"

/* Whether Ferry's own constructs must be kept out meanwhile. */
#define LOADING_EXCLUDES (FERRY_OFFLOAD && !FERRY_OFFLOAD_CPU && !FERRY_LIBGOMP)

/* A CPU device's region calls a loaded kernel by its host address, which OpenMP does not specify.
 */
#define PLAIN_KERNELS_CAN_RUN (!(FERRY_OFFLOAD_CPU && FERRY_RUNTIME_STANDARD))

/* Why it is not safe, or null. A user who `insists` is refused only what cannot work. */
const char *loading_obstacle(bool insists);

/* Round the loading and the first launches. Unless it `waits`, the first fails if a thread is in a
   construct. The caller may issue constructs between them. */
bool loading_begin(bool waits);
void loading_end(void);

/* A construct that goes on after its call cannot be kept out. */
void loading_forbid(void);

bool construct_begin(void);
void construct_end(const bool *began);

/* In each block that issues a construct, or calls a routine that takes a device. */
#if LOADING_EXCLUDES
#define IN_CONSTRUCT                                                                               \
    __attribute__((cleanup(construct_end), unused)) const bool in_construct = construct_begin()
#else
#define IN_CONSTRUCT (void)0
#endif

#endif
