#include "fortran/shim/descriptor.h"
#include "core/count.h"

#include <inttypes.h>

/* gfortran's empty arrays may have no address. flang's have one, and its null pointers look empty.
 */
#ifdef CFI_type_Logical
enum { EMPTY_MAY_BE_NULL = true };
#else
enum { EMPTY_MAY_BE_NULL = false };
#endif

static bool is_integer_code(CFI_type_t code)
{
    /* gfortran gives several of these one value. flang uses the int_least codes for LOGICAL. */
    static const CFI_type_t codes[] = {CFI_type_int8_t,  CFI_type_int16_t,     CFI_type_int32_t,
                                       CFI_type_int64_t, CFI_type_signed_char, CFI_type_short,
                                       CFI_type_int,     CFI_type_long,        CFI_type_long_long};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (code == codes[i])
            return true;
    return false;
}

static int type_of_width(size_t bytes)
{
    for (int type = FERRY_I8; type <= FERRY_I64; type++)
        if (bytes == ferry_type_size(type))
            return type;
    return 0;
}

/* The FERRY_ type of the elements, or of a logical's width; or 0. */
static int type_of(const CFI_cdesc_t *array)
{
    const int floating = floating_type(array);
    if (floating)
        return floating;
    if (is_logical(array))
        return array->elem_len == 16 ? FERRY_C64 : type_of_width(array->elem_len);
    return is_integer_code(array->type) ? type_of_width(array->elem_len) : 0;
}

const char *type_text(int type)
{
    static const char *const texts[] = {
        [FERRY_I8] = "integer(int8)",    [FERRY_I16] = "integer(int16)",
        [FERRY_I32] = "integer(int32)",  [FERRY_I64] = "integer(int64)",
        [FERRY_F32] = "real(real32)",    [FERRY_F64] = "real(real64)",
        [FERRY_C32] = "complex(real32)", [FERRY_C64] = "complex(real64)"};
    return type >= FERRY_U8 ? "unsigned" : texts[type];
}

bool is_one_element(const ferry_view *view)
{
    for (int axis = 0; axis < view->rank; axis++)
        if (view->extent[axis] != 1)
            return false;
    return true;
}

ferry_status describe_data(const char *routine, const char *name, const CFI_cdesc_t *array,
                           ferry_view *view)
{
    const int type = type_of(array), rank = (unsigned char)array->rank;
    if (!type)
        return shim_fail(routine, FERRY_ERR_ARGUMENT,
                         "%s has a type that Ferry does not take: it takes integers of 8 to 64 "
                         "bits, logicals, and real and complex of kinds real32 and real64",
                         name);
    if (rank > FERRY_MAX_RANK)
        return shim_fail(routine, FERRY_ERR_ARGUMENT, "%s has rank %d; the most is %d", name, rank,
                         FERRY_MAX_RANK);

    view_start(view, array->base_addr, FERRY_HOST, type, rank);
    for (int axis = 0; axis < rank; axis++) {
        /* gfortran gives x(i:j) the extent j - i + 1 even when that is negative. */
        view->extent[axis] = array->dim[axis].extent < 0 ? 0 : array->dim[axis].extent;
        view->stride[axis] = array->dim[axis].sm;
    }

    /* So a last extent of -1, the mark of an assumed size, may be either. To take it for empty
     * would skip work in silence; only an array that is empty anyway can pass. */
    if (rank > 0 && array->dim[rank - 1].extent == -1) {
        view->extent[rank - 1] = 1;
        if (!is_empty(view))
            return shim_fail(routine, FERRY_ERR_ARGUMENT,
                             "%s is assumed-size, or has bounds i:i-2, which gfortran describes "
                             "alike; pass a section such as x(1:n), or x(i:i-1) for an empty one",
                             name);
        view->extent[rank - 1] = 0;
    }
    if (!view->data && !(EMPTY_MAY_BE_NULL && is_empty(view)))
        return shim_fail(routine, FERRY_ERR_ARGUMENT, "%s is not allocated or not associated",
                         name);
    return FERRY_OK;
}

ferry_status describe(const char *routine, const char *name, const CFI_cdesc_t *array,
                      ferry_view *view)
{
    if (is_logical(array))
        return shim_fail(
            routine, FERRY_ERR_ARGUMENT,
            "%s has a type that Ferry does not take here: it is logical, but must be numeric",
            name);
    return describe_data(routine, name, array, view);
}

static bool is_empty_box(const struct box *box)
{
    for (int axis = 0; axis < BOX_RANK; axis++)
        if (box->range[axis] && box->range[axis][1] < box->range[axis][0])
            return true;
    return false;
}

ferry_status describe_box(const char *routine, const char *name, const CFI_cdesc_t *array,
                          const struct box *box, ferry_view *view)
{
    TRY(describe_data(routine, name, array, view));
    const bool empty = is_empty_box(box);
    for (int axis = 0; axis < BOX_RANK; axis++) {
        const int *const range = box->range[axis];
        if (axis >= view->rank && (range || box->lbound[axis]))
            return shim_fail(routine, FERRY_ERR_ARGUMENT, "%s%d is given, but %s has rank %d",
                             range ? "range" : "lbound", axis + 1, name, view->rank);
        if (!range || empty)
            continue;

        const int64_t lower = box->lbound[axis] ? *box->lbound[axis] : 1;
        const int64_t upper = lower + view->extent[axis] - 1;
        if (range[0] < lower || range[1] > upper)
            return shim_fail(routine, FERRY_ERR_ARGUMENT,
                             "range%d is %d:%d, outside the bounds %" PRId64 ":%" PRId64
                             " that %s has with lbound%d = %" PRId64,
                             axis + 1, range[0], range[1], lower, upper, name, axis + 1, lower);
        TRY(shim_library(ferry_view_slice(view, view, axis, range[0] - lower,
                                          (int64_t)range[1] - range[0] + 1, 1)));
    }
    for (int axis = 0; empty && axis < view->rank; axis++)
        view->extent[axis] = 0;
    return FERRY_OK;
}
