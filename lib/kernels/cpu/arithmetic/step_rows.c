/* Gives a step of Ferry's build its rows. An array that must be dense goes through a buffer. */
#include "core/arithmetic.h"
#include "kernels/cpu/arithmetic/sweep.h"

#include <string.h>

/* Shorter rows share the buffer, rather than each making a call. */
enum { SHORT_ROW = 16, SHORT_STRIDED_ROW = 8, BUFFER_BYTES = 8 << 10 };

void choose_step_kernel(struct sweep *sweep)
{
    const struct pass *const pass = sweep->pass;
    const struct program *const program = pass->program;
    const struct space *const space = sweep->space;
    const struct pass_axis *const inner = space->axis[0];
    strided_kernel *const strided = (*ISA_PICK(strided_steps))[program->step];
    bool is_dense = true, has_still = false;
    for (int p = 0; p < program->loop.ports; p++) {
        is_dense &= inner->stride[p] == type_width(program->port[p].type);
        has_still |= inner->stride[p] == 0;
    }
    step_inputs_of(&sweep->inputs, pass);
    sweep->inputs.streams = sweep->inputs.prefetches = false;
    /* Only the interpreter keeps a total for each element, and has vectors for what stands still.
     */
    if (sweep->box.totalling == TOTAL_A_COLUMN || (has_still && strided && !pass->serial))
        return;
    if (strided && !is_dense && !(space->rank > 1 && inner->extent < SHORT_STRIDED_ROW))
        sweep->strided = strided;
    else
        sweep->row = step_kernels_of(program, settings.isa)->row;

    sweep->rows_share = sweep->row && space->rank > 1 && inner->extent < SHORT_ROW;
    sweep->packed = 0;
    uint64_t packed_bytes = 0;
    for (int p = 0; sweep->row && !pass->serial && p < program->loop.ports; p++) {
        const int width = type_width(program->port[p].type);
        if (sweep->rows_share || inner->stride[p] != width) {
            sweep->packed |= 1U << p;
            packed_bytes += (uint64_t)width;
        }
    }
    sweep->longest = packed_bytes
                         ? (int64_t)1 << (63 - __builtin_clzll(BUFFER_BYTES / packed_bytes))
                     : pass->serial && sweep->row ? 1
                                                  : INT64_MAX;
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

/* Moves `count` elements of a port to or from a buffer, over as many rows as that takes. */
static void exchange(const struct space *space, const struct pass_cursor *cursor, int port,
                     int32_t width, char *buffer, int64_t count, bool into_buffer)
{
    const int64_t stride = space->axis[0]->stride[port], extent = space->axis[0]->extent;
    int64_t index[MAX_AXES], column = cursor->index[0];
    char *row = cursor->at[port] - column * stride;
    for (int i = 1; i < space->rank; i++)
        index[i] = cursor->index[i];
    for (;; column = 0) {
        const int64_t run = min64(count, extent - column);
        if (into_buffer)
            copy_elements(width, buffer, width, row + column * stride, stride, run);
        else
            copy_elements(width, row + column * stride, stride, buffer, width, run);
        buffer += run * width;
        count -= run;
        if (count == 0)
            return;
        for (int i = 1; i < space->rank; i++) {
            const struct pass_axis *const axis = space->axis[i];
            if (++index[i] < axis->extent) {
                row += axis->stride[port];
                break;
            }
            index[i] = 0;
            row -= (axis->extent - 1) * axis->stride[port];
        }
    }
}

/* Gives the length of the next run, and where its elements are. */
static int64_t open_run(const struct sweep *sweep, const struct pass_cursor *cursor, int64_t left,
                        char *buffer, char **at)
{
    const struct program *const program = sweep->pass->program;
    int64_t count = min64(left, sweep->longest);
    if (!sweep->rows_share)
        count = min64(count, sweep->space->axis[0]->extent - cursor->index[0]);
    for (int p = 0; p < program->loop.ports; p++) {
        const int32_t width = type_width(program->port[p].type);
        at[p] = cursor->at[p];
        if (!(sweep->packed >> p & 1))
            continue;
        at[p] = buffer;
        buffer += sweep->longest * width;
        if (program->port[p].reads)
            exchange(sweep->space, cursor, p, width, at[p], count, true);
    }
    return count;
}

static void close_run(const struct sweep *sweep, struct pass_cursor *cursor, int64_t count,
                      char *const *at)
{
    const struct program *const program = sweep->pass->program;
    /* Port 0 goes last, as in the kernels: it decides a swap of an array with itself. */
    for (int p = program->loop.ports - 1; sweep->packed && p >= 0; p--)
        if (sweep->packed >> p & 1 && program->port[p].writes)
            exchange(sweep->space, cursor, p, type_width(program->port[p].type), at[p], count,
                     false);
    cursor_advance(cursor, sweep->space, count);
}

void sweep_step_rows(struct sweep *sweep, struct pass_cursor *cursor, int64_t count, double *totals,
                     int64_t pitch)
{
    const struct space *const space = sweep->space;
    const struct pass_axis *const inner = space->axis[0], *const next =
                                                              space->axis[space->rank > 1];
    const struct program *const program = sweep->pass->program;
    _Alignas(MAX_VECTOR_BYTES) char buffer[BUFFER_BYTES];
    for (int64_t run, rows; count > 0; count -= rows * run) {
        char *at[STEP_MAX_PORTS];
        run = open_run(sweep, cursor, count, buffer, at);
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
