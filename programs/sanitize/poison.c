#include "sanitize/poison.h"

#include <string.h>

#include "core/arithmetic.h"
#include "sanitize/tool.h"

enum { FIRST_BYTES = 64, CACHED_BYTES = 16 << 10 };

void poison_with(uint32_t word, struct span memory)
{
    int64_t done = 0;
    for (; done < min64(memory.bytes, FIRST_BYTES); done++)
        memory.start[done] = poison_byte(word, memory.start + done);
    for (int64_t part = 0; done < memory.bytes; done += part) {
        part = min64(min64(done, CACHED_BYTES), memory.bytes - done);
        memcpy(memory.start + done, memory.start, (size_t)part);
    }
}

int64_t poisoned_prefix(uint32_t word, struct span memory)
{
    int64_t done = 0;
    while (done < memory.bytes && memory.start[done] == poison_byte(word, memory.start + done))
        done++;
    return done;
}

/* Tests of very large blocks, which run with --overlap, touch only a few of their pages. */
static int64_t poisoned_end(void)
{
    return options.overlap ? 32 << 20 : 512 << 20;
}

bool poison_fills(int64_t bytes)
{
    return bytes <= 2 * poisoned_end();
}

void poison(struct span memory)
{
    const int64_t head = min64(memory.bytes, poisoned_end());
    const int64_t tail = min64(memory.bytes - head, poisoned_end());
    poison_with(STRICT_POISON, (struct span){memory.start, head});
    poison_with(STRICT_POISON, (struct span){span_end(memory) - tail, tail});
}

/* A NaN keeps the top 23 bits of its fraction through all of that. */
bool is_early_poison(const void *value, int bytes)
{
    enum { FRACTION = 0x7FFFFF, NARROWING = 29 };
    const uint64_t as_double = EARLY_POISON * UINT64_C(0x100000001);
    union {
        uint32_t narrow;
        uint64_t wide;
        double number;
    } bits = {.wide = 0};
    memcpy(&bits, value, (size_t)bytes);
    const bool is_nan =
        bytes == 4 ? (bits.narrow >> 23 & 0xFF) == 0xFF : (bits.wide >> 52 & 0x7FF) == 0x7FF;
    const uint64_t fraction = (bytes == 4 ? bits.narrow : bits.wide >> NARROWING) & FRACTION;
    if (is_nan)
        return fraction == (EARLY_POISON & FRACTION) ||
               fraction == (as_double >> NARROWING & FRACTION);
    return bits.number == (double)(int64_t)as_double;
}
