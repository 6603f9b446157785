/* Kernels that are compiled ahead of time: the file that FERRY_RECORD writes, and those of its
   kernels that the program has. */
#ifndef FERRY_KERNELS_COMPILE_RECORDED_H
#define FERRY_KERNELS_COMPILE_RECORDED_H

#include "formula/kernel.h"
#include "kernels/compile/entry.h"

/* What a file of kernels starts with, and then the text of one, which the caller frees. */
extern const char kernels_heading[];
ferry_status kernel_source(const struct kernel *kernel, const struct program *program, char **text);

/* Adds the kernel to the file, unless it is there. */
ferry_status record_kernel(struct kernel *kernel, const struct program *program);

/* Each gives null if there is none. */
kernel_code *code_in(const struct kernel_entry *entry, enum skeleton skeleton);
kernel_code *recorded_code(const struct kernel *kernel, enum skeleton skeleton, int device);

/* Has the runtime load a file's image on the device, and on all others that are in use. False if
   the file's regions would run on the host instead. */
bool reaches_devices(const struct kernel_entry *entry, int device);

/* What is wrong with some of the program's recorded kernels, or null. */
const char *recorded_fault(void);

#endif
