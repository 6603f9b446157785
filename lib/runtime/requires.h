/* Comes first in every file that has device code, as OpenMP wants them all to agree. It must agree
   with the program too: on an MI300A, LLVM's runtime settles on a requirement of its own if the
   first images that it sees have none, and then aborts at the program's. */
#ifndef FERRY_RUNTIME_REQUIRES_H
#define FERRY_RUNTIME_REQUIRES_H

#if FERRY_UNIFIED_SHARED_MEMORY
#pragma omp requires unified_shared_memory
#endif

#endif
