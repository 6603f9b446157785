/* OpenMP's table of mapped host ranges. No call here can make the runtime abort or print. */
#ifndef FERRY_RUNTIME_PRESENT_TABLE_H
#define FERRY_RUNTIME_PRESENT_TABLE_H

#include <ferry/base.h>

#include <stdbool.h>

/* The device address of one byte, or null if it is not mapped. */
char *present_address(int device, const char *host);

/* Enters a range whose ends are not mapped, with the caller's device copy. False, with nothing
   entered, if part of it is mapped. The runtime keeps no count of references to such an entry. */
bool present_associate(int device, const char *host, size_t bytes, const void *copy);
void present_disassociate(int device, const char *host);

/* Adds or drops a reference to the entry that holds a mapped byte. */
void present_retain(int device, const char *host);
void present_release(int device, const char *host);

#endif
