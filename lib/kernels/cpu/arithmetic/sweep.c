#include "kernels/cpu/arithmetic/sweep.h"

#include "core/arithmetic.h"
#include "kernels/cpu/kernels.h"

#include <string.h>

/* Shorter rows share a buffer, rather than each making a call. The interpreter's calls cost more.
 */
enum { SHORT_COMPILED_ROW = 16, SHORT_INTERPRETER_ROW = 32, SHORT_STRIDED_ROW = 8 };

/* Far enough to cover the latency of memory. */
enum { PREFETCH_BYTES = 3072 };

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

static bool stands_still(const struct sweep *sweep, int port)
{
    for (int i = 0; i < (sweep->rows_share ? sweep->space->rank : 1); i++)
        if (sweep->space->axis[i]->stride[port])
            return false;
    return true;
}

/* Only the interpreter keeps a total for each element, and has vectors for what stands still. */
static void choose_kernel(struct sweep *sweep, bool across)
{
    const struct pass *const pass = sweep->thread->pass;
    const struct program *const program = pass->program;
    const struct pass_axis *const inner = sweep->space->axis[0];
    strided_kernel *const strided = (*ISA_PICK(strided_steps))[program->step];
    bool is_dense = true, has_still = false;
    for (int p = 0; p < program->loop.ports; p++) {
        is_dense &= inner->stride[p] == type_width(program->port[p].type);
        has_still |= inner->stride[p] == 0;
    }
    step_inputs_of(&sweep->inputs, pass);
    if (across || (has_still && strided && !pass->serial))
        return;
    const bool is_short = sweep->space->rank > 1 && inner->extent < SHORT_STRIDED_ROW;
    if (strided && !is_dense && !is_short)
        sweep->strided = strided;
    else
        sweep->row = step_kernels_of(program, settings.isa)->row;
}

void sweep_prepare(struct sweep *sweep, struct pass_thread *thread, const struct stage *stage,
                   const struct space *space, bool across)
{
    const struct pass *const pass = thread->pass;
    const struct program *const program = pass->program;
    const bool is_loop = stage == &program->loop;
    struct interpreter *const interpreter = &sweep->interpreter;
    sweep->thread = thread;
    sweep->space = space;
    sweep->row = NULL;
    sweep->strided = NULL;
    sweep->position = 0;
    if (is_loop && program->step)
        choose_kernel(sweep, across);
    sweep->rows_share =
        space->rank > 1 && !sweep->strided &&
        space->axis[0]->extent < (sweep->row ? SHORT_COMPILED_ROW : SHORT_INTERPRETER_ROW);
    sweep->packed = 0;
    interpreter->program = program;
    interpreter->stage = stage;
    interpreter->scalars = thread->scalars;
    interpreter->slots = thread->slots;
    interpreter->single = is_loop && program->single;
    interpreter->hoists = true;
    interpreter->across = across;
    interpreter->totals = NULL;
    interpreter->channels = stage->ports;
    interpreter->is_twin = false;

    int64_t packed_bytes = 0;
    for (int c = 0; c < stage->ports; c++) {
        const int p = stage->first_port + c;
        const struct port port = program->port[p];
        const bool still = !sweep->row && !port.writes && stands_still(sweep, p);
        const int width = type_width(port.type);
        interpreter->channel[c] = (struct channel){port, (uint8_t)width, .still = still};
        interpreter->hoists &= !is_loop || still || port.writes || pass_axis(pass, 0)->stride[p];
        if (!still && !pass->serial && !sweep->strided &&
            (sweep->rows_share || space->axis[0]->stride[p] != width ||
             port.kind == PORT_POSITION)) {
            sweep->packed |= 1U << c;
            packed_bytes += width;
        }
    }
    for (int r = 0; !is_loop && r < program->reductions; r++)
        interpreter->channel[interpreter->channels++] =
            (struct channel){{FERRY_F64, (uint8_t)r, .reads = true}, .width = sizeof(double)};

    sweep->longest = pass->serial && !sweep->strided ? 1 : INT64_MAX;
    if (packed_bytes)
        sweep->longest = (int64_t)1
                         << (63 - __builtin_clzll(sizeof thread->buffer / (uint64_t)packed_bytes));
    sweep->inputs.streams = false;
    sweep->inputs.prefetches = false;
}

