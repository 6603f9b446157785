#include "formula/bind.h"

#include "layout/overlap.h"

#include <inttypes.h>
#include <string.h>

struct binding {
    const struct formula *formula;
    const struct statement *statement;
    const ferry_operand *operands;
    /* The statement's axes: its indices, or else the axes of its views. */
    int rank;
    int64_t extent[MAX_AXES];
    const struct reference *source[MAX_AXES]; /* the first to give each its extent */
    unsigned kept;
};

#define NAME(reference) SPELL(binding->formula, (reference)->name)

static const ferry_view *view_of(const struct binding *binding, const struct reference *reference)
{
    return reference_view(reference, binding->operands);
}

/* The statement's axis for one of a view's own, or -1 for a single element with no indices. */
static int axis_of(const struct binding *binding, const struct reference *reference, int own)
{
    return reference->rank                                ? reference->index[own]
           : view_count(view_of(binding, reference)) == 1 ? -1
                                                          : own;
}

static ferry_status check_rank(struct binding *binding, const struct reference *reference)
{
    const struct formula *const formula = binding->formula;
    const ferry_view *const view = view_of(binding, reference);
    if (!view && reference == binding->statement->reference)
        return REFUSE(formula, reference->name, "the target %.*s is a scalar, but must be a view",
                      NAME(reference));
    if (!view && reference->rank)
        return REFUSE(formula, reference->name, "%.*s is a scalar, so it takes no index",
                      NAME(reference));
    if (!view || (!reference->rank && view_count(view) == 1))
        return FERRY_OK;
    if (binding->statement->indices && reference->rank != view->rank)
        return REFUSE(
            formula, reference->name, "%.*s has rank %d, but is given %d ind%s%s", NAME(reference),
            view->rank, reference->rank, reference->rank == 1 ? "ex" : "ices",
            reference->rank ? "" : "; beside indices, only a single element may have none");
    if (binding->statement->indices)
        return FERRY_OK;
    if (binding->source[0] && binding->rank != view->rank)
        return REFUSE(formula, reference->name,
                      "%.*s has rank %d, but %.*s has rank %d; without indices, their extents must "
                      "be equal",
                      NAME(reference), view->rank, NAME(binding->source[0]), binding->rank);
    binding->rank = view->rank;
    return FERRY_OK;
}

static ferry_status take_extents(struct binding *binding, const struct reference *reference)
{
    const ferry_view *const view = view_of(binding, reference);
    for (int own = 0; view && own < view->rank; own++) {
        const int axis = axis_of(binding, reference, own);
        if (axis < 0)
            break;
        if (reference == binding->statement->reference)
            binding->kept |= 1U << axis;
        if (!binding->source[axis]) {
            binding->source[axis] = reference;
            binding->extent[axis] = view->extent[own];
        }
        if (binding->extent[axis] == view->extent[own])
            continue;
        if (reference->rank)
            return REFUSE(binding->formula, reference->name,
                          "index %.*s has extent %" PRId64 " in %.*s, but %" PRId64 " in %.*s",
                          SPELL(binding->formula, binding->statement->index[axis]),
                          view->extent[own], NAME(reference), binding->extent[axis],
                          NAME(binding->source[axis]));
        return REFUSE(binding->formula, reference->name,
                      "%.*s has extent[%d] = %" PRId64 ", but %.*s has %" PRId64, NAME(reference),
                      own, view->extent[own], NAME(binding->source[axis]), binding->extent[axis]);
    }
    return FERRY_OK;
}

static ferry_status check_outside_reductions(const struct binding *binding,
                                             const struct reference *reference)
{
    const ferry_view *const view = view_of(binding, reference);
    const struct reference *const target = binding->statement->reference;
    for (int own = 0; view && reference->read_outside && own < view->rank; own++) {
        const int axis = axis_of(binding, reference, own);
        if (axis < 0 || binding->kept >> axis & 1)
            continue;
        if (reference->rank)
            return REFUSE(
                binding->formula, reference->name,
                "%.*s has the index %.*s, which the target %.*s lacks, outside a reduction",
                NAME(reference), SPELL(binding->formula, binding->statement->index[axis]),
                NAME(target));
        return REFUSE(binding->formula, reference->name,
                      "%.*s has %" PRId64 " elements, but the target %.*s has one; their extents "
                      "differ outside a reduction",
                      NAME(reference), view_count(view), NAME(target));
    }
    return FERRY_OK;
}

