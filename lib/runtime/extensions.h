/* What one OpenMP runtime adds to the standard. Exactly one of llvm.c, gnu.c and none.c defines the
   table. Ferry is right with every member null; each says what happens then. */
#ifndef FERRY_RUNTIME_EXTENSIONS_H
#define FERRY_RUNTIME_EXTENSIONS_H

#include "runtime/device.h"

#include <stddef.h>

struct extensions {
    /* How many devices can run this build's kernels. Else all that OpenMP counts. */
    int (*device_count)(void);

    /* The FERRY_KIND_ of a device, in a build for several makes. Else it is of unknown make. */
    int (*device_kind)(int device);

    /* Has a kernel store CUDA's number for the device in device memory, or -1 for another make.
       Else a thread gets a CUDA context by a transfer, which waits. */
    void (*store_cuda_number)(int device, int *number);
    /* With `store_cuda_number`: opens and closes an interop object, which sets the context.
       Else the transfer does. */
    void (*open_interop)(int device);

    /* Calls host code from one target region on a CPU device, which the CPU shape needs. */
    void (*run_host_code)(int device, const struct host_code *code);

    /* FERRY_MEM_PINNED and FERRY_MEM_UNIFIED; null if refused. Else pinned memory is pageable, and
       only a CPU device has unified memory. */
    void *(*alloc_host_visible)(int device, int kind, size_t bytes);
    void (*free_host_visible)(int device, int kind, void *base);

    /* The device address of one byte, or null. Else asking takes two steps and a construct. */
    char *(*mapped_address)(int device, const char *host);

    /* Whether one entry starts at `host`, holds the range and has this copy. No other thread may be
       ending it. Else the addresses of both ends are asked for. */
    bool (*has_entry)(int device, const char *host, size_t bytes, const char *copy);

    /* Maps a range whose ends are not mapped, with a reference that no clause can drop. False, with
       nothing done, if a mapping lies inside it. Else a trial association finds that out, and the
       user's `exit data` can end Ferry's mappings. */
    bool (*hold_mapping)(int device, const char *host, size_t bytes);
    void (*drop_hold)(int device, const char *host, size_t bytes);

    /* Calls host code, which may issue constructs, from a task on the token that starts without
       the creator's help. Else a task stream has a worker, and once its token is taken it works
       during the call. */
    void (*defer)(char *token, void (*run)(void *), void *argument);
    /* With `defer`: whether this thread is in such a task, where no parallel region may open. */
    bool (*in_deferred_task)(void);
    /* With `defer`: whether the caller is in a `task` construct. */
    bool (*in_explicit_task)(void);

    /* The first thing that a thread of Ferry's does. */
    void (*start_worker)(void);
};

extern const struct extensions extensions;

#endif
