#include "api/observed.h"

#include "core/arithmetic.h"
#include "core/entry.h"

#include <string.h>

void note_view(struct step *step, const ferry_view *view, bool reads, bool writes)
{
    if (reads || writes)
        OBSERVER->note(step, &(struct access_note){view, reads, writes, .index = NULL});
}

void note_factor(struct step *step, struct factor factor, int device)
{
    const ferry_view parts[] = {
        {(void *)factor.numerator, device, factor.numerator_type, .rank = 0},
        {(void *)factor.denominator, device, factor.denominator_type, .rank = 0}};
    for (int i = 0; i < 2; i++)
        note_view(step, &parts[i], parts[i].data != NULL, false);
    OBSERVER->note_value(step, &factor.real, sizeof factor.real);
    OBSERVER->note_value(step, &factor.imag, sizeof factor.imag);
}

static void add_axis(ferry_view *view, int64_t extent, int64_t stride)
{
    if (stride != 0 && view->rank < FERRY_MAX_RANK) {
        view->extent[view->rank] = extent;
        view->stride[view->rank++] = stride;
    }
}

/* The AXPY family does not read an operand whose factor is zero. Negative for any other. */
static int scalar_that_spares(const struct program *program, int port)
{
    enum { Y, X };
    if (!program->is_axpy)
        return -1;
    return port == X ? 0 : port == Y && program->scalars > 1 ? 1 : -1;
}

enum need { NEVER, PERHAPS, ALWAYS };

/* How much a stage's results depend on what each register holds at its start. */
static void find_needs(const struct program *program, const struct stage *stage,
                       uint8_t need[PREVIOUS + 1])
{
    memset(need, NEVER, PREVIOUS + 1);
    for (int p = stage->first_port; p < stage->first_port + stage->ports; p++)
        if (program->port[p].writes)
            memset(&need[program->port[p].first_register], ALWAYS,
                   1U + type_is_complex(program->port[p].type));
    for (int i = stage->instructions; i-- > 0;) {
        const struct instruction instruction = program->cell[stage->first_cell + i].instruction;
        int64_t result = ALWAYS;
        if (instruction.op < OP_TAKE) {
            result = max64(need[instruction.to], need[PREVIOUS]);
            need[instruction.to] = need[PREVIOUS] = NEVER;
        }
        for (int k = 0; k < inputs_of((enum opcode)instruction.op); k++) {
            const int input = instruction_input(instruction, k);
            const int64_t most = instruction.op == OP_WHERE && k > 0 ? PERHAPS : ALWAYS;
            if (input <= PREVIOUS)
                need[input] = (uint8_t)max64(need[input], min64(result, most));
        }
    }
}

/* A kernel loads more than this, but what it throws away can do no harm. */
static void note_port(struct step *step, struct access_note note, const uint8_t *need)
{
    const bool is_complex = type_is_complex(note.view->type);
    const int parts[] = {need[0], need[is_complex]};
    ferry_view part = *note.view;
    if (note.reads && (parts[0] == NEVER) != (parts[1] == NEVER)) {
        part.type = part.type == FERRY_C32 ? FERRY_F32 : FERRY_F64;
        part.data = (char *)part.data + (parts[0] == NEVER ? type_width(part.type) : 0);
    }
    const struct access_note read = {&part, .reads = true, .unless_zero = note.unless_zero,
                                     .may_skip = !note.unless_zero &&
                                                 (parts[0] == PERHAPS || parts[1] == PERHAPS)};
    const bool is_special = note.reads && (read.may_skip || part.type != note.view->type);
    if (is_special)
        OBSERVER->note(step, &read);
    note.reads &= !is_special;
    if (note.reads || note.writes)
        OBSERVER->note(step, &note);
}

