/* Ranges and subscripts select sections of the operands. Each is only another view, so the later
   steps see nothing but bare indices. */
#ifndef FERRY_FORMULA_SECTIONS_H
#define FERRY_FORMULA_SECTIONS_H

#include "formula/parse.h"

#include <ferry/formula.h>

/* Null for a scalar. */
static inline const ferry_view *reference_view(const struct reference *reference,
                                               const ferry_operand *operands)
{
    return reference->total     ? reference->total
           : reference->section ? reference->section
                                : operands[reference->operand].view;
}

static inline bool is_empty(const struct reference *reference, const ferry_operand *operands)
{
    const ferry_view *const view = reference_view(reference, operands);
    return view && view_count(view) == 0;
}

/* Sets the references' `section`, and refuses a position outside its array. The operands are
   checked, and have NO_MEMORY and FAILURE_FLAG among them. The sections are in `*storage`; free it
   whether or not this succeeds. */
ferry_status formula_cut_sections(struct formula *formula, const ferry_operand *operands,
                                  ferry_view **storage);

#endif
