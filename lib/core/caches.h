/* The sizes of the processor's data caches, from which the CPU shape takes its own. */
#ifndef FERRY_CORE_CACHES_H
#define FERRY_CORE_CACHES_H

#include <stdint.h>

/* In bytes, of one cache each. `last` is an estimate if there is no third. */
struct caches {
    int64_t first, second, last;
};

/* From a folder laid out as Linux's for one processor. If that gives none, they are usual ones. */
struct caches caches_read(const char *folder);

#endif
