/* The least that OpenMP asks for small work on a `struct pair` of dense floats: a `target` region
   around a plain loop. */
#ifndef FERRY_BENCH_BARE_H
#define FERRY_BENCH_BARE_H

#include "pair.h"

void run_bare_target(void *pair, int64_t repeats);
void run_bare_nowait(void *pair, int64_t repeats);
void run_bare_axpy(void *pair, int64_t repeats);

#endif
