/* From a formula's text to its statements. It knows nothing of the operands but their names. */
#ifndef FERRY_FORMULA_PARSE_H
#define FERRY_FORMULA_PARSE_H

#include "core/error.h"
#include "formula/pass.h"

enum {
    MAX_TEXT_BYTES = 16384,
    NODES_PER_BYTE = 2, /* the most that a text makes by itself, as a&&b; does */
    MAX_NODES = (NODES_PER_BYTE + 1) * MAX_TEXT_BYTES, /* with the copies of temporaries */
    MAX_NESTING = 32,
    MAX_SQUARES = MAX_TAKES,    /* in a term that a sum takes one by one */
    MAX_ARRAY_REFERENCES = 128, /* in a statement */
    MAX_REFERENCES = 188,       /* with its scalars, and those of other roles */
};

/* A piece of the text. */
struct word {
    uint16_t start, length;
};

enum node_kind { NODE_LITERAL, NODE_REFERENCE, NODE_OPERATOR, NODE_POWER, NODE_REDUCTION };

struct node {
    uint8_t kind, children;
    uint8_t code; /* an opcode or a reduction */
    uint8_t need; /* the values that are held at once, if the neediest child goes first */
    uint16_t child[3], reference;
    uint16_t first;  /* of a reduction: its term has the nodes from this one up to itself */
    uint16_t origin; /* of a temporary's copy: 1 more than the number of its node aside */
    struct word word;
    /* Notes of precision.c and split.c, which would be too large for a small stack. */
    uint8_t reach, form, squares;
    bool is_complex;
    uint16_t copy;
    double number; /* the literal or the exponent */
};

/* An expression for a position: the formula's `aside` nodes from `first` to `root`. In those, a
   node's `reference` is the number of an operand, or THE_INDEX. */
struct position {
    struct word word;
    uint16_t first, root;
};

enum { THE_INDEX = MAX_OPERANDS };

/* The operands that the planner adds to the caller's. Both are views of integers. */
enum { NO_MEMORY = MAX_OPERANDS, FAILURE_FLAG };

struct range {
    struct word index;
    struct position end[2];
};

struct subscript {
    struct word index;         /* it has no length in a constant subscript */
    const struct range *range; /* of the index, or null */
    struct position position;  /* only its word is set if the index has no range */
    bool is_indirect;          /* then it has no index, and only the word of a position */
    uint8_t by;                /* the operand whose element an indirect subscript is */
};

/* What a reference stands for. The node of x(c(i), j) is a NODE_REFERENCE that is FETCHED, and
   whose two children are PLACE(c(i), EXTENT, STRIDE) + OFFSET, and FAILURE. */
enum role {
    AN_OPERAND,
    FETCHED,  /* an operand with an indirect subscript, which has no index of its own */
    POSITION, /* an index as a number; it has that one subscript */
    EXTENT,   /* of an indirect `axis` of the `owner` */
    STRIDE,
    OFFSET, /* in bytes, of the owner's other subscripts */
    FAILURE,
};

/* An operand with the subscripts that it is given. A statement has each such pair once. */
struct reference {
    struct word name;
    const struct subscript *subscript;
    uint8_t operand, subscripts;
    uint8_t role, owner, axis;
    uint8_t rank, index[FERRY_MAX_RANK]; /* of the subscripts that are not constant */
    bool read_inside, read_outside;      /* of a reduction */
    uint16_t first_read;                 /* in the text; before the statement, in a temporary */
    /* From sections.c: what the subscripts select, unless that is the whole operand. */
    const ferry_view *section;
    const ferry_view *reach; /* all that may be FETCHED; the section is its first element */
    /* From split.c: */
    const ferry_view *total; /* stands for the operand, if this is a reduction's result */
    bool is_foreign;         /* its extents concern only other parts of the statement */
    /* For the compiler, from the planner: the number of a scalar, or of a port in each stage. */
    bool is_scalar;
    uint8_t scalar, loop_port, finish_port;
};

/* `x += y` is held as `x = x + (y)`. Its nodes follow the root of the statement before it, and each
   node follows its children. The nodes of a temporary are copied into each statement that uses it,
   and into each reduction, where they may have several parents. Their words stay the temporary's,
   which tells when they read their operands. */
struct statement {
    struct reference *reference; /* the first is the target */
    uint16_t root;
    uint8_t references, indices;
    uint8_t precision;        /* from precision.c */
    bool has_lost_reductions; /* to parts of its own, so its target may still be on the host */
    uint16_t idle_indices; /* a bit for each that only other parts of a split statement run over */
    struct word index[MAX_AXES];
    struct word whole, reduction; /* the second has no length if it does not reduce */
};

struct formula {
    const char *text;
    int statements, operands;
    struct word operand[MAX_OPERANDS];
    struct statement *statement;
    struct node *node;
    struct reference *reference;
    struct node *aside; /* of positions and temporaries */
    struct subscript *subscript;
    struct range *range;
    int origin;        /* the first position of an axis, which is 0 unless the caller sets it */
    bool is_named;     /* it is a named call, whose program must stay one of the steps */
    uint32_t numbers;  /* a bit for each operand that a range or a subscript uses */
    struct word doubt; /* a name taken for an operand that may be meant as an index, or none */
};

/* A bit for each. */
static inline unsigned indices_of(const struct reference *reference)
{
    unsigned indices = 0;
    for (int i = 0; i < reference->rank; i++)
        indices |= 1U << reference->index[i];
    return indices;
}

static inline int first_node(const struct formula *formula, const struct statement *statement)
{
    return statement == formula->statement ? 0 : statement[-1].root + 1;
}

/* The text has at most MAX_TEXT_BYTES, and outlives the formula. `internal` lets it spell names
   that start with $. Free the formula afterwards, whether or not this succeeds. */
ferry_status formula_parse(struct formula *formula, const char *text, bool internal);
void formula_free(struct formula *formula);

/* Its number, or -1. */
int find_operand(const struct formula *formula, struct word name);

/* A bit for each operand that a statement writes. */
uint32_t formula_targets(const struct formula *formula);

/* Sets the message to "column 7: " and the rest, and gives FERRY_ERR_ARGUMENT. */
#define REFUSE(formula, word, ...) (describe_at(formula, word, __VA_ARGS__), FERRY_ERR_ARGUMENT)

__attribute__((cold, format(printf, 3, 4))) void
describe_at(const struct formula *formula, struct word word, const char *format, ...);

/* The arguments of "%.*s". A long word is cut, so that the cause still fits the message. */
#define SPELL(formula, word) (word).length < 40 ? (word).length : 40, (formula)->text + (word).start

#endif
