/* The program's blocks, live and freed. Every function needs the tool's lock, unless it says so. */
#ifndef FERRY_SANITIZE_BLOCKS_H
#define FERRY_SANITIZE_BLOCKS_H

#include <ferry/memory.h>

#include "sanitize/races.h"
#include "sanitize/unwritten.h"

struct block {
    struct span range; /* first, as the key of the tree */
    int references;
    int device, kind;
    char *label;
    char *mapped;    /* the host array whose copy it is, or null */
    bool is_foreign; /* OpenMP gave it to the program, and not Ferry */
    bool is_freed;
    bool was_guarded; /* when it went back to its pool */
    bool is_sealed;   /* pinned, in its pool, and protected until Ferry touches it */
    struct site born, died;
    uint64_t serial;      /* of the host's latest call when it was made */
    struct step *freeing; /* its return to a pool */
    struct history history;
    struct shadow shadow;
};

/* It replaces all that were known in the range. */
struct block *block_add(struct span range, int device, int kind, const struct site *site);
void block_mark_freed(struct block *block, const struct site *site);
void block_set_sealed(struct block *block, bool sealed);

/* Null is allowed. */
struct block *block_hold(struct block *block);
void block_release(struct block *block);

/* One that shares a byte with the range, or null. */
struct block *block_in(struct span range);
struct block *block_at(const void *address);
void blocks_forget(struct span range);

/* `visit` may forget the block that it is given. */
void blocks_visit(void (*visit)(struct block *block, void *context), void *context);

/* Makes it a mapping's copy, and finds such a one, live, by an address in its host array. */
void block_set_mapped(struct block *block, char *host);
struct block *mapping_at(const void *host);

/* Finds the block of a new step's access, and reports memory that it must not use. */
void blocks_resolve(const struct step *step, struct access *access);

void blocks_report_leaks(void);

/* Whether blocks_note_runtime_alloc was told of it. */
bool is_runtime_memory(const void *address);

/* Whether it is in no memory that a device can use. It lets go of the lock meanwhile. */
bool is_host_memory(const void *address);

/* These take the lock. Ferry refuses some pointers, but the program may not look at statuses. */
void blocks_report_refusal(const char *call, const void *address);
void blocks_report_wrong_device(const char *call, const void *address, int device);

/* The C library's free is given device memory. */
void blocks_report_host_free(const void *address);

/* A bit for each device on which OpenMP has given the program a block, by now. */
extern _Atomic unsigned devices_with_foreign_blocks;

/* Device memory comes from an arena and goes back, for whomever. */
void blocks_note_arena_alloc(struct span range, int device);
void blocks_note_arena_free(void *start);

/* OpenMP is about to copy, perhaps for a construct or call of the program's. A clause may copy out
   what nothing wrote, so only a call `needs_written` bytes, and only in Ferry's blocks. */
void blocks_note_transfer(const void *dst, const void *src, size_t bytes, bool needs_written);

/* And memory that the OpenMP runtime takes from malloc, which may be for a device. */
void blocks_note_runtime_alloc(struct span range);

/* Is told of a free that may concern a block or a guard. Says whether it has kept the memory, so
   that a use of a freed block does not meet another owner's data. */
bool blocks_intercept_free(void *memory, bool may_be_block);

#endif
