#include "fortran/shim/factor.h"

#include <string.h>

#include "fortran/shim/number.h"
#include "fortran/shim/queued.h"

/* type(ferry_scalar). It reaches the shim as any derived type would, so a tag tells it apart.
 * Compiled programs know its size. */
struct ratio {
    int64_t tag;
    double factor;
    void *parts[2]; /* the numerator and the denominator, or null */
    uint8_t types[2];
    int16_t how; /* with `device`, the place that ferry_ratio was given */
    int32_t device;
};

static const int64_t ratio_tag = 0x6f69746172726566;
static const char *const part_names[] = {"numerator", "denominator"};

/* Only a part's address is kept, and only Ferry's or mapped memory is sure not to be a temporary.
 */
static bool outlives_the_call(const ferry_view *part)
{
    return owner_of(part->data).kind != 0 || device_with_copy(part) != FERRY_HOST;
}

static ferry_status make_ratio(struct ratio *ratio, const CFI_cdesc_t *const parts[2],
                               const CFI_cdesc_t *factor, const struct place *on)
{
    struct call call;
    union element value = {.f64 = {1}};
    call_begin(&call, "ferry_ratio", NULL);
    if (factor)
        TRY(read_number(call.routine, "factor", factor, FERRY_F64, &value));
    for (int i = 0; i < 2; i++) {
        ferry_view part, *found;
        if (!parts[i])
            continue;
        TRY(describe(call.routine, part_names[i], parts[i], &part));
        if (!is_one_element(&part) || is_integer_type(part.type) ||
            (on->how == PLACE_UNSTATED && !outlives_the_call(&part)))
            return shim_fail(call.routine, FERRY_ERR_ARGUMENT,
                             "%s must be one real or complex element from ferry_alloc, or of an "
                             "array whose place is given to ferry_ratio as `on`",
                             part_names[i]);
        if (on->how != PLACE_UNSTATED)
            TRY(call_add_view(&call, part_names[i], &part, on, &found));
        ratio->parts[i] = part.data;
        ratio->types[i] = (uint8_t)part.type;
    }
    ratio->factor = value.f64[0];
    ratio->how = (int16_t)on->how;
    ratio->device = on->device;
    ratio->tag = ratio_tag;
    return FERRY_OK;
}

void ferry_f_ratio(struct ratio *ratio, const CFI_cdesc_t *numerator,
                   const CFI_cdesc_t *denominator, const CFI_cdesc_t *factor,
                   const struct place *on, int *stat)
{
    *ratio = (struct ratio){0};
    shim_finish(make_ratio(ratio, (const CFI_cdesc_t *[]){numerator, denominator}, factor, on),
                stat);
}

bool is_ratio(const CFI_cdesc_t *given)
{
    const struct ratio *const ratio = given->base_addr;
    return given->type == CFI_type_struct && given->rank == 0 && given->elem_len == sizeof *ratio &&
           ratio->tag == ratio_tag;
}

/* Either copy of a mapped number may be meant, so they must agree. */
static ferry_status check_copies(const struct call *call, const char *name, const ferry_view *host,
                                 int device)
{
    union element value;
    const ferry_view fetched = {.data = &value, .device = FERRY_HOST, .type = host->type};
    ferry_view copy;
    TRY(shim_library_as(call->routine, ferry_mapped_view(&copy, device, host)));
    TRY(shim_library_as(call->routine, ferry_copy(&fetched, &copy, FERRY_NOW)));
    if (memcmp(&value, host->data, ferry_type_size(host->type)) == 0)
        return FERRY_OK;
    return shim_fail(call->routine, FERRY_ERR_ARGUMENT,
                     "%s is mapped, and its copy on device %d differs from the host's; put it in "
                     "parentheses for the host's, or use ferry_ratio or ferry_eval for the other",
                     name, device);
}

ferry_status await_number(const struct call *call, const char *name, const CFI_cdesc_t *given,
                          const struct place *on)
{
    if (given->rank != 0 || !given->base_addr)
        return FERRY_OK;
    TRY(queued_await(given->base_addr));
    ferry_view view;
    view.data = given->base_addr;
    const int device = names_the_host(on) ? FERRY_HOST : device_with_copy(&view);
    if (device == FERRY_HOST)
        return FERRY_OK;
    if (call->stream)
        TRY(queued_sync(call->stream));
    TRY(describe_data(call->routine, name, given, &view));
    return check_copies(call, name, &view, means_device_copy(&view, on) ? on->device : device);
}

ferry_status add_factor(struct call *call, const char *name, const CFI_cdesc_t *given, int type,
                        const struct place *on, struct factor *factor)
{
    factor->imag = 0;
    factor->parts[0] = factor->parts[1] = NULL;
    if (given->type != CFI_type_struct) {
        union element value;
        TRY(await_number(call, name, given, on));
        TRY(read_number(call->routine, name, given, type, &value));
        /* In a narrower type, that only showed that it fits. */
        if (type != FERRY_F64 && type != FERRY_C64)
            TRY(read_number(call->routine, name, given, FERRY_C64, &value));
        factor->real = value.f64[0];
        factor->imag = value.f64[1];
        return FERRY_OK;
    }

    const struct ratio *const ratio = given->base_addr;
    if (!is_ratio(given))
        return shim_fail(call->routine, FERRY_ERR_ARGUMENT,
                         "%s is neither a number nor what ferry_ratio gave", name);
    factor->real = ratio->factor;
    const struct place own = {ratio->how, ratio->device};
    for (int i = 0; i < 2; i++) {
        const ferry_view part = {
            .data = ratio->parts[i], .device = FERRY_HOST, .type = ratio->types[i]};
        if (part.data)
            TRY(own.how == PLACE_UNSTATED
                    ? call_add_element(call, name, &part, on, false, &factor->parts[i])
                    : call_add_view(call, name, &part, &own, &factor->parts[i]));
    }
    return FERRY_OK;
}

ferry_status make_scalar(struct factor *factor)
{
    ferry_view *const *const parts = factor->parts;
    return shim_library(parts[0] || parts[1]
                            ? ferry_scalar_ratio(&factor->scalar, factor->real, parts[0], parts[1])
                            : ferry_scalar_init(&factor->scalar, factor->real, factor->imag));
}
