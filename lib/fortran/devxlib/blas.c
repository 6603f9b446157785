/* BLAS's arguments. An array is a sequence of elements, and an element is the start of one. */
#include "devxlib.h"
#include "gemm.h"

#include <inttypes.h>
#include <stdlib.h>

struct call {
    const char *routine;
    int device, type;
    const char *first; /* the array that gave the type */
};

/* BLAS would get a packed copy of a strided section. Here that is made on the call's device. */
struct sequence {
    void *data;
    ferry_view section, packed; /* if `packed.data` is set */
};

static struct call begin(const char *routine, bool on_device, const CFI_cdesc_t *x)
{
    const int type = floating_type(x);
    if (!type)
        stop(routine, "the arrays must be real or complex, of kind real32 or real64");
    ferry_devxlib_wait();
    return (struct call){routine, on_device ? ferry_devxlib_device() : FERRY_HOST, type, "x"};
}

static struct factor read_factor(const struct call *call, const char *name, const double *given)
{
    if (given[1] != 0 && !is_complex_type(call->type))
        stop(call->routine, "%s has an imaginary part, but the arrays are real", name);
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
static void find(const struct call *call, const char *name, const CFI_cdesc_t *array,
                 int64_t needed, struct sequence *found)
{
    if (floating_type(array) != call->type)
        stop(call->routine, "%s and %s differ in type or kind", name, call->first);
    found->data = array->base_addr;
    found->packed.data = NULL;
    if (needed <= 0)
        return;
    if (!found->data)
        stop(call->routine, "%s is not allocated or not associated", name);

    const bool dense = is_dense(array);
    const int kind = memory_kind(found->data);
    const bool on_host = kind != FERRY_MEM_DEVICE && kind != FERRY_MEM_UNIFIED;
    if (dense && !on_host)
        return;
    if (!dense && array->rank > FERRY_MAX_RANK)
        stop(call->routine, "%s has rank %d; the most is %d", name, array->rank, FERRY_MAX_RANK);
    ferry_view *const view = &found->section;
    view_start(view, found->data, on_host ? FERRY_HOST : call->device, call->type,
               dense ? 1 : array->rank);
    for (int axis = 0; axis < view->rank; axis++) {
        const int64_t extent = dense ? needed : array->dim[axis].extent;
        view->extent[axis] = extent < 0 ? 0 : extent;
        view->stride[axis] = dense ? (int64_t)array->elem_len : array->dim[axis].sm;
    }
    if (on_host && ferry_mapped_view(view, call->device, view) != FERRY_OK)
        stop(call->routine,
             "%s is not mapped, or has fewer than the %" PRId64 " elements needed: %s", name,
             needed, ferry_last_error());
    found->data = view->data;
    if (!dense)
        pack(call, name, needed, found);
}

static void find_vector(const struct call *call, const char *name, const CFI_cdesc_t *array,
                        int64_t n, int64_t increment, struct sequence *found)
{
    find(call, name, array, n > 0 ? (n - 1) * llabs(increment) + 1 : 0, found);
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
    struct sequence x, y;
    find_vector(&call, "x", x_given, n, incx, &x);
    find_vector(&call, "y", y_given, n, incy, &y);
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
    struct sequence x, y;
    find_vector(&call, "x", x_given, n, incx, &x);
    find_vector(&call, "y", y_given, n, incy, &y);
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
    struct sequence a, x, y;
    find(&call, "a", a_given, used ? (int64_t)lda * (n - 1) + m : 0, &a);
    find_vector(&call, "x", x_given, plain ? columns : rows, incx, &x);
    find_vector(&call, "y", y_given, plain ? rows : columns, incy, &y);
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

static enum operation operation_of(const struct call *call, const char *name, int letter)
{
    for (int i = PLAIN; i <= ADJOINT; i++)
        if (letter == "NTC"[i] || letter == "ntc"[i])
            return (enum operation)i;
    stop(call->routine, "%s is '%c', but must be 'N', 'T' or 'C'", name, letter);
}

/* Finds a matrix that is rows x columns once `matrix->operation` is applied. */
static void find_matrix(const struct call *call, const char *name, const CFI_cdesc_t *array,
                        int rows, int columns, struct matrix *matrix, struct sequence *found)
{
    const int fast = matrix->operation == PLAIN ? rows : columns;
    const int slow = matrix->operation == PLAIN ? columns : rows;
    if (matrix->leading < fast)
        stop(call->routine, "ld%s is %d, but %s has %d rows", name, matrix->leading, name, fast);
    find(call, name, array, fast && slow ? (int64_t)matrix->leading * (slow - 1) + fast : 0, found);
    matrix->data = found->data;
}

void ferry_devxlib_gemm(int transa, int transb, int m, int n, int k, const double *alpha_given,
                        const CFI_cdesc_t *a_given, int lda, const CFI_cdesc_t *b_given, int ldb,
                        const double *beta_given, const CFI_cdesc_t *c_given, int ldc)
{
    struct call call = begin("devxlib_xGEMM_gpu", true, a_given);
    call.first = "a";
    struct product product = {
        .device = call.device,
        .type = call.type,
        .m = m,
        .n = n,
        .k = k,
        .alpha = read_factor(&call, "alpha", alpha_given),
        .beta = read_factor(&call, "beta", beta_given),
        .a = {.leading = lda, .operation = operation_of(&call, "transa", transa)},
        .b = {.leading = ldb, .operation = operation_of(&call, "transb", transb)},
        .c = {.leading = ldc}};
    if (m < 0 || n < 0 || k < 0)
        stop(call.routine, "m, n and k are %d, %d and %d, but none may be negative", m, n, k);
    if (m == 0 || n == 0)
        return;
    struct sequence a, b, c;
    find_matrix(&call, "a", a_given, m, k, &product.a, &a);
    find_matrix(&call, "b", b_given, k, n, &product.b, &b);
    find_matrix(&call, "c", c_given, m, n, &product.c, &c);
    multiply(call.routine, &product);
    finish(&call, &a, false);
    finish(&call, &b, false);
    finish(&call, &c, true);
}
