/* The text of ferry_memory_report. */
#ifndef FERRY_MEMORY_REPORT_H
#define FERRY_MEMORY_REPORT_H

#include <ferry/base.h>

struct report;

/* Adds a line. `label` may be null. */
void report_line(struct report *report, const char *what, int device, const void *address,
                 int64_t bytes, const char *label);

/* Checks a caller's label, and copies it with malloc. */
ferry_status label_copy(const char *label, char **copy);

#endif
