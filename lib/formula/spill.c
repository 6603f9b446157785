#include "formula/spill.h"

#include "core/arithmetic.h"
#include "formula/bind.h"
#include "formula/precision.h"

#include <stdlib.h>
#include <string.h>

enum {
    PART_PORTS = 24, /* a part may gain a few, where a later one takes a temporary from it */
    MAX_PARTS = 256, /* of a formula */
    MAX_PARTED_NODES = UINT16_MAX,
    /* A reference has a port in each stage, and so has two bits. The parts' values follow. */
    FIRST_PART_BIT = 2 * 256,
    PORT_WORDS = (FIRST_PART_BIT + MAX_PARTS) / 64,
};

/* What a node and those under it use, without the parts that have left. */
struct needs {
    uint64_t ports[PORT_WORDS];
    uint32_t scalars;
    bool is_inside, reduces;
    bool is_place;           /* it stays with its fetch */
    bool is_in_part;         /* the one in hand */
    int16_t part;            /* 1 more than the number of the part that it is the root of, or 0 */
    uint16_t indices;        /* of its value */
    const ferry_view *shape; /* of its value, if that has no indices but several elements */
    const struct reference *hollow; /* an empty one, because of which nothing needs its value */
};

struct spiller {
    const struct formula *whole;
    const ferry_operand *operands;
    struct split_formula *out;
    int nodes, references, parts; /* in use */
    int64_t first_byte;
    struct needs *needs; /* for each node */
    struct reference value[MAX_PARTS];

    /* Of the statement in hand. */
    const struct statement *statement;
    struct bound_statement bound;
    int64_t bytes;
};

static int count_ports(const struct needs *needs)
{
    int count = 0;
    for (int w = 0; w < PORT_WORDS; w++)
        count += __builtin_popcountll(needs->ports[w]);
    return count;
}

static void use_port(struct needs *needs, int bit)
{
    needs->ports[bit / 64] |= UINT64_C(1) << bit % 64;
}

static void find_needs(const struct spiller *spiller, int n)
{
    const struct statement *const statement = spiller->statement;
    const struct node *const node = &spiller->whole->node[n];
    struct needs own = {.is_inside = spiller->needs[n].is_inside,
                        .hollow = spiller->needs[n].hollow,
                        .is_place = node->kind == NODE_OPERATOR && node->code == OP_PLACE};
    for (int i = 0; i < node->children; i++) {
        const struct needs *const child = &spiller->needs[node->child[i]];
        own.indices |= child->indices;
        own.shape = own.shape ? own.shape : child->shape;
        if (child->part) {
            use_port(&own, FIRST_PART_BIT + child->part - 1);
            continue;
        }
        for (int w = 0; w < PORT_WORDS; w++)
            own.ports[w] |= child->ports[w];
        own.scalars |= child->scalars;
        own.reduces |= child->reduces;
        own.is_place |= child->is_place && node->kind != NODE_REFERENCE;
    }
    if (node->kind == NODE_REDUCTION) {
        own.reduces = true;
        own.indices = (uint16_t)indices_of(statement->reference);
        own.shape = NULL;
    } else if (node->kind == NODE_REFERENCE) {
        const struct reference *const reference = &statement->reference[node->reference];
        const ferry_view *const view = reference_view(reference, spiller->operands);
        own.indices |= indices_of(reference);
        if (!view)
            own.scalars |= 1U << reference->operand;
        else
            use_port(&own, 2 * node->reference + own.is_inside);
        if (view && !statement->indices && view_count(view) != 1)
            own.shape = view;
    }
    spiller->needs[n] = own;
}

/* The child whose leaving helps most, or -1 if the node fits or none can help. */
static int child_to_spill(const struct spiller *spiller, int n)
{
    const struct node *const node = &spiller->whole->node[n];
    const struct needs *const own = &spiller->needs[n];
    const bool by_ports = count_ports(own) > PART_PORTS;
    if ((!by_ports && __builtin_popcount(own->scalars) <= MAX_SCALARS) || own->is_place ||
        node->kind == NODE_REFERENCE)
        return -1;
    int best = -1, most = 1;
    for (int i = 0; i < node->children; i++) {
        const struct needs *const child = &spiller->needs[node->child[i]];
        const int count = by_ports ? count_ports(child) : __builtin_popcount(child->scalars);
        if (!child->part && count > most)
            best = node->child[i], most = count;
    }
    return best;
}

