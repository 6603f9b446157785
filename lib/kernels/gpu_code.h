/* What a kernel may know where Clang compiles it for a GPU. GCC preprocesses once for all devices.
 */
#ifndef FERRY_KERNELS_GPU_CODE_H
#define FERRY_KERNELS_GPU_CODE_H

/* Whether this pass of the compiler makes code for a GPU. */
#if defined(__NVPTX__) || defined(__AMDGCN__)
#define GPU_CODE 1
#else
#define GPU_CODE 0
#endif

/* An address made from an integer would otherwise take the slower path that can reach any space. */
#if GPU_CODE && defined(__clang__)
#define IN_DEVICE_MEMORY __attribute__((address_space(1)))
#else
#define IN_DEVICE_MEMORY
#endif

#endif
