/* Host memory that queued work has read or written, until the host has waited for that work.

   Only pages that the work covers are protected, so no right program meets one. Of its other bytes
   there is a snapshot, and a result holds poison there until the sync. Every function needs the
   tool's lock, unless it says otherwise. */
#ifndef FERRY_SANITIZE_GUARDS_H
#define FERRY_SANITIZE_GUARDS_H

#include "sanitize/step.h"

/* They may be read with no lock. The second counts each time that host pages are opened again. */
extern _Atomic int guard_count;
extern _Atomic uint64_t pages_reopened;

void guards_add(struct step *step, const struct access *access, struct block *block);
void guards_add_step(struct step *step);

/* Lifts the guards that running operations need lifted, and sets the rest again. */
void guards_update(void);

/* Ends the guards of the steps in the host's clock. */
void guards_release_synced(void);

/* Returns whether there were any. */
bool guards_drop_in(struct span range);

/* Ends all with no report. Their memory may be gone unless it `is_valid`. */
void guards_abandon(bool is_valid);

/* The call is given a number of 4 or 8 bytes, which may be a result's poison. It takes the lock. */
void guards_check_value(const void *value, int bytes, const char *call, const struct site *site);

/* Reports the guards that a fault, a system call or a free offends, and ends them. It takes the
   lock, but only if there are any, so a right program's signal handler may call it. */
enum deed { READS, WRITES, FREES };
void guards_check(struct span range, enum deed deed);

#endif
