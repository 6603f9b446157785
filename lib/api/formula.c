#include "api/formula.h"

#include "api/check.h"
#include "api/observed.h"
#include "api/operands.h"
#include "core/entry.h"
#include "core/fp_state.h"
#include "core/trace.h"
#include "formula/cache.h"
#include "kernels/compile/choice.h"
#include "kernels/shape.h"
#include "memory/loan.h"
#include "memory/memory.h"
#include "runtime/device.h"
#include "runtime/transfer.h"
#include "stream/stream.h"
#include "transfer/pass_run.h"

#include <fenv.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct formula_op {
    struct cached_formula *formula; /* held until it has run */
    union argument argument[MAX_OPERANDS];
};

/* The formula's one device, which is FERRY_HOST until an operand says otherwise. */
static ferry_status join_device(const char *name, int own, int *device)
{
    if (own != FERRY_HOST && *device != FERRY_HOST && own != *device)
        return FAIL(FERRY_ERR_DEVICE, "%s is on device %d, but an earlier operand is on device %d",
                    name, own, *device);
    *device = own != FERRY_HOST ? own : *device;
    return FERRY_OK;
}

static ferry_status check_operand(const char *name, ferry_operand operand, int *device)
{
    if (!operand.view == !operand.scalar)
        return FAIL(FERRY_ERR_ARGUMENT, "%s has %s; exactly one must be set", name,
                    operand.view ? "both a view and a scalar" : "neither a view nor a scalar");
    if (operand.scalar) {
        TRY(check_scalar_alone(name, operand.scalar));
        const bool is_ratio = operand.scalar->numerator || operand.scalar->denominator;
        return join_device(name, is_ratio ? operand.scalar->device : FERRY_HOST, device);
    }
    TRY(check_input(name, operand.view));
    if (type_width(operand.view->type) < 4)
        return FAIL(
            FERRY_ERR_ARGUMENT,
            "%s has type %s, but formulas take floating types, and integers of 32 or 64 bits", name,
            type_name(operand.view->type));
    TRY(check_aligned(name, operand.view));
    return join_device(name, operand.view->device, device);
}

/* Something is wrong with the operands. Only now is it worth finding their names, to say what. */
static ferry_status check_by_name(struct formula *formula, const char *text, int count,
                                  const ferry_operand *operands)
{
    TRY(formula_parse(formula, text, false));
    TRY(formula_check_count(formula, count));
    NEED(operands);
    int device = FERRY_HOST;
    for (int k = 0; k < count; k++) {
        char name[48];
        (void)snprintf(name, sizeof name, "%.*s", SPELL(formula, formula->operand[k]));
        TRY(check_operand(name, operands[k], &device));
    }
    return FERRY_OK;
}

static ferry_status measure_text(const char *formula, size_t *length)
{
    NEED(formula);
    *length = strnlen(formula, MAX_TEXT_BYTES + 1);
    if (*length > MAX_TEXT_BYTES)
        return FAIL(FERRY_ERR_ARGUMENT, "formula is longer than the limit of %d bytes",
                    MAX_TEXT_BYTES);
    return FERRY_OK;
}

static bool has_maths(int device)
{
    if (FERRY_OFFLOAD_CUSTOM)
        return device_shape(device) == SHAPE_CPU;
    return device == FERRY_HOST || device_kind(device) == FERRY_KIND_NVIDIA;
}

/* For a build in which some kernels have no maths library. It releases a formula that it refuses.
 */
static ferry_status check_maths(struct cached_formula *formula)
{
    for (const struct pass_template *template = formula->passes; template;
         template = template->next) {
        const int device = template->pass->device;
        if (!template->program->functions || has_maths(device))
            continue;
        formula_release(formula);
        return FAIL(FERRY_ERR_UNSUPPORTED,
                    "the formula has a maths function, but this build has none for device %d; %s, "
                    "and build Ferry again",
                    device,
                    FERRY_OFFLOAD_CUSTOM ? "add the device's libm to OFFLOAD_LDFLAGS"
                                         : "install rocm-device-libs, or set ROCM_PATH");
    }
    return FERRY_OK;
}

