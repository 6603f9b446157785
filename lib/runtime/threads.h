/* The host's threads, as OpenMP sees them. */
#ifndef FERRY_RUNTIME_THREADS_H
#define FERRY_RUNTIME_THREADS_H

/* For a thread of Ferry's, first thing. */
void worker_register(void);

/* Runs work that may open a parallel region on a CPU, where that is safe, and waits for it. */
void run_parallel_work(void (*run)(void *), void *argument);

/* The threads that such work would get for a region. */
int threads_available(void);

/* How many parallel regions enclose the caller. */
int parallel_level(void);

#endif
