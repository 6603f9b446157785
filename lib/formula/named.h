/* The named calls, as programs. Each variant is made at its first use, and kept. */
#ifndef FERRY_FORMULA_NAMED_H
#define FERRY_FORMULA_NAMED_H

#include "formula/pass.h"

#include <ferry/elementwise.h>

enum named {
    NAMED_AXPY,        /* ports y, x; scalar alpha */
    NAMED_AXPBY,       /* y, x; alpha, beta */
    NAMED_SCAL,        /* x; alpha */
    NAMED_SWAP,        /* y, x */
    NAMED_MULTIPLY,    /* dst, x, y, of which y may be real */
    NAMED_CONVERT,     /* dst, src */
    NAMED_AXPY_SQNORM, /* y, x, result; alpha. The reductions start here */
    NAMED_DOT,         /* x, y, result */
    NAMED_SUM,         /* x, result */
    NAMED_ASUM,
    NAMED_NRM2,
    NAMED_IAMAX,
    NAMED_CALLS
};

struct named_variant {
    enum named name;
    int type;       /* of port 0 */
    unsigned flags; /* FERRY_CONJ_X and FERRY_CONJ_Y; none for a real type */
    bool other;     /* NAMED_MULTIPLY: y is real though the type is not. Reductions: the result is
                       single */
    const struct factor *alpha, *beta; /* null in a call that has none */
};

ferry_status named_program(const struct named_variant *variant, const struct program **out);
int named_port_type(const struct named_variant *variant, int port);

/* GEMV is a formula on y, alpha, a, x and perhaps beta. */
const char *gemv_text(bool conjugates, bool reads_y);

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

INLINE bool is_real(const struct factor *factor)
{
    return factor->imag == 0 && !(factor->numerator && type_is_complex(factor->numerator_type)) &&
           !(factor->denominator && type_is_complex(factor->denominator_type));
}

/* Whether a call on complex numbers is the same call on their parts, as real numbers. */
INLINE bool named_treats_parts_alike(const struct named_variant *variant)
{
    const enum named name = variant->name;
    return type_is_complex(variant->type) && !variant->flags && name != NAMED_MULTIPLY &&
           name != NAMED_DOT && name != NAMED_SUM && name != NAMED_IAMAX &&
           (!variant->alpha || is_real(variant->alpha)) &&
           (!variant->beta || is_real(variant->beta));
}

/* What is known of a factor before the work runs. */
enum knowledge {
    FACTOR_ZERO,
    REAL_CONSTANT,
    COMPLEX_CONSTANT,
    REAL_RATIO,
    COMPLEX_RATIO,
    KNOWLEDGES
};

INLINE enum knowledge knowledge_of_constant(struct number factor)
{
    return factor.im != 0 ? COMPLEX_CONSTANT : factor.re != 0 ? REAL_CONSTANT : FACTOR_ZERO;
}

#endif
