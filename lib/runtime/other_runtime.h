/* A process can hold both LLVM's runtime and GCC's, each with devices and mappings of its own. */
#ifndef FERRY_RUNTIME_OTHER_RUNTIME_H
#define FERRY_RUNTIME_OTHER_RUNTIME_H

#include <ferry/base.h>

/* Fails if the program, or a library that it has loaded, has `target` constructs that go to the
   runtime that Ferry does not use. It passes where it cannot tell, and where the device shares the
   host's memory. */
ferry_status other_runtime_check(int device);

#endif
