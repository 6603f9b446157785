/* Walks the trees at every element in long doubles, with a running bound on the error that any
   sound order of rounding may make. */
#include "formula/trial.h"

#include <float.h>
#include <stdlib.h>

static const struct estimate unknown = {0, INFINITY};

struct evaluator {
    const struct trial *trial;
    long double epsilon;    /* twice the unit roundoff, which leaves room for our own rounding */
    struct estimate **kept; /* for each temporary, its values when its statement ran */
    int64_t at[TRIAL_INDICES];
};

static bool is_known(struct estimate x)
{
    return x.error < INFINITY;
}

/* No more than the modulus, as magnitude() is no less. */
static long double least_modulus(exact x)
{
    const long double re = fabsl(creall(x)), im = fabsl(cimagl(x));
    return re > im ? re : im;
}

/* Near the ends of a float's range nothing is claimed. */
static struct estimate computed(exact value, long double inherited, long double rounding)
{
    const long double error = inherited + rounding + 1e-30L;
    return magnitude(value) + error < 1e15L ? (struct estimate){value, error} : unknown;
}

static struct estimate constant(const struct evaluator *e, exact value)
{
    const bool fits = rounded(FERRY_C32, value) == value;
    return (struct estimate){value, fits ? 0 : e->epsilon * magnitude(value)};
}

static struct estimate product(long double epsilon, struct estimate a, struct estimate b)
{
    const long double x = magnitude(a.value), y = magnitude(b.value);
    return computed(a.value * b.value, x * b.error + y * a.error + a.error * b.error,
                    2 * epsilon * (x + a.error) * (y + b.error));
}

static struct estimate quotient(long double epsilon, struct estimate a, struct estimate b)
{
    const long double least = least_modulus(b.value) - b.error;
    if (!(least > 1e-12L))
        return unknown;
    const exact value = a.value / b.value;
    const long double inherited = (a.error + magnitude(value) * b.error) / least;
    return computed(value, inherited, 6 * epsilon * (magnitude(value) + inherited));
}

static struct estimate power(long double epsilon, struct estimate base, int exponent)
{
    const struct estimate one = {1, 0};
    struct estimate result = one;
    for (int i = 0; i < exponent || i < -exponent; i++)
        result = product(epsilon, result, base);
    /* The reciprocal may be taken first, and its error then grows with the power. */
    return exponent < 0 ? quotient(-exponent * epsilon, one, result) : result;
}

static struct estimate comparison(enum node_kind kind, struct estimate a, struct estimate b)
{
    const long double doubt = a.error + b.error, x = creall(a.value), y = creall(b.value);
    if (doubt > 0 && !(least_modulus(a.value - b.value) > doubt))
        return (struct estimate){0.5L, 0.5L};
    const bool holds = kind == LESS       ? x < y
                       : kind == AT_MOST  ? x <= y
                       : kind == GREATER  ? x > y
                       : kind == AT_LEAST ? x >= y
                                          : (a.value == b.value) == (kind == EQUAL);
    return (struct estimate){holds, 0};
}

static struct estimate truth(struct estimate a)
{
    return comparison(UNEQUAL, a, (struct estimate){0, 0});
}

static struct estimate logic(enum node_kind kind, struct estimate a, struct estimate b)
{
    const struct estimate x = truth(a), y = truth(b);
    const int decisive = kind == OR;
    return x.value == decisive ? x : y.value == decisive || y.error > 0 ? y : x;
}

static struct estimate extreme(bool largest, struct estimate a, struct estimate b)
{
    return (struct estimate){(creall(a.value) > creall(b.value)) == largest ? a.value : b.value,
                             a.error > b.error ? a.error : b.error};
}

static struct estimate binary(long double epsilon, enum node_kind kind, struct estimate a,
                              struct estimate b)
{
    const long double errors = a.error + b.error;
    /* A product may be fused into the sum, or the parts of a sum joined in another order. */
    const long double rounding = epsilon * (magnitude(a.value) + magnitude(b.value) + errors);
    switch (kind) {
    case ADD:
        return computed(a.value + b.value, errors, rounding);
    case SUBTRACT:
        return computed(a.value - b.value, errors, rounding);
    case MULTIPLY:
        return product(epsilon, a, b);
    case DIVIDE:
        return quotient(epsilon, a, b);
    case AND:
    case OR:
        return logic(kind, a, b);
    case CMPLX:
        return (struct estimate){pair(creall(a.value), creall(b.value)), errors};
    case MIN:
    case MAX:
        return extreme(kind == MAX, a, b);
    default:
        return comparison(kind, a, b);
    }
}

