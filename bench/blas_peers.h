/* The BLAS libraries that Ferry is timed against. They share their names, so they are opened at run
   time. Include this before the tests' headers that call CBLAS(). */
#ifndef FERRY_BENCH_BLAS_PEERS_H
#define FERRY_BENCH_BLAS_PEERS_H

#include "harness.h"

/* Makes the i-th library the one that is called, and gives its name, or null after the last. */
const char *blas_choose(int i);

/* Of the chosen library, or null. */
void *blas_symbol(const char *name);

/* Times `ours` in turns with `theirs` on each library, and reports it against the fastest. With no
   library that can reach the device's memory, it only notes Ferry's speed. */
void blas_compare(const char *name, int device, struct contender ours, struct contender theirs,
                  const char *calls, double bytes, double target);

extern int blas_chosen;
void *blas_require(const char *name);

/* Each place looks its function up once for each library, as a linked call would. */
#define CBLAS(name)                                                                                \
    __extension__({                                                                                \
        static void *found[MAX_BLAS];                                                              \
        if (!found[blas_chosen])                                                                   \
            found[blas_chosen] = blas_require("cblas_" #name);                                     \
        (__typeof__(&cblas_##name))found[blas_chosen];                                             \
    })

#endif