/* Gives the value the indices that it has, in the order in which the first array to have each lies
   in memory. */
static ferry_status take_indices(const struct spiller *spiller, unsigned wanted,
                                 struct reference *value, ferry_view *view)
{
    const struct statement *const statement = spiller->statement;
    if (__builtin_popcount(wanted) > FERRY_MAX_RANK)
        return REFUSE(spiller->whole, statement->whole,
                      "a statement with over %d array references has a limit of %d indices",
                      MAX_PORTS, FERRY_MAX_RANK);
    for (const struct reference *r = statement->reference; wanted; r += !(indices_of(r) & wanted)) {
        const ferry_view *const source = reference_view(r, spiller->operands);
        int fastest = -1;
        for (int i = 0; i < r->rank; i++)
            if (wanted >> r->index[i] & 1 &&
                (fastest < 0 || abs64(source->stride[i]) < abs64(source->stride[fastest])))
                fastest = i;
        if (fastest < 0)
            continue;
        wanted &= ~(1U << r->index[fastest]);
        value->index[value->rank++] = r->index[fastest];
        view->extent[view->rank] = source->extent[fastest];
        view->stride[view->rank] = view->rank;
        view->rank++;
    }
    return FERRY_OK;
}

/* Makes a view dense, with its axes in the order of the strides that it has. */
static int64_t make_dense(ferry_view *view)
{
    int64_t step = type_width(view->type);
    for (unsigned left = (1U << view->rank) - 1; left;) {
        int next = __builtin_ctz(left);
        for (int i = next; i < view->rank; i++)
            next = left >> i & 1 && abs64(view->stride[i]) < abs64(view->stride[next]) ? i : next;
        left &= ~(1U << next);
        view->stride[next] = step;
        step *= view->extent[next];
    }
    return step;
}

static ferry_status new_part(struct spiller *spiller, int n)
{
    const struct statement *const statement = spiller->statement;
    struct needs *const needs = &spiller->needs[n];
    if (spiller->parts == MAX_PARTS)
        return REFUSE(spiller->whole, statement->whole,
                      "the formula's long statements need over %d passes; split it", MAX_PARTS);
    /* Its positions were not checked, so it must not run. */
    if (needs->hollow) {
        needs->indices |= indices_of(needs->hollow);
        needs->shape = statement->indices ? NULL : reference_view(needs->hollow, spiller->operands);
    }
    const int side = spiller->bound.device == FERRY_HOST ? ON_HOST : ON_DEVICE;
    ferry_view *const view = &spiller->out->totals[spiller->parts];
    struct reference *const value = &spiller->value[spiller->parts];
    *value =
        (struct reference){statement->reference->name, .operand = (uint8_t)(FIRST_TOTALS + side),
                           .first_read = UINT16_MAX, .total = view};
    *view = needs->shape ? *needs->shape : (ferry_view){.rank = 0};
    view->data = (void *)(totals_origin(side) + (uintptr_t)spiller->bytes);
    view->device = spiller->bound.device;
    view->type = spiller->whole->node[n].is_complex ? FERRY_C64 : FERRY_F64;
    TRY(take_indices(spiller, needs->indices, value, view));
    spiller->bytes += round_up(make_dense(view), 64);
    needs->part = (int16_t)++spiller->parts;
    return spiller->bytes < VIEW_MAX_BYTES
               ? FERRY_OK
               : REFUSE(spiller->whole, statement->whole,
                        "the statement's parts pass the limit of 2^60 bytes");
}

/* Appends a statement that gives the value of node `root` to `target`, or to the statement's own if
   that is null. It keeps all the statement's references, as they give reductions their extents. */