static ferry_status check_and_hold(const char *formula, int origin, int count,
                                   const ferry_operand *operands, int *device,
                                   struct cached_formula **out)
{
    size_t length = 0;
    TRY(measure_text(formula, &length));
    bool sound = operands && count >= 1 && count <= MAX_OPERANDS;
    *device = FERRY_HOST;
    for (int k = 0; sound && k < count; k++)
        sound = check_operand("", operands[k], device) == FERRY_OK;
    if (sound) {
        TRY(formula_hold(formula, length, origin, count, operands, out));
        return FERRY_DEVICE_MATHS ? FERRY_OK : check_maths(*out);
    }
    struct formula parsed;
    const ferry_status status = check_by_name(&parsed, formula, count, operands);
    formula_free(&parsed);
    TRY(status);
    return FAIL(FERRY_ERR_ARGUMENT, "an operand changed, or its memory did, during the call");
}

/* With any other rounding, libmvec's sine can be wrong in its third digit. */
static ferry_status run_to_nearest(const struct pass *pass)
{
    const struct fp_state before = fp_save();
    (void)fesetround(FE_TONEAREST);
    const ferry_status status = pass_run(pass);
    fp_restore(before);
    return status;
}

static ferry_status run_pass(const struct pass *pass)
{
    return pass->program->functions ? run_to_nearest(pass) : pass_run(pass);
}

/* Where a device's kernels say that an indirect subscript was out of range. */
struct failure_flag {
    struct scratch memory;
    int device; /* FERRY_HOST if the host can use it */
};

/* What a formula borrows while it runs. */
struct borrowed {
    struct scratch totals[SIDES];
    struct failure_flag flag;
};

static ferry_status run_checked(const struct pass_template *template, union argument *arguments,
                                struct failure_flag *flag, struct pass *pass)
{
    const int device = template->pass->device;
    int32_t failed = 0;
    const bool is_near = device == FERRY_HOST || shape_of(device)->reaches_host;
    if (!is_near && !flag->memory.data) {
        TRY(scratch_take_visible(device, sizeof failed, &flag->memory));
        flag->device = flag->memory.data ? FERRY_HOST : device;
        if (!flag->memory.data)
            TRY(scratch_take(device, FERRY_MEM_DEVICE, sizeof failed, &flag->memory));
        TRY(raw_transfer(flag->memory.data, flag->device, &failed, FERRY_HOST, sizeof failed));
    }
    arguments[FAILURE_FLAG].address = is_near ? (char *)&failed : flag->memory.data;
    pass_instantiate(pass, template, arguments);
    arguments[FAILURE_FLAG].address = NULL;
    TRY(kernel_run(template->kernel, pass, run_pass));
    if (!is_near)
        TRY(raw_transfer(&failed, FERRY_HOST, flag->memory.data, flag->device, sizeof failed));
    return failed ? FERRY_ERR_INDEX : FERRY_OK;
}

static ferry_status run_passes(const struct cached_formula *formula, union argument *arguments,
                               struct failure_flag *flag)
{
    union pass_storage storage;
    for (const struct pass_template *template = formula->passes; template;
         template = template->next) {
        if (template->is_idle)
            continue;
        if (!formula->fetches || !template->program->fetches) {
            pass_instantiate(&storage.pass, template, arguments);
            TRY(kernel_run(template->kernel, &storage.pass, run_pass));
            continue;
        }
        const ferry_status status = run_checked(template, arguments, flag, &storage.pass);
        const struct formula text = {.text = formula_text(formula)};
        if (status == FERRY_ERR_INDEX)
            describe_at(&text, template->statements,
                        "an indirect subscript is outside its array, in %.*s; the targets are now "
                        "undefined",
                        SPELL(&text, template->statements));
        TRY(status);
    }
    return FERRY_OK;
}

/* The planner's own operands have no address until the work runs. */
static void copy_arguments(union argument *arguments, const struct formula_op *op)
{
    memcpy(arguments, op->argument, (size_t)formula_count(op->formula) * sizeof *arguments);
    for (int k = MAX_OPERANDS; k < ALL_OPERANDS; k++)
        arguments[k].address = NULL;
}

static ferry_status run_borrowing(const struct formula_op *op, struct borrowed *borrowed)
{
    const struct cached_formula *const formula = op->formula;
    union argument arguments[ALL_OPERANDS];
    copy_arguments(arguments, op);
    for (int side = 0; side < SIDES; side++)
        if (formula->total_bytes[side]) {
            TRY(scratch_take(side == ON_HOST ? FERRY_HOST : formula->device, FERRY_MEM_DEVICE,
                             (size_t)formula->total_bytes[side], &borrowed->totals[side]));
            arguments[FIRST_TOTALS + side].address = borrowed->totals[side].data;
        }
    return run_passes(formula, arguments, &borrowed->flag);
}

