/* Each statement joins the pass of the one before it, if the result is then still as if each ran
   whole, in turn. */
#include "formula/passes.h"

#include "core/arithmetic.h"
#include "formula/bind.h"
#include "formula/compile.h"
#include "formula/precision.h"
#include "formula/spill.h"
#include "formula/steps.h"
#include "formula/unroll.h"
#include "layout/overlap.h"

#include <stdlib.h>
#include <string.h>

/* The statements of the pass in hand, as if they were one. Equal uses are merged. */
struct group {
    struct bound_statement all;
    int first, count, reductions;
    unsigned precisions;
};

struct planner {
    struct formula *formula;
    ferry_operand operands[ALL_OPERANDS];
    struct group group;
    struct bound_statement next, turned;
    union pass_storage storage;
};

static int64_t count_results(const struct bound_statement *bound)
{
    int64_t results = 1;
    for (int i = 0; i < bound->rank; i++)
        results *= bound->reduced >> i & 1 ? 1 : bound->extent[i];
    return results;
}

/* The machine's, so a sum that may be complex counts twice. */
static int count_reductions(const struct planner *planner, int s)
{
    const struct statement *const statement = &planner->formula->statement[s];
    bool any_complex = false;
    for (int r = 0; r < statement->references; r++) {
        const struct reference *const reference = &statement->reference[r];
        any_complex |=
            !reference->total && operand_is_complex(planner->operands[reference->operand]);
    }
    int count = 0;
    for (int n = first_node(planner->formula, statement); n <= statement->root; n++) {
        const struct node *const node = &planner->formula->node[n];
        any_complex |= node->kind == NODE_OPERATOR && node->code == OP_CMPLX;
        count += node->kind == NODE_REDUCTION;
    }
    return count << any_complex;
}

/* How well axis `own` of the statement suits axis `axis` of the group: best if an array that both
   have steps alike along them. */
static int affinity(const struct bound_statement *group, int axis,
                    const struct bound_statement *next, int own)
{
    if (group->extent[axis] != next->extent[own] ||
        (group->reduces && next->reduces && (group->reduced >> axis ^ next->reduced >> own) & 1))
        return 0;
    int best = 1;
    for (const struct use *old = group->use; old < group->use + group->uses; old++)
        for (const struct use *use = next->use; use < next->use + next->uses; use++)
            if (use->view.data == old->view.data && use->kind == old->kind && use->stride[own] &&
                use->stride[own] == old->stride[axis])
                best = (int)max64(best, use->writes || old->writes ? 3 : 2);
    return best;
}

/* Gives the statement with its axes in the group's order, if it has the same extents. */
static bool match_axes(const struct bound_statement *group, const struct bound_statement *next,
                       struct bound_statement *turned)
{
    if (group->rank != next->rank)
        return false;
    *turned = *next;
    turned->reduced = 0;
    unsigned placed = 0, filled = 0;
    for (int least = 3; least > 0; least--)
        for (int own = 0; own < next->rank; own++)
            for (int axis = 0; axis < group->rank && !(placed >> own & 1); axis++) {
                if (filled >> axis & 1 || affinity(group, axis, next, own) < least)
                    continue;
                placed |= 1U << own;
                filled |= 1U << axis;
                turned->extent[axis] = next->extent[own];
                turned->reduced |= (next->reduced >> own & 1) << axis;
                for (int u = 0; u < next->uses; u++)
                    turned->use[u].stride[axis] = next->use[u].stride[own];
            }
    return placed == (1U << next->rank) - 1;
}

/* Whether an earlier use and a later one may be in one pass. A result is written after all its
   terms are in, but perhaps before those of other results; a ratio is read before anything. */
static bool can_share(const struct use *old, const struct use *use, bool one_result)
{
    if ((!old->writes && !use->writes) || !is_in_memory(old) || !is_in_memory(use) ||
        !views_overlap(&old->view, &use->view))
        return true;
    if (use->in_finish && !old->writes)
        return (one_result && !old->in_finish) || (!old->in_ratio && same_elements(old, use));
    return !old->in_finish && !use->in_finish && !old->in_ratio && !use->in_ratio &&
           same_elements(old, use);
}

