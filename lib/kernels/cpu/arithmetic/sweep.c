#include "kernels/cpu/arithmetic/sweep.h"

#include "core/arithmetic.h"
#include "kernels/cpu/kernels.h"

#include <string.h>

/* What covers the latency of memory, in all of a pass's large arrays together. Each is prefetched
   at least a page ahead. */
enum { PREFETCH_BYTES = 12 << 10, PAGE_BYTES = 4096 };

void space_of(struct space *space, const struct pass *pass, unsigned axes)
{
    static const int64_t one_position[1 + MAX_PORTS] = {1};
    space->rank = 0;
    space->ports = pass->ports;
    for (int i = 0; i < pass->rank; i++)
        if (axes >> i & 1)
            space->axis[space->rank++] = pass_axis(pass, i);
    if (space->rank == 0)
        space->axis[space->rank++] = (const struct pass_axis *)one_position;
}

static void cursor_step(struct pass_cursor *cursor, const struct space *space, int i, int64_t steps)
{
    cursor->index[i] += steps;
    for (int p = 0; p < space->ports; p++)
        cursor->at[p] =
            (char *)((uintptr_t)cursor->at[p] + (uintptr_t)(steps * space->axis[i]->stride[p]));
}

void cursor_advance(struct pass_cursor *cursor, const struct space *space, int64_t count)
{
    for (int i = 0; count && i < space->rank; i++) {
        const int64_t extent = space->axis[i]->extent, index = cursor->index[i] + count;
        count = index < extent ? 0 : index == extent ? 1 : index / extent;
        if (index - count * extent != cursor->index[i])
            cursor_step(cursor, space, i, index - count * extent - cursor->index[i]);
    }
}

void cursor_seek(struct pass_cursor *cursor, const struct space *space, char *const *origin,
                 int64_t position)
{
    memset(cursor->index, 0, sizeof cursor->index);
    for (int p = 0; p < space->ports; p++)
        cursor->at[p] = origin[p];
    cursor_advance(cursor, space, position);
}

void pass_thread_open(struct pass_thread *thread, const struct pass *pass, struct slot *slots)
{
    thread->pass = pass;
    thread->slots = slots;
    for (int p = 0; p < pass->ports; p++)
        thread->origin[p] = pass_address(pass, p);
    for (int k = 0; k < pass->program->scalars; k++) {
        const struct number number = factor_value(pass_factor(pass, k));
        thread->scalars[2 * (ptrdiff_t)k] = number.re;
        thread->scalars[2 * k + 1] = number.im;
    }
}

void sweep_prepare(struct sweep *sweep, const struct pass_thread *thread, const struct stage *stage,
                   const struct space *space, enum totalling totalling)
{
    const struct pass *const pass = thread->pass;
    const struct program *const program = pass->program;
    const bool is_loop = stage == &program->loop;
    sweep->pass = pass;
    sweep->space = space;
    sweep->code = is_loop ? pass->code : NULL;
    sweep->row = NULL;
    sweep->strided = NULL;
    sweep->position = 0;
    sweep->box = (struct box){.scalar = thread->scalars, .totalling = totalling};
    sweep->interpreter = (struct interpreter){program, stage, thread->slots, .hoists = true};
    if (sweep->code)
        return;
    for (int p = 0; is_loop && p < stage->ports; p++)
        sweep->interpreter.hoists &=
            !space->axis[0]->stride[p] || program->port[p].writes || pass_axis(pass, 0)->stride[p];
    if (is_loop && cpu_uses_step(pass))
        choose_step_kernel(sweep);
}

/* AMD's cores follow a kernel's long rows best by themselves. A wide stencil's inputs are mostly
   one array, so most of its prefetches would be wasted. */
static bool gains_by_prefetching(const struct sweep *sweep, int64_t large_inputs)
{
    enum { MOST_INPUTS = 8 };
    const struct pass *const pass = sweep->pass;
    const int64_t row = pass_axis(pass, 0)->extent * (pass->program->single ? 4 : 8);
    return !sweep->code || !settings.is_amd ||
           (!settings.spares_first_cache && row < PAGE_BYTES && large_inputs <= MOST_INPUTS);
}

