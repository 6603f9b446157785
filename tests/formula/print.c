/* Spells a trial with few parentheses, so that precedence matters, and in varying ways. */
#include "formula/trial.h"

#include <stdio.h>

enum level { COMPARISON, TERMS, FACTORS, EXPONENT, PRIMARY };

static const struct {
    enum level level;
    const char *spelling[2];
} syntax[NODE_KINDS] = {
    [LITERAL] = {PRIMARY, {"", ""}},
    [OPERAND] = {PRIMARY, {"", ""}},
    [NEGATE] = {TERMS, {"-", "- "}},
    [POWER] = {EXPONENT, {"**", " ** "}},
    [ADD] = {TERMS, {"+", " + "}},
    [SUBTRACT] = {TERMS, {"-", " - "}},
    [MULTIPLY] = {FACTORS, {"*", " * "}},
    [DIVIDE] = {FACTORS, {"/", " / "}},
    [LESS] = {COMPARISON, {"<", " < "}},
    [AT_MOST] = {COMPARISON, {"<=", " <= "}},
    [GREATER] = {COMPARISON, {">", " > "}},
    [AT_LEAST] = {COMPARISON, {">=", " >= "}},
    [EQUAL] = {COMPARISON, {"==", " == "}},
    [UNEQUAL] = {COMPARISON, {"!=", "/="}},
    [ABS] = {PRIMARY, {"abs", "ABS"}},
    [ABS2] = {PRIMARY, {"abs2", "Abs2"}},
    [SQRT] = {PRIMARY, {"sqrt", "sqrt "}},
    [CONJ] = {PRIMARY, {"conj", "conjg"}},
    [REAL] = {PRIMARY, {"real", "dble"}},
    [IMAG] = {PRIMARY, {"imag", "AIMAG"}},
    [CMPLX] = {PRIMARY, {"cmplx", "CMPLX"}},
    [MIN] = {PRIMARY, {"min", "MIN"}},
    [MAX] = {PRIMARY, {"max", "Max"}},
    [WHERE] = {PRIMARY, {"where", "WHERE"}},
    [SUM] = {PRIMARY, {"sum", "SUM"}},
    [MINVAL] = {PRIMARY, {"minval", "MinVal"}},
    [MAXVAL] = {PRIMARY, {"maxval", "MAXVAL"}},
};

struct printer {
    struct spelling *out;
    const struct trial *trial;
    struct rng *rng;
    bool with_indices;
    int first_letter; /* indices are local, so each statement names them anew */
};

__attribute__((format(printf, 2, 3))) static void put(struct printer *p, const char *format, ...)
{
    const size_t room = sizeof p->out->text - p->out->length;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(p->out->text + p->out->length, room, format, arguments);
    va_end(arguments);
    assert_in_range(length, 0, room - 1);
    p->out->length += (size_t)length;
}

static void put_operand(struct printer *p, const struct node *node)
{
    struct spelling *const out = p->out;
    int place = 0;
    while (place < out->count && out->operand[place] != node->operand)
        place++;
    if (place == out->count)
        out->operand[out->count++] = node->operand;
    put(p, "%c", "aAbBcCdDuUvVwWxX"[node->operand]);

    const int array = p->trial->operand[node->operand].array;
    const int rank = p->with_indices && array != NONE ? p->trial->array[array].shape.rank : 0;
    for (int axis = 0; axis < rank; axis++)
        put(p, "%c%c%s", axis ? ',' : '(',
            'i' + (p->first_letter + node->index[axis]) % TRIAL_INDICES,
            axis == rank - 1 ? ")" : "");
}

static void put_node(struct printer *p, const struct node *node, enum level least)
{
    const enum level level = syntax[node->kind].level;
    const char *const spelling = syntax[node->kind].spelling[rng_next(p->rng) % 2];
    const bool enclosed = level < least || rng_next(p->rng) % 16 == 0;
    put(p, "%s", enclosed ? "(" : "");
    if (node->kind == LITERAL) {
        put(p, "%g", node->number);
    } else if (node->kind == OPERAND) {
        put_operand(p, node);
    } else if (node->kind == NEGATE) {
        put(p, "%s", spelling);
        put_node(p, node->input[0], FACTORS);
    } else if (node->kind == POWER) {
        put_node(p, node->input[0], PRIMARY);
        put(p, node->number < 0 ? "%s(%g)" : "%s%g", spelling, node->number);
    } else if (level == PRIMARY) {
        put(p, "%s", spelling);
        for (int i = 0; i < node->inputs; i++) {
            put(p, "%s", i ? ", " : "(");
            put_node(p, node->input[i], COMPARISON);
        }
        put(p, ")");
    } else {
        put_node(p, node->input[0], level == FACTORS ? FACTORS : TERMS);
        put(p, "%s", spelling);
        put_node(p, node->input[1],
                 level == COMPARISON ? TERMS
                 : level == TERMS    ? FACTORS
                                     : EXPONENT);
    }
    put(p, "%s", enclosed ? ")" : "");
}

void spell_trial(struct spelling *spelling, const struct trial *trial, struct rng *rng)
{
    *spelling = (struct spelling){.length = 0};
    for (int s = 0; s < trial->statements; s++) {
        const struct statement *const statement = &trial->statement[s];
        struct printer p = {spelling, trial, rng, statement->needs_indices, 0};
        p.with_indices |= rng_next(rng) % 4 == 0;
        p.first_letter = (int)rng_between(rng, 0, TRIAL_INDICES - 1);
        put(&p, "%s", s == 0 ? "" : rng_next(rng) % 2 ? "; " : "\n");
        put_operand(&p, statement->target);
        put(&p, " %s= ", syntax[statement->update].spelling[0]);
        put_node(&p, statement->value, COMPARISON);
    }
}