void sweep_prefer_twin(struct sweep *sweep)
{
    struct interpreter *const interpreter = &sweep->interpreter;
    const struct program *const twin =
        (const void *)((const char *)interpreter->program + interpreter->program->twin);
    bool suits = !sweep->row && !sweep->strided && twin != interpreter->program &&
                 twin->loop.registers < pass_thread_slots(interpreter->program);
    for (int c = 0; c < interpreter->channels; c++)
        suits &=
            !interpreter->channel[c].still || !type_is_complex(interpreter->channel[c].port.type);
    for (int c = 0; suits && c < interpreter->channels; c++) {
        struct channel *const channel = &interpreter->channel[c];
        channel->doubled = !type_is_complex(channel->port.type);
        channel->port = twin->port[c];
    }
    if (suits) {
        interpreter->program = twin;
        interpreter->stage = &twin->loop;
        interpreter->is_twin = true;
    }
}

void sweep_expect_memory(struct sweep *sweep)
{
    const struct pass *const pass = sweep->thread->pass;
    if (sweep->row && !sweep->packed)
        step_inputs_of(&sweep->inputs, pass);
    if (sweep->row || pass_traffic(pass) < from_memory_bytes())
        return;
    for (int p = 0; p < sweep->interpreter.channels; p++) {
        struct channel *const channel = &sweep->interpreter.channel[p];
        if (!(sweep->packed >> p & 1) && pass_port_bytes(pass, p) >= from_memory_bytes() / 8)
            channel->ahead = PREFETCH_BYTES;
    }
}

INLINE void copy_elements_of(size_t width, char *to, int64_t to_stride, const char *from,
                             int64_t from_stride, int64_t count)
{
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, width);
}

INLINE void copy_elements(int32_t width, char *to, int64_t to_stride, const char *from,
                          int64_t from_stride, int64_t count)
{
    if (width == 4)
        copy_elements_of(4, to, to_stride, from, from_stride, count);
    else if (width == 8)
        copy_elements_of(8, to, to_stride, from, from_stride, count);
    else
        copy_elements_of(16, to, to_stride, from, from_stride, count);
}

/* As the width of a PORT_POSITION, whose addresses are its elements. */
enum { NO_WIDTH = 0 };

static void list_positions(int64_t *to, int64_t first, int64_t step, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        to[i] = first + i * step;
}

/* Moves `count` elements of a port to or from a buffer, over as many rows as that takes. */
static void exchange(const struct space *space, const struct pass_cursor *cursor, int port,
                     int32_t width, char *buffer, int64_t count, bool into_buffer)
{
    const int64_t stride = space->axis[0]->stride[port], extent = space->axis[0]->extent;
    int64_t index[MAX_AXES], column = cursor->index[0];
    uintptr_t row = (uintptr_t)cursor->at[port] - (uintptr_t)(column * stride);
    for (int i = 1; i < space->rank; i++)
        index[i] = cursor->index[i];
    for (;; column = 0) {
        const int64_t run = min64(count, extent - column);
        const uintptr_t first = row + (uintptr_t)(column * stride);
        if (width == NO_WIDTH)
            list_positions((int64_t *)buffer, (int64_t)first, stride, run);
        else if (into_buffer)
            copy_elements(width, buffer, width, (char *)first, stride, run);
        else
            copy_elements(width, (char *)first, stride, buffer, width, run);
        buffer += run * (width == NO_WIDTH ? (int64_t)sizeof(int64_t) : width);
        count -= run;
        if (count == 0)
            return;
        for (int i = 1; i < space->rank; i++) {
            const struct pass_axis *const axis = space->axis[i];
            if (++index[i] < axis->extent) {
                row += (uintptr_t)axis->stride[port];
                break;
            }
            index[i] = 0;
            row -= (uintptr_t)((axis->extent - 1) * axis->stride[port]);
        }
    }
}