static ferry_status add_statement(struct spiller *spiller, int root, const struct reference *target)
{
    const struct statement *const whole = spiller->statement;
    struct formula *const formula = &spiller->out->formula;
    struct node *const nodes = spiller->whole->node;
    struct needs *const needs = spiller->needs;
    const int first = first_node(spiller->whole, whole), shift = target != NULL;
    bool reduces = false;
    for (int n = first; n <= root; n++)
        needs[n].is_in_part = n == root;
    for (int n = root; n >= first; n--) {
        const bool is_own = needs[n].is_in_part && (n == root || !needs[n].part);
        reduces |= is_own && nodes[n].kind == NODE_REDUCTION;
        for (int i = 0; is_own && i < nodes[n].children; i++)
            needs[nodes[n].child[i]].is_in_part = true;
    }

    struct statement *const part = &formula->statement[formula->statements++];
    *part = *whole;
    part->reference = formula->reference + spiller->references;
    part->reference[0] = target ? *target : *whole->reference;
    part->references = (uint8_t)(whole->references + shift);
    for (int r = 0; r < whole->references; r++) {
        struct reference *const reference = &part->reference[r + shift];
        *reference = whole->reference[r];
        reference->read_inside = reference->read_outside = false;
        reference->is_foreign |= !reduces && !whole->indices && r + shift > 0;
    }
    if (!reduces) {
        part->has_lost_reductions = !target && whole->reduction.length;
        part->reduction.length = 0;
        part->idle_indices = (uint16_t)~indices_of(part->reference);
    }
    if (spiller->bytes > spiller->first_byte)
        part->precision = IN_DOUBLES;

    for (int n = first; n <= root; n++) {
        if (!needs[n].is_in_part)
            continue;
        if (spiller->nodes == MAX_PARTED_NODES || part->references == UINT8_MAX)
            return REFUSE(spiller->whole, whole->whole,
                          "the statement has too many operations; split it");
        struct node node = nodes[n];
        node.reference += shift;
        if (n != root && needs[n].part) {
            part->reference[part->references] = spiller->value[needs[n].part - 1];
            node = (struct node){NODE_REFERENCE, .need = 1, .reference = part->references++,
                                 .word = whole->whole};
        }
        for (int i = 0; i < node.children; i++)
            node.child[i] = nodes[node.child[i]].copy;
        if (node.kind == NODE_REFERENCE) {
            struct reference *const reference = &part->reference[node.reference];
            *(reduces && needs[n].is_inside ? &reference->read_inside : &reference->read_outside) =
                true;
            reference->is_foreign = false;
        }
        part->root = nodes[n].copy = (uint16_t)spiller->nodes;
        formula->node[spiller->nodes++] = node;
    }
    spiller->references += part->references;
    return FERRY_OK;
}

/* What the children of a node inherit. */
static const struct reference *find_hollow(const struct spiller *spiller, int n)
{
    const struct node *const nodes = spiller->whole->node;
    if (nodes[n].kind != NODE_REDUCTION)
        return spiller->needs[n].hollow;
    for (int k = nodes[n].first; k < n; k++)
        if (nodes[k].kind == NODE_REFERENCE &&
            is_empty(&spiller->statement->reference[nodes[k].reference], spiller->operands))
            return &spiller->statement->reference[nodes[k].reference];
    return spiller->needs[n].hollow;
}

