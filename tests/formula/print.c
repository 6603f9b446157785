/* Spells a trial with few parentheses, so that precedence matters, and in varying ways. */
#include "formula/trial.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum level { EITHER, BOTH, NEGATION, COMPARISON, TERMS, FACTORS, EXPONENT, PRIMARY };

static const struct {
    enum level level;
    const char *spelling[3]; /* the third is for a comparison, as Fortran had it */
} syntax[NODE_KINDS] = {
    [LITERAL] = {PRIMARY, {"", ""}},
    [OPERAND] = {PRIMARY, {"", ""}},
    [TEMPORARY] = {PRIMARY, {"", ""}},
    [NEGATE] = {TERMS, {"-", "- "}},
    [POWER] = {EXPONENT, {"**", " ** "}},
    [ADD] = {TERMS, {"+", " + "}},
    [SUBTRACT] = {TERMS, {"-", " - "}},
    [MULTIPLY] = {FACTORS, {"*", " * "}},
    [DIVIDE] = {FACTORS, {"/", " / "}},
    [LESS] = {COMPARISON, {"<", " < ", ".lt."}},
    [AT_MOST] = {COMPARISON, {"<=", " <= ", ".LE."}},
    [GREATER] = {COMPARISON, {">", " > ", " .gt. "}},
    [AT_LEAST] = {COMPARISON, {">=", " >= ", ".ge."}},
    [EQUAL] = {COMPARISON, {"==", " == ", ".eq."}},
    [UNEQUAL] = {COMPARISON, {"!=", "/=", ".ne."}},
    [AND] = {BOTH, {"&&", ".and."}},
    [OR] = {EITHER, {" || ", " .OR. "}},
    [NOT] = {NEGATION, {"!", ".not."}},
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
    [POSITION] = {PRIMARY, {"", ""}},
    [FETCH] = {PRIMARY, {"", ""}},
    [ROOT] = {PRIMARY, {"sqrt", "SQRT"}},
    [CEILING] = {PRIMARY, {"ceiling", "ceil"}},
    [MOD] = {PRIMARY, {"mod", "fmod"}},
    [SIGN] = {PRIMARY, {"sign", "copysign"}},
    [EXP] = {PRIMARY, {"exp", "EXP"}},
    [LOG] = {PRIMARY, {"log", "LOG"}},
    [LOG10] = {PRIMARY, {"log10", "LOG10"}},
    [SIN] = {PRIMARY, {"sin", "SIN"}},
    [COS] = {PRIMARY, {"cos", "COS"}},
    [TAN] = {PRIMARY, {"tan", "TAN"}},
    [ASIN] = {PRIMARY, {"asin", "ASIN"}},
    [ACOS] = {PRIMARY, {"acos", "ACOS"}},
    [ATAN] = {PRIMARY, {"atan", "ATAN"}},
    [SINH] = {PRIMARY, {"sinh", "SINH"}},
    [COSH] = {PRIMARY, {"cosh", "COSH"}},
    [TANH] = {PRIMARY, {"tanh", "TANH"}},
    [ERF] = {PRIMARY, {"erf", "ERF"}},
    [ERFC] = {PRIMARY, {"erfc", "ERFC"}},
    [FLOOR] = {PRIMARY, {"floor", "FLOOR"}},
    [ATAN2] = {PRIMARY, {"atan2", "ATAN2"}},
    [HYPOT] = {PRIMARY, {"hypot", "HYPOT"}},
    [POW] = {EXPONENT, {"**", " ** "}},
    [SUM] = {PRIMARY, {"sum", "SUM"}},
    [MINVAL] = {PRIMARY, {"minval", "MinVal"}},
    [MAXVAL] = {PRIMARY, {"maxval", "MAXVAL"}},
};

