/* A port that is on the host, where the kernels cannot reach it, is mirrored by a dense array for
   the length of the pass. A few results go straight to pinned memory, and the rest to the device.
 */
#include "transfer/pass_run.h"

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/fp_state.h"
#include "memory/loan.h"
#include "transfer/crossing.h"

#include <string.h>

/* A kernel's small writes cross the bus one by one. Many more would take as long as a transfer. */
enum { MAX_VISIBLE_BYTES = 64 << 10 };

/* Kernels compute things that they then discard, such as the other branch of a `where` or a plain
   sum of huge squares. So, as on a GPU, they never trap and raise no flag. */
static ferry_status run_in_shape(const struct shape *shape, const struct pass *pass)
{
    struct loan loan = new_loan;
    const struct fp_state before = fp_hold();
    const ferry_status status =
        (pass->program->reductions ? shape->reduce : shape->map)(pass, &loan.lender);
    fp_restore(before);
    loan_repay(&loan);
    return status;
}

static ferry_view view_of_port(const struct pass *pass, int port, int device)
{
    ferry_view view = {pass_address(pass, port), device, pass->program->port[port].type, .rank = 0};
    for (int i = 0; i < pass->rank; i++)
        if (pass_axis(pass, i)->stride[port]) {
            view.extent[view.rank] = pass_axis(pass, i)->extent;
            view.stride[view.rank++] = pass_axis(pass, i)->stride[port];
        }
    return view;
}

/* Gives the mirrors' addresses as offsets, and their bytes together. */
static int64_t lay_out_mirrors(struct pass *mirrored)
{
    int64_t bytes = 0;
    for (int p = 0; p < mirrored->ports; p++) {
        if (!(mirrored->host_ports >> p & 1))
            continue;
        int64_t step = type_width(mirrored->program->port[p].type);
        for (int i = 0; i < mirrored->rank; i++) {
            struct pass_axis *const axis = pass_axis(mirrored, i);
            if (axis->stride[p]) {
                axis->stride[p] = step;
                step *= axis->extent;
            }
        }
        mirrored->word[p] = bytes;
        bytes = min64(bytes + round_up(step, 16), VIEW_MAX_BYTES);
    }
    return bytes;
}

/* `side` is the device that has the mirrors, or the host. */
static ferry_status move_mirrors(const struct pass *pass, const struct pass *mirrored, int side,
                                 bool back)
{
    const struct program *const program = pass->program;
    const int first = pass_positions(pass, ~0U) ? 0 : program->finish.first_port;
    for (int p = first; p < pass->ports; p++) {
        if (!(pass->host_ports >> p & 1) ||
            !(back ? program->port[p].writes : program->port[p].reads))
            continue;
        const ferry_view sides[] = {view_of_port(mirrored, p, side),
                                    view_of_port(pass, p, FERRY_HOST)};
        const ferry_view *const dst = &sides[back], *const src = &sides[!back];
        struct move move;
        move_of_copy(&move, dst, src, false);
        TRY(route_run((struct route){{dst->device, src->device}}, &move));
    }
    return FERRY_OK;
}

/* A kernel knows how the ports of its loop step. */
static bool of_one_class(const struct pass *a, const struct pass *b)
{
    struct layout_class classes[2];
    layout_class_of(&classes[0], a, NULL);
    layout_class_of(&classes[1], b, NULL);
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): it is zeroed
    return memcmp(&classes[0], &classes[1], sizeof *classes) == 0;
}

static ferry_status run_mirrored(const struct shape *shape, const struct pass *pass,
                                 struct scratch *memory)
{
    union pass_storage storage;
    struct pass *const mirrored = memcpy(&storage, pass, pass_bytes(pass));
    const size_t bytes = (size_t)lay_out_mirrors(mirrored);
    const bool only_results = __builtin_ctz(pass->host_ports) >= pass->program->loop.ports;
    if (only_results && bytes <= MAX_VISIBLE_BYTES)
        TRY(scratch_take_visible(pass->device, bytes, memory));
    const int side = memory->data ? FERRY_HOST : pass->device;
    if (!memory->data)
        TRY(scratch_take(pass->device, FERRY_MEM_DEVICE, bytes, memory));
    for (int p = 0; p < pass->ports; p++)
        mirrored->word[p] += pass->host_ports >> p & 1 ? (int64_t)(uintptr_t)memory->data : 0;
    mirrored->host_ports = 0;
    if (pass->code && !only_results && !of_one_class(pass, mirrored))
        mirrored->code = NULL;
    TRY(move_mirrors(pass, mirrored, side, false));
    TRY(run_in_shape(shape, mirrored));
    return move_mirrors(pass, mirrored, side, true);
}

ferry_status pass_run(const struct pass *pass)
{
    const struct shape *const shape = shape_of(pass->device);
    if (!pass->host_ports || shape->reaches_host)
        return run_in_shape(shape, pass);
    struct scratch memory = {0};
    const ferry_status status = run_mirrored(shape, pass, &memory);
    scratch_give_back(&memory);
    return status;
}