void note_pass(struct step *step, const struct pass *pass)
{
    const struct program *const program = pass->program;
    for (int i = 0; i < program->scalars; i++)
        note_factor(step, pass_factor(pass, i), pass->device);
    uint8_t needs[2][PREVIOUS + 1];
    find_needs(program, &program->loop, needs[0]);
    find_needs(program, &program->finish, needs[1]);
    const int first = pass_positions(pass, ~0U) ? 0 : program->finish.first_port;
    for (int p = first; p < pass->ports; p++) {
        const struct port port = program->port[p];
        ferry_view view = {pass_address(pass, p),
                           pass->host_ports >> p & 1 ? FERRY_HOST : pass->device, port.type,
                           .rank = 0};
        for (int i = 0; i < pass->rank; i++)
            add_axis(&view, pass_axis(pass, i)->extent, pass_axis(pass, i)->stride[p]);
        const int scalar = scalar_that_spares(program, p);
        const struct factor factor = scalar < 0 ? (struct factor){0} : pass_factor(pass, scalar);
        /* A formula's own scratch has no address yet. */
        if (view.data && port.kind == PORT_ARRAY)
            note_port(
                step,
                (struct access_note){&view, port.reads, port.writes,
                                     .unless_zero = scalar < 0 ? NULL : &factor},
                &needs[p >= program->loop.first_port + program->loop.ports][port.first_register]);
    }
}

static bool has_branches(const struct program *program)
{
    for (int i = program->literals; i < program_cells(program); i++)
        if (program->cell[i].instruction.op == OP_WHERE)
            return true;
    return false;
}

/* A note takes one row of indices, so there is one for each position of the index's other axes. */
void note_lookup(struct step *step, const struct program *program, const ferry_view *array,
                 int axis, const ferry_view *index, int64_t base)
{
    enum { MOST_ROWS = 1024 };
    if (view_count(array) == 0 || (index && view_count(index) == 0))
        return;
    struct nest nest = {.rank = 0};
    int along = 0;
    if (index)
        nest_of_views(&nest, index, NULL, NULL);
    for (int i = 1; i < nest.rank; i++)
        along = nest.axis[i].extent > nest.axis[along].extent ? i : along;
    const int64_t rows = index ? nest_count(&nest) / nest.axis[along].extent : INT64_MAX;
    if (rows > MOST_ROWS) {
        OBSERVER->note(step,
                       &(struct access_note){array, true, .may_skip = true, .is_vague = true});
        return;
    }
    for (int64_t number = 0; number < rows; number++) {
        ferry_view row = {nest.data[0], index->device, index->type, .rank = 1};
        row.extent[0] = nest.axis[along].extent;
        row.stride[0] = nest.axis[along].stride[0];
        for (int64_t i = 0, rest = number; i < nest.rank; i++) {
            const int64_t extent = i == along ? 1 : nest.axis[i].extent;
            row.data = (char *)row.data + rest % extent * nest.axis[i].stride[0];
            rest /= extent;
        }
        OBSERVER->note(step, &(struct access_note){array, true, false, &row, axis, base,
                                                   .may_skip = has_branches(program)});
    }
}

void note_move(struct step *step, const struct move *move, const int *device, const int64_t *shift)
{
    static const int8_t types[] = {
        [1] = FERRY_I8, [2] = FERRY_I16, [4] = FERRY_I32, [8] = FERRY_I64, [16] = FERRY_C64};
    const struct nest *const nest = &move->nest;
    for (int side = move_is_fill(move) ? DST : SRC; side >= DST; side--) {
        ferry_view view = {nest->data[side] + (shift ? shift[side] : 0), device[side],
                           types[move->width], .rank = 0};
        for (int i = 0; i < nest->rank; i++)
            add_axis(&view, nest->axis[i].extent, nest->axis[i].stride[side]);
        OBSERVER->note(step,
                       &(struct access_note){&view, side == SRC, side == DST, .is_copied = true});
    }
    for (int bytes = 4; bytes <= 8 && move_is_fill(move); bytes += 4)
        OBSERVER->note_value(step, move->pattern, bytes);
}

ferry_status submit_observed(ferry_stream *stream, int device, work_function *run, const void *op,
                             size_t size, int64_t bytes, note_function *note, const void *context)
{
    TRY(stream_check(stream, device));
    struct step *const step = OBSERVER->open(stream, caller.call, run, op, size);
    if (!step)
        return stream_submit(stream, device, run, op, size, bytes);
    note(step, context);
    OBSERVER->before_submit(step);
    const ferry_status status = stream_submit(stream, device, OBSERVER->run, (const void *)&step,
                                              sizeof(struct step *), bytes);
    OBSERVER->after_submit(step, status);
    return status;
}
