/* How a struct reaches a target region: SEND goes before it, and RECEIVE in it. */
#ifndef FERRY_KERNELS_PLAIN_SEND_H
#define FERRY_KERNELS_PLAIN_SEND_H

#include <stdint.h>
#include <string.h>

/* LLVM's GPU runtime passes a loop at most 64 values, and a kernel has a few of its own. */
enum { SENT_WORDS = 54 };

struct sent_words {
    int64_t word[SENT_WORDS];
};

// NOLINTBEGIN(bugprone-macro-parentheses): they are a type and a name
#if FERRY_OFFLOAD_CPU || !FERRY_OFFLOAD

/* A CPU device is in this process, and reads the struct where it is. */
#define SEND(type, data, bytes) const uintptr_t sent = (uintptr_t)(data)
#define SENT
#define RECEIVE(type, name) const type *const name = (const type *)sent

#elif FERRY_LIBGOMP

/* libgomp uploads a launch's arguments anyway, and the struct goes with them. Scalars would each
   take room on a GPU's stack, which has 1 KiB. */
#define SEND(type, data, bytes)                                                                    \
    type sent;                                                                                     \
    memcpy(&sent, data, bytes)
#define SENT                map(to : sent)
#define RECEIVE(type, name) const type *const name = &sent

#else

/* LLVM would map the struct, which costs an allocation and a transfer, and aborts on a full device.
   So its bytes go as scalars. The compiler puts them together again at no cost. */
#define NINE_WORDS(F, n) F(n, 0) F(n, 1) F(n, 2) F(n, 3) F(n, 4) F(n, 5) F(n, 6) F(n, 7) F(n, 8)
#define EACH_WORD(F)                                                                               \
    NINE_WORDS(F, 0)                                                                               \
    NINE_WORDS(F, 1) NINE_WORDS(F, 2) NINE_WORDS(F, 3) NINE_WORDS(F, 4) NINE_WORDS(F, 5)
#define WORD_SENT(n, i)     const int64_t word_##n##i = sent[9 * (n) + (i)];
#define WORD_RECEIVED(n, i) word_##n##i,

#define SEND(type, data, bytes)                                                                    \
    _Static_assert(sizeof(type) <= SENT_WORDS * sizeof(int64_t), "it must fit the scalars");       \
    int64_t sent[SENT_WORDS] = {0};                                                                \
    memcpy(sent, data, bytes);                                                                     \
    EACH_WORD(WORD_SENT)(void) 0
#define SENT
#define RECEIVE(type, name)                                                                        \
    const union {                                                                                  \
        int64_t word[SENT_WORDS];                                                                  \
        type value;                                                                                \
    } received = {{EACH_WORD(WORD_RECEIVED)}};                                                     \
    const type *const name = &received.value

#endif
// NOLINTEND(bugprone-macro-parentheses)

#endif
