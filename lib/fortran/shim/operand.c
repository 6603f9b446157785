#include "fortran/shim/operand.h"

#include <inttypes.h>
#include <stdio.h>

#include "fortran/shim/queued.h"

static struct text side_text(int device)
{
    struct text text = {"the host"};
    if (device != FERRY_HOST)
        snprintf(text.is, sizeof text.is, "device %d", device);
    return text;
}

struct text shape_text(const ferry_view *view)
{
    struct text text = {"a scalar"};
    int used = 0;
    for (int axis = 0; axis < view->rank; axis++)
        used += snprintf(text.is + used, sizeof text.is - used, "%s%" PRId64 "%s",
                         axis ? ", " : "[", view->extent[axis], axis + 1 < view->rank ? "" : "]");
    return text;
}

struct owner owner_of(const void *address)
{
    int64_t device = holder_of(address);
    const int kind = device == FERRY_HOST ? memory_kind(address) : FERRY_MEM_DEVICE;
    if (kind == FERRY_MEM_UNIFIED)
        (void)ferry_pointer_get(address, FERRY_POINTER_DEVICE, &device);
    return (struct owner){kind, (int)device};
}

int device_with_copy(const ferry_view *host)
{
    int64_t device = FERRY_HOST;
    (void)ferry_pointer_get(host->data, FERRY_POINTER_MAPPED_ON, &device);
    return (int)device;
}

bool means_device_copy(const ferry_view *host, const struct place *on)
{
    int mapped = 0;
    if (on && on->how == PLACE_MAPPED && on->device != FERRY_HOST)
        ferry_is_mapped(on->device, host->data, 1, &mapped);
    return mapped;
}

/* An array on the host with a copy on a device: either choice could be a silent mistake. */
static ferry_status refuse_if_mapped(const struct call *call, const struct operand *operand)
{
    const int device = device_with_copy(&operand->view);
    if (device == FERRY_HOST)
        return FERRY_OK;
    return shim_fail(call->routine, FERRY_ERR_ARGUMENT,
                     "%s is mapped to device %d; say which copy is meant, with ferry_mapped(%d) "
                     "or FERRY_ON_HOST as its place",
                     operand->name, device, device);
}

static ferry_status locate_owned(struct call *call, struct operand *operand, const struct place *on,
                                 struct owner owner)
{
    ferry_view *const view = &operand->view;
    const bool host_array = is_host_memory(owner);
    const void *const given = view->data;

    if (!on || on->how == PLACE_UNSTATED) {
        if (host_array)
            TRY(refuse_if_mapped(call, operand));
        view->device = owner.device;
        operand->unified = owner.kind == FERRY_MEM_UNIFIED;
    } else if (on->how == PLACE_MAPPED && host_array) {
        if (ferry_mapped_view(view, on->device, view) != FERRY_OK) {
            int mapped;
            TRY(shim_library(ferry_is_mapped(on->device, view->data, 1, &mapped)));
            return shim_fail(call->routine, FERRY_ERR_NOT_MAPPED, "%s is %s mapped to device %d",
                             operand->name, mapped ? "only partly" : "not", on->device);
        }
    } else if (owner.kind == 0 || owner.device == on->device ||
               (owner.kind == FERRY_MEM_UNIFIED && on->device == FERRY_HOST)) {
        view->device = on->device;
    } else {
        return shim_fail(call->routine, FERRY_ERR_DEVICE,
                         "%s was allocated on %s, but its place says %s", operand->name,
                         side_text(owner.device).is, side_text(on->device).is);
    }

    /* Ordinary host memory may be the value of an expression, or a copy that the compiler made
     * for some caller further up, and be gone on return. No descriptor tells. Such a scalar also
     * passes for mapped on a device that shares the host's memory. */
    const bool is_shared_scalar =
        on && on->how == PLACE_MAPPED && view->rank == 0 && view->data == given;
    if (owner.kind == 0 && (view->device == FERRY_HOST || is_shared_scalar))
        call->must_wait = true;
    operand->readable =
        view->data == given && (owner.kind == FERRY_MEM_PINNED || owner.kind == FERRY_MEM_UNIFIED);
    return FERRY_OK;
}

static ferry_status locate(struct call *call, struct operand *operand, const struct place *on)
{
    return is_empty(&operand->view) ? FERRY_OK
                                    : locate_owned(call, operand, on, owner_of(operand->view.data));
}

void call_begin(struct call *call, const char *routine, ferry_stream *const *stream)
{
    call->routine = routine;
    call->stream = HANDLE(stream);
    call->must_wait = false;
    call->count = 0;
}

/* The next operand, whose view is still to be set. It is not cleared, which would cost as much as
 * all the rest. */
static struct operand *next_operand(struct call *call, const char *name, ferry_view **view)
{
    struct operand *const operand = &call->operands[call->count++];
    operand->name = name;
    operand->logical = operand->unified = operand->readable = operand->follower = false;
    *view = &operand->view;
    return operand;
}

