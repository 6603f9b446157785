#include "formula/trial.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_REFERENCES = 100, LONG_SUM = 70 };

struct generator {
    struct trial *trial;
    struct rng *rng;
    bool has_device;
    int palette[4]; /* the types of new arrays */
    bool regular;   /* all arrays have all the axes or none, so the text needs no indices */
    bool overfull;  /* a limit was passed, and the trial is to be thrown away */

    /* Of the statement in hand. */
    struct statement *statement;
    unsigned reducible, used;
    int references;
};

static bool one_in(struct generator *g, int n)
{
    return rng_between(g->rng, 1, n) == 1;
}

static int below(struct generator *g, int n)
{
    return (int)rng_between(g->rng, 0, n - 1);
}

static int take_slot(struct generator *g, int *count, int limit)
{
    g->overfull |= *count == limit;
    return *count == limit ? 0 : (*count)++;
}

static struct node *new_node(struct generator *g, enum node_kind kind)
{
    struct node *const node = &g->trial->node[take_slot(g, &g->trial->nodes, TRIAL_NODES)];
    *node = (struct node){.kind = kind};
    for (int axis = 0; axis < FERRY_MAX_RANK; axis++)
        node->scale[axis] = 1;
    return node;
}

static struct node *apply(struct generator *g, enum node_kind kind, const struct node *a,
                          const struct node *b)
{
    struct node *const node = new_node(g, kind);
    node->inputs = b ? 2 : 1;
    node->input[0] = a;
    node->input[1] = b;
    return node;
}

static struct node *literal(struct generator *g, double number)
{
    struct node *const node = new_node(g, LITERAL);
    node->number = number;
    return node;
}

static int new_array(struct generator *g, int type, struct shape shape)
{
    const int array = take_slot(g, &g->trial->arrays, TRIAL_ARRAYS);
    g->trial->array[array] = (struct trial_array){.type = type, .shape = shape};
    return array;
}

static int new_operand(struct generator *g, struct trial_operand operand)
{
    const int slot = take_slot(g, &g->trial->operands, TRIAL_OPERANDS);
    g->trial->operand[slot] = operand;
    return slot;
}

static int random_type(struct generator *g, bool real)
{
    const int type = g->palette[below(g, 4)];
    return real ? real_type(type) : type;
}

static bool is_integer(int type)
{
    return type == FERRY_I32 || type == FERRY_I64;
}

static unsigned all_indices(const struct generator *g)
{
    return (1U << g->trial->indices) - 1;
}

static unsigned random_subset(struct generator *g, unsigned set)
{
    if (g->regular)
        return set == all_indices(g) && !one_in(g, 8) ? set : 0;
    return one_in(g, 2) ? set : set & (unsigned)rng_next(g->rng);
}

static struct trial_array *array_of(const struct generator *g, const struct node *node)
{
    return &g->trial->array[g->trial->operand[node->operand].array];
}

static unsigned indices_of(const struct generator *g, const struct node *node)
{
    unsigned set = 0;
    for (int axis = 0; axis < array_of(g, node)->shape.rank; axis++)
        set |= node->index[axis] == NONE ? 0 : 1U << node->index[axis];
    return set;
}

static struct node *noted(struct generator *g, struct node *node)
{
    const struct trial_array *const array = array_of(g, node);
    bool in_order = array->shape.rank == 0 || array->shape.rank == g->trial->indices;
    for (int axis = 0; axis < array->shape.rank; axis++)
        in_order &= node->index[axis] == axis;
    g->statement->needs_indices |= !in_order;
    g->statement->in_doubles |= real_type(array->type) != FERRY_F32;
    g->statement->arrays |= 1U << g->trial->operand[node->operand].array;
    g->used |= indices_of(g, node);
    g->overfull |= ++g->references > MOST_REFERENCES;
    return node;
}

static bool is_ranged(const struct generator *g, int index)
{
    return g->trial->ranged >> index & 1;
}

/* The elements from the first to the last that an index reaches in steps of `scale`. */
static int64_t reach(const struct generator *g, int index, int64_t scale)
{
    const int64_t extent = g->trial->extent[index];
    return extent ? (extent - 1) * llabs(scale) + 1 : 0;
}

