#include "kernels/cpu/sweep.h"

#include "core/arithmetic.h"
#include "kernels/cpu/kernels.h"

#include <string.h>

/* Shorter rows share a buffer, rather than each making a call. The machine's calls cost more. */
enum { SHORT_SPECIAL_ROW = 16, SHORT_MACHINE_ROW = 32, SPECIAL_PACKED_RUN = 128 };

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

static void spot_step(struct spot *spot, const struct space *space, int i, int64_t steps)
{
    spot->index[i] += steps;
    for (int p = 0; p < space->ports; p++)
        spot->at[p] =
            (char *)((uintptr_t)spot->at[p] + (uintptr_t)(steps * space->axis[i]->stride[p]));
}

void spot_advance(struct spot *spot, const struct space *space, int64_t count)
{
    for (int i = 0; count && i < space->rank; i++) {
        const int64_t extent = space->axis[i]->extent, index = spot->index[i] + count;
        count = index < extent ? 0 : index == extent ? 1 : index / extent;
        if (index - count * extent != spot->index[i])
            spot_step(spot, space, i, index - count * extent - spot->index[i]);
    }
}

void spot_seek(struct spot *spot, const struct space *space, char *const *origin, int64_t position)
{
    memset(spot->index, 0, sizeof spot->index);
    for (int p = 0; p < space->ports; p++)
        spot->at[p] = origin[p];
    spot_advance(spot, space, position);
}

void workshop_open(struct workshop *workshop, const struct pass *pass, struct slot *slots)
{
    workshop->pass = pass;
    workshop->slots = slots;
    for (int p = 0; p < pass->ports; p++)
        workshop->origin[p] = pass_address(pass, p);
    for (int k = 0; k < pass->program->scalars; k++) {
        const struct number number = factor_value(pass_factor(pass, k), false);
        workshop->scalars[2 * (ptrdiff_t)k] = number.re;
        workshop->scalars[2 * k + 1] = number.im;
    }
    special_for_pass(&workshop->special, pass);
}

static bool stands_still(const struct sweep *sweep, int port)
{
    for (int i = 0; i < (sweep->rows_share ? sweep->space->rank : 1); i++)
        if (sweep->space->axis[i]->stride[port])
            return false;
    return true;
}

void sweep_prepare(struct sweep *sweep, struct workshop *workshop, const struct stage *stage,
                   const struct space *space)
{
    const struct pass *const pass = workshop->pass;
    const struct program *const program = pass->program;
    const bool is_loop = stage == &program->loop;
    struct machine *const machine = &sweep->machine;
    sweep->workshop = workshop;
    sweep->space = space;
    sweep->is_special = is_loop && workshop->special.kernel;
    sweep->rows_share =
        space->rank > 1 &&
        space->axis[0]->extent < (sweep->is_special ? SHORT_SPECIAL_ROW : SHORT_MACHINE_ROW);
    sweep->packed = 0;
    machine->program = program;
    machine->stage = stage;
    machine->scalars = workshop->scalars;
    machine->slots = workshop->slots;
    machine->single = is_loop && program->single;
    machine->hoists = true;
    machine->across = false;
    machine->totals = NULL;
    machine->channels = stage->ports;
    machine->is_twin = false;

    int64_t packed_bytes = 0;
    for (int c = 0; c < stage->ports; c++) {
        const int p = stage->first_port + c;
        const struct port port = program->port[p];
        const bool still = !sweep->is_special && !port.writes && stands_still(sweep, p);
        const int width = type_width(port.type);
        machine->channel[c] = (struct channel){port, (uint8_t)width, .still = still};
        machine->hoists &= !is_loop || still || port.writes || pass_axis(pass, 0)->stride[p];
        if (!still && !pass->serial && (sweep->rows_share || space->axis[0]->stride[p] != width)) {
            sweep->packed |= 1U << c;
            packed_bytes += width;
        }
    }
    for (int r = 0; !is_loop && r < program->reductions; r++)
        machine->channel[machine->channels++] =
            (struct channel){{FERRY_F64, (uint8_t)r, .reads = true}, .width = sizeof(double)};

    sweep->longest = pass->serial        ? 1
                     : sweep->is_special ? special_longest_run(&workshop->special)
                                         : INT64_MAX;
    if (packed_bytes)
        sweep->longest = sweep->is_special
                             ? SPECIAL_PACKED_RUN
                             : (int64_t)1 << (63 - __builtin_clzll(sizeof workshop->buffer /
                                                                   (uint64_t)packed_bytes));
}

void sweep_prefer_twin(struct sweep *sweep)
{
    struct machine *const machine = &sweep->machine;
    const struct program *const twin =
        (const void *)((const char *)machine->program + machine->program->twin);
    bool suits =
        twin != machine->program && twin->loop.registers < workshop_slots(machine->program);
    for (int c = 0; c < machine->channels; c++)
        suits &= !machine->channel[c].still || !type_is_complex(machine->channel[c].port.type);
    for (int c = 0; suits && c < machine->channels; c++) {
        struct channel *const channel = &machine->channel[c];
        channel->doubled = !type_is_complex(channel->port.type);
        channel->port = twin->port[c];
    }
    if (suits) {
        machine->program = twin;
        machine->stage = &twin->loop;
        machine->is_twin = true;
    }
}

