/* The one construct of the plain shape, and how its arguments reach it:
 *
 *     SEND(op, bytes);
 *     PLAIN_LOOP(device)
 *     for (int64_t i = 0; i < count; i++) {
 *         RECEIVE(struct operation, here);
 *         ...
 *     }
 *
 * A struct would be mapped, which costs an allocation and a transfer, and aborts on a full device.
 * So its bytes go as scalars, as do addresses.
 */
#ifndef FERRY_KERNELS_PLAIN_LOOP_H
#define FERRY_KERNELS_PLAIN_LOOP_H

#include "core/counters.h"
#include "kernels/plain/kernels.h"
#include "runtime/context.h"

#include <string.h>

/* On a CPU one team has all the threads. Without the clause, LLVM 19 aborts on a thread that once
   worked in another's team. So the loop that serves both the host and a GPU has it too, with the 0
   that LLVM itself passes for a construct that leaves the number open. */
#if FERRY_OFFLOAD_CPU || !FERRY_OFFLOAD
#define PLAIN_TEAMS(number) num_teams(1)
#elif FERRY_LIBOMP
#define PLAIN_TEAMS(number) num_teams((number) == FERRY_HOST ? 1 : 0)
#else
#define PLAIN_TEAMS(number)
#endif

/* `simd` is for the compilers whose GPU threads are whole warps. Clang's are not, and it would warn
   at every link that it cannot vectorise these loops. GCC gives each lane a stack of a fixed size,
   which configure sets and tests/build/lanes.test checks. */
#ifdef __clang__
#define PLAIN_LANES if (simd : 0)
#else
#define PLAIN_LANES
#endif

#define PLAIN_QUOTE(text)  _Pragma(#text)
#define PLAIN_PRAGMA(text) PLAIN_QUOTE(text)
#define PLAIN_LOOP(number)                                                                         \
    count_launch(number);                                                                          \
    context_enter(number);                                                                         \
    PLAIN_PRAGMA(omp target teams distribute parallel for simd PLAIN_TEAMS(number) PLAIN_LANES                 \
                 if (target : (number) != FERRY_HOST) device((number) != FERRY_HOST ? (number) : 0))

/* LLVM's GPU runtime passes a loop at most 64 values, and a kernel has a few of its own. */
enum { SENT_WORDS = 54 };

#define NINE_WORDS(F, n) F(n, 0) F(n, 1) F(n, 2) F(n, 3) F(n, 4) F(n, 5) F(n, 6) F(n, 7) F(n, 8)
#define EACH_WORD(F)                                                                               \
    NINE_WORDS(F, 0)                                                                               \
    NINE_WORDS(F, 1) NINE_WORDS(F, 2) NINE_WORDS(F, 3) NINE_WORDS(F, 4) NINE_WORDS(F, 5)
#define WORD_SENT(n, i)     const int64_t word_##n##i = sent[9 * (n) + (i)];
#define WORD_RECEIVED(n, i) word_##n##i,

#define SEND(data, bytes)                                                                          \
    int64_t sent[SENT_WORDS] = {0};                                                                \
    memcpy(sent, data, bytes);                                                                     \
    EACH_WORD(WORD_SENT)(void) 0

// NOLINTBEGIN(bugprone-macro-parentheses): they are a type and a name
#define RECEIVE(type, name)                                                                        \
    _Static_assert(sizeof(type) <= SENT_WORDS * sizeof(int64_t), "it must fit the scalars");       \
    const union {                                                                                  \
        int64_t word[SENT_WORDS];                                                                  \
        type value;                                                                                \
    } received = {{EACH_WORD(WORD_RECEIVED)}};                                                     \
    const type *const name = &received.value
// NOLINTEND(bugprone-macro-parentheses)

/* The addresses of a nest's operands at a position. */
INLINE void locate(const struct nest *nest, int64_t position, char **at)
{
    for (int k = 0; k < NEST_OPERANDS; k++)
        at[k] = nest->data[k];
    /* With constant subscripts, a received nest needs no memory. */
#pragma GCC unroll 9
    for (int i = 0; i < NEST_MAX_RANK; i++) {
        if (i >= nest->rank)
            continue;
        const int64_t rest = i + 1 < nest->rank ? position / nest->axis[i].extent : 0;
        for (int k = 0; k < NEST_OPERANDS; k++)
            at[k] =
                (char *)((uintptr_t)at[k] + (uintptr_t)((position - rest * nest->axis[i].extent) *
                                                        nest->axis[i].stride[k]));
        position = rest;
    }
}

#endif
