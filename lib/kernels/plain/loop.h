/* The plain shape's loops. Each is the textbook's two: threads share out blocks of elements, and a
 * simd loop goes through a block.
 *
 *     SEND(struct job, job, sizeof *job);
 *     PLAIN_LAUNCH(device);
 *     #pragma omp target teams distribute parallel for PLAIN_CLAUSES(device) SENT
 *     for (int64_t thread = 0; thread < blocks * SHARERS; thread++) {
 *         RECEIVE(struct job, here);
 *         const int64_t block = thread / SHARERS;
 *         ...
 *         FOR_LANES (i, 0, count)
 *             y[i] += a * x[i];
 *     }
 *
 * Compilers differ in what a thread is on a GPU. GCC's is a warp, whose lanes only `simd` reaches.
 * Clang's is one lane, and ignores `simd`: so there SHARERS threads go through a block together.
 *
 * - No array is declared in FOR_LANES. GCC would put it on the warp's stack, for all lanes to
 * share.
 * - Nothing is divided in FOR_LANES, and there is no `collapse`. GCC then uses one lane.
 * - A GPU's lane loads several elements before it stores any, or it would wait for each.
 */
#ifndef FERRY_KERNELS_PLAIN_LOOP_H
#define FERRY_KERNELS_PLAIN_LOOP_H

#include "core/arithmetic.h"
#include "formula/pass.h"
#include "kernels/plain/send.h"
#include "runtime/context.h"
#include "runtime/device.h"
#include "runtime/loading.h"
#include "runtime/threads.h"

/* A device of unknown make is taken for a GPU. The loops are right on anything. */
#define PLAIN_FOR_GPU (FERRY_OFFLOAD && !FERRY_OFFLOAD_CPU)

#if PLAIN_FOR_GPU && (defined(__clang__) || defined(__NVCOMPILER))
#define THREADS_ARE_LANES 1
#else
#define THREADS_ARE_LANES 0
#endif

#define PLAIN_QUOTE(text)  _Pragma(#text)
#define PLAIN_PRAGMA(text) PLAIN_QUOTE(text)

// NOLINTBEGIN(bugprone-macro-parentheses): `i` is a name
#if THREADS_ARE_LANES
/* Unrolling would only cost registers, of which a kernel has as many as its heaviest step. */
enum { SHARERS = 32, LANES = SHARERS };
#define FOR_LANES_WITH(clauses, i, first, end)                                                     \
    _Pragma("unroll 1") for (int64_t i = (first) + thread % SHARERS; i < (end); i += SHARERS)
/* A sum has few warps, and so needs more loads from each. */
#define FOR_TERMS_WITH(clauses, i, first, end)                                                     \
    _Pragma("unroll 2") for (int64_t i = (first) + thread % SHARERS; i < (end); i += SHARERS)
#else
#define FOR_TERMS_WITH FOR_LANES_WITH
enum { SHARERS = 1, LANES = PLAIN_FOR_GPU ? 64 : 1 };
#define FOR_LANES_WITH(clauses, i, first, end)                                                     \
    PLAIN_PRAGMA(omp simd clauses) for (int64_t i = (first); i < (end); i++)
#endif
#define FOR_LANES(i, first, end) FOR_LANES_WITH (, i, first, end)

/* For a loop that a CPU cannot vectorise. Clang would say so at every link. */
#if PLAIN_FOR_GPU
#define FOR_ANY_LANES_WITH FOR_LANES_WITH
#else
#define FOR_ANY_LANES_WITH(clauses, i, first, end) for (int64_t i = (first); i < (end); i++)
#endif
#define FOR_ANY_LANES(i, first, end) FOR_ANY_LANES_WITH (, i, first, end)
// NOLINTEND(bugprone-macro-parentheses)

#define EACH_OF_4(F) F(0) F(1) F(2) F(3)
#define EACH_OF_8(F) EACH_OF_4(F) F(4) F(5) F(6) F(7)

