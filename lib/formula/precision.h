/* Whether a statement computes in floats or in doubles. Its neighbours have no say. */
#ifndef FERRY_FORMULA_PRECISION_H
#define FERRY_FORMULA_PRECISION_H

#include "formula/parse.h"

#include <ferry/formula.h>

/* Bits, so that a pass can have a set of them. */
enum precision {
    IN_FLOATS = 1,
    IN_DOUBLES = 2,
    /* Its views hold floats, but its factors or terms may need more range or digits. */
    WIDENED = 4,
    /* It only sums floats or their products, as shapes may do in doubles anyway. */
    PLAIN_SUMS = 8,
};

static inline bool precisions_mix(unsigned set)
{
    return !(set & IN_FLOATS && set & (IN_DOUBLES | WIDENED)) &&
           !(set & PLAIN_SUMS && set & IN_DOUBLES);
}

/* A normal float is between 2^-FLOAT_REACH and 2^FLOAT_REACH. */
enum { FLOAT_REACH = 126, BEYOND_FLOATS };

/* The like for a scalar, in a few steps, as plans depend on it. A ratio's value is not known. */
int scalar_reach(const struct factor *factor);

/* Sets each statement's `precision`. */
void formula_choose_precisions(struct formula *formula, const ferry_operand *operands);

#endif
