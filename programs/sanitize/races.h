/* Steps that touch the same bytes, one writing, in no order. They need the tool's lock. */
#ifndef FERRY_SANITIZE_RACES_H
#define FERRY_SANITIZE_RACES_H

#include "sanitize/step.h"

/* The accesses to one block that a later one could race with, oldest first. */
struct history {
    struct record *records;
    int count, capacity;
    int tidy_at;                  /* the count at which to look for records to drop */
    const struct lane *only_lane; /* null if they may be of several */
};

void history_clear(struct history *history);

/* Host memory outside any block is freed, and its next owner's accesses are to other data. */
void history_forget_host(struct span range);

/* Records a step's access, with no check. */
void history_add(struct history *history, struct step *step, const struct access *access);

/* Checks and records each of its accesses. */
void check_races(struct step *step);

/* A free is a write of the whole block, at the end of a stream, or with a null lane where the
   caller is. Checks it, and gives the step. */
struct step *check_free(struct block *block, struct lane *lane, const char *call,
                        const struct site *site);

#endif
