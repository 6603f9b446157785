/* Device memory that the host cannot touch: one PROT_NONE arena for each device. */
#ifndef FERRY_SANITIZE_ARENA_H
#define FERRY_SANITIZE_ARENA_H

#include <stdbool.h>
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

/* Whether the address is in a live block. */
bool arena_holds(const void *address);

/* An arena is accessible while more opens than closes were made. NO_ARENA is ignored. If the
   program's own code may be running beside, blocks open only one by one, by arena_admit. */
void arena_open(int device);
void arena_close(int device);

/* As arena_open, but always all of it, for a moment's use by the tool. */
void arena_inspect(int device);

/* While the changes add up to more than 0, any thread may help one that has the arena open. */
void arena_lend(int device, int change);

bool arena_is_opened_by_this_thread(void);

/* The program's own code is about to run, beside whatever has an arena open. */
void arena_narrow(void);

/* After a fault: opens the block, if this thread has its arena open, or `may_help` one that has. */
bool arena_admit(const void *address, bool may_help);

/* Fills memory with STRICT_POISON: all of it up to a size, and the two ends of anything larger. */
void poison(void *memory, size_t bytes);
bool arena_poisons_all(size_t bytes);
size_t poisoned_prefix(const void *memory, size_t bytes);

__attribute__((format(printf, 1, 2))) _Noreturn void violation(const char *format, ...);

#endif
