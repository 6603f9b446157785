/* Kernels on a CPU device. Ferry's are told what to open. The program's find every page closed, and
   each fault then tells one byte that they touch, and how. */
#ifndef FERRY_SANITIZE_KERNELS_H
#define FERRY_SANITIZE_KERNELS_H

#include "sanitize/arena.h"
#include "sanitize/step.h"

enum { MAX_TOUCHED_BLOCKS = 32, MAX_SAVED_PAGES = 32 };

struct kernel {
    /* The caller sets these. */
    int device;
    bool is_users;
    bool is_stand_in; /* any thread may help it, as a library's own cannot be told from others */
    struct site site;

    struct kernel *outer;
    struct step *callback;
    uint64_t entries; /* of the arena, when it began, or 0 if others were in it */
    int close_calls;  /* faults in pages that it shares with work that it does not follow */
    int touched_count, saved_count;
    struct {
        struct block *block;
        bool may_be_written;
    } touched[MAX_TOUCHED_BLOCKS];
    struct saved_page {
        struct span range;
        char *bytes;
    } saved[MAX_SAVED_PAGES];
};

/* These take the lock. A device of NO_ARENA is the host. */
void kernel_begin(struct kernel *kernel);
void kernel_end(struct kernel *kernel);

/* Is shown what the runtime will copy back from this thread's kernel, such as a reduction. */
void kernel_returns(struct span result);

/* Opens device memory, and judges the touch. False if this thread is no kernel's on that device. */
bool kernel_admit(struct span range, bool writes);

/* Of the program's kernel that this thread works for, or null. It needs the lock. */
const struct site *running_kernels_site(void);

/* The program's own target regions: what they are given, and where they run. */
struct region {
    const void *location; /* Clang's ident_t, or null */
    void *const *arguments;
    size_t count;
};

/* As struct site has it. */
const char *source_of(struct region region);

/* It is given this as a device address, or as a `firstprivate` number, which looks the same. */
void check_device_pointer(struct region region, const void *address);

/* It runs on the host. Reports an argument in a mapped array. */
void check_region_on_host(struct region region);

#endif
