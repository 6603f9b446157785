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

/* Records a step's access, with no check. */
void history_add(struct history *history, struct step *step, const struct access *access);

/* Checks and records each of its accesses. */
void check_races(struct step *step);

#endif
