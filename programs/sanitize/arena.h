/* Device memory that the host cannot touch: one PROT_NONE arena for each device. Whoever has
   entered an arena opens the pages that it needs, and they close when the last has left. */
#ifndef FERRY_SANITIZE_ARENA_H
#define FERRY_SANITIZE_ARENA_H

#include "sanitize/access.h"

enum { ARENA_DEVICES = 4, NO_ARENA = -1 }; /* LLVM's CPU plugin always has four devices */

/* Returns NULL if the device would then hold more than its cap. */
void *arena_alloc(int device, size_t bytes);

/* Aborts on a bad pointer or a write just outside the block. */
void arena_free(void *pointer);

/* The device that owns this address, or NO_ARENA. */
int arena_of(const void *address);

/* Whether the range, which starts in an arena, is within one live block. */
bool arena_holds(const void *address, size_t bytes);

/* The room of one block, with its guard page. It is empty beyond them all. */
struct span arena_slot(const void *address);

/* Is told of a new limit of address space, which the arenas' reservation would count against. */
void arena_mind_limit(uint64_t bytes);

/* NO_ARENA is ignored. With the checks off nothing mends a fault, so entering opens every page. */
void arena_enter(int device);
void arena_leave(int device);
bool arena_is_entered(int device); /* by this thread; with NO_ARENA, whether any is */

void arena_open(struct span range, bool for_writing);

/* How many run on each device. The system does not fault on a page, so it may need all of theirs.
 */
extern _Atomic int stand_ins[ARENA_DEVICES];
void stand_ins_open_all(void);

/* Enters the range's arena, if it is in one, and opens it. Returns the device to leave. */
int arena_visit(struct span range);

/* How many threads are in it. `*entries` counts how often one has come. */
int arena_users(int device, uint64_t *entries);

/* What to open after a fault: its neighbourhood in the slot, which doubles with each fault there.
   It is empty where there is no memory. */
struct span arena_window(const void *address);

/* A fence is poison on both sides of a block, or of the part of one that the program was given. The
   one before it reaches back to the start of a page. From within the arena, this sets one, or else
   gives its first changed byte or null. */
enum { FENCE_BYTES = 64 };
const char *arena_fence(struct span range, bool sets);
uint32_t arena_fence_word(const void *address);

#endif
