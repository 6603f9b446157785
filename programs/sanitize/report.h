/* Writing reports. Every function needs the tool's lock. */
#ifndef FERRY_SANITIZE_REPORT_H
#define FERRY_SANITIZE_REPORT_H

#include "sanitize/site.h"
#include "sanitize/state.h"

struct block;
struct step;

bool kind_is_skipped(enum finding_kind kind);

/* Counts a finding, and says whether to write it: not if it is skipped, or was written for the same
   places, of which the second may be null. After a yes come its sentence and the calls below. */
bool report_begin(enum finding_kind kind, const struct site *site, const struct site *other);

__attribute__((format(printf, 1, 2))) void report_text(const char *format, ...);

/* Within the sentence: `ferry_copy on stream 2 "halo"`, and `the block "psi"`. */
void report_device(int device);
void report_step_name(const struct step *step);
void report_block_name(const struct block *block);
void report_quoted(const char *name); /* after a space; nothing for null */

/* The lines after the sentence. A null block is host memory that is not Ferry's. */
void report_place(const char *what, const struct site *site);
void report_step(const struct step *step, const char *verb);
void report_block(const struct block *block, const void *address);

void report_end(const char *cure);

/* Outside any report, and with no lock. */
__attribute__((format(printf, 1, 2))) void report_note(const char *format, ...);

#endif