static struct use *find_equal(struct bound_statement *all, const struct use *use)
{
    for (struct use *old = all->use; old < all->use + all->uses; old++)
        if (old->in_finish == use->in_finish && old->in_ratio == use->in_ratio &&
            same_elements(old, use))
            return old;
    return NULL;
}

static bool can_join(struct bound_statement *all, const struct bound_statement *next)
{
    int ports = all->ports;
    for (const struct use *use = next->use; use < next->use + next->uses; use++) {
        ports += !use->in_ratio && !find_equal(all, use);
        for (const struct use *old = all->use; old < all->use + all->uses; old++)
            if (!can_share(old, use, count_results(next) == 1))
                return false;
    }
    return all->device == next->device && ports <= MAX_PORTS &&
           __builtin_popcount(all->scalars | next->scalars) <= MAX_SCALARS;
}

/* For now, each reference's ports are the numbers of the group's uses. */
static void join(struct planner *planner, int s, const struct bound_statement *next)
{
    struct bound_statement *const all = &planner->group.all;
    for (const struct use *use = next->use; use < next->use + next->uses; use++) {
        struct use *merged = find_equal(all, use);
        if (!merged) {
            *(merged = &all->use[all->uses++]) = *use;
            all->ports += !use->in_ratio;
        }
        merged->reads |= use->reads;
        merged->writes |= use->writes;
        struct reference *const reference =
            &planner->formula->statement[s].reference[use->reference];
        *(use->in_finish ? &reference->finish_port : &reference->loop_port) =
            (uint8_t)(merged - all->use);
    }
    all->scalars |= next->scalars;
    all->reduces |= next->reduces;
    all->reduced |= next->reduced;
    planner->group.precisions |= planner->formula->statement[s].precision;
    planner->group.count++;
    planner->group.reductions += count_reductions(planner, s);
}

/* The lead, whose order the loops follow, is the first array that is written, or else the largest.
 */
static int find_lead(const struct bound_statement *all)
{
    int lead = -1;
    int64_t most = -1;
    for (int u = 0; u < all->uses; u++) {
        const struct use *const use = &all->use[u];
        int64_t bytes = type_width(use->view.type);
        for (int i = 0; i < all->rank; i++)
            bytes *= use->stride[i] ? all->extent[i] : 1;
        const int64_t weight = use->writes ? INT64_MAX : use->kind == PORT_ARRAY ? bytes : 0;
        if (!use->in_finish && !use->in_ratio && weight > most)
            lead = u, most = weight;
    }
    return lead;
}

/* Gives the use of each port: the lead, the rest of the loop's, then those of the finish. */
static void order_ports(const struct bound_statement *all, struct blueprint *blueprint,
                        uint8_t *use_of_port)
{
    const int lead = find_lead(all);
    if (lead >= 0)
        use_of_port[blueprint->loop_ports++] = (uint8_t)lead;
    for (int u = 0; u < all->uses; u++)
        if (u != lead && !all->use[u].in_finish && !all->use[u].in_ratio)
            use_of_port[blueprint->loop_ports++] = (uint8_t)u;
    for (int u = 0; u < all->uses; u++)
        if (all->use[u].in_finish)
            use_of_port[blueprint->loop_ports + blueprint->finish_ports++] = (uint8_t)u;
}

static void lay_out_nest(const struct bound_statement *all, const uint8_t *use_of_port,
                         struct pass *pass)
{
    *pass = (struct pass){.device = all->device, .ports = (uint16_t)all->ports, .is_formula = true};
    int result = -1;
    for (int p = 0; p < all->ports; p++) {
        const struct use *const use = &all->use[use_of_port[p]];
        pass->word[p] = 0;
        pass->host_ports |= (uint32_t)(is_in_memory(use) && use->view.device != all->device) << p;
        result = use->in_finish && use->writes ? p : result;
    }
    bool no_terms = false;
    for (int i = 0; i < all->rank; i++)
        no_terms |= all->extent[i] == 0;
    for (int i = 0; i < all->rank; i++) {
        const bool collapses = no_terms && all->reduced >> i & 1;
        if (collapses && all->reduced & ((1U << i) - 1))
            continue;
        struct pass_axis *const axis = pass_axis(pass, pass->rank++);
        axis->extent = collapses ? 0 : all->extent[i];
        for (int p = 0; p < all->ports; p++) {
            const struct use *const use = &all->use[use_of_port[p]];
            axis->stride[p] = no_terms && !use->in_finish ? 0 : use->stride[i];
        }
    }
    pass_simplify(pass, result);
}

