/* From a kernel's text to its code, by way of a private folder. */
#ifndef FERRY_KERNELS_COMPILE_COMPILER_H
#define FERRY_KERNELS_COMPILE_COMPILER_H

#include "formula/kernel.h"
#include "kernels/compile/entry.h"

enum { CAUSE_BYTES = 320 };

struct compilation {
    enum skeleton skeleton;
    char *text;              /* until it is compiled */
    char *folder;            /* from then until it is loaded */
    char cause[CAUSE_BYTES]; /* of a failure */
    struct kernel_form *form;
    struct compilation *next;
};

/* Whether a skeleton's code has target regions. On a CPU the library's own call it. */
static inline bool has_regions(enum skeleton skeleton)
{
    return skeleton != SKELETON_CPU && FERRY_OFFLOAD && !FERRY_OFFLOAD_CPU;
}

/* The name and the text of each file that a kernel includes, and then null. */
extern const char *const private_files[];

/* Before the first compilation, on one of the program's threads: it copies the environment, which
   the program may change at any time. */
bool compiler_open(void);

/* Its name, with any options. */
const char *compiler_command(void);

/* If its name is a path, and no program is there: says so. Otherwise null. */
const char *compiler_absence(void);

/* These fail with a cause. The first needs what child_run does, and leaves the folder only if it
   succeeds. */
bool compilation_build(struct compilation *compilation);
const struct kernel_entry *compilation_load(struct compilation *compilation);
void compilation_discard(struct compilation *compilation);

#endif
