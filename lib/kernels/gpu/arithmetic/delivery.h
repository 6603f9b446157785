/* How a pass's message reaches its kernel. */
#ifndef FERRY_KERNELS_GPU_ARITHMETIC_DELIVERY_H
#define FERRY_KERNELS_GPU_ARITHMETIC_DELIVERY_H

#include "kernels/gpu/arithmetic/pass_team.h"

/* For AMD, Clang would leave registers for 1,024 threads in a team, and spill. */
#ifdef __AMDGCN__
#define REGISTER_BUDGET ompx_attribute(__attribute__((amdgpu_flat_work_group_size(1, 256))))
#else
#define REGISTER_BUDGET
#endif

/* GPU_TEAM_SHARED would give each thread its own, in a file that has only a user's flags. */
#if GPU_CODE
#define MEMORY_PASTE(launch) launch##_memory
#define MEMORY_OF(launch)    MEMORY_PASTE(launch)
#define DECLARE_TEAM_MEMORY
#define TEAM_MEMORY ((struct pass_memory *)&MEMORY_OF(LAUNCH_PASS))
#else
#define DECLARE_TEAM_MEMORY struct pass_memory memory;
#define TEAM_MEMORY         (&memory)
#endif

/* A message, and what of it is on the device. Small programs need neither pointer. */
struct delivery {
    union pass_message message;
    const void *later_entries, *cells;
    kernel_code *code;
};

union pass_arguments {
    struct pass_schedule schedule;
    uint64_t entry[PASS_ARGUMENTS];
};

_Static_assert(PASS_ARGUMENTS == 60, "these macros spell out every argument");
#define TEN_ARGUMENTS(F, n)                                                                        \
    F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7) F(n##8) F(n##9)
#define EACH_ARGUMENT(F)                                                                           \
    TEN_ARGUMENTS(F, )                                                                             \
    TEN_ARGUMENTS(F, 1)                                                                            \
    TEN_ARGUMENTS(F, 2) TEN_ARGUMENTS(F, 3) TEN_ARGUMENTS(F, 4) TEN_ARGUMENTS(F, 5)
#define ARGUMENT_SPLIT(i) const uint64_t entry##i = delivery->message.entry[i];
#define ARGUMENT_JOIN(i)  entry##i,

/* Arguments cannot be indexed where they arrive. */
INLINE void share_arguments(const struct team *team, const union pass_arguments *arguments)
{
    GPU_UNROLL
    for (uint32_t i = 0; i < PASS_ARGUMENTS; i++)
        ENTRY(uint64_t, team, i, 0) = arguments->entry[i];
}

/* The arguments of a formula's kernel_code, which launches it. */
struct gpu_call {
    int device;
    struct gpu_grid grid;
    const struct delivery *delivery;
};

/* Those on a CPU device. There the library's region calls it, on each thread. */
struct team_call {
    const struct team *team;
    uint32_t number, teams;
};

#endif
