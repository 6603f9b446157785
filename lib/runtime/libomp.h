/* libomp runs `nowait` constructs on hidden helper threads, and has faults there that standard
   OpenMP meets too. So these precautions go with that library, whatever --with-runtime says. They
   call nothing of libomp's, and with another library they do nothing. */
#ifndef FERRY_RUNTIME_LIBOMP_H
#define FERRY_RUNTIME_LIBOMP_H

#include <stdbool.h>

#if FERRY_LIBOMP && defined(__clang__) && defined(__linux__)
#define HAS_HELPERS 1
#else
#define HAS_HELPERS 0
#endif

/* How many run tasks; 0 if there are none, which helpers_start may be the first to find. */
int helper_count(void);

/* While LLVM 19 starts its helpers, any other thread that it creates takes one of their numbers,
   and it aborts. So the helpers' start excludes whatever lies between these two calls: a thread's
   first use of OpenMP, or a parallel region. */
bool registration_begin(void);
void registration_end(bool began);

/* Runs `first_task`, which starts the helpers, unless that has been done or would hang. */
void helpers_start(void (*first_task)(int device), int device);

#endif
