/* Moving a run of bytes with the widest vectors of this compilation. */
#ifndef FERRY_KERNELS_CPU_MOVE_BYTES_H
#define FERRY_KERNELS_CPU_MOVE_BYTES_H

#include "core/inline.h"
#include "kernels/cpu/direction.h"
#include "kernels/cpu/move/schedule.h"
#include "kernels/cpu/streaming.h"

#include <string.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

/* Types that may have any address, and alias anything. */
#define LOOSE(bytes) __attribute__((vector_size(bytes), aligned(1), may_alias))
typedef uint64_t vector LOOSE(VECTOR_BYTES);
typedef uint64_t bytes64 LOOSE(64);
typedef uint64_t bytes32 LOOSE(32);
typedef uint64_t bytes16 LOOSE(16);
typedef uint64_t bytes8 __attribute__((aligned(1), may_alias));
typedef uint32_t bytes4 __attribute__((aligned(1), may_alias));
typedef uint16_t bytes2 __attribute__((aligned(1), may_alias));
typedef uint8_t bytes1;

/* A move's pattern, long enough to load a vector from at any phase. */
struct mask {
    _Alignas(LINE_BYTES) char bytes[LINE_BYTES + 16];
};

/* Constant at each call, so that every kernel is compiled without the cases that it does not need.
 */
enum source { SOURCE_PLAIN, SOURCE_MASKED, SOURCE_NONE };

INLINE void mask_init(struct mask *mask, const struct move *move)
{
    for (size_t at = 0; at < sizeof mask->bytes; at += sizeof move->pattern)
        memcpy(mask->bytes + at, move->pattern, sizeof move->pattern);
}

// NOLINTBEGIN(bugprone-macro-parentheses): they are a type and a name
/* Declares `name`, with what belongs at byte `at` of a run. A fill's `src` is never read. */
#define PRODUCE(type, name, at)                                                                    \
    type name = {0};                                                                               \
    if (source != SOURCE_NONE)                                                                     \
        name = *(const type *)(src + (at));                                                        \
    if (source != SOURCE_PLAIN)                                                                    \
    name ^= *(const type *)(mask->bytes + ((at) & 15))

// NOLINTEND(bugprone-macro-parentheses)

/* Two pieces that may overlap cover the range. Both are loaded first, so `src` may be `dst`. */
#define MOVE_IN_TWO(type)                                                                          \
    do {                                                                                           \
        const int64_t last = end - (int64_t)sizeof(type);                                          \
        PRODUCE(type, head, start);                                                                \
        PRODUCE(type, tail, last);                                                                 \
        *(type *)(dst + start) = head;                                                             \
        *(type *)(dst + last) = tail;                                                              \
    } while (0)

/* Bytes `start` to `end` - 1 of a run; at most a line. */
INLINE void move_few(char *dst, const char *src, int64_t start, int64_t end,
                     const struct mask *mask, enum source source)
{
    const int64_t bytes = end - start;
    if (bytes >= 32)
        MOVE_IN_TWO(bytes32);
    else if (bytes >= 16)
        MOVE_IN_TWO(bytes16);
    else if (bytes >= 8)
        MOVE_IN_TWO(bytes8);
    else if (bytes >= 4)
        MOVE_IN_TWO(bytes4);
    else if (bytes >= 2)
        MOVE_IN_TWO(bytes2);
    else if (bytes)
        MOVE_IN_TWO(bytes1);
}

INLINE int64_t bytes_to_line(const char *address)
{
    return (int64_t)(-(uintptr_t)address % LINE_BYTES);
}

INLINE vector pattern_at(const struct mask *mask, int64_t at, enum source source)
{
    if (source == SOURCE_PLAIN)
        return (vector){0};
    return *(const vector *)(mask->bytes + (at & 15));
}

INLINE void move_line(char *dst, const char *src, vector pattern, enum source source,
                      bool streaming)
{
    for (int at = 0; at < LINE_BYTES; at += VECTOR_BYTES) {
        vector value = pattern;
        if (source != SOURCE_NONE)
            value ^= *(const vector *)(src + at);
        if (streaming)
            STORE_STREAMING(dst + at, value);
        else
            *(vector *)(dst + at) = value;
    }
}

/* Far enough to cover the latency of memory, and near enough to stay in the first-level cache. */
enum { PREFETCH_BYTES = 8192 };

/* Whole lines of `dst` go by aligned stores, and its ends by small ones. When streaming, the
   source is prefetched `lead` bytes ahead. */
INLINE void move_run(char *dst, const char *src, int64_t bytes, const struct mask *mask,
                     enum source source, bool streaming, int64_t lead)
{
    if (bytes <= LINE_BYTES && !streaming) {
        move_few(dst, src, 0, bytes, mask, source);
        return;
    }
    int64_t at = bytes_to_line(dst) < bytes ? bytes_to_line(dst) : bytes;
    if (at)
        move_few(dst, src, 0, at, mask, source);
    const vector pattern = pattern_at(mask, at, source);
    if (!streaming && source != SOURCE_NONE && is_quicker_backwards(dst, src, bytes)) {
        const int64_t start = at;
        at = bytes - (bytes - start) % LINE_BYTES;
        for (int64_t line = at - LINE_BYTES; line >= start; line -= LINE_BYTES)
            move_line(dst + line, src + line, pattern, source, false);
    }
    for (; at + LINE_BYTES <= bytes; at += LINE_BYTES) {
        if (streaming && source != SOURCE_NONE)
            __builtin_prefetch((const void *)((uintptr_t)(src + at) + (uintptr_t)lead));
        move_line(dst + at, src + at, pattern, source, streaming);
    }
    if (at < bytes)
        move_few(dst, src, at, bytes, mask, source);
}

/* Lines that a streamed run covers only in part must be read before they are written. */
INLINE void prefetch_ends(const char *dst, int64_t bytes)
{
    if (bytes_to_line(dst))
        __builtin_prefetch(dst, 1);
    if (bytes_to_line(dst + bytes))
        __builtin_prefetch(dst + bytes, 1);
}

#endif
