/* The named calls, as programs. Each variant is compiled at its first use, and kept. */
#ifndef FERRY_FORMULA_NAMED_H
#define FERRY_FORMULA_NAMED_H

#include "formula/pass.h"

struct named_variant {
    enum named name;
    int type;       /* of port 0 */
    unsigned flags; /* FERRY_CONJ_X and FERRY_CONJ_Y; none for a real type */
    bool other;     /* NAMED_MULTIPLY: y is real though the type is not. Reductions: the result is
                       single */
    const struct factor *alpha, *beta; /* null in a call that has none */
};

ferry_status named_program(const struct named_variant *variant, const struct program **out);

INLINE bool named_reduces(enum named name)
{
    return name >= NAMED_AXPY_SQNORM;
}

/* Its ports but for a result. */
INLINE int named_arrays(enum named name)
{
    return name == NAMED_MULTIPLY ? 3 : name == NAMED_SCAL || name >= NAMED_SUM ? 1 : 2;
}

INLINE bool named_writes(enum named name, int port)
{
    return port == 0 ? name <= NAMED_AXPY_SQNORM : port == 1 && name == NAMED_SWAP;
}

#endif
