#include "formula/split.h"

#include "core/arithmetic.h"
#include "formula/compile.h"
#include "formula/sections.h"

#include <stdlib.h>
#include <string.h>

/* What a reduction runs over. */
struct domain {
    unsigned indices, kept;  /* of its arrays: those that the target lacks, and the rest */
    const ferry_view *shape; /* in a statement without indices: a view of several elements */
    bool has_array;
};

struct splitter {
    const struct formula *whole;
    const ferry_operand *operands;
    struct split_formula *out;
    int nodes, references, totals; /* in use */

    /* Of the statement in hand. Its parts keep all its references, so that each checks them. */
    const struct statement *statement;
    struct domain all, last; /* of all its reductions, and of those that stay in it */
};

/* Of the nodes from `first` to `last`. */
static struct domain domain_between(const struct splitter *splitter, int first, int last)
{
    const struct statement *const statement = splitter->statement;
    const unsigned kept = indices_of(statement->reference);
    struct domain domain = {0};
    for (int n = first; n <= last; n++) {
        const struct node *const node = &splitter->whole->node[n];
        if (node->kind != NODE_REFERENCE)
            continue;
        const struct reference *const reference = &statement->reference[node->reference];
        const ferry_view *const view = reference_view(reference, splitter->operands);
        domain.indices |= indices_of(reference) & ~kept;
        domain.kept |= indices_of(reference) & kept;
        domain.has_array |= view != NULL;
        if (view && !statement->indices && view_count(view) != 1)
            domain.shape = view;
    }
    return domain;
}

static struct domain domain_of(const struct splitter *splitter, int reduction)
{
    const struct domain own =
        domain_between(splitter, splitter->whole->node[reduction].first, reduction);
    return own.has_array ? own
                         : (struct domain){splitter->all.indices, 0, splitter->all.shape, false};
}

static bool same_domain(struct domain a, struct domain b)
{
    if (!a.shape || !b.shape)
        return a.indices == b.indices && a.shape == b.shape;
    return a.shape->rank == b.shape->rank &&
           memcmp(a.shape->extent, b.shape->extent, (size_t)a.shape->rank * sizeof(int64_t)) == 0;
}

static bool leaves(const struct splitter *splitter, int n)
{
    return splitter->whole->node[n].kind == NODE_REDUCTION &&
           !same_domain(domain_of(splitter, n), splitter->last);
}

/* Takes the statement in hand, and counts the reductions that must leave it. */
static int survey(struct splitter *splitter, const struct statement *statement)
{
    const int first = first_node(splitter->whole, statement);
    splitter->statement = statement;
    splitter->all = domain_between(splitter, first, statement->root);
    splitter->last = (struct domain){0};
    for (int n = first; n <= statement->root; n++) {
        if (splitter->whole->node[n].kind != NODE_REDUCTION)
            continue;
        const struct domain domain = domain_of(splitter, n);
        if (domain.indices || domain.shape)
            splitter->last = domain;
    }
    /* A target that cannot give the totals their extents is refused later. */
    const ferry_view *const target = reference_view(statement->reference, splitter->operands);
    if (!target || (statement->reference->rank && statement->reference->rank != target->rank))
        return 0;
    int leaving = 0;
    for (int n = first; n <= statement->root; n++)
        leaving += leaves(splitter, n);
    return leaving;
}

static bool gives_real(enum opcode op)
{
    return op == OP_ABS || op == OP_ABS2 || op == OP_REAL || op == OP_IMAG || op == OP_EQUAL ||
           op == OP_UNEQUAL;
}

void mark_complex(const struct formula *formula, const struct statement *statement,
                  const ferry_operand *operands, int first, int last)
{
    for (struct node *node = &formula->node[first]; node <= &formula->node[last]; node++) {
        const bool is_operator = node->kind == NODE_OPERATOR;
        node->is_complex = is_operator && node->code == OP_CMPLX;
        for (int i = 0; i < node->children; i++)
            node->is_complex |= formula->node[node->child[i]].is_complex &&
                                !(is_operator && gives_real(node->code));
        if (node->kind != NODE_REFERENCE)
            continue;
        const struct reference *const reference = &statement->reference[node->reference];
        node->is_complex = reference->total ? type_is_complex(reference->total->type)
                                            : operand_is_complex(operands[reference->operand]);
    }
}

