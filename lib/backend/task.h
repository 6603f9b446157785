/* OpenMP's target tasks, and the settings of the threads that run queued work. */
#ifndef FERRY_BACKEND_TASK_H
#define FERRY_BACKEND_TASK_H

/* The runtime's threads that run target tasks in the background. With none, do not task_defer:
   the task would wait for the next taskwait. */
int task_helper_count(void);

/* Calls `run` on the host, from a `target nowait depend(inout: token[0])` task. */
void task_defer(char *token, void (*run)(void *), void *argument);

/* Waits for the calling task's children that depend on the token. */
void task_wait(char *token);

/* How many parallel regions enclose the caller. */
int task_level(void);

/* On a stream's worker: lets the threads of its kernels sleep soon after each. */
void worker_stop_spinning(void);

#endif
