/* Stores that bypass the cache, in the widest vectors of this compilation. */
#ifndef FERRY_KERNELS_CPU_STREAMING_H
#define FERRY_KERNELS_CPU_STREAMING_H

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { LINE_BYTES = 64 };

/* To an aligned address. Elsewhere than on x86 the hardware sees for itself that lines are whole.
 */
#define STREAMING_64(to, value) _mm512_stream_si512((void *)(to), (__m512i)(value))
#define STREAMING_32(to, value) _mm256_stream_si256((__m256i *)(void *)(to), (__m256i)(value))
#ifdef __x86_64__
#define STREAMING_16(to, value) _mm_stream_si128((__m128i *)(void *)(to), (__m128i)(value))
#else
#define STREAMING_16(to, value) __builtin_memcpy(to, &(value), sizeof(value))
#endif
#define STREAMING_PASTE(bytes) STREAMING_##bytes
#define STREAMING_OF(bytes)    STREAMING_PASTE(bytes)

#if defined(__AVX512F__)
#define STORE_STREAMING STREAMING_64
#elif defined(__AVX2__)
#define STORE_STREAMING STREAMING_32
#else
#define STORE_STREAMING STREAMING_16
#endif

/* Streaming stores are not ordered by the barrier that ends a kernel. */
static inline void finish_streaming(void)
{
#ifdef __x86_64__
    _mm_sfence();
#endif
}

#endif
