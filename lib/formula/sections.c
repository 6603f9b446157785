#include "formula/sections.h"

#include "core/fp_state.h"
#include "formula/scalar_lanes.h"

#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* scale * index + shift */
struct line {
    double scale, shift;
    bool has_index;
};

struct cutter {
    const struct formula *formula;
    const ferry_operand *operands;
    struct line *line; /* for each node of the position in hand */
};

/* The positions of one subscript, as the text counts them. */
struct run {
    int64_t first, last, step, count;
};

#define WORD(word) SPELL(cutter->formula, word)

static ferry_status read_number(const struct cutter *cutter, const struct node *node, double *out)
{
    const ferry_scalar *const scalar = cutter->operands[node->reference].scalar;
    if (!scalar || scalar->numerator || scalar->denominator || scalar->imag != 0)
        return REFUSE(cutter->formula, node->word,
                      "%.*s is %s, but a subscript or a range takes only plain numbers",
                      WORD(node->word),
                      !scalar             ? "a view"
                      : scalar->imag != 0 ? "complex"
                                          : "a ratio");
    *out = scalar->real;
    return FERRY_OK;
}

/* False if the result is no line. */
static bool combine(const struct node *node, const struct line *in, struct line *out)
{
    const enum opcode op = node->code;
    out->has_index = in[0].has_index || in[1].has_index || in[2].has_index;
    if (node->kind == NODE_POWER) {
        out->shift = pow(in[0].shift, node->number);
        return !out->has_index;
    }
    out->shift = operate_on_constants(op, in[0].shift, in[1].shift, in[2].shift);
    if (!out->has_index)
        return op != OP_CMPLX;
    if (op == OP_ADD || op == OP_SUBTRACT || op == OP_NEGATE)
        out->scale = operate_double(op, in[0].scale, in[1].scale, 0);
    else if ((op == OP_MULTIPLY || op == OP_DIVIDE) && !in[1].has_index)
        out->scale = operate_double(op, in[0].scale, in[1].shift, 0);
    else if (op == OP_MULTIPLY && !in[0].has_index)
        out->scale = in[0].shift * in[1].scale;
    else
        return false;
    return true;
}

static ferry_status as_whole(const struct cutter *cutter, struct word word, double number,
                             int64_t *out)
{
    if (!(__builtin_fabs(number) < 0x1p53) || number != (double)(int64_t)number)
        return REFUSE(cutter->formula, word,
                      "%.*s needs a whole number, under 2^53 in size, but has %.17g", WORD(word),
                      number);
    *out = (int64_t)number;
    return FERRY_OK;
}

static ferry_status evaluate(const struct cutter *cutter, const struct position *position,
                             int64_t *scale, int64_t *shift)
{
    struct line line = {0};
    for (int n = position->first; n <= position->root; n++) {
        const struct node *const node = &cutter->formula->aside[n];
        struct line in[3] = {{0}};
        for (int i = 0; i < node->children; i++)
            in[i] = cutter->line[node->child[i] - position->first];
        line = (struct line){0};
        if (node->kind == NODE_LITERAL)
            line.shift = node->number;
        else if (node->kind == NODE_REFERENCE && node->reference == THE_INDEX)
            line = (struct line){.scale = 1, .has_index = true};
        else if (node->kind == NODE_REFERENCE)
            TRY(read_number(cutter, node, &line.shift));
        else if (!combine(node, in, &line))
            return REFUSE(cutter->formula, node->word,
                          "%.*s is not of the form m*i + c, with whole numbers m and c",
                          WORD(position->word));
        cutter->line[n - position->first] = line;
    }
    TRY(as_whole(cutter, position->word, line.scale, scale));
    return as_whole(cutter, position->word, line.shift, shift);
}

static ferry_status find_run(const struct cutter *cutter, const struct subscript *subscript,
                             int64_t extent, struct run *run)
{
    const int origin = cutter->formula->origin;
    if (subscript->is_indirect || (subscript->index.length && !subscript->range)) {
        *run = (struct run){origin, origin + (extent - 1), 1, extent};
        return FERRY_OK;
    }
    int64_t end[2] = {0, 0}, shift = 0;
    for (int i = 0; subscript->range && i < 2; i++)
        TRY(evaluate(cutter, &subscript->range->end[i], &run->step, &end[i]));
    TRY(evaluate(cutter, &subscript->position, &run->step, &shift));
    run->count = end[1] < end[0] ? 0 : end[1] - end[0] + 1;
    for (int i = 0; i < 2; i++)
        if (__builtin_mul_overflow(end[i], run->step, &end[i]) ||
            __builtin_add_overflow(end[i], shift, &end[i]))
            return REFUSE(cutter->formula, subscript->position.word,
                          "%.*s reaches a position that is outside any array",
                          WORD(subscript->position.word));
    run->first = end[0];
    run->last = end[1];
    return FERRY_OK;
}

