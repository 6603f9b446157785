#include "fortran/shim/number.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/fp_state.h"
#include "fortran/shim/operand.h"

/* Integers stay apart from reals, since a double cannot hold them all. */
struct number {
    bool is_integer;
    int64_t integer;
    double real, imag;
};

static struct number integer_number(int64_t value)
{
    return (struct number){.is_integer = true, .integer = value, .real = (double)value};
}

static struct number load(const void *address, int type)
{
    union element element = {.f64 = {0, 0}};
    memcpy(&element, address, ferry_type_size(type));
    switch (type) {
    case FERRY_I8:
        return integer_number(element.i8);
    case FERRY_I16:
        return integer_number(element.i16);
    case FERRY_I32:
        return integer_number(element.i32);
    case FERRY_I64:
        return integer_number(element.i64);
    case FERRY_F32:
    case FERRY_C32:
        return (struct number){.real = element.f32[0], .imag = element.f32[1]};
    default:
        return (struct number){.real = element.f64[0], .imag = element.f64[1]};
    }
}

bool narrow_integer(int64_t value, int type, union element *out)
{
    if (type == FERRY_I8)
        out->i8 = (int8_t)value;
    else if (type == FERRY_I16)
        out->i16 = (int16_t)value;
    else if (type == FERRY_I32)
        out->i32 = (int32_t)value;
    else
        out->i64 = value;
    return load(out, type).integer == value;
}

static bool narrow_real(double value, float *out)
{
    *out = (float)value;
    return !isinf(*out) || isinf(value);
}

static bool store(struct number number, int type, union element *out)
{
    if (number.imag != 0 && !is_complex_type(type))
        return false;
    if (is_integer_type(type) && number.is_integer)
        return narrow_integer(number.integer, type, out);
    if (is_integer_type(type))
        return number.real >= -0x1p63 && number.real < 0x1p63 &&
               (double)(int64_t)number.real == number.real &&
               narrow_integer((int64_t)number.real, type, out);
    if (type == FERRY_F64 || type == FERRY_C64) {
        *out = (union element){.f64 = {number.real, number.imag}};
        return true;
    }
    if (number.is_integer) { /* by way of a double it could be rounded twice */
        *out = (union element){.f32 = {(float)number.integer, 0}};
        return true;
    }
    return narrow_real(number.real, &out->f32[0]) && narrow_real(number.imag, &out->f32[1]);
}

/* Refused on FERRY_HOST too, so that a program that works there also works on a device. */
static ferry_status check_on_host(const char *routine, const char *name, const ferry_view *view)
{
    if (!is_empty(view) && memory_kind(view->data) == FERRY_MEM_DEVICE)
        return shim_fail(routine, FERRY_ERR_DEVICE,
                         "%s is in device memory, but the host must read it (as a factor, "
                         "ferry_ratio takes it there)",
                         name);
    return FERRY_OK;
}

static ferry_status check_host_scalar(const char *routine, const char *name, const ferry_view *view)
{
    TRY(check_on_host(routine, name, view));
    if (view->rank != 0)
        return shim_fail(routine, FERRY_ERR_ARGUMENT, "%s has rank %d, but must be a scalar", name,
                         view->rank);
    return FERRY_OK;
}

ferry_status read_logical(const char *routine, const char *name, const CFI_cdesc_t *scalar,
                          int type, union element *out)
{
    ferry_view view;
    if (!is_logical(scalar))
        return shim_fail(routine, FERRY_ERR_ARGUMENT,
                         "dst has a type that holds no number: %s must be logical too", name);
    TRY(describe_data(routine, name, scalar, &view));
    TRY(check_host_scalar(routine, name, &view));

    /* Both gfortran and flang store truth as the integer 1. */
    unsigned char bytes[sizeof *out] = {0};
    const size_t lowest = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : ferry_type_size(type) - 1;
    bytes[lowest] = memcmp(view.data, bytes, scalar->elem_len) != 0;
    memcpy(out, bytes, sizeof bytes);
    return FERRY_OK;
}

/* gfortran describes a character literal or expression, such as a misplaced 'N', as an
 * integer(int8) scalar that holds its first byte, which may be any. */
static bool may_be_character(const ferry_view *view)
{
#ifdef CFI_type_Logical
    return view->type == FERRY_I8;
#else
    (void)view;
    return false;
#endif
}

ferry_status read_number(const char *routine, const char *name, const CFI_cdesc_t *scalar, int type,
                         union element *out)
{
    ferry_view view;
    TRY(describe(routine, name, scalar, &view));
    TRY(check_host_scalar(routine, name, &view));
    if (view.type == type) {
        *out = (union element){.f64 = {0, 0}};
        memcpy(out, view.data, scalar->elem_len);
        return FERRY_OK;
    }
    if (type != FERRY_I8 && may_be_character(&view))
        return shim_fail(routine, FERRY_ERR_ARGUMENT,
                         "%s is a character, or an integer(int8) that gfortran describes alike; "
                         "give a number of another kind",
                         name);

    /* A number that does not fit is an error, and must not trap while that is found out. */
    const struct fp_state before = fp_hold();
    const struct number number = load(view.data, view.type);
    const bool fits = store(number, type, out);
    fp_restore(before);
    if (fits)
        return FERRY_OK;
    const char *const target = type_text(type);
    if (number.is_integer)
        return shim_fail(routine, FERRY_ERR_ARGUMENT, "%s is %" PRId64 ", which %s cannot hold",
                         name, number.integer, target);
    if (is_complex_type(view.type))
        return shim_fail(routine, FERRY_ERR_ARGUMENT, "%s is (%g, %g), which %s cannot hold", name,
                         number.real, number.imag, target);
    return shim_fail(routine, FERRY_ERR_ARGUMENT, "%s is %.17g, which %s cannot hold", name,
                     number.real, target);
}

ferry_status read_bytes(const char *routine, const char *name, const CFI_cdesc_t *scalar,
                        size_t *out)
{
    union element count = {.i64 = 0};
    TRY(read_number(routine, name, scalar, FERRY_I64, &count));
    *out = count.i64 == INT64_MAX ? SIZE_MAX : (size_t)count.i64;
    if (count.i64 < 0)
        return shim_fail(routine, FERRY_ERR_ARGUMENT, "%s is %" PRId64 ", below 0", name,
                         count.i64);
    return FERRY_OK;
}

ferry_status read_integers(const char *routine, const char *name, const CFI_cdesc_t *list,
                           int count, int64_t *out)
{
    ferry_view view;
    TRY(describe(routine, name, list, &view));
    TRY(check_on_host(routine, name, &view));
    if (!is_integer_type(view.type) || view.rank > 1)
        return shim_fail(routine, FERRY_ERR_ARGUMENT,
                         "%s is %s of rank %d, but must be a list of integers", name,
                         type_text(view.type), view.rank);
    const int64_t given = view.rank ? view.extent[0] : 1;
    if (given != count)
        return shim_fail(routine, FERRY_ERR_ARGUMENT,
                         "the size of %s is %" PRId64 ", but the array has rank %d", name, given,
                         count);
    for (int i = 0; i < count; i++)
        out[i] = load((const char *)view.data + i * view.stride[0], view.type).integer;
    return FERRY_OK;
}
