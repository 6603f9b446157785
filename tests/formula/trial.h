/* A random formula, held as trees. generate.c makes it, print.c spells it, and naive.c says what it
   must give. None of them shares any code with the library. */
#ifndef FERRY_TESTS_FORMULA_TRIAL_H
#define FERRY_TESTS_FORMULA_TRIAL_H

#include "api/arrays.h"

enum {
    TRIAL_INDICES = 5,
    TRIAL_STATEMENTS = 8, /* half of them temporaries, at most */
    TRIAL_OPERANDS = 16,
    TRIAL_ARRAYS = 32,
    TRIAL_NODES = 320,
    NONE = -1,
};

/* A number, and a bound on how far the library's may be from it, which is infinite if unknown. */
struct estimate {
    exact value;
    long double error;
};

struct trial_array {
    int type;
    bool on_host, written;
    int64_t bound; /* if not 0, it holds subscripts below this */
    struct shape shape;
    struct array memory;
    struct estimate *model;
};

/* Several operands may view one array. */
struct trial_operand {
    int array;     /* NONE for a scalar */
    bool reversed; /* along axis 0 */
    exact factor;
    int numerator, denominator; /* arrays, or NONE */
};

// clang-format off
enum node_kind {
    LITERAL, OPERAND, TEMPORARY, POSITION, FETCH, NEGATE, POWER,
    ADD, SUBTRACT, MULTIPLY, DIVIDE, LESS, AT_MOST, GREATER, AT_LEAST, EQUAL, UNEQUAL,
    AND, OR, NOT,
    ABS, ABS2, SQRT, CONJ, REAL, IMAG, CMPLX, MIN, MAX, WHERE,
    EXP, LOG, ROOT, /* of complex numbers too */
    LOG10, SIN, COS, TAN, ASIN, ACOS, ATAN, SINH, COSH, TANH, ERF, ERFC, FLOOR, CEILING,
    ATAN2, HYPOT, POW, MOD, SIGN,
    SUM, MINVAL, MAXVAL,
    NODE_KINDS
};
// clang-format on

struct node {
    enum node_kind kind;
    int inputs;
    const struct node *input[3];
    double number; /* a literal, or an exponent */
    unsigned over; /* the indices that a reduction runs over */
    int operand;   /* or the statement of a temporary, or the index of a position */
    int axis;      /* along which a FETCH has its input for a subscript */
    /* Along each axis: shift + scale * the steps that the index has taken, which may be NONE. */
    int index[FERRY_MAX_RANK];
    int64_t scale[FERRY_MAX_RANK], shift[FERRY_MAX_RANK];
};

struct statement {
    const struct node *target, *value; /* a temporary has no target */
    enum node_kind update;             /* such as ADD for +=, or OPERAND for = */
    unsigned kept;                     /* the target's indices, or the temporary's */
    bool in_doubles, needs_indices;
    /* Of a temporary. */
    bool is_real, is_stale; /* the second if an array that it read has been written since */
    uint32_t arrays;        /* a bit for each that it reads */
    int references;
};

struct trial {
    int indices, arrays, operands, nodes, statements;
    int64_t extent[TRIAL_INDICES];
    unsigned ranged; /* a bit for each index that has a range */
    int whole;       /* an operand for ranges and subscripts, or NONE */
    bool has_temporaries, has_functions, has_long_sums, uses_stale_temporary;
    struct trial_array array[TRIAL_ARRAYS];
    struct trial_operand operand[TRIAL_OPERANDS];
    struct node node[TRIAL_NODES];
    struct statement statement[TRIAL_STATEMENTS];
};

/* All but the arrays' memory and models. The product of the extents is at most `positions`. With
   `has_device`, some reductions have their targets on the host. */
void generate_trial(struct trial *trial, struct rng *rng, int64_t positions, bool has_device,
                    bool has_maths);

struct spelling {
    char text[16385];
    size_t length;
    int count, operand[TRIAL_OPERANDS]; /* in the order in which their names first appear */
};

void spell_trial(struct spelling *spelling, const struct trial *trial, struct rng *rng);

/* Runs the statements in turn on the models. */
void evaluate_naively(struct trial *trial);

#endif