static ferry_status find_axes(struct binding *binding)
{
    const struct formula *const formula = binding->formula;
    const struct statement *const statement = binding->statement;
    binding->rank = statement->indices;
    for (int r = 0; r < statement->references; r++) {
        if (statement->reference[r].is_foreign)
            continue;
        TRY(check_rank(binding, &statement->reference[r]));
        TRY(take_extents(binding, &statement->reference[r]));
    }
    for (int r = 0; r < statement->references; r++)
        TRY(check_outside_reductions(binding, &statement->reference[r]));
    unsigned axes = (1U << binding->rank) - 1;
    for (int i = 0; i < statement->indices; i++)
        if (statement->idle_indices >> i & 1) {
            binding->extent[i] = 1;
            axes &= ~(1U << i);
        }
    /* y = x / sum(x) would otherwise divide each element by itself. */
    if (statement->reduction.length && binding->kept && binding->kept == axes)
        return REFUSE(formula, statement->reduction,
                      "%.*s has no index to run over, since the target %.*s lacks none; give it a "
                      "statement of its own",
                      SPELL(formula, statement->reduction), NAME(statement->reference));
    int64_t positions = 1;
    for (int i = 0; i < binding->rank; i++)
        if (binding->extent[i] &&
            (__builtin_mul_overflow(positions, binding->extent[i], &positions) ||
             positions > VIEW_MAX_BYTES / 16))
            return REFUSE(formula, statement->whole,
                          "the statement's extents multiply to more than the limit of 2^56");
    return FERRY_OK;
}

static struct use use_of(const struct binding *binding, const struct reference *reference)
{
    const ferry_view *const view = view_of(binding, reference);
    int64_t stride[MAX_AXES] = {0};
    unsigned has = 0;
    for (int own = 0; own < view->rank; own++) {
        const int axis = axis_of(binding, reference, own);
        if (axis < 0)
            break;
        has |= 1U << axis;
        if (view->extent[own] > 1 && view_count(view) > 0)
            stride[axis] += view->stride[own];
    }
    struct use use = {{view->data, view->device, view->type, .rank = 0},
                      .operand = reference->operand,
                      .reference = (uint8_t)(reference - binding->statement->reference)};
    for (int i = 0, axis = 0; i < binding->rank; i++) {
        if (binding->extent[i] == 1)
            continue;
        use.stride[axis++] = stride[i];
        if (has >> i & 1) {
            use.view.extent[use.view.rank] = binding->extent[i];
            use.view.stride[use.view.rank++] = stride[i];
        }
    }
    use.kind = reference->role == AN_OPERAND ? PORT_ARRAY
               : reference->role == FETCHED  ? PORT_FETCHED
               : reference->role == FAILURE  ? PORT_FAILURE
                                             : PORT_POSITION;
    if (use.kind == PORT_FETCHED)
        use.view = *reference->reach;
    return use;
}

static ferry_status check_input(const struct binding *binding, const struct use *target,
                                const struct use *use)
{
    const struct reference *const references = binding->statement->reference;
    const enum overlap overlap = !is_in_memory(use) || same_elements(use, target)
                                     ? APART
                                     : views_overlap(&use->view, &target->view);
    if (!overlap)
        return FERRY_OK;
    describe_at(binding->formula, references[use->reference].name,
                "%.*s %s the target %.*s at other elements than the one that is written; go "
                "through a second array",
                NAME(&references[use->reference]), overlap_words(overlap), NAME(references));
    return FERRY_ERR_OVERLAP;
}

static ferry_status add_port(const struct binding *binding, struct bound_statement *bound,
                             struct use use)
{
    if (bound->ports++ >= MAX_PORTS)
        return check_input(binding, bound->use, &use);
    bound->use[bound->uses++] = use;
    return FERRY_OK;
}