static bool is_whole_operand(const struct reference *reference)
{
    if (reference->role != AN_OPERAND)
        return false;
    for (int i = 0; i < reference->subscripts; i++)
        if (reference->subscript[i].range || !reference->subscript[i].index.length)
            return false;
    return true;
}

static ferry_status check_indirect(const struct cutter *cutter, const struct subscript *subscript)
{
    const ferry_view *const by = cutter->operands[subscript->by].view;
    if (!by || !type_is_floating(by->type))
        return FERRY_OK;
    return REFUSE(cutter->formula, subscript->position.word,
                  "%.*s has type %s, but an indirect subscript must be of an integer array",
                  WORD(subscript->position.word), type_name(by->type));
}

static int owner_of(const struct reference *reference)
{
    return reference->role <= FETCHED ? reference->operand : reference->owner;
}

/* Along an axis where it leaves the array, a section that nothing touches stays at the start. It
   has the whole of an indirect axis, unless it is for an OFFSET. */
static ferry_status cut(const struct cutter *cutter, const struct reference *reference,
                        bool is_touched, ferry_view *section)
{
    const struct formula *const formula = cutter->formula;
    const ferry_view *const view = cutter->operands[owner_of(reference)].view;
    if (!view)
        return REFUSE(formula, reference->name, "%.*s is a scalar, so it takes no index",
                      WORD(reference->name));
    if (view->rank != reference->subscripts)
        return REFUSE(formula, reference->name, "%.*s has rank %d, but is given %d subscript%s",
                      WORD(reference->name), view->rank, reference->subscripts,
                      reference->subscripts == 1 ? "" : "s");
    *section = (ferry_view){view->data, view->device, view->type, .rank = 0};
    int64_t positions = 1;
    for (int axis = 0; axis < view->rank; axis++) {
        const struct subscript *const subscript = &reference->subscript[axis];
        const int64_t last = formula->origin + (view->extent[axis] - 1);
        struct run run = {0};
        TRY(find_run(cutter, subscript, view->extent[axis], &run));
        const bool starts_inside = run.first >= formula->origin && run.first <= last;
        const bool inside = starts_inside && run.last >= formula->origin && run.last <= last;
        if (subscript->is_indirect)
            TRY(check_indirect(cutter, subscript));
        else if (is_touched && !inside)
            return REFUSE(formula, subscript->position.word,
                          "%.*s reaches position %" PRId64 ", which is outside %.*s: that axis has "
                          "%" PRId64 " elements, counted from %d",
                          WORD(subscript->position.word), starts_inside ? run.last : run.first,
                          WORD(reference->name), view->extent[axis], formula->origin);
        if (run.count && (__builtin_mul_overflow(positions, run.count, &positions) ||
                          positions > VIEW_MAX_BYTES / 16))
            return REFUSE(formula, reference->name,
                          "the extents of %.*s multiply to more than the limit of 2^56",
                          WORD(reference->name));
        const bool moves = inside && view_count(view) > 0;
        if (moves)
            section->data =
                (char *)section->data + (run.first - formula->origin) * view->stride[axis];
        if (subscript->index.length || (subscript->is_indirect && reference->role == FETCHED)) {
            section->extent[section->rank] = run.count;
            section->stride[section->rank++] =
                moves && run.count > 1 ? run.step * view->stride[axis] : 0;
        }
    }
    return FERRY_OK;
}

/* A view with no memory, whose addresses are its values. */
static ferry_view numbers_from(int64_t first)
{
    return (ferry_view){(void *)(intptr_t)first, FERRY_HOST, FERRY_I64, .rank = 0};
}