static void number_references(const struct planner *planner, const uint8_t *use_of_port,
                              struct blueprint *blueprint, uint8_t *scalar_operand)
{
    uint8_t port_of_use[MAX_USES] = {0};
    for (int p = 0; p < planner->group.all.ports; p++)
        port_of_use[use_of_port[p]] = (uint8_t)p;
    for (int s = planner->group.first; s < planner->group.first + planner->group.count; s++) {
        const struct statement *const statement = &planner->formula->statement[s];
        for (struct reference *r = statement->reference;
             r < statement->reference + statement->references; r++) {
            r->loop_port = port_of_use[r->loop_port];
            r->finish_port = port_of_use[r->finish_port];
            r->is_scalar = planner->operands[r->operand].scalar;
            if (!r->is_scalar || !(r->read_inside || r->read_outside))
                continue;
            for (r->scalar = 0;
                 r->scalar < blueprint->scalars && scalar_operand[r->scalar] != r->operand;)
                r->scalar++;
            blueprint->scalars += r->scalar == blueprint->scalars;
            scalar_operand[r->scalar] = r->operand;
            const struct factor factor = factor_of(planner->operands[r->operand].scalar);
            blueprint->scalar_form[r->scalar] = (uint8_t)form_of(&factor);
        }
    }
}

/* A total's port counts from the start of its side's scratch. */
static void place_total(const struct use *use, int64_t *address, int64_t *total_bytes)
{
    const int side = use->operand - FIRST_TOTALS;
    const int64_t offset = (int64_t)((uintptr_t)use->view.data - totals_origin(side));
    *address += offset;
    /* An empty one gets a byte, so that its side has an address. */
    total_bytes[side] = max64(total_bytes[side], offset + max64(view_span(&use->view).bytes, 1));
}

static ferry_view from_operand(const struct planner *planner, ferry_view view, int operand)
{
    view.data = (void *)((uintptr_t)view.data - (uintptr_t)planner->operands[operand].view->data);
    return view;
}

static struct lookup lookup_of(const struct planner *planner, const struct statement *statement,
                               const struct node *fetch)
{
    const struct node *const nodes = planner->formula->node, *place = &nodes[fetch->child[0]];
    while (place->code != OP_PLACE)
        place = &nodes[place->child[0]];
    const struct reference *const array = &statement->reference[fetch->reference];
    const struct reference *const index = &statement->reference[nodes[place->child[0]].reference];
    struct lookup lookup = {from_operand(planner, *array->reach, array->operand),
                            .array_operand = array->operand, .base = planner->formula->origin};
    for (int i = 0; !array->subscript[i].is_indirect; i++)
        lookup.axis += array->subscript[i].index.length > 0;
    lookup.is_listed = index->role == AN_OPERAND;
    if (lookup.is_listed) {
        lookup.index_operand = index->operand;
        lookup.index =
            from_operand(planner, *reference_view(index, planner->operands), index->operand);
    }
    return lookup;
}

/* Counts them, and writes them too unless `out` is null. */
static int list_lookups(const struct planner *planner, struct lookup *out)
{
    const struct formula *const formula = planner->formula;
    int count = 0;
    for (int s = planner->group.first; s < planner->group.first + planner->group.count; s++)
        for (int n = first_node(formula, &formula->statement[s]); n <= formula->statement[s].root;
             n++) {
            if (formula->node[n].kind != NODE_REFERENCE || !formula->node[n].children)
                continue;
            if (out)
                out[count] = lookup_of(planner, &formula->statement[s], &formula->node[n]);
            count++;
        }
    return count;
}

