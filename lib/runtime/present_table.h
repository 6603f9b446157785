/* OpenMP's table of mapped host ranges. */
#ifndef FERRY_RUNTIME_PRESENT_TABLE_H
#define FERRY_RUNTIME_PRESENT_TABLE_H

#include "runtime/raw_memory.h"

/* The device address of one byte, or null if it is not mapped. */
char *present_address(int device, const char *host);

/* A quick way to see that a range is still mapped to `copy`, for one that the caller is using.
   False tells nothing. */
bool present_confirms(int device, const char *host, size_t bytes, const char *copy);

/* `declare target` variables are not there until a device has loaded the program's images. */
void present_load_images(int device);

/* Whether every host array is its own copy there, with no entry in the table. */
bool present_everywhere(int device);

/* The first byte from `host` on, of those that it tries, that has a copy elsewhere; or null. OpenMP
   cannot ask about a range. This tries the last byte, and one in each `step`. */
const char *present_search(int device, const char *host, size_t bytes, size_t step);

/* Maps a range whose ends are not mapped, by `target enter data`, and gives its copy. That is the
   range itself on a device that shares the host's memory. Null if a mapping lies inside the range.

   The construct would end the process if the device were full. So the caller shows that it is not
   with `room`, at least `bytes` of device memory, which is freed here just before the construct. */
char *present_enter(int device, const char *host, size_t bytes, struct raw_memory room);

/* Ends such a mapping by `target exit data`, whatever references the user has added. */
void present_exit(int device, const char *host, size_t bytes);

/* Whether the user's own `exit data` can end such a mapping. */
bool present_user_can_end(void);

/* Adds or drops a reference to the entry that holds a mapped byte. */
void present_retain(int device, const char *host);
void present_release(int device, const char *host);

#endif
