/* Recursive descent, with Fortran's precedence. */
#include "formula/parser.h"

#include "core/count.h"
#include "core/fp_state.h"
#include "formula/scalar_lanes.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define OPERATOR_SPELLING(name, spellings, ...) spellings,

static const char *const operator_spellings[] = {OPERATORS(OPERATOR_SPELLING)};
static const char *const reduction_spellings[] = {REDUCTIONS(OPERATOR_SPELLING)};

enum {
    OPERATOR_COUNT = COUNT_OF(operator_spellings),
    REDUCTION_COUNT = COUNT_OF(reduction_spellings),
};

static int find_spelling(const struct formula *formula, struct word word,
                         const char *const *spellings, int count)
{
    for (int i = 0; i < count; i++)
        if (word_is_among(formula, word, spellings[i]))
            return i;
    return -1;
}

static uint16_t add_literal(struct parser *parser, struct word word, double number)
{
    return add_parsed_node(parser,
                           (struct node){.kind = NODE_LITERAL, .word = word, .number = number});
}

/* Constants are worked out at once, which is how an exponent may be an expression. */
static uint16_t add_operator(struct parser *parser, enum opcode op, struct word word,
                             const uint16_t *child)
{
    struct node node = {NODE_OPERATOR, (uint8_t)inputs_of(op), (uint8_t)op, .word = word};
    double input[3] = {0};
    bool constant = op != OP_CMPLX;
    for (int i = 0; i < node.children; i++) {
        node.child[i] = child[i];
        input[i] = nodes_in_hand(parser)[child[i]].number;
        constant &= nodes_in_hand(parser)[child[i]].kind == NODE_LITERAL;
    }
    if (constant && !(op == OP_DIVIDE && input[1] == 0) && !(op == OP_SQRT && input[0] < 0))
        return add_literal(parser, word, operate_on_constants(op, input[0], input[1], input[2]));
    return add_parsed_node(parser, node);
}

static uint16_t compare_with_zero(struct parser *parser, enum opcode op, struct word word,
                                  uint16_t node)
{
    return add_operator(parser, op, word, (uint16_t[3]){node, add_literal(parser, word, 0)});
}

/* 0 or 1. Logic needs no operators of its own: `and` is the lesser of two such, `or` the greater.
 */
static uint16_t truth_of(struct parser *parser, struct word word, uint16_t number)
{
    const struct node *const node = &nodes_in_hand(parser)[number];
    const bool is_truth = node->kind == NODE_OPERATOR &&
                          ((node->code >= OP_LESS && node->code <= OP_UNEQUAL) ||
                           word_is_among(parser->formula, node->word, "&& || .and. .or."));
    return is_truth ? number : compare_with_zero(parser, OP_UNEQUAL, word, number);
}

// NOLINTBEGIN(misc-no-recursion): MAX_NESTING bounds it

static ferry_status parse_expression(struct parser *parser, uint16_t *out);

static ferry_status parse_position(struct parser *parser, struct position *position)
{
    const uint16_t start = parser->token.start;
    parser->position = position;
    position->first = (uint16_t)parser->nodes_aside;
    TRY(parse_expression(parser, &position->root));
    parser->position = NULL;
    position->word = (struct word){start, (uint16_t)(parser->consumed - start)};
    return FERRY_OK;
}

static ferry_status parse_read(struct parser *parser, struct word name, uint16_t *out);

/* Whether a subscript that starts with this name is an array's element. The token follows it. */
static bool is_element(const struct parser *parser, struct word name)
{
    const struct temporary *const temporary = find_temporary(parser, name);
    if (!temporary)
        return at_symbol(parser, "(") && !is_call(parser, name);
    const struct node *const root = &parser->formula->aside[temporary->root];
    return root->kind == NODE_REFERENCE && parser->read[root->reference].role <= FETCHED &&
           parser->read[root->reference].subscripts;
}

