/* After pthread_exit in main, a process ends with its last thread. But libomp keeps the threads of
   finished teams asleep for ever, and Ferry's kernels open teams. */
#ifndef FERRY_RUNTIME_LAST_THREAD_H
#define FERRY_RUNTIME_LAST_THREAD_H

/* For the main thread, as it ends. Those threads are then ended once no other is left. */
void end_idle_threads_last(void);

#endif
