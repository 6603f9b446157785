/* Ferry's own threads. An idle one soon ends, and its team with it. But with libomp it is parked
   for as long as the main thread lives. */
#ifndef FERRY_RUNTIME_WORKER_H
#define FERRY_RUNTIME_WORKER_H

#include <ferry/base.h>

#include <stdbool.h>

struct worker;

/* Takes an idle worker, or makes one. worker_start must follow. */
ferry_status worker_reserve(struct worker **out);
void worker_start(struct worker *worker, void (*job)(void *), void *argument);

/* Whether a new one has yet to join OpenMP, which it must not do once the runtime has ended. */
bool a_worker_is_starting(void);

/* For a job that is about to return: if `finished` is null or says yes, its worker is idle from
   that same moment. So whoever learns that the job is over needs no new thread. */
bool worker_retire_if(bool (*finished)(void *), void *argument);

/* Each thread that opens a parallel region keeps a team, so only a few workers may. Whether the
   caller is a worker that may not; it gets the right if that is still to be had. Also true of any
   other thread that lacks the stack for a kernel. */
bool worker_must_borrow_team(void);

/* Runs the work on one of the few threads that are kept for their teams, and waits for it. False,
   with nothing done, if there is no such thread to be had. */
bool run_with_borrowed_team(void (*run)(void *), void *argument);

#endif