static ferry_status parse_indirect(struct parser *parser, struct subscript *subscript,
                                   uint16_t *element)
{
    const struct formula *const formula = parser->formula;
    const struct word name = parser->token;
    if (!element)
        return REFUSE(formula, name,
                      "%.*s would be an indirect subscript, which only an input may have; "
                      "ferry_scatter writes by indices",
                      SPELL(formula, name));
    if (++parser->nesting > MAX_NESTING)
        return REFUSE(formula, name, "this passes the limit of nesting, %d deep", MAX_NESTING);
    next_token(parser);
    TRY(parse_read(parser, name, element));
    parser->nesting--;
    const struct reference *const references =
        parser->statement ? parser->statement->reference : parser->read;
    *subscript =
        (struct subscript){.position.word = {name.start, (uint16_t)(parser->consumed - name.start)},
                           .is_indirect = true,
                           .by = references[nodes_in_hand(parser)[*element].reference].operand};
    return at_symbol(parser, ", )")
               ? FERRY_OK
               : refuse_token(parser, "',' or ')', as an indirect subscript stands alone");
}

/* `element` gets the node of an indirect subscript, and is null in a target. */
static ferry_status parse_subscript(struct parser *parser, struct subscript *subscript,
                                    uint16_t *element)
{
    const struct word name = parser->token;
    struct parser ahead = *parser;
    next_token(&ahead);
    if (parser->kind == TOKEN_NAME && is_element(&ahead, name))
        return parse_indirect(parser, subscript, element);
    if (parser->kind == TOKEN_NAME && at_symbol(&ahead, ", )") && !find_range(parser, name) &&
        !is_number_operand(parser, name) && !find_temporary(parser, name)) {
        *subscript = (struct subscript){name, .position = {.word = name}};
        next_token(parser);
        return FERRY_OK;
    }
    if (at_symbol(parser, ", )"))
        return refuse_token(parser, "an index or a position");
    parser->subscript = subscript;
    if (!at_symbol(parser, ":"))
        TRY(parse_position(parser, &subscript->position));
    parser->subscript = NULL;
    if (at_symbol(parser, ":"))
        return REFUSE(parser->formula, parser->token,
                      "a subscript takes no ':'; give an index a range first, as in i = 1:n");
    return FERRY_OK;
}

/* After the parenthesis that opens them. */
static int count_subscripts(const struct parser *parser)
{
    int count = 1;
    for (struct parser ahead = *parser;
         ahead.kind != TOKEN_END && ahead.parentheses >= parser->parentheses; next_token(&ahead))
        count += ahead.parentheses == parser->parentheses && at_symbol(&ahead, ",");
    return count;
}

/* After its name. `elements` has room for a node for each subscript, and is null in a target. */
static ferry_status parse_operand(struct parser *parser, struct reference *reference,
                                  uint16_t *elements)
{
    const struct formula *const formula = parser->formula;
    int operand = 0;
    TRY(take_operand(parser, reference->name, &operand));
    reference->operand = (uint8_t)operand;
    if (!accept_symbol(parser, "("))
        return FERRY_OK;
    /* They stay together, though an indirect one has subscripts of its own. */
    struct subscript *const list = &formula->subscript[parser->subscripts];
    reference->subscript = list;
    parser->subscripts += count_subscripts(parser);
    do {
        const int i = reference->subscripts++;
        if (i == FERRY_MAX_RANK)
            return REFUSE(formula, parser->token, "%.*s has more than the limit of %d indices",
                          SPELL(formula, reference->name), FERRY_MAX_RANK);
        TRY(parse_subscript(parser, &list[i], elements ? &elements[i] : NULL));
        if (list[i].is_indirect)
            reference->role = FETCHED;
    } while (accept_symbol(parser, ","));
    return accept_symbol(parser, ")") ? FERRY_OK
                                      : refuse_token(parser, "',' or ')' after a subscript");
}

/* `child` is null, or has the two of a fetched array. */
static ferry_status add_read(struct parser *parser, struct reference made, const uint16_t *child,
                             uint16_t *out)
{
    int number = parser->reads;
    if (parser->statement)
        TRY(add_reference(parser, made, &number));
    else
        parser->read[parser->reads++] = made;
    *out =
        add_read_node(parser, (struct node){.children = child ? 2 : 0,
                                            .child = {child ? child[0] : 0, child ? child[1] : 0},
                                            .reference = (uint16_t)number,
                                            .word = made.name});
    return FERRY_OK;
}

