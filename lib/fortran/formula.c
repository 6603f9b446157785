/* ferry_eval and ferry_eval_explain. */
#include <string.h>

#include "fortran/factor.h"

enum { FORMULA_BYTES = 4096 };

/* A bit for each operand. */
typedef unsigned operand_set;

/* A call, as the library takes it. */
struct evaluation {
    struct call call;
    char formula[FORMULA_BYTES + 1];
    int count;
    ferry_operand operands[FORMULA_OPERANDS];
    struct factor factors[FORMULA_OPERANDS];
    ferry_view described[FORMULA_OPERANDS]; /* all but the ratios */
    operand_set ratios, host_numbers;
    const char *unmapped; /* the last array that stays on the host although `on` says mapped */
};

/* Only the library knows what the formula calls them. */
static const char *const names[FORMULA_OPERANDS] = {
    "operand 1",  "operand 2",  "operand 3",  "operand 4",  "operand 5",  "operand 6",
    "operand 7",  "operand 8",  "operand 9",  "operand 10", "operand 11", "operand 12",
    "operand 13", "operand 14", "operand 15", "operand 16"};

static bool has(operand_set set, int operand)
{
    return set >> operand & 1;
}

static ferry_status take_formula(struct evaluation *e, const char *formula, size_t length)
{
    if (length > FORMULA_BYTES)
        return shim_fail(e->call.routine, FERRY_ERR_ARGUMENT,
                         "the formula has %zu bytes, over the limit of %d", length, FORMULA_BYTES);
    memcpy(e->formula, formula, length);
    e->formula[length] = '\0';
    const size_t seen = strlen(e->formula);
    if (seen + 1 < length)
        return shim_fail(e->call.routine, FERRY_ERR_ARGUMENT,
                         "the formula has a null character at column %zu", seen + 1);
    return FERRY_OK;
}

/* A scalar that the call can copy, unless a statement writes it. */
static bool is_host_number(const ferry_view *view, const struct place *on)
{
    if (view->rank != 0)
        return false;
    const struct owner owner = owner_of(view->data);
    /* Queued work may write a pinned element that is its own device copy. */
    if (owner.kind == FERRY_MEM_PINNED && names_the_host(on) && on->how == PLACE_MAPPED)
        return false;
    /* One with a copy that `on` does not choose between is left for call_add_element() to refuse.
     */
    return is_host_memory(owner) && !means_device_copy(view, on) &&
           (names_the_host(on) || device_with_copy(view) == FERRY_HOST);
}

static ferry_status sort_operands(struct evaluation *e, const CFI_cdesc_t *const given[],
                                  const struct place *on)
{
    e->count = FORMULA_OPERANDS;
    while (e->count > 0 && !given[e->count - 1])
        e->count--;
    e->ratios = e->host_numbers = 0;
    for (int i = 0; i < e->count; i++) {
        if (!given[i])
            return shim_fail(e->call.routine, FERRY_ERR_ARGUMENT,
                             "%s is absent, not allocated or not associated", names[i]);
        if (given[i]->type == CFI_type_struct) {
            if (!is_ratio(given[i]))
                return shim_fail(e->call.routine, FERRY_ERR_ARGUMENT,
                                 "%s is not an array, a number or what ferry_ratio gave; `on` and "
                                 "`stream` need their keywords",
                                 names[i]);
            e->ratios |= 1U << i;
            continue;
        }
        TRY(describe(e->call.routine, names[i], given[i], &e->described[i]));
        e->host_numbers |= (operand_set)is_host_number(&e->described[i], on) << i;
    }
    return FERRY_OK;
}

/* Whether the library takes the formula with these operands as scalars, which it never writes. The
 * others are stand-ins of one element on the host, so places, extents and overlap play no part. */
static ferry_status try_as_scalars(const struct evaluation *e, operand_set scalars)
{
    static const ferry_scalar one = {.real = 1};
    double elements[FORMULA_OPERANDS][2];
    ferry_view views[FORMULA_OPERANDS];
    ferry_operand operands[FORMULA_OPERANDS];
    for (int i = 0; i < e->count; i++) {
        if (has(scalars | e->ratios, i)) {
            operands[i] = (ferry_operand){.scalar = &one};
            continue;
        }
        const ferry_view *const real = &e->described[i];
        const bool short_integer = real->type == FERRY_I8 || real->type == FERRY_I16;
        const int type = short_integer && has(e->host_numbers, i) ? FERRY_I32 : real->type;
        views[i] = (ferry_view){
            .data = elements[i], .device = FERRY_HOST, .type = type, .rank = real->rank};
        for (int axis = 0; axis < real->rank; axis++)
            views[i].extent[axis] = 1;
        operands[i] = (ferry_operand){.view = &views[i]};
    }
    char nothing[1];
    return ferry_eval_explain(e->formula, e->count, operands, nothing, sizeof nothing);
}

/* No descriptor tells a variable from a literal, so the library is asked which numbers it writes.
 */
