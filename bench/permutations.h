/* The shapes of the layout suite. */
#ifndef FERRY_BENCH_PERMUTATIONS_H
#define FERRY_BENCH_PERMUTATIONS_H

#include <ferry.h>

/* Axis 0 is fastest, and axis i of the output is axis axes[i] of the input. */
struct permutation {
    int rank;
    int axes[FERRY_MAX_RANK];
    int64_t extent[FERRY_MAX_RANK]; /* of the input */
};

struct permutations {
    const struct permutation *list;
    int count;
};

extern const struct permutations hptt_shapes, odd_shapes, cache_sized_shapes;

/* Ends the program, naming the line, if the file is not a list of permutations. */
struct permutations read_permutations(const char *path);

#endif
