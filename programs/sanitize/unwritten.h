/* Reads of device memory that nothing has written. Ferry's writes are known to the byte. What else
   may have written, such as the user's kernel, is known by whether the poison is still there. */
#ifndef FERRY_SANITIZE_UNWRITTEN_H
#define FERRY_SANITIZE_UNWRITTEN_H

#include "sanitize/step.h"

/* A GPU's memory cannot be looked at. */
enum { CHECKS_CONTENTS = FERRY_OFFLOAD_CPU || !FERRY_OFFLOAD };

struct shadow {
    int64_t unwritten; /* bytes; with none, nothing is checked */
    uint64_t *written; /* a bit for each byte; null while all or none are */
    uint64_t unseen_writes;
    bool is_poisoned;
};

/* Counts what may have written device memory, and is no operation of Ferry's. It takes no lock. */
extern _Atomic uint64_t unseen_writes;

/* The rest need the tool's lock. */
void shadow_start(struct shadow *shadow, int64_t bytes, bool is_poisoned);
void shadow_stop(struct shadow *shadow);

/* Checks what the access reads, and marks what it writes. */
void check_written(const struct step *step, const struct access *access);

#endif
