/* BLAS's arguments. An array is a sequence of elements, and an element is the start of one. */
#include "devxlib.h"

#include <inttypes.h>
#include <stdlib.h>

struct call {
    const char *routine;
    int device, type;
};

/* BLAS would get a packed copy of a strided section. Here that is made on the call's device. */
struct sequence {
    void *data;
    ferry_view section, packed; /* if `packed.data` is set */
};

/* A factor in each of the forms that Ferry's BLAS takes. */
struct factor {
    float f32[2];
    double f64[2];
};

static struct call begin(const char *routine, bool on_device, const CFI_cdesc_t *x)
{
    const int type = floating_type(x);
    if (!type)
        stop(routine, "x must be real or complex, of kind real32 or real64");
    ferry_devxlib_wait();
    return (struct call){routine, on_device ? ferry_devxlib_device() : FERRY_HOST, type};
}

static struct factor read_factor(const struct call *call, const char *name, const double *given)
{
    if (given[1] != 0 && !is_complex_type(call->type))
        stop(call->routine, "%s has an imaginary part, but x is real", name);
    struct factor factor = {.f64 = {given[0], given[1]}};
    for (int i = 0; i < 2 && (call->type == FERRY_F32 || call->type == FERRY_C32); i++)
        factor.f32[i] = (float)given[i];
    return factor;
}

static void pack(const struct call *call, const char *name, int64_t needed, struct sequence *out)
{
    int64_t count;
    require(call->routine, ferry_view_count(&out->section, &count));
    if (count < needed)
        stop(call->routine, "%s is a section of %" PRId64 " elements, but %" PRId64 " are needed",
             name, count, needed);
    require(call->routine,
            ferry_pool_alloc(call->device, FERRY_MEM_DEVICE,
                             (size_t)count * ferry_type_size(call->type), &out->data, FERRY_NOW));
    require(call->routine, ferry_view_like(&out->packed, &out->section, out->data, call->device));
    require(call->routine, ferry_copy(&out->packed, &out->section, FERRY_NOW));
}

/* The first `needed` elements of an argument, on the call's device. */
static struct sequence find(const struct call *call, const char *name, const CFI_cdesc_t *array,
                            int64_t needed)
{
    if (floating_type(array) != call->type)
        stop(call->routine, "%s and x differ in type or kind", name);
    struct sequence found = {.data = array->base_addr};
    if (needed <= 0)
        return found;
    if (!found.data)
        stop(call->routine, "%s is not allocated or not associated", name);

    const bool dense = is_dense(array);
    int64_t extent[CFI_MAX_RANK] = {needed}, stride[CFI_MAX_RANK] = {(int64_t)array->elem_len};
    for (int axis = 0; !dense && axis < array->rank; axis++) {
        extent[axis] = array->dim[axis].extent;
        stride[axis] = array->dim[axis].sm;
    }
    const int kind = memory_kind(found.data);
    const bool on_host = kind != FERRY_MEM_DEVICE && kind != FERRY_MEM_UNIFIED;
    ferry_view *const view = &found.section;
    require(call->routine, ferry_view_init(view, found.data, on_host ? FERRY_HOST : call->device,
                                           call->type, dense ? 1 : array->rank, extent, stride));
    if (on_host && ferry_mapped_view(view, call->device, view) != FERRY_OK)
        stop(call->routine,
             "%s is not mapped, or has fewer than the %" PRId64 " elements needed: %s", name,
             needed, ferry_last_error());
    found.data = view->data;
    if (!dense)
        pack(call, name, needed, &found);
    return found;
}

static struct sequence find_vector(const struct call *call, const char *name,
                                   const CFI_cdesc_t *array, int64_t n, int64_t increment)
{
    return find(call, name, array, n > 0 ? (n - 1) * llabs(increment) + 1 : 0);
}

static void finish(const struct call *call, const struct sequence *sequence, bool written)
{
    if (!sequence->packed.data)
        return;
    if (written)
        require(call->routine, ferry_copy(&sequence->section, &sequence->packed, FERRY_NOW));
    require(call->routine, ferry_pool_free(sequence->packed.data, FERRY_NOW));
}

