/* Managed arrays, whose acquires order streams. Every function needs the tool's lock. */
#ifndef FERRY_SANITIZE_MANAGED_H
#define FERRY_SANITIZE_MANAGED_H

#include "layout/view.h"

bool is_managed_home(struct span range);

/* Add to a report, if the address is in an array's latest view on a device; the first says so. */
bool managed_report_name(const void *address);
void managed_report_origin(const void *address);

void managed_report_leaks(void);

#endif
