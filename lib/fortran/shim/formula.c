/* ferry_eval and ferry_eval_explain. */
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "api/formula.h"
#include "fortran/shim/factor.h"

enum { FORMULA_BYTES = 16384 };

/* A bit for each operand. */
typedef uint32_t operand_set;

/* A call, as the library takes it. */
struct evaluation {
    struct call call;
    char *formula; /* in `room`, or else on the heap, to spare the stack */
    char room[1024];
    int count;
    ferry_operand operands[FORMULA_OPERANDS];
    struct factor factors[FORMULA_OPERANDS];
    ferry_view described[FORMULA_OPERANDS]; /* all but the ratios */
    operand_set ratios, host_numbers;
    operand_set constants; /* literals and parameters */
    operand_set unmapped;  /* host arrays that lack the device copy that `on` speaks of */
};

/* Only the library knows what the formula calls them. */
static const char *const names[FORMULA_OPERANDS] = {
    "operand 1",  "operand 2",  "operand 3",  "operand 4",  "operand 5",  "operand 6",
    "operand 7",  "operand 8",  "operand 9",  "operand 10", "operand 11", "operand 12",
    "operand 13", "operand 14", "operand 15", "operand 16", "operand 17", "operand 18",
    "operand 19", "operand 20", "operand 21", "operand 22", "operand 23", "operand 24",
    "operand 25", "operand 26", "operand 27", "operand 28", "operand 29", "operand 30",
    "operand 31", "operand 32"};

static bool has(operand_set set, int operand)
{
    return set >> operand & 1;
}

static ferry_status take_formula(struct evaluation *e, const char *formula, size_t length)
{
    e->formula = e->room;
    if (length > FORMULA_BYTES)
        return shim_fail(e->call.routine, FERRY_ERR_ARGUMENT,
                         "the formula has %zu bytes, over the limit of %d", length, FORMULA_BYTES);
    if (length >= sizeof e->room)
        e->formula = malloc(length + 1);
    if (!e->formula)
        return shim_fail(e->call.routine, FERRY_ERR_MEMORY, "no host memory for the formula");
    /* Fortran's names have no case. */
    for (size_t i = 0; i < length; i++)
        e->formula[i] =
            (char)(formula[i] + (formula[i] >= 'A' && formula[i] <= 'Z' ? 'a' - 'A' : 0));
    e->formula[length] = '\0';
    const size_t seen = strlen(e->formula);
    if (seen + 1 < length)
        return shim_fail(e->call.routine, FERRY_ERR_ARGUMENT,
                         "the formula has a null character at column %zu", seen + 1);
    return FERRY_OK;
}

/* A scalar that the call copies, unless a statement writes it. No descriptor tells whether it is a
 * variable, a literal, or a temporary that is gone on return. */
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

static bool is_unmapped_array(const ferry_view *view, const struct place *on)
{
    return on && on->how == PLACE_MAPPED && on->device != FERRY_HOST && view->rank > 0 &&
           !is_empty(view) && is_host_memory(owner_of(view->data)) && !means_device_copy(view, on);
}

/* Adds to `constants` the operands that lie in a read-only part of one loaded object. */
static int find_constants(struct dl_phdr_info *object, size_t size, void *context)
{
    struct evaluation *const e = context;
    (void)size;
    for (int p = 0; p < object->dlpi_phnum; p++) {
        const ElfW(Phdr) *const part = &object->dlpi_phdr[p];
        if (part->p_type != PT_GNU_RELRO && (part->p_type != PT_LOAD || part->p_flags & PF_W))
            continue;
        for (int i = 1; i < e->count; i++)
            if (!has(e->ratios, i) &&
                (uintptr_t)e->described[i].data - object->dlpi_addr - part->p_vaddr <
                    part->p_memsz &&
                !is_empty(&e->described[i]))
                e->constants |= 1U << i;
    }
    return 0;
}

static ferry_status sort_operands(struct evaluation *e, const CFI_cdesc_t *const given[],
                                  const struct place *on)
{
    e->count = FORMULA_OPERANDS;
    while (e->count > 0 && !given[e->count - 1])
        e->count--;
    e->ratios = e->host_numbers = e->constants = e->unmapped = 0;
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
        e->unmapped |= (operand_set)is_unmapped_array(&e->described[i], on) << i;
    }
    return FERRY_OK;
}

static ferry_status add_view(struct evaluation *e, int i, const struct place *on)
{
    const ferry_view *const described = &e->described[i];
    ferry_view *view;
    TRY(described->rank == 0 ? call_add_element(&e->call, names[i], described, on, true, &view)
                             : call_add_view(&e->call, names[i], described, on, &view));
    e->operands[i] = (ferry_operand){.view = view};
    return FERRY_OK;
}

/* Beside an operand on a device, those on the host may be results, and the library judges them. */
static ferry_status settle(struct call *call)
{
    bool on_device = false;
    for (int i = 0; i < call->count; i++)
        on_device |= call->operands[i].view.device != FERRY_HOST && !call->operands[i].unified;
    for (int i = 0; i < call->count; i++)
        call->operands[i].follower |= on_device;
    return call_settle(call);
}