static ferry_status run_formula(const void *args)
{
    const struct formula_op *const op = args;
    const struct cached_formula *const formula = op->formula;
    if (settings.trace_path)
        trace_note_formula(formula_text(formula));
    ferry_status status;
    if (formula->total_bytes[ON_HOST] || formula->total_bytes[ON_DEVICE] || formula->fetches) {
        struct borrowed borrowed = {.flag.device = FERRY_HOST};
        status = run_borrowing(op, &borrowed);
        for (int side = 0; side < SIDES; side++)
            scratch_give_back(&borrowed.totals[side]);
        scratch_give_back(&borrowed.flag.memory);
    } else {
        status = run_passes(formula, (union argument *)op->argument, NULL);
    }
    formula_release(op->formula);
    return status;
}

/* A pass as it will run, but that the planner's own operands have no address. */
static struct pass *preview(union pass_storage *storage, const struct pass_template *template,
                            const struct formula_op *op)
{
    union argument arguments[ALL_OPERANDS];
    copy_arguments(arguments, op);
    pass_instantiate(&storage->pass, template, arguments);
    return &storage->pass;
}

static ferry_view at_operand(ferry_view view, const struct formula_op *op, int operand)
{
    if (operand < MAX_OPERANDS)
        view.data = (void *)((uintptr_t)view.data + (uintptr_t)op->argument[operand].address);
    return view;
}

static void note_formula(struct step *step, const void *args)
{
    const struct formula_op *const op = args;
    union pass_storage storage;
    for (const struct pass_template *template = op->formula->passes; template;
         template = template->next) {
        if (template->is_idle)
            continue;
        struct pass *const pass = preview(&storage, template, op);
        for (int p = 0; p < pass->ports; p++)
            if (template->port_operand[p] >= FIRST_TOTALS)
                pass->word[p] = 0;
        for (int i = 0; i < template->lookups; i++) {
            const struct lookup *const lookup = &template->lookup[i];
            const ferry_view array = at_operand(lookup->array, op, lookup->array_operand);
            const ferry_view index = at_operand(lookup->index, op, lookup->index_operand);
            note_lookup(step, pass->program, &array, lookup->axis,
                        lookup->is_listed ? &index : NULL, lookup->base);
        }
        note_pass(step, pass);
    }
}

static void set_arguments(struct formula_op *op, int count, const ferry_operand *operands)
{
    for (int k = 0; k < count; k++)
        if (operands[k].view)
            op->argument[k].address = operands[k].view->data;
        else
            op->argument[k].factor = factor_of(operands[k].scalar);
}

__attribute__((noinline)) static ferry_status prepare_kernels(const struct formula_op *op)
{
    union pass_storage storage;
    for (const struct pass_template *template = op->formula->passes; template;
         template = template->next)
        if (!template->is_idle)
            TRY(kernel_prepare(template->kernel, preview(&storage, template, op)));
    return FERRY_OK;
}

static ferry_status submit_from(int origin, const char *text, int count,
                                const ferry_operand *operands, ferry_stream *stream)
{
    struct formula_op op;
    int device;
    TRY(check_and_hold(text, origin, count, operands, &device, &op.formula));
    set_arguments(&op, count, operands);
    const ferry_status prepared = kernels_need_preparing() ? prepare_kernels(&op) : FERRY_OK;
    if (prepared != FERRY_OK) {
        formula_release(op.formula);
        return prepared;
    }
    const ferry_status status = submit_operation(stream, device, run_formula, &op,
                                                 offsetof(struct formula_op, argument) +
                                                     (size_t)count * sizeof *op.argument,
                                                 op.formula->traffic, note_formula, &op);
    if (status != FERRY_OK && stream != FERRY_NOW)
        formula_release(op.formula);
    return status;
}

ferry_status submit_formula(const char *text, int count, const ferry_operand *operands,
                            ferry_stream *stream)
{
    return submit_from(OF_NAMED_CALL, text, count, operands, stream);
}