/* Gives the length of the next run, and where its elements are. */
static int64_t open_run(const struct sweep *sweep, const struct pass_cursor *cursor, int64_t left,
                        char **at)
{
    const struct interpreter *const interpreter = &sweep->interpreter;
    int64_t count = min64(left, sweep->longest);
    if (!sweep->rows_share)
        count = min64(count, sweep->space->axis[0]->extent - cursor->index[0]);
    char *buffer = sweep->thread->buffer;
    for (int c = 0; c < interpreter->stage->ports; c++) {
        const struct channel *const channel = &interpreter->channel[c];
        const int port = interpreter->stage->first_port + c;
        at[c] = cursor->at[port];
        if (!(sweep->packed >> c & 1))
            continue;
        at[c] = buffer;
        buffer += sweep->longest * channel->width;
        if (channel->port.reads)
            exchange(sweep->space, cursor, port,
                     channel->port.kind == PORT_POSITION ? NO_WIDTH : channel->width, at[c], count,
                     true);
    }
    return count;
}

static void close_run(const struct sweep *sweep, struct pass_cursor *cursor, int64_t count,
                      char *const *at)
{
    const struct interpreter *const interpreter = &sweep->interpreter;
    /* Port 0 goes last, as in the kernels: it decides a swap of an array with itself. */
    for (int c = interpreter->stage->ports - 1; sweep->packed && c >= 0; c--)
        if (sweep->packed >> c & 1 && interpreter->channel[c].port.writes)
            exchange(sweep->space, cursor, interpreter->stage->first_port + c,
                     interpreter->channel[c].width, at[c], count, false);
    cursor_advance(cursor, sweep->space, count);
}

static void sweep_compiled(struct sweep *sweep, struct pass_cursor *cursor, int64_t count,
                           double *totals, int64_t pitch)
{
    const struct space *const space = sweep->space;
    const struct pass_axis *const inner = space->axis[0], *const next =
                                                              space->axis[space->rank > 1];
    const struct program *const program = sweep->interpreter.program;
    for (int64_t run, rows; count > 0; count -= rows * run) {
        char *at[STEP_MAX_PORTS];
        run = open_run(sweep, cursor, count, at);
        /* Whole rows follow each other with as little as can be between the kernel's calls. */
        rows = !sweep->packed && space->rank > 1 && run == inner->extent
                   ? min64(count / run, next->extent - cursor->index[1])
                   : 1;
        for (int64_t row = 0; row < rows; row++, sweep->position += run) {
            struct partial more[STEP_MAX_REDUCTIONS];
            for (int p = 0; row && p < program->loop.ports; p++)
                at[p] += next->stride[p];
            if (sweep->strided)
                sweep->strided(&sweep->inputs, at, inner->stride, run, more);
            else
                sweep->row(&sweep->inputs, at, run, more);
            if (totals)
                join_totals(program, totals, pitch, more, sweep->position);
        }
        close_run(sweep, cursor, rows * run, at);
    }
}

void sweep_totals(struct sweep *sweep, struct pass_cursor *cursor, int64_t count, double *totals,
                  int64_t pitch)
{
    if (sweep->row || sweep->strided) {
        sweep_compiled(sweep, cursor, count, totals, pitch);
        return;
    }
    struct interpreter *const interpreter = &sweep->interpreter;
    const int ports = interpreter->stage->ports;
    char *at[MAX_PORTS + MAX_REDUCTIONS];
    interpreter->pitch = pitch;
    for (int64_t done = 0, run; done < count; done += run) {
        run = open_run(sweep, cursor, count - done, at);
        for (int c = ports; c < interpreter->channels; c++)
            at[c] = (char *)(totals + (c - ports) * pitch + done);
        if (ports == interpreter->channels)
            interpreter->totals = interpreter->across ? totals + done : totals;
        interpreter_run(interpreter, at, run << interpreter->is_twin);
        close_run(sweep, cursor, run, at);
    }
}

void sweep_map(struct sweep *sweep, struct pass_cursor *cursor, int64_t count)
{
    sweep_totals(sweep, cursor, count, NULL, 0);
}