/* An index with no range has the extent that an array of the statement gives it. */
static ferry_status cut_position(const struct cutter *cutter, const struct statement *statement,
                                 const struct reference *reference, ferry_view *section)
{
    const struct range *const range = reference->subscript->range;
    int64_t end[2] = {cutter->formula->origin, 0}, extent = -1, scale;
    for (int i = 0; range && i < 2; i++)
        TRY(evaluate(cutter, &range->end[i], &scale, &end[i]));
    if (range)
        extent = end[1] < end[0] ? 0 : end[1] - end[0] + 1;
    bool is_shared = range;
    for (int r = 0; extent < 0 && r < statement->references; r++) {
        const struct reference *const other = &statement->reference[r];
        const ferry_view *const view = reference_view(other, cutter->operands);
        for (int i = 0; other->role != POSITION && i < other->rank; i++) {
            is_shared |= other->index[i] == reference->index[0];
            if (other->index[i] == reference->index[0] && view && view->rank == other->rank)
                extent = view->extent[i];
        }
    }
    if (!is_shared)
        return REFUSE(cutter->formula, reference->name,
                      "the index %.*s has no range, and no array of the statement has it",
                      WORD(reference->name));
    /* An array of the wrong rank gives none, and is refused later. */
    *section = numbers_from(end[0]);
    section->rank = 1;
    section->extent[0] = extent < 0 ? 1 : extent;
    section->stride[0] = 1;
    return FERRY_OK;
}

/* Of any role but POSITION. `section` has room for two views. */
static ferry_status cut_by_role(const struct cutter *cutter, struct reference *reference,
                                ferry_view *section)
{
    reference->section = section;
    if (reference->subscripts)
        TRY(cut(cutter, reference, false, section));
    const ferry_view *const owner = cutter->operands[owner_of(reference)].view;
    const bool has_axis = owner && reference->axis < owner->rank; /* or else it is refused */
    switch ((enum role)reference->role) {
    case FETCHED:
        section[1] = *section;
        section->rank = 0;
        reference->reach = &section[1];
        break;
    case EXTENT:
        *section = numbers_from(has_axis ? owner->extent[reference->axis] : 0);
        break;
    case STRIDE:
        *section = numbers_from(has_axis ? owner->stride[reference->axis] : 0);
        break;
    case OFFSET:
        section->data = NULL;
        section->type = FERRY_I64;
        section->device = FERRY_HOST;
        break;
    case FAILURE:
        *section = *cutter->operands[FAILURE_FLAG].view;
        break;
    default:
        break;
    }
    return FERRY_OK;
}

/* Nothing is touched in a reduction that has an empty array, or outside those if the target is
   empty. */
static void find_touched(const struct cutter *cutter, const struct statement *statement,
                         bool *touched)
{
    const struct node *const nodes = cutter->formula->node;
    touched[0] = !is_empty(statement->reference, cutter->operands);
    const bool writes = touched[0];
    for (int n = statement->root; n >= first_node(cutter->formula, statement); n--) {
        if (nodes[n].kind == NODE_REFERENCE)
            touched[nodes[n].reference] |= writes;
        if (nodes[n].kind != NODE_REDUCTION)
            continue;
        bool has_terms = true;
        for (int k = nodes[n].first; k < n; k++)
            has_terms &= nodes[k].kind != NODE_REFERENCE ||
                         !is_empty(&statement->reference[nodes[k].reference], cutter->operands);
        for (int k = nodes[n].first; k < n; k++)
            if (nodes[k].kind == NODE_REFERENCE)
                touched[nodes[k].reference] |= has_terms;
        n = nodes[n].first;
    }
}

/* It cuts twice, since only the extents of all the sections tell which are touched. */
static ferry_status cut_statements(const struct cutter *cutter, ferry_view *unused)
{
    for (int s = 0; s < cutter->formula->statements; s++) {
        const struct statement *const statement = &cutter->formula->statement[s];
        for (int r = 0; r < statement->references; r++)
            if (!is_whole_operand(&statement->reference[r]) &&
                statement->reference[r].role != POSITION) {
                TRY(cut_by_role(cutter, &statement->reference[r], unused));
                unused += 1 + (statement->reference[r].role == FETCHED);
            }
        for (int r = 0; r < statement->references; r++)
            if (statement->reference[r].role == POSITION) {
                TRY(cut_position(cutter, statement, &statement->reference[r], unused));
                statement->reference[r].section = unused++;
            }
        bool touched[MAX_REFERENCES] = {false};
        find_touched(cutter, statement, touched);
        for (int r = 0; r < statement->references; r++)
            if (statement->reference[r].section && touched[r] &&
                statement->reference[r].role <= FETCHED)
                TRY(cut(cutter, &statement->reference[r], true, &(ferry_view){.rank = 0}));
    }
    return FERRY_OK;
}

