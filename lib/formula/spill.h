/* A pass has few ports and scalars. So a statement with more gives parts of its expression
   statements of their own, ahead of it. They compute in doubles, and their values wait in scratch
   memory, beyond the totals of split.h. */
#ifndef FERRY_FORMULA_SPILL_H
#define FERRY_FORMULA_SPILL_H

#include "formula/split.h"

/* As formula_split, whose result it takes. */
ferry_status formula_spill(const struct formula *whole, const ferry_operand *operands,
                           struct split_formula *out);

#endif
