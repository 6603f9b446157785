/* Managed arrays, whose acquires order streams. Both functions need the tool's lock. */
#ifndef FERRY_SANITIZE_MANAGED_H
#define FERRY_SANITIZE_MANAGED_H

#include "layout/view.h"

bool is_managed_home(struct span range);

void managed_report_leaks(void);

#endif
