#include "layout/view.h"

#include "core/arithmetic.h"
#include "core/error.h"

#include <inttypes.h>

/* Programs and the Fortran shim are compiled against these. */
_Static_assert(sizeof(void *) == 8, "Ferry needs a 64-bit host");
_Static_assert(offsetof(ferry_view, device) == 8 && offsetof(ferry_view, type) == 12 &&
                   offsetof(ferry_view, rank) == 16 && offsetof(ferry_view, extent) == 24 &&
                   offsetof(ferry_view, stride) == 88 && sizeof(ferry_view) == 176,
               "the layout of ferry_view is fixed");

const char *type_name(int type)
{
    static const char *const names[] = {"",          "FERRY_I8",  "FERRY_I16",
                                        "FERRY_I32", "FERRY_I64", "FERRY_F32",
                                        "FERRY_F64", "FERRY_C32", "FERRY_C64"};
    static const char *const unsigned_names[] = {"FERRY_U8", "FERRY_U16", "FERRY_U32", "FERRY_U64"};
    return type_is_unsigned(type) ? unsigned_names[type - FERRY_U8] : names[type];
}

static ferry_status check_header(const char *name, const ferry_view *view)
{
    if (!view)
        return FAIL(FERRY_ERR_ARGUMENT, "%s is null", name);
    if (!type_is_valid(view->type))
        return FAIL(FERRY_ERR_ARGUMENT, "%s has type %d, which is no FERRY_ type", name,
                    view->type);
    if (view->rank < 0 || view->rank > FERRY_MAX_RANK)
        return FAIL(FERRY_ERR_ARGUMENT, "%s has rank %d; ranks are 0 to %d", name, view->rank,
                    FERRY_MAX_RANK);
    if (view->reserved32 | view->reserved[0] | view->reserved[1] | view->reserved[2])
        return FAIL(FERRY_ERR_ARGUMENT, "%s has reserved fields that are not zero", name);
    return FERRY_OK;
}

static bool product_too_large(int64_t a, int64_t b, int64_t *product)
{
    return __builtin_mul_overflow(a, b, product) || *product > VIEW_MAX_BYTES ||
           *product < -VIEW_MAX_BYTES;
}

ferry_status view_check(const char *name, const ferry_view *view)
{
    TRY(check_header(name, view));
    bool empty = false;
    for (int i = 0; i < view->rank; i++) {
        if (view->extent[i] < 0)
            return FAIL(FERRY_ERR_ARGUMENT, "%s has extent[%d] = %" PRId64 ", which is negative",
                        name, i, view->extent[i]);
        empty |= view->extent[i] == 0;
    }
    if (empty)
        return FERRY_OK;

    int64_t bytes = type_width(view->type);
    int64_t below = 0;
    int64_t above = bytes;
    for (int i = 0; i < view->rank; i++) {
        int64_t reach = 0;
        if (product_too_large(bytes, view->extent[i], &bytes) ||
            product_too_large(view->extent[i] - 1, view->stride[i], &reach) ||
            below + above + abs64(reach) > VIEW_MAX_BYTES)
            return FAIL(FERRY_ERR_ARGUMENT,
                        "%s has extent[%d] = %" PRId64 " and stride[%d] = %" PRId64
                        ", so its size overflows the limit of 2^60 bytes",
                        name, i, view->extent[i], i, view->stride[i]);
        below -= min64(reach, 0);
        above += max64(reach, 0);
    }
    const uintptr_t address = (uintptr_t)view->data;
    if (!address)
        return FAIL(FERRY_ERR_ARGUMENT, "%s has null data, but is not empty", name);
    if (address <= (uintptr_t)below || address > UINTPTR_MAX - (uintptr_t)above)
        return FAIL(FERRY_ERR_ARGUMENT, "%s has strides that overflow the address space from %p",
                    name, view->data);
    return FERRY_OK;
}

ferry_status view_check_same_type(const char *a_name, const ferry_view *a, const char *b_name,
                                  const ferry_view *b)
{
    if (type_as_signed(a->type) != type_as_signed(b->type))
        return FAIL(FERRY_ERR_ARGUMENT, "%s has type %s, but %s has type %s", a_name,
                    type_name(a->type), b_name, type_name(b->type));
    return FERRY_OK;
}

ferry_status view_check_same_extents(const char *a_name, const ferry_view *a, const char *b_name,
                                     const ferry_view *b)
{
    if (a->rank != b->rank)
        return FAIL(FERRY_ERR_ARGUMENT, "%s has rank %d, but %s has rank %d", a_name, a->rank,
                    b_name, b->rank);
    for (int i = 0; i < a->rank; i++)
        if (a->extent[i] != b->extent[i])
            return FAIL(FERRY_ERR_ARGUMENT, "%s has extent[%d] = %" PRId64 ", but %s has %" PRId64,
                        a_name, i, a->extent[i], b_name, b->extent[i]);
    return FERRY_OK;
}
