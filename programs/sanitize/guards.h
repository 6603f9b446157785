/* Host memory that queued work reads or writes, until the host has waited for that work.

   Pages are protected: all of a pinned block's that the work meets, and elsewhere those that it
   covers. Of its other bytes there is a snapshot, and a result holds poison there until the sync.
   Every function needs the tool's lock, unless it says otherwise. */
#ifndef FERRY_SANITIZE_GUARDS_H
#define FERRY_SANITIZE_GUARDS_H

#include "sanitize/step.h"

/* It may be read with no lock. */
extern _Atomic int guard_count;

struct span pages_within(struct span range);
struct span pages_around(struct span range);

void guards_add(struct step *step, const struct access *access, struct block *block);
void guards_add_step(struct step *step);

/* Lifts the guards that running steps need lifted, and sets the rest again. */
void guards_update(void);

/* End the guards of the steps in a clock, and of those in the host's. */
void guards_release(const struct clock *clock);
void guards_release_synced(void);

/* Returns whether there were any. */
bool guards_drop_in(struct span range);

/* Ends all with no report. Their memory may be gone unless it `is_valid`. */
void guards_abandon(bool is_valid);

/* What a fault at the start of `touched` means. */
enum verdict {
    NOT_GUARDED,
    PAGE_IS_FREED, /* of its guard, so the instruction may run again */
    PAGE_IS_LENT,  /* for one instruction on other bytes; guards_restore_page takes it back */
};

enum verdict guards_judge_fault(struct span touched, bool writes, const struct site *site);
void guards_restore_page(char *address);

/* For a system call's buffer, and memory that the program frees. These take the lock. */
void guards_check_buffer(struct span range, bool writes);
void guards_check_free(struct span range);

#endif
