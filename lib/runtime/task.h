/* OpenMP's target tasks, which a task stream orders by their dependence on a token. */
#ifndef FERRY_RUNTIME_TASK_H
#define FERRY_RUNTIME_TASK_H

#include <stdbool.h>
#include <stddef.h>

/* Before the first task of a stream on the device. One thread at a time. */
void tasks_prepare(int device);

/* Whether this runtime can ever start a task without its creator's help. */
bool tasks_can_be_deferred(void);

/* Whether task_run leaves its work to run in the background. Once false it stays so. */
bool tasks_are_deferred(void);

/* How many deferred tasks can run at once, each on one of the runtime's helper threads. */
enum { MAX_HELPERS = 15 };
int tasks_at_once(void);

/* Whether this thread is running a deferred task. No code of the user's may run there. */
bool inside_deferred_task(void);

/* Whether a helper has the stack that Ferry's operations need. */
bool helpers_have_stack(void);

/* Whether the end of any thread would strand the tasks that are under way. */
bool tasks_need_all_threads(void);

/* Calls `run` on the host, in the token's order: from a task, or else now, after a wait. */
void task_run(char *token, void (*run)(void *), void *argument);

/* A dependence orders only siblings. Two tasks that one thread creates, the first not yet complete,
   are siblings if this gave the same value for both, other than UNKNOWN_PARENT. */
enum { UNKNOWN_PARENT = -1 };
int task_parent(void);

/* Copies part of one mapping by `target update nowait depend`, and does not count it. Where
   `nowait` would meet a fault of the runtime, the copy is complete on return. */
void task_update(char *token, int device, char *host, size_t bytes, bool to_device);

/* Waits for the calling task's children that depend on the token. */
void task_wait(char *token);

#endif
