#include "kernels/cpu/arithmetic/compiled.h"

#include "kernels/cpu/kernels.h"

/* A step has no loop over rows, so a formula's own kernel is quicker on shorter ones. */
enum { LONG_ROW = 256 };

bool cpu_uses_step(const struct pass *pass)
{
    const struct program *const program = pass->program;
    if (!program->step || !pass->is_formula)
        return program->step;
    const struct pass_axis *const row = pass_axis(pass, 0);
    const bool across = program->reductions && !pass_reduces_axis(pass, 0);
    for (int p = 0; p < program->loop.ports; p++)
        if (row->stride[p] != type_width(program->port[p].type) &&
            !(across && p && !row->stride[p]))
            return false;
    if (across)
        return row->extent >= FEW_RESULTS && step_kernels_of(program, settings.isa)->across;
    return pass->rank == 1 || row->extent >= LONG_ROW;
}

enum skeleton cpu_skeleton_for(const struct pass *pass)
{
    return cpu_uses_step(pass) ? HAS_STEP : SKELETON_CPU;
}

void step_inputs_of(struct step_inputs *inputs, const struct pass *pass)
{
    const struct program *const program = pass->program;
    for (ptrdiff_t k = 0; k < program->scalars && k < STEP_MAX_SCALARS; k++) {
        const struct number number = factor_value(pass_factor(pass, (int)k));
        inputs->scalar[2 * k] = number.re;
        inputs->scalar[2 * k + 1] = number.im;
    }
    const int width_bits = __builtin_ctz(type_width(program->port[0].type));
    const int64_t length = pass_axis(pass, 0)->extent;
    inputs->prefetches =
        pass->rank == 1 && !settings.is_amd && length >= from_memory_bytes() >> width_bits;
    inputs->streams = pass_positions(pass, ~0U) > settings.streaming_bytes >> width_bits;
}

void dense_row_of(struct dense_row *row, const struct pass *pass)
{
    const struct program *const program = pass->program;
    const struct pass_axis *const axis = pass_axis(pass, 0);
    row->kernel = NULL;
    if (!program->step || pass->rank > 1)
        return;
    for (int k = 0; pass->device != FERRY_HOST && k < program->scalars; k++) {
        const struct factor factor = pass_factor(pass, k);
        if (!is_constant(&factor))
            return;
    }
    for (int p = 0; p < STEP_MAX_PORTS; p++) {
        const int own = p < program->loop.ports ? p : 0;
        row->width[p] = (uint8_t)type_width(program->port[own].type);
        row->data[p] = pass_address(pass, own);
        if (axis->stride[own] != row->width[p])
            return;
    }
    step_inputs_of(&row->inputs, pass);
    /* A sum's bits depend on the width, and must be those of a short call on the host. */
    const enum cpu_isa isa =
        program->reductions ? settings.isa : isa_for_work(axis->extent * row->width[0]);
    row->kernel = step_kernels_of(program, isa)->row;
}