static ferry_status add_uses(const struct binding *binding, int r, struct bound_statement *bound)
{
    const struct reference *const reference = &binding->statement->reference[r];
    const ferry_scalar *const scalar = binding->operands[reference->operand].scalar;
    if (r > 0 && !reference->read_inside && !reference->read_outside)
        return FERRY_OK;
    if (scalar) {
        bound->scalars |= 1U << reference->operand;
        const ferry_view parts[] = {
            {(void *)scalar->numerator, scalar->device, scalar->numerator_type, .rank = 0},
            {(void *)scalar->denominator, scalar->device, scalar->denominator_type, .rank = 0}};
        for (int i = 0; i < 2; i++)
            if (parts[i].data)
                bound->use[bound->uses++] =
                    (struct use){parts[i], .operand = reference->operand, .reference = (uint8_t)r,
                                 .in_ratio = true, .reads = true};
        return FERRY_OK;
    }
    struct use use = use_of(binding, reference);
    use.in_finish = bound->reduces;
    use.reads = reference->read_outside;
    use.writes = r == 0;
    if (use.reads || use.writes)
        TRY(add_port(binding, bound, use));
    use.in_finish = use.writes = false;
    use.reads = true;
    return reference->read_inside ? add_port(binding, bound, use) : FERRY_OK;
}

static bool same_axes(const ferry_view *a, const ferry_view *b)
{
    const size_t bytes = (size_t)a->rank * sizeof(int64_t);
    return a->rank == b->rank && memcmp(a->extent, b->extent, bytes) == 0 &&
           memcmp(a->stride, b->stride, bytes) == 0;
}

bool same_elements(const struct use *a, const struct use *b)
{
    if (a->kind != b->kind || (a->kind == PORT_FETCHED && !same_axes(&a->view, &b->view)))
        return false;
    return a->view.data == b->view.data && a->view.type == b->view.type &&
           a->view.device == b->view.device && memcmp(a->stride, b->stride, sizeof a->stride) == 0;
}

static ferry_status check_overlap(const struct binding *binding,
                                  const struct bound_statement *bound)
{
    const struct reference *const references = binding->statement->reference;
    const struct use *const target = bound->use;
    const enum overlap overlap = view_overlaps_itself(&target->view);
    if (overlap) {
        describe_at(binding->formula, references->name,
                    "the target %.*s %s itself; no two of its elements may share bytes",
                    NAME(references), overlap_words(overlap));
        return FERRY_ERR_OVERLAP;
    }
    for (const struct use *use = target + 1; use < bound->use + bound->uses; use++)
        TRY(check_input(binding, target, use));
    return FERRY_OK;
}

static ferry_status find_device(const struct binding *binding, uint64_t roaming,
                                struct bound_statement *bound)
{
    const struct use *on_device = NULL;
    for (int u = 0; u < bound->uses && !on_device; u++)
        if (bound->use[u].view.device != FERRY_HOST)
            on_device = &bound->use[u];
    bound->device = on_device ? on_device->view.device : FERRY_HOST;
    for (const struct use *use = bound->use; on_device && use < bound->use + bound->uses; use++) {
        if (use->view.device == bound->device || !is_in_memory(use) ||
            (roaming >> use->operand & 1 && use->kind == PORT_ARRAY &&
             (use->in_finish || !use->writes || binding->statement->has_lost_reductions)))
            continue;
        const struct reference *const references = binding->statement->reference;
        describe_at(binding->formula, references[use->reference].name,
                    "%.*s is on the host, but %.*s is on device %d; only the target of a "
                    "reduction may be",
                    NAME(&references[use->reference]), NAME(&references[on_device->reference]),
                    bound->device);
        return FERRY_ERR_DEVICE;
    }
    return FERRY_OK;
}

ferry_status statement_bind(const struct formula *formula, const struct statement *statement,
                            const ferry_operand *operands, uint64_t roaming,
                            struct bound_statement *out)
{
    struct binding storage = {formula, statement, operands, .rank = 0}, *const binding = &storage;
    TRY(find_axes(binding));
    const int type = view_of(binding, statement->reference)->type;
    if (!type_is_floating(type))
        return REFUSE(formula, statement->reference->name,
                      "the target %.*s has type %s, but integers can only be inputs",
                      NAME(statement->reference), type_name(type));

    out->rank = out->uses = out->ports = 0;
    out->reduced = out->scalars = 0;
    out->reduces = statement->reduction.length > 0;
    for (int i = 0; i < binding->rank; i++)
        if (binding->extent[i] != 1) {
            out->reduced |= (~binding->kept >> i & 1U) << out->rank;
            out->extent[out->rank++] = binding->extent[i];
        }
    for (int r = 0; r < statement->references; r++)
        TRY(add_uses(binding, r, out));
    TRY(find_device(binding, roaming, out));
    return check_overlap(binding, out);
}
