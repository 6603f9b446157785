#include "formula/precision.h"

#include "core/arithmetic.h"
#include "formula/compile.h"

#include <stdlib.h>
#include <string.h>

/* From its bits, so that no caller's trap fires. A float holds 0, infinities and NaNs. */
static int number_reach(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    const int power = (int)(bits >> 52 & 0x7ff) - 1023;
    return bits << 1 == 0 || power == 1024 ? 0 : power < 0 ? -power : power + (bits << 12 != 0);
}

int scalar_reach(const struct factor *factor)
{
    if (!is_constant(factor))
        return BEYOND_FLOATS;
    const int64_t reach = max64(number_reach(factor->real), number_reach(factor->imag));
    /* The product of six, three or two scalars of one step is still a float. */
    return reach <= FLOAT_REACH / 6   ? FLOAT_REACH / 6
           : reach <= FLOAT_REACH / 3 ? FLOAT_REACH / 3
           : reach <= FLOAT_REACH / 2 ? FLOAT_REACH / 2
           : reach <= FLOAT_REACH     ? FLOAT_REACH
                                      : BEYOND_FLOATS;
}

/* What a node does with arrays. lower.c gives a sum the factors of an EXACT_PRODUCT, so that never
   has to fit a float. It is one product, or a sum of squares. */
enum form { NO_ARRAY, NO_PRODUCT, EXACT_PRODUCT, ROUNDED_PRODUCT };

static bool is_operator(const struct node *node, enum opcode op)
{
    return node->kind == NODE_OPERATOR && node->code == op;
}

static bool picks_parts(const struct node *node)
{
    return is_operator(node, OP_CONJ) || is_operator(node, OP_REAL) || is_operator(node, OP_IMAG);
}

/* A temporary may hold an older value of the array that it names. */
static bool has_equal_factors(const struct statement *statement, const struct node *node,
                              const struct node *nodes)
{
    const struct node *const a = &nodes[node->child[0]], *const b = &nodes[node->child[1]];
    return node->children == 1 || a == b ||
           (a->kind == NODE_REFERENCE && b->kind == NODE_REFERENCE &&
            a->reference == b->reference &&
            min64(a->word.start, b->word.start) >= statement->whole.start);
}

/* Of a node that has children. It also sets the node's count of squares. */
static enum form find_form(const struct statement *statement, struct node *node,
                           const struct node *nodes, bool may_be_complex)
{
    int64_t form = NO_ARRAY, arrays = 0, reach = 0;
    for (int i = 0; i < node->children; i++) {
        form = max64(form, nodes[node->child[i]].form);
        reach = max64(reach, nodes[node->child[i]].reach);
        arrays += nodes[node->child[i]].form != NO_ARRAY;
    }
    const bool is_abs2 = is_operator(node, OP_ABS2),
               is_power = node->kind == NODE_POWER || is_operator(node, OP_POW);
    const bool is_product = is_abs2 || (node->kind == NODE_POWER && node->number == 2) ||
                            (is_operator(node, OP_MULTIPLY) && arrays == 2);
    if (form == NO_PRODUCT && is_product) {
        if (is_abs2 || (!may_be_complex && has_equal_factors(statement, node, nodes)))
            node->squares = 1 + may_be_complex;
        return reach <= FLOAT_REACH / 6 ? EXACT_PRODUCT : ROUNDED_PRODUCT;
    }
    if (form == NO_PRODUCT && (is_power || (is_operator(node, OP_DIVIDE) && arrays == 2)))
        return ROUNDED_PRODUCT;
    if (form != EXACT_PRODUCT || picks_parts(node) || is_operator(node, OP_NEGATE) ||
        (node->kind == NODE_REDUCTION && node->code == REDUCE_SUM))
        return (enum form)form;
    const int left = nodes[node->child[0]].squares, right = nodes[node->child[1]].squares;
    if (!is_operator(node, OP_ADD) || !left || !right || left + right > MAX_SQUARES)
        return ROUNDED_PRODUCT;
    node->squares = (uint8_t)(left + right);
    return EXACT_PRODUCT;
}

/* Rounding its scalars first could change all of its value, as in 1 - a, a > b or sin(a). */
static bool may_cancel(const struct node *node, const struct node *nodes)
{
    if (node->form != NO_ARRAY || node->kind != NODE_OPERATOR)
        return false;
    if (is_function(node->code) || node->children != 2)
        return is_function(node->code);
    for (int i = 0; i < 2; i++)
        if (nodes[node->child[i]].kind == NODE_LITERAL && !nodes[node->child[i]].number)
            return false;
    return node->code == OP_ADD || node->code == OP_SUBTRACT ||
           (node->code >= OP_LESS && node->code <= OP_UNEQUAL);
}