static bool is_complex(const struct splitter *splitter, int reduction)
{
    const struct node *const node = &splitter->whole->node[reduction];
    mark_complex(splitter->whole, splitter->statement, splitter->operands, node->first, reduction);
    return node->is_complex;
}

static int device_of(const struct splitter *splitter)
{
    for (int r = 0; r < splitter->statement->references; r++) {
        const ferry_operand operand = splitter->operands[splitter->statement->reference[r].operand];
        const int device = operand.view ? operand.view->device
                           : operand.scalar->numerator || operand.scalar->denominator
                               ? operand.scalar->device
                               : FERRY_HOST;
        if (device != FERRY_HOST)
            return device;
    }
    return FERRY_HOST;
}

/* A dense array after `*bytes` of others. It has the target's name, for messages, and those of its
   indices that the reduction has. */
static struct reference new_total(struct splitter *splitter, int reduction, int64_t *bytes)
{
    const struct reference *const target = splitter->statement->reference;
    const int device = device_of(splitter), side = device == FERRY_HOST ? ON_HOST : ON_DEVICE;
    ferry_view *const view = &splitter->out->totals[splitter->totals++];
    *view = (ferry_view){(void *)(totals_origin(side) + (uintptr_t)*bytes), device,
                         is_complex(splitter, reduction) ? FERRY_C64 : FERRY_F64, .rank = 0};
    struct reference total = {target->name, .operand = (uint8_t)(FIRST_TOTALS + side),
                              .first_read = UINT16_MAX, .total = view};
    unsigned wanted = domain_of(splitter, reduction).kept;
    int64_t step = type_width(view->type);
    for (int i = 0; i < target->rank; i++) {
        if (!(wanted >> target->index[i] & 1))
            continue;
        wanted &= ~(1U << target->index[i]);
        total.index[total.rank++] = target->index[i];
        view->extent[view->rank] = reference_view(target, splitter->operands)->extent[i];
        view->stride[view->rank] = step;
        if (__builtin_mul_overflow(step, view->extent[view->rank++], &step) ||
            step > VIEW_MAX_BYTES)
            step = VIEW_MAX_BYTES;
    }
    *bytes = min64(*bytes + round_up(step, 16), VIEW_MAX_BYTES);
    return total;
}

/* Starts a part with `target`, if that is not null, and then the statement's references, unread. */
static struct statement *open_part(struct splitter *splitter, const struct reference *target,
                                   bool sees_all)
{
    struct formula *const formula = &splitter->out->formula;
    struct statement *const part = &formula->statement[formula->statements++];
    *part = *splitter->statement;
    part->reference = formula->reference + splitter->references;
    part->references = 0;
    if (target)
        part->reference[part->references++] = *target;
    for (int r = 0; r < splitter->statement->references; r++) {
        struct reference *const reference = &part->reference[part->references++];
        *reference = splitter->statement->reference[r];
        reference->read_inside = reference->read_outside = false;
        reference->is_foreign = !part->indices && !sees_all && reference != part->reference;
    }
    return part;
}

static void add_node(struct splitter *splitter, struct statement *part, int n, struct node node,
                     bool inside)
{
    for (int i = 0; i < node.children; i++)
        node.child[i] = splitter->whole->node[node.child[i]].copy;
    if (node.kind == NODE_REFERENCE) {
        struct reference *const reference = &part->reference[node.reference];
        *(inside ? &reference->read_inside : &reference->read_outside) = true;
        reference->is_foreign = false;
    }
    part->root = splitter->whole->node[n].copy = (uint16_t)splitter->nodes;
    splitter->out->formula.node[splitter->nodes++] = node;
}

static void add_leaver(struct splitter *splitter, int reduction, const struct reference *total)
{
    const struct domain domain = domain_of(splitter, reduction);
    struct statement *const part = open_part(splitter, total, !domain.has_array);
    part->reduction = splitter->whole->node[reduction].word;
    part->idle_indices = (uint16_t)~(domain.indices | domain.kept);
    for (int n = splitter->whole->node[reduction].first; n <= reduction; n++) {
        struct node node = splitter->whole->node[n];
        node.reference++;
        add_node(splitter, part, n, node, true);
    }
    splitter->references += part->references;
}

