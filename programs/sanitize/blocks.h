/* The program's blocks, live and freed. Every function needs the tool's lock, unless it says so. */
#ifndef FERRY_SANITIZE_BLOCKS_H
#define FERRY_SANITIZE_BLOCKS_H

#include <ferry/memory.h>

#include "sanitize/arena.h"
#include "sanitize/report.h"
#include "sanitize/step.h"

/* A GPU's memory cannot be looked at. */
enum { CHECKS_CONTENTS = FERRY_OFFLOAD_CPU || !FERRY_OFFLOAD };

/* The accesses to one block that a later one could race with, oldest first. */
struct history {
    struct record *records;
    int count;
    int tidy_at;                  /* the count at which to look for records to drop */
    const struct lane *only_lane; /* null if they may be of several */
};

/* Which of its bytes have been written. */
struct shadow {
    int64_t unwritten; /* bytes; with none, nothing is checked */
    uint64_t *written; /* a bit for each byte; null while all or none are */
    uint64_t unseen_writes;
    bool is_poisoned;
    uint64_t passed[16]; /* digests of the latest accesses that need no second look */
    unsigned passes;
};

struct block {
    struct tree_node node, host_node;
    struct span range;
    int references;
    int device, kind;
    char *label;
    char *mapped;    /* the host array whose copy it is, or null */
    bool is_foreign; /* OpenMP gave it to the program, and not Ferry */
    bool is_freed;
    bool is_listed;     /* by its host array, among the live mappings */
    bool was_guarded;   /* when it went back to its pool */
    bool is_sealed;     /* freed host memory, which is protected until Ferry touches it */
    bool is_fenced;     /* device memory */
    bool may_be_shared; /* with its last owner's constructs on a token */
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

/* The first at or after `*from`, which it moves past that block. */
struct block *next_block(char **from);

/* Makes it a mapping's copy, and finds such a one, live, by an address in its host array. */
void block_set_mapped(struct block *block, char *host);
struct block *mapping_at(const void *host);

/* Finds the block of a new step's access, and reports memory that it must not use. */
void blocks_resolve(const struct step *step, struct access *access);

void blocks_report_leaks(void);

/* Managed arrays have no blocks. The second names the one whose latest view holds the address. */
bool is_managed_home(struct span range);
const char *managed_copy_at(const void *address, const struct site **born);
void managed_report_leaks(void);

/* Whether blocks_note_runtime_alloc was told of it. */
bool is_runtime_memory(const void *address);

/* Whether it is in no memory that a device can use. It lets go of the lock meanwhile. */
bool is_host_memory(const void *address);

/* These take the lock. Ferry refuses some pointers, but the program may not look at statuses. */
void blocks_report_refusal(const char *call, const void *address);
void blocks_report_wrong_device(const char *call, const void *address, int device);

/* The C library's free is given device memory. */
_Noreturn void refuse_host_free(const void *address);

/* A bit for each device on which OpenMP has given the program a block, by now. */
extern _Atomic unsigned devices_with_foreign_blocks;

/* Device memory comes from an arena and goes back, for whomever. */
void blocks_note_arena_alloc(struct span range, int device);
void blocks_note_arena_free(void *start);

/* And memory that the OpenMP runtime takes from malloc, which may be for a device. */
void blocks_note_runtime_alloc(struct span range);

/* Is told of a free that may concern a block or a guard. Says whether it has kept the memory, so
   that a use of a freed block does not meet another owner's data. */
bool blocks_intercept_free(void *memory, bool may_be_block);

/* Races */

void history_clear(struct history *history);

/* Records a step's access, with no check. */
void history_add(struct history *history, struct step *step, const struct access *access);

/* Whether it races with one that is recorded. */
bool check_access(struct step *step, const struct access *access, bool reports);

/* For a step whose one access is the first byte that a kernel's instruction touches. It narrows
   the window around that byte, to leave out the other pages where such a touch could race. */
enum company { ALONE, SHARES_BLOCK, SHARES_PAGE, RACES };
enum company check_touch(struct step *step, struct span *window, bool minds_strides);

/* Checks and records each of its accesses. */
void check_races(struct step *step);

/* A free is a write of the whole block, at the end of a stream, or with a null lane where the
   caller is. Checks it, and gives the step. */
struct step *check_free(struct block *block, struct lane *lane, const char *call,
                        const struct site *site);

/* Unwritten memory */

/* Counts what may have written device memory, and is no operation of Ferry's. It takes no lock. */
extern _Atomic uint64_t unseen_writes;

void shadow_start(struct shadow *shadow, int64_t bytes, bool is_poisoned);
void shadow_stop(struct shadow *shadow);

/* Checks what the access reads, and marks what it writes. A step that copies some unwritten bytes
   becomes unsure. */
void check_written(struct step *step, const struct access *access);

#endif
