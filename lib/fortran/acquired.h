/* The device views that ferry_managed_acquire has given out. A Fortran pointer does not say where
 * it points, and ferry_pointer_get() does not know these. */
#ifndef FERRY_FORTRAN_ACQUIRED_H
#define FERRY_FORTRAN_ACQUIRED_H

#include "fortran/shim.h"

/* False if the host is out of memory. */
bool acquired_add(const ferry_view *view);

void acquired_remove(const ferry_view *view);

/* The device of a view that holds the address, or FERRY_HOST. */
int acquired_device(const void *address);

#endif