/* The statement itself, which reads `count` totals. */
static void add_rest(struct splitter *splitter, const struct reference *totals, int count)
{
    const struct node *const nodes = splitter->whole->node;
    const int root = splitter->statement->root;
    struct statement *const part = open_part(splitter, NULL, false);
    unsigned indices = indices_of(part->reference) | splitter->last.indices;
    for (int n = first_node(splitter->whole, splitter->statement), next = -1; n <= root; n++) {
        while (next < n || (next <= root && nodes[next].kind != NODE_REDUCTION))
            next++;
        const bool inside = next <= root && n >= nodes[next].first;
        if (inside && count && leaves(splitter, next)) {
            part->reference[part->references] = *totals++;
            n = next;
            add_node(splitter, part, n,
                     (struct node){NODE_REFERENCE, .need = 1, .reference = part->references++,
                                   .word = nodes[n].word},
                     false);
            continue;
        }
        add_node(splitter, part, n, nodes[n], inside);
        if (nodes[n].kind == NODE_REFERENCE)
            indices |= indices_of(&part->reference[nodes[n].reference]);
        for (int r = 0; n == next && !domain_of(splitter, n).has_array && r < part->references; r++)
            part->reference[r].is_foreign = false;
    }
    part->idle_indices = (uint16_t)~indices;
    splitter->references += part->references;
}

static ferry_status split_statement(struct splitter *splitter, const struct statement *statement)
{
    const int count = survey(splitter, statement);
    if (count >= MAX_REDUCTIONS)
        return REFUSE(splitter->whole, statement->reduction,
                      "a statement has a limit of %d reductions", MAX_REDUCTIONS);
    struct reference totals[MAX_REDUCTIONS];
    int node_of[MAX_REDUCTIONS], found = 0;
    int64_t bytes = 0;
    for (int n = first_node(splitter->whole, statement); found < count; n++)
        if (leaves(splitter, n)) {
            totals[found] = new_total(splitter, n, &bytes);
            node_of[found++] = n;
        }
    if (bytes == VIEW_MAX_BYTES)
        return REFUSE(splitter->whole, statement->whole,
                      "the results of the reductions pass the limit of 2^60 bytes");
    /* Those of one domain go together, so that they can share a pass. */
    unsigned done = 0;
    for (int i = 0; i < count; i++)
        for (int k = i; k < count; k++)
            if (!(done >> k & 1) &&
                same_domain(domain_of(splitter, node_of[i]), domain_of(splitter, node_of[k]))) {
                add_leaver(splitter, node_of[k], &totals[k]);
                done |= 1U << k;
            }
    add_rest(splitter, totals, count);
    return FERRY_OK;
}

ferry_status formula_split(const struct formula *whole, const ferry_operand *operands,
                           struct split_formula *out)
{
    *out = (struct split_formula){
        {whole->text, .operands = whole->operands, .origin = whole->origin}, NULL};
    struct splitter splitter = {whole, operands, out, .nodes = 0};
    size_t totals = 0, references = 0;
    for (int s = 0; s < whole->statements; s++) {
        const size_t leaving = (size_t)survey(&splitter, &whole->statement[s]);
        totals += leaving;
        references += (leaving + 1) * (whole->statement[s].references + 2U);
    }
    if (totals == 0)
        return FERRY_OK;

    struct formula *const formula = &out->formula;
    const size_t nodes = whole->statement[whole->statements - 1].root + 1U;
    memcpy(formula->operand, whole->operand, sizeof whole->operand);
    formula->statement = calloc((size_t)whole->statements + totals, sizeof *formula->statement);
    formula->node = calloc(nodes + totals, sizeof *formula->node);
    formula->reference = calloc(references, sizeof *formula->reference);
    out->totals = calloc(totals, sizeof *out->totals);
    if (!formula->statement || !formula->node || !formula->reference || !out->totals)
        return FAIL(FERRY_ERR_MEMORY, "no host memory to plan a formula");
    for (int s = 0; s < whole->statements; s++)
        TRY(split_statement(&splitter, &whole->statement[s]));
    return FERRY_OK;
}

void split_formula_free(struct split_formula *split)
{
    formula_free(&split->formula);
    free(split->totals);
}
