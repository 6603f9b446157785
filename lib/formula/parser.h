/* What the parts of the parser share. */
#ifndef FERRY_FORMULA_PARSER_H
#define FERRY_FORMULA_PARSER_H

#include "formula/parse.h"

#include <string.h>

enum token_kind { TOKEN_END, TOKEN_NAME, TOKEN_NUMBER, TOKEN_SYMBOL };

struct temporary {
    struct word name;
    uint16_t root; /* among the nodes aside */
};

struct parser {
    struct formula *formula;
    struct statement *statement; /* null in a range or a temporary, whose nodes go aside */
    struct position *position;   /* the one in hand, whose nodes go aside too */
    struct subscript *subscript; /* the one in hand */
    bool internal, in_reduction;
    bool has_list; /* the text starts with `with` */
    int targets;   /* of the whole text */
    struct word target[MAX_OPERANDS];
    int nodes, nodes_aside, subscripts, ranges, nesting, powers;

    enum token_kind kind; /* the next token; TOKEN_END is the end of a statement */
    struct word token;
    int consumed;    /* where the token before it ends */
    int parentheses; /* that are open before it */

    /* Only for a text that has a colon. */
    struct temporary *temporary;
    struct reference *read; /* by the nodes of temporaries */
    int temporaries, reads;
    uint16_t *copy_of; /* for each node aside: 1 more than its copy's number, or 0 */
};

/* tokens.c */

/* Whether the word is one of a list that spaces divide, in either case. */
bool word_is_among(const struct formula *formula, struct word word, const char *list);

void next_token(struct parser *parser);
ferry_status refuse_token(const struct parser *parser, const char *expected);
ferry_status read_number_token(struct parser *parser, double *out);

/* parse.c */

/* At the parenthesis after a name. */
bool is_call(const struct parser *parser, struct word name);

/* names.c */

uint16_t add_parsed_node(struct parser *parser, struct node node);
bool is_listed(const struct parser *parser, struct word name);

/* Whether a name that stands bare as a subscript is an operand, and so no index. */
bool is_number_operand(const struct parser *parser, struct word name);

const struct range *find_range(const struct parser *parser, struct word name);
const struct temporary *find_temporary(const struct parser *parser, struct word name);

/* Whether a name that has no subscripts, in an expression, is an index. The token follows it. */
bool is_index_as_number(const struct parser *parser, struct word name);

/* In any subscript or range so far. */
bool was_index(const struct parser *parser, struct word name);

ferry_status take_operand(struct parser *parser, struct word name, int *operand);

/* After a name in a subscript, or in the end of a range. */
ferry_status add_name_to_position(struct parser *parser, struct word name, uint16_t *out);

/* Its number in the statement, which gains it and its indices if they are new. */
ferry_status add_reference(struct parser *parser, struct reference made, int *number);

/* `node` has a reference's number, its word, and any children. */
uint16_t add_read_node(struct parser *parser, struct node node);

/* A statement and each of its reductions have their own copies of a temporary's nodes. */
void forget_copies(const struct parser *parser);

/* Gives the statement the nodes of a temporary that it lacks. */
ferry_status copy_temporary(struct parser *parser, struct word name, int root, uint16_t *out);

/* missing_functions.c */

bool may_name_missing_function(const struct formula *formula, struct word name);

/* sum(exp(x)) reads just as well as the sum of an array exp over an index x. */
ferry_status refuse_missing_functions(const struct formula *formula,
                                      const struct statement *statement);

static inline int lower_case(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static inline bool same_word(const struct formula *formula, struct word a, struct word b)
{
    return a.length == b.length &&
           memcmp(formula->text + a.start, formula->text + b.start, a.length) == 0;
}

static inline bool is_target(const struct formula *formula, int operand)
{
    return formula_targets(formula) >> operand & 1;
}

static inline bool at_symbol(const struct parser *parser, const char *symbols)
{
    return parser->kind == TOKEN_SYMBOL && word_is_among(parser->formula, parser->token, symbols);
}

static inline bool accept_symbol(struct parser *parser, const char *symbol)
{
    const bool found = at_symbol(parser, symbol);
    if (found)
        next_token(parser);
    return found;
}

static inline bool is_aside(const struct parser *parser)
{
    return parser->position || !parser->statement;
}

static inline struct node *nodes_in_hand(const struct parser *parser)
{
    return is_aside(parser) ? parser->formula->aside : parser->formula->node;
}

#endif
