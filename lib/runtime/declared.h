/* GCC's CPU devices run a region's host code, which names the host's own `declare target`
   variables. A copy of one would be a copy that no region sees. */
#ifndef FERRY_RUNTIME_DECLARED_H
#define FERRY_RUNTIME_DECLARED_H

#include <ferry/base.h>

#include <stddef.h>

/* Fails on those devices if the range meets such a variable, or one points into it. It passes where
   it cannot tell. */
ferry_status declared_check(const char *host, size_t bytes);

#endif