static uint32_t find_ratios(const struct planner *planner, const struct pass_template *template)
{
    uint32_t ratios = 0;
    for (int k = 0; k < template->program->scalars; k++) {
        const struct factor factor =
            factor_of(planner->operands[template->scalar_operand[k]].scalar);
        ratios |= (uint32_t)!is_constant(&factor) << k;
    }
    return ratios;
}

static ferry_status close_group(struct planner *planner, struct pass_template ***end)
{
    const struct group *const group = &planner->group;
    const struct statement *const first = &planner->formula->statement[group->first];
    const struct word last = first[group->count - 1].whole;
    struct blueprint blueprint = {planner->formula, group->first, group->count,
                                  .single = !(group->precisions & (IN_DOUBLES | WIDENED))};
    struct pass_template made = {
        .is_idle = count_results(&group->all) == 0,
        .statements = {first->whole.start,
                       (uint16_t)(last.start + last.length - first->whole.start)}};

    uint8_t use_of_port[MAX_PORTS] = {0};
    struct pass *const pass = &planner->storage.pass;
    order_ports(&group->all, &blueprint, use_of_port);
    lay_out_nest(&group->all, use_of_port, pass);
    number_references(planner, use_of_port, &blueprint, made.scalar_operand);
    for (int p = 0; p < pass->ports; p++) {
        const struct use *const use = &group->all.use[use_of_port[p]];
        made.port_operand[p] = use->operand;
        if (use->operand >= FIRST_TOTALS)
            place_total(use, &pass->word[p], made.total_bytes);
        else
            pass->word[p] += (int64_t)((uintptr_t)use->view.data -
                                       (uintptr_t)planner->operands[use->operand].view->data);
        blueprint.port_type[p] = (uint8_t)use->view.type;
        blueprint.port_kind[p] = use->kind;
        blueprint.still_ports |= (uint32_t)(!use->writes && !pass_axis(pass, 0)->stride[p]) << p;
    }
    TRY(program_compile(&blueprint, &made.program));
    pass->program = made.program;
    ferry_status status =
        planner->formula->is_named
            ? FERRY_OK
            : unroll_components(&planner->storage, &made.program, made.port_operand);
    program_find_steps(made.program);
    if (status == FERRY_OK && !made.is_idle)
        status = kernel_hold(pass, made.port_operand, find_ratios(planner, &made), &made.kernel);

    const size_t bytes = sizeof *pass + (size_t)pass_factor_word(pass, 0) * sizeof(int64_t);
    made.lookups = list_lookups(planner, NULL);
    struct pass_template *const template =
        status ? NULL
               : malloc(sizeof *template + bytes + (size_t)made.lookups * sizeof *made.lookup);
    if (!template) {
        kernel_release(made.kernel);
        free(made.program);
        return status ? status : FAIL(FERRY_ERR_MEMORY, "no host memory to plan a formula");
    }
    made.pass = memcpy(template + 1, pass, bytes);
    made.lookup = (struct lookup *)((char *)made.pass + bytes);
    (void)list_lookups(planner, made.lookup);
    *(**end = template) = made;
    *end = &template->next;
    return FERRY_OK;
}

/* A temporary is worked out where it is used. A pass still has what its own statements overwrote,
   but what an earlier pass did is gone. */
static ferry_status check_temporaries(const struct planner *planner, int s)
{
    const struct formula *const formula = planner->formula;
    const struct statement *const statement = &formula->statement[s];
    const struct bound_statement *const next = &planner->next;
    for (const struct use *use = next->use; use < next->use + next->uses; use++) {
        const struct reference *const reference = &statement->reference[use->reference];
        for (int w = planner->group.first - 1;
             use->reads && is_in_memory(use) && w >= 0 &&
             formula->statement[w].whole.start > reference->first_read;
             w--) {
            const struct reference *const target = formula->statement[w].reference;
            if (!target->total &&
                views_overlap(reference_view(target, planner->operands), &use->view))
                return REFUSE(formula, target->name,
                              "this changes %.*s, which a temporary read, and a later pass needs "
                              "that temporary; keep its value in an array",
                              SPELL(formula, reference->name));
        }
    }
    return FERRY_OK;
}

