#include "bare.h"

/* A long file name would slow each launch, and so flatter Ferry: see run_host_code. */
#line 1 "bench"

void run_bare_target(void *pair, int64_t repeats)
{
#if FERRY_OFFLOAD
    const struct pair *const views = pair;
    float *const dst = views->dst.data;
    const float *const src = views->src.data;
    const int64_t count = views->dst.extent[0];
    for (; repeats > 0; repeats--) {
#pragma omp target device(views->dst.device) is_device_ptr(dst, src)
        for (int64_t i = 0; i < count; i++)
            dst[i] = src[i];
    }
#else
    (void)pair;
    (void)repeats;
    bench_fail("a host build has no target region to time");
#endif
}

void run_bare_nowait(void *pair, int64_t repeats)
{
#if FERRY_OFFLOAD
    const struct pair *const views = pair;
    float *const dst = views->dst.data;
    const float *const src = views->src.data;
    const int64_t count = views->dst.extent[0];
    for (; repeats > 0; repeats--) {
#pragma omp target nowait depend(inout : dst[0]) device(views -> dst.device) is_device_ptr(dst, src)
        for (int64_t i = 0; i < count; i++)
            dst[i] = src[i];
    }
#pragma omp taskwait depend(inout : dst[0])
#else
    run_bare_target(pair, repeats);
#endif
}

void run_bare_axpy(void *pair, int64_t repeats)
{
    const struct pair *const views = pair;
    const float *const x = views->src.data;
    float *const y = views->dst.data;
    const int64_t count = views->dst.extent[0];
    for (; repeats > 0; repeats--) {
#pragma omp target device(views->dst.device) is_device_ptr(x, y)
        for (int64_t i = 0; i < count; i++)
            y[i] += 2 * x[i];
    }
}