/* Whether it is one number, or holds integers, so that a subscript may be meant to have its value.
   No extent counts, or a formula would be refused only for some sizes. */
static bool may_be_position(const struct statement *statement, const struct reference *reference,
                            const ferry_view *view)
{
    const bool is_total = reference == statement->reference && statement->reduction.length;
    return !view || !type_is_floating(view->type) ||
           (!reference->subscripts && (statement->indices || is_total));
}

/* In u(n) = 0; y = z/n, the first n would run over all of u. */
static ferry_status refuse_numbers_as_indices(const struct formula *formula,
                                              const ferry_operand *operands)
{
    const struct statement *const end = formula->statement + formula->statements;
    uint32_t positions = 0;
    for (const struct statement *s = formula->statement; s < end; s++)
        for (const struct reference *r = s->reference; r < s->reference + s->references; r++)
            if (r->role <= FETCHED && may_be_position(s, r, operands[r->operand].view))
                positions |= 1U << r->operand;
    for (const struct statement *s = formula->statement; s < end; s++)
        for (int i = 0; i < s->indices; i++) {
            const int operand = find_operand(formula, s->index[i]);
            if (operand >= 0 && (positions | formula->numbers) >> operand & 1)
                return REFUSE(formula, s->index[i],
                              "%.*s is both an index and an operand; rename the index, or list the "
                              "operands in `with` if a plain number is meant here",
                              SPELL(formula, s->index[i]));
        }
    return FERRY_OK;
}

/* In cos(i) = cos(x(i)); y(i) = cos(c(i)), the last could be a call or a look-up. */
static ferry_status refuse_calls_like_lookups(const struct formula *formula,
                                              const ferry_operand *operands)
{
    const uint32_t targets = formula_targets(formula);
    for (const struct statement *s = formula->statement;
         s < formula->statement + formula->statements; s++)
        for (int n = first_node(formula, s); n <= s->root; n++) {
            const struct node *const node = &formula->node[n];
            const bool is_call = node->kind == NODE_REDUCTION || node->kind == NODE_POWER ||
                                 (node->kind == NODE_OPERATOR && node->code != OP_PLACE);
            const int named = is_call ? find_operand(formula, node->word) : -1;
            if (named < 0 || !(targets >> named & 1) ||
                formula->node[node->child[0]].kind != NODE_REFERENCE)
                continue;
            const struct reference *const first =
                &s->reference[formula->node[node->child[0]].reference];
            const ferry_view *const view = operands[first->operand].view;
            if (first->role <= FETCHED && first->subscripts && view &&
                !type_is_floating(view->type))
                return REFUSE(formula, node->word,
                              "%.*s is a target and a function, so this could be a look-up or a "
                              "call; list the array in `with`, or give it another name",
                              SPELL(formula, node->word));
        }
    return FERRY_OK;
}

ferry_status formula_cut_sections(struct formula *formula, const ferry_operand *operands,
                                  ferry_view **storage)
{
    *storage = NULL;
    TRY(refuse_numbers_as_indices(formula, operands));
    TRY(refuse_calls_like_lookups(formula, operands));
    size_t sections = 0;
    for (int s = 0; s < formula->statements; s++)
        for (int r = 0; r < formula->statement[s].references; r++)
            sections += (size_t)!is_whole_operand(&formula->statement[s].reference[r]) +
                        (formula->statement[s].reference[r].role == FETCHED);
    if (sections == 0)
        return FERRY_OK;
    *storage = malloc(sections * sizeof **storage);
    const struct cutter cutter = {
        formula, operands, malloc(NODES_PER_BYTE * strlen(formula->text) * sizeof *cutter.line)};
    /* No caller's rounding or traps apply to a plan. */
    const struct fp_state before = fp_save();
    (void)fesetenv(FE_DFL_ENV);
    const ferry_status status = *storage && cutter.line
                                    ? cut_statements(&cutter, *storage)
                                    : FAIL(FERRY_ERR_MEMORY, "no host memory to plan a formula");
    fp_restore(before);
    free(cutter.line);
    return status;
}
