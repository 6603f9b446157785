/* Two views, and the contenders that move one to the other. */
#ifndef FERRY_BENCH_PAIR_H
#define FERRY_BENCH_PAIR_H

#include "harness.h"

struct pair {
    ferry_view dst, src;
    ferry_stream *stream; /* synced once, after all repeats */
};

/* Dense vectors in new memory, for pair_free. */
struct pair pair_of_vectors(int dst_device, int src_device, int type, int64_t count);
void pair_free(const struct pair *pair);

double pair_bytes(const struct pair *pair);

/* Gives the source's first `bytes` contents in which neighbours differ. */
void pair_write_source(const struct pair *pair, size_t bytes);

/* Ends the program unless a sample of the destination's elements equals the source's. */
void pair_verify(const struct pair *pair, const char *name);

void run_ferry_copy(void *pair, int64_t repeats);

#endif
