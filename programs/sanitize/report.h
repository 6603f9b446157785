/* Writing reports. Every function needs the tool's lock. */
#ifndef FERRY_SANITIZE_REPORT_H
#define FERRY_SANITIZE_REPORT_H

#include "sanitize/site.h"
#include "sanitize/state.h"

struct block;
struct step;

bool kind_is_skipped(enum finding_kind kind);

/* Counts a finding, and says whether it has begun a report with this sentence: not if it is
   skipped, or was written for the same places, of which the second may be null. */
__attribute__((format(printf, 4, 5))) bool report(enum finding_kind kind, const struct site *site,
                                                  const struct site *other, const char *format,
                                                  ...);

/* The lines after the sentence. The last names the block and the byte, or either, or neither. */
void report_place(const char *what, const struct site *site);
void report_step(const struct step *step, const char *verb);
void report_end(const struct block *block, const void *address, const char *cure);

/* Phrases for the sentence, which last until it is written. They give `ferry_copy on stream 2
   "halo"` and `the block "psi"`. A null block is host memory that is not Ferry's. */
__attribute__((format(printf, 1, 2))) const char *phrase(const char *format, ...);
const char *device_name(int device);
const char *step_name(const struct step *step);
const char *block_name(const struct block *block);
const char *quoted(const char *name); /* after a space; nothing for null */

/* Outside any report, and with no lock. */
__attribute__((format(printf, 1, 2))) void report_note(const char *format, ...);

#endif
