/* A new thread inherits its creator's signal mask and processors, which suit only the creator. */
#ifndef FERRY_RUNTIME_THREAD_STATE_H
#define FERRY_RUNTIME_THREAD_STATE_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

/* Starts a detached thread with a full stack and signals_block's mask. Returns an errno value. */
int thread_create(void *(*function)(void *), void *argument);

/* Blocks the signals that are sent to a process, so that the threads which the caller starts
   leave them to the program's own. */
void signals_block(sigset_t *before);
void signals_restore(const sigset_t *before);

/* Lets the calling thread run on any of the program's processors. It uses OpenMP. */
void thread_unbind(void);

/* Whether the calling thread has too little stack left to run a kernel. */
bool stack_is_nearly_full(void);

/* The stack that the environment asks OpenMP to give its threads, in bytes; or 0. */
size_t openmp_stack_bytes(void);

#endif
