/* Device memory that the host cannot touch: one PROT_NONE arena for each device. */
#ifndef FERRY_TESTS_STRICT_ARENA_H
#define FERRY_TESTS_STRICT_ARENA_H

#include <stddef.h>

enum { ARENA_DEVICES = 4, NO_ARENA = -1 }; /* LLVM's CPU plugin always has four devices */

/* Returns NULL if the device would then hold more than cap bytes; a cap of 0 is none. */
void *arena_alloc(int device, size_t bytes, size_t cap);

/* Returns the size of the block. Aborts on a bad pointer or a write just outside the block. */
size_t arena_free(void *pointer);

/* The device that owns this address, or NO_ARENA. */
int arena_of(const void *address);

/* Aborts if the range starts in an arena and is not within one live block. */
void arena_check_range(const void *address, size_t bytes);

/* An arena is accessible while more opens than closes were made. NO_ARENA is ignored. */
void arena_open(int device);
void arena_close(int device);

/* Fills memory with STRICT_POISON: all of it up to 64 MiB, and the two ends of anything larger. */
void poison(void *memory, size_t bytes);

__attribute__((format(printf, 1, 2))) _Noreturn void violation(const char *format, ...);

#endif
