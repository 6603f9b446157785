/* Runs the CPU shape of a kernel, on the host or on a CPU device. */
#ifndef FERRY_KERNELS_CPU_LAUNCH_H
#define FERRY_KERNELS_CPU_LAUNCH_H

#include "core/settings.h"

/* Does share `part` of `parts` of the work. */
typedef void cpu_kernel(const void *args, int part, int parts);

void cpu_launch_in_runtime(int device, cpu_kernel *kernel, const void *args, int threads);

/* Blocks until all shares are done. There may be fewer than `threads`. One launch on a device. */
static inline void cpu_launch(int device, cpu_kernel *kernel, const void *args, int threads)
{
    if (device == FERRY_HOST && threads <= 1)
        kernel(args, 0, 1);
    else
        cpu_launch_in_runtime(device, kernel, args, threads);
}

/* The threads that a parallel region would get here. */
int cpu_threads_available(void);

/* Inside a share of several: what it launches starts no threads, even where nesting is on. */
void cpu_keep_to_this_thread(void);

/* As many threads as have `grain` units of `work` each. Small work never asks the runtime. */
static inline int cpu_threads_for(int64_t work, int64_t grain)
{
    if (work < 2 * grain)
        return 1;
    const int available = cpu_threads_available();
    return work / grain < available ? (int)(work / grain) : available;
}

/* Where share `part` of `count` items starts; it ends where the next one starts. */
static inline int64_t share_start(int64_t count, int part, int parts)
{
    if (part == 0 || part == parts)
        return part == 0 ? 0 : count;
    const int64_t extra = count % parts;
    return count / parts * part + (part < extra ? part : extra);
}

/* As share_start, but the caller's thread, which begins first, gets `lead` items more. */
static inline int64_t share_start_with_lead(int64_t count, int64_t lead, int part, int parts)
{
    return part == 0 ? 0 : lead + share_start(count - lead, part, parts);
}

/* CPU shapes are compiled once for each vector width, and suffix their exports with ISA_NAME. */
#define ISA_PASTE(name, isa)  name##_##isa
#define ISA_EXPAND(name, isa) ISA_PASTE(name, isa)
#define ISA_NAME(name)        ISA_EXPAND(name, CPU_ISA)
#define ISA_ALL(name)         name##_base, name##_avx2, name##_avx512

/* One instruction on 64 bytes slows some Xeons by a fifth for the next millisecond. Work of less
   than this gains only nanoseconds from them. */
enum { NARROW_WORK_BYTES = 1024 };

static inline enum cpu_isa isa_for_work(int64_t bytes)
{
    return bytes < NARROW_WORK_BYTES && settings.isa == ISA_AVX512 ? ISA_AVX2 : settings.isa;
}

/* The address of the instance for this processor. */
#define ISA_PICK(name) ISA_PICK_FOR(name, settings.isa)
#if FERRY_X86_DISPATCH
#define ISA_PICK_FOR(name, isa)                                                                    \
    ((isa) == ISA_AVX512 ? &name##_avx512 : (isa) == ISA_AVX2 ? &name##_avx2 : &name##_base)
#else
#define ISA_PICK_FOR(name, isa) ((void)(isa), &name##_base)
#endif

#endif