static ferry_status plan_statements(struct planner *planner, struct pass_template **end)
{
    const struct formula *const formula = planner->formula;
    uint64_t roaming = 0;
    for (int s = 0; s < formula->statements; s++)
        if (formula->statement[s].reduction.length > 0 || formula->statement[s].has_lost_reductions)
            roaming |= UINT64_C(1) << formula->statement[s].reference->operand;

    struct group *const group = &planner->group;
    for (int s = 0; s < formula->statements; s++) {
        TRY(statement_bind(formula, &formula->statement[s], planner->operands, roaming,
                           &planner->next));
        if (!fits_a_pass(&planner->next))
            return REFUSE(
                formula, formula->statement[s].whole,
                "the statement cannot be cut into passes of %d arrays; give a part of it, "
                "or of its nested subscripts, an array of its own",
                MAX_PORTS);
        if (s > 0 && group->reductions + count_reductions(planner, s) <= MAX_REDUCTIONS &&
            precisions_mix(group->precisions | formula->statement[s].precision) &&
            match_axes(&group->all, &planner->next, &planner->turned) &&
            can_join(&group->all, &planner->turned)) {
            join(planner, s, &planner->turned);
            TRY(check_temporaries(planner, s));
            continue;
        }
        if (s > 0)
            TRY(close_group(planner, &end));
        group->all = planner->next;
        group->all.uses = group->all.ports = group->count = group->reductions = 0;
        group->first = s;
        group->precisions = 0;
        join(planner, s, &planner->next);
        TRY(check_temporaries(planner, s));
    }
    return close_group(planner, &end);
}

ferry_status passes_of_formula(struct formula *formula, const ferry_operand *operands,
                               struct pass_template **first)
{
    *first = NULL;
    struct planner *const planner = calloc(1, sizeof *planner);
    if (!planner)
        return FAIL(FERRY_ERR_MEMORY, "no host memory to plan a formula");
    memcpy(planner->operands, operands, (size_t)formula->operands * sizeof *operands);
    static const ferry_view no_memory = {NULL, FERRY_HOST, FERRY_I64, .rank = 0};
    static const ferry_view failure_flag = {NULL, FERRY_HOST, FERRY_I32, .rank = 0};
    planner->operands[NO_MEMORY].view = &no_memory;
    planner->operands[FAILURE_FLAG].view = &failure_flag;
    operands = planner->operands;
    formula_choose_precisions(formula, operands);
    ferry_view *sections;
    struct split_formula split = {.totals = NULL}, spilled = {.totals = NULL};
    ferry_status status = formula_cut_sections(formula, operands, &sections);
    if (status == FERRY_OK)
        status = formula_split(formula, operands, &split);
    planner->formula = split.formula.statements ? &split.formula : formula;
    if (status == FERRY_OK)
        status = formula_spill(planner->formula, operands, &spilled);
    planner->formula = spilled.formula.statements ? &spilled.formula : planner->formula;
    if (status == FERRY_OK)
        status = plan_statements(planner, first);
    split_formula_free(&spilled);
    split_formula_free(&split);
    free(sections);
    free(planner);
    return status;
}

void passes_free(struct pass_template *first)
{
    while (first) {
        struct pass_template *const next = first->next;
        kernel_release(first->kernel);
        free(first->program);
        free(first);
        first = next;
    }
}

void pass_instantiate(struct pass *pass, const struct pass_template *template,
                      const union argument *arguments)
{
    const struct pass *const from = template->pass;
    *pass = *from;
    /* Not by memcpy, whose masked stores would stall the loads that follow. */
    for (int i = 0, end = pass_factor_word(from, 0); i < end; i++) {
        const int operand = i < from->ports ? template->port_operand[i] : NO_MEMORY;
        pass->word[i] = from->word[i] +
                        (operand == NO_MEMORY ? 0 : (int64_t)(uintptr_t)arguments[operand].address);
    }
    for (int k = 0; k < template->program->scalars; k++)
        pass_set_factor(pass, k, arguments[template->scalar_operand[k]].factor);
}
