/* Recent formulas, parsed and planned, by their text and their operands' types and layouts. */
#ifndef FERRY_FORMULA_CACHE_H
#define FERRY_FORMULA_CACHE_H

#include "core/list.h"
#include "formula/passes.h"

#include <stdatomic.h>

enum { MAX_CACHED_FORMULAS = 1024, MAX_CACHED_BYTES = 4 << 20 };

struct cached_formula {
    /* An entry with no passes only says what its text does with the operands. */
    struct pass_template *passes;
    uint32_t targets, numbers;  /* as formula_targets() and struct formula have them */
    int64_t traffic;            /* of them all */
    int64_t total_bytes[SIDES]; /* the most that any needs */
    int device;                 /* of those that are not on the host */
    bool fetches;

    atomic_int holders; /* the cache itself is one */
    struct cached_formula *same_bucket;
    struct link by_age;
    size_t bytes, key_words;
    uint64_t hash, key[];
};

/* The key is a word of sizes, and then the text with its zero. */
static inline const char *formula_text(const struct cached_formula *formula)
{
    return (const char *)(formula->key + 1);
}

static inline int formula_count(const struct cached_formula *formula)
{
    return (int)(formula->key[0] & 0xff);
}

/* The text has `length` bytes, at most MAX_TEXT_BYTES, and the operands are checked. The result is
   held, on any thread, until it is released. With null operands, it has no passes. `origin` is the
   first position of an axis, 0 or 1, or else OF_NAMED_CALL. */
enum { OF_NAMED_CALL = -1 };
ferry_status formula_hold(const char *text, size_t length, int origin, int count,
                          const ferry_operand *operands, struct cached_formula **out);
void formula_release(struct cached_formula *formula);

/* Refuses another number of operands than the formula has names, and lists those. */
ferry_status formula_check_count(const struct formula *formula, int count);

#endif