/* Makes one of four calls, by the type. */
#define BY_TYPE(call, f32, f64, c32, c64)                                                          \
    require((call).routine, (call).type == FERRY_F32   ? (f32)                                     \
                            : (call).type == FERRY_F64 ? (f64)                                     \
                            : (call).type == FERRY_C32 ? (c32)                                     \
                                                       : (c64))

void ferry_devxlib_axpy(bool on_device, int n, const double *alpha_given,
                        const CFI_cdesc_t *x_given, int incx, const CFI_cdesc_t *y_given, int incy)
{
    const struct call call =
        begin(on_device ? "devxlib_xAXPY_gpu" : "devxlib_xAXPY", on_device, x_given);
    const struct factor alpha = read_factor(&call, "alpha", alpha_given);
    const struct sequence x = find_vector(&call, "x", x_given, n, incx);
    const struct sequence y = find_vector(&call, "y", y_given, n, incy);
#define AXPY(function, factor)                                                                     \
    function(call.device, n, factor, x.data, incx, y.data, incy, FERRY_NOW)
    BY_TYPE(call, AXPY(ferry_saxpy, *alpha.f32), AXPY(ferry_daxpy, *alpha.f64),
            AXPY(ferry_caxpy, alpha.f32), AXPY(ferry_zaxpy, alpha.f64));
    finish(&call, &x, false);
    finish(&call, &y, true);
}

void ferry_devxlib_dot(bool conjugate, int n, const CFI_cdesc_t *x_given, int incx,
                       const CFI_cdesc_t *y_given, int incy, void *sum)
{
    const struct call call =
        begin(conjugate ? "devxlib_xDOTC_gpu" : "devxlib_xDOT_gpu or xDOTU_gpu", true, x_given);
    const struct sequence x = find_vector(&call, "x", x_given, n, incx);
    const struct sequence y = find_vector(&call, "y", y_given, n, incy);
#define DOT(function)                                                                              \
    (function)(call.device, n, x.data, incx, y.data, incy, sum, FERRY_HOST, FERRY_NOW)
    BY_TYPE(call, DOT(ferry_sdot), DOT(ferry_ddot), DOT(conjugate ? ferry_cdotc : ferry_cdotu),
            DOT(conjugate ? ferry_zdotc : ferry_zdotu));
    finish(&call, &x, false);
    finish(&call, &y, false);
}

void ferry_devxlib_gemv(int trans, int m, int n, const double *alpha_given,
                        const CFI_cdesc_t *a_given, int lda, const CFI_cdesc_t *x_given, int incx,
                        const double *beta_given, const CFI_cdesc_t *y_given, int incy)
{
    const struct call call = begin("devxlib_xGEMV_gpu", true, x_given);
    const struct factor alpha = read_factor(&call, "alpha", alpha_given);
    const struct factor beta = read_factor(&call, "beta", beta_given);
    /* Ferry does nothing with an empty matrix, and refuses the other cases. */
    const bool plain = trans == 'N' || trans == 'n', used = m > 0 && n > 0 && lda >= m;
    const int rows = used ? m : 0, columns = used ? n : 0;
    const struct sequence a = find(&call, "a", a_given, used ? (int64_t)lda * (n - 1) + m : 0);
    const struct sequence x = find_vector(&call, "x", x_given, plain ? columns : rows, incx);
    const struct sequence y = find_vector(&call, "y", y_given, plain ? rows : columns, incy);
#define GEMV(function, alpha, beta)                                                                \
    function(call.device, (char)trans, m, n, alpha, a.data, lda, x.data, incx, beta, y.data, incy, \
             FERRY_NOW)
    BY_TYPE(call, GEMV(ferry_sgemv, *alpha.f32, *beta.f32),
            GEMV(ferry_dgemv, *alpha.f64, *beta.f64), GEMV(ferry_cgemv, alpha.f32, beta.f32),
            GEMV(ferry_zgemv, alpha.f64, beta.f64));
    finish(&call, &a, false);
    finish(&call, &x, false);
    finish(&call, &y, true);
}
