/* For the loops that take any layout: how a whole operation reaches a region, as scalars.
 *
 *     SEND(op, bytes);
 *     PLAIN_LAUNCH(device);
 *     #pragma omp target teams distribute parallel for PLAIN_CLAUSES(device)
 *     for (int64_t thread = 0; thread < THREADS_FOR(count); thread++) {
 *         RECEIVE(struct operation, here);
 *         FOR_POSITIONS (i, count)
 *             ...
 *     }
 */
#ifndef FERRY_KERNELS_PLAIN_ANY_NEST_H
#define FERRY_KERNELS_PLAIN_ANY_NEST_H

#include "kernels/plain/loop.h"

#include <string.h>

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

/* The threads for so many positions, and then the positions of one. */
enum { ANY_BLOCK = 256 };
#define THREADS_FOR(count) (divide_up(count, ANY_BLOCK) * SHARERS)
#define FOR_POSITIONS(i, count)                                                                    \
    const int64_t block_start = thread / SHARERS * ANY_BLOCK;                                      \
    const int64_t block_end = min64(block_start + ANY_BLOCK, count);                               \
    FOR_ANY_LANES (i, block_start, block_end)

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