/* Works out the place, as enum role says. */
static ferry_status add_fetch(struct parser *parser, struct reference array,
                              const uint16_t *elements, uint16_t *out)
{
    const struct reference helper = {array.name, .operand = NO_MEMORY, .owner = array.operand};
    uint16_t sum[3] = {0};
    int terms = 0;
    bool has_offset = false;
    for (int i = 0; i < array.subscripts; i++) {
        has_offset |= array.subscript[i].index.length > 0;
        if (!array.subscript[i].is_indirect)
            continue;
        uint16_t child[3] = {elements[i]};
        for (int k = 1; k <= 2; k++) {
            struct reference size = helper;
            size.role = k == 1 ? EXTENT : STRIDE;
            size.axis = (uint8_t)i;
            TRY(add_read(parser, size, NULL, &child[k]));
        }
        sum[terms > 0] = add_operator(parser, OP_PLACE, array.name, child);
        if (terms++)
            sum[0] = add_operator(parser, OP_ADD, array.name, sum);
    }
    if (has_offset) {
        struct reference offset = helper;
        offset.role = OFFSET;
        offset.subscript = array.subscript;
        offset.subscripts = array.subscripts;
        TRY(add_read(parser, offset, NULL, &sum[1]));
        sum[0] = add_operator(parser, OP_ADD, array.name, sum);
    }
    TRY(add_read(parser, (struct reference){array.name, .operand = FAILURE_FLAG, .role = FAILURE},
                 NULL, &sum[1]));
    return add_read(parser, array, sum, out);
}

static ferry_status add_position(struct parser *parser, struct word name, uint16_t *out)
{
    struct subscript *const subscript = &parser->formula->subscript[parser->subscripts++];
    *subscript = (struct subscript){name, find_range(parser, name), .position = {.word = name}};
    return add_read(parser, (struct reference){name, subscript, NO_MEMORY, 1, .role = POSITION},
                    NULL, out);
}

/* After its name, in an expression. */
static ferry_status parse_read(struct parser *parser, struct word name, uint16_t *out)
{
    const struct formula *const formula = parser->formula;
    const struct temporary *const temporary = find_temporary(parser, name);
    const bool has_subscripts = at_symbol(parser, "(");
    if (temporary && has_subscripts)
        return REFUSE(formula, name,
                      "the temporary %.*s takes no subscripts; it has its expression's indices",
                      SPELL(formula, name));
    if (temporary) {
        *out = temporary->root;
        return parser->statement ? copy_temporary(parser, name, temporary->root, out) : FERRY_OK;
    }
    if (!has_subscripts && is_index_as_number(parser, name))
        return add_position(parser, name, out);
    struct reference made = {.name = name};
    uint16_t elements[FERRY_MAX_RANK] = {0};
    const int known = find_operand(formula, name);
    if (parse_operand(parser, &made, elements) != FERRY_OK) {
        if (has_subscripts && (known < 0 || !(parser->has_list || is_target(formula, known))) &&
            may_name_missing_function(formula, name))
            describe_at(formula, name, "formulas have no function %.*s", SPELL(formula, name));
        return FERRY_ERR_ARGUMENT;
    }
    return made.role == FETCHED ? add_fetch(parser, made, elements, out)
                                : add_read(parser, made, NULL, out);
}

static ferry_status open_parenthesis(struct parser *parser)
{
    if (++parser->nesting > MAX_NESTING)
        return REFUSE(parser->formula, parser->token, "this passes the limit of nesting, %d deep",
                      MAX_NESTING);
    next_token(parser);
    return FERRY_OK;
}

static ferry_status close_parenthesis(struct parser *parser)
{
    parser->nesting--;
    return accept_symbol(parser, ")") ? FERRY_OK : refuse_token(parser, "an operator or ')'");
}

