/* Other libraries' transposes of a pair of views. Each gives false if it cannot do this one. */
#ifndef FERRY_BENCH_LAYOUT_PEERS_H
#define FERRY_BENCH_LAYOUT_PEERS_H

#include "pair.h"

/* Seconds for one transpose, at best. They are too slow to take turns with the rest. */
bool time_fftw(const struct pair *pair, double *seconds);
bool time_omatcopy(const struct pair *pair, double *seconds); /* by the fastest BLAS */

#endif
