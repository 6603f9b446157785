/* Words that mark memory which no right program reads. Each is a NaN in every floating type, and
   negative in every integer. They need no lock. */
#ifndef FERRY_SANITIZE_POISON_H
#define FERRY_SANITIZE_POISON_H

#include "sanitize/access.h"
#include "sanitize/state.h"

/* In a queued result until the sync, as STRICT_POISON is in new memory. */
#define EARLY_POISON 0xFFFEB6D5U

/* Just outside a block. Its low byte tells blocks apart. Two make a signalling NaN, which
   arithmetic in place changes. So does one alone, once its bit for floats is cleared. */
#define FENCE_POISON 0xFFF45A00U
enum { QUIET_FLOAT = 1 << 22, QUIET_DOUBLE = 1 << 19 };

static inline char poison_byte(uint32_t word, const char *address)
{
    return ((const char *)&word)[(uintptr_t)address % sizeof word];
}

/* Every aligned word gets `word`, and a part of one its part. */
void poison_with(uint32_t word, struct span memory);
int64_t poisoned_prefix(uint32_t word, struct span memory);

/* With STRICT_POISON: all of it up to a size, and the two ends of anything larger. */
void poison(struct span memory);
bool poison_fills(int64_t bytes);

/* Whether 4 or 8 bytes hold EARLY_POISON, or what arithmetic or a conversion makes of it. */
bool is_early_poison(const void *value, int bytes);

#endif