static ferry_status refuse_arguments(const struct parser *parser, struct word name, int wanted,
                                     bool or_more)
{
    return REFUSE(parser->formula, name, "%.*s takes %d argument%s%s", SPELL(parser->formula, name),
                  wanted, wanted > 1 ? "s" : "", or_more ? " or more" : "");
}

static bool is_whole_constant(const struct node *node, double least, double most)
{
    return node->kind == NODE_LITERAL && node->number >= least && node->number <= most &&
           node->number == (int32_t)node->number;
}

/* Of child[0] to child[1]. It multiplies if the exponent is a whole constant within those bounds.
 */
static uint16_t add_power(struct parser *parser, struct word word, const uint16_t *child,
                          double least, double most)
{
    const struct node *const nodes = nodes_in_hand(parser);
    if (nodes[child[0]].kind == NODE_LITERAL || !is_whole_constant(&nodes[child[1]], least, most))
        return add_operator(parser, OP_POW, word, child);
    return add_parsed_node(parser, (struct node){NODE_POWER, 1, .child = {child[0]}, .word = word,
                                                 .number = nodes[child[1]].number});
}

static ferry_status parse_call(struct parser *parser, struct word name, enum opcode op,
                               uint16_t *out)
{
    const bool chains = op == OP_MIN || op == OP_MAX;
    const int wanted = inputs_of(op);
    uint16_t child[3] = {0};
    int given = 0;
    TRY(open_parenthesis(parser));
    do {
        if (given == wanted && !chains)
            return refuse_arguments(parser, name, wanted, chains);
        if (given == wanted)
            child[0] = add_operator(parser, op, name, child), given = 1;
        TRY(parse_expression(parser, &child[given++]));
    } while (accept_symbol(parser, ","));
    TRY(close_parenthesis(parser));
    if (given < wanted)
        return refuse_arguments(parser, name, wanted, chains);
    /* So few products stay within 4 units in the last place. */
    *out = op == OP_POW ? add_power(parser, name, child, -3, 6)
                        : add_operator(parser, op, name, child);
    return FERRY_OK;
}

static ferry_status parse_reduction(struct parser *parser, struct word name, enum reduction kind,
                                    uint16_t *out)
{
    if (is_aside(parser))
        return REFUSE(parser->formula, name, "%s cannot hold a reduction; give %.*s a target",
                      parser->position ? "a subscript or a range" : "a temporary",
                      SPELL(parser->formula, name));
    if (parser->in_reduction)
        return REFUSE(parser->formula, name,
                      "reductions do not nest; give %.*s a statement of its own",
                      SPELL(parser->formula, name));
    if (!parser->statement->reduction.length)
        parser->statement->reduction = name;
    struct node node = {NODE_REDUCTION, 1, (uint8_t)kind, .first = (uint16_t)parser->nodes,
                        .word = name};
    parser->in_reduction = true;
    forget_copies(parser);
    TRY(open_parenthesis(parser));
    TRY(parse_expression(parser, &node.child[0]));
    if (at_symbol(parser, ","))
        return refuse_arguments(parser, name, 1, false);
    TRY(close_parenthesis(parser));
    parser->in_reduction = false;
    forget_copies(parser);
    *out = add_parsed_node(parser, node);
    return FERRY_OK;
}

static bool is_ever_target(const struct parser *parser, struct word name)
{
    for (int i = 0; i < parser->targets; i++)
        if (same_word(parser->formula, name, parser->target[i]))
            return true;
    return false;
}

/* At the parenthesis after a function's name: whether that is an array all the same. A target is
   one if what follows can be its subscripts, so abs(i) = abs(x(i)) calls the function. */
static bool is_array(const struct parser *parser, struct word name)
{
    const struct formula *const formula = parser->formula;
    if (is_listed(parser, name))
        return true;
    if (!is_ever_target(parser, name))
        return false;

    struct parser ahead = *parser;
    next_token(&ahead);
    bool has_index = false, has_operand = false;
    for (int i = 0; parser->statement && i < parser->statement->indices; i++)
        has_index |= same_word(formula, ahead.token, parser->statement->index[i]);
    for (int seen = 0; ahead.kind != TOKEN_END && ahead.parentheses > parser->parentheses; seen++) {
        if (seen == 1 && has_index && at_symbol(&ahead, ", )"))
            return true;
        has_operand |= ahead.kind == TOKEN_NAME && !is_number_operand(parser, ahead.token) &&
                       !find_range(parser, ahead.token) &&
                       (find_operand(formula, ahead.token) >= 0 || !was_index(parser, ahead.token));
        next_token(&ahead);
    }
    return !has_operand;
}

