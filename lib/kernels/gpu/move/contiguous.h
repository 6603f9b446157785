/* The body of the kernel for one run of bytes. */
#ifndef FERRY_KERNELS_GPU_MOVE_CONTIGUOUS_H
#define FERRY_KERNELS_GPU_MOVE_CONTIGUOUS_H

#include "kernels/gpu/access.h"

enum { WORDS_IN_FLIGHT = GPU_THREAD_BYTES / GPU_WORD };

enum source { SOURCE_NONE, SOURCE_ALIGNED, SOURCE_SHIFTED };

INLINE uint32_t funnel(uint32_t low, uint32_t high, uint32_t bits)
{
    return (uint32_t)(((uint64_t)high << 32 | low) >> bits);
}

/* The word that starts `shift` bytes into a, and ends in b. */
INLINE word shifted(word a, word b, uint32_t shift)
{
    if (shift & 8) {
        a = (word){a[2], a[3], b[0], b[1]};
        b = (word){b[2], b[3]};
    }
    if (shift & 4) {
        a = (word){a[1], a[2], a[3], b[0]};
        b = (word){b[1]};
    }
    const uint32_t bits = (shift & 3) * 8;
    return (word){funnel(a[0], a[1], bits), funnel(a[1], a[2], bits), funnel(a[2], a[3], bits),
                  funnel(a[3], b[0], bits)};
}

INLINE void move_words(const struct gpu_operands *operands, int64_t words, struct gpu_thread self,
                       enum source source)
{
    /* A shifted word takes two loads, and twice the registers. */
    const int in_flight = source == SOURCE_SHIFTED ? WORDS_IN_FLIGHT / 2 : WORDS_IN_FLIGHT;
    const word pattern = pattern_at(operands, 0);
    const uint32_t share = self.threads * in_flight;
    const uint32_t shift = source == SOURCE_SHIFTED ? operands->src % GPU_WORD : 0;

    for (int64_t first = (int64_t)self.team * share; first < words;
         first += (int64_t)self.teams * share) {
        const uint32_t count = words - first < share ? (uint32_t)(words - first) : share;
        const uint32_t thread = opaque(self.thread);
        const int64_t start = (first + thread) * GPU_WORD;
        const uint32_t step = self.threads * GPU_WORD;
        word low[WORDS_IN_FLIGHT] = {{0}};
        word high[WORDS_IN_FLIGHT] = {{0}};
        uintptr_t at = operands->src - shift + start;
        GPU_UNROLL
        for (int k = 0; k < in_flight; k++, at += step) {
            if (source == SOURCE_NONE || thread + k * self.threads >= count)
                continue;
            low[k] = load(at, GPU_WORD);
            if (source == SOURCE_SHIFTED)
                high[k] = load(at + GPU_WORD, GPU_WORD);
        }
        at = operands->dst + start;
        GPU_UNROLL
        for (int k = 0; k < in_flight; k++, at += step)
            if (thread + k * self.threads < count)
                store(at, GPU_WORD, shifted(low[k], high[k], shift) ^ pattern);
    }
}

INLINE void run_contiguous(const struct gpu_operands *operands, const struct gpu_contiguous *run,
                           struct gpu_thread self)
{
    if (!operands->src)
        move_words(operands, run->words, self, SOURCE_NONE);
    else if (operands->src % GPU_WORD == 0)
        move_words(operands, run->words, self, SOURCE_ALIGNED);
    else
        move_words(operands, run->words, self, SOURCE_SHIFTED);

    if (self.team != 0)
        return;
    for (int32_t i = (int32_t)self.thread - run->head; i < run->tail; i += (int32_t)self.threads) {
        const int64_t at = i < 0 ? i : i + run->words * GPU_WORD;
        const word value = operands->src ? load(operands->src + at, 1) : (word){0};
        store(operands->dst + at, 1, value ^ pattern_at(operands, (uint32_t)i));
    }
}

#endif