static struct estimate unary(long double epsilon, const struct node *node, struct estimate a)
{
    const long double re = creall(a.value), im = cimagl(a.value);
    switch (node->kind) {
    case NEGATE:
        return (struct estimate){-a.value, a.error};
    case NOT:
        return comparison(EQUAL, a, (struct estimate){0, 0});
    case POWER:
        return power(epsilon, a, (int)node->number);
    case ABS:
        return computed(sqrtl(re * re + im * im), a.error,
                        4 * epsilon * (magnitude(a.value) + a.error));
    case ABS2: {
        const struct estimate square =
            product(epsilon, a, (struct estimate){pair(re, -im), a.error});
        return (struct estimate){creall(square.value), square.error};
    }
    case SQRT: { /* of an abs or an abs2, so never of a negative number */
        const long double root = sqrtl(re);
        const long double inherited = re > a.error ? a.error / root : sqrtl(a.error);
        return computed(root, inherited, epsilon * (root + inherited));
    }
    case CONJ:
        return (struct estimate){pair(re, -im), a.error};
    default:
        return (struct estimate){node->kind == REAL ? re : im, a.error};
    }
}

static long double real_function(enum node_kind kind, long double a, long double b)
{
    static long double (*const of_one[])(long double) = {log10l, sinl,  cosl,   tanl,  asinl,
                                                         acosl,  atanl, sinhl,  coshl, tanhl,
                                                         erfl,   erfcl, floorl, ceill};
    static long double (*const of_two[])(long double, long double) = {atan2l, hypotl, powl, fmodl,
                                                                      copysignl};
    return kind < ATAN2 ? of_one[kind - LOG10](a) : of_two[kind - ATAN2](a, b);
}

/* Whether the arguments' errors could take them over a pole or a jump that the corners do not show,
   or the sign of a zero matters. */
static bool is_delicate(enum node_kind kind, struct estimate a, struct estimate b)
{
    const long double x = creall(a.value), y = creall(b.value);
    switch (kind) {
    case LOG:
    case ROOT:
        return fabsl(cimagl(a.value)) <= 4 * a.error && x <= 4 * a.error;
    case TAN:
        return fabsl(cosl(x)) <= 4 * a.error;
    case ATAN2:
        return fabsl(x) <= a.error && y <= b.error;
    case MOD:
        return fabsl(y) <= b.error || truncl((fabsl(x) + a.error) / (fabsl(y) - b.error)) !=
                                          truncl((fabsl(x) - a.error) / (fabsl(y) + b.error));
    default:
        return kind == SIGN && fabsl(y) <= b.error;
    }
}

static exact function_at(enum node_kind kind, exact a, long double b)
{
    return kind == EXP    ? cexpl(a)
           : kind == LOG  ? clogl(a)
           : kind == ROOT ? csqrtl(a)
                          : real_function(kind, creall(a), b);
}

/* Over so small a box, a function strays most at the corners. */
static struct estimate function(long double epsilon, enum node_kind kind, struct estimate a,
                                struct estimate b)
{
    if (!(a.error + b.error < 0.01L) || is_delicate(kind, a, b))
        return unknown;
    const exact value = function_at(kind, a.value, creall(b.value));
    long double inherited = 0;
    for (int corner = 0; corner < 4; corner++) {
        const long double along = corner & 1 ? 1 : -1, across = corner & 2 ? 1 : -1;
        const exact moved = a.value + a.error * pair(along, kind <= ROOT ? across : 0);
        inherited +=
            magnitude(function_at(kind, moved, creall(b.value) + across * b.error) - value);
    }
    return computed(value, inherited, 5 * epsilon * (magnitude(value) + inherited));
}

static struct estimate *element(const struct evaluator *e, const struct node *node)
{
    const struct trial_operand *const operand = &e->trial->operand[node->operand];
    const struct trial_array *const array = &e->trial->array[operand->array];
    int64_t position = 0;
    for (int axis = array->shape.rank - 1; axis >= 0; axis--) {
        const int64_t extent = array->shape.extent[axis];
        const int64_t steps = node->index[axis] == NONE ? 0 : e->at[node->index[axis]];
        const int64_t at = node->kind == FETCH && axis == node->axis
                               ? (int64_t)creall(element(e, node->input[0])->value)
                               : node->shift[axis] + node->scale[axis] * steps;
        position = position * extent + (axis == 0 && operand->reversed ? extent - 1 - at : at);
    }
    return &array->model[position];
}

static struct estimate *temporary(const struct evaluator *e, int statement)
{
    int64_t position = 0;
    for (int i = 0; i < e->trial->indices; i++)
        if (e->trial->statement[statement].kept >> i & 1)
            position = position * e->trial->extent[i] + e->at[i];
    return &e->kept[statement][position];
}

