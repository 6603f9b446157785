/* Every operator and reduction. The parser, the compiler and all three shapes expand these two
   tables, so none of them can lack a case. */
#ifndef FERRY_FORMULA_OPERATORS_H
#define FERRY_FORMULA_OPERATORS_H

#include "core/inline.h"
#include "formula/ieee.h"

#include <stdbool.h>

/* A row is X(name, spellings, inputs, rule, value).

   The machine knows only real numbers. `value` is what it computes from the inputs a, b and c,
   which are numbers or vectors of them. So a value may use C's arithmetic and comparisons, `|`,
   `&`, and these, which each shape defines: NUMBER(constant), CHOOSE(comparison, then, else),
   MAGNITUDE(x), ROOT(x), TO_SINGLE(x), FUSED(x, y, z), which is x y + z, and FUNCTION(name, x) and
   FUNCTION2(name, x, y), for a function of <math.h>. Only the rows of FUNCTIONS use those two, so
   that an interpreter can do without them.

   `rule` is the function in lower.c that turns a use of the operator, perhaps on complex numbers,
   into values. Rows with no spelling are for those functions alone. */
// clang-format off
#define OPERATORS(X) ARITHMETIC(X) FUNCTIONS(X)

#define ARITHMETIC(X) \
    X(MOVE,          "",           1, by_parts,    a) \
    X(NEGATE,        "",           1, by_parts,    -a) \
    X(ROUND,         "",           1, by_parts,    TO_SINGLE(a)) \
    X(ADD,           "+",          2, add,         a + b) \
    X(SUBTRACT,      "-",          2, add,         a - b) \
    X(MULTIPLY,      "*",          2, multiply,    a * b) \
    X(DIVIDE,        "/",          2, divide,      a / b) \
    X(SUBTRACT_FROM, "",           2, reals_only,  b - a) \
    X(DIVIDE_INTO,   "",           2, reals_only,  b / a) \
    X(PLUS_PRODUCT,  "",           3, reals_only,  FUSED(b, c, a)) \
    X(MINUS_PRODUCT, "",           3, reals_only,  FUSED(-b, c, a)) \
    X(LESS,          "< .lt.",     2, reals_only,  TRUTH(a < b)) \
    X(AT_MOST,       "<= .le.",    2, reals_only,  TRUTH(a <= b)) \
    X(GREATER,       "> .gt.",     2, reals_only,  TRUTH(a > b)) \
    X(AT_LEAST,      ">= .ge.",    2, reals_only,  TRUTH(a >= b)) \
    X(EQUAL,         "== .eq.",    2, equality,    TRUTH(a == b)) \
    X(UNEQUAL,       "!= /= .ne.", 2, equality,    TRUTH(a != b)) \
    X(ABS,           "abs",        1, magnitude,   MAGNITUDE(a)) \
    X(ABS2,          "abs2",       1, squared,     a * a) \
    X(SQRT,          "sqrt",       1, root,        ROOT(a)) \
    X(CONJ,          "conj conjg", 1, conjugate,   a) \
    X(REAL,          "real dble",  1, real_part,   a) \
    X(IMAG,          "imag aimag", 1, imag_part,   NUMBER(0)) \
    X(CMPLX,         "cmplx",      2, from_parts,  a) \
    X(MIN,           "min",        2, reals_only,  CHOOSE((a < b) | (a != a), a, b)) \
    X(MAX,           "max",        2, reals_only,  CHOOSE((a > b) | (a != a), a, b)) \
    X(WHERE,         "where",      3, choice,      CHOOSE(a != NUMBER(0), b, c)) \
    X(PLACE,         "",           3, place,       CHOOSE((a >= NUMBER(0)) & (a < b), a * c, NO_PLACE))