/* Puts a ranged index anywhere along an axis that has room for it. */
static void place(struct generator *g, struct node *node, int axis, int64_t extent)
{
    const int index = node->index[axis];
    const int64_t size = reach(g, index, 2) <= extent && one_in(g, 2) ? 2 : 1;
    const int64_t start = rng_between(g->rng, 0, extent - reach(g, index, size));
    node->scale[axis] = one_in(g, 5) ? -size : size;
    node->shift[axis] = node->scale[axis] > 0 ? start : start + reach(g, index, size) - 1;
}

static void widen(struct generator *g, struct node *node, struct shape *shape)
{
    for (int axis = 0; axis < shape->rank; axis++)
        if (is_ranged(g, node->index[axis])) {
            const int64_t scale = axis == 0 && one_in(g, 4) ? 2 : 1;
            shape->extent[axis] = reach(g, node->index[axis], scale) + below(g, 3);
            place(g, node, axis, shape->extent[axis]);
        }
    if (shape->rank < TRIAL_INDICES && one_in(g, 5)) {
        node->index[shape->rank] = NONE;
        node->shift[shape->rank] = below(g, 2);
        shape->extent[shape->rank++] = 2;
    }
}

static struct node *new_reference(struct generator *g, int type, unsigned indices, bool may_repeat)
{
    struct node *const node = new_node(g, OPERAND);
    struct shape shape = {0, {0}};
    const bool shuffled = !g->regular && one_in(g, 3);
    for (int i = 0; i < g->trial->indices; i++) {
        if (!(indices >> i & 1))
            continue;
        const int axis = shuffled ? below(g, shape.rank + 1) : shape.rank;
        node->index[shape.rank++] = node->index[axis];
        node->index[axis] = i;
    }
    if (may_repeat && !g->regular && shape.rank > 0 && g->trial->extent[node->index[0]] < 8 &&
        one_in(g, 10))
        node->index[shape.rank++] = node->index[0];
    for (int axis = 0; axis < shape.rank; axis++)
        shape.extent[axis] = g->trial->extent[node->index[axis]];
    if (g->trial->ranged)
        widen(g, node, &shape);
    node->operand = new_operand(g, (struct trial_operand){.array = new_array(g, type, shape)});
    return node;
}

static bool fits(const struct generator *g, int index, int64_t extent)
{
    return is_ranged(g, index) ? g->trial->extent[index] <= extent
                               : g->trial->extent[index] == extent;
}

/* Gives each axis of an array one of these indices that fits it, or else a constant, if it can. */
static bool fit_indices(struct generator *g, const struct shape *shape, unsigned free,
                        struct node *node)
{
    const int count = g->trial->indices;
    for (int axis = 0; axis < shape->rank; axis++) {
        const int first = !g->regular && one_in(g, 3) ? below(g, count) : 0;
        int index = NONE;
        for (int tries = count - 1; tries >= 0; tries--) {
            const int other = (first + tries) % count;
            if (free >> other & 1 && fits(g, other, shape->extent[axis]))
                index = other;
        }
        node->index[axis] = index;
        node->scale[axis] = 1;
        if (index == NONE && (!g->trial->ranged || shape->extent[axis] == 0))
            return false;
        if (index == NONE)
            node->shift[axis] = rng_between(g->rng, 0, shape->extent[axis] - 1);
        else if (is_ranged(g, index))
            place(g, node, axis, shape->extent[axis]);
        free &= index == NONE ? ~0U : ~(1U << index);
    }
    return true;
}

/* An operand that exists, or a new name for its array; null if the one drawn does not fit. */
static struct node *old_reference(struct generator *g, unsigned allowed, bool real)
{
    if (g->trial->operands == 0)
        return NULL;
    struct node node = {OPERAND, .operand = below(g, g->trial->operands)};
    struct trial_operand operand = g->trial->operand[node.operand];
    if (operand.array == NONE || (real && is_complex(array_of(g, &node)->type)))
        return NULL;
    const struct shape *const shape = &array_of(g, &node)->shape;
    const struct node *const target = g->statement->target;
    const bool is_target = target && array_of(g, target) == array_of(g, &node);
    if (is_target)
        node = *target;
    else if (!fit_indices(g, shape, allowed, &node))
        return NULL;
    if (!array_of(g, &node)->on_host && one_in(g, 6)) {
        operand = g->trial->operand[node.operand];
        operand.reversed ^= !is_target && shape->rank > 0 && one_in(g, 2);
        node.operand = new_operand(g, operand);
    }
    struct node *const copy = new_node(g, OPERAND);
    *copy = node;
    return copy;
}

