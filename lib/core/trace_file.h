/* The file of FERRY_TRACE: a JSON list of entries that is kept whole. */
#ifndef FERRY_CORE_TRACE_FILE_H
#define FERRY_CORE_TRACE_FILE_H

#include <ferry/base.h>

enum { TRACE_ENTRY_BYTES = 4096 };

/* Names the file after `pattern` and a rank, which may be NO_RANK. `opening` is the text up to the
   end of the list's first entry. `last_words` is a short entry to end with if the disk fills. */
ferry_status trace_file_open(const char *pattern, int rank, const char *opening,
                             const char *last_words);

/* Adds an entry, with the comma before it, whole or not at all. */
void trace_file_append(const char *entry, size_t length);

/* Later entries are dropped. */
void trace_file_close(void);

#endif