struct printer {
    struct spelling *out;
    const struct trial *trial;
    struct rng *rng;
    bool with_indices;
    int first_letter;             /* indices are local, so each statement names them anew */
    int64_t first[TRIAL_INDICES]; /* of the ranges in force */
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

static bool one_in(const struct printer *p, int n)
{
    return rng_between(p->rng, 1, n) == 1;
}

static void put_name(struct printer *p, int operand)
{
    struct spelling *const out = p->out;
    int place = 0;
    while (place < out->count && out->operand[place] != operand)
        place++;
    if (place == out->count)
        out->operand[out->count++] = operand;
    put(p, "%c", "aAbBcCdDuUvVwWxX"[operand]);
}

static void put_whole(struct printer *p, int64_t number)
{
    const int operand = p->trial->whole;
    if (operand == NONE || !one_in(p, 3)) {
        put(p, "%" PRId64, number);
        return;
    }
    put(p, "(");
    put_name(p, operand);
    put(p, "%+" PRId64 ")", number - (int64_t)creall(p->trial->operand[operand].factor));
}

static int letter_of(const struct printer *p, int index)
{
    return 'i' + (p->first_letter + index) % TRIAL_INDICES;
}

static void put_subscript(struct printer *p, int index, int64_t scale, int64_t start)
{
    if (index == NONE) {
        put_whole(p, start);
        return;
    }
    const int64_t shift = start - scale * p->first[index];
    const bool leads = shift && one_in(p, 3);
    if (leads) {
        put_whole(p, shift);
        put(p, "+");
    }
    if (scale != 1) {
        put_whole(p, scale);
        put(p, "*");
    }
    put(p, "%c", letter_of(p, index));
    if (shift && !leads) {
        put(p, shift < 0 ? "-" : "+");
        put_whole(p, llabs(shift));
    }
}

static void put_operand(struct printer *p, const struct node *node)
{
    put_name(p, node->operand);
    const int array = p->trial->operand[node->operand].array;
    const int rank = p->with_indices && array != NONE ? p->trial->array[array].shape.rank : 0;
    for (int axis = 0; axis < rank; axis++) {
        put(p, axis ? "," : "(");
        if (node->kind == FETCH && axis == node->axis)
            put_operand(p, node->input[0]);
        else
            put_subscript(p, node->index[axis], node->scale[axis], node->shift[axis]);
    }
    put(p, "%s", rank ? ")" : "");
}

static void put_node(struct printer *p, const struct node *node, enum level least)
{
    const enum level level = syntax[node->kind].level;
    const char *const spelling =
        syntax[node->kind].spelling[rng_next(p->rng) % (level == COMPARISON ? 3 : 2)];
    const bool enclosed = level < least || rng_next(p->rng) % 16 == 0;
    put(p, "%s", enclosed ? "(" : "");
    if (node->kind == LITERAL) {
        put(p, "%g", node->number);
    } else if (node->kind == OPERAND || node->kind == FETCH) {
        put_operand(p, node);
    } else if (node->kind == POSITION) {
        put(p, "(%c%+" PRId64 ")", letter_of(p, node->operand), -p->first[node->operand]);
    } else if (node->kind == POW) {
        put_node(p, node->input[0], PRIMARY);
        put(p, "%s", spelling);
        put_node(p, node->input[1], EXPONENT);
    } else if (node->kind == TEMPORARY) {
        put(p, "t%d", node->operand);
    } else if (node->kind == NOT) {
        put(p, "%s", spelling);
        put_node(p, node->input[0], *spelling == '!' ? EXPONENT : COMPARISON);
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
            put_node(p, node->input[i], EITHER);
        }
        put(p, ")");
    } else {
        put_node(p, node->input[0], level == COMPARISON ? TERMS : level);
        put(p, "%s", one_in(p, 20) ? " &\n" : "");
        put(p, "%s%s", spelling, one_in(p, 20) ? "\n" : "");
        put_node(p, node->input[1], level + 1);
    }
    put(p, "%s", enclosed ? ")" : "");
}

static void put_list(struct printer *p)
{
    const int count = p->trial->operands, first = (int)rng_between(p->rng, 0, count - 1);
    for (int i = 0; i < count; i++) {
        put(p, i ? ", " : "with ");
        put_name(p, (first + count - i) % count);
    }
    put(p, "\n");
}

/* A bit for each index that is spelt in the node's subscripts. */
static unsigned indices_in(const struct trial *trial, const struct node *node)
{
    unsigned indices = 0;
    if (!node || node->kind == TEMPORARY)
        return indices;
    if (node->kind == POSITION)
        return 1U << node->operand;
    const int array =
        node->kind == OPERAND || node->kind == FETCH ? trial->operand[node->operand].array : NONE;
    for (int axis = 0; array != NONE && axis < trial->array[array].shape.rank; axis++)
        indices |= node->index[axis] == NONE ? 0 : 1U << node->index[axis];
    for (int i = 0; i < node->inputs; i++)
        indices |= indices_in(trial, node->input[i]);
    return indices;
}

static void put_ranges(struct printer *p, unsigned indices)
{
    for (int i = 0; i < p->trial->indices; i++)
        if ((p->trial->ranged & indices) >> i & 1) {
            p->first[i] = rng_between(p->rng, -1, 2);
            put(p, "%c = ", letter_of(p, i));
            put_whole(p, p->first[i]);
            put(p, ":");
            put_whole(p, p->first[i] + p->trial->extent[i] - 1);
            put(p, "; ");
        }
}

void spell_trial(struct spelling *spelling, const struct trial *trial, struct rng *rng)
{
    *spelling = (struct spelling){.length = 0};
    struct printer p = {spelling, trial, rng, .with_indices = true};
    if (one_in(&p, 3))
        put_list(&p);
    unsigned seen = 0;
    for (int s = 0; s < trial->statements; s++) {
        const struct statement *const statement = &trial->statement[s];
        /* Ranges and temporaries carry the names of indices to later statements. */
        if (!trial->ranged && !trial->has_temporaries) {
            p.with_indices = statement->needs_indices || one_in(&p, 4);
            p.first_letter = (int)rng_between(rng, 0, TRIAL_INDICES - 1);
        }
        put(&p, "%s", s == 0 ? "" : one_in(&p, 2) ? "; " : "\n");
        const unsigned used =
            indices_in(trial, statement->target) | indices_in(trial, statement->value);
        put_ranges(&p, !trial->has_temporaries && one_in(&p, 2) ? used : used & ~seen);
        seen |= used;
        if (statement->target) {
            put_operand(&p, statement->target);
            put(&p, " %s= ", syntax[statement->update].spelling[0]);
        } else {
            put(&p, "t%d := ", s);
        }
        put_node(&p, statement->value, EITHER);
    }
}
