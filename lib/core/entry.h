/* The start of every public call: TRY(enter(__func__)). */
#ifndef FERRY_CORE_ENTRY_H
#define FERRY_CORE_ENTRY_H

#include "core/error.h"

#include <stdbool.h>

struct caller {
    const char *call; /* names failures and trace entries */
    uint64_t id;      /* 0 until the thread's first call; never reused */
    bool ready;       /* its next call has nothing to check */
};

/* For what the shortest calls read: a shared library's usual model makes each read a function call.
   glibc keeps room for this model even in libraries that are opened later. */
#ifdef __GLIBC__
#define QUICK_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#else
#define QUICK_THREAD_LOCAL _Thread_local
#endif

extern QUICK_THREAD_LOCAL struct caller caller;

ferry_status enter_slowly(void);

/* Fails on a bad setting, and in a forked child. */
static inline ferry_status enter(const char *call)
{
    struct caller *const self = &caller;
    self->call = call;
    return __builtin_expect(self->ready, 1) ? FERRY_OK : enter_slowly();
}

/* After a wait that held cancellation off. Else a loop of such calls could not be cancelled. */
static inline void cancel_at_next_entry(void)
{
    caller.ready = false;
}

/* For calls that are pure arithmetic, and so cannot fail for those reasons. */
static inline void enter_pure(const char *call)
{
    caller.call = call;
}

bool process_was_forked(void);

/* Whether the main thread has ended, or one that called Ferry. */
bool some_caller_ended(void);

/* Sets the function that each ending caller runs, before the OpenMP runtime sees it go. */
void on_caller_end(void (*hook)(void));

/* By pthread_exit. The process then lasts as long as any thread does. Seen only on Linux. */
bool main_thread_ended(void);
void on_main_thread_end(void (*hook)(void));

#endif