/* The elements that a lane has in flight, and the blocks that keep a device busy. GCC's few warps
   need many elements each. A CPU sees to that itself, but not to the terms of a sum. */
#if THREADS_ARE_LANES
enum { IN_FLIGHT = 4, TERMS_IN_FLIGHT = 4, ENOUGH_BLOCKS = 2048 };
#define EACH_IN_FLIGHT EACH_OF_4
#define EACH_TERM      EACH_OF_4
#elif PLAIN_FOR_GPU
enum { IN_FLIGHT = 8, TERMS_IN_FLIGHT = 8, ENOUGH_BLOCKS = 1024 };
#define EACH_IN_FLIGHT EACH_OF_8
#define EACH_TERM      EACH_OF_8
#else
enum { IN_FLIGHT = 1, TERMS_IN_FLIGHT = 8, ENOUGH_BLOCKS = 256 };
#define EACH_IN_FLIGHT(F) F(0)
#define EACH_TERM         EACH_OF_8
#endif

/* GCC preprocesses once for all devices, but folds this in each one's compiler. On AMD it runs
   enough wavefronts to do without elements in flight, and would take minutes to compile them. */
#if FERRY_OFFLOAD_AMD && !THREADS_ARE_LANES
#define GCC_FOR_AMD __builtin_acc_on_device(8 /* acc_device_radeon */)
#else
#define GCC_FOR_AMD false
#endif

/* libgomp gives each of an NVIDIA GPU's warps 128 KiB of stack, and frees all that after each
   launch if it is over 128 MiB. So it gets this many teams and threads. */
enum { GOMP_TEAMS = 128, GOMP_THREADS = 8 };

/* On a CPU one team has all the threads. Without the clause, LLVM 19 aborts on a thread that once
   worked in another's team. So a loop that serves both the host and a GPU has it too, with the 0
   that LLVM and GCC themselves pass for a construct that leaves the number open. */
#if !PLAIN_FOR_GPU
#define PLAIN_TEAMS(number) num_teams(1)
#elif FERRY_LIBOMP
#define PLAIN_TEAMS(number) num_teams((number) == FERRY_HOST ? 1 : 0)
#elif FERRY_OFFLOAD_NVIDIA
#define PLAIN_TEAMS(number)                                                                        \
    num_teams(on_nvidia ? GOMP_TEAMS : 0) thread_limit(on_nvidia ? GOMP_THREADS : 0)
#else
#define PLAIN_TEAMS(number)
#endif

#define PLAIN_CLAUSES(number)                                                                      \
    PLAIN_TEAMS(number)                                                                            \
    if (target : (number) != FERRY_HOST)                                                           \
    device((number) != FERRY_HOST ? (number) : 0)

/* A CPU starts no threads for one block. */
#if PLAIN_FOR_GPU
#define PLAIN_THREADS(count)
#else
#define PLAIN_THREADS(count) if (parallel : (count) > 1)
#endif

/* Before each region. */
#define PLAIN_LAUNCH(number)                                                                       \
    __attribute__((unused)) const bool on_nvidia =                                                 \
        FERRY_OFFLOAD_NVIDIA && !FERRY_LIBOMP && device_kind(number) == FERRY_KIND_NVIDIA;         \
    IN_CONSTRUCT;                                                                                  \
    count_launch(number);                                                                          \
    context_enter(number)

/* A GPU's division is long, and most quotients are 0. */
INLINE int64_t quotient(int64_t n, int64_t divisor)
{
    return n < divisor ? 0 : n / divisor;
}

/* The elements of a block, for work that keeps no totals. A CPU's thread gets one block of a long
   row. A GPU's must repay their set-up, but not before there are blocks for all. */
static inline int64_t plain_block_length(int64_t elements)
{
    const int64_t flight = (int64_t)IN_FLIGHT * LANES, least = 8192;
    return PLAIN_FOR_GPU ? flight * max64(min64(elements / flight / ENOUGH_BLOCKS / 4, 8), 1)
                         : max64(round_up(divide_up(elements, threads_available()), 64), least);
}

#endif
