#include "pair.h"

#include <string.h>

static void *side_memory(int device, int other, size_t bytes)
{
    if (device != FERRY_HOST || other == FERRY_HOST)
        return bench_alloc(device, bytes);
    void *pinned = NULL;
    CHECK(ferry_alloc(other, FERRY_MEM_PINNED, bytes, &pinned));
    return memset(pinned, 0, bytes);
}

struct pair pair_of_vectors(int dst_device, int src_device, int type, int64_t count)
{
    const size_t bytes = (size_t)count * ferry_type_size(type);
    struct pair pair = {.stream = FERRY_NOW};
    CHECK(ferry_view_init(&pair.dst, side_memory(dst_device, src_device, bytes), dst_device, type,
                          1, &count, NULL));
    CHECK(ferry_view_init(&pair.src, side_memory(src_device, dst_device, bytes), src_device, type,
                          1, &count, NULL));
    return pair;
}

void pair_free(const struct pair *pair)
{
    CHECK(ferry_free(pair->dst.data));
    CHECK(ferry_free(pair->src.data));
}

double pair_bytes(const struct pair *pair)
{
    int64_t count = 0;
    CHECK(ferry_view_count(&pair->dst, &count));
    return (double)count * (double)ferry_type_size(pair->dst.type);
}

void pair_write_source(const struct pair *pair, size_t bytes)
{
    /* A prime, so that no misplaced row lands on equal values. As floats or doubles they are all
       ordinary numbers, which matters to peers that multiply by one. */
    enum { PERIOD = 262139 };
    static uint32_t words[PERIOD];
    for (uint32_t i = 0; i < PERIOD; i++)
        words[i] = 0x3F800000U + i;
    for (size_t at = 0; at < bytes; at += sizeof words)
        CHECK(ferry_memcpy((char *)pair->src.data + at, pair->src.device, words, FERRY_HOST,
                           bytes - at < sizeof words ? bytes - at : sizeof words, FERRY_NOW));
}

void pair_verify(const struct pair *pair, const char *name)
{
    enum { SAMPLES = 200 };
    const size_t width = ferry_type_size(pair->dst.type);
    uint64_t state = 1;
    for (int sample = 0; sample < SAMPLES; sample++) {
        const char *dst = pair->dst.data;
        const char *src = pair->src.data;
        for (int i = 0; i < pair->dst.rank; i++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            const int64_t extent = pair->dst.extent[i];
            const int64_t index = sample == 0 ? extent - 1 : (int64_t)(state >> 24) % extent;
            dst += index * pair->dst.stride[i];
            src += index * pair->src.stride[i];
        }
        char got[16];
        char wanted[16];
        CHECK(ferry_memcpy(got, FERRY_HOST, dst, pair->dst.device, width, FERRY_NOW));
        CHECK(ferry_memcpy(wanted, FERRY_HOST, src, pair->src.device, width, FERRY_NOW));
        if (memcmp(got, wanted, width) != 0)
            bench_fail("%s gave a wrong result", name);
    }
}

void run_ferry_copy(void *pair, int64_t repeats)
{
    const struct pair *const views = pair;
    for (; repeats > 0; repeats--)
        CHECK(ferry_copy(&views->dst, &views->src, views->stream));
    CHECK(ferry_stream_sync(views->stream));
}
