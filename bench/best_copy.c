#include "best_copy.h"

#include <string.h>

#ifdef _OPENMP
#include <omp.h>
#endif
#if FERRY_X86_DISPATCH
#include <immintrin.h>
#endif

enum { LINE = 64, AHEAD = 2048 };
enum method { MEMCPY, STREAM_16, STREAM_32, STREAM_64, STREAM_64_PREFETCHED, METHODS };

typedef void line_copy(char *dst, const char *src, size_t bytes);

static void by_memcpy(char *dst, const char *src, size_t bytes)
{
    memcpy(dst, src, bytes);
}

#if FERRY_X86_DISPATCH
#define STREAM_LOOP(name, isa, type, store, prefetch)                                              \
    __attribute__((target(isa))) static void name(char *dst, const char *src, size_t bytes)        \
    {                                                                                              \
        for (size_t at = 0; at < bytes; at += sizeof(type)) {                                      \
            if (prefetch)                                                                          \
                __builtin_prefetch(src + at + AHEAD, 0, 2);                                        \
            type value;                                                                            \
            memcpy(&value, src + at, sizeof value);                                                \
            store((void *)(dst + at), value);                                                      \
        }                                                                                          \
        _mm_sfence();                                                                              \
    }

STREAM_LOOP(stream_16, "sse2", __m128i, _mm_stream_si128, false)
STREAM_LOOP(stream_32, "avx2", __m256i, _mm256_stream_si256, false)
STREAM_LOOP(stream_64, "avx512f", __m512i, _mm512_stream_si512, false)
STREAM_LOOP(stream_64_prefetched, "avx512f", __m512i, _mm512_stream_si512, true)
#endif

/* Null if this processor lacks it. */
static line_copy *copy_by(int method)
{
#if FERRY_X86_DISPATCH
    if (method == STREAM_16)
        return stream_16;
    if (method == STREAM_32 && __builtin_cpu_supports("avx2"))
        return stream_32;
    if (method >= STREAM_64 && __builtin_cpu_supports("avx512f"))
        return method == STREAM_64 ? stream_64 : stream_64_prefetched;
#endif
    return method == MEMCPY ? by_memcpy : NULL;
}

/* Streaming stores need whole, aligned lines; the first and the last thread see to the ends. */
static void copy_share(const struct best_copy *copy, size_t part, size_t parts)
{
    char *const dst = copy->dst;
    const char *const src = copy->src;
    const size_t to_line = -(uintptr_t)dst % LINE;
    const size_t head = to_line < copy->bytes ? to_line : copy->bytes;
    const size_t lines = (copy->bytes - head) / LINE;
    const size_t start = head + lines * part / parts * LINE;
    const size_t end = head + lines * (part + 1) / parts * LINE;
    if (part == 0)
        memcpy(dst, src, head);
    copy_by(copy->method)(dst + start, src + start, end - start);
    if (part + 1 == parts)
        memcpy(dst + end, src + end, copy->bytes - end);
}

static void run_threaded(void *context, int64_t repeats)
{
    for (; repeats > 0; repeats--) {
#ifdef _OPENMP
#pragma omp parallel
        copy_share(context, (size_t)omp_get_thread_num(), (size_t)omp_get_num_threads());
#else
        copy_share(context, 0, 1);
#endif
    }
}

static void run_alone(void *context, int64_t repeats)
{
    for (; repeats > 0; repeats--)
        copy_share(context, 0, 1);
}

#if FERRY_OFFLOAD
static void run_on_gpu(void *context, int64_t repeats)
{
    const struct best_copy *const copy = context;
    for (; repeats > 0; repeats--)
        if (omp_target_memcpy(copy->dst, copy->src, copy->bytes, 0, 0, copy->device, copy->device))
            bench_fail("omp_target_memcpy failed");
}
#endif

struct contender best_copy_of(struct best_copy *copy)
{
#if FERRY_OFFLOAD
    if (!bench_shares_memory(copy->device))
        return (struct contender){.run = run_on_gpu, .context = copy};
#endif
    struct best_copy trials[METHODS];
    struct contender contenders[METHODS + 1];
    int count = 0;
    for (int method = 0; method < METHODS; method++) {
        trials[method] = *copy;
        trials[method].method = method;
        if (copy_by(method))
            contenders[count++] =
                (struct contender){.run = run_threaded, .context = &trials[method]};
    }
    if (copy->bytes < 1 << 20)
        contenders[count++] = (struct contender){.run = run_alone, .context = &trials[MEMCPY]};
    bench_in_turns(contenders, count);

    struct contender best = contenders[0];
    for (int i = 1; i < count; i++)
        if (contenders[i].seconds < best.seconds)
            best = contenders[i];
    *copy = *(struct best_copy *)best.context;
    best.context = copy;
    return best;
}