bool is_call(const struct parser *parser, struct word name)
{
    return (find_spelling(parser->formula, name, operator_spellings, OPERATOR_COUNT) >= 0 ||
            find_spelling(parser->formula, name, reduction_spellings, REDUCTION_COUNT) >= 0) &&
           !is_array(parser, name);
}

static ferry_status parse_primary(struct parser *parser, uint16_t *out)
{
    if (parser->kind == TOKEN_NUMBER) {
        const struct word word = parser->token;
        double number = 0;
        TRY(read_number_token(parser, &number));
        *out = add_literal(parser, word, number);
        return FERRY_OK;
    }
    if (at_symbol(parser, "(")) {
        TRY(open_parenthesis(parser));
        TRY(parse_expression(parser, out));
        return close_parenthesis(parser);
    }
    if (parser->kind != TOKEN_NAME)
        return refuse_token(parser, "a name, a number or '('");
    const struct word name = parser->token;
    next_token(parser);
    if (at_symbol(parser, "(") && is_call(parser, name)) {
        const int op = find_spelling(parser->formula, name, operator_spellings, OPERATOR_COUNT);
        if (op >= 0)
            return parse_call(parser, name, (enum opcode)op, out);
        const int kind = find_spelling(parser->formula, name, reduction_spellings, REDUCTION_COUNT);
        return parse_reduction(parser, name, (enum reduction)kind, out);
    }
    return parser->position ? add_name_to_position(parser, name, out)
                            : parse_read(parser, name, out);
}

static ferry_status parse_signed(struct parser *parser, uint16_t *out);

static ferry_status parse_power(struct parser *parser, uint16_t *out)
{
    TRY(parse_primary(parser, out));
    const struct word word = parser->token;
    if (!accept_symbol(parser, "**"))
        return FERRY_OK;
    if (++parser->powers > MAX_NESTING)
        return REFUSE(parser->formula, word, "this passes the limit of nesting, %d deep",
                      MAX_NESTING);
    uint16_t child[3] = {*out};
    TRY(parse_signed(parser, &child[1]));
    parser->powers--;
    *out = add_power(parser, word, child, -INT32_MAX, INT32_MAX);
    return FERRY_OK;
}

/* At the signs before a value. a--b has a binary operator and a sign, and --2 is no decrement. */
static ferry_status refuse_increments(const struct parser *parser)
{
    const char *const text = parser->formula->text;
    struct word pair = {0};
    struct parser ahead = *parser;
    for (int signs = 0; at_symbol(&ahead, "+ -"); signs++, next_token(&ahead)) {
        const uint16_t first = parser->token.start, here = ahead.token.start;
        if (signs && text[first - 1] == text[first])
            pair = (struct word){(uint16_t)(first - 1), 2};
        else if (!pair.length && text[here] == text[here + 1])
            pair = (struct word){here, 2};
    }
    if (!pair.length || (ahead.kind == TOKEN_NUMBER && pair.start >= parser->token.start))
        return FERRY_OK;
    return REFUSE(parser->formula, pair,
                  "formulas have no %.*s; write %c= 1 in a statement of its own, or put a space "
                  "between two signs",
                  SPELL(parser->formula, pair), text[pair.start]);
}

