/* The start of a file of formulas' kernels. `gather` copies this file and all that it includes into
   a folder that is installed, and that the library also holds.

   A recorded file has every skeleton that the build can use. The library compiles only the one that
   FERRY_KERNEL_ALONE names, and for the CPU only the width that FERRY_KERNEL_ISA does. */
#ifndef FERRY_KERNELS_COMPILE_PRELUDE_H
#define FERRY_KERNELS_COMPILE_PRELUDE_H

#include "config.h"

/* Before the pragmas, after which GCC 8 no longer tells of the options. */
#include "formula/ieee.h"

#ifndef __OPTIMIZE__
#warning "Ferry's kernels are slow unless they are compiled with -O2."
#endif

/* For the bits of the interpreters. kernels/plain/local.mk has the reasons for GCC's others. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wignored-pragmas" /* GPUs lack the next */
#pragma float_control(precise, on)
#pragma clang fp reassociate(off)
#pragma clang fp contract(off)
#pragma clang diagnostic ignored "-Wpass-failed"
#elif FERRY_OFFLOAD && !FERRY_OFFLOAD_CPU
#pragma GCC optimize("fp-contract=off", "no-trapping-math", "stack-reuse=none",                    \
                     "no-tree-slp-vectorize", "no-reorder-blocks-and-partition", "no-jump-tables")
#else
#pragma GCC optimize("fp-contract=off", "no-trapping-math")
#endif

#include "kernels/gpu_code.h"

#define HAS_REGIONS (FERRY_OFFLOAD && !FERRY_OFFLOAD_CPU)

#ifdef FERRY_KERNEL_ALONE
#define WANTS_CPU(isa) (FERRY_KERNEL_ALONE == 0 && FERRY_KERNEL_ISA == (isa))
#define WANTS_PLAIN    (FERRY_KERNEL_ALONE == 1)
#define WANTS_GPU      (FERRY_KERNEL_ALONE == 2)
#elif defined(_OPENMP)
#define WANTS_CPU(isa) (!GPU_CODE && ((isa) == 0 || FERRY_X86_DISPATCH))
#define WANTS_PLAIN    1
#define WANTS_GPU      FERRY_GPU_SHAPE
#elif FERRY_OFFLOAD
#error "Compile Ferry's kernels with the flags of ferry-offload."
#else
#define WANTS_CPU(isa) ((isa) == 0 || FERRY_X86_DISPATCH)
#define WANTS_PLAIN    1
#define WANTS_GPU      0
#endif

#if HAS_REGIONS && (WANTS_PLAIN || WANTS_GPU)
#include "runtime/requires.h"

#include "kernels/device_maths.h"
#endif

#include "core/arithmetic.h"
#include "formula/partial.h"
#include "formula/steps.h"
#include "kernels/compile/entry.h"

#include <string.h>

#if WANTS_CPU(0) || WANTS_CPU(1) || WANTS_CPU(2)
#include "kernels/cpu/arithmetic/box.h"
#include "kernels/cpu/shuffle.h"
#include "kernels/cpu/streaming.h"
#endif
#if WANTS_PLAIN
#include "kernels/plain/message.h"
#endif
#if WANTS_GPU
#include "kernels/gpu/arithmetic/delivery.h"
#include "kernels/gpu/arithmetic/pass_totals.h"
#endif

#if HAS_REGIONS && (WANTS_PLAIN || WANTS_GPU)
#include <omp.h>

/* The library does that, before it calls a kernel. */
#undef IN_CONSTRUCT
#define IN_CONSTRUCT (void)0

static bool reaches_device(int device)
{
    volatile bool is_on_host = false;
    const uintptr_t flag = (uintptr_t)&is_on_host;
#pragma omp target device(device)
    if (omp_is_initial_device())
        *(volatile bool *)flag = true;
    return !is_on_host;
}
#define REACHES_DEVICE reaches_device
#else
#define REACHES_DEVICE NULL
#endif

/* A name that is one kernel's own, in one skeleton. */
#define SCOPE_PASTE(name, part, kernel) name##_##part##_##kernel
#define SCOPE_OF(name, part, kernel)    SCOPE_PASTE(name, part, kernel)
#define SCOPED(name)                    SCOPE_OF(name, KERNEL_PART, STEP_NAME)

/* In place of a kernel that another version recorded. Files of every version use this name. */
#define FERRY_KERNEL_IS_FOREIGN(name)                                                              \
    __attribute__((constructor)) static void foreign_##name(void)                                  \
    {                                                                                              \
        ferry_private_add_kernel(~FERRY_KERNEL_BUILD, NULL);                                       \
    }

/* Index the class's strings only by a literal. Where an index has a few possible values, LLVM 19's
   OpenMP optimiser reads a constant at the least of them, and a user's flags leave it on. */
#define LEADER(p) (KERNEL_LEADERS[p] - FIRST_LEADER)

#define QUOTED_PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define TARGET_BEGIN(features)                                                                     \
    QUOTED_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define TARGET_END _Pragma("clang attribute pop")
#else
#define TARGET_BEGIN(features) _Pragma("GCC push_options") QUOTED_PRAGMA(GCC target(features))
#define TARGET_END             _Pragma("GCC pop_options")
#endif

#endif