static ferry_status spill_statement(struct spiller *spiller, const struct statement *statement,
                                    bool is_too_long)
{
    const struct node *const nodes = spiller->whole->node;
    const int first = first_node(spiller->whole, statement);
    spiller->statement = statement;
    spiller->bytes = spiller->first_byte;
    if (is_empty(statement->reference, spiller->operands))
        spiller->needs[statement->root].hollow = statement->reference;
    for (int n = statement->root; n >= first; n--)
        for (int i = 0; i < nodes[n].children; i++) {
            struct needs *const child = &spiller->needs[nodes[n].child[i]];
            child->is_inside = spiller->needs[n].is_inside || nodes[n].kind == NODE_REDUCTION;
            child->hollow = find_hollow(spiller, n);
        }
    mark_complex(spiller->whole, statement, spiller->operands, first, statement->root);
    for (int n = first; is_too_long && n <= statement->root; n++)
        for (int child = 0; child >= 0;) {
            find_needs(spiller, n);
            child = child_to_spill(spiller, n);
            if (child >= 0)
                TRY(new_part(spiller, child));
        }
    for (int n = first; n < statement->root; n++)
        if (spiller->needs[n].part)
            TRY(add_statement(spiller, n, &spiller->value[spiller->needs[n].part - 1]));
    return add_statement(spiller, statement->root, NULL);
}

/* A statement that may be too long is first checked whole, so that it gets the usual messages. */
static ferry_status measure(struct spiller *spiller, const struct statement *statement,
                            bool *is_too_long)
{
    *is_too_long = false;
    if (statement->references <= MAX_SCALARS)
        return FERRY_OK;
    TRY(statement_bind(spiller->whole, statement, spiller->operands, ~UINT64_C(0),
                       &spiller->bound));
    *is_too_long = !fits_a_pass(&spiller->bound);
    return FERRY_OK;
}

/* Where the totals end. */
static int64_t first_free_byte(const struct formula *formula)
{
    int64_t end = 0;
    for (int s = 0; s < formula->statements; s++) {
        const struct reference *const target = formula->statement[s].reference;
        if (target->total)
            end = max64(end, (int64_t)((uintptr_t)target->total->data -
                                       totals_origin(target->operand - FIRST_TOTALS)) +
                                 view_span(target->total).bytes);
    }
    return round_up(end, 64);
}

static ferry_status spill(struct spiller *spiller)
{
    const struct formula *const whole = spiller->whole;
    bool is_too_long = false;
    for (int s = 0; s < whole->statements && !is_too_long; s++)
        TRY(measure(spiller, &whole->statement[s], &is_too_long));
    if (!is_too_long)
        return FERRY_OK;

    struct formula *const formula = &spiller->out->formula;
    size_t references = (size_t)2 * MAX_PARTS * UINT8_MAX;
    for (int s = 0; s < whole->statements; s++)
        references += whole->statement[s].references;
    memcpy(formula->operand, whole->operand, sizeof whole->operand);
    formula->statement = calloc((size_t)whole->statements + MAX_PARTS, sizeof *formula->statement);
    formula->node = malloc(MAX_PARTED_NODES * sizeof *formula->node);
    formula->reference = malloc(references * sizeof *formula->reference);
    spiller->out->totals = calloc(MAX_PARTS, sizeof *spiller->out->totals);
    spiller->needs =
        calloc(whole->statement[whole->statements - 1].root + 1U, sizeof *spiller->needs);
    if (!formula->statement || !formula->node || !formula->reference || !spiller->out->totals ||
        !spiller->needs)
        return FAIL(FERRY_ERR_MEMORY, "no host memory to plan a formula");
    spiller->first_byte = first_free_byte(whole);
    for (int s = 0; s < whole->statements; s++) {
        TRY(measure(spiller, &whole->statement[s], &is_too_long));
        TRY(spill_statement(spiller, &whole->statement[s], is_too_long));
    }
    return FERRY_OK;
}

ferry_status formula_spill(const struct formula *whole, const ferry_operand *operands,
                           struct split_formula *out)
{
    *out = (struct split_formula){
        {whole->text, .operands = whole->operands, .origin = whole->origin}, NULL};
    struct spiller *const spiller = malloc(sizeof *spiller);
    if (!spiller)
        return FAIL(FERRY_ERR_MEMORY, "no host memory to plan a formula");
    spiller->whole = whole;
    spiller->operands = operands;
    spiller->out = out;
    spiller->nodes = spiller->references = spiller->parts = 0;
    spiller->needs = NULL;
    const ferry_status status = spill(spiller);
    free(spiller->needs);
    free(spiller);
    return status;
}