static ferry_status parse_signed(struct parser *parser, uint16_t *out)
{
    TRY(refuse_increments(parser));
    const struct word word = parser->token;
    bool negative = false;
    for (; at_symbol(parser, "+ -"); next_token(parser))
        negative ^= at_symbol(parser, "-");
    const struct word mark = parser->token;
    int nots = 0;
    while (accept_symbol(parser, "!"))
        nots++;
    /* A sign changes no truth. */
    for (; nots && at_symbol(parser, "+ - !"); next_token(parser)) {
        TRY(refuse_increments(parser));
        nots += at_symbol(parser, "!");
    }
    TRY(parse_power(parser, out));
    if (nots)
        *out = compare_with_zero(parser, nots % 2 ? OP_EQUAL : OP_UNEQUAL, mark, *out);
    if (negative)
        *out = add_operator(parser, OP_NEGATE, word, (uint16_t[3]){*out});
    return FERRY_OK;
}

static const char *const binary_levels[] = {
    "|| .or.", "&& .and.", "< <= > >= == != /= .lt. .le. .gt. .ge. .eq. .ne.", "+ -", "* /"};
enum { EITHER, BOTH, COMPARISONS, LEVELS = COUNT_OF(binary_levels) };

static ferry_status parse_level(struct parser *parser, int level, uint16_t *out)
{
    if (level == LEVELS)
        return parse_signed(parser, out);
    /* Fortran's takes a whole comparison, where C's ! is as tight as a sign. */
    const struct word mark = parser->token;
    int nots = 0;
    while (level == COMPARISONS && accept_symbol(parser, ".not."))
        nots++;
    TRY(parse_level(parser, level + 1, out));
    for (bool again = false; at_symbol(parser, binary_levels[level]); again = true) {
        const struct word word = parser->token;
        if (again && level == COMPARISONS)
            return REFUSE(parser->formula, word,
                          "comparisons do not chain; write a < b && b < c for both");
        const int op = level == EITHER ? OP_MAX
                       : level == BOTH ? OP_MIN
                                       : find_spelling(parser->formula, word, operator_spellings,
                                                       OPERATOR_COUNT);
        uint16_t child[3] = {*out};
        next_token(parser);
        TRY(parse_level(parser, level + 1, &child[1]));
        for (int i = 0; level < COMPARISONS && i < 2; i++)
            child[i] = truth_of(parser, word, child[i]);
        *out = add_operator(parser, (enum opcode)op, word, child);
    }
    if (nots)
        *out = compare_with_zero(parser, nots % 2 ? OP_EQUAL : OP_UNEQUAL, mark, *out);
    return FERRY_OK;
}

static ferry_status parse_expression(struct parser *parser, uint16_t *out)
{
    return parse_level(parser, 0, out);
}

// NOLINTEND(misc-no-recursion)

/* This and the next three start after the statement's first name. */
static ferry_status parse_list(struct parser *parser)
{
    do {
        if (parser->kind != TOKEN_NAME)
            return refuse_token(parser, "the name of an operand");
        if (find_operand(parser->formula, parser->token) >= 0)
            return REFUSE(parser->formula, parser->token, "`with` lists %.*s twice",
                          SPELL(parser->formula, parser->token));
        int operand;
        TRY(take_operand(parser, parser->token, &operand));
        next_token(parser);
    } while (accept_symbol(parser, ","));
    parser->has_list = true;
    return parser->kind == TOKEN_END ? FERRY_OK
                                     : refuse_token(parser, "',' or the end of the statement");
}

static ferry_status parse_range(struct parser *parser, struct word name)
{
    const struct formula *const formula = parser->formula;
    struct range range = {.index = name};
    next_token(parser);
    TRY(parse_position(parser, &range.end[0]));
    if (!accept_symbol(parser, ":"))
        return refuse_token(parser, "an operator or ':'");
    TRY(parse_position(parser, &range.end[1]));
    if (at_symbol(parser, ":"))
        return REFUSE(formula, parser->token,
                      "a range has no step; scale the subscript, as in x(2*i)");
    if (find_operand(formula, name) >= 0 || find_temporary(parser, name))
        return REFUSE(formula, name, "%.*s is %s, but only an index takes a range",
                      SPELL(formula, name),
                      find_temporary(parser, name) ? "a temporary" : "an operand");
    formula->range[parser->ranges++] = range;
    return FERRY_OK;
}

