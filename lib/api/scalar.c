#include "api/operands.h"
#include "core/entry.h"
#include "layout/view.h"

#include <inttypes.h>
#include <string.h>

_Static_assert(sizeof(void *) != 8 ||
                   (sizeof(ferry_scalar) == 64 && offsetof(ferry_scalar, numerator) == 16 &&
                    offsetof(ferry_scalar, numerator_type) == 32 &&
                    offsetof(ferry_scalar, device) == 40),
               "the layout of ferry_scalar is part of the ABI");

ferry_status ferry_scalar_init(ferry_scalar *scalar, double real, double imag)
{
    enter_pure(__func__);
    NEED(scalar);
    *scalar = (ferry_scalar){.real = real, .imag = imag};
    return FERRY_OK;
}

ferry_scalar *ferry_scalar_of(ferry_scalar *storage, const void *parts)
{
    if (!storage || !parts)
        return NULL;
    double value[2];
    memcpy(value, parts, sizeof value);
    storage->real = value[0];
    storage->imag = value[1];
    return storage;
}

static ferry_status check_one_number(const char *name, const ferry_view *view)
{
    TRY(view_check(name, view));
    if (view_count(view) != 1)
        return FAIL(FERRY_ERR_ARGUMENT, "%s has %" PRId64 " elements, but must have one", name,
                    view_count(view));
    return check_floating((struct operand){name, view});
}

ferry_status ferry_scalar_ratio(ferry_scalar *scalar, double factor, const ferry_view *numerator,
                                const ferry_view *denominator)
{
    enter_pure(__func__);
    NEED(scalar);
    ferry_scalar ratio = {.real = factor};
    if (numerator) {
        TRY(check_one_number("numerator", numerator));
        ratio.numerator = numerator->data;
        ratio.numerator_type = numerator->type;
        ratio.device = numerator->device;
    }
    if (denominator) {
        TRY(check_one_number("denominator", denominator));
        if (numerator && denominator->device != numerator->device)
            return FAIL(FERRY_ERR_DEVICE,
                        "denominator is on device %d, but numerator is on device %d",
                        denominator->device, numerator->device);
        ratio.denominator = denominator->data;
        ratio.denominator_type = denominator->type;
        ratio.device = denominator->device;
    }
    *scalar = ratio;
    return FERRY_OK;
}
