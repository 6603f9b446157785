/* Fetches the source of the next block in memory order, a few lines at a time, while this block is
   being moved. The processor's own prefetchers cannot follow a tile's many short streams. */
#ifndef FERRY_KERNELS_CPU_MOVE_PREFETCH_H
#define FERRY_KERNELS_CPU_MOVE_PREFETCH_H

#include "kernels/cpu/move/bytes.h"

/* All zero is one with nothing to fetch. */
struct prefetcher {
    const char *src;
    const int64_t *row, *end_of_rows; /* the offsets of the rows still to come */
    int64_t row_bytes;
    uintptr_t line, end_of_row;
    bool into_second; /* cache */
};

INLINE void prefetch_lines(struct prefetcher *ahead, int64_t lines)
{
    for (; lines > 0; lines--) {
        if (__builtin_expect(ahead->line >= ahead->end_of_row, 0)) {
            if (ahead->row == ahead->end_of_rows)
                return;
            const uintptr_t start = (uintptr_t)(ahead->src + *ahead->row++);
            ahead->line = start / LINE_BYTES * LINE_BYTES;
            ahead->end_of_row = start + (uintptr_t)ahead->row_bytes;
        }
        if (ahead->into_second)
            __builtin_prefetch((const void *)ahead->line, 0, 1);
        else
            __builtin_prefetch((const void *)ahead->line);
        ahead->line += LINE_BYTES;
    }
}

/* Streams a run out, with a line prefetched for each line, or for each other one if `half`. */
INLINE void stream_run(char *dst, const char *src, int64_t bytes, const struct mask *mask,
                       enum source source, struct prefetcher *ahead, bool half)
{
    int64_t at = bytes_to_line(dst) < bytes ? bytes_to_line(dst) : bytes;
    if (at)
        move_few(dst, src, 0, at, mask, source);
    const vector pattern = pattern_at(mask, at, source);
    for (; at + LINE_BYTES <= bytes; at += LINE_BYTES) {
        if (!half || !(at & LINE_BYTES))
            prefetch_lines(ahead, 1);
        move_line(dst + at, src + at, pattern, source, true);
    }
    if (at < bytes) {
        prefetch_lines(ahead, 1);
        move_few(dst, src, at, bytes, mask, source);
    }
}

#endif