static ferry_status parse_temporary(struct parser *parser, struct word name)
{
    struct temporary temporary = {.name = name};
    next_token(parser);
    TRY(parse_expression(parser, &temporary.root));
    if (find_operand(parser->formula, name) >= 0 || was_index(parser, name))
        return REFUSE(parser->formula, name, "%.*s is an %s, so it cannot be a temporary too",
                      SPELL(parser->formula, name), was_index(parser, name) ? "index" : "operand");
    parser->temporary[parser->temporaries++] = temporary;
    return FERRY_OK;
}

static ferry_status parse_assignment(struct parser *parser, struct word name)
{
    struct formula *const formula = parser->formula;
    struct statement *const statement = &formula->statement[formula->statements++];
    statement->reference = statement == formula->statement
                               ? formula->reference
                               : statement[-1].reference + statement[-1].references;
    parser->statement = statement;
    forget_copies(parser);
    struct reference made = {.name = name};
    int target = 0;
    TRY(parse_operand(parser, &made, NULL));
    TRY(add_reference(parser, made, &target));

    const struct word assignment = parser->token;
    if (!accept_symbol(parser, "= += -= *= /="))
        return refuse_token(parser, "=, +=, -=, *= or /= after the target");
    TRY(parse_expression(parser, &statement->root));
    if (assignment.length == 2) {
        const struct word symbol = {assignment.start, 1};
        const int op = find_spelling(parser->formula, symbol, operator_spellings, OPERATOR_COUNT);
        const uint16_t old =
            add_read_node(parser, (struct node){.reference = (uint16_t)target, .word = name});
        statement->root =
            add_operator(parser, (enum opcode)op, symbol, (uint16_t[3]){old, statement->root});
    }
    statement->whole = (struct word){name.start, (uint16_t)(parser->consumed - name.start)};
    parser->statement = NULL;
    return FERRY_OK;
}

/* After a statement's first name. */
static bool is_range(const struct parser *parser)
{
    if (!parser->formula->range || !at_symbol(parser, "="))
        return false;
    struct parser ahead = *parser;
    while (ahead.kind != TOKEN_END && (ahead.parentheses || !at_symbol(&ahead, ":")))
        next_token(&ahead);
    return ahead.kind != TOKEN_END;
}

/* A target is an array even before its own statement. Too many of them are refused later. */
static void list_targets(struct parser *parser)
{
    struct parser ahead = *parser;
    do {
        next_token(&ahead);
        if (ahead.kind == TOKEN_NAME) {
            const struct word name = ahead.token;
            next_token(&ahead);
            if (at_symbol(&ahead, "( = += -= *= /=") && !is_range(&ahead) &&
                !is_ever_target(parser, name) && parser->targets < MAX_OPERANDS)
                parser->target[parser->targets++] = name;
        }
        while (ahead.kind != TOKEN_END)
            next_token(&ahead);
    } while (ahead.token.length);
}

static ferry_status parse_statement(struct parser *parser, bool is_first)
{
    const struct word name = parser->token;
    if (parser->kind != TOKEN_NAME)
        return refuse_token(parser, "the name of a target");
    next_token(parser);
    if (parser->kind == TOKEN_NAME && word_is_among(parser->formula, name, "with"))
        return is_first ? parse_list(parser)
                        : REFUSE(parser->formula, name, "`with` must be the first statement");
    TRY(at_symbol(parser, ":=") ? parse_temporary(parser, name)
        : is_range(parser)      ? parse_range(parser, name)
                                : parse_assignment(parser, name));
    return parser->kind == TOKEN_END
               ? FERRY_OK
               : refuse_token(parser, "an operator or the end of the statement");
}

