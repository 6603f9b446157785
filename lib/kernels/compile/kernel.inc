/* Follows the text of each kernel, and puts it into the skeletons. A file has many, so rename.inc
   gives the CPU's vectors and their functions names of their own, and forget.inc undoes each
   skeleton's macros. `gather` writes those two. */

#if WANTS_CPU(0)
#define KERNEL_PART  base
#define VECTOR_BYTES 16
#include "rename.inc"

#include "kernels/cpu/arithmetic/box.inc"

#include "forget.inc"
#endif

#if WANTS_CPU(1)
TARGET_BEGIN("avx2,fma")
#define KERNEL_PART  avx2
#define VECTOR_BYTES 32
#include "rename.inc"

#include "kernels/cpu/arithmetic/box.inc"

#include "forget.inc"
TARGET_END
#endif

#if WANTS_CPU(2)
TARGET_BEGIN("avx2,fma,avx512f,avx512bw,avx512vl,avx512dq")
#define KERNEL_PART  avx512
#define VECTOR_BYTES 64
#include "rename.inc"

#include "kernels/cpu/arithmetic/box.inc"

#include "forget.inc"
TARGET_END
#endif

#if WANTS_PLAIN
#define KERNEL_PART plain
#include "kernels/plain/formula.inc"

#include "forget.inc"
#endif

#if WANTS_GPU && STEP_REDUCTIONS
#define KERNEL_PART gpu
#include "kernels/gpu/arithmetic/formula.inc"

#include "forget.inc"
#endif

#if !GPU_CODE
#ifdef FERRY_KERNEL_ALONE
__attribute__((visibility("default"))) struct kernel_entry ferry_kernel = {
#else
static struct kernel_entry STEP_NAMED(entry) = {
#endif
    .key = {KERNEL_KEY},
#if WANTS_CPU(0)
    .cpu[0] = SCOPE_OF(kernel, base, STEP_NAME),
#endif
#if WANTS_CPU(1)
    .cpu[1] = SCOPE_OF(kernel, avx2, STEP_NAME),
#endif
#if WANTS_CPU(2)
    .cpu[2] = SCOPE_OF(kernel, avx512, STEP_NAME),
#endif
#if WANTS_PLAIN
    .plain = SCOPE_OF(kernel, plain, STEP_NAME),
#endif
#if WANTS_GPU && STEP_REDUCTIONS
    .gpu = SCOPE_OF(kernel, gpu, STEP_NAME),
#endif
    .reaches_device = REACHES_DEVICE};

#ifndef FERRY_KERNEL_ALONE
/* Before the program's own, which may have formulas. */
__attribute__((constructor(200))) static void STEP_NAMED(add)(void)
{
    ferry_private_add_kernel(FERRY_KERNEL_BUILD, &STEP_NAMED(entry));
}
#endif
#endif

#undef KERNEL_KEY
#undef KERNEL_RANK
#undef KERNEL_REDUCED
#undef KERNEL_FIXED
#undef KERNEL_ALONG
#undef KERNEL_ACROSS
#undef KERNEL_LEADERS
#undef KERNEL_RECORDS
#undef KERNEL_COMPONENTS
#undef KERNEL_WRITTEN_RECORDS
#undef KERNEL_RATIOS
#undef KERNEL_LOADS
#undef KERNEL_OPERATIONS
#undef KERNEL_FUNCTIONS
#undef KERNEL_SCALARS
#undef KERNEL_TOTALS
#undef KERNEL_TAKES
#undef STEP_NAME
#undef STEP_BYTES
#undef STEP_SCALARS
#undef STEP_REDUCTIONS
#undef STEP_PORTS
#undef STEP_WRITES
#undef STEP_LOAD
#undef STEP_WORK
#undef FINISH_PORTS
#undef FINISH_WRITES
#undef FINISH_LOAD
#undef FINISH_WORK