/* Often the result of an earlier statement. */
static int ratio_part(struct generator *g, bool real)
{
    if (one_in(g, 2))
        return NONE;
    for (int i = 0; i < g->trial->arrays; i++) {
        const struct trial_array *const array = &g->trial->array[i];
        if (array->shape.rank == 0 && !array->on_host && !is_integer(array->type) &&
            !(real && is_complex(array->type)) && !one_in(g, 3))
            return i;
    }
    const int type = floating_types[below(g, real ? 2 : 4)];
    return new_array(g, type, (struct shape){0, {0}});
}

static bool scalar_is_complex(const struct trial *trial, const struct trial_operand *scalar)
{
    return cimagl(scalar->factor) != 0 ||
           (scalar->numerator != NONE && is_complex(trial->array[scalar->numerator].type)) ||
           (scalar->denominator != NONE && is_complex(trial->array[scalar->denominator].type));
}

static struct node *scalar(struct generator *g, bool real)
{
    struct node *const node = new_node(g, OPERAND);
    for (node->operand = 0; node->operand < g->trial->operands; node->operand++) {
        const struct trial_operand *const old = &g->trial->operand[node->operand];
        if (old->array == NONE && !(real && scalar_is_complex(g->trial, old)) && one_in(g, 2))
            return node;
    }
    const double re = one_in(g, 8) ? below(g, 2) : 2 * rng_real(g->rng);
    const double im = real || one_in(g, 2) ? 0 : rng_real(g->rng);
    struct trial_operand operand = {NONE, false, pair(re, im), NONE, NONE};
    if (one_in(g, 2)) {
        operand.numerator = ratio_part(g, real);
        operand.denominator = ratio_part(g, real);
    }
    node->operand = new_operand(g, operand);
    return node;
}

static int target_array(const struct generator *g)
{
    const struct node *const target = g->statement->target;
    return target ? g->trial->operand[target->operand].array : NONE;
}

/* Null if the statement drawn is no temporary that fits. */
static struct node *temporary(struct generator *g, unsigned allowed, bool real)
{
    struct statement *const statement = g->statement;
    const int number = below(g, g->trial->statements);
    const struct statement *const old = &g->trial->statement[number];
    if (old == statement || old->target || old->kept & ~allowed || (real && !old->is_real) ||
        (statement->target && old->arrays >> target_array(g) & 1))
        return NULL;
    statement->in_doubles |= old->in_doubles;
    statement->arrays |= old->arrays;
    g->trial->uses_stale_temporary |= old->is_stale;
    g->used |= old->kept;
    g->overfull |= (g->references += old->references) > MOST_REFERENCES;
    struct node *const node = new_node(g, TEMPORARY);
    node->operand = number;
    return node;
}

/* Nothing may give a temporary's index an extent, so that needs a range. */
static struct node *position(struct generator *g, unsigned allowed)
{
    const int index = below(g, TRIAL_INDICES);
    if (!(allowed >> index & 1) || (!g->statement->target && !is_ranged(g, index)))
        return NULL;
    struct node *const node = new_node(g, POSITION);
    node->operand = index;
    g->statement->needs_indices = g->statement->in_doubles = true;
    g->used |= 1U << index;
    return node;
}

/* Of a vector that exists, which earlier statements may have written, or else of a new array. */
static struct node *fetched_array(struct generator *g, unsigned allowed, bool real)
{
    struct node *node = new_node(g, FETCH);
    node->index[0] = NONE;
    for (node->operand = 0; node->operand < g->trial->operands; node->operand++) {
        const int number = g->trial->operand[node->operand].array;
        const struct trial_array *const old = number == NONE ? NULL : &g->trial->array[number];
        if (old && number != target_array(g) && old->shape.rank == 1 && old->shape.extent[0] &&
            !old->on_host && !(real && is_complex(old->type)) && one_in(g, 2))
            return node;
    }
    node = new_reference(g, random_type(g, real), random_subset(g, allowed), false);
    struct shape *const shape = &array_of(g, node)->shape;
    const int last = shape->rank++, axis = below(g, shape->rank);
    shape->extent[last] = shape->extent[axis];
    node->index[last] = node->index[axis];
    node->scale[last] = node->scale[axis];
    node->shift[last] = node->shift[axis];
    shape->extent[axis] = 1 + below(g, 3);
    node->index[axis] = NONE;
    node->shift[axis] = 0;
    node->kind = FETCH;
    node->axis = axis;
    return node;
}

