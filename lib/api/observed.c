#include "api/observed.h"

#include "core/entry.h"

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

void note_pass(struct step *step, const struct pass *pass)
{
    const struct program *const program = pass->program;
    for (int i = 0; i < program->scalars; i++)
        note_factor(step, pass_factor(pass, i), pass->device);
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
        if (view.data && port.kind == PORT_ARRAY && (port.reads || port.writes))
            OBSERVER->note(step, &(struct access_note){&view, port.reads, port.writes,
                                                       .unless_zero = scalar < 0 ? NULL : &factor});
    }
}

/* A note takes one row of indices, so there is one for each position of the index's other axes. */
void note_lookup(struct step *step, const ferry_view *array, int axis, const ferry_view *index,
                 int64_t base)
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
        note_view(step, array, true, false);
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
        OBSERVER->note(step, &(struct access_note){array, true, false, &row, axis, base, NULL});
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
        note_view(step, &view, side == SRC, side == DST);
    }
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