/* A float would make it even, and so lose the sign of the power. */
static bool has_long_exponent(const struct node *node, const struct node *nodes)
{
    const struct node *const exponent = is_operator(node, OP_POW) ? &nodes[node->child[1]] : node;
    return (node->kind == NODE_POWER || exponent->kind == NODE_LITERAL) &&
           __builtin_fabs(exponent->number) > 0x1p24;
}

/* How far a node's numbers and scalars can scale a value, given that of the earlier nodes. */
static int64_t node_reach(const struct statement *statement, const ferry_operand *operands,
                          const struct node *node, const struct node *nodes)
{
    if (node->kind == NODE_LITERAL)
        return number_reach(node->number);
    if (node->kind == NODE_REFERENCE) {
        const ferry_scalar *const scalar =
            operands[statement->reference[node->reference].operand].scalar;
        const struct factor factor = scalar ? factor_of(scalar) : (struct factor){0};
        return scalar ? scalar_reach(&factor) : 0;
    }
    if (may_cancel(node, nodes) || has_long_exponent(node, nodes))
        return BEYOND_FLOATS;
    int64_t most = 0, all = 0;
    for (int i = 0; i < node->children; i++) {
        most = max64(most, nodes[node->child[i]].reach);
        all += nodes[node->child[i]].reach;
    }
    if (node->kind == NODE_POWER)
        return most * abs((int32_t)node->number);
    if (node->kind == NODE_OPERATOR && node->code == OP_ABS2)
        return 2 * most;
    return node->kind == NODE_OPERATOR && (node->code == OP_MULTIPLY || node->code == OP_DIVIDE)
               ? all
               : most;
}

/* What is under the operators that only pick parts and signs. */
static const struct node *skip_exact(const struct node *nodes, const struct node *node)
{
    while (picks_parts(node))
        node = &nodes[node->child[0]];
    return node;
}

/* Whether a reduction's term is an element, or the product of two. */
static bool is_plain(const struct formula *formula, const struct statement *statement,
                     const ferry_operand *operands, const struct node *reduction)
{
    const struct node *const term = skip_exact(formula->node, &formula->node[reduction->child[0]]);
    const bool is_product =
        (term->kind == NODE_POWER && term->number == 2) ||
        (term->kind == NODE_OPERATOR && (term->code == OP_MULTIPLY || term->code == OP_ABS2));
    for (int i = 0; i < (is_product ? term->children : 1); i++) {
        const struct node *const factor =
            is_product ? skip_exact(formula->node, &formula->node[term->child[i]]) : term;
        if (factor->kind != NODE_REFERENCE ||
            operands[statement->reference[factor->reference].operand].scalar)
            return false;
    }
    return reduction->code == REDUCE_SUM;
}

static enum precision precision_of(const struct formula *formula, const struct statement *statement,
                                   const ferry_operand *operands)
{
    for (int r = 0; r < statement->references; r++) {
        const ferry_view *const view = operands[statement->reference[r].operand].view;
        if (view && !type_is_single(view->type))
            return IN_DOUBLES;
    }
    const bool reduces = statement->reduction.length > 0;
    bool plain = reduces, may_be_complex = false;
    for (int n = first_node(formula, statement); n <= statement->root; n++) {
        struct node *const node = &formula->node[n];
        node->form = NO_ARRAY;
        node->squares = 0;
        may_be_complex |= is_operator(node, OP_CMPLX);
        if (node->kind == NODE_REFERENCE) {
            const ferry_operand operand = operands[statement->reference[node->reference].operand];
            may_be_complex |= operand_is_complex(operand);
            node->form = operand.view ? NO_PRODUCT : NO_ARRAY;
        } else if (node->children) {
            node->form = (uint8_t)find_form(statement, node, formula->node, may_be_complex);
        }
        node->reach =
            (uint8_t)min64(node_reach(statement, operands, node, formula->node), BEYOND_FLOATS);
        /* What is outside a reduction is in doubles anyway. */
        if (reduces ? node->kind != NODE_REDUCTION : n != statement->root)
            continue;
        if (node->reach == BEYOND_FLOATS || (reduces && node->form == ROUNDED_PRODUCT))
            return WIDENED;
        plain = plain && is_plain(formula, statement, operands, node);
    }
    return plain ? PLAIN_SUMS : IN_FLOATS;
}

void formula_choose_precisions(struct formula *formula, const ferry_operand *operands)
{
    for (int s = 0; s < formula->statements; s++)
        formula->statement[s].precision =
            (uint8_t)precision_of(formula, &formula->statement[s], operands);
}
