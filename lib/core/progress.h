#ifndef FERRY_CORE_PROGRESS_H
#define FERRY_CORE_PROGRESS_H

#include "core/list.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A count that only rises, and that threads can sleep on. */
struct progress {
    _Alignas(64) _Atomic uint64_t count;
    _Alignas(64) _Atomic uint64_t wake_at; /* the least count that a sleeper wants; 0 if none */
    pthread_mutex_t lock;
    struct link sleepers; /* by the count that they want, so a rise wakes no others */
};

#define PROGRESS_INITIALIZER {.lock = PTHREAD_MUTEX_INITIALIZER}

/* Waits for a moment, awake. Returns whether the count was reached. */
bool progress_spin(const struct progress *progress, uint64_t count);

/* Spins, then sleeps. If the thread is cancelled meanwhile, its next public call ends it. */
void progress_wait(struct progress *progress, uint64_t count);

/* The same as a cancellation point, for a caller that holds nothing. */
void progress_wait_cancellably(struct progress *progress, uint64_t count);

/* As progress_wait, but gives up after that time and returns false. */
bool progress_wait_for(struct progress *progress, uint64_t count, int milliseconds);

/* One thread at a time. */
void progress_raise(struct progress *progress, uint64_t count);

#endif
