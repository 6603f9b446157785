#include "api/operands.h"

#include "api/check.h"
#include "core/error.h"
#include "layout/view.h"

#include <ferry/indexed.h>

ferry_status check_flags(unsigned flags, unsigned allowed)
{
    if (flags & ~allowed)
        return FAIL(FERRY_ERR_ARGUMENT, "flags is %#x, but this call takes only FERRY_CONJ_X%s",
                    flags,
                    allowed & FERRY_CONJ_Y        ? " and FERRY_CONJ_Y"
                    : allowed & FERRY_TRUST_INDEX ? " and FERRY_TRUST_INDEX"
                                                  : "");
    return FERRY_OK;
}

ferry_status check_floating(struct operand operand)
{
    if (!type_is_floating(operand.view->type))
        return FAIL(FERRY_ERR_ARGUMENT, "%s has type %s, but arithmetic needs a floating type",
                    operand.name, type_name(operand.view->type));
    return FERRY_OK;
}

/* A GPU faults on a number that is not aligned to its size. */
ferry_status check_aligned(const char *name, const ferry_view *view)
{
    const int32_t bytes = type_width(view->type) >> type_is_complex(view->type);
    uint64_t stride_bits = 0;
    for (int i = 0; i < view->rank; i++) {
        if (view->extent[i] == 0)
            return FERRY_OK;
        if (view->extent[i] > 1)
            stride_bits |= (uint64_t)view->stride[i];
    }
    if (((uintptr_t)view->data | stride_bits) & (uint64_t)(bytes - 1))
        return FAIL(FERRY_ERR_ARGUMENT,
                    "%s at %p is not aligned: its address and strides must be multiples of %d",
                    name, view->data, bytes);
    return FERRY_OK;
}

ferry_status check_operands(const struct operand *operands, int count, unsigned written)
{
    for (int k = 0; k < count; k++) {
        const struct operand *const operand = &operands[k];
        TRY((written >> k & 1 ? check_output : check_input)(operand->name, operand->view));
        TRY(check_aligned(operand->name, operand->view));
        if (operand->view->device != operands->view->device)
            return FAIL(FERRY_ERR_DEVICE, "%s is on device %d, but %s is on device %d",
                        operand->name, operand->view->device, operands->name,
                        operands->view->device);
    }
    return FERRY_OK;
}

static const char *const part_names[] = {"numerator", "denominator"};

/* Its data is null if the scalar has no such part. */
static ferry_view part_of(const ferry_scalar *scalar, int part)
{
    return (ferry_view){.data = (void *)(part ? scalar->denominator : scalar->numerator),
                        .device = scalar->device,
                        .type = part ? scalar->denominator_type : scalar->numerator_type};
}

ferry_status check_scalar_alone(const char *name, const ferry_scalar *scalar)
{
    if (scalar->reserved32 || scalar->reserved[0] || scalar->reserved[1])
        return FAIL(FERRY_ERR_ARGUMENT, "%s has a reserved field that is not zero", name);
    for (int i = 0; i < 2 && (scalar->numerator || scalar->denominator); i++) {
        const ferry_view part = part_of(scalar, i);
        if (!part.data)
            continue;
        if (!type_is_floating(part.type))
            return FAIL(FERRY_ERR_ARGUMENT,
                        "the %s of %s has type code %d, which is no floating type", part_names[i],
                        name, part.type);
        TRY(check_input(name, &part));
        TRY(check_aligned(name, &part));
    }
    return FERRY_OK;
}

ferry_status check_scalar(const char *name, const ferry_scalar *scalar,
                          const struct operand *operands, unsigned written)
{
    const struct operand lead = operands[0];
    const bool is_ratio = scalar->numerator || scalar->denominator;
    if (scalar->imag != 0 && !type_is_complex(lead.view->type))
        return FAIL(FERRY_ERR_ARGUMENT, "%s has the imaginary part %g, but %s is real", name,
                    scalar->imag, lead.name);
    if (is_ratio && scalar->device != lead.view->device)
        return FAIL(FERRY_ERR_DEVICE, "%s is read from device %d, but %s is on device %d", name,
                    scalar->device, lead.name, lead.view->device);
    TRY(check_scalar_alone(name, scalar));
    for (int i = 0; i < 2 && is_ratio; i++) {
        const ferry_view part = part_of(scalar, i);
        if (part.data && type_is_complex(part.type) && !type_is_complex(lead.view->type))
            return FAIL(FERRY_ERR_ARGUMENT, "the %s of %s is complex, but %s is real",
                        part_names[i], name, lead.name);
        /* Some threads would read the number after another had written it. */
        for (int k = 0; part.data && written >> k; k++)
            if (written >> k & 1)
                TRY(check_apart(operands[k].name, operands[k].view, name, &part));
    }
    return FERRY_OK;
}