ferry_status ferry_private_eval_from_1(const char *formula, int count,
                                       const ferry_operand *operands, ferry_stream *stream)
{
    TRY(enter("ferry_eval"));
    return submit_from(1, formula, count, operands, stream);
}

ferry_status ferry_eval_targets(const char *formula, int count, uint32_t *targets)
{
    TRY(enter(__func__));
    NEED(targets);
    size_t length = 0;
    TRY(measure_text(formula, &length));
    if (count < 0 || count > MAX_OPERANDS)
        return FAIL(FERRY_ERR_ARGUMENT, "count is %d, but a formula has 1 to %d operands", count,
                    MAX_OPERANDS);
    struct cached_formula *held = NULL;
    TRY(formula_hold(formula, length, 0, count, NULL, &held));
    *targets = held->targets;
    formula_release(held);
    return FERRY_OK;
}

ferry_status ferry_eval(const char *formula, int count, const ferry_operand *operands,
                        ferry_stream *stream)
{
    TRY(enter(__func__));
    return submit_from(0, formula, count, operands, stream);
}

/* What does not fit is dropped. */
__attribute__((format(printf, 3, 4))) static void append(char *text, size_t capacity,
                                                         const char *format, ...)
{
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text + used, capacity - used, format, arguments);
    va_end(arguments);
}

static void describe_pass(const struct pass_template *template, const struct formula_op *op,
                          char *text, size_t capacity)
{
    union pass_storage storage;
    const struct pass *const pass = preview(&storage, template, op);
    const struct program *const program = pass->program;
    if (template->is_idle) {
        append(text, capacity, "nothing to do");
        return;
    }
    append(text, capacity, "%s shape, %s", shape_of(pass->device)->name,
           program->reductions ? "reduce" : "map");
    for (int i = 0; i < pass->rank; i++)
        append(text, capacity, "%s%" PRId64 "%s", i ? " x " : " ", pass_axis(pass, i)->extent,
               pass_reduces_axis(pass, i) ? " terms" : "");
    int transposed = 0, arrays = 0;
    for (int p = 0; p < pass->ports; p++)
        arrays += program->port[p].kind == PORT_ARRAY || program->port[p].kind == PORT_FETCHED;
    for (int p = 0; p < pass->ports && !program->reductions; p++)
        transposed += pass_transposed_axis(pass, p) > 0;
    append(text, capacity, ", arrays: %d", arrays);
    if (transposed)
        append(text, capacity, " (%d transposed)", transposed);
    append(text, capacity, ", operations in %s: %d, bytes: %" PRId64,
           program->single ? "floats" : "doubles", program->loop.instructions, pass_traffic(pass));
    append(text, capacity, ", ");
    const size_t used = strlen(text);
    kernel_describe(template->kernel, pass, text + used, capacity - used);
}

static ferry_status explain_from(int origin, const char *formula, int count,
                                 const ferry_operand *operands, char *text, size_t capacity)
{
    NEED(text);
    if (capacity == 0)
        return FAIL(FERRY_ERR_ARGUMENT, "capacity is 0");
    struct cached_formula *held = NULL;
    int device, number = 0;
    TRY(check_and_hold(formula, origin, count, operands, &device, &held));
    struct formula_op op = {.formula = held};
    set_arguments(&op, count, operands);
    text[0] = '\0';
    for (const struct pass_template *template = held->passes; template; template = template->next) {
        append(text, capacity, "pass %d: ", ++number);
        char *const own = text + strlen(text);
        append(text, capacity, "%.*s: ", template->statements.length,
               formula + template->statements.start);
        for (char *end = own; (end = strpbrk(end, "\r\n"));)
            *end = *end == '\n' && !strchr("+-*/<>=&|,(", end[-1]) ? ';' : ' ';
        describe_pass(template, &op, text, capacity);
        append(text, capacity, "\n");
    }
    formula_release(held);
    return FERRY_OK;
}

ferry_status ferry_eval_explain(const char *formula, int count, const ferry_operand *operands,
                                char *text, size_t capacity)
{
    TRY(enter(__func__));
    return explain_from(0, formula, count, operands, text, capacity);
}

ferry_status ferry_private_explain_from_1(const char *formula, int count,
                                          const ferry_operand *operands, char *text,
                                          size_t capacity)
{
    TRY(enter("ferry_eval_explain"));
    return explain_from(1, formula, count, operands, text, capacity);
}
