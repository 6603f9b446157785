/* The kernels that are compiled while the program runs, one at a time, on a thread of their own. */
#ifndef FERRY_KERNELS_COMPILE_QUEUE_H
#define FERRY_KERNELS_COMPILE_QUEUE_H

#include "kernels/compile/compiler.h"

/* In one process, those that failed too. None is ever unloaded. */
enum { MAX_COMPILATIONS = 1024 };

/* Of a struct kernel_form. */
enum form_state {
    FORM_NEW,
    FORM_WARMING, /* the program has no recorded kernel for it */
    FORM_QUEUED,
    FORM_BUILT, /* a caller must load it */
    FORM_LOADING,
    FORM_COMPILED,
    FORM_RECORDED,
    FORM_FAILED,  /* its compilation has the cause */
    FORM_REFUSED, /* it was not tried: refusal_of says why */
    FORM_EXITING, /* its image is about to be unloaded */
};

/* Why no more kernels of a skeleton will be compiled, or null. */
const char *refusal_of(enum skeleton skeleton);

/* Moves a form on from FORM_WARMING, and does not wait. */
void queue_compilation(struct kernel *kernel, const struct program *program,
                       enum skeleton skeleton);

/* Loads it if it is built. If `waits`, it ends as one of the states from FORM_COMPILED on. */
void finish_compilation(struct kernel_form *form, int device, bool waits);

#endif
