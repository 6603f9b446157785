/* A pass has one loop nest, but each reduction runs over its own indices. So where those differ
   within a statement, some reductions become statements of their own, ahead of it. Their results,
   the totals, are doubles in scratch memory. */
#ifndef FERRY_FORMULA_SPLIT_H
#define FERRY_FORMULA_SPLIT_H

#include "formula/parse.h"

#include <ferry/formula.h>

/* The totals of each side are one more operand, after the caller's. */
enum {
    ON_HOST,
    ON_DEVICE,
    SIDES,
    FIRST_TOTALS = FAILURE_FLAG + 1,
    ALL_OPERANDS = FIRST_TOTALS + SIDES
};

/* While a formula is planned, totals lie from here on, where no array can. */
static inline uintptr_t totals_origin(int side)
{
    return (uintptr_t)(2 + side) << 62;
}

struct split_formula {
    struct formula formula; /* it has no statements if none had to be split */
    ferry_view *totals;
};

/* The operands are checked. Free the result whether or not this succeeds. */
ferry_status formula_split(const struct formula *whole, const ferry_operand *operands,
                           struct split_formula *out);
void split_formula_free(struct split_formula *split);

/* Sets `is_complex` in the statement's nodes from `first` to `last`. */
void mark_complex(const struct formula *formula, const struct statement *statement,
                  const ferry_operand *operands, int first, int last);

#endif