static ferry_status find_read_only(const struct evaluation *e, operand_set *read_only)
{
    *read_only = e->host_numbers;
    if (!e->host_numbers || try_as_scalars(e, e->host_numbers) == FERRY_OK)
        return FERRY_OK;
    TRY(shim_library_as(e->call.routine, try_as_scalars(e, 0)));
    *read_only = 0;
    for (int i = 0; i < e->count; i++) {
        const ferry_status status =
            has(e->host_numbers, i) ? try_as_scalars(e, 1U << i) : FERRY_ERR_ARGUMENT;
        if (status == FERRY_OK)
            *read_only |= 1U << i;
        else if (status != FERRY_ERR_ARGUMENT)
            return shim_library_as(e->call.routine, status);
    }
    return FERRY_OK;
}

static ferry_status add_view(struct evaluation *e, int i, const struct place *on)
{
    const ferry_view *const described = &e->described[i];
    ferry_view *view;
    if (described->rank == 0) {
        TRY(call_add_element(&e->call, names[i], described, on, true, &view));
    } else {
        /* It may be the target of a reduction. The library refuses it in any other role. */
        const bool stays = on && on->how == PLACE_MAPPED && on->device != FERRY_HOST &&
                           !is_empty(described) && is_host_memory(owner_of(described->data)) &&
                           !means_device_copy(described, on);
        if (stays)
            e->unmapped = names[i];
        TRY(call_add_view(&e->call, names[i], described, stays ? NULL : on, &view));
    }
    e->operands[i] = (ferry_operand){.view = view};
    return FERRY_OK;
}

/* Beside an operand on a device, those on the host can only be results, and stay where they are. */
static ferry_status settle(struct evaluation *e, const struct place *on)
{
    struct call *const call = &e->call;
    bool on_device = false;
    for (int i = 0; i < call->count; i++)
        on_device |= call->operands[i].view.device != FERRY_HOST && !call->operands[i].unified;
    if (e->unmapped && !on_device) {
        int mapped;
        TRY(shim_library_as(call->routine, ferry_is_mapped(on->device, NULL, 0, &mapped)));
        return shim_fail(call->routine, FERRY_ERR_NOT_MAPPED, "%s is not mapped to device %d",
                         e->unmapped, on->device);
    }
    for (int i = 0; i < call->count; i++)
        call->operands[i].follower |= on_device;
    return call_settle(call);
}

static ferry_status prepare(struct evaluation *e, const char *formula, size_t length,
                            const CFI_cdesc_t *const given[], const struct place *on)
{
    operand_set read_only;
    TRY(take_formula(e, formula, length));
    TRY(sort_operands(e, given, on));
    TRY(find_read_only(e, &read_only));

    const operand_set factors = read_only | e->ratios;
    e->unmapped = NULL;
    for (int i = 0; i < e->count; i++)
        TRY(has(factors, i)
                ? add_factor(&e->call, names[i], given[i], FERRY_C64, on, &e->factors[i])
                : add_view(e, i, on));
    TRY(settle(e, on));
    for (int i = 0; i < e->count; i++)
        if (has(factors, i)) {
            TRY(make_scalar(&e->factors[i]));
            e->operands[i] = (ferry_operand){.scalar = &e->factors[i].scalar};
        }
    return FERRY_OK;
}

#define OPERAND_PARAMETERS                                                                         \
    const CFI_cdesc_t *x1, const CFI_cdesc_t *x2, const CFI_cdesc_t *x3, const CFI_cdesc_t *x4,    \
        const CFI_cdesc_t *x5, const CFI_cdesc_t *x6, const CFI_cdesc_t *x7,                       \
        const CFI_cdesc_t *x8, const CFI_cdesc_t *x9, const CFI_cdesc_t *x10,                      \
        const CFI_cdesc_t *x11, const CFI_cdesc_t *x12, const CFI_cdesc_t *x13,                    \
        const CFI_cdesc_t *x14, const CFI_cdesc_t *x15, const CFI_cdesc_t *x16
#define OPERANDS                                                                                   \
    ((const CFI_cdesc_t *[]){x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15, x16})

void ferry_f_eval(const char *formula, size_t length, OPERAND_PARAMETERS, const struct place *on,
                  ferry_stream *const *stream, int *stat)
{
    struct evaluation e;
    call_begin(&e.call, "ferry_eval", stream);
    ferry_status status = prepare(&e, formula, length, OPERANDS, on);
    if (status == FERRY_OK)
        status = call_end(&e.call, ferry_eval(e.formula, e.count, e.operands, e.call.stream));
    shim_finish(status, stat);
}

/* `used` goes in as the capacity. */
void ferry_f_eval_explain(const char *formula, size_t length, OPERAND_PARAMETERS, char *text,
                          size_t *used, const struct place *on, int *stat)
{
    struct evaluation e;
    call_begin(&e.call, "ferry_eval_explain", NULL);
    ferry_status status = prepare(&e, formula, length, OPERANDS, on);
    if (status == FERRY_OK)
        status = shim_library(ferry_eval_explain(e.formula, e.count, e.operands, text, *used));
    *used = status == FERRY_OK ? strlen(text) : 0;
    shim_finish(status, stat);
}