static struct node *fetch(struct generator *g, unsigned allowed, bool real)
{
    const unsigned indices = random_subset(g, allowed);
    if (!indices || g->regular || g->trial->operands + 2 > TRIAL_OPERANDS)
        return NULL;
    struct node *const node = noted(g, fetched_array(g, allowed, real));
    struct node *const by = new_reference(g, one_in(g, 2) ? FERRY_I32 : FERRY_I64, indices, false);
    array_of(g, by)->bound = array_of(g, node)->shape.extent[node->axis];
    node->input[node->inputs++] = noted(g, by);
    g->statement->needs_indices = true;
    return node;
}

static struct node *leaf(struct generator *g, unsigned allowed, bool real)
{
    for (int tries = 0; g->trial->has_temporaries && tries < 2; tries++) {
        struct node *const node = temporary(g, allowed, real);
        if (node)
            return node;
    }
    struct node *const special = one_in(g, 10)   ? position(g, allowed)
                                 : one_in(g, 16) ? fetch(g, allowed, real)
                                                 : NULL;
    if (special)
        return special;
    static const double numbers[] = {0, 1, 2, 3, 0.5, 0.25, 0.1, 1.75, 1e-3};
    if (one_in(g, 7))
        return literal(g, numbers[below(g, COUNT_OF(numbers))]);
    if (one_in(g, 6))
        return scalar(g, real);
    for (int tries = g->trial->operands / 3; tries >= 0; tries--) {
        struct node *const node = one_in(g, 4) ? NULL : old_reference(g, allowed, real);
        if (node)
            return noted(g, node);
    }
    return noted(g, new_reference(g, random_type(g, real), random_subset(g, allowed), true));
}

static struct node *expression(struct generator *g, int depth, unsigned allowed, bool real);

/* With more references than one pass holds, if they differ enough. */
static const struct node *lengthened(struct generator *g, const struct node *sum, unsigned allowed,
                                     bool real)
{
    for (int i = 0; g->trial->has_long_sums && i < LONG_SUM && g->references < LONG_SUM; i++) {
        struct node *const term = old_reference(g, allowed, real);
        if (term && !(indices_of(g, term) & ~allowed))
            sum = apply(g, ADD + below(g, 2), sum, noted(g, term));
    }
    return sum;
}

/* It has an array of its own, so that there is something to run over, and on the device. */
static struct node *reduction(struct generator *g, int depth, bool real)
{
    const enum node_kind kind = one_in(g, 3) ? MINVAL + below(g, 2) : SUM;
    const unsigned all = g->reducible, some = random_subset(g, all);
    const unsigned reducible = some ? some : all, allowed = g->statement->kept | reducible;
    real |= kind != SUM;
    g->reducible = 0;
    const unsigned indices = random_subset(g, allowed) | (g->regular ? allowed : reducible);
    struct node *term = noted(g, new_reference(g, random_type(g, real), indices, true));
    if (!one_in(g, 5)) {
        const enum node_kind how = one_in(g, 2) ? MULTIPLY : ADD + below(g, 2);
        term = apply(g, how, expression(g, depth - 1, allowed, real), term);
    }
    g->reducible = all;
    struct node *const node = apply(g, kind, lengthened(g, term, allowed, real), NULL);
    node->over = reducible;
    return node;
}

/* Mostly far from zero, so that most quotients have a useful bound. */
static struct node *divisor(struct generator *g, int depth, unsigned allowed, bool real)
{
    if (one_in(g, 2))
        return leaf(g, allowed, real);
    const struct node *const size = apply(g, ABS, expression(g, depth, allowed, real), NULL);
    struct node *const positive = apply(g, ADD, size, literal(g, 0.5));
    return real || one_in(g, 2) ? positive : apply(g, CMPLX, leaf(g, allowed, true), positive);
}