void sweep_expect_memory(struct sweep *sweep)
{
    const struct pass *const pass = sweep->pass;
    if (sweep->row && !sweep->packed)
        step_inputs_of(&sweep->inputs, pass);
    const int64_t positions = pass_positions(pass, ~0U);
    if (positions < min64(from_memory_bytes(), settings.streaming_bytes) / MAX_PORTS / 32)
        return;
    int64_t written = 0, large_inputs = 0;
    for (int p = 0; p < pass->program->loop.ports; p++) {
        const struct port port = pass->program->port[p];
        sweep->ahead[p] = pass_port_bytes(pass, p) >= from_memory_bytes() / 8;
        large_inputs += sweep->ahead[p] && port.reads;
        written += port.writes && !port.reads ? pass_port_bytes(pass, p) : 0;
    }
    for (int p = 0; p < pass->program->loop.ports; p++)
        sweep->ahead[p] *= max64(PREFETCH_BYTES / max64(large_inputs, 1), PAGE_BYTES);
    sweep->box.streams =
        written > settings.streaming_bytes && (sweep->code || !pass->program->reductions);
    if (pass_traffic(pass) >= from_memory_bytes() && gains_by_prefetching(sweep, large_inputs))
        sweep->box.ahead = sweep->ahead;
}

bool goes_backwards(int64_t work, int threads)
{
    static _Thread_local bool went_backwards;
    if (work <= settings.caches.second / 4 * 3 * threads || work > 2 * settings.caches.last)
        return false;
    went_backwards = !went_backwards;
    return went_backwards;
}

/* The largest box that starts at the cursor, and has at most `count` of the space's positions. */
static int64_t find_box(struct box *box, const struct sweep *sweep,
                        const struct pass_cursor *cursor, int64_t count)
{
    const struct space *const space = sweep->space;
    int64_t positions = 1;
    bool is_whole = true; /* in the axes so far */
    for (int own = COLUMNS, i = 0; own < BOX_AXES; own++) {
        if (own == ROWS && box->totalling == TOTAL_A_COLUMN)
            continue;
        is_whole &= i < space->rank && !sweep->pass->serial;
        const struct pass_axis *const axis = space->axis[i < space->rank ? i : 0];
        const int64_t left = is_whole ? axis->extent - cursor->index[i] : 1;
        box->stride[own] = axis->stride;
        box->extent[own] = left * positions <= count ? left : count / positions;
        positions *= box->extent[own];
        is_whole &= box->extent[own] == axis->extent;
        i++;
    }
    return positions;
}

void sweep_totals(struct sweep *sweep, struct pass_cursor *cursor, int64_t count, double *totals,
                  int64_t pitch)
{
    if (sweep->row || sweep->strided) {
        sweep_step_rows(sweep, cursor, count, totals, pitch);
        return;
    }
    struct box *const box = &sweep->box;
    const bool is_finish = sweep->interpreter.stage != &sweep->pass->program->loop;
    box->at = cursor->at;
    box->totals = totals;
    box->pitch = pitch;
    while (count > 0) {
        const int64_t positions = find_box(box, sweep, cursor, count);
        if (sweep->code)
            sweep->code(box);
        else
            interpreter_run(&sweep->interpreter, box);
        if (is_finish || box->totalling == TOTAL_A_COLUMN)
            box->totals += positions;
        else if (box->totalling == TOTAL_A_ROW)
            box->totals += box->extent[ROWS] * box->extent[PLANES];
        count -= positions;
        if (count > 0)
            cursor_advance(cursor, sweep->space, positions);
    }
}

void sweep_map(struct sweep *sweep, struct pass_cursor *cursor, int64_t count)
{
    sweep_totals(sweep, cursor, count, NULL, 0);
}
