/* libomp's hidden helper threads, which run target tasks, and the way round two races in them. */
#ifndef FERRY_RUNTIME_HELPER_H
#define FERRY_RUNTIME_HELPER_H

#include <stdbool.h>

#if FERRY_LIBOMP && defined(__clang__) && defined(__linux__)
#define HAS_HELPERS 1
#else
#define HAS_HELPERS 0
#endif

/* How many run tasks; 0 if there are none. */
int helper_count(void);

/* While libomp starts its helpers, any other thread that it registers takes one of their numbers,
   and it aborts. So the helpers' start excludes whatever lies between these two calls: a thread's
   first use of OpenMP, or a parallel region. */
bool registration_begin(void);
void registration_end(bool began);

/* Runs `first_task`, which starts the helpers, unless that has been done. */
void helpers_start(void (*first_task)(void));

/* libomp gives a new task the current team of some helper. If that one is inside a parallel region,
   even a serial one, the task is lost or crashes. So another thread stands in for a helper. */
extern _Thread_local bool on_helper;

/* Runs work that may open a parallel region, safely from both races, and waits for it. */
void run_parallel_work(void (*run)(void *), void *argument);

/* For a thread of Ferry's, first thing. */
void worker_register(void);

#endif