/* Its arguments are mostly where it has a value. */
static struct node *function(struct generator *g, int depth, unsigned allowed, bool real)
{
    const enum node_kind kind = EXP + below(g, SUM - EXP);
    struct node *first = expression(g, depth, allowed, real || kind > ROOT);
    if (kind == ASIN || kind == ACOS)
        first = apply(g, MULTIPLY, literal(g, 0.5), apply(g, ATAN, first, NULL));
    else if (kind == LOG10 || kind == POW || (real && (kind == LOG || kind == ROOT)))
        first = apply(g, ADD, apply(g, ABS, first, NULL), literal(g, 0.5));
    return apply(g, kind, first, kind >= ATAN2 ? divisor(g, depth, allowed, true) : NULL);
}

static struct node *expression(struct generator *g, int depth, unsigned allowed, bool real)
{
    if (g->reducible && depth > 0 && one_in(g, 4))
        return reduction(g, depth, real);
    if (depth <= 0 || g->overfull || one_in(g, 8))
        return leaf(g, allowed, real);
    depth--;
    if (g->trial->has_functions && one_in(g, 2))
        return function(g, depth, allowed, real);
    const enum node_kind kind = one_in(g, 2) ? ADD + below(g, 3) : NEGATE + below(g, EXP - NEGATE);
    if (kind == CMPLX && real)
        return leaf(g, allowed, real);

    const bool makes_real = kind == ABS || kind == ABS2 || kind == REAL || kind == IMAG ||
                            (kind >= EQUAL && kind <= NOT) || kind == SQRT;
    const bool needs_real = (kind >= LESS && kind <= AT_LEAST) || kind >= CMPLX;
    const bool real_inputs = needs_real || (real && !makes_real);
    struct node *const node = apply(g, kind, expression(g, depth, allowed, real_inputs), NULL);
    if (kind == SQRT) {
        node->input[0] = apply(g, one_in(g, 2) ? ABS : ABS2, node->input[0], NULL);
    } else if (kind == POWER) {
        node->number = below(g, 9) - 3;
    } else if (kind == DIVIDE) {
        node->input[node->inputs++] = divisor(g, depth, allowed, real);
    } else if (kind == WHERE) {
        if (!one_in(g, 4))
            node->input[0] = apply(g, LESS + below(g, 4), node->input[0], leaf(g, allowed, true));
        while (node->inputs < 3)
            node->input[node->inputs++] = expression(g, depth, allowed, real);
    } else if ((kind >= ADD && kind <= OR) || kind >= CMPLX) {
        const int inputs = kind >= MIN && one_in(g, 3) ? 3 : 2;
        while (node->inputs < inputs)
            node->input[node->inputs++] = expression(g, depth, allowed, real_inputs);
    }
    return node;
}

static struct node *target(struct generator *g, bool reduces)
{
    const unsigned all = all_indices(g);
    struct node *const old = one_in(g, 2) ? old_reference(g, all, false) : NULL;
    if (old && !is_integer(array_of(g, old)->type) &&
        (reduces ? indices_of(g, old) != all : !array_of(g, old)->on_host))
        return old;
    unsigned indices = random_subset(g, all);
    if (reduces)
        indices &= g->regular || one_in(g, 4) ? 0 : ~(1U << below(g, g->trial->indices));
    const int type = random_type(g, false);
    struct node *const node = new_reference(g, is_integer(type) ? FERRY_F64 : type, indices, false);
    array_of(g, node)->on_host = reduces && g->has_device && one_in(g, 3);
    return node;
}

static void add_temporary(struct generator *g, int depth)
{
    struct statement *const statement = &g->trial->statement[g->trial->statements++];
    g->statement = statement;
    g->used = g->reducible = 0;
    g->references = 0;
    statement->is_real = one_in(g, 2);
    statement->value = expression(g, depth, random_subset(g, all_indices(g)), statement->is_real);
    statement->kept = g->used;
    statement->references = g->references;
    /* A ratio's parts count as read. */
    for (int i = 0; i < g->trial->operands; i++) {
        const struct trial_operand *const operand = &g->trial->operand[i];
        if (operand->array == NONE && operand->numerator != NONE)
            statement->arrays |= 1U << operand->numerator;
        if (operand->array == NONE && operand->denominator != NONE)
            statement->arrays |= 1U << operand->denominator;
    }
}