static ferry_status allocate(struct parser *parser)
{
    /* A reference has a node, a subscript takes a byte at least, and a statement four. */
    struct formula *const formula = parser->formula;
    const size_t length = strlen(formula->text), own_nodes = NODES_PER_BYTE * length + 1;
    const bool copies = strstr(formula->text, ":=");
    formula->statement = calloc(length / 4 + 2, sizeof *formula->statement);
    formula->node = malloc((copies ? MAX_NODES : own_nodes) * sizeof *formula->node);
    formula->aside = malloc((own_nodes + 1) * sizeof *formula->aside);
    formula->reference = malloc((copies ? MAX_NODES : own_nodes) * sizeof *formula->reference);
    formula->subscript = calloc(length + 1, sizeof *formula->subscript);
    bool enough = formula->statement && formula->node && formula->aside && formula->reference &&
                  formula->subscript;
    if (strchr(formula->text, ':')) {
        formula->range = malloc((length / 4 + 1) * sizeof *formula->range);
        parser->temporary = malloc((length / 4 + 1) * sizeof *parser->temporary);
        parser->read = malloc(own_nodes * sizeof *parser->read);
        parser->copy_of = calloc(own_nodes + 1, sizeof *parser->copy_of);
        enough = enough && formula->range && parser->temporary && parser->read && parser->copy_of;
    }
    return enough ? FERRY_OK : FAIL(FERRY_ERR_MEMORY, "no host memory to read a formula");
}

/* Whether its positions are limited by some range, or are all constant. */
static bool is_limited(const struct statement *statement)
{
    for (int r = 0; r < statement->references; r++)
        for (int i = 0; i < statement->reference[r].subscripts; i++)
            if (statement->reference[r].subscript[i].range)
                return true;
    return statement->reference->subscripts && !statement->indices;
}

/* Formulas often share a first line of ranges. But in i = 1:n; y = x, where nothing that follows
   is limited, the range was meant for that. */
static bool is_spare(const struct parser *parser, const struct range *range)
{
    const struct formula *const formula = parser->formula;
    int end = MAX_TEXT_BYTES, followers = 0;
    for (const struct range *later = formula->range + parser->ranges - 1; later > range; later--)
        end = same_word(formula, later->index, range->index) ? later->index.start : end;
    for (int s = 0; s < formula->statements && formula->statement[s].whole.start < end; s++)
        if (formula->statement[s].whole.start > range->index.start) {
            if (is_limited(&formula->statement[s]))
                return true;
            followers++;
        }
    return followers == 0 && end < MAX_TEXT_BYTES;
}

static ferry_status refuse_unused_ranges(const struct parser *parser)
{
    const struct formula *const formula = parser->formula;
    for (int r = 0; r < parser->ranges; r++) {
        const struct range *const range = &formula->range[r];
        int user = 0;
        while (user < parser->subscripts && formula->subscript[user].range != range)
            user++;
        if (user == parser->subscripts && !is_spare(parser, range))
            return REFUSE(formula, range->index,
                          "no subscript uses this range of %.*s, so it would limit nothing",
                          SPELL(formula, range->index));
    }
    return FERRY_OK;
}

static ferry_status parse_text(struct parser *parser)
{
    const struct formula *const formula = parser->formula;
    TRY(allocate(parser));
    list_targets(parser);
    bool is_first = true;
    do {
        next_token(parser);
        if (parser->kind == TOKEN_END)
            continue;
        TRY(parse_statement(parser, is_first));
        is_first = false;
    } while (parser->token.length);
    if (formula->statements == 0)
        return REFUSE(formula, parser->token, "the formula is empty: it has no target");
    for (int s = 0; s < formula->statements && !parser->has_list; s++)
        TRY(refuse_missing_functions(formula, &formula->statement[s]));
    return refuse_unused_ranges(parser);
}

/* The constants are worked out once for all callers, so no caller's rounding or traps apply. */
ferry_status formula_parse(struct formula *formula, const char *text, bool internal)
{
    const struct fp_state before = fp_save();
    (void)fesetenv(FE_DFL_ENV);
    *formula = (struct formula){.text = text};
    struct parser parser = {formula, .internal = internal};
    const ferry_status status = parse_text(&parser);
    free(parser.temporary);
    free(parser.read);
    free(parser.copy_of);
    fp_restore(before);
    return status;
}

void formula_free(struct formula *formula)
{
    free(formula->statement);
    free(formula->node);
    free(formula->reference);
    free(formula->aside);
    free(formula->subscript);
    free(formula->range);
}
