/* Checks and times one piece of work on the side that is linked in. */
#ifndef FERRY_BENCH_PEERS_MEASURE_H
#define FERRY_BENCH_PEERS_MEASURE_H

#include "side.h"

/* Work on arrays of `count` floats, with x set to known values. `host` has `host_count` floats. */
struct work measure_arrays(int64_t count, int64_t host_count);

/* The same arrays with another x, of doubles. */
struct work measure_doubles(struct work arrays, int64_t host_count);

/* The median seconds for one run. A wrong result ends the program. */
double measure(const char *name, const struct work *work, int turns);

#endif
