/* Whose each thread is, and whether the program's own code may be running. None needs a lock. */
#ifndef FERRY_SANITIZE_THREADS_H
#define FERRY_SANITIZE_THREADS_H

#include <stdbool.h>

bool this_thread_is_main(void);

/* It serves parallel regions, on the host or in a kernel. */
bool this_thread_is_openmps(void);

/* It is OpenMP's, or a callback started it. */
bool this_thread_may_be_helper(void);

/* Whether no code of the program's could touch a device's memory while this thread has it open. */
bool host_is_still(void);

/* Around the time that the host stays in a call for queued work to run. */
void host_begins_waiting(void);
void host_ends_waiting(void);

#endif