static void add_statement(struct generator *g, int depth)
{
    struct statement *const statement = &g->trial->statement[g->trial->statements++];
    const bool reduces = g->trial->indices > 0 && one_in(g, 3);
    g->statement = statement;
    g->used = 0;
    g->references = 0;
    statement->target = noted(g, target(g, reduces));
    if (g->overfull)
        return;
    array_of(g, statement->target)->written = true;
    for (struct statement *old = g->trial->statement; old < statement; old++)
        old->is_stale |= old->arrays >> target_array(g) & 1;
    statement->kept = g->used;
    statement->update = one_in(g, 2) ? OPERAND : ADD + below(g, 4);
    g->reducible = reduces ? all_indices(g) & ~statement->kept : 0;

    const bool real = !is_complex(array_of(g, statement->target)->type);
    statement->value = reduces ? reduction(g, depth, real) : NULL;
    if (!reduces) {
        statement->value = expression(g, depth, statement->kept, real);
    } else if (one_in(g, 2)) {
        const struct node *const other = one_in(g, 3)
                                             ? reduction(g, depth - 1, real)
                                             : expression(g, depth - 1, statement->kept, real);
        statement->value = apply(g, ADD + below(g, 3), other, statement->value);
    }
    statement->value = lengthened(g, statement->value, statement->kept, real);
}

static void choose_extents(struct generator *g, int64_t room)
{
    struct trial *const t = g->trial;
    const bool large = room > 5000;
    t->indices = one_in(g, 6) ? (int)rng_between(g->rng, large, TRIAL_INDICES) : 1 + below(g, 3);
    for (int i = 0; i < t->indices; i++) {
        const int left = t->indices - i;
        const int64_t even_share = (int64_t)pow((double)room, 1.0 / left);
        int64_t extent = left == 1      ? rng_between(g->rng, room / 2 + 1, room)
                         : one_in(g, 3) ? rng_between(g->rng, 1, 5)
                         : one_in(g, 2) ? even_share
                                        : rng_between(g->rng, 1, 2 * even_share);
        if (i > 0 && (!large || 2 * t->extent[0] > even_share) && one_in(g, 3))
            extent = t->extent[0]; /* so that an array fits its own transpose */
        t->extent[i] = extent < room ? extent : room;
        room /= t->extent[i];
    }
    for (int i = t->indices - 1; i > 0; i--) {
        const int other = below(g, i + 1);
        const int64_t extent = t->extent[other];
        t->extent[other] = t->extent[i];
        t->extent[i] = extent;
    }
    if (t->indices > 0 && !large && one_in(g, 25))
        t->extent[below(g, t->indices)] = 0;
}

void generate_trial(struct trial *trial, struct rng *rng, int64_t positions, bool has_device,
                    bool has_maths)
{
    static const int palettes[][4] = {
        {FERRY_F32, FERRY_F32, FERRY_F32, FERRY_F32}, {FERRY_F64, FERRY_F64, FERRY_F64, FERRY_F64},
        {FERRY_F32, FERRY_C32, FERRY_C32, FERRY_C32}, {FERRY_F64, FERRY_C64, FERRY_C64, FERRY_C64},
        {FERRY_F32, FERRY_F64, FERRY_C32, FERRY_C64}, {FERRY_F32, FERRY_C32, FERRY_I32, FERRY_I64},
    };
    struct generator g;
    do {
        memset(trial, 0, sizeof *trial);
        g = (struct generator){.trial = trial, .rng = rng, .has_device = has_device};
        memcpy(g.palette, palettes[below(&g, COUNT_OF(palettes))], sizeof g.palette);
        g.regular = one_in(&g, 3);
        choose_extents(&g, positions);
        const int deepest = positions > 5000 ? 2 : 4; /* the naive evaluator is slow */
        trial->has_temporaries = one_in(&g, 3);
        trial->ranged = !g.regular && one_in(&g, 2) ? random_subset(&g, all_indices(&g)) : 0;
        trial->has_functions = one_in(&g, 3) && has_maths;
        trial->has_long_sums = trial->ranged && positions <= 5000 && one_in(&g, 2);
        trial->whole = NONE;
        if (trial->ranged && one_in(&g, 2))
            trial->whole =
                new_operand(&g, (struct trial_operand){NONE, false, below(&g, 4), NONE, NONE});
        for (int left = 1 + below(&g, TRIAL_STATEMENTS / 2); left > 0 && !g.overfull; left--) {
            if (trial->has_temporaries && !one_in(&g, 4))
                add_temporary(&g, below(&g, deepest));
            add_statement(&g, 1 + below(&g, deepest));
        }
    } while (g.overfull);
}