ferry_status call_add_view(struct call *call, const char *name, const ferry_view *described,
                           const struct place *on, ferry_view **view)
{
    struct operand *const operand = next_operand(call, name, view);
    operand->view = *described;
    return locate(call, operand, on);
}

ferry_status call_add(struct call *call, const char *name, const CFI_cdesc_t *array,
                      const struct place *on, ferry_view **view)
{
    struct operand *const operand = next_operand(call, name, view);
    TRY(describe(call->routine, name, array, *view));
    return locate(call, operand, on);
}

ferry_status call_add_data(struct call *call, const char *name, const CFI_cdesc_t *array,
                           const struct place *on, const struct box *box, ferry_view **view)
{
    struct operand *const operand = next_operand(call, name, view);
    TRY(describe_box(call->routine, name, array, box, *view));
    operand->logical = is_logical(array);
    return locate(call, operand, on);
}

ferry_status call_add_element(struct call *call, const char *name, const ferry_view *element,
                              const struct place *on, bool is_result, ferry_view **view)
{
    if (!is_one_element(element))
        return shim_fail(call->routine, FERRY_ERR_ARGUMENT,
                         "%s has the shape %s, but must be one number", name,
                         shape_text(element).is);

    const struct owner owner = owner_of(element->data);
    const struct place *place = NULL;
    if (is_host_memory(owner)) {
        place = means_device_copy(element, on) ? on : &place_on_host;
        /* Released programs have ratios of pinned elements, which mean the host's copy. */
        const bool settled = place == on || names_the_host(on) || (!is_result && owner.kind != 0);
        const int device = settled ? FERRY_HOST : device_with_copy(element);
        if (device != FERRY_HOST)
            return shim_fail(call->routine, FERRY_ERR_ARGUMENT,
                             "%s is mapped, so it has two copies; say which is meant, with "
                             "ferry_mapped(%d) or FERRY_ON_HOST as the call's place",
                             name, device);
    }
    struct operand *const operand = next_operand(call, name, view);
    operand->view = *element;
    operand->follower = is_result;
    return locate_owned(call, operand, place, owner);
}

static bool same_shape(const ferry_view *a, const ferry_view *b)
{
    for (int axis = 0; axis < a->rank && axis < b->rank; axis++)
        if (a->extent[axis] != b->extent[axis])
            return false;
    return a->rank == b->rank;
}

ferry_status call_conform(const struct call *call, int count)
{
    const struct operand *const first = call->operands;
    for (const struct operand *other = first + 1; other < first + count; other++)
        if (!same_shape(&first->view, &other->view))
            return shim_fail(call->routine, FERRY_ERR_ARGUMENT,
                             "the shapes differ: %s is %s, and %s is %s", first->name,
                             shape_text(&first->view).is, other->name, shape_text(&other->view).is);
    return FERRY_OK;
}

static struct text declaration(const struct operand *operand)
{
    struct text text;
    if (operand->logical)
        snprintf(text.is, sizeof text.is, "logical(%zu)", ferry_type_size(operand->view.type));
    else
        snprintf(text.is, sizeof text.is, "%s", type_text(operand->view.type));
    return text;
}

ferry_status call_same_type(const struct call *call, int count)
{
    const struct operand *const first = call->operands;
    for (const struct operand *other = first + 1; other < first + count; other++)
        if (first->view.type != other->view.type || first->logical != other->logical)
            return shim_fail(call->routine, FERRY_ERR_ARGUMENT,
                             "the types differ: %s is %s, and %s is %s", first->name,
                             declaration(first).is, other->name, declaration(other).is);
    return FERRY_OK;
}

static bool has_a_say(const struct operand *operand)
{
    return !is_empty(&operand->view) && !(operand->follower && operand->view.device == FERRY_HOST);
}

ferry_status call_settle(struct call *call)
{
    struct operand *const end = call->operands + call->count;
    const struct operand *leader = NULL;
    for (const struct operand *operand = call->operands; operand < end; operand++)
        if (has_a_say(operand) && (!leader || (leader->unified && !operand->unified)))
            leader = operand;
    if (!leader)
        return FERRY_OK;

    const int device = leader->view.device;
    for (struct operand *operand = call->operands; operand < end; operand++) {
        if (is_empty(&operand->view) || (operand->unified && device == FERRY_HOST))
            operand->view.device = device;
        else if (has_a_say(operand) && operand->view.device != device)
            return shim_fail(call->routine, FERRY_ERR_DEVICE, "%s is on %s, but %s is on %s",
                             leader->name, side_text(device).is, operand->name,
                             side_text(operand->view.device).is);
    }
    return FERRY_OK;
}

ferry_status call_end(const struct call *call, ferry_status submitted)
{
    TRY(shim_library(submitted));
    if (!call->stream)
        return FERRY_OK;
    if (call->must_wait)
        return queued_sync(call->stream);
    for (int i = 0; i < call->count; i++)
        if (call->operands[i].readable)
            TRY(queued_note(&call->operands[i].view, call->stream));
    return FERRY_OK;
}