static ferry_status prepare(struct evaluation *e, const char *formula, size_t length,
                            const CFI_cdesc_t *const given[], const struct place *on)
{
    operand_set targets = 0;
    TRY(take_formula(e, formula, length));
    TRY(sort_operands(e, given, on));
    /* The compiler checks that the first operand is a variable, and only that. */
    if (strpbrk(e->formula, ";\n"))
        dl_iterate_phdr(find_constants, e);
    if (e->host_numbers | e->constants | e->unmapped)
        TRY(shim_library_as(e->call.routine, ferry_eval_targets(e->formula, e->count, &targets)));
    if (targets & e->constants)
        return shim_fail(e->call.routine, FERRY_ERR_ARGUMENT,
                         "the formula writes %s, which is a literal or a parameter",
                         names[__builtin_ctz(targets & e->constants)]);

    /* A target need not be mapped to receive a reduction of arrays that are on the device. */
    const operand_set all = (operand_set)((UINT64_C(1) << e->count) - 1);
    const bool reaches_device = all & ~(e->ratios | e->host_numbers | e->unmapped);
    const operand_set on_host = reaches_device ? e->unmapped & targets : 0;
    const operand_set factors = e->ratios | (e->host_numbers & ~targets);
    for (int i = 0; i < e->count; i++)
        TRY(has(factors, i) ? add_factor(&e->call, names[i], given[i], FERRY_C64,
                                         has(e->ratios, i) ? on : &place_on_host, &e->factors[i])
                            : add_view(e, i, has(on_host, i) ? NULL : on));
    TRY(settle(&e->call));
    for (int i = 0; i < e->count; i++)
        if (has(factors, i)) {
            TRY(make_scalar(&e->factors[i]));
            e->operands[i] = (ferry_operand){.scalar = &e->factors[i].scalar};
        }
    return FERRY_OK;
}

static void finish(struct evaluation *e, ferry_status status, int *stat)
{
    if (e->formula != e->room)
        free(e->formula);
    shim_finish(status, stat);
}

#define OPERAND_PARAMETERS                                                                         \
    const CFI_cdesc_t *x1, const CFI_cdesc_t *x2, const CFI_cdesc_t *x3, const CFI_cdesc_t *x4,    \
        const CFI_cdesc_t *x5, const CFI_cdesc_t *x6, const CFI_cdesc_t *x7,                       \
        const CFI_cdesc_t *x8, const CFI_cdesc_t *x9, const CFI_cdesc_t *x10,                      \
        const CFI_cdesc_t *x11, const CFI_cdesc_t *x12, const CFI_cdesc_t *x13,                    \
        const CFI_cdesc_t *x14, const CFI_cdesc_t *x15, const CFI_cdesc_t *x16,                    \
        const CFI_cdesc_t *x17, const CFI_cdesc_t *x18, const CFI_cdesc_t *x19,                    \
        const CFI_cdesc_t *x20, const CFI_cdesc_t *x21, const CFI_cdesc_t *x22,                    \
        const CFI_cdesc_t *x23, const CFI_cdesc_t *x24, const CFI_cdesc_t *x25,                    \
        const CFI_cdesc_t *x26, const CFI_cdesc_t *x27, const CFI_cdesc_t *x28,                    \
        const CFI_cdesc_t *x29, const CFI_cdesc_t *x30, const CFI_cdesc_t *x31,                    \
        const CFI_cdesc_t *x32
#define OPERANDS                                                                                   \
    ((const CFI_cdesc_t *[]){x1,  x2,  x3,  x4,  x5,  x6,  x7,  x8,  x9,  x10, x11,                \
                             x12, x13, x14, x15, x16, x17, x18, x19, x20, x21, x22,                \
                             x23, x24, x25, x26, x27, x28, x29, x30, x31, x32})

void ferry_f_eval(const char *formula, size_t length, OPERAND_PARAMETERS, const struct place *on,
                  ferry_stream *const *stream, int *stat)
{
    struct evaluation e;
    call_begin(&e.call, "ferry_eval", stream);
    ferry_status status = prepare(&e, formula, length, OPERANDS, on);
    if (status == FERRY_OK)
        status = call_end(&e.call,
                          ferry_private_eval_from_1(e.formula, e.count, e.operands, e.call.stream));
    finish(&e, status, stat);
}

/* `used` goes in as the capacity. */
void ferry_f_eval_explain(const char *formula, size_t length, OPERAND_PARAMETERS, char *text,
                          size_t *used, const struct place *on, int *stat)
{
    struct evaluation e;
    call_begin(&e.call, "ferry_eval_explain", NULL);
    ferry_status status = prepare(&e, formula, length, OPERANDS, on);
    if (status == FERRY_OK)
        status =
            shim_library(ferry_private_explain_from_1(e.formula, e.count, e.operands, text, *used));
    *used = status == FERRY_OK ? strlen(text) : 0;
    finish(&e, status, stat);
}