#define FUNCTIONS(X) \
    X(EXP,   "exp",           1, exponential, FUNCTION(exp, a)) \
    X(LOG,   "log",           1, logarithm,   FUNCTION(log, a)) \
    X(LOG10, "log10",         1, reals_only,  FUNCTION(log10, a)) \
    X(LOG1P, "",              1, reals_only,  FUNCTION(log1p, a)) \
    X(SIN,   "sin",           1, reals_only,  FUNCTION(sin, a)) \
    X(COS,   "cos",           1, reals_only,  FUNCTION(cos, a)) \
    X(TAN,   "tan",           1, reals_only,  FUNCTION(tan, a)) \
    X(ASIN,  "asin",          1, reals_only,  FUNCTION(asin, a)) \
    X(ACOS,  "acos",          1, reals_only,  FUNCTION(acos, a)) \
    X(ATAN,  "atan",          1, reals_only,  FUNCTION(atan, a)) \
    X(ATAN2, "atan2",         2, reals_only,  FUNCTION2(atan2, a, b)) \
    X(SINH,  "sinh",          1, reals_only,  FUNCTION(sinh, a)) \
    X(COSH,  "cosh",          1, reals_only,  FUNCTION(cosh, a)) \
    X(TANH,  "tanh",          1, reals_only,  FUNCTION(tanh, a)) \
    X(ERF,   "erf",           1, reals_only,  FUNCTION(erf, a)) \
    X(ERFC,  "erfc",          1, reals_only,  FUNCTION(erfc, a)) \
    X(HYPOT, "hypot",         2, reals_only,  FUNCTION2(hypot, a, b)) \
    X(POW,   "pow",           2, reals_only,  FUNCTION2(pow, a, b)) \
    X(FLOOR, "floor",         1, reals_only,  FUNCTION(floor, a)) \
    X(CEIL,  "ceiling ceil",  1, reals_only,  FUNCTION(ceil, a)) \
    X(MOD,   "mod fmod",      2, reals_only,  FUNCTION2(fmod, a, b)) \
    X(SIGN,  "sign copysign", 2, reals_only,  FUNCTION2(with_sign, a, b)) \
    X(CLOSE_EXP, "",            1, reals_only,  FUNCTION(close_exp, a)) \
    X(CLOSE_LOG, "",            1, reals_only,  FUNCTION(close_log, a)) \
    X(CLOSE_SIN, "",            1, reals_only,  FUNCTION(close_sin, a)) \
    X(CLOSE_COS, "",            1, reals_only,  FUNCTION(close_cos, a))

#define TRUTH(comparison) CHOOSE(comparison, NUMBER(1), NUMBER(0))

/* PLACE turns an indirect subscript, its axis's extent and its stride into bytes, or into this. */
#define NO_PLACE NUMBER(__builtin_nan(""))

/* A row is X(name, spelling, of nothing, operator, method).

   `method` names three functions in partial.h. That of `fold` applies the operator over and over, and
   so can run in the lanes of a vector. Only the named calls can spell the last two. */
#define REDUCTIONS(X) \
    X(SUM,     "sum",      0,                ADD, fold) \
    X(MINVAL,  "minval",   __builtin_inf(),  MIN, fold) \
    X(MAXVAL,  "maxval",   -__builtin_inf(), MAX, fold) \
    X(NORM,    "$norm",    0,                ADD, norm) \
    X(LARGEST, "$largest", 0,                MAX, largest)
// clang-format on

#define OPERATOR_CODE(name, ...)  OP_##name,
#define REDUCTION_CODE(name, ...) REDUCE_##name,

/* OP_FETCH reads an array at the place a, as struct fetch says. The last three give a reduction a
   term: a, a b, or -a b. A shape may form those products in double precision. */
enum opcode { OPERATORS(OPERATOR_CODE) OP_FETCH, OP_TAKE, OP_TAKE_PRODUCT, OP_TAKE_MINUS_PRODUCT };
enum reduction { REDUCTIONS(REDUCTION_CODE) };

#define OPERATOR_INPUTS(name, spellings, inputs, ...) : op == OP_##name ? (inputs)

INLINE int inputs_of(enum opcode op)
{
    return op == OP_FETCH || op == OP_TAKE ? 1 OPERATORS(OPERATOR_INPUTS) : 2;
}

INLINE bool is_function(enum opcode op)
{
    return op > OP_PLACE && op < OP_FETCH;
}

#endif