void sweep_expect_memory(struct sweep *sweep)
{
    const struct pass *const pass = sweep->workshop->pass;
    if (sweep->is_special || pass_traffic(pass) < from_memory_bytes())
        return;
    for (int p = 0; p < sweep->machine.channels; p++) {
        struct channel *const channel = &sweep->machine.channel[p];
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

/* Moves `count` elements of a port to or from a buffer, over as many rows as that takes. */
static void exchange(const struct space *space, const struct spot *spot, int port, int32_t width,
                     char *buffer, int64_t count, bool into_buffer)
{
    const int64_t stride = space->axis[0]->stride[port], extent = space->axis[0]->extent;
    int64_t index[MAX_AXES], column = spot->index[0];
    char *row = spot->at[port] - column * stride;
    for (int i = 1; i < space->rank; i++)
        index[i] = spot->index[i];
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
static int64_t open_run(const struct sweep *sweep, const struct spot *spot, int64_t left, char **at)
{
    const struct machine *const machine = &sweep->machine;
    int64_t count = min64(left, sweep->longest);
    if (!sweep->rows_share)
        count = min64(count, sweep->space->axis[0]->extent - spot->index[0]);
    char *buffer = sweep->workshop->buffer;
    for (int c = 0; c < machine->stage->ports; c++) {
        const struct channel *const channel = &machine->channel[c];
        const int port = machine->stage->first_port + c;
        at[c] = spot->at[port];
        if (!(sweep->packed >> c & 1))
            continue;
        at[c] = buffer;
        buffer += sweep->longest * channel->width;
        if (channel->port.reads)
            exchange(sweep->space, spot, port, channel->width, at[c], count, true);
    }
    return count;
}

static void close_run(const struct sweep *sweep, struct spot *spot, int64_t count, char *const *at)
{
    const struct machine *const machine = &sweep->machine;
    /* Port 0 goes last, as in the kernels: it decides a swap of an array with itself. */
    for (int c = machine->stage->ports - 1; sweep->packed && c >= 0; c--)
        if (sweep->packed >> c & 1 && machine->channel[c].port.writes)
            exchange(sweep->space, spot, machine->stage->first_port + c, machine->channel[c].width,
                     at[c], count, false);
    spot_advance(spot, sweep->space, count);
}

void sweep_totals(struct sweep *sweep, struct spot *spot, int64_t count, double *totals,
                  int64_t pitch)
{
    struct machine *const machine = &sweep->machine;
    const int ports = machine->stage->ports;
    char *at[MAX_PORTS + MAX_REDUCTIONS];
    machine->pitch = pitch;
    for (int64_t done = 0, run; done < count; done += run) {
        run = open_run(sweep, spot, count - done, at);
        for (int c = ports; c < machine->channels; c++)
            at[c] = (char *)(totals + (c - ports) * pitch + done);
        if (ports == machine->channels)
            machine->totals = machine->across ? totals + done : totals;
        machine_run(machine, at, run << machine->is_twin);
        close_run(sweep, spot, run, at);
    }
}

/* Rows that are `step` apart, with as little as can be between the kernel's calls. */
static struct partial special_rows(const struct special *special, struct partial total,
                                   char *const *start, const int64_t *step, int64_t rows,
                                   int64_t position, int64_t length)
{
    const int second = special->width[SECOND] ? SECOND : LEAD,
              third = special->width[THIRD] ? THIRD : LEAD;
    for (int64_t row = 0; row < rows; row++) {
        char *const at[] = {start[LEAD] + row * step[LEAD], start[second] + row * step[second],
                            start[third] + row * step[third]};
        total = special_run(special, total, at, position + row * length, length);
    }
    return total;
}

static struct partial sweep_strided(const struct sweep *sweep, struct spot *spot, int64_t count)
{
    const struct special *const special = &sweep->workshop->special;
    const struct pass_axis *const inner = sweep->space->axis[0];
    struct partial total = {0};
    for (int64_t run; count > 0; count -= run) {
        run = min64(count, inner->extent - spot->index[0]);
        total = special_join(special, total,
                             special->strided(&special->factors, spot->at[LEAD], spot->at[SECOND],
                                              inner->stride, run));
        spot_advance(spot, sweep->space, run);
    }
    return total;
}

struct partial sweep_special(struct sweep *sweep, struct spot *spot, int64_t first, int64_t count)
{
    const struct special *const special = &sweep->workshop->special;
    const int64_t *const stride = sweep->space->axis[0]->stride;
    /* Rows too short to repay a sum of their own are packed together. */
    if (special->strided && !(special->name == NAMED_DOT && sweep->rows_share) &&
        (stride[LEAD] != special->width[LEAD] || stride[SECOND] != special->width[SECOND]))
        return sweep_strided(sweep, spot, count);
    struct partial total = special_start(special, first);
    char *at[SPECIAL_PORTS] = {NULL};
    const struct space *const space = sweep->space;
    const int64_t length = space->axis[0]->extent;
    const bool whole_rows = !sweep->packed && space->rank > 1 && length <= sweep->longest;
    for (int64_t done = 0, run; done < count; done += run) {
        if (whole_rows && spot->index[0] == 0 && count - done >= length) {
            const int64_t rows =
                min64((count - done) / length, space->axis[1]->extent - spot->index[1]);
            total = special_rows(special, total, spot->at, space->axis[1]->stride, rows,
                                 first + done, length);
            spot_advance(spot, space, run = rows * length);
            continue;
        }
        run = open_run(sweep, spot, count - done, at);
        total = special_run(special, total, at, first + done, run);
        close_run(sweep, spot, run, at);
    }
    return total;
}

void sweep_map(struct sweep *sweep, struct spot *spot, int64_t count)
{
    if (sweep->is_special)
        (void)sweep_special(sweep, spot, 0, count);
    else
        sweep_totals(sweep, spot, count, NULL, 0);
}
