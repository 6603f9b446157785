/* The host's threads, as OpenMP sees them. */
#ifndef FERRY_RUNTIME_THREADS_H
#define FERRY_RUNTIME_THREADS_H

/* Runs work that may open a parallel region on a CPU, where that is safe, and waits for it. It may
   go to another thread, with the caller's floating-point environment and name for failures. So it
   must not wait for a stream, or leave its result in thread-local storage. */
void run_parallel_work(void (*run)(void *), void *argument);

/* The threads that such work would get for a region. */
int threads_available(void);

/* How many regions of that size the processors hold at once. */
int teams_side_by_side(void);

/* How many parallel regions enclose the caller. */
int parallel_level(void);

/* Around a function of the user's, which may use OpenMP in any way, on this very thread. */
void user_code_begin(void);
void user_code_end(void);

#endif
