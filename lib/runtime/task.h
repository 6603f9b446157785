/* OpenMP's target tasks. */
#ifndef FERRY_RUNTIME_TASK_H
#define FERRY_RUNTIME_TASK_H

/* Before the first task_defer. One thread at a time. */
void tasks_prepare(void);

/* Calls `run` on the host, from a `target nowait depend(inout: token[0])` task. Only if there are
   helpers: without them the task might wait for the next taskwait. */
void task_defer(char *token, void (*run)(void *), void *argument);

/* Waits for the calling task's children that depend on the token. */
void task_wait(char *token);

/* How many parallel regions enclose the caller. */
int task_level(void);

#endif
