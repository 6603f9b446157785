#ifndef FERRY_CORE_PROGRESS_H
#define FERRY_CORE_PROGRESS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

/* A count that only rises, and that threads can sleep on. */
struct progress {
    _Alignas(64) _Atomic uint64_t count;
    _Alignas(64) _Atomic uint64_t wake_at; /* the least count that a sleeper wants; 0 if none */
    pthread_mutex_t lock;
    pthread_cond_t risen;
};

#define PROGRESS_INITIALIZER {.lock = PTHREAD_MUTEX_INITIALIZER, .risen = PTHREAD_COND_INITIALIZER}

/* Spins for a moment, then sleeps. */
void progress_wait(struct progress *progress, uint64_t count);

/* One thread at a time. */
void progress_raise(struct progress *progress, uint64_t count);

#endif