static struct estimate scalar(const struct evaluator *e, const struct trial_operand *operand)
{
    struct estimate value = constant(e, operand->factor);
    if (operand->numerator != NONE)
        value = product(e->epsilon, value, *e->trial->array[operand->numerator].model);
    if (operand->denominator != NONE)
        value = quotient(e->epsilon, value, *e->trial->array[operand->denominator].model);
    return value;
}

/* Puts these indices at their start, and counts their positions. */
static int64_t start(struct evaluator *e, unsigned indices)
{
    int64_t count = 1;
    for (int i = 0; i < e->trial->indices; i++)
        if (indices >> i & 1) {
            e->at[i] = 0;
            count *= e->trial->extent[i];
        }
    return count;
}

static void advance(struct evaluator *e, unsigned indices)
{
    for (int i = 0; i < e->trial->indices; i++)
        if (indices >> i & 1) {
            if (++e->at[i] < e->trial->extent[i])
                return;
            e->at[i] = 0;
        }
}

static struct estimate evaluate(struct evaluator *e, const struct node *node);

static struct estimate reduce(struct evaluator *e, const struct node *node)
{
    const int64_t count = start(e, node->over);
    if (count == 0) /* infinities are left to the exact tests */
        return node->kind == SUM ? (struct estimate){0, 0} : unknown;
    struct estimate total = {0, 0};
    long double size = 0;
    for (int64_t i = 0; i < count; i++, advance(e, node->over)) {
        const struct estimate term = evaluate(e, node->input[0]);
        size += magnitude(term.value) + term.error;
        if (node->kind == SUM)
            total = (struct estimate){total.value + term.value, total.error + term.error};
        else
            total = i ? extreme(node->kind == MAXVAL, total, term) : term;
    }
    if (node->kind != SUM)
        return total;
    /* No more than 32 terms are added up in floats. */
    const long double growth = (count < 32 ? count : 32) * e->epsilon + (double)count * DBL_EPSILON;
    return computed(total.value, total.error, growth * size);
}

static struct estimate evaluate(struct evaluator *e, const struct node *node)
{
    if (node->kind == LITERAL)
        return constant(e, node->number);
    if (node->kind == OPERAND) {
        const struct trial_operand *const operand = &e->trial->operand[node->operand];
        return operand->array == NONE ? scalar(e, operand) : *element(e, node);
    }
    if (node->kind == FETCH)
        return *element(e, node);
    if (node->kind == POSITION)
        return (struct estimate){e->at[node->operand], 0};
    if (node->kind == TEMPORARY)
        return *temporary(e, node->operand);
    if (node->kind >= SUM)
        return reduce(e, node);

    struct estimate result = evaluate(e, node->input[0]);
    if (node->kind == WHERE) {
        const struct estimate holds = truth(result);
        return holds.error > 0 ? unknown : evaluate(e, node->input[holds.value != 0 ? 1 : 2]);
    }
    if (node->kind >= EXP)
        return function(e->epsilon, node->kind, result,
                        node->inputs > 1 ? evaluate(e, node->input[1]) : (struct estimate){0, 0});
    if (node->inputs == 1)
        return is_known(result) ? unary(e->epsilon, node, result) : unknown;
    for (int i = 1; i < node->inputs; i++)
        result = binary(e->epsilon, node->kind, result, evaluate(e, node->input[i]));
    return result;
}

static void keep_temporary(struct evaluator *e, int s)
{
    const struct statement *const statement = &e->trial->statement[s];
    const int64_t count = start(e, statement->kept);
    e->kept[s] = calloc((size_t)count + 1, sizeof **e->kept);
    if (!e->kept[s])
        abort();
    for (int64_t i = 0; i < count; i++, advance(e, statement->kept))
        *temporary(e, s) = evaluate(e, statement->value);
}

void evaluate_naively(struct trial *trial)
{
    struct estimate *kept[TRIAL_STATEMENTS] = {NULL};
    for (int s = 0; s < trial->statements; s++) {
        const struct statement *const statement = &trial->statement[s];
        struct evaluator e = {trial, statement->in_doubles ? DBL_EPSILON : FLT_EPSILON, kept, {0}};
        if (!statement->target) {
            keep_temporary(&e, s);
            continue;
        }
        const int type = trial->array[trial->operand[statement->target->operand].array].type;
        for (int64_t left = start(&e, statement->kept); left > 0; left--) {
            struct estimate *const target = element(&e, statement->target);
            struct estimate x = evaluate(&e, statement->value);
            if (statement->update != OPERAND)
                x = binary(e.epsilon, statement->update, *target, x);
            *target = x.error == 0 ? (struct estimate){rounded(type, x.value), 0}
                                   : computed(x.value, x.error,
                                              epsilon(type) * (magnitude(x.value) + x.error));
            advance(&e, statement->kept);
        }
    }
    for (int s = 0; s < trial->statements; s++)
        free(kept[s]);
}
